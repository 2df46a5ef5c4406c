"""Parametric survival models."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.base.glossary import Column
from rparity.data import Frame
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.times import Events, with_times
from rparity.fitting.wording import Ratio, Wording
from rparity.formula.grammar import Grammar
from rparity.models.time_to_event import TIME_TO_EVENT, TimedFit, Times, in_order
from rparity.script import rcode

Distribution = Literal["weibull", "exponential", "lognormal", "loglogistic", "gaussian", "logistic"]
_OF_TIME_ITSELF = ("gaussian", "logistic")
_QUANTITIES = {
    "weibull": "time by which 63% have had the event",
    "exponential": "mean time",
    "lognormal": "median time",
    "loglogistic": "median time",
}

_COLUMNS: dict[str, str | Column] = {
    "scale": "The spread of the errors of the (log) time",
    "shape": "The Weibull's shape, 1 over the scale: above 1 the hazard rises",
}


class SurvregFit(TimedFit):
    """An accelerated failure time model. Its ratios are of times, so above 1 is longer."""

    _columns = _COLUMNS
    declaration = can.Declaration(
        "survreg_model",
        Grammar(("survival::Surv",), ("survival::strata",)),
        (
            *TIME_TO_EVENT,
            can.Means("the median time"),
            can.TermTests(("LR", "Wald")),
            can.Likelihood(),
        ),
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        dist = self._recipe.arguments["dist"]
        is_log = dist not in _OF_TIME_ITSELF
        none = f"Under the {dist} distribution, exponentiated coefficients are not ratios."
        longer = "A time ratio above 1 means a longer time; it is no hazard ratio. " * is_log
        title, timing = f"Parametric survival model ({dist})", self._design.timing
        assert timing is not None
        is_tobit = dist == "gaussian" and timing.kind != "interval2"
        if not is_log:
            title = "Tobit model" if is_tobit else f"Censored regression ({dist})"
        return Wording(
            title,
            *self._overall(),
            ratios={"location": Ratio("Time ratio", "TR")} if is_log else {},
            no_ratios=() if is_log else (none,),
            reading=longer.strip(),
            is_named_after=is_tobit,
            facts=self._facts(),
            quantity=_QUANTITIES.get(dist, "uncensored outcome's mean"),
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("infinite estimates", "collinearity", "residuals")

    def hazard_ratios(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """Of a Weibull or exponential fit: `exp(-coef / scale)`, with delta-method limits.

        `std_error` and `statistic` are those of the logarithm.

        Args:
            level: The coverage of the limits.
        """
        query = rcode.call("survreg_hazard_ratios", FIT, level)
        return self._table(
            query, level=level, exponentiate=True, method="hazard ratios", estimate="hazard ratio"
        )

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        quantiles: Proportion | Sequence[Proportion] | None = None,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's median time, by `predict(type = "quantile", p = 0.5)`.

        R's default, the exponential of the linear predictor, is neither the median nor the mean.

        Args:
            newdata: Rows to predict; by default the fit's own.
            quantiles: The shares that have had the event by the times wanted, in place of a half.
            scale: "link" gives the linear predictor, or with `quantiles` their logarithms.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        is_bare = scale == "link" and quantiles is None
        shares = None if is_bare else in_order(0.5 if quantiles is None else quantiles, "quantiles")
        what = "median time" if quantiles is None else "quantiles of the time"
        method = "linear predictor" if is_bare else f"{what}, {scale} scale"
        given: dict[str, Any] = {"scale": scale, "quantiles": shares, "level": level}
        return self._predictions(newdata, "model$predict", None, method, **given)

    def survival(
        self,
        newdata: Frame,
        times: Times | None = None,
        *,
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's chance to be free of the event at each time: 1 less `psurvreg`.

        The limits are those of the standardized time, by the delta method.

        Args:
            newdata: The rows.
            times: By default, 100 up to the last one observed. Later ones are `extrapolated`.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._curves(newdata, times, "share free of", level=level)


@checked
def survreg(
    formula: str,
    data: Frame,
    *,
    dist: Distribution = "weibull",
    event: Events | None = None,
    cluster: str | None = None,
    weights: str | None = None,
    robust: bool | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> SurvregFit:
    """Fit a parametric model of a censored time by `survival::survreg`.

    Args:
        formula: `Surv(time, status) ~ ...`; or on the left `Surv(time, status, type = "left")`; or
            `Surv(earliest, latest, type = "interval2")`, where a missing end is an open one. Each
            of any `strata()` has its own scale.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        dist: The distribution of the time. "gaussian" is the Tobit model; it and "logistic" take
            negative values too.
        event: The status that is the event, or several; any other is censored. It is needed unless
            the status is 0/1, a Boolean, yes/no or a condition. Of 1/2 it is 2, with a warning.
        cluster: The column of subjects or other clusters, which makes the errors robust.
        weights: The column of case weights. `.` in the formula leaves it out.
        robust: Whether the errors are robust, as they should be under sampling weights.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(survreg, locals())
    least = "any" if dist in _OF_TIME_ITSELF else "above"
    outcome = partial(with_times, kinds=("right", "left", "interval2"), event=event, least=least)
    design = SurvregFit._prepare(recipe, formula, data, outcome=outcome)
    given = {"dist": dist, "cluster": design.bound.get("cluster"), "robust": robust}
    plain = design.with_coded_factors("survival::survreg", **given)
    call = design.call("survival::survreg", **given)
    return SurvregFit._estimate(recipe, design, call, plain=plain)
