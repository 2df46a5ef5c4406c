"""Observed against expected counts."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import Fit
from rparity.fitting import capabilities as can

CountFit = Annotated[Fit, can.Counts]


@checked
def count_frequencies(fit: CountFit, *, repair: bool | None = None) -> pd.DataFrame:
    """Compare how often each count occurs with how often the model expects it.

    Counts are pooled into ranges where there would be over 30 classes. Zero keeps a class of its
    own, and the last class has no upper end. Weights count cases.

    Args:
        fit: A model of counts.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each class of counts, from `count_low` to `count_high`, and its
        `observed` and `expected` number of rows.

    In R:
        R has no single call. The expected numbers are the fitted probabilities summed over the
        rows, as in `sum(dpois(k, fitted(fit)))`.

    Examples:
        >>> import rparity as rp
        >>> sprays = rp.datasets.load("datasets::InsectSprays")
        >>> fit = rp.glm("count ~ spray", sprays, family="poisson")
        >>> rp.count_frequencies(fit).head(3).round(1)
           count_low  count_high  observed  expected
        0        0.0         0.0       2.0       1.9
        1        1.0         1.0       6.0       4.8
        2        2.0         2.0       4.0       6.5
    """
    return fit.handle.table("model$counts$frequencies(fit)")
