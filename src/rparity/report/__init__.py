"""HTML pages over finished tables."""

from collections.abc import Mapping
from typing import Any

import jinja2
import pandas as pd

from rparity.results import Result

_MOST_ROWS = 200


def render_run(
    title: str,
    results: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    warnings: Mapping[str, tuple[str, ...]],
) -> str:
    """A page with each step's heading, warnings and table."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("rparity.report"), autoescape=True, trim_blocks=True
    )
    sections = [
        {
            "name": name,
            "heading": result._heading() if isinstance(result, Result) else [],
            "warnings": warnings[name],
            "text": result if isinstance(result, str) else None,
            "table": _cells(tables[name]) if name in tables else None,
        }
        for name, result in results.items()
    ]
    provenance = next((r.provenance for r in results.values() if isinstance(r, Result)), None)
    template = environment.get_template("report.html")
    return template.render(title=title, sections=sections, provenance=provenance)


def _cells(table: pd.DataFrame) -> dict[str, Any]:
    shown = table.head(_MOST_ROWS)
    if not table.index.equals(pd.RangeIndex(len(table))):
        shown = shown.reset_index(allow_duplicates=True)
    rows = [list(map(_cell, row)) for row in shown.itertuples(index=False)]
    return {"columns": list(shown.columns), "rows": rows, "more": len(table) - len(shown)}


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.5g}" if isinstance(value, float) else str(value)
