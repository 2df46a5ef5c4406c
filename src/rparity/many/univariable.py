"""Each term of a model fitted alone."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import pandas as pd

from rparity.analyses.terms.anova import TestedFit
from rparity.analyses.terms.comparable import gather
from rparity.base.checks import Proportion, checked
from rparity.data import Frame
from rparity.errors import InputError, muted, warn
from rparity.fitting import Fit
from rparity.fitting.sandwich_options import Cluster, Vcov
from rparity.formula.terms import INTERCEPT, columns_of, equations_of, is_structural, with_terms
from rparity.many.stacking import cells, stacked, warnings_of_part
from rparity.reporting.estimates import ANCILLARY, require_options
from rparity.reporting.terms import Terms
from rparity.results import Computation, Result, description_of, with_facts
from rparity.results.description import facts_of
from rparity.results.result import computation_of

ALONE = "each term was fitted alone, on the same rows"


class Alone(NamedTuple):
    """The fit of the terms that are made of some columns, and their rows of its coefficients."""

    name: str
    fit: Fit
    rows: list[int]


class Univariable(Result):
    """A model for each term alone. `model_table` and `plot_coefficients` take it as one model."""

    _fit: Fit
    _parts: tuple[Alone, ...]

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        vcov: Vcov | None = None,
        cluster: Cluster | None = None,
        data: Frame | None = None,
    ) -> pd.DataFrame:
        """The crude coefficients, each from the model of its own term.

        Args:
            level: The confidence level of the intervals.
            exponentiate: Whether to exponentiate the estimates and their confidence limits, as for
                odds ratios.
            vcov: Robust (sandwich) standard errors, for a model whose `coefficients()` has them.
            cluster: The name of a column, or several, for cluster-robust standard errors.
            data: The original table, needed only if the result was pickled without a column that is
                named here.

        Returns:
            A table with the columns of the model's `coefficients()`, and no intercepts.
        """
        given = {"level": level, "exponentiate": exponentiate, "vcov": vcov, "cluster": cluster}
        options: dict[str, Any] = {name: value for name, value in given.items() if value}
        require_options(self._fit, options)
        with muted():
            tables = [p.fit.handle.with_columns(data).coefficients(**options) for p in self._parts]
        return self._stacked(tables)

    def _stacked(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        pairs, own = zip(self._parts, tables, strict=True), description_of(self)
        lines = [cells(table, row) for part, table in pairs for row in part.rows]
        first = description_of(tables[0])
        shared = ("formula", "labels", "references", "codings", "doubts")
        described = replace(
            first,
            **{name: getattr(own, name) for name in shared},
            method="; ".join(filter(None, [first.method, ALONE])),
            df_residual=None,
            df_denominator=None,
        )
        described = described.with_labels(first.labels)
        warnings = dict.fromkeys(text for each in tables for text in each.attrs.get("warnings", ()))
        columns = dict.fromkeys(name for line in lines for name in line)
        return stacked(lines, list(columns), described, list(warnings))

    def _heading(self) -> list[str]:
        described = description_of(self)
        title = f"{self._fit.handle.title}, for each term alone: {self._fit.formula}"
        return [title, described.sample_in_words(), *described.coding_lines()]

    def _main_table(self) -> pd.DataFrame:
        return self.coefficients()

    _shown = _main_table

    def _main(self) -> Computation:
        return computation_of(self.coefficients())


@checked
def univariable(fit: TestedFit, *, repair: bool | None = None) -> Univariable:
    """Fit each term of a model alone, for the crude estimates that go beside the adjusted ones.

    Every model has the rows and options of `fit`, an intercept, and its offsets, strata and random
    effects. Terms of one column, such as `x` and `I(x^2)`, stay together, and an interaction keeps
    its lower-order terms. A smooth has no coefficient, and so no model.

    Args:
        fit: The adjusted model. It may be pooled, or of a survey.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Univariable`. Its `coefficients()` gives one table, and it is one column of
        `model_table`.

    In R:
        `update(fit, . ~ term, subset = rows)` for each term, on the `rows` that `fit` used.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ smoke + ht", births, family="binomial")
        >>> rp.univariable(fit).coefficients(exponentiate=True)[["term", "estimate"]].round(2)
            term  estimate
        0  smoke      2.02
        1     ht      3.37
    """
    formula = fit.handle.design.formula
    equations = equations_of(formula)
    effects = [term for terms in equations for term in terms if not is_structural(term)]
    is_smooth = {term: term[0].function in ("s", "te", "ti") for term in effects}
    groups = {columns_of(term): term for term in effects if not is_smooth[term]}
    if not groups:
        raise InputError("The model has no term with a coefficient to fit alone.")
    parts, told, names = [], list[str](), Terms(fit)
    for columns, last in groups.items():
        own = [
            t for t in effects if columns_of(t) == columns or (last[1:] and columns_of(t) < columns)
        ]
        kept = (
            [INTERCEPT, *(t for t in terms if t in own or is_structural(t))] for terms in equations
        )
        name = ":".join(variable.text for variable in last)
        with warnings_of_part(f"With {name} alone: ", told, fit.warnings):
            alone = fit.handle.refit(with_terms(formula, kept))
        with muted():
            rows = rows_made_of(columns, alone.coefficients(), names)
        parts.append(Alone(name, alone, rows))
    warn(told)
    script, _ = gather([(part.fit._main().script, "fit") for part in parts], "fit")
    whole: Mapping[str, Any] = facts_of(fit._main().script)
    with_facts(
        script, **{name: whole[name] for name in ("formula", "labels", "references", "codings")}
    )
    return Univariable(script, tuple(told), fit.provenance, fit, tuple(parts))


def rows_made_of(columns: frozenset[str], coefficients: pd.DataFrame, names: Terms) -> list[int]:
    """The rows of the coefficients that depend on these columns, and on no other."""
    return [
        at
        for at, row in enumerate(coefficients.to_dict("records"))
        if row.get("component") not in ANCILLARY
        if {name for part in names.parts(row["term"]) for name in part.variable.columns} == columns
    ]
