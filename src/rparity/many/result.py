"""`fit_many`, and what it returns."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.base.checks import LATER, as_list, check_call, checked
from rparity.data import Frame, Snapshot, Source
from rparity.errors import DataError, InputError, Note, listing, prefixed, warn
from rparity.fitting import Fit
from rparity.formula import check_formula
from rparity.many.model import Model
from rparity.many.plan import Plan, Stack
from rparity.many.tasks import Ask, source_for
from rparity.parallel.executors import Jobs
from rparity.results import Computation
from rparity.results.provenance import Provenance
from rparity.results.result import Result, remember
from rparity.script import Script

_MOST_NAMED = 5
_MOST_WARNINGS = 20


class ManyFits(Result):
    """Many fits, whose tables are stacked into one.

    Each table begins with `model`, if there are several, and the `by` columns. The coefficients are
    kept. Any other table refits the models, on the same workers. Index it, as in `many["a"]`, to
    get a single fit.
    """

    _plan: Plan
    _first: Stack

    def coefficients(self, **options: Any) -> pd.DataFrame:
        """The coefficients of every fit.

        Args:
            **options: Arguments of each fit's `coefficients`, such as `exponentiate`.

        Returns:
            The fits' tables of coefficients, stacked.
        """
        return self.apply("coefficients", **options) if options else self._main_table()

    def glance(self, **options: Any) -> pd.DataFrame:
        """The summary statistics of every fit.

        Args:
            **options: Arguments of each fit's `glance`.

        Returns:
            The fits' `glance` tables, stacked.
        """
        return self.apply("glance", **options)

    def augment(self) -> pd.DataFrame:
        """The observed and fitted values of every fit.

        Returns:
            The fits' `augment` tables, stacked, on the data's index.
        """
        return self.apply("augment")

    def apply(self, what: str | Callable[..., Any], /, **options: Any) -> pd.DataFrame:
        """Apply a method or an analysis to every fit, and stack the tables.

        A fit for which it fails is left out, with a warning that gives the error.

        Args:
            what: The name of a method, such as "predict", or a function that takes the fit first,
                such as `rp.anova`.
            **options: Its other arguments. After a pickle, `data=` brings back the original table,
                from which `cluster=` or `update` takes a column.

        Returns:
            The fits' tables, stacked.
        """
        plan = self._plan
        if "data" in options and (isinstance(what, str) or "cluster" in options):
            plan = plan.with_columns_of(options.pop("data"))
        for model in plan.models:
            if isinstance(what, str):
                if what.startswith("_") or not callable(getattr(model.fit_class, what, None)):
                    raise InputError(f"A fit of {model.function.__name__} has no method {what!r}.")
                check_call(getattr(model.fit_class, what), LATER, **options)
        fitted = [member for member, report in self._first.reports.items() if not report.error]
        stack = plan.stack(Ask(what, options), np.array(fitted))
        if noted := _by_message(plan, stack, of_fits=False):
            stack.table.attrs["warnings"] = list(noted)
            warn(noted)
        return remember(stack.table, stack.computation)

    def failures(self) -> pd.DataFrame:
        """The fits that failed.

        Returns:
            A row for each, with the kind of `error` and its `message`.
        """
        failed = {at: report.error for at, report in self._first.reports.items() if report.error}
        table = self._plan.keys.take(list(failed)).reset_index(drop=True)
        if clash := {"error", "message"}.intersection(table.columns):
            raise DataError(f"This table has its own column {listing(clash)}. Rename that in `by`.")
        table["error"] = pd.Series([type(error).__name__ for error in failed.values()], dtype=str)
        table["message"] = pd.Series([str(error) for error in failed.values()], dtype=str)
        source = Source(table)
        listed = Snapshot(tuple(map(source.column, source.names)), len(table))
        return remember(table, Computation(Script(inputs={"failures": listed}), "failures"))

    def __getitem__(self, key: Any) -> Fit:
        """One fit, by its values in the leading columns: `many["a"]`, `many["y ~ x", "a"]`."""
        keys, values = self._plan.keys, key if isinstance(key, tuple) else (key,)
        found = np.full(len(keys), len(values) == len(keys.columns))
        for (_, column), value in zip(keys.items(), values, strict=False):
            found &= (column.isna() if pd.isna(value) else column == value).to_numpy(
                bool, na_value=False
            )
        if not found.any():
            raise InputError(f"No fit has {key!r} as its {listing(keys.columns)}.")
        model, share = self._plan.model_and_share(int(found.argmax()))
        return model.fit(source_for(self._plan.source, model, share, self._plan.by))

    __iter__ = None

    def _main(self) -> Computation:
        return self._first.computation()

    def _main_table(self) -> pd.DataFrame:
        return remember(self._shown().copy(), self._first.computation)

    def _shown(self) -> pd.DataFrame:
        return self._first.table

    def _heading(self) -> list[str]:
        plan = self._plan
        failed = sum(report.error is not None for report in self._first.reports.values())
        title = f"{len(plan.keys) - failed:,} fits"
        title += f" by {', '.join(plan.by)}" if plan.by else ""
        title += f"; {failed:,} failed" if failed else ""
        event = [f"Event: {self.provenance.event}"] if self.provenance.event else []
        return [title, *map(repr, plan.models[:_MOST_WARNINGS]), *event]


@checked
def fit_many(
    models: Model | Sequence[Model] | Mapping[str, Model],
    data: Frame,
    *,
    by: str | Sequence[str] = (),
    jobs: Jobs = None,
) -> ManyFits:
    """Fit a model to each group of rows, or several models, and stack their tables.

    A fit that fails is left out with a warning, and the rest are kept.

    Args:
        models: A `Model`, a list of them, or a mapping from names to them.
        data: A pandas, polars or Arrow table.
        by: The name of a column, or several, whose values make the groups. A missing value makes a
            group too. A group with no row in the models' `subset` is left out.
        jobs: A number of local workers, a `concurrent.futures` executor or a Dask client. The
            result does not depend on it.

    Returns:
        A `ManyFits`. Its `coefficients()`, `glance()` and `apply()` give stacked tables, and
        `failures()` lists the fits that failed.

    In R:
        There is no single call. Each fit is the model's own call on the rows of one group, as in
        `lapply(split(data, by), ...)`.

    Examples:
        >>> import rparity as rp
        >>> air = rp.datasets.load("datasets::airquality")
        >>> fits = rp.fit_many(rp.Model(rp.lm, "Ozone ~ Wind"), air, by="Month")
        >>> fits.glance()[["Month", "n_obs", "r_squared"]].round(2)
           Month  n_obs  r_squared
        0      5     26       0.14
        1      6      9       0.13
        2      7     26       0.45
        3      8     26       0.50
        4      9     29       0.37
    """
    source = Source(data)
    plan = Plan(models, source, as_list(by), jobs)
    used = {
        name
        for model in plan.models
        if model.grammar
        for name in check_formula(model.formula, source.names, model.grammar).columns
    }
    first = plan.stack(Ask("coefficients", {}), np.arange(len(plan.keys)))
    plan.reports = first.reports
    source.mark_used(used.union(*(report.columns for report in first.reports.values())))
    for name in {name for report in first.reports.values() for name in report.ids}:
        source.keep_ids(name)
    warnings = _by_message(plan, first, of_fits=True) + _check_coding(plan, first)
    events = {report.event for report in first.reports.values() if not report.error}
    dropped = _rows_in_no_fit(plan, first)
    provenance = Provenance(
        data_hash=source.digest(sorted(used | set(plan.by))),
        rows_used=len(source) - len(dropped),
        rows_dropped=dropped,
        event=events.pop() if len(events) == 1 else None,
    )
    warn(warnings)
    return ManyFits(Script(), warnings, provenance, plan, first)


def _by_message(plan: Plan, stack: Stack, *, of_fits: bool) -> tuple[str, ...]:
    """Each message once, after the fits that gave it. A later table leaves out the fits' own."""
    members: dict[str, list[int]] = {}
    for member, report in stack.reports.items():
        failure = [f"Failed, and left out: {report.error}"] if report.error else []
        own = report.fit_warnings if of_fits else ()
        for message in dict.fromkeys([*failure, *own, *report.table_warnings]):
            members.setdefault(message, []).append(member)
    messages = sorted(members, key=lambda message: isinstance(message, Note))
    lines = []
    for message in messages[:_MOST_WARNINGS]:
        found = members[message]
        more = f" and {len(found) - _MOST_NAMED:,} more" if len(found) > _MOST_NAMED else ""
        named = "; ".join(map(plan.label, found[:_MOST_NAMED]))
        lines.append(prefixed(f"[{named}{more}] ", message))
    if rest := messages[_MOST_WARNINGS:]:
        is_quiet = isinstance(rest[0], Note)
        text = (
            f"And {len(rest):,} other {'notes' if is_quiet else 'warnings'}; see the single fits."
        )
        lines.append(Note.of(text) if is_quiet else text)
    return tuple(lines)


