"""One worker's share of many fits: it fits each and returns one table of each, stacked.

A task keeps nothing, so it can run on any node, and again if that node is lost.
"""

import io
import pickle
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.data import Column, Snapshot
from rparity.data.exclusion import Exclusion
from rparity.data.source import Rows, Source
from rparity.errors import InputError, Note, RError, RparityError, RTimeoutError, WorkerError
from rparity.fitting import Fit
from rparity.fitting.column_checks import may_share_names
from rparity.fitting.design import DAT, FIT, prepare
from rparity.formula.tree import read_tree
from rparity.many.model import Model
from rparity.models.lm import lm
from rparity.results import Computation
from rparity.results.result import Result, computation_of
from rparity.runtime.jobs import run
from rparity.script import Script, rcode


class Ask(NamedTuple):
    """What is wanted of each fit: a method by name, or a function that takes the fit first."""

    what: str | Callable[..., Any]
    options: dict[str, Any]

    def of(self, fit: Fit) -> tuple[pd.DataFrame, tuple[str, ...]]:
        function = getattr(type(fit), self.what) if isinstance(self.what, str) else self.what
        answer = function(fit, **self.options)
        own = answer.warnings if isinstance(answer, Result) and not isinstance(answer, Fit) else ()
        table = answer._main_table() if isinstance(answer, Result) else answer
        if not isinstance(table, pd.DataFrame):
            raise TypeError(f"Only tables can be stacked, not {type(table).__name__}.")
        return table, (*own, *table.attrs.get("warnings", ()))


class Whole:
    """The table on its way to a node, with every column: a task may name any of them."""

    def __init__(self, source: Source) -> None:
        self.source = source

    def __reduce__(self) -> tuple[Any, ...]:
        source = self.source
        return _whole, (source.frame(), source.is_partial, source.is_blanked, source.kept_ids())


def _whole(frame: pd.DataFrame, is_partial: bool, is_blanked: bool, ids: list[Column]) -> Whole:
    source = Source(frame).with_ids(ids)
    source.is_partial, source.is_blanked = is_partial, is_blanked
    return Whole(source)


class Share(NamedTuple):
    """A fit's `rows` of the table, or None for all of them, and its subset once that is known."""

    rows: Rows | None
    exclusion: Exclusion | None = None


class Task(NamedTuple):
    """`members` numbers the fits; each has its share of the table."""

    model: Model
    members: Sequence[int]
    shares: Sequence[Share]
    by: tuple[str, ...]
    ask: Ask


class Report(NamedTuple):
    """What is known of one fit beside its table. Of the columns `ids` it needs only the groups."""

    error: RparityError | None = None
    fit_warnings: tuple[str, ...] = ()
    table_warnings: tuple[str, ...] = ()
    rows_dropped: tuple[int, ...] = ()
    event: str | None = None
    references: tuple[tuple[str, str], ...] = ()
    columns: frozenset[str] = frozenset()
    ids: tuple[str, ...] = ()
    exclusion: Exclusion | None = None


class Piece(NamedTuple):
    """A table, the member of each of its rows, and its R code pickled without the data.

    `by_row` says that the table is on the data's index. The code reads `share` for `model`.
    """

    table: pd.DataFrame
    members: Rows
    by_row: bool
    model: Model
    share: Share
    code: bytes

    def computation(self, whole: Source, by: Sequence[str]) -> Computation:
        source = source_for(whole, self.model, self.share, by)

        class Unpickler(pickle.Unpickler):
            def persistent_load(self, name: str) -> Column:
                return source.column(name)

        computation: Computation = Unpickler(io.BytesIO(self.code)).load()
        return computation


class Outcome(NamedTuple):
    pieces: list[Piece]
    reports: dict[int, Report]


def source_for(whole: Source, model: Model, share: Share, by: Sequence[str]) -> Source:
    """The grouping columns are constant within a group, so `.` does not stand for them."""
    if model.grammar is None:
        idle = [n for n in by if n not in model.formula and "." in model.formula.split()]
        return whole.part(share.rows, idle).without(share.exclusion)
    named = {variable.name for variable in read_tree(model.formula, model.grammar).predictors}
    part = whole.part(
        share.rows, [name for name in by if name not in named] if "." in named else ()
    )
    return part.without(share.exclusion)


def run_task(shared: Whole, task: Task) -> Outcome:
    whole = shared.source
    outcome = Outcome([], {})
    if task.by:
        _fit_in_one_job(whole, task, outcome)
    for member, share in zip(task.members, task.shares, strict=True):
        if member not in outcome.reports:
            outcome.reports[member] = _fit_alone(whole, task, member, share, outcome.pieces)
    return outcome


