"""R's values, read from its native serialization (version 2), as pandas and plain Python.

A data frame becomes a DataFrame, a list a dict or a list, and a vector an array or a pandas array.
"""

import functools
import struct
from typing import Any

import numpy as np
import pandas as pd

from rparity.data.snapshot import NA_INTEGER
from rparity.errors import DataError

_PAIRLIST, _LOGICAL, _INTEGER, _DOUBLE, _STRINGS, _LIST = 2, 10, 13, 14, 16, 19
_NULL, _REFERENCE = 254, 255
_HAS_ATTRIBUTES, _LATIN1 = 1 << 9, 1 << 14
_HEADER_BYTES = 14
_INT, _TWO_INTS = struct.Struct("=i"), struct.Struct("=ii")


def decode(payload: bytearray) -> Any:
    return _Reader(payload).value()


class _Reader:
    def __init__(self, payload: bytearray) -> None:
        self._payload = payload
        self._position = _HEADER_BYTES
        self._symbols: list[str] = []

    def value(self) -> Any:
        flags = self._integer()
        kind = flags & 0xFF
        if kind == _NULL:
            return None
        if kind not in (_LOGICAL, _INTEGER, _DOUBLE, _STRINGS, _LIST):
            raise DataError(f"R returned an object (type {kind}) that has no place in a table.")
        length = self._integer()
        values: Any
        if kind == _LIST:
            values = [self.value() for _ in range(length)]
        elif kind == _STRINGS:
            values = np.array([self._string() for _ in range(length)], dtype=object)
        else:
            dtype = np.float64 if kind == _DOUBLE else np.int32
            values = np.frombuffer(self._payload, dtype, length, self._position)
            self._position += values.nbytes
        attributes = self._attributes() if flags & _HAS_ATTRIBUTES else {}
        return _list(values, attributes) if kind == _LIST else _vector(kind, values, attributes)

    def _integer(self) -> int:
        (value,) = _INT.unpack_from(self._payload, self._position)
        self._position += 4
        return int(value)

    def _string(self) -> str | None:
        flags, size = _TWO_INTS.unpack_from(self._payload, self._position)
        start = self._position + 8
        self._position = start + max(size, 0)
        if size < 0:
            return None
        encoding = "latin-1" if flags & _LATIN1 else "utf-8"
        return self._payload[start : self._position].decode(encoding, "replace")

    def _attributes(self) -> dict[str, Any]:
        attributes = {}
        while self._integer() & 0xFF == _PAIRLIST:
            flags = self._integer()
            if flags & 0xFF == _REFERENCE:
                name = self._symbols[(flags >> 8) - 1]
            else:
                name = self._string() or ""
                self._symbols.append(name)
            attributes[name] = self.value()
        return attributes


def _list(values: list[Any], attributes: dict[str, Any]) -> Any:
    if "names" not in attributes:
        return values
    names = tuple(attributes["names"])
    if "data.frame" in tuple(attributes.get("class", ())):
        return _frame(names, values)
    return dict(zip(names, values, strict=True))


def _frame(names: tuple[str, ...], columns: list[Any]) -> pd.DataFrame:
    rows = len(columns[0]) if columns else 0
    if any(len(column) != rows or isinstance(column, list | dict) for column in columns):
        raise DataError("R returned a table with a column that is itself a table or a list.")
    arrays = [_text(column) if column.dtype == object else column for column in columns]
    frame = pd.DataFrame(dict(enumerate(arrays)), pd.RangeIndex(rows), copy=False)
    frame.columns = _header(names).view()
    return frame


@functools.lru_cache(maxsize=256)
def _header(names: tuple[str, ...]) -> "pd.Index[str]":
    return pd.Index(names)


def _text(values: Any) -> Any:
    """As pandas holds text by default: as its string type from version 3, as objects before."""
    dtype: Any = _header(("text",)).dtype
    return values if dtype == object else pd.array(values, dtype=dtype)  # noqa: E721


def _vector(kind: int, values: Any, attributes: dict[str, Any]) -> Any:
    if kind == _STRINGS:
        return values
    classes = set(attributes.get("class", ()))
    if kind == _DOUBLE:
        # R's NA is a signalling NaN, on which numpy's arithmetic would warn.
        values = values.copy()
        values[np.isnan(values)] = np.nan
    else:
        missing = values == NA_INTEGER
        if "factor" in classes:
            codes = np.where(missing, 0, values) - 1
            levels = pd.Index(list(attributes["levels"]))
            return pd.Categorical.from_codes(codes, levels, ordered="ordered" in classes)
        if kind == _LOGICAL:
            return pd.arrays.BooleanArray(values != 0, missing) if missing.any() else values != 0
        values = np.where(missing, np.nan, values) if missing.any() else values.astype(np.int64)
    if classes & {"Date", "POSIXct"}:
        return _microseconds(values * (86_400 if "Date" in classes else 1)).view("datetime64[us]")
    if "difftime" in classes:
        units = {"secs": 1, "mins": 60, "hours": 3_600, "days": 86_400, "weeks": 604_800}
        return _microseconds(values * units[attributes["units"][0]])
    return values


def _microseconds(seconds: Any) -> Any:
    return np.round(seconds * 1e6).astype("timedelta64[us]")


def single_values(value: Any) -> Any:
    """R's named lists of single values, as dicts of Python's."""
    if isinstance(value, dict | list):
        return {name: single_values(part) for name, part in dict(value).items()}
    return value.item()
