"""Logistic regression with Firth's penalty, whose estimates are finite even under separation."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame, Label
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.fit import fitting_line
from rparity.fitting.outcome import with_binary_outcome
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import ODDS, Diagnostic, Fact, Verdict, Wording
from rparity.formula.grammar import OF_TRIALS
from rparity.models.linear_predictor import AS_LINEAR, Interval
from rparity.script import Code, rcode


class FirthFit(LinkPredictions):
    """A penalized logistic model. It has no AIC or pseudo-R-squared.

    `glance` has logistf's penalized likelihood-ratio test of all slopes, and `predict` is
    `predict.logistf(se.fit = TRUE)`. `summary` is the text of `summary.logistf` or, with
    interval="wald", of `summary.glm`.
    """

    declaration = can.Declaration(
        "firth_model",
        OF_TRIALS,
        (
            *AS_LINEAR,
            can.TermTests(("LR",)),
            can.Slopes("link"),
            can.Probabilities(by_likelihood=False),
            can.Means(),
        ),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        is_profiled = (options.get("interval") or self._recipe.arguments["interval"]) == "profile"
        tests = Fact("Tests", "Wald, from the inverse of X'WX", 'interval="profile"')
        if is_profiled:
            tests = Fact("Tests", "penalized likelihood ratio (chi-square), with profile limits")
        return Wording(
            "Firth's logistic regression",
            "χ²" if is_profiled else "z",
            "χ²",
            "penalized likelihood-ratio test",
            ratios={"": ODDS},
            facts=(tests,),
            is_profiled=is_profiled,
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        meaning = "It keeps estimates finite under separation, and less biased with few events."
        own = Diagnostic("Firth's penalty", None, lambda: Verdict("reading", "Applied", meaning))
        return (own, "collinearity", "residuals", "classification")

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        interval = arguments.get("method") or self._recipe.arguments["interval"]
        query = rcode.call("model$coefficients", FIT, level=level, interval=interval)
        return query, rcode.call("logistf_coefficients", FIT, level, interval) * (level == 0.95)

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        standardize: bool = False,
        interval: Interval | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The table of `summary.logistf`, in which `statistic` is a chi-square on 1 df.

        Args:
            level: The coverage of the limits.
            exponentiate: Odds ratios; `std_error` and `statistic` are unchanged.
            standardize: Refit on z-scores of the numeric predictors.
            interval: By default the fit's. With "wald", `statistic` is a z.
            repair: By default the fit's. False gives R's raw answer.
        """
        method = interval or self._recipe.arguments["interval"]
        return self._coefficients(level, exponentiate, standardize, method=method)


@checked
def firth(
    formula: str,
    data: Frame,
    *,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    interval: Interval = "profile",
    repair: bool = True,
) -> FirthFit:
    """Fit a logistic model with Firth's penalty, by `logistf::logistf`.

    Where logistf does not converge, as for a predictor far from unit scale or a fitted probability
    that rounds to 1, it is run to convergence on rescaled predictors, with a warning.

    Args:
        formula: An R formula; offsets go in it. The outcome is two-valued, a proportion with
            `weights` as its trials, or cbind(successes, failures).
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a two-valued outcome that is modelled, as in `glm`.
        interval: "profile" is logistf's inference, from the penalized likelihood. "wald" is that of
            `summary.glm` at logistf's estimates, for `predict` and `emmeans` too. Its z tests lose
            their power under separation.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(firth, locals())
    design = with_binary_outcome(FirthFit._prepare(recipe, formula, data), event)
    call = design.call("logistf::logistf")
    fitted = design.call("logistf::logistf", pl=False if interval == "wald" else None)
    # Merging equal rows, as logistf would, changes only the last digits.
    plain = design.with_coded_factors("logistf::logistf", control=Code("logistf_control()"))
    return FirthFit._estimate(recipe, design, call, lines=[fitting_line(fitted)], plain=plain)
