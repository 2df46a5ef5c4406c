"""Steps that make a table for a paper, sentences or a plot."""

import typing
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import rparity
from rparity.base.checks import options_of
from rparity.reporting.exhibits import Exhibit, PlotFormat, TableFormat, exhibit
from rparity.requests.catalog import Signature

_TABLES = ("model_table", "table_one", "correlation_table", "paper_table")


def functions() -> dict[str, Any]:
    plots = (name for name in rparity.__all__ if name.startswith("plot_"))
    return {name: getattr(rparity, name) for name in (*_TABLES, "apa", *plots)}


def usual_formats(called: str) -> list[str]:
    return ["html", "tex"] if called in _TABLES else ["txt"] if called == "apa" else ["png"]


def signature_of(called: str) -> Signature:
    """The function's own keys, with `formats` in place of `ax`."""
    own = Signature.of(functions()[called])
    own = own._replace(parameters={n: p for n, p in own.parameters.items() if n != "ax"})
    formats = Sequence[TableFormat] if called in _TABLES else Sequence[PlotFormat]
    return own.offering(Exhibit, **{} if called == "apa" else {"formats": formats})


def taken_by_name(signature: Signature) -> Any:
    """What the function takes several of, as a mapping of names to fits or curves; else None."""
    options = options_of(signature.hints[next(iter(signature.parameters))])
    mappings = (option for option in options if typing.get_origin(option) is Mapping)
    return next((typing.get_args(mapping)[1] for mapping in mappings), None)


def make(function: Callable[..., Any], formats: Sequence[str], *of: Any, **named: Any) -> Exhibit:
    return exhibit(lambda: function(*of, **named), formats)
