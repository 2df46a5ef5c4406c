"""The café's overall rating on six items: ridge, lasso, stability, and tests after selection."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

ITEMS = ["taste", "fresh", "value", "friendly", "quick", "slow"]
FORMULA = f"overall ~ {' + '.join(ITEMS)}"


def without_a_penalty() -> Numbers:
    fit = rp.lm(FORMULA, rp.datasets.load("cafe"))
    yield "ols", fit.glance().iloc[0]
    yield "ols", fit.coefficients().set_index("term")
    yield "ols.vif", rp.vif(fit)["vif"].describe()


def ridge() -> Numbers:
    fit = _fit(alpha=0)
    yield "ridge", fit.glance().iloc[0]
    yield "ridge", fit.shrinkage().set_index("term")


def the_lasso_and_its_path() -> Numbers:
    fit = _fit()
    yield "lasso", fit.glance().iloc[0]
    errors = fit.cv_errors().set_index("penalty")
    yield "lasso.cv_mse", errors["cv_error"]
    yield "lasso.cv_se", errors["std_error"]
    yield "ols.cv_mse", errors["cv_error"]["none"]
    shrinkage = fit.shrinkage().set_index("term")
    yield "lasso", shrinkage
    strong = shrinkage["retained"][["taste", "fresh", "friendly", "quick"]]
    yield "lasso.strong_retained", strong.describe()

    lambdas = fit.cv_curve()["lambda"]
    yield "lasso_path.n_lambda", len(lambdas)
    yield "lasso_path.lambda_first", lambdas.iloc[0]
    yield "lasso_path.lambda_last", lambdas.iloc[-1]
    yield "lasso_path", fit.coefficients().set_index("term")


def elastic_net() -> Numbers:
    yield "elastic_net", _fit(0.5).coefficients().set_index("term")
    yield "best.cv_mse", min(_fit(alpha).cv_curve()["cv_error"].min() for alpha in (0, 0.5, 1))


def stability() -> Numbers:
    found = rp.stability_selection(_fit(), subsamples=50)
    yield "stability", found.frequencies().set_index("term")
    bound = found.bound().iloc[0]
    yield "pairs", bound
    yield "halves", bound.rename({"n_half": "n_first", "n_complement": "n_second"})


def inference_after_selection() -> Numbers:
    table = rp.multi_split(FORMULA, rp.datasets.load("cafe"), splits=50, nfolds=3).coefficients()
    yield "multi_split", table.set_index("term")


def _fit(alpha: float = 1) -> rp.GlmnetFit:
    return rp.glmnet(FORMULA, rp.datasets.load("cafe"), alpha=alpha)
