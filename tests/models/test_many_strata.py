"""A fit with thousands of strata and a term that is constant within them."""

import numpy as np
import pandas as pd
from support import assert_close, quietly, warning

import rparity as rp


def test_a_row_is_predicted_only_at_its_own_stratum_s_value():
    rng, n = np.random.default_rng(1), 24_000
    frame = pd.DataFrame({"time": rng.random(n), "x": rng.normal(size=n), "s": np.arange(n) // 2})
    frame["age"] = frame["s"] % 50
    with quietly():
        fit = rp.coxph("Surv(time) ~ x + age + strata(s)", frame)
    with warning("aliased"):
        found = fit.predict(frame.iloc[[4, 5]].assign(age=[2, 3]), scale="link")
    centred = (frame["x"][4] - frame["x"][5]) / 2
    assert_close(found["estimate"], [fit.coefficients()["estimate"][0] * centred, np.nan])
