"""`arima` against the bare calls of forecast, where R's fit stands and where it is repaired."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

X = "xreg = cbind(x = d$x, after = d$after)"
SEASONAL = {"order": (1, 1, 1), "seasonal": (0, 1, 1), "period": 12}
IN_R = "ts({}, frequency = 12), c(1, 1, 1), c(0, 1, 1), " + X
# By name: the number of periods, the outcome, the options, and R's call.
WORKS = {
    "seasonal `arima`": (240, "y", SEASONAL, f"Arima({IN_R.format('d$y')})"),
    "seasonal `arima`, repaired": (240, "high", SEASONAL, f"Arima({IN_R.format('d$high')})"),
    "ARMA errors": (
        50_000,
        "level",
        {"order": (2, 0, 1)},
        f"Arima(d$level, c(2, 0, 1), {X})",
    ),
    "a seasonal search": (144, "y", {"period": 12}, f"auto.arima(ts(d$y, frequency = 12), {X})"),
    "a search, repaired": (2000, "small", {}, f"auto.arima(d$small, {X})"),
}


def _sample(seed, rows):
    random = np.random.default_rng(seed)
    t, (x, shocks) = np.arange(rows), random.normal(size=(2, rows))
    level = 0.5 * x + 1.0 * (t > rows / 2) + np.convolve(shocks, 0.7 ** np.arange(30))[:rows]
    y = level + 3 * np.sin(t * np.pi / 6) + np.cumsum(random.normal(0, 0.5, rows))
    columns = {"t": t, "x": x, "after": t > rows / 2, "level": level, "y": y, "high": y + 2000}
    columns["small"] = np.cumsum(level + 1) / 100
    return pd.DataFrame(columns, dtype=float)


def figures():
    with BareR() as r:
        for work, (rows, outcome, options, call) in WORKS.items():

            def prepare(seed, rows=rows):
                r.put("d", frame := _sample(seed, rows))
                return frame

            def ours(frame, outcome=outcome, options=options):
                return rp.arima(f"{outcome} ~ x + after", frame, time="t", **options).coefficients()

            code = f"lmtest::coeftest(forecast::{call})"
            contenders = {OURS: ours, "bare R": lambda _, code=code: r(code)}
            # The number of iterations varies from one sample to the next.
            rounds = 31 if options is SEASONAL else 5
            title = f"{work}, {rows:,} periods"
            yield from race(title, contenders, {"bare R": 1.2}, prepare=prepare, rounds=rounds)
