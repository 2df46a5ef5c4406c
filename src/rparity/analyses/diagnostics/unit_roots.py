"""Tests of whether a series is stationary."""

from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Count, Range, checked
from rparity.data import Frame, Source
from rparity.errors import FormulaError
from rparity.fitting.design import prepare
from rparity.fitting.outcome import with_numeric_outcome
from rparity.models.series_times import notes_on_the_index, series_roles
from rparity.results import table
from rparity.script import Code, rcode

Lags = Annotated[int, Range(0, 1000, closed=True)]
Differences = Annotated[int, Range(0, 3, closed=True)]

_AROUND = {"none": "zero", "constant": "a constant", "linear": "a linear trend"}
_VALUES = Code("values")


@checked
def adf_test(
    data: Frame,
    variable: str,
    *,
    time: str | None = None,
    trend: Literal["none", "constant", "linear"] = "constant",
    lags: Lags = 1,
    differences: Differences = 0,
    seasonal_lag: Count | None = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Test a series for a unit root, by the augmented Dickey-Fuller (ADF) test.

    A small p-value is evidence that the series is stationary. No period may be missing.

    Args:
        data: A pandas, polars or Arrow table, with one row for each period.
        variable: The name of the column, or an expression such as "log(y)".
        time: The name of the column that orders the rows, as in `arima`.
        trend: What a stationary series varies around: R's types "none", "drift" and "trend". R's
            default is "none", which is right only for a series whose mean is zero.
        lags: The number of lagged differences in the test's regression.
        differences: The number of times that the series is differenced before the test.
        seasonal_lag: The lag of one seasonal difference that is taken too, such as 12.
        subset: A condition on columns, such as "year > 1960".

    Returns:
        A table of one row: the `n` rows of the regression, `lags`, the `statistic` tau, and
        MacKinnon's `p_value`.

    In R:
        `urca::ur.df(y, type = "drift", lags = lags)`, with `urca::punitroot(tau, n, trend = "c")`

    Examples:
        >>> import rparity as rp
        >>> economy = rp.datasets.load("datasets::freeny")
        >>> rp.adf_test(economy, "price.index", differences=1)[["statistic", "p_value"]].round(3)
           statistic  p_value
        0     -4.211    0.002
    """
    kind = {"none": "none", "constant": "drift", "linear": "trend"}[trend]
    method = "augmented Dickey-Fuller test of a unit root, against stationarity"
    call = rcode.call("urca::ur.df", _VALUES, kind, lags)
    return _tested("adf_table", call, method, "τ", locals())


@checked
def kpss_test(
    data: Frame,
    variable: str,
    *,
    time: str | None = None,
    trend: Literal["constant", "linear"] = "constant",
    lags: Lags | None = None,
    differences: Differences = 0,
    seasonal_lag: Count | None = None,
    subset: str | None = None,
) -> pd.DataFrame:
    """Test whether a series is stationary, by the KPSS test.

    A statistic above a critical value is evidence that the series is not stationary, and needs a
    difference. As in urca there is no p-value. No period may be missing.

    Args:
        data: A pandas, polars or Arrow table, with one row for each period.
        variable: The name of the column, or an expression such as "log(y)".
        time: The name of the column that orders the rows, as in `arima`.
        trend: What a stationary series varies around: R's types "mu" and "tau".
        lags: The number of lags in the long-run variance. By default it is R's "short" rule: the
            whole part of 4 (n / 100)^0.25.
        differences: The number of times that the series is differenced before the test.
        seasonal_lag: The lag of one seasonal difference that is taken too, such as 12.
        subset: A condition on columns, such as "year > 1960".

    Returns:
        A table of one row: `n`, `lags`, the `statistic`, and its critical values at 10%, 5% and 1%
        in `critical_10`, `critical_5` and `critical_1`.

    In R:
        `urca::ur.kpss(y, type = "mu", use.lag = lags)`

    Examples:
        >>> import rparity as rp
        >>> economy = rp.datasets.load("datasets::freeny")
        >>> rp.kpss_test(economy, "price.index")[["statistic", "critical_5"]].round(3)
           statistic  critical_5
        0      1.067       0.463
    """
    kind = "mu" if trend == "constant" else "tau"
    call = rcode.call("urca::ur.kpss", _VALUES, kind, **{"use.lag": lags})
    return _tested("kpss_table", call, "KPSS test of stationarity", "η", locals())


def _tested(tidy: str, call: Code, method: str, symbol: str, given: dict[str, Any]) -> pd.DataFrame:
    """The R function `tidy` makes a table of urca's `call`. `given` has the test's arguments."""
    source, variable, time = Source.of(given["data"]), given["variable"], given["time"]
    if variable not in source and "~" in variable:
        raise FormulaError('`variable` is a column or an expression such as "log(y)": no formula.')
    formula = f"{rcode.name(variable) if variable in source else variable} ~ 1"
    design = prepare(formula, source, roles=series_roles(time), subset=given["subset"])
    design = with_numeric_outcome(design)
    count, cycle = given["differences"], given["seasonal_lag"]
    series = design.call("checked_series", time=design.bound.get("time"), period=cycle)
    values = rcode.call("values_to_test", series, [count, int(bool(cycle))], given["lags"] or 0)
    taken = [f"{count} difference{'s' * (count > 1)}"] * bool(count)
    taken += [f"a difference at lag {cycle}"] * bool(cycle)
    method += f" around {_AROUND[given['trend']]}"
    method += f", after {' and '.join(taken)}" * bool(taken)
    notes = (*design.notes, *notes_on_the_index(source, time))
    with design.diagnosing():
        script = design.script(rcode.assign("values", values), call=call)
        query = rcode.call(tidy, call)
        return table(script, query, since=None, notes=notes, method=method, statistic=symbol)
