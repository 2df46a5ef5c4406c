"""Regenerate the table of docs/why-python-and-r-disagree.md. Every figure and cause is computed."""

import re
import warnings
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import linear_model
from sklearn.metrics import roc_auc_score
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess

import rparity as rp

PAGE = Path(__file__).parents[1] / "docs" / "why-python-and-r-disagree.md"
TABLE = re.compile(r"(?<=<!-- table -->\n).*?(?=<!-- /table -->)", re.DOTALL)
EXACT = {"solver": "newton-cholesky", "tol": 1e-12}
UNPENALIZED = '`solver="newton-cholesky", tol=1e-12` and '


class Row(NamedTuple):
    """`remedied` is the candidate after the remedy, and `remedied_r` R's side if that changes."""

    family: str
    reference: Any
    call: str
    default: Any
    remedy: str = ""
    remedied: Any = None
    remedied_r: Any = None


def linear(cars: pd.DataFrame) -> Iterator[Row]:
    formula, x, y = "mpg ~ wt + hp", cars[["wt", "hp"]], cars["mpg"]
    fit, ols = rp.lm(formula, cars), smf.ols(formula, cars)
    yield Row("`lm`", fit, "OLS", ols.fit())
    yield Row("`lm`", fit, "LinearRegression", linear_model.LinearRegression().fit(x, y))
    aic = ols.fit().aic
    yield Row("`lm`, AIC", fit.glance(), "OLS", {"aic": aic}, "add 2", {"aic": aic + 2})
    plain, by_t = ols.fit(cov_type="HC3"), ols.fit(cov_type="HC3", use_t=True)
    yield Row("`lm`, HC3", fit.coefficients(vcov="HC3"), "OLS", plain, "`use_t=True`", by_t)
    yield Row("`rlm`", rp.rlm(formula, cars), "RLM", smf.rlm(formula, cars).fit())
    median = rp.rq(formula, cars, tau=0.5)
    yield Row("`rq`", median, "QuantReg", smf.quantreg(formula, cars).fit())
    default, free = (linear_model.QuantileRegressor(alpha=a).fit(x, y) for a in (1, 0))
    yield Row("`rq`", median, "QuantileRegressor", default, "`alpha=0`", free)


def penalized(cars: pd.DataFrame) -> Iterator[Row]:
    x, y = cars[["wt", "hp"]], cars["mpg"]

    def on_z_scores(model: Any) -> pd.Series:
        slopes = model.fit((x - x.mean()) / x.std(ddof=0), y).coef_ / x.std(ddof=0)
        return pd.concat([pd.Series({"Intercept": y.mean() - slopes @ x.mean()}), slopes])

    lasso, ridge = (rp.glmnet("mpg ~ wt + hp", cars, alpha=a, penalty=0.5) for a in (1, 0))
    default, remedied = linear_model.Lasso(0.5).fit(x, y), linear_model.Lasso(0.5, tol=1e-14)
    remedy = "fit z-scores, and transform the coefficients back"
    yield Row("`glmnet`, lasso", lasso, "Lasso", default, remedy, on_z_scores(remedied))
    default = linear_model.Ridge(0.5).fit(x, y)
    remedied = linear_model.Ridge(len(y) * 0.5 / y.std(ddof=0))
    remedy = "the same, with `alpha=n * lambda / sd(y)`"
    yield Row("`glmnet`, ridge", ridge, "Ridge", default, remedy, on_z_scores(remedied))


def binary(cars: pd.DataFrame) -> Iterator[Row]:
    x, y, logit = cars[["wt"]], cars["am"], smf.logit("am ~ wt", cars).fit(disp=0)
    fit = rp.glm("am ~ wt", cars, family="binomial")
    yield Row("`glm`, logit", fit, "Logit", logit)
    coded = (cars.assign(am=y > 0), cars)
    boolean, numeric = (smf.glm("am ~ wt", c, family=sm.families.Binomial()).fit() for c in coded)
    yield Row("`glm`, logit", fit, "GLM, Boolean outcome", boolean, "code it 0 and 1", numeric)
    profile, remedy = fit.coefficients(interval="profile"), 'in R, `interval="wald"`'
    yield Row("`glm`, `confint`", profile, "Logit", logit, remedy, logit, fit)
    default = linear_model.LogisticRegression().fit(x, y)
    remedied = linear_model.LogisticRegression(C=np.inf, **EXACT).fit(x, y)
    yield Row("`glm`, logit", fit, "LogisticRegression", default, UNPENALIZED + "`C=inf`", remedied)
    probit = rp.glm("am ~ wt", cars, family="binomial", link="probit")
    remedied = smf.glm(
        "am ~ wt", cars, family=sm.families.Binomial(sm.families.links.Probit())
    ).fit()
    yield Row(
        "`glm`, probit", probit, "Probit", smf.probit("am ~ wt", cars).fit(disp=0), "GLM", remedied
    )
    first, second = (roc_auc_score(y, scores) for scores in default.predict_proba(x).T)
    call, remedy = "roc_auc_score, first column", "the event's column of `predict_proba`"
    yield Row("`roc`", rp.roc(fit).auc(), call, first, remedy, second)


