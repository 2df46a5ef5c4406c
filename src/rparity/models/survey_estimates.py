"""A survey's means, totals and proportions."""

import math
from typing import Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, as_list, checked
from rparity.data import Column
from rparity.errors import DataError, InputError
from rparity.fitting.sandwich_options import Df
from rparity.models.survey_design import Columns, SurveyDesign
from rparity.results import table
from rparity.results.description import with_labels
from rparity.script import Code, rcode

IntervalMethod = Literal["logit", "likelihood", "beta", "xlogit", "wilson"]


def _estimates(
    function: str,
    variables: Columns,
    design: SurveyDesign,
    by: Columns,
    *,
    level: float,
    df: float | None,
    method: IntervalMethod | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    names, groups = as_list(variables), as_list(by)
    if not names:
        raise InputError("The list of columns is empty. Name one.")
    inputs = {"variables": design._source.snapshot(dict.fromkeys(names))}
    inputs |= {"groups": design._source.snapshot(dict.fromkeys(groups))} if groups else {}
    script = design._script.then(rcode.assign("repair", repair), inputs=inputs)
    script = with_labels(script, design._source.labels, [*names, *groups])
    given = map(Code, ("design", "variables", "groups" if groups else "NULL"))
    query = rcode.call(function, *given, level, df or Code("NULL"), method=method)
    intervals = method and f"{method} intervals"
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
    """Means, and the shares of a factor's levels, by `survey::svymean(na.rm = TRUE)`.

    A domain that lies in one sampling unit has no standard error. For the confidence interval of a
    share near 0 or 1, use `svyciprop`.

    Args:
        variables: Columns. Each is taken on its own complete rows, which `n_obs` counts.
        design: From `svydesign`.
        by: Columns whose groups are estimated as domains, as by `svyby`.
        level: The coverage of the limits.
        df: Degrees of freedom for the limits, such as the design's; as in R they are normal.
        repair: False gives R's standard error, usually 0, for a domain in one sampling unit.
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
    """Totals, and the sizes of a factor's levels, by `survey::svytotal(na.rm = TRUE)`.

    Args:
        variables: Columns. A missing value adds nothing to the total, and a warning says how much
            of the population that leaves out.
        design: From `svydesign`, with `weights` or `fpc`.
        by: As in `svymean`.
        level: The coverage of the limits.
        df: As in `svymean`.
    """
    if not (design._sampling["weights"] or design._sampling["fpc"]):
        raise InputError(
            "A total needs to know how many of the population each row stands for, but the design "
            "has neither `weights` nor `fpc`. Give svydesign() one of them, or use svymean()."
        )
    return _estimates("survey_totals", variables, design, by, level=level, df=df or math.inf)


def _require_proportion(column: Column) -> None:
    if not column.coded and not np.isin(column.values[~column.missing()], (0, 1)).all():
        raise DataError(
            f"{column.name!r} has values other than 0 and 1, so it has no proportion. If they are "
            "codes, make it a Categorical; for its mean use svymean()."
        )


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
    """A proportion, with a confidence interval between 0 and 1, by `survey::svyciprop`.

    The rows that have a value are taken as a domain. A proportion of exactly 0 or 1 has no
    interval, and nor has a domain that lies in one sampling unit.

    Args:
        column: Of 0 and 1, or Booleans; or of labels, each of which gets a row. Or several.
        design: From `svydesign`.
        by: As in `svymean`.
        method: "logit" and "xlogit" are Wald intervals for the log odds, "likelihood" inverts the
            Rao-Scott test, "beta" is Korn and Graubard's interval, and "wilson" is Wilson's.
        level: The coverage of the limits.
        df: By default the degrees of freedom of each domain's own design; inf gives normal limits.
        repair: False gives R's numbers where there would be no interval.
    """
    if df is not None and method == "beta":
        raise InputError('`df` does not apply to method="beta", which takes the design\'s.')
    for name in as_list(column):
        _require_proportion(design._source.column(name))
    return _estimates(
        "survey_proportions", column, design, by, level=level, df=df, method=method, repair=repair
    )
