"""Finds the table among a file's cells. The same rules serve text files and workbooks."""

from collections import Counter
from collections.abc import Collection
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from rparity.data import label
from rparity.errors import DataError, listing
from rparity.files.footers import without_footer
from rparity.files.names import tidy
from rparity.files.numbers import is_number
from rparity.files.sheet import Column, Positions, Row, Sheet

_SAMPLE_ROWS = 200


class Grid(NamedTuple):
    """`numbers` are those of the data rows in the file."""

    names: list[str]
    columns: list[Column]
    numbers: Positions
    row_names: Column | None


def find_table(
    sheet: Sheet, header_row: int | None, skip_rows: Collection[int], notes: list[str]
) -> Grid:
    height = len(sheet.lengths)
    if beyond := [number for number in skip_rows if number > height]:
        raise DataError(f"`skip_rows` has {beyond[0]}, but there are only {height} rows.")
    is_used = np.zeros(height, np.bool_)
    for column in sheet.columns:
        is_used |= column.filled()
    is_used[[number - 1 for number in skip_rows]] = False
    rows = np.flatnonzero(is_used)
    if not len(rows):
        raise DataError("It is empty.")
    if header_row is None:
        header = _header(sheet.rows(rows[:_SAMPLE_ROWS]), notes)
    elif header_row - 1 in rows:
        (header,) = sheet.rows(np.array([header_row - 1]))
    else:
        raise DataError(
            f"`header_row` is {header_row}, but that row is empty, skipped or past the end."
        )
    body = rows[rows >= header.number]
    if not len(body):
        raise DataError(f"It has no data below the column names in row {header.number}.")
    body = without_footer(sheet, header, body, notes)
    _check_lengths(sheet, header, body, notes)
    _note_column_numbers(sheet.rows(body[:1])[0], notes)
    return _columns(sheet, header, body, notes)


def _header(rows: list[Row], notes: list[str]) -> Row:
    """The first row with a cell over each column that most rows fill; titles are narrower."""
    filled = [row.filled() for row in rows]
    uses = Counter(chain.from_iterable(filled))
    # Under a long title most rows are not the table's, so its width is that of the widest rows.
    width = sorted(map(len, filled))[len(rows) * 9 // 10]
    wide = [row for row, places in zip(rows, filled, strict=True) if len(places) * 2 > width]
    usual = {at for at, count in uses.items() if count * 2 > len(wide)}
    needed = usual - {min(usual)} if len(usual) > 2 else usual  # Row names have no heading.
    candidates = [row for row in wide if not _is_caption(row)] or wide
    header = next((row for row in candidates if needed <= row.filled()), candidates[0])
    at = rows.index(header)
    before = rows[max(at - 1, 0)]
    could_head = before in candidates or max(usual, default=None) in before.filled()
    if could_head and not _has_numbers(before) and _is_data(header, rows[at + 1 :]):
        header = before  # It leaves some columns unnamed.
    if all(map(is_number, header.values())):
        raise DataError(
            f"Its table begins in row {header.number} with numbers, not column names. Add a row of "
            "names, or state `header_row` or the `separator`."
        )
    if _has_numbers(header) and not _counts_up(header):
        notes.append(
            f"Row {header.number} was taken for the column names, though it has numbers: "
            f"{listing(map(label, header.values()))}. If it holds data, add a row of names; "
            "if not, state `header_row`."
        )
    return header


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row.values()))


def _is_data(row: Row, below: list[Row]) -> bool:
    """Whether it has numbers that are no headings or, among text, a level that comes again."""
    if any(map(_has_numbers, (row, *below))):
        return _has_numbers(row) and not _counts_up(row)
    return any(
        a == b != "" for other in below for a, b in zip(row.cells, other.cells, strict=False)
    )


def _counts_up(row: Row) -> bool:
    """Whether its numbers are years or those of items, which head columns too."""
    texts = [label(cell) for cell in row.values() if is_number(cell)]
    if not all(map(str.isdecimal, texts)):
        return False
    found = list(map(int, texts))
    is_run = len(found) > 2 and all(b == a + 1 for a, b in pairwise(found))
    return is_run or all(1900 <= number < 2100 for number in found)


def _is_caption(row: Row) -> bool:
    """As in `Exported:` beside a date."""
    ends = (str(cell).endswith(":") for cell in row.cells if cell != "")
    return next(ends) and not any(ends)


def _note_column_numbers(first: Row, notes: list[str]) -> None:
    """Official forms number their columns in a row below the names."""
    texts = list(map(label, first.values()))
    if len(texts) > 3 and texts == [str(at + 1) for at in range(len(texts))]:
        notes.append(
            f"Row {first.number} reads 1, 2, 3, ... and was read as data. If it numbers the "
            "columns, list it under `skip_rows`."
        )


def _check_lengths(sheet: Sheet, header: Row, body: Positions, notes: list[str]) -> None:
    """A cell too many or too few moves every value after it into another column."""
    lengths = sheet.lengths[body]
    is_long = lengths > max(len(header.cells), int(np.bincount(lengths).argmax()))
    for column in sheet.columns[len(header.cells) :]:
        is_long |= column.filled()[body]
    for row in sheet.rows(body[is_long][:1]):
        raise DataError(
            f"Row {row.number} has {len(row.cells)} cells, but the header in row "
            f"{header.number} has {len(header.cells)}. Put quotes around a value that "
            "holds the separator, name every column, or state `separator` or `header_row`."
        )
    if short := (body[lengths <= max(header.filled())] + 1).tolist():
        notes.append(
            f"Rows with fewer cells than the header were taken to lack the last: {listing(short)}."
        )


def _columns(sheet: Sheet, header: Row, body: Positions, notes: list[str]) -> Grid:
    names, columns, row_names = [], [], None
    for at, name in enumerate(header.cells):
        column = sheet.columns[at].take(body)
        if name != "":
            names.append(tidy(label(name)))
            columns.append(column)
            continue
        filled = column.filled()
        if not names and row_names is None and filled.all() and len(column.distinct) == len(body):
            row_names = column
            continue
        for row in sheet.rows(body[filled][:1]):
            notes.append(
                f"Column {at + 1} has no name in row {header.number} and was left out, though row "
                f"{row.number} has {label(row.cells[at])!r} there."
            )
    return Grid(names, columns, body + 1, row_names)
