"""A time series with its forecasts, and the autocorrelation of its residuals."""

from typing import Any

import pandas as pd

from rparity.base.checks import Count, Proportion, checked
from rparity.base.numbers import percent
from rparity.data import Frame, Source
from rparity.errors import muted
from rparity.models.arima import ArimaFit
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.runtime.jobs import run


@checked
def plot_forecast(
    fit: ArimaFit,
    newdata: Frame | None = None,
    *,
    h: Count | None = None,
    level: Proportion = 0.95,
    bias_adjust: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot a series, its fitted values, and its forecasts with their prediction intervals.

    A model with predictors has forecasts only if it is given `newdata`.

    Args:
        fit: A fit of `arima`.
        newdata: The rows to forecast, as in the fit's `forecast()`. Any outcomes in it are drawn.
        h: For a model without predictors, the number of periods to forecast.
        level: The level of the prediction intervals.
        bias_adjust: Under `box_cox`, whether to forecast means in place of medians.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(forecast::forecast(fit))`, with `lines(fitted(fit))`

    Examples:
        >>> import rparity as rp
        >>> economy = rp.datasets.load("datasets::longley")
        >>> fit = rp.arima("GNP ~ 1", economy, order=(0, 1, 0), drift=True, time="Year")
        >>> ax = rp.plot_forecast(fit, h=5)
    """
    is_asked = newdata is not None or h is not None or bias_adjust
    future = None
    if is_asked or not fit.handle.design.formula.predictor_columns():
        future = fit.forecast(newdata, h=h, level=level, bias_adjust=bias_adjust)
        future = future.assign(observed=_outcomes(fit, newdata)).sort_values("time")
    with muted():  # It is plain to see that the first periods have no fitted value.
        past = fit.series()
    described, time = description_of(fit), fit.handle.arguments["time"]
    along = described.label(time) if time else "Row"
    along += " (days)" * (past["time"].dtype.kind == "m")
    ax = words.of_a_model(ax, along, described.outcome_in_words(), fit)
    entries = [
        (_line(ax, past, "observed", color=cv.INK, lw=1), "Observed"),
        (_line(ax, past, "fitted", color=cv.VERMILION, lw=0.8, ls=cv.DASHED), "Fitted"),
    ]
    if future is not None:
        entries.append((_line(ax, future, "estimate", color=cv.BLUE, lw=1.5), "Forecast"))
        if future["observed"].notna().any():
            _line(ax, future, "observed", color=cv.INK, lw=1)
        limits = future["conf_low"], future["conf_high"]
        if len(future) > 1:
            interval = cv.band(ax, _times(future), future)
        else:
            interval = ax.vlines(_times(future), *limits, color=cv.BLUE, alpha=0.3, lw=4)
        entries.append((interval, f"{percent(level)} prediction"))
    if past["time"].dtype.kind == "M":
        from matplotlib import dates

        ax.xaxis.set_major_locator(ticks := dates.AutoDateLocator(minticks=3, maxticks=8))  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(ticks, usetex=False))  # type: ignore[no-untyped-call]
    cv.legend(ax, entries)
    return ax


def _outcomes(fit: ArimaFit, newdata: Frame | None) -> Any:
    if newdata is None or isinstance(newdata, int):
        return float("nan")
    rows, formula = Source.of(newdata, "newdata"), fit.handle.design.formula
    if not all(name in rows for name in formula.columns):
        return float("nan")
    script = fit.handle.with_new_data(rows, outcome=True)
    return run(script, "new_outcomes(fit, newdata)").value


def _times(rows: pd.DataFrame) -> Any:
    times = rows["time"]
    if times.dtype.kind == "m":
        return times.dt.total_seconds() / 86_400
    return times.dt.tz_localize(None) if times.dtype.kind == "M" else times


def _line(ax: Axes, rows: pd.DataFrame, column: str, **style: Any) -> Any:
    """It breaks at a missing period, so a value with no neighbour gets a dot."""
    known = rows[column].notna()
    is_alone = known & ~known.shift(1, fill_value=False) & ~known.shift(-1, fill_value=False)
    if is_alone.any():
        style |= {"marker": "o", "ms": 2.5, "markevery": is_alone.tolist()}
    return ax.plot(_times(rows), rows[column], **style)[0]


@checked
def plot_acf(
    fit: ArimaFit,
    *,
    lags: Count | None = None,
    partial: bool = False,
    level: Proportion = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Plot the autocorrelations of a fit's residuals, with the bounds for white noise.

    For those of a series itself, fit it with `order=(0, 0, 0)`, or (0, 1, 0) for its differences.

    Args:
        fit: A fit of `arima`.
        lags: The longest lag. By default, that of the fit's `ljung_box()`.
        partial: Whether to plot the partial autocorrelations.
        level: The probability with which an autocorrelation of white noise is within the bounds.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `acf(residuals(fit))`, or `pacf`

    Examples:
        >>> import rparity as rp
        >>> economy = rp.datasets.load("datasets::longley")
        >>> ax = rp.plot_acf(rp.arima("Employed ~ 1", economy, order=(0, 0, 0), time="Year"))
    """
    table = fit.autocorrelations(lags=lags, level=level)
    column = "partial_" * partial + "autocorrelation"
    ax = words.of_a_model(ax, "Lag", f"Residual {column.replace('_', ' ')}", fit)
    bound, edges = table["bound"], [0.5, *(table["lag"] + 0.5)]
    noise = ax.stairs(bound, edges, baseline=-bound, fill=True, color=cv.BLUE, alpha=0.18, lw=0)
    ax.vlines(table["lag"], 0, table[column], color=cv.INK, lw=1.5)
    cv.guide(ax, y=0)
    ax.use_sticky_edges = False
    ax.locator_params(axis="x", integer=True)
    cv.legend(ax, [(noise, f"{percent(level)} bounds for white noise")])
    return ax
