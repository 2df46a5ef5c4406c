"""A column's decimal mark. Its own cells decide; a choice on other evidence gets a warning."""

import re
from collections import Counter
from itertools import islice
from typing import NamedTuple

import pandas as pd

from rparity.files.numbers import OTHER_MARK, SIGNS, is_number, lines_of

MARK_NAMES = {".": "point", ",": "comma"}
_ENOUGH_CELLS = 200
_LISTS = re.compile(r"(?:(?:0|NA|[1-9]\d?(?:,[1-9]\d?)*|)\n)+")
_SURELY_GROUPED = re.compile(r"\d[.,]\d{3}[.,]\d")
_START, _END = rf"^[-+−–]?[{SIGNS}]? ?", rf" ?(?:[{SIGNS}]|руб\.?|р\.)?$"


def _either(mark: str) -> str:
    """As `1,234`, which one mark makes 1,000 times larger than the other does."""
    return rf"(?!0)\d{{1,3}}[{mark}]\d{{3}}{_END}"


def _mark_shown_by(lines: str) -> str | None:
    """The mark under which alone most of the cells are numbers."""
    found: Counter[str] = Counter()
    for mark, other in OTHER_MARK.items():
        if mark in lines or re.search(rf"[{other}]\d{{3}}[{other}]", lines):
            whole = rf"(?:\d{{1,3}}(?:[{other} '’\u202f]\d{{3}})+|\d*)"
            fraction = rf"(?!{_either(mark)}){whole}[{mark}]\d+(?:[eE][+-]?\d+)?"
            millions = rf"[1-9]\d{{0,2}}(?:[{other}]\d{{3}}){{2,}}"
            proofs = re.finditer(f"(?m){_START}(?:{fraction}|{millions}){_END}", lines)
            found[mark] = len(list(islice(proofs, _ENOUGH_CELLS)))
    return found.most_common(1)[0][0] if +found else None


class Marks(NamedTuple):
    """`shown` counts the columns whose own cells show each mark. A workbook has no `separator`."""

    stated: str | None
    separator: str | None
    shown: Counter[str]

    @classmethod
    def of(cls, table: pd.DataFrame, stated: str | None, separator: str | None) -> "Marks":
        marks = cls(stated, separator, Counter())
        for _, column in () if stated else table.items():
            lines = lines_of(sample := column.dropna().head(_ENOUGH_CELLS))
            if 2 * sum(map(is_number, sample)) >= len(sample) and not marks.may_be_lists(lines):
                marks.shown.update(_mark_shown_by(lines) or "")
        return marks

    def may_be_lists(self, lines: str) -> bool:
        """As `2,3` for the boxes ticked, where the file's own commas are separators."""
        is_open = self.separator == "," and not self.stated and "," in lines
        return is_open and bool(_LISTS.fullmatch(lines + "\n"))

    def of_column(self, lines: str) -> str:
        return self.stated or _mark_shown_by(lines) or ("," if set(self.shown) == {","} else ".")

    def can_settle(self, lines: str) -> bool:
        return len(self.shown) == 1 or _mark_shown_by(lines) is not None

    def doubtful_cell(self, name: str, lines: str, notes: list[str]) -> str | None:
        """A cell of a column of numbers that the column itself leaves open to two readings."""
        if self.stated:
            return None
        own, mark = _mark_shown_by(lines), self.of_column(lines)
        usual = max(",." if self.separator == ";" else ".,", key=self.shown.__getitem__)
        if own and own != usual and self.shown[usual]:
            reading = f"Column {name!r} was read with a decimal {MARK_NAMES[own]}, unlike others"
            notes.append(f"{reading}. If it does not hold numbers, list it under `text`.")
        doubtful = "" if own or (self.separator == "," and not self.shown[","]) else mark
        if OTHER_MARK[mark] in lines and not _SURELY_GROUPED.search(lines):
            doubtful += OTHER_MARK[mark]
        found = re.search(f"(?m){_START}{_either(doubtful)}", lines) if doubtful else None
        return found[0] if found else None
