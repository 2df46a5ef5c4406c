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
        """Give each row's leverage, studentized residuals and measures of influence.

        Returns:
            A table on the data's index, with `leverage`, `std_residual`, `student_residual`,
            `cooks_distance` and `dffits`, and the flags `high_leverage`, `large_residual` and
            `influential`. Rows that the fit did not use have missing values.
        """
        query = "influence_rows(measures, n_estimable(fit), nrow(dat))"
        plain = "influence_rows(deletion_measures(fit), fit$rank, nrow(dat))"
        return self._table(query, self._fit.handle.design.source.index, plain=plain)

    def dfbetas(self) -> pd.DataFrame:
        """Give each row's influence on each coefficient, as R's `dfbeta` and `dfbetas` do.

        Returns:
            A table with a row for each row of the data and each `term`. `dfbeta` is the change in
            the coefficient, and `dfbetas` is that change in standard errors. Rows that the fit did
            not use have missing values.
        """
        found = self._table("dfbeta_rows(fit, measures, nrow(dat))")
        index = self._fit.handle.design.source.index
        found.index = index.repeat(len(found) // len(index))
        return found

    def cutoffs(self) -> pd.DataFrame:
        """Give the conventional cut-off of each measure, and count the rows beyond it.

        Returns:
            A table with a row for each `measure`: its `rule`, its `cutoff`, the `n` rows beyond it,
            and its `largest` absolute value.
        """
        return self._main_table()

    def residuals(self) -> pd.DataFrame:
        """Give the points and lines of the residual plot and of the normal Q-Q plot.

        Returns:
            A table on the data's index. The first plot has `linear_predictor`, `pearson_residual`
            and `smooth`, and the second `normal_quantile`, `std_residual` and `quartile_line`.
        """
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
    """Measure each row's leverage and influence on the fit.

    Args:
        fit: A linear or generalized linear model. For the latter, R approximates the effect of
            deleting a row by one iteration, and the residuals are deviance residuals.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        An `Influence`. Its `augment()`, `cutoffs()`, `dfbetas()` and `residuals()` give tables.

    In R:
        `hatvalues(fit)`, `rstandard(fit)`, `rstudent(fit)`, `cooks.distance(fit)` and `dffits(fit)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rows = rp.influence(rp.lm("mpg ~ wt", cars)).augment()
        >>> rows.nlargest(2, "cooks_distance")[["leverage", "cooks_distance"]].round(3)
                           leverage  cooks_distance
        Chrysler Imperial     0.184           0.532
        Toyota Corolla        0.096           0.260
    """
    script = fit.handle.script.then(rcode.assign("measures", rcode.call("influence_measures", FIT)))
    warnings = run_steps(script, fit.handle.script)
    return Influence(script, warnings, fit.provenance, fit)


@checked
def outlier_test(
    fit: Annotated[Fit, can.Leverage], *, alpha: Proportion = 0.05, repair: bool | None = None
) -> pd.DataFrame:
    """Test for outliers, by the Bonferroni test of the externally studentized residuals.

    Args:
        fit: A linear or generalized linear model.
        alpha: The largest Bonferroni-adjusted p-value at which a row counts as an outlier.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of every outlier, or else of the most extreme row, under the data's labels. It has
        the position from 1 (`row`), `student_residual`, `p_value`, `p_bonferroni` and `outlier`.

    In R:
        `car::outlierTest(fit, cutoff = alpha, n.max = Inf)`, with the adjusted p-value of
        `p.adjust`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> found = rp.outlier_test(rp.lm("mpg ~ wt", cars))
        >>> found[["student_residual", "p_bonferroni", "outlier"]].round(3)
                  student_residual  p_bonferroni  outlier
        Fiat 128             2.538         0.537    False
    """
    query = rcode.call("outlier_table", Code("fit$native, influence_measures(fit)"), alpha)
    plain = rcode.call("outlier_table", FIT, rcode.call("deletion_measures", FIT), alpha)
    found = fit.handle.table(query, plain=plain)
    found.index = fit.handle.design.source.index[found["row"].to_numpy() - 1]
    return found
