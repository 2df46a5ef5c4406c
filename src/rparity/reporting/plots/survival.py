"""Curves of survival and of cumulative incidence, and Schoenfeld residuals."""

import math
import re
from typing import Annotated, Any

import numpy as np
import pandas as pd

from rparity.analyses.survival.curves import SurvivalCurves
from rparity.analyses.survival.hazards import Transform
from rparity.base.checks import checked
from rparity.base.numbers import is_unlabelled, row_labels
from rparity.data import Frame, Source
from rparity.errors import InputError, require_known, warn
from rparity.files import FILE_ROW
from rparity.fitting import FIT, Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.terms import Terms
from rparity.results import Description, description_of
from rparity.results.labels import labelled_term, labelled_values
from rparity.runtime.jobs import run
from rparity.script import rcode

_MOST_CURVES = 12
_MOST_STEPS = 1_500
_MOST_MARKS = 300
_SCALES = {"km": ", on the Kaplan-Meier scale", "rank": ", by rank", "log": ", on a log scale"}


def curves_height(groups: int) -> float:
    return 4.2 + 0.2 * groups


@checked
def plot_survival(
    curves: SurvivalCurves | Annotated[Fit, can.Survival],
    newdata: Frame | None = None,
    *,
    cumulative: bool = False,
    bands: bool = True,
    at_risk: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Plot up to 12 survival curves or, for competing risks, cumulative incidence curves.

    Args:
        curves: The result of `survfit`, whose censored times are marked with ticks; or a fitted
            survival model.
        newdata: For a fitted model, a table with a row for each curve. Its index names the curves,
            or else its predictors' values do.
        cumulative: Whether to draw the cumulative incidence, 1 minus the survival probability.
        bands: Whether to shade the pointwise confidence intervals.
        at_risk: Whether to list the numbers at risk under the axis, for the result of `survfit`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(survfit(formula, data))`, or `plot(survfit(fit, newdata))`

    Examples:
        >>> import rparity as rp
        >>> veteran = rp.datasets.load("survival::veteran")
        >>> ax = rp.plot_survival(rp.survfit("Surv(time, status) ~ trt", veteran))
    """
    if isinstance(curves, Fit) and newdata is None:
        raise InputError("A fit has a curve for each row of `newdata`. Pass the rows to draw.")
    if not isinstance(curves, Fit) and newdata is not None:
        raise InputError("`newdata` applies only to a fit, and these are curves. Leave it out.")
    if isinstance(curves, Fit):
        table, is_risk = _of_rows(curves, Source.of(newdata, "newdata"))
    else:
        table = curves.curve()
        is_risk = "state" in table
        table = table[table["state"] != "(none)"] if is_risk else table
    keys = [key for key in ("group", "state") if key in table and table[key].nunique() > 1]
    series = [part for _, part in table.groupby(keys or ["group"], sort=False)]
    _require_few(len(series))
    has_table = at_risk and isinstance(curves, SurvivalCurves)
    height = curves_height(table["group"].nunique()) if has_table else 4
    described = description_of(curves)
    event = described.event_in_words()
    if "state" in keys:
        y = "Cumulative incidence"
    elif is_risk or cumulative:
        y = f"Cumulative incidence (event: {event})"
    else:
        y = f"Survival probability (event: {event})"
    ax = cv.canvas(ax, words.time(described), y, height)
    title, names = None, {group: group for group in table["group"].unique()}
    if isinstance(curves, SurvivalCurves):  # A fit's curves are named by labels already.
        title, names = _group_names(described, list(names))
    entries = []
    for at, part in enumerate(series):
        values = part[["estimate", "conf_low", "conf_high"]]
        risks = values if is_risk else 1 - values
        line = _steps(ax, part, risks, is_risk or cumulative, bands, at)
        first = {**part.iloc[0], "group": names[part["group"].iloc[0]]}
        if first.get("state", "").isdigit():
            first["state"] = f"{described.label(described.status)} = {first['state']}"
        entries.append((line, ", ".join(first[key] for key in keys)))
    ax.set_ylim(0, None if is_risk or cumulative else 1.02)
    ax.set_xlim(left=min(0, table["time"].min()))
    if keys:
        cv.legend(ax, entries, title if "group" in keys else None)
    if has_table and isinstance(curves, SurvivalCurves):
        _list_at_risk(ax, curves, names)
    has_bands = bands and table["conf_low"].notna().any()
    words.note_intervals(ax, description_of(table), "shaded" if has_bands else "")
    return ax


def _group_names(described: Description, groups: list[str]) -> tuple[str | None, dict[str, str]]:
    """R's "arm=Placebo" becomes "Placebo", under a title. A bare number keeps its variable."""
    variable = described.formula.partition("~")[2].strip().strip("`")
    levels = [group.removeprefix(f"{variable}=") for group in groups]
    if not set(levels) & set(groups):
        title = labelled_term(re.sub(r"^factor\(([\w.]+)\)$", r"\1", variable), described)
        if not all(re.fullmatch(r"[-\d.]+|TRUE|FALSE", level) for level in levels):
            return title, dict(zip(groups, levels, strict=True))
        return None, {g: f"{title} = {level}" for g, level in zip(groups, levels, strict=True)}
    return None, {group: labelled_values(group, described) for group in groups}


def _require_few(n: int) -> None:
    if n > _MOST_CURVES:
        raise InputError(f"There are {n:,} curves, and a plot shows at most {_MOST_CURVES}.")


def _of_rows(fit: Any, rows: Source) -> tuple[pd.DataFrame, bool]:
    _require_few(len(rows))
    is_risk = hasattr(fit, "incidence")
    table = (fit.incidence if is_risk else fit.survival)(rows)
    names = row_labels(rows.index, range(len(rows)))
    if is_unlabelled(rows.index) or rows.index.name == FILE_ROW or not rows.index.is_unique:
        frame = rows.frame()[fit.handle.design.formula.predictor_columns()]
        varying = frame.loc[:, frame.nunique() > 1].to_dict("records") or [{}] * len(rows)
        label = description_of(fit).label
        names = [
            ", ".join(f"{label(str(k))} = {_shown(v)}" for k, v in row.items()) for row in varying
        ]
    table = table.assign(group=np.repeat(names, len(table) // len(rows)))
    table = table.drop_duplicates(["group", "time"]).dropna(subset="estimate")
    return table, is_risk


def _shown(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _steps(ax: Axes, part: pd.DataFrame, risks: Any, rising: bool, bands: bool, at: int) -> Any:
    times = np.r_[min(0, part["time"].iloc[0]), part["time"]]
    heights = np.vstack([np.zeros(3), risks.to_numpy(float)])
    heights = heights if rising else 1 - heights
    kept = np.unique(np.linspace(0, len(times) - 1, _MOST_STEPS).round().astype(int))
    x, (y, one, other) = times[kept], heights[kept].T
    if bands:
        ax.fill_between(x, one, other, step="post", color=cv.colour(at), alpha=0.15, lw=0)
    censored = np.flatnonzero(part.get("n_censored", ())) + 1
    if len(censored) <= _MOST_MARKS:
        ax.plot(times[censored], heights[censored, 0], "|", color=cv.colour(at), ms=5, mew=0.8)
    return cv.curve(ax, x, y, drawstyle="steps-post", **cv.stroke(at))


def _list_at_risk(ax: Axes, curves: SurvivalCurves, names: dict[str, str]) -> None:
    low, high = ax.get_xlim()
    ticks = [float(tick) for tick in ax.get_xticks() if low <= tick <= high]
    counts = curves.at(ticks).drop_duplicates(["group", "time"])
    digits = len(f"{counts['n_risk'].max():,.0f}")
    ticks = ticks[:: math.ceil(len(ticks) * (digits + 1) / cv.letters(ax, 60))]
    ax.set_xticks(ticks)
    is_weighted = bool(description_of(curves).weights)
    cv.below(ax, 0, 0, "Number at risk" + ", weighted" * is_weighted, ha="left")
    texts, line = {group: cv.wrapped(name, cv.letters(ax, 36)) for group, name in names.items()}, 1
    for group, own in counts[counts["time"].isin(ticks)].groupby("group", sort=False):
        if group != "all":
            cv.below(ax, 0, line, texts[str(group)], -10 - 3 * digits, ha="right")
        line += texts[str(group)].count("\n")
        for time, n in zip(own["time"], own["n_risk"], strict=True):
            cv.below(ax, (time - low) / (high - low), line, f"{n:,.0f}", ha="center")
        line += 1
    wider = cv.LETTER * (cv.longest_line(texts.values()) - 8)
    cv.grow(ax, wider, cv.TEXT_LINE * (line - 1 - len(texts)))


@checked
def plot_schoenfeld(
    fit: Annotated[FitWithRows, can.Hazards],
    term: str | None = None,
    *,
    transform: Transform = "km",
    ax: Axes | None = None,
) -> Axes:
    """Plot scaled Schoenfeld residuals over time, to check for proportional hazards.

    The spline estimates the coefficient at each time, within a band of two standard errors. The
    dotted line is the fitted, constant coefficient. In a weighted fit the spline is weighted too,
    as a repair.

    Args:
        fit: A fit that `cox_zph` takes, but not a pooled one.
        term: The name of a coefficient. By default, the first.
        transform: The scale of the time axis, such as "km" (Kaplan-Meier), "rank" or "log".
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(survival::cox.zph(fit, terms = FALSE)[term])`

    Examples:
        >>> import rparity as rp
        >>> veteran = rp.datasets.load("survival::veteran")
        >>> fit = rp.coxph("Surv(time, status) ~ karno", veteran)
        >>> ax = rp.plot_schoenfeld(fit, "karno")
    """
    estimates = fit.coefficients().set_index("term")["estimate"].dropna()
    term = next(iter(estimates.index), "") if term is None else term
    require_known([term], estimates.index, "The fit has no estimate of")
    script = fit.handle.script
    found, warnings = run(
        script, rcode.call("schoenfeld_points", FIT, transform, term), since=script
    )
    warn(warnings)
    x = words.time(description_of(fit)) + _SCALES.get(transform, "")
    ax = words.of_a_model(ax, x, f"Coefficient of {Terms(fit).in_forest(term)}", fit)
    cv.points(ax, found["x"], found["residual"], cv.GREY)
    smooth = found["smooth"]
    band = cv.band(ax, smooth["x"], smooth)
    line = cv.curve(ax, smooth["x"], smooth["estimate"], color=cv.BLUE, linewidth=2)
    cv.guide(ax, y=estimates[term])
    places, times = np.sort(found["x"]), np.sort(found["time"])
    evenly = np.interp(np.linspace(places[0], places[-1], 7)[1:-1], places, times)
    rounded = sorted({float(f"{time:.2g}") for time in evenly})
    ticks = np.interp(rounded, times, places)
    is_clear = np.diff(ticks, prepend=-np.inf) > 0.1 * np.ptp(places)
    ax.set_xticks(ticks[is_clear], [f"{time:g}" for time in np.compress(is_clear, rounded)])
    cv.legend(ax, [(line, "Spline"), (band, "Two standard errors")])
    return ax