def _fit_alone(whole: Source, task: Task, member: int, share: Share, pieces: list[Piece]) -> Report:
    try:
        fit = task.model.fit(source_for(whole, task.model, share, task.by))
        source = fit.handle.design.source
        needs = source.used, tuple(ids.name for ids in source.kept_ids()), source.exclusion
        table, warnings = task.ask.of(fit)
    except (InputError, RError, RTimeoutError, WorkerError) as error:
        return Report(error)
    code = _without_data(computation_of(table), source)
    is_numbered = table.index.equals(pd.RangeIndex(len(table)))
    by_row = not is_numbered or task.ask.what == "predict" or table.index.is_(source.index)
    share = Share(share.rows, source.exclusion)
    pieces.append(Piece(table, np.full(len(table), member), by_row, task.model, share, code))
    provenance = fit.provenance
    references = tuple(provenance.reference_levels.items())
    return Report(
        None, fit.warnings, warnings, provenance.rows_dropped, provenance.event, references, *needs
    )


def _fit_in_one_job(whole: Source, task: Task, outcome: Outcome) -> None:
    """A small linear model takes less time than its trip to R, so R loops over the groups.

    This serves only where `lm` would send R the same code for every group. Whatever it leaves
    without a report, a group that failed included, is then fitted alone and gets its own error.
    """
    model, (what, options) = task.model, task.ask
    if model.function is not lm or model.options.keys() - {"weights", "tol", "repair"}:
        return
    if what not in ("coefficients", "glance") or options.keys() - {"level"}:
        return
    groups = [rows for rows, _ in task.shares if rows is not None]
    rows = np.concatenate(groups)
    try:
        source = source_for(whole, model, Share(rows), task.by)
        repair = model.options.get("repair", True)
        design = prepare(model.formula, source, model.options.get("weights"), repair=repair)
    except InputError:
        return
    if source.stated_balancing:  # Such rows get other standard errors, and cautions.
        return
    # What is found of all the rows together need not hold for each group.
    if source.codings(design.frame.columns) or may_share_names(design.formula, design.frame):
        return
    response = design.formula.response
    kinds = {design.frame.by_name[name].kind for name in response.symbols if name in source}
    weighted = (vector.columns[0].values > 0 for vector in design.vectors.values())
    if kinds != {"number"} or not response.keeps_numbers or not all(w.all() for w in weighted):
        return
    if what == "glance":
        query = rcode.call("model$glance", FIT, DAT)
    else:
        query = rcode.call("model$coefficients", FIT, level=options.get("level", 0.95))
    call = design.call("lm", tol=model.options.get("tol"))
    sizes = Column("sizes", "number", np.array(list(map(len, groups)), dtype=np.float64))
    loop = rcode.call(
        "fit_each_group",
        {name: rcode.Code(name) for name in ("dat", *design.vectors)},
        rcode.Code("sizes"),
        fit=rcode.call("quote", rcode.call("lm_fit", call)),
        describe=rcode.Code("model$describe"),
        table=rcode.call("quote", query),
    )
    inputs = {"dat": design.frame, **design.vectors, "sizes": Snapshot.vector(sizes)}
    setup = (rcode.assign("repair", design.repair), "model <- lm_model", *design.setup())
    script = Script(
        *setup, rcode.assign("groups", loop), inputs=inputs, call=f"{call}, for each group"
    )
    try:
        found = run(script, "groups").value
    except (RTimeoutError, WorkerError):
        return
    if found["table"] is None:
        return
    if what == "coefficients":
        found["table"].attrs["level"] = options.get("level", 0.95)
    members = np.asarray(task.members)
    code = _without_data(Computation(script, "groups$table"), source)
    outcome.pieces.append(
        Piece(found["table"], members[found["group"] - 1], False, model, Share(rows), code)
    )
    plain = Report(None, design.notes, columns=source.used)
    outcome.reports.update(dict.fromkeys(members[found["fitted"]].tolist(), plain))
    for told in found["reports"]:
        notes = {text: Note(text) for text in told["notes"]}
        outcome.reports[int(members[told["group"][0] - 1])] = Report(
            None,
            (*design.notes, *(notes.get(text, text) for text in told["fit_warnings"])),
            tuple(notes.get(text, text) for text in told["table_warnings"]),
            tuple((told["dropped"] - 1).tolist()),
            references=tuple((name, level[0]) for name, level in dict(told["references"]).items()),
            columns=source.used,
        )


def _without_data(computation: Computation, source: Source) -> bytes:
    """The caller has the frame already, so columns go back by name."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: object) -> str | None:
            return part.name if isinstance(part, Column) and source.made(part) else None

    file = io.BytesIO()
    Pickler(file).dump(computation)
    return file.getvalue()
