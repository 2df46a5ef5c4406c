"""All subsets of a linear model: time against MuMIn::dredge, and memory at 15 terms."""

import numpy as np
import pandas as pd
import psutil
from contenders import benchmark_runtime
from harness import OURS, BareR, Figure, peak_memory, race

import rparity as rp
from rparity.runtime.pool import POOL

DREDGE = "found <- suppressMessages(MuMIn::dredge(lm(y ~ ., d, na.action = na.fail)))"
FEW = 4


def _frame(seed, rows, terms):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, terms))).add_prefix("x")
    return frame.assign(y=frame.iloc[:, :3].sum(axis=1) / 4 + rng.normal(size=rows))


def _ranked(frame):
    subsets = rp.all_subsets(rp.lm("y ~ .", frame))
    return subsets, subsets.models()


def _against_dredge():
    found = []
    with BareR(benchmark_runtime()) as r:

        def prepare(number):
            frame = _frame(number, 200, 10)
            r.put("d", frame)
            return frame

        contenders = {
            OURS: lambda frame: found.append(_ranked(frame)),
            "MuMIn::dredge": lambda _: r(DREDGE),
        }
        work = "all subsets of 10 linear terms, 200 rows"
        figures = race(work, contenders, {"MuMIn::dredge": 1 / 30}, prepare=prepare, rounds=5)
        subsets, models = found[-1]
        np.testing.assert_allclose(models["aicc"], r.numbers("found$AICc"), rtol=1e-12)
        np.testing.assert_allclose(models["weight"], r.numbers("found$weight"), rtol=1e-9)
        theirs = "summary(MuMIn::model.avg(found, revised.var = FALSE))$coefmat.full"
        table = f"{theirs}[c('(Intercept)', names(d)[1:10]), 1:2]"
        ours = subsets.coefficients()[["estimate", "std_error"]].to_numpy().ravel(order="F")
        np.testing.assert_allclose(ours, r.numbers(table), rtol=1e-9)
    return figures


def _memory(rows):
    """What the worker's peak adds to the fit, against a few model matrices and the result."""
    POOL.close()
    _ranked(_frame(0, 50, 3))
    fit = rp.lm("y ~ .", _frame(1, rows, 15))
    with POOL.lease() as worker:
        pid = worker.pid
    before, peak = psutil.Process(pid).memory_info().rss / 2**20, {}
    with peak_memory(pid, peak, OURS):
        subsets = rp.all_subsets(fit)
    tables = (subsets.models(), subsets.estimates())
    result = sum(table.memory_usage(deep=True).sum() for table in tables)
    allowed = (FEW * rows * 16 * 8 + result) / 2**20
    work = f"memory of all subsets of 15 linear terms, {rows:,} rows"
    return Figure(
        work, f"{FEW} model matrices and the result", peak[OURS] - before, allowed, 1, "MB"
    )


def figures():
    yield from _against_dredge()
    yield _memory(200)
    yield _memory(200_000)
