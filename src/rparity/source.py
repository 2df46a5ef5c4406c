"""The caller's table, frozen at the time of a call. Columns are converted as they are needed."""

import copy
from collections import Counter
from collections.abc import Iterable
from typing import Annotated, Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.data import Column, Snapshot, float_column, to_column
from rparity.errors import DataError, listing, suggestion

Frame = Annotated[Any, "frame"]
"""A pandas DataFrame, or a polars or Arrow table."""

_COPIES_ON_WRITE = int(pd.__version__.split(".")[0]) >= 3
Rows = NDArray[np.int64]


def to_pandas(data: Frame, argument: str = "data") -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    import narwhals

    table = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise DataError(
            f"`{argument}` must be a pandas DataFrame, or a polars or Arrow table, but is of type "
            f"{type(data).__name__}. Collect a lazy frame; wrap a dict in pandas.DataFrame."
        )
    frame: pd.DataFrame = table.to_pandas()
    for name, dtype in table.schema.items() if table.implementation.is_polars() else ():
        if dtype == narwhals.Categorical:  # It has no order of its own, so R sorts it as text.
            frame[name] = frame[name].astype(object)
        elif dtype == narwhals.Enum:  # It lists its levels, but asks for no polynomial trend.
            frame[name] = frame[name].cat.as_unordered()
    return frame


class Source:
    """A fit keeps the whole table, because `update` and `cluster=` may name any column."""

    def __init__(self, data: Frame, argument: str = "data") -> None:
        frame = to_pandas(data, argument)
        if frame.columns.nlevels > 1:
            raise DataError(f"`{argument}` has several levels of column names. Flatten them.")
        self.argument = argument
        self._frame = frame.copy(deep=not _COPIES_ON_WRITE)
        self._positions = {str(label): at for at, label in enumerate(frame.columns.tolist())}
        self._converted: dict[str, Column] = {}
        self.is_refit = False
        self.held_rows: Rows | None = None
        if len(self._positions) < len(frame.columns):
            counts = Counter(map(str, frame.columns))
            repeated = listing(name for name, count in counts.items() if count > 1)
            raise DataError(f"`{argument}` has duplicate column names: {repeated}. Rename them.")

    @classmethod
    def of(cls, data: Frame, argument: str = "data") -> "Source":
        return data if isinstance(data, Source) else cls(data, argument)

    @property
    def names(self) -> list[str]:
        return list(self._positions)

    @property
    def index(self) -> "pd.Index[Any]":
        return self._frame.index

    def __len__(self) -> int:
        return len(self._frame)

    def __contains__(self, name: str) -> bool:
        return name in self._positions

    def column(self, name: str, role: str = "") -> Column:
        """`role` is the argument that named the column, for the message if it is absent."""
        if name not in self._converted:
            if name not in self:
                named_by = f" (named by `{role}`)" if role else ""
                raise DataError(
                    f"`{self.argument}` has no column {name!r}{named_by}. "
                    + suggestion(name, self._positions)
                )
            self._converted[name] = self._convert(name)
        return self._converted[name]

    def _convert(self, name: str) -> Column:
        at = self._positions[name]
        # Making a Series of each column would take a tenth of the time of a whole small fit.
        values = self._frame._get_column_array(at)  # type: ignore[operator]
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            return float_column(name, values)
        return to_column(name, self._frame.iloc[:, at])

    def made(self, column: Column) -> bool:
        return self._converted.get(column.name) is column

    def frame(self) -> pd.DataFrame:
        """The frozen table, with text for its columns' names."""
        return self._frame.set_axis(self.names, axis=1)

    def digest(self, names: Iterable[str]) -> str:
        return Snapshot(tuple(map(self.column, names)), len(self)).digest

    def finite_column(self, name: str, role: str = "") -> Column:
        column = self.column(name, role)
        if column.values.dtype == np.float64 and (infinite := np.isinf(column.values)).any():
            raise DataError(
                f"Column {name!r} is infinite in {infinite.sum()} of its rows, first in row "
                f"{self.index[int(infinite.argmax())]}. Drop those rows or mark them missing."
            )
        return column

    def snapshot(self, names: Iterable[str]) -> Snapshot:
        return Snapshot(tuple(map(self.finite_column, names)), len(self))

    def for_refit(self, rows: Rows | None) -> "Source":
        """The same table, for a model that may use these rows (positions from 0) and no other."""
        refit = copy.copy(self)
        refit._converted = dict(self._converted)
        refit.is_refit = True
        refit.held_rows = None if rows is None or len(rows) == len(self) else rows
        return refit
