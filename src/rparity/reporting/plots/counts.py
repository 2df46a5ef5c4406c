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
    """How often each count occurs, with how often the model expects it: `count_frequencies`.

    Args:
        fit: A Poisson, negative binomial, zero-inflated or hurdle fit.
        ax: The axes to draw on.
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
