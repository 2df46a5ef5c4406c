"""How well a classifier orders its rows, and whether its probabilities come true."""

from collections.abc import Mapping

from rparity.analyses.classifiers.calibration import Calibration, calibration
from rparity.analyses.classifiers.roc import Roc, roc
from rparity.analyses.classifiers.scores import Scoring
from rparity.base.checks import checked
from rparity.errors import InputError
from rparity.fitting import Fit
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of

_MOST_BARS = 50


def _unit_square(ax: Axes | None, x: str, y: str) -> Axes:
    ax = cv.canvas(ax, x, y)
    ax.plot([0, 1], [0, 1], color=cv.GREY, linewidth=0.8, linestyle=cv.DOTTED)
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return ax


def _facts(result: Roc | Calibration, name: str = "") -> tuple[str, ...]:
    described = description_of(result)
    outcome = described.outcome_in_words()
    design = described.design_in_words(f"the model {name}".strip())
    return (f"outcome: {outcome}" * bool(outcome), *design)


@checked
def plot_roc(
    curves: Roc | Scoring | Mapping[str, Roc | Scoring], *, ax: Axes | None = None
) -> Axes:
    """Plot one ROC curve or several, with the area under each.

    The dotted diagonal is the curve of a classifier that guesses.

    Args:
        curves: The result of `roc`, a fit of a binary outcome, or a dict of several by name.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(pROC::roc(y, p, direction = "<"))`

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> ax = rp.plot_roc(fit)
    """
    named = curves if isinstance(curves, Mapping) else {"": curves}
    if not named:
        raise InputError("`curves` is empty. Give at least one.")
    found = {name: roc(given) if isinstance(given, Fit) else given for name, given in named.items()}
    ax = _unit_square(ax, "1 − specificity", "Sensitivity")
    entries = []
    for at, (name, one) in enumerate(found.items()):
        points, area = one.curve(), one.auc().iloc[0]["estimate"]
        x, y = 1 - points["specificity"], points["sensitivity"]
        line = cv.curve(ax, x, y, linewidth=1.8, **cv.stroke(at))
        entries.append((line, f"{name}{': ' if name else ''}AUC = {area:.3f}"))
    cv.legend(ax, entries)
    for said in dict.fromkeys(_facts(one, name) for name, one in found.items()):
        words.note(ax, *said)
    return ax


@checked
def plot_calibration(groups: Calibration | Scoring, *, ax: Axes | None = None) -> Axes:
    """Plot the observed proportion of events against the predicted probability, in groups.

    A well-calibrated model has its points near the diagonal. Up to 50 groups are drawn with their
    95% confidence intervals.

    Args:
        groups: The result of `calibration`, or a fit of a binary outcome.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        No single call draws it. The points are `tapply(y, group, mean)` against
        `tapply(p, group, mean)`.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> ax = rp.plot_calibration(fit)
    """
    groups = calibration(groups) if isinstance(groups, Fit) else groups
    table = groups.groups()
    ax = _unit_square(ax, "Mean predicted probability", "Observed proportion of events")
    words.note(ax, *_facts(groups))
    if len(table) > _MOST_BARS:
        cv.points(ax, table["mean_score"], table["estimate"])
        return ax
    ax.vlines(table["mean_score"], table["conf_low"], table["conf_high"], color=cv.BLUE, lw=1.2)
    (marks,) = ax.plot(table["mean_score"], table["estimate"], ls="none", **cv.mark(0))
    cv.legend(ax, [(marks, "Group, with 95% CI")])
    return ax
