"""Rows of a table that are not data: remarks, totals and other summaries."""

import math
import re
from itertools import takewhile

import pandas as pd

from rparity.errors import listing
from rparity.files.numbers import OTHER_MARK, Cell, Cells, is_number, to_number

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


def without_footer(
    body: pd.DataFrame, width: int, lengths: "pd.Series[int]", notes: list[str]
) -> pd.DataFrame:
    """Without the remarks and the summaries below the table."""
    for _ in range(min(_FOOTER_ROWS, len(body) - 1)):
        (above, row), (text, *others) = body.index[-2:], body.iloc[-1].dropna()
        is_alone = not others and width > 1 and not is_number(text) and text != "NA"
        is_apart = row > above + 1 or lengths[row] < lengths[body.index[0]]
        if not (is_alone and (is_apart or (width > 2 and " " in text)) and _own_name(body, row)):
            break
        notes.append(f"Row {row} was left out as a remark: {text!r}.")
        body = body[:-1]
    names = ((row, _own_name(body, row)) for row in body.index[:0:-1][:_FOOTER_ROWS])
    named = dict(takewhile(lambda n: _TOTAL.search(n[1]) or _STATISTIC.fullmatch(n[1]), names))
    parts = body[: len(body) - len(named)]
    if any(_summarizes(cells.dropna(), parts) for _, cells in body[len(parts) :].iterrows()):
        notes += (f"Row {r} was left out: {n!r} summarizes those above." for r, n in named.items())
        return parts
    for row, name in named.items():
        notes.append(
            f"Row {row} begins with {name!r} and was read as data. If it summarizes other rows, "
            "list it under `skip_rows`."
        )
    if _ends_with_bare_totals(body):
        notes.append(f"Row {body.index[-1]} was left out: each of its numbers adds up those above.")
        return body[:-1]
    # Subtotals stay, since a level called Total beside its parts may be what is wanted.
    first = parts.dropna(axis=1, how="all").iloc[:, 0]
    totals = parts.index[first.isin(list(filter(_TOTAL.search, map(str, first.unique()))))]
    if len(totals) and _summarizes(parts.loc[totals[0]].dropna(), parts.loc[: totals[0] - 1]):
        notes.append(
            f"Rows that look like subtotals, such as {first[totals[0]]!r}, were read as data: "
            f"{listing(totals.tolist())}. Leave them out with `keep` or `skip_rows`."
        )
    return body


def _own_name(body: pd.DataFrame, row: int) -> str:
    """The row's first cell, unless that is a level which other rows have too."""
    at, name = next(iter(body.loc[row].dropna().items()))
    return str(name) if (body[at] == name).sum() == 1 else ""


def _summarizes(cells: Cells, above: pd.DataFrame) -> bool:
    statistic = "sum" if _TOTAL.search(str(cells.iloc[0])) else "mean"
    return any(_is_of(cell, above[at], statistic, least=2) for at, cell in cells.items())


def _is_of(cell: Cell, above: Cells, statistic: str, least: int) -> bool:
    """Whether the cell is the sum, or the mean, of at least `least` numbers other than 0."""
    for mark in OTHER_MARK:
        if total := to_number(cell, mark):
            parts = pd.Series([to_number(part, mark) for part in above.dropna()], dtype=float)
            is_close = math.isclose(total, parts.agg(statistic), rel_tol=1e-4)
            if is_close and (parts.abs() > 0).sum() >= least:
                return True
    return False


def _ends_with_bare_totals(body: pd.DataFrame) -> bool:
    """As AutoSum leaves them, with no word beside them."""
    last = body.iloc[-1].dropna()
    if body.shape[1] < 2 or not all(map(is_number, last)):
        return False
    # Adding up whole columns is slow, and needless unless the row stands out.
    nearby = body.tail(_NEARBY_ROWS)[last.index]
    sizes = nearby.map(lambda c: abs(to_number(c, ".") or to_number(c, ",") or 0), "ignore")
    return (sizes.iloc[-1] > sizes[:-1].astype(float).fillna(0).max()).mean() > 0.5 and all(
        _is_of(cell, body[at].iloc[:-1], "sum", least=3) for at, cell in last.items()
    )
