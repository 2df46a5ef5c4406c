"""DataSuite's guide to regression: sums of squares, of the model and of each term."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def the_simple_line() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before", rp.datasets.load("cafe"))
    sums = rp.sums_of_squares(fit).set_index("term").rename({"Residuals": "residual"})
    yield "simple.ss", sums["sum_sq"]
    yield "simple.ms", sums["mean_sq"]


def three_predictors() -> Numbers:
    fit = rp.lm("spend_after ~ spend_before + age + branch", rp.datasets.load("cafe"))
    yield "three", rp.anova(fit).set_index("term").rename(columns={"sum_sq": "ss", "mean_sq": "ms"})
