"""What the models with random effects share."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.base.glossary import Column
from rparity.data import Frame, Source
from rparity.errors import DataError, FormulaError
from rparity.fitting import FIT, FitWithRows, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.wording import Diagnostic, WriteUp
from rparity.models.mixed_write_up import RandomEffects, checks_of_groups
from rparity.script import rcode

Effects = bool | Literal["average"]

AS_MIXED: tuple[can.Capability, ...] = (
    can.Likelihood(),
    can.Groups(),
    can.Vif(),
    can.Parameters(),
    can.Means("the prediction with each group's random effects"),
)
_EFFECTS = {
    True: ("fitted", "with each group's random effects"),
    False: ("zero", "at random effects of zero"),
    "average": ("average", "averaged over the random effects"),
}

_COLUMNS: dict[str, str | Column] = {
    "r2_marginal": Column(
        "The proportion of the variance that the fixed effects explain (Nakagawa's R²)",
        "Marginal R²",
        in_sentence="marginal R²",
        at_foot=23,
    ),
    "r2_conditional": Column(
        "The proportion of the variance that the fixed and random effects explain together",
        "Conditional R²",
        in_sentence="conditional R²",
        at_foot=24,
    ),
    "icc": Column(
        "The intraclass correlation: the proportion of the variance left by the fixed effects "
        "that is due to the random effects",
        in_sentence="ICC",
        at_foot=25,
    ),
    "singular": "Whether some combination of the random effects has no variance",
    "n_smallest": "The number of rows in the smallest group",
    "n_largest": "The number of rows in the largest group",
    "new_group": "Whether the row is in a new group, whose random effects are taken as 0",
    "power": "The power of the mean with which a Tweedie variance grows",
}


class MixedFit(FitWithRows):
    """A model with random effects.

    If R's optimizer warns or ends on a singular fit, or a predictor is badly scaled, as a calendar
    year is, the model is refitted with centred and scaled predictors and other optimizer settings.
    If the two fits agree, R's warning is dropped. If the second is better, it is kept as a repair.

    In `glance`, `icc` is the adjusted intraclass correlation of `performance::icc`, and the two
    R-squared values are those of `performance::r2_nakagawa`. When repaired, they are computed with
    a row for each trial or case, at the mean exposure, and count every random effect.
    """

    _columns = _COLUMNS
    _plain_predict = "predictions_in_groups"

    @classmethod
    def _prepare_mixed(
        cls, recipe: Recipe, formula: str, data: Frame, without_groups: str, **options: Any
    ) -> Design:
        """`without_groups` names the model to use without random effects, if that is another."""
        design = cls._prepare(recipe, formula, data, **options)
        if design.formula.has_dot:
            raise FormulaError("Here `.` would make the groups a fixed effect too. List the terms.")
        if without_groups and not _has_bars(design):
            raise FormulaError(
                "The formula has no random-effects term such as (1 | g). Add one, or use "
                f"{without_groups}."
            )
        return design

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        return {} if _has_bars(self._design) else {can.Groups: "This fit has no random effects."}

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        usual = ("collinearity", "residuals")
        return (*checks_of_groups(self), "groups", *usual) if self.handle.has(can.Groups) else usual

    def _write_up(self) -> WriteUp:
        return RandomEffects(self) if self.handle.has(can.Groups) else WriteUp(self)

    def groups(self) -> pd.DataFrame:
        """The number and sizes of the groups.

        Returns:
            A row for each grouping factor, with `n_groups`, the sizes `n_smallest` and `n_largest`,
            and whether its random effects are `singular`.
        """
        return self._table(rcode.call("group_sizes", FIT))

    def variance_components(self) -> pd.DataFrame:
        """The variance and standard deviation of each random effect, as R's `VarCorr` gives them.

        Returns:
            A row for each random effect, with its `group`, `term`, `variance` and `sd`. Any
            residual variance comes last.
        """
        return self._table(rcode.call("variance_components", FIT))

    def random_correlations(self) -> pd.DataFrame:
        """The correlations between the random effects of each term, as R's `VarCorr` gives them.

        Returns:
            A row for each pair of random effects, `term` and `other`, with their `group` and the
            `estimate`.
        """
        return self._table(rcode.call("random_correlations", FIT))

    def random_effects(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The predicted random effects of each group (conditional modes), as in R's `ranef`.

        Args:
            level: The confidence level of the intervals.

        Returns:
            A row for each `group`, `level` and `term`, with the `estimate`, its conditional
            standard deviation as `std_error`, and a normal interval from `conf_low` to `conf_high`.
        """
        return self._table(rcode.call("random_effects", FIT, level), level=level)

    def group_coefficients(self) -> pd.DataFrame:
        """Each group's coefficients: the fixed effect plus its random effect, as in R's `coef`.

        Returns:
            A row for each `group`, `level` and `term` that varies by group, with the `estimate`.
        """
        return self._table(rcode.call("group_coefficients", FIT))

    def random_term_tests(self, *, repair: bool | None = None) -> pd.DataFrame:
        """Likelihood-ratio tests of the random effects, as in `lmerTest::ranova`.

        Each random slope is dropped in turn, and a term with one effect is dropped whole. A fit by
        REML is tested by REML. A variance of zero is on the boundary of the parameter space, so a
        p-value can be twice too large.

        Args:
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each `group` and `term`, with the smaller model's `log_lik`, and the test's
            `statistic`, `df` and `p_value`.
        """
        return self._table(rcode.call("random_term_tests", FIT))

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        random_effects: Effects = True,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Predictions for each row, as in R's `predict`, by default on the response scale.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            random_effects: True adds each group's random effects, and none for a new group. False
                sets them to zero, as R's `re.form = NA` does. "average" gives the population mean,
                which differs from that under any link but the identity.
            scale: "response" for the mean or each class's probability, or "link" for the linear
                predictor.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`. With
            random_effects=True, `new_group` marks groups that the fit never saw. Only
            random_effects=False gives standard errors and confidence intervals. An ordinal model
            has a row for each class.

        Examples:
            >>> import rparity as rp
            >>> sleep = rp.datasets.load("lme4::sleepstudy")
            >>> fit = rp.lmer("Reaction ~ Days + (1 | Subject)", sleep)
            >>> found = fit.predict(sleep.head(2), random_effects=False)
            >>> found[["estimate", "conf_low", "conf_high"]].round(1)
               estimate  conf_low  conf_high
            0     251.4     231.2      271.6
            1     261.9     242.1      281.6
        """
        return self._mixed_predictions(newdata, random_effects, scale, level)

    def _reads_groups(self, arguments: Mapping[str, Any]) -> bool:
        return bool(arguments["effects"] == "fitted")

    def _mixed_predictions(
        self, newdata: Frame | None, random_effects: Effects, scale: str, level: float
    ) -> pd.DataFrame:
        effects, in_words = _EFFECTS[random_effects]
        if effects == "fitted" and newdata is not None:
            given = Source.of(newdata, "newdata")
            for name in (n for n in self._design.formula.group_columns() if n not in given):
                raise DataError(
                    f"`newdata` has no column {name!r}, which names the groups. Add it, or pass "
                    "random_effects=False."
                )
        method = f"{scale} scale" + f", {in_words}" * _has_bars(self._design)
        return self._predictions(newdata, method=method, scale=scale, effects=effects, level=level)


def _has_bars(design: Design) -> bool:
    return any(map(design.formula.tree.is_special, design.formula.tree.predictors))
