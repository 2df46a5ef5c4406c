"""Fits of a discrete outcome at 20,000 rows, checks included, beside R's call and its summary."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

ROWS = 20_000
TERMS = "x1 + x2 + x3 + x4 + g"
# A function, its outcome, its arguments, and R's call with {} for the formula and data.
FAMILIES = [
    (rp.glm, "event", {"family": "binomial"}, "glm({}, family = binomial)"),
    (rp.glm, "visits", {"family": "poisson"}, "glm({}, family = poisson)"),
    (rp.firth, "event", {}, "logistf::logistf({})"),
    (rp.polr, "rating", {}, "MASS::polr({}, Hess = TRUE)"),
    (rp.clm, "rating", {}, "ordinal::clm({})"),
    (rp.multinom, "rating", {}, "nnet::multinom({}, trace = FALSE)"),
    (rp.glm_nb, "visits", {}, "MASS::glm.nb({})"),
    (rp.zeroinfl, "visits", {}, "pscl::zeroinfl({})"),
    (rp.hurdle, "visits", {}, "pscl::hurdle({})"),
]
QUICK = (rp.glm, rp.clm)
AGAINST = "R's call and summary"


def _sample(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(random.normal(size=(ROWS, 4)), columns=["x1", "x2", "x3", "x4"])
    eta = frame.to_numpy() @ [0.5, -0.3, 0.2, 0.0]
    latent = eta + random.logistic(size=ROWS)
    return frame.assign(
        g=pd.Categorical(random.choice(["a", "b", "c"], ROWS)),
        event=(latent > 0).astype(float),
        rating=pd.cut(latent, [-np.inf, -1, 0, 1, np.inf], labels=["1", "2", "3", "4"]),
        visits=random.negative_binomial(3, 3 / (3 + np.exp(1 + eta))) * (random.random(ROWS) > 0.2),
    )


def _race(r, function, outcome, arguments, call):
    formula = f"{outcome} ~ {TERMS}"
    per = 6 if function in QUICK else 1

    def prepare(number):
        frames = [_sample([number, at]) for at in range(per)]
        for at, frame in enumerate(frames):
            r.put(f"dat{at}", frame)
        return frames

    def ours(frames):
        # At this size polr and multinom often stop just short; such a repair is timed too.
        for frame in frames:
            function(formula, frame, **arguments).coefficients()

    def theirs(_):
        for at in range(per):
            r(f"summary({call.format(f'{formula}, data = dat{at}')})")

    work = " ".join([function.__name__, *arguments.values()]) + f", {ROWS:,} rows"
    return race(
        work, {OURS: ours, AGAINST: theirs}, {AGAINST: 1.5}, prepare=prepare, rounds=3, per=per
    )


def figures():
    with BareR() as r:
        for family in FAMILIES:
            yield from _race(r, *family)
