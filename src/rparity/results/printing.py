"""Results and tables at a prompt and in a notebook."""

import html
from collections.abc import Sequence
from functools import partial
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.results.description import Description

Captioned = tuple[str, pd.DataFrame]

_MOST_ROWS = 60
_MOST_ROWS_CAPTIONED = 10_000


def _cells(table: pd.DataFrame) -> dict[str, Any]:
    """The arguments of `to_string` and `to_html`. A column's numbers share their decimals."""
    formatters: dict[str, Any] = {}
    for name, column in table.select_dtypes("float").items():
        sizes = column.abs()[lambda size: size.between(0, float("inf"), inclusive="neither")]
        if str(name).endswith("p_value"):
            formatters[str(name)] = numbers.p_value
        elif (sizes % 1 == 0).all() and not sizes.max() >= 1e9:
            formatters[str(name)] = "{:.0f}".format
        elif sizes.min() < 1e-5 or sizes.max() >= 1e9:
            formatters[str(name)] = "{:.3e}".format
        else:
            decimals = max(1, 3 - int(f"{sizes.min():e}".split("e")[1]))
            formatters[str(name)] = f"{{:.{min(decimals, 7)}f}}".format
    return {"index": False, "max_rows": _MOST_ROWS, "formatters": formatters, "na_rep": ""}


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    table = table.fillna({name: "" for name in table if table[name].dtype == "O"})
    return table.rename(
        columns={"statistic": Description.from_attrs(table.attrs).statistic or "statistic"}
    )


def as_text(heading: Sequence[str], tables: Sequence[Captioned], cautions: Sequence[str]) -> str:
    blocks = ["\n".join(heading)]
    for caption, table in tables:
        shown = _headed(table)
        text = shown.to_string(**_cells(shown)) if len(shown) else "The table has no rows."
        blocks.append(f"{caption}:\n" * bool(caption) + text)
    blocks.append("\n".join(f"Warning: {text}" for text in cautions))
    return "\n\n".join(filter(None, blocks))


def as_html(heading: Sequence[str], tables: Sequence[Captioned], cautions: Sequence[str]) -> str:
    title, *lines = map(html.escape, heading)
    parts = [f"<p><strong>{title}</strong><br>{'<br>'.join(lines)}</p>"]
    for caption, table in tables:
        shown = _headed(table)
        parts += [f"<p>{html.escape(caption)}</p>"] * bool(caption)
        parts.append(shown.to_html(border=0, **_cells(shown)))
    parts += (f"<p><strong>Warning:</strong> {html.escape(text)}</p>" for text in cautions)
    return _without_mathematics("".join(parts))


def _without_mathematics(markup: str) -> str:
    """The classes keep a notebook from reading dollar signs in names as mathematics."""
    return f'<div class="tex2jax_ignore mathjax_ignore">{markup}</div>'


def show_method(table: pd.DataFrame) -> None:
    """Have this one frame print its method above it, and be an ordinary DataFrame in all else.

    Copies and pickles do not keep an instance's attributes. These make a cycle of references, which
    is freed late, so a large table goes without.
    """
    if len(table) <= _MOST_ROWS_CAPTIONED:
        vars(table).update(to_string=partial(_text, table), _repr_html_=partial(_html, table))


def _text(table: pd.DataFrame, *arguments: Any, **options: Any) -> Any:
    text = pd.DataFrame.to_string(table, *arguments, **options)
    is_repr = {"show_dimensions", "line_width", "min_rows"} <= options.keys()
    return f"{_method(table)}\n{text}" if is_repr and text else text


def _html(table: pd.DataFrame) -> str | None:
    markup = pd.DataFrame._repr_html_(table)  # type: ignore[attr-defined]
    return markup and _without_mathematics(f"<p>{html.escape(_method(table))}</p>{markup}")


def _method(table: pd.DataFrame) -> str:
    return numbers.capitalized(Description.from_attrs(table.attrs).method)
