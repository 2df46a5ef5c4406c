"""Comparing 100,000 cells with a recorded file, against the goal of one second."""

import statistics
import tempfile
from pathlib import Path

import harness
import numpy as np
import pandas as pd

import rparity as rp

TABLE = """
estimate <- rnorm(n$rows)
std_error <- runif(n$rows, 0.5, 2)
data.frame(
  term = paste0("group", seq_len(n$rows), ":x"), estimate, std_error,
  statistic = estimate / std_error, p_value = 2 * pnorm(-abs(estimate / std_error))
)
"""


def seconds(reference, candidate, passes):
    times = []
    for _ in range(3):
        started = harness.clock()
        verdict = rp.compare(reference, candidate)
        times.append(harness.clock() - started)
        assert verdict.passed == passes
        assert len(verdict.table) == 100_000
    return statistics.median(times)


def figures():
    (table,) = rp.evaluate_r(TABLE, {"n": pd.DataFrame({"rows": [25_000]})}).values()
    shuffled = table.iloc[np.random.default_rng(1).permutation(len(table))]
    respelled = shuffled["term"].str.replace(r"group(\d+):x", r"x:C(group)[T.\1]", regex=True)
    flipped = shuffled.assign(estimate=-shuffled["estimate"], statistic=-shuffled["statistic"])
    candidates = {
        "a wide CSV file": (shuffled, True),
        "a long CSV file": (shuffled.melt("term", var_name="quantity"), True),
        "patsy's names": (shuffled.assign(term=respelled), True),
        "a mismatch, with its cause": (flipped, False),
    }
    with tempfile.TemporaryDirectory() as folder:
        reference, path = Path(folder, "reference.json"), Path(folder, "candidate.csv")
        rp.record(table, reference, seeds=0)
        for name, (candidate, passes) in candidates.items():
            candidate.to_csv(path, index=False)
            taken = seconds(reference, path, passes)
            yield harness.Figure(f"compare 100,000 cells: {name}", "one second", taken, 1.0, 1.0)
