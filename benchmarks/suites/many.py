"""One linear model in each of 2,000 groups."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, Figure, race
from suites.core import columns

import rparity as rp

GROUPS, ROWS = 2000, 100
FORMULA = "y ~ x0 + x1 + x2"
LOOP = f"""do.call(rbind, lapply(split(dat, dat$g), function(rows) {{
  fit <- lm({FORMULA}, rows)
  cbind(coef(summary(fit)), confint(fit))
}}))"""


def figures():
    with BareR() as r:

        def prepare(number):
            frame = pd.DataFrame(columns(number, GROUPS * ROWS, 3))
            frame["g"] = np.arange(len(frame)) % GROUPS
            r.put("dat", frame)
            return frame

        def on(jobs, frame):
            rp.fit_many(rp.Model(rp.lm, FORMULA), frame, by="g", jobs=jobs).coefficients()

        contenders = {
            OURS: lambda frame: on(1, frame),
            # Other values, so that no worker answers from its cache.
            "two workers": lambda frame: on(2, frame.assign(y=-frame["y"])),
            "a bare R loop": lambda _: r(LOOP),
        }
        work = f"`lm` in {GROUPS:,} groups of {ROWS} rows"
        two, bare = race(work, contenders, {"a bare R loop": 1.5}, prepare=prepare, rounds=7)
    yield bare
    yield Figure("the same on two workers", "one worker", two.theirs, two.ours, 1 / 1.6)
