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
    """A line for each imputation across the iterations. They should mix, and show no trend.

    Args:
        imputations: From `mice`.
        variable: An imputed column; by default the first.
        measure: Of its imputed values.
        ax: The axes to draw on.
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
