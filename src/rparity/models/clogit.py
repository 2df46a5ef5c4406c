"""Conditional logistic regression."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.base.glossary import Column
from rparity.data import Frame, Label
from rparity.errors import DataError, FormulaError, InputError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.fit import fitting_line
from rparity.fitting.outcome import fractions, outcome_column, with_binary_outcome
from rparity.fitting.times import require_columns_in_specials
from rparity.fitting.wording import ODDS, Fact, Wording
from rparity.formula.grammar import Grammar
from rparity.models.linear_predictor import AS_LINEAR
from rparity.models.time_to_event import TimedFit
from rparity.results import description_of
from rparity.runtime.jobs import run

_IN_SCOPE = ("coxph <- survival::coxph", "Surv <- survival::Surv")  # clogit() looks these up.
_LIKELIHOODS = {"exact": "exact", "efron": "Efron's approximation"}
_MEASURES = {"log_lik": "log-likelihood", "aic": "AIC", "aicc": "AICc", "bic": "BIC"}


class ClogitFit(TimedFit):
    """A conditional logistic regression. As in R, its BIC takes the cases as the sample size.

    `emmeans` gives log odds ratios against a row of the same set in which every term is 0, so only
    their contrasts mean much. In `augment`, `fitted` divides a set's cases among its rows: where a
    set has one case, it is the probability that this row is the case. With `cluster`, terms have
    Wald tests.
    """

    declaration = can.Declaration(
        "clogit_model",
        Grammar(specials=("survival::strata",)),
        (
            *AS_LINEAR,
            can.TermTests(("LR", "Wald")),
            can.Likelihood(),
            can.Slopes("link"),
            can.Discrete(),
        ),
    )
    _columns: ClassVar[dict[str, str | Column]] = {
        "n_sets": Column("The number of matched sets", "Matched sets", at_foot=14),
        "n_uninformative": Column(
            "The number of sets with no case, no control, or the same predictors in every row",
            "Sets without information",
        ),
        **{
            f"{name}_given_sets": Column(
                f"The {heading} of a conditional logistic model, in reports and tables for papers",
                f"{heading[0].upper()}{heading[1:]}, given the sets",
                decimals=1,
                at_foot=42 * (name in ("aic", "bic")),
            )
            for name, heading in _MEASURES.items()
        },
    }
    _plain_predict = "relative_hazards"

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        counts = "c(nlevels(fit$own$strata), sum(!is_informative(fit$own)), count_events(fit))"
        sets, idle, cases = run(self._script, counts).value
        method = self._recipe.arguments["method"]
        likelihood = _LIKELIHOODS.get(method, "Breslow's approximation")
        described = description_of(self)
        unweighted = ", before weighting" * bool(described.weights)
        is_frequency = bool(described.weights) and not described.has_fractional_weights
        counted = "frequency weights, which count identical rows"
        reading = f"Rows are compared within {sets:,} matched sets{unweighted}."
        reading += f" Of these, {idle:,} gave no information." * bool(idle)
        reading += f" The weights are {counted}." * is_frequency
        reading += f" The conditional likelihood is {likelihood}." * (method != "exact")
        return Wording(
            "Conditional logistic regression",
            *self._overall(),
            ratios={"": ODDS},
            reading=reading,
            facts=(
                Fact("Matched sets", f"{sets:,}, with {cases:,} cases{unweighted}"),
                *[Fact("Weights", counted)] * is_frequency,
                Fact("Conditional likelihood", likelihood),
                *self._facts(),
            ),
            measures={name: f"{name}_given_sets" for name in _MEASURES},
            quantity="odds relative to a row in which every term is 0",
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("infinite estimates", "collinearity")

    def _lacks(self) -> Mapping[type[can.Capability], str]:
        reason = (
            "A conditional logistic model does not estimate the sets' intercepts, so it has no "
            "probability of the outcome. Read its odds ratios, or the contrasts of `emmeans`."
        )
        return dict.fromkeys((can.Means, can.Probabilities), reason)

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's odds ratio against a row at the means of its matched set.

        It is not a probability. Its logarithm, and the standard error of that, are those of R's
        `predict(type = "lp", se.fit = TRUE)`.

        Args:
            newdata: The rows to predict, which must belong to sets that the fit has. By default,
                those that the model was fitted to.
            scale: "response" for the odds ratio, or "link" for its logarithm.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`.
        """
        method = (
            f"{'log ' * (scale == 'link')}odds relative to a row at the means of its matched set"
        )
        given: dict[str, Any] = {"scale": scale, "reference": "strata", "level": level}
        return self._predictions(newdata, method=method, **given)


