"""Cross-tabulations of a survey, and their tests."""

from typing import Literal

import pandas as pd

from rparity.base.checks import as_list, checked
from rparity.errors import InputError
from rparity.models.survey_design import Columns, SurveyDesign
from rparity.models.survey_estimates import with_columns
from rparity.results import table
from rparity.script import Code, rcode

_TESTS = {
    "F": "Rao-Scott test of association, with the second-order correction",
    "Wald": "design-based Wald test of association",
    "adjWald": "adjusted design-based Wald test of association",
}


def _require_distinct(*names: str) -> None:
    if len(set(names)) < len(names):
        raise InputError("A column is named twice. A table needs different columns.")


@checked
def svytable(variables: Columns, design: SurveyDesign, *, by: Columns = ()) -> pd.DataFrame:
    """Cross-tabulate a survey, with unweighted counts, population counts and percentages.

    Every column is treated as categorical, and rows with a missing value are left out. For the
    confidence intervals of percentages, use `svyciprop`.

    Args:
        variables: The name of a column, or several, whose combinations are counted.
        design: A survey design from `svydesign`, or its `subset`.
        by: The name of a column, or several. The percentages add up to 100 in each of its groups.

    Returns:
        A row for each `level` in each group of `by`, with the number of rows `n`, the sum of their
        weights `n_population`, and the percentage as `estimate`.

    In R:
        `survey::svytable(~variable + by, design)`, and `100 * prop.table(..., margin = by)` of it.

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> rp.svytable("stype", design)[["level", "n", "n_population", "estimate"]].round(1)
          level    n  n_population  estimate
        0     E  144        4874.0      78.7
        1     H   14         473.9       7.7
        2     M   25         846.2      13.7
    """
    _require_distinct(*as_list(variables), *as_list(by))
    script, given = with_columns(design, variables, by)
    query = rcode.call("survey_counts", *given)
    return table(script, query, since=design._script, estimate="percentage", errors="", clusters=())


@checked
def svychisq(
    a: str, b: str, design: SurveyDesign, *, statistic: Literal["F", "Wald", "adjWald"] = "F"
) -> pd.DataFrame:
    """Test the association of two categorical columns of a survey, by the Rao-Scott test.

    Args:
        a: The name of a column. Rows in which it or `b` is missing are left out.
        b: The name of the other column.
        design: A survey design from `svydesign`, or its `subset`.
        statistic: "F" is Pearson's chi-square with Rao and Scott's second-order correction, as an F
            test. "Wald" and "adjWald" are Wald tests of the cells' counts.

    Returns:
        One row, with `n_obs`, the F `statistic`, its `df` and `df_denominator`, which need not be
        whole numbers, and the `p_value`.

    In R:
        `survey::svychisq(~a + b, design, statistic)`

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> found = rp.svychisq("sch.wide", "stype", design)
        >>> found[["statistic", "df", "df_denominator", "p_value"]].round(3)
           statistic     df  df_denominator  p_value
        0      5.193  1.495          20.925    0.022
    """
    _require_distinct(a, b)
    script, _ = with_columns(design, [a, b], ())
    query = rcode.call("survey_association", Code("design"), Code("variables"), statistic)
    return table(script, query, since=design._script, method=_TESTS[statistic])
