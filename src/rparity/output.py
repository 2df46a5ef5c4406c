"""Files for users: written whole or not at all, and inert when a spreadsheet opens them."""

import re
import tempfile
from collections import UserString
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

import pandas as pd

from rparity.errors import InputError

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")


def write_files(folder: Path, files: Mapping[str, str | bytes]) -> None:
    """Write files by relative path, inside `folder` only, and all of them or none."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        targets = [_inside(folder, name) for name in files]
        with tempfile.TemporaryDirectory(dir=folder, prefix=".rparity-") as staging:
            for at, content in enumerate(files.values()):
                data = content.encode() if isinstance(content, str) else content
                Path(staging, str(at)).write_bytes(data)
            _move_into_place(Path(staging), targets)
    except (OSError, UnicodeError) as error:
        raise InputError(f"Could not write to {folder}: {error}.") from None


def _inside(folder: Path, name: str) -> Path:
    """A link in the file's own place is replaced, but one to a folder would be followed."""
    target = folder / name
    if target.name == ".." or not target.parent.resolve().is_relative_to(folder.resolve()):
        raise PermissionError(f"{name} would lie outside it")
    if target.is_dir():
        raise IsADirectoryError(f"{name} is a folder")
    return target


def _move_into_place(staging: Path, targets: list[Path]) -> None:
    """A spreadsheet program may hold one of the files; those before it are then put back."""
    with ExitStack() as undo:
        for at, target in enumerate(targets):
            target.parent.mkdir(parents=True, exist_ok=True)
            if target.exists() or target.is_symlink():
                undo.callback(target.replace(staging / f"{at}.old").replace, target)
            undo.callback((staging / str(at)).replace(target).unlink)
        undo.pop_all()


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cell = str(cell) if isinstance(cell, UserString) else cell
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
