"""Choosing among models: information criteria, and backward elimination."""

from collections.abc import Sequence
from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.terms.anova import Refitted, require_deletion_test
from rparity.analyses.terms.comparable import gather, require_comparable
from rparity.base.checks import Proportion, checked
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.intercepts import zero_means_notes
from rparity.formula import update_formula
from rparity.results import Result, table
from rparity.runtime.jobs import run, run_aloud
from rparity.script import rcode


@checked
def aic_table(
    fit: Annotated[Fit, can.Likelihood],
    *others: Annotated[Fit, can.Likelihood],
    names: Sequence[str] | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """R's `AIC` and `BIC`, and AICc, for fits of one outcome on the same rows, in the order given.

    Args:
        fit: A fit.
        others: Those to compare it with. They need not be nested.
        names: What to call each in the table; by default its formula.
        repair: By default the fit's. False gives R's raw answer.
    """
    fits = [fit, *others]
    if names is not None and len(names) != len(fits):
        raise InputError(f"`names` has {len(names)} entries for {len(fits)} fits.")
    require_comparable(fits)
    scripts = [each.handle.script.then("criteria <- criteria_to_compare(fit)") for each in fits]
    notes = [
        note
        for each, script in zip(fits, scripts, strict=True)
        for note in run(script, "NULL", since=each.handle.script).warnings
    ]
    if len({each.handle.has(can.Discrete) for each in fits}) > 1:
        notes.append(
            "Some of these fits give the outcome a probability and some a density, which are on "
            "different scales. Compare only the fits of each kind among themselves."
        )
    script, criteria = gather([(script, "criteria") for script in scripts], "criteria")
    query = rcode.call("criteria_table", criteria, _labels(fits) if names is None else names)
    return table(script, query, since=None, notes=tuple(dict.fromkeys(notes)))


def _labels(fits: list[Fit]) -> list[str]:
    if len({fit.handle.title for fit in fits}) == 1:
        return [fit.formula for fit in fits]
    return [f"{fit.handle.title}: {fit.formula}" for fit in fits]


class Elimination(Result):
    """The steps of a backward elimination, and in `fit` the model that is left."""

    _main_query = "elimination_steps(elimination)"
    fit: Fit

    def steps(self) -> pd.DataFrame:
        """A row for each term dropped: its test, and the deviance and AIC without it."""
        return self._table(self._main_query)

    def tests(self) -> pd.DataFrame:
        """The whole `drop1` table after each number of steps, from 0."""
        return self._table("elimination$tests")

    def _heading(self) -> list[str]:
        return [
            f"Backward elimination, ending at {self.fit.formula}",
            "The final fit's p-values take no account of the selection.",
        ]


@checked
def backward(
    fit: Refitted,
    *,
    alpha: Proportion = 0.05,
    test: Literal["LR", "F"] = "LR",
    keep: Sequence[str] = (),
    repair: bool | None = None,
) -> Elimination:
    """Drop the term with the largest p-value in `drop1`, again and again, on the fit's rows.

    Args:
        fit: The full model. A two-part model's terms go from one equation at a time.
        alpha: It stops when no term that may go has a p-value above this.
        test: The likelihood-ratio test, or F.
        keep: Terms that stay whatever their p-value.
        repair: By default the fit's. False gives R's raw answer.
    """
    require_deletion_test(fit, test)
    call = rcode.call("backward_elimination", FIT, alpha, test, keep=keep if len(keep) else None)
    script = fit.handle.script.then(rcode.assign("elimination", call))
    removed, warnings = run_aloud(
        script, "elimination$removed", fit.handle.script, *zero_means_notes(fit)
    )
    final: Fit = fit
    if any(map(len, removed)):
        change = ". ~ " + " | ".join(" - ".join([".", *terms]) for terms in removed)
        final = fit.handle.refit(update_formula(fit.handle.design.formula, change))
    return Elimination(script, warnings, fit.provenance, final)
