"""A plot as SVG for a page, the same in any thread and under any style of the caller's.

matplotlib's settings belong to the whole process, so they are left alone: whatever an artist
would take from them is set on the artist.
"""

import base64
import io
import itertools
from collections.abc import Callable
from typing import Any

from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.backend_bases import FigureCanvasBase
from matplotlib.backends.backend_mixed import MixedModeRenderer
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.collections import Collection
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from rparity.base.numbers import with_minus
from rparity.reporting.plots.canvas import OURS

_WIDTH = 4.8
_POINTS_PER_INCH = 72
_RASTER_DPI = 130
_FONT = "DejaVu Sans"  # It ships with matplotlib.
_FONT_SIZE = 9.5
_NO_METADATA = dict.fromkeys(["Date", "Creator", "Format", "Type"])


def figure_of(draw: Callable[..., object], height: float) -> Figure:
    layout = ConstrainedLayoutEngine(h_pad=0.04, w_pad=0.04, hspace=0.02, wspace=0.02)
    figure = Figure((_WIDTH, height), _POINTS_PER_INCH, facecolor="white", layout=layout)
    figure.patch.set(edgecolor="none", linewidth=0, visible=True)
    draw(ax=_plain_axes(figure))
    return figure


def address_of(figure: Figure) -> str:
    """An address that holds the picture."""
    for artist in figure.findobj():
        _make_plain(artist)
    content = io.StringIO()
    canvas = _Canvas(figure, content)
    figure.draw(canvas.get_renderer())
    canvas.get_renderer().finalize()
    svg = content.getvalue().replace(f"'{_FONT}'", f"'{_FONT}', Verdana, sans-serif")
    return f"data:image/svg+xml;base64,{base64.b64encode(svg.encode()).decode()}"


def _plain_axes(figure: Figure) -> Axes:
    place = figure.add_gridspec(left=0.125, right=0.9, bottom=0.11, top=0.88)[0]
    ax = figure.add_subplot(place, facecolor="white", axisbelow="line", xmargin=0.05, ymargin=0.05)
    ax.set_label(OURS)
    ax.grid(False, which="both")
    ax.spines[:].set(visible=True, color="black", linewidth=0.7)
    ax.tick_params(direction="out", length=3.5, width=0.8, pad=3.5, labelsize=_FONT_SIZE)
    ax.tick_params(colors="black", labelfontfamily=_FONT, top=False, right=False)
    ax.tick_params(bottom=True, left=True, labelbottom=True, labelleft=True)
    ax.tick_params(labeltop=False, labelright=False)
    ax.minorticks_off()
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_formatter(_Numbers())
        axis.set_major_locator(ticker.MaxNLocator("auto", steps=[1, 2, 2.5, 5, 10]))
        axis.labelpad = 4
        for text in (axis.label, axis.offsetText):
            text.set(fontsize=_FONT_SIZE, color="black")
    return ax


def _make_plain(artist: Any) -> None:
    """What no plot chooses for itself."""
    artist.set_path_effects([])
    artist.set_sketch_params(None)
    if isinstance(artist, Text):
        artist.set(usetex=False, parse_math=False, family=_FONT, weight="normal", style="normal")
    elif isinstance(artist, Line2D):
        artist.set(solid_capstyle="projecting", dash_capstyle="butt", antialiased=True)
        artist.set(solid_joinstyle="round", dash_joinstyle="round")
    elif isinstance(artist, Patch | Collection):
        artist.set_antialiased(True)


class _Numbers(ticker.ScalarFormatter):
    def __init__(self) -> None:
        super().__init__(useOffset=True, useMathText=False, useLocale=False)
        self._usetex = False
        self.set_powerlimits((-5, 6))

    @staticmethod
    def fix_minus(s: str) -> str:
        return with_minus(s)


class _Renderer(RendererSVG):
    """Text stays text, as the browser has letters that matplotlib's font lacks."""

    def __init__(self, width: float, height: float, content: io.StringIO) -> None:
        super().__init__(width, height, content, image_dpi=_RASTER_DPI, metadata=_NO_METADATA)  # type: ignore[no-untyped-call]
        self._ids = itertools.count()

    _draw_text_as_path = RendererSVG._draw_text_as_text

    def _make_id(self, type: str, content: object) -> str:
        return f"{type}{next(self._ids)}"

    def get_text_width_height_descent(self, s: str, prop: Any, ismath: Any) -> Any:
        font = font_manager.get_font(font_manager.findfont(prop))
        known = "".join(letter if font.get_char_index(ord(letter)) else "W" for letter in s)
        return super().get_text_width_height_descent(known, prop, ismath)  # type: ignore[no-untyped-call]


class _Canvas(FigureCanvasBase):
    """The layout measures with the renderer that draws."""

    def __init__(self, figure: Figure, content: io.StringIO) -> None:
        super().__init__(figure)
        width, height = figure.get_size_inches()
        vectors = _Renderer(width * _POINTS_PER_INCH, height * _POINTS_PER_INCH, content)
        self._renderer = MixedModeRenderer(figure, width, height, _RASTER_DPI, vectors)  # type: ignore[no-untyped-call]

    def get_renderer(self) -> Any:
        return self._renderer
