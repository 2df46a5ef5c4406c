"""A reference as a JSON file. `docs/reference-format.md` describes format 1.

Every later release must read format 1 whole. A new optional field keeps the number, since readers
pass over fields that they do not know; any other change takes a new number and keeps this reader.
"""

import json
import math
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.base.checks import checked
from rparity.base.paths import user_path
from rparity.errors import InputError
from rparity.parity.reference.contents import Floats, Reference, Solutions, Step, Table, numbers_of

KIND = "rparity-reference"
VERSION = 1

_NOT_FINITE = {None: math.nan, "Inf": math.inf, "-Inf": -math.inf}
_NULL = type(None)
_WORDS: dict[type, str] = {
    dict: "an object",
    list: "an array",
    str: "text",
    bool: "true or false",
    int: "a whole number",
    float: "a number",
    _NULL: "null",
}
_ABOUT = {
    "title": str,
    "seed": int,
    "data_hash": str,
    "rows_used": int,
    "rows_dropped": list,
    "event": str,
    "reference_levels": dict,
    "contrasts": dict,
}
_MODEL = {"class": str, "family": str, "link": str, "n_obs": float, "theta": float, "df": float}
_MODEL |= {"n_clusters": float, "containment_df": list}
_OPTIONS = {"draws": bool, "data": bool, "seeds": int}
_VERSIONS = {"rparity": str, "r": str, "blas": str, "packages": dict}


class _Json(str):
    """Text that is JSON already."""

    __slots__ = ()


def to_text(reference: Reference) -> str:
    document = {
        "format": KIND,
        "version": VERSION,
        "versions": reference.versions,
        "options": reference.options,
        "fingerprints": reference.fingerprints or None,
        "steps": {name: _step(step) for name, step in reference.steps.items()},
        "script": reference.script,
    }
    return _layout(document, "") + "\n"


def _step(step: Step) -> dict[str, Any]:
    return {
        **step.about,
        "model": step.model or None,
        "warnings": step.warnings,
        "text": step.text,
        "tables": {name: _table(table) for name, table in step.tables.items()},
        "draws": None if step.draws is None else _columns(step.draws),
    }


def _table(table: Table) -> dict[str, Any]:
    return {
        "query": table.query,
        "keys": table.keys,
        "level": table.level,
        "exponentiated": table.exponentiated or None,
        "repeatable_to": table.repeatable_to,
        **_columns(table.values),
        "tolerance": _arrays(table.tolerance, 2),
        "spread": _arrays(table.spread, 2) or None,
        "widths": None if table.widths is None else _rows(table.widths),
        "alternatives": {name: _arrays(a, 17) for name, a in table.alternatives.items()} or None,
        "solutions": [
            {name: np.asarray(part).tolist() for name, part in found._asdict().items()}
            for found in table.solutions
        ]
        or None,
    }


def _columns(frame: pd.DataFrame) -> dict[str, Any]:
    types, columns = {}, _arrays(numbers_of(frame), 17)
    for name in frame.columns:
        column = frame[name]
        if name in columns:
            types[name] = "number"
        else:
            types[name] = "logical" if column.dtype == "boolean" else "text"
            columns[name] = [None if pd.isna(cell) else cell for cell in column.tolist()]
    return {"rows": len(frame), "types": types, "columns": {n: columns[n] for n in types}}


def _arrays(columns: Mapping[str, Floats], digits: int) -> dict[str, Any]:
    def spelled(value: float) -> str:
        if math.isfinite(value):
            return f"{value:.{digits}g}"
        return "null" if math.isnan(value) else '"Inf"' if value > 0 else '"-Inf"'

    return {n: _Json(f"[{', '.join(map(spelled, v.tolist()))}]") for n, v in columns.items()}


def _rows(matrix: Floats) -> _Json:
    rows = _arrays({str(at): row for at, row in enumerate(matrix)}, 4)
    return _Json(f"[{', '.join(rows.values())}]")


