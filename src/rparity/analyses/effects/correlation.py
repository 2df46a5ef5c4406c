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
    """Compute Pearson's correlation for each pair of columns, or their partial correlation.

    Args:
        data: A pandas, polars or Arrow table.
        columns: The names of two or more numeric or Boolean columns. By default, every numeric one.
        given: The names of numeric or categorical columns to control for.
        partial: For each pair, also control for the rest of `columns`.
        complete: Use only the rows that are complete in all the columns. By default each pair uses
            the rows that are complete in it and its controls.
        level: The confidence level of the intervals.

    Returns:
        A table with a row for each pair, `variable` and `other`: `n`, the correlation as
        `estimate`, its t test and its confidence interval. With controls, `estimate` is the partial
        correlation, `zero_order` is the ordinary one on the same rows, and `semipartial` removes
        the controls from `other` only.

    In R:
        `cor.test(x, y)` for each pair. With controls it is applied to the residuals, with fewer
        degrees of freedom.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> table = rp.correlations(cars, ["mpg", "wt", "hp"])
        >>> table[["variable", "other", "estimate", "conf_low", "conf_high"]].round(2)
          variable other  estimate  conf_low  conf_high
        0      mpg    wt     -0.87     -0.93      -0.74
        1      mpg    hp     -0.78     -0.89      -0.59
        2       wt    hp      0.66      0.40       0.82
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
    """Compute the outcome's zero-order, partial and semipartial correlation with each predictor.

    They use the fit's rows and weights, and the outcome minus any offset. A factor has a row for
    each of its coefficients; `effect_sizes` takes it as a whole.

    Args:
        fit: A linear model with an intercept.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each coefficient but the intercept: `zero_order`, `partial`,
        `semipartial`, its square `unique_r_squared`, and the coefficient's `p_value`.

    In R:
        R has no single call. They follow from `cor` and the t statistics of `summary(fit)`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> table = rp.partial_correlations(rp.lm("mpg ~ wt + hp", cars))
        >>> table[["term", "zero_order", "partial", "semipartial"]].round(3)
          term  zero_order  partial  semipartial
        0   wt      -0.868   -0.751       -0.474
        1   hp      -0.776   -0.547       -0.272
    """
    return fit.handle.table(rcode.call("predictor_correlations", FIT))
