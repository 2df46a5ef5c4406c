"""The `coefficients` and `predict` that most models have. A class's docstring names R's calls."""

from typing import Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.data import Frame
from rparity.fitting.fit import Fit
from rparity.fitting.rows import FitWithRows


class WaldTable(Fit):
    """A fit whose coefficient table has no options of its own."""

    def coefficients(
        self, *, level: Proportion = 0.95, exponentiate: bool = False, repair: bool | None = None
    ) -> pd.DataFrame:
        """The table of R's `summary()`, with Wald confidence intervals. Aliased terms are NaN.

        Args:
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._coefficients(level, exponentiate)


class LinkPredictions(FitWithRows):
    """A fit with one linear predictor."""

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """R's `predict`, with standard errors and confidence intervals.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: The mean, or the linear predictor, on which the intervals are symmetric. In a
                linear model the two are the same.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        if not self._has_link:
            return self._predictions(newdata, level=level)
        return self._predictions(newdata, method=f"{scale} scale", scale=scale, level=level)
