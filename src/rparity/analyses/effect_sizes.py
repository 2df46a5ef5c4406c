"""How a linear model divides its outcome's variation."""

from typing import Literal

import pandas as pd

from rparity import rcode
from rparity.checks import checked
from rparity.fit import FIT
from rparity.models.lm import LmFit


@checked
def sums_of_squares(fit: LmFit) -> pd.DataFrame:
    """The model's, the residual and the total sum of squares, those of `summary.lm`'s R-squared.

    Args:
        fit: A linear model. Its weights apply, and its offset is taken off the outcome.
    """
    return fit._table(rcode.call("sums_of_squares_table", FIT))


@checked
def effect_sizes(
    fit: LmFit, *, type: Literal[1, 2, 3, "I", "II", "III"] = 2, repair: bool = True
) -> pd.DataFrame:
    """Eta squared, partial eta squared and Cohen's f squared of each term.

    The whole model's f squared is in `glance()`.

    Args:
        fit: A linear model.
        type: The type of the sums of squares, as in `anova`.
        repair: False leaves type 3 with the fit's own contrasts, as in `anova`.
    """
    if type in (1, "I"):
        tests = rcode.call("sequential_tests", FIT)
    else:
        tests = rcode.call("marginal_tests", FIT, 2 if type in (2, "II") else 3, repair=repair)
    return fit._table(rcode.call("effect_size_table", FIT, tests))
