"""Several fits in one script, once they are known to describe the same observations."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rparity.errors import DataError, InputError
from rparity.fitting import Fit
from rparity.script import Code, Script

_ON_SHARED_ROWS = (
    "Fit each to the shared rows: `data.dropna(subset=<the columns of all the formulas>)`, or "
    "derive the smaller fit with `larger.update(...)`, which keeps the rows."
)


def require_comparable(fits: Sequence[Fit]) -> None:
    """R compares only the numbers of rows, or nothing at all."""
    first = fits[0]
    for other in fits[1:]:
        pair = f"{first.formula!r} and {other.formula!r}"
        if _outcome(first) != _outcome(other):
            raise InputError(f"{pair} have different outcomes, so they cannot be compared.")
        require_same_rows(first, other)
        if not np.array_equal(_weights(first), _weights(other)):
            raise DataError(f"{pair} have different weights, so they cannot be compared.")


def _outcome(fit: Fit) -> str:
    design = fit.handle.design
    return design.response if design.timing else design.formula.response.text


def require_same_rows(a: Fit, b: Fit) -> None:
    pair = f"{a.formula!r} and {b.formula!r}"
    rows_a, rows_b = a.handle.used_rows(), b.handle.used_rows()
    if len(rows_a) != len(rows_b):
        counts = f"{len(rows_a)} and {len(rows_b)} of them"
        raise DataError(f"{pair} were fitted to different rows: {counts}. {_ON_SHARED_ROWS}")
    of_a, of_b = a.handle.design, b.handle.design
    labels_a, labels_b = of_a.source.index[rows_a], of_b.source.index[rows_b]
    # The labels of a frame whose index was reset say nothing, so its values must decide.
    renumbered = pd.RangeIndex(len(rows_a))
    by_labels = len(of_a.source) == len(of_b.source) != len(rows_a) or not (
        labels_a.equals(renumbered) or labels_b.equals(renumbered)
    )
    if by_labels and not labels_a.equals(labels_b):
        raise DataError(
            f"{pair} were fitted to different rows, or to rows in another order, though to "
            f"{len(rows_a)} each. {_ON_SHARED_ROWS}"
        )
    for name, one in of_a.frame.by_name.items():
        two = of_b.frame.by_name.get(name)
        if two is None or (one.digest == two.digest and np.array_equal(rows_a, rows_b)):
            continue
        values_a, values_b = one.take(rows_a).comparable(), two.take(rows_b).comparable()
        if one.coded != two.coded:
            # One fit may take as categories what the other takes as numbers.
            values_a, values_b = pd.factorize(values_a)[0], pd.factorize(values_b)[0]
        if not np.array_equal(values_a, values_b):
            raise DataError(
                f"{pair} were fitted to different rows or values: {name!r} differs between them. "
                + _ON_SHARED_ROWS
            )


def _weights(fit: Fit) -> np.ndarray:
    rows, design = fit.handle.used_rows(), fit.handle.design
    if design.weights is None:
        return np.ones(len(rows))
    return np.asarray(design.source.column(design.weights).values[rows])


def gather(sources: Sequence[tuple[Script, str]], prefix: str) -> tuple[Script, Code]:
    """A script that borrows one named value from each of several, and R's list of them."""
    borrowed = {f"{prefix}_{at}": source for at, source in enumerate(sources, start=1)}
    return Script(borrowed=borrowed), Code(f"list({', '.join(borrowed)})")
