"""The type of each part of an expression, found from its columns without R."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from rparity.data import Column, Source
from rparity.data.snapshot import Kind
from rparity.formula import syntax
from rparity.formula.syntax import Node

Type = Kind | Literal["days", "missing", "unknown"]
"""`days` is a difference of dates. R picks the unit of any other difference by its size."""

MOMENTS = ("date", "datetime")
CONVERSIONS = frozenset({"as.numeric", "as.integer", "as.double"})
_KEEP_TYPE = frozenset(
    {"(", "I", "abs", "round", "floor", "ceiling", "trunc", "pmin", "pmax"}
    | {"mean", "median", "min", "max", "sum", "quantile"}
)
_TRUTHS = {"T": "TRUE", "F": "FALSE", "TRUE": "TRUE", "FALSE": "FALSE"}


class Value(NamedTuple):
    """A value that is written out, as R would spell it, and the position of its node."""

    type: Type
    spelling: str
    at: int


class Operand(NamedTuple):
    """A subtree, whose root is at position `at`. It has a value for each row, one, or several.

    `column` is the one whose labels or time zone it has; `values` are those that it writes out.
    """

    at: int
    type: Type
    size: Literal["rows", "one", "several"]
    column: Column | None = None
    values: tuple[Value, ...] = ()


def leaf(node: Node, at: int, source: Source) -> Operand:
    if node.kind == "symbol" and node.value in source:
        column = source.column(node.value)
        # A column with no value at all has no type either.
        return Operand(at, "unknown" if column.missing().all() else column.kind, "rows", column)
    if node.kind == "string":
        value = Value("text", node.value, at)
    elif node.value in _TRUTHS:
        value = Value("logical", _TRUTHS[node.value], at)
    elif node.kind == "symbol" or node.value == "NULL":
        return Operand(at, "number" if node.value == "pi" else "unknown", "one")
    elif node.value.startswith(("NA", "NaN")):
        value = Value("missing", "NA", at)
    else:
        value = Value("number", node.value.removesuffix("L"), at)
    return Operand(at, value.type, "one", values=(value,))


def result(function: str, at: int, parts: Sequence[Operand]) -> Operand:
    """What the function gives for these arguments."""
    if not parts:
        return Operand(at, "unknown", "one")
    first, sizes = parts[0], {part.size for part in parts}
    if function in ("(", "I"):
        return first._replace(at=at)
    values = tuple(value for part in parts for value in part.values)
    if function == "c":
        return Operand(at, _shared(parts), "several" if parts[1:] else first.size, None, values)
    if function == ":":
        return Operand(at, "number", "several", None, values)
    if function == "-" and len(parts) == 1 and first.type == "number":
        negated = tuple(
            value._replace(spelling=f"-{value.spelling}".removeprefix("--"))
            for value in first.values
        )
        return Operand(at, "number", first.size, None, negated)
    kind = _type_of(function, parts)
    labels_it = function in ("as.character", "as.factor") or (function, len(parts)) == ("factor", 1)
    is_new = function in ("factor", "ordered", "cut", "interaction", "ifelse", *syntax.LOGIC)
    keeps_column = labels_it or (kind == first.type and not is_new)
    column = first.column if keeps_column and first.type != "number" else None
    if function == "quantile":
        return Operand(at, kind, parts[1].size if parts[1:] else "several", column)
    if function in syntax.SUMMARIES:
        return Operand(at, kind, "one", column)
    size = "rows" if "rows" in sizes else "several" if "several" in sizes else "one"
    return Operand(at, kind, first.size if function == "%in%" else size, column)  # type: ignore[arg-type]


def _shared(parts: Sequence[Operand]) -> Type:
    types = {part.type for part in parts} - {"missing"}
    return types.pop() if len(types) == 1 else "unknown"


def _type_of(function: str, parts: Sequence[Operand]) -> Type:
    first, types = parts[0].type, {part.type for part in parts}
    if function in syntax.LOGIC:
        return "logical"
    if function in CONVERSIONS:
        return "number"
    if function == "as.character":
        return "text"
    if function in ("factor", "as.factor", "relevel", "interaction"):
        return "factor" if len(parts) == 1 and first != "ordered" else "unknown"
    if function == "ifelse":
        branches = _shared(parts[1:])
        return branches if branches in ("number", "logical", "text") else "unknown"
    if function in _KEEP_TYPE and first not in ("number", "logical"):
        return first
    if function not in syntax.ARITHMETIC | syntax.SUMMARIES or "unknown" in types:
        return "unknown"
    if function == "-" and len(parts) == 2 and types.issubset(MOMENTS):
        return "days" if types == {"date"} else "duration"
    if function == "/" and types.issubset(("duration", "days")):
        return "number"
    if function in ("+", "-", "*", "/"):
        times: tuple[Type, ...] = (*MOMENTS, "duration", "days")  # type: ignore[assignment]
        return next((kind for kind in times if kind in types), "number")
    return "number"
