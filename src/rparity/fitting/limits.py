"""Quick refusals of models that would take R minutes, or exhaust its memory."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from rparity.data import Snapshot
from rparity.errors import DataError
from rparity.formula import Formula, Variable
from rparity.script import rcode

MOST_TEXT_LEVELS = 1_000
_MATRIX_COPIES = 2  # The model matrix and its QR decomposition.


def check_text_levels(formula: Formula, frame: Snapshot) -> None:
    for name, column in frame.by_name.items():
        has_too_many = column.kind == "text" and len(column.labels) > MOST_TEXT_LEVELS
        if has_too_many and name in formula.bare_predictors():
            raise DataError(
                f"The text column {name!r} has {len(column.labels):,} different values; the limit "
                f"for a predictor is {MOST_TEXT_LEVELS:,}. Convert it to numbers, leave it out, or "
                "cast it to Categorical to insist."
            )


def check_memory(formula: Formula, frame: Snapshot, evaluate: Callable[[str], Any]) -> None:
    """R is asked for the exact size only when a cheap upper bound does not settle it."""

    def column_width(name: str) -> float:
        column = frame.by_name[name]
        return len(column.labels) if column.coded else 2 if column.kind == "logical" else 1

    def width(variable: Variable) -> float:
        if formula.tree.is_special(variable):
            return 1
        if variable.name:
            return sum(map(column_width, formula.dot if variable.name == "." else [variable.name]))
        coded = any(frame.by_name[s].coded for s in variable.symbols if s in frame.by_name)
        return 2 if variable.keeps_numbers and not coded else max(frame.n_rows, 2)

    for side in formula.tree.sides:
        if _bytes_needed(frame.n_rows, side.size(width, len(formula.dot)) + 1) <= memory_limit():
            continue
        text = formula.of_columns([side])
        columns = evaluate(rcode.call("count_columns", text, rcode.Code("dat")))[0]
        needed = _bytes_needed(frame.n_rows, columns)
        if needed > memory_limit():
            raise DataError(
                f"The model matrix would have {frame.n_rows:,} rows and {columns:,.0f} columns and "
                f"need {needed / 2**30:,.1f} GB of memory, where there are "
                f"{memory_limit() / 2**30:,.1f}. Use fewer levels, interactions or rows."
            )


def _bytes_needed(rows: int, columns: float) -> float:
    return 8 * _MATRIX_COPIES * rows * columns


@functools.cache
def memory_limit() -> float:
    """The least of the machine's memory, its container's and this process's address space."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    limits.append(resource.getrlimit(resource.RLIMIT_AS)[0])
    for file in ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limit for limit in limits if limit > 0)
