"""The one way in which other modules reach a fit."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Any, Generic, TypeVar

import numpy as np
import pandas as pd

import rparity
from rparity.base.checks import check_call, describe
from rparity.data import Snapshot
from rparity.data.source import Frame, Rows, Source
from rparity.errors import InputError, warn
from rparity.fitting.capabilities import Capability, Covariance
from rparity.fitting.contrasts import trend_notes
from rparity.fitting.design import DAT, FIT, NEWDATA
from rparity.fitting.sandwich_options import ModelBased, Sandwich, SandwichCode
from rparity.fitting.stored import Contents
from rparity.fitting.wording import Diagnostic, Wording, WriteUp
from rparity.results import description_of
from rparity.runtime.jobs import run
from rparity.script import Script, rcode
from rparity.script.definitions import record

if TYPE_CHECKING:
    from rparity.fitting.fit import Fit

_Fit = TypeVar("_Fit", bound="Fit")
_Capability = TypeVar("_Capability", bound=Capability)
NONE_ASKED = Sandwich()


class Handle(Generic[_Fit]):
    """`script` binds `fit`, its data `dat` and its record `model`. `arguments` are the caller's."""

    def __init__(self, fit: _Fit) -> None:
        self._fit, self.script, self.design = fit, fit._script, fit._design
        self.arguments = fit._recipe.arguments

    def wording(self, options: Mapping[str, Any] = {}) -> Wording:
        """`options` are those of the fit's `coefficients()`."""
        return self._fit._wording(self.with_errors(options))

    def trend_notes(self) -> list[str]:
        """Its warning of polynomial contrasts, for a caller that shows none of those trends."""
        chosen: Any = self.design.arguments.get("contrasts") or ()
        return trend_notes(self._fit.provenance.contrasts, chosen, self.design.frame)

    @property
    def title(self) -> str:
        return self.wording().title

    def diagnostics(self) -> Sequence[str | Diagnostic]:
        return self._fit._diagnostics()

    def write_up(self) -> WriteUp:
        return self._fit._write_up()

    def variables(self) -> list[dict[str, Any]]:
        """R's `variable_facts` of the predictors."""
        found = run(self._fit._with_rows()._script, "variable_facts(fit)").value
        return [dict(each) for each in found]

    def with_rows(self) -> "Fit":
        """For a pooled fit, that of the first imputation."""
        return self._fit._with_rows()

    def stored(self) -> Contents:
        return self._fit._stored()

    def has(self, capability: type[Capability]) -> bool:
        return capability.holds(self._fit)

    def terms_of(self, capability: type[_Capability]) -> _Capability:
        """How the model declared a capability that the fit is known to have."""
        return next(c for c in self._fit._capabilities() if isinstance(c, capability))

    def table(self, query: str, index: "pd.Index[Any] | None" = None, **facts: Any) -> pd.DataFrame:
        """As `results.result.table`, after the fit's script."""
        return self._fit._table(query, index, **facts)

    def own_table(self) -> str:
        """The query for its coefficients, without any sandwich."""
        return self._fit._queries(0.95)[0]

    def used_rows(self) -> Rows:
        dropped = np.array(self._fit.provenance.rows_dropped, dtype=np.int64)
        return np.delete(np.arange(self.design.frame.n_rows), dropped)

    def with_columns(self, data: Frame | None) -> _Fit:
        """The same fit, able to reach the other columns of `data`."""
        if data is None:
            return self._fit
        source = self.design.source.with_columns_of(data)
        return replace(self._fit, _design=replace(self.design, source=source))

    def with_defaults(self, options: Mapping[str, Any]) -> _Fit:
        """The same fit, whose other tables follow these `options` of `coefficients()`."""
        return self._fit._with_defaults(options)

    def under(self, repair: bool) -> _Fit:
        """The same model, fitted with this `repair`."""
        return self._fit._under(repair)

    def refit(self, formula: str, *, hold: bool = True, rows: Rows | None = None) -> _Fit:
        """Another formula with the same options, on these `rows`, or on its own to `hold` them."""
        source = self.design.source.for_refit(self.used_rows() if hold and rows is None else rows)
        # Starting values belong to one formula.
        arguments = {k: v for k, v in self.arguments.items() if k != "start"}
        arguments |= self._fit._choices()
        refitted: _Fit = self._fit._recipe.function(formula, source, **arguments)
        return refitted

    def with_new_data(
        self,
        new: Source,
        *,
        outcome: bool = False,
        groups: bool = False,
        vectors: Mapping[str, Snapshot] | None = None,
    ) -> Script:
        """The script that binds `newdata`, and `ready`: the fit made ready to predict it."""
        design = self.design
        names = design.formula.columns if outcome else design.formula.predictor_columns()
        names = [*names, *design.formula.group_columns()] if groups else names
        inputs = {"newdata": design.conform(new, names), **(vectors or {})}
        recoding = design.recode("newdata") if outcome else []
        ready = rcode.assign("ready", rcode.call("model$ready", FIT, DAT, NEWDATA))
        return self.script.then(*recoding, ready, inputs=inputs)

    def errors(self, asked: Sandwich = NONE_ASKED) -> Sandwich:
        """Those that were `asked` for, or else the fit's default ones."""
        is_chosen = asked.is_asked or isinstance(asked, ModelBased)
        return asked if is_chosen else self._fit._default_errors(self.design)

    def with_errors(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The `options` of `coefficients()`, with any sandwich that they get by default."""
        errors = self.errors(Sandwich(*map(options.get, Sandwich._fields)))
        return {**options, **{name: value for name, value in errors._asdict().items() if value}}

    def without_default(self, asked: Sandwich = NONE_ASKED) -> Sandwich:
        """For a table that can take no sandwich. It warns if the fit's others have one."""
        if asked.is_asked:
            return asked
        if self.errors().is_asked:
            warn(description_of(self._fit).warnings_of_errors())
        return ModelBased()

    def covariance(self, asked: Sandwich, data: Frame | None) -> tuple[Script, SandwichCode | None]:
        """For a follow-up: the script whose `fit` has this covariance, and R text for it if any."""
        if asked.is_asked and not self.has(Covariance):
            wanted, given = map(describe, [Annotated[rparity.Fit, Covariance], type(self._fit)])
            raise InputError(f"Here `vcov`, `cluster` and `lag` are for {wanted}, not {given}.")
        return self.sandwich(asked, data)

    def sandwich(self, asked: Sandwich, data: Frame | None) -> tuple[Script, SandwichCode | None]:
        """The same for a model's own method, whose signature says what it takes."""
        asked = self.errors(asked)
        if asked.is_asked and "sandwich" not in record(self._fit.declaration.record):
            raise InputError(f"R has no sandwich covariance for this fit. {self.wording().reading}")
        return asked.after(self.script, self.with_columns(data)._design.source)

    def parameters(
        self,
        asked: Sandwich,
        data: Frame | None,
        df: float | None = None,
        own: Mapping[str, Any] = {},
    ) -> Script:
        """The script that binds `parameters`, under any options that `coefficients()` takes."""
        own = {name: value for name, value in own.items() if value is not None}
        given = {name: value for name, value in asked._asdict().items() if value is not None} | own
        method = type(self._fit).coefficients
        for name in given.keys() - inspect.signature(method).parameters.keys():
            raise InputError(f"`{name}` does not apply to {describe(type(self._fit))}.")
        check_call(method, self._fit, **given)
        script, covariance = self.with_defaults(own).handle.sandwich(asked, data)
        call = rcode.call("fit_parameters", FIT, covariance=covariance, df=df)
        return script.then(rcode.assign("parameters", call))
