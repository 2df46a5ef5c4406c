"""Meta-analyses, against the bare calls of metafor."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

NESTED = "yi ~ x + (1 | study / row)"
PLAIN = "metafor::rma(yi ~ x, vi, data = d)"


def _fit(formula, rows):
    return rp.rma(formula, rows, variance="vi")


# By name: the number of rows, the unit of the effects, our call and R's.
WORKS = {
    "`rma`": (20, 1, lambda d: _fit("yi ~ x", d).coefficients(), PLAIN),
    "`rma`, large": (500, 1, lambda d: _fit("yi ~ x", d).coefficients(), PLAIN),
    "`rma` of very small effects": (500, 1e-3, lambda d: _fit("yi ~ x", d).coefficients(), PLAIN),
    "`rma` with two levels": (
        400,
        1,
        lambda d: _fit(NESTED, d).coefficients(),
        "metafor::rma.mv(yi ~ x, vi, random = ~ 1 | study / row, data = d)",
    ),
    "`rma` and `heterogeneity`": (
        300,
        1,
        lambda d: _fit("yi ~ x", d).heterogeneity(),
        f"confint({PLAIN})",
    ),
    "`rma` and `leave_one_out`": (
        80,
        1,
        lambda d: _fit("yi ~ 1", d).leave_one_out(),
        "metafor::leave1out(metafor::rma(yi, vi, data = d))",
    ),
}


def _sample(seed, rows, unit):
    random = np.random.default_rng(seed)
    study, x, vi = np.arange(rows) // 4, random.normal(size=rows), random.uniform(0.01, 0.2, rows)
    yi = 0.2 * x + 0.2 * random.normal(size=rows)[study] + random.normal(0, np.sqrt(vi + 0.03))
    columns = {"yi": yi * unit, "vi": vi * unit**2, "x": x, "study": study, "row": np.arange(rows)}
    return pd.DataFrame(columns, dtype=float)


def figures():
    with BareR() as r:
        for work, (rows, unit, ours, theirs) in WORKS.items():

            def prepare(seed, rows=rows, unit=unit):
                r.put("d", frame := _sample(seed, rows, unit))
                return frame

            contenders = {OURS: ours, "bare R": lambda _, code=theirs: r(code)}
            goals = {"bare R": 1.2} if rows > 20 else {}
            yield from race(f"{work}, {rows} rows", contenders, goals, prepare=prepare)
