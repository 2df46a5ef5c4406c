"""The one renderer of R text. A plain `str` is always a string literal; only `Code` is code."""

import math
import numbers
import re
from collections.abc import Iterable, Mapping

import numpy as np

from rparity.base.checks import check_text
from rparity.errors import InputError

_SYNTACTIC = re.compile(r"(?:[A-Za-z]|\.[A-Za-z_])[A-Za-z0-9._]*", re.ASCII)
_RESERVED = frozenset(
    {"if", "else", "repeat", "while", "function", "for", "in", "next", "break", "TRUE", "FALSE"}
    | {"NULL", "Inf", "NaN", "NA", "NA_integer_", "NA_real_", "NA_character_", "NA_complex_"}
)


class Code(str):
    """R text that rparity wrote, or rebuilt from a checked parse tree."""

    __slots__ = ()


class Seeded(Code):
    """Code that draws random numbers: a call of `set.seed`, or one with the argument `seed`."""

    seed: int


def seed_in(parts: Iterable[object]) -> int | None:
    return next((part.seed for part in parts if isinstance(part, Seeded)), None)


def _code(text: str, seed: object) -> Code:
    if not isinstance(seed, numbers.Integral):
        return Code(text)
    seeded = Seeded(text)
    seeded.seed = int(seed)
    return seeded


def literal(value: object) -> Code:
    """A Python value in R: a mapping is a named list, and any other collection a vector."""
    if isinstance(value, Code):
        return value
    if value is None:
        return Code("NULL")
    if isinstance(value, str):
        return Code(_quote(value, '"'))
    if isinstance(value, bool | np.bool_):
        return Code("TRUE" if value else "FALSE")
    if isinstance(value, numbers.Real):
        return Code(_argument_number(float(value)))
    if isinstance(value, Mapping):
        return Code(f"list({', '.join(f'{name(k)} = {literal(v)}' for k, v in value.items())})")
    if isinstance(value, Iterable):
        return Code(f"c({', '.join(map(literal, value))})")
    raise TypeError(f"{type(value).__name__} has no R literal")


def exact_number(value: float) -> str:
    """Text that R reads back to the same bits; it misrounds a few of the shortest spellings."""
    if math.isfinite(value):
        return f"{value:.17g}"
    return "NA" if math.isnan(value) else "Inf" if value > 0 else "-Inf"


def _argument_number(value: float) -> str:
    """A number that a person could have typed is passed as typed, to mean what it does in R."""
    typed = f"{value:.15g}"
    return typed if math.isfinite(value) and float(typed) == value else exact_number(value)


def name(text: str) -> Code:
    """A column's or an argument's name as an R symbol."""
    if not text or len(text.encode(errors="replace")) > 1000:
        raise InputError(f"R needs a name of 1 to 1,000 bytes, and {text[:30]!r} is not one.")
    plain = _SYNTACTIC.fullmatch(text) and text not in _RESERVED
    return Code(text if plain else _quote(text, "`"))


def call(function: str, /, *arguments: object, **named: object) -> Code:
    """`function(arguments)`. A named argument that is None is left to R's default."""
    parts = [literal(argument) for argument in arguments]
    parts += [Code(f"{name(k)} = {literal(v)}") for k, v in named.items() if v is not None]
    own = arguments[0] if function == "set.seed" else named.get("seed")
    inner = seed_in((*arguments, *named.values()))
    return _code(f"{function}({', '.join(parts)})", own if inner is None else inner)


def assign(target: str, value: object) -> Code:
    return _code(f"{target} <- {literal(value)}", seed_in([value]))


def _quote(text: str, mark: str) -> str:
    check_text(text)
    text = text.replace("\\", "\\\\").replace(mark, "\\" + mark)
    if not text.isprintable():
        # Bytes, because R takes no \u escape between backticks.
        text = "".join(
            c if c.isprintable() else "".join(f"\\x{byte:02x}" for byte in c.encode()) for c in text
        )
    return f"{mark}{text}{mark}"
