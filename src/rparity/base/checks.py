"""Holds the arguments of a public function to its annotations, so that each is declared once."""

import functools
import inspect
import math
import numbers
import re
import reprlib
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Literal, ParamSpec, TypeVar

import numpy as np

import rparity
from rparity.base.name_hints import ArgumentError, for_argument
from rparity.base.progress import working
from rparity.errors import InputError, either, warning_once

_P = ParamSpec("_P")
_T = TypeVar("_T")
_PLAIN: dict[object, str] = {
    bool: "True or False",
    int: "a whole number",
    float: "a finite number",
    str: "text",
    type(None): "None",
}


@dataclass(frozen=True)
class Range:
    """Bounds on a number, for `Annotated`. They are excluded unless `closed`."""

    low: float
    high: float = math.inf
    closed: bool = False

    def holds(self, value: float) -> bool:
        if self.low == math.inf:
            return isinstance(value, float) and value == math.inf
        return self.low <= value <= self.high if self.closed else self.low < value < self.high

    def __str__(self) -> str:
        if self.high == math.inf:
            return f"of at least {self.low}" if self.closed else f"above {self.low}"
        if self.closed:
            return f"from {self.low} to {self.high}"
        return f"strictly between {self.low} and {self.high}"


Proportion = Annotated[float, Range(0, 1)]
Probability = Annotated[float, Range(0, 1, closed=True)]
Positive = Annotated[float, Range(0)]
Infinite = Annotated[Any, Range(math.inf, closed=True)]
Count = Annotated[int, Range(1, 2**31 - 1, closed=True)]
Seed = Annotated[int, Range(1 - 2**31, 2**31 - 1, closed=True)]
LATER = object()
"""For `check_call`: an argument that is not known yet."""


