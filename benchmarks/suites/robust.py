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


def _race(r, name, rounds, per):
    def prepare(number):
        frames = [_frame([number, at]) for at in range(per)]
        for at, frame in enumerate(frames):
            r.put(f"d{at}", frame)
        return frames

    contenders = {
        OURS: lambda frames: [getattr(rp, name)("y ~ .", f).coefficients() for f in frames],
        "bare R": lambda _: [r(f"d <- d{at}; {BARE[name]}") for at in range(per)],
    }
    work = f"{name}, 20,000 rows"
    return race(work, contenders, {"bare R": 1.5}, prepare=prepare, rounds=rounds, per=per)


def figures():
    with BareR() as r:
        yield from _race(r, "rlm", rounds=5, per=10)
        yield from _race(r, "lmrob", rounds=5, per=1)
        yield from _race(r, "rq", rounds=2, per=1)
