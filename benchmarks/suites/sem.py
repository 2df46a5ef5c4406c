"""Structural equation models against lavaan's own call, each with its estimates and fit."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp
from rparity.script import Code, rcode

MEASURES = ["chisq", "cfi", "tli", "rmsea", "rmsea.ci.lower", "rmsea.ci.upper", "srmr"]


def _model(factors):
    items = (" + ".join(f"y{f}_{i}" for i in range(4)) for f in range(factors))
    loadings = (f"f{f} =~ {own}" for f, own in enumerate(items))
    return "; ".join([*loadings, *(f"f{f} ~ f{f - 1}" for f in range(1, factors))])


def _frame(seed, rows, factors, unit, options):
    rng, columns, factor = np.random.default_rng(seed), {}, 0
    for f in range(factors):
        factor = 0.5 * factor + rng.normal(size=rows)
        columns |= {f"y{f}_{i}": unit * (factor + rng.normal(size=rows)) for i in range(4)}
    frame = pd.DataFrame(columns)
    if "ordered" in options:
        frame = frame.round().clip(-2, 2)
    if "missing" in options:
        frame = frame.mask(rng.random(frame.shape) < 0.02)
    return frame


def _race(r, work, rows, factors, unit=1, goal=1.2, **options):
    def prepare(number):
        r.put("d", frame := _frame(number, rows, factors, unit, options))
        return frame

    def ours(frame):
        fit = rp.sem(_model(factors), frame, **options)
        fit.coefficients(), fit.glance()

    in_r = {name: value for name, value in options.items() if name != "jobs"}
    in_r |= {"se": "bootstrap"} if "bootstrap" in options else {}
    robust = ["cfi.robust", "rmsea.robust"] * bool({"estimator", "ordered"} & {*options})
    bare = f"m <- suppressWarnings({rcode.call('lavaan::sem', _model(factors), Code('d'), **in_r)})"
    bare += "; lavaan::parameterEstimates(m); "
    bare += rcode.call("lavaan::fitMeasures", Code("m"), MEASURES + robust)
    contenders = {OURS: ours, "bare R": lambda _: r(bare)}
    work = f"sem, {work}, {4 * factors} items, {rows:,} rows"
    rounds = 3 if "bootstrap" in options else 7
    return race(work, contenders, {"bare R": goal}, prepare=prepare, rounds=rounds)


def figures():
    with BareR() as r:
        yield from _race(r, "ML", 300, 3)
        yield from _race(r, "ML", 100_000, 10)
        yield from _race(r, "MLR", 5_000, 6, estimator="MLR")
        yield from _race(r, "full information", 2_000, 5, missing="fiml")
        yield from _race(r, "WLSMV", 2_000, 5, ordered=True)
        yield from _race(r, "ML in units of 1,000", 1_000, 5, unit=1000)
        yield from _race(r, "500 resamples on one worker", 300, 3, bootstrap=500, jobs=1)
        yield from _race(r, "500 resamples on two workers", 300, 3, goal=0.6, bootstrap=500, jobs=2)
