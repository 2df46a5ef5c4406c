"""Cox regression for survey data."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

from rparity.base.checks import checked
from rparity.data import Frame
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.times import Events, with_times
from rparity.fitting.wording import HAZARD, Fact, Wording
from rparity.formula.grammar import Grammar
from rparity.models.coxph import RELATIVE, HazardsFit
from rparity.models.survey_design import SurveyDesign
from rparity.models.survey_fit import SURVEY_TESTS, SurveyFit, on_design


class SvycoxphFit(SurveyFit):
    """A Cox model with design-based standard errors. It has no likelihood.

    As in R's `summary`, `coefficients` has z tests; with few sampling units, give it the design's
    `df`. `drop1`, `anova` and `glance` have the F tests of `survey::regTermTest`. test="Wald" makes
    them chi-squared tests, and test="LR" gives Rao and Scott's working likelihood-ratio tests.
    """

    _name, _plain_table = "svycoxph", "survival_table"
    declaration = can.Declaration(
        "svycoxph_model",
        Grammar(("survival::Surv",), ("survival::strata",)),
        (
            SURVEY_TESTS,
            RELATIVE,
            can.Parameters(),
            can.Grid(can.on_either_scale),
            can.Discrete(),
            can.Hazards(),
        ),
    )

    predict = HazardsFit.predict

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = self._titled("Cox proportional hazards model")
        return Wording(
            title,
            *("z", "F", "Wald test"),
            ratios={"": HAZARD},
            facts=(self._errors(), Fact("Ties", self._recipe.arguments["ties"].capitalize())),
            variant=self._variant(),
            quantity="hazard relative to a row in which every term is 0",
            is_named_after=title.startswith("Cox"),
        )

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # Its null model always has a baseline.

    def _diagnostics(self) -> Sequence[str]:
        return ("infinite estimates", "proportional hazards")


def _of_rows(formula: str, data: Frame, **given: Any) -> SvycoxphFit:
    """`svycoxph` in the form of every other model, as refits need it."""
    recipe = Recipe.of(_of_rows, given)
    outcome = partial(with_times, kinds=("right", "counting"), event=given["event"])
    design = SvycoxphFit._prepare(recipe, formula, data, outcome=outcome)
    return SvycoxphFit._estimate_on_design(recipe, design, method=given["ties"])


@checked
def svycoxph(
    formula: str,
    design: SurveyDesign,
    *,
    event: Events | None = None,
    ties: Literal["efron", "breslow"] = "efron",
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> SvycoxphFit:
    """Fit a Cox proportional hazards model to a survey, with design-based standard errors.

    Rows with missing values are left out, and the rest are treated as a domain.

    Args:
        formula: An R formula, `Surv(time, status) ~ ...` or `Surv(start, stop, status) ~ ...`. It
            may have `strata(columns)`, which get their own baseline hazards, offsets and splines.
        design: A survey design from `svydesign`, `svrepdesign` or `propensity`, or its `subset`.
        event: The value of the status that is the event, or several. It is needed unless the status
            is 0/1, a Boolean, yes/no or a condition.
        ties: The method for tied event times.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `SvycoxphFit`. Its `coefficients(exponentiate=True)` gives the hazard ratios.

    In R:
        `survey::svycoxph(formula, design, method = ties)`

    Examples:
        >>> import rparity as rp
        >>> tumours = rp.datasets.load("survival::nwtco").query("`in.subcohort` or rel == 1")
        >>> tumours["w"] = tumours["rel"].map({1: 1, 0: 3457 / 583})
        >>> design = rp.svydesign(tumours, strata="rel", weights="w")
        >>> fit = rp.svycoxph("Surv(edrel, rel) ~ factor(histol)", design)
        >>> fit.coefficients(exponentiate=True)[["estimate", "conf_low", "conf_high"]].round(2)
           estimate  conf_low  conf_high
        0      4.52      3.42       5.97
    """
    options = {"event": event, "ties": ties, "contrasts": contrasts, "repair": repair}
    return on_design(_of_rows, formula, design, **options)
