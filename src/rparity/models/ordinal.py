"""Cumulative link models, for an outcome with ordered levels."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_ordered_outcome
from rparity.fitting.sandwich_options import Cluster, Df, Sandwich
from rparity.fitting.wording import ODDS, Fact, Wording, limits_fact
from rparity.formula.grammar import PLAIN
from rparity.models.categorical import OF_CLASSES, CategoricalFit
from rparity.models.discrete import BY_LIKELIHOOD, ScoreVcov, z_tests
from rparity.models.linear_predictor import Interval
from rparity.script import Code, rcode

Link = Literal["logit", "probit", "cloglog", "loglog", "cauchit"]
Method = Literal["logistic", "probit", "cloglog", "loglog", "cauchit"]


def _quantity(scale: str | None, mode: str | None) -> can.Quantity:
    if mode and scale == "link":
        raise InputError("This quantity has no link scale. Leave `scale` out.")
    if mode or scale == "response":
        return True, {"mode": (mode or "prob").replace("_", ".")}
    return False, {}


ORDINAL_GRID = can.Grid(_quantity, ("cum_prob", "exc_prob", "mean_class"))
AS_ORDINAL = (*BY_LIKELIHOOD, can.Classes(), OF_CLASSES, can.Slopes("latent"), ORDINAL_GRID)


class OrdinalFit(CategoricalFit):
    """An ordinal regression: P(outcome <= level) = F(threshold - linear predictor)."""

    @property
    def link(self) -> str:
        """The link's name, as `clm` spells it."""
        arguments = self._recipe.arguments
        return str(arguments.get("link") or arguments["method"]).replace("logistic", "logit")

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        is_clm = self._recipe.function.__name__ == "clm"
        link, order = self.link, " < ".join(self.classes)
        # A clm may relax proportional odds, and nested fits must share their title.
        kind = "cumulative link model, " if is_clm else "proportional odds, " * (link == "logit")
        untested = "they only place the levels on the latent scale, and have no p-value"
        thresholds = Fact("Thresholds", untested, "repair=False" * is_clm)
        outcome = Fact("Outcome", f"{order}; a positive coefficient favours higher levels")
        none = f"Under the {link} link, exponentiated coefficients are not odds ratios."
        return Wording(
            f"Ordinal regression ({kind}{link} link)",
            *z_tests(options),
            ratios={"location": ODDS} if link == "logit" else {},
            no_ratios=() if link == "logit" else (none,),
            reading=f"Positive coefficients favour the higher levels of {order}.",
            facts=(limits_fact(options), *[thresholds] * (not self._tests_thresholds()), outcome),
            variant=f"of {order}",
            is_profiled=options.get("interval") == "profile",
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("separation", "proportional odds", "collinearity")

    def _require_plain(self, what: str) -> None:
        """Refuse a fit with a scale equation, nominal effects or structured thresholds."""

    def _tests_thresholds(self) -> bool:
        return self._recipe.function.__name__ == "clm" and not self._design.repair

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        return super()._queries(level, tests_thresholds=self._tests_thresholds() or None)

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        standardize: bool = False,
        interval: Interval = "wald",
        vcov: ScoreVcov | None = None,
        cluster: Cluster | None = None,
        df: Df | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The coefficients and then the thresholds, with standard errors and confidence intervals.

        The numbers are those of R's `coef(summary(fit))`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits. Under
                the logit link they are then odds ratios for a higher level, and a threshold becomes
                the baseline odds of being at or below it. `std_error` and `statistic` stay on the
                link scale.
            standardize: Whether to refit the model with its numeric predictors centred and scaled
                to z-scores.
            interval: "wald" gives Wald intervals, and "profile" the profile-likelihood intervals of
                R's `confint`. The thresholds always have Wald intervals.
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
            A table with a row for each coefficient and threshold, and the columns `term`,
            `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. `component`
            is "location" or "threshold", or in `clm` also "scale" or "nominal". A threshold has no
            p-value, except in `clm` with repair=False.
        """
        sandwich = self.handle.sandwich(Sandwich(vcov, cluster), data)
        if standardize or interval != "wald":
            self._require_plain("`standardize`" if standardize else 'interval="profile"')
        return self._coefficients(level, exponentiate, standardize, interval, sandwich, df)

    def splits(self, *, level: Proportion = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The coefficients of a separate binary `glm` for being above each threshold.

        Under proportional odds, a predictor's coefficients differ between the splits only by
        chance.

        Args:
            level: The confidence level of the Wald intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, which
                under the logit link gives odds ratios. `std_error` and `statistic` stay on the link
                scale.

        Returns:
            A table with a row for each `split` and `term`, and the usual columns of a coefficient
            table.
        """
        self._require_plain("splits")
        notes = self._wording({}).no_ratios if exponentiate else ()
        query = rcode.call("split_slopes", FIT, level=level)
        return self._table(query, level=level, exponentiate=exponentiate, notes=notes)


class PolrFit(OrdinalFit):
    """An ordinal regression, as `MASS::polr` fits it."""

    declaration = can.Declaration(
        "polr_model", PLAIN, AS_ORDINAL, by_optimizer=True, fast_record="fast_polr_model"
    )
    _plain_table = "polr_table"


@checked
def polr(
    formula: str,
    data: Frame,
    *,
    method: Method = "logistic",
    order: Sequence[Label] | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    fast: bool = False,
    repair: bool = True,
) -> PolrFit:
    """Fit an ordinal regression: the proportional odds model, or one with another link.

    A positive coefficient favours the higher levels of the outcome. Where polr finds no starting
    values, stops short of the maximum or gives wrong standard errors, as it does for a predictor on
    a large scale, the converged fit is returned with a warning. Leaving out the levels that no row
    has is a repair too.

    Args:
        formula: An R formula, such as "rating ~ age + sex". Any offset goes in it. The outcome has
            three or more levels: numbers, an ordered Categorical, or labels with `order`.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        method: The distribution of the latent variable, which sets the link. "logistic" gives
            proportional odds.
        order: The outcome's levels, from lowest to highest. It is needed for labels that have no
            known order.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `PolrFit`. Its `coefficients()`, `glance()`, `predict()` and `classify()` give tables.

    In R:
        `MASS::polr(formula, data, Hess = TRUE)`. Any `contrasts` are set on the factors.

    Examples:
        >>> import rparity as rp
        >>> housing = rp.datasets.load("MASS::housing")
        >>> fit = rp.polr("Sat ~ Infl", housing, weights="Freq")
        >>> fit.coefficients()[["component", "term", "estimate", "std_error"]].round(3)
           component         term  estimate  std_error
        0   location   InflMedium     0.564      0.104
        1   location     InflHigh     1.249      0.125
        2  threshold   Low|Medium    -0.201      0.077
        3  threshold  Medium|High     0.948      0.080
    """
    recipe = Recipe.of(polr, locals())
    design = with_ordered_outcome(PolrFit._prepare(recipe, formula, data), order)
    given = {"method": None if method == "logistic" else method, "Hess": True}
    plain = design.with_coded_factors("MASS::polr", **given)
    return PolrFit._estimate(recipe, design, design.call("MASS::polr", **given), plain=plain)
