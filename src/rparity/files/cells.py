"""A column of cells becomes numbers, dates, Booleans or text, and is refused if it is a mixture."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.data import label
from rparity.errors import DataError
from rparity.files import dates, numbers
from rparity.files.names import fold
from rparity.files.numbers import MARKS, OTHER_MARK, Cell
from rparity.files.sheet import Column, Positions

_BOOLEANS = {
    **dict.fromkeys(("true", "истина", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "ложь", "falsch", "faux", "falso"), False),
}
_SHEET_ERROR = re.compile(r"#[\w/¡¿]+[!?]|#(N/A|NV|N/D|Н/Д)|#{3,}|Err:\d{3}")
_NO_VALUE = re.compile(r"[-.–—?*…]+|n/a|н/д", re.IGNORECASE)
_TURNED_INTO_DATE = re.compile(r"\d\d\.[^\W\d]{3}|[^\W\d]{3}\.\d\d")
_MARK_NAMES = {".": "point", ",": "comma"}
_MOST_LEVELS = 100
_AS_TEXT = "list the column under `text`."


class Decimal(NamedTuple):
    """A file's decimal mark, which is None if nothing in the file tells."""

    mark: str | None
    is_stated: bool = False
    comma_separated: bool = False

    @classmethod
    def of(cls, columns: Iterable[Column], separator: str | None) -> "Decimal":
        votes: Counter[str] = Counter()
        for column in columns:
            votes.update(numbers.evidence(numbers.lines_of(column.distinct)))
        return cls(max(MARKS, key=votes.__getitem__) if +votes else None, False, separator == ",")