def _layout(value: Any, indent: str) -> str:
    """A line for each column, so that a changed number shows as one changed line."""
    if isinstance(value, _Json):
        return value
    if isinstance(value, Mapping):
        value = {key: part for key, part in value.items() if part is not None}
        if any(isinstance(part, _Json | Mapping | list) for part in value.values()):
            inner = indent + " "
            lines = (f"{inner}{_layout(k, '')}: {_layout(v, inner)}" for k, v in value.items())
            return "{\n" + ",\n".join(lines) + f"\n{indent}}}"
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


class _Node:
    """A JSON value that knows its place in the file."""

    def __init__(self, value: Any, path: Path, place: str = "") -> None:
        self.value, self.path, self.place = value, path, place

    def error(self, message: str) -> InputError:
        return InputError(f"{self.path}, at {self.place or 'the top'}: {message} Record it again.")

    def of(self, *kinds: type) -> Any:
        """A whole number is a number too."""
        if type(self.value) not in kinds and not (float in kinds and type(self.value) is int):
            wanted = " or ".join(_WORDS[kind] for kind in kinds)
            raise self.error(f"expected {wanted}, but found {reprlib.repr(self.value)}.")
        return self.value

    def __getitem__(self, key: str) -> "_Node":
        if self.of(dict).get(key) is None:
            raise self.error(f"`{key}` is missing.")
        return self.get(key, None)

    def get(self, key: str, default: Any) -> "_Node":
        value = self.of(dict).get(key)
        return _Node(default if value is None else value, self.path, f"{self.place}/{key}")

    def items(self) -> list[tuple[str, "_Node"]]:
        return [(key, self.get(key, None)) for key in self.of(dict)]

    def each(self) -> list["_Node"]:
        return [_Node(v, self.path, f"{self.place}/{at}") for at, v in enumerate(self.of(list))]

    def fields(self, kinds: Mapping[str, type]) -> dict[str, Any]:
        given = self.of(dict)
        return {k: self[k].of(kind) for k, kind in kinds.items() if given.get(k) is not None}

    def array(self, length: int | None, *kinds: type) -> list[Any]:
        values: list[Any] = self.of(list)
        if length is not None and len(values) != length:
            raise self.error(f"expected {length} values, but found {len(values)}.")
        if not set(map(type, values)) <= set(kinds):
            for node in self.each():
                node.of(*kinds)
        return values

    def numbers(self, length: int | None) -> Floats:
        spelled = [_NOT_FINITE[v] if v in (None, "Inf", "-Inf") else v for v in self.of(list)]
        try:
            return np.array(_Node(spelled, self.path, self.place).array(length, float, int), float)
        except OverflowError:
            raise self.error("a number is too large for a double.") from None

    def matrix(self, width: int) -> Floats:
        return np.array([row.numbers(width) for row in self.each()]).reshape(-1, width)


def is_reference(path: Path) -> bool:
    """By how it begins, so that one that is damaged further on still counts."""
    with suppress(OSError), path.open("rb") as file:
        return f'"{KIND}"'.encode() in file.read(1000)
    return False


@checked
def read_reference(path: str | Path) -> Reference:
    """Read a reference file that `record` wrote. It needs no R.

    Args:
        path: The reference's JSON file.

    Returns:
        A `Reference`, which `compare` takes. Its `tables` are R's tables by name.

    Examples:
        >>> import rparity as rp
        >>> fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
        >>> reference = rp.record({"model": fit}, "fuel.json")
        >>> table = rp.read_reference("fuel.json").tables["model.coefficients"]
        >>> table[["term", "estimate"]].round(3)
                  term  estimate
        0  (Intercept)    37.285
        1           wt    -5.344
    """
    path = user_path(path)
    top = _Node(_parsed(path), path)
    if not isinstance(top.value, dict) or top.value.get("format") != KIND:
        raise InputError(
            f'{path} is JSON, but not a reference: it lacks "format": "{KIND}" at the top. '
            "`rparity record` writes one."
        )
    version = top["version"].of(int)
    if version > VERSION:
        raise InputError(
            f"{path}, at /version: the reference is of format {version}, and this rparity reads "
            f"up to format {VERSION}. Upgrade rparity."
        )
    if version < 1:
        raise top["version"].error(f"there is no format {version}.")
    return Reference(
        {name: _read_step(step) for name, step in top["steps"].items()},
        top["versions"].fields(_VERSIONS),
        top["options"].fields(_OPTIONS),
        top["script"].of(str),
        tuple(top.get("fingerprints", []).array(None, str)),
    )


