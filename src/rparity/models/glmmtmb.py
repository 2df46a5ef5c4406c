"""Mixed models of counts, amounts and proportions, with zero inflation."""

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
from rparity.models.distributions import proper_name
from rparity.models.glm import no_ratios_under, ratio_of_link
from rparity.models.mixed import AS_MIXED, Effects, MixedFit
from rparity.models.mixed_write_up import check_of_dispersion
from rparity.results import description_of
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
_EQUATIONS = {
    "ziformula": ("Zero inflation", "log odds of an excess zero"),
    "dispformula": ("Dispersion", "log of the dispersion"),
}


class GlmmtmbFit(WaldTable, MixedFit):
    """A model fitted by glmmTMB. Its `component` is "location", "zero" or "dispersion".

    `anova`, `drop1`, `emmeans` and `simple_slopes` concern the terms of the main formula, the
    location. To test those of another equation, use `anova` on nested fits. A constant dispersion
    is in `glance`.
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
        label = description_of(self).label
        facts = (
            Fact(subject, f"{modelled} {label(given[argument])}")
            for argument, (subject, modelled) in _EQUATIONS.items()
            if given[argument]
        )
        reading = "The zero equation models the probability of an excess zero."
        return Wording(
            f"Generalized linear model by glmmTMB ({proper_name(family)}, {link} link)",
            *("z", "χ²", "Wald test"),
            ratios=ratios,
            no_ratios=() if ratio else (no_ratios_under(link),),
            reading=reading * bool(given["ziformula"]),
            facts=tuple(facts),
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
        """Predictions for each row, as in R's `predict`, by default on the response scale.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            random_effects: True adds each group's random effects, and none for a new group. False
                sets them to zero, as R's `re.form = NA` does. "average" gives the population mean,
                which differs from that under any link but the identity.
            scale: "response" for the mean, "link" for the linear predictor, "conditional" for the
                mean without the excess zeros, or "zero" for the probability of an excess zero.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`. With
            random_effects=True, `new_group` marks groups that the fit never saw. If the model has
            random effects, only random_effects=False gives standard errors and confidence
            intervals.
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
    """Fit a negative binomial, zero-inflated, beta, gamma or Tweedie model with random effects.

    The fit is by maximum likelihood, and the random effects are optional.

    Args:
        formula: An R formula, with any random-effects terms such as (1 | g) or (x | g).
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: The outcome's distribution. "nbinom2" is the negative binomial whose variance grows
            with the square of the mean, and "nbinom1" the one whose variance grows with the mean.
            "beta" is for proportions between 0 and 1, and "tweedie" for amounts with zeros.
        link: The link function: the logit by default for "beta", the identity for "gaussian", and
            otherwise the log. Only those two families have a choice. The inverse link, R's default
            for the gamma family, is refused, because glmmTMB has no starting values for it.
        ziformula: A formula for the log odds of an excess zero, such as "~ 1" or "~ x + (1 | g)".
        dispformula: A formula for the log of the dispersion, such as "~ x".
        weights: The name of a column of weights, which multiply each row's log-likelihood.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlmmtmbFit`. Its `coefficients()` gives the fixed effects of every equation, and
        `variance_components()`, `glance()` and `predict()` give other tables.

    In R:
        `glmmTMB::glmmTMB(formula, data, family, ziformula, dispformula)`

    Examples:
        >>> import rparity as rp
        >>> counts = rp.datasets.load("glmmTMB::Salamanders")
        >>> fit = rp.glmmtmb("count ~ mined + (1 | site)", counts)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(2)
                  term  estimate  std_error
        0  (Intercept)     -1.47       0.22
        1      minedno      2.26       0.28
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
