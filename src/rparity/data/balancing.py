"""How a propensity score has balanced a table's rows, which every analysis of them must say."""

from collections import deque
from collections.abc import Iterable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import NDArray

from rparity.data.source import Source

_VALUES_CHECKED = 100


class Balancing(TypedDict, total=False):
    """The columns of the matched sets and of the weights, and the kinds of the score's cautions."""

    pairs: str
    weights: str
    doubts: list[str]


# A Series loses its `attrs` when it becomes a column, so the latest weights are known by value.
_handed_out: deque[tuple[NDArray[np.float64], Balancing]] = deque(maxlen=32)


def remember_weights(weights: NDArray[np.float64], balancing: Balancing) -> None:
    _handed_out.appendleft((weights, balancing))


def _are_among(values: NDArray[Any], known: NDArray[np.float64]) -> bool:
    """Rows may have been dropped or sorted since. Round numbers could agree by chance."""
    some = values[np.abs(values - values.round(6)) > 0][:_VALUES_CHECKED]
    if not len(some):
        return np.array_equal(values, known, equal_nan=True) and len(np.unique(known)) > 1
    return bool(np.isin(some, known).all())


def balancing_of(source: Source, weights: Iterable[str]) -> Balancing:
    """Empty unless the rows were matched, or one of these columns has a score's weights."""
    stated: Balancing = source.stated_balancing
    if "pairs" in stated or stated.get("weights") in (weights := list(weights)):
        return stated
    for known, balancing in list(_handed_out):
        for name in weights:
            if _are_among(source.column(name).values, known):
                return balancing | {"weights": name}
    return {}
