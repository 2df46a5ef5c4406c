"""A column of cells becomes numbers, dates, Booleans or text, and is refused if it is a mixture."""

import re
from collections.abc import Callable, Collection, Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd

from rparity.data import label
from rparity.errors import DataError
from rparity.files import dates, numbers
from rparity.files.calamine_process import UNCOMPUTED
from rparity.files.marks import MARK_NAMES, Marks
from rparity.files.names import fold
from rparity.files.numbers import Cell, Cells, blanked

_BOOLEANS = {
    **dict.fromkeys(("true", "истина", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "ложь", "falsch", "faux", "falso"), False),
}
_SHEET_ERROR = re.compile(r"#[\w/¡¿]+[!?]|#(N/A|NV|N/D|Н/Д)|#{3,}|Err:\d{3}")
# The last two are as `01.май`, which a Russian Excel makes of 1.5.
_NO_NUMBER = re.compile(r"(?i)[-.–—?*…:]*|n/a|н/д|\d\d\.[^\W\d]{3}|[^\W\d]{3}\.\d\d")
# As statistical offices mark a value: `4.8 [e]`, `[c]`, `4.8 (p)`, `4.8*`, and Eurostat's `4.8 e`.
_FLAG = re.compile(r"\[[^\W\d]{1,4}\]|\([a-z]\)|[*†‡]|(?<=[\d:]) [bcdefnprsuz]{1,3}$")
# Without the space only after decimals, as in `4.8e`, since `2b` is as likely a code.
_ATTACHED_FLAG = re.compile(r"(?<=\d)([.,]\d+)[bcdefnprsuz]{1,3}$")
_MOST_LEVELS = 100
_AS_TEXT = "list the column under `text`."


