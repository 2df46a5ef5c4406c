"""Dates as files spell them."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.errors import DataError

_TIME = r"(?:[ T]\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|Z|[+-]\d\d:?\d\d)?)?"
_MONTH = r"(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*"
_NAME = re.compile(r"(?<![^\W_])(date|day|datum|fecha|дата|день)(?![^\W_])", re.IGNORECASE)
_ISO = re.compile(rf"\d{{4}}-\d\d-\d\d{_TIME}")
_NUMERIC = re.compile(rf"(\d{{1,2}})([./-])(\d{{1,2}})\2(\d{{4}})({_TIME})")
_OTHER = re.compile(
    rf"(?:\d{{4}}[./]\d\d?[./]\d\d?|\d\d?[ -]{_MONTH}[ -]\d{{4}}|{_MONTH} \d\d?, \d{{4}}){_TIME}"
)


def is_date(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_ISO, _NUMERIC, _OTHER))


def are_serial(name: str, numbers: NDArray[np.float64]) -> bool:
    """Whether a column is named as dates, and holds a spreadsheet's days for 1982 to 2064."""
    return bool(_NAME.search(name)) and bool(((numbers > 30_000) & (numbers < 60_000)).all())


def to_dates(texts: Sequence[str]) -> "pd.Series[Any]":
    """Dates, or moments if any has a time of day; an impossible one is left missing."""
    parts = list(filter(None, map(_NUMERIC.fullmatch, texts)))
    day_first = any(int(part[1]) > 12 or part[2] == "." for part in parts)
    if not day_first and not any(int(part[3]) > 12 for part in parts):
        for part in (part for part in parts if int(part[1]) != int(part[3])):
            raise DataError(
                f"has dates such as {part[0]!r}, where the day and the month could be either way "
                "round. Write them as 2024-01-31"
            )
    year_first = r"\4-\3-\1\5" if day_first else r"\4-\1-\3\5"
    spelled = pd.Series([_NUMERIC.sub(year_first, text) if parts else text for text in texts])
    moments = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=True).dt.tz_localize(
        None
    )
    known = moments.dropna()
    return moments.dt.date if (known == known.dt.normalize()).all() else moments
