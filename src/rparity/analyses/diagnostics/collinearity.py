"""Variance inflation factors."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.script import rcode


@checked
def vif(
    fit: Annotated[Fit, can.Vif],
    *,
    center: bool | None = None,
    join_powers: bool = False,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Measure collinearity by each term's variance inflation factor (VIF).

    A term with several coefficients has the generalized VIF. A fit that car does not take gets
    car's formula, applied to the covariance matrix of its coefficients. Quantile and multinomial
    fits have several sets of coefficients, and get the VIFs of `lm` on the same predictors.

    Args:
        fit: A fit with at least two terms, none of them aliased.
        center: Whether to centre the numeric variables of each interaction first, at their means on
            the fit's rows. By default they are not centred, as in R, with a warning if a VIF that
            may depend on their origin is not low. False omits that warning.
        join_powers: Take `x` and `I(x^2)` as one term. Otherwise they are graded "own powers"
            instead of moderate or high, since the powers of a variable are expected to be
            correlated.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`: its `vif`, `df` and `tolerance`. `vif_per_df` is
        comparable across terms, and `collinearity` grades it as moderate from 5 and high from 10.

    In R:
        `car::vif(fit)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp + disp", cars)
        >>> rp.vif(fit)[["term", "vif", "collinearity"]].round(2)
           term   vif collinearity
        0    wt  4.84          low
        1    hp  2.74          low
        2  disp  7.32     moderate
    """
    query = rcode.call("vif_table", FIT, center=center, join=join_powers or None)
    return fit.handle.table(query, plain="vif_of_car(as.matrix(car::vif(fit)))")
