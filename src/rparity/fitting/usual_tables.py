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
        """The coefficient table of R's `summary()`, with Wald confidence intervals.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, as for
                odds ratios. `std_error` and `statistic` stay on the link scale.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A DataFrame with a row for each coefficient: `term`, `estimate`, `std_error`,
            `statistic`, `p_value`, `conf_low` and `conf_high`. The row of an aliased term is NaN.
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
        """Predictions as R's `predict` gives them, with standard errors and confidence intervals.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's data.
            scale: "response" gives the mean of the outcome. "link" gives the linear predictor, on
                which the intervals are symmetric. In a linear model the two are the same.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A DataFrame on the index of those rows, with `estimate`, `std_error`, `conf_low` and
            `conf_high`. `extrapolated` marks a row with a numeric predictor outside its range in
            the fitted data.
        """
        if not self._has_link:
            return self._predictions(newdata, level=level)
        return self._predictions(newdata, method=f"{scale} scale", scale=scale, level=level)
