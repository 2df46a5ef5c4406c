"""Tests of proportional odds: that each coefficient is the same at every threshold."""

import pandas as pd

from rparity.base.checks import checked
from rparity.errors import InputError
from rparity.fitting import FIT
from rparity.models.ordinal import OrdinalFit
from rparity.script import rcode


@checked
def brant(fit: OrdinalFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Brant's Wald tests that the cumulative splits share their slopes: `Omnibus`, then each.

    They are those of `brant::brant`, with two repairs: it leaves one block of the omnibus test's
    covariance untransposed, and ignores weights. Those must be numbers of cases.

    Args:
        fit: A `polr` or `clm` fit with the logit link.
        repair: By default the fit's. False gives R's raw answer.
    """
    fit._require_plain("brant")
    if fit.link != "logit":
        raise InputError(
            f"Brant's test is for the logit link, and this fit has the {fit.link}. "
            "Use nominal_test()."
        )
    return fit.handle.table(rcode.call("brant_tests", FIT))


@checked
def nominal_test(fit: OrdinalFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Likelihood-ratio tests of a slope for each threshold, by `ordinal::nominal_test`.

    A row's `log_lik` and `aic` are those of the model in which that term's slopes are free. It
    takes the `clm` fit of this model or, as a repair where units mislead it, that on z-scores.

    Args:
        fit: A `clm` or `polr` fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return _relaxation_tests(fit, "nominal")


@checked
def scale_test(fit: OrdinalFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Likelihood-ratio tests that the latent spread depends on each term: `ordinal::scale_test`.

    The rest is as in `nominal_test`.

    Args:
        fit: A `clm` or `polr` fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return _relaxation_tests(fit, "scale")


def _relaxation_tests(fit: OrdinalFit, part: str) -> pd.DataFrame:
    fit._require_plain(f"{part}_test")
    plain = f"relaxation_columns(ordinal::{part}_test(fit))"
    return fit.handle.table(rcode.call("relaxation_tests", FIT, part), plain=[plain])
