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
    """A model of P(outcome <= level) = F(threshold - linear predictor)."""

    @property
    def link(self) -> str:
        """The link's name, as `clm` spells it."""
        arguments = self._recipe.arguments
        return str(arguments.get("link") or arguments["method"]).replace("logistic", "logit")

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        name, link, order = self._recipe.function.__name__, self.link, " < ".join(self.classes)
        untested = "they only place the levels on the scale, and have no p-value"
        thresholds = Fact("Thresholds", untested, "repair=False" * (name == "clm"))
        outcome = Fact("Outcome", f"{order}; a positive slope favours higher levels")
        none = f"Under the {link} link, exponentiated coefficients are not odds ratios."
        return Wording(
            f"Ordinal regression ({name}, {link} link)",
            *z_tests(options),
            ratios={"location": ODDS} if link == "logit" else {},
            no_ratios=() if link == "logit" else (none,),
            reading=f"Positive slopes favour the later of {order}.",
            facts=(limits_fact(options), *[thresholds] * (not self._tests_thresholds()), outcome),
            variant=f"of {order}",
            is_profiled=options.get("interval") == "profile",
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("separation", "proportional odds", "collinearity")

    def _require_plain(self, what: str) -> None:
        """Refuse a fit that has more than one slope for each term, and free thresholds."""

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
        """`coef(summary(fit))`: the slopes (`component` "location"), then the thresholds, untested.

        Args:
            level: The coverage of the limits.
            exponentiate: Odds ratios for a higher level; a threshold becomes the baseline odds of
                being at or below it. `std_error` and `statistic` stay on the link scale.
            standardize: Refit on z-scores of the numeric predictors.
            interval: "wald", or "profile" for R's `confint`, which profiles only the slopes.
            vcov: A sandwich covariance from the rows' scores, as `sandwich::sandwich` gives.
            cluster: A column or several, for `sandwich::vcovCL`; HC0 unless `vcov` is given. Below
                50 clusters, tests and limits are repaired to t on the clusters less one.
            df: Degrees of freedom for tests and limits, in place of the model's; inf gives z.
            data: The table again, for a fit that was pickled without the column `cluster`.
            repair: By default the fit's. False gives R's raw answer.
        """
        sandwich = self.handle.sandwich(Sandwich(vcov, cluster), data)
        if standardize or interval != "wald":
            self._require_plain("`standardize`" if standardize else "A profile")
        return self._coefficients(level, exponentiate, standardize, interval, sandwich, df)

    def splits(self, *, level: Proportion = 0.95, exponentiate: bool = False) -> pd.DataFrame:
        """The slopes of a separate binary `glm` for being above each threshold, named in `split`.

        Args:
            level: The Wald intervals' coverage.
            exponentiate: Odds ratios; `std_error` and `statistic` stay on the link scale.
        """
        self._require_plain("splits")
        notes = self._wording({}).no_ratios if exponentiate else ()
        query = rcode.call("split_slopes", FIT, level=level)
        return self._table(query, level=level, exponentiate=exponentiate, notes=notes)


class PolrFit(OrdinalFit):
    """An ordinal model from `MASS::polr`."""

    declaration = can.Declaration("polr_model", PLAIN, AS_ORDINAL, by_optimizer=True)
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
    repair: bool = True,
) -> PolrFit:
    """Fit a proportional-odds model by `MASS::polr`, with `Hess = TRUE`.

    Where polr finds no start, stops short or misjudges its standard errors, as it does for a
    predictor on a large scale, the converged fit is returned with a warning. Leaving out the
    levels that no row has is a repair too. `contrasts` are set on the factors, as polr takes none.

    Args:
        formula: An R formula; offsets go in it. The outcome has three or more levels: numbers, an
            ordered Categorical, or labels with `order`.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        method: The distribution behind the link.
        order: The outcome's levels, from lowest to highest.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(polr, locals())
    design = with_ordered_outcome(PolrFit._prepare(recipe, formula, data), order)
    given = {"method": None if method == "logistic" else method, "Hess": True}
    plain = design.with_coded_factors("MASS::polr", **given)
    return PolrFit._estimate(recipe, design, design.call("MASS::polr", **given), plain=plain)
