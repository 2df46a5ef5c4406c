"""What the models of a survey share."""

import copy
from collections.abc import Callable
from dataclasses import replace
from typing import Any, ClassVar, Self, TypeVar

import pandas as pd

from rparity.base import numbers
from rparity.data import Frame
from rparity.errors import FormulaError
from rparity.fitting import Fit, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.fit import fitting_line
from rparity.fitting.stored import Contents
from rparity.fitting.wording import Fact
from rparity.models import survey_design as survey
from rparity.models.linear_predictor import ClusteredFit
from rparity.results import description_of
from rparity.results.description import Description
from rparity.script import Code, Script, rcode

_Fit = TypeVar("_Fit", bound=Fit)
SURVEY_TESTS: can.TermTests = can.TermTests(("Wald", "F", "LR"), has_nested_wald=True)


class SurveyFit(ClusteredFit):
    """A fit whose standard errors come from a survey's design."""

    _name: ClassVar[str]
    """That of its function, here and in R's survey package."""

    @classmethod
    def _prepare(cls, recipe: Recipe, formula: str, data: Frame, **options: Any) -> Design:
        sampling = recipe.arguments["sampling"]
        options |= {"roles": survey.roles_of(sampling), "spared": survey.whole_columns(sampling)}
        design = super()._prepare(recipe, formula, data, **options)
        if design.formula.has_dot:
            raise FormulaError("`.` would take in the design's own columns. Name the terms.")
        return design

    @classmethod
    def _estimate_on_design(cls, recipe: Recipe, design: Design, **arguments: Any) -> Self:
        sampling, function = recipe.arguments["sampling"], f"survey::{cls._name}"
        arguments |= {"data": None, "design": Code("design")}
        call = alone = design.call(function, **arguments)
        rows = design.arguments["subset"]
        if rows and (cls._name != "svyglm" or "replicates" in sampling):  # R would take them twice.
            arguments |= {"design": Code(f"design[{rows}, ]"), "subset": None}
            alone = design.call(function, **arguments)
        plain = [
            rcode.assign("design", survey.design_call(sampling, design.bound)),
            rcode.assign("design$lonely", sampling["lonely_psu"]),
            f"fit <- under_design(design, {alone})",
        ]
        lines = [*survey.design_lines(sampling, design.bound, design.source), fitting_line(call)]
        facts = survey.facts_of_sampling(sampling, design.source)
        if own := design._facts()["strata"]:  # Those of the baseline hazard are another thing.
            if sampled := Description(labels=design.source.labels).label(*facts["strata"]):
                facts["errors_from"] = f"the sampling strata of {sampled}"
            facts["strata"] = own
        return cls._estimate(recipe, design, call, lines=lines, plain=plain, facts=facts)

    def _glance(self, script: Script, covariance: Code | None = None, **given: Any) -> pd.DataFrame:
        if (described := description_of(self)).errors != "design":  # Of a propensity score.
            given["without"] = [
                "n_strata",
                "n_population",
                *["n_clusters"] * (not described.clusters),
            ]
        elif self._design._facts()["strata"]:  # It would be read as the number of those.
            given["without"] = "n_strata"
        return super()._glance(script, covariance, **given)

    def _titled(self, model: str) -> str:
        described = description_of(self)
        if described.errors == "design":
            return f"Survey-weighted {model}"
        return numbers.capitalized("weighted " * bool(described.weights) + model)

    def _errors(self) -> Fact:
        described = description_of(self)
        sampling = survey.in_words(self._recipe.arguments["sampling"], described.label)
        kind = "design-based" if described.errors == "design" else "robust"
        return Fact("Standard errors", f"{kind} ({sampling})")

    def _variant(self) -> str:
        return survey.in_words(self._recipe.arguments["sampling"], Description().label)

    def _stored(self) -> Contents:
        given = dict(self._recipe.arguments)
        around = {"svydesign": dict(given.pop("sampling")) | {"subset": given.pop("subset")}}
        return Contents(self._name, given, self._design.source, around)


def on_design(
    of_rows: Callable[..., _Fit], formula: str, design: survey.SurveyDesign, **options: Any
) -> _Fit:
    rows = copy.copy(design._source)
    fit = of_rows(formula, rows, sampling=design._sampling, subset=design._domain, **options)
    return replace(fit, warnings=tuple(dict.fromkeys((*design.warnings, *fit.warnings))))
