"""The curves and surfaces of an additive model."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.terms import Terms
from rparity.results import description_of
from rparity.results.labels import labelled_term
from rparity.runtime.jobs import run
from rparity.script import rcode

_MOST_BANDS = 6
_MOST_MARKS = 300


@checked
def plot_smooth(
    fit: Annotated[Fit, can.Smooths],
    term: str | None = None,
    *,
    level: Proportion = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Plot a smooth term of an additive model, with its confidence band and a rug of the data.

    A smooth of two variables is drawn as contours.

    Args:
        fit: An additive model, from `gam` or `bam`.
        term: A name in the fit's `smooths()`. By default, the first. For a smooth with a `by`
            factor, the name without its `:level` draws the curves of all levels.
        level: The confidence level of the band.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(fit, select = 1)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.gam("mpg ~ s(hp)", cars)
        >>> ax = rp.plot_smooth(fit)
    """
    additive: Any = fit
    term = term or additive.curves(n=2)["term"].iloc[0]
    curves = additive.curves(term, level=level)
    axes = dict(run(fit.handle.script, rcode.call("smooth_axes", FIT, term)).value)
    if len(axes) != 1:
        return _surface(curves, axes, ax)
    ((name, values),) = axes.items()
    keys = [key for key in ("term", "level") if key in curves]
    lines = list(curves.groupby(keys, sort=False))
    has_bands = len(lines) <= _MOST_BANDS
    described = description_of(curves)
    by = term.partition("):")[2]  # mgcv spells a factor and its level as a coefficient does.
    y = f"Partial effect of {labelled_term(name, described)}"
    y += f", for {Terms(fit).label(by)}" if by else ""
    ax = cv.canvas(ax, labelled_term(name, described), y)
    words.note(ax, f"outcome: {described.outcome_in_words()}, on the scale of the linear predictor")
    words.note_intervals(ax, described, "shaded" if has_bands else "")
    entries = []
    for at, (key, own) in enumerate(lines):
        style = cv.stroke(at) if has_bands else {"color": cv.BLUE, "linewidth": 0.7}
        line = cv.curve(ax, own["predictor"], own["estimate"], **style)
        entries.append((line, Terms(fit).label(str(key[-1]).removeprefix(f"{term}:"))))
        if has_bands:
            cv.band(ax, own["predictor"], own, cv.colour(at))
    marks = np.quantile(values, np.linspace(0, 1, min(len(values), _MOST_MARKS)), method="nearest")
    ax.plot(
        marks, [0.015] * len(marks), "|", color=cv.GREY, ms=5, transform=ax.get_xaxis_transform()
    )
    cv.guide(ax, y=0)
    if has_bands and len(lines) > 1:
        cv.legend(ax, entries)
    return ax


def _surface(curves: pd.DataFrame, axes: dict[str, Any], ax: Axes | None) -> Axes:
    if not axes or curves.duplicated(["predictor", "other_predictor"]).any():
        raise InputError("Name one smooth of one or two numbers, as `smooths()` lists it.")
    (x, across), (y, up) = axes.items()
    described = description_of(curves)
    ax = cv.canvas(ax, labelled_term(x, described), labelled_term(y, described))
    grid = curves.pivot(index="other_predictor", columns="predictor", values="estimate")
    cv.points(ax, across, up, cv.PALE)
    ax.clabel(
        ax.contour(grid.columns, grid.index, grid, 10, colors=cv.BLUE, linewidths=1), fontsize=8
    )
    term = labelled_term(curves["term"].iloc[0], described)
    words.note(
        ax, f"contours of {term}, extrapolated away from the points", *described.design_in_words()
    )
    return ax
