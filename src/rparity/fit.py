"""What every fitted model shares, whatever its family."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
import pandas as pd

from rparity import rcode
from rparity.checks import checked
from rparity.data import Snapshot
from rparity.design import DAT, Design
from rparity.errors import warn
from rparity.extrapolation import marking_extrapolation
from rparity.formula import update_formula
from rparity.newdata import conform
from rparity.provenance import FrozenDict, Provenance
from rparity.rcode import Code
from rparity.results import Result, Text, table
from rparity.runtime.jobs import run
from rparity.script import Script
from rparity.source import Frame, Rows, Source

FIT = Code("fit")
NEWDATA = Code("newdata")

_CODINGS = {
    "contr.poly": "polynomial contrasts (.L is the linear trend over its ordered levels)",
    "contr.sum": "sum contrasts (each level against the mean of the levels)",
    "contr.helmert": "Helmert contrasts (each level against the mean of those before it)",
    "custom": "the contrasts given",
}


class Recipe(NamedTuple):
    """The public function that made a fit, and its arguments other than the formula and data."""

    function: Callable[..., Any]
    arguments: dict[str, Any]

    @classmethod
    def of(cls, function: Callable[..., Any], given: Mapping[str, Any]) -> "Recipe":
        """`given` is `locals()` on the function's first line."""
        kept = {name: value for name, value in given.items() if name not in ("formula", "data")}
        return cls(function, copy.deepcopy(kept))


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Result):
    """A fitted model. In its script, the model is `fit` and its data are `dat`."""

    _design: Design
    _recipe: Recipe

    @classmethod
    def _estimate(cls, recipe: Recipe, design: Design, lines: Iterable[str], describe: str) -> Self:
        """Run the lines that bind `fit`. The R function `describe` ends in `describe_fit`."""
        script = design.script(*lines)
        with design.diagnosing():
            found, warnings = run(script, rcode.call(describe, FIT, DAT))
        dropped = tuple((found["dropped"] - 1).tolist())
        provenance = Provenance(
            data_hash=design.data_hash(),
            rows_used=design.frame.n_rows - len(dropped),
            rows_dropped=dropped,
            seed=recipe.arguments.get("seed"),
            event=design.event,
            reference_levels=_single_values(found["references"]),
            contrasts=_single_values(found["contrasts"]),
        )
        fit = cls(script, (*design.notes, *warnings), provenance, design, recipe)
        warn(fit.warnings)
        return fit

    @property
    def formula(self) -> str:
        """The formula, as it was checked."""
        return str(self._design.formula.text)

    @property
    def _repair(self) -> bool:
        return bool(self._recipe.arguments.get("repair", True))

    def _predicts_probability(self) -> bool:
        """Whether `roc` and `confusion_matrix` can score it."""
        return False

    @abstractmethod
    def _title(self) -> str:
        """The kind of model, such as "Linear model"."""

    @abstractmethod
    def coefficients(self) -> pd.DataFrame:
        """A row for each coefficient."""

    @abstractmethod
    def glance(self) -> pd.DataFrame:
        """One row on the fit as a whole."""

    @abstractmethod
    def augment(self) -> pd.DataFrame:
        """A row for each row of the data, on its index, with gaps for those not used."""

    @abstractmethod
    def predict(self, newdata: Frame | None = None) -> pd.DataFrame:
        """Predictions on the index of `newdata`, or for the fit's own rows."""

    def summary(self) -> str:
        """The text of R's `summary()`."""
        text, warnings = run(self._script, rcode.call("summary_text", FIT), since=self._script)
        warn(warnings)
        return Text(text[0])

    @checked
    def update(self, formula: str) -> Self:
        """Fit another formula with the same data and options; `.` is what stood there before.

        Unlike R's `update`, the new fit uses no row that this one dropped, so that the two can
        be compared. With `repair=False` on the model it takes every complete row, as R does.
        """
        updated = self._refit(update_formula(self._design.formula, formula), hold=self._repair)
        held = updated._design.source.held_rows
        if held is None:
            return updated
        complete = rcode.call("nrow", updated._design.model_frame(subset=None))
        usable = int(updated._design.evaluate(complete)[0])
        if usable == updated.provenance.rows_used:
            return updated
        note = (
            f"The updated fit keeps to {updated.provenance.rows_used} rows of the first, though "
            f"its own variables are complete in {usable}. Fit it afresh to use them all."
        )
        warn([note])
        return replace(updated, warnings=(*updated.warnings, note))

    def _refit(self, formula: str, *, hold: bool = True) -> Self:
        source = self._design.source.for_refit(self._used_rows() if hold else None)
        # Starting values belong to one formula.
        arguments = {k: v for k, v in self._recipe.arguments.items() if k != "start"}
        refitted: Self = self._recipe.function(formula, source, **arguments)
        return refitted

    def _used_rows(self) -> Rows:
        dropped = np.array(self.provenance.rows_dropped, dtype=np.int64)
        return np.delete(np.arange(self._design.frame.n_rows), dropped)

    def _row_table(self, query: str) -> pd.DataFrame:
        return self._table(query, self._design.source.index)

    def _with_new_data(
        self, new: Source, *, outcome: bool = False, vectors: Mapping[str, Snapshot] | None = None
    ) -> Script:
        """The script that binds `newdata`, and `ready`: the fit made ready to predict it."""
        design = self._design
        names = design.formula.columns if outcome else design.formula.predictor_columns()
        inputs = {"newdata": conform(new, design.frame, names), **(vectors or {})}
        recoding = design.recode("newdata") if outcome else []
        return self._script.then(*recoding, rcode.assign("ready", self._ready()), inputs=inputs)

    def _ready(self) -> Code:
        return rcode.call("for_new_data", FIT, DAT, NEWDATA, repair=self._repair)

    def _predictions(
        self,
        function: str,
        new: Source | None,
        vectors: Mapping[str, Snapshot] | None = None,
        **arguments: object,
    ) -> pd.DataFrame:
        """The table of the R function `function(fit, dat, newdata, ...)`.

        Where it has several lines for each row, they are adjacent and the index repeats.
        """
        function = marking_extrapolation(function, self._design)
        if new is None:
            script = self._script.then(inputs=vectors) if vectors else self._script
            query, index = rcode.call(function, FIT, DAT, **arguments), self._design.source.index
        else:
            script = self._with_new_data(new, vectors=vectors)
            query, index = rcode.call(function, Code("ready"), DAT, NEWDATA, **arguments), new.index
        predicted = table(script, query, since=self._script)
        lines = len(predicted) // len(index)
        predicted.index = index if lines == 1 else index.repeat(lines)
        return predicted

    def _heading(self) -> list[str]:
        provenance, design = self.provenance, self._design
        rows = f"{provenance.rows_used:,} rows"
        if provenance.rows_dropped:
            rows += f", after {len(provenance.rows_dropped):,} were dropped"
        if design.weights is not None:
            rows += f", weighted by {design.weights}"
        lines = [f"{self._title()}: {self.formula}", rows]
        if provenance.event is not None:
            lines.append(f"Event: {provenance.event} (against {design.outcome_levels[0]})")
        if references := provenance.reference_levels:
            lines.append(f"Reference levels: {', '.join(map(' = '.join, references.items()))}")
        codings = provenance.contrasts.items()
        return lines + [f"{name} has {_CODINGS[c]}" for name, c in codings if c in _CODINGS]


