"""What the fits with one linear predictor share."""

from typing import Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.data import Frame
from rparity.fitting import FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Lag, Sandwich, Vcov

Interval = Literal["wald", "profile"]

AS_LINEAR: tuple[can.Capability, ...] = (can.Grid(can.on_either_scale), can.Vif(), can.Parameters())
AS_IN_LM: tuple[can.Capability, ...] = (
    *AS_LINEAR,
    can.Likelihood(),
    can.Subsets(),
    can.Covariance(),
    can.Means(),
    can.Leverage(),
)


class ClusteredFit(FitWithRows):
    """A fit that allows for any clusters itself, so that its table takes no other covariance."""

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        df: Df | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The table of R's `summary()`, with Wald confidence intervals. Aliased terms are NaN.

        Args:
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._coefficients(level, exponentiate, df=df)


class LinearPredictorFit(FitWithRows):
    """A fit whose R object is, or extends, one from `lm` or `glm`, which sandwich serves."""

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        standardize: bool = False,
        interval: Interval = "wald",
        vcov: Vcov | None = None,
        cluster: Cluster | None = None,
        lag: Lag | None = None,
        prewhite: bool | None = None,
        df: Df | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The table of `summary()` or `lmtest::coeftest`, with limits. Aliased terms are NaN.

        Args:
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            standardize: Refit on z-scores of the numeric predictors, and in `lm` of the outcome.
            interval: "wald" (`confint.default` for a glm) or "profile" (R's `confint`).
            vcov: `sandwich::vcovHC` of that type, `sandwich::NeweyWest` in the rows' order, or
                "driscoll_kraay": `sandwich::vcovPL` for the panel `cluster=[unit, time]`.
            cluster: A column or several, for `sandwich::vcovCL`; `vcov` then sets its type. Below
                50 clusters, tests and limits are repaired to t on the fewest clusters less one.
            lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
            prewhite: False leaves out Newey and West's prewhitening, as Stata does.
            df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
            data: The table again, for a fit that was pickled without the column `cluster`.
            repair: By default the fit's. False gives R's raw answer.
        """
        sandwich = self.handle.sandwich(Sandwich(vcov, cluster, lag, prewhite), data)
        return self._coefficients(level, exponentiate, standardize, interval, sandwich, df)

    def glance(
        self,
        *,
        vcov: Vcov | None = None,
        cluster: Cluster | None = None,
        lag: Lag | None = None,
        prewhite: bool | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """One row: the figures of `summary()`, `logLik`, `AIC` and `BIC`, and the slopes' test.

        Args:
            vcov: As in `coefficients`; the test is then that of `lmtest::waldtest`.
            cluster: A column or several, for clustered errors as in `coefficients`.
            lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
            prewhite: False leaves out Newey and West's prewhitening, as Stata does.
            data: The table again, for a fit that was pickled without the column `cluster`.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._glance(*self.handle.sandwich(Sandwich(vcov, cluster, lag, prewhite), data))
