"""The café's overall rating on six items: ridge, lasso, stability, and tests after selection."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, row

ITEMS = ["taste", "fresh", "value", "friendly", "quick", "slow"]
FORMULA = f"overall ~ {' + '.join(ITEMS)}"


def without_a_penalty() -> Numbers:
    fit = rp.lm(FORMULA, rp.datasets.load("cafe"))
    yield from row("ols", fit.glance().iloc[0], n="n_obs", r_squared="r_squared")
    table = fit.coefficients()
    yield "ols.intercept.estimate", table.loc[0, "estimate"]
    yield from _by_term("ols", table, ITEMS, "estimate")
    yield from _by_term("ols", table, ["value", "slow"], "p_value")
    inflation = rp.vif(fit)["vif"]
    yield "ols.vif_min", inflation.min()
    yield "ols.vif_max", inflation.max()


def ridge() -> Numbers:
    fit = _fit(alpha=0)
    yield from row("ridge", fit.glance().iloc[0], lambda_1se="lambda_1se", r_squared="r_squared")
    yield from _by_term("ridge", fit.shrinkage(), ["friendly", "value", "slow"], "retained")


def the_lasso_and_its_path() -> Numbers:
    fit = _fit()
    yield from row("lasso", fit.glance().iloc[0], "lambda_1se", "lambda_min", "n_selected")
    errors = fit.cv_errors().set_index("penalty")
    for rule in ("min", "1se"):
        yield f"lasso.cv_mse_{rule}", errors["cv_error"][rule]
        yield f"lasso.cv_se_{rule}", errors["std_error"][rule]
    yield "ols.cv_mse", errors["cv_error"]["none"]
    shrinkage = fit.shrinkage()
    yield from _by_term("lasso", shrinkage, ITEMS, "estimate")
    yield from _by_term("lasso", shrinkage, ["value", "slow"], "retained")
    yield from _by_term("lasso", shrinkage, ["value", "slow"], "refit_estimate")
    strong = shrinkage.set_index("term")["retained"][["taste", "fresh", "friendly", "quick"]]
    yield "lasso.strong_retained_min", strong.min()
    yield "lasso.strong_retained_max", strong.max()

    lambdas = fit.cv_curve()["lambda"]
    yield "lasso_path.n_lambda", len(lambdas)
    yield "lasso_path.lambda_first", lambdas.iloc[0]
    yield "lasso_path.lambda_last", lambdas.iloc[-1]
    first_and_last = ["taste", "friendly", "value", "slow"]
    yield from _by_term("lasso_path", fit.coefficients(), first_and_last, "entry_lambda")


def elastic_net() -> Numbers:
    yield from _by_term("elastic_net", _fit(0.5).coefficients(), ["value", "slow"], "estimate")
    yield "best.cv_mse", min(_fit(alpha).cv_curve()["cv_error"].min() for alpha in (0, 0.5, 1))


def stability() -> Numbers:
    found = rp.stability_selection(_fit(), subsamples=50)
    yield from _by_term("stability", found.frequencies(), ITEMS, "frequency")
    bound = found.bound().iloc[0]
    yield from row("pairs", bound, mean_selected="mean_selected", min_threshold="min_threshold")
    yield from row("halves", bound, n_first="n_half", n_second="n_complement")


def inference_after_selection() -> Numbers:
    table = rp.multi_split(FORMULA, rp.datasets.load("cafe"), splits=50, nfolds=3).coefficients()
    yield from _by_term("multi_split", table, ITEMS, "p_value")
    yield from _by_term("multi_split", table, ["value", "slow"], "frequency")


def _fit(alpha: float = 1) -> rp.GlmnetFit:
    return rp.glmnet(FORMULA, rp.datasets.load("cafe"), alpha=alpha)


def _by_term(prefix: str, table: pd.DataFrame, terms: list[str], column: str) -> Numbers:
    for term, value in table.set_index("term")[column][terms].items():
        yield f"{prefix}.{term}.{column}", value
