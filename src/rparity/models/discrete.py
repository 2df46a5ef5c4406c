"""Fits that are checked against the exact derivatives of their likelihood, and repaired."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.data import Frame
from rparity.fitting import FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Sandwich
from rparity.fitting.wording import is_sandwich

ScoreVcov = Literal["HC0", "HC1"]
"""The sandwich covariances that need no hat values."""

BY_LIKELIHOOD: tuple[can.Capability, ...] = (
    can.TermTests(("LR",)),
    can.Likelihood(),
    can.Subsets(),
    can.Discrete(),
    can.Vif(),
    can.Parameters(),
)


def z_tests(options: Mapping[str, Any]) -> tuple[str, str, str]:
    return "z", "χ²", "Wald test" if is_sandwich(options) else "likelihood-ratio test"


class DiscreteFit(FitWithRows):
    """A fit of an ordinal, multinomial, zero-inflated or hurdle model.

    `glance` has the pseudo-R-squared measures of `pscl::pR2`, and the likelihood-ratio test of
    `lmtest::lrtest` against the model with only the intercepts and the offsets.
    """

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        standardize: bool = False,
        vcov: ScoreVcov | None = None,
        cluster: Cluster | None = None,
        df: Df | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients, with standard errors, Wald tests and Wald confidence intervals.

        The numbers are those of R's `summary()`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, to give
                ratios such as odds ratios or rate ratios. `std_error` and `statistic` stay on the
                link scale.
            standardize: Whether to refit the model with its numeric predictors centred and scaled
                to z-scores.
            vcov: Robust (sandwich) standard errors, "HC0" or "HC1", as `sandwich::sandwich` gives
                them.
            cluster: The name of a column, or several, for cluster-robust standard errors, by
                `sandwich::vcovCL`. They are "HC0" unless `vcov` is given. With fewer than 50
                clusters, tests and intervals use t on the number of clusters minus one, as a
                repair.
            df: The degrees of freedom of the tests and intervals, in place of the model's own.
                `math.inf` gives z tests.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. Each row's equation is
            named in `response` for a multinomial model, and in `component` for a zero-inflated or
            hurdle model.
        """
        sandwich = self.handle.sandwich(Sandwich(vcov, cluster), data)
        return self._coefficients(level, exponentiate, standardize, "wald", sandwich, df)

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # Its null model always has the intercepts.
