"""Whatever holds a candidate's numbers, as its tables: a CSV or JSON file, a stream, an object."""

import csv
import io
import json
from collections.abc import Mapping
from numbers import Real
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.base.paths import user_path
from rparity.data.source import to_pandas
from rparity.errors import InputError
from rparity.parity.compare import candidates
from rparity.parity.compare.candidates import Part, Renaming
from rparity.parity.compare.terms import translate
from rparity.parity.reference.contents import Reference
from rparity.parity.reference.storage import KIND

ENDINGS = (".csv", ".json")


class Streamed(NamedTuple):
    name: str
    content: str | bytes


def kept(candidate: Any) -> Any:
    """A stream can be read only once."""
    if isinstance(candidate, io.IOBase):
        return Streamed(str(getattr(candidate, "name", "The stream")), candidate.read())
    if isinstance(candidate, dict):
        return {name: kept(value) for name, value in candidate.items()}
    return candidate


def is_by_table(candidate: Mapping[Any, Any], reference: Reference) -> bool:
    """A mapping may also hold columns, rows, or numbers by name."""
    names = {*reference.steps, *(place.name for place in reference._located())}
    names |= {name for step in reference.steps.values() for name in step.tables}

    def is_table(name: Any, value: Any) -> bool:
        if isinstance(value, pd.Series | Mapping | list | tuple | np.ndarray):
            return name in names or isinstance(value, Streamed)
        is_file = isinstance(value, str) and value.lower().endswith(ENDINGS)
        return is_file or not isinstance(value, Real | str | None)

    return bool(candidate) and all(is_table(*item) for item in candidate.items())


def parts_of(candidate: Any, reference: Reference, renaming: Renaming) -> list[Part]:
    is_text = isinstance(candidate, str) and not candidates.is_number(candidate)
    if is_text or isinstance(candidate, Path):
        candidate = user_path(candidate)
    if not isinstance(candidate, Path | Streamed):
        return candidates.read_frame(_frame_of(candidate, reference, renaming), renaming)
    origin = str(candidate if isinstance(candidate, Path) else candidate.name)
    try:
        content = candidate.read_bytes() if isinstance(candidate, Path) else candidate.content
        text = content if isinstance(content, str) else content.decode("utf-8-sig")
    except OSError as error:
        raise InputError(f"{origin} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{origin} is not UTF-8 text. Save it as CSV or JSON in UTF-8.") from None
    if origin.lower().endswith(".json") or text.lstrip().startswith(("{", "[")):
        return _from_json(text, origin, reference, renaming)
    return _from_csv(text, origin, renaming)


