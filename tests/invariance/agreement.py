"""Whether two tables say the same, once it is known what a change does to their rows and units."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from invariance.changes import NAMES, UNIT

_ROW = re.compile(r"(r|new)\d+( .*)?")
_INTERCEPT = re.compile(r"Intercept|s\d\|s\d")
_OF_FACTOR = re.compile(r"(?<![a-z])(g[abc12]|h(yes|no|1))\b")
_IN_A_UNIT = re.compile(r"(?<![a-z])[xz](?![a-z])")
_LIKE_AN_ESTIMATE = {"estimate", "conf_low", "conf_high"}
_HAS_A_UNIT = re.compile(
    "estimate|.*std_error|conf_.*|variance|sd|covariance|least_squares|dfbeta|tau_.*|unpenalized|"
    "scale|refit_estimate|predictor_value|(other_)?predictor"
)
_ABOUT_THE_RUN = ["iterations", "row"]
_COUNTS_OF_ROWS = ["n_obs", "n_dropped", "n_cases", "n_smallest", "n_largest"]


def _plain(text):
    for old, new in NAMES.items():
        text = text.replace(f"`{new}`", old).replace(new, old) if old not in "yw" else text
    return text.rpartition("~")[2]


def _key(cells):
    """Words in any order, as an interaction's variables and a model's terms may come in any."""
    return tuple(" ".join(sorted(re.findall(r"[\w|.]+", cell.replace("_", " ")))) for cell in cells)


def _keyed_rows(table):
    """The numbers of each row, by its text. Rows with the same text keep their order."""
    if len(table) and table.columns.tolist() == table.index.tolist():
        errors = np.sqrt(np.abs(np.diag(table)))
        table = table.stack(future_stack=True).rename("covariance").rename_axis(["a", "b"])
        table = table.reset_index().assign(scale=np.outer(errors, errors).ravel())
    labels = [str(label) if _ROW.fullmatch(str(label)) else "" for label in table.index]
    numbers = table.select_dtypes(["number", "bool", "boolean"])
    texts = table.drop(columns=numbers.columns).astype(object).fillna("").map(str).map(_plain)
    rows = defaultdict(list)
    for at, (label, cells) in enumerate(zip(labels, texts.to_numpy(), strict=True)):
        rows[(label, *_key(cells))].append(at)
    values = numbers.astype("Float64").to_numpy(float, na_value=np.nan)
    return rows, pd.DataFrame(values, columns=numbers.columns)


def _moved(keys, changes, design, is_of_groups):
    """The rows of coefficients that mean something else after these changes."""
    moves = {change.moves for change in changes}
    texts = {key: " ".join(key[1:]) for key in keys}
    moved = set()
    if moves - {""} and not is_of_groups:
        moved |= {key for key, text in texts.items() if _INTERCEPT.search(text)}
    if "factors" in moves and any(map(_OF_FACTOR.search, texts.values())):
        crossed = re.compile(r"(?<![a-z])x(?![a-z])" if "x:g" in design.terms else "$^")
        moved |= {k for k, text in texts.items() if _OF_FACTOR.search(text) or crossed.search(text)}
    return moved


def _slack(column, table, share, is_rough):
    """A `share` of each number, or after an optimizer what the repairs' own thresholds allow.

    R's answer stands while its estimates are within a fiftieth of a standard error of a stricter
    fit's, and its standard errors within 0.5%. Two such answers may err in opposite directions.
    """
    values = np.nan_to_num(np.abs(table[column].to_numpy()), posinf=0)
    typical = np.median(values[values > 0]) if values.any() else 0
    if column in _LIKE_AN_ESTIMATE and "std_error" in table and table["std_error"].any():
        errors = table["std_error"].fillna(0).to_numpy()
        if not is_rough:
            return share * (values + errors)
        if "predictor" in table:  # The band of a straight smooth narrows to a point.
            errors = np.maximum(errors, np.median(errors))
        # A transformed interval is longer on one side, so a limit goes by its own distance.
        distance = (table[column] - table.get("estimate", table[column])).abs().fillna(0)
        return share * values + 0.02 * np.maximum(errors, distance.to_numpy())
    is_squared = "df_denominator" in table or ("df" in table and "estimate" not in table)
    if column == "statistic" and is_rough and is_squared:
        return 0.04 * np.sqrt(values) + 0.02 * values + 0.02**2
    if column == "statistic":
        return 0.02 + 0.01 * values if is_rough else share * (values + 1)
    if re.search("(^|_)p_", column):
        return 0.02 * 2 / np.sqrt(2 * np.pi) if is_rough else share
    if column == "covariance" and "scale" in table and is_rough:
        return 0.01 * table["scale"].fillna(0).to_numpy()
    return (0.01 if is_rough else share) * (values + typical) + 1e-8


def differences(before, after, changes, design, *, is_rough, is_per_unit, ignored=()):
    """`is_per_unit` says that the whole table is about `x` or `z`. `ignored` are columns."""
    left_out = [*_ABOUT_THE_RUN, *ignored]
    left_out += _COUNTS_OF_ROWS * any(change.recounts for change in changes)
    (rows, numbers), (other_rows, others) = (
        _keyed_rows(table.drop(columns=left_out, errors="ignore")) for table in (before, after)
    )
    if set(numbers) != set(others):
        yield "columns", f"has other columns: {sorted(set(numbers) ^ set(others))}"
        return
    keys = rows.keys() | other_rows.keys()
    keys -= _moved(keys, changes, design, "group" in before and "variance" in before)
    if any(change.recounts for change in changes):
        shared = {key[0] for key in rows} & {key[0] for key in other_rows}
        keys = {key for key in keys if key[0] in shared}
    if odd := sorted(key for key in keys if len(rows[key]) != len(other_rows[key])):
        yield "rows", f"has other rows: {odd[:2]}"
        return
    keys = sorted(keys)
    named = [key for key in keys for _ in rows[key]]
    numbers = numbers.iloc[[at for key in keys for at in rows[key]]]
    others = others.iloc[[at for key in keys for at in other_rows[key]]]
    scales = np.array(
        [is_per_unit or bool(_IN_A_UNIT.search(" ".join(key))) for key in named], bool
    )
    scales &= any(change.name == "units" for change in changes)
    # glm's standard errors are of its last iteration but one, and its start depends on the weights.
    share = 1e-3 if any(change.name == "repeated rows" for change in changes) else 1e-4
    for column in numbers:
        ours, theirs, slack = (
            numbers[column].to_numpy(),
            others[column].to_numpy(),
            _slack(column, numbers, share, is_rough),
        )
        with np.errstate(invalid="ignore"):
            agrees = (ours == theirs) | (np.isnan(ours) & np.isnan(theirs))
            agrees |= np.abs(ours - theirs) <= slack
            if {"group", "level"} <= {*before} and "std_error" in numbers:
                # The effects of a variance of zero only show where the optimizer stopped.
                agrees |= np.maximum(*(t["std_error"].to_numpy() for t in (numbers, others))) < 1e-4
            for power in (-2, -1, 1) if _HAS_A_UNIT.fullmatch(column) else ():
                agrees |= scales & (np.abs(ours - theirs / UNIT**power) <= slack)
        for at in np.flatnonzero(~agrees)[:1]:
            row = " ".join(named[at]).strip()
            yield column, f"{column}[{row}] is {ours[at]:.7g}, and then {theirs[at]:.7g}"
