"""The balance and the overlap of two groups under their propensity score."""

import numpy as np
import pandas as pd

from rparity.analyses.propensity import Propensity
from rparity.base.checks import checked
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.results.labels import labelled


def covariate_names(balance: pd.DataFrame) -> list[str]:
    pairs = zip(labelled(balance)["variable"], balance["level"], strict=True)
    return [f"{name}: {level}" if isinstance(level, str) else name for name, level in pairs]


def adjustment(scores: Propensity) -> str:
    return "matching" if scores._is_matched else "weighting"


def _note(ax: Axes, scores: Propensity, *clauses: str) -> None:
    words.note(ax, scores._method, *clauses, *description_of(scores).analysis_in_words())


@checked
def plot_balance(scores: Propensity, *, ax: Axes | None = None) -> Axes:
    """Draw a Love plot: each covariate's standardized difference, before and after adjustment.

    The numbers are the absolute values of those in `balance()`, with the largest at the top.

    Args:
        scores: The result of `propensity`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(summary(MatchIt::matchit(...)), var.order = "unmatched")`

    Examples:
        >>> import rparity as rp
        >>> men = rp.datasets.load("MatchIt::lalonde")
        >>> ax = rp.plot_balance(rp.propensity("treat ~ age + race", men, estimand="ATO"))
    """
    table = scores.balance().sort_values("smd_before", key=abs, ascending=False, kind="stable")
    ax = cv.canvas(ax, "Absolute standardized mean difference", "", cv.list_height(len(table)))
    places = cv.name_rows(ax, covariate_names(table))
    before, after = table["smd_before"].abs(), table["smd_after"].abs()
    ax.hlines(places, before, after, color=cv.PALE, linewidth=0.8, zorder=1)
    (first,) = ax.plot(before, places, ls="", mfc="white", clip_on=False, **cv.mark(1))
    (second,) = ax.plot(after, places, ls="", clip_on=False, **cv.mark(0))
    cv.guide(ax, x=0.1)
    ax.set_xlim(0, max(ax.get_xlim()[1], 0.12))
    cv.legend(ax, [(first, "Before"), (second, f"After {adjustment(scores)}")])
    _note(ax, scores, "the dotted line is at 0.1")
    return ax


@checked
def plot_overlap(scores: Propensity, *, ax: Axes | None = None) -> Axes:
    """Draw mirrored histograms of the propensity scores: the treated above, the controls below.

    Each histogram shows the percentages of its own group, before and after adjustment.

    Args:
        scores: The result of `propensity`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(MatchIt::matchit(...), type = "histogram")` shows the same in four panels.

    Examples:
        >>> import rparity as rp
        >>> men = rp.datasets.load("MatchIt::lalonde")
        >>> ax = rp.plot_overlap(rp.propensity("treat ~ age + race", men, estimand="ATO"))
    """
    rows = scores.augment().dropna(subset="propensity_score")
    ax = cv.canvas(ax, f"Propensity score for {scores._treatment()}", "Percentage of the group")
    edges = np.histogram_bin_edges(rows["propensity_score"], 30)
    entries = []
    for at, (name, sign) in enumerate({"Treated": 1, "Control": -1}.items()):
        own = rows[rows["treated"] == (sign > 0)]
        before, after = (
            sign * 100 * np.histogram(own["propensity_score"], edges, weights=w / w.sum())[0]
            for w in (own["weights"] ** 0, own["weights"])
        )
        filled = ax.stairs(after, edges, fill=True, color=cv.colour(at), alpha=0.55, lw=0)
        outline = ax.stairs(before, edges, color=cv.INK, lw=0.9)
        entries.append((filled, f"{name}, after {adjustment(scores)}"))
    ax.axhline(0, color=cv.INK, lw=0.6)
    ax.yaxis.set_major_formatter(lambda value, _: f"{abs(value):g}")
    cv.legend(ax, [*entries, (outline, "Before")])
    _note(ax, scores)
    return ax
