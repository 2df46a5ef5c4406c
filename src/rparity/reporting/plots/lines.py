"""An outcome against one predictor, with what was fitted to it."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.analyses.effects.lowess import Lowess, lowess
from rparity.base.checks import Proportion, checked
from rparity.base.numbers import percent, significant
from rparity.errors import DataError, InputError, require_known
from rparity.fitting import DAT, FIT, Fit, FitWithRows
from rparity.models.lm import LmFit
from rparity.models.rq import RqFit
from rparity.reporting.estimates import options_for
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.runtime.jobs import run
from rparity.script import rcode

_GRID_POINTS = 101


class Along(NamedTuple):
    """A predictor's values in every row, and new rows that run through its range."""

    name: str
    values: Any
    grid: pd.DataFrame
    held: str


def numeric_predictors(fit: Fit) -> list[str]:
    """The columns along which the fit is a curve: numbers that no term turns into a factor."""
    design = fit.handle.design
    variables = design.formula.tree.predictors
    as_factors = {s for v in variables if v.text in fit.provenance.contrasts for s in v.symbols}
    return [
        name
        for name in design.formula.predictor_columns()
        if design.frame.by_name[name].kind == "number" and name not in as_factors
    ]


def along_predictor(fit: Fit, predictor: str | None) -> Along:
    numeric = numeric_predictors(fit)
    if not numeric:
        raise InputError(f"{fit.formula} has no numeric predictor to plot along.")
    name = numeric[0] if predictor is None else predictor
    require_known([name], numeric, "The fit has no numeric predictor")
    source = fit.handle.design.source
    values = source.column(name).values
    used = values[fit.handle.used_rows()]
    grid: dict[str, Any] = {name: np.linspace(used.min(), used.max(), _GRID_POINTS)}
    others = [column for column in fit.handle.design.formula.predictor_columns() if column != name]
    held, label = [], description_of(fit).label
    if others:
        rows = run(fit.handle.script, rcode.call("typical_rows", FIT, DAT, others)).value - 1
        for other, row in zip(others, rows, strict=True):
            column = source.series(other)
            grid[other] = column.iloc[np.repeat(row, _GRID_POINTS)].reset_index(drop=True)
            value = column.iloc[row]
            shown = significant(value, 4) if isinstance(value, float) else value
            held.append(f"{label(other)} = {shown}")
    return Along(name, values, pd.DataFrame(grid), f"fitted at {', '.join(held)}" * bool(held))


def _canvas(fit: Fit, along: Along, ax: Axes | None) -> Axes:
    described = description_of(fit)
    y = "Probability of " * bool(described.event) + described.outcome_in_words()
    ax = cv.canvas(ax, described.label(along.name), y)
    said = described.design_in_words() if isinstance(fit, RqFit) else described.analysis_in_words()
    words.note(ax, along.held, *said)
    return ax


