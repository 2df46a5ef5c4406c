"""Small meta-analyses of every kind, drawn from a seed."""

import os
from typing import NamedTuple

import numpy as np
import pandas as pd

import rparity as rp

COUNTS = {"ai": "a", "n1i": "n", "ci": "c", "n2i": "m"}
_METHODS = ("REML", "PM", "DL", "ML", "EE", "HE", "SJ", "EB", "HS")
_STRUCTS = ("HCS", "CS", "DIAG", "ID", "UN")
_KINDS = ("pooled", "regression", "multilevel", "multivariate", "MH")


class Design(NamedTuple):
    name: str
    formula: str
    options: dict
    rows: pd.DataFrame
    r_call: str

    def fit(self, **options):
        return rp.rma(self.formula, self.rows, variance="vi", **self.options | options)


def seeds(sampled):
    return range(90) if os.environ.get("EVERY_CASE") == "1" else sampled


def _rows(rng, studies, each):
    study = np.repeat(np.arange(studies), each)
    size = len(study)
    n, m = rng.integers(30, 200, (2, size))
    x, outcome = rng.normal(size=size), np.tile(["p", "q", "r"][:each], studies)
    effect = 0.3 * x + 0.6 * rng.normal(size=studies)[study] + 0.5 * rng.normal(size=size)
    counts = {"a": rng.binomial(n, 1 / (1 + np.exp(1 - effect))), "c": rng.binomial(m, 0.25)}
    g = rng.permutation(size) % 2
    columns = {"study": study, "outcome": outcome, "x": x, "g": np.array(["u", "w"])[g]}
    return pd.DataFrame(columns | counts | {"n": n, "m": m}, [f"r{at}" for at in range(size)])


def draw(seed):
    rng, kind, turn = np.random.default_rng(seed), _KINDS[seed % 5], seed // 5
    each = {"multilevel": 3, "multivariate": 2 + turn % 2}.get(kind, 1)
    measure = ("OR", "RR", "RD")[turn % 3] if kind == "MH" else "OR"
    rows = rp.escalc(measure, _rows(rng, rng.integers(10, 14), each), **COUNTS, add=0.5)
    fixed = "yi ~ 1" if kind in ("pooled", "MH") else "yi ~ x + g"
    if kind == "MH":
        call = f"rma.mh(ai = a, n1i = n, ci = c, n2i = m, measure = '{measure}', data = d)"
        return Design(f"{kind}-{seed}", fixed, {"method": "MH", "counts": COUNTS}, rows, call)
    rows.loc["r2", "yi" if turn % 2 else "vi"] = np.nan
    if each == 1:
        method = _METHODS[turn % 9]
        test = "z" if method == "EE" else ("knha", "z", "adhoc", "t")[turn % 4]
        call = f"rma({fixed}, vi, data = d, method = '{method}', test = '{test}')"
        return Design(f"{kind}-{seed}", fixed, {"method": method, "test": test}, rows, call)
    options = {"method": ("REML", "ML")[turn % 2], "test": ("t", "z")[turn % 3 == 2]}
    random, more = "1 | study / outcome", ""
    if kind == "multivariate":
        random, options["struct"] = "outcome | study", _STRUCTS[turn % 5]
    covariance = "vi"
    if turn % 4 < 2:
        options["correlation"], covariance = (
            0.4,
            "vcalc(vi, study, obs = outcome, rho = 0.4, data = d)",
        )
    more = "".join(f", {k} = '{v}'" for k, v in options.items() if k != "correlation")
    call = f"rma.mv({fixed}, {covariance}, random = ~ {random}, data = d, dfs = 'contain'{more})"
    call = call.replace(", dfs = 'contain'", "") if options["test"] == "z" else call
    return Design(f"{kind}-{seed}", f"{fixed} + ({random})", options, rows, call)
