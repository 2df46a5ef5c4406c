"""Which fits there are, how they are shared out, and how their tables are put together."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.data.exclusion import Mask
from rparity.data.snapshot import Snapshot, to_column
from rparity.data.source import Frame, Rows, Source
from rparity.errors import DataError, InputError, listing
from rparity.fitting.subset import is_row_by_row
from rparity.formula.condition import truths
from rparity.many.model import Model
from rparity.many.tasks import Ask, Piece, Report, Share, Task, Whole, run_task
from rparity.parallel.executors import Jobs, Workers
from rparity.results import Computation
from rparity.script import Script, rcode

_MOST_GROUPS_IN_A_TASK = 250


class Stack(NamedTuple):
    table: pd.DataFrame
    reports: dict[int, Report]
    computation: Callable[[], Computation]


class Plan:
    """The fits are numbered model by model, and within a model group by group."""

    def __init__(
        self,
        models: Model | Sequence[Model] | Mapping[str, Model],
        source: Source,
        by: Sequence[str],
        jobs: Jobs,
    ) -> None:
        named = _named(models)
        self.models, self.by = list(named.values()), tuple(by)
        self.source = source
        self.workers = Workers(jobs, shared=Whole(source))
        self.reports: dict[int, Report] = {}
        """Those of the first fits, which say what each needs of the table."""
        group_keys, self.groups = _groups(source, self.by, self.models)
        self.keys = group_keys.take(np.tile(np.arange(len(self.groups)), len(named)))
        self.keys = self.keys.reset_index(drop=True)
        if not isinstance(models, Model) or not by:
            if "model" in by:
                raise DataError("`by` names 'model', the column that names the models. Rename it.")
            self.keys.insert(0, "model", np.repeat(list(named), len(self.groups)))

    def with_columns_of(self, data: Frame) -> "Plan":
        plan = object.__new__(Plan)  # copy.copy would leave out what a pickle does.
        vars(plan).update(vars(self))
        plan.source = self.source.with_columns_of(data)
        plan.workers = Workers(self.workers.jobs, shared=Whole(plan.source))
        return plan

    def __getstate__(self) -> dict[str, Any]:
        """An executor belongs to one process, and the workers' table has every column."""
        jobs = self.workers.jobs
        workers = jobs if isinstance(jobs, Integral) else 1
        return vars(self) | {"workers": workers, "source": self._without_excluded_rows()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, workers=Workers(state["workers"], Whole(state["source"])))

    def _without_excluded_rows(self) -> Source:
        """Each column keeps the rows of the fits that use it."""
        if not any(model.options.get("subset") for model in self.models):
            return self.source
        n = len(self.source)
        cells = {name: np.zeros(n, bool) for name in self.source.used}
        in_some = np.zeros(n, bool)
        for member, report in self.reports.items():
            rows, exclusion = self.model_and_share(member)[1]
            rows = np.arange(n) if rows is None else rows
            kept = rows[:0] if report.error else rows[exclusion.kept] if exclusion else rows
            in_some[kept] = True
            for name in report.columns.union(self.by):
                cells[name][kept if exclusion is None or exclusion.hides(name) else rows] = True
        return self.source.only_where(cells, in_some)

    def model_and_share(self, member: int) -> tuple[Model, Share]:
        at, group = divmod(member, len(self.groups))
        exclusion = self.reports.get(member, Report()).exclusion
        return self.models[at], Share(self.groups[group], exclusion)

    def label(self, member: int) -> str:
        return ", ".join(f"{name} = {values.iloc[member]}" for name, values in self.keys.items())

    def stack(self, ask: Ask, members: Rows) -> Stack:
        outcomes = self.workers.map(run_task, list(self._tasks(ask, members)), "Fitting")
        reports = dict(sorted(pair for outcome in outcomes for pair in outcome.reports.items()))
        pieces = [piece for outcome in outcomes for piece in outcome.pieces]
        if not pieces:
            member, error = next((at, r.error) for at, r in reports.items() if r.error)
            raise type(error)(f"Every fit failed; the first, {self.label(member)}: {error}")
        return Stack(self._stacked(pieces), reports, functools.partial(self._computation, pieces))

    def _tasks(self, ask: Ask, members: Rows) -> Iterator[Task]:
        size = min(-(-len(members) // self.workers.parts_for(len(members))), _MOST_GROUPS_IN_A_TASK)
        for at, model in enumerate(self.models):
            own = members[members // len(self.groups) == at].tolist()
            for start in range(0, len(own), size):
                part = own[start : start + size]
                yield Task(model, part, [self.model_and_share(m)[1] for m in part], self.by, ask)

    def _stacked(self, pieces: list[Piece]) -> pd.DataFrame:
        members = np.concatenate([piece.members for piece in pieces])
        order = np.argsort(members, kind="stable")
        table = pd.concat([piece.table for piece in pieces]).take(order)
        if clash := [name for name in self.keys if name in table]:
            raise DataError(f"The table has its own column {listing(clash)}. Rename that in `by`.")
        keys = self.keys.take(members[order]).set_axis(table.index)
        table = pd.concat([keys, table], axis=1)
        first = pieces[0].table.attrs
        table.attrs = {"level": first["level"]} if "level" in first else {}
        return table if any(p.by_row for p in pieces) else table.reset_index(drop=True)

    def _computation(self, pieces: list[Piece]) -> Computation:
        borrowed = {}
        for at, piece in enumerate(pieces, start=1):
            script, query, *_ = piece.computation(self.source, self.by)
            borrowed[f"part_{at}"] = script.then(rcode.assign("part", rcode.Code(query))), "part"
        members = pd.Series(np.concatenate([piece.members for piece in pieces]) + 1)
        inputs = {
            "keys": Snapshot(
                tuple(to_column(str(n), v) for n, v in self.keys.items()), len(self.keys)
            ),
            "members": Snapshot.vector(to_column("members", members)),
        }
        query = f"stack_tables(mget(paste0('part_', 1:{len(pieces)})), keys, members)"
        return Computation(Script(inputs=inputs, borrowed=borrowed), query)


def _named(models: Model | Sequence[Model] | Mapping[str, Model]) -> dict[str, Model]:
    if isinstance(models, Mapping):
        named = dict(models)
    else:
        listed = [models] if isinstance(models, Model) else models
        named = {model.formula: model for model in listed}
        if len(named) < len(listed):
            named = {repr(model): model for model in listed}
        if len(named) < len(listed):
            raise InputError("`models` lists the same model twice.")
    if not named:
        raise InputError("`models` is empty.")
    if any(model.takes_design for model in named.values()):
        raise InputError("A survey cannot be split as a table is. Fit each `design.subset(...)`.")
    return named


def _in_some_subset(source: Source, models: Sequence[Model]) -> Mask:
    """The rows that some model may use, as far as that is known before the groups are."""
    conditions: set[Any] = {model.options.get("subset") for model in models}
    if None in conditions or not all(map(is_row_by_row, conditions)):
        return np.ones(len(source), bool)
    wanted: Mask = np.any([truths(text, source, "The subset").holds for text in conditions], axis=0)
    return wanted if wanted.any() else ~wanted  # Each fit will say that it has no row.


def _groups(
    source: Source, by: tuple[str, ...], models: Sequence[Model]
) -> tuple[pd.DataFrame, list[Rows | None]]:
    """The groups' keys, sorted, and their rows. Rows that lack a key make a group of their own.

    A group that is wholly outside the subset is none, since its key may name an excluded person.
    """
    if not by:
        return pd.DataFrame(index=range(1)), [None]
    for name in by:
        source.column(name, "by")
    if len(set(by)) < len(by):
        raise InputError(f"`by` names a column twice: {listing(by)}.")
    if not len(source):
        raise DataError("`data` has no rows.")
    keys = source.frame()[list(by)].reset_index(drop=True)
    keys.attrs = {}  # They have the labels of every column, and of rows outside the subset.
    codes = keys.groupby(list(by), dropna=False, observed=True).ngroup().to_numpy()
    order = np.argsort(codes, kind="stable")
    wanted = _in_some_subset(source, models)
    groups = np.split(order, np.flatnonzero(np.diff(codes[order])) + 1)
    groups = groups if wanted.all() else [rows for rows in groups if wanted[rows].any()]
    keys = keys.take([rows[0] for rows in groups])
    for name in keys.select_dtypes("category").columns:
        keys[name] = keys[name].cat.remove_unused_categories()
    return keys, list(groups)
