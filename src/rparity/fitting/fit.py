"""The contract that every model meets. docs/development.md walks through it."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ClassVar, Literal, Self

import pandas as pd

from rparity.base.name_hints import for_attribute
from rparity.data import Frame
from rparity.errors import InputError, muted, warn
from rparity.fitting import stored
from rparity.fitting.capabilities import Capability, Declaration, Parameters
from rparity.fitting.contrasts import trend_notes
from rparity.fitting.design import DAT, FIT, Design, prepare
from rparity.fitting.handle import Handle
from rparity.fitting.intercepts import zero_means_notes
from rparity.fitting.recipe import Recipe
from rparity.fitting.sandwich_options import (
    Cluster,
    Lag,
    ModelBased,
    NeweyWest,
    Sandwich,
    Vcov,
    with_errors_repaired,
)
from rparity.fitting.wording import Diagnostic, Wording, WriteUp
from rparity.results import Computation
from rparity.results.description import description_after, facts_of, with_facts
from rparity.results.doubts import doubts_of, with_warnings
from rparity.results.printing import Captioned
from rparity.results.provenance import FrozenDict
from rparity.results.result import Result, Text, table
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run, run_ahead
from rparity.script import Code, rcode
from rparity.script.script import Fitting, Script

_USUAL_TABLE = rcode.call("model$coefficients", Code("fit"), level=0.95)
_WITHOUT_SANDWICH = " Results that take no `vcov`, such as predict() and drop1(), keep R's."


class Fit(Result):
    """A fitted model.

    Printing it shows the model and its coefficients. Its methods return tables as pandas
    DataFrames, and functions such as `anova`, `emmeans` and `model_table` take it as their first
    argument.
    """

    declaration: ClassVar[Declaration]
    _plain_table: ClassVar[str] = "summary_table"
    """For a plain script, the R `function(native, level)` that gives the coefficient table."""
    _has_cheap_table: ClassVar[bool] = False
    """Whether the coefficient table takes less time than another trip to R would."""
    _design: Design
    _recipe: Recipe

    @abstractmethod
    def _wording(self, options: Mapping[str, Any]) -> Wording:
        """`options` are those of `coefficients()`."""

    @abstractmethod
    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        """What its report checks, in order: names in `reporting.diagnostics`, or its own."""

    @staticmethod
    def _default_errors(design: Design) -> Sandwich:
        """Those of every table that can take a sandwich, and is asked for none."""
        return ModelBased()

    def _write_up(self) -> WriteUp:
        return WriteUp(self)

    def _lacks(self) -> Mapping[type[Capability], str]:
        """The declared capabilities that this one fit does not have, each with the reason."""
        return {}

    def _choices(self) -> Mapping[str, Any]:
        """Arguments that make a refit keep what this fit chose for itself."""
        return {}

    def _with_rows(self) -> "Fit":
        """The fit whose model frame underlies these coefficients: for a pooled fit, the first."""
        return self

    def _capabilities(self) -> Sequence[Capability]:
        return self.declaration.capabilities

    @abstractmethod
    def coefficients(self) -> pd.DataFrame:
        """The table of coefficients.

        Returns:
            A DataFrame with a row for each coefficient: its `term` and `estimate` and, where the
            model has them, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.
        """

    def glance(self, *, repair: bool | None = None) -> pd.DataFrame:
        """Summarize the whole fit, as the foot of R's `summary()` does.

        Args:
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A DataFrame of one row, or one for each quantile. The columns depend on the model: the
            numbers of rows used and dropped, measures of fit such as `r_squared` or `aic`, and the
            overall test of the predictors in `statistic`, `df` and `p_value`.

        Examples:
            >>> import rparity as rp
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> fit = rp.lm("mpg ~ wt + hp", cars)
            >>> fit.glance()[["n_obs", "r_squared", "aic"]].round(3)
               n_obs  r_squared      aic
            0     32      0.827  156.652
        """
        return self._glance(self._script)

    def _glance(self, script: Script, covariance: Code | None = None, **given: Any) -> pd.DataFrame:
        query = rcode.call("model$glance", FIT, DAT, covariance=covariance, **given)
        notes = self._glance_notes(is_wald=covariance is not None)
        return table(script, query, since=self._script, notes=notes)

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return zero_means_notes(self)

    def vcov(
        self: Annotated["Fit", Parameters],
        *,
        vcov: Vcov | None = None,
        cluster: Cluster | None = None,
        lag: Lag | None = None,
        prewhite: bool | None = None,
        df: Literal["satterthwaite", "kenward_roger"] | None = None,
        se: Literal["nid", "iid", "ker", "boot"] | None = None,
        data: Frame | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """The covariance matrix of the coefficients, as R's `vcov` gives it.

        It takes the same options as the fit's `coefficients()`, whose standard errors are the
        square roots of its diagonal.

        Args:
            vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or
                "driscoll_kraay".
            cluster: The name of a column, or several, for cluster-robust standard errors.
            lag: The number of lags for Newey-West or Driscoll-Kraay standard errors. By default R
                chooses it.
            prewhite: False omits the prewhitening of Newey-West standard errors, as Stata does.
            df: For `lmer`, the method for the degrees of freedom. "kenward_roger" also adjusts the
                covariance matrix.
            se: For `rq`, the method for the standard errors.
            data: The original table, needed only if the fit was pickled without a column that is
                named here.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A square DataFrame in the order of the coefficient table, with the names that
            `linear_hypothesis` uses. The entries of an aliased term are NaN, and so is the
            covariance between two quantiles.
        """
        asked = Sandwich(vcov, cluster, lag, prewhite)
        script = self.handle.parameters(asked, data, own={"df": df, "se": se})
        return table(script, "covariance_table(parameters)", since=self._script, is_square=True)

    def summary(self) -> str:
        """R's printed `summary()` of the model.

        Returns:
            The text, as R prints it.
        """
        self.handle.without_default()
        return self._summary()

    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Save the fit as a JSON file, which `load` reads.

        The file holds the arguments of the call, the coefficients, and the columns that were used,
        without the row labels. Rows outside the `subset` are stored as missing values. It holds no
        code.

        Args:
            path: The file to write. It may be new, or hold an earlier saved fit.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the file.
        """
        return stored.write(self, path, force=force)

    def _stored(self) -> stored.Contents:
        recipe = self._recipe
        return stored.Contents(recipe.function.__name__, recipe.arguments, self._design.source)

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            advice = "" if name.startswith("_") else for_attribute(name, dir(self), of_fit=True)
            raise AttributeError(f"This fit has no {name!r}. {advice}".strip())

    @property
    def formula(self) -> str:
        """The model's formula, as text."""
        return str(self._design.formula.text)

    @property
    def doubts(self) -> tuple[str, ...]:
        """Any cautions about the fit, such as non-convergence. Its write-ups repeat them."""
        return tuple(doubt.text for doubt in doubts_of(self._script))

    @property
    def handle(self) -> Handle[Self]:
        """The interface for rparity's own analyses. It may change between releases."""
        return Handle(self)

    @classmethod
    def _prepare(cls, recipe: Recipe, formula: str, data: Frame, **options: Any) -> Design:
        """With the arguments that every model shares. `options` go to `prepare`."""
        shared = ("weights", "contrasts", "subset", "repair")
        options |= {name: recipe.arguments.get(name) for name in shared}
        return prepare(formula, data, grammar=cls.declaration.grammar, **options)

    @classmethod
    def _estimate(
        cls,
        recipe: Recipe,
        design: Design,
        call: Code,
        *,
        lines: Sequence[str] | None = None,
        plain: Sequence[str] | None = None,
        describe: str = "model$describe",
        draws: str = "",
        facts: Mapping[str, Any] = {},
    ) -> Self:
        """Fit the package's `call` by the record's `fit`, which checks and may repair it.

        The seed is set first if the model's function has one. A model may bind `fit` by other
        `lines`. In an unrepaired script `fit` is the package's own object, which `plain` may bind.
        """
        declared, seed = cls.declaration, recipe.arguments.get("seed")
        is_fast = bool(recipe.arguments.get("fast"))
        record = declared.fast_record if is_fast else None
        bind = rcode.assign("model", Code(record or declared.record))
        if lines is None:
            lines = [fitting_line(call, seed)]
        seeding = [] if seed is None else [rcode.call("set.seed", seed)]
        plain = (*design.setup(), bind, *(plain or [*seeding, rcode.assign("fit", call)]))
        fitting = Fitting(() if record else plain, declared.by_optimizer)
        script = design.script(bind, *lines, call=call, fitting=fitting, draws=draws)
        describing, errors = rcode.call(describe, FIT, DAT), cls._default_errors(design)
        if errors.is_asked:
            design = with_errors_repaired(design, _WITHOUT_SANDWICH)
            describing = rcode.call("without_warning", "weights are not whole", describing)
        query = f"with_doubts({describing})"
        with design.diagnosing():
            if cls._has_cheap_table:
                told, warnings = run_ahead(script, query, _USUAL_TABLE)
            else:
                told, warnings = run(script, query)
        found, noted = told["value"], set(told["notes"])
        contrasts = FrozenDict(single_values(found["contrasts"]))
        chosen: Any = design.arguments.get("contrasts") or ()
        own = (*design.notes, *trend_notes(contrasts, chosen, design.frame))
        notes = (*own, *(warning for warning in warnings if warning in noted))
        provenance = design.provenance(
            found["dropped"],
            seed=seed,
            reference_levels=FrozenDict(single_values(found["references"])),
            contrasts=contrasts,
        )
        offsets = (
            v.text[len("offset(") : -1]
            for v in design.formula.tree.predictors
            if v.function == "offset"
        )
        with_facts(script, **provenance.facts(), offsets=tuple(offsets), is_fast=is_fast)
        _record_facts(script, {**single_values(found.get("facts", {})), **facts})
        of_score = description_after(errors.after(script, design.source)[0]).warnings_of_balancing()
        script = with_warnings(script, (*notes, *of_score), told["doubts"])
        fit = cls(script, (*own, *warnings, *of_score), provenance, design, recipe)
        warn(fit.warnings)
        return fit

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        """For the coefficients: the query, and the one after the plain lines, if there is one."""
        plain = self._plain_table and rcode.call(self._plain_table, FIT, level, **arguments)
        return rcode.call("model$coefficients", FIT, level=level, **arguments), plain

    def _main(self) -> Computation:
        query, plain = self._queries(0.95)
        script, covariance = self.handle.sandwich(Sandwich(), None)
        if covariance is not None:
            query, plain = rcode.call("by_covariance", query, covariance, 0.95), ""
        return Computation(script, query, is_coefficients=True, plain=(plain,) * bool(plain))

    def _coefficients(
        self,
        level: float,
        exponentiate: bool = False,
        standardize: bool = False,
        interval: str = "wald",
        sandwich: tuple[Script, Code | None] | None = None,
        df: float | None = None,
        **arguments: Any,
    ) -> pd.DataFrame:
        """`sandwich` comes from the handle. `arguments` go to the record's `coefficients`."""
        script, covariance = sandwich or (self._script, None)
        if covariance is not None and interval == "profile":
            raise InputError('interval="profile" uses the likelihood, not `vcov` or `cluster`.')
        if df is not None and interval == "profile":
            raise InputError('interval="profile" uses the likelihood, not `df`.')
        query, plain = self._queries(level, **arguments)
        if standardize:
            script, query = self._standardized(script), rcode.call("in_own_names", query, FIT)
        others = {}
        if isinstance(covariance, NeweyWest):
            name, other = covariance.other
            others[name] = rcode.call("by_covariance", query, other, level)
        if covariance is not None:
            query = rcode.call("by_covariance", query, covariance, level)
        if df is not None:
            query, plain = rcode.call("by_df", query, df, level), ""
        if profile := interval == "profile" and self._wording({"interval": interval}).is_profiled:
            query = rcode.call("with_profile_limits", query, FIT, level)
        wording = self._wording({}) if exponentiate else None
        ratios = wording.ratios_in_words() if wording else None
        estimate = "exponentiated " * exponentiate + "standardized " * standardize + "coefficient"
        is_profiled = profile or arguments.get("method") == "profile"
        return table(
            script,
            query,
            since=self._script,
            notes=wording.no_ratios if wording else (),
            level=level,
            method=ratios,
            estimate=ratios.replace("ratios", "ratio") if ratios else estimate,
            exponentiate=exponentiate,
            is_coefficients=True,
            plain=plain if script is self._script and not profile else "",
            others=others,
            interval="profile likelihood" if is_profiled else "Wald",
        )

    def _standardized(self, script: Script) -> Script:
        return script.then("fit <- standardized_fit(fit)")

    def _summary(self, *arguments: object, **named: object) -> Text:
        query = rcode.call("model$summary", FIT, *arguments, **named)
        text, warnings = run(self._script, query, since=self._script)
        warn(message for message in warnings if message not in self.warnings)
        return Text(text[0])

    def _with_defaults(self, options: Mapping[str, Any]) -> Self:
        return self

    def _cautions(self) -> tuple[str, ...]:
        cautions = description_after(self._main().script).cautions()
        of_weights = (f"{c.text.capitalize()}." for c in cautions if c.kind == "weights")
        is_said = any("not whole numbers" in warning for warning in self.warnings)
        return self.warnings if is_said else (*self.warnings, *of_weights)

    def _under(self, repair: bool) -> Self:
        """The same model, fitted with this `repair`. Only its new warnings are raised."""
        if repair == self._design.repair:
            return self
        arguments = self._recipe.arguments | {"repair": repair}
        arguments.pop("fast", None)  # R's own numbers are those of its default call.
        with muted():
            other: Self = self._recipe.function(self.formula, self._design.source, **arguments)
        warn(message for message in other.warnings if message not in self.warnings)
        return other

    def _heading(self, options: Mapping[str, Any] = {}) -> list[str]:
        """`options` are those of the coefficient table that stands under it."""
        described, wording = description_after(self._script), self._wording(options)
        title, own = f"{wording.title}: {self.formula}", list(map(str, wording.facts))
        if self.handle.errors().is_asked:
            errors = description_after(self._main().script).errors_in_words()
            own.append(f"Standard errors: {errors}")
        return [title, described.sample_in_words(), *described.coding_lines(), *own]

    def _printed(self) -> list[Captioned]:
        """As R's `summary()`: the coefficients, any ratios, and the family's own tables."""
        with muted():
            tables = [("", self._main_table().drop(columns="n_clusters", errors="ignore"))]
            if (ratios := self._wording({}).ratios_in_words()) and self._design.timing:
                shown = self.coefficients(**{"exponentiate": True})  # noqa: PIE804
                is_slope = shown["term"].ne("(Intercept)") & (shown.get("component") != "scale")
                shown = shown.loc[is_slope, ["term", "estimate", "conf_low", "conf_high"]]
                tables += [(ratios.capitalize(), shown)] * bool(len(shown))
            for own in self._write_up().tables():
                tables += [(own.caption, own.table)] * bool(len(own.table))
        return tables


def fitting_line(call: Code, seed: int | None = None) -> str:
    """The R line that binds `fit` to the record's checked fit of a package's `call`."""
    return rcode.assign("fit", rcode.call("fit_model", rcode.call("quote", call), seed=seed))


def _record_facts(script: Script, from_r: dict[str, Any]) -> None:
    if "n_cases" in from_r:
        from_r["n_cases"] = int(from_r["n_cases"])
        from_r["row_is"] = facts_of(script).get("row_is", "case").replace("case", "count")
    with_facts(script, **from_r)
