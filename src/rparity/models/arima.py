"""Regression with ARIMA errors, and its forecasts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Count, Proportion, Range, checked
from rparity.data import Frame, Source
from rparity.errors import InputError, Note, listing, warn
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import DAT, NEWDATA
from rparity.fitting.fit import fitting_line
from rparity.fitting.outcome import with_numeric_outcome
from rparity.fitting.rows import FitWithRows
from rparity.fitting.usual_tables import WaldTable
from rparity.fitting.wording import Diagnostic, Wording
from rparity.formula.grammar import PLAIN
from rparity.models import arima_write_up as write_up
from rparity.models.series_times import (
    SeriesTimes,
    check_untimed_rows,
    notes_on_the_index,
    series_roles,
)
from rparity.results import table
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode

Orders = Sequence[Annotated[int, Range(0, 200, closed=True)]]

# R's memory grows with the fourth power of the longest lag, and here reaches 2 GB.
_LONGEST_LAG = 210
_TAKEN_AS_NEXT = (
    "Without a `time` column, the rows of `newdata` are taken as the periods after the series, so "
    "these are forecasts. For those, use forecast(). For fitted values, leave `newdata` out."
)


class ArimaFit(WaldTable, FitWithRows):
    """A regression whose error terms follow an ARIMA process, or such a process alone.

    The coefficients are in R's order: `ar`, `ma`, `sar` and `sma`, any intercept and `drift`, then
    the predictors. Their tests are z tests, as in `lmtest::coeftest`. R's "intercept" is named
    "(Intercept)". It is the mean where every predictor is zero, and not the constant of the AR
    equation. `anova` and `drop1` give Wald chi-square tests, or with `test="LR"` likelihood-ratio
    tests, which fits of nested orders get too. Refits, as by `update`, keep what "auto" chose.

    `glance` has the `order`, and the Wald test of the predictors. Its `sigma_squared` is that of
    `forecast::Arima`, on which the intervals rest, and `ml_sigma_squared` is that of
    `stats::arima`. `aic_table` refuses fits whose differences or `box_cox` differ.

    The periods that differencing uses up have no residual or fitted value. That is a repair.
    """

    _columns, _plain_table = write_up.COLUMNS, "arima_table"
    declaration = can.Declaration(
        "arima_model",
        PLAIN,
        (can.TermTests(("Wald", "LR"), has_nested_wald=True), can.Parameters(), can.Likelihood()),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        return write_up.wording(self)

    def _write_up(self) -> write_up.Series:
        return write_up.Series(self)

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        return (write_up.white_noise(self), "residuals")

    def _choices(self) -> Mapping[str, Any]:
        if not isinstance(self._recipe.arguments["order"], str):
            return {}
        *orders, drift, mean = run(self._script, "arima_choices(fit)").value.astype(int).tolist()
        seasonal = orders[3:] if any(orders[3:]) else None
        chosen = {"order": orders[:3], "seasonal": seasonal, "stepwise": True}
        return chosen | {"drift": bool(drift), "intercept": bool(mean)}

    def _coefficients(
        self, level: float, exponentiate: bool = False, *others: Any, **named: Any
    ) -> pd.DataFrame:
        named["of_ratios"] = exponentiate or None
        return super()._coefficients(level, exponentiate, *others, **named)

    def forecast(
        self,
        newdata: Frame | None = None,
        *,
        h: Count | None = None,
        level: Proportion = 0.95,
        bias_adjust: bool = False,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Forecast the periods after the last one that was fitted, as `forecast::forecast` does.

        As in R, the prediction intervals take the coefficients and the future predictors as known.

        Args:
            newdata: The rows to forecast, which a model with predictors needs. Columns are matched
                by name. With the fit's `time` column the rows may be in any order and skip periods.
                Without it they are the next periods in turn. A number in its place is `h`.
            h: For a model without predictors, the number of periods. As in R, the default is two
                seasonal cycles, or else 10.
            level: The level of the prediction intervals.
            bias_adjust: Under `box_cox`, whether to forecast means in place of medians (`biasadj`).
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of any `newdata`, with each period's `time`, its `horizon`, the
            `estimate`, its `std_error`, and the interval in `conf_low` and `conf_high`. Under
            `box_cox` they are on the outcome's own scale, where there is no `std_error`.
        """
        given = self._recipe.arguments
        if h is None and isinstance(newdata, int):
            return self.forecast(h=newdata, level=level, bias_adjust=bias_adjust)
        if bias_adjust and given["box_cox"] is None:
            raise InputError("`bias_adjust` applies only to a fit with `box_cox`.")
        options: dict[str, Any] = {"level": level, "bias_adjust": bias_adjust or None}
        if newdata is not None:
            if h is not None:
                raise InputError("Give `newdata` or `h`, and not both.")
            script, time, index = self._with_new_rows(newdata)
            query = rcode.call("arima_forecast", Code("ready"), DAT, NEWDATA, time=time, **options)
        elif predictors := self._design.formula.predictor_columns():
            raise InputError(
                f"A forecast needs the future values of {listing(predictors)}. Give them in "
                "`newdata`, with a row for each period."
            )
        else:
            h = h or (2 * given["period"] if (given["period"] or 1) > 1 else 10)
            script, index = self._script, None
            query = rcode.call("arima_forecast", FIT, DAT, h=h, **options)
        self._warn_of_last_rows()
        facts = write_up.of_forecasts(self, bias_adjust, "with prediction intervals")
        facts |= {"estimate": "forecast", "interval": "prediction"}
        return self._zoned(
            table(script, query, since=self._script, index=index, level=level, **facts)
        )

    def predict(self, newdata: Frame | None = None, *, repair: bool | None = None) -> pd.DataFrame:
        """Predict each row from its predictors and from the periods before it.

        Within the series these are R's `fitted` values, which look one step ahead. After it they
        are the forecasts, whose intervals `forecast` gives.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's data. Without
                the fit's `time` column, they are the periods after the series, with a warning.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of those rows, with the `estimate`, which is missing for a period
            that the series lacks. `extrapolated` marks a predictor outside its fitted range.
        """
        if newdata is None:
            return self._predictions(None)
        times = self._new_times(rows := Source.of(newdata, "newdata"))
        if not times:
            warn([_TAKEN_AS_NEXT])
        return self._predictions(rows, vectors=times, time=Code("new_time") if times else None)

    def series(self) -> pd.DataFrame:
        """The series as it was fitted: in the order of time, with a row for each absent period too.

        Returns:
            A table of `time`, `observed`, the one-step forecast `fitted`, `residual`, and the
            `innovation`, which is R's `residuals`: the residual on any Box-Cox scale.
        """
        return self._zoned(self._table(rcode.call("arima_periods", FIT)))

    def ljung_box(self, *, lags: Count | None = None, repair: bool | None = None) -> pd.DataFrame:
        """Test the residuals for autocorrelation, by the Ljung-Box test.

        It is `Box.test(residuals(fit), lags, "Ljung-Box", fitdf)`, where `fitdf` counts the AR and
        MA coefficients. A small p-value says that the orders are not enough. In a series with gaps,
        each lag counts only the pairs of residuals that it has. That is a repair.

        Args:
            lags: The number of lags that are tested together. As in `forecast::checkresiduals`, the
                default is two seasonal cycles, or else 10, and at most a fifth of the series.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of one row, with `lags`, the chi-square `statistic`, `df` and `p_value`.
        """
        query = rcode.call("ljung_box_table", FIT, lags=lags)
        return self._table(query, method="Ljung-Box test of the residuals", statistic="χ²")

    def autocorrelations(
        self, *, lags: Count | None = None, level: Proportion = 0.95, repair: bool | None = None
    ) -> pd.DataFrame:
        """The autocorrelations of the residuals, as `acf` and `pacf` give them.

        Args:
            lags: The longest lag. By default, that of `ljung_box`.
            level: The probability with which an autocorrelation of white noise is within `bound`.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of each `lag`, its `autocorrelation` and `partial_autocorrelation`, and `bound`.
        """
        return self._table(rcode.call("autocorrelation_table", FIT, level, lags=lags))

    def accuracy(self, newdata: Frame | None = None, *, repair: bool | None = None) -> pd.DataFrame:
        """The accuracy of the forecasts, as `forecast::accuracy` has it.

        MASE is scaled by the outcome's changes between the periods that were fitted. R gives the
        same once the outcome is set to NA wherever a predictor is missing.

        Args:
            newdata: A hold-out sample: later rows as in `forecast`, with their outcomes. By
                default, the one-step forecasts within the series are judged.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of each `measure` and its `estimate`: the mean error (ME), the root mean squared
            and mean absolute errors, the percentage errors MPE and MAPE, and the scaled error MASE.
        """
        if newdata is None:
            return self._table(rcode.call("arima_accuracy", FIT, DAT))
        script, time, _ = self._with_new_rows(newdata, outcome=True)
        query = rcode.call("arima_accuracy", Code("ready"), DAT, NEWDATA, time=time)
        self._warn_of_last_rows()
        facts = write_up.of_forecasts(self, False, "against the outcomes of a hold-out sample")
        return table(script, query, since=self._script, **facts)

    def _new_times(self, rows: Source) -> dict[str, Any]:
        if (name := self._recipe.arguments["time"]) is None or name not in rows:
            check_untimed_rows(rows, self._design.source, name)
            return {}
        return {"new_time": SeriesTimes("times", name).of_new_rows(rows, self._design.source)}

    def _with_new_rows(
        self, newdata: Frame, outcome: bool = False
    ) -> tuple[Script, Code | None, "pd.Index[Any]"]:
        times = self._new_times(rows := Source.of(newdata, "newdata"))
        script = self.handle.with_new_data(rows, outcome=outcome, vectors=times)
        return script, Code("new_time") if times else None, rows.index

    def _zoned(self, found: pd.DataFrame) -> pd.DataFrame:
        name = self._recipe.arguments["time"]
        return SeriesTimes("times", name).with_zone(found, self._design.source) if name else found

    def _warn_of_last_rows(self) -> None:
        last = int(self.handle.used_rows()[-1]) + 1
        if self._recipe.arguments["time"] is None and last < len(self._design.source):
            text = f"The forecasts start after row {last:,}, counted from 1, the last one fitted."
            warn([Note.of(text)])


