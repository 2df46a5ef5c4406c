"""The cross-validated lasso, long and wide, against the bare R calls."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

BARE = (
    "x <- model.matrix(y ~ ., d)[, -1]; set.seed(42); "
    "found <- as.numeric(coef(glmnet::cv.glmnet(x, d$y)))"
)


def _frame(seed, rows, columns):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    return frame.assign(y=frame.iloc[:, :10].sum(axis=1) + 2 * rng.normal(size=rows))


def _lasso(r, rows, columns, goal):
    found = []

    def prepare(number):
        frame = _frame(number, rows, columns)
        r.put("d", frame)
        return frame

    contenders = {
        OURS: lambda frame: found.append(rp.glmnet("y ~ .", frame).coefficients()),
        "bare R": lambda _: r(BARE),
    }
    work = f"glmnet with cross-validation, {rows:,} rows by {columns:,} columns"
    figures = race(work, contenders, {"bare R": goal}, prepare=prepare, rounds=3, warm_up=False)
    np.testing.assert_allclose(found[-1]["estimate"], r.numbers("found"), rtol=1e-10)
    return figures


def figures():
    with BareR() as r:
        rp.glmnet("y ~ .", _frame(0, 100, 20))
        r("loadNamespace('glmnet')")
        yield from _lasso(r, 10_000, 500, 1.3)
        yield from _lasso(r, 200, 5_000, None)
