"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, TypeAlias
from unicodedata import category, normalize

import numpy as np
import pandas as pd

Cell = str | float
"""Text, or a number that a workbook holds as one."""
Cells: TypeAlias = "pd.Series[Any]"
Rows = list[tuple[Cell | None, ...]]
"""Every row of a file, with None for an empty cell."""
MOST_CELLS = 25_000_000
OTHER_MARK = {".": ",", ",": "."}
SIGNS = "%$€£₽¥"

_MINUSES = str.maketrans("−–‒’", "---'")
_ROUBLES = re.compile(r"(?<=[\d ])(?:руб\.?|р\.)$")
_WORDS = re.compile(r"[+-]?(inf|infinity)|nan", re.IGNORECASE)


def _grammar(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]} ']\d{{3}})+"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"([+-]?)[$€£₽¥]? ?({digits}) ?([{SIGNS}]?)", re.ASCII)


_GRAMMARS = {mark: _grammar(mark) for mark in OTHER_MARK}
_PLAIN = {mark: re.compile(rf"[0-9eE+\-{mark}\n]*") for mark in OTHER_MARK}


def to_number(cell: Cell, mark: str) -> float | None:
    """A percentage becomes a proportion, as in the workbook that it came from."""
    if not isinstance(cell, str):
        return cell
    if not cell.isascii() and len(cell) < 64:
        # Full-width digits and narrow spaces become plain; a raised 2 must not become a digit.
        plain = (c if category(c) == "No" else normalize("NFKC", c) for c in cell)
        cell = _ROUBLES.sub("₽", "".join(plain).translate(_MINUSES))
    if found := _GRAMMARS[mark].fullmatch(cell):
        sign, digits, unit = found.groups()
        digits = digits.replace(OTHER_MARK[mark], "").replace(" ", "").replace("'", "")
        mantissa, _, exponent = digits.replace(mark, ".").lower().partition("e")
        return float(f"{sign}{mantissa}e{int(exponent[:9] or 0) - 2 * (unit == '%')}")
    return float(cell) if _WORDS.fullmatch(cell) else None


def unit_of(text: str) -> str:
    return "".join(sign for sign in SIGNS if sign in _ROUBLES.sub("₽", text))


def is_number(cell: Cell) -> bool:
    return any(to_number(cell, mark) is not None for mark in OTHER_MARK)


def has_number(cells: Iterable[Any]) -> bool:
    return any(map(is_number, filter(pd.notna, cells)))


def lines_of(cells: Iterable[Cell]) -> str:
    """The cells that are text, a line each, for patterns to scan at once."""
    return "\n".join([cell for cell in cells if isinstance(cell, str)])


def plain_numbers(lines: str, n: int, mark: str) -> np.ndarray | None:
    """The quick way, for `n` lines of nothing but numbers without thousands separators."""
    if lines.count("\n") == n - 1 and _PLAIN[mark].fullmatch(lines):
        with suppress(ValueError):
            return np.fromiter(map(float, lines.replace(mark, ".").split("\n")), np.float64, n)
    return None


def blanked(column: Cells, gaps: Cells) -> Cells:
    """`column.mask(gaps)`, which in pandas 2 changes the whole process's filters of warnings."""
    return column[~gaps].reindex(column.index)