def _check_coding(plan: Plan, stack: Stack) -> tuple[str, ...]:
    """Rows of one name in a stacked table should mean the same in every group."""
    codings: dict[tuple[int, str | None], set[str]] = {}
    for member, report in stack.reports.items():
        events = [(None, report.event)] if report.event else []
        for name, level in (*events, *report.references):
            codings.setdefault((member // len(plan.groups), name), set()).add(level)
    notes = []
    for (_, name), levels in codings.items():
        if len(levels) > 1 and name is None:
            raise DataError(
                f"The groups would model different events: {listing(sorted(levels))}. Correct the "
                "outcome's labels, or name the event with `event=`."
            )
        if len(levels) > 1:
            notes.append(
                f"The reference level of {name!r} differs between groups "
                f"({listing(sorted(levels))}), as some lack the first level, so its coefficients "
                "are not comparable. Make a level that every group has the first."
            )
    return tuple(dict.fromkeys(notes))


def _rows_in_no_fit(plan: Plan, stack: Stack) -> tuple[int, ...]:
    used = np.zeros(len(plan.source), dtype=bool)
    for member, report in stack.reports.items():
        if not report.error:
            rows = plan.model_and_share(member)[1].rows
            rows = np.arange(len(used)) if rows is None else rows
            used[np.delete(rows, report.rows_dropped) if report.rows_dropped else rows] = True
    return tuple(np.flatnonzero(~used).tolist())
