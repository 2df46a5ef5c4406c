"""The name of a table's test statistic, which is that of the distribution behind its p-values."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rparity.runtime.jobs import run
from rparity.script import rcode

_ROWS_CHECKED = 20
_READ = ("statistic", "p_value", "df", "df_denominator", "df_residual")


def statistic_of(table: pd.DataFrame, df_residual: float | None) -> dict[str, Any]:
    """Fields of `Description`, for t, z, F and χ². Any other statistic is named by its function.

    R's packages choose between these by the fit and its options, so the table itself is read.
    """
    values = {name: table[name].to_numpy() for name in _READ if name in table}
    is_tested = ~(pd.isna(values["statistic"]) | pd.isna(values["p_value"]))
    if not is_tested.any():
        return {}
    if "test" in table and table["test"].eq("Rao-Scott").all():
        return {"statistic": "working LR"}
    tested = {name: column[is_tested][:_ROWS_CHECKED] for name, column in values.items()}
    if "df_denominator" in tested:
        return {"statistic": "F" if np.isfinite(tested["df_denominator"]).any() else "χ²"}
    if "estimate" in table:
        return _of_estimates(tested, df_residual)
    if "df" not in tested:
        return {"statistic": "z"} if _is_normal(tested["statistic"], tested["p_value"]) else {}
    candidates = [tested["df_residual"].tolist()] if "df_residual" in tested else []
    if "term" in table:
        candidates += [[df] for df in values["df"][table["term"].isin(["Residuals"])].tolist()]
    if "df_residual" in tested:  # Nested fits are tested on the largest one's.
        candidates.append([float(np.nanmin(values["df_residual"]))])
    candidates += [[df_residual]] if df_residual else []
    # A p-value of 0 agrees with either distribution, and then the first is taken.
    candidates.insert(len(candidates) if {"sum_sq", "sigma"} & {*table} else 0, [math.inf])
    given = (tested[name].tolist() for name in ("statistic", "df", "p_value"))
    found = run(None, rcode.call("denominators_of", *given, rcode.call("list", *candidates))).value
    if found is None:
        return {}
    if math.isinf(found[0]):
        return {"statistic": "χ²"}
    return {"statistic": "F", "df_denominator": float(found[0]) if len({*found}) == 1 else None}


def _of_estimates(tested: dict[Any, Any], df_residual: float | None) -> dict[str, Any]:
    if "df" in tested:
        return {"statistic": "t" if np.isfinite(tested["df"]).any() else "z"}
    statistics, p_values = tested["statistic"], tested["p_value"]
    if not _is_normal(statistics, p_values) or (df_residual and not p_values.any()):
        is_squared = (statistics >= 0).all() and _is_normal(np.sqrt(statistics), p_values)
        if is_squared and not df_residual:
            return {"statistic": "χ²"}
        # The equations of a mediation share a table, and may be of different families.
        has_z = any(p and _is_normal([z], [p]) for z, p in zip(statistics, p_values, strict=True))
        name = "t or z" if has_z and not df_residual else "t"
        return {"statistic": name, "df_denominator": df_residual}
    return {"statistic": "z"}


def _is_normal(statistics: Any, p_values: Any) -> bool:
    normal = (math.erfc(abs(z) / math.sqrt(2)) for z in statistics)
    return all(math.isclose(*pair, abs_tol=1e-300) for pair in zip(normal, p_values, strict=True))
