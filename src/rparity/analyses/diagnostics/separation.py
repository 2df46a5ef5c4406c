"""Which of a fit's estimates have no finite value."""

from typing import Annotated

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import Fit
from rparity.fitting import capabilities as can


@checked
def separation(fit: Annotated[Fit, can.Discrete], *, repair: bool | None = None) -> pd.DataFrame:
    """Find the coefficients whose maximum likelihood estimates are infinite (separation).

    This is the table behind a fit's warning of separation. For a two-part model, an estimate counts
    as infinite if Newton's method keeps moving it after the likelihood has stopped rising.

    Args:
        fit: A fit whose estimates can be infinite, such as a logistic regression.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each coefficient, and whether it is `infinite`.

    In R:
        Base R has no single call. It is decided by a linear programme, with `lpSolve::lp`.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> rp.separation(fit)[["term", "infinite"]]
                  term  infinite
        0  (Intercept)     False
        1          lwt     False
        2        smoke     False
    """
    return fit.handle.table("separation_table(model$coefficients(fit, 0.95), model$diverging(fit))")
