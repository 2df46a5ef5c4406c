"""The café's spending by quantile, with the catering order and without it."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient

FORMULA = "spend_after ~ spend_before"
TAUS = (0.1, 0.25, 0.5, 0.75, 0.9)


def a_fan_of_lines() -> Numbers:
    fit = rp.rq(FORMULA, rp.datasets.load("cafe_with_outlier"), tau=TAUS)
    table = fit.coefficients().set_index(["tau", "term"])
    for tau in (0.1, 0.5, 0.9):
        yield f"{_name(tau)}.intercept", table["estimate"][tau, "(Intercept)"]
        yield from coefficient(f"{_name(tau)}.slope", table.loc[tau].loc["spend_before"], "se")
    yield "tau_75.slope", table["estimate"][0.75, "spend_before"]
    glance = fit.glance().set_index("tau")
    for tau in TAUS:
        yield f"{_name(tau)}.share_below", glance["share_below"][tau]
    yield "tau_50.r1", glance["r1"][0.5]
    for before in (5, 12):
        predicted = fit.predict(pd.DataFrame({"spend_before": [before]})).set_index("tau")
        for tau in (0.1, 0.9):
            yield f"{_name(tau)}.predict_at_{before}", predicted["estimate"][tau]


def without_the_outlier() -> Numbers:
    fit = rp.rq(FORMULA, rp.datasets.load("cafe"), tau=TAUS)
    matrix = fit.coefficient_matrix().set_index("term")
    for tau in (0.1, 0.5):
        yield f"{_name(tau)}_clean.intercept", matrix[f"tau_{tau}"]["(Intercept)"]
    for tau in (0.1, 0.5, 0.75, 0.9):
        yield f"{_name(tau)}_clean.slope", matrix[f"tau_{tau}"]["spend_before"]


def _name(tau: float) -> str:
    return f"tau_{tau * 100:.0f}"
