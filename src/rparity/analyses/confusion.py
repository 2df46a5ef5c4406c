"""A classifier's decisions against the truth."""

from dataclasses import dataclass

import pandas as pd

from rparity import rcode
from rparity.analyses.scores import SCORED, Scores, score
from rparity.checks import checked
from rparity.design import Label
from rparity.errors import InputError, warn
from rparity.fit import Fit
from rparity.results import Result
from rparity.source import Frame
from rparity.standalone import Computation

_CONFUSION = rcode.Code("confusion")


@dataclass(frozen=True, eq=False, repr=False)
class Confusion(Result):
    """The confusion matrix of a binary classifier at `threshold`."""

    _scores: Scores
    threshold: float

    def counts(self) -> pd.DataFrame:
        """A row for each pair of `observed` and `predicted` class, empty ones too."""
        return self._table(self._main().query)

    def metrics(self) -> pd.DataFrame:
        """One row: the four counts, accuracy, precision, recall and F1."""
        return self._table(rcode.call("binary_metrics", _CONFUSION))

    def _main(self) -> Computation:
        query = rcode.call("confusion_counts", _CONFUSION, self._scores.levels)
        return Computation(self._script, query)

    def _heading(self) -> list[str]:
        return [f"Confusion matrix at a score above {self.threshold:g}", *self._scores.heading()]


@checked
def confusion_matrix(
    model: Fit | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    threshold: float = 0.5,
    event: Label | None = None,
) -> Confusion:
    """Count right and wrong predictions, where a score above `threshold` predicts the event.

    Args:
        model: A binomial fit, or a formula "outcome ~ score".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        threshold: A score equal to it predicts no event.
        event: With a formula, the outcome's value that the score predicts.
    """
    if isinstance(model, Fit) and not 0 <= threshold <= 1:
        raise InputError(f"`threshold` is {threshold}, but a fit's probabilities lie from 0 to 1.")
    scores = score(model, data, newdata, event)
    call = rcode.call("binary_confusion", SCORED, threshold)
    warn(scores.warnings)
    script = scores.script.then(rcode.assign("confusion", call))
    return Confusion(script, scores.warnings, scores.provenance, scores, threshold)
