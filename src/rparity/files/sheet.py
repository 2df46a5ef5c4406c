"""A file's cells by column, each different one held once, so that no rule loops over all rows."""

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.files.numbers import Cell

Positions = NDArray[np.intp]
"""Of rows, from 0."""


class Column(NamedTuple):
    """Each row's code is the place of its cell in `distinct`."""

    codes: Positions
    distinct: NDArray[np.object_]

    def cells(self) -> NDArray[np.object_]:
        return self.distinct[self.codes]

    def filled(self) -> NDArray[np.bool_]:
        filled: NDArray[np.bool_] = self.distinct != ""
        return filled[self.codes]

    def take(self, rows: NDArray[Any]) -> "Column":
        codes, used = pd.factorize(self.codes[rows])
        return Column(codes, self.distinct[used])


class Row(NamedTuple):
    """`number` counts from 1, as a spreadsheet shows it."""

    number: int
    cells: list[Cell]

    def filled(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if cell != ""}

    def values(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]


class Sheet(NamedTuple):
    """`lengths` has each row's number of cells; the columns fill a short row with empty ones."""

    columns: list[Column]
    lengths: Positions

    @classmethod
    def of(cls, rows: Sequence[Sequence[Cell]]) -> "Sheet":
        columns = (np.array(cells, dtype=object) for cells in zip_longest(*rows, fillvalue=""))
        return cls([Column(*pd.factorize(c)) for c in columns], np.array(list(map(len, rows))))

    def rows(self, positions: Positions) -> list[Row]:
        across = zip(*(c.distinct[c.codes[positions]] for c in self.columns), strict=True)
        return [
            Row(at + 1, list(cells[: self.lengths[at]]))
            for at, cells in zip(positions.tolist(), across, strict=True)
        ]
