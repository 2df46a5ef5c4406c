"""The rows that a subset leaves out, and how their values are taken out of arrays and indexes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Learned = Mapping[str, Mapping[str, list[float]]]
"""For a call such as `scale(x)`, by its text, the numbers that it took from every row."""


@dataclass(frozen=True, eq=False)
class Exclusion:
    """What a refit needs to know of a subset once the other rows' values are gone.

    The `spared` columns keep all their rows. `terms` has, by its text, each term that R computes
    from every row and that the spared columns or its calls' learned numbers reproduce.
    """

    condition: str
    kept: Mask
    warnings: tuple[str, ...] = ()
    spared: frozenset[str] = frozenset()
    terms: Mapping[str, Learned] = field(default_factory=dict)

    def hides(self, name: str) -> bool:
        return name not in self.spared


def blanked(values: Any, kept: Mask) -> Any:
    """A new array, since Arrow would keep a masked value in its buffer."""
    return pd.api.extensions.take(values, np.where(kept, np.arange(len(kept)), -1), allow_fill=True)


def blanked_index(index: "pd.Index[Any]", kept: Mask) -> "pd.Index[Any]":
    """Row labels may be names. Positions say nothing, and stay."""
    if isinstance(index, pd.MultiIndex):
        levels = map(index.get_level_values, range(index.nlevels))
        return pd.MultiIndex.from_arrays([blanked_index(level, kept) for level in levels])
    if index.equals(pd.RangeIndex(len(index))):
        return index
    labels = index.astype("Int64") if index.dtype.kind == "i" else index
    left: pd.Index[Any] = pd.Index(blanked(labels.array, kept), name=index.name)
    return left
