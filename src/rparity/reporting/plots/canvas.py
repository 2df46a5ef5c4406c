"""What all plots share: colours, axes, labels that stay text, and thinning of large data."""

import itertools
import math
import re
import textwrap
import threading
from collections.abc import Iterable, Sequence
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
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9")
BLUE, VERMILION, *_, SKY = _COLOURS
INK, GREY, PALE = "#222222", "#6B6B6B", "#C4C4C4"
DASHED, DOTTED = (0, (3.7, 1.6)), (0, (1, 1.65))
_DASHES = ("-", DASHED, (0, (6.4, 1.6, 1, 1.6)), DOTTED, (0, (5, 1, 1, 1, 1, 1)))
_MARKERS = "osD^vPX"
_MOST_POINTS = 10_000
_SAMPLE = 3_000
_MOST_VECTOR_POINTS = 400
_LINES_UP = 18  # Of small labels.
_SMALL, _TINY = 0.833, 0.694  # Sizes of text, relative to the axis's label.
LETTER, TEXT_LINE = 0.08, 0.17  # The width of a letter and the height of a line, in inches.
_LETTERS_ACROSS = 50
_USUAL_EMS = (33, 22)  # The size of our own axes, in units of the font's size.
_UNDER = "under the axis"
OURS = "rparity"
"""The label of axes whose figure may grow to hold its text. A caller's own keeps its size."""
WITHOUT_PYPLOT = ContextVar("without_pyplot", default=False)
"""A figure that is only saved need not stay open."""
_PYPLOT = threading.Lock()  # Two threads would be given the same number, and so one figure.


def canvas(ax: Axes | None, x: str, y: str, height: float = 4.0) -> Axes:
    with _PYPLOT:
        import matplotlib.axes

        from rparity.reporting.plots.crowding import TickFitter

        is_ours = ax is None
        if ax is None and WITHOUT_PYPLOT.get():
            from matplotlib.figure import Figure

            ax = Figure(figsize=(6, height), layout="constrained").subplots()
        elif ax is None:
            import matplotlib.pyplot as plt

            _, ax = plt.subplots(figsize=(6, height), layout="constrained")
    if not isinstance(ax, matplotlib.axes.Axes):
        raise InputError(f"`ax` must be one matplotlib Axes, but is of type {type(ax).__name__}.")
    if is_ours:
        ax.set_label(OURS)
    elif ax.get_label() != OURS:
        ax.add_artist(TickFitter())
    ax.spines[["top", "right"]].set_visible(False)
    letters_up = min(36, int(10 * ax.figure.bbox.height / ax.figure.dpi))
    x, y = wrapped(x, letters(ax, _LETTERS_ACROSS)), wrapped(y, max(letters(ax, letters_up, 1), 20))
    as_text(ax.set_xlabel(x), ax.set_ylabel(y))
    grow(ax, TEXT_LINE * y.count("\n"), TEXT_LINE * x.count("\n"))
    return ax


def letters(ax: Axes, usual: int, axis: int = 0) -> int:
    """As many as fit along an axis: the `usual` number, or fewer in a caller's small axes."""
    ems = ax.bbox.size[axis] / ax.figure.dpi * 72 / float(ax.xaxis.label.get_fontsize())
    return usual if ax.get_label() == OURS else math.ceil(usual * min(ems / _USUAL_EMS[axis], 1))


def grow(ax: Axes, wider: float = 0, taller: float = 0) -> None:
    """Inches for text, which would otherwise be taken from the data."""
    if ax.get_label() == OURS:
        figure: Any = ax.figure
        figure.set_size_inches(figure.get_size_inches() + np.maximum([wider, taller], 0))


def longest_line(texts: Iterable[str]) -> int:
    return max((len(line) for text in texts for line in text.split("\n")), default=0)


def as_text(*artists: Any) -> None:
    """Between two dollar signs matplotlib would read mathematics."""
    for artist in artists:
        artist.set(parse_math=False, usetex=False)


def _lettering(ax: Axes, share: float) -> dict[str, Any]:
    """Text follows the label of the axes that it is on."""
    label = ax.xaxis.label
    return {"fontsize": share * float(label.get_fontsize()), "color": label.get_color()}