def categorical(housing: pd.DataFrame) -> Iterator[Row]:
    formula, y = "Sat ~ Infl + Cont", housing["Sat"]
    default = OrderedModel.from_formula(formula, housing).fit(disp=0)
    logit = OrderedModel.from_formula(formula, housing, distr="logit").fit(disp=0, method="newton")
    remedied = logit.params.copy()
    remedied.iloc[-2:] = logit.model.transform_threshold_params(logit.params)[1:-1]
    remedy = '`distr="logit"`, `method="newton"` and `transform_threshold_params`'
    yield Row("`polr`", rp.polr(formula, housing), "OrderedModel", default, remedy, remedied)
    yield Row("`clm`", rp.clm(formula, housing), "OrderedModel", default, "the same", remedied)
    x = pd.get_dummies(housing[["Infl", "Cont"]], drop_first=True, dtype=float)
    fit = rp.multinom(formula, housing)
    yield Row("`multinom`", fit, "MNLogit", sm.MNLogit(y, sm.add_constant(x)).fit(disp=0))
    default = linear_model.LogisticRegression().fit(x, y)
    remedied = linear_model.LogisticRegression(C=np.inf, **EXACT).fit(x, y)
    yield Row("`multinom`", fit, "LogisticRegression", default, UNPENALIZED + "`C=inf`", remedied)


def counts(articles: pd.DataFrame) -> Iterator[Row]:
    formula, x, y = "art ~ kid5 + phd", articles[["kid5", "phd"]], articles["art"]
    fit = rp.glm(formula, articles, family="poisson")
    yield Row("`glm`, Poisson", fit, "Poisson", smf.poisson(formula, articles).fit(disp=0))
    default = linear_model.PoissonRegressor().fit(x, y)
    remedied = linear_model.PoissonRegressor(alpha=0, **EXACT).fit(x, y)
    yield Row(
        "`glm`, Poisson", fit, "PoissonRegressor", default, UNPENALIZED + "`alpha=0`", remedied
    )
    fit, default = rp.glm_nb(formula, articles), smf.negativebinomial(formula, articles).fit(disp=0)
    family = sm.families.NegativeBinomial(alpha=1 / fit.glance()["theta"][0])
    remedied = smf.glm(formula, articles, family=family).fit(tol=1e-14)
    remedy = "GLM with `NegativeBinomial(alpha=1 / theta)` and `tol=1e-14`"
    yield Row("`glm_nb`", fit, "NegativeBinomial", default, remedy, remedied)
    design = sm.add_constant(x)
    model = sm.ZeroInflatedPoisson(y, design, exog_infl=design)
    best = model.fit(disp=0, maxiter=1000, gtol=1e-10)
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess(best.params, model.loglike))))
    terms = [f"{part}_{term}" for part in ("zero", "count") for term in design]
    remedied = {"term": terms, "estimate": best.params.to_numpy(), "std_error": errors}
    remedy, fit = (
        "`gtol=1e-10`, and standard errors from `approx_hess`",
        rp.zeroinfl(formula, articles),
    )
    yield Row("`zeroinfl`", fit, "ZeroInflatedPoisson", model.fit(disp=0), remedy, remedied)
    default, remedied = (
        HurdleCountModel(y, design).fit(disp=0, method=m) for m in ("bfgs", "newton")
    )
    remedy = '`method="newton"`, and in R `zero_dist="poisson"`'
    censored = rp.hurdle(formula, articles, zero_dist="poisson")
    yield Row(
        "`hurdle`",
        rp.hurdle(formula, articles),
        "HurdleCountModel",
        default,
        remedy,
        remedied,
        censored,
    )


def mixed(sleep: pd.DataFrame) -> Iterator[Row]:
    fit = rp.lmer("Reaction ~ Days + (1 | Subject)", sleep)
    yield Row(
        "`lmer`", fit, "MixedLM", smf.mixedlm("Reaction ~ Days", sleep, groups="Subject").fit()
    )


def fewest(verdict: rp.Comparison, *quantities: str) -> str:
    cells = verdict.table.dropna(subset=["reference", "candidate"])
    digits = cells.loc[cells["quantity"].isin(quantities), "digits"]
    return str(int(min(digits.min(), 15))) if len(digits) else ""


def line(row: Row) -> str:
    verdict = rp.compare(row.reference, row.default)
    named = [cause.partition(":")[0] for cause in verdict.causes if "No known cause" not in cause]
    cause = "agrees" if verdict.passed else "; ".join(named) or "no known cause"
    after = ""
    if row.remedy:
        remedied = rp.compare(row.remedied_r or row.reference, row.remedied)
        assert remedied.passed, f"{row.family}, {row.call}: {remedied}"
        after = fewest(remedied, "estimate", "std_error", "aic")
    digits = [fewest(verdict, "estimate", "aic"), fewest(verdict, "std_error")]
    return f"| {' | '.join([row.family, row.call, *digits, cause, row.remedy, after])} |"


def table() -> str:
    cars, housing = rp.datasets.load("datasets::mtcars"), rp.datasets.load("MASS::housing")
    housing = housing.loc[housing.index.repeat(housing["Freq"].astype(int))].reset_index(drop=True)
    articles = rp.datasets.load("pscl::bioChemists")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        groups = linear(cars), binary(cars), counts(articles), categorical(housing), penalized(cars)
        groups += (mixed(rp.datasets.load("lme4::sleepstudy")),)
        lines = [line(row) for group in groups for row in group]
    libraries = " and ".join(f"{name} {version(name)}" for name in ("statsmodels", "scikit-learn"))
    return "\n".join(
        [
            f"R {rp.lm('mpg ~ wt', cars).provenance.r_version} against {libraries}.\n",
            "| R | Python | estimates | standard errors | cause | remedy | after the remedy |",
            "| --- | --- | ---: | ---: | --- | --- | ---: |",
            *lines,
            "",
        ]
    )


if __name__ == "__main__":
    PAGE.write_text(TABLE.sub(lambda _: table(), PAGE.read_text("utf-8")), "utf-8")
