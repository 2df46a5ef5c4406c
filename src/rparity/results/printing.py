"""Results and tables at a prompt and in a notebook."""

import html
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.errors import by_kind
from rparity.results.description import Description
from rparity.results.labels import NAMING_COLUMNS, labelled

Captioned = tuple[str, pd.DataFrame]
Lines = Sequence[str]

_MOST_ROWS = 60
_MOST_ROWS_CAPTIONED = 10_000


def _formatter(name: str, column: "pd.Series[float]") -> Callable[[float], str]:
    """A column's numbers share their decimals."""
    sizes = column.abs()[lambda size: size.between(0, float("inf"), inclusive="neither")]
    if numbers.is_p_value(name):
        return numbers.p_value
    if (sizes % 1 == 0).all() and not sizes.max() >= 1e9:
        return "{:.0f}".format
    if sizes.max() >= 1e9 or (sizes.min() < 1e-5 and name != "statistic"):
        return "{:.3e}".format
    decimals = 3 if name == "statistic" else max(1, 3 - int(f"{sizes.min():e}".split("e")[1]))
    return f"{{:.{min(decimals, 7)}f}}".format


def _cells(table: pd.DataFrame, described: Description) -> tuple[pd.DataFrame, dict[str, Any]]:
    """A table and the arguments of its `to_string`. Hypotheses need R's names, so labels follow."""
    heads = {"statistic": Description.from_attrs(table.attrs).statistic or "statistic"}
    floats = table.select_dtypes("float").items()
    formatters = {heads.get(str(n), n): _formatter(str(n), column) for n, column in floats}
    shown = table.fillna({name: "" for name in table if table[name].dtype == "O"})
    keys = [key for key in ("group", *NAMING_COLUMNS, "by") if key in table and described.labels]
    names, in_words = shown[keys].to_numpy(), labelled(shown[keys], described).to_numpy()
    labels = [
        ", ".join(new[(new != old) & pd.notna(new)])
        for old, new in zip(names, in_words, strict=True)
    ]
    if width := max(map(len, labels), default=0):
        shown[" label".ljust(width + 1)] = [f" {text:{max(width, 5)}}" for text in labels]
    options = {"index": False, "max_rows": _MOST_ROWS, "formatters": formatters, "na_rep": ""}
    return shown.rename(columns=heads), options


def _by_kind(cautions: Lines) -> list[tuple[str, str]]:
    warnings, notes = by_kind(cautions)
    return [("Warning", text) for text in warnings] + [("Note", note.text) for note in notes]


def as_text(
    heading: Lines, tables: Sequence[Captioned], cautions: Lines, facts: Description
) -> str:
    blocks = ["\n".join(heading)]
    for caption, table in tables:
        shown, options = _cells(table, facts)
        text = shown.to_string(**options) if len(shown) else "The table has no rows."
        blocks.append(f"{caption}:\n" * bool(caption) + re.sub("(?m) +$", "", text))
    blocks.append("\n".join(map(": ".join, _by_kind(cautions))))
    return "\n\n".join(filter(None, blocks))


def as_html(
    heading: Lines, tables: Sequence[Captioned], cautions: Lines, facts: Description
) -> str:
    title, *lines = map(html.escape, heading)
    parts = [f"<p><strong>{title}</strong><br>{'<br>'.join(lines)}</p>"]
    for caption, table in tables:
        shown, options = _cells(table, facts)
        parts += [f"<p>{html.escape(caption)}</p>"] * bool(caption)
        parts.append(shown.to_html(border=0, **options))
    parts += (f"<p><strong>{kind}:</strong> {html.escape(t)}</p>" for kind, t in _by_kind(cautions))
    return _without_mathematics("".join(parts))


def _without_mathematics(markup: str) -> str:
    """The classes keep a notebook from reading dollar signs in names as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def show_method(table: pd.DataFrame) -> None:
    """Have this one frame print its method and its notes, and be an ordinary DataFrame in all else.

    Copies and pickles do not keep an instance's attributes. These make a cycle of references, which
    is freed late, so a large table goes without.
    """
    if len(table) <= _MOST_ROWS_CAPTIONED:
        vars(table).update(to_string=partial(_text, table), _repr_html_=partial(_html, table))


def _text(table: pd.DataFrame, *arguments: Any, **options: Any) -> Any:
    text = pd.DataFrame.to_string(table, *arguments, **options)
    is_repr = {"show_dimensions", "line_width", "min_rows"} <= options.keys()
    return (
        "\n".join(filter(None, [_method(table), text, *_notes(table)]))
        if is_repr and text
        else text
    )


def _html(table: pd.DataFrame) -> str | None:
    markup = pd.DataFrame._repr_html_(table)  # type: ignore[attr-defined]
    method, *notes = (f"<p>{html.escape(text)}</p>" for text in (_method(table), *_notes(table)))
    return markup and _without_mathematics("".join([method, markup, *notes]))


def _notes(table: pd.DataFrame) -> Lines:
    return by_kind(table.attrs.get("warnings", ()))[1]


def _method(table: pd.DataFrame) -> str:
    described = Description.from_attrs(table.attrs)
    clauses = [described.method, *described.conditions_in_words(), described.subset_in_words()]
    return numbers.capitalized("; ".join(filter(None, clauses)))
