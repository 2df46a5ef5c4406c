"""The café's spending by quantile, with the catering order and without it."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

FORMULA = "spend_after ~ spend_before"
TAUS = (0.1, 0.25, 0.5, 0.75, 0.9)


def a_fan_of_lines() -> Numbers:
    fit = rp.rq(FORMULA, rp.datasets.load("cafe_with_outlier"), tau=TAUS)
    for tau in TAUS:
        line = fit.coefficients().set_index("tau").loc[[tau]]
        yield _name(tau), line.set_axis(["intercept", "slope"])
        yield _name(tau), fit.glance().set_index("tau").loc[tau]
    for before in (5, 12):
        predicted = fit.predict(pd.DataFrame({"spend_before": [before]})).set_index("tau")
        for tau in (0.1, 0.9):
            yield f"{_name(tau)}.predict_at_{before}", predicted["estimate"][tau]


def without_the_outlier() -> Numbers:
    fit = rp.rq(FORMULA, rp.datasets.load("cafe"), tau=TAUS)
    matrix = fit.coefficient_matrix().set_axis(["intercept", "slope"])
    for tau in TAUS:
        yield f"{_name(tau)}_clean", matrix[f"tau_{tau}"]


def _name(tau: float) -> str:
    return f"tau_{tau * 100:.0f}"
