"""The glossary of column names. A test refuses any table with a column that it lacks.

These are the columns of the analyses, and those that several families share. A family declares its
own as its class's `_columns`.
"""

import functools
from typing import NamedTuple

import rparity


class Column(NamedTuple):
    """The `heading` is by default made from the name, and a number has three `decimals`.

    A column of `glance()` is quoted in the sentence on a fit if it has a name `in_sentence`. It is
    listed by `model_table` if it has a place `at_foot`: sample sizes are from 10, R-squared from
    20, parameters from 30 and information criteria from 40.
    """

    meaning: str
    heading: str = ""
    in_sentence: str = ""
    decimals: int | None = None
    at_foot: int = 0


@functools.cache
def glossary() -> dict[str, Column]:
    declared = (getattr(getattr(rparity, name), "_columns", {}) for name in rparity.__all__)
    found = {name: entry for own in (_SHARED, *declared) for name, entry in own.items()}
    return {name: Column(e) if isinstance(e, str) else e for name, e in found.items()}


_SHARED: dict[str, str | Column] = {
    # What a row is about
    "term": "R's name for a coefficient or a term of the formula",
    "model": "The formula of a fit, or the name given to it",
    "step": "The number of terms dropped or added so far",
    "action": "Whether the term was added or dropped",
    "dropped": "Whether this term is the next to be dropped",
    "error": "The kind of error with which a fit failed",
    "message": "The message of the error with which a fit failed",
    # Estimates and tests
    "estimate": "The estimated or predicted value",
    "std_error": "The standard error of the estimate",
    "conf_low": "The lower limit of the confidence interval, or of a prediction interval",
    "conf_high": "The upper limit of the confidence interval, or of a prediction interval",
    "statistic": "The test statistic, such as t, z, F or chi-square",
    "df": "The degrees of freedom of the test; for an F test, those of the numerator",
    "hypothesis": "The equations that are tested jointly",
    "p_value": "The p-value of the test",
    "sum_sq": "The sum of squares",
    "mean_sq": "The mean square: the sum of squares divided by its degrees of freedom",
    # A fit as a whole
    "n_obs": Column("The number of rows used, without those of weight zero", at_foot=10),
    "n_dropped": "The number of rows of the data that were not used",
    "n_parameters": (
        "The number of parameters that AIC counts, including any variance or dispersion"
    ),
    "df_residual": "The residual degrees of freedom",
    "df_denominator": "The denominator degrees of freedom of an F test; inf for a chi-square test",
    "n_clusters": Column("The number of clusters behind the standard errors", at_foot=13),
    "df_null": "The residual degrees of freedom of the null model",
    "deviance": "The residual deviance; for least squares, the residual sum of squares",
    "null_deviance": "The deviance of the model with only the intercept and the offset",
    "dispersion": "The dispersion: Pearson's estimate, or 1 where the family fixes it",
    "sigma": "The residual standard deviation",
    "r_squared": Column("R-squared: the proportion of variance explained", at_foot=20),
    "adj_r_squared": Column("R-squared adjusted for the number of coefficients", at_foot=21),
    "log_lik": "The log-likelihood",
    "aic": Column("Akaike's information criterion (AIC)", at_foot=40),
    "aicc": "AIC corrected for small samples",
    "bic": Column("The Bayesian information criterion (BIC)", at_foot=41),
    "delta_aic": "AIC minus the smallest AIC in the table",
    "delta_bic": "BIC minus the smallest BIC in the table",
    "iterations": "The number of iterations that the fit took",
    "converged": "Whether the fit met its convergence criterion",
    # Rows of the data
    "observed": "The observed outcome, as the model coded it",
    "fitted": "The fitted mean, on the response scale",
    "linear_predictor": "The fitted value on the link scale, with the offset",
    "residual": "The observed value minus the fitted value",
    "deviance_residual": "The signed square root of the row's contribution to the deviance",
    "pearson_residual": "The residual divided by its standard deviation at a dispersion of 1",
    # Classification
    "predicted": "The predicted class",
    "n": "A number of rows",
    "tp": "The number of true positives",
    "fp": "The number of false positives",
    "fn": "The number of false negatives",
    "tn": "The number of true negatives",
    "accuracy": "The proportion of rows classified correctly",
    "precision": "The proportion of predicted events that are events",
    "recall": "The proportion of events that are predicted as events",
    "f1": "The harmonic mean of precision and recall",
    # Logistic, ordinal, multinomial and count models
    "component": "The part of the model: location or threshold, count, zero, dispersion or scale",
    "response": "The category, or the count, of the outcome that the row is about",
    "n_cases": Column("The sum of the case weights", at_foot=11),
    "null_log_lik": (
        "The log-likelihood of the model with only intercepts and offsets, on the same rows"
    ),
    "penalized_log_lik": "The log-likelihood plus Firth's penalty",
    "r2_mcfadden": Column(
        "McFadden's pseudo-R-squared: 1 minus the log-likelihood over that of the null model",
        at_foot=22,
    ),
    "adj_r2_mcfadden": "McFadden's pseudo-R-squared, adjusted for the number of parameters",
    "r2_cox_snell": "Cox and Snell's pseudo-R-squared",
    "r2_nagelkerke": "Nagelkerke's pseudo-R-squared: Cox and Snell's divided by its maximum",
    "events_per_parameter": (
        "The size of the rarest class, or the sum of the counts, per coefficient of a predictor"
    ),
    "theta": Column(
        "The shape of the negative binomial distribution, whose variance is mu + mu^2 / theta",
        at_foot=31,
    ),
    "theta_std_error": "The standard error of theta",
    "observed_zeros": "The number of zero counts",
    "expected_zeros": "The expected number of zero counts: the sum of their fitted probabilities",
    "aic_gain": "The AIC of the one-equation model minus that of this model",
    "bic_gain": "The BIC of the one-equation model minus that of this model",
    "split": "The threshold at which an ordinal outcome is cut in two",
    "test": "The name of the test",
    "infinite": "Whether the maximum likelihood estimate is infinite, as under separation",
    "observed_probability": "The fitted probability of the class that was observed",
    # Robust and quantile models
    "tau": "The quantile that a line is fitted to",
    "tau_*": "The estimate at the quantile with which the column's name ends",
    # Penalized models
    "refit_estimate": "The estimate from an unpenalized fit with only the selected predictors",
    "penalty": "The rule by which lambda was chosen",
    "lambda": Column("The strength of the penalty", at_foot=30),
    "threshold": (
        "The score above which the event is predicted, or the selection frequency that counts as "
        "stable"
    ),
    "selected": "Whether the fit to all the rows selects the term",
    "frequency": "The proportion of subsamples in which the term is selected",
    "stable": "Whether the selection frequency reaches the threshold",
    "min_threshold": "The smallest threshold at which false selections can be bounded",
    "n_pairs": "The number of complementary pairs of half-samples that were fitted",
    "n_half": "The number of rows in a half-sample",
    "n_complement": "The number of rows in the complement of a half-sample",
    "n_candidates": "The number of penalized terms that could be selected",
    "mean_selected": "The mean number of terms selected in a half-sample",
    "n_stable": "The number of terms whose selection frequency reaches the threshold",
    "false_selections": "The upper bound on the expected number of falsely selected terms",
    # Moderation, marginal means and mediation
    "effect": "The path or effect of a mediation analysis that the row is about",
    "mediator": "The variable that an effect passes through",
    "equation": "The regression of a mediation analysis: mediator, outcome or total",
    "method": "The method of the row's confidence interval or test",
    "control_value": "The value of the treatment that is taken as the control",
    "treat_value": "The value of the treatment that is compared with the control",
    "n_draws": "The number of resamples or simulations that were asked for",
    "n_failed": "The number of resamples in which the model could not be estimated",
    "assumption": "What must hold for the effects to be causal",
    "draw": "The number of a resample, from 1",
    "rho": "The correlation between the error terms of the mediator's and the outcome's equations",
    "residual_share": (
        "The product of the proportions of the mediator's and the outcome's residual variance "
        "that a confounder explains"
    ),
    "total_share": (
        "The product of the proportions of the mediator's and the outcome's total variance that a "
        "confounder explains"
    ),
    "probe": "How the moderator's value was chosen, or the moderator's level",
    "moderator_value": "The moderator's value or level",
    "extrapolated": "Whether a predictor or moderator lies outside its range in the fitted data",
    "contrast": "The levels or values that are compared",
    "predictor_value": "The predictor's value or level",
    "moderator_low": "The lower end of a region of the moderator",
    "moderator_high": "The upper end of a region of the moderator",
    "significant": "Whether the slope's confidence interval excludes zero",
    "sign": "The slope's sign where it is significant, and 0 elsewhere",
    "share": "The proportion of the rows that fall in this level or region",
    "share_significant": (
        "The proportion of rows at whose value of the moderator the slope is significant"
    ),
    "critical_value": "The ratio of a slope to its standard error at which it is significant",
    "n_boundaries": "The number of Johnson-Neyman boundaries inside the observed range",
    "level": "The levels or values of the variables in `term`",
    "by": "The group of estimates that the row is in",
    "adjust": "The adjustment of the p-value for multiple comparisons",
    # Correlation, diagnostics and model averaging
    "variable": "The column that the row is about, or the first of a pair",
    "other": "The second column of a pair",
    "zero_order": "The zero-order (Pearson) correlation, with nothing held constant",
    "partial": "The partial correlation: with the other variables removed from both",
    "semipartial": (
        "The semipartial correlation: with the other variables removed from the predictor only"
    ),
    "unique_r_squared": (
        "The squared semipartial correlation: the fall in R-squared without the predictor"
    ),
    "predictor": "The predictor's value",
    "r_squared_gap": "R-squared minus adjusted R-squared",
    "f_squared": "Cohen's f squared: the explained sum of squares divided by the residual one",
    "eta_squared": "Eta squared: the term's sum of squares divided by the total sum of squares",
    "partial_eta_squared": (
        "Partial eta squared: the term's sum of squares divided by itself plus the residual one"
    ),
    "vif": "The variance inflation factor (VIF); for several coefficients, the generalized VIF",
    "tolerance": "The reciprocal of the VIF",
    "vif_per_df": "The VIF to the power 1 / df, which is comparable across terms",
    "se_inflation": "The factor by which standard errors grow: the VIF to the power 1 / (2 df)",
    "collinearity": (
        "The grade of the VIF: low, moderate (from 5), high (from 10), own powers, or not "
        "assessable"
    ),
    "alternative": "The alternative hypothesis",
    "ordered_by": "What the rows were ordered by for the test",
    "row": "The position of a row in the data, counted from 1 as in R",
    "leverage": "The row's diagonal element of the hat matrix",
    "std_residual": "The standardized residual: R's rstandard, or a normalized residual",
    "student_residual": "The externally studentized residual, R's rstudent",
    "cooks_distance": "Cook's distance: how much all the fitted values change without the row",
    "dffits": "DFFITS: the change in the row's own fitted value without it, in standard errors",
    "dfbeta": "DFBETA: the coefficient with the row minus the coefficient without it",
    "dfbetas": "DFBETAS: the change in the coefficient that is due to the row, in standard errors",
    "high_leverage": "Whether the leverage is beyond its cut-off",
    "large_residual": "Whether the internally studentized residual is beyond its cut-off",
    "influential": "Whether Cook's distance or DFFITS is beyond its cut-off, or the leverage is 1",
    "measure": "The quantity that the row is about",
    "rule": "How the threshold or cut-off was chosen",
    "cutoff": "The absolute value beyond which a row is flagged",
    "largest": "The largest absolute value of the measure",
    "smooth": "The LOWESS curve of the residuals at the row's linear predictor",
    "normal_quantile": "The normal quantile at the rank of the row's studentized residual",
    "quartile_line": (
        "The height of the Q-Q plot's line through the quartiles, at the row's normal quantile"
    ),
    "p_bonferroni": "The Bonferroni p-value: the p-value times the number of tests, at most 1",
    "outlier": "Whether the Bonferroni test finds the row to be an outlier",
    "n_terms": "The number of terms in the candidate model, besides those that all candidates have",
    "delta_aicc": "AICc minus the smallest AICc of all candidate models",
    "weight": "The Akaike weight: the candidate model's proportion of the evidence",
    "cumulative_weight": "The sum of the Akaike weights of this candidate and all better ones",
    "evidence_ratio": "The Akaike weight of the best candidate divided by that of this one",
    "in_confidence_set": (
        "Whether the candidate is among the best ones whose Akaike weights add up to the level"
    ),
    "auc": "The area under the ROC curve (AUC)",
    "auc_p_value": "The p-value of DeLong's test against the best candidate, which itself has none",
    "importance": "The sum of the Akaike weights of the candidates that have the term",
    "prior_share": (
        "The proportion of candidates that have the term: its importance under equal weights"
    ),
    "n_models": "The number of candidates that have the term",
    "n_positive": "The number of candidates in which all the term's coefficients are positive",
    "n_negative": "The number of candidates in which all the term's coefficients are negative",
    "n_mixed": "The number of candidates in which the term's coefficients differ in sign",
    # Classifiers
    "cost": "The cost of a false negative, relative to that of a false positive",
    "lowest_score": "The lowest score in the data that predicts the event at this threshold",
    "sensitivity": "The proportion of events that are predicted as events (true positive rate)",
    "specificity": "The proportion of non-events that are predicted as non-events",
    "youden": "Youden's J: sensitivity plus specificity minus 1",
    "prevalence": "The proportion of events at which the row's measures are computed",
    "ppv": "The positive predictive value: the probability of the event where it is predicted",
    "npv": "The negative predictive value: the probability of no event where none is predicted",
    "baseline_accuracy": "The accuracy of always predicting the largest class",
    "auc_a": "The area under the first ROC curve",
    "auc_b": "The area under the second ROC curve",
    "auc_in_sample": "The area under the ROC curve on the rows that the model was fitted to",
    "resample": "The number of a bootstrap resample, from 1",
    "repetition": "The number of a repetition of the cross-validation, from 1",
    "fold": "The fold in which rows are held out, from 1",
    "score": "A classifier's probability or other score",
    "brier": "The Brier score: the mean squared error of the predicted probabilities",
    "brier_reference": "The Brier score of always predicting the prevalence",
    "brier_skill": "The Brier skill score: 1 minus the ratio of the Brier score to its reference",
    "group": "The group, or the grouping factor of random effects, that the row is about",
    "n_groups": "The number of groups that were used",
    "score_low": "The lowest predicted probability in the group",
    "score_high": "The highest predicted probability in the group",
    "mean_score": "The mean predicted probability in the group",
    "n_events": Column("The number of events", at_foot=12),
    "expected_events": "The expected number of events: the sum of the predicted probabilities",
    "expected_sum_sq": (
        "The sum of squared errors that is expected if the probabilities are correct"
    ),
    # Mixed models and repeated measures
    "variance": "The variance of a random effect, or of the residuals",
    "sd": "The standard deviation. Beside a variance, any confidence limits are for this column",
    "error_sum_sq": "The sum of squares of the error term against which the term is tested",
    "generalized_eta_squared": (
        "Generalized eta squared: the term's sum of squares divided by itself plus those of all "
        "error terms"
    ),
    "epsilon_greenhouse_geisser": (
        "The Greenhouse-Geisser epsilon, which multiplies both degrees of freedom"
    ),
    "epsilon_huynh_feldt": "The Huynh-Feldt epsilon, limited to 1",
    "p_greenhouse_geisser": "The p-value with the Greenhouse-Geisser correction",
    "p_huynh_feldt": "The p-value with the Huynh-Feldt correction",
    # Times to an event
    "time": "The time since the start of follow-up",
    "state": "The competing event that the row is about, or (none)",
    "probability": "The quantile's probability; of a survival curve, the proportion with the event",
    "median": (
        "The median. Of a survival curve it is the median survival time, and any confidence "
        "limits are for this column"
    ),
    "n_risk": "The number at risk: still under follow-up and free of any event",
    "n_censored": "The number censored: those whose follow-up ended without an event",
    "cumulative_hazard": (
        "The cumulative hazard up to that time; in a curve, the Nelson-Aalen estimate"
    ),
    "naive_std_error": "The model-based standard error, which treats the rows as independent",
    # Smooths, imputations and surveys
    "n_missing": "The number of rows with a missing value",
    "n_left": "The number of rows in which the value is still missing after the imputation",
    "imputation": "The number of an imputation, from 1",
    "iteration": "The number of an iteration of the imputation, from 1; 0 is before the first",
    "mean": "The mean; in a trace, of the imputed values or of a factor's codes",
    "n_strata": Column("The number of strata; in a survey, those of the first stage", at_foot=14),
    "n_population": "The estimated size of the population: the sum of the sampling weights",
    # Descriptions of groups
    "lower_quartile": "The first quartile, below which a quarter of the values lie",
    "upper_quartile": "The third quartile, below which three quarters of the values lie",
    "smd": "The standardized mean difference between the groups, averaged over their pairs",
    # Subgroups and scales
    "p_interaction": Column(
        "The p-value of the test that the exposure's effect is the same in a variable's subgroups",
        "p for interaction",
    ),
    "standardized_alpha": "Cronbach's alpha of the items' z-scores",
    "alpha_if_dropped": "Cronbach's alpha of the scale without the item",
    "item_rest_correlation": Column(
        "The correlation of the item with the sum of the other items", "Item-rest correlation"
    ),
    "reversed": "Whether the item's scores were reversed",
    # Expected counts
    "count_low": "The lowest count in the row's range of counts",
    "count_high": "The highest count in the row's range of counts",
    "expected": "The expected number of rows in the range of counts, or of events in the group",
}
