"""Regression for survey data."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

from rparity.base.checks import checked
from rparity.data import Frame, Label
from rparity.errors import FormulaError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.fit import fitting_line
from rparity.fitting.stored import Contents
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import Fact, Wording
from rparity.formula.grammar import PLAIN
from rparity.models import glm
from rparity.models.distributions import proper_name
from rparity.models.linear_predictor import ClusteredFit
from rparity.models.survey_design import (
    Sampling,
    SurveyDesign,
    design_call,
    facts_of_sampling,
    in_words,
    roles_of,
    whole_columns,
)
from rparity.results import description_of, with_facts
from rparity.results.description import Description
from rparity.script import Code, rcode

Family = Literal[
    "gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson", "Gamma", "gamma"
]


class SvyglmFit(glm.FamilyFit, ClusteredFit, LinkPredictions):
    """A regression with design-based standard errors. It has no likelihood.

    As in `summary.svyglm`, `coefficients` has t tests and confidence intervals on the design's
    degrees of freedom, minus one for each coefficient but the intercept. `drop1` gives the F tests
    of `survey::regTermTest`, and `anova` those of `car::Anova(test = "F")`; test="Wald" makes them
    chi-squared tests. `glance` has the size of the design in the rows used, and an overall Wald F
    test. `predict` is `predict.svyglm`.
    """

    declaration = can.Declaration(
        "svyglm_model",
        PLAIN,
        (
            can.TermTests(("Wald", "F")),
            can.Parameters(),
            can.Means(),
            can.Discrete(),
            can.Grid(can.on_either_scale),
        ),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        sampling, family = self._recipe.arguments["sampling"], proper_name(self.family)
        labelled = in_words(sampling, description_of(self).label)
        return self._with_ratios(
            f"Survey-weighted generalized linear model ({family}, {self.link} link)",
            ("t", "F", "Wald test"),
            facts=(Fact("Standard errors", f"design-based ({labelled})"),),
            variant=in_words(sampling, Description().label),
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        is_discrete = self.family.endswith(("binomial", "poisson"))
        return {} if is_discrete else {can.Discrete: "This fit is of neither classes nor counts."}

    def _stored(self) -> Contents:
        given = dict(self._recipe.arguments)
        around = {"svydesign": dict(given.pop("sampling")) | {"subset": given.pop("subset")}}
        return Contents("svyglm", given, self._design.source, around)

    def _diagnostics(self) -> Sequence[str]:
        return (*["separation"] * self.handle.has(can.Discrete), "residuals")


@checked
def svyglm_of_rows(
    formula: str,
    data: Frame,
    *,
    sampling: Sampling,
    subset: str | None,
    family: Family,
    link: glm.Link | None,
    contrasts: Contrasts | None,
    event: Label | None,
    repair: bool,
) -> SvyglmFit:
    """`svyglm` in the form of every other model, as refits need it."""
    recipe = Recipe.of(svyglm_of_rows, locals())
    roles, spared = roles_of(sampling), whole_columns(sampling)
    design = SvyglmFit._prepare(recipe, formula, data, roles=roles, spared=spared)
    if design.formula.has_dot:
        raise FormulaError("`.` would take in the design's own columns. Name the terms.")
    in_r = glm.r_family(family)
    design = glm.with_outcome_of(design, in_r, event)
    making, lonely = design_call(sampling, design.bound), sampling["lonely_psu"]
    own = {"data": None, "design": Code("design"), "family": rcode.call(in_r, link=link)}
    call = design.call("survey::svyglm", **own)
    lines: list[str] = [rcode.assign("design", rcode.call("checked_survey", making, lonely))]
    lines += [fitting_line(call)]
    plain: list[str] = [rcode.assign("design", making), rcode.assign("design$lonely", lonely)]
    plain += [f"fit <- under_design(design, {call})"]
    fit = SvyglmFit._estimate(recipe, design, call, lines=lines, plain=plain)
    with_facts(fit._script, **facts_of_sampling(sampling))
    return fit


@checked
def svyglm(
    formula: str,
    design: SurveyDesign,
    *,
    family: Family = "gaussian",
    link: glm.Link | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    repair: bool = True,
) -> SvyglmFit:
    """Fit a generalized linear model to a survey, with design-based standard errors.

    Rows with missing values are left out, and the rest are treated as a domain. An exact fit has no
    standard errors, nor has an estimate that rests on one sampling unit; R gives rounding errors
    for those.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it.
        design: A survey design from `svydesign`, or its `subset`.
        family: The outcome's distribution. A quasi family gives the same numbers as its namesake.
        link: The link function. By default, the family's usual one.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `SvyglmFit`. Its `coefficients()`, `glance()` and `predict()` give tables.

    In R:
        `survey::svyglm(formula, design, family = family)`

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> fit = rp.svyglm("api00 ~ ell + meals", design)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(2)
                  term  estimate  std_error
        0  (Intercept)    817.18      18.67
        1          ell     -0.51       0.33
        2        meals     -3.15       0.30
    """
    fit = svyglm_of_rows(
        formula,
        copy.copy(design._source),
        sampling=design._sampling,
        subset=design._domain,
        family=family,
        link=link,
        contrasts=contrasts,
        event=event,
        repair=repair,
    )
    return replace(fit, warnings=tuple(dict.fromkeys((*design.warnings, *fit.warnings))))
