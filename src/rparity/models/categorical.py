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
    """A fit of an ordinal or multinomial model, which gives a probability for each class."""

    @property
    def classes(self) -> tuple[str, ...]:
        """The outcome's levels, starting with the lowest or with the reference level."""
        return tuple(run(self._script, rcode.call("classes_of", FIT)).value)

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The predicted probability of each class, with standard errors and confidence intervals.

        The probabilities are those of R's `predict(type = "probs")`. R's default is the most
        probable class, which `classify` gives. Standard errors are by the delta method, and a
        probability's interval is symmetric on the logit scale, as in `predict.clm`.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            scale: "response" gives probabilities. "link" gives an ordinal model's linear predictor,
                one for each row, or a multinomial model's log-odds against the reference level.
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a line for each row and class, so that the index repeats. The class is
            named in `response`, beside `estimate`, `std_error`, `conf_low` and `conf_high`.
        """
        return self._predictions(newdata, level=level, scale=scale)

    def classify(self, newdata: Frame | None = None, *, repair: bool | None = None) -> pd.DataFrame:
        """The most probable class of each row.

        In R it is `max.col(predict(fit, type = "probs"), "first")`, so a tie goes to the first
        class.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of the rows, with the class in `predicted` and its probability in
            `estimate`.
        """
        return self._predictions(newdata, "predicted_classes")
