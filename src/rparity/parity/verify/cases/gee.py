"""SAS's GEE of a respiratory trial, geepack's vignette, and the growth of pigs."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, row

_SIMULATED = """local({
  set.seed(1213)
  d <- data.frame(id = rep(1:6, each = 5), wave = rep(1:5, 6))
  d$x <- d$wave + rnorm(30)
  d$y <- 1 + 2 * d$x + rnorm(6)[d$id] + rnorm(30)
  set.seed(123)
  d$shuffled <- order(sample(30))
  d
})"""


def respiratory() -> Numbers:
    rows = rp.datasets.load("geepack::respiratory")
    rows["patient"] = 100 * rows["center"] + rows["id"]
    formula = 'outcome ~ relevel(treat, "P") * factor(visit)'
    table = rp.geeglm(formula, rows, id="patient", family="binomial").coefficients()
    places = {"intercept": 0, "active": 1, "visit_2": 2, "active_visit_2": 5, "active_visit_4": 7}
    for name, at in places.items():
        columns = {name: "estimate", f"{name}_se": "std_error"}
        yield from row("respiratory", table.iloc[at], **columns)
    yield "respiratory.active_p", table["p_value"][1]


def vignette() -> Numbers:
    (rows,) = rp.evaluate_r(_SIMULATED).values()
    fit = rp.geeglm("y ~ x", rows, id="id", corstr="ar1")
    yield from zip(("ar1.intercept", "ar1.slope"), fit.coefficients()["estimate"], strict=True)
    yield "ar1.scale", fit.glance()["dispersion"][0]
    yield "ar1.alpha", fit.working_correlation()["estimate"][0]
    fit = rp.geeglm("y ~ x", rows.sort_values("shuffled"), id="id", corstr="ar1", time="wave")
    yield "waves.slope", fit.coefficients()["estimate"][1]
    yield "waves.alpha", fit.working_correlation()["estimate"][0]


def pigs() -> Numbers:
    rows = rp.datasets.load("geepack::dietox")
    fit = rp.geeglm("Weight ~ Time + Cu", rows, id="Pig", corstr="exchangeable")
    table = fit.coefficients()
    yield "dietox.time", table["estimate"][1]
    copper = {"copper_175": "estimate", "copper_175_upper": "conf_high", "copper_175_p": "p_value"}
    yield from row("dietox", table.iloc[3], **copper)
    yield "dietox.alpha", fit.working_correlation()["estimate"][0]
