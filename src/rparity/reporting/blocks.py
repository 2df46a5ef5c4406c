"""The pieces of a page. The template has a macro for each kind, and escapes all but `Markup`."""

from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import pandas as pd
from markupsafe import Markup
from pandas.api.types import is_bool_dtype, is_numeric_dtype

from rparity.base import numbers
from rparity.base.glossary import glossary
from rparity.fitting.wording import Verdict
from rparity.reporting import headings
from rparity.reporting.presented import with_index
from rparity.results import description_of

MOST_ROWS = 100
_MOST_COLUMNS = 40
_MOST_CHARACTERS = 300


class Check(NamedTuple):
    name: str
    verdict: Verdict
    notes: Sequence[str]


class Column(NamedTuple):
    heading: str
    is_numeric: bool
    meaning: str = ""


@dataclass
class Heading:
    text: str


@dataclass
class Paragraph:
    text: Markup | str
    style: Literal["plain", "quotable", "aside", "verbatim", "frame"] = "plain"


@dataclass
class Facts:
    pairs: Sequence[tuple[str, str]]
    style: Literal["facts", "figures"] = "facts"


@dataclass
class Table:
    columns: list[Column]
    rows: list[list[str]]
    caption: str
    note: str


@dataclass
class Picture:
    uri: str | Future[str]
    caption: str


Block = Heading | Paragraph | Facts | Check | Table | Picture


def _text(name: str, value: Any, is_numeric: bool, decimals: int = 3) -> str:
    if is_numeric:
        # A user's whole numbers may be years or codes.
        is_code = (
            name not in glossary() and pd.notna(value) and abs(value) < 1e15 and value % 1 == 0
        )
        is_label = is_code or (name in ("tau", "rho", "row") and pd.notna(value))
        text = f"{value:.15g}" if is_label else headings.figure(name, value, decimals, 2)
        return numbers.with_minus(text)
    text = numbers.cell(value) if pd.api.types.is_scalar(value) else numbers.printable(value)
    return text if len(text) <= _MOST_CHARACTERS else f"{text[:_MOST_CHARACTERS]}…"


def table_block(
    table: pd.DataFrame,
    caption: str = "",
    note: str = "",
    names: Mapping[str, str] = {},
    most: int = MOST_ROWS,
) -> Table:
    """`names` replace the usual headings."""
    left = [
        f"The first {limit:,} of {size:,} {what}."
        for what, size, limit in zip(
            ("rows", "columns"), table.shape, (most, _MOST_COLUMNS), strict=True
        )
        if size > limit
    ]
    shown = with_index(table.iloc[:most, :_MOST_COLUMNS])
    floats = list(shown.select_dtypes(float).columns)
    has_interval = floats.count("conf_low") == floats.count("conf_high") == 1
    heads = {**headings.of_table(map(str, shown), description_of(table)), **names}
    columns, cells = [], []
    for label, values in shown.items():
        name, is_numeric = str(label), is_numeric_dtype(values) and not is_bool_dtype(values)
        if has_interval and name == "conf_high":
            continue
        columns.append(Column(heads[name], is_numeric, glossary().get(name, [""])[0]))
        decimals = 1 if name in floats and is_numeric and values.abs().min() >= 1000 else 3
        if has_interval and name == "conf_low":
            pairs = zip(values, shown["conf_high"], strict=True)
            limits = (
                numbers.interval(*p, numbers.decimals_of_interval(*p, decimals), 2) for p in pairs
            )
            cells.append(list(map(numbers.with_minus, limits)))
        else:
            cells.append([_text(name, value, is_numeric, decimals) for value in values])
    rows = [list(row) for row in zip(*cells, strict=True)]
    return Table(columns, rows, caption, " ".join(filter(None, [*left, note])))


def figures_block(row: Mapping[Any, Any]) -> Facts:
    """A table of one row, as labelled figures that wrap to the width of the page."""
    pairs = [
        (headings.heading(name), _text(name, value, not isinstance(value, str)))
        for name, value in row.items()
        if not pd.isna(value)
    ]
    return Facts(pairs, "figures")