class RawColumn:
    """The distinct cells that are not missing, and the rows of the file that hold them."""

    def __init__(
        self, name: str, column: Cells, missing: Collection[str], notes: list[str]
    ) -> None:
        self.name, self._notes = name, notes
        self._column = column.fillna("") if column.hasnans else column
        self._codes, distinct = blanked(self._column, self._column.isin(missing)).factorize()
        self._cells: list[Cell] = np.asarray(distinct).tolist()
        self._lines = numbers.lines_of(self._cells)
        if formula := re.search(rf"{UNCOMPUTED}(\w+)", self._lines):
            raise DataError(
                f"Cell {formula[1]} in column {name!r} has a formula that was never computed. "
                "Recalculate the workbook in a spreadsheet program and save it."
            )

    def as_text(self) -> Cells:
        return self._by_row(pd.Series(list(map(label, self._cells)), dtype="str"))

    def typed(self, marks: Marks) -> Cells:
        if marks.may_be_lists(self._lines) and self._are_lists():
            return self.as_text()
        mark = marks.of_column(self._lines)
        if (values := numbers.plain_numbers(self._lines, len(self._cells), mark)) is not None:
            return self._as_numbers(values, marks)
        bare = (label(cell).partition("[")[0].strip() for cell in self._cells)
        if self._mostly(_is_amount) and (any(map(numbers.is_number, bare)) or not self._cells):
            return self._as_numbers(self._numbers(mark), marks)
        texts = list(map(label, self._cells))
        for error in filter(_SHEET_ERROR.fullmatch, texts):
            raise self._stray(error, "has a spreadsheet's error:")
        if self._mostly(dates.is_date):
            return self._as_times(dates.to_dates(self.name, texts, self._notes), "dates")
        if self._mostly(dates.DURATION.fullmatch):
            return self._as_times(dates.to_durations(texts), "durations")
        if all(text.casefold() in _BOOLEANS for text in texts):
            truths = pd.Series([_BOOLEANS[text.casefold()] for text in texts])
            return self._by_row(truths.astype("boolean" if -1 in self._codes else bool))
        if self._mostly(dates.UNCLEAR.fullmatch):
            self._note(self._cells[0], "read as text. Write dates as 2024-01-31, times as 09:30:00")
        # Not in codes as short as the genotypes `Aa` and `aa`, nor in free text.
        words = [text for text in texts if len(text) > 2 and len(texts) <= _MOST_LEVELS]
        spoken = (fold(normalize("NFKC", word)).strip(".,;*_ ") for word in words)
        for first, second, *_ in _clashes(spoken, words)[:1]:
            remedy = "If they mean the same, give both one name under `levels`"
            self._note(second, f"a level beside {first!r}. {remedy}")
        return self.as_text()

    def _mostly(self, is_of_kind: Callable[[str], object]) -> bool:
        """Whether half of the cells, or most of the different values, are of the kind."""
        found = np.array([bool(is_of_kind(label(cell))) for cell in self._cells], dtype=bool)
        rows = found[self._codes[self._codes >= 0]]
        return bool(2 * rows.sum() >= len(rows) or 2 * found.sum() > len(found))

    def _are_lists(self) -> bool:
        """A form lists the ticked boxes in rising order, and a single one without a comma."""
        lists = [list(map(int, re.findall(r"\d+", line))) for line in self._lines.split("\n")]
        are_lists = min(map(len, lists)) == 1 and all(one == sorted(set(one)) for one in lists)
        cell = next(cell for cell in self._cells if "," in str(cell))
        reading = "a list, not as a number" if are_lists else "a number, not as a list"
        self._note(cell, f"read as {reading}. State `decimal` as ','")
        return are_lists

    def _numbers(self, mark: str) -> np.ndarray:
        found = {cell: numbers.to_number(cell, mark) for cell in self._cells}
        for cell in (cell for cell, number in found.items() if number is None):
            if not numbers.is_number(cell):
                raise self._stray(cell, "holds numbers, but")
            raise DataError(
                f"{self._has(cell)}, but its decimal mark is a {MARK_NAMES[mark]}. Correct the "
                f"cell, state `decimal`, or {_AS_TEXT}"
            )
        # Beside `5%`, a bare 7 may be either kind; beside `$5` it is surely dollars.
        units = {numbers.unit_of(c): c for c in reversed(found) if isinstance(c, str) and found[c]}
        if len(units.keys() if "%" in units else units.keys() - {""}) > 1:
            mixed = " and ".join(f"{cell!r} in row {self._row_of(cell)}" for cell in units.values())
            raise DataError(f"Column {self.name!r} mixes units: {mixed}. Use one unit.")
        return np.array(list(found.values()), dtype=np.float64)

    def _as_numbers(self, values: np.ndarray, marks: Marks) -> Cells:
        if self._are_codes(values, marks):
            return self.as_text()
        if cell := marks.doubtful_cell(self.name, self._lines, self._notes):
            doubt = f"{self._has(cell)}, which may have a decimal mark or a thousands separator"
            if not marks.can_settle(self._lines):
                raise DataError(f"{doubt}, and the file does not tell. State `decimal`.")
            number = label(values[self._cells.index(cell)])
            self._notes.append(f"{doubt}. Other cells suggest {number}. State `decimal`.")
        if len(values) and dates.are_serial(self.name, values):
            finding = "read as a number, though it looks like a spreadsheet's dates"
            self._note(self._cells[0], f"{finding}. Format the column as dates")
        is_whole = (np.abs(values) < 2**53) & (values == values.round())
        is_integer = is_whole.all() and -1 not in self._codes
        return self._by_row(pd.Series(values.astype(np.int64) if is_integer else values))

    def _are_codes(self, values: np.ndarray, marks: Marks) -> bool:
        """Whether to keep as text cells that would become one number. `2.0` is always `2`."""
        alike = np.flatnonzero(pd.Index(values).duplicated(keep=False) & ~np.isnan(values))
        spelled = (re.sub(r"[.,]0*$", "", label(self._cells[at])) for at in alike)
        clashes = _clashes(values[alike], (text.replace(",", ".") for text in spelled))
        if any(re.fullmatch(r"-?[1-9]\d{15,}", first) for first, *_ in clashes):
            return True  # Identifiers with more digits than a double holds.
        padded = [texts for texts in clashes if any(re.match(r"0\d", text) for text in texts)]
        is_stored_text = not marks.separator and all(isinstance(c, str) for c in self._cells)
        for first, second, *_ in (padded or ([] if marks.stated else clashes))[:1]:
            reading = "kept as text" if padded or is_stored_text else "read as one number"
            finding = f"Column {self.name!r} has {first!r} and {second!r}, which were {reading}"
            self._notes.append(f"{finding}. Write them alike, or {_AS_TEXT}")
            return bool(padded) or is_stored_text
        return False

    def _as_times(self, found: Cells, kind: str) -> Cells:
        if found.isna().any():
            raise self._stray(self._cells[int(found.isna().argmax())], f"holds {kind}, but")
        return self._by_row(found)

    def _by_row(self, values: Cells) -> Cells:
        """From a value for each different cell."""
        return pd.Series(values.array.take(self._codes, allow_fill=True), dtype=values.dtype)

    def _row_of(self, cell: Cell) -> int:
        return int((self._column == cell).idxmax())

    def _has(self, cell: Cell) -> str:
        return f"Column {self.name!r} has {cell!r} in row {self._row_of(cell)}"

    def _note(self, cell: Cell, finding: str) -> None:
        self._notes.append(f"{self._has(cell)}, {finding}, or {_AS_TEXT}")

    def _stray(self, cell: Cell, finding: str) -> DataError:
        row = self._row_of(cell)
        layout = " For a heading, state `skip_rows`." if row == self._column.index[0] else ""
        return DataError(
            f"Column {self.name!r} {finding} row {row} has {label(cell)[:80]!r}. Correct the "
            f"cell, declare it under `missing`, or {_AS_TEXT}{layout}"
        )


def _clashes(readings: Iterable[object], texts: Iterable[str]) -> list[list[str]]:
    """The groups of different texts that have one reading."""
    groups: dict[object, dict[str, None]] = {}
    for reading, text in zip(readings, texts, strict=True):
        groups.setdefault(reading, {})[text] = None
    return [list(group) for group in groups.values() if len(group) > 1]


def _is_amount(text: str) -> bool:
    """A number, or what stands for one and is refused rather than guessed, as `(5)` or `<0.5`."""
    text = _ATTACHED_FLAG.sub(r"\1", _FLAG.sub("", text).strip())
    return bool(_NO_NUMBER.fullmatch(text)) or numbers.is_number(text.strip("()-<>≤≥= "))
