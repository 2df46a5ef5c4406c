"""An exposure's effect within subgroups, and the tests of its interactions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.terms.anova import Test, TestedFit, anova, drop1
from rparity.base.checks import Proportion, as_list, checked
from rparity.base.numbers import count, counted, enumerated
from rparity.data import Column, Frame, Snapshot, label
from rparity.data.source import Rows
from rparity.errors import DataError, InputError, Note, RError, require_known, warn
from rparity.fitting import FIT, Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Vcov
from rparity.formula import Variable
from rparity.formula.syntax import Node
from rparity.formula.terms import (
    Term,
    column_variable,
    columns_of,
    equations_of,
    is_structural,
    with_terms,
)
from rparity.many.pooled import imputed_columns
from rparity.many.stacking import Cell, Line, cells, stacked, warnings_of_part
from rparity.many.univariable import rows_made_of
from rparity.reporting.curve_terms import Curve, joint_test
from rparity.reporting.estimates import Estimates, require_options
from rparity.reporting.terms import Terms
from rparity.results import Description, description_of, table
from rparity.results.doubts import doubts_named
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

OVERALL = "(all)"
_KEYS = ["component", "response", "term"]
_COUNTS = ["n_obs", "n_cases", "n_events"]
_MOST_LEVELS, _MOST_NUMBERS = 50, 10
_TESTS = {"LR": "likelihood-ratio", "Rao": "score", "Wald": "Wald", "F": "F"}


@checked
def subgroups(
    fit: TestedFit,
    exposure: str,
    by: str | Sequence[str],
    *,
    test: Test | None = None,
    overall: bool = False,
    level: Proportion = 0.95,
    exponentiate: bool = False,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Estimate an exposure's effect within subgroups, and test whether it differs between them.

    The model is fitted again to each subgroup's rows, with its own options and without the terms
    that are constant there. A survey's subgroups are domains of its design. Each variable's test is
    of its interaction with the exposure, in one model of all the rows that have the variable. A
    subgroup whose effect cannot be estimated has missing values, with a warning.

    Args:
        fit: The model of all rows, with the exposure in one term and in no interaction. It may be
            pooled, or of a survey.
        exposure: The name of the exposure's column.
        by: The names of the columns whose levels are subgroups, in the model or not. A numeric one
            may have up to 10 values. For a pooled fit they may not have been imputed.
        test: The test of each interaction, as in `anova`. By default, the model's usual one.
        overall: Whether to begin with the estimate from all rows, under the variable "(all)".
        level: The confidence level of the intervals.
        exponentiate: Whether to exponentiate the estimates and their confidence limits, as for odds
            ratios or hazard ratios.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3". The tests are then Wald tests.
        cluster: The name of a column, or several, for cluster-robust standard errors.
        df: The degrees of freedom of every test and interval, such as those of a survey's design.
            The interactions then have Wald tests.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `variable`, `level` and coefficient of the exposure. It has
        `n_obs`, `n_events` for a binary or survival outcome, the columns of `coefficients()`, and
        the variable's `p_interaction`. `plot_subgroups` draws it.

    In R:
        `update(fit, . ~ . - g, subset = g == level)` for each level, and
        `anova(update(fit, . ~ . + g), update(fit, . ~ . + g + exposure:g))`.

    Examples:
        >>> import rparity as rp
        >>> teeth = rp.datasets.load("datasets::ToothGrowth")
        >>> found = rp.subgroups(rp.lm("len ~ dose", teeth), "dose", by="supp")
        >>> found[["level", "n_obs", "estimate", "p_interaction"]].round(3)
          level  n_obs  estimate  p_interaction
        0    OJ     30     7.811          0.025
        1    VC     30    11.716          0.025
    """
    fit, names = fit.handle.with_columns(data), as_list(by)
    if not names or len({*names, exposure}) <= len(names):
        raise InputError("`by` must name one column or more, each once, and not the exposure.")
    errors = {name: value for name, value in {"vcov": vcov, "cluster": cluster}.items() if value}
    if df and test not in (None, "Wald", "F"):
        raise InputError("`df` is for Wald tests. Leave it or `test` out.")
    given = {"level": level, **errors, "exponentiate": exponentiate, "df": df}
    options = {name: value for name, value in given.items() if value}
    require_options(fit, options)
    analysis = _Analysis(fit, exposure, options, errors, test)
    columns = [analysis.column(name) for name in names]
    lines = list(analysis.of_all_rows()) if overall else []
    lines += (line for column in columns for line in analysis.of_variable(column))
    counts = [name for name in _COUNTS if name in lines[0]]
    shown = ["variable", "level", *counts, *analysis.whole, "p_interaction"]
    return stacked(lines, shown, analysis.description(names, overall), analysis.warnings)


