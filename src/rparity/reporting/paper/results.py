"""Any result's table, for a paper."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.base.checks import checked
from rparity.base.glossary import glossary
from rparity.errors import InputError
from rparity.reporting import headings
from rparity.reporting.paper.grid import Cell, Grid, Row
from rparity.reporting.paper.table import Digits, ModelTable
from rparity.reporting.presented import require_among, with_index
from rparity.results.doubts import doubts_named
from rparity.results.result import Result

_MOST_ROWS = 500


@checked
def paper_table(
    result: Result | pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    digits: Digits = 2,
    title: str | None = None,
    note: str = "",
) -> ModelTable:
    """Round and head a table of tests, means or contrasts, in the formats of `model_table`.

    Args:
        result: A table of up to 500 rows, or a result for its main table.
        columns: Those to show, the first of them naming the rows. By default all that have a value.
        labels: What to print for a column's heading, or for a cell of text.
        digits: The decimals. A value that would round to zero gets more.
        title: The caption.
        note: Text of your own to end the note with.
    """
    given = result._main_table() if isinstance(result, Result) else result
    frame, labels = with_index(given).rename(columns=str), dict(labels or {})
    if not 0 < len(frame) <= _MOST_ROWS or not frame.columns.is_unique:
        raise InputError(f"The table must have 1 to {_MOST_ROWS} rows, and no column twice.")
    texts = [value for value in frame.to_numpy(object).ravel() if isinstance(value, str)]
    require_among([*frame], "not in the table", columns=columns)
    require_among([*frame, *texts], "not in the table", labels=labels)
    shown = list(columns or frame.dropna(axis=1, how="all").columns)
    has_limits = {"conf_low", "conf_high"} <= set(shown)
    if has_limits:
        shown.remove("conf_high")
        level = given.attrs.get("level")
        labels.setdefault("conf_low", f"{numbers.percent(level)} CI" if level else "Interval")

    def cell(row: Mapping[Any, Any], name: str) -> Cell:
        if name == "conf_low" and has_limits:
            return Cell(numbers.interval(row[name], row["conf_high"], digits))
        if isinstance(row[name], str):
            return Cell(labels.get(row[name], row[name]), is_words=True)
        return Cell(headings.figure(name, row[name], digits))

    is_named = isinstance(frame[shown[0]].iloc[0], str)
    rows = [
        Row(cell(row, shown[0]).text if is_named else "", [cell(row, n) for n in shown[is_named:]])
        for row in frame.to_dict("records")
    ]
    heads = [
        labels.get(n) or (headings.heading(n) if n in glossary() else n) for n in shown[is_named:]
    ]
    method = str(given.attrs.get("method", ""))
    notes = [f"Caution: {doubt.text}." for doubt in doubts_named(given.attrs.get("doubts", ()))]
    notes += [f"{method[:1].upper()}{method[1:]}."] * bool(method)
    adjusted = sorted(set(frame.get("adjust", ())) - {"none"}) if "adjust" not in shown else []
    notes += [f"Adjustment for multiplicity: {headings.adjustment(name)}." for name in adjusted]
    return ModelTable(Grid(title, [heads], [rows], " ".join([*notes, note]).strip()))
