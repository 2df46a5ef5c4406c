"""scikit-learn on rparity's suite: `rparity suite score sklearn_adapter.py`.

It has no standard errors, so it attempts the cases that need only estimates. Penalties are turned
off, or put on glmnet's scale, and the solvers are asked for full precision.
"""

import warnings

import numpy as np
import pandas as pd
from sklearn import linear_model
from sklearn.metrics import roc_auc_score

EXACT = {"solver": "newton-cholesky", "tol": 1e-12, "max_iter": 500}


def answer(case):
    if case.answer["required"] != ["estimate"]:
        return None
    if case.model == "roc":
        data = case.read()
        return roc_auc_score(data["binary"], data[case.formula.split()[-1]])
    if case.table != {"call": "coefficients", "options": {}}:
        return None
    outcome, x = case.read("outcome"), case.read("matrix")
    if "offset" in outcome or "y" not in outcome:
        return None
    y, weights = outcome["y"], outcome.get("weights")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if case.model == "glmnet":
            return penalized(case.options, x, y, weights)
        if (model := estimator(case.model, case.options)) is None:
            return None
        if case.model == "multinom":
            y = np.array(case.levels["choice"])[y]
        model.set_params(fit_intercept="(Intercept)" in x)
        return model.fit(x.drop(columns="(Intercept)", errors="ignore"), y, weights)


def estimator(model, options):
    match model, options.get("family", "gaussian"), options.get("link"):
        case "lm" | "glm", "gaussian", None:
            return linear_model.LinearRegression(tol=1e-15)
        case ("glm", "binomial", None) | ("multinom", _, _):
            return linear_model.LogisticRegression(C=np.inf, **EXACT)
        case "glm", "poisson" | "quasipoisson", None:
            return linear_model.PoissonRegressor(alpha=0, **EXACT)
        case "glm", family, "log":
            power = {"gaussian": 0, "Gamma": 2, "inverse.gaussian": 3}[family]
            return linear_model.TweedieRegressor(power=power, link="log", alpha=0, **EXACT)
        case "rq", _, _:
            return linear_model.QuantileRegressor(quantile=options["tau"], alpha=0)
    return None


def penalized(options, x, y, weights):
    """glmnet penalizes z-scores, and divides a Gaussian ridge penalty by the outcome's SD."""

    def moments(values):
        mean = np.average(values, axis=0, weights=weights)
        return mean, np.sqrt(np.average((values - mean) ** 2, axis=0, weights=weights))

    center, spread = moments(x)
    spread = spread if options.get("standardize", True) else 1
    lasso = options["penalty"] * options.get("alpha", 1)
    ridge = options["penalty"] - lasso
    if options.get("family") == "binomial":
        strength = {"C": 1 / (len(y) * options["penalty"]), "l1_ratio": options["alpha"]}
        model = linear_model.LogisticRegression(**strength, solver="saga", random_state=0)
    else:
        ridge /= moments(y)[1]
        model = linear_model.ElasticNet(lasso + ridge, l1_ratio=lasso / (lasso + ridge))
    model.set_params(tol=1e-14, max_iter=20000).fit((x - center) / spread, y, sample_weight=weights)
    slopes = np.ravel(model.coef_) / spread
    intercept = np.ravel(model.intercept_)[0] - slopes @ center
    return pd.Series([intercept, *slopes], ["(Intercept)", *x.columns])
