"""Plots of a fit's rows: residuals, their normal quantiles, and influence."""

from functools import cached_property
from typing import Annotated

import numpy as np
import pandas as pd

from rparity.analyses.diagnostics.influence import Influence, influence
from rparity.base.checks import checked
from rparity.base.numbers import is_unlabelled, row_labels
from rparity.errors import InputError
from rparity.fitting import Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.models.lm import LmFit
from rparity.reporting.headings import heading
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes

_NAMED_ROWS = 3


class RowPlots:
    """The three plots of one fit. They share their tables, which at a million rows take seconds."""

    def __init__(self, fit: Fit | Influence) -> None:
        self._given = fit

    @cached_property
    def measured(self) -> Influence:
        return self._given if isinstance(self._given, Influence) else influence(self._given)

    @cached_property
    def measures(self) -> pd.DataFrame:
        return self.measured.augment()

    @cached_property
    def _points(self) -> pd.DataFrame:
        return self.measured.residuals()

    def residuals(self, ax: Axes | None) -> Axes:
        fit, rows = self.measured._fit, self._points
        is_linear = isinstance(fit, LmFit)
        ax = words.of_a_model(
            ax,
            "Fitted value" if is_linear else "Linear predictor",
            "Residual" if is_linear and fit.handle.design.weights is None else "Pearson residual",
            fit,
        )
        x = rows["linear_predictor"]
        _residuals(ax, x, rows["pearson_residual"])
        order = np.argsort(x.to_numpy())
        smooth = cv.curve(ax, x.iloc[order], rows["smooth"].iloc[order], color=cv.VERMILION)
        cv.legend(ax, [(smooth, "LOWESS")])
        return ax

    def qq(self, ax: Axes | None) -> Axes:
        x, y = self._points["normal_quantile"], self._points["std_residual"]
        ax = words.of_a_model(ax, "Normal quantile", "Standardized residual", self._given)
        cv.points(ax, x, y)
        ends = np.array([x.argmin(), x.argmax()])
        heights = self._points["quartile_line"].iloc[ends]
        line = cv.curve(ax, x.iloc[ends], heights, color=cv.VERMILION)
        cv.legend(ax, [(line, "Line through the quartiles")])
        _name(ax, x, y, _largest(y))
        return ax

    def influence(self, ax: Axes | None) -> Axes:
        x, y = self.measures["leverage"], self.measures["std_residual"]
        cutoffs = self.measured.cutoffs().set_index("measure")["cutoff"]
        ax = words.of_a_model(ax, "Leverage", "Standardized residual", self._given)
        cv.points(ax, x, y)
        cv.guide(ax, x=cutoffs["leverage"], y=cutoffs["std_residual"])
        cv.guide(ax, y=-cutoffs["std_residual"])
        top = _largest(self.measures["cooks_distance"])
        rings = ax.scatter(x.iloc[top], y.iloc[top], s=50, fc="none", ec=cv.VERMILION, lw=1)
        cv.legend(ax, [(rings, "Largest Cook's distances")])
        _name(ax, x, y, top)
        return ax


def _largest(sizes: pd.Series) -> "pd.Index[int]":
    return sizes.abs().reset_index(drop=True).dropna().nlargest(_NAMED_ROWS).index


def _name(ax: Axes, x: pd.Series, y: pd.Series, rows: "pd.Index[int]") -> None:
    cv.tag(ax, [(x.iloc[at], y.iloc[at]) for at in rows], row_labels(x.index, rows))
    words.note(ax, "labels are row numbers, counted from 1" * is_unlabelled(x.index))


def _residuals(ax: Axes, x: pd.Series, y: pd.Series) -> None:
    cv.points(ax, x, y)
    cv.guide(ax, y=0)
    _name(ax, x, y, _largest(y))


@checked
def plot_residuals(fit: FitWithRows | Influence, *, ax: Axes | None = None) -> Axes:
    """Plot residuals against fitted values, and label the three largest.

    A linear or generalized linear model gets Pearson residuals against the linear predictor, with a
    LOWESS curve. A survival model gets deviance residuals.

    Args:
        fit: A fit whose `augment()` has residuals, or the result of `influence`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(fit, which = 1)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> ax = rp.plot_residuals(fit)
    """
    if isinstance(fit, Influence) or fit.handle.has(can.Leverage):
        return RowPlots(fit).residuals(ax)
    rows = fit.augment()
    x, y = "fitted", "pearson_residual" if "pearson_residual" in rows else "residual"
    if "time" in rows and "deviance_residual" in rows:
        x, y = "linear_predictor", "deviance_residual"
    elif "residual" not in rows or "tau" in rows:
        raise InputError(
            f"This model has no single residual for each row: {fit.handle.title}: {fit.formula}."
        )
    ax = words.of_a_model(ax, "Fitted value" if x == "fitted" else heading(x), heading(y), fit)
    _residuals(ax, rows[x], rows[y])
    return ax


@checked
def plot_qq(fit: Annotated[Fit, can.Leverage] | Influence, *, ax: Axes | None = None) -> Axes:
    """Draw a normal Q-Q plot of the standardized residuals.

    The line passes through their quartiles, and the three largest residuals are labelled.

    Args:
        fit: A fit that `influence` takes, or the result of `influence`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `qqnorm(rstandard(fit))` with `qqline`, as in `plot(fit, which = 2)` for a linear model

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> ax = rp.plot_qq(fit)
    """
    return RowPlots(fit).qq(ax)


@checked
def plot_influence(
    fit: Annotated[Fit, can.Leverage] | Influence, *, ax: Axes | None = None
) -> Axes:
    """Plot standardized residuals against leverage, with the usual cut-offs as dotted lines.

    The three rows with the largest Cook's distances are circled and labelled.

    Args:
        fit: A fit that `influence` takes, or the result of `influence`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(hatvalues(fit), rstandard(fit))`, which is similar to `plot(fit, which = 5)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> ax = rp.plot_influence(fit)
    """
    return RowPlots(fit).influence(ax)
