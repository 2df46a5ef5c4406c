"""Fits whose optimizer's answer is judged by the exact derivatives, and mended if it is wrong."""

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
    """A fit of an ordinal, multinomial or two-part model.

    `glance` has `pscl::pR2`, and `lmtest::lrtest` against the model with only the intercepts and
    the offsets.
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
        """The table of R's `summary()`, with Wald tests and limits.

        Args:
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            standardize: Refit on z-scores of the numeric predictors.
            vcov: A sandwich covariance from the rows' scores, as `sandwich::sandwich` gives.
            cluster: A column or several, for `sandwich::vcovCL`; HC0 unless `vcov` is given. Below
                50 clusters, tests and limits are repaired to t on the clusters less one.
            df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
            data: The table again, for a fit that was pickled without the column `cluster`.
            repair: By default the fit's. False gives R's raw answer.
        """
        sandwich = self.handle.sandwich(Sandwich(vcov, cluster), data)
        return self._coefficients(level, exponentiate, standardize, "wald", sandwich, df)

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # Its null model always has the intercepts.
