"""Finds the table among a file's cells. The same rules serve text files and workbooks."""

from typing import Any

import pandas as pd

from rparity.data import label
from rparity.errors import DataError, listing
from rparity.files.footers import without_footer
from rparity.files.headings import find_header, without_headings
from rparity.files.numbers import Rows
from rparity.files.options import Options


def find_table(
    rows: Rows, options: Options, notes: list[str]
) -> tuple[pd.DataFrame, "pd.Index[Any]"]:
    """The cells by their columns' names and their rows' numbers in the file, and the row names."""
    if beyond := [number for number in options.skip_rows or () if number > len(rows)]:
        raise DataError(f"`skip_rows` has {beyond[0]}, but there are only {len(rows)} rows.")
    sheet = pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1), dtype=object)
    lengths = pd.Series(list(map(len, rows)), sheet.index)
    sheet = sheet.drop(list(options.skip_rows or ())).dropna(how="all")
    if sheet.empty:
        raise DataError("It is empty.")
    top = options.header_row or find_header(sheet, options.skip_rows or (), notes)
    if top not in sheet.index:
        raise DataError(f"`header_row` is {top}, but that row is empty, skipped or past the end.")
    header = sheet.loc[top:].iloc[0].dropna()
    body = without_headings(sheet.loc[top + 1 :], header, options.header_row, notes)
    if body.empty:
        raise DataError(f"It has no data below the column names in row {top}.")
    body = without_footer(body, len(header), lengths, notes)
    _check_lengths(body, top, lengths)
    if short := body.index[lengths[body.index] <= header.index[-1]].tolist():
        notes.append(
            "Rows with fewer cells than the header were given missing values in their last "
            f"columns: {listing(short)}. Check that no earlier cell was left out of them."
        )
    index: pd.Index[Any] = pd.RangeIndex(len(body))
    for at in body.drop(columns=header.index).dropna(axis=1, how="all").columns.to_numpy():
        cells = body[at].dropna()
        is_first = at < header.index[0] and isinstance(index, pd.RangeIndex)
        if is_first and cells.nunique() == len(body):
            index = pd.Index(list(map(label, cells)))
            index = index.astype(int) if index.str.fullmatch("0|[1-9][0-9]{0,14}").all() else index
        else:
            notes.append(
                f"Column {at + 1} has no name in row {top} and was left out, though row "
                f"{cells.index[0]} has {label(cells.iloc[0])!r} there. To keep it, name it."
            )
    return body[header.index].set_axis(list(map(label, header)), axis=1), index


def _check_lengths(body: pd.DataFrame, top: int, lengths: "pd.Series[int]") -> None:
    """A cell too many moves every value after it into another column."""
    is_long = lengths[body.index] > max(lengths[top], lengths[body.index].mode()[0])
    is_long |= body.iloc[:, lengths[top] :].notna().any(axis=1)
    for row in body.index[is_long][:1]:
        raise DataError(
            f"Row {row} has {lengths[row]} cells, but the header in row {top} has {lengths[top]}. "
            "Quote a value that holds the separator, or state `separator` or `header_row`."
        )
