"""Robust and quantile fits at 20,000 rows, against the bare R call and its summary."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

BARE = {
    "rlm": "summary(MASS::rlm(y ~ ., d))",
    "lmrob": "set.seed(42); summary(robustbase::lmrob(y ~ ., d))",
    "rq": "summary(quantreg::rq(y ~ ., tau = 1:3 / 4, data = d), se = 'nid')",
}


def _frame(seed, rows=20_000):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(rows, 5))).add_prefix("x")
    outcome = frame.sum(axis=1) + rng.standard_t(4, rows)
    return frame.assign(g=pd.Categorical(rng.choice(list("abc"), rows)), y=outcome)


def figures():
    with BareR() as r:

        def prepare(number):
            frame = _frame(number)
            r.put("d", frame)
            return frame

        for name, code in BARE.items():
            contenders = {
                OURS: lambda frame, name=name: getattr(rp, name)("y ~ .", frame).coefficients(),
                "bare R": lambda _, code=code: r(code),
            }
            rounds = {"rlm": 15, "lmrob": 5, "rq": 2}[name]
            work = f"{name}, 20,000 rows"
            yield from race(work, contenders, {"bare R": 1.5}, prepare=prepare, rounds=rounds)
