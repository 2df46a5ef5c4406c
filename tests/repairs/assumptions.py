"""Tests of a linear model's assumptions, and measures of influence."""

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

TREND = {"cyl": {"trend": {4: 4, 6: 6, 8: 8}}}

# Each is a model that lmtest mistakes, and then the same model in a spelling that it takes.
SPELLINGS = {
    "offset": (("mpg ~ wt + offset(qsec)", {}), "I(mpg - qsec) ~ wt"),
    "contrasts": (("mpg ~ wt + cyl", {"contrasts": TREND}), "mpg ~ wt + as.numeric(cyl)"),
    "tolerance": (("mpg ~ wt + I(carb + 1e8)", {"tol": 1e-12}), "mpg ~ wt + carb"),
    "aliases": (("mpg ~ wt + I(2 * wt)", {}), "mpg ~ wt"),
    "weights": (
        ("mpg ~ wt", {"weights": "carb"}),
        "I(sqrt(carb) * mpg) ~ 0 + sqrt(carb) + I(sqrt(carb) * wt)",
    ),
}

# dwtest refuses weights, and bptest handles aliases. bptest's variance and RESET's powers change
# with this spelling of weights, so they have other twins.
MISTAKEN = {
    "bptest": ("offset", "contrasts", "tolerance"),
    "resettest": ("offset", "contrasts", "tolerance", "aliases"),
    "dwtest": ("offset", "contrasts", "tolerance", "aliases"),
    "bgtest": tuple(SPELLINGS),
    "gqtest": tuple(SPELLINGS),
}


def cars():
    frame = data("mtcars")
    return frame.assign(cyl=pd.Categorical(frame["cyl"].astype(int)))


def result(table):
    return table[["statistic", "p_value"]]


def prove_spelling(test, cause):
    def numbers(repair, twin=False):
        (formula, options), plain = SPELLINGS[cause]
        given = (plain, {}) if twin else (formula, options)
        fit = rp.lm(given[0], cars(), repair=repair, **given[1])
        return result(rp.bgtest(fit, type="F") if test == "bgtest" else getattr(rp, test)(fit))

    numbers.__name__ = f"{test}_with_{cause}"
    proves("lmtest-model", "invariance", reaches="inference", rtol=1e-4)(numbers)


for name, causes in MISTAKEN.items():
    for each in causes:
        prove_spelling(name, each)


@proves("lmtest-model", "invariance", reaches="inference")
def bptest_with_weights(repair, twin=False):
    frame = cars().eval("w = carb * 10" if twin else "w = carb")
    return result(rp.bptest(rp.lm("mpg ~ wt", frame, weights="w", repair=repair)))


@proves("lmtest-model", "consistency", reaches="inference")
def resettest_with_weights(repair, twin=False):
    """The twin adds the powers by hand."""
    fit = rp.lm("mpg ~ wt + hp", cars(), weights="carb", repair=repair)
    if not twin:
        return result(rp.resettest(fit))
    frame = cars().assign(f=fit.augment()["fitted"])
    return result(
        rp.anova(fit, rp.lm("mpg ~ wt + hp + I(f^2) + I(f^3)", frame, weights="carb"))[1:]
    )


@proves("bptest-intercept", "error rate", reaches="inference")
def bptest_through_zero(repair):
    return result(rp.bptest(rp.lm("mpg ~ 0 + wt + qsec", cars(), repair=repair)))


def reset_of_regressors(terms, repair):
    return result(rp.resettest(rp.lm(f"mpg ~ {terms}", cars(), repair=repair), type="regressor"))


@proves("resettest-powers", "invariance", reaches="inference")
def powers_far_from_zero(repair, twin=False):
    return reset_of_regressors("wt" if twin else "I(wt + 2000)", repair)


@proves("resettest-powers", "invariance", reaches="inference")
def powers_of_a_dummy(repair, twin=False):
    return reset_of_regressors("wt + factor(am)" if twin else "wt + am", repair)


@proves("resettest-powers", "invariance", reaches="inference")
def powers_of_a_boolean(repair, twin=False):
    return reset_of_regressors("wt + factor(am)" if twin else "wt + I(am == 1)", repair)


@proves("dwtest-p-value", "consistency", reaches="inference", rtol=1e-5)
def pans_sum(repair, twin=False):
    """The twin has time reversed, which changes neither the statistic nor its distribution."""
    rows = np.arange(1.0, 96)
    frame = pd.DataFrame({"x": rows**2 % 23, "y": rows**3 % 113, "t": -rows if twin else rows})
    return rp.dwtest(rp.lm("y ~ x", frame, repair=repair), order_by="t")["p_value"]


@proves("gqtest-df", "error rate", reaches="inference")
def levels_on_one_side(repair):
    frame = cars().assign(batch=np.minimum(np.arange(32) // 2, 7))
    return result(rp.gqtest(rp.lm("mpg ~ wt + factor(batch)", frame, repair=repair)))


@proves("dominant-row", "consistency", reaches="inference")
def code_for_a_missing_value(repair, twin=False):
    """The first row's studentized residual, or the t of a dummy for that row."""
    frame = cars().assign(first=np.arange(32) == 0)
    frame.loc[frame["first"], "mpg"] = 999_999_999
    if twin:
        return rp.lm("mpg ~ wt + first", frame, repair=repair).coefficients()["statistic"][-1:]
    return rp.influence(rp.lm("mpg ~ wt", frame, repair=repair)).augment()["student_residual"][:1]
