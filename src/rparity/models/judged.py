"""Fits whose optimizer's answer is judged by the exact derivatives, and mended if it is wrong."""

from typing import ClassVar, Self

import pandas as pd

from rparity import rcode
from rparity.design import DAT, Design
from rparity.fit import FIT, LikelihoodFit, NestableFit, Recipe, new_source
from rparity.rcode import Code
from rparity.results import table
from rparity.source import Frame
from rparity.standalone import Computation


class JudgedFit(LikelihoodFit, NestableFit):
    """A fit of a discrete outcome, made in R by `fitted_by`."""

    _r_prefix: ClassVar[str]
    """The R functions are `describe_<prefix>`, `<prefix>_coefficients`, `_glance`, `_augment`."""

    @classmethod
    def _judged(cls, recipe: Recipe, design: Design, fitter: str, call: Code) -> Self:
        repair = recipe.arguments["repair"]
        fitted = rcode.call("fitted_by", Code(fitter), rcode.call("quote", call), repair=repair)
        lines = [rcode.assign("fit", fitted)]
        return cls._estimate(recipe, design, lines, f"describe_{cls._r_prefix}")

    def _is_discrete(self) -> bool:
        return True

    def _main(self) -> Computation:
        query = rcode.call(f"{self._r_prefix}_coefficients", FIT, level=0.95)
        return Computation(self._script, query)

    def _ratio_notes(self) -> tuple[str, ...]:
        return ()

    def _coefficients(
        self, exponentiate: bool, standardize: bool, **arguments: object
    ) -> pd.DataFrame:
        query = rcode.call(f"{self._r_prefix}_coefficients", FIT, **arguments)
        if standardize:
            query = rcode.call("on_z_scores", FIT, Code(f"function(fit) {query}"))
        if not exponentiate:
            return self._table(query)
        query = rcode.call("exponentiated", query)
        return table(self._script, query, since=self._script, notes=self._ratio_notes())

    def glance(self) -> pd.DataFrame:
        """One row on the fit, against the model with only its intercepts and offsets."""
        return self._table(rcode.call(f"{self._r_prefix}_glance", FIT, DAT))

    def augment(self) -> pd.DataFrame:
        """Observed and fitted values, on the data's index, with gaps for the rows not used."""
        return self._row_table(rcode.call(f"{self._r_prefix}_augment", FIT, DAT))

    def _long_predictions(
        self, function: str, newdata: Frame | None, **arguments: object
    ) -> pd.DataFrame:
        """As `_predictions`, for a table with the same number of lines for every row."""
        new = new_source(newdata)
        if new is None:
            script, given, index = self._script, (FIT, DAT), self._design.source.index
        else:
            script, index = self._with_new_data(new), new.index
            given = (Code("ready"), DAT, Code("newdata"))  # type: ignore[assignment]
        predicted = table(script, rcode.call(function, *given, **arguments), since=self._script)
        predicted.index = index.repeat(len(predicted) // len(index))
        return predicted
