"""Count models with a second equation for the zeros."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, ClassVar, Literal, Self

import pandas as pd

from rparity.base.checks import Proportion, Range, checked
from rparity.base.numbers import banded, number, with_minus
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_count_outcome
from rparity.fitting.phrases import AIC_BANDS, judged
from rparity.fitting.wording import ODDS, RATE, Diagnostic, Fact, Row, Verdict, Wording
from rparity.formula.grammar import Grammar
from rparity.models.discrete import BY_LIKELIHOOD, DiscreteFit, z_tests
from rparity.models.distributions import proper_name

Dist = Literal["poisson", "negbin", "geometric"]
ZeroLink = Literal["logit", "probit", "cloglog", "cauchit"]


def _quantity(scale: str | None, mode: str | None) -> can.Quantity:
    if scale == "link" and mode not in ("count", "zero"):
        raise InputError(
            "This quantity has no link scale. Leave `scale` out, or for one part of a two-part "
            'fit give mode="count" or "zero".'
        )
    return scale != "link", {"mode": mode or "response", "lin.pred": scale == "link"}


def _hurdle_quantity(scale: str | None, mode: str | None) -> can.Quantity:
    if mode == "zero" and scale != "link":
        raise InputError(
            'For a hurdle, emmeans\' mode "zero" is a ratio and no probability. Use '
            'mode="prob0", or scale="link" for the zero part\'s linear predictor.'
        )
    return _quantity(scale, mode)


def _declared(quantity: Callable[[str | None, str | None], can.Quantity]) -> can.Declaration:
    capabilities = (
        *BY_LIKELIHOOD,
        can.Means(),
        can.Counts(),
        can.Grid(quantity, ("count", "zero", "prob0")),
    )
    return can.Declaration(
        "two_part_model",
        Grammar(two_parts=True),
        capabilities,
        by_optimizer=True,
        fast_record="fast_two_part_model",
    )


def _judge_zero_equation(gains: Row, *_: Row) -> Verdict:
    aic = with_minus(banded(-gains["aic_gain"], [-2], 1))
    bic = with_minus(number(-gains["bic_gain"], 1))
    return judged(
        gains["aic_gain"] >= 2,
        f"ΔAIC = {aic}, ΔBIC = {bic}, against the count equation alone",
        f"The zero equation improves the fit, by AIC. {AIC_BANDS}",
        "The zero equation does not lower AIC by 2, so the model with one equation is enough.",
    )


class TwoPartFit(DiscreteFit):
    """A count model with a second equation for the zeros.

    In its tables, `component` is "count" or "zero". `glance` has any theta.
    """

    _name: ClassVar[str]
    _zero_equation: ClassVar[str]
    _plain_table = "two_part_table"

    @classmethod
    def _by_pscl(cls, recipe: Recipe, formula: str, data: Frame, **given: str) -> Self:
        design = with_count_outcome(cls._prepare(recipe, formula, data), whole=True)
        function = f"pscl::{recipe.function.__name__}"
        plain = design.with_coded_factors(function, **given)
        return cls._estimate(recipe, design, design.call(function, **given), plain=plain)

    @property
    def dist(self) -> str:
        """The distribution of the counts."""
        return str(self._recipe.arguments["dist"])

    @property
    def zero_equation(self) -> str:
        """What the zero equation models: the probability of a structural zero, or of any event."""
        return self._zero_equation

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given = self._recipe.arguments
        zero_dist = given.get("zero_dist", "binomial")
        censored = f"censored {proper_name(zero_dist)}"
        zeros = f"{given['link']} link" if zero_dist == "binomial" else censored
        has_odds = zeros in ("logit link", "censored geometric")
        none = f"The zero equation ({zeros}) gives no odds ratios when exponentiated."
        reading = f"The zero equation models {self.zero_equation}"
        return Wording(
            f"{self._name} model ({proper_name(self.dist)} counts, {zeros} for the zeros)",
            *z_tests(options),
            ratios={"count": RATE} | ({"zero": ODDS} if has_odds else {}),
            no_ratios=() if has_odds else (none,),
            reading=f"{reading}.",
            facts=(Fact("", reading),),
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        first = ["separation", *["count dispersion"] * (self.dist == "poisson"), "zeros"]
        zeros = partial(self._table, "model$counts$zeros(fit)")
        own = Diagnostic("Zero equation", zeros, _judge_zero_equation, "zeros")
        return (*first, own, "collinearity", "residuals", "counts")

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link", "count", "zero", "zero_ratio"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The expected count, or one of its parts, with standard errors and confidence intervals.

        The estimates are those of pscl's `predict`. Standard errors are by the delta method, and
        the intervals are symmetric on the log scale or, for a probability, on the logit scale.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            scale: "response" gives the expected count. "count" gives the mean of the count
                distribution alone, and "link" its log. "zero" gives the probability that
                `zero_equation` names. For a hurdle model, "zero_ratio" is R's `type = "zero"`: that
                probability divided by the count distribution's probability of a positive count.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of the rows, with `estimate`, `std_error`, `conf_low` and
            `conf_high`.
        """
        is_hurdle = isinstance(self, HurdleFit)
        if scale == "zero_ratio" and not is_hurdle:
            raise InputError('scale="zero_ratio" applies only to a hurdle. Use scale="zero".')
        method = "P(count > 0)" if is_hurdle and scale == "zero" else None
        return self._predictions(newdata, method=method, scale=scale, level=level)

    def probabilities(
        self,
        newdata: Frame | None = None,
        *,
        counts: Sequence[Annotated[int, Range(0, closed=True)]] = (0,),
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The predicted probability of each given count, with confidence intervals.

        The estimates are those of pscl's `predict(type = "prob")`. Standard errors are by the delta
        method, and the intervals are symmetric on the logit scale.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            counts: The counts whose probabilities are wanted.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a line for each row and count, so that the index repeats. The count is
            named in `response`, beside `estimate`, `std_error`, `conf_low` and `conf_high`.
        """
        if not len(counts):
            raise InputError("`counts` is empty; list the counts whose probabilities are wanted.")
        return self._predictions(newdata, "two_part_probabilities", counts=counts, level=level)


class ZeroinflFit(TwoPartFit):
    """A zero-inflated model: a mixture of structural zeros and counts that can also be zero."""

    declaration, _name = _declared(_quantity), "Zero-inflated"
    _zero_equation = "the probability of being a structural zero"


class HurdleFit(TwoPartFit):
    """A hurdle model: one equation for whether there is any event, and one for how many."""

    declaration, _name = _declared(_hurdle_quantity), "Hurdle"
    _zero_equation = "the probability of a count above zero"


@checked
def zeroinfl(
    formula: str,
    data: Frame,
    *,
    dist: Dist = "poisson",
    link: ZeroLink = "logit",
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    fast: bool = False,
    repair: bool = True,
) -> ZeroinflFit:
    """Fit a zero-inflated Poisson, negative binomial or geometric regression.

    The zero equation models the probability of a structural zero, so a positive coefficient there
    means more zeros. Where pscl fails, stops short of the maximum or gives wrong standard errors,
    as it does for a predictor on a large scale, the converged fit is returned with a warning.

    Args:
        formula: An R formula in two parts, "count ~ terms | terms for the zeros". As in R, without
            `|` both equations have every term and offset. `| 1` gives a constant proportion of
            structural zeros.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        dist: The distribution of the counts. "negbin" is the negative binomial.
        link: The link function of the zero equation.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `ZeroinflFit`. Its `coefficients()`, `glance()`, `predict()` and `probabilities()` give
        tables.

    In R:
        `pscl::zeroinfl(formula, data, dist = dist, link = link)`

    Examples:
        >>> import rparity as rp
        >>> students = rp.datasets.load("pscl::bioChemists")
        >>> fit = rp.zeroinfl("art ~ fem | kid5", students)
        >>> fit.coefficients()[["component", "term", "estimate", "std_error"]].round(2)
          component         term  estimate  std_error
        0     count  (Intercept)      0.86       0.04
        1     count     femWomen     -0.26       0.06
        2      zero  (Intercept)     -1.53       0.15
        3      zero         kid5      0.26       0.13
    """
    recipe = Recipe.of(zeroinfl, locals())
    return ZeroinflFit._by_pscl(recipe, formula, data, dist=dist, link=link)


@checked
def hurdle(
    formula: str,
    data: Frame,
    *,
    dist: Dist = "poisson",
    zero_dist: Literal["binomial", "poisson", "negbin", "geometric"] = "binomial",
    link: ZeroLink = "logit",
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    fast: bool = False,
    repair: bool = True,
) -> HurdleFit:
    """Fit a hurdle model: a regression for any event, and one for the positive counts.

    The zero equation models the probability of a count above zero, so a positive coefficient there
    means fewer zeros. Where pscl fails, stops short of the maximum or gives wrong standard errors,
    as it does for a predictor on a large scale, the converged fit is returned with a warning.

    Args:
        formula: An R formula in two parts, "count ~ terms | terms for the hurdle". As in R, without
            `|` both equations have every term and offset. `| 1` gives every row the same
            probability of a count above zero.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        dist: The distribution of the positive counts, which is truncated at zero. "negbin" is the
            negative binomial.
        zero_dist: The model of a count above zero: binomial, or a count distribution censored at 1.
        link: The link function of a binomial zero equation.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `HurdleFit`. Its `coefficients()`, `glance()`, `predict()` and `probabilities()` give
        tables.

    In R:
        `pscl::hurdle(formula, data, dist = dist, zero.dist = zero_dist, link = link)`

    Examples:
        >>> import rparity as rp
        >>> students = rp.datasets.load("pscl::bioChemists")
        >>> fit = rp.hurdle("art ~ fem | kid5", students)
        >>> fit.coefficients()[["component", "term", "estimate", "std_error"]].round(2)
          component         term  estimate  std_error
        0     count  (Intercept)      0.85       0.04
        1     count     femWomen     -0.24       0.06
        2      zero  (Intercept)      0.91       0.09
        3      zero         kid5     -0.13       0.09
    """
    recipe = Recipe.of(hurdle, locals())
    if zero_dist != "binomial" and link != "logit":
        raise InputError(f'`link` applies only to zero_dist="binomial", not to {zero_dist!r}.')
    return HurdleFit._by_pscl(
        recipe, formula, data, dist=dist, link=link, **{"zero.dist": zero_dist}
    )
