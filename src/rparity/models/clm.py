"""Cumulative link models by `ordinal::clm`, with its scale, nominal effects and thresholds."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from rparity.base.checks import checked
from rparity.data import Frame, Label
from rparity.errors import FormulaError, InputError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_ordered_outcome
from rparity.fitting.wording import Fact, Wording
from rparity.formula.grammar import PLAIN
from rparity.formula.tree import read_equation
from rparity.models.categorical import OF_CLASSES
from rparity.models.ordinal import AS_ORDINAL, Link, OrdinalFit

Threshold = Literal["flexible", "symmetric", "symmetric2", "equidistant"]


class ClmFit(OrdinalFit):
    """An ordinal model from `ordinal::clm`."""

    declaration = can.Declaration("clm_model", PLAIN, AS_ORDINAL, by_optimizer=True)
    _plain_table = "clm_table"


class ExtendedClmFit(ClmFit):
    """One with a `scale`, `nominal` terms or a `threshold`. Tests of terms are of the slopes."""

    declaration = can.Declaration(
        "extended_clm_model",
        PLAIN,
        (can.TermTests(("LR",)), can.Likelihood(), can.Parameters(), can.Classes(), OF_CLASSES),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, plain = self._recipe.arguments, super()._wording(options)
        parts = {
            "scale": "The log of the latent spread depends on {}.",
            "nominal": "The thresholds depend on {}; a positive effect favours lower levels.",
            "threshold": "The thresholds are {}.",
        }
        named = (name for name in parts if given[name] not in (None, "flexible"))
        texts = [parts[name].format(given[name].strip("~ ")) for name in named]
        return replace(
            plain,
            ratios={} if given["scale"] else plain.ratios,
            no_ratios=("With a `scale`, no ratio holds for all rows.",) * bool(given["scale"])
            or plain.no_ratios,
            reading=" ".join([plain.reading, *texts]),
            facts=(*plain.facts[1:], *(Fact("", text) for text in texts)),
        )

    def _diagnostics(self) -> Sequence[str]:
        return ()

    def _require_plain(self, what: str) -> None:
        raise InputError(f"{what} needs a fit with no `scale`, `nominal` or `threshold`.")


@checked
def clm(
    formula: str,
    data: Frame,
    *,
    link: Link = "logit",
    scale: str | None = None,
    nominal: str | None = None,
    threshold: Threshold = "flexible",
    order: Sequence[Label] | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> ClmFit:
    """Fit a cumulative link model by `ordinal::clm`: polr's model, by Newton's method.

    clm's advice to rescale is dropped: its answer is checked, and mended if the scale did harm.

    Args:
        formula: An R formula; offsets go in it. The outcome has three or more levels: numbers, an
            ordered Categorical, or labels with `order`.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        link: The link's name.
        scale: Terms for the log of the latent spread, such as "~ x".
        nominal: Terms with an effect of their own at each threshold. It is added to the threshold,
            so its sign is the opposite of a slope's.
        threshold: A structure for the thresholds. With this, `scale` or `nominal`, the fit is clm's
            own, with no sandwich or profile, `emmeans`, `vif` or `all_subsets`.
        order: The outcome's levels, from lowest to highest.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answer and its warnings.
    """
    recipe = Recipe.of(clm, locals())
    equations = {
        "scale": read_equation(scale, "scale"),
        "nominal": read_equation(nominal, "nominal"),
    }
    more = [tree.sides[0] for tree in equations.values() if tree]
    if any("." in side.variables or {*"01"} & {*side.render(lambda _: "x")} for side in more):
        raise FormulaError("`scale` and `nominal` list their terms, with no `.`, 0 or 1.")
    kind = ExtendedClmFit if more or threshold != "flexible" else ClmFit
    design = with_ordered_outcome(kind._prepare(recipe, formula, data, more=more), order)
    given: dict[str, Any] = {name: tree and tree.text for name, tree in equations.items()}
    given["threshold"] = None if threshold == "flexible" else threshold
    call = design.call("ordinal::clm", link=None if link == "logit" else link, **given)
    return kind._estimate(recipe, design, call)
