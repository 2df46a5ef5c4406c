"""Which of a fit's estimates have no finite value."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import Fit
from rparity.fitting import capabilities as can


@checked
def separation(fit: Annotated[Fit, can.Discrete], *, repair: bool | None = None) -> pd.DataFrame:
    """For each coefficient, whether it is `infinite`: the table behind a fit's warning.

    A linear programme (`lpSolve::lp`) decides it. For a two-part model, an estimate is infinite
    if Newton's method keeps moving it once the likelihood has stopped rising.

    Args:
        fit: A binomial, ordinal, multinomial or count fit.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table("separation_table(model$coefficients(fit, 0.95), model$diverging(fit))")
