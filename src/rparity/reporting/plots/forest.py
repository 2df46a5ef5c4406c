"""Estimates with their intervals, one under another."""

import math
from collections.abc import Mapping, Sequence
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
    """`table` has a `term` and a `series` for each row. An arrow marks what the axis cuts off.

    Where the terms are only keys, it has a `label` for each.
    """
    limits = None if limits is None else list(limits)
    if limits is not None and (
        len(limits) != 2 or limits[0] >= limits[1] or (ratios and limits[0] <= 0)
    ):
        raise InputError("`limits` must be [lowest, highest], and above zero for ratios.")
    if table.empty:
        raise InputError("The model has no slope to draw. Pass intercept=True for its intercept.")
    terms = list(dict.fromkeys(table["term"]))
    series = list(dict.fromkeys(table["series"]))
    ax = cv.canvas(ax, label, "", forest_height(table))
    labels = list(table.get("label", terms))
    places = dict(zip(terms, cv.name_rows(ax, labels, _pitch(table)), strict=True))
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
            cv.beside(ax, up, in_figures(*row))
    cv.guide(ax, x=1 if ratios else 0)
    ax.set_xlim(left, right)
    if with_numbers:
        cv.grow(ax, cv.LETTER * cv.longest_line(in_figures(*row) for row in given) - 0.8)
    if len(series) > 1:
        cv.legend(ax, entries)
    return ax


def in_figures(estimate: float, low: float, high: float) -> str:
    if math.isnan(estimate):
        return "not estimable"
    decimals = numbers.decimals_of_interval(low, high)
    text = f"{numbers.number(estimate, decimals)} {numbers.interval(low, high, decimals)}"
    return numbers.with_minus(text)


def add_columns(
    ax: Axes,
    stub: str,
    left: Mapping[str, list[str]],
    right: Mapping[str, list[str]],
    remarks: Mapping[Any, str] = {},
) -> None:
    """Columns of text on each side of a forest, under their headings. `stub` heads its labels.

    Each of the `remarks` runs along an empty row, at its place on the y axis.
    """
    labels = ax.get_yticklabels()
    size = 0.85 * float(ax.xaxis.label.get_fontsize())

    def write(text: str, side: int, offset: float, up: float | None, align: str) -> Any:
        place, style = (side, 1 if up is None else up), "axes fraction" if up is None else "data"
        made = ax.annotate(
            numbers.printable(text), place, (offset, 0), ("axes fraction", style), "offset points"
        )
        made.set(ha=align, va="bottom" if up is None else "center", fontsize=size)
        made.set(fontweight="bold" if up is None else "normal", parse_math=False, usetex=False)
        return made

    def points(texts: Sequence[str]) -> float:
        return 0.6 * size * (cv.longest_line(texts) + 2)

    widths = [0.0, 0.0]
    for side, columns in enumerate([reversed([*left.items()]), right.items()]):
        for heading, cells in columns:
            width = points([heading, *cells])
            offset = widths[side] + width if side else -widths[side] - size
            for text, up in zip([heading, *cells], [None, *ax.get_yticks()], strict=True):
                write(text, side, offset, up, "right")
            widths[side] += width
    margin = widths[0] + 1.1 * points([stub, *(label.get_text() for label in labels)])
    write(stub, 0, -margin, None, "left")
    for up, text in remarks.items():
        write(text, 0, -margin, up, "left").set(color=cv.GREY, bbox={"color": "white", "pad": 1})
    ax.tick_params(axis="y", length=0, pad=margin, labelsize=size)
    ax.spines["left"].set_visible(False)
    for label in labels:
        label.set_horizontalalignment("left")
    cv.grow(ax, sum(widths) / 72 - 1.5, 2 * cv.TEXT_LINE)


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
