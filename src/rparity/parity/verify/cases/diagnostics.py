"""DataSuite's guide to regression: checking a linear model's assumptions."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, row


def _test(name: str, table: pd.DataFrame, **columns: str) -> Numbers:
    """The statistic as `name`, its p-value, and each further column as `<name>_<key>`."""
    yield name, table["statistic"].item()
    for key, column in ({"p": "p_value"} | columns).items():
        yield f"{name}_{key}", table[column].item()


def three_predictors() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before + age + branch", rp.datasets.load("cafe"))
    yield from _test("three.shapiro", rp.shapiro_test(fit))
    yield "three.durbin_watson", rp.dwtest(fit)["statistic"].item()
    yield from _test("three.breusch_pagan", rp.bptest(fit), df="df")
    yield from _test("three.reset", rp.resettest(fit), df1="df", df2="df_residual")


def assumptions_in_doubt() -> Numbers:
    cafe = rp.datasets.load("cafe")
    yield from _test("two.shapiro", rp.shapiro_test(rp.lm("overall ~ taste + wait", cafe)))
    yield from _test("simple.breusch_pagan", rp.bptest(rp.lm("spend_after ~ spend_before", cafe)))
    yield "age.reset_p", rp.resettest(rp.lm("spend_before ~ age", cafe))["p_value"].item()


def errors_that_allow_for_unequal_variances() -> Numbers:
    fit = rp.lm("overall ~ taste", rp.datasets.load("cafe"))
    yield from row("hc3", fit.coefficients().iloc[1], slope="estimate", slope_se="std_error")
    yield from row("hc3", fit.coefficients(vcov="HC3").iloc[1], slope_se_hc3="std_error")
