"""Fits with fast=True at 100,000 rows (`glmer`: 20,000), against the bare R call and its table."""

import time

from harness import OURS, BareR, Figure, peak_memory, race
from workloads import MODELS, sample

import rparity as rp
from rparity.runtime.pool import POOL

GOALS = {
    "glm": 1 / 2,
    "glm_nb": 1 / 2,
    "polr": 1 / 4,
    "multinom": 1 / 4,
    "zeroinfl": 1 / 4,
    "hurdle": 1 / 4,
    "glmer": 1 / 3,
}


def _race(r, name):
    model, rows = MODELS[name], 20_000 if name == "glmer" else 100_000

    def prepare(seed, rows=rows):
        r.put("d", frame := sample([7, seed], rows))
        return frame

    def ours(frame):
        return getattr(rp, name)(model.formula(), frame, fast=True, **model.arguments)

    # multinom's summary() would add a slow loop over the rows to R's time.
    code = model.r_call() if name == "multinom" else f"summary({model.r_call()})"
    contenders = {OURS: lambda frame: ours(frame).coefficients(), "bare R": lambda _: r(code)}
    small = prepare(0, 500)
    for contender in contenders.values():
        contender(small)
    work, rounds = f"`{name}`, fast=True, {rows:,} rows", 7 if name == "glm" else 3
    goals = {"bare R": GOALS[name]}
    return race(work, contenders, goals, prepare=prepare, rounds=rounds, warm_up=False)


def _of_a_million_rows(name):
    """Time and the peak memory of R's process, each beside a tenth of the rows."""
    model, seconds, peaks = MODELS[name], {}, {}
    POOL.close()
    for rows in (500, 100_000, 1_000_000):
        frame = sample([8, rows], rows)
        rp.lm("score ~ age", frame.head(rows // 10))  # A new worker has started by now.
        with peak_memory(POOL.pids()[0], peaks, rows):
            started = time.perf_counter()
            getattr(rp, name)(model.formula(), frame, fast=True, **model.arguments).coefficients()
            seconds[rows] = time.perf_counter() - started
    work, against = f"`{name}`, fast=True, 1,000,000 rows", "a tenth of the rows"
    yield Figure(f"{work}: time", against, seconds[1_000_000], seconds[100_000], 12)
    yield Figure(f"{work}: memory", against, peaks[1_000_000], peaks[100_000], 12, "MB")


def figures():
    with BareR() as r:
        for name in GOALS:
            yield from _race(r, name)
    for name in GOALS:
        yield from _of_a_million_rows(name)