def _from_csv(text: str, origin: str, renaming: Renaming) -> list[Part]:
    """The cells stay text, so that each number keeps the digits that it was printed with."""
    delimiter = max(",\t;", key=text[:10_000].count)
    file = io.StringIO(text, newline="")
    reader = csv.reader(file, delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        lines = [(reader.line_num, row) for row in reader if any(row)]
    except csv.Error as error:
        raise InputError(f"{origin}, line {reader.line_num}: {error}.") from None
    if not lines:
        raise InputError(f"{origin} is empty, but needs a line of column names.")
    while lines[1:] and _is_title(lines[0][1], lines[1][1]):
        del lines[0]
    (_, header), *body = lines
    if body and len(body[0][1]) == len(header) + 1 and body[0][1][-1]:
        header = ["", *header]  # R's write.table gives row names no heading.
    for number, row in body:
        if len(row) != len(header):
            raise InputError(
                f"{origin}, line {number}: found {len(row)} cells, but the header has "
                f"{len(header)}. The first line must name the columns."
            )
    cells = pd.DataFrame([row for _, row in body], columns=header, dtype=object)
    cells = cells.iloc[
        :, [bool(h) or any(row[at] for _, row in body) for at, h in enumerate(header)]
    ]
    return candidates.split(cells, renaming, origin, [f"line {n}" for n, _ in body], None)


def _is_title(row: list[str], below: list[str]) -> bool:
    return not any(row[1:]) and not any(map(candidates.is_number, below)) and len(row) <= len(below)


def _from_json(text: str, origin: str, reference: Reference, renaming: Renaming) -> list[Part]:
    """Its numbers stay text too: pandas and jsonlite round them."""
    try:
        value = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
    except (json.JSONDecodeError, RecursionError) as error:
        raise InputError(f"{origin} is not valid JSON: {error}.") from None
    if isinstance(value, dict) and value.get("format") == KIND:
        raise InputError(f"{origin} is a reference. The candidate is your own program's table.")
    is_nested = isinstance(value, dict) and all(isinstance(v, dict | list) for v in value.values())
    tables = value if is_nested and is_by_table(value, reference) else {None: value}
    try:
        frames = {name: _frame_of(own, reference, renaming) for name, own in tables.items()}
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    found = (candidates.read_frame(f, renaming, origin, name) for name, f in frames.items())
    return [part for parts in found for part in parts]


def _frame_of(candidate: Any, reference: Reference, renaming: Renaming) -> pd.DataFrame:
    if isinstance(candidate, Real | str):
        return pd.DataFrame({"estimate": [candidate]})
    if isinstance(candidate, Mapping) and any(map(_is_nested, candidate.values())):
        return _from_nested(candidate, reference)
    if isinstance(candidate, pd.Series | Mapping):
        return _from_labelled(candidate, reference, renaming)
    if not isinstance(candidate, np.ndarray | list | tuple):
        return to_pandas(candidate, "candidate")
    if len(candidate) and all(isinstance(row, Mapping) for row in candidate):
        return pd.DataFrame(list(candidate), dtype=object)
    if any(map(_is_nested, candidate)):
        raise InputError("The candidate is a matrix, which names no columns. Pass a table.")
    return pd.DataFrame({"estimate": list(candidate)})


def _is_nested(value: object) -> bool:
    return isinstance(value, Mapping | list | tuple) or np.ndim(value) > 0  # type: ignore[arg-type]


def _from_nested(given: Mapping[Any, Any], reference: Reference) -> pd.DataFrame:
    """Columns by name, rows by term, or pandas' `columns`, `index` and `data`."""
    try:
        if {"columns", "data"} <= given.keys() <= {"columns", "data", "index"}:
            return pd.DataFrame(**given)
        frame = pd.DataFrame(given)
    except (ValueError, TypeError) as error:
        raise InputError(f"The candidate's columns make no table: {error}.") from None
    is_by_row = all(isinstance(value, Mapping) for value in given.values())
    return frame.T if is_by_row and _are_rows(frame, reference) else frame


def _are_rows(frame: pd.DataFrame, reference: Reference) -> bool:
    known = {name for place in reference._located() for name in place.table.values}

    def share(labels: "pd.Index[Any]") -> float:
        return sum(bool(candidates.meaning(str(name), known)) for name in labels) / len(labels)

    return frame.size > 0 and share(frame.index) > share(frame.columns)


def _from_labelled(given: Any, reference: Reference, renaming: Renaming) -> pd.DataFrame:
    """One row's numbers by name, or estimates by term."""
    series = given if isinstance(given, pd.Series) else pd.Series(dict(given), dtype=object)
    tables = [place.table.values for place in reference._located()]
    terms = {term for frame in tables for term in frame.get("term", ())}
    labels = [str(name) for name in series.index]
    if terms.isdisjoint(translate(labels, terms).values()):
        headings = [heading for name in labels if (heading := renaming.columns.get(name, name))]
        for frame in (frame for frame in tables if len(frame) == 1):
            n_known = sum(bool(candidates.meaning(name, frame.columns)) for name in headings)
            if n_known and 2 * n_known >= len(headings):
                return pd.DataFrame([series.tolist()], columns=labels, dtype=object)
    name = series.name
    own = isinstance(name, str) and (name in renaming.columns or any(name in f for f in tables))
    return series.to_frame(name if own else "estimate")
