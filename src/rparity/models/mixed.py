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
    can.Means("the prediction with each group's own effects"),
)
_EFFECTS = {
    True: ("fitted", "with each group's effects"),
    False: ("zero", "at random effects of zero"),
    "average": ("average", "averaged over the random effects"),
}

_COLUMNS: dict[str, str | Column] = {
    "r2_marginal": Column(
        "Nakagawa's share of the variance that the fixed effects explain",
        "Marginal R²",
        in_sentence="marginal R²",
        at_foot=23,
    ),
    "r2_conditional": Column(
        "The share that the fixed and random effects explain together",
        "Conditional R²",
        in_sentence="conditional R²",
        at_foot=24,
    ),
    "icc": Column(
        "The random effects' share of the variance that the fixed ones leave",
        in_sentence="ICC",
        at_foot=25,
    ),
    "singular": "Whether some combination of the random effects has no variance",
    "n_smallest": "The rows of the smallest group",
    "n_largest": "The rows of the largest group",
    "new_group": "Whether the row is in a group that the fit never saw, whose effect is taken as 0",
    "power": "The power of the mean with which a Tweedie variance grows",
}


class MixedFit(FitWithRows):
    """A model with random effects.

    Where R's optimizer raises an alarm, ends on a singular fit or meets columns such as a year, the
    model is fitted again on standardized columns by another. If they agree, the alarm is dropped;
    if the second does better, it is kept, as a repair. In `glance`, `icc` is the adjusted one of
    `performance::icc`, and the two R-squared are those of `performance::r2_nakagawa`. As repaired,
    they are those of a row for each trial or case, at the mean exposure, and count every random
    effect.
    """

    _columns = _COLUMNS
    _plain_predict = "predictions_in_groups"

    @classmethod
    def _prepare_mixed(
        cls, recipe: Recipe, formula: str, data: Frame, without_groups: str, **options: Any
    ) -> Design:
        """`without_groups` names the model for a formula that has no bar, if that is another."""
        design = cls._prepare(recipe, formula, data, **options)
        if design.formula.has_dot:
            raise FormulaError("Here `.` would make the groups a fixed term too. List the terms.")
        if without_groups and not _has_bars(design):
            raise FormulaError(
                f"The formula has no random term such as (1 | g). Add one, or use {without_groups}."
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
        """A row for each grouping: its groups, their sizes, and whether it is singular."""
        return self._table(rcode.call("group_sizes", FIT))

    def variance_components(self) -> pd.DataFrame:
        """The variance of each random effect, as in `VarCorr`, and last any residual one."""
        return self._table(rcode.call("variance_components", FIT))

    def random_correlations(self) -> pd.DataFrame:
        """The correlation of each pair of effects that share a bar, as in `VarCorr`."""
        return self._table(rcode.call("random_correlations", FIT))

    def random_effects(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """Each group's effects, by `ranef`, with normal limits from their conditional errors.

        Args:
            level: The coverage of the limits.
        """
        return self._table(rcode.call("random_effects", FIT, level), level=level)

    def group_coefficients(self) -> pd.DataFrame:
        """Each group's own value of the coefficients that vary by group, as in `coef`."""
        return self._table(rcode.call("group_coefficients", FIT))

    def random_term_tests(self, *, repair: bool | None = None) -> pd.DataFrame:
        """Likelihood-ratio tests of the random terms, as in `lmerTest::ranova`.

        Each slope leaves its bar in turn, and a bar with one effect goes whole. A fit by REML is
        tested by REML. A variance of zero is on the edge, so a p-value can be twice too large.

        Args:
            repair: By default the fit's. False gives R's raw answer.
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
        """R's `predict`, on the response scale. A group that the fit never saw is in `new_group`.

        Args:
            newdata: Rows to predict; by default the fit's own.
            random_effects: True adds each group's own, and none for a new group. False is R's
                `re.form = NA`, and alone has limits, from `vcov`. "average" gives the population's
                mean, which differs from that under any link but the identity.
            scale: The mean or each class's probability, or the linear predictor.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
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
        arguments = {"scale": scale, "effects": effects, "level": level}
        return self._predictions(newdata, "model$predict", None, method, **arguments)


def _has_bars(design: Design) -> bool:
    return any(map(design.formula.tree.is_special, design.formula.tree.predictors))
