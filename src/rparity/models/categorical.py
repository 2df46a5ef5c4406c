"""Fits of an outcome with several classes."""

from typing import Literal

import pandas as pd

from rparity.base.checks import Proportion
from rparity.data import Frame
from rparity.fitting import FIT
from rparity.fitting import capabilities as can
from rparity.models.discrete import DiscreteFit
from rparity.runtime.jobs import run
from rparity.script import rcode

OF_CLASSES: can.Means = can.Means("each class's probability")


class CategoricalFit(DiscreteFit):
    """A fit of an outcome with several classes, whose record has `probabilities`."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The outcome's levels, from the lowest or from the reference."""
        return tuple(run(self._script, rcode.call("classes_of", FIT)).value)

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """`predict(type = "probs")`, a line for each row and class, named in `response`.

        R's default is the likeliest class, which `classify` gives.
        Standard errors are by the delta method, and a probability's limits are normal on the logit
        scale, as in `predict.clm`.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: Probabilities, or else an ordinal model's linear predictor (one a row) and a
                multinomial model's log-odds against the reference.
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._predictions(newdata, level=level, scale=scale)

    def classify(self, newdata: Frame | None = None, *, repair: bool | None = None) -> pd.DataFrame:
        """Each row's likeliest class, `predicted`, and its probability, `estimate`.

        It is `max.col(predict(type = "probs"), "first")`, so a tie goes to the first class.

        Args:
            newdata: Rows to predict; by default the fit's own.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._predictions(newdata, "predicted_classes")
