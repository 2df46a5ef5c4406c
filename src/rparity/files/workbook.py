"""The cells of a sheet of an Excel workbook: numbers as they are, and all else as text."""

import datetime
import io
import unicodedata
import warnings
from typing import Any

from rparity.errors import DataError, listing, suggestion
from rparity.files.names import fold
from rparity.files.sheet import Sheet


def read_sheet(content: bytes, sheet: str | int | None, notes: list[str]) -> Sheet:
    """Every row of the sheet down to its last value."""
    sheets = _open(content, values=True).worksheets
    chosen = _first_table(sheets, notes) if sheet is None else _named(sheets, sheet)
    _require_values(content, chosen)
    cells = _filled(chosen)
    for merged in chosen.merged_cells.ranges:
        # A label merged down a column belongs to each of its rows.
        top = (merged.min_row, merged.min_col)
        if merged.min_col == merged.max_col and top in cells:
            cells |= dict.fromkeys(merged.left, cells[top])
    if not cells:
        raise DataError(f"Its sheet {chosen.title!r} is empty.")
    height, width = map(max, zip(*cells, strict=True))
    rows: list[list[str | float]] = [[] for _ in range(height)]
    for (row, column), value in cells.items():
        if not rows[row - 1]:
            rows[row - 1] = [""] * width
        rows[row - 1][column - 1] = _cell(value)
    return Sheet.of(rows)


def _open(content: bytes, *, values: bool) -> Any:
    import openpyxl  # type: ignore[import-untyped]

    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # They concern styles and other parts that go unread.
            return openpyxl.load_workbook(io.BytesIO(content), data_only=values, keep_links=False)
    except Exception as error:  # A damaged file fails in the zip, the XML or openpyxl's own checks.
        raise DataError(
            f"It is not an .xlsx workbook, or is damaged or locked by a password ({error})."
        ) from None


def _filled(sheet: Any) -> dict[tuple[int, int], Any]:
    # iter_rows() would make a cell of every place up to the last formatted one, perhaps billions.
    return {at: cell.value for at, cell in sheet._cells.items() if cell.value is not None}


def _named(sheets: list[Any], sheet: str | int) -> Any:
    for candidate in sheets:
        if fold(candidate.title) == fold(str(sheet)):
            return candidate
    if isinstance(sheet, int) and sheet <= len(sheets):
        return sheets[sheet - 1]
    titles = [candidate.title for candidate in sheets]
    raise DataError(f"It has no sheet {sheet!r}. {suggestion(str(sheet), titles)}")


def _first_table(sheets: list[Any], notes: list[str]) -> Any:
    def is_table(sheet: Any) -> bool:
        places = _filled(sheet)
        return len({row for row, _ in places}) > 2 and len({column for _, column in places}) > 1

    shown = [sheet for sheet in sheets if sheet.sheet_state == "visible" and _filled(sheet)]
    tables = list(filter(is_table, shown)) or shown or sheets
    if not tables:
        raise DataError("It has no sheet of cells.")
    if len(tables) > 1:
        others = listing(sheet.title for sheet in tables[1:])
        notes.append(f"The sheet {tables[0].title!r} was read, not {others}. Choose with `sheet`.")
    return tables[0]


def _require_values(content: bytes, sheet: Any) -> None:
    """A program that writes formulas without computing them leaves cells that look empty."""
    blank = [
        at for at, cell in sheet._cells.items() if cell.value is None and cell.data_type == "n"
    ]
    if not blank:
        return
    formulas = _open(content, values=False)[sheet.title]
    for cell in (formulas.cell(*at) for at in blank):
        if cell.data_type == "f":
            raise DataError(
                f"Cell {cell.coordinate} of its sheet {sheet.title!r} has a formula that was "
                "never computed. Open the workbook in a spreadsheet program and save it."
            )


def _cell(value: object) -> str | float:
    if isinstance(value, bool):
        return "TRUE" if value else "FALSE"
    if isinstance(value, int | float):
        return float(value)
    if isinstance(value, datetime.datetime):
        return value.isoformat(" ")
    return (
        unicodedata.normalize("NFC", str(value)).replace("\xa0", " ").replace("\u200b", "").strip()
    )
