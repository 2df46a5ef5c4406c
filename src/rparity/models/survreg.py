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
from rparity.models.distributions import proper_name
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
    "scale": "The scale parameter of the error distribution of the (log) time",
    "shape": "The Weibull shape parameter, 1 over the scale: above 1 the hazard rises",
}


class SurvregFit(TimedFit):
    """An accelerated failure time model. A time ratio above 1 means a longer time to the event."""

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
        name, is_log = proper_name(dist), dist not in _OF_TIME_ITSELF
        none = f"Under the {name} distribution, exponentiated coefficients are not ratios."
        longer = "A time ratio above 1 means a longer time; it is not a hazard ratio."
        title, timing = f"Parametric survival model ({name})", self._design.timing
        assert timing is not None
        is_tobit = dist == "gaussian" and timing.kind != "interval2"
        if not is_log:
            title = "Tobit model" if is_tobit else f"Censored regression ({name})"
        return Wording(
            title,
            *self._overall(),
            ratios={"location": Ratio("Time ratio", "TR")} if is_log else {},
            no_ratios=() if is_log else (none,),
            reading=longer * is_log,
            is_named_after=is_tobit,
            facts=self._facts(),
            quantity=_QUANTITIES.get(dist, "uncensored outcome's mean"),
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("infinite estimates", "collinearity", "residuals")

    def hazard_ratios(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The hazard ratios of a Weibull or exponential model, `exp(-coef / scale)`.

        Args:
            level: The confidence level of the intervals.

        Returns:
            A row for each coefficient but the intercept, with the hazard ratio as `estimate`, a
            delta-method confidence interval and a `p_value`. `std_error` and `statistic` are those
            of the log hazard ratio.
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
        """Each row's predicted median time, by R's `predict(type = "quantile", p = 0.5)`.

        R's default, the exponential of the linear predictor, is in general neither the median nor
        the mean.

        Args:
            newdata: The rows to predict. By default, those that the model was fitted to.
            quantiles: The probabilities of other quantiles of the time to predict, in place of 0.5.
            scale: "response" for times. "link" gives the linear predictor, or with `quantiles` the
                quantiles on its scale.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata`, on its index, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`. There is a row for each of the `quantiles`, which
            `probability` names.
        """
        is_bare = scale == "link" and quantiles is None
        shares = None if is_bare else in_order(0.5 if quantiles is None else quantiles, "quantiles")
        what = "median time" if quantiles is None else "quantiles of the time"
        method = "linear predictor" if is_bare else f"{what}, {scale} scale"
        return self._predictions(newdata, method=method, scale=scale, quantiles=shares, level=level)

    def survival(
        self,
        newdata: Frame,
        times: Times | None = None,
        *,
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Each row's predicted survival probability at each time: 1 minus R's `psurvreg`.

        The confidence intervals are found for the standardized time by the delta method, and then
        transformed.

        Args:
            newdata: The rows to predict.
            times: The times at which to predict. By default there are 100, up to the last one
                observed. Later ones are marked `extrapolated`.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A row for each row of `newdata` and each `time`, with the `estimate`, its `std_error`,
            `conf_low` and `conf_high`, and the `cumulative_hazard`.
        """
        return self._curves(newdata, times, "probability of remaining free of", level=level)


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
    """Fit a parametric survival (accelerated failure time) model, or a Tobit model.

    Args:
        formula: An R formula, `Surv(time, status) ~ ...`. For left censoring the outcome is
            `Surv(time, status, type = "left")`. For interval censoring it is
            `Surv(earliest, latest, type = "interval2")`, where a missing end is an open one. With
            `strata()`, each stratum has its own scale.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        dist: The distribution of the time. "gaussian" is the Tobit model; it and "logistic" also
            take negative values.
        event: The value of the status that is the event, or several. Any other value is censored.
            It is needed unless the status is 0/1, a Boolean, yes/no or a condition. For a status of
            1/2 the default is 2, with a warning.
        cluster: The name of a column of subjects or other clusters, for cluster-robust standard
            errors.
        weights: The name of a column of case weights. `.` in the formula leaves it out.
        robust: Whether to give robust (sandwich) standard errors, which sampling weights need.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `SurvregFit`. Its `coefficients(exponentiate=True)` gives time ratios, and
        `hazard_ratios()`, `predict()`, `survival()` and `glance()` give other tables.

    In R:
        `survival::survreg(formula, data, dist = dist)`

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")
        >>> fit = rp.survreg("Surv(time, status) ~ age + sex", lung, event=2)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)     6.275      0.481
        1          age    -0.012      0.007
        2          sex     0.382      0.127
        3   Log(scale)    -0.282      0.062
    """
    recipe = Recipe.of(survreg, locals())
    least = "any" if dist in _OF_TIME_ITSELF else "above"
    outcome = partial(with_times, kinds=("right", "left", "interval2"), event=event, least=least)
    design = SurvregFit._prepare(recipe, formula, data, outcome=outcome)
    given = {"dist": dist, "cluster": design.bound.get("cluster"), "robust": robust}
    plain = design.with_coded_factors("survival::survreg", **given)
    call = design.call("survival::survreg", **given)
    return SurvregFit._estimate(recipe, design, call, plain=plain)
