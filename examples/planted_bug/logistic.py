"""A logistic regression in NumPy, with a bug planted in `outcome`. Prints its table as CSV.

python logistic.py > candidate.csv
rparity compare reference.json candidate.csv
"""

import csv
import math
import sys
from pathlib import Path

import numpy as np


def outcome(labels):
    codes = {label: code for code, label in enumerate(dict.fromkeys(labels))}  # the bug
    return np.array([codes[label] for label in labels])


def fit(x, y):
    """Estimates and standard errors, by Newton's method."""
    estimate = np.zeros(x.shape[1])
    for _ in range(25):
        probability = 1 / (1 + np.exp(-x @ estimate))
        information = x.T @ (x * (probability * (1 - probability))[:, None])
        estimate += np.linalg.solve(information, x.T @ (y - probability))
    return estimate, np.sqrt(np.diag(np.linalg.inv(information)))


def table():
    with Path(__file__).with_name("exams.csv").open(newline="") as file:
        rows = list(csv.DictReader(file))
    x = np.array([[1, float(row["hours"]), row["class"] == "evening"] for row in rows])
    estimate, error = fit(x, outcome([row["passed"] for row in rows]))
    return {
        "term": ["Intercept", "hours", "class[T.evening]"],
        "coef": estimate.tolist(),
        "se": error.tolist(),
        "p": [math.erfc(abs(z) / math.sqrt(2)) for z in estimate / error],
    }


if __name__ == "__main__":
    columns = table()
    csv.writer(sys.stdout).writerows([columns, *zip(*columns.values(), strict=True)])
