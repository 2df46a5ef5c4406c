"""Checks of a count model: its spread, its fit and its zeros."""

from typing import Literal

import pandas as pd

from rparity import rcode
from rparity.checks import checked
from rparity.errors import InputError
from rparity.fit import FIT, Fit
from rparity.models.glm import GlmFit
from rparity.models.glm_nb import GlmNbFit
from rparity.models.two_part import TwoPartFit


@checked
def dispersion_test(
    fit: GlmFit,
    *,
    variance: Literal["quadratic", "linear"] = "quadratic",
    alternative: Literal["two.sided", "greater", "less"] = "two.sided",
) -> pd.DataFrame:
    """The dispersion ratio of a Poisson fit, and Cameron and Trivedi's score test that it is 1.

    `dispersion` is Pearson's chi-square over its degrees of freedom. The z test is that of
    `AER::dispersiontest`, whose own defaults are "linear" and "greater". Weights count cases.

    Args:
        fit: A Poisson fit.
        variance: Against mu + alpha * mu^2, or mu + alpha * mu; `estimate` is alpha.
        alternative: "greater" tests for overdispersion only, and "less" for underdispersion.
    """
    _require_poisson(fit, "dispersion_test")
    power = 2 if variance == "quadratic" else 1
    return fit._table(rcode.call("dispersion_score_test", FIT, power, alternative))


@checked
def count_fit_test(fit: GlmFit | GlmNbFit) -> pd.DataFrame:
    """The deviance and Pearson chi-square tests that a count model fits. Weights count cases.

    Args:
        fit: A Poisson or negative binomial fit.
    """
    _require_poisson(fit, "count_fit_test")
    return fit._table(rcode.call("count_fit_tests", FIT))


@checked
def excess_zeros(fit: GlmFit | GlmNbFit | TwoPartFit) -> pd.DataFrame:
    """The zeros observed, against those that the fit expects.

    A two-part fit has a second row, for its count equation fitted alone to the same rows, and in
    `aic_gain` and `bic_gain` what the zero equation is worth: above zero, it earns its place.

    Args:
        fit: A Poisson, negative binomial, zero-inflated or hurdle fit.
    """
    _require_poisson(fit, "excess_zeros")
    function = "two_part_excess_zeros" if isinstance(fit, TwoPartFit) else "glm_excess_zeros"
    return fit._table(rcode.call(function, FIT))


def _require_poisson(fit: Fit, function: str) -> None:
    if isinstance(fit, GlmFit) and fit.family != "poisson":
        raise InputError(f'{function} needs a glm with family="poisson", not {fit.family!r}.')
