"""Firth's logistic regression."""

from support import data

import rparity as rp
from repairs.proof import proves

# logistf stops when its steps are below 1e-5.
NEARLY = 1e-4


def _fit(x, repair, terms="x + smoke"):
    return rp.firth(f"low ~ {terms}", data("MASS::birthwt").eval(f"x = {x}"), repair=repair)


@proves("firth-convergence", "optimum", reaches="estimates", rtol=NEARLY)
def estimates_in_small_units(repair):
    return _fit("age / 1e5", repair).coefficients()["estimate"]


@proves("firth-convergence", "optimum", reaches="estimates", rtol=NEARLY)
def estimates_under_separation(repair):
    """Birth weight decides the outcome, so some fitted probabilities round to 1."""
    return _fit("bwt / 1000", repair).coefficients()["estimate"]


@proves("firth-convergence", "invariance", reaches="estimates", rtol=NEARLY)
def errors_and_limits_under_separation(repair, twin=False):
    table = _fit("bwt / 1000 - 2.5" if twin else "bwt / 1000", repair).coefficients()
    return table.loc[1, ["std_error", "conf_low", "conf_high"]]


@proves("firth-convergence", "invariance", reaches="inference", rtol=NEARLY)
def limits_far_from_zero(repair, twin=False):
    """The slope is so near zero that logistf reaches the estimates, but not their limits."""
    table = _fit("age % 4" if twin else "age % 4 + 2000", repair).coefficients()
    return table.loc[1, ["conf_low", "conf_high"]]


@proves("firth-convergence", "invariance", reaches="inference", rtol=NEARLY)
def smaller_model_in_small_units(repair, twin=False):
    """Beside `smoke`, x has little effect. Alone it has too large a one for logistf's steps."""
    fit = _fit(f"(smoke + ftv / 2 + ui / 2 + lwt / 1e4) / {1 if twin else 1000}", repair)
    return fit.coefficients()["statistic"].iloc[[-1]]


@proves("firth-null-model", "invariance", reaches="inference", rtol=NEARLY)
def null_model_without_an_intercept(repair, twin=False):
    return _fit("age", repair, "0 + smoke + x" if twin else "0 + x + smoke").glance()["statistic"]


@proves("offset-in-new-rows", "consistency", reaches="estimates", rtol=NEARLY)
def firth_predicts_its_own_rows(repair, twin=False):
    births = data("MASS::birthwt").eval("x = lwt / 100")
    fit = _fit("lwt / 100", repair, "smoke + offset(x)")
    return fit.predict(None if twin else births)["estimate"]
