"""glum on rparity's suite: `rparity suite score glum_adapter.py`.

Each model gets the case's options and a tight stopping rule. Penalties are put on glmnet's scale.
"""

import warnings

import numpy as np
from glum import GeneralizedLinearRegressor

FAMILIES = {"Gamma": "gamma", "quasipoisson": "poisson"}
LINKS = {"gaussian": "identity", "binomial": "logit", "poisson": "log", "gamma": "inverse"}

warnings.filterwarnings("ignore", module="glum|numpy|scipy|tabmat")


def answer(case):
    asked, options = case.table["options"], case.options
    if case.model not in ("lm", "glm", "glmnet") or case.table["call"] != "coefficients":
        return None
    family = options.get("family", "gaussian")
    family = FAMILIES.get(family, family)
    link = options.get("link", LINKS.get(family))
    outcome, x = case.read("outcome"), case.read("matrix")
    is_covered = asked.keys() <= {"vcov", "cluster", "level"} and asked.get("vcov", "HC1") == "HC1"
    if link not in ("identity", "logit", "log", "cloglog") or "y" not in outcome or not is_covered:
        return None
    if isinstance(asked.get("cluster"), list) or options.get("family") == "quasipoisson":
        return None
    has_intercept = "(Intercept)" in x or case.model == "glmnet"
    x = x.drop(columns="(Intercept)", errors="ignore").astype(float)
    rows = {"sample_weight": outcome.get("weights"), "offset": outcome.get("offset")}
    model = GeneralizedLinearRegressor(
        family=family, link=link, fit_intercept=has_intercept, gradient_tol=1e-11, max_iter=500
    )
    if case.model == "glmnet":
        model.set_params(**penalty(options, outcome)).fit(x, outcome["y"], **rows)
        return dict(zip(["(Intercept)", *x], [model.intercept_, *model.coef_], strict=True))
    clusters = case.read()[asked["cluster"]].factorize()[0] if "cluster" in asked else None
    return model.fit(x, outcome["y"], **rows).coef_table(
        x,
        outcome["y"],
        **rows,
        confidence_level=asked.get("level", 0.95),
        robust=bool(asked.keys() & {"vcov", "cluster"}),
        clusters=clusters,
        expected_information=True,
        dispersion=1 if family in ("binomial", "poisson") else None,
    )


def penalty(options, outcome):
    """glmnet penalizes z-scores, and divides a Gaussian ridge penalty by the outcome's SD."""
    lasso = options["penalty"] * options.get("alpha", 1)
    ridge = options["penalty"] - lasso
    if options.get("family", "gaussian") == "gaussian":
        ridge /= np.sqrt(np.cov(outcome["y"], aweights=outcome.get("weights"), ddof=0))
    scaled = options.get("standardize", True)
    return {"alpha": lasso + ridge, "l1_ratio": lasso / (lasso + ridge), "scale_predictors": scaled}
