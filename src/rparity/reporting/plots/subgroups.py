"""The forest plot of subgroups."""

from collections.abc import Mapping, Sequence

import pandas as pd

from rparity.base import numbers
from rparity.base.checks import checked
from rparity.errors import InputError
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.forest import add_columns, forest, in_figures
from rparity.reporting.presented import require_among
from rparity.reporting.subgroups import (
    columns_named,
    count_headings,
    is_of_subgroups,
    lines_of,
    on_the_effect,
)
from rparity.results import description_of

_FIGURES = ("estimate", "conf_low", "conf_high")


@checked
def plot_subgroups(
    table: pd.DataFrame,
    *,
    labels: Mapping[str, str] | None = None,
    limits: Sequence[float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the forest plot of a subgroup analysis, with its numbers in columns.

    Each level has a row under its variable, with its size, its events and its estimate. Each
    variable has the p-value of its interaction. Ratios get a logarithmic axis.

    Args:
        table: The result of `subgroups`.
        labels: A dict from columns or levels to the labels to print. By default a column has its
            label from a Stata or SPSS file, or from the table's `attrs["labels"]`.
        limits: The lowest and highest values on the axis. An interval that passes one ends in an
            arrow.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        No single call draws it. The numbers are those of the table.

    Examples:
        >>> import rparity as rp
        >>> trial = rp.datasets.load("survival::gbsg")
        >>> fit = rp.coxph("Surv(rfstime, status) ~ hormon", trial)
        >>> ax = rp.plot_subgroups(rp.subgroups(fit, "hormon", "meno", exponentiate=True))
    """
    described = description_of(table)
    if not is_of_subgroups(table) or not described.estimate:
        raise InputError("`table` must be a result of subgroups(), with all its columns.")
    known = [*table["variable"], *table["level"].dropna(), *columns_named(described)]
    require_among(known, "not in the table", labels=labels)
    described = described.with_labels(labels)
    lines = list(lines_of(table, described))
    rows = pd.DataFrame([line.row for line in lines], columns=_FIGURES).assign(
        term=range(len(lines)),
        label=["\N{EM SPACE}" * n.is_level + n.label for n in lines],
        series="",
    )
    name, interval = (
        numbers.capitalized(described.estimate),
        f"{numbers.percent(described.level or 0.95)} CI",
    )
    ax = forest(rows, name, ax, ratios=described.is_exponentiated, limits=limits)
    counts = enumerate(count_headings(table, described).values())
    left = {heading: [line.counts[at] for line in lines] for at, heading in counts}
    figures = [in_figures(*(n.row[f] for f in _FIGURES)) if n.row else "" for n in lines]
    right = {f"{name}\n[{interval}]": figures, "p for\ninteraction": [n.p_value for n in lines]}
    add_columns(ax, "Subgroup", left, right)
    for text, line in zip(ax.get_yticklabels(), lines, strict=True):
        text.set_fontweight("normal" if line.is_level else "bold")
    outcome = f"outcome: {described.outcome_in_words()}"
    said = (on_the_effect(table, described), described.method, *described.analysis_in_words())
    words.note(ax, outcome, *said)
    return ax
