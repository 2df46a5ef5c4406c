"""A fit that has rows of its own, as all do but one pooled from others."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, ClassVar, Self

import pandas as pd

from rparity.data import Frame, Snapshot, Source
from rparity.errors import FormulaError, repair_note, warn
from rparity.fitting.design import DAT, FIT, NEWDATA, Design
from rparity.fitting.fit import Fit
from rparity.formula import Formula, update_formula
from rparity.formula.condition import rows_where
from rparity.formula.syntax import is_operator
from rparity.formula.tree import read_tree
from rparity.results import table
from rparity.results.doubts import with_warnings
from rparity.script import Code, rcode


class FitWithRows(Fit):
    """A fitted model that has its own rows of data, as every fit but a pooled one does."""

    _has_link: ClassVar[bool] = True
    _plain_predict: ClassVar[str] = ""
    """For a plain script, an R `function(native, newdata, ...)` that calls the package's own."""

    def augment(self) -> pd.DataFrame:
        """The observed values, fitted values and residuals of each row of the data.

        Returns:
            A DataFrame on the index of the data, with missing values in the rows that the fit did
            not use. Most models have the columns `observed`, `fitted` and `residual`.

        Examples:
            >>> import rparity as rp
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> fit = rp.lm("mpg ~ wt + hp", cars)
            >>> fit.augment()[["observed", "fitted", "residual"]].head(2).round(2)
                           observed  fitted  residual
            Mazda RX4          21.0   23.57     -2.57
            Mazda RX4 Wag      21.0   22.58     -1.58
        """
        return self._row_table(rcode.call("model$augment", FIT, DAT))

    @abstractmethod
    def predict(self, newdata: Frame | None = None) -> pd.DataFrame:
        """Predict the outcome for new rows, or for the fit's own.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's data.

        Returns:
            A DataFrame on the index of those rows, with the prediction in `estimate`.
        """

    def update(
        self,
        formula: str,
        *,
        same_rows: bool | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> Self:
        """Fit another formula with the same data and options, as R's `update` does.

        A term such as `(x > 3)` keeps its brackets, which R would drop. That is a repair.

        Args:
            formula: The new formula, in which `.` stands for that side of the old one, as in ". ~ .
                + age".
            same_rows: Whether to leave out the rows that this fit dropped, so that the two fits can
                be compared. That is the default unless `repair` is False. False uses every complete
                row, as R does.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A new fit of the same kind. This one is unchanged.

        Examples:
            >>> import rparity as rp
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> fit = rp.lm("mpg ~ wt + hp", cars)
            >>> fit.update(". ~ . - hp").formula
            'mpg ~ wt'
        """
        design, notes = self._design, []
        text = update_formula(design.formula, formula, repair=design.repair)
        if design.repair and _loses_brackets(design.formula, formula, text):
            fault = "R's update() would drop a term's brackets, kept here."
            notes.append(repair_note("update-brackets", fault))
        hold = design.repair if same_rows is None else same_rows
        updated = self.handle.with_columns(data).handle.refit(text, hold=hold)
        if updated._design.source.held_rows is not None:
            usable = _complete_rows(updated._design, self.handle.arguments.get("subset"))
            if usable != updated.provenance.rows_used:
                notes.append(
                    f"The updated fit keeps to {updated.provenance.rows_used} rows that the first "
                    "fit used, so that the two can be compared. Its own variables are complete in "
                    f"{usable} rows. Pass same_rows=False to use them all, as R does."
                )
        warn(notes)
        script = with_warnings(updated._script, notes, ())
        return replace(updated, _script=script, warnings=(*updated.warnings, *notes))

    def _row_table(self, query: str) -> pd.DataFrame:
        return on_index(self._table(query), self._design.source)

    def _reads_groups(self, arguments: Mapping[str, Any]) -> bool:
        """Whether predictions with these arguments need the random effects' grouping columns."""
        return False

    def _predictions(
        self,
        newdata: Frame | None,
        function: str = "model$predict",
        vectors: Mapping[str, Snapshot] | None = None,
        method: str | None = None,
        **arguments: Any,
    ) -> pd.DataFrame:
        """The table of the R `function(fit, dat, newdata, ...)`, with `extrapolated` added."""
        columns = numeric_predictors(self._design) or None
        function = rcode.call("marking_extrapolation", Code(function), columns=columns)
        if newdata is None:
            rows, script = self._design.source, self._script
            query = rcode.call(function, FIT, DAT, **arguments)
        else:
            rows = Source.of(newdata, "newdata")
            script = self.handle.with_new_data(
                rows, groups=self._reads_groups(arguments), vectors=vectors
            )
            query = rcode.call(function, Code("ready"), DAT, NEWDATA, **arguments)
        plain = _plain_predictions(self._plain_predict, newdata is not None, columns, arguments)
        facts: dict[str, Any] = {"level": arguments.get("level"), "method": method, "plain": plain}
        facts |= {"interval": "prediction"} if arguments.get("interval") == "prediction" else {}
        return on_index(table(script, query, since=self._script, **facts), rows)


def _plain_predictions(
    function: str, is_new: bool, columns: list[str] | None, arguments: Mapping[str, Any]
) -> str:
    if not function:
        return ""
    seen = "as.integer(rownames(model.frame(fit)))"
    if not is_new:
        own = rcode.call(function, FIT, **arguments)
        return f"with_gaps(new_table({own}, extrapolated = FALSE), {seen}, nrow(dat))"
    variables = rcode.call("expression", *map(rcode.name, columns or ()))
    beyond = Code(f"lies_beyond(newdata, dat, {seen}, {variables})")
    return rcode.call(
        "new_table", rcode.call(function, FIT, NEWDATA, **arguments), extrapolated=beyond
    )


def _complete_rows(design: Design, subset: str | None) -> int:
    """How many rows the formula could use, among those for which `subset` holds."""
    rows = rcode.call("attr", design.model_frame(subset=None), "row.names")
    complete = design.evaluate(rcode.call("as.integer", rows))
    if subset is None:
        return len(complete)
    return int(rows_where(subset, design.source)[0][complete - 1].sum())


def on_index(found: pd.DataFrame, rows: Source) -> pd.DataFrame:
    """Where a table has several lines for each row, they are adjacent and the index repeats."""
    lines = len(found) // len(rows)
    found.index = rows.index if lines == 1 else rows.index.repeat(lines)
    return found


def numeric_predictors(design: Design) -> list[str]:
    """An offset is left out: no coefficient was estimated from its range."""
    formula = design.formula
    in_terms = set(formula.bare_predictors())
    for side in formula.tree.sides:
        for text in side.in_terms():
            if side.variables[text].function != "offset":
                in_terms.update(side.variables[text].symbols)
    in_terms.difference_update(formula.group_columns())
    return [
        column.name
        for column in design.frame.columns
        if column.name in in_terms and not column.coded and column.kind != "logical"
    ]


def _loses_brackets(old: Formula, change: str, updated: str) -> bool:
    grammar = old.tree.grammar
    kept = read_tree(updated, grammar).predictors
    if not any(is_operator(variable.nodes[0]) for variable in kept):
        return False
    try:
        return read_tree(update_formula(old, change, repair=False), grammar).predictors != kept
    except FormulaError:
        return True
