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
    """The dispersion ratio of a Poisson fit, and Cameron and Trivedi's score test that it is 1.

    `dispersion` is Pearson's chi-square over its degrees of freedom. The z test is that of
    `AER::dispersiontest`, with its defaults. It leaves weights out; as a repair they count cases
    or, where the outcome is a rate with fractions, are its exposures.

    Args:
        fit: A Poisson fit.
        variance: Against mu + alpha * mu^2, or mu + alpha * mu; `estimate` is alpha.
        alternative: "greater" tests for overdispersion only, and "less" for underdispersion.
        repair: By default the fit's. False gives R's raw answer.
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
    """The deviance and Pearson's chi-square against `pchisq(, df.residual(fit))`.

    As a repair, the degrees of freedom count the cases that weights stand for.

    Args:
        fit: A Poisson or negative binomial fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table("count_fit_tests(fit)", plain="deviance_and_pearson_tests(fit)")


@checked
def excess_zeros(fit: Annotated[Fit, can.Counts], *, repair: bool | None = None) -> pd.DataFrame:
    """The zeros observed, against those that the fit expects.

    A two-part fit has a second row, for its count equation fitted alone to the same rows, and in
    `aic_gain` and `bic_gain` what the zero equation is worth: above zero, it earns its place.

    Args:
        fit: A Poisson, negative binomial, zero-inflated or hurdle fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table("model$counts$zeros(fit)")
