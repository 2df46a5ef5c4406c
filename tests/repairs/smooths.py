"""Additive models."""

from support import data

import rparity as rp
from repairs.proof import proves


@proves("zero-weights", "invariance", reaches="estimates")
def rows_of_weight_zero(repair, twin=False):
    air = data("airquality").eval("w = 1.0 * (Day > 10)")
    fit = rp.gam("Ozone ~ s(Wind)", air.query("w > 0") if twin else air, weights="w", repair=repair)
    return fit.coefficients()[["estimate", "std_error"]]


@proves("training-summaries", "consistency", reaches="estimates")
def a_mean_in_a_parametric_term(repair, twin=False):
    cars = data("mtcars")
    fit = rp.gam("mpg ~ s(disp, k = 4) + I(wt - mean(wt))", cars, repair=repair)
    return fit.augment()["fitted"].head(5) if twin else fit.predict(cars.head(5))["estimate"]


@proves("emmeans-gam-offset", "consistency", reaches="estimates")
def a_marginal_mean_with_an_offset(repair, twin=False):
    cars = data("mtcars")
    fit = rp.gam("carb ~ s(disp, k = 4) + offset(log(wt))", cars, family="poisson", repair=repair)
    if twin:
        return fit.predict(cars.head(1).assign(disp=200.0, wt=3.0))["estimate"]
    return rp.emmeans(fit, at={"disp": 200, "wt": 3}, scale="response").means()["estimate"]
