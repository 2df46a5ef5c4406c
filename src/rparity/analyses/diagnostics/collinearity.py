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
    """How far the other terms inflate each term's variance, by `car::vif`.

    For a term with several coefficients `vif` is the generalized VIF. `collinearity` grades
    `vif_per_df`, which is comparable across terms: moderate from 5, and high from 10.
    A fit that car does not take gets its formula, on the covariance of the slopes. Quantile and
    multinomial fits, which have several sets of slopes, get `car::vif` of `lm` on their columns.

    Args:
        fit: A fit with at least two terms, none of them aliased.
        center: First centre the numeric variables of each interaction, at their means on the fit's
            rows. By default they are not centred, as in R, with a warning if a VIF that may depend
            on their origin is not low. False leaves that warning out.
        join_powers: Take `x` and `I(x^2)` as one term. Apart they are graded "own powers" where
            they would be moderate or high, since a curve's terms always follow one another.
        repair: By default the fit's. False gives R's raw answer.
    """
    query = rcode.call("vif_table", FIT, center=center, join=join_powers or None)
    return fit.handle.table(query, plain="vif_of_car(as.matrix(car::vif(fit)))")
