"""One step of a request, turned into a call."""

import inspect
import typing
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from rparity.base.checks import bare, describe, may_fit, options_of
from rparity.base.output import protect
from rparity.base.paths import user_path
from rparity.data import Frame
from rparity.errors import suggestion
from rparity.files import load_data
from rparity.files.names import Mentions
from rparity.fitting import Fit
from rparity.many import ManyFits, Model, fit_many
from rparity.parallel.executors import Jobs
from rparity.reporting.exhibits import Exhibit
from rparity.requests import catalog, presenting
from rparity.requests.catalog import Signature
from rparity.requests.document import Entries, error_at, read_as, texts_under
from rparity.results import Result

Cell = str | bool | float | None

ON_READING: ContextVar[Callable[[Path], object] | None] = ContextVar("on_reading", default=None)
"""Is told of each data file that a request is about to read, once."""


class Pending(NamedTuple):
    """Stands for a result while a request is only being checked. `kind` is None if unknown."""

    kind: type | None
    each: type | None = None
    """For many fits, the class of each."""
    formats: Sequence[str] = ()
    """For a table, sentences or a plot, the endings of its files."""


class Call(NamedTuple):
    function: Callable[..., Any]
    positional: list[Any]
    named: dict[str, Any]
    result: Pending

    def run(self) -> Any:
        """The warnings and notes from reading the step's data are shown with its result."""
        frames = (value for value in self.named.values() if isinstance(value, pd.DataFrame))
        notes = [note for frame in frames for note in frame.attrs.get("warnings", ())]
        result = self.function(*self.positional, **self.named)
        if notes and isinstance(result, Result | Exhibit):
            return replace(result, warnings=(*notes, *result.warnings))
        if notes and isinstance(result, pd.DataFrame):
            result.attrs["warnings"] = [*notes, *result.attrs.get("warnings", ())]
        return result


@dataclass
class Scope:
    """What steps can refer to. While `checking`, nothing is read or computed."""

    request: Entries
    folder: Path
    checking: bool
    values: dict[str, Any] = field(default_factory=dict)
    data: Any = None
    files_read: dict[Path, str] = field(default_factory=dict)
    """Each file, with its path as the request spells it."""

    def frame(self, node: Node) -> Any:
        """A step's name, a `path` or `dataset`, or columns written out under `columns`."""
        if isinstance(node, ScalarNode):
            return self.reference(node, pd.DataFrame)
        entries = Entries(node, "The data")
        if "columns" in entries:
            entries.allow(["columns"])
            columns = read_as(entries["columns"], Mapping[str, Sequence[Cell]], "columns")
            if len({len(values) for values in columns.values()}) != 1:
                raise error_at(entries["columns"], "The columns must be of one length.")
            return pd.DataFrame(columns)
        named = self.arguments(entries, catalog.data_keys(), also=["columns"])
        if ("path" in named) == ("dataset" in named):
            raise error_at(node, "The data need one of `path`, `dataset` and `columns`.")
        if self.checking:
            return Pending(pd.DataFrame)
        return load_data(mentions=_mentions(self.request), **named)

    def reference(self, node: Node, wanted: Any = object) -> Any:
        name, dot, part = read_as(node, str, "of").partition(".")
        if name not in self.values:
            raise error_at(
                node, f"No earlier step is called {name!r}. {suggestion(name, self.values)}"
            )
        value = self.values[name]
        if dot and (kind := kind_of(value)):
            known = catalog.parts(kind)
            if part not in known:
                raise error_at(node, f"{name!r} has no part {part!r}. {suggestion(part, known)}")
            value = pending(known[part]) if self.checking else getattr(value, part)
        kind = kind_of(value)
        if kind and not may_fit(kind, wanted):
            parts = [f"{name}.{part}" for part in catalog.parts(kind)]
            raise error_at(
                node,
                f"{node.value!r} is {describe(kind)}, but this must be {describe(wanted)}."
                + (f" Its parts are {' and '.join(parts)}." if parts else ""),
            )
        return value

    def arguments(
        self, entries: Entries, signature: Signature, after: int = 0, also: Sequence[str] = ()
    ) -> dict[str, Any]:
        keys = signature.keys(after)
        entries.allow([*also, *keys])
        named = {
            key: read_as(entries[key], signature.hints[key], key, self._special)
            for key in keys
            if key in entries
        }
        # A follow-up of a fit takes other rows only when the step names them.
        wants_data = "data" in keys and (not after or signature.is_required("data"))
        if wants_data and "data" not in named and self.data is not None:
            named["data"] = self.data
        for key in keys:
            if key not in named and signature.is_required(key):
                entries.require(key)
        return named

    def _file(self, spelled: str) -> Path:
        path = user_path(spelled, self.folder)
        if not self.checking and path not in self.files_read:
            protect(path)
            if announce := ON_READING.get():
                announce(path)
        self.files_read.setdefault(path, spelled)
        return path

    def _model(self, entries: Entries) -> Model:
        fitters = catalog.functions(returning=(Fit,)).items()
        offered = {name: f for name, f in fitters if "formula" in Signature.of(f).parameters}
        function = _look_up(read_as(entries.require("call"), str, "call"), offered, entries)
        options = self.arguments(entries, Signature.of(function), 2, also=["call", "formula"])
        return Model(function, read_as(entries.require("formula"), str, "formula"), **options)

    def _special(self, node: Node, hint: Any) -> Any:
        if hint == Frame:
            return self.frame(node)
        if hint is Path and isinstance(node, ScalarNode):
            return self._file(node.value)
        if hint is Model:
            return self._model(Entries(node, "`model`, as in {call: lm, formula: y ~ x},"))
        is_result = isinstance(bare(hint), type) and issubclass(bare(hint), Result)
        if is_result and isinstance(node, ScalarNode) and "~" not in node.value:
            return self.reference(node, hint)
        return NotImplemented


