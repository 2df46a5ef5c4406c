"""Regression for survey data."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from rparity.base.checks import checked
from rparity.data import Frame, Label
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import Wording
from rparity.formula.grammar import PLAIN
from rparity.models import glm
from rparity.models.distributions import proper_name
from rparity.models.survey_design import SurveyDesign
from rparity.models.survey_fit import SURVEY_TESTS, SurveyFit, on_design
from rparity.script import rcode

Family = Literal[
    "gaussian", "binomial", "quasibinomial", "poisson", "quasipoisson", "Gamma", "gamma"
]


class SvyglmFit(glm.FamilyFit, SurveyFit, LinkPredictions):
    """A regression with design-based standard errors. It has no likelihood.

    As in `summary.svyglm`, `coefficients` has t tests and confidence intervals on the design's
    degrees of freedom, minus one for each coefficient but the intercept. `drop1` gives the F tests
    of `survey::regTermTest`, and `anova` those of `car::Anova(test = "F")`; test="Wald" makes them
    chi-squared tests, and test="LR" gives Rao and Scott's working likelihood-ratio tests. `glance`
    has the size of the design in the rows used, and an overall Wald F test. `predict` is
    `predict.svyglm`.
    """

    _name = "svyglm"
    declaration = can.Declaration(
        "svyglm_model",
        PLAIN,
        (
            SURVEY_TESTS,
            can.Parameters(),
            can.Means(),
            can.Discrete(),
            can.Grid(can.on_either_scale),
        ),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        return self._with_ratios(
            self._titled(
                f"generalized linear model ({proper_name(self.family)}, {self.link} link)"
            ),
            ("t", "F", "Wald test"),
            facts=(self._errors(),),
            variant=self._variant(),
        )

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        is_discrete = self.family.endswith(("binomial", "poisson"))
        return {} if is_discrete else {can.Discrete: "This fit is of neither classes nor counts."}

    def _diagnostics(self) -> Sequence[str]:
        return (*["separation"] * self.handle.has(can.Discrete), "residuals")


def _of_rows(formula: str, data: Frame, **given: Any) -> SvyglmFit:
    """`svyglm` in the form of every other model, as refits need it."""
    recipe, in_r = Recipe.of(_of_rows, given), glm.r_family(given["family"])
    design = glm.with_outcome_of(SvyglmFit._prepare(recipe, formula, data), in_r, given["event"])
    family = rcode.call(in_r, link=given["link"])
    return SvyglmFit._estimate_on_design(recipe, design, family=family)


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
        design: A survey design from `svydesign`, `svrepdesign` or `propensity`, or its `subset`.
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
    options = {"family": family, "link": link, "contrasts": contrasts, "event": event}
    return on_design(_of_rows, formula, design, **options, repair=repair)
