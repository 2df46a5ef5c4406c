"""Stability selection: how often each term is selected in random halves of the rows."""

from dataclasses import replace
from typing import Annotated

import pandas as pd

from rparity.base.checks import Count, Range, Seed, checked
from rparity.errors import InputError
from rparity.fitting import FIT
from rparity.models.penalized import PenalizedFit, Penalty
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Headed
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

Majority = Annotated[float, Range(0.5), Range(0, 1, closed=True)]

_HALVES = Code("halves")
_FREQUENCIES = Code("frequencies")


class Stability(Headed):
    """How often each penalized term is selected when the fit is repeated on halves of its rows."""

    _main_query = rcode.call("stability_frequencies", _HALVES, _FREQUENCIES)

    def frequencies(self) -> pd.DataFrame:
        """Give how often each term is selected at the chosen lambda.

        Returns:
            A table with a row for each `term`. `selected` says whether the fit to all the rows
            selects it, and `frequency` is the proportion of half-samples that do.
        """
        return self._table(self._main_query)

    def pairs(self, *, threshold: Majority = 0.75) -> pd.DataFrame:
        """Give how often each term is selected in the halves and their complements.

        A term counts if it is selected at the chosen lambda or at any larger one.

        Args:
            threshold: The selection frequency from which a term counts as stable.

        Returns:
            A table with a row for each `term`, its `frequency`, and whether it is `stable`.
        """
        return self._table(rcode.call("stability_pairs", _HALVES, _FREQUENCIES, threshold))

    def bound(self, *, threshold: Majority = 0.75) -> pd.DataFrame:
        """Give Shah and Samworth's bound on the expected number of falsely stable terms.

        The bound is missing, with a warning, if `threshold` is below the proportion of the terms
        that a half-sample selects on average.

        Args:
            threshold: The selection frequency from which a term counts as stable.

        Returns:
            A table of one row, with the bound in `false_selections`, beside `n_stable` and
            `mean_selected`.
        """
        return self._table(rcode.call("stability_bound", FIT, _HALVES, _FREQUENCIES, threshold))


@checked
def stability_selection(
    fit: PenalizedFit,
    *,
    subsamples: Count = 50,
    penalty: Penalty | None = None,
    seed: Seed = 42,
    jobs: Jobs = None,
    repair: bool | None = None,
) -> Stability:
    """Find how often a penalized fit selects each term in random halves of its rows.

    The model is refitted on each half and on its complement, along the path down to the chosen
    lambda.

    Args:
        fit: A lasso, elastic net or group lasso. For the last, whole terms are counted.
        subsamples: The number of half-samples. Each comes with its complement.
        penalty: "1se", "min" or a value of lambda. By default, the fit's.
        seed: The seed of R's random number generator, for the half-samples.
        jobs: The number of worker processes. The result does not depend on it.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Stability`. Its `frequencies()`, `pairs()` and `bound()` give tables.

    In R:
        R has no single call. After `set.seed(seed)` each half is `sample.int(n, n %/% 2)`, and is
        fitted as the model was.

    Examples:
        >>> import rparity as rp
        >>> boston = rp.datasets.load("MASS::Boston")
        >>> fit = rp.glmnet("medv ~ rm + lstat + age", boston)
        >>> rp.stability_selection(fit, subsamples=10).frequencies()
            term  selected  frequency
        0     rm      True        1.0
        1  lstat      True        1.0
        2    age     False        0.0
    """
    if fit.handle.arguments.get("alpha") == 0:
        raise InputError(
            "Ridge keeps every term, so it has no selection. Fit with `alpha` above 0."
        )
    fit = fit.handle.with_defaults({"penalty": penalty})
    chosen = fit.handle.arguments["penalty"]
    halves = rcode.assign(_HALVES, rcode.call("half_samples", FIT, chosen, subsamples))
    script = fit.handle.script.then(
        rcode.call("set.seed", seed), halves, draws="drawn_rows(halves$rows, fit)"
    )
    work = Code("function(i) half_selections(fit, halves, i)")
    script = repeat(script, "selections", work, subsamples, "Half-samples", jobs)
    script = script.then("frequencies <- selection_frequencies(halves, selections)")
    warnings = run_steps(script, fit.handle.script)
    lines = (
        f"Stability selection: {fit.formula}",
        f"{fit.handle.title} at {fit.handle.wording().facts[-1]}",
        f"{subsamples:,} halves of {fit.provenance.rows_used // 2:,} rows",
    )
    return Stability(script, warnings, replace(fit.provenance, seed=seed), lines)
