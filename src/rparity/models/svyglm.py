"""Regression on a survey's design."""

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
from rparity.results import with_facts
from rparity.script import Code, rcode

Family = Literal[
    "gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson", "Gamma", "gamma"
]


class SvyglmFit(glm.FamilyFit, ClusteredFit, LinkPredictions):
    """A regression whose errors follow a survey's design. It has no likelihood.

    `drop1` gives the F tests of `survey::regTermTest`, and `anova` those of `car::Anova(test =
    "F")`; test="Wald" makes them chi-squares. For marginal means use `avg_predictions`. `glance`
    has the design's sizes on the rows used, and Wald's F of all slopes. `predict` is
    `predict.svyglm`. As in `summary.svyglm`, `coefficients` has t tests and intervals on the
    design's degrees of freedom less the slopes.
    """

    declaration = can.Declaration(
        "svyglm_model",
        PLAIN,
        (can.TermTests(("Wald", "F")), can.Parameters(), can.Means(), can.Discrete()),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        sampling = in_words(self._recipe.arguments["sampling"])
        return self._with_ratios(
            f"Survey-weighted generalized linear model ({self.family}, {self.link} link)",
            ("t", "F", "Wald test"),
            facts=(Fact("Standard errors", f"by the design ({sampling})"),),
            variant=sampling,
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
    """Fit a generalized linear model to a survey, by `survey::svyglm`.

    Incomplete rows are left out as a domain. An exact fit has no standard errors, nor has an
    estimate that rests on one sampling unit, where R gives rounding errors.

    Args:
        formula: An R formula; offsets go in it.
        design: From `svydesign`, or its `subset`.
        family: A quasi family gives the same numbers as its namesake.
        link: By default the family's.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: As in `glm`.
        repair: False gives R's raw answers where they would be corrected.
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
