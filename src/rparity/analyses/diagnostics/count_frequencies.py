"""Observed against expected counts."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import Fit
from rparity.fitting import capabilities as can

CountFit = Annotated[Fit, can.Counts]


@checked
def count_frequencies(fit: CountFit, *, repair: bool | None = None) -> pd.DataFrame:
    """How many rows have each count, beside the sum of their fitted probabilities of it.

    Counts are pooled into runs where there would be over 30 classes. Zero keeps a class of its
    own, and the last class is open. Weights count cases.

    Args:
        fit: A Poisson, negative binomial, zero-inflated or hurdle fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table("model$counts$frequencies(fit)")
