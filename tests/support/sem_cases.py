"""Seeded structural equation models with their data, for the differential and invariance suites."""

import os
from typing import NamedTuple

import numpy as np
import pandas as pd

import rparity as rp

ITEMS = {factor: [f"{factor}{at}" for at in (1, 2, 3, 4)] for factor in "abc"}
MEASURED = "\n".join(f"f{name} =~ {' + '.join(items)}" for name, items in ITEMS.items())
# By name: the function, the model, and whether it holds parameters of different items equal.
SHAPES = {
    "factors": ("cfa", MEASURED + "\na1 ~~ b1", False),
    "second order": ("cfa", MEASURED + "\ntop =~ fa + fb + fc", False),
    "mediation": (
        "sem",
        MEASURED + "\nfb ~ p*fa + x; fc ~ q*fb + fa + x; fa ~ x; pq := p*q",
        False,
    ),
    "paths": ("sem", "a1 + b1 ~ x + z + x:z; c1 ~ a1 + b1 + x\n  + z; a1 ~~ b1", False),
    "constraints": (
        "sem",
        "fa =~ NA*a1 + l*a2 + l*a3 + start(0.8)*a4 + k*a1; fb =~ 0.5*b1 + u*b2 + v*b3 + b4\n"
        "fa ~~ 2*fa  # the scale\nu == 2*v - 0.1; fb ~ w*fa; d := sqrt(k^2 + l^2)/w",
        True,
    ),
    "growth": (
        "growth",
        "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 4*t4; i + s ~ x",
        True,
    ),
}
OPTIONS = {
    "plain": {},
    "robust": {"estimator": "MLR"},
    "corrected": {"estimator": "MLM"},
    "incomplete": {"missing": "fiml"},
    "incomplete and robust": {"missing": "fiml", "estimator": "MLR"},
    "groups": {"group": "site"},
    "equal groups": {"group": "site", "group_equal": ["intercepts"], "estimator": "MLR"},
    "ordered": {"ordered": True},
    "ordered pairs": {"ordered": True, "missing": "pairwise", "parameterization": "theta"},
}
TABLES = {
    "coefficients": lambda fit: fit.coefficients(level=0.9),
    "standardized": lambda fit: fit.coefficients(standardize=True),
    "measures": lambda fit: fit.fit_measures(unscaled=True),
    "r_squared": lambda fit: fit.r_squared(),
    "residuals": lambda fit: fit.residual_correlations(),
    "indices": lambda fit: fit.modification_indices(),
    "equalities": lambda fit: fit.equality_tests(),
    "effects": lambda fit: fit.effects(),
    "scores": lambda fit: fit.factor_scores(),
}


class Case(NamedTuple):
    shape: str
    option: str
    seed: int

    def __str__(self):
        return f"{self.shape}, {self.option}, {self.seed}".replace(" ", "_")

    @property
    def model(self):
        return SHAPES[self.shape][1]

    @property
    def options(self):
        return OPTIONS[self.option]

    def frame(self):
        random = np.random.default_rng(self.seed)
        n = int(random.integers(250, 400))
        columns = {"x": random.normal(size=n), "z": random.integers(0, 2, n) * 1.0}
        factor = 0.4 * columns["x"] + 0.3 * columns["z"]
        for items in ITEMS.values():
            factor = 0.6 * factor + random.normal(size=n)
            for item in items:
                columns[item] = (
                    3 + random.uniform(0.7, 1.2) * factor + 0.8 * random.standard_t(8, n)
                )
        level, slope = random.normal(size=n) + 0.4 * columns["x"], random.normal(0.5, 0.5, n)
        for at, time in enumerate((0, 1, 2, 4), start=1):
            columns[f"t{at}"] = level + time * slope + random.normal(size=n)
        frame = pd.DataFrame(columns).round(3)
        outcomes = frame.columns[2:]
        if self.options.get("ordered"):
            frame[outcomes] = frame[outcomes].apply(pd.qcut, q=4, labels=False).astype(float)
        frame[outcomes] = frame[outcomes].mask(random.random((n, len(outcomes))) < 0.01)
        return frame.assign(site=random.choice(["north", "east"], n))

    def fit(self, frame=None, model=None, **more):
        frame = self.frame() if frame is None else frame
        function = getattr(rp, SHAPES[self.shape][0])
        return function(model or self.model, frame, **self.options | more)

    def tables(self, fit):
        lacking = {"scores"} if "=~" not in self.model else set()
        lacking |= {"effects"} if " ~ " not in self.model else set()
        is_free = "==" not in self.model and "group_equal" not in self.options
        lacking |= {"equalities"} if is_free or self.shape == "growth" else set()
        return {name: ask(fit) for name, ask in TABLES.items() if name not in lacking}


def cases(step):
    """Every `step`-th pair of a shape and options, or with EVERY_CASE=1 all, for three seeds."""
    pairs = [(shape, option) for shape in SHAPES for option in OPTIONS]
    pairs = [(s, o) for s, o in pairs if not (o.startswith("ordered") and SHAPES[s][2])]
    pairs.remove(("second order", "equal groups"))  # Its two orders of means are not identified.
    if os.environ.get("EVERY_CASE"):
        pairs, step = pairs * 3, 1
    return [Case(*pair, seed) for seed, pair in enumerate(pairs)][::step]
