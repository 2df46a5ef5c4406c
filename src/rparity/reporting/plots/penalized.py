"""A penalized fit along its path of lambdas."""

from typing import Any

from rparity.base.checks import checked
from rparity.data import Label
from rparity.errors import InputError, listing
from rparity.fitting.levels import level_name
from rparity.models.penalized import PenalizedFit
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.terms import Terms

_MOST_NAMED = 8


def _along_lambda(fit: PenalizedFit, y: str, ax: Axes | None) -> tuple[Axes, list[tuple[Any, str]]]:
    """Axes with the two usual choices of lambda marked, and the legend's entries for those."""
    from matplotlib import ticker

    ax = words.of_a_model(ax, "Penalty, λ", y, fit)
    ax.set_xscale("log")
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    glance = fit.glance().iloc[0]
    return ax, [
        (ax.axvline(glance[f"lambda_{rule}"], color=cv.INK, lw=0.8, ls=dash), f"λ.{rule}")
        for rule, dash in (("min", cv.DOTTED), ("1se", cv.DASHED))
    ]


@checked
def plot_paths(fit: PenalizedFit, response: Label | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot the path of each coefficient along the penalty, lambda.

    The first eight coefficients to enter the model are named, and the rest are grey. Vertical lines
    mark lambda.min and lambda.1se.

    Args:
        fit: A penalized fit, from `glmnet` or `group_lasso`.
        response: For a multinomial fit, the outcome category to draw. By default, the first.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(fit$glmnet.fit, xvar = "lambda")`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.glmnet("mpg ~ wt + hp + qsec + drat", cars)
        >>> ax = rp.plot_paths(fit)
    """
    from matplotlib.collections import LineCollection

    path, y = fit.path(), "Coefficient"
    classes = list(dict.fromkeys(path.get("response", ())))
    if response is not None and level_name(response, classes) not in classes:
        known = f"has only {listing(classes)}" if classes else "is not multinomial"
        raise InputError(f"`response` is {response!r}, but the fit {known}.")
    if classes:
        chosen = classes[0] if response is None else level_name(response, classes)
        path, y = path[path["response"] == chosen], f"Coefficient for {chosen}"
    path = path[path["term"] != "(Intercept)"]
    entered = path[path["estimate"] != 0].assign(size=path["estimate"].abs())
    order = entered.sort_values(["lambda", "size"], ascending=False)["term"].unique()
    lines = {term: part[["lambda", "estimate"]].to_numpy() for term, part in path.groupby("term")}
    ax, marks = _along_lambda(fit, y, ax)
    terms = Terms(fit)
    rest = [lines[term] for term in order[_MOST_NAMED:]]
    if rest:
        ax.add_collection(LineCollection(rest, colors=cv.PALE, linewidths=0.6, rasterized=True))
    entries = [
        (cv.curve(ax, *lines[term].T, **cv.stroke(at)), terms.label(term))
        for at, term in enumerate(order[:_MOST_NAMED])
    ]
    cv.guide(ax, y=0)
    cv.legend(ax, [*entries, *marks])
    return ax


@checked
def plot_cv_curve(fit: PenalizedFit, *, ax: Axes | None = None) -> Axes:
    """Plot the cross-validated error along the penalty, with bars of one standard error.

    Vertical lines mark lambda.min and lambda.1se.

    Args:
        fit: A penalized fit, from `glmnet` or `group_lasso`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(glmnet::cv.glmnet(x, y))`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.glmnet("mpg ~ wt + hp + qsec + drat", cars)
        >>> ax = rp.plot_cv_curve(fit)
    """
    table = fit.cv_curve()
    ax, marks = _along_lambda(fit, f"Cross-validated {fit.measure}", ax)
    style: dict[str, Any] = {"fmt": "o", "markersize": 3, "ecolor": cv.PALE, "color": cv.BLUE}
    style |= {"linewidth": 1.5, "markeredgewidth": 1, "capsize": 0}
    bars = ax.errorbar(table["lambda"], table["cv_error"], table["std_error"], **style)
    cv.legend(ax, [(bars, "Mean ± SE"), *marks])
    return ax
