"""`r_model` against the bare R call with its summary and intervals. It adds fixest to R."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp
from rparity.runtime import added
from rparity.runtime.install import ready_runtime

FORMULA = "y ~ x0 + x1 | id + t"


def _frame(seed, rows, unused):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 2 + unused))).add_prefix("x")
    ids = {"id": rng.integers(0, rows // 10, rows), "t": rng.integers(0, 20, rows)}
    return frame.assign(y=rng.poisson(3, rows), **ids)


def _race(r, name, rows, unused=0):
    def prepare(number):
        r.put("d", frame := _frame(number, rows, unused))
        return frame

    def ours(frame):
        rp.r_model(f"fixest::{name}", FORMULA, frame, vcov=rp.r("~id")).coefficients()

    bare = f"m <- fixest::{name}({FORMULA}, d, vcov = ~id, notes = FALSE); summary(m); confint(m)"
    work = f"r_model of {name}, {rows:,} rows" + f" and {unused} unused columns" * bool(unused)
    contenders = {OURS: ours, "bare R": lambda _: r(bare)}
    return race(work, contenders, {"bare R": 1.2}, prepare=prepare, rounds=5)


def figures():
    rp.install("fixest")
    with BareR(ready_runtime().seeing(added.library())) as r:
        yield from _race(r, "feols", 1_000_000)
        yield from _race(r, "feols", 1_000_000, unused=10)
        yield from _race(r, "fepois", 300_000)
