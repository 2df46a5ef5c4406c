"""What all plots share: colours, axes, labels that stay text, and thinning of large data."""

import textwrap
import threading
from collections.abc import Sequence
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from rparity.base.numbers import printable
from rparity.errors import InputError

if TYPE_CHECKING:
    from matplotlib.axes import Axes as Axes
else:  # Requests read the annotations of every public function, and must not load matplotlib.
    Axes = Any

# Okabe and Ito's colours, which colour-blind readers can tell apart. Lines differ in dash too.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = _COLOURS = (
    "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9",
)  # fmt: skip
INK, GREY, PALE = "#222222", "#6B6B6B", "#C4C4C4"
DASHED, DOTTED = (0, (3.7, 1.6)), (0, (1, 1.65))
_DASHES = ("-", DASHED, (0, (6.4, 1.6, 1, 1.6)), DOTTED, (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "osD^vPX"
_MOST_POINTS = 10_000
_SAMPLE = 3_000
_MOST_VECTOR_POINTS = 400
_LINE = 0.045  # The height of a small label, as a share of the axes'.
_SMALL, _TINY = 0.833, 0.694  # Sizes of text, as shares of the axis's label.
WITHOUT_PYPLOT = ContextVar("without_pyplot", default=False)
"""A figure that is only saved need not stay open."""
_PYPLOT = threading.Lock()  # Two threads would be given the same number, and so one figure.


def canvas(ax: Axes | None, x: str, y: str, height: float = 4.0) -> Axes:
    with _PYPLOT:
        import matplotlib.axes

        if ax is None and WITHOUT_PYPLOT.get():
            from matplotlib.figure import Figure

            ax = Figure(figsize=(6, height), layout="constrained").subplots()
        elif ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(6, height), layout="constrained")
    if not isinstance(ax, matplotlib.axes.Axes):
        raise InputError(f"`ax` must be one matplotlib Axes, but is of type {type(ax).__name__}.")
    ax.spines[["top", "right"]].set_visible(False)
    as_text(ax.set_xlabel(wrapped(x, 52)), ax.set_ylabel(wrapped(y, 36)))
    return ax


def as_text(*artists: Any) -> None:
    """Between two dollar signs matplotlib would read mathematics."""
    for artist in artists:
        artist.set(parse_math=False, usetex=False)


def _lettering(ax: Axes, share: float) -> dict[str, Any]:
    """Text follows the label of the axes that it is on."""
    label = ax.xaxis.label
    return {"fontsize": share * float(label.get_fontsize()), "color": label.get_color()}


def wrapped(label: object, width: int = 28) -> str:
    return "\n".join(textwrap.wrap(printable(label), width, max_lines=3, placeholder="…"))


def colour(at: int) -> str:
    return _COLOURS[at % len(_COLOURS)]


def stroke(at: int) -> dict[str, Any]:
    return {"color": colour(at), "linestyle": _DASHES[at % len(_DASHES)]}


def mark(at: int) -> dict[str, Any]:
    return {"color": colour(at), "marker": _MARKERS[at % len(_MARKERS)], "ms": 5, "mew": 1}


def guide(ax: Axes, *, x: float | None = None, y: float | None = None) -> None:
    """A reference line, such as that of no effect."""
    style: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": DOTTED, "zorder": 1}
    if x is not None:
        ax.axvline(x, **style)
    if y is not None:
        ax.axhline(y, **style)


def band(ax: Axes, x: ArrayLike, table: pd.DataFrame, tint: str = BLUE) -> Any:
    return ax.fill_between(x, table["conf_low"], table["conf_high"], color=tint, alpha=0.18, lw=0)


def legend(ax: Axes, entries: Sequence[tuple[Any, object]], title: str | None = None) -> None:
    """Above the axes, where it hides no data; the left is for the axis's power of ten."""
    labels = [wrapped(label, 44) for _, label in entries]
    longest = max((len(line) for label in labels for line in label.split("\n")), default=0)
    lettering = _lettering(ax, _SMALL)
    # matplotlib leaves out a label that starts with `_`, so the words go in afterwards.
    made = ax.legend(
        [handle for handle, _ in entries],
        ["label"] * len(entries),
        title=title and wrapped(title, 52),
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=max(1, 58 // (longest + 8)),
        frameon=False,
        fontsize=lettering["fontsize"],
        title_fontsize=lettering["fontsize"],
        alignment="left",
        borderaxespad=0.2,
        borderpad=0.4,
        columnspacing=1.2,
        labelspacing=0.5,
        handlelength=2,
        handleheight=0.7,
        handletextpad=0.8,
        markerscale=1,
        numpoints=1,
        scatterpoints=1,
    )
    for text in (made.get_title(), *made.get_texts()):
        text.set(**lettering)
    for text, label in zip(made.get_texts(), labels, strict=True):
        text.set_text(label)
    as_text(made.get_title(), *made.get_texts())


def name_ticks(axis: Any, labels: Sequence[object], width: int = 28) -> None:
    """One tick for each label, at 0, 1, 2 and so on."""
    axis.set_ticks(range(len(labels)), [wrapped(label, width) for label in labels])
    as_text(*axis.get_ticklabels())


def list_height(n: int) -> float:
    """Inches for a plot with a line for each of `n` things."""
    return 1.2 + 0.3 * max(n, 3)


def tag(ax: Axes, places: Sequence[tuple[float, float]], labels: Sequence[str]) -> None:
    """Labels beside points, towards the middle. One that would cover another moves on a line."""
    ax.autoscale_view()
    taken: list[tuple[float, float]] = []
    for place, label in zip(places, labels, strict=True):
        across, up = ax.transLimits.transform(place)
        step, lines = -1 if up > 0.5 else 1, 0
        while any(abs(across - a) < 0.2 and abs(up + lines * _LINE - u) < _LINE for a, u in taken):
            lines += step
        taken.append((across, up + lines * _LINE))
        side = -1 if across > 0.7 else 1
        text = ax.annotate(
            textwrap.shorten(printable(label), 30, placeholder="…"),
            place,
            xytext=(side * (12 if lines else 6), 9 * lines),
            textcoords="offset points",
            ha="left" if side > 0 else "right",
            va="center",
            **_lettering(ax, _TINY),
            arrowprops={"arrowstyle": "-", "color": GREY, "lw": 0.5, "shrinkA": 0}
            if lines
            else None,
        )
        as_text(text)


def _cells(x: NDArray[np.float64], y: NDArray[np.float64], across: int) -> NDArray[np.int64]:
    """The cell that each point is in, of a square grid over them all."""
    column, row = ((v - v.min()) / (np.ptp(v) or 1) * across for v in (x, y))
    return np.asarray(column.astype(np.int64) * (across + 1) + row.astype(np.int64))


def _finite(x: ArrayLike, y: ArrayLike) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    x, y = np.asarray(x, dtype=float), np.asarray(y, dtype=float)
    usable = np.isfinite(x) & np.isfinite(y)
    return x[usable], y[usable]


def footnote(ax: Axes, text: str) -> None:
    """Under the axis's label."""
    ax.annotate(
        wrapped(text, 80),
        (0.5, 0),
        xycoords=("axes fraction", ax.xaxis.label),
        xytext=(0, -3),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=_lettering(ax, _TINY)["fontsize"],
        color=GREY,
    )


def below(ax: Axes, across: float, line: int, text: str, shift: float = 0, **style: Any) -> None:
    """A cell of a table under the axis's label. `across` is a share of the axes' width."""
    lettering = _lettering(ax, _SMALL)
    place = (shift, -4 - 1.4 * lettering["fontsize"] * line)
    style |= {"xycoords": ("axes fraction", ax.xaxis.label), "textcoords": "offset points"}
    as_text(ax.annotate(text, (across, 0), place, va="top", **lettering, **style))


def beside(ax: Axes, up: float, text: str) -> None:
    """A cell of a column to the right of the axes."""
    style: dict[str, Any] = {"xycoords": ("axes fraction", "data"), "textcoords": "offset points"}
    as_text(ax.annotate(text, (1, up), (8, 0), va="center", **_lettering(ax, _SMALL), **style))


def points(ax: Axes, x: ArrayLike, y: ArrayLike, tint: str = BLUE) -> None:
    """A scatter that stays light at any size, and says when it is thinned.

    A random sample shows where the rows are dense. Behind it, a point in each cell of a fine grid
    that holds any row shows all the ground that they cover, so that no outlier goes missing.
    """
    x, y = _finite(x, y)
    n = len(x)
    if n > _MOST_POINTS:
        ends = [x.argmin(), x.argmax(), y.argmin(), y.argmax()]
        cover = np.union1d(np.unique(_cells(x, y, 150), return_index=True)[1], ends)
        ax.scatter(x[cover], y[cover], s=9, color=PALE, linewidths=0, rasterized=True)
        sample = np.random.default_rng(42).choice(n, _SAMPLE, replace=False)
        x, y = x[sample], y[sample]
        footnote(ax, f"Dark: {_SAMPLE:,} random rows. Pale: the extent of all {n:,}.")
    many = n > _MOST_VECTOR_POINTS
    ax.scatter(x, y, s=8 if many else 16, color=tint, alpha=0.5, linewidths=0, rasterized=many)


def curve(ax: Axes, x: ArrayLike, y: ArrayLike, linewidth: float = 1.5, **style: Any) -> Any:
    """A line through points in their order, less those that no eye could tell from the last."""
    x, y = _finite(x, y)
    if len(x) > _MOST_POINTS:
        moves = np.diff(_cells(x, y, 1_000), prepend=-1) != 0
        moves[-1] = True
        x, y = x[moves], y[moves]
    return ax.plot(x, y, linewidth=linewidth, **style)[0]
