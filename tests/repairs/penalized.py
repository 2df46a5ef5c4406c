"""Penalized fits."""

import numpy as np
from support import data

import rparity as rp
from repairs.proof import proves

QUAKES = "stations ~ lat + depth + mag"


def estimates(fit):
    return fit.coefficients()["estimate"]


def short_path(model, penalty, repair, **options):
    path = {"nlambda": 5, "lambda_min_ratio": 0.02, "nfolds": 3}
    return estimates(
        model(QUAKES, data("quakes"), penalty=penalty, repair=repair, **path, **options)
    )


@proves("penalty-off-path", "optimum", reaches="estimates", rtol=1e-3)
def lasso_between_two_lambdas(repair):
    return short_path(rp.glmnet, 2, repair)


@proves("penalty-off-path", "optimum", reaches="estimates", rtol=1e-3)
def lasso_beyond_the_path(repair):
    return short_path(rp.glmnet, 0.01, repair)


@proves("penalty-off-path", "optimum", reaches="estimates", rtol=1e-3)
def group_lasso_between_two_lambdas(repair):
    return short_path(rp.group_lasso, 2, repair)


@proves("penalty-off-path", "optimum", reaches="estimates", rtol=1e-3)
def group_lasso_beyond_the_path(repair):
    return short_path(rp.group_lasso, 0.01, repair)


def curvature(model, n, repair, twin):
    quakes = data("quakes").head(n).assign(year=2000 + np.arange(1, n + 1) % 20)
    quakes["stations"] += (quakes["year"] - 2010) ** 2 / 5
    quakes["stations"] /= 100
    year = "(year - 2010)" if twin else "year"
    trend = [f"I({year})", f"I({year}^2)"]
    formula = f"stations ~ mag + {' + '.join(trend)}"
    fit = model(formula, quakes, unpenalized=trend, nlambda=3, nfolds=3, repair=repair)
    return fit.path().groupby("lambda")["estimate"].last()[-1:]


@proves("collinear-unpenalized", "invariance", reaches="estimates", rtol=1e-3)
def lasso_year_and_square(repair, twin=False):
    return curvature(rp.glmnet, 1000, repair, twin)


@proves("collinear-unpenalized", "invariance", reaches="estimates", rtol=1e-3)
def group_lasso_year_and_square(repair, twin=False):
    return curvature(rp.group_lasso, 20, repair, twin)


@proves("group-lasso-stopping", "invariance", reaches="estimates", rtol=1e-3)
def group_lasso_tiny_outcome(repair, twin=False):
    unit = 1 if twin else 1e-7
    quakes = data("quakes").assign(stations=lambda frame: frame["stations"] * unit)
    fit = rp.group_lasso(QUAKES, quakes, nlambda=5, lambda_min_ratio=0.02, nfolds=3, repair=repair)
    return fit.path()["estimate"][-4:] / unit
