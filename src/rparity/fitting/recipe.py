"""The call that made a fit, by which it is fitted again."""

import copy
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from rparity.errors import InputError

_NOT_OPTIONS = ("formula", "model", "data")


class Recipe(NamedTuple):
    """The public function that made a fit, and its arguments other than the formula and data."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], given: Mapping[str, Any]) -> "Recipe":
        """`given` is `locals()` on the function's first line."""
        if given.get("fast") and not given["repair"]:
            raise InputError(
                "repair=False gives the digits of R's default call, and fast=True takes another "
                "route to the maximum. Give only one of them."
            )
        if given.get("fast") and given.get("start") is not None:
            raise InputError("fast=True finds its own starting values. Leave it or `start` out.")
        kept = {name: value for name, value in given.items() if name not in _NOT_OPTIONS}
        return cls(function, copy.deepcopy(kept))
