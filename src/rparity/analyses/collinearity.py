"""Variance inflation factors."""

import pandas as pd

from rparity import rcode
from rparity.checks import checked
from rparity.fit import FIT
from rparity.models.firth import FirthFit
from rparity.models.judged import JudgedFit
from rparity.models.robust import RobustFit
from rparity.models.rq import RqFit
from rparity.models.sandwich import SandwichFit


@checked
def vif(
    fit: SandwichFit | JudgedFit | FirthFit | RobustFit | RqFit, *, center: bool = True
) -> pd.DataFrame:
    """How far the other terms inflate each term's variance, by `car::vif`.

    For a term with several coefficients `vif` is the generalized VIF. `collinearity` grades
    `vif_per_df`, which is comparable across terms: moderate from 5, and high from 10.
    Quantile and multinomial fits, which have several sets of slopes, get the VIFs of least
    squares on the same columns.

    Args:
        fit: A fit with at least two terms, none of them aliased.
        center: First centre the numeric variables of each interaction, at their means on the
            fit's rows. R does not, and so reports collinearity that depends on where zero lies.
    """
    return fit._table(rcode.call("vif_table", FIT, center=center))
