"""A pandas column as R will hold it: an immutable buffer of doubles, logicals or level codes."""

import datetime
import decimal
import hashlib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api import types

from rparity.base.checks import check_text
from rparity.errors import DataError, InputError

NA_INTEGER = -(2**31)
# R tells NA from NaN by this payload, and `factor()` would make a level of NaN.
_NA_DOUBLE = np.array(0x7FF8_0000_0000_07A2, dtype=np.uint64).view(np.float64)
_LARGEST_EXACT_INTEGER = 2**53

Kind = Literal["number", "logical", "text", "factor", "ordered", "date", "datetime", "duration"]
Label = str | bool | float
"""A value of a column, such as a level or an event."""
TIME_UNITS = {"date": "days since 1970", "datetime": "seconds since 1970", "duration": "seconds"}


@dataclass(frozen=True, eq=False)
class Column:
    """Text and factors hold codes from 1 into `labels`; times hold the doubles that R does."""

    name: str
    kind: Kind
    values: NDArray[Any]
    labels: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self.values.flags.writeable = False

    @property
    def coded(self) -> bool:
        return self.kind in ("text", "factor", "ordered")

    @cached_property
    def digest(self) -> bytes:
        hasher = hashlib.sha256(repr((self.name, self.kind, self.labels)).encode())
        hasher.update(self.values.data)
        return hasher.digest()

    def missing(self) -> NDArray[np.bool_]:
        is_double = self.values.dtype == np.float64
        gaps: NDArray[np.bool_] = np.isnan(self.values) if is_double else self.values == NA_INTEGER
        return gaps

    def n_distinct(self) -> int:
        return len(np.unique(self.values[~self.missing()]))

    def is_zero_or_one(self) -> bool:
        return bool(np.isin(self.values[~self.missing()], (0, 1)).all())

    def used_labels(self) -> list[str]:
        """A Categorical keeps the labels of rows that were filtered out; these are the others."""
        codes = np.sort(pd.unique(self.values)).tolist()
        return [self.labels[code - 1] for code in codes if code != NA_INTEGER]

    def take(self, rows: NDArray[Any]) -> "Column":
        return Column(self.name, self.kind, self.values[rows], self.labels)

    def only_in(self, rows: NDArray[np.bool_]) -> "Column":
        """With all other rows missing. Text loses their labels; a factor's levels stay."""
        gap = _NA_DOUBLE if self.values.dtype == np.float64 else np.int32(NA_INTEGER)
        column = Column(self.name, self.kind, np.where(rows, self.values, gap), self.labels)
        if self.kind != "text":
            return column
        codes, present = np.full(len(rows), -1), ~column.missing()
        codes[present], used = pd.factorize(column.values[present])
        return _coded(self.name, "text", codes, (self.labels[code - 1] for code in used))

    def comparable(self) -> NDArray[Any]:
        """The values, with labels in place of codes and None for a missing one."""
        gaps = self.missing()
        if self.coded:
            return np.array([None, *self.labels], dtype=object)[np.where(gaps, 0, self.values)]
        return np.where(gaps, np.array(None), self.values) if gaps.any() else self.values


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Columns bound to one name in R: a data frame, or a bare vector."""

    columns: tuple[Column, ...]
    n_rows: int
    is_vector: bool = False

    @classmethod
    def vector(cls, column: Column) -> "Snapshot":
        return cls((column,), len(column.values), is_vector=True)

    @cached_property
    def digest(self) -> str:
        parts = (column.digest for column in self.columns)
        return hashlib.sha256(
            b"%d %d" % (self.n_rows, self.is_vector) + b"".join(parts)
        ).hexdigest()

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def layout(self) -> dict[str, Any]:
        """What a worker must know to read the columns' buffers."""
        return {
            "rows": self.n_rows,
            "is_vector": self.is_vector,
            "names": [column.name for column in self.columns],
            "kinds": [column.kind for column in self.columns],
            "labels": [column.labels for column in self.columns if column.coded],
        }


def to_column(name: str, series: "pd.Series[Any]") -> Column:
    """Copy a Series. Every kind of missing value becomes NA."""
    dtype = series.dtype
    if isinstance(dtype, np.dtype) and dtype.kind == "f":
        return float_column(name, series.to_numpy())
    if isinstance(dtype, pd.ArrowDtype) and str(dtype).startswith("dictionary"):
        return to_column(name, series.array.__arrow_array__().to_pandas())
    if isinstance(dtype, pd.CategoricalDtype):
        kind: Kind = "ordered" if dtype.ordered else "factor"
        return _coded(name, kind, series.cat.codes.to_numpy(), map(label, dtype.categories))
    if isinstance(dtype, pd.PeriodDtype):
        return _times(name, series.dt.start_time, "datetime")
    if isinstance(dtype, pd.StringDtype):
        return _coded(name, "text", *series.factorize())
    if types.is_bool_dtype(dtype):
        return _logicals(name, series)
    if types.is_integer_dtype(dtype) or types.is_float_dtype(dtype):
        return _numbers(name, series)
    if dtype.kind in "Mm" and "date32" not in str(dtype) and "date64" not in str(dtype):
        return _times(name, series, "datetime" if dtype.kind == "M" else "duration")
    return _from_objects(name, series.astype(object))


