# The answers of plain.R for additive models, surveys and imputations.

answers$gam <- answers$bam <- list(
  means = function(fit) grid_table(emmeans::emmeans(fit, "g", data = d[rownames(fit$model), ])),
  coefficients = function(fit) tested(summary(fit)$p.table),
  smooths = function(fit) named(summary(fit)$s.table, edf = 1, df = 2, statistic = 3, p_value = 4),
  glance = function(fit) {
    s <- summary(fit)
    c(criteria(fit), list(adj_r_squared = s$r.sq, deviance_explained = s$dev.expl))
  },
  criteria = by_likelihood$criteria,
  augment = function(fit) list(fitted = fitted(fit), deviance_residual = residuals(fit)),
  predict = function(fit) {
    predicted <- predict(fit, new, type = "response", se.fit = TRUE)
    list(estimate = predicted$fit, std_error = predicted$se.fit)
  },
  smooth_curves = function(fit) {
    grDevices::pdf(NULL)
    on.exit(grDevices::dev.off())
    drawn <- plot(fit, n = 5, n2 = 5, too.far = 0)
    errors <- lapply(drawn, function(each) each$se / each$se.mult)
    list(estimate = unlist(lapply(drawn, `[[`, "fit")), std_error = unlist(errors))
  },
  type_2 = function(fit) {
    s <- summary(fit)
    if (all(attr(fit$pterms, "order") == 1)) list(p_value = c(s$pTerms.pv, s$s.pv))
  }
)

survey_domain <- function(nest) {
  options(survey.lonely.psu = "adjust")
  strata <- if (nest) ~flag
  design <- survey::svydesign(~site, strata = strata, weights = ~exposure, data = d, nest = nest)
  design[d$year > 1992, ]
}

on_a_survey <- function(formula, family, nest) {
  do.call(survey::svyglm, list(formula, survey_domain(nest), family = family))
}

cox_on_a_survey <- function(formula, ties, nest) {
  attach_once("survival")
  do.call(survey::svycoxph, list(formula, survey_domain(nest), method = ties))
}

# emmeans cannot take an svycoxph.
as_plain_cox <- function(fit) {
  rows <- model.frame(fit$survey.design)
  weights <- rows$exposure / mean(rows[rownames(fit$model), "exposure"])
  given <- list(formula(fit), rows, weights, ties = fit$method, model = TRUE)
  replace(do.call(survival::coxph, given), "var", list(fit$var))
}

answers$svyglm <- list(
  means = function(fit) grid_table(emmeans::emmeans(fit, "g", data = d[rownames(fit$model), ])),
  # On one degree of freedom confint() overflows to infinite limits.
  coefficients = function(fit) tested(coef(summary(fit)), if (fit$df.residual > 1) confint(fit)),
  predict = function(fit) {
    predicted <- predict(fit, new, type = "response")
    list(estimate = coef(predicted), std_error = survey::SE(predicted))
  },
  type_2 = term_tests(function(fit) car::Anova(fit, test.statistic = "F")),
  drop1 = function(fit) {
    tests <- lapply(drop.scope(fit), function(term) survey::regTermTest(fit, term))
    list(statistic = sapply(tests, `[[`, "Ftest"), p_value = sapply(tests, `[[`, "p"))
  },
  separation = if_family(c("binomial", "poisson"), function(fit) {
    separated()(do.call(glm, list(y ~ x, fit$family, d)))
  })
)

answers$svycoxph <- list(
  means = function(fit) {
    rows <- droplevels(d[rownames(fit$model), ])
    if (!grepl("scale|mean|poly", deparse1(formula(fit)))) {
      grid_table(emmeans::emmeans(as_plain_cox(fit), "g", data = rows))
    }
  },
  coefficients = function(fit) {
    errors <- sqrt(diag(vcov(fit)))
    list(estimate = coef(fit), std_error = errors, p_value = 2 * pnorm(-abs(coef(fit) / errors)))
  },
  linear = as_timed$linear,
  hazards = answers$coxph$hazards,
  drop1 = function(fit) {
    terms <- grep("strata", drop.scope(fit), value = TRUE, invert = TRUE)
    tests <- lapply(terms, function(term) survey::regTermTest(fit, term))
    list(statistic = sapply(tests, `[[`, "Ftest"), p_value = sapply(tests, `[[`, "p"))
  },
  separation = function(fit) {
    design <- update(fit$survey.design, apart = +(status == 0 & z < 5))
    estimates <- coef(survey::svycoxph(Surv(y, status == 1) ~ x + apart, design))
    list(infinite = abs(estimates) > 3)
  }
)

