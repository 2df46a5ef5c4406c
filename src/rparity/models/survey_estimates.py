"""Survey means, totals, proportions and quantiles."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, as_list, checked
from rparity.errors import DataError, InputError
from rparity.fitting.sandwich_options import Df
from rparity.models.survey_design import Columns, SurveyDesign
from rparity.results import table
from rparity.results.description import with_labels
from rparity.script import Code, Script, rcode

IntervalMethod = Literal["logit", "likelihood", "beta", "xlogit", "wilson"]


def with_columns(
    design: SurveyDesign, variables: Columns, by: Columns
) -> tuple[Script, list[Code]]:
    """The design's script with these columns, and R's names for the design and for them."""
    names, groups = as_list(variables), as_list(by)
    if not names:
        raise InputError("The list of columns is empty. Name one.")
    inputs = {"variables": design._source.snapshot(dict.fromkeys(names))}
    inputs |= {"groups": design._source.snapshot(dict.fromkeys(groups))} if groups else {}
    script = with_labels(design._script.then(inputs=inputs), design._source.labels, names + groups)
    return script, list(map(Code, ("design", "variables", "groups" if groups else "NULL")))


def _estimates(
    function: str,
    variables: Columns,
    design: SurveyDesign,
    by: Columns,
    *,
    level: float,
    df: float | None,
    method: str | None = None,
    repair: bool = True,
    **own: Any,
) -> pd.DataFrame:
    script, given = with_columns(design, variables, by)
    script = script.then(rcode.assign("repair", repair))
    query = rcode.call(function, *given, level, df or Code("NULL"), method=method, **own)
    if function == "survey_quantiles":
        method = "Woodruff" + f" ({method})" * (method != "mean")
    intervals = method and f"{method} confidence intervals"
    return table(
        script,
        query,
        since=design._script,
        level=level,
        method=intervals,
        interval=method or "Wald",
        estimate=function.removeprefix("survey_").removesuffix("s"),
    )


@checked
def svymean(
    variables: Columns,
    design: SurveyDesign,
    *,
    by: Columns = (),
    level: Proportion = 0.95,
    df: Df | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    """Estimate population means from a survey, or the proportions of a factor's levels.

    A domain that lies in one sampling unit has no standard error. For the confidence interval of a
    proportion near 0 or 1, use `svyciprop`.

    Args:
        variables: The name of a column, or several. Each is estimated from the rows in which it is
            not missing, which `n_obs` counts.
        design: A survey design from `svydesign`, or its `subset`.
        by: The name of a column, or several, whose groups are estimated as domains.
        level: The confidence level of the intervals.
        df: The degrees of freedom of the confidence intervals, such as the design's. By default the
            intervals are normal, as in R.
        repair: False gives R's own standard error, usually 0, for a domain in one sampling unit.

    Returns:
        A row for each `variable`, each `level` of a categorical one, and each group of `by`, with
        the `estimate`, its design-based `std_error`, `conf_low` and `conf_high`.

    In R:
        `survey::svymean(~variable, design, na.rm = TRUE)`, or `survey::svyby` with `by`.

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> rp.svymean("api00", design)[["variable", "estimate", "std_error"]].round(2)
          variable  estimate  std_error
        0    api00    644.17      23.54
    """
    return _estimates(
        "survey_means", variables, design, by, level=level, df=df or math.inf, repair=repair
    )


@checked
def svytotal(
    variables: Columns,
    design: SurveyDesign,
    *,
    by: Columns = (),
    level: Proportion = 0.95,
    df: Df | None = None,
) -> pd.DataFrame:
    """Estimate population totals from a survey, or the sizes of a factor's levels.

    Args:
        variables: The name of a column, or several. A missing value adds nothing to the total, and
            a warning says how much of the population that leaves out.
        design: A survey design from `svydesign`, which must have `weights` or `fpc`.
        by: The name of a column, or several, whose groups are estimated as domains.
        level: The confidence level of the intervals.
        df: The degrees of freedom of the confidence intervals, such as the design's. By default the
            intervals are normal, as in R.

    Returns:
        A row for each `variable`, each `level` of a categorical one, and each group of `by`, with
        the `estimate`, its design-based `std_error`, `conf_low` and `conf_high`.

    In R:
        `survey::svytotal(~variable, design, na.rm = TRUE)`, or `survey::svyby` with `by`.

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> rp.svytotal("enroll", design)[["variable", "estimate", "std_error"]].round()
          variable   estimate  std_error
        0   enroll  3404940.0   932235.0
    """
    if not design._is_weighted():
        raise InputError(
            "A total needs to know how many of the population each row stands for, but the design "
            "has neither `weights` nor `fpc`. Give svydesign() one of them, or use svymean()."
        )
    return _estimates("survey_totals", variables, design, by, level=level, df=df or math.inf)


@checked
def svyciprop(
    column: Columns,
    design: SurveyDesign,
    *,
    by: Columns = (),
    method: IntervalMethod = "logit",
    level: Proportion = 0.95,
    df: Df | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    """Estimate a proportion from a survey, with a confidence interval between 0 and 1.

    The rows in which the column is not missing are treated as a domain. A proportion of exactly 0
    or 1 has no confidence interval, and nor has a domain that lies in one sampling unit.

    Args:
        column: The name of a column, or several. It holds 0 and 1, Booleans, or labels, each of
            which gets a row.
        design: A survey design from `svydesign`, or its `subset`.
        by: The name of a column, or several, whose groups are estimated as domains.
        method: The kind of confidence interval. "logit" and "xlogit" are Wald intervals for the log
            odds, "likelihood" inverts the Rao-Scott test, "beta" is Korn and Graubard's interval,
            and "wilson" is Wilson's.
        level: The confidence level of the intervals.
        df: The degrees of freedom of the confidence intervals, by default those of each domain's
            own design. Infinity gives normal intervals.
        repair: False gives R's own numbers where there would be no confidence interval.

    Returns:
        A row for each `variable`, each `level` of a categorical one, and each group of `by`, with
        the `estimate`, its design-based `std_error`, `conf_low` and `conf_high`.

    In R:
        `survey::svyciprop(~column, design, method, level)`

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> found = rp.svyciprop("yr.rnd", design)
        >>> found[["level", "estimate", "conf_low", "conf_high"]].round(3)
          level  estimate  conf_low  conf_high
        0    No     0.951     0.821      0.988
        1   Yes     0.049     0.012      0.179
    """
    if df is not None and method == "beta":
        raise InputError('`df` does not apply to method="beta", which takes the design\'s.')
    for each in map(design._source.column, as_list(column)):
        if not (each.coded or each.is_zero_or_one()):
            raise DataError(
                f"{each.name!r} has values other than 0 and 1, so it has no proportion. If they "
                "are codes, make it a Categorical; for its mean use svymean()."
            )
    return _estimates(
        "survey_proportions", column, design, by, level=level, df=df, method=method, repair=repair
    )


@checked
def svyquantile(
    variables: Columns,
    design: SurveyDesign,
    quantiles: Proportion | Sequence[Proportion] = (0.25, 0.5, 0.75),
    *,
    by: Columns = (),
    interval_type: Literal["mean", "beta", "xlogit"] = "mean",
    level: Proportion = 0.95,
    df: Df | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    """Estimate population quantiles from a survey, such as the median, with Woodruff's intervals.

    A quantile is the smallest value at or below which that proportion of the weights lies, so it is
    never interpolated.

    Args:
        variables: The name of a numeric column, or several. Each is estimated from the rows in
            which it is not missing.
        design: A survey design from `svydesign`, or its `subset`.
        quantiles: A probability, or several.
        by: The name of a column, or several, whose groups are estimated as domains.
        interval_type: The confidence interval for the proportion below the quantile, which is then
            inverted: "mean" is a Wald interval, and "beta" and "xlogit" are as in `svyciprop`.
        level: The confidence level of the intervals.
        df: The degrees of freedom of the confidence intervals, by default those of each domain's
            own design. Infinity gives normal intervals.
        repair: False gives R's own standard error for a domain in one sampling unit.

    Returns:
        A row for each `variable`, each group of `by` and each `probability`, with the `estimate`,
        `conf_low`, `conf_high`, and the `std_error` that the interval's width implies.

    In R:
        `survey::svyquantile(~variable, design, quantiles, na.rm = TRUE)`

    Examples:
        >>> import rparity as rp
        >>> schools = rp.datasets.load("survey::apiclus1")
        >>> design = rp.svydesign(schools, ids="dnum", weights="pw", fpc="fpc")
        >>> rp.svyquantile("api00", design, 0.5)[["estimate", "conf_low", "conf_high"]]
           estimate  conf_low  conf_high
        0     652.0     561.0      714.0
    """
    if df is not None and interval_type == "beta":
        raise InputError('`df` does not apply to interval_type="beta", which takes the design\'s.')
    if not np.size(quantiles):
        raise InputError("`quantiles` is empty.")
    for name in (n for n in as_list(variables) if design._source.column(n).kind != "number"):
        raise DataError(f"{name!r} does not hold numbers, so it has no quantiles.")
    own: dict[str, Any] = {"method": interval_type, "quantiles": quantiles, "repair": repair}
    return _estimates("survey_quantiles", variables, design, by, level=level, df=df, **own)