def _mentions(request: Entries) -> Mentions:
    """The arguments of all steps: a fit keeps its data, and any later step may name a column."""
    steps = Entries(request["steps"], "`steps`")
    words: list[str] = []
    for step in (Entries(node, "A step") for node in steps.values()):
        nodes = (node for key, node in step.items() if key not in ("call", "of", "data", "newdata"))
        found = Mentions.among(text for node in nodes for text in texts_under(node)).words
        # In a follow-up, `.` is what the fit had, not every column.
        words += (word for word in found if word != "." or "of" not in step)
        words += ["."] * (read_as(step.require("call"), str, "call") == "mice")
    return Mentions(tuple(words))


def kind_of(value: object) -> type | None:
    return value.kind if isinstance(value, Pending) else type(value)


def pending(returns: Any) -> Pending:
    known = isinstance(returns, type) and not inspect.isabstract(returns)
    return Pending(returns if known else None)


def read_step(name: str, node: Node, scope: Scope) -> Call | None:
    """The call that a step asks for, or None if that depends on a result not yet computed."""
    entries = Entries(node, f"The step {name!r}")
    called = read_as(entries.require("call"), str, "call")
    of = entries.get("of")
    if isinstance(of, MappingNode):
        raise error_at(of, "`of` must name an earlier step, or list several.")
    of_nodes = [] if of is None else of.value if isinstance(of, SequenceNode) else [of]
    subjects = [scope.reference(subject) for subject in of_nodes]
    kind = kind_of(subjects[0]) if subjects else None
    if subjects and kind is None:
        return None
    if called in presenting.functions():
        return _read_exhibit(called, entries, of_nodes, scope)
    if kind is ManyFits and called != "failures":
        return _read_step_on_many(called, entries, subjects, scope)
    methods = catalog.methods(kind) if kind else {}
    function = _look_up(called, catalog.functions() | presenting.functions() | methods, entries)
    signature = Signature.of(function)
    _check_subjects(called, signature, of_nodes, scope)
    result = pending(kind if signature.returns is typing.Self else signature.returns)
    first = next(iter(signature.parameters))
    if not subjects and "formula" in entries and "formula" not in signature.parameters:
        entries.rename("formula", first)
    asks_for_many = "by" in entries or isinstance(entries.get(first), SequenceNode)
    if not subjects and called in catalog.models() and asks_for_many:
        many = signature.offering(ManyFits, by=Sequence[str], jobs=Jobs)
        many.hints[first] = str | Sequence[str]
        named = scope.arguments(entries, many, also=["call", "of"])
        given = [function, named.pop(first)]
        return Call(_fit_many, given, named, Pending(ManyFits, each=result.kind))
    named = scope.arguments(entries, signature, len(subjects), also=["call", "of"])
    return Call(function, subjects, named, result)


