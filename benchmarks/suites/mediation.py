"""The mediation bootstrap against a loop of `lm(formula)` in R, on the same resamples."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

ROWS, DRAWS = 200, 2000
NAIVE = f"""{{
  product <- function(d) coef(lm(m ~ x, d))[["x"]] * coef(lm(y ~ x + m, d))[["m"]]
  set.seed(42)
  draws <- replicate({DRAWS}, product(dat[sample({ROWS}, replace = TRUE), ]))
  bias <- qnorm(mean(draws < product(dat)))
  quantile(draws, pnorm(2 * bias + qnorm(c(0.025, 0.975))))
}}"""


def figures():
    limits = {}
    with BareR() as r:

        def prepare(number):
            x, m, y = np.random.default_rng(number).normal(size=(3, ROWS))
            frame = pd.DataFrame({"x": x, "m": x + m, "y": x + m / 2 + y})
            r.put("dat", frame)
            return frame

        def ours(frame):
            effects = rp.mediate(frame, "x", ["m"], "y", sims=DRAWS).effects()
            limits[OURS] = effects.loc[effects["effect"] == "indirect", ["conf_low", "conf_high"]]

        def naive(_):
            limits["naive"] = r.numbers(NAIVE)

        against = "a loop of lm(formula) in R"
        yield from race(
            f"mediation bootstrap, {DRAWS:,} draws of {ROWS} rows",
            {OURS: ours, against: naive},
            {against: 1 / 25},
            prepare=prepare,
        )
    np.testing.assert_allclose(limits[OURS].to_numpy()[0], limits["naive"], rtol=1e-10)
