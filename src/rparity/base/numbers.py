"""Numbers and users' labels as they are printed."""

import math
import numbers
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

# XML cannot represent these, so one in a label would spoil a whole picture or document.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\ud800-\udfff\ufffe\uffff]")
_MOST_DECIMALS = 6
_OTHER_P_VALUES = ("p_interaction", "p_bonferroni", "p_greenhouse_geisser", "p_huynh_feldt")


def printable(text: object) -> str:
    return _UNPRINTABLE.sub("\ufffd", str(text))


def number(value: float, decimals: int = 3, least: int = 1) -> str:
    """So many decimals, or more if a small value needs them to show `least` significant digits."""
    if math.isnan(value):
        return ""
    size = abs(value)
    if math.isinf(value):
        text = "∞"
    elif size >= 1e9 or 0 < size < 10 ** -max(decimals, 4):
        text = f"{size:.2e}"
    else:
        if size:
            decimals = max(decimals, least - 1 - math.floor(math.log10(size)))
        text = f"{size:,.{decimals}f}"
    return f"-{text}" if value < 0 else text


def significant(value: float, digits: int) -> str:
    """As 38140 for four digits, where the format `g` would give 3.814e+04."""
    return f"{float(f'{value:.{digits}g}'):.12g}"


def count(value: float) -> str:
    """Degrees of freedom and sums of weights need not be whole."""
    return f"{value:,.0f}" if float(value).is_integer() else number(value, 1)


def share(value: float, decimals: int = 2) -> str:
    """APA drops the zero before a number that cannot exceed 1."""
    return re.sub(r"^(-?)0\.", r"\1.", number(value, decimals))


def percent(level: float) -> str:
    return f"{100 * level:g}%"


def p_value(value: float) -> str:
    if value < 0.001:
        return "< .001"
    if 0.0495 <= value < 0.05:  # It would read .050 beside a verdict of significance.
        return "< .050"
    return "> .999" if value >= 0.9995 else share(value, 3)


def is_p_value(column: str) -> bool:
    return column.endswith("p_value") or column in _OTHER_P_VALUES


def p_relation(value: float) -> str:
    """What follows the letter p."""
    text = p_value(value)
    return text if text[0] in "<>" else f"= {text}"


def decimals_to_tell(low: float, high: float, least: int = 2) -> int:
    """Enough decimals to show two digits of an interval's width."""
    if not 0 < high - low < math.inf:
        return least
    return max(least, min(1 - math.floor(math.log10(high - low)), _MOST_DECIMALS))


def decimals_to_differ(values: Sequence[float], least: int) -> int:
    """Enough decimals that an estimate and the ends of its interval do not read alike."""
    distinct = {value for value in values if math.isfinite(value)}
    tried = range(least, _MOST_DECIMALS + 1)
    return next((d for d in tried if len({number(v, d) for v in distinct}) == len(distinct)), least)


def decimals_of_interval(low: float, high: float, least: int = 2) -> int:
    """An end that only rounds to 1 would seem to admit a ratio of 1."""
    return decimals_to_differ([low, high, 1.0], decimals_to_tell(low, high, least))


def decimals_within_band(value: float, limits: Sequence[float], least: int) -> int:
    """Enough decimals that the figure lies on the value's side of every limit, and not on one."""
    for decimals in range(least, _MOST_DECIMALS):
        shown = round(value, decimals)
        if all((shown - limit) * (value - limit) > 0 or value == limit for limit in limits):
            return decimals
    return _MOST_DECIMALS


def banded(value: float, limits: Sequence[float], least: int) -> str:
    return number(value, decimals_within_band(value, limits, least))


def interval(low: float, high: float, decimals: int = 3, least: int = 1) -> str:
    if math.isnan(low) and math.isnan(high):
        return ""
    return f"[{', '.join(number(end, decimals, least) or 'not estimable' for end in (low, high))}]"


def cell(value: Any) -> str:
    if pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, pd.Timestamp) and value == value.normalize():
        return str(value.date())
    if isinstance(value, numbers.Integral):
        return f"{int(value):,}"
    return number(float(value)) if isinstance(value, numbers.Real) else printable(value)


def with_minus(figures: str) -> str:
    """For text that holds numbers alone: a hyphen would break a line, and is too short."""
    return figures.replace("-", "−")


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(n: float, noun: str) -> str:
    return f"{count(n)} {noun}{'' if n == 1 else 's'}"


def enumerated(items: list[str], most: int = 10) -> str:
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def row_labels(index: "pd.Index[Any]", positions: ArrayLike) -> list[str]:
    """Rows go by their labels, or where they have none by their places from 1, as in R."""
    at = np.asarray(positions, dtype=np.int64)
    return list(map(str, at + 1 if is_unlabelled(index) else index[at]))


def is_unlabelled(index: "pd.Index[Any]") -> bool:
    return index.equals(pd.RangeIndex(len(index)))
