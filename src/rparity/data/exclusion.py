"""The rows that a subset leaves out."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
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
