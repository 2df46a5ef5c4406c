"""Ordinal mixed models."""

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

    Terms have likelihood-ratio tests. Predictions have a row for each row of the data and each
    class. `coefficients` lists the fixed effects, whose `component` is "location", and then the
    thresholds.
    """

    declaration = can.Declaration(
        "clmm_model",
        Grammar(bars=True),
        (
            can.Likelihood(),
            can.Groups(),
            can.Vif(),
            can.Parameters(),
            can.Means("each class's probability with each group's random effects"),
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
            reading="Effects are conditional on the random effects, and positive ones favour the "
            f"later of {order}.",
            facts=(
                Fact("Likelihood", likelihood),
                *[Fact("Thresholds", untested, "repair=False")] * self._design.repair,
                Fact("Outcome", f"{order}; a positive coefficient favours higher levels"),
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
    """Fit a cumulative link mixed model: an ordinal regression with random effects.

    Args:
        formula: An R formula with random-effects terms such as (1 | g), (x | g), (x || g) or (1 |
            a/b). The outcome has three or more levels: numbers, an ordered Categorical, or labels
            with `order`. Each grouping factor needs at least three groups.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        link: The link function. The logit gives a proportional odds model.
        order: The outcome's levels, from lowest to highest.
        nagq: The number of nodes of adaptive Gauss-Hermite quadrature, where 1 is Laplace's
            approximation. More than 1 needs a single random effect.
        weights: The name of a column of case weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `ClmmFit`. Its `coefficients()` gives the fixed effects and thresholds, and
        `variance_components()`, `glance()` and `predict()` give other tables.

    In R:
        `ordinal::clmm(formula, data, link = link, nAGQ = nagq)`

    Examples:
        >>> import rparity as rp
        >>> wine = rp.datasets.load("ordinal::wine")
        >>> fit = rp.clmm("rating ~ temp + contact + (1 | judge)", wine)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].head(2).round(2)
                 term  estimate  std_error
        0    tempwarm      3.06       0.60
        1  contactyes      1.83       0.51
    """
    recipe = Recipe.of(clmm, locals())
    design = with_ordered_outcome(ClmmFit._prepare_mixed(recipe, formula, data, "clm"), order)
    given = {"link": None if link == "logit" else link, "nAGQ": nagq if nagq > 1 else None}
    return ClmmFit._estimate(recipe, design, design.call("ordinal::clmm", **given))
