"""The examples of lavaan's tutorial."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

_ABILITIES = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
_DEMOCRACY = """
    ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8
    dem60 ~ ind60; dem65 ~ ind60 + dem60
    y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8
"""
_SIMULATED = """local({
  set.seed(1234)
  d <- data.frame(X = rnorm(100))
  d$M <- d$X / 2 + rnorm(100)
  d$Y <- 0.7 * d$M + rnorm(100)
  d
})"""


def _parameters(name: str, fit: rp.SemFit, **terms: str) -> Numbers:
    table = fit.coefficients().set_index("term")
    yield from ((f"{name}.{word}", table.loc[term]) for word, term in terms.items())
    measures = fit.fit_measures().set_index("measure")["estimate"]
    yield name, measures.rename({"pvalue": "p", "rmsea.ci.upper": "rmsea_upper"})


def abilities() -> Numbers:
    pupils = rp.datasets.load("lavaan::HolzingerSwineford1939")
    fit = rp.cfa(_ABILITIES, pupils)
    yield from _parameters("cfa", fit, loading="textual=~x5", covariance="visual~~textual")
    yield "cfa.modification_index", fit.modification_indices()["modification_index"][0]
    tests = rp.cfa(_ABILITIES, pupils, group="school").invariance().set_index("model")
    yield "groups.chisq", tests["chisq"]["metric"]
    yield "groups.weak_invariance_p", tests["p_value"]["metric"]
    yield "groups.strong_invariance", tests["statistic"]["scalar"]


def democracy() -> Numbers:
    fit = rp.sem(_DEMOCRACY, rp.datasets.load("lavaan::PoliticalDemocracy"))
    yield from _parameters("democracy", fit, path="dem60~ind60", residual_covariance="y2~~y6")
    standardized = fit.coefficients(standardize=True).set_index("term")["estimate"]
    yield "democracy.standardized", standardized["dem65~dem60"]


def growth() -> Numbers:
    model = "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4"
    fit = rp.growth(model, rp.datasets.load("lavaan::Demo.growth"))
    yield from _parameters("growth", fit, slope="s~1", slope_variance="s~~s")


def mediation() -> Numbers:
    (rows,) = rp.evaluate_r(_SIMULATED).values()
    fit = rp.sem("Y ~ c*X + b*M; M ~ a*X; ab := a*b; total := c + a*b", rows)
    yield from _parameters("mediation", fit, indirect="ab:=a*b", total="total:=c+a*b")