@checked
def arima(
    formula: str,
    data: Frame,
    *,
    order: Orders | Literal["auto"] = "auto",
    seasonal: Orders | None = None,
    period: Count | None = None,
    time: str | None = None,
    drift: bool | None = None,
    intercept: bool = True,
    box_cox: Annotated[float, Range(-2, 2, closed=True)] | None = None,
    stepwise: bool = True,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> ArimaFit:
    """Fit a regression with ARIMA errors to a time series, by maximum likelihood.

    The series runs from the first complete row to the last. A period between them that has no
    complete row counts as missing, and is not closed up. Differencing applies to the outcome and to
    the predictors alike, and removes the intercept.

    Args:
        formula: An R formula without an offset, such as "y ~ x", or "y ~ 1" for the series alone.
        data: A pandas, polars or Arrow table, with at most one row for each period.
        order: The orders (p, d, q) of the autoregression, the differencing and the moving average.
            "auto" chooses the differences by tests, and then by AICc the other orders and whether
            there is an intercept or a drift.
        seasonal: The seasonal orders (P, D, Q), which need a `period`. "auto" chooses its own.
        period: The number of periods in a seasonal cycle, such as 12 for months in a year. No lag
            may exceed 210 periods.
        time: The name of the column that orders the rows: numbers, dates, pandas periods, or text
            such as "2024-03-31", "2024-W05", "March 2024" and "2024 Q1". Its step is found from the
            data. By default, the rows are consecutive periods.
        drift: Whether to add a linear trend, whose coefficient is the change in each period. At
            most one difference allows it. By default there is none, unless "auto" chooses one.
        intercept: False leaves it out, as "auto" may. Unlike "y ~ 0 + x", that keeps the coding of
            categorical predictors.
        box_cox: The power of a Box-Cox transformation of the outcome (R's `lambda`), with 0 for
            the logarithm. The coefficients are then on that scale, and the forecasts are not.
        stepwise: Under "auto", False tries every model whose orders sum to at most 5. That is
            slower, and often finds a lower AICc.
        subset: A condition on columns, such as "year > 1960". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `ArimaFit`. Its `coefficients()`, `glance()`, `forecast()` and `ljung_box()` give tables.

    In R:
        `forecast::Arima(ts(y, frequency = period), order, seasonal, xreg = x)`, or
        `forecast::auto.arima`, with the rows in the order of time and NA in `y` for each period
        that has no complete row

    Examples:
        >>> import rparity as rp
        >>> roads = rp.datasets.load("datasets::Seatbelts")
        >>> orders = {"order": (1, 0, 0), "seasonal": (1, 0, 0), "period": 12}
        >>> fit = rp.arima("log(drivers) ~ law", roads, **orders)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0          ar1     0.419      0.072
        1         sar1     0.642      0.059
        2  (Intercept)     7.435      0.029
        3          law    -0.241      0.041
    """
    recipe = Recipe.of(arima, locals())
    by = _search(recipe.arguments) if isinstance(order, str) else _fitter(recipe.arguments)
    design = ArimaFit._prepare(recipe, formula, data, roles=series_roles(time), set_aside=time)
    design = with_numeric_outcome(design)
    design.refuse_offset("arima", "Subtract it from the outcome, as in I(y - shift) ~ x.")
    design = replace(design, notes=(*design.notes, *notes_on_the_index(design.source, time)))
    given = {"time": design.bound.get("time"), "period": period}
    lines = [fitting_line(design.call("checked_series", **given, by=by))]
    plain = [
        rcode.assign("series", design.call("regular_series", **given)),
        rcode.assign("fit", by),
    ]
    return ArimaFit._estimate(recipe, design, by, lines=lines, plain=plain)


def _fitter(given: Mapping[str, Any]) -> Code:
    order, seasonal, period = given["order"], given["seasonal"], given["period"] or 1
    if len(order) != 3 or (seasonal is not None and len(seasonal) != 3):
        raise InputError("`order` and `seasonal` each take three numbers. The period is `period`.")
    cycles = (0, 0, 0) if seasonal is None else seasonal
    if any(cycles) and period == 1:
        raise InputError(
            "`seasonal` needs the `period`: the length of a cycle, such as 12 for months."
        )
    if not given["stepwise"]:
        raise InputError('`stepwise` applies only to order="auto". Leave it out.')
    if given["drift"] and order[1] + cycles[1] > 1:
        raise InputError("Two differences remove any drift. Leave `drift` out, or take fewer.")
    _require_short_lags(
        max(own + period * of_cycles for own, of_cycles in zip(order, cycles, strict=True))
    )
    options = {"include.mean": _mean(given), "include.drift": given["drift"] or None}
    return _on_the_series("Arima", given, order=order, seasonal=seasonal, **options)


def _search(given: Mapping[str, Any]) -> Code:
    if given["seasonal"] is not None or given["drift"]:
        raise InputError(
            'order="auto" chooses the seasonal orders and any drift itself. Give an `order` such '
            "as (1, 0, 0), or leave `seasonal` and `drift` out."
        )
    _require_short_lags(5 + 2 * (given["period"] or 1))
    options = {"allowdrift": given["drift"], "stepwise": None if given["stepwise"] else False}
    return _on_the_series("auto.arima", given, allowmean=_mean(given), **options)


def _mean(given: Mapping[str, Any]) -> Code | bool:
    return Code("series$has_mean") if given["intercept"] else False


def _on_the_series(function: str, given: Mapping[str, Any], **options: object) -> Code:
    options |= {"xreg": Code("series$x"), "lambda": given["box_cox"]}
    return rcode.call(f"forecast::{function}", Code("series$y"), **options)


def _require_short_lags(longest: int) -> None:
    if longest > _LONGEST_LAG:
        raise InputError(
            f"This model can reach back {longest:,} periods, and the limit is {_LONGEST_LAG}. "
            "Model a long cycle by predictors, such as sin(2 * pi * day / 365.25) and its cosine."
        )
