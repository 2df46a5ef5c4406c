"""Leverage, influential rows and outliers."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.results import Computation, Result
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode


class Influence(Result):
    """Each row's leverage, studentized residuals and influence."""

    _fit: Fit

    def augment(self) -> pd.DataFrame:
        """The measures and whether they pass their cut-offs, on the data's index, with gaps."""
        query = "influence_rows(measures, n_estimable(fit), nrow(dat))"
        plain = "influence_rows(deletion_measures(fit), fit$rank, nrow(dat))"
        return self._table(query, self._fit.handle.design.source.index, plain=plain)

    def dfbetas(self) -> pd.DataFrame:
        """R's `dfbeta` and `dfbetas`, a line for each row and coefficient, with gaps."""
        found = self._table("dfbeta_rows(fit, measures, nrow(dat))")
        index = self._fit.handle.design.source.index
        found.index = index.repeat(len(found) // len(index))
        return found

    def cutoffs(self) -> pd.DataFrame:
        """Each measure's usual cut-off, the number of rows beyond it, and its largest size."""
        return self._main_table()

    def residuals(self) -> pd.DataFrame:
        """The points and lines of the residual plot and the normal Q-Q plot, row by row."""
        query = "residual_plot_points(fit, measures, nrow(dat))"
        return self._table(query, self._fit.handle.design.source.index)

    def _main(self) -> Computation:
        plain = ("influence_cutoffs(deletion_measures(fit), fit$rank)",)
        query = "influence_cutoffs(measures, n_estimable(fit))"
        return Computation(self._script, query, plain=plain)

    def _heading(self) -> list[str]:
        return [
            f"Influence on {self._fit.formula}",
            "The cut-offs are rules of thumb: they mark rows to look at, not rows to drop.",
        ]


@checked
def influence(fit: Annotated[Fit, can.Leverage], *, repair: bool | None = None) -> Influence:
    """R's `hatvalues`, `rstandard`, `rstudent`, `cooks.distance` and `dffits` for every row.

    Args:
        fit: A linear or generalized linear model. For the latter, R approximates the effect of
            deleting a row by one step, and its residuals are deviance residuals.
        repair: By default the fit's. False gives R's raw answer.
    """
    script = fit.handle.script.then(rcode.assign("measures", rcode.call("influence_measures", FIT)))
    warnings = run_steps(script, fit.handle.script)
    return Influence(script, warnings, fit.provenance, fit)


@checked
def outlier_test(
    fit: Annotated[Fit, can.Leverage], *, alpha: Proportion = 0.05, repair: bool | None = None
) -> pd.DataFrame:
    """The Bonferroni test of the externally studentized residuals, as `car::outlierTest`.

    It lists every outlier (`n.max = Inf`), or else the most extreme row, with `p.adjust`'s
    p-value. The rows keep their labels, and `row` counts from 1.

    Args:
        fit: A linear or generalized linear model.
        alpha: The largest Bonferroni p-value of an outlier.
        repair: By default the fit's. False gives R's raw answer.
    """
    query = rcode.call("outlier_table", Code("fit$native, influence_measures(fit)"), alpha)
    plain = rcode.call("outlier_table", FIT, rcode.call("deletion_measures", FIT), alpha)
    found = fit.handle.table(query, plain=plain)
    found.index = fit.handle.design.source.index[found["row"].to_numpy() - 1]
    return found
