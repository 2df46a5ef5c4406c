"""Mixed models of counts, amounts and shares, with equations for zeros and for dispersion."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame
from rparity.errors import DataError, InputError, either
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.outcome import outcome_column, with_count_outcome
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import ODDS, Diagnostic, Fact, Wording
from rparity.formula.grammar import Grammar
from rparity.formula.tree import read_equation
from rparity.models.glm import no_ratios_under, ratio_of_link
from rparity.models.mixed import AS_MIXED, Effects, MixedFit
from rparity.models.mixed_write_up import check_of_dispersion
from rparity.script import rcode

Family = Literal["nbinom2", "nbinom1", "poisson", "Gamma", "gamma", "beta", "tweedie", "gaussian"]

# R's function, and its links. glmmTMB starts at 0, where under any other the mean is impossible.
_FAMILIES = {
    "nbinom2": ("glmmTMB::nbinom2", ("log",)),
    "nbinom1": ("glmmTMB::nbinom1", ("log",)),
    "poisson": ("poisson", ("log",)),
    "gamma": ("Gamma", ("log",)),
    "beta": ("glmmTMB::beta_family", ("logit", "probit", "cloglog")),
    "tweedie": ("glmmTMB::tweedie", ("log",)),
    "gaussian": ("gaussian", ("identity", "log")),
}
_COUNTS = ("nbinom2", "nbinom1", "poisson")


class GlmmtmbFit(WaldTable, MixedFit):
    """A model from glmmTMB, whose `component`s are "location", "zero" and "dispersion".

    `anova`, `drop1`, `emmeans` and `simple_slopes` are of the location's terms, as in `glmer`. Test
    those of another equation by `anova` of nested fits. A single dispersion is in `glance`.
    """

    _plain_table = "table_of_parts"
    declaration = can.Declaration(
        "glmmtmb_model",
        Grammar(bars=True),
        (
            *AS_MIXED,
            can.TermTests(("Wald", "LR")),
            can.Grid(can.on_either_scale),
            can.Slopes("link"),
            can.Discrete(),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given = self._recipe.arguments
        family = given["family"].lower()
        link = given["link"] or _FAMILIES[family][1][0]
        ratio = ratio_of_link("poisson" if family in _COUNTS else family, link, self._design)
        ratios = {"location": ratio, "zero": ODDS} if ratio else {}
        facts = [
            Fact("Excess zeros", f"the logit of one is {given['ziformula']}"),
            Fact("Dispersion", f"its log is {given['dispformula']}"),
        ]
        return Wording(
            f"Generalized linear model by glmmTMB ({given['family']}, {link} link)",
            *("z", "χ²", "Wald test"),
            ratios=ratios,
            no_ratios=() if ratio else (no_ratios_under(link),),
            reading="The zero equation is of an excess zero." * bool(given["ziformula"]),
            facts=(*facts[:1] * bool(given["ziformula"]), *facts[1:] * bool(given["dispformula"])),
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        lacking = dict(super()._lacks())
        if self._recipe.arguments["family"] not in (*_COUNTS, "tweedie"):
            lacking[can.Discrete] = "This fit is of neither classes nor counts."
        return lacking

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        is_poisson = self._recipe.arguments["family"] == "poisson"
        return (*[check_of_dispersion(self)] * is_poisson, *super()._diagnostics())

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        random_effects: Effects = True,
        scale: Literal["response", "link", "conditional", "zero"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """R's `predict`, on the response scale. A group that the fit never saw is in `new_group`.

        Args:
            newdata: Rows to predict; by default the fit's own.
            random_effects: As for `lmer`.
            scale: The mean, the linear predictor, the mean without the excess zeros, or the
                probability of an excess zero.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        if scale == "zero" and self._recipe.arguments["ziformula"] is None:
            raise InputError('scale="zero" needs a fit with a `ziformula`.')
        return self._mixed_predictions(newdata, random_effects, scale, level)


def _with_outcome_in_range(design: Design, family: str, has_zeros: bool) -> Design:
    if family in _COUNTS:
        return with_count_outcome(design, whole=True)
    column = outcome_column(design)
    if column.kind != "number":
        raise DataError(
            f"The outcome {column.name!r} must be numbers, but is of kind {column.kind}."
        )
    y, takes_zero = column.values, has_zeros or family == "tweedie"
    beyond = ((y < 0) if takes_zero else (y <= 0)) | ((y >= 1) & (family == "beta"))
    if family != "gaussian" and beyond.any():
        at = int(np.argmax(beyond))
        needs = "of zero or more" if takes_zero else "above zero"
        needs += " and below 1" * (family == "beta")
        advice = ' For zeros, add ziformula="~ 1".' if y[at] == 0 else ""
        raise DataError(
            f"The outcome {column.name!r} is {y[at]:g} in row {design.source.index[at]}, but the "
            f"{family} family needs values {needs}.{advice}"
        )
    return design


@checked
def glmmtmb(
    formula: str,
    data: Frame,
    *,
    family: Family = "nbinom2",
    link: Literal["log", "logit", "probit", "cloglog", "identity"] | None = None,
    ziformula: str | None = None,
    dispformula: str | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> GlmmtmbFit:
    """Fit a model by `glmmTMB::glmmTMB`, by maximum likelihood, with random effects or without.

    Args:
        formula: As in `lmer`; it need have no random term.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: The variance of "nbinom2" grows with the mean's square, and of "nbinom1" with the
            mean. "beta" is for shares between 0 and 1, and "tweedie" for amounts with zeros.
        link: By default the log; the logit for "beta", and the identity for "gaussian". Only those
            two have a choice. A Gamma's inverse, R's default, is refused: glmmTMB cannot start it.
        ziformula: Terms for the logit of an excess zero, such as "~ 1" or "~ x + (1 | g)".
        dispformula: Terms for the log of the dispersion.
        weights: The column by which each row's log-likelihood is multiplied.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(glmmtmb, locals())
    if dispformula is not None and family == "poisson":
        raise InputError('The Poisson family has no dispersion. Use family="nbinom2".')
    function, links = _FAMILIES[family.lower()]
    if link not in (None, *links):
        raise InputError(f"`link` is {link!r}, but the {family} family takes {either(links)}.")
    zero = read_equation(ziformula, "ziformula", GlmmtmbFit.declaration.grammar)
    dispersion = read_equation(dispformula, "dispformula", GlmmtmbFit.declaration.grammar)
    dispersion = None if dispersion and str(dispersion.text) == "~1" else dispersion
    more = [tree.sides[0] for tree in (zero, dispersion) if tree]
    plain = "lm" if family == "gaussian" and not more else ""
    design = GlmmtmbFit._prepare_mixed(recipe, formula, data, plain, more=more)
    design = _with_outcome_in_range(design, family.lower(), zero is not None)
    call = design.call(
        "glmmTMB::glmmTMB",
        family=rcode.call(function, link or links[0]),
        ziformula=zero and zero.text,
        dispformula=dispersion and dispersion.text,
    )
    return GlmmtmbFit._estimate(recipe, design, call)
