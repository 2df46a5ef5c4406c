"""What the fits with one linear predictor share."""

from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.data import Frame
from rparity.fitting import FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Lag, Sandwich, Vcov, balanced_errors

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
    """A fit whose standard errors already allow for any clusters, so that it takes no `vcov`."""

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        df: Df | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients, with standard errors, tests and Wald confidence intervals.

        The numbers are those of R's `summary()`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, to give
                ratios such as odds ratios or rate ratios. `std_error` and `statistic` stay on the
                link scale.
            df: The degrees of freedom of the tests and intervals, in place of the model's own.
                `math.inf` gives z tests.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. An aliased coefficient
            has missing values.
        """
        return self._coefficients(level, exponentiate, df=df)


class LinearPredictorFit(FitWithRows):
    """A fit of `lm`, `glm` or `glm_nb`, which takes all the robust standard errors of sandwich."""

    _has_cheap_table = True
    _default_errors = staticmethod(balanced_errors)

    def _predictions(self, *arguments: Any, **options: Any) -> pd.DataFrame:
        self.handle.without_default()
        return super()._predictions(*arguments, **options)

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
        """The coefficients, with standard errors, tests and confidence intervals.

        The numbers are those of R's `summary()` or, with `vcov` or `cluster`, of
        `lmtest::coeftest`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, to give
                ratios such as odds ratios or rate ratios. `std_error` and `statistic` stay on the
                link scale.
            standardize: Whether to refit the model with its numeric predictors, and in `lm` the
                outcome too, centred and scaled to z-scores.
            interval: "wald" gives Wald intervals (`confint.default` for a glm), and "profile"
                profile-likelihood intervals (R's `confint`). For `lm`, both are the usual t
                intervals.
            vcov: Robust (sandwich) standard errors: "HC0" to "HC3" (`sandwich::vcovHC`),
                "newey_west" (`sandwich::NeweyWest`, in the order of the rows), or "driscoll_kraay"
                (`sandwich::vcovPL`, for the panel `cluster=[unit, time]`).
            cluster: The name of a column, or several, for cluster-robust standard errors, by
                `sandwich::vcovCL`; `vcov` then sets their type. With fewer than 50 clusters, tests
                and intervals use t on the smallest number of clusters minus one, as a repair.
            lag: The maximum lag for "newey_west" or "driscoll_kraay". By default R chooses it.
            prewhite: False leaves out the prewhitening of "newey_west", as Stata does.
            df: The degrees of freedom of the tests and intervals, in place of the model's own.
                `math.inf` gives z tests.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. An aliased coefficient
            has missing values. With `cluster` it also has `df` and `n_clusters`.

        Examples:
            >>> import rparity as rp
            >>> fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
            >>> fit.coefficients(vcov="HC3")[["term", "estimate", "std_error"]].round(3)
                      term  estimate  std_error
            0  (Intercept)    37.285      2.427
            1           wt    -5.344      0.738
        """
        asked = Sandwich(vcov, cluster, lag, prewhite)
        asked = self.handle.without_default(asked) if interval == "profile" else asked
        sandwich = self.handle.sandwich(asked, data)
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
        """The measures of fit, and the overall test of all coefficients but the intercept.

        The numbers are those of R's `summary()`, `logLik`, `AIC` and `BIC`.

        Args:
            vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or
                "driscoll_kraay". The overall test is then a Wald test, as in `lmtest::waldtest`.
            cluster: The name of a column, or several, for cluster-robust standard errors. The
                overall test is then a Wald test.
            lag: The maximum lag for "newey_west" or "driscoll_kraay". By default R chooses it.
            prewhite: False leaves out the prewhitening of "newey_west", as Stata does.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of one row, with `n_obs`, `n_dropped`, the test's `statistic`, `df` and
            `p_value`, `log_lik`, `aic` and `bic`. `lm` adds `r_squared` and `sigma`, and `glm_nb`
            adds `theta` and pseudo-R-squared measures.
        """
        return self._glance(*self.handle.sandwich(Sandwich(vcov, cluster, lag, prewhite), data))