class RawColumn:
    """The different cells that are not missing, and the rows of the file that they stand in."""

    def __init__(
        self, name: str, column: Column, rows: Positions, missing: Collection[str]
    ) -> None:
        self.name = name
        is_missing = np.fromiter(map(missing.__contains__, column.distinct), np.bool_)
        self._present = ~is_missing[column.codes]
        self._codes, distinct = column.take(self._present) if is_missing.any() else column
        self._cells: list[Cell] = distinct.tolist()
        self._rows = rows

    def as_text(self) -> "pd.Series[Any]":
        texts = [cell if isinstance(cell, str) else label(cell) for cell in self._cells]
        return self._by_row(pd.Series(texts, dtype="str"))

    def typed(self, decimal: Decimal, notes: list[str]) -> "pd.Series[Any]":
        lines = numbers.lines_of(self._cells)
        mark = self._mark(lines, decimal, notes)
        values = numbers.plain_numbers(lines, len(self._cells), mark or ".")
        if values is not None and (mark or "." not in lines):
            return self._as_numbers(values, notes)
        counts = Counter(dict(zip(self._cells, np.bincount(self._codes).tolist(), strict=True)))
        if not counts or (any(map(numbers.is_number, counts)) and _mostly(counts, _is_amount)):
            return self._as_numbers(self._numbers(mark, decimal, notes), notes)
        texts = [cell for cell in counts if isinstance(cell, str)]
        for error in filter(_SHEET_ERROR.fullmatch, texts):
            raise self._stray(error, "has a spreadsheet's error:")
        if _mostly(counts, lambda cell: dates.is_date(str(cell))):
            return self._as_dates()
        if all(str(cell).casefold() in _BOOLEANS for cell in counts):
            truths = pd.Series([_BOOLEANS[str(cell).casefold()] for cell in self._cells])
            return self._by_row(truths if self._present.all() else truths.astype("boolean"))
        self._note_letter_case(texts, notes)
        return self.as_text()

    def _note_letter_case(self, texts: list[str], notes: list[str]) -> None:
        """Not in codes as short as the genotypes `Aa` and `aa`, nor in free text."""
        spelled: dict[str, str] = {}
        for text in texts if len(texts) <= _MOST_LEVELS else ():
            if len(text) > 2 and (first := spelled.setdefault(fold(text), text)) != text:
                notes.append(
                    f"Column {self.name!r} has both {first!r} and {text!r} (row "
                    f"{self._row_of(text)}), read as two levels. List its `levels` to make them "
                    "one, or the column under `text` to keep them apart."
                )
                return

    def _mark(self, lines: str, decimal: Decimal, notes: list[str]) -> str | None:
        if decimal.mark is None:
            return "." if decimal.comma_separated and "," not in lines else None
        other, found = OTHER_MARK[decimal.mark], numbers.evidence(lines)
        if decimal.is_stated or found[decimal.mark] or not found[other]:
            return decimal.mark
        if all(numbers.to_number(cell, other) is not None for cell in self._cells):
            notes.append(
                f"Column {self.name!r} was read with a decimal {_MARK_NAMES[other]}, unlike the "
                f"rest of the file. If it does not hold numbers, {_AS_TEXT}"
            )
        return other

    def _numbers(self, mark: str | None, decimal: Decimal, notes: list[str]) -> NDArray[np.float64]:
        found = {}
        for cell in self._cells:
            found[cell] = number = numbers.to_number(cell, mark or ".")
            if number is not None and (mark or not _is_ambiguous(cell)):
                continue
            if not numbers.is_number(cell):
                raise self._stray(cell, "holds numbers, but")
            where = f"Column {self.name!r} has {cell!r} in row {self._row_of(cell)}"
            if mark is None:
                raise DataError(
                    f"{where}, where the mark may be a decimal one or set off thousands, and no "
                    "other cell tells. State `decimal` as '.' or ','."
                )
            raise DataError(
                f"{where}, but the file's decimal mark is a {_MARK_NAMES[mark]}. Mend the cell, "
                f"state `decimal`, or {_AS_TEXT}"
            )
        self._require_one_unit([cell for cell, number in found.items() if number])
        if mark and found and not decimal.is_stated and all(_is_one_group(c, mark) for c in found):
            first = self._cells[0]
            notes.append(
                f"In column {self.name!r}, {first!r} was read as {label(found[first])}, as other "
                f"columns have a decimal {_MARK_NAMES[mark]}. State `decimal` if that is right."
            )
        return np.array(list(found.values()), dtype=np.float64)

    def _require_one_unit(self, cells: list[Cell]) -> None:
        """Beside `5%`, a bare 7 may be either kind; beside `$5` it is surely dollars."""
        units = {numbers.unit_of(cell): cell for cell in reversed(cells) if isinstance(cell, str)}
        if "%" not in units:
            units.pop("", None)
        if len(units) > 1:
            found = (f"{cell!r} in row {self._row_of(cell)}" for cell in units.values())
            raise DataError(
                f"Column {self.name!r} mixes units: {' and '.join(found)}. Write all alike."
            )

    def _as_numbers(self, values: NDArray[np.float64], notes: list[str]) -> "pd.Series[Any]":
        if len(values) and dates.are_serial(self.name, values):
            notes.append(
                f"Column {self.name!r} was read as numbers, but looks like a spreadsheet's dates, "
                "in days since 1899-12-30. If so, format it as dates and save again."
            )
        is_exact = np.abs(values) < 2**53
        if not is_exact.all():
            long = {c for c in self._cells if isinstance(c, str) and len(c) > 15 and c.isdigit()}
            if len(set(map(float, long))) < len(long):
                return self.as_text()  # Identifiers that doubles would run together.
        if self._present.all() and is_exact.all() and (values == values.round()).all():
            return self._by_row(pd.Series(values.astype(np.int64)))
        return self._by_row(pd.Series(values))

    def _as_dates(self) -> "pd.Series[Any]":
        for cell in (cell for cell in self._cells if not dates.is_date(str(cell))):
            raise self._stray(cell, "holds dates, but")
        try:
            found = dates.to_dates(list(map(str, self._cells)))
        except DataError as error:
            raise DataError(f"Column {self.name!r} {error}, or {_AS_TEXT}") from None
        if found.isna().any():
            raise self._stray(self._cells[int(found.isna().argmax())], "holds dates, but")
        return self._by_row(found)

    def _by_row(self, values: "pd.Series[Any]") -> "pd.Series[Any]":
        """From a value for each different cell."""
        codes = np.full(len(self._present), -1)
        codes[self._present] = self._codes
        return pd.Series(values.array.take(codes, allow_fill=True), dtype=values.dtype)

    def _row_of(self, cell: Cell) -> int:
        return int(self._rows[self._present][np.argmax(self._codes == self._cells.index(cell))])

    def _stray(self, cell: Cell, finding: str) -> DataError:
        row = self._row_of(cell)
        layout = (
            " If that row holds units or names, state `skip_rows` or `header_row`."
            if row == self._rows[0] and not _SHEET_ERROR.fullmatch(str(cell))
            else ""
        )
        return DataError(
            f"Column {self.name!r} {finding} row {row} has {label(cell)[:80]!r}. Mend the cell, "
            f"declare it under `missing`, or {_AS_TEXT}{layout}"
        )


def _mostly(counts: Counter[Cell], is_of_kind: Callable[[Cell], bool]) -> bool:
    """Whether half of the cells, or most of the different values, are of the kind."""
    found = [count for cell, count in counts.items() if is_of_kind(cell)]
    return 2 * sum(found) >= counts.total() or 2 * len(found) > len(counts)


def _is_amount(cell: Cell) -> bool:
    """A number, or what stands for one and is refused rather than guessed.

    That is `(5)` for -5, `<0.5`, a dash, and `01.май`, which a Russian Excel makes of 1.5.
    """
    if not isinstance(cell, str) or _NO_VALUE.fullmatch(cell) or _TURNED_INTO_DATE.fullmatch(cell):
        return True
    return numbers.is_number(cell.strip("()-<>≤≥= "))


def _is_one_group(cell: Cell, mark: str) -> bool:
    """As `1.234` under a decimal comma, which the other mark makes 1,000 times smaller."""
    head, _, tail = str(cell).partition(OTHER_MARK[mark])
    return isinstance(cell, str) and head.lstrip("-").isdigit() and tail.isdigit()


def _is_ambiguous(cell: Cell) -> bool:
    return isinstance(cell, str) and any(mark in cell for mark in MARKS)
