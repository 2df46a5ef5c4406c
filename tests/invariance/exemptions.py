"""Where a change does matter, and why."""

import re
from typing import NamedTuple


class Exemption(NamedTuple):
    """The `reason` comes first, and the rest are patterns. A table is named `question.method`.

    With `columns`, the table's other columns are still compared. `calls` is looked for in the
    formula and the options.
    """

    reason: str
    changes: str
    tables: str = ".*"
    columns: str | None = None
    models: str = ".*"
    weights: str = ".*"
    calls: str = ""

    def covers(self, change, design, table=""):
        patterns = (self.changes, self.tables, self.models, self.weights)
        texts = (change.name, table, design.family.name, design.weights_mean)
        call = f"{design.formula} {design.options}"
        return all(map(re.fullmatch, patterns, texts)) and re.search(self.calls, call)


class NotAsked(NamedTuple):
    """Questions that some designs are spared, with the `reason`. The rest are patterns."""

    reason: str
    models: str
    questions: str
    calls: str = ""

    def covers(self, design, question):
        is_named = re.fullmatch(self.models, design.family.name)
        return is_named and re.fullmatch(self.questions, question) and self.calls in design.formula


NOT_ASKED = (
    NotAsked(
        "They refit once for each of 180 rows. test_meta_changes.py has them on smaller designs.",
        "rma",
        "leave_one_out|influence",
    ),
    NotAsked(
        "Its profiles take ten minutes a design. The proof of mixed-profile changes their units.",
        "glmer",
        r".*\(interval\)",
    ),
    NotAsked(
        "With random slopes its refits take ten minutes a design. The other designs have them.",
        "clmm",
        r"(anova|add1|drop1|backward|step|subgroups|univariable)\b.*",
        calls="||",
    ),
)

_CODING = "order of levels|contrasts"
_ROWS = "order of rows|repeated rows"

