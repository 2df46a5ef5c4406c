"""Checks of a count model: overdispersion, goodness of fit and excess zeros."""

from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.models.glm import GlmFit, LinkFit
from rparity.script import Code, rcode


@checked
def dispersion_test(
    fit: Annotated[GlmFit, can.Counts],
    *,
    variance: Literal["quadratic", "linear"] = "linear",
    alternative: Literal["two_sided", "two.sided", "greater", "less"] = "greater",
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test a Poisson fit for overdispersion, by Cameron and Trivedi's score test.

    R's test ignores weights. As a repair they count cases here or, where the outcome is a rate with
    fractions, are its exposures.

    Args:
        fit: A Poisson fit.
        variance: The variance under the alternative: `mu + alpha * mu` if "linear", or
            `mu + alpha * mu^2` if "quadratic".
        alternative: "greater" tests only for overdispersion, and "less" only for underdispersion.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row. `dispersion` is Pearson's chi-square over its degrees of freedom, and
        `estimate` is alpha, with its `std_error`, z `statistic` and `p_value`.

    In R:
        `AER::dispersiontest(fit, trafo = 1)`, or `trafo = 2` for the quadratic variance.

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> fit = rp.glm("breaks ~ wool + tension", looms, family="poisson")
        >>> rp.dispersion_test(fit)[["dispersion", "estimate", "statistic"]].round(2)
           dispersion  estimate  statistic
        0        4.26      2.94       4.58
    """
    options = (2 if variance == "quadratic" else 1, alternative.replace("_", "."))
    query = rcode.call("dispersion_score_test", FIT, *options)
    rows = Code("list(y = fit$y, mu = fitted(fit), cases = fit$prior.weights)")
    plain = rcode.call("cameron_trivedi_test", FIT, *options, rows)
    return fit.handle.table(query, statistic="z", plain=plain)


@checked
def count_fit_test(
    fit: Annotated[LinkFit, can.Counts], *, repair: bool | None = None
) -> pd.DataFrame:
    """Test a count model's goodness of fit, by its deviance and by Pearson's chi-square.

    It warns if over 20% of the fitted counts are below 5. As a repair, the degrees of freedom count
    the cases that any weights stand for.

    Args:
        fit: A Poisson or negative binomial fit.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `test`, and its `statistic`, `df`, `p_value` and `dispersion`.

    In R:
        `pchisq(deviance(fit), df.residual(fit), lower.tail = FALSE)`, and the same for the sum of
        the squared Pearson residuals.

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> rp.count_fit_test(rp.glm_nb("breaks ~ wool + tension", looms)).round(2)
               test  statistic  df  p_value  dispersion
        0  deviance      53.72  50     0.33        1.07
        1   Pearson      53.66  50     0.34        1.07
    """
    return fit.handle.table("count_fit_tests(fit)", plain="deviance_and_pearson_tests(fit)")


@checked
def excess_zeros(fit: Annotated[Fit, can.Counts], *, repair: bool | None = None) -> pd.DataFrame:
    """Compare the number of zeros observed with the number that a count model expects.

    Args:
        fit: A model of counts.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with `observed_zeros` and `expected_zeros`. A two-part fit has a second row, for its
        count equation fitted alone to the same rows. Its `aic_gain` and `bic_gain` are above zero
        if the zero equation improves the model.

    In R:
        R has no single call. For a Poisson fit the expected number is `sum(dpois(0, fitted(fit)))`.

    Examples:
        >>> import rparity as rp
        >>> absent = rp.datasets.load("MASS::quine")
        >>> fit = rp.glm_nb("Days ~ Eth + Age", absent)
        >>> rp.excess_zeros(fit)[["observed_zeros", "expected_zeros"]].round(1)
           observed_zeros  expected_zeros
        0             9.0             6.4
    """
    return fit.handle.table("model$counts$zeros(fit)")