@checked
def clogit(
    formula: str,
    data: Frame,
    *,
    event: Label | None = None,
    method: Literal["exact", "efron", "breslow", "approximate"] = "exact",
    weights: str | None = None,
    cluster: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> ClogitFit:
    """Fit a conditional logistic regression, for a matched case-control study.

    Args:
        formula: An R formula such as `case ~ x + strata(set)`, where the outcome has two values and
            `strata()` names the matched sets. Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        event: The value of the outcome that marks a case. By default it is 1, True, yes, or else
            the second level.
        method: The exact conditional likelihood, or an approximation; "approximate" is Breslow's.
            All agree where no set has several cases. "exact" takes no `weights` or `cluster`.
        weights: The name of a column of weights. A whole number that is the same throughout a set
            counts identical sets, and whole numbers that vary within a set count identical rows.
            Sampling weights need `cluster`.
        cluster: The name of the column of the sets, or of larger clusters, for cluster-robust
            standard errors.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `ClogitFit`. Its `coefficients(exponentiate=True)` gives the odds ratios, and `glance()`
        counts the matched sets.

    In R:
        `survival::clogit(formula, data, method = method)`

    Examples:
        >>> import rparity as rp
        >>> infert = rp.datasets.load("datasets::infert")
        >>> fit = rp.clogit("case ~ spontaneous + induced + strata(stratum)", infert)
        >>> ratios = fit.coefficients(exponentiate=True)
        >>> ratios[["term", "estimate", "conf_low", "conf_high"]].round(2)
                  term  estimate  conf_low  conf_high
        0  spontaneous      7.29      3.65      14.54
        1      induced      4.09      2.02       8.30
    """
    recipe = Recipe.of(clogit, locals())
    if method == "exact" and (weights or cluster):
        raise InputError(
            'R has no weights or robust standard errors for method="exact". Use "efron", which '
            "has the same likelihood where no set has several cases."
        )
    outcome = partial(_with_cases, event=event)
    design = ClogitFit._prepare(recipe, formula, data, outcome=outcome)
    given = {"method": method, "cluster": design.bound.get("cluster")}
    call = design.call("survival::clogit", **given)
    plain = [*_IN_SCOPE, *design.with_coded_factors("survival::clogit", **given)]
    lines = [*_IN_SCOPE, fitting_line(call)]
    return ClogitFit._estimate(recipe, design, call, lines=lines, plain=plain)


def _with_cases(design: Design, event: Label | None) -> Design:
    if not any(v.function == "strata" for v in design.formula.tree.predictors):
        raise FormulaError(
            "The formula must name the matched sets, as in case ~ x + strata(set). For rows that "
            'are not matched, use glm with family="binomial".'
        )
    require_columns_in_specials(design)
    column = outcome_column(design)
    if event is None and column.kind == "number" and fractions(column).any():
        raise DataError(f"The outcome {column.name!r} has fractions, but must mark each case by 1.")
    design = with_binary_outcome(design, event)
    if event is None and design.outcome_levels[0].casefold() in ("case", "cases"):
        other, chosen = design.outcome_levels
        raise DataError(f"The event would be {chosen!r}, the second level. Pass event={other!r}.")
    return design
