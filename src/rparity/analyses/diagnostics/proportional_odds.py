"""Tests of proportional odds: that each coefficient is the same at every threshold."""

import pandas as pd

from rparity.base.checks import checked
from rparity.errors import InputError
from rparity.fitting import FIT
from rparity.models.ordinal import OrdinalFit
from rparity.script import rcode


@checked
def brant(fit: OrdinalFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Test the proportional odds assumption, by Brant's Wald tests.

    They compare the coefficients of the binary logistic regressions at each threshold. R's numbers
    get two repairs: the brant package leaves one block of the omnibus test's covariance matrix
    untransposed, and it ignores weights. Any weights must be numbers of cases.

    Args:
        fit: An ordinal regression, from `polr` or `clm`, with the logit link.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with the joint test, "Omnibus", and then a row for each coefficient, with its
        `statistic`, `df` and `p_value`.

    In R:
        `brant::brant(fit)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.polr("visits ~ age", births.assign(visits=births["ftv"].clip(0, 2)))
        >>> rp.brant(fit).round(3)
              term  statistic  df  p_value
        0  Omnibus      1.901   1    0.168
        1      age      1.901   1    0.168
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
    """Test the proportional odds assumption for each term, by a likelihood-ratio test.

    Each term in turn is given its own coefficients at every threshold. The model is fitted by
    `clm`. As a repair, its predictors are centred and scaled where their units would spoil the
    test.

    Args:
        fit: An ordinal regression, from `polr` or `clm`.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, and its `statistic`, `df` and `p_value`. `log_lik` and
        `aic` are those of the larger model.

    In R:
        `ordinal::nominal_test(fit)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.clm("visits ~ age + lwt", births.assign(visits=births["ftv"].clip(0, 2)))
        >>> rp.nominal_test(fit)[["term", "statistic", "df", "p_value"]].round(3)
          term  statistic  df  p_value
        0  age      1.817   1    0.178
        1  lwt      1.039   1    0.308
    """
    return _relaxation_tests(fit, "nominal")


@checked
def scale_test(fit: OrdinalFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Test whether the scale of an ordinal model's latent variable depends on each term.

    These are likelihood-ratio tests, of models fitted by `clm`. As a repair, the predictors are
    centred and scaled where their units would spoil the test.

    Args:
        fit: An ordinal regression, from `polr` or `clm`.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, and its `statistic`, `df` and `p_value`. `log_lik` and
        `aic` are those of the larger model.

    In R:
        `ordinal::scale_test(fit)`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.clm("visits ~ age + lwt", births.assign(visits=births["ftv"].clip(0, 2)))
        >>> rp.scale_test(fit)[["term", "statistic", "df", "p_value"]].round(3)
          term  statistic  df  p_value
        0  age      0.699   1    0.403
        1  lwt      1.704   1    0.192
    """
    return _relaxation_tests(fit, "scale")


def _relaxation_tests(fit: OrdinalFit, part: str) -> pd.DataFrame:
    fit._require_plain(f"{part}_test")
    plain = f"relaxation_columns(ordinal::{part}_test(fit))"
    return fit.handle.table(rcode.call("relaxation_tests", FIT, part), plain=[plain])