def _fit_many(function: Callable[..., Fit], formula: Any, data: Frame, **named: Any) -> ManyFits:
    """A model with `by` or a list of formulas."""
    by, jobs = named.pop("by", ()), named.pop("jobs", None)
    if isinstance(formula, str):
        return fit_many(Model(function, formula, **named), data, by=by, jobs=jobs)
    return fit_many([Model(function, each, **named) for each in formula], data, by=by, jobs=jobs)


def _read_exhibit(called: str, entries: Entries, nodes: list[Node], scope: Scope) -> Call:
    signature = presenting.signature_of(called)
    subjects = list(map(scope.reference, nodes))
    is_list = isinstance(entries.get("of"), SequenceNode)
    if is_list and (each := presenting.taken_by_name(signature)):
        subjects = [{node.value: scope.reference(node, each) for node in nodes}]
    else:
        _check_subjects(called, signature, nodes, scope)
    named = scope.arguments(entries, signature, len(subjects), also=["call", "of"])
    formats = named.pop("formats", None) or presenting.usual_formats(called)
    given = [presenting.functions()[called], formats, *subjects]
    return Call(presenting.make, given, named, Pending(Exhibit, formats=formats))


def _read_step_on_many(called: str, entries: Entries, subjects: list[Any], scope: Scope) -> Call:
    """The step is read as if for one fit, and its tables are stacked."""
    many, *others = subjects
    if others:
        raise error_at(entries["of"], "Many fits cannot be listed with others in `of`.")
    each = many.each if isinstance(many, Pending) else many._plan.models[0].fit_class
    assert each is not None
    methods = catalog.methods(each, returning=(pd.DataFrame, Result))
    function = _look_up(called, catalog.functions() | methods, entries)
    named = scope.arguments(entries, Signature.of(function), 1, also=["call", "of"])
    given = [many, called if called in methods else function]
    return Call(ManyFits.apply, given, named, Pending(pd.DataFrame))


def _look_up(called: str, offered: dict[str, Any], entries: Entries) -> Any:
    if called not in offered:
        about = "" if "of" in entries else " A method, such as coefficients, needs `of`."
        message = f"There is no call {called!r} here. {suggestion(called, offered)}{about}"
        raise error_at(entries["call"], message)
    return offered[called]


def _check_subjects(called: str, signature: Signature, nodes: list[Node], scope: Scope) -> None:
    slots = [p for p in signature.parameters.values() if p.kind != p.KEYWORD_ONLY]
    for at, node in enumerate(nodes):
        takes_more = slots[-1].kind == inspect.Parameter.VAR_POSITIONAL
        if at >= len(slots) and not takes_more:
            raise error_at(node, f"{called} takes no more than {len(slots)} in `of`.")
        hint = signature.hints.get(slots[min(at, len(slots) - 1)].name, object)
        kinds = [pd.DataFrame if option == Frame else option for option in options_of(hint)]
        kind = kind_of(scope.reference(node))
        if kind and not any(may_fit(kind, option) for option in kinds):
            wanted = " or ".join(map(describe, kinds))
            raise error_at(
                node,
                f"{node.value!r} is {describe(kind)}; for {called} it must be {wanted}.",
            )
