"""Finds the table among a file's cells. The same rules serve text files and workbooks."""

import math
import re
from collections import Counter
from collections.abc import Collection
from itertools import chain, zip_longest
from typing import NamedTuple

from rparity.data import label
from rparity.errors import DataError, listing
from rparity.files.names import tidy
from rparity.files.numbers import MARKS, Cell, is_number, to_number

_SAMPLE_ROWS = 200
_FOOTER_ROWS = 10
_SUMMARY = re.compile(
    r"(grand )?totals?|sum|mean|average|итого?|всего|сумма|среднее|summe|gesamt|mittelwert"
    r"|moyenne|totale|totaal|suma|razem",
    re.IGNORECASE,
)


class Row(NamedTuple):
    """`number` counts from 1, as a spreadsheet shows it."""

    number: int
    cells: list[Cell]

    def filled(self) -> set[int]:
        return {at for at, cell in enumerate(self.cells) if cell != ""}

    def values(self) -> list[Cell]:
        return [cell for cell in self.cells if cell != ""]


class Grid(NamedTuple):
    """`numbers` are those of the data rows in the file."""

    names: list[str]
    columns: list[tuple[Cell, ...]]
    numbers: list[int]
    row_names: tuple[Cell, ...] | None


def find_table(
    cells: list[list[Cell]], header_row: int | None, skip_rows: Collection[int], notes: list[str]
) -> Grid:
    skipped = set(skip_rows)
    if beyond := [number for number in skipped if number > len(cells)]:
        raise DataError(f"`skip_rows` has {beyond[0]}, but there are only {len(cells)} rows.")
    rows = [
        Row(number, row)
        for number, row in enumerate(cells, start=1)
        if row.count("") < len(row) and number not in skipped
    ]
    if not rows:
        raise DataError("It is empty.")
    header = _header(rows[:_SAMPLE_ROWS]) if header_row is None else _stated(rows, header_row)
    body = [row for row in rows if row.number > header.number]
    _drop_footer(header, body, notes)
    if not body:
        raise DataError(f"It has no data below the column names in row {header.number}.")
    _check_lengths(header, body, notes)
    return _columns(header, body, notes)


def _stated(rows: list[Row], number: int) -> Row:
    for row in rows:
        if row.number == number:
            return row
    raise DataError(f"`header_row` is {number}, but that row is empty, skipped or past the end.")


def _header(rows: list[Row]) -> Row:
    """The first row with a cell over each column that most rows fill; titles are narrower."""
    filled = [row.filled() for row in rows]
    uses = Counter(chain.from_iterable(filled))
    # Under a long title most rows are not the table's, so its width is that of the widest rows.
    width = sorted(map(len, filled))[len(rows) * 9 // 10]
    wide = [row for row, places in zip(rows, filled, strict=True) if len(places) * 2 > width]
    usual = {at for at, count in uses.items() if count * 2 > len(wide)}
    needed = usual - {min(usual)} if len(usual) > 2 else usual  # Row names have no heading.
    candidates = [row for row in wide if not _is_caption(row)] or wide
    at = next((at for at, row in enumerate(candidates) if needed <= row.filled()), 0)
    if at and _has_numbers(candidates[at]) and not _has_numbers(candidates[at - 1]):
        at -= 1  # These are data already, under a header that leaves a column unnamed.
    header = candidates[at]
    if all(map(is_number, header.values())):
        raise DataError(
            f"Its table begins in row {header.number} with numbers, not column names. Add a row of "
            "names, or state `header_row` or the `separator`."
        )
    return header


def _has_numbers(row: Row) -> bool:
    return any(map(is_number, row.values()))


def _is_caption(row: Row) -> bool:
    """As in `Exported:` beside a date."""
    first, *rest = (str(cell).endswith(":") for cell in row.values())
    return first and not any(rest)


def _drop_footer(header: Row, body: list[Row], notes: list[str]) -> None:
    """Remarks below the table, and its row of totals."""
    for _ in range(min(_FOOTER_ROWS, len(body) - 1)):
        last, values = body[-1], body[-1].values()
        if _is_remark(header, body):
            notes.append(f"Row {last.number} was left out as a remark: {values[0]!r}.")
        elif not _SUMMARY.fullmatch(str(values[0]).rstrip(":")) or not _is_unique(last, body):
            return
        elif _adds_up(last, body[:-1]):
            notes.append(f"Row {last.number} was left out: {values[0]!r} adds up those above it.")
        else:
            notes.append(
                f"Row {last.number} begins with {values[0]!r} and was read as data. If it "
                "summarizes the others, list it under `skip_rows`."
            )
            return
        body.pop()


def _is_remark(header: Row, body: list[Row]) -> bool:
    last, width = body[-1], len(header.filled())
    text, *others = last.values()
    if others or width == 1 or is_number(text) or text == "NA":
        return False
    is_apart = last.number > body[-2].number + 1 or len(last.cells) < len(body[0].cells)
    return (is_apart or (width > 2 and " " in str(text))) and _is_unique(last, body)


def _is_unique(last: Row, body: list[Row]) -> bool:
    """Whether its first value is not a level that other rows have too."""
    at = min(last.filled())
    return sum(row.cells[at : at + 1] == [last.cells[at]] for row in body) == 1


def _adds_up(total: Row, above: list[Row]) -> bool:
    def is_sum(at: int, mark: str) -> bool:
        parts = (to_number(row.cells[at], mark) for row in above if at < len(row.cells))
        found = to_number(total.cells[at], mark)
        return bool(found) and math.isclose(sum(filter(None, parts)), found or 0, rel_tol=1e-4)

    return len(above) > 1 and any(is_sum(at, mark) for at in total.filled() for mark in MARKS)


def _check_lengths(header: Row, body: list[Row], notes: list[str]) -> None:
    """A cell too many or too few moves every value after it into another column."""
    named = max(header.filled()) + 1
    lengths = Counter(len(row.cells) for row in body)
    longest = max(len(header.cells), lengths.most_common(1)[0][0])
    if max(lengths) > len(header.cells):
        for row in body:
            if len(row.cells) > longest or max(row.filled()) >= len(header.cells):
                raise DataError(
                    f"Row {row.number} has {len(row.cells)} cells, but the header in row "
                    f"{header.number} has {len(header.cells)}. Put quotes around a value that "
                    "holds the separator, name every column, or state `separator` or `header_row`."
                )
    if min(lengths) < named:
        short = listing(row.number for row in body if len(row.cells) < named)
        notes.append(f"Rows with fewer cells than the header were taken to lack the last: {short}.")


def _columns(header: Row, body: list[Row], notes: list[str]) -> Grid:
    names, columns, row_names = [], [], None
    everything = zip_longest(header.cells, *(row.cells for row in body), fillvalue="")
    for at, cells in enumerate(everything):
        column = cells[1:]
        if cells[0] != "":
            names.append(tidy(label(cells[0])))
            columns.append(column)
        elif not names and "" not in column and len(set(column)) == len(column):
            row_names = column
        elif column.count("") < len(column):
            row = next(row for row in body if at in row.filled())
            notes.append(
                f"Column {at + 1} has no name in row {header.number} and was left out, though row "
                f"{row.number} has {label(row.cells[at])!r} there."
            )
    return Grid(names, columns, [row.number for row in body], row_names)
