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
        "two_part_model", Grammar(two_parts=True), capabilities, by_optimizer=True
    )


def _judge_zero_equation(gains: Row, *_: Row) -> Verdict:
    aic = with_minus(banded(-gains["aic_gain"], [-2], 1))
    bic = with_minus(number(-gains["bic_gain"], 1))
    return judged(
        gains["aic_gain"] >= 2,
        f"ΔAIC = {aic}, ΔBIC = {bic}, against the count equation alone",
        f"The zero equation earns its place by AIC. {AIC_BANDS}",
        "The zero equation does not lower AIC by 2, so the model with one equation will do.",
    )


class TwoPartFit(DiscreteFit):
    """A count and a zero equation, which `component` tells apart. theta is in `glance`."""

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
        """What the zero equation models: a positive slope means more zeros, in a hurdle fewer."""
        return self._zero_equation

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given = self._recipe.arguments
        zero_dist = given.get("zero_dist", "binomial")
        zeros = f"{given['link']} link" if zero_dist == "binomial" else f"censored {zero_dist}"
        has_odds = zeros in ("logit link", "censored geometric")
        none = f"The zero equation ({zeros}) gives no odds ratios when exponentiated."
        reading = f"The zero equation models {self.zero_equation}"
        return Wording(
            f"{self._name} model ({self.dist} counts; zeros by {zeros})",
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
        """pscl's `predict`: the expected count or a part of it, with an error by the delta method.

        The limits are normal on the log scale, or for a probability on the logit scale.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: "count" is the count distribution's own mean, and "link" its log. "zero" is the
                probability that `zero_equation` names. For a hurdle, R's type = "zero" is
                "zero_ratio": that over the count distribution's probability of a positive count.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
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
        """Each row's probability of each count, named in `response`, so the index repeats.

        Args:
            newdata: Rows to predict; by default the fit's own.
            counts: The counts whose probabilities are wanted.
            level: The coverage of the limits, which are found as in `predict`.
            repair: By default the fit's. False gives R's raw answer.
        """
        if not len(counts):
            raise InputError("`counts` is empty; list the counts whose probabilities are wanted.")
        return self._predictions(newdata, "two_part_probabilities", counts=counts, level=level)


class ZeroinflFit(TwoPartFit):
    """A zero-inflated model: some rows are always zero, and the rest are counts that can be."""

    declaration, _name = _declared(_quantity), "Zero-inflated"
    _zero_equation = "the probability of being a structural zero"


class HurdleFit(TwoPartFit):
    """A hurdle model: whether there is any event, and then how many."""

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
    repair: bool = True,
) -> ZeroinflFit:
    """Fit a zero-inflated count model by `pscl::zeroinfl`.

    Where pscl fails, stops short or misjudges its standard errors, as it does for a predictor on
    a large scale, the converged fit is returned with a warning.

    Args:
        formula: "count ~ terms | terms for the zeros". As in R, with no `|` both equations have
            every term and offset; `| 1` gives a constant share of structural zeros.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        dist: The distribution of the counts.
        link: The link of the zero equation, which models the probability of a structural zero.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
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
    repair: bool = True,
) -> HurdleFit:
    """Fit a hurdle count model by `pscl::hurdle`.

    Where pscl fails, stops short or misjudges its standard errors, as it does for a predictor on
    a large scale, the converged fit is returned with a warning.

    Args:
        formula: "count ~ terms | terms for the hurdle". As in R, with no `|` both equations have
            every term and offset; `| 1` gives every row the same chance to cross.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        dist: The distribution, cut off below 1, of the positive counts.
        zero_dist: The model of a count above zero: binomial, or a count censored at 1.
        link: The link of a binomial zero equation.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(hurdle, locals())
    if zero_dist != "binomial" and link != "logit":
        raise InputError(f'`link` applies only to zero_dist="binomial", not to {zero_dist!r}.')
    return HurdleFit._by_pscl(
        recipe, formula, data, dist=dist, link=link, **{"zero.dist": zero_dist}
    )
