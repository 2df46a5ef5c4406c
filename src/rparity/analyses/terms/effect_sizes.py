"""Sums of squares and effect sizes of a linear model."""

from typing import Literal

import pandas as pd

from rparity.analyses.terms.anova import term_tests, type_of_tests
from rparity.base.checks import checked
from rparity.fitting import FIT
from rparity.fitting.intercepts import zero_means_notes
from rparity.models.lm import LmFit
from rparity.script import rcode


@checked
def sums_of_squares(fit: LmFit, *, repair: bool | None = None) -> pd.DataFrame:
    """The model's, the residual and the total sum of squares, those of `summary.lm`'s R-squared.

    Args:
        fit: A linear model. Its weights apply, and its offset is taken off the outcome.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table(rcode.call("sums_of_squares_table", FIT))


@checked
def effect_sizes(
    fit: LmFit, *, type: Literal[1, 2, 3, "I", "II", "III"] = 2, repair: bool | None = None
) -> pd.DataFrame:
    """Eta squared, partial eta squared and Cohen's f squared, from the sums of `anova`.

    The whole model's f squared is in `glance()`.

    Args:
        fit: A linear model.
        type: The type of the sums of squares, as in `anova`.
        repair: By default the fit's. False gives R's raw answer.
    """
    number = len(type) if isinstance(type, str) else type
    tests = term_tests(number)
    return fit.handle.table(
        rcode.call("effect_size_table", FIT, tests),
        method=type_of_tests(number),
        notes=zero_means_notes(fit),
    )
