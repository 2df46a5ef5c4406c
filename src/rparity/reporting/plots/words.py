"""What a figure says of its result, all from the result's description."""

from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots.canvas import Axes
from rparity.results import Description
from rparity.results.labels import labelled_term


def with_expressions(described: Description) -> Description:
    """The outcome and the status may be expressions of labelled columns."""
    texts = {text: labelled_term(text, described) for text in (described.outcome, described.status)}
    return described.with_labels({text: new for text, new in texts.items() if new != text})


def outcome(described: Description) -> str:
    return with_expressions(described).outcome_in_words()


def time(described: Description) -> str:
    label = labelled_term(described.outcome, described)
    return "Time" if label == described.outcome else label


def facts(described: Description, *, of_intervals: bool = False) -> list[str]:
    """Any weights and strata and, for a figure with intervals, what those rest on."""
    said = [described.weights_in_words(), described.strata_in_words()]
    if of_intervals and described.errors != "model" and (errors := described.errors_in_words()):
        said.append(f"standard errors: {errors}")
    if of_intervals:
        said += (f"caution: {doubt.text}" for doubt in described.cautions()[:1])
    return [text for text in said if text]


def note(ax: Axes, *statements: str) -> None:
    sentences = [f"{text[0].upper()}{text[1:].removesuffix('.')}." for text in statements if text]
    if sentences:
        cv.footnote(ax, " ".join(sentences))


def note_model(ax: Axes, described: Description) -> None:
    """Under a figure of diagnostics, whose own points need not be weighted."""
    if said := facts(described):
        note(ax, f"the model is {' and '.join(said)}")


def note_intervals(ax: Axes, described: Description, marks: str = "shaded") -> None:
    drawn = f"{marks}: {described.interval_in_words()}" if marks else ""
    note(ax, drawn, *facts(described, of_intervals=True))