def checked(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """Raise `InputError`, naming the argument, when a call does not fit the annotations.

    Where a follow-up is given its own `repair`, it gets its fits as they are under that.
    """

    defaults = function.__kwdefaults__ or {}
    is_follow_up = defaults.get("repair", True) is None

    @functools.wraps(function)
    def checking(*args: _P.args, **kwargs: _P.kwargs) -> _T:
        _check_values(function, args, kwargs)
        may_hurry = "fast" in defaults and not kwargs.get("fast") and kwargs.get("repair", True)
        label = function.__name__ + " (fast=True is quicker)" * bool(may_hurry)
        with working(label), warning_once():
            if is_follow_up and (repair := kwargs.get("repair")) is not None:
                named = {name: _under(value, repair) for name, value in kwargs.items()}
                return function(*(_under(value, repair) for value in args), **named)
            return function(*args, **kwargs)

    return checking


def runs_code(function: _T) -> _T:
    """Marks a function for programs alone: no request, command or saved fit can name it."""
    vars(function)["runs_code"] = True
    return function


def _under(value: Any, repair: object) -> Any:
    return value.handle.under(bool(repair)) if hasattr(type(value), "handle") else value


def check_call(function: Callable[..., Any], /, *args: object, **kwargs: object) -> None:
    """Check a call that will be made later, the names of its arguments included."""
    _check_values(function, args, kwargs)
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError as error:
        raise InputError(f"{function.__name__}: {error}.") from None


@functools.cache
def _declaration(function: Callable[..., Any]) -> tuple[dict[str, Any], inspect.FullArgSpec]:
    hints = typing.get_type_hints(function, include_extras=True)
    return hints, inspect.getfullargspec(inspect.unwrap(function))


def _check_values(
    function: Callable[..., Any], args: Sequence[object], kwargs: Mapping[str, object]
) -> None:
    hints, takes = _declaration(function)
    known = [name for name in takes.args + takes.kwonlyargs if name != "self"]
    for name in (name for name in kwargs if not takes.varkw and name not in known):
        raise ArgumentError(f"{function.__name__} takes no `{name}`. {for_argument(name, known)}")
    names = takes.args + [takes.varargs or ""] * (len(args) - len(takes.args))
    for name, value in (*zip(names, args, strict=False), *kwargs.items()):
        if name in hints and value is not LATER and not fits(value, hints[name]):
            subject = "this" if name == "self" else f"`{name}`"
            fault = f"{subject} must be {describe(hints[name])}, but is {_found(value)}."
            for mark in _marks(hints[name]) if hasattr(value, "declaration") else ():
                fault = mark.refusal(value, fault) if hasattr(mark, "refusal") else fault
            raise InputError(f"{function.__name__}: {fault}")


def _marks(hint: Any) -> list[Any]:
    """The conditions in an annotation: a `Range`, or a capability of a model."""
    marks = (mark for option in options_of(hint) for mark in getattr(option, "__metadata__", ()))
    return [mark for mark in marks if hasattr(mark, "holds")]


def fits(value: object, hint: Any) -> bool:
    if hint is Any:
        return True
    if hint is bool:
        return isinstance(value, bool | np.bool_)
    if hint is int or hint is float:
        kind = numbers.Integral if hint is int else numbers.Real
        is_number = isinstance(value, kind) and not isinstance(value, bool)
        return is_number and abs(typing.cast(float, value)) < math.inf
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is None:
        return isinstance(value, hint)
    if origin is Annotated:
        return fits(value, parts[0]) and all(mark.holds(value) for mark in _marks(hint))
    if origin is Literal:
        return any(fits(value, type(option)) and value == option for option in parts)
    if origin is typing.Union or origin is types.UnionType:
        return any(fits(value, part) for part in parts)
    if origin is Sequence:
        is_list = isinstance(value, list | tuple | range) or np.ndim(value) == 1  # type: ignore[arg-type]
        return is_list and all(fits(item, parts[0]) for item in typing.cast(Any, value))
    if origin is Mapping:
        return isinstance(value, Mapping) and all(
            fits(key, parts[0]) and fits(item, parts[1]) for key, item in value.items()
        )
    return isinstance(value, origin)


def may_fit(kind: type, hint: Any) -> bool:
    """Whether a result of this class can fit the annotation."""
    return any(
        isinstance(base := bare(option), type)
        and issubclass(kind, base)
        and all(mark.holds(kind) for mark in _marks(option))
        for option in options_of(hint)
    )


def bare(hint: Any) -> Any:
    return hint.__origin__ if typing.get_origin(hint) is Annotated else hint


def options_of(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or else the annotation alone."""
    is_union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if is_union else (hint,)


def describe(hint: Any) -> str:
    """An annotation in words."""
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if _is_result(hint):
        return _results(lambda kind: may_fit(kind, hint)) or f"of type {bare(hint).__name__}"
    if hint == Infinite:
        return "inf"
    if origin is Annotated:
        return " ".join([describe(parts[0]), *map(str, _marks(hint))])
    if origin is Literal:
        return ("one of " if len(parts) > 1 else "") + ", ".join(map(repr, parts))
    if origin is typing.Union or origin is types.UnionType:
        results = _results(lambda kind: rparity.Result in kind.__mro__ and may_fit(kind, hint))
        named = (results if results and _is_result(part) else describe(part) for part in parts)
        return " or ".join(dict.fromkeys(named))
    if origin is Sequence:
        return f"a list (each {describe(parts[0])})"
    if origin is Mapping:
        return f"a mapping (each value {describe(parts[1])})"
    return _PLAIN.get(hint) or f"of type {(origin or hint).__name__}"


def _is_result(hint: Any) -> bool:
    return isinstance(bare(hint), type) and rparity.Result in bare(hint).__mro__


def _results(is_meant: Callable[[Any], bool]) -> str:
    """Classes of results in words: by the functions that give them."""
    names, models = makers(is_meant), models_that(lambda _: True)
    if set(names) >= set(models):
        return "a fit" if names == models else "a result"
    return f"a {'fit' if set(names) <= set(models) else 'result'} of {either(names)}" * bool(names)


def makers(is_meant: Callable[[Any], bool]) -> list[str]:
    """The public functions that return a class for which `is_meant` holds."""
    public = {name: getattr(rparity, name) for name in sorted(rparity.__all__)}
    found = [
        name
        for name, function in public.items()
        if inspect.isfunction(function)
        for kinds in [options_of(function.__annotations__.get("return"))]
        if any(
            isinstance(kind, type) and kind is not rparity.Fit and is_meant(kind) for kind in kinds
        )
    ]
    return [name for name in found if not hasattr(public[name], "runs_code")] or found


def models_that(holds: Callable[[Any], bool]) -> list[str]:
    """The models' functions, by a test of their `Declaration`."""
    return makers(lambda kind: hasattr(kind, "declaration") and holds(kind.declaration))


def as_list(names: str | Iterable[str] | None) -> list[str]:
    """For an argument that takes one name or several."""
    return [names] if isinstance(names, str) else [] if names is None else list(names)


def check_text(text: str) -> None:
    if not text.isprintable() and re.search("[\0\ud800-\udfff]", text):
        raise InputError(f"R cannot hold the text {text[:50]!r}: it has a NUL or is not Unicode.")


def _found(value: object) -> str:
    plain = value is None or isinstance(value, str | numbers.Real | list | tuple | dict)
    return reprlib.repr(value) if plain else describe(type(value))
