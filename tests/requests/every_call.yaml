# A step for every public function that a request can call. test_every_call.py runs it.
version: 1
data: {dataset: "datasets::mtcars"}
steps:
  # Models
  lm: {call: lm, formula: mpg ~ wt * hp}
  glm: {call: glm, formula: am ~ qsec + drat, family: binomial}
  poisson: {call: glm, formula: carb ~ hp, family: poisson}
  firth: {call: firth, formula: am ~ wt}
  glm_nb: {call: glm_nb, formula: hp ~ wt}
  zeroinfl: {call: zeroinfl, formula: count ~ spray | 1, data: {dataset: "datasets::InsectSprays"}}
  hurdle: {call: hurdle, formula: count ~ spray | 1, data: {dataset: "datasets::InsectSprays"}}
  polr: {call: polr, formula: rating ~ contact, data: {dataset: "ordinal::wine"}}
  clm: {call: clm, formula: rating ~ contact, data: {dataset: "ordinal::wine"}}
  multinom: {call: multinom, formula: tension ~ breaks, data: {dataset: "datasets::warpbreaks"}}
  rlm: {call: rlm, formula: mpg ~ wt}
  lmrob: {call: lmrob, formula: mpg ~ wt}
  rq: {call: rq, formula: mpg ~ wt, tau: [0.25, 0.75]}
  gls: {call: gls, formula: mpg ~ wt, correlation: ar1, group: cyl}
  geeglm: {call: geeglm, formula: mpg ~ wt, id: carb, corstr: exchangeable}
  arima: {call: arima, formula: mpg ~ 1, order: [1, 0, 0]}
  sem: {call: sem, model: "mpg ~ wt; wt ~ hp"}
  cfa: {call: cfa, model: size =~ wt + disp + cyl, estimator: MLR}
  growth:
    call: growth
    model: |
      level =~ 1*t1 + 1*t2 + 1*t3
      slope =~ 0*t1 + 1*t2 + 2*t3
    data: {dataset: "lavaan::Demo.growth"}
  adf_test: {call: adf_test, variable: mpg}
  kpss_test: {call: kpss_test, variable: mpg}
  escalc: {call: escalc, measure: RR, ai: tpos, bi: tneg, ci: cpos, di: cneg, data: {dataset: "metadat::dat.bcg"}}
  rma: {call: rma, formula: yi ~ ablat, variance: vi, data: escalc}
  plot_forest: {call: plot_forest, of: rma, study: [author, year]}
  plot_funnel: {call: plot_funnel, of: rma}
  plot_bubble: {call: plot_bubble, of: rma}
  lmer: {call: lmer, formula: extra ~ group + (1 | ID), data: {dataset: "datasets::sleep"}}
  glmer: {call: glmer, formula: am ~ qsec + (1 | carb), family: binomial}
  glmmtmb: {call: glmmtmb, formula: hp ~ wt}
  clmm: {call: clmm, formula: rating ~ temp + (1 | judge), data: {dataset: "ordinal::wine"}}
  coxph: {call: coxph, formula: "Surv(time, status) ~ x", data: {dataset: "survival::aml"}}
  survreg: {call: survreg, formula: "Surv(time, status) ~ x", data: {dataset: "survival::aml"}}
  finegray:
    call: finegray
    formula: Surv(time, status) ~ ulcer
    data: {dataset: "MASS::Melanoma"}
    event: 1
    censored: 2
  clogit:
    call: clogit
    formula: case ~ spontaneous + strata(stratum)
    data: {dataset: "datasets::infert"}
  glmnet: {call: glmnet, formula: mpg ~ wt + hp + qsec, nfolds: 3}
  group_lasso: {call: group_lasso, formula: mpg ~ wt + factor(cyl), nfolds: 3}
  gam: {call: gam, formula: mpg ~ s(hp)}
  bam: {call: bam, formula: mpg ~ wt}
  lowess: {call: lowess, formula: mpg ~ wt}
  load: {call: load, path: saved.json}
  by group: {call: lm, formula: mpg ~ wt, by: am}

  # Imputations and surveys
  mice: {call: mice, m: 2, maxit: 2, data: {dataset: "mice::nhanes"}}
  pool: {call: pool, model: {call: lm, formula: chl ~ bmi}, imputations: mice}
  svydesign: {call: svydesign, ids: dnum, weights: pw, data: {dataset: "survey::apiclus1"}}
  svyglm: {call: svyglm, formula: api00 ~ ell, design: svydesign}
  svymean: {call: svymean, variables: api00, design: svydesign}
  svyciprop: {call: svyciprop, column: awards, design: svydesign}
  svytotal: {call: svytotal, variables: enroll, design: svydesign}
  svyquantile: {call: svyquantile, variables: api00, design: svydesign}
  svytable: {call: svytable, variables: awards, by: stype, design: svydesign}
  svychisq: {call: svychisq, a: awards, b: stype, design: svydesign}
  svrepdesign: {call: svrepdesign, weights: wt, repweights: [drat, gear, carb], type: bootstrap}
  propensity:
    {call: propensity, formula: hormon ~ age, method: match, data: {dataset: "survival::rotterdam"}}
  pairs: {call: design, of: propensity}
  svycoxph: {call: svycoxph, formula: "Surv(dtime, death) ~ hormon", design: pairs}
  table_of_pairs: {call: table_one, of: pairs, variables: [age, size], by: hormon}
  plot_balance: {call: plot_balance, of: propensity}
  plot_overlap: {call: plot_overlap, of: propensity}

  # Tests and comparisons
  anova: {call: anova, of: lm}
  drop1: {call: drop1, of: glm}
  add1: {call: add1, of: lm, scope: qsec}
  step: {call: step, of: lm, scope: qsec}
  backward: {call: backward, of: lm, alpha: 0.0001}
  aic_table: {call: aic_table, of: [lm, backward.fit]}
  linear_hypothesis: {call: linear_hypothesis, of: lm, hypotheses: wt = hp}
  delta_method: {call: delta_method, of: lm, expression: wt / hp}
  all_subsets: {call: all_subsets, of: lm}
  equal_slopes_test: {call: equal_slopes_test, of: rq}
  multi_split: {call: multi_split, formula: mpg ~ wt + hp + qsec, splits: 2, nfolds: 3}
  stability_selection: {call: stability_selection, of: glmnet, subsamples: 4}
  repeated_anova:
    call: repeated_anova
    data: {dataset: "datasets::sleep"}
    outcome: extra
    subject: ID
    within: group
  survfit: {call: survfit, formula: "Surv(time, status) ~ x", data: {dataset: "survival::aml"}}
  survdiff: {call: survdiff, formula: "Surv(time, status) ~ x", data: {dataset: "survival::aml"}}
  correlations: {call: correlations, columns: [mpg, wt]}
  partial_correlations: {call: partial_correlations, of: lm}
  sums_of_squares: {call: sums_of_squares, of: lm}
  effect_sizes: {call: effect_sizes, of: lm}

  # Diagnostics
  vif: {call: vif, of: lm}
  shapiro_test: {call: shapiro_test, of: lm}
  bptest: {call: bptest, of: lm}
  dwtest: {call: dwtest, of: lm}
  bgtest: {call: bgtest, of: lm}
  gqtest: {call: gqtest, of: lm, order_by: wt}
  resettest: {call: resettest, of: lm}
  influence: {call: influence, of: lm}
  outlier_test: {call: outlier_test, of: lm}
  cox_zph: {call: cox_zph, of: coxph}
  brant: {call: brant, of: polr}
  nominal_test: {call: nominal_test, of: clm}
  scale_test: {call: scale_test, of: clm}
  dispersion_test: {call: dispersion_test, of: poisson}
  count_fit_test: {call: count_fit_test, of: poisson}
  excess_zeros: {call: excess_zeros, of: poisson}
  count_frequencies: {call: count_frequencies, of: poisson}
  separation: {call: separation, of: glm}

  # Effects
  emmeans: {call: emmeans, of: lmer, specs: group}
  emtrends: {call: emtrends, of: lm, var: wt}
  subgroups: {call: subgroups, of: poisson, exposure: hp, by: [am, vs], exponentiate: true}
  univariable: {call: univariable, of: lm}
  cronbach_alpha: {call: cronbach_alpha, items: [cyl, gear, carb], reverse: gear}
  avg_slopes: {call: avg_slopes, of: glm}
  avg_comparisons: {call: avg_comparisons, of: glm, variables: qsec}
  avg_predictions: {call: avg_predictions, of: glm}
  simple_slopes: {call: simple_slopes, of: lm, predictor: wt, moderator: hp}
  johnson_neyman: {call: johnson_neyman, of: lm, predictor: wt, moderator: hp}
  mediate: {call: mediate, treatment: hp, mediators: wt, outcome: mpg}
  sensitivity: {call: sensitivity, of: mediate}
  moderated_mediation:
    {call: moderated_mediation, treatment: hp, mediators: wt, outcome: mpg, moderator: qsec}

  # Classifiers
  train_test_split: {call: train_test_split, fraction: 0.7}
  roc: {call: roc, of: glm}
  other curve: {call: roc, of: firth}
  roc_test: {call: roc_test, of: [roc, other curve]}
  confusion_matrix: {call: confusion_matrix, of: glm}
  cv_auc: {call: cv_auc, of: glm, nfolds: 3}
  brier_score: {call: brier_score, of: glm}
  calibration: {call: calibration, of: glm, groups: 4}
  calibration_slope: {call: calibration_slope, of: glm, newdata: train_test_split.train}
  hosmer_lemeshow: {call: hosmer_lemeshow, of: glm, groups: 4}
  le_cessie: {call: le_cessie, of: glm}

  # For a paper
  model_table: {call: model_table, of: [univariable, lm, rlm], formats: [docx, tex, md, html, csv]}
  table_one: {call: table_one, variables: [mpg, wt], by: am}
  correlation_table: {call: correlation_table, columns: [mpg, wt, hp]}
  paper_table: {call: paper_table, of: anova}
  apa: {call: apa, of: glm}
  plot_forecast: {call: plot_forecast, of: arima, h: 3}
  plot_sem: {call: plot_sem, of: growth}
  plot_acf: {call: plot_acf, of: arima}
  plot_calibration: {call: plot_calibration, of: calibration}
  plot_coefficients: {call: plot_coefficients, of: glm, exponentiate: true, formats: [png, pdf]}
  plot_counts: {call: plot_counts, of: poisson}
  plot_cv_curve: {call: plot_cv_curve, of: glmnet}
  plot_importance: {call: plot_importance, of: all_subsets}
  plot_influence: {call: plot_influence, of: lm}
  plot_johnson_neyman: {call: plot_johnson_neyman, of: johnson_neyman}
  plot_means: {call: plot_means, of: emmeans}
  plot_paths: {call: plot_paths, of: glmnet}
  plot_predictions: {call: plot_predictions, of: glm, along: qsec}
  plot_qq: {call: plot_qq, of: lm}
  plot_quantile_fan: {call: plot_quantile_fan, of: rq}
  plot_random_effects: {call: plot_random_effects, of: lmer}
  plot_residuals: {call: plot_residuals, of: lm}
  plot_roc: {call: plot_roc, of: [roc, other curve]}
  plot_scatter: {call: plot_scatter, of: lm, predictor: wt}
  plot_schoenfeld: {call: plot_schoenfeld, of: coxph}
  plot_sensitivity: {call: plot_sensitivity, of: sensitivity}
  plot_simple_slopes: {call: plot_simple_slopes, of: simple_slopes}
  plot_smooth: {call: plot_smooth, of: gam}
  plot_subgroups: {call: plot_subgroups, of: subgroups}
  plot_survival: {call: plot_survival, of: survfit}
  plot_trace: {call: plot_trace, of: mice, variable: bmi}
