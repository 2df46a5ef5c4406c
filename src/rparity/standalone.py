"""Scripts as stand-alone R text: the definitions, the data, and the steps that a worker runs."""

import re
import textwrap
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rparity import definitions, rcode
from rparity.data import Column, Snapshot
from rparity.runtime import pins
from rparity.script import Script

_ASSIGNED = re.compile(r"^([A-Za-z][\w.]*)\S* <- ", re.MULTILINE)
_MOST_INLINE_VALUES = 200_000
_WRAPPERS = {
    "number": "{}",
    "logical": "as.logical({})",
    "date": ".Date({})",
    "datetime": '.POSIXct({}, "UTC")',
    "duration": '.difftime({}, "secs")',
}


class Computation(NamedTuple):
    """An R expression, and the script after which it is evaluated."""

    script: Script
    query: str


def render(computations: Mapping[str, Computation], *, inline: bool | None) -> dict[str, str]:
    """The files of a script that computes and prints each result, by relative path.

    `analysis.R` holds the data too if `inline`, and else reads it from the files beside it.
    None decides by the data's size.
    """
    writer = _Writer(computations)
    if inline is None:
        inline = writer.n_values() <= _MOST_INLINE_VALUES
    stored = () if inline else writer.data.values()
    files = {f"data/{name}.csv": _csv(snapshot) for name, snapshot in stored}
    return files | {"analysis.R": _script(writer, inline)}


def script_alone(
    computations: Mapping[str, Computation], most_values: int = _MOST_INLINE_VALUES
) -> tuple[str, bool]:
    """The text of `analysis.R`, and whether the data were few enough to go in it."""
    writer = _Writer(computations)
    inline = writer.n_values() <= most_values
    return _script(writer, inline), inline


def _script(writer: "_Writer", inline: bool) -> str:
    data = []
    for name, snapshot in writer.data.values():
        if inline:
            values = [_vector(_cells(column)) for column in snapshot.columns]
        else:
            data.append(f'stored <- read_exported("data/{name}.csv")')
            values = [f"stored[[{at}]]" for at in range(1, len(snapshot.columns) + 1)]
        data += _rebuild(name, snapshot, values)
    needed = definitions.needed_by(
        ["fix_session", *writer.steps, "" if inline else "read_exported"]
    )
    return "\n".join(
        [
            f"# Written by rparity for R {pins.R_VERSION}. Run it with Rscript.\n",
            "# ---- Definitions ----\n",
            *(f"{text}\n" for text in needed),
            "fix_session()\n",
            "# ---- Data ----\n",
            *data,
            "# ---- Analysis ----\n",
            "results <- list()\n",
            *writer.steps,
            "print(results, digits = 17)\n",
        ]
    )


class _Writer:
    """Lays steps out in one sequence, running one again only if a later one undid it."""

    def __init__(self, computations: Mapping[str, Computation]) -> None:
        self.steps: list[str] = []
        self.data: dict[str, tuple[str, Snapshot]] = {}
        self._last_set_by: dict[str, str] = {}
        for name, (script, query) in computations.items():
            self.reach(script)
            self.steps.append(f"results[[{rcode.literal(name)}]] <- {query}\n")

    def n_values(self) -> int:
        return sum(snapshot.n_rows * len(snapshot.columns) for _, snapshot in self.data.values())

    def reach(self, script: Script) -> None:
        script = script.stands_for or script
        if _state(script).items() <= self._last_set_by.items():
            return
        for name, (other, source) in script.borrowed.items():
            self.reach(other)
            self.steps.append(f"{name} <- {source}")
            self._last_set_by[name] = script.key
        if script.parent:
            self.reach(script.parent)
        for name, snapshot in script.inputs.items():
            entry = self.data.setdefault(snapshot.digest, (f"data_{len(self.data) + 1}", snapshot))
            self.steps.append(f"{name} <- {entry[0]}")
        if script.code:
            self.steps.append(script.code)
        self._last_set_by |= dict.fromkeys(_names_set(script), script.key)


def _names_set(script: Script) -> list[str]:
    return [script.key, *script.inputs, *script.borrowed, *_ASSIGNED.findall(script.code)]


def _state(script: Script) -> dict[str, str]:
    """For each name in the environment after a script, the step that set it last."""
    script = script.stands_for or script
    earlier = _state(script.parent) if script.parent else {}
    return earlier | dict.fromkeys(_names_set(script), script.key)


def _cells(column: Column) -> list[str]:
    numbers = np.where(column.missing(), np.nan, column.values)
    return [rcode.exact_number(value) for value in numbers.tolist()]


def _vector(cells: list[str]) -> str:
    if set(cells) <= {"NA"}:
        return f"rep(NA_real_, {len(cells)})"
    # Rscript parses an unfinished statement anew at each line, so long vectors get long lines.
    per_line = max(100 // (max(map(len, cells)) + 2), len(cells) // 100, 1)
    lines = (", ".join(cells[at : at + per_line]) for at in range(0, len(cells), per_line))
    return "c(\n" + textwrap.indent(",\n".join(lines), "  ") + "\n)"


def _csv(snapshot: Snapshot) -> str:
    """Numbers alone, with labels left to the script: nothing here can be misread, or run."""
    header = (re.sub(r"\W", "_", column.name) for column in snapshot.columns)
    rows = zip(*map(_cells, snapshot.columns), strict=True)
    return "".join(",".join(row) + "\n" for row in (header, *rows))


def _rebuild(name: str, snapshot: Snapshot, values: list[str]) -> list[str]:
    typed = [_typed(c, text) for c, text in zip(snapshot.columns, values, strict=True)]
    if snapshot.is_vector:
        return [f"{name} <- {typed[0]}\n"]
    lines = [
        f"{name}[[{rcode.literal(column.name)}]] <- {text}"
        for column, text in zip(snapshot.columns, typed, strict=True)
    ]
    return [f"{name} <- list()", *lines, f"{name} <- list2DF({name}, {snapshot.n_rows})\n"]


def _typed(column: Column, values: str) -> str:
    if not column.coded:
        return _WRAPPERS[column.kind].format(values)
    labels = rcode.literal(column.labels) if column.labels else "character()"
    if column.kind == "text":
        return f"{labels}[{values}]"
    function = "ordered" if column.kind == "ordered" else "factor"
    return f"{function}({values}, levels = seq_len({len(column.labels)}), labels = {labels})"
