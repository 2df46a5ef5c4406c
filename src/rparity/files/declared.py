"""What a user declares of the columns: missing codes, valid ranges, and levels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import pandas as pd
from pandas.api import types

from rparity.data import Label, label
from rparity.errors import DataError, InputError, listing
from rparity.files.names import find, fold, tidy
from rparity.files.numbers import Cells, blanked, to_number
from rparity.files.options import Options

_T = TypeVar("_T")
_ALWAYS_MISSING = ("", "NA")


class Declared:
    """The options that concern single columns, by the columns' own names."""

    def __init__(self, options: Options, names: Sequence[str]) -> None:
        def by_column(option: str, given: Mapping[str, _T] | None) -> dict[str, _T]:
            found = {find(name, names, option): value for name, value in (given or {}).items()}
            if len(found) < len(given or {}):
                raise InputError(f"`{option}` names one column twice.")
            return found

        missing = options.missing or ()
        codes = dict(missing) if isinstance(missing, Mapping) else {".": missing}
        common, own = codes.pop(".", ()), by_column("missing", codes)
        self._missing = {name: set(map(label, [*common, *own.get(name, ())])) for name in names}
        ranges = by_column("ranges", options.ranges)
        self._ranges = {name: _limits(name, given) for name, given in ranges.items()}
        plain, self._ordered = (by_column(o, getattr(options, o)) for o in ("levels", "ordered"))
        if both := plain.keys() & self._ordered.keys():
            raise InputError(f"{listing(both)} is under both `levels` and `ordered`. Choose one.")
        self.levels = {name: _named(given) for name, given in (plain | self._ordered).items()}
        self._text = {find(name, names, "text") for name in options.text or ()}
        self.names = {*own, *self._ranges, *self.levels}

    def is_text(self, name: str) -> bool:
        """Whether its values are labels, so that `1`, `2` and `3+` may stand together."""
        return name in self._text or (name in self.levels and name not in self._ranges)

    def missing_texts(self, name: str) -> set[str]:
        """`NA` is a level only for a column whose declared levels list it."""
        always = {text for text in _ALWAYS_MISSING if text not in self.levels.get(name, ())}
        return always | self._missing[name]

    def apply(self, name: str, column: Cells, labels: Mapping[str, str], notes: list[str]) -> Cells:
        """`labels` are the names that the file itself gives to the column's codes."""
        column = self._without_missing(name, column, labels)
        if name in self._ranges:
            column = _within(name, column, *self._ranges[name], notes)
        if name not in self.levels:
            return _labelled(name, column, labels, notes) if labels else column
        levels, texts = self.levels[name], _texts(column)
        found = {text: _level(text, levels, labels) for text in texts.dropna().unique()}
        if unnamed := [text for text, level in found.items() if level is None]:
            raise DataError(
                f"Column {name!r} has {listing(unnamed)}, which its levels do not list. "
                "Add it there, or under `missing`."
            )
        dtype = pd.CategoricalDtype(list(dict.fromkeys(levels.values())), name in self._ordered)
        return texts.map(found).astype(dtype)

    def _without_missing(self, name: str, column: Cells, labels: Mapping[str, str]) -> Cells:
        declared = self._missing[name] | {c for c in labels if labels[c] in self._missing[name]}
        if isinstance(column.dtype, pd.CategoricalDtype):
            gone = [level for level in column.cat.categories if label(level) in declared]
            return column.cat.remove_categories(gone)
        if types.is_bool_dtype(column):
            gaps = _texts(column).isin([code.upper() for code in declared])
            return blanked(column.astype("boolean"), gaps) if gaps.any() else column
        if types.is_numeric_dtype(column):
            codes = {to_number(_plain(code), ".") for code in declared} - {None}
            return blanked(column, column.isin(codes)) if codes else column
        if types.infer_dtype(column) == "string":
            gaps = column.str.strip().isin(declared | self.missing_texts(name))
            if declared and name in self.levels:
                gaps |= column.isin([t for t in column.dropna().unique() if _plain(t) in declared])
            return blanked(column, gaps)
        return blanked(column, _texts(column).isin(declared)) if declared else column


def _named(given: Mapping[Label, str] | Sequence[Label]) -> dict[str, str]:
    pairs = given.items() if isinstance(given, Mapping) else ((v, label(v)) for v in given)
    return {label(code): level for code, level in pairs}


def _texts(column: Cells) -> Cells:
    return column.astype(object).map(label, na_action="ignore").astype(object)


def _plain(text: str) -> str:
    """`2`, `2.0` and `2,0` are one code."""
    number = to_number(text, "," if "," in text else ".")
    return tidy(text) if number is None else label(number)


def _level(text: str, levels: dict[str, str], labels: Mapping[str, str]) -> str | None:
    """A value is listed as it is written, as the same number, by its label, or in another case."""
    for spelling in (text, _plain(text)):
        if spelling in levels:
            return levels[spelling]
    alike = {level for code, level in levels.items() if fold(code) == fold(labels.get(text, text))}
    return alike.pop() if len(alike) == 1 else None


def _labelled(name: str, column: Cells, labels: Mapping[str, str], notes: list[str]) -> Cells:
    """A column becomes a factor only if every value has a label: age with `999 = refused` not."""
    present = set((texts := _texts(column)).dropna())
    if present and present <= labels.keys():
        levels = list(uses := Counter(text for code, text in labels.items() if code in present))
        for shared in (text for text in levels if uses[text] > 1):
            notes.append(
                f"Several codes of {name!r} became {shared!r}, the label that they share. To keep "
                "them apart, name them under `levels`."
            )
        return texts.map(labels).astype(pd.CategoricalDtype(levels))
    if used := [f"{code} = {text}" for code, text in labels.items() if code in present]:
        notes.append(
            f"Column {name!r} keeps its codes, since only some have labels: {listing(used)}. "
            "Declare any that stand for no answer under `missing`."
        )
    return column


def _limits(name: str, given: Any) -> tuple[float, float]:
    limits = [given.get("min"), given.get("max")] if isinstance(given, Mapping) else list(given)
    if len(limits) == 2:
        low = -float("inf") if limits[0] is None else limits[0]
        high = float("inf") if limits[1] is None else limits[1]
        if low <= high:
            return low, high
    raise InputError(
        f"The range of {name!r} is {given}, but must be [lowest, highest] or have `min` or `max`."
    )


def _within(name: str, column: Cells, low: float, high: float, notes: list[str]) -> Cells:
    if not types.is_numeric_dtype(column) or types.is_bool_dtype(column):
        raise DataError(f"`ranges` names {name!r}, which does not hold numbers.")
    outside = (column.notna() & ~column.between(low, high)).astype(bool)
    if outside.any():
        found = ", ".join(map(label, column[outside].unique()[:5].tolist()))
        notes.append(
            f"In {name!r}, {outside.sum():,} of {column.count():,} values lie outside {low:g} to "
            f"{high:g} and were taken as missing, such as {found}. If they are valid, widen the "
            "range."
        )
    return blanked(column, outside)
