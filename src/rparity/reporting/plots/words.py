"""What a figure says of its result, all from the result's description."""

from rparity.fitting.phrases import as_sentence
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots.canvas import Axes
from rparity.results import Description, description_of
from rparity.results.result import Computed


def time(described: Description) -> str:
    label = described.label(described.outcome)
    return "Time" if label == described.outcome else label


def note(ax: Axes, *clauses: str) -> None:
    if any(clauses):
        cv.footnote(ax, " ".join(map(as_sentence, filter(None, clauses))))


def of_a_model(ax: Axes | None, x: str, y: str, subject: Computed, height: float = 4) -> Axes:
    """The canvas for a figure of diagnostics, whose own points need not be weighted."""
    ax = cv.canvas(ax, x, y, height)
    note(ax, *description_of(subject).design_in_words("the model"))
    return ax


def note_intervals(ax: Axes, described: Description, marks: str = "shaded") -> None:
    drawn = f"{marks}: {described.interval_in_words()}" if marks else ""
    note(ax, drawn, *described.analysis_in_words())
