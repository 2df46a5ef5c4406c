"""Seeded time series with their ARIMA models. EVERY_CASE=1 asks for all, and not only a sample."""

import os
from typing import NamedTuple

import numpy as np
import pandas as pd

SEEDS = range(80 if os.environ.get("EVERY_CASE") else 8)
AHEAD = 5
_MODELS = (
    {"order": (1, 0, 0)},
    {"order": (0, 1, 1), "drift": True},
    {"order": (1, 0, 0), "seasonal": (0, 1, 1), "period": 4},
    {"order": "auto"},
    {"order": (2, 0, 0), "drift": True},
    {"order": (0, 1, 1), "seasonal": (1, 0, 0), "period": 4},
    {"order": (1, 2, 0)},
    {"order": (1, 0, 1), "box_cox": 0},
)


class Case(NamedTuple):
    """The `rows` are shuffled, and may lack some periods. `t` counts those from 1."""

    terms: str
    options: dict
    rows: pd.DataFrame
    future: pd.DataFrame

    @property
    def formula(self):
        return f"y ~ {self.terms}"

    @property
    def differences(self):
        """Ordinary and seasonal. A search is given a stationary series."""
        order = (0, 0) if self.options["order"] == "auto" else self.options["order"]
        return order[1], self.options.get("seasonal", (0, 0))[1]


def _filtered(values, lag, ar=0.0, ma=0.0):
    found = values.copy()
    for at in range(lag, len(values)):
        found[at] += ar * found[at - lag] + ma * values[at - lag]
    return found


def _errors(options, n, random):
    p, d, q = (1, 0, 0) if options["order"] == "auto" else options["order"]
    cycle = options.get("seasonal", (0, 0, 0))
    values = _filtered(random.normal(size=n), 1, 0.6 * bool(p), 0.4 * q)
    values = _filtered(values, 4, 0.5 * cycle[0], -0.4 * cycle[2])
    for lag in [1] * d + [4] * cycle[1]:
        values = _filtered(values, lag, 1)
    return values + 0.2 * np.arange(n) * options.get("drift", False)


def draw(seed, *, awkward=False):
    """An `awkward` one may have its outcome and a predictor in any unit, and far from zero."""
    random = np.random.default_rng(seed)
    options, n = _MODELS[seed % len(_MODELS)], int(random.integers(70, 200))
    terms = ("x", "1", "x + g", "x * after", "1")[(seed + seed // 8) % 5]
    t, size = np.arange(1, n + AHEAD + 1), n + AHEAD
    rows = pd.DataFrame({"t": t, "x": random.normal(size=size), "after": 1.0 * (t > n / 2)})
    rows["g"] = random.choice(["a", "b", "c"], size)
    rows["y"] = 8 + 0.5 * rows["x"] * (terms != "1") + _errors(options, size, random)
    if awkward:
        rows["x"] = (rows["x"] + random.choice([0, 2000])) * 10.0 ** random.choice([-6, 0, 0, 4])
        rows["y"] = (rows["y"] + random.choice([0, 0, 1e4])) * 10.0 ** random.choice([-3, 0, 0, 8])
    if "box_cox" in options:
        rows["y"] = np.exp(rows["y"] / rows["y"].mean())
    past = rows.head(n).copy()
    if seed % 3 == 0:
        absent, *blank = random.choice(np.arange(1, n - 1), 3, replace=False)
        past.loc[blank[0], "y"] = past.loc[blank[1], "x"] = np.nan
        past = past.drop(index=absent)
    return Case(terms, options, past.sample(frac=1, random_state=seed), rows.tail(AHEAD))
