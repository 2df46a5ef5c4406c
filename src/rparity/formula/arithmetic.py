"""Arithmetic that a user wrote, as R text that can compute nothing else."""

import ast
import math
import operator
from typing import Any

from rparity.script import Code

FUNCTIONS = ("exp", "log", "log10", "log2", "log1p", "expm1", "sqrt", "pnorm")
NUMBER = r"(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?(?![\d.])"
MOST_CHARACTERS = 2_000
ALLOWED = f"Use + - * / ^, brackets, and {', '.join(FUNCTIONS)}."

_NODES = (ast.Expression, ast.BinOp, ast.UnaryOp, ast.Constant, ast.Name, ast.Call, ast.Load)
_OPERATORS: dict[type, Any] = {
    ast.Add: operator.add, ast.Sub: operator.sub, ast.Mult: operator.mul, ast.Div: operator.truediv,
    ast.Pow: math.pow, ast.UAdd: operator.pos, ast.USub: operator.neg,
}  # fmt: skip


def arithmetic(text: str) -> Code | None:
    """`text` has only numbers, signs, functions and plain names, which Python reads as R does."""
    try:
        nodes = list(ast.walk(ast.parse(text.replace("^", "**"), mode="eval")))
    except (SyntaxError, RecursionError, MemoryError):
        return None
    calls = [node for node in nodes if isinstance(node, ast.Call)]
    if (
        not all(isinstance(node, (*_NODES, *_OPERATORS)) for node in nodes)
        or any(len(call.args) != 1 or ast.unparse(call.func) not in FUNCTIONS for call in calls)
        or "inf" in text
    ):
        return None
    return Code(text.replace("**", "^"))


def constant(text: str) -> float:
    """The value of arithmetic on numbers alone, or NaN if it has none."""

    def value(node: Any) -> float:
        if isinstance(node, ast.Constant):
            return float(node.value)  # type: ignore[arg-type]
        if isinstance(node, ast.Call):
            return float(getattr(math, ast.unparse(node.func))(value(node.args[0])))
        parts = [node.left, node.right] if isinstance(node, ast.BinOp) else [node.operand]
        return float(_OPERATORS[type(node.op)](*map(value, parts)))

    try:
        tree = arithmetic(text) and ast.parse(text.replace("^", "**"), mode="eval")
        return value(tree.body) if tree else math.nan
    except (ArithmeticError, AttributeError, RecursionError, ValueError):
        return math.nan
