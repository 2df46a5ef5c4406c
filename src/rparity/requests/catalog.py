"""What a step may call: the public functions and methods, as their own signatures declare them."""

import functools
import inspect
import typing
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

import rparity
from rparity.analyses.classifiers.split import Split
from rparity.base.checks import options_of
from rparity.fitting import Fit
from rparity.results import Result


class Signature(NamedTuple):
    parameters: dict[str, inspect.Parameter]
    hints: dict[str, Any]
    returns: Any

    @classmethod
    @functools.cache
    def of(cls, function: Callable[..., Any]) -> "Signature":
        hints = typing.get_type_hints(function, include_extras=True)
        return cls(dict(inspect.signature(function).parameters), hints, hints.get("return"))

    def keys(self, after: int = 0) -> list[str]:
        """The arguments that can be named, once the first `after` are given by position."""
        named = [p.name for p in self.parameters.values() if p.kind != p.VAR_POSITIONAL]
        return [
            name
            for at, name in enumerate(named)
            if at >= after or self.parameters[name].kind == inspect.Parameter.KEYWORD_ONLY
        ]

    def offering(self, returns: Any, **hints: Any) -> "Signature":
        """With further arguments, which may be left out."""
        keyword = inspect.Parameter.KEYWORD_ONLY
        added = {name: inspect.Parameter(name, keyword, default=None) for name in hints}
        return Signature(self.parameters | added, self.hints | hints, returns)

    def is_required(self, name: str) -> bool:
        return self.parameters[name].default is inspect.Parameter.empty


def _returns(function: object, kinds: tuple[type, ...]) -> bool:
    if not inspect.isfunction(function):
        return False
    returned = Signature.of(function).returns
    return returned is typing.Self or any(
        isinstance(option, type) and issubclass(option, kinds) for option in options_of(returned)
    )


def functions(returning: tuple[type, ...] = (pd.DataFrame, Result, Split)) -> dict[str, Any]:
    public = {name: getattr(rparity, name) for name in rparity.__all__}
    public = {name: value for name, value in public.items() if not hasattr(value, "runs_code")}
    del public["citation"]  # The report has it.
    del public["read_data"]  # A request reads files through its `data` keys,
    del public["fit_many"]  # and fits many models through `by` and a list of formulas.
    return {name: value for name, value in public.items() if _returns(value, returning)}


def data_keys() -> Signature:
    """What a request may say of its data: the arguments of `read_data`, or a `dataset`."""
    return Signature.of(rparity.read_data).offering(pd.DataFrame, path=Path, dataset=str)


def models() -> dict[str, Any]:
    """Those that take a formula, or a model's text, and a table."""
    fitters = functions(returning=(Fit,)).items()
    return {name: f for name, f in fitters if Signature.of(f).keys()[1:2] == ["data"]}


def methods(
    kind: type, returning: tuple[type, ...] = (pd.DataFrame, Result, str)
) -> dict[str, Any]:
    if not issubclass(kind, Result):
        return {}
    public = {name: getattr(kind, name) for name in dir(kind) if not name.startswith("_")}
    del public["r_code"]  # Every run writes its R code.
    return {name: f for name, f in public.items() if _returns(f, returning)}


def parts(kind: type) -> dict[str, Any]:
    """What `step.part` may name, with its type: `split.train`, `elimination.fit`."""
    hints = typing.get_type_hints(kind) if issubclass(kind, Result | tuple) else {}
    return {
        name: hint
        for name, hint in hints.items()
        if name[0] != "_" and isinstance(hint, type) and issubclass(hint, Result | pd.DataFrame)
    }
