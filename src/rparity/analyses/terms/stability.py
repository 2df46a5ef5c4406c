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
        """Whether the fit selects a term at the chosen lambda, and the share of halves that do."""
        return self._table(self._main_query)

    def pairs(self, *, threshold: Majority = 0.75) -> pd.DataFrame:
        """The share of halves and their complements that select a term at that lambda or a larger.

        Args:
            threshold: The frequency from which a term counts as stable.
        """
        return self._table(rcode.call("stability_pairs", _HALVES, _FREQUENCIES, threshold))

    def bound(self, *, threshold: Majority = 0.75) -> pd.DataFrame:
        """One row: Shah and Samworth's bound on the expected false selections among stable terms.

        It is withheld, with a warning, below the share of terms that a half selects on average.

        Args:
            threshold: The frequency from which a term counts as stable.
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
    """Refit on random halves of the rows and on their complements, down to the chosen lambda.

    Args:
        fit: A lasso, elastic net or group lasso. For the last, whole terms are counted.
        subsamples: The number of halves drawn; each comes with its complement.
        penalty: "1se", "min" or a value of lambda; by default the fit's.
        seed: The halves are R's draws of `sample.int(n, n %/% 2)` after `set.seed(seed)`.
        jobs: The workers that share the work; the result does not depend on it.
        repair: By default the fit's. False gives R's raw answer.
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