@dataclass
class _Analysis:
    """It gathers the `warnings`, the kinds of `doubts` and the names of the `tests` of its fits."""

    fit: Fit
    exposure: str
    options: dict[str, Any]
    errors: dict[str, Any]
    test: Test | None
    warnings: list[str] = field(default_factory=list)
    doubts: set[str] = field(default_factory=set)
    tests: dict[str, None] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.design, self.used = self.fit.handle.design, self.fit.handle.used_rows()
        self.source = self.design.source.for_refit(None)  # The fit's pickle is to gain no column.
        self.equations, self.imputed = equations_of(self.design.formula), imputed_columns(self.fit)
        self.term, self.names = self._exposure_term(), Terms(self.fit)
        with warnings_of_part("", self.warnings, ()):
            self.whole = self.fit.coefficients(**self.options)
        self.known = [*self.fit.warnings, *self.warnings]
        if "tau" in self.whole and self.whole["tau"].nunique() > 1:
            raise InputError("Give a fit of one quantile at a time.")
        self.rows = rows_made_of(columns_of(self.term), self.whole, self.names)
        if "component" in self.whole and not self.design.formula.tree.grammar.two_parts:
            parts = self.whole["component"]  # The interaction is in the main equation alone.
            self.rows = [row for row in self.rows if parts[row] == parts[self.rows[0]]]
        self.variable = self.names.parts(self.whole["term"][self.rows[0]])[0].variable

    def _exposure_term(self) -> Term:
        effects = {t for terms in self.equations for t in terms if not is_structural(t)}
        known = sorted({name for term in effects for name in columns_of(term)})
        require_known([self.exposure], known, "`exposure` is", ", which is in no term of the model")
        term, *others = (term for term in effects if self.exposure in columns_of(term))
        is_curve = any(call.endswith(("ns", "bs", "poly")) for call in term[0].calls)
        if others or term[1:] or is_curve or self.design.formula.tree.is_special(term[0]):
            raise InputError(
                f"{self.exposure!r} is in an interaction, a curve or several terms, so no "
                "coefficient is its effect. Give a model that has it in one plain term."
            )
        return term

    def column(self, name: str) -> Column:
        column = self.source.column(name, "by")
        if name in self.design.formula.response.symbols:
            raise InputError(f"{name!r} is a part of the outcome, and cannot define subgroups.")
        if name in self.imputed:
            raise DataError(
                f"{name!r} was imputed, so its subgroups differ between the imputations. For its "
                "observed values, give mice() a copy of the column, and name that in `exclude`."
            )
        n = len(np.unique(column.values[self._rows_with(column)]))
        if not 2 <= n <= (_MOST_LEVELS if column.coded else _MOST_NUMBERS):
            raise DataError(
                f"{name!r} has {counted(n, 'value')} in the fit's rows. Subgroups need from 2 to "
                f"{_MOST_LEVELS} levels, or up to {_MOST_NUMBERS} numbers. Group it with pd.cut()."
            )
        return column

    def _rows_with(self, column: Column) -> Rows:
        return self.used[~column.missing()[self.used]]

    def _sizes(self, column: Column) -> pd.DataFrame:
        described, script = description_of(self.fit), self.fit.handle.with_rows().handle.script
        has_events = described.is_time or bool(described.event and not described.censoring)
        response = self.design.formula.response
        if outcome := self.design.frame.by_name.get(response.name or ""):
            has_events |= bool(np.isin(outcome.values[self.used], (0, 1)).all())
        has_events |= response.function == "cbind"
        has_events &= self.imputed.isdisjoint(response.symbols)
        query = rcode.call("subgroup_sizes", FIT, Code("groups"), has_events)
        return table(script.then(inputs={"groups": Snapshot.vector(column)}), query, since=script)

    def of_all_rows(self) -> Iterator[Line]:
        sizes = self._sizes(Column(OVERALL, "number", np.ones(len(self.source))))
        counts = cells(sizes, 0, sizes.columns.intersection(_COUNTS))
        return ({"variable": OVERALL} | counts | cells(self.whole, row) for row in self.rows)

    def of_variable(self, column: Column) -> Iterator[Line]:
        name, rows, sizes = column.name, self._rows_with(column), self._sizes(column)
        if missing := len(self.used) - len(rows):
            self.warnings.append(
                Note.of(f"{name!r} is missing in {counted(missing, 'row')}, left out of its part.")
            )
        tested: Line = {}
        with self._attempt(f"For the interaction with {name}: ", "test", (DataError, RError)):
            tested = {"p_interaction": self._interaction(column, rows)}
        for at, (level, first) in enumerate(zip(sizes["level"], sizes["row"], strict=True)):
            found: dict[tuple[Any, ...], Line] = {}
            with self._attempt(f"Where {name} = {level}: ", "estimate", (InputError, RError)):
                found = self._within(rows[column.values[rows] == column.values[first - 1]], name)
            start = {"variable": name} | cells(sizes, at, sizes.columns.drop("row")) | tested
            for row in self.rows:
                keys = cells(self.whole, row, self.whole.columns.intersection(_KEYS))
                yield start | keys | found.get(_key(self.whole, row), {})

    @contextmanager
    def _attempt(self, prefix: str, what: str, failures: Any) -> Iterator[None]:
        with warnings_of_part(prefix, self.warnings, self.known):
            try:
                yield
            except failures as error:
                warn([f"There is no {what}. {error.brief}"])

    def _refit(self, formula: str, rows: Rows) -> Fit:
        fit = self.fit.handle.refit(formula, rows=rows)
        self.known += fit.handle.trend_notes()  # Those of the exposure are the whole fit's.
        return fit

    def _within(self, rows: Rows, name: str) -> dict[tuple[Any, ...], Line]:
        values = {c.name: c.values for c in self.design.frame.columns}
        constant = {name} | {
            n for n, v in values.items() if n not in self.imputed and (v[rows] == v[rows[0]]).all()
        }
        if columns_of(self.term) <= constant:
            raise DataError(f"{self.exposure!r} has one value there.")

        def varying_part(term: Term) -> Term:
            is_kept = is_structural(term)
            return tuple(v for v in term if is_kept or not constant.issuperset(v.symbols))

        formula = with_terms(self.design.formula, (map(varying_part, t) for t in self.equations))
        fit = self._refit(formula, rows)
        found = fit.coefficients(**self.options)
        own = rows_made_of(columns_of(self.term), found, self.names)
        described = description_of(found)
        references = self._references(described)
        is_whole = self.variable.name in references or len(own) >= len(self.rows)
        if references != self._references(description_of(self.fit)) or not is_whole:
            raise DataError("It lacks a level against which the effect is defined.")
        doubts = doubts_named(described.doubts)
        if self.design.repair and any(doubt.failed for doubt in doubts):
            is_sound = Estimates(fit, {}).meaningful()
            doubts = [doubt for doubt in doubts if not doubt.failed]
            if len(own) > len(own := [row for row in own if is_sound[row]]):
                warn(["The fit failed, so the exposure's estimate is left missing."])
        if found["estimate"].notna().to_numpy()[own].any():
            self.doubts.update(doubt.kind for doubt in doubts)
        return {_key(found, row): cells(found, row) for row in own}

    def _references(self, described: Description) -> dict[str, str]:
        """Of the exposure, and of an outcome with several classes."""
        own = (self.variable.name, described.outcome)
        return {name: level for name, level in described.references.items() if name in own}

    def _as_factor(self, column: Column, rows: Rows) -> Variable:
        """Strata of it are its main effect already."""
        variable = column_variable(column.name)
        for own in self.design.formula.tree.predictors:
            if own.function in ("strata", "factor") and own.nodes[1:] == variable.nodes:
                return own
        if column.coded or len(np.unique(column.values[rows])) == 2:
            return variable
        return Variable((Node("call", "factor", "", 1), *variable.nodes))

    def _interaction(self, column: Column, rows: Rows) -> Cell:
        factor, handle = self._as_factor(column, rows), self.fit.handle

        def with_added(*added: Term) -> Fit:
            equations = (
                [t for t in terms if is_kept(t)] + list(added) if self.term in terms else terms
                for terms in self.equations
            )
            return self._refit(with_terms(self.design.formula, equations), rows)

        def is_kept(term: Term) -> bool:
            return term == (factor,) or columns_of(term) != {column.name} or is_structural(term)

        larger = with_added((factor,), (*self.term, factor))
        offered = handle.terms_of(can.TermTests).tests
        is_robust = description_of(self.whole).errors != "model"
        test = self.test or ("Wald" if is_robust and "Wald" in offered[1:] else None)
        if "df" in self.options:
            found, row, test = self._on_stated_df(larger, column), 0, "Wald"
        elif (test or offered[0]) in ("LR", "Rao"):
            found = anova(with_added((factor,)), larger, test=test, **self.errors)
            row = len(found) - 1
        else:
            of_terms: Any = anova if isinstance(larger, FitWithRows) else drop1
            found = of_terms(larger, test=test, **self.errors)
            labels = found["term"].tolist()
            query = rcode.call("match_terms", f"{self.term[0].text}:{factor.text}", labels)
            row = int(run(None, query).value[0]) - 1
        described = description_of(found)
        failed = [doubt for doubt in doubts_named(described.doubts) if doubt.failed]
        self.doubts.update({*described.doubts} - {doubt.kind for doubt in failed})
        name = test or ("F" if described.statistic == "F" else offered[0])
        is_wald = described.errors != "model" and (test != "LR" or bool(self.errors))
        name = "Wald" if is_wald or described.n_imputations else name
        # Under separation a likelihood still has its supremum, but a Wald test means nothing.
        if self.design.repair and any(d.kind != "separation" or name != "LR" for d in failed):
            raise DataError(f"With the interaction, {failed[0].text}.")
        if np.isnan(found["p_value"].iloc[row]):
            raise DataError("The model with the interaction leaves it no degrees of freedom.")
        self.tests[_TESTS[name]] = None
        return Cell(found, row, "p_value")

    def _on_stated_df(self, larger: Fit, column: Column) -> pd.DataFrame:
        found = larger.coefficients(**self.options)
        rows = rows_made_of(columns_of(self.term) | {column.name}, found, Terms(larger))
        test = joint_test(larger, found, Curve("interaction", rows, None, True), self.options)
        if test is None:
            raise DataError("The interaction has no estimate with a standard error.")
        return test

    def description(self, by: Sequence[str], overall: bool) -> Description:
        whole = description_of(self.whole)
        others = [n for n in self.design.formula.effect_columns() if n not in columns_of(self.term)]
        if not (overall or by[1:]):  # No fit has the variable.
            others = [name for name in others if name not in by]
        labels = {n: text for n, text in self.source.labels.items() if n in self.source.used}
        method = "each subgroup has a fit of its own"
        method += f", adjusted for {enumerated(list(map(whole.label, others)), 30)}" * bool(others)
        method += " (but not for the variable that defines it)" * bool({*others} & {*by})
        method += f", pooled over {whole.n_imputations} imputations" * bool(whole.n_imputations)
        method += f"; the interactions have {' or '.join(self.tests)} tests" * bool(self.tests)
        if df := self.options.get("df"):
            method += f"; tests and intervals have {count(df)} degrees of freedom"
        references = self._references(whole)
        if self.variable.pair:
            references[self.variable.name] = label(self.variable.pair[0])
        return replace(
            whole.with_labels(labels),
            method=method,
            references=references,
            codings={n: coding for n, coding in whole.codings.items() if n == self.variable.name},
            doubts=tuple(doubt.kind for doubt in doubts_named({*whole.doubts, *self.doubts})),
            df_residual=None,
            df_denominator=None,
        )


def _key(coefficients: pd.DataFrame, row: int) -> tuple[Any, ...]:
    return tuple(coefficients[name].iloc[row] for name in _KEYS if name in coefficients)