def float_column(name: str, values: NDArray[np.floating]) -> Column:
    return _doubles(name, "number", values.astype(np.float64, order="C"))


def label(value: object) -> str:
    """A category's name, as R would write it."""
    if isinstance(value, bool | np.bool_):
        return "TRUE" if value else "FALSE"
    if isinstance(value, float | np.floating) and float(value).is_integer():
        return str(int(value))
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return str(value.date())
    return str(value)


def _doubles(name: str, kind: Kind, values: NDArray[np.float64]) -> Column:
    if (gaps := np.isnan(values)).any():
        values[gaps] = _NA_DOUBLE
    return Column(name, kind, values)


def _numbers(name: str, series: "pd.Series[Any]") -> Column:
    present = series.notna().to_numpy() if series.hasnans else slice(None)
    values = np.full(len(series), np.nan)
    try:
        values[present] = np.asarray(series.array[present], dtype=np.float64)
    except OverflowError:
        raise DataError(f"Column {name!r} has a number too large for a double.") from None
    large = np.abs(values) >= _LARGEST_EXACT_INTEGER
    if large.any() and len(set(series[large])) > len(set(values[large])):
        raise DataError(
            f"Column {name!r} has whole numbers above 2^53 that R's doubles cannot tell apart. "
            "Cast identifiers to text, or subtract a baseline from measurements."
        )
    return _doubles(name, "number", values)


def _logicals(name: str, series: "pd.Series[Any]") -> Column:
    present = series.notna().to_numpy()
    values = np.full(len(series), NA_INTEGER, dtype=np.int32)
    values[present] = np.asarray(series.array[present], dtype=bool)
    return Column(name, "logical", values)


def _coded(name: str, kind: Kind, codes: NDArray[Any], names: Iterable[str]) -> Column:
    labels = tuple(map(str, names))
    try:
        for text in labels:
            check_text(text)
    except InputError as error:
        raise DataError(f"Column {name!r}: {error}") from None
    if len(set(labels)) < len(labels):
        raise DataError(f"Column {name!r} has different categories that read the same as text.")
    values = codes.astype(np.int32) + 1
    values[values == 0] = NA_INTEGER
    return Column(name, kind, values, labels)


def _times(name: str, series: "pd.Series[Any]", kind: Kind) -> Column:
    if kind == "duration":
        elapsed = pd.to_timedelta(series).to_numpy()
    else:
        objects = series.dropna() if series.dtype == object else ()
        if len({getattr(moment, "tzinfo", None) is None for moment in objects}) > 1:
            raise DataError(
                f"Column {name!r} has times with a time zone and times without one. Give each its "
                "zone, or none."
            )
        moments = pd.to_datetime(series, utc=True).dt.tz_localize(None).to_numpy()
        elapsed = moments - np.datetime64(0, "s")
    return _doubles(name, kind, elapsed / np.timedelta64(1, "D" if kind == "date" else "s"))


def _from_objects(name: str, series: "pd.Series[Any]") -> Column:
    present = series.dropna() if series.hasnans else series
    kinds = {_kind_of_type(kind) for kind in set(map(type, present))} or {"number"}
    if len(kinds) > 1 or None in kinds:
        raise _unusable(name, present)
    (kind,) = kinds
    if kind == "text":
        return _coded(name, kind, *series.factorize())
    if kind == "number":
        return _numbers(name, series)
    return _logicals(name, series) if kind == "logical" else _times(name, series, kind or "date")


def _kind_of_type(python_type: type) -> Kind | None:
    kinds: tuple[tuple[Any, Kind], ...] = (
        (str, "text"),
        (bool | np.bool_, "logical"),
        (datetime.timedelta | np.timedelta64, "duration"),
        (numbers.Real | decimal.Decimal, "number"),
        (datetime.datetime | np.datetime64, "datetime"),
        (datetime.date, "date"),
    )
    return next((kind for bases, kind in kinds if issubclass(python_type, bases)), None)


def _unusable(name: str, present: "pd.Series[Any]") -> DataError:
    kinds = [_kind_of_type(type(value)) for value in present]
    usual = max(dict.fromkeys(kinds), key=kinds.count)
    at = next(i for i, kind in enumerate(kinds) if kind is None or kind != usual)
    value = present.iloc[at]
    others = f" among values of kind {usual}" if usual else ""
    return DataError(
        f"Column {name!r} has {str(value)[:50]!r} ({type(value).__name__}) in row "
        f"{present.index[at]}{others}. A column must hold numbers, text, Booleans or times, "
        "and one kind only: correct that value or convert the column."
    )