def _parsed(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
        return json.loads(text)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None
    except json.JSONDecodeError as error:
        begun = KIND in text[:100]
        what = "is cut short or damaged. Record it again" if begun else "is not a JSON reference"
        raise InputError(
            f"{path}, line {error.lineno}, column {error.colno}: {error.msg.removesuffix(' at')}. "
            f"The file {what}."
        ) from None
    except UnicodeDecodeError as error:
        message = "this is not UTF-8 text, so the file is damaged or is not a reference"
        raise InputError(f"{path}, byte {error.start}: {message}.") from None
    except (RecursionError, ValueError):
        raise InputError(f"{path} is JSON of a depth or size that no reference has.") from None


def _read_step(node: _Node) -> Step:
    for _, level in node.get("reference_levels", {}).items():
        level.of(str)
    draws = node.get("draws", None)
    return Step(
        {name: _read_table(table) for name, table in node["tables"].items()},
        node.fields(_ABOUT),
        node.get("model", {}).fields(_MODEL),
        tuple(node["warnings"].array(None, str)),
        node.get("text", None).of(str, _NULL),
        None if draws.value is None else _read_columns(draws),
    )


def _read_columns(node: _Node) -> pd.DataFrame:
    rows = node["rows"].of(int)
    columns: dict[str, Any] = {}
    for name, column in node["columns"].items():
        kind = node["types"][name]
        if kind.value == "number":
            columns[name] = column.numbers(rows)
        elif kind.value == "logical":
            columns[name] = pd.array(column.array(rows, bool, _NULL), dtype="boolean")
        elif kind.value == "text":
            columns[name] = pd.Series(column.array(rows, str, _NULL), dtype=object)
        else:
            raise kind.error(f'expected "number", "logical" or "text", but found {kind.value!r}.')
    for name in node["types"].of(dict).keys() - columns.keys():
        raise node["columns"].error(f"`{name}` is missing.")
    return pd.DataFrame(columns)


def _read_table(node: _Node) -> Table:
    values = _read_columns(node)
    numeric = numbers_of(values)

    def arrays(parent: _Node) -> dict[str, Floats]:
        return {n: part.numbers(len(values)) for n, part in parent.items() if n in values}

    for key in node["keys"].each():
        if key.of(str) not in values:
            raise key.error(f"the table has no column {key.value!r}.")
    spreads = [part for _, part in node.get("spread", {}).items()]
    for part in [node["tolerance"][name] for name in numeric] + spreads:
        if not np.all((found := part.numbers(len(values))) >= 0) or np.isinf(found).any():
            raise part.error("each value must be a finite number of at least 0.")
    level = node.get("level", None)
    if level.of(float, _NULL) is not None and not 0 < level.value < 1:
        raise level.error("a confidence level lies between 0 and 1.")
    return Table(
        values,
        tuple(node["keys"].value),
        node["query"].of(str),
        arrays(node["tolerance"]),
        node["repeatable_to"].of(float),
        arrays(node.get("spread", {})),
        level.value,
        node.get("exponentiated", False).of(bool),
        {name: arrays(other) for name, other in node.get("alternatives", {}).items()},
        tuple(_read_solutions(each, len(values)) for each in node.get("solutions", []).each()),
        node["widths"].matrix(len(values)) if node.get("widths", None).value else None,
    )


def _read_solutions(node: _Node, n_rows: int) -> Solutions:
    rows = node["rows"].array(None, int)
    if not rows or not all(0 <= row < n_rows for row in rows) or not node["directions"].value:
        raise node.error("the solutions do not fit the table's rows.")
    directions = node["directions"].matrix(len(rows))
    normals = node["normals"].matrix(len(directions))
    bounds = node["bounds"].numbers(len(normals))
    return Solutions(np.array(rows), node["loss"].of(float), directions, normals, bounds)
