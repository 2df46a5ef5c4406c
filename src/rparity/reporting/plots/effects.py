"""Predictions along a predictor, moderation, and the sensitivity of a mediation."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.effects.averages import AveragedFit, predictions_at, ratios_along
from rparity.analyses.effects.moderation import JohnsonNeyman, SimpleSlopes
from rparity.analyses.mediation.sensitivity import Sensitivity
from rparity.base.checks import Proportion, checked
from rparity.base.numbers import significant
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Vcov
from rparity.reporting.estimates import block_label
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.results.labels import labelled_term
from rparity.runtime.jobs import run

_POINTS = 25


def _variables(result: SimpleSlopes | JohnsonNeyman) -> list[str]:
    """The outcome, the predictor and the moderator."""
    query = "c(names(setup$frame)[1], setup$predictor$label, setup$moderator$label)"
    described = description_of(result)
    return [labelled_term(name, described) for name in run(result._script, query).value]


def _series(table: pd.DataFrame, *keys: str) -> Iterator[tuple[dict[Any, Any], pd.DataFrame]]:
    for _, part in table.groupby([key for key in keys if key in table], sort=False):
        yield part.iloc[0].to_dict(), part


def _probe_name(row: dict[Any, Any]) -> str:
    probe, value = row["probe"], row["moderator_value"]
    name = value if isinstance(value, str) else significant(value, 3)
    is_summary = not isinstance(value, str) and probe.startswith(("me", "16th", "84th"))
    name += f" ({probe})" * is_summary + ", outside the data" * bool(row.get("extrapolated"))
    return ", ".join(filter(None, [name, block_label(row)]))


@checked
def plot_predictions(
    fit: AveragedFit,
    along: str,
    by: str | None = None,
    *,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the average predicted outcome along a predictor, with confidence intervals.

    Every row is given each value of the predictor in turn, and the predictions are averaged, as in
    `avg_predictions`. For a model of hazards, a numeric predictor and no `by`, the plot shows the
    hazard ratio against the predictor's median instead.

    Args:
        fit: A fit that `avg_predictions` takes.
        along: The name of the predictor. A numeric one with over 25 values is drawn at 25 values
            across its range.
        by: The name of another predictor. There is a line for each of its levels or, if it is
            numeric, for each value of its five-number summary.
        level: The confidence level of the intervals.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        A plot of `marginaleffects::avg_predictions(fit, variables = list(x = values))`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> ax = rp.plot_predictions(fit, "lwt")
    """
    column = fit.handle.design.source.column(along, "along")
    values = np.unique(column.values[fit.handle.used_rows()])
    values = np.linspace(values[0], values[-1], _POINTS) if len(values) > _POINTS else values
    is_numeric = not column.coded and column.kind != "logical"
    stated: dict[str, Any] = {along: values.tolist() if is_numeric else None}
    options: dict[str, Any] = {"level": level, "vcov": vcov, "cluster": cluster}
    described, ratio = description_of(fit), fit.handle.wording().ratios.get("")
    is_curve, outcome = is_numeric and len(values) > 2, described.outcome_in_words()
    said = [f"outcome: {outcome}"]
    if is_curve and by is None and fit.handle.design.timing and ratio and "HR" in ratio.symbol:
        median = float(np.median(column.values[fit.handle.used_rows()]))
        table = ratios_along(fit, along, values.tolist(), median, options)
        y = f"{ratio.name} (reference: {significant(median, 3)})"
        ax = cv.canvas(ax, described.label(along), y)
        ax.set_yscale("log")
        ax.yaxis.set_major_formatter("{x:g}")
        ax.yaxis.set_minor_formatter(lambda y, _: f"{y:g}" * (f"{y:e}"[0] in "25"))
        cv.guide(ax, y=1)
    else:
        table = predictions_at(fit, stated, {} if by is None else {by: None}, options)
        quantity = fit.handle.terms_of(can.Means).quantity
        if described.censoring:
            time = described.label(described.outcome)
            y = "Relative hazard" if "relative" in quantity else f"Predicted {time}"
        elif "response" in table:
            y = "Predicted probability"
        else:
            y, said = f"Probability of {outcome}" if described.event else f"Predicted {outcome}", []
        said += [f"shown is {quantity}, averaged over the rows"] * (quantity != can.Means.quantity)
        ax = cv.canvas(ax, described.label(along), y)
    series = list(_series(table.fillna({"by": ""}), "tau", "response", "by"))
    entries = []
    for at, (first, part) in enumerate(series):
        line = _line(ax, values if is_curve else part["level"], part, at, len(series))
        group = first["by"].removeprefix(f"{by} = ")
        entries.append((line, ", ".join(filter(None, [block_label(first), group]))))
    if series[1:]:
        cv.legend(ax, entries, by and described.label(by))
    words.note(ax, *said)
    _note(ax, table, is_curve)
    return ax


