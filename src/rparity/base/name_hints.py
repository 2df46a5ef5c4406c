"""What a user of R or statsmodels types first, and how it is spelled here."""

import difflib
from collections.abc import Iterable

from rparity.errors import InputError, suggestion

_MOST_LISTED = 25
_TABLE = "fit.coefficients()"
_OF_A_FIT = {
    "params coef coef_ coefs fixef intercept_ fe_params": f'{_TABLE}["estimate"]',
    "tidy summary2 coeftest results": _TABLE,
    "confint conf_int": f'{_TABLE}[["conf_low", "conf_high"]], which takes `level`',
    "bse se std_errors": f'{_TABLE}["std_error"]',
    "pvalues p_values": f'{_TABLE}["p_value"]',
    "tvalues": f'{_TABLE}["statistic"]',
    "aic AIC": 'fit.glance()["aic"]',
    "bic BIC": 'fit.glance()["bic"]',
    "llf logLik loglik": 'fit.glance()["log_lik"]',
    "rsquared r_squared r2 rsquared_adj prsquared nobs df_resid deviance fvalue": "fit.glance()",
    "resid residuals": 'fit.augment()["residual"]',
    "fitted fittedvalues": 'fit.augment()["fitted"]',
    "cov_params": "fit.vcov()",
    "get_prediction predict_proba": "fit.predict(newdata)",
    "get_margeff margins": "rp.avg_slopes(fit)",
    "get_robustcov_results": 'fit.coefficients(vcov="HC3")',
    "get_influence": "rp.influence(fit)",
    "t_test f_test wald_test": 'rp.linear_hypothesis(fit, "a = b")',
    "anova": "rp.anova(fit)",
    "ranef": "fit.random_effects()",
    "VarCorr": "fit.variance_components()",
    "plot": "rp.plot_residuals(fit), or fit.report(path)",
    "fit": "the fit itself, which is fitted already",
}
_OF_THE_PACKAGE = {
    "ols OLS LinearRegression": 'rp.lm("y ~ x", data)',
    "wls WLS": 'rp.lm("y ~ x", data, weights="w")',
    "logit Logit LogisticRegression": 'rp.glm("y ~ x", data, family="binomial")',
    "probit Probit": 'rp.glm("y ~ x", data, family="binomial", link="probit")',
    "poisson Poisson": 'rp.glm("y ~ x", data, family="poisson")',
    "negativebinomial NegativeBinomial": "rp.glm_nb",
    "mixedlm MixedLM lme": 'rp.lmer("y ~ x + (1 | g)", data)',
    "phreg PHReg Surv": 'rp.coxph("Surv(time, status) ~ x", data)',
    "mnlogit MNLogit": "rp.multinom",
    "quantreg QuantReg": "rp.rq",
    "lasso ridge cv_glmnet": "rp.glmnet",
    "logistf": "rp.firth",
    "aov anova_lm": "rp.anova(fit)",
    "read_csv read_excel": "rp.read_data",
    "stargazer modelsummary summary_col": "rp.model_table",
    "tableone CreateTableOne": "rp.table_one",
    "predict": "fit.predict(newdata)",
    "summary": "fit.summary()",
    "glance": "fit.glance()",
    "augment": "fit.augment()",
    "vcov": "fit.vcov()",
}
# Each with the argument that a function must have for the advice to hold.
_OF_ARGUMENTS = {
    "offset exposure": ("formula", 'Put it in the formula, as in "y ~ x + offset(log(exposure))".'),
    "type which": ("scale", 'Use `scale`, as in scale="response" or scale="link".'),
    "se_fit se": ("newdata", "Predictions come with `std_error`."),
    "cov_type robust": ("formula", 'Ask the fit, as in fit.coefficients(vcov="HC3").'),
    "cov_kwds cluster vcov": ("formula", 'Ask the fit, as in fit.coefficients(cluster="g").'),
    "groups random re_formula": ("formula", 'Use rp.lmer("y ~ x + (1 | g)", data).'),
    "freq_weights var_weights sample_weight": ("weights", "Name the column in `weights`."),
    "alpha conf_level": ("level", "Use `level`, as in level=0.9."),
    "na_action missing": ("formula", "Rows with missing values are dropped; see also rp.mice."),
    "waves": ("corstr", "Name the column of the visits in `time`."),
    "random_state": ("seed", "Use `seed`."),
    "n_jobs": ("jobs", "Use `jobs`."),
    "exog": ("newdata", "Use `newdata`."),
}


class ArgumentError(InputError, TypeError):
    """An argument that a function does not have, for which Python itself raises a TypeError."""


def _among(name: str, table: dict[str, str]) -> str | None:
    return next((advice for names, advice in table.items() if name in names.split()), None)


def for_attribute(name: str, known: Iterable[str], *, of_fit: bool) -> str:
    advice = None if of_fit else _among(name, _OF_THE_PACKAGE)
    if advice := advice or _among(name, _OF_A_FIT):
        return f"Use {advice}."
    public = [each for each in known if not each.startswith("_")]
    if len(public) > _MOST_LISTED:
        public = difflib.get_close_matches(name, public, n=4, cutoff=0.6)
    return suggestion(name, public) if public else "`dir` and `help` list the names."


def for_argument(name: str, known: Iterable[str]) -> str:
    known = list(known)
    for names, (needed, advice) in _OF_ARGUMENTS.items():
        if name in names.split() and needed in known:
            return advice
    return suggestion(name, known)
