"""Numbers as spreadsheets write them, with a decimal point or a decimal comma."""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice

import numpy as np
from numpy.typing import NDArray

Cell = str | float
"""Text, or a number that a workbook holds as one."""
MARKS = (".", ",")
OTHER_MARK = {".": ",", ",": "."}

_MINUSES = str.maketrans("−–‒’", "---'")
_SIGNS = "%$€£₽¥"
_ROUBLES = re.compile(r"(?<=[\d ])(?:руб\.?|р\.)$")
_WORDS = re.compile(r"[+-]?(inf|infinity)|nan", re.IGNORECASE)
_ENOUGH_EVIDENCE = 200


def _grammar(mark: str) -> re.Pattern[str]:
    grouped = rf"[1-9]\d{{0,2}}(?:[{OTHER_MARK[mark]} ']\d{{3}})+"
    digits = rf"(?:(?:{grouped}|\d+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][+-]?\d+)?"
    return re.compile(rf"([+-]?)[$€£₽¥]? ?({digits}) ?([{_SIGNS}]?)", re.ASCII)


def _proof(mark: str) -> re.Pattern[str]:
    """A line that is a number under this mark only. `1,234` is one under both."""
    other = OTHER_MARK[mark]
    either = rf"[1-9]\d{{0,2}}[{mark}]\d{{3}}(?![\deE])"
    fraction = rf"(?!{either})(?:\d{{1,3}}(?:[{other} '\u202f]\d{{3}})+|\d*)[{mark}]\d+"
    millions = rf"[1-9]\d{{0,2}}(?:[{other}]\d{{3}}){{2,}}"
    ending = rf"(?:[eE][+-]?\d+)? ?(?:[{_SIGNS}]|руб\.?|р\.)?$"
    return re.compile(rf"^[-+−–]?[{_SIGNS}]? ?(?:{fraction}|{millions}){ending}", re.MULTILINE)


_GRAMMARS = {mark: _grammar(mark) for mark in MARKS}
_PROOFS = {mark: _proof(mark) for mark in MARKS}
_PLAIN = {mark: re.compile(rf"[0-9eE+\-{mark}\n]*") for mark in MARKS}


def to_number(cell: Cell, mark: str) -> float | None:
    """A percentage is a share, as in the workbook that it came from."""
    if not isinstance(cell, str):
        return cell
    if not cell.isascii() and len(cell) < 64:
        cell = _ROUBLES.sub("₽", cell)
        # Full-width digits and narrow spaces become plain; a raised 2 must not become a digit.
        cell = "".join(c if unicodedata.category(c) == "No" else _plain(c) for c in cell)
    if found := _GRAMMARS[mark].fullmatch(cell):
        sign, digits, unit = found.groups()
        for separator in (OTHER_MARK[mark], " ", "'"):
            digits = digits.replace(separator, "")
        mantissa, _, exponent = digits.replace(mark, ".").lower().partition("e")
        return float(f"{sign}{mantissa}e{int(exponent[:9] or 0) - 2 * (unit == '%')}")
    return float(cell) if _WORDS.fullmatch(cell) else None


def _plain(character: str) -> str:
    return unicodedata.normalize("NFKC", character).translate(_MINUSES)


def unit_of(text: str) -> str:
    return "".join(sign for sign in _SIGNS if sign in _ROUBLES.sub("₽", text))


def is_number(cell: Cell) -> bool:
    return any(to_number(cell, mark) is not None for mark in MARKS)


def lines_of(cells: Iterable[Cell]) -> str:
    """The cells that are text, a line each, for patterns to scan at once."""
    try:
        return "\n".join(cells)  # type: ignore[arg-type]
    except TypeError:
        return "\n".join(cell for cell in cells if isinstance(cell, str))


def evidence(lines: str) -> dict[str, int]:
    """For each mark, how many cells are numbers under it alone, up to enough."""
    found = dict.fromkeys(MARKS, 0)
    for mark, other in OTHER_MARK.items():
        if mark in lines or re.search(rf"[{other}]\d{{3}}[{other}]", lines):
            found[mark] = len(list(islice(_PROOFS[mark].finditer(lines), _ENOUGH_EVIDENCE)))
    return found


def plain_numbers(lines: str, n: int, mark: str) -> NDArray[np.float64] | None:
    """The quick way, for `n` lines of nothing but numbers without groups of thousands."""
    if lines.count("\n") == n - 1 and _PLAIN[mark].fullmatch(lines):
        with suppress(ValueError):
            return np.fromiter(map(float, lines.replace(mark, ".").split("\n")), np.float64, n)
    return None