@checked
def plot_scatter(
    fit: FitWithRows | Lowess,
    predictor: str | None = None,
    *,
    level: Proportion = 0.95,
    smooth: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Draw a scatter plot of the outcome against a predictor, with the fitted line.

    The line has its confidence band and, for an unweighted `lm`, a prediction band. Other
    predictors are held at their median or most common value, which a note under the axis states.
    The points and the LOWESS curve are not adjusted for them.

    A quantile regression gets the plot of `plot_quantile_fan`, and the result of `lowess` its own
    curve. Neither has a band or a second curve, so they refuse another `level`.

    Args:
        fit: A fit of a numeric or binary outcome, or the result of `lowess`.
        predictor: The name of a numeric column in the formula. By default, the first.
        level: The confidence level of the bands.
        smooth: Whether to add a LOWESS curve. It needs five different values of the predictor.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(y ~ x)`, with lines from `predict(fit)` and `lowess(x, y)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> ax = rp.plot_scatter(fit, "wt")
    """
    if isinstance(fit, Lowess | RqFit) and level != 0.95:
        raise InputError("This plot has no confidence band, so leave out `level`.")
    if isinstance(fit, Lowess):
        return _plot_lowess(fit, predictor, ax)
    if isinstance(fit, RqFit):
        return plot_quantile_fan(fit, predictor, ax=ax)
    if fit.handle.design.timing:
        raise InputError("Censored times have no line to draw. Use plot_survival.")
    if quantity := fit.handle.wording().quantity:
        raise InputError(f"No line runs through the outcomes, as this model gives the {quantity}.")
    observed = fit.augment()["observed"]
    if not pd.api.types.is_numeric_dtype(observed):
        raise InputError(f"The outcome of {fit.formula} is a class, which has no line to draw.")
    along = along_predictor(fit, predictor)
    ax = _canvas(fit, along, ax)
    cv.points(ax, along.values, observed, cv.GREY)
    x = along.grid[along.name]
    wanted = {"level": level, "random_effects": False}
    line = fit.predict(along.grid, **options_for(fit.predict, wanted))
    entries = [(cv.curve(ax, x, line["estimate"], color=cv.BLUE, linewidth=2), "Fitted")]
    if "conf_low" in line:
        entries.append((cv.band(ax, x, line), f"{percent(level)} confidence"))
    if isinstance(fit, LmFit) and fit.handle.design.weights is None:
        limits = fit.predict(along.grid, interval="prediction", level=level)
        edges = ax.plot(x, limits[["conf_low", "conf_high"]], color=cv.BLUE, lw=0.8, ls=cv.DOTTED)
        entries.append((edges[0], f"{percent(level)} prediction"))
    if smooth and (smoothed := _smoothed(along.values, observed)) is not None:
        drawn = cv.curve(ax, smoothed["predictor"], smoothed["estimate"], **cv.stroke(1))
        entries.append((drawn, "LOWESS" + ", unweighted" * bool(description_of(fit).weights)))
    cv.legend(ax, entries)
    return ax


def _smoothed(x: Any, y: pd.Series) -> pd.DataFrame | None:
    try:
        frame = pd.DataFrame({"x": x, "y": y.to_numpy()})
        return lowess("y ~ x", frame, iter=0 if y.nunique() == 2 else None).curve()
    except DataError:
        return None


def _plot_lowess(smoothed: Lowess, predictor: str | None, ax: Axes | None) -> Axes:
    if predictor is not None:
        raise InputError("`predictor` does not apply to a LOWESS curve, which has only one.")
    outcome, _, along = smoothed.formula.partition(" ~ ")
    described = description_of(smoothed)
    ax = cv.canvas(ax, described.label(along), described.label(outcome))
    rows, line = smoothed.augment(), smoothed.curve()
    cv.points(ax, rows["predictor"], rows["observed"], cv.GREY)
    drawn = cv.curve(ax, line["predictor"], line["estimate"], color=cv.VERMILION, linewidth=2)
    cv.legend(ax, [(drawn, "LOWESS")])
    return ax


@checked
def plot_quantile_fan(fit: RqFit, predictor: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw a scatter plot of the outcome against a predictor, with each quantile's fitted line.

    Other predictors are held at their median or most common value, which a note under the axis
    states.

    Args:
        fit: A quantile regression, from `rq`.
        predictor: The name of a numeric column in the formula. By default, the first.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(y ~ x)`, with `abline` for each quantile of `quantreg::rq`

    Examples:
        >>> import rparity as rp
        >>> engel = rp.datasets.load("quantreg::engel")
        >>> fit = rp.rq("foodexp ~ income", engel)
        >>> ax = rp.plot_quantile_fan(fit)
    """
    along = along_predictor(fit, predictor)
    ax = _canvas(fit, along, ax)
    rows = fit.augment()  # It has each row once for every quantile.
    cv.points(ax, along.values, rows["observed"][rows["tau"] == rows["tau"].iloc[0]], cv.GREY)
    lines = fit.predict(along.grid).groupby("tau")["estimate"]
    x = along.grid[along.name]
    entries = [
        (cv.curve(ax, x, line, linewidth=1.8, **cv.stroke(at)), f"τ = {tau:g}")
        for at, (tau, line) in enumerate(lines)
    ]
    cv.legend(ax, entries)
    return ax
