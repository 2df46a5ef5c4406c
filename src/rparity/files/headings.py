"""The row of column names, and the other rows that head a table and are not data."""

from collections.abc import Collection
from itertools import pairwise

import pandas as pd

from rparity.data import label
from rparity.errors import DataError, listing
from rparity.files.dates import is_date
from rparity.files.numbers import Cells, has_number, is_number

_SAMPLE_ROWS = 200


def find_header(sheet: pd.DataFrame, skipped: Collection[int], notes: list[str]) -> int:
    """The first row with a cell over each column that most rows fill; titles are narrower."""
    sheet = sheet.head(_SAMPLE_ROWS)
    filled, widths = sheet.notna(), sheet.count(axis=1)
    # Under a long title most rows are not the table's, so its width is that of the widest rows.
    wide = sheet.index[widths * 2 > sorted(widths)[len(sheet) * 9 // 10]].tolist()
    usual = sheet.columns[sheet.count() * 2 > len(wide)]
    covers = filled[usual[1:] if len(usual) > 2 else usual].all(axis=1)  # Row names have no name.
    candidates = [row for row in wide if not _is_caption(sheet.loc[row].dropna())] or wide
    top = next((row for row in candidates if covers[row]), candidates[0])
    before, below = max(sheet.index[sheet.index < top], default=top), sheet.loc[top + 1 :]
    could_head = before in candidates or filled.loc[before, usual[-1:]].any()
    if could_head and not has_number(sheet.loc[before]) and _is_data(sheet.loc[top:]):
        top = before  # It leaves some columns unnamed.
    elif _is_set_off(top, below, skipped) and covers[below.index[0]] and _could_head(below):
        notes.append(f"Row {top} was taken for a title, not for column names. State `header_row`.")
        top = below.index[0]
    header = sheet.loc[top].dropna()
    if all(map(is_number, header)):
        raise DataError(
            f"Its table begins in row {top} with numbers, not column names. Add a row of names, "
            "or state `header_row` or the `separator`."
        )
    if not _counts_up(header):
        notes.append(
            f"Row {top} was taken for the column names, though it has numbers: "
            f"{listing(map(label, header))}. Add a row of names, or state `header_row`."
        )
    return int(top)


def without_headings(
    body: pd.DataFrame, header: Cells, stated_row: int | None, notes: list[str]
) -> pd.DataFrame:
    """Without the further headings of a survey's export, and repeats of the header."""
    alike = body.loc[body[header.index[0]] == header.iloc[0], header.index]
    headings = alike.index[(alike == header).all(axis=1) & (len(header) > 1)].tolist()
    for at, (_, cells) in enumerate(body.head(2).iterrows()):
        if str(cells.dropna().iloc[0]).startswith('{"ImportId":'):
            headings += body.index[: at + 1].tolist()
    if headings:
        notes.append(f"Rows of headings were left out, as by `skip_rows`: {listing(headings)}.")
        body = body.drop(headings)
    for row, cells in body.head(1).iterrows():
        texts = list(map(label, cells.dropna()))
        is_numbering = len(texts) > 3 and texts == [str(at + 1) for at in range(len(texts))]
        if is_numbering or (stated_row is None and _stands_apart(body.head(_SAMPLE_ROWS))):
            notes.append(
                f"Row {row} was read as data, but looks like a heading: {listing(texts, 3)}. "
                "State `skip_rows` or `header_row`."
            )
    return body


def _could_head(rows: pd.DataFrame) -> bool:
    """Whether the first has no number, and no level that comes again."""
    return not has_number(rows.iloc[0]) and not (rows[1:] == rows.iloc[0]).any(axis=None)


def _is_data(rows: pd.DataFrame) -> bool:
    """Whether the first has numbers that are no headings or, among text, a level."""
    has_numbers = any(has_number(cells) for _, cells in rows.iterrows())
    return not (_counts_up(rows.iloc[0].dropna()) if has_numbers else _could_head(rows))


def _counts_up(cells: Cells) -> bool:
    """Whether its numbers, if any, are years or those of items, which head columns too."""
    texts = [label(cell) for cell in cells if is_number(cell)]
    found = [int(text) for text in texts if text.isdecimal()]
    is_run = len(found) > 2 and all(b == a + 1 for a, b in pairwise(found))
    return len(found) == len(texts) and (is_run or all(1900 <= year < 2100 for year in found))


def _is_caption(cells: Cells) -> bool:
    """As in `Exported:` beside a date."""
    ends = (str(cell).endswith(":") for cell in cells)
    return next(ends) and not any(ends)


def _is_set_off(row: int, below: pd.DataFrame, skipped: Collection[int]) -> bool:
    """Whether an empty row follows it, and none the next."""
    gaps = (set(range(a + 1, b)) - set(skipped) for a, b in pairwise([row, *below.index[:2]]))
    return list(map(bool, gaps)) == [True, False]


def _stands_apart(rows: pd.DataFrame) -> bool:
    """Whether the first has words of its own over numbers, dates or a few levels."""
    for _, cells in rows.items() if len(rows) > 2 and _could_head(rows) else ():
        first, rest = cells.iloc[0], list(map(str, cells.iloc[1:].dropna()))
        is_word = isinstance(first, str) and first != "NA" and not is_date(first)
        is_typed = all(is_number(cell) or is_date(cell) for cell in rest)
        if is_word and rest and (is_typed or 2 * len(set(rest)) <= len(rest)):
            return True
    return False
