"""Confusion matrices: predicted against observed classes."""

from typing import Annotated

import pandas as pd

from rparity.analyses.classifiers.scores import SCORED, Scoring, given_rows, judged, score
from rparity.base.checks import checked
from rparity.data import Frame, Label, Source
from rparity.errors import InputError, warn
from rparity.fitting import Fit
from rparity.fitting import capabilities as can
from rparity.results import Computation, Headed
from rparity.runtime.jobs import run
from rparity.script import rcode

_CONFUSION = rcode.Code("confusion")


class Confusion(Headed):
    """A confusion matrix: at `threshold`, or if that is None, of the most probable class."""

    classes: tuple[str, ...]
    threshold: float | None

    def counts(self) -> pd.DataFrame:
        """Count the rows in each cell of the confusion matrix.

        Returns:
            A table with a row for each pair of `observed` and `predicted` classes, and its count
            `n`, which may be 0.
        """
        return self._table(self._main().query)

    def metrics(self) -> pd.DataFrame:
        """Give the accuracy, precision, recall and F1 score.

        Returns:
            A table of one row, with `tp`, `fp`, `fn`, `tn`, `accuracy`, `precision`, `recall` and
            `f1`. With several classes there is a row for each (`response`) against all the others,
            and `accuracy` is that of the whole matrix.
        """
        function = "class_metrics" if self.threshold is None else "binary_metrics"
        return self._table(rcode.call(function, _CONFUSION))

    def _main(self) -> Computation:
        query = rcode.call("confusion_counts", _CONFUSION, self.classes)
        return Computation(self._script, query)


@checked
def confusion_matrix(
    model: Scoring | Annotated[Fit, can.Classes] | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    threshold: float | None = None,
    event: Label | None = None,
    repair: bool | None = None,
) -> Confusion:
    """Cross-tabulate the predicted and the observed classes.

    Args:
        model: A binomial fit, a formula "outcome ~ score", or an ordinal or multinomial fit, which
            predicts the most probable class.
        data: The table with a formula's columns, or new rows for a fit. Without it, a fit is
            evaluated on its own rows.
        newdata: Another name for `data`.
        threshold: A score above it predicts the event, and one equal to it does not. By default,
            0.5.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Confusion`. Its `counts()` and `metrics()` give tables.

    In R:
        `table(observed, score > threshold)`

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> rp.confusion_matrix(rp.glm("type ~ glu + bmi", train, family="binomial")).counts()
          observed predicted    n
        0       No        No  116
        1       No       Yes   16
        2      Yes        No   31
        3      Yes       Yes   37
    """
    if isinstance(model, Fit) and model.handle.has(can.Classes):
        if threshold is not None or event is not None:
            raise InputError(
                "`threshold` and `event` are for a binary score; this fit predicts the most "
                "probable class."
            )
        return _of_classes(model, given_rows(data, newdata))
    threshold = 0.5 if threshold is None else threshold
    if isinstance(model, Fit) and not 0 <= threshold <= 1:
        raise InputError(f"`threshold` is {threshold}, but a fit's probabilities lie from 0 to 1.")
    call = rcode.call("binary_confusion", SCORED, threshold)
    scores = score(model, data, newdata, event, repair, rests_on=call)
    warn(scores.warnings)
    script = scores.script.then(rcode.assign("confusion", call))
    lines = (f"Confusion matrix at a score above {threshold:g}", *scores.heading())
    return Confusion(script, scores.warnings, scores.provenance, lines, scores.levels, threshold)


def _of_classes(fit: Fit, new: Source | None) -> Confusion:
    counted = "confusion <- class_confusion(scored)"
    script, warnings, provenance = judged(fit, new, "classified_rows", counted)
    warn(warnings)
    rows = f"the fit {fit.formula}" if new is None else f"new data, classified by {fit.formula}"
    title = "Confusion matrix of the most probable class"
    lines = (title, f"{provenance.rows_used:,} rows of {rows}")
    classes = tuple(run(script, "rownames(confusion)").value)
    return Confusion(script, warnings, provenance, lines, classes, None)
