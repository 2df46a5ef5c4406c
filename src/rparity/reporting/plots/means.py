"""Marginal means with their intervals."""

import numpy as np

from rparity.analyses.effects.marginal_tables import MarginalMeans, MarginalTrends
from rparity.base.checks import Proportion, checked
from rparity.errors import InputError
from rparity.reporting.estimates import block_label
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.results.labels import labelled_values
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

_MOST_LEVELS, _MOST_SERIES = 60, 12


@checked
def plot_means(
    means: MarginalMeans | MarginalTrends,
    *,
    level: Proportion = 0.95,
    lines: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """Plot marginal means or slopes with their confidence intervals, as an interaction plot.

    The first column of `specs` is along the axis. Each combination of the other columns, the `by`
    groups and any classes of the outcome is a series. The intervals are of the means themselves, so
    their overlap is no test of a difference; `contrasts()` has that.

    Args:
        means: The result of `emmeans` or `emtrends`.
        level: The confidence level of the intervals.
        lines: Whether to join the points of a series.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `emmeans::emmip(means, by ~ specs, CIs = TRUE)`

    Examples:
        >>> import rparity as rp
        >>> looms = rp.datasets.load("datasets::warpbreaks")
        >>> means = rp.emmeans(rp.lm("breaks ~ wool * tension", looms), "tension", by="wool")
        >>> ax = rp.plot_means(means)
    """
    if not means._specs:
        raise InputError("There is no level to draw along the axis. Name a column in `specs`.")
    table = (
        means.means(level=level) if isinstance(means, MarginalMeans) else means.trends(level=level)
    )
    described, first = description_of(table), means._specs[0]
    places = run(means._script, rcode.call("marginal_places", Code("means"), first)).value
    series = [
        ", ".join(filter(None, [labelled_values(by, described), block_label(row)]))
        for by, row in zip(
            places["by"].astype(object).fillna(""), table.to_dict("records"), strict=True
        )
    ]
    levels, names = list(dict.fromkeys(places["level"])), list(dict.fromkeys(series))
    if len(levels) > _MOST_LEVELS or len(names) > _MOST_SERIES:
        raise InputError(
            f"The plot holds {_MOST_LEVELS} levels and {_MOST_SERIES} series. Keep fewer with `at`."
        )
    what = "Probability" if set(table["measure"]) == {"prob"} else "Marginal mean"
    if means._trend:
        what = f"Slope of {described.label(means._trend)}"
    elif described.censoring or "linear predictor" in described.method:
        what = "Estimate"  # It is no mean of the outcome, and the note gives its scale.
    elif described.back_transformed:
        what = "Geometric mean" if described.is_geometric else "Back-transformed estimate"
    outcome = described.label(described.back_transformed) or described.outcome_in_words()
    ax = cv.canvas(ax, described.label(first), f"{what}: {outcome}")
    is_numeric = "value" in places and len(levels) > 2
    along = places["value"] if is_numeric else places["level"].map(levels.index)
    table, entries = table.assign(place=along, series=series), []
    ticks = np.unique(along)
    dodge = min(0.12, 0.6 / len(names)) * min(np.diff(ticks), default=1)
    for at, name in enumerate(names):
        own = table[table["series"] == name].sort_values("place")
        x = own["place"] + dodge * (at - (len(names) - 1) / 2)
        ax.vlines(x, own["conf_low"], own["conf_high"], color=cv.colour(at), lw=1.6)
        style = cv.stroke(at) | cv.mark(at)
        style["linestyle"] = style["linestyle"] if lines else "none"
        entries.append((ax.plot(x, own["estimate"], lw=1, **style)[0], name))
    if not is_numeric:
        cv.name_columns(ax, levels)
    elif np.diff(ticks).min() > 0.07 * np.ptp(ticks):  # Else their labels would overlap.
        ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
    if len(names) > 1:
        cv.legend(ax, entries)
    bars = f"bars: {described.interval_in_words()}"
    undone = f"outcome: {described.outcome_in_words()}" * bool(described.back_transformed)
    words.note(ax, undone, described.method, bars, *described.analysis_in_words())
    return ax
