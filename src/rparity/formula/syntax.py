"""R's parse tree of a formula's text, held to a list of pure functions."""

import math
import operator
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeVar

from rparity.base.checks import models_that
from rparity.errors import FormulaError, InputError, suggestion
from rparity.formula.grammar import Grammar, takers
from rparity.runtime.jobs import run
from rparity.script import rcode

_T = TypeVar("_T")

MOST_CHARACTERS = 100_000
MOST_BRACKETS = 49  # R's own parser stops here.
MOST_PIECES = 1_000

ARITHMETIC = frozenset(
    {"+", "-", "*", "/", "^", "%%", "%/%", "(", "I", "offset", "abs", "sign", "sqrt", "exp"}
    | {"expm1", "log", "log2", "log10", "log1p", "sin", "cos", "tan", "asin", "acos", "atan"}
    | {"sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "floor", "ceiling", "round", "trunc"}
    | {"signif", "pmin", "pmax", "plogis", "qlogis", "pnorm", "qnorm", "scale", "as.numeric"}
    | {"as.integer", "as.double"}
)
# `freeze` in newdata.R must know each function that learns from a whole column.
SUMMARIES = frozenset(
    {"mean", "median", "sd", "var", "min", "max", "sum", "quantile", "IQR", "mad"}
)
SPLINES = frozenset({"ns", "bs"})
LOGIC = frozenset({"<", "<=", ">", ">=", "==", "!=", "!", "&", "|", "%in%", "is.na", "as.logical"})
# Never a function that calls one named by its argument, as C(), ave() and sapply() do.
FUNCTIONS = (
    ARITHMETIC
    | SUMMARIES
    | SPLINES
    | LOGIC
    | {"splines::ns", "splines::bs", "poly", "cbind", "c", ":", "ifelse", "as.character"}
    | {"factor", "as.factor", "ordered", "relevel", "interaction", "cut"}
)
# The arguments that set a term's number of columns, by position and by name.
_SIZES = {
    "cut": {1: "breaks"},
    "poly": {1: "degree"},
    "ns": {1: "df"},
    "bs": {1: "df", 3: "degree"},
}
_ON_CONSTANTS: dict[str, Callable[..., float]] = {
    "(": float,
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,
    ":": lambda first, last: abs(last - first),
}
_RCS = ("call", "rcs")
_TIGHT = ("^", ":")
_HINTS = {
    "C": "Write factor(g), and choose its coding with `contrasts=`.",
    "Q": "Put an unusual column name between backticks.",
    "np.log": "Write log().",
    "rms::rcs": "Write rcs() alone, to be shown the same spline as ns().",
    "$": "Name the column alone; it is looked up in `data`.",
    "=": "Write `~` between the outcome and the predictors.",
    "~": "A formula has one `~`.",
}
_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`(?:[^`\\]|\\.)*`""", re.DOTALL)


class Node(NamedTuple):
    """One node of a tree that is held flat, in pre-order, so that nothing need recurse."""

    kind: str
    value: str
    argument: str = ""
    n_children: int = 0


def parse(text: str, grammar: Grammar) -> tuple[Node, ...]:
    """The checked tree of `text`, whose root is `~`."""
    _check_size(text)
    nodes = _parse_in_r(text)
    if nodes[0][:2] != ("call", "~"):
        raise FormulaError(f"{excerpt(text)} is not a formula. Write it as 'outcome ~ predictors'.")
    for node in (node for node in nodes[1:] if node[:2] != _RCS):
        _check_node(node, text, grammar)
    for at in (at for at, node in enumerate(nodes) if node[:2] == _RCS):
        raise FormulaError(_as_natural_spline(nodes, at))
    fold(nodes, _check_pieces)
    # An operator called as `+`(a, b) could bind otherwise once it stands between its operands.
    rendered = str(render(nodes))
    if rendered.replace(" ", "") != text.replace(" ", "") and _parse_in_r(rendered) != nodes:
        raise FormulaError(f"{excerpt(text)} calls an operator as a function. Write it in place.")
    return nodes


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 200 else f"{text[:200]}...")


def _check_size(text: str) -> None:
    if len(text) > MOST_CHARACTERS:
        raise FormulaError(
            f"The formula has {len(text):,} characters; the limit is {MOST_CHARACTERS:,}. "
            "Write `.` for all the other columns."
        )
    depth = 0
    for bracket in re.findall(r"[][(){}]", _QUOTED.sub("", text)):
        depth += 1 if bracket in "([{" else -1
        if depth > MOST_BRACKETS:
            raise FormulaError(f"The formula is over {MOST_BRACKETS} brackets deep, R's limit.")


def _parse_in_r(text: str) -> tuple[Node, ...]:
    try:
        kinds, values, arguments, counts = run(None, rcode.call("parse_tree", text)).value
    except InputError as error:
        raise FormulaError(f"R cannot read the formula {excerpt(text)}: {error}") from None
    return tuple(map(Node, kinds, values, arguments, counts.tolist()))


def _is_special(name: str, grammar: Grammar) -> bool:
    named = grammar.functions(of_terms=True) | grammar.functions(of_terms=False)
    return name in named or (name == "||" and grammar.bars)


def _check_node(node: Node, text: str, grammar: Grammar) -> None:
    if node.kind == "call" and (node.value in FUNCTIONS or _is_special(node.value, grammar)):
        return
    if node.kind == "call" and models_that(lambda other: _is_special(node.value, other.grammar)):
        advice = takers(lambda other: _is_special(node.value, other))
        raise FormulaError(f"This model's formula cannot call {node.value!r}. {advice}")
    if node.kind == "other" and not node.value:
        raise FormulaError(f"{excerpt(text)} has an empty argument or a value that is not data.")
    if node.kind in ("other", "call"):
        named = sorted(name for name in FUNCTIONS if name[0].isalpha())
        raise FormulaError(
            f"{excerpt(text)} calls {node.value!r}, which a formula may not: only arithmetic and "
            "some pure functions are allowed. Compute the column beforehand. "
            + _HINTS.get(node.value, suggestion(node.value, named))
        )


def _as_natural_spline(nodes: Sequence[Node], at: int) -> str:
    """The advice for rms::rcs, which puts its knots at Harrell's quantiles."""
    arguments, start = list[str](), at + 1
    while len(arguments) < nodes[at].n_children:
        end = subtree_end(nodes, start)
        arguments.append(render([nodes[start]._replace(argument=""), *nodes[start + 1 : end]]))
        start = end
    x, knots = [*arguments, *["x", "5"][len(arguments) :]][:2]
    if re.fullmatch(r"[3-9]|[1-9]\d", knots):
        k = int(knots)
        outer = 0.1 if k == 3 else 0.05 if k < 7 else 0.025
        places = [f"{outer + (1 - 2 * outer) * step / (k - 1):.6g}" for step in range(k)]
        form = f"quantile({x}, c({{}}), na.rm = TRUE)"
        caveat = " With under 100 rows or many ties, rms moves the outer knots."
    else:
        places, form, caveat = knots.removeprefix("c(").removesuffix(")").split(", "), "c({})", ""
    if len(places) < 3:
        return "rcs() is not available. A natural spline, ns(x, df), is the same kind of curve."
    inner, ends = (form.format(", ".join(p)) for p in (places[1:-1], [places[0], places[-1]]))
    return (
        f"rcs() is not available. Write ns({x}, knots = {inner}, Boundary.knots = {ends}), which "
        f"is the same restricted cubic spline with other coefficients.{caveat}"
    )


def _check_pieces(node: Node, parts: list[tuple[str, float]]) -> tuple[str, float]:
    """The node's name as an argument, and the number that it spells, or else NaN."""
    sizes = _SIZES.get(node.value.removeprefix("splines::"), {})
    for at, (name, size) in enumerate(parts):
        is_size = any(full.startswith(name) for full in sizes.values()) if name else at in sizes
        if is_size and size > MOST_PIECES:
            raise FormulaError(
                f"{node.value}() is asked for {size:,.0f} intervals, degrees or degrees of "
                f"freedom; the limit is {MOST_PIECES:,}. Ask for fewer."
            )
    with suppress(ArithmeticError, KeyError, TypeError, ValueError):
        if node.kind == "constant":
            return node.argument, float(node.value.removesuffix("L"))
        return node.argument, _ON_CONSTANTS[node.value](*(size for _, size in parts))
    return node.argument, math.nan


def fold(nodes: Sequence[Node], combine: Callable[[Node, list[_T]], _T]) -> _T:
    """Reduce a tree from its leaves up."""
    stack: list[_T] = []
    for node in reversed(nodes):
        children = [stack.pop() for _ in range(node.n_children)]
        stack.append(combine(node, children))
    return stack[0]


def subtree_end(nodes: Sequence[Node], start: int) -> int:
    end, open_nodes = start, 1
    while open_nodes:
        open_nodes += nodes[end].n_children - 1
        end += 1
    return end


def is_operator(node: Node) -> bool:
    return node.kind == "call" and not node.value[0].isalpha()


def _symbol(name: str) -> str:
    return name if name == "." else rcode.name(name)


def render(nodes: Sequence[Node], symbol: Callable[[str], str] = _symbol) -> rcode.Code:
    """R text for a checked tree. The tree holds its own brackets."""

    def text(node: Node, children: list[str]) -> str:
        prefix = f"{rcode.name(node.argument)} = " if node.argument else ""
        if node.kind == "symbol":
            return prefix + symbol(node.value)
        if node.kind != "call":
            return prefix + (rcode.literal(node.value) if node.kind == "string" else node.value)
        if node.value == "(":
            return f"{prefix}({', '.join(children)})"
        if not is_operator(node):
            return f"{prefix}{node.value}({', '.join(children)})"
        if len(children) == 1:
            return f"{prefix}{node.value}{children[0]}"
        return prefix + (node.value if node.value in _TIGHT else f" {node.value} ").join(children)

    return rcode.Code(fold(nodes, text))
