"""Tests of an ordinal model's assumption that each slope is the same at every threshold."""

import pandas as pd

from rparity import rcode
from rparity.checks import checked
from rparity.errors import InputError
from rparity.fit import FIT
from rparity.models.ordinal import OrdinalFit


@checked
def brant(fit: OrdinalFit, *, repair: bool = True) -> pd.DataFrame:
    """Brant's Wald tests that the cumulative splits share their slopes: `Omnibus`, then each.

    `brant::brant` leaves one block of a covariance untransposed, which makes its omnibus statistic
    wrong; its rows for single columns are right. Weights must be numbers of cases.

    Args:
        fit: A `polr` or `clm` fit with the logit link.
        repair: False calls the brant package, with a row for each case.
    """
    if fit.link != "logit":
        raise InputError(
            f"Brant's test is for the logit link, and this fit has the {fit.link}. "
            "Use nominal_test()."
        )
    return fit._table(rcode.call("brant_tests" if repair else "brant_package_tests", FIT))


@checked
def nominal_test(fit: OrdinalFit) -> pd.DataFrame:
    """Likelihood-ratio tests of a slope for each threshold, by `ordinal::nominal_test`.

    A row's `log_lik` and `aic` are those of the model in which that term's slopes are free.

    Args:
        fit: A `clm` or `polr` fit.
    """
    return fit._table(rcode.call("nominal_tests", FIT))