def wrapped(label: object, width: int = 28, most_lines: int = 8) -> str:
    """An interaction that needs several lines has one for each of its variables."""
    text = printable(label)
    parts = re.split(" (?=× )", text) if len(text) > width else [text]
    joined = (re.sub(" ([=<>]) ", "\0\\1\0", part) for part in parts)  # No line ends at a relation.
    lines = (textwrap.wrap(part, width, max_lines=most_lines, placeholder="…") for part in joined)
    return "\n".join(itertools.chain(*lines)).replace("\0", " ")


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
    labels = [wrapped(label, letters(ax, 44)) for _, label in entries]
    title = title and wrapped(title, letters(ax, _LETTERS_ACROSS))
    columns = max(1, letters(ax, 58) // (longest_line(labels) + 8))
    lines = sum(text.count("\n") + 1 for text in labels) / columns
    grow(ax, taller=TEXT_LINE * (lines + len((title or "").splitlines()) - 1))
    lettering = _lettering(ax, _SMALL)
    # matplotlib leaves out a label that starts with `_`, so the words go in afterwards.
    made = ax.legend(
        [handle for handle, _ in entries],
        ["label"] * len(entries),
        title=title,
        loc="lower right",
        bbox_to_anchor=(1, 1),
        ncols=columns,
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


def name_rows(ax: Axes, labels: Sequence[object], pitch: float = 0.3) -> NDArray[np.float64]:
    """Where each label is on the y axis: 1 apart, or `pitch` inches, and more for several lines."""
    texts = [wrapped(label, letters(ax, 40)) for label in labels]
    needed = np.array([TEXT_LINE * (text.count("\n") + 1.5) / pitch for text in texts])
    heights = np.where(["\n" in text for text in texts], np.maximum(needed, 1), 1)
    places = np.cumsum(heights) - heights / 2 - 0.5
    ax.set_yticks(places, texts)
    as_text(*ax.get_yticklabels())
    ax.set_ylim(heights.sum() - 0.4, -0.6)
    grow(ax, LETTER * (longest_line(texts) - 8), pitch * (heights.sum() - len(texts)))
    return np.asarray(places)


def name_columns(ax: Axes, labels: Sequence[object]) -> None:
    """At 0, 1, 2 and so on along the x axis, and upright if they have no room side by side."""
    room = letters(ax, _LETTERS_ACROSS) // len(labels) - 1
    fits = all(len(word) <= room for label in labels for word in str(label).split())
    texts = [wrapped(label, max(room, 1) if fits else 28) for label in labels]
    lines = max(text.count("\n") + 1 for text in texts)
    ax.set_xticks(range(len(texts)), texts, rotation=0 if fits else 90)
    ax.set_xlim(-0.5, len(texts) - 0.5)
    as_text(*ax.get_xticklabels())
    if fits:
        grow(ax, taller=TEXT_LINE * (lines - 1))
    else:
        grow(ax, TEXT_LINE * (lines + 0.2) * len(texts) - 4, LETTER * longest_line(texts))


def list_height(n: int) -> float:
    """Inches for a plot with a line for each of `n` things."""
    return 1.2 + 0.3 * max(n, 3)


def tag(ax: Axes, places: Sequence[tuple[float, float]], labels: Sequence[str]) -> None:
    """Labels beside points, towards the middle. One that would cover another moves on a line."""
    ax.autoscale_view()
    taken: list[tuple[float, float, float]] = []
    line = 1 / letters(ax, _LINES_UP, 1)
    for place, label in zip(places, labels, strict=True):
        short = textwrap.shorten(printable(label), 30, placeholder="…")
        across, up = ax.transLimits.transform(place)
        side, step, lines = -1 if across > 0.5 else 1, -1 if up > 0.5 else 1, 0
        left, right = sorted(
            [across, across + side * (0.05 + 0.8 * len(short) / letters(ax, _LETTERS_ACROSS))]
        )
        while any(a < right and left < b and abs(up - u) < 0.99 * line for a, b, u in taken):
            up, lines = up + step * line, lines + 1
        taken.append((left, right, up))
        text = ax.annotate(
            short,
            place,
            xytext=(side * (12 if lines else 6), ax.transLimits.inverted().transform((0, up))[1]),
            textcoords=("offset points", "data"),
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
    """Under the axis's label, and under whatever is there already."""
    above = [ax.xaxis.label, *(each for each in ax.texts if each.get_label() == _UNDER)][-1]
    text = wrapped(text, letters(ax, 72), 30)
    made = ax.annotate(
        text,
        (0.5, 0),
        xycoords=("axes fraction", above),
        xytext=(0, -5),
        textcoords="offset points",
        ha="center",
        va="top",
        fontsize=_lettering(ax, _TINY)["fontsize"],
        color=GREY,
        label=_UNDER,
    )
    as_text(made)
    grow(ax, taller=_TINY * TEXT_LINE * (text.count("\n") + 1.5))


def below(ax: Axes, across: float, line: int, text: str, shift: float = 0, **style: Any) -> None:
    """A cell of a table under the axis's label. `across` is a fraction of the axes' width."""
    lettering = _lettering(ax, _SMALL)
    place = (shift, -4 - 1.4 * lettering["fontsize"] * line)
    style |= {"xycoords": ("axes fraction", ax.xaxis.label), "textcoords": "offset points"}
    as_text(ax.annotate(text, (across, 0), place, va="top", label=_UNDER, **lettering | style))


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
    """A line through points in their order, without those too close to the last to be seen."""
    x, y = _finite(x, y)
    if len(x) > _MOST_POINTS:
        moves = np.diff(_cells(x, y, 1_000), prepend=-1) != 0
        moves[-1] = True
        x, y = x[moves], y[moves]
    return ax.plot(x, y, linewidth=linewidth, **style)[0]
