"""Files for users: written whole or not at all, and inert when a spreadsheet opens them."""

import re
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pandas as pd

from rparity.errors import InputError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write files by relative path. Nothing is replaced until all of them are on the disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".rparity-") as staging:
            for at, content in enumerate(files.values()):
                data = content.encode() if isinstance(content, str) else content
                Path(staging, str(at)).write_bytes(data)
            for name in files:
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                if (folder / name).is_dir():
                    raise IsADirectoryError(f"{name} is a folder")
            for at, name in enumerate(files):
                Path(staging, str(at)).replace(folder / name)
    except OSError as error:
        raise InputError(f"Could not write to {folder}: {error}.") from None


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    runs = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def csv_text(table: pd.DataFrame) -> str:
    """A table at full precision. An index other than the default one becomes its first columns."""
    if not table.index.equals(pd.RangeIndex(len(table))):
        unnamed = "row" if table.index.names == [None] else None
        table = table.reset_index(names=unnamed, allow_duplicates=True)
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(inert)
        for _, column in table.items()
    ]
    header = [str(inert(name)) for name in table.columns]
    return pd.concat(columns, axis=1).to_csv(index=False, header=header, lineterminator="\n")
