"""SAS's GEE of a respiratory trial, geepack's vignette, and the growth of pigs."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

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
    names = {0: "intercept", 1: "active", 2: "visit_2", 5: "active_visit_2", 7: "active_visit_4"}
    yield "respiratory", table.rename(names)


def vignette() -> Numbers:
    (rows,) = rp.evaluate_r(_SIMULATED).values()
    fit = rp.geeglm("y ~ x", rows, id="id", corstr="ar1")
    yield "ar1", fit.coefficients().set_axis(["intercept", "slope"])
    yield "ar1.scale", fit.glance()["dispersion"][0]
    yield "ar1.alpha", fit.working_correlation()["estimate"][0]
    fit = rp.geeglm("y ~ x", rows.sort_values("shuffled"), id="id", corstr="ar1", time="wave")
    yield "waves.slope", fit.coefficients()["estimate"][1]
    yield "waves.alpha", fit.working_correlation()["estimate"][0]


def pigs() -> Numbers:
    rows = rp.datasets.load("geepack::dietox")
    fit = rp.geeglm("Weight ~ Time + Cu", rows, id="Pig", corstr="exchangeable")
    table = fit.coefficients().rename(columns={"conf_high": "upper"})
    yield "dietox", table.rename({1: "time", 3: "copper_175"})
    yield "dietox.alpha", fit.working_correlation()["estimate"][0]