def _note(ax: Axes, table: pd.DataFrame, is_band: bool = True) -> None:
    marks = ("shaded" if is_band else "bars") if table["conf_low"].notna().any() else ""
    words.note_intervals(ax, description_of(table), marks)


def _line(ax: Axes, x: Any, part: pd.DataFrame, at: int, lines: int = 1) -> Any:
    """A curve in its band or, along levels, points with bars."""
    if pd.api.types.is_numeric_dtype(x):
        cv.band(ax, x, part, cv.colour(at))
        return cv.curve(ax, x, part["estimate"], 1.8, **cv.stroke(at))
    places = np.arange(len(part)) + 0.3 * ((at + 0.5) / lines - 0.5)
    ax.vlines(places, part["conf_low"], part["conf_high"], color=cv.colour(at), lw=1.5)
    if at == 0:
        cv.name_columns(ax, x.tolist())
    return cv.curve(ax, places, part["estimate"], **cv.stroke(at) | cv.mark(at))


@checked
def plot_simple_slopes(slopes: SimpleSlopes, *, ax: Axes | None = None) -> Axes:
    """Plot the fitted line at each value of the moderator, with its confidence band.

    Args:
        slopes: The result of `simple_slopes`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `emmeans::emmip` draws a similar plot.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt * hp", cars)
        >>> ax = rp.plot_simple_slopes(rp.simple_slopes(fit, "wt", "hp"))
    """
    outcome, predictor, moderator = _variables(slopes)
    table = slopes.lines()
    ax = cv.canvas(ax, predictor, slopes._of_model.quantity.capitalize() or f"Fitted {outcome}")
    series = list(_series(table, "tau", "probe", "moderator_value"))
    entries = []
    for at, (first, part) in enumerate(series):
        line = _line(ax, part["predictor_value"], part, at, len(series))
        entries.append((line, _probe_name(first)))
    cv.legend(ax, entries, title=moderator)
    _note(ax, table, pd.api.types.is_numeric_dtype(table["predictor_value"]))
    return ax


@checked
def plot_johnson_neyman(region: JohnsonNeyman, *, ax: Axes | None = None) -> Axes:
    """Plot a predictor's slope along the moderator, with its confidence band.

    A bar at the bottom marks the region of significance, where the band excludes zero.

    Args:
        region: The result of `johnson_neyman`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        No single call draws it. The band comes from `coef(fit)` and `vcov(fit)`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt * hp", cars)
        >>> ax = rp.plot_johnson_neyman(rp.johnson_neyman(fit, "wt", "hp"))
    """
    _, predictor, moderator = _variables(region)
    ax = cv.canvas(ax, moderator, f"Slope of {predictor}")
    table = region.band()
    series = list(_series(table, "tau", "term"))
    stretches = [part for _, part in _series(region.regions(), "tau", "term")]
    entries = []
    for at, ((first, part), regions) in enumerate(zip(series, stretches, strict=True)):
        line = _line(ax, part["moderator_value"], part, at)
        name = filter(
            None, [labelled_term(first["term"], description_of(table)), block_label(first)]
        )
        entries.append((line, ", ".join(name) if series[1:] else "Slope"))
        significant = regions[regions["significant"].astype(bool)]
        bar = ax.hlines(
            [0.02 + 0.035 * at] * len(significant),
            significant["moderator_low"],
            significant["moderator_high"],
            color=cv.colour(at),
            linewidth=5,
            transform=ax.get_xaxis_transform(),
        )
        for boundary in regions["moderator_low"].iloc[1:]:
            cv.guide(ax, x=boundary)
    cv.guide(ax, y=0)
    ax.margins(y=0.08 + 0.04 * len(series))
    has_bar = any(regions["significant"].any() for regions in stretches)
    cv.legend(ax, entries + [(bar, "Where it is significant")] * has_bar)
    _note(ax, table)
    return ax


@checked
def plot_sensitivity(sensitivity: Sensitivity, *, ax: Axes | None = None) -> Axes:
    """Plot the sensitivity of an indirect effect to unmeasured confounding.

    The indirect effect and its confidence band are drawn against ρ, the correlation between the
    error terms of the mediator's and the outcome's equations.

    Args:
        sensitivity: The result of a mediation's `sensitivity()`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(mediation::medsens(mediation))`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> mediation = rp.mediate(cars, "hp", "wt", "mpg")
        >>> ax = rp.plot_sensitivity(mediation.sensitivity())
    """
    ax = cv.canvas(ax, "Correlation of the error terms, ρ", "Indirect effect")
    table, entries = sensitivity.curve(), []
    for at, (first, part) in enumerate(_series(table, "effect")):
        line = _line(ax, part["rho"], part, at)
        entries.append((line, first["effect"].replace("_", ", ").capitalize()))
    cv.guide(ax, x=0, y=0)
    _note(ax, table)
    cv.legend(ax, entries)
    return ax
