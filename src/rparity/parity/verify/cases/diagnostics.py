"""DataSuite's guide to regression: checking a linear model's assumptions."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def _test(table: pd.DataFrame) -> pd.Series:
    """Its statistic has the id of the test."""
    return table.iloc[0].rename({"statistic": ""})


def three_predictors() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before + age + branch", rp.datasets.load("cafe"))
    yield "three.shapiro", _test(rp.shapiro_test(fit))
    yield "three.durbin_watson", rp.dwtest(fit)["statistic"].item()
    yield "three.breusch_pagan", _test(rp.bptest(fit))
    yield "three.reset", _test(rp.resettest(fit))


def assumptions_in_doubt() -> Numbers:
    cafe = rp.datasets.load("cafe")
    yield "two.shapiro", _test(rp.shapiro_test(rp.lm("overall ~ taste + wait", cafe)))
    yield "simple.breusch_pagan", _test(rp.bptest(rp.lm("spend_after ~ spend_before", cafe)))
    yield "age.reset_p", rp.resettest(rp.lm("spend_before ~ age", cafe))["p_value"].item()


def errors_that_allow_for_unequal_variances() -> Numbers:
    fit = rp.lm("overall ~ taste", rp.datasets.load("cafe"))
    yield "hc3.slope", fit.coefficients().iloc[1]
    yield "hc3.slope_se_hc3", fit.coefficients(vcov="HC3")["std_error"][1]
