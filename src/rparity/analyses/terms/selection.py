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
    """Compare fits of one outcome on the same rows by AIC, AICc and BIC.

    Args:
        fit: The first fit.
        others: The fits to compare it with. They need not be nested.
        names: A name for each fit in the table. By default, its formula.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `model`, in the order given: `n_parameters`, `log_lik`, `aic`,
        `aicc` and `bic`, and in `delta_aic` and `delta_bic` the difference from the smallest.

    In R:
        `AIC(fit, ...)` and `BIC(fit, ...)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> table = rp.aic_table(rp.lm("mpg ~ wt", cars), rp.lm("mpg ~ wt + hp", cars))
        >>> table[["model", "aic", "bic", "delta_aic"]].round(1)
                   model    aic    bic  delta_aic
        0       mpg ~ wt  166.0  170.4        9.4
        1  mpg ~ wt + hp  156.7  162.5        0.0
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
        """List the terms in the order in which they were dropped.

        Returns:
            A table with a row for each `step`: the `term`, its test, and the deviance and AIC of
            the model without it.
        """
        return self._table(self._main_query)

    def tests(self) -> pd.DataFrame:
        """Give the tests of all the remaining terms at each step.

        Returns:
            The `drop1` tables one under another. `step` counts from 0, and `dropped` marks the term
            that is dropped next.
        """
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
    test: Literal["LR", "F", "Wald"] = "LR",
    keep: Sequence[str] = (),
    repair: bool | None = None,
) -> Elimination:
    """Eliminate terms backwards, each time dropping the one with the largest p-value.

    Every model is fitted to the rows of the full one. The final fit's p-values take no account of
    the selection.

    Args:
        fit: The full model. A two-part model's terms are dropped from one equation at a time.
        alpha: The significance level. Elimination stops when no term that may be dropped has a
            p-value above it.
        test: "LR" for the likelihood-ratio test, "F", or "Wald" where that is the usual test.
        keep: Terms that stay whatever their p-value.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        An `Elimination`. Its `fit` is the final model, and `steps()` and `tests()` give tables.

    In R:
        R has no single call. Each step is `drop1(fit, test = "Chisq")` and then `update`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> found = rp.backward(rp.lm("mpg ~ wt + hp + disp + drat", cars))
        >>> found.steps()[["step", "term", "p_value"]].round(3)
           step  term  p_value
        0     1  disp    0.701
        1     2  drat    0.166
        >>> found.fit.formula
        'mpg ~ wt + hp'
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
