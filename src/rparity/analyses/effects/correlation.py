"""Pearson's correlations: plain, partial and semipartial."""

from collections import Counter
from collections.abc import Sequence

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame, Source
from rparity.errors import DataError, InputError, listing
from rparity.fitting import DAT, FIT, limits
from rparity.models.lm import LmFit
from rparity.results import table
from rparity.script import Script, rcode


@checked
def correlations(
    data: Frame,
    columns: Sequence[str] | None = None,
    *,
    given: Sequence[str] = (),
    partial: bool = False,
    complete: bool = False,
    level: Proportion = 0.95,
) -> pd.DataFrame:
    """Pearson's r for each pair of columns, with the t test and interval of `cor.test`.

    With controls, `estimate` is the partial correlation, `zero_order` the plain one on the same
    rows, and `semipartial` that of `variable` with what the controls leave of `other`.

    Args:
        data: A pandas, polars or Arrow table.
        columns: Two or more numeric or Boolean columns; by default every numeric one.
        given: Columns to hold constant, numeric or categorical.
        partial: Also hold constant, for each pair, the rest of `columns`.
        complete: Use the rows that are complete in all the columns. By default each pair uses those
            that are complete in it and its controls.
        level: The coverage of the limits.
    """
    source = Source.of(data)
    if columns is None:
        columns = [n for n in source.names if n not in given and source.column(n).kind == "number"]
    names = [*columns, *given]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{listing(repeated)} is named twice among `columns` and `given`.")
    if len(columns) < 2:
        raise InputError(f"A correlation needs two numeric columns, but there are {len(columns)}.")
    for name in columns:
        kind = source.column(name, "columns").kind
        if kind not in ("number", "logical"):
            raise DataError(f"Column {name!r} is of kind {kind}. Convert it to numbers.")
    for name in given:
        control = source.column(name, "given")
        if control.kind == "text" and len(control.labels) > limits.MOST_TEXT_LEVELS:
            raise DataError(
                f"The text column {name!r} has {len(control.labels):,} different values, too many "
                "for a control. Convert it to numbers, or cast it to Categorical to insist."
            )
    query = rcode.call(
        "correlation_table",
        DAT,
        columns,
        given=given if len(given) else None,
        partial=partial,
        complete=complete,
        level=level,
    )
    script = Script(inputs={"dat": source.snapshot(names)}, call="cor.test(x, y), for each pair")
    return table(script, query, since=None, level=level)


@checked
def partial_correlations(fit: LmFit, *, repair: bool | None = None) -> pd.DataFrame:
    """The outcome's zero-order, partial and semipartial correlation with each predictor's column.

    All are on the fit's rows, with its weights, and of the outcome less its offset. A factor has
    a row for each of its coefficients; `effect_sizes` takes it as a whole.

    Args:
        fit: A linear model with an intercept.
        repair: By default the fit's. False gives R's raw answer.
    """
    return fit.handle.table(rcode.call("predictor_correlations", FIT))
