"""The estimates of a model for each term alone, to be reported as those of one model."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import pandas as pd

from rparity.fitting import Fit
from rparity.fitting.phrases import as_sentence
from rparity.fitting.wording import WriteUp
from rparity.many.univariable import ALONE, Univariable
from rparity.reporting.curve_terms import Curve, curves_among
from rparity.reporting.estimates import Estimates
from rparity.reporting.presented import named_fits
from rparity.reporting.terms import Terms
from rparity.results import description_of

Reported: TypeAlias = Fit | Univariable
Models: TypeAlias = Reported | Sequence[Reported] | Mapping[str, Reported]
_SIZES = ("n_obs", "n_cases", "n_events", "n_imputations", "n_strata", "n_clusters")


class CrudeEstimates(Estimates):
    """The adjusted `fit` gives the names of the terms and the size of the sample."""

    is_one_model = False

    def __init__(
        self, crude: Univariable, options: Mapping[str, Any], labels: Mapping[str, str] = {}
    ) -> None:
        self._parts = [(Estimates(part.fit, options, labels), part.rows) for part in crude._parts]
        vars(self).update(vars(self._parts[0][0]), fit=crude._fit)
        self.terms = Terms(crude._fit, labels)
        self.table = crude._stacked([part.table for part, _ in self._parts])
        if self.ratios is not None:
            self.ratios = crude._stacked([part.ratios for part, _ in self._parts])  # type: ignore[misc]
        self.description = description_of(self.table).with_labels(self.terms.described.labels)
        self.doubts = self.description.cautions()
        self.has_failed = any(doubt.failed for doubt in self.doubts)
        self.curves = curves_among(self.table.to_dict("records"), self.terms)
        self.write_up = WriteUp(self.fit)
        reading = f"{as_sentence(ALONE)} {self.wording.reading}".strip()
        self.wording = replace(self.wording, reading=reading)

    def glance(self) -> pd.DataFrame:
        return super().glance().filter(_SIZES).head(1)

    def meaningful(self) -> list[bool]:
        return [
            own[row] for part, rows in self._parts for own in [part.meaningful()] for row in rows
        ]

    def test_of(self, curve: Curve) -> pd.DataFrame | None:
        place = [(part, row) for part, rows in self._parts for row in rows]
        part = place[curve.rows[0]][0]
        return part.test_of(curve._replace(rows=[place[at][1] for at in curve.rows]))


def estimates_of(
    model: Reported, options: Mapping[str, Any], labels: Mapping[str, str] = {}
) -> Estimates:
    if isinstance(model, Univariable):
        return CrudeEstimates(model, options, labels)
    return Estimates(model, options, labels)


def named_models(models: Models) -> Mapping[str, Reported]:
    given: Any = [models] if isinstance(models, Univariable) else models
    return named_fits(given)
