"""Observed against expected counts."""

import math

from rparity.analyses.diagnostics.count_frequencies import CountFit, count_frequencies
from rparity.base.checks import checked
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of


def _class_name(low: float, high: float) -> str:
    if math.isinf(high):
        return f"{low:.0f}+"
    return f"{low:.0f}" if low == high else f"{low:.0f}–{high:.0f}"


@checked
def plot_counts(fit: CountFit, *, ax: Axes | None = None) -> Axes:
    """Plot how often each count occurs, beside how often the model expects it.

    The numbers are those of `count_frequencies`.

    Args:
        fit: A fitted model of counts.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `barplot(table(y))`, with a line at `colSums(pscl::predprob(fit))`

    Examples:
        >>> import rparity as rp
        >>> sprays = rp.datasets.load("datasets::InsectSprays")
        >>> fit = rp.glm_nb("count ~ spray", sprays)
        >>> ax = rp.plot_counts(fit)
    """
    table = count_frequencies(fit)
    ax = words.of_a_model(ax, description_of(fit).outcome_in_words(), "Frequency", fit)
    places = range(len(table))
    bars = ax.bar(places, table["observed"], width=0.85, color=cv.SKY, linewidth=0)
    line = cv.curve(ax, places, table["expected"], color=cv.VERMILION, marker="o", ms=3.5, mew=1)
    names = list(map(_class_name, table["count_low"], table["count_high"]))
    step = math.ceil(len(names) * (max(map(len, names)) + 2) / cv.letters(ax, 50))
    ax.set_xticks(places[::step], names[::step])
    cv.legend(ax, [(bars, "Observed"), (line, "Expected")])
    return ax
