"""The marginal effects that Stata prints for three models of `mtcars`."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def _slopes(fit: rp.Fit) -> pd.DataFrame:
    return rp.avg_slopes(fit).set_index("term")


def against_stata() -> Numbers:
    cars = rp.datasets.load("datasets::mtcars")
    yield "ols", _slopes(rp.lm("mpg ~ cyl + hp * wt", cars))
    logit, poisson = "am ~ cyl + hp + wt", "carb ~ cyl + hp * wt"
    yield "logit", _slopes(rp.glm(logit, cars, family="binomial"))
    yield "poisson", _slopes(rp.glm(poisson, cars, family="poisson"))
    # R's standard errors lag one iteration behind its estimates.
    yield "logit_converged", _slopes(rp.glm(logit, cars, family="binomial", epsilon=1e-14))
    yield "poisson_converged", _slopes(rp.glm(poisson, cars, family="poisson", epsilon=1e-14))
