"""The suite's data, all made up here, with few decimals so that any program reads them alike."""

import numpy as np
import pandas as pd
from conformance.series import quarters
from conformance.structures import items


def _chance(linear: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-linear))


def _with_gaps(values: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    return np.where(random.random(len(values)) < share, np.nan, values)


def _predictors(n: int, random: np.random.Generator) -> pd.DataFrame:
    x, z = random.normal(size=n).round(2), random.uniform(1, 9, n).round(1)
    weights = random.integers(1, 5, n)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": random.choice(["a", "b", "c"], n, p=[0.45, 0.3, 0.25]),
            "h": random.choice(["no", "yes"], n, p=[0.6, 0.4]),
            "income": (z * 1e7 + random.integers(0, 10**6, n)).round(),
            "dose": (x * 1e-6).round(8),
            "year": (1995 + 3 * z + random.integers(0, 3, n)).round(),
            "total": (x + z).round(2),
            "x_gaps": _with_gaps(x, 0.1, random),
            "unused": _with_gaps(z, 0.2, random),
            "w": weights,
            "w0": np.where(random.random(n) < 0.1, 0, weights),
            "exposure": random.uniform(0.5, 3, n).round(1),
        }
    )


def _outcomes(rows: pd.DataFrame, linear: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    n = len(rows)
    y = 10 + 3 * linear + random.normal(size=n) * (1 + np.abs(rows["x"]))
    mean, trials = np.exp(0.4 + 0.6 * linear) * rows["exposure"], random.integers(4, 15, n)
    successes, binary = (
        random.binomial(trials, _chance(linear)),
        random.binomial(1, _chance(linear)),
    )
    spread = random.poisson(mean * random.gamma(2, 0.5, n))
    utilities = np.outer(linear, [0, 0.7, -0.6]) + random.gumbel(size=(n, 3))
    failure, censoring = 20 * random.weibull(1.4, n) * np.exp(-linear / 2), random.uniform(5, 60, n)
    time = np.minimum(failure, censoring).round(4) + 0.01
    status = (failure < censoring).astype(int)
    share = _chance(linear / 2)
    return rows.assign(
        y=y.round(2),
        y_outliers=(y + 25 * (random.random(n) < 0.08)).round(2),
        y_gaps=_with_gaps(y.round(2), 0.1, random),
        amount=(random.gamma(5, np.exp(1 + 0.3 * linear) / 5)).round(2),
        share=random.beta(8 * share, 8 * (1 - share)).clip(0.001, 0.999).round(3),
        binary=binary,
        reply=np.where(binary, "yes", "no"),
        successes=successes,
        failures=trials - successes,
        count=random.poisson(mean),
        spread=spread,
        zeros=random.poisson(2 * mean * random.gamma(4, 0.25, n))
        * (random.random(n) > _chance(rows["x"] / 2 - 0.8)),
        grade=np.digitize(linear + random.logistic(size=n), [-1.2, 0, 1.3]) + 1,
        choice=np.array(["bus", "car", "walk"])[utilities.argmax(axis=1)],
        time=time.round(4),
        weeks=np.ceil(time / 5),
        entry=(time * random.uniform(0, 0.5, n)).round(4),
        status=status,
        fate=np.where(status, np.where(random.random(n) < 0.65, "relapse", "death"), "censored"),
    )


def _linear(rows: pd.DataFrame) -> np.ndarray:
    groups = rows["g"].map({"a": 0, "b": 0.5, "c": -0.4}) + 0.3 * (rows["h"] == "yes")
    return (0.7 * rows["x"] - 0.18 * (rows["z"] - 5) + groups).to_numpy()


def independent(n: int, seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    rows = _predictors(n, random)
    rows = _outcomes(rows, _linear(rows), random)
    wave = 2 * np.sin(rows["z"]) + rows["x"]
    return rows.assign(
        wave=(wave + random.normal(size=n)).round(2),
        wave_binary=random.binomial(1, _chance(wave)),
        wave_count=random.poisson(np.exp(1 + wave / 3)),
    )


def panel(seed: int) -> pd.DataFrame:
    """60 units in 12 sites, each seen up to five times by some of 8 raters."""
    random = np.random.default_rng(seed)
    unit, visit = np.repeat(np.arange(60), 5), np.tile(np.arange(5), 60)
    rows = _predictors(300, random).assign(unit=unit + 1, visit=visit, site=unit // 5 + 1)
    rows["rater"] = random.integers(1, 9, 300)
    shared = random.normal(0, 0.7, 60)[unit] + random.normal(0, 0.5, 12)[unit // 5]
    shared += random.normal(0, 0.25, 60)[unit] * (visit - 2)
    shared += random.normal(0, 0.4, 8)[rows["rater"] - 1]
    rows = _outcomes(rows, _linear(rows) + shared, random)
    return rows[(random.random(300) < 0.9) | (visit < 2)].reset_index(drop=True)


def series(seed: int) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    shocks = random.normal(size=(2, 120))
    for at in range(1, 120):
        shocks[:, at] += 0.6 * shocks[:, at - 1]
    x, z = shocks[0].round(2), random.uniform(1, 9, 120).round(1)
    y = (2 + x - 0.3 * z + shocks[1]).round(2)
    return pd.DataFrame({"t": np.arange(1, 121), "x": x, "z": z, "y": y})


def sample(seed: int) -> pd.DataFrame:
    """Four strata, each with 8 of its 40 clusters."""
    random = np.random.default_rng(seed)
    psu = np.repeat(np.arange(32), 7)
    rows = _predictors(224, random).assign(psu=psu + 1, stratum=psu // 8 + 1, population=40)
    rows["weight"] = (random.uniform(5, 20, 32)[psu] * rows["stratum"]).round(1)
    return _outcomes(rows, _linear(rows) + random.normal(0, 0.4, 32)[psu], random)


def separated(seed: int) -> pd.DataFrame:
    """`complete` follows from x, and `partial` is 1 wherever g is c."""
    random = np.random.default_rng(seed)
    rows = _predictors(60, random)
    usual = random.binomial(1, _chance(rows["x"].to_numpy()))
    return rows.assign(complete=(rows["x"] > 0.1) * 1, partial=np.where(rows["g"] == "c", 1, usual))


def tied(seed: int) -> pd.DataFrame:
    """Groups of even size, whose medians are not unique."""
    random = np.random.default_rng(seed)
    g = np.repeat(["a", "b", "c"], 12)
    return pd.DataFrame({"g": g, "y": random.integers(0, 40, 36) + 5 * (g == "b")})


def halved() -> pd.DataFrame:
    """No row is censored before the curve is at exactly a half."""
    times = [1, 2, 4, 5, 7, 8, 11, 12, 15, 17, 18, 21, 25, 26, 30, 33]
    return pd.DataFrame({"time": times, "status": [1] * 10 + [0, 1, 1, 0, 1, 0]})


def all_data() -> dict[str, pd.DataFrame]:
    return {
        "main": independent(240, 1),
        "small": independent(36, 2),
        "panel": panel(3),
        "series": series(4),
        "items": items(9),
        "quarters": quarters(8),
        "sample": sample(5),
        "separated": separated(6),
        "tied": tied(7),
        "halved": halved(),
    }
