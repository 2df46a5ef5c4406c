"""One table from cells of several fits' tables."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pandas as pd

from rparity.analyses.terms.comparable import gather
from rparity.errors import Repair, prefixed, warn, warnings_to
from rparity.results import Computation, Description, printing
from rparity.results.result import computation_of, remember
from rparity.script import Code, rcode


class Cell(NamedTuple):
    table: pd.DataFrame
    row: int
    column: str


Line = dict[str, Cell | str]


def cells(table: pd.DataFrame, row: int, columns: Iterable[str] | None = None) -> Line:
    return {
        name: Cell(table, row, name) for name in (table.columns if columns is None else columns)
    }


@contextmanager
def warnings_of_part(prefix: str, told: list[str], known: Sequence[str]) -> Iterator[None]:
    """Add the block's warnings to those `told`, unless they are `known` of the whole."""
    own: list[str] = []
    try:
        with warnings_to(own.append):
            yield
    finally:
        told += (prefixed(prefix, text) for text in dict.fromkeys(own) if text not in known)


def stacked(
    lines: Sequence[Line], columns: Sequence[str], described: Description, warnings: Sequence[str]
) -> pd.DataFrame:
    """The cells are at hand, so the script that gathers them in R runs only if it is asked for."""
    rows = [{name: line.get(name, math.nan) for name in columns} for line in lines]
    frame = pd.DataFrame([{name: _value(cell) for name, cell in row.items()} for row in rows])
    printing.show_method(frame)
    facts = described.as_attrs()
    frame.attrs = {key: facts[key] for key in ("level", "method", "doubts") if key in facts}
    frame.attrs |= {"description": facts} | ({"warnings": list(warnings)} if warnings else {})
    warn(warnings)
    repairs = tuple(text for text in warnings if isinstance(text, Repair))
    return remember(frame, lambda: _computation(rows)._replace(repairs=repairs))


def _value(cell: object) -> object:
    return cell.table[cell.column].iloc[cell.row] if isinstance(cell, Cell) else cell


def _computation(rows: Sequence[Mapping[str, object]]) -> Computation:
    tables = {id(c.table): c.table for row in rows for c in row.values() if isinstance(c, Cell)}
    steps = (c.script.then(f"part <- {c.query}") for c in map(computation_of, tables.values()))
    script, _ = gather([(step, "part") for step in steps], "part")
    names = dict(zip(tables, script.borrowed, strict=True))

    def in_r(cell: object) -> object:
        if not isinstance(cell, Cell):
            return cell
        return Code(f"{names[id(cell.table)]}${cell.column}[{cell.row + 1}]")

    lines = (rcode.call("new_table", **{name: in_r(c) for name, c in row.items()}) for row in rows)
    return Computation(script, "stack_rows(list(\n  " + ",\n  ".join(lines) + "\n))")
