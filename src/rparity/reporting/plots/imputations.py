"""Whether the chains of an imputation have settled."""

from typing import Literal

from rparity.analyses.missing.mice import Imputations
from rparity.base.checks import checked
from rparity.errors import InputError, suggestion
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots.canvas import Axes
from rparity.results import description_of


@checked
def plot_trace(
    imputations: Imputations,
    variable: str | None = None,
    *,
    measure: Literal["mean", "sd"] = "mean",
    ax: Axes | None = None,
) -> Axes:
    """Draw a trace plot of multiple imputation, with a line for each imputation.

    If the algorithm has converged, the lines mix and show no trend across the iterations.

    Args:
        imputations: The result of `mice`.
        variable: The name of an imputed column. By default, the first.
        measure: Whether to draw the mean or the standard deviation of the imputed values.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `plot(imputations)`

    Examples:
        >>> import rparity as rp
        >>> nhanes = rp.datasets.load("mice::nhanes")
        >>> ax = rp.plot_trace(rp.mice(nhanes), "bmi")
    """
    trace = imputations.trace()
    known = list(dict.fromkeys(trace["variable"]))
    if variable is not None and variable not in known:
        raise InputError(f"{variable!r} was not imputed. {suggestion(variable, known)}")
    variable = variable or known[0]
    label = description_of(imputations).label(variable)
    ax = cv.canvas(ax, "Iteration", f"{'SD' if measure == 'sd' else 'Mean'} of imputed {label}")
    for at, (_, own) in enumerate(trace[trace["variable"] == variable].groupby("imputation")):
        ax.plot(own["iteration"], own[measure], color=cv.colour(at), lw=1, marker=".", ms=3)
    ax.locator_params("x", integer=True)
    return ax
