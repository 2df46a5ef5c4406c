"""Fits with fast=True at 100,000 rows (`glmer`: 20,000), against the bare R call and its table."""

from harness import OURS, BareR, race
from workloads import MODELS, sample

import rparity as rp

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


def figures():
    with BareR() as r:
        for name in GOALS:
            yield from _race(r, name)
