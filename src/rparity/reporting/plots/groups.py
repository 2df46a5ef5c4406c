"""The caterpillar plot of a mixed model's groups."""

from typing import Annotated, Any

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, as_list, checked
from rparity.base.numbers import percent
from rparity.errors import require_known
from rparity.fitting import Fit
from rparity.fitting import capabilities as can
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of
from rparity.results.labels import labelled_term

_MOST_NAMED = 40
_MOST_DRAWN = 400


@checked
def plot_random_effects(
    fit: Annotated[Fit, can.Groups],
    group: str | None = None,
    term: str | None = None,
    *,
    level: Proportion = 0.95,
    ax: Axes | None = None,
) -> Axes:
    """Draw a caterpillar plot of a mixed model's random effects, with their intervals.

    The groups are sorted by their effect. They are named if there are at most 40.

    Args:
        fit: A model with random effects.
        group: The grouping factor, as the fit's `groups()` names it. By default, the first.
        term: The random intercept or slope to draw, such as "(Intercept)". By default, the first.
        level: The confidence level of the intervals.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `lattice::dotplot(ranef(fit))`

    Examples:
        >>> import rparity as rp
        >>> sleep = rp.datasets.load("lme4::sleepstudy")
        >>> fit = rp.lmer("Reaction ~ Days + (1 | Subject)", sleep)
        >>> ax = rp.plot_random_effects(fit)
    """
    mixed: Any = fit
    effects = mixed.random_effects(level=level)
    for column, wanted in (("group", group), ("term", term), ("component", None)):
        known = list(dict.fromkeys(effects.get(column, ())))
        require_known(as_list(wanted), known, f"The fit has no random {column}")
        effects = effects[effects[column] == (wanted or known[0])] if known else effects
    return caterpillar(effects, ax, named=True)


def caterpillar(effects: pd.DataFrame, ax: Axes | None, *, named: bool) -> Axes:
    """`effects` are those of one term and grouping."""
    first, n = effects.iloc[0], len(effects)
    named = named and n <= _MOST_NAMED
    described, term = description_of(effects), first["term"]
    effect = "intercept" if term == "(Intercept)" else f"effect of {labelled_term(term, described)}"
    label = f"Random {effect}, {percent(effects.attrs['level'])} interval"
    group = labelled_term(first["group"], described)
    height = max(0.19 * n + 1, 3) if named else 4
    ax = words.of_a_model(ax, label, group + ", by rank" * (not named), effects, height)
    ranks = np.unique(np.linspace(0, n - 1, min(n, _MOST_DRAWN)).round().astype(int))
    shown = effects.sort_values("estimate", kind="stable").iloc[ranks]
    y, is_dense = ranks + (not named), n > _MOST_NAMED
    if named:
        y = cv.name_rows(ax, shown["level"].tolist(), 0.19)
        ax.invert_yaxis()
    ax.hlines(y, shown["conf_low"], shown["conf_high"], color=cv.SKY, lw=0.6 if is_dense else 1.4)
    ax.plot(shown["estimate"], y, "o", color=cv.BLUE, ms=1.5 if is_dense else 4, mew=0)
    cv.guide(ax, x=0)
    if not named:
        ax.locator_params("y", integer=True)
    if n > _MOST_DRAWN:
        cv.footnote(ax, f"{_MOST_DRAWN} of {n:,} groups, evenly spaced by rank.")
    return ax