on_imputations <- function(formula, family) {
  rows <- d[names(d) %in% all.vars(formula)]
  imputed <- mice::mice(rows, 4, maxit = 2, seed = 42, printFlag = FALSE)
  mice::as.mira(lapply(mice::complete(imputed, "all"), function(rows) {
    do.call(glm, list(formula, family, rows))
  }))
}

answers$pool <- list(
  means = marginal()$means,
  pooled_hazards = function(fit) {
    imputed <- mice::mice(d[c("exposure", "x", "z")], 4, maxit = 2, seed = 42, printFlag = FALSE)
    chisq <- sapply(mice::complete(imputed, "all"), function(rows) {
      survival::cox.zph(survival::coxph(survival::Surv(exposure, z > 4) ~ x, rows))$table[1, 1]
    })
    r <- 5 / 4 * var(sqrt(chisq))
    list(statistic = max(0, (mean(chisq) - 5 / 3 * r) / (1 + r)))
  },
  coefficients = function(fit) {
    table <- summary(mice::pool(fit), "all", conf.int = TRUE)[-1]
    named(table, estimate = "estimate", std_error = "std.error", p_value = "p.value", df = "df",
          fmi = "fmi", conf_low = "conf.low")
  },
  drop1 = function(fit) {
    tests <- sapply(drop.scope(fit$analyses[[1]]), function(term) {
      smaller <- lapply(fit$analyses, function(each) update(each, paste(". ~ . -", term)))
      mice::D1(fit, mice::as.mira(smaller))$result
    })
    list(statistic = tests[1, ], df = tests[2, ], p_value = tests[4, ])
  },
  hypothesis = function(fit) {
    table <- summary(mice::pool(fit))
    own <- table[table$term == "x", ]
    list(estimate = own$estimate - 0.3, statistic = ((own$estimate - 0.3) / own$std.error)^2)
  },
  average = function(fit) {
    each <- lapply(fit$analyses, marginaleffects::avg_comparisons, variables = "g")
    pooled <- sapply(1:2, function(row) {
      of <- function(column) sapply(each, function(table) table[[column]][row])
      unlist(mice::pool.scalar(of("estimate"), of("std.error")^2)[c("qbar", "t")])
    })
    list(estimate = pooled[1, ], std_error = sqrt(pooled[2, ]))
  }
)

# geeglm stops at a missing predictor.
complete_geeglm <- function(formula, family, corstr, weights) {
  eval(bquote(geepack::geeglm(
    .(formula), .(substitute(family)), d, weights = .(substitute(weights)),
    subset = .(stats::complete.cases(d[all.vars(formula)])), id = site, corstr = .(corstr)
  )), globalenv())
}

answers$geeglm <- c(marginal(), list(
  vif = function(fit) if (length(fit$geese$clusz) >= fit$rank) slope_inflation$vif(fit),
  coefficients = function(fit) {
    limits <- named(confint.default(fit), conf_low = 1, conf_high = 2)
    c(named(coef(summary(fit)), estimate = 1, std_error = 2), limits)
  },
  glance = function(fit) {
    found <- geepack::QIC(fit)
    list(
      qic = found[["QIC"]], qicu = found[["QICu"]], cic = found[["CIC"]],
      dispersion = fit$geese$gamma, n_clusters = length(fit$geese$clusz)
    )
  },
  predict = function(fit) list(estimate = predict(fit, new, type = "response")),
  type_2 = term_tests(function(fit) car::Anova(fit, test.statistic = "Wald")),
  simple_slopes = function(fit) {
    fit$call$subset <- stats::complete.cases(d[c("y", "x", "g")])
    fit <- with_formula(fit, "y ~ x * g")
    list(estimate = coef(fit)[["x"]] + c(0, coef(fit)[c("x:gb", "x:gc")]))
  }
))
