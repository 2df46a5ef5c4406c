"""A user's call of any R function: its R text, and the table that it is given."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from rparity.base.checks import checked
from rparity.data import Snapshot, Source
from rparity.errors import DataError, InputError, suggestion
from rparity.runtime import added
from rparity.runtime.jobs import run
from rparity.runtime.sessions import attaching
from rparity.script import Code, Script, rcode


class RText(NamedTuple):
    """R code among the arguments of `r_model` or `r_test`."""

    code: str

    def __repr__(self) -> str:
        return f"r({self.code!r})"


@checked
def r(code: str) -> RText:
    """Mark an argument of `r_model` or `r_test` as R code, such as a formula or a family.

    The code runs with your own rights on this machine: never pass text that you do not trust.

    Args:
        code: One R expression, such as "~ 1 | g".

    Returns:
        The marked text. A plain `str` always reaches R as a string.

    Examples:
        >>> import rparity as rp
        >>> rp.r("~ 1 | g")
        r('~ 1 | g')
    """
    return RText(code)


def as_code(value: Any, texts: list[str], parsed: Iterable[str] = ()) -> Any:
    """A value for `rcode`. Its R text is added to `texts`, and replaced by what R `parsed`."""
    if isinstance(value, RText):
        texts.append(value.code)
        return Code([*parsed][len(texts) - 1] if parsed else "")
    if isinstance(value, Mapping):
        return {str(name): as_code(each, texts, parsed) for name, each in value.items()}
    if isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim == 1
    ):
        items = [as_code(each, texts, parsed) for each in value]
        return [Code("NA") if each == "NULL" and isinstance(each, Code) else each for each in items]
    if not isinstance(value, str | float | int | np.number | np.bool_ | None):
        raise InputError(
            f"An argument cannot be of type {type(value).__name__}. Make a column part of `data`, "
            'and name it as r("w"). Write any other R object with r().'
        )
    return Code("NULL") if value is None else value


class Call(NamedTuple):
    """`sides` has the text of each side of the formula, and `symbols` the columns that it names.

    `columns` are all that the formula or an argument names.
    """

    attaching: str
    formula: Code
    arguments: dict[str, Any]
    takes_formula: bool
    is_formula_first: bool
    sides: list[str]
    symbols: list[list[str]]
    columns: tuple[str, ...]
    frame: Snapshot
    warnings: tuple[str, ...]

    def of(self, function: str) -> Code:
        first = [self.formula] * self.is_formula_first
        named = {} if first else {"formula": self.formula}
        return rcode.call(function, *first, data=Code("dat"), **named, **self.arguments)


def read_call(
    function: str, formula: str, source: Source, arguments: Mapping[str, Any], seed: int
) -> Call:
    if not (named := re.fullmatch(rf"({added.NAME})::([A-Za-z.][\w.]*)", function, re.ASCII)):
        raise InputError(
            f"Name the R function with its package, as 'stats::nls', not {function!r}."
        )
    if not len(source):
        raise DataError("`data` has no rows.")
    line, texts = attaching(named[1]), [formula]
    as_code(arguments, texts)
    found = run(Script(line), rcode.call("read_call", *named.groups(), texts)).value
    if "known" in found:
        advice = suggestion(named[2], found["known"])
        raise InputError(f"The R package {named[1]} has no function {named[2]!r}. {advice}")
    formals, given, warnings = list(found["formals"]), {}, []
    for name, value in as_code(arguments, [formula], list(found["texts"])).items():
        dotted = [each for each in formals if each.replace(".", "_") == name]
        own = name if name in formals or not dotted else dotted[0]
        if own in given or own in ("formula", "data"):
            raise InputError(f"`{own}` is given twice.")
        if own not in formals and "..." in formals:
            advice = suggestion(name, formals)
            warnings.append(f"{function} has no argument `{name}`, and may ignore it. {advice}")
        given[own] = value
    symbols = [list(each) for each in found["symbols"]]
    words = {*(name for each in symbols for name in each), *_strings(arguments)}
    columns = tuple(name for name in source.names if name in words or "." in words)
    sides = list(found["sides"])
    return Call(
        line,
        Code(found["texts"][0]),
        given | ({"seed": seed} if "seed" in formals else {}),
        "formula" in formals or bool(found["has_formula_method"][0]) or "data" in formals,
        "formula" not in formals[1:] or bool(found["has_formula_method"][0]),
        sides,
        [[name for name in each if name in source] for each in symbols[: len(sides)]],
        columns,
        _whole_table(source, columns),
        tuple(warnings),
    )


def _strings(arguments: Mapping[str, Any]) -> Iterable[str]:
    listed = (value if isinstance(value, list | tuple) else [value] for value in arguments.values())
    return (each for values in listed for each in values if isinstance(each, str))


def _whole_table(source: Source, named: Iterable[str]) -> Snapshot:
    """A function may read columns that nothing names, as plm takes the first two for its index."""
    columns = {name: source.column(name, "data") for name in named}
    for name in (name for name in source.names if name and name not in columns):
        with suppress(DataError):  # A column that R cannot hold.
            columns[name] = source.column(name, "data")
    return Snapshot(tuple(columns[name] for name in source.names if name in columns), len(source))