EXEMPTIONS = (
    # What is asked for depends on the change.
    Exemption(
        "Folds, subsamples and permutations are drawn by the rows' positions.",
        f"{_ROWS}|idle rows",
        r"(cv_auc|stability_selection|k_check)\b.*",
    ),
    Exemption(
        "The signs of a factor's coefficients are those of its coding.",
        _CODING,
        "all_subsets.importance",
        "n_positive|n_negative|n_mixed",
    ),
    Exemption(
        "car's VIF of a variable in an interaction is that of its coefficient as coded. It warns.",
        _CODING,
        "vif",
        calls="x:g|g:h",
    ),
    Exemption(
        "Sums of squares and residual standard deviations are in the unit of the weights, and "
        "extractAIC leaves out the constant that would cancel it.",
        "weights' unit",
        columns="deviance|null_deviance|.*sum_sq|mean_sq|sigma|dispersion|loss|null_loss|smooth|"
        "(pearson|deviance)_residual|smoothing_score",
    ),
    Exemption(
        "The residual variance is that of a row of weight 1.",
        "weights' unit",
        "glance|variance_components.*",
        "variance|sd|conf_.*|share",
        models="lmer",
    ),
    Exemption(
        "extractAIC of least squares leaves out the constant that cancels the weights' unit.",
        "weights' unit",
        r"(add1|drop1|backward|step)\b.*",
        "aic",
        models="lm|rlm",
    ),
    Exemption(
        "The classes of successes and failures have no labels.",
        "successes and failures",
        r"confusion_matrix.*counts",
    ),
    Exemption(
        "The restricted likelihood has the determinant of the model matrix in it.",
        f"units|{_CODING}",
        columns="log_lik|aicc?|bic|deviance|smoothing_score",
        models="gls|lmer|gam|bam",
    ),
    Exemption(
        "lmerTest's degrees of freedom for a joint test depend on the basis of its hypothesis.",
        f"units|{_CODING}",
        "glance",
        "df_denominator|p_value",
        models="lmer",
    ),
    Exemption(
        "emmeans gives a joint test the fewest degrees of freedom of any row in its own basis.",
        f"units|{_CODING}",
        r"em(means|trends).*joint_tests",
        "df_denominator|p_value",
        models="gls|lmer|pool",
    ),
    Exemption(
        "lme4 cannot start where a large offset puts every probability near 1, and so has no fit.",
        "exposure's unit",
        models="glmer",
        calls="offset.*binomial",
    ),
    Exemption(
        "Beside an interaction, a group's slope is that at the factor's zero, as it is coded.",
        _CODING,
        "group_coefficients",
        calls="x:g",
    ),
    Exemption(
        "nlme whitens equally correlated errors one after another, in the order of their rows.",
        "order of rows",
        "augment",
        "std_residual",
        calls="compound_symmetry",
    ),
    Exemption(
        "nlme measures the variances against that of the first row's level.",
        "order of rows",
        "error_structure",
        calls="variance_by",
    ),
    Exemption(
        "Sigma is that of the first row's level, and emmeans' numerical Satterthwaite degrees of "
        "freedom move by a few percent with it. The p-values and intervals are still compared.",
        "order of rows",
        "glance|em(means|trends).*",
        "sigma|df",
        calls="variance_by",
    ),
    Exemption(
        "Firth's penalty is the determinant of the information.",
        f"units|{_CODING}",
        columns="penalized_log_lik",
        models="firth",
    ),
    Exemption(
        "The latent scale of an ordinal model has no intercept, and so no origin.",
        f"origin|exposure's unit|{_CODING}",
        r"simple_slopes.*lines|augment",
        "linear_predictor|estimate|std_error|conf_.*",
        models="polr|clm|clmm",
    ),
    Exemption(
        "An offset has a slope of 1 where the scale is 1, and the coding decides where that is.",
        f"origin|{_CODING}",
        "scale_test",
        ".*",
        calls="offset",
    ),
    Exemption(
        "Beside an empty cell, the order of an interaction's variables decides that too.",
        "order of terms",
        "scale_test",
        ".*",
        calls="g:h.*offset",
    ),
    Exemption(
        "Type III tests of rq are refused, with that advice, unless the contrasts sum to zero.",
        "contrasts",
        r"anova\(type\)",
        models="rq",
    ),
    Exemption(
        "lmrob starts from subsamples that are drawn by the rows' positions.",
        "order of rows",
        models="lmrob",
    ),
    Exemption(
        "A relative hazard is relative to a row that R chooses by the coding; a ratio is not.",
        f"origin|exposure's unit|{_CODING}",
        r"(predict|augment|avg_(slopes|predictions))\b.*|avg_comparisons(\(by\))?|emmeans.*means|"
        r"emtrends\(scale\).*|simple_slopes.*lines",
        "estimate|std_error|conf_.*|statistic|p_value|linear_predictor|fitted",
        models="(svy)?coxph|finegray|clogit",
    ),
    Exemption(
        "cox.zph tests the coefficients of a main effect as they are coded beside an interaction.",
        _CODING,
        "cox_zph",
        calls="x:g|g:h",
    ),
    Exemption(
        "k.check compares the residuals of a surface's nearest rows, in the predictors' own units.",
        "units",
        "k_check",
        calls=r"ti\(",
    ),
    Exemption("A hazard ratio is a power of that for another unit.", "units", "hazard_ratios"),
    Exemption(
        "Imputations are random draws, which mice makes in the order of the rows and from the "
        "columns as they are coded. Incomplete rows are not idle, and it gets no other columns.",
        "order of rows|idle rows|subset|origin|order of levels",
        models="pool",
    ),
    Exemption(
        "The generated survey is weighted by that column.", "exposure's unit", models="svy.*"
    ),
    Exemption(
        "A penalty shrinks the coefficients as they are coded.",
        _CODING,
        models="glmnet|group_lasso",
    ),
    Exemption(
        "Coordinate descent takes the columns in turn, and stops within its tolerance of the path.",
        "order of terms",
        "path|cv_curve",
        models="glmnet|group_lasso",
    ),
    Exemption(
        "Within that tolerance, a flat curve of errors can have its minimum at the next lambda.",
        "order of terms",
        "glance|cv_errors",
        "lambda(_min)?|std_error",
        models="group_lasso",
    ),
    Exemption(
        "An optimizer's last digits decide on which side of a boundary the nearest rows lie. The "
        "boundaries themselves are compared.",
        "units|origin",
        r"johnson_neyman.*(band|regions|glance)",
        "significant|n|share.*",
        models="glmer|clmm",
    ),
    Exemption(
        "It is the largest over the coefficients as they are coded.", _CODING, "glance", "fmi"
    ),
    Exemption(
        "survey scales the weights to a mean of 1 over all the design's rows, complete or not.",
        "idle rows",
        "glance",
        ".*deviance|dispersion",
        models="svyglm",
    ),
    # Weights that count cases.
    Exemption(
        "Efron's approximation treats repeated rows as ties, and a weighted row as one event.",
        "repeated rows",
        calls="efron",
    ),
    Exemption(
        "survreg's residual degrees of freedom, which emmeans takes, count rows.",
        "repeated rows",
        "em(means|trends).*",
        "df|df_denominator|p_value|conf_.*",
        models="survreg",
    ),
    Exemption(
        "R centres a Cox model's offset at its mean over the rows, whatever their weights.",
        "repeated rows",
        r"(predict|augment|avg_(slopes|predictions))\b.*|avg_comparisons(\(by\))?",
        "estimate|std_error|conf_.*|statistic|p_value|linear_predictor",
        models="coxph",
        calls="offset",
    ),
    Exemption(
        "cox.zph spaces the times by a Kaplan-Meier curve of the rows. Any spacing gives a test.",
        "repeated rows",
        "cox_zph",
    ),
    Exemption(
        "mgcv centres each smooth over the rows, and the intercept takes up the difference.",
        "repeated rows",
        r"coefficients|vcov|curves|concurvity|anova\(type\)",
        models="gam|bam",
    ),
    Exemption(
        "R's Pearson and deviance residuals are those of all the cases of a row.",
        "repeated rows",
        columns="(pearson|deviance)_residual",
    ),
    Exemption(
        "R takes a row of grouped cases for one independent unit, as grouped data need.",
        "repeated rows",
        r".*\(vcov\).*|(influence|outlier_test|residuals|all_subsets|count_fit_test)\b.*",
        weights="grouped cases",
    ),
    Exemption(
        "R counts a row of grouped cases once in degrees of freedom, BIC, AICc, events and the "
        "jackknife of a concordance.",
        "repeated rows",
        columns="df_residual|df_null|bic|aicc|delta_bic|n_events|adj_r_squared|"
        "concordance_std_error",
        weights="grouped cases",
    ),
)
