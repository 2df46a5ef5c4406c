from support import data

import rparity as rp

MEDIATED = "visual =~ x1 + x2 + x3; `x 4` ~ c(a, b)*visual; x5 ~ `x 4` + visual; gap := a - b"


def _pupils():
    return data("lavaan::HolzingerSwineford1939").rename(columns={"x4": "x 4"})


def _sem():
    rows = _pupils().assign(x1=lambda own: 2000 * own["x1"])
    return rp.sem(MEDIATED, rows, group="school", group_equal="loadings", estimator="MLR")


def _growth():
    waves = data("lavaan::Demo.growth")
    model = "i =~ 1*t1 + 1*t2 + 1*t3; s =~ 0*t1 + 1*t2 + 2*t3"
    fit = rp.growth(model, waves, subset="x1 > -1", missing="fiml", bootstrap=40)
    return [fit.coefficients(), fit.glance(), fit.factor_scores()]


def _cfa():
    items = _pupils()[["x1", "x2", "x3", "x5"]].round().clip(3, 6)
    fit = rp.cfa("f =~ x1 + x2 + x3 + x5", items, ordered=True)
    return [fit.coefficients(standardize=True), fit.glance(), fit.reliability()]


ANALYSES = {"sem": _sem, "cfa": _cfa, "growth": _growth}
