"""Formats that store each column's type: Parquet, and through R, its own, Stata, SPSS and SAS."""

import io
import tempfile
from pathlib import Path
from typing import Any

import pandas as pd

from rparity.errors import DataError
from rparity.files.numbers import Cells
from rparity.files.options import Options
from rparity.files.packed import LIMIT, most_bytes, unpack
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run
from rparity.script import rcode

# Each with the options that apply to it alone.
R_FORMATS = {
    **dict.fromkeys((".rds", ".xpt"), ()),
    **dict.fromkeys((".rdata", ".rda"), ("frame",)),
    **dict.fromkeys((".dta", ".sav", ".zsav", ".sas7bdat"), ("encoding",)),
}


def read_parquet(content: bytes) -> pd.DataFrame:
    from pyarrow import ArrowException, parquet  # type: ignore[import-untyped]

    try:
        about = parquet.read_metadata(io.BytesIO(content))
        if about.num_rows * about.num_columns > most_bytes(content):
            raise DataError(f"It is past the limit: {LIMIT}, counting a byte for each cell.")
        frame = pd.read_parquet(io.BytesIO(content))
    except (ArrowException, OSError) as error:
        raise DataError(f"It is not a Parquet file, or is damaged: {error}") from None
    contrasts = frame.attrs.get("contrasts")
    frame.attrs = {"contrasts": contrasts} if isinstance(contrasts, dict) else {}
    return frame


def read_through_r(content: bytes, suffix: str, options: Options, notes: list[str]) -> pd.DataFrame:
    """The table, with what the file says of each column in `attrs`."""
    # haven would read the bytes of a second data set as more rows of the first.
    if suffix == ".xpt" and content.count(b"HEADER RECORD*******MEMB") > 1:
        raise DataError("It holds several data sets. Export one to a file of its own.")
    # A copy, because R gives meanings of its own to some paths, and cannot spell others.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data")
        path.write_bytes(unpack(content))
        call = rcode.call("stored_table", str(path), suffix[1:], options.encoding, options.frame)
        found, warnings = run(None, call)
    notes += warnings
    frame = pd.DataFrame({at: _series(column) for at, column in enumerate(found["columns"])})
    frame.columns, frame.attrs = pd.Index(list(found["names"])), single_values(found["attrs"])
    if found["row_names"] is not None:
        frame.index = pd.Index(found["row_names"].tolist())
    return frame


def _series(column: dict[str, Any]) -> Cells:
    series = pd.Series(column["values"])
    if column["zone"] is not None:
        return series.dt.tz_localize("UTC").dt.tz_convert(column["zone"][0])
    # R counts a Date in days, and would count a timestamp in seconds.
    return series.dt.date if column["is_date"][0] else series
