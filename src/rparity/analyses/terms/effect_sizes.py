"""Sums of squares and effect sizes of a linear model."""

from typing import Literal

import pandas as pd

from rparity.analyses.terms.anova import term_tests, type_of_tests
from rparity.base.checks import checked
from rparity.fitting import FIT
from rparity.fitting.intercepts import zero_means_notes
from rparity.models.lm import LmFit
from rparity.script import rcode


@checked
def sums_of_squares(fit: LmFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Split a linear model's total sum of squares into the model's and the residual part.

    They are those on which R-squared rests. Without an intercept they are taken about zero.

    Args:
        fit: A linear model. Its weights apply, and its offset is subtracted from the outcome.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with the rows "Model", "Residuals" and "Total", and their `sum_sq`, `df` and
        `mean_sq`.

    In R:
        No single call prints them. They are the sums that `summary(fit)` uses for R-squared.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.sums_of_squares(rp.lm("mpg ~ wt + hp", cars)).round(1)
                term  sum_sq  df  mean_sq
        0      Model   931.0   2    465.5
        1  Residuals   195.0  29      6.7
        2      Total  1126.0  31     36.3
    """
    return fit.handle.table(rcode.call("sums_of_squares_table", FIT))


@checked
def effect_sizes(
    fit: LmFit, *, type: Literal[1, 2, 3, "I", "II", "III"] = 2, repair: bool | None = None
) -> pd.DataFrame:
    """Compute eta squared, partial eta squared and Cohen's f squared for each term.

    The f squared of the whole model is in the fit's `glance()`.

    Args:
        fit: A linear model.
        type: The type of the sums of squares: 1 (sequential), 2 or 3.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, and its `sum_sq`, `df`, `eta_squared`,
        `partial_eta_squared` and `f_squared`.

    In R:
        Base R has no single call. They are ratios of the sums of squares of
        `car::Anova(fit, type = 2)`, or of `anova(fit)` for type 1.

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> fit = rp.lm("breaks ~ wool * tension", looms)
        >>> rp.effect_sizes(fit)[["term", "eta_squared", "partial_eta_squared"]].round(3)
                   term  eta_squared  partial_eta_squared
        0          wool        0.049                0.073
        1       tension        0.220                0.261
        2  wool:tension        0.109                0.149
    """
    number = len(type) if isinstance(type, str) else type
    tests = term_tests(number)
    return fit.handle.table(
        rcode.call("effect_size_table", FIT, tests),
        method=type_of_tests(number),
        notes=zero_means_notes(fit),
    )
