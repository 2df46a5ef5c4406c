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
    """A logistic regression with Firth's penalty. It has no AIC or pseudo-R-squared.

    `glance` has logistf's penalized likelihood-ratio test of all coefficients but the intercept,
    and `predict` gives the numbers of `predict.logistf(se.fit = TRUE)`. `summary` is the text of
    `summary.logistf` or, with interval="wald", of `summary.glm`.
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
            method = "penalized likelihood ratio (chi-square), with profile-likelihood intervals"
            tests = Fact("Tests", method)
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
        """The coefficients, with penalized likelihood-ratio tests and confidence intervals.

        The numbers are those of `summary.logistf`.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, to give
                odds ratios. `std_error` and `statistic` are unchanged.
            standardize: Whether to refit the model with its numeric predictors centred and scaled
                to z-scores.
            interval: "profile" takes the intervals and tests from the penalized likelihood, and
                "wald" from the standard errors. By default, the fit's setting.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`. `statistic` is a
            chi-square on one degree of freedom or, with interval="wald", a z.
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
    """Fit a logistic regression with Firth's penalty, for separation or few events.

    The penalty keeps every estimate finite. Where logistf does not converge, as for a predictor far
    from unit scale or a fitted probability that rounds to 1, it is run to convergence on rescaled
    predictors, with a warning.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it. The outcome has two
            values, or is a proportion with `weights` as its numbers of trials, or is
            cbind(successes, failures).
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome whose probability is modelled. By default it is 1,
            True, a Categorical's second level, the yes of a yes/no pair, or the second value in R's
            order.
        interval: "profile" gives logistf's confidence intervals and tests, from the penalized
            likelihood. "wald" gives those of `summary.glm` at logistf's estimates, in `predict` and
            `emmeans` too. Its z tests lose their power under separation.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `FirthFit`. Its `coefficients()`, `glance()` and `predict()` give tables.

    In R:
        `logistf::logistf(formula, data)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.firth("am ~ factor(gear)", cars)
        >>> fit.coefficients()[["term", "estimate", "conf_low", "conf_high"]].round(2)
                    term  estimate  conf_low  conf_high
        0    (Intercept)     -3.43     -8.28      -1.43
        1  factor(gear)4      4.07      1.71       9.01
        2  factor(gear)5      5.83      2.65      11.62
    """
    recipe = Recipe.of(firth, locals())
    design = with_binary_outcome(FirthFit._prepare(recipe, formula, data), event)
    call = design.call("logistf::logistf")
    fitted = design.call("logistf::logistf", pl=False if interval == "wald" else None)
    # Merging equal rows, as logistf would, changes only the last digits.
    plain = design.with_coded_factors("logistf::logistf", control=Code("logistf_control()"))
    return FirthFit._estimate(recipe, design, call, lines=[fitting_line(fitted)], plain=plain)
