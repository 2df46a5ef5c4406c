"""Rows that stand among the data and are none: remarks, totals and other summaries."""

import math
import re

import numpy as np

from rparity.errors import listing
from rparity.files.numbers import MARKS, is_number, lines_of, to_number
from rparity.files.sheet import Positions, Row, Sheet

_FOOTER_ROWS = 10
_NEARBY_ROWS = 50
_TOTAL = re.compile(
    r"\b((sub)?tota(ls?|le|al)|sum|suma|(zwischen)?summe|gesamt(ergebnis|summe)?|ergebnis|razem"
    r"|итого?|всего|сумма)\b",
    re.IGNORECASE,
)
_STATISTIC = re.compile(
    r"(mean|average|median|sd|st(d\.? ?)?dev|min|max|count|mittelwert|moyenne|среднее( значение)?"
    r"|медиана|ст\. ?откл|мин(имум)?|макс(имум)?)[.:]?",
    re.IGNORECASE,
)


def without_footer(sheet: Sheet, header: Row, body: Positions, notes: list[str]) -> Positions:
    """The rows of `body` but for the remarks and the summaries below the table."""
    for _ in range(min(_FOOTER_ROWS, len(body) - 1)):
        (last,) = sheet.rows(body[-1:])
        if not _is_remark(sheet, header, last, body):
            break
        notes.append(f"Row {last.number} was left out as a remark: {last.values()[0]!r}.")
        body = body[:-1]
    ending = sheet.rows(body[1:][-_FOOTER_ROWS:])
    summaries: list[Row] = []
    while ending and _is_named_summary(sheet, ending[-1], body):
        summaries.insert(0, ending.pop())
    above = body[: len(body) - len(summaries)]
    if any(_summarizes(sheet, row, above) for row in summaries):
        notes += (
            f"Row {row.number} was left out: {row.values()[0]!r} summarizes those above it."
            for row in summaries
        )
        return above
    notes += (
        f"Row {row.number} begins with {row.values()[0]!r} and was read as data. If it "
        "summarizes the others, list it under `skip_rows`."
        for row in summaries
    )
    if _ends_with_bare_totals(sheet, body):
        notes.append(f"Row {body[-1] + 1} was left out: each of its numbers adds up those above.")
        return body[:-1]
    _note_subtotals(sheet, header, above, notes)
    return body


def _is_remark(sheet: Sheet, header: Row, last: Row, body: Positions) -> bool:
    width = len(header.filled())
    text, *others = last.values()
    if others or width == 1 or is_number(text) or text == "NA":
        return False
    is_apart = body[-1] > body[-2] + 1 or len(last.cells) < sheet.lengths[body[0]]
    return (is_apart or (width > 2 and " " in str(text))) and _is_unique(sheet, last, body)


def _is_unique(sheet: Sheet, row: Row, body: Positions) -> bool:
    """Whether its first value is not a level that other rows have too."""
    codes = sheet.columns[min(row.filled())].codes
    return int(np.count_nonzero(codes[body] == codes[row.number - 1])) == 1


def _is_named_summary(sheet: Sheet, row: Row, body: Positions) -> bool:
    name = str(row.values()[0])
    return bool(_TOTAL.search(name) or _STATISTIC.fullmatch(name)) and _is_unique(sheet, row, body)


def _summarizes(sheet: Sheet, row: Row, above: Positions) -> bool:
    is_mean = not _TOTAL.search(str(row.values()[0]))
    return any(_adds_up(sheet, row, at, above, is_mean=is_mean) for at in row.filled())


def _adds_up(
    sheet: Sheet, row: Row, at: int, above: Positions, *, is_mean: bool = False, least: int = 2
) -> bool:
    """Whether the cell is the sum, or the mean, of at least `least` numbers other than 0."""
    column = sheet.columns[at].take(above)
    for mark in MARKS:
        if total := to_number(row.cells[at], mark):
            parts = np.array([to_number(c, mark) for c in column.distinct], float)[column.codes]
            parts = parts[np.isfinite(parts)]
            if np.count_nonzero(parts) >= least and math.isclose(
                total, parts.mean() if is_mean else parts.sum(), rel_tol=1e-4
            ):
                return True
    return False


def _ends_with_bare_totals(sheet: Sheet, body: Positions) -> bool:
    """As AutoSum leaves them, with no word beside them."""
    *nearby, last = sheet.rows(body[-_NEARBY_ROWS:])
    places = last.filled()
    if len(sheet.columns) < 2 or not all(map(is_number, last.values())):
        return False

    def size(row: Row, at: int) -> float:
        cell = row.cells[at] if at < len(row.cells) else ""
        return abs(to_number(cell, ".") or to_number(cell, ",") or 0)

    # Adding up whole columns is slow, and needless unless the row stands out.
    largest = sum(all(size(last, at) > size(row, at) for row in nearby) for at in places)
    return 2 * largest > len(places) and all(
        _adds_up(sheet, last, at, body[:-1], least=3) for at in places
    )


def _note_subtotals(sheet: Sheet, header: Row, body: Positions, notes: list[str]) -> None:
    """They stay, since a level called Total beside its parts may be what is wanted."""
    column = sheet.columns[min(header.filled())]
    if not any(map(str.isalpha, set(lines_of(column.take(body).distinct)))):
        return
    is_total = np.array([bool(_TOTAL.search(str(cell))) for cell in column.distinct])
    totals = body[is_total[column.codes[body]]]
    for first in sheet.rows(totals[:1]):
        if _summarizes(sheet, first, body[body < totals[0]]):
            notes.append(
                f"Rows that look like subtotals, such as {first.values()[0]!r}, were read as data: "
                f"{listing((totals + 1).tolist())}. Leave them out with `keep` or `skip_rows`."
            )
