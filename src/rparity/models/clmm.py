"""Cumulative link mixed models, for an ordered outcome in groups."""

from collections.abc import Mapping, Sequence
from typing import Any

from rparity.base.checks import checked
from rparity.data import Frame, Label
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_ordered_outcome
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import ODDS, Diagnostic, Fact, Wording
from rparity.formula.grammar import Grammar
from rparity.models.lme4 import Nodes, approximation
from rparity.models.mixed import MixedFit
from rparity.models.mixed_write_up import checks_of_groups
from rparity.models.ordinal import ORDINAL_GRID, Link
from rparity.runtime.jobs import run
from rparity.script import Code, rcode


class ClmmFit(WaldTable, MixedFit):
    """A model of P(outcome <= level) = F(threshold - fixed effects - random effects).

    Tests of terms are likelihood ratios. Predictions have a line for each row and class.
    `coefficients` has the slopes, whose `component` is "location", and then the thresholds.
    """

    declaration = can.Declaration(
        "clmm_model",
        Grammar(bars=True),
        (
            can.Likelihood(),
            can.Groups(),
            can.Vif(),
            can.Parameters(),
            can.Means("each class's probability with each group's own effects"),
            can.TermTests(("LR",)),
            ORDINAL_GRID,
            can.Slopes("latent"),
            can.Discrete(),
        ),
        by_optimizer=True,
    )

    @property
    def classes(self) -> tuple[str, ...]:
        """The outcome's levels, from the lowest."""
        return tuple(run(self._script, rcode.call("classes_of", FIT)).value)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        link, order = self._recipe.arguments["link"], " < ".join(self.classes)
        likelihood = approximation(self._recipe.arguments["nagq"])
        none = f"Under the {link} link, exponentiated coefficients are not odds ratios."
        untested = "they only place the levels on the scale, and have no p-value"
        return Wording(
            f"Ordinal mixed model ({link} link)",
            *("z", "χ²", "Wald test"),
            ratios={"location": ODDS} if link == "logit" else {},
            no_ratios=() if link == "logit" else (none,),
            reading=f"Effects are those within a group, and favour the later of {order}.",
            facts=(
                Fact("Likelihood", likelihood),
                *[Fact("Thresholds", untested, "repair=False")] * self._design.repair,
                Fact("Outcome", f"{order}; a positive slope favours higher levels"),
            ),
            variant=f"of {order}, {likelihood}",
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        return (*checks_of_groups(self), "groups", "collinearity")

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        plain = rcode.call("clmm_table", FIT, level, not self._design.repair)
        return rcode.call("model$coefficients", FIT, level=level), plain


@checked
def clmm(
    formula: str,
    data: Frame,
    *,
    link: Link = "logit",
    order: Sequence[Label] | None = None,
    nagq: Nodes = 1,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> ClmmFit:
    """Fit a cumulative link mixed model by `ordinal::clmm`.

    Args:
        formula: As in `lmer`. The outcome has three or more levels: numbers, an ordered
            Categorical, or labels with `order`. Each grouping needs three groups.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        link: The link's name.
        order: The outcome's levels, from lowest to highest.
        nagq: As in `glmer`.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(clmm, locals())
    design = with_ordered_outcome(ClmmFit._prepare_mixed(recipe, formula, data, "clm"), order)
    given = {"link": None if link == "logit" else link, "nAGQ": nagq if nagq > 1 else None}
    return ClmmFit._estimate(recipe, design, design.call("ordinal::clmm", **given))
