"""`repair` has one route: a fit's script binds it, and whatever follows the fit obeys."""

import functools
from collections.abc import Callable
from typing import Any, ParamSpec, TypeVar

from rparity.base.checks import checked
from rparity.errors import Repair

_P = ParamSpec("_P")
_T = TypeVar("_T")


def repair_note(name: str, fault: str) -> str:
    """The warning of a repair, as R's `note_repair` words it."""
    return Repair(f"Repaired: {fault} Pass repair=False for R's raw answer.", [name])


def follow_up(function: Callable[_P, _T]) -> Callable[_P, _T]:
    """`checked`, for a function of fits. Given its own `repair`, it gets fits made under that."""

    @functools.wraps(function)
    def following(*args: Any, **kwargs: Any) -> _T:
        if (repair := kwargs.get("repair")) is not None:
            args = tuple(_under(value, repair) for value in args)
            kwargs = {name: _under(value, repair) for name, value in kwargs.items()}
        return function(*args, **kwargs)

    return checked(following)


def _under(value: Any, repair: bool) -> Any:
    return value._under(bool(repair)) if hasattr(type(value), "_under") else value
