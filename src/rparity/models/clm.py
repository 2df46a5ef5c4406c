"""Cumulative link models by `ordinal::clm`, with scale and nominal effects."""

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
from rparity.results import description_of

Threshold = Literal["flexible", "symmetric", "symmetric2", "equidistant"]


class ClmFit(OrdinalFit):
    """An ordinal regression, as `ordinal::clm` fits it."""

    declaration = can.Declaration("clm_model", PLAIN, AS_ORDINAL, by_optimizer=True)
    _plain_table = "clm_table"


class ExtendedClmFit(ClmFit):
    """A cumulative link model with `scale` or `nominal` terms, or structured thresholds.

    Its tests of terms are of those in the main formula.
    """

    declaration = can.Declaration(
        "extended_clm_model",
        PLAIN,
        (can.TermTests(("LR",)), can.Likelihood(), can.Parameters(), can.Classes(), OF_CLASSES),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, plain = self._recipe.arguments, super()._wording(options)
        parts = {
            "scale": "The log of the latent variable's scale depends on {}.",
            "nominal": "The thresholds depend on {}; a positive effect favours lower levels.",
        }
        label = description_of(self).label
        texts = [text.format(label(given[n].strip("~ "))) for n, text in parts.items() if given[n]]
        if given["threshold"] != "flexible":
            structure = given["threshold"].replace("symmetric2", "symmetric about zero")
            texts.append(f"The thresholds are {structure}.")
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
    """Fit a cumulative link model: an ordinal regression that can relax proportional odds.

    By default it is the model of `polr`, fitted by Newton's method. clm's advice to rescale the
    predictors is not passed on: its answer is checked, and repaired if their scale did harm.

    With `scale`, `nominal` or `threshold`, the fit is clm's own, without that check. It then has no
    robust standard errors or profile-likelihood intervals, and `emmeans`, `vif` and `all_subsets`
    refuse it.

    Args:
        formula: An R formula, such as "rating ~ age + sex". Any offset goes in it. The outcome has
            three or more levels: numbers, an ordered Categorical, or labels with `order`.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        link: The name of the link function.
        scale: A one-sided formula, such as "~ x", for the log of the latent variable's scale.
        nominal: A one-sided formula of terms that have a separate effect at each threshold. The
            effect is added to the threshold, so its sign is the opposite of an ordinary
            coefficient's.
        threshold: A structure for the thresholds. "flexible" leaves them free, and "symmetric2"
            makes them symmetric about zero.
        order: The outcome's levels, from lowest to highest. It is needed for labels that have no
            known order.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers and warnings.

    Returns:
        A `ClmFit`. Its `coefficients()`, `glance()`, `predict()` and `classify()` give tables.

    In R:
        `ordinal::clm(formula, scale, nominal, data, link = link, threshold = threshold)`

    Examples:
        >>> import rparity as rp
        >>> housing = rp.datasets.load("MASS::housing")
        >>> fit = rp.clm("Sat ~ Infl", housing, weights="Freq", nominal="~ Cont")
        >>> fit.coefficients()[["component", "term", "estimate"]].round(3)
           component                     term  estimate
        0   location               InflMedium     0.582
        1   location                 InflHigh     1.287
        2  threshold   Low|Medium.(Intercept)     0.008
        3  threshold  Medium|High.(Intercept)     1.085
        4    nominal      Low|Medium.ContHigh    -0.341
        5    nominal     Medium|High.ContHigh    -0.206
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
