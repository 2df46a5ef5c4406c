"""Lines a candidate's rows up with R's, and judges each cell."""

import itertools
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.parity.compare.candidates import Absent, Given, Numbers, key_texts, text_of
from rparity.parity.compare.terms import translate
from rparity.parity.reference.contents import Floats, Located, Table

MOST_DIGITS = 17
AGREES, DIFFERS = "agrees", "differs"
MISSING, EXTRA = "missing from the candidate", "not in the reference"
COLUMNS = [
    "table", "term", "quantity", "reference", "candidate", "digits", "tolerance", "passed", "status"
]  # fmt: skip

Positions = NDArray[np.int64]


class Rows(NamedTuple):
    """Positions in R's table and in the candidate, in pairs, and of the rows left over."""

    ours: Positions
    theirs: Positions
    missing: Positions
    extra: Positions


class Judged(NamedTuple):
    """One table of a candidate against one of R's, at the tolerances in `allowed`.

    A library's fit cannot leave a number out, so it has conventions that are `tolerated` unasked.
    """

    place: Located
    given: Given
    cells: pd.DataFrame
    allowed: Mapping[str, Floats]
    notes: list[str]
    keys: Mapping[str, list[str]]
    rows: Rows
    expected: Mapping[str, Floats]
    tolerated: frozenset[str] = frozenset()
    is_beside: bool = False
    """Whether it is what a library's fit says of itself, beside the table that was asked for."""


def keys_of(frame: pd.DataFrame, keys: tuple[str, ...]) -> dict[str, list[str]]:
    return {key: key_texts(frame[key].tolist(), frame[key].dtype == float) for key in keys}


def line_up(keys: Mapping[str, list[str]], n_rows: int, given: Given) -> Rows:
    """Rows pair up by the keys that the candidate has, and rows with equal keys in their order."""
    shared = [name for name in keys if name in given.keys]
    spelled = []
    for name in shared:
        known = translate(given.keys[name], keys[name])
        spelled.append([known[text] for text in given.keys[name]])
    position = {row: at for at, row in enumerate(_numbered([keys[n] for n in shared], n_rows))}
    found = np.array([position.get(row, -1) for row in _numbered(spelled, given.n_rows)], np.int64)
    theirs = np.flatnonzero(found >= 0)
    missing = np.setdiff1d(np.arange(n_rows), found)
    return Rows(found[theirs], theirs, missing, np.flatnonzero(found < 0))


def _numbered(columns: list[list[str]], n_rows: int) -> list[Any]:
    if not columns:
        return list(range(n_rows))
    repeats: dict[tuple[str, ...], Iterator[int]] = defaultdict(itertools.count)
    return [(key, next(repeats[key])) for key in zip(*columns, strict=True)]


def excess(expected: Floats, column: Numbers, at: Positions) -> Floats:
    """How far each number lies from R's, beyond what its printing explains."""
    values, side = column.values[at], column.side[at]
    with np.errstate(invalid="ignore", over="ignore"):
        gap = np.where(side == 0, np.abs(values - expected), side * (values - expected))
        gap = np.maximum(gap - column.slack[at], 0)
    same = (values == expected) | (np.isnan(values) & np.isnan(expected))
    return np.where(same, 0, np.where(np.isnan(gap), np.inf, gap))


def agreeing_digits(expected: Floats, values: Floats) -> Floats:
    """NIST's log relative error: the absolute one where R has zero."""
    with np.errstate(all="ignore"):
        digits = -np.log10(np.abs(values - expected) / np.where(expected == 0, 1, np.abs(expected)))
    same = (values == expected) | (np.isnan(values) & np.isnan(expected))
    return np.where(same, MOST_DIGITS, np.clip(np.nan_to_num(digits), 0, MOST_DIGITS)) + 0.0


