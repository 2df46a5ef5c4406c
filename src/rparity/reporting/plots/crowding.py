"""Axes of the caller's cannot grow, and their final size is known only when they are drawn."""

from itertools import pairwise
from typing import Any

from matplotlib.artist import Artist

_SMALLEST = 5  # Points


class TickFitter(Artist):
    """It draws nothing, and comes first: it shrinks the labels of ticks until none collide."""

    zorder = -1

    def draw(self, renderer: Any) -> None:
        ax: Any = self.axes
        for axis in (ax.xaxis, ax.yaxis):
            labels = [label for label in axis.get_majorticklabels() if label.get_text()]
            while labels and (size := 0.92 * labels[0].get_fontsize()) >= _SMALLEST:
                boxes = (label.get_window_extent(renderer).padded(1) for label in labels)
                if not any(one.overlaps(other) for one, other in pairwise(boxes)):
                    break
                axis.set_tick_params(labelsize=size)
