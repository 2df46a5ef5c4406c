"""Formats that store each column's type: Parquet, and through R, RDS, Stata, SPSS and SAS."""

import io
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rparity import rcode
from rparity.data import label
from rparity.errors import DataError
from rparity.runtime.jobs import run

HAVEN_FORMATS = {".dta": "dta", ".sav": "sav", ".zsav": "sav", ".sas7bdat": "sas"}


class Stored(NamedTuple):
    """By a column's position: the names of its codes, and its own description."""

    frame: pd.DataFrame
    value_labels: dict[int, dict[str, str]]
    descriptions: dict[int, str]


def read_parquet(content: bytes) -> Stored:
    import pyarrow  # type: ignore[import-untyped]

    try:
        return Stored(pd.read_parquet(io.BytesIO(content)), {}, {})
    except (pyarrow.ArrowException, OSError) as error:
        raise DataError(f"It is not a Parquet file, or is damaged: {error}") from None


def read_through_r(content: bytes, kind: str, encoding: str | None, notes: list[str]) -> Stored:
    # A copy, because R gives meanings of its own to some paths, and cannot spell others.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.write_bytes(content)
        found, warnings = run(None, rcode.call("stored_table", str(path), kind, encoding=encoding))
    notes += warnings
    columns: list[dict[str, Any]] = found["columns"]
    frame = pd.DataFrame({at: _series(column) for at, column in enumerate(columns)})
    frame.columns = pd.Index(list(found["names"]))
    if found["row_names"] is not None:
        frame.index = pd.Index(found["row_names"].tolist())
    value_labels = {
        at: dict(zip(map(label, column["codes"].tolist()), column["labels"], strict=True))
        for at, column in enumerate(columns)
        if column["codes"] is not None
    }
    described = ((at, column["description"]) for at, column in enumerate(columns))
    return Stored(frame, value_labels, {at: text[0] for at, text in described if text is not None})


def _series(column: dict[str, Any]) -> "pd.Series[Any]":
    series = pd.Series(column["values"])
    # R counts a Date in days, and would count a timestamp in seconds.
    return series.dt.date if column["is_date"][0] else series
