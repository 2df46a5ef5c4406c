"""ROC curves."""

from dataclasses import dataclass

import pandas as pd

from rparity import rcode
from rparity.analyses.scores import SCORED, Scores, score
from rparity.checks import Proportion, checked
from rparity.design import Label
from rparity.errors import warn
from rparity.fit import Fit
from rparity.results import Result
from rparity.runtime.jobs import run
from rparity.source import Frame
from rparity.standalone import Computation

_CURVE = rcode.Code("curve")


@dataclass(frozen=True, eq=False, repr=False)
class Roc(Result):
    """A ROC curve."""

    _scores: Scores

    @checked
    def auc(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The area under the curve, with DeLong's interval."""
        return self._table(rcode.call("auc_table", _CURVE, level=level))

    def _main(self) -> Computation:
        return Computation(self._script, rcode.call("auc_table", _CURVE, level=0.95))

    def _heading(self) -> list[str]:
        return ["Area under the ROC curve", *self._scores.heading()]


@checked
def roc(
    model: Fit | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    event: Label | None = None,
) -> Roc:
    """The ROC curve by `pROC::roc`. A higher score always means the event; pROC would guess.

    Args:
        model: A binomial fit, or a formula "outcome ~ score".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        event: With a formula, the outcome's value that the score predicts.
    """
    scores = score(model, data, newdata, event)
    script = scores.script.then(rcode.assign("curve", rcode.call("roc_curve", SCORED)))
    warnings = (*scores.warnings, *run(script, "NULL", since=scores.script).warnings)
    warn(warnings)
    return Roc(script, warnings, scores.provenance, scores)
