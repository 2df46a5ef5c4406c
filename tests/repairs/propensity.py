"""Models of rows that a propensity score has weighted or matched."""

from support import data

import rparity as rp
from repairs.proof import proves
from rparity import propensity


def scores(**options):
    men = data("MatchIt::lalonde").eval("employed = re78 > 0")
    return propensity("treat ~ age + educ + race + re74 + re75", men, **options)


@proves("propensity-errors", "error rate", reaches="inference")
def weights_in_lm(repair):
    fit = rp.lm("re78 ~ treat", scores().weighted(), weights="weights", repair=repair)
    return fit.coefficients()["std_error"]


@proves("propensity-errors", "error rate", reaches="inference", rtol=1e-5)
def weights_in_glm(repair):
    options = {"family": "binomial", "weights": "weights", "repair": repair}
    return rp.glm("employed ~ treat", scores().weighted(), **options).coefficients()["std_error"]


@proves("propensity-errors", "error rate", reaches="inference")
def pairs_in_lm(repair):
    fit = rp.lm("re78 ~ treat", scores(method="match").matched(), repair=repair)
    return fit.coefficients()["std_error"]


@proves("propensity-errors", "error rate", reaches="inference")
def pairs_in_coxph(repair):
    fit = rp.coxph("Surv(re78) ~ treat", scores(method="match").matched(), repair=repair)
    return fit.coefficients()["std_error"]
