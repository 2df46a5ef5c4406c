"""Several tables as one Excel workbook."""

import datetime
import io
import math
import numbers
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.base.checks import checked
from rparity.base.numbers import printable
from rparity.base.output import check_file, write_file
from rparity.base.paths import user_path
from rparity.errors import InputError, Note, by_kind
from rparity.reporting.paper.office import repeatable
from rparity.reporting.presented import Subjects, named, with_index
from rparity.results import Result

_EXCEL_ROWS, _EXCEL_COLUMNS = 2**20 - 1, 2**14
_NAME_LENGTH = 31
# A workbook takes several seconds for each hundred thousand rows, and a run has the CSV file too.
_MOST_CELLS_IN_A_RUN = 500_000


@checked
def write_workbook(results: Subjects, path: str | Path, *, force: bool = False) -> Path:
    """Write tables to an Excel workbook, with a sheet for each.

    The first sheet lists the tables with their warnings and notes. Numbers keep 16 significant
    digits. Text is stored as text, so it never runs as a formula.

    Args:
        results: A result or a table, a list of them, or a dict from sheet names to them. A result
            gives its main table.
        path: The file to write, whose name must end in .xlsx.
        force: Whether to replace a file that rparity did not write, or that has been edited since.

    Returns:
        The path of the file.

    In R:
        It computes nothing. `write.csv` for each table does a similar job.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> rp.write_workbook({"model": fit, "terms": rp.anova(fit)}, "tables.xlsx").name
        'tables.xlsx'
    """
    path = user_path(path)
    if path.suffix.lower() != ".xlsx":
        raise InputError(f"A workbook's name must end in .xlsx, but is {path.name!r}.")
    check_file(path, force=force)
    tables, warnings = {}, {}
    for name, item in named(results).items():
        if isinstance(item, str):
            raise InputError(f"{name!r} is text, and a workbook holds only tables. Leave it out.")
        table = tables[name] = item._main_table() if isinstance(item, Result) else item
        warnings[name] = (*remarks_on(item), *table.attrs.get("warnings", ()))
        if excess := _beyond_a_sheet(table):
            raise InputError(f"{name!r} has {excess}. Save that table as CSV or Parquet.")
    return write_file(path, _workbook(tables, warnings), force=force)


def _beyond_a_sheet(table: pd.DataFrame) -> str:
    rows, columns = with_index(table).shape
    if rows > _EXCEL_ROWS:
        return f"{rows:,} rows, and a sheet holds {_EXCEL_ROWS:,}"
    if columns > _EXCEL_COLUMNS:
        return f"{columns:,} columns, and a sheet holds {_EXCEL_COLUMNS:,}"
    return ""


def remarks_on(item: object) -> tuple[str, ...]:
    """What a table of numbers does not say by itself."""
    if not isinstance(item, Result):
        return ()
    event = item.provenance.event
    return (*[Note.of(f"The event is {event}.")] * (event not in (None, "1")), *item._cautions())


def run_workbook(
    tables: Mapping[str, pd.DataFrame], warnings: Mapping[str, Sequence[str]]
) -> bytes:
    """A run's tables. The contents send the reader of a very large one to its CSV file."""
    large = [
        name
        for name, table in tables.items()
        if table.size > _MOST_CELLS_IN_A_RUN or _beyond_a_sheet(table)
    ]
    return _workbook(tables, warnings, large)


def _workbook(
    tables: Mapping[str, pd.DataFrame],
    warnings: Mapping[str, Sequence[str]],
    left_out: Sequence[str] = (),
) -> bytes:
    import openpyxl  # type: ignore[import-untyped]

    taken = {"contents", "history"}  # Excel keeps the second for itself.
    sheets = {name: _sheet_name(name, taken) for name in tables if name not in left_out}
    remarks = [by_kind(warnings.get(name, ())) for name in tables]
    contents = {
        "table": list(tables),
        "sheet": [sheets.get(name, f"none: it is large, see {name}.csv") for name in tables],
        "rows": [len(table) for table in tables.values()],
        "warnings": ["\n".join(raised) or None for raised, _ in remarks],
        "notes": ["\n".join(note.text for note in notes) or None for _, notes in remarks],
    }
    book = openpyxl.Workbook(write_only=True)
    book.properties.creator = None
    _fill(book.create_sheet("Contents"), pd.DataFrame(contents))
    for name, sheet in sheets.items():
        _fill(book.create_sheet(sheet), with_index(tables[name]))
    content = io.BytesIO()
    book.save(content)
    return repeatable(content)


def _sheet_name(name: str, taken: set[str]) -> str:
    stem = re.sub(r"[\\/*?:\[\]'\t\r\n]", "_", printable(name)) or "table"
    sheet, copy = stem[:_NAME_LENGTH], 1
    while sheet.casefold() in taken:
        copy += 1
        sheet = f"{stem[: _NAME_LENGTH - len(str(copy)) - 1]} {copy}"
    taken.add(sheet.casefold())
    return sheet


def _fill(sheet: Any, table: pd.DataFrame) -> None:
    from openpyxl.styles import Font  # type: ignore[import-untyped]
    from openpyxl.utils import get_column_letter  # type: ignore[import-untyped]

    for at, (name, column) in enumerate(table.head(100).items(), start=1):
        longest = max(len(v) for v in (str(name), *column) if isinstance(v, str))
        sheet.column_dimensions[get_column_letter(at)].width = min(max(longest + 2, 12), 60)
    sheet.freeze_panes = "A2"
    header = [_text(sheet, name) for name in table.columns]
    for cell in header:
        cell.font = Font(bold=True)
    sheet.append(header)
    for row in table.itertuples(index=False, name=None):
        sheet.append([_value(sheet, value) for value in row])


def _value(sheet: Any, value: Any) -> Any:
    if pd.isna(value) is True:
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    if isinstance(value, numbers.Real):
        # Excel has no infinity, and openpyxl would leave the cell empty.
        return _text(sheet, "Inf" if value > 0 else "-Inf") if math.isinf(value) else value  # type: ignore[operator]
    is_local_time = isinstance(value, datetime.date) and not getattr(value, "tzinfo", None)
    return value if is_local_time else _text(sheet, value)


def _text(sheet: Any, value: object) -> Any:
    from openpyxl.cell import WriteOnlyCell  # type: ignore[import-untyped]

    cell = WriteOnlyCell(sheet, printable(value))
    # openpyxl takes `=...` for a formula and `#N/A` for an error. The prefix outlasts an edit.
    cell.data_type = "s"
    if cell.value.lstrip().startswith(("=", "+", "-", "@")):
        cell.quotePrefix = True
    return cell