class TermTests(NamedTuple):
    """The R functions that test a kind of fit's terms, and the tests that they offer."""

    sequential: str
    marginal: str
    deletions: str
    nested: str
    offered: tuple[str, ...]
    arguments: Mapping[str, object] = {}
    """What each of the functions takes besides."""


BY_REFITTING = TermTests(
    "refitted_sequential", "refitted_marginal", "refitted_deletions", "refitted_nested", ("LR",)
)
"""Likelihood ratios for any fit whose call can be refitted on `equations_of(fit)`."""


class NestableFit(Fit):
    """A fit that can be tested against a smaller one, by `anova`, `drop1` and `backward`."""

    _term_tests: ClassVar[TermTests] = BY_REFITTING

    def _kind(self) -> tuple[object, ...]:
        """What nested fits must share, the title first."""
        return (self._title(),)

    def _for_deletions(self) -> Code:
        """R text for the fit on which `drop1` is right."""
        return FIT


class LikelihoodFit(Fit):
    """A fit by maximum likelihood, which information criteria can compare."""

    def _is_discrete(self) -> bool:
        """Whether its likelihood is a probability, and not a density."""
        return False

    def _criteria(self) -> Code:
        """R text for the list of `information_criteria`."""
        return rcode.call("information_criteria", FIT)


def new_source(newdata: Frame | None) -> Source | None:
    return None if newdata is None else Source.of(newdata, "newdata")


def _single_values(found: Any) -> FrozenDict:
    return FrozenDict({name: value[0] for name, value in dict(found).items()})
