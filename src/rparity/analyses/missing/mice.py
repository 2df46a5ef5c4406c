"""Multiple imputation by chained equations."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Count, Range, Seed, as_list, checked
from rparity.data import Frame, Snapshot, Source
from rparity.errors import DataError, FormulaError, InputError, require_known
from rparity.formula import Formula, check_formula
from rparity.results import Result
from rparity.results.description import with_labels
from rparity.results.doubts import with_warnings
from rparity.results.provenance import Provenance
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

Method = Literal["pmm", "midastouch", "norm", "logreg", "polyreg", "polr", "cart"]

_MOST_COLUMNS = 200
_MOST_LEVELS = 50  # mice's own limit for a factor that it imputes.
# With these, a change of unit leaves the same model.
_IN_FORMULAS = {"I", "^", "log", "sqrt", "poly"}


class Imputations(Result):
    """`m` completed copies of a table. `pool` fits a model to them all."""

    _main_query = "missing_table(imputations)"
    m: int
    _source: Source
    _formulas: Mapping[str, Formula]
    _arguments: Mapping[str, Any]

    def missing(self) -> pd.DataFrame:
        """The missing values of each column, and the method that imputed them.

        Returns:
            A row for each `variable`, with `n_missing`, their proportion as `share`, the `method`,
            and in `n_left` the number that are still missing.
        """
        return self._table(self._main_query)

    def trace(self) -> pd.DataFrame:
        """The mean and standard deviation of the imputed values, to check convergence.

        Returns:
            A row for each `variable`, `imputation` and `iteration`, with the `mean` and `sd`.
        """
        return self._table("trace_table(imputations)")

    def complete(self, imputation: Count) -> pd.DataFrame:
        """One completed table, as `mice::complete` gives it.

        Args:
            imputation: The number of the imputation, from 1 to `m`.

        Returns:
            A copy of the data, with the missing values filled in.
        """
        if imputation > self.m:
            raise InputError(f"`imputation` is {imputation}, but there are {self.m}.")
        frame = self._source.frame().copy()
        found = run(self._script, rcode.call("imputed_cells", Code("imputations"), imputation))
        for name, cells in dict(found.value or {}).items():
            column, rows = self._source.column(name), np.arange(len(frame))
            if np.isnan(cells["donor"]).any():
                values = column.values.copy()
                values[column.missing()] = cells["value"]
                frame[name] = values
            else:
                rows[column.missing()] = cells["donor"] - 1
                frame[name] = frame[name].array.take(rows)
        return frame

    def _heading(self) -> list[str]:
        return [
            f"Multiple imputation by chained equations: {self.m} imputations",
            f"{self.provenance.rows_used:,} rows, seed {self.provenance.seed}",
        ]


def _checked_formulas(texts: Sequence[str], frame: Snapshot) -> dict[str, Formula]:
    found: dict[str, Formula] = {}
    for formula in (check_formula(text, list(frame.by_name)) for text in texts):
        name = formula.response.name
        if name is None or name in found or not frame.by_name[name].missing().any():
            raise FormulaError(
                f"{formula.text} must be the one formula of a column that has missing values."
            )
        calls = {call for variable in formula.tree.predictors for call in variable.calls}
        if calls - _IN_FORMULAS or name in formula.predictor_columns():
            raise FormulaError(
                f"{formula.text} may have only other columns, their interactions, and log(), "
                "sqrt(), poly() or I(x^2) of them."
            )
        found[name] = formula
    return found


def _check_columns(frame: Snapshot) -> None:
    if not 2 <= len(frame.columns) <= _MOST_COLUMNS or frame.n_rows < 3:
        raise DataError(
            f"mice needs 3 rows or more, and 2 to {_MOST_COLUMNS} columns. There are "
            f"{frame.n_rows:,} and {len(frame.columns):,}."
        )
    for column in (column for column in frame.columns if column.coded):
        n = column.n_distinct()
        if n > _MOST_LEVELS and (
            column.kind == "text" or column.missing().any() or 2 * n > frame.n_rows
        ):
            raise DataError(
                f"{column.name!r} has {n:,} different labels, and the limit is {_MOST_LEVELS}. "
                "If it is an identifier or free text, name it in `exclude`."
            )


@checked
def mice(
    data: Frame,
    *,
    m: Annotated[int, Range(2, 1000, closed=True)] = 5,
    maxit: Annotated[int, Range(1, 1000, closed=True)] = 5,
    method: Method | Mapping[str, Method] | None = None,
    formulas: str | Sequence[str] = (),
    exclude: str | Sequence[str] = (),
    seed: Seed = 42,
    repair: bool = True,
) -> Imputations:
    """Impute missing values several times, by multiple imputation with chained equations.

    Text columns are treated as factors, unused levels are dropped, and times are treated as
    numbers. As in R, the imputed values depend on the order of the columns. The events that mice
    logs become warnings. Where a column's unit or origin would spoil one of mice's models, the
    imputations are repaired.

    Args:
        data: A pandas, polars or Arrow table with the outcome, the predictors, and any auxiliary
            columns that help to predict the missing values.
        m: The number of imputations. Use at least the percentage of missing information.
        maxit: The number of iterations through the columns.
        method: The imputation method of every incomplete column, or of some by name. The default is
            "pmm" (predictive mean matching) for numbers, "logreg" for two levels, "polyreg" for
            more, and "polr" for ordered levels.
        formulas: The imputation models of some columns, such as "y ~ x * z". By default, a column
            is imputed from all the others.
        exclude: The names of columns, such as identifiers, that are neither imputed nor used as
            predictors.
        seed: The seed of R's random number generator, for the imputations.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `Imputations`, to pass to `pool`. Its `missing()` lists what was imputed, and
        `complete()` gives one completed table.

    In R:
        `mice::mice(data, m, maxit = maxit, seed = seed)`

    Examples:
        >>> import rparity as rp
        >>> nhanes = rp.datasets.load("mice::nhanes")
        >>> imputations = rp.mice(nhanes, m=5, seed=1)
        >>> imputations.missing()[["variable", "n_missing", "method"]].dropna()
          variable  n_missing method
        1      bmi          9    pmm
        2      hyp          8    pmm
        3      chl         10    pmm
    """
    source = Source.of(data)
    excluded = as_list(exclude)
    require_known(excluded, source.names, "`exclude` names", ", not a column")
    frame = source.snapshot(name for name in source.names if name not in excluded)
    _check_columns(frame)
    incomplete = [column.name for column in frame.columns if column.missing().any()]
    methods = dict.fromkeys(incomplete, method) if isinstance(method, str) else dict(method or {})
    require_known(methods, frame.by_name, "`method` names", ", not a column")
    for name, chosen in methods.items():
        if name not in incomplete or (chosen == "norm" and frame.by_name[name].kind != "number"):
            raise InputError(
                f"The method {chosen} does not suit {name!r}, or it has no missing values."
            )
    models = _checked_formulas(as_list(formulas), frame)
    given: dict[str, Any] = {"m": m, "maxit": maxit, "method": methods or None}
    given |= {"formulas": {name: each.text for name, each in models.items()} or None, "seed": seed}
    as_saved = source.as_saved.draws or None
    script = Script(
        rcode.assign("repair", repair),
        rcode.assign("imputations", rcode.call("impute", Code("dat"), **given, as_saved=as_saved)),
        inputs={"dat": frame},
        call=rcode.call("mice::mice", Code("dat"), **given),
    )
    warnings = run_aloud(script, "warn_left_missing(imputations)", None).warnings
    provenance = Provenance(data_hash=frame.digest, rows_used=frame.n_rows, seed=seed)
    arguments = given | {"formulas": [each.text for each in models.values()], "repair": repair}
    script = with_warnings(with_labels(script, source.labels, frame.by_name), warnings, ())
    return Imputations(script, warnings, provenance, m, source, models, arguments)
