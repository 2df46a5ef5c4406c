"""Estimates with their intervals, one under another."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.base import numbers
from rparity.errors import InputError
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots.canvas import Axes

# Under separation a confidence limit can be 1e300, which would squeeze the other terms into a line.
_WIDEST_RATIO = 1e6


def forest(
    table: pd.DataFrame,
    label: str,
    ax: Axes | None,
    *,
    ratios: bool = False,
    limits: Sequence[float] | None = None,
    with_numbers: bool = False,
) -> Axes:
    """`table` has a `term` and a `series` for each row. An arrow marks what the axis cuts off."""
    if table.empty:
        raise InputError("The model has no slope to draw. Pass intercept=True for its intercept.")
    terms = list(dict.fromkeys(table["term"]))
    series = list(dict.fromkeys(table["series"]))
    ax = cv.canvas(ax, label, "", forest_height(table))
    places = dict(zip(terms, cv.name_rows(ax, terms, _pitch(table)), strict=True))
    given = table.reindex(columns=["estimate", "conf_low", "conf_high"]).to_numpy(float)
    figures = given.clip(_WIDEST_RATIO**-2, _WIDEST_RATIO**2) if ratios else given
    if ratios:
        _ratio_axis(ax, figures, limits)
    else:
        low, high = min(0, *figures[np.isfinite(figures)]), max(0, *figures[np.isfinite(figures)])
        margin = 0.05 * (high - low) or 1
        ax.set_xlim(*(limits or (low - margin, high + margin)))
    left, right = ax.get_xlim()
    entries = []
    for at, name in enumerate(series):
        chosen = (table["series"] == name).to_numpy()
        y = table["term"][chosen].map(places).to_numpy(float) + 0.8 * (
            (at + 0.5) / len(series) - 0.5
        )
        estimate, low, high = figures[chosen].T
        ax.hlines(y, low.clip(left, right), high.clip(left, right), color=cv.colour(at), lw=1.6)
        entries.append((ax.plot(estimate, y, ls="none", **cv.mark(at))[0], name))
        for edge, is_cut, arrow in (
            (left, np.fmin(low, estimate) < left, "<"),
            (right, np.fmax(high, estimate) > right, ">"),
        ):
            if is_cut.any():
                ax.plot(
                    [edge] * is_cut.sum(),
                    y[is_cut],
                    arrow,
                    color=cv.colour(at),
                    ms=5,
                    clip_on=False,
                )
        for up, row in zip(y, given[chosen], strict=True) if with_numbers else ():
            cv.beside(ax, up, _in_figures(*row))
    cv.guide(ax, x=1 if ratios else 0)
    ax.set_xlim(left, right)
    if with_numbers:
        cv.grow(ax, cv.LETTER * cv.longest_line(_in_figures(*row) for row in given) - 0.8)
    if len(series) > 1:
        cv.legend(ax, entries)
    return ax


def _in_figures(estimate: float, low: float, high: float) -> str:
    if math.isnan(estimate):
        return "not estimable"
    decimals = numbers.decimals_of_interval(low, high)
    text = f"{numbers.number(estimate, decimals)} {numbers.interval(low, high, decimals)}"
    return numbers.with_minus(text)


def _pitch(table: pd.DataFrame) -> float:
    """Inches for a term, with all its series."""
    return 0.1 + 0.2 * table["series"].nunique()


def forest_height(table: pd.DataFrame) -> float:
    return cv.list_height(0) + max(0, _pitch(table) * table["term"].nunique() - 0.9)


def _ratio_axis(ax: Axes, figures: Any, limits: Sequence[float] | None) -> None:
    from matplotlib import ticker

    ax.set_xscale("log")
    readable = np.append(figures[np.abs(np.log(figures)) < np.log(_WIDEST_RATIO)], 1)
    low, high = readable.min(), readable.max()
    if readable.size <= np.isfinite(figures).sum():
        low, high = low / 10, high * 10
    margin = max(high / low, 1.001) ** 0.05
    low, high = limits or (low / margin, high * margin)
    ax.set_xlim(low, high)
    if high / low < 5:
        ax.xaxis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
    elif high / low < 300:
        ax.xaxis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