def judge(
    name: str,
    table: Table,
    ours: NDArray[Any],
    given: Given,
    rows: Rows,
    expected: Mapping[str, Floats],
    tolerance: Mapping[str, Floats],
) -> pd.DataFrame:
    """A row for each cell of the rows labelled `ours`. One whose tolerance is NaN is left out."""
    theirs = labels(given.keys, given.n_rows)
    pieces: list[dict[str, Any]] = []

    def add(quantity: str, terms: Any, status: Any, **numbers: Any) -> None:
        pieces.append({"term": terms, "quantity": quantity, "status": status} | numbers)

    for quantity, column in given.numbers.items():
        wanted = expected[quantity]
        kept = ~np.isnan(tolerance[quantity][rows.ours])
        kept &= column.present[rows.theirs] | ~np.isnan(wanted[rows.ours])
        if given.lenient and quantity != "estimate":
            kept &= ~np.isnan(wanted[rows.ours])
        here, there = rows.ours[kept], rows.theirs[kept]
        left, right, allowed = wanted[here], column.values[there], tolerance[quantity][here]
        agrees = excess(left, column, there) <= allowed
        status = np.where(agrees, AGREES, DIFFERS).astype(object)
        status[np.isnan(right) & ~agrees] = "NaN in the candidate only"
        status[np.isnan(left) & ~agrees] = "NaN in the reference only"
        status[~column.present[there]] = MISSING
        digits = agreeing_digits(left, right)
        bounded = agrees & (column.side[there] != 0)
        status[bounded], digits[bounded] = f"{AGREES} with the bound", np.nan
        allowed = allowed + column.slack[there]
        add(quantity, ours[here], status, reference=left, candidate=right, digits=digits,
            tolerance=allowed)  # fmt: skip
    for quantity, texts in given.texts.items():
        wanted_texts = table.values[quantity].tolist()
        judged = ~np.isnan(tolerance.get(quantity, np.zeros(len(wanted_texts))))
        pairs = [(i, texts[j]) for i, j in zip(rows.ours, rows.theirs, strict=True) if judged[i]]
        pairs = [(i, text) for i, text in pairs if text is not Absent]
        verdicts = [_text_status(text_of(wanted_texts[i]), text) for i, text in pairs]
        digits = np.array([MOST_DIGITS * (verdict == AGREES) for verdict in verdicts], float)
        add(quantity, ours[[i for i, _ in pairs]], verdicts, digits=digits)
    first = next(iter(given.numbers), None)
    if first is not None:
        add(first, ours[rows.missing], MISSING, reference=expected[first][rows.missing])
        add(first, theirs[rows.extra], EXTRA, candidate=given.numbers[first].values[rows.extra])
    elif given.texts:
        add(next(iter(given.texts)), ours[rows.missing], MISSING)
        add(next(iter(given.texts)), theirs[rows.extra], EXTRA)
    return as_frame(name, pieces)


def as_frame(name: str, pieces: list[dict[str, Any]]) -> pd.DataFrame:
    """Each piece has its `term`s, and their other columns or one value for them all."""

    def joined(column: str, kind: type, usual: float = np.nan) -> NDArray[Any]:
        each: Any = (np.full(len(own["term"]), own.get(column, usual), kind) for own in pieces)
        return np.concatenate([np.empty(0, kind), *each])

    found = {column: joined(column, object) for column in ("term", "quantity", "status")}
    found |= {column: joined(column, float) for column in ("reference", "candidate", "tolerance")}
    found["digits"] = joined("digits", float, 0)
    found["passed"] = np.array([status.startswith(AGREES) for status in found["status"]], bool)
    found["table"] = np.full(len(found["term"]), name, object)
    return pd.DataFrame({column: found[column] for column in COLUMNS})


def labels(keys: Mapping[str, list[str]], n_rows: int) -> NDArray[Any]:
    if keys:
        return np.array([", ".join(key) for key in zip(*keys.values(), strict=True)], object)
    return np.array([f"row {at + 1}" for at in range(n_rows)] if n_rows > 1 else [""], object)


def _text_status(expected: str, text: str) -> str:
    if expected in ("TRUE", "FALSE"):
        text = {"1": "TRUE", "0": "FALSE"}.get(text, text.upper())
    same = key_texts([text], False) == [expected] or (text == "NA" and not expected)
    return AGREES if same else f"{text!r} for R's {expected!r}"
