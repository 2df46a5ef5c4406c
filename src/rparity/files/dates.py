"""Dates and durations as files spell them."""

import datetime
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rparity.errors import DataError
from rparity.files.numbers import Cells, blanked

_ZONE = r"(?: ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?))"
_TIME = rf"(?:[ T]\d{{1,2}}:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AP]M|{_ZONE})?)?"
_MONTH = r"(?i:(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*)"
_NAME = re.compile(r"(?<![^\W_])(date|day|datum|fecha|дата|день)(?![^\W_])", re.IGNORECASE)
_ISO = re.compile(rf"\d{{4}}-\d\d-\d\d{_TIME}")
_NUMERIC = re.compile(rf"(\d{{1,2}})([./-])(\d{{1,2}})\2(\d{{4}})({_TIME})")
_WORDED = rf"\d\d?[ -]?{_MONTH}[ -]?\d{{4}}|{_MONTH} \d\d?, \d{{4}}"
_OTHER = re.compile(rf"(?:\d{{4}}[./]\d\d?[./]\d\d?|{_WORDED}){_TIME}")
DURATION = re.compile(r"-?(?:\d+ days?,? \+?)?\d+:[0-5]\d:[0-5]\d(?:\.\d+)?")
# A year of two digits, a month in another language, and 1:30, in hours or in minutes.
UNCLEAR = re.compile(
    r"\d\d?([./-])(?:\d\d?|[^\W\d]{3})\1\d\d(?:\d\d)?(?:,? .*)?|\d\d?\.? [^\W\d]{3,}\.? \d{4}.*"
    r"|\d+:[0-5]\d(?::\d\d)?(?: ?[AP]M)?"
)


def is_date(text: str) -> bool:
    return any(pattern.fullmatch(text) for pattern in (_ISO, _NUMERIC, _OTHER))


def are_serial(name: str, numbers: np.ndarray) -> bool:
    """Whether a column is named as dates, and holds a spreadsheet's days for 1982 to 2064."""
    return bool(_NAME.search(name)) and bool(((numbers > 30_000) & (numbers < 60_000)).all())


def to_dates(name: str, texts: Sequence[str], notes: list[str]) -> Cells:
    """Dates, or timestamps if any has a time of day; anything else is left missing."""
    has, fix = f"Column {name!r} has", ". Write all as 2024-01-31, or list it under `text`."
    parts = list(filter(None, map(_NUMERIC.fullmatch, texts)))
    day_first = any(int(part[1]) > 12 or part[2] == "." for part in parts)
    if not day_first and not any(int(part[3]) > 12 for part in parts):
        for part in (part for part in parts if int(part[1]) != int(part[3])):
            raise DataError(
                f"{has} {part[0]!r}, whose day and month could be either way round{fix}"
            )
    if parts and any(map(_ISO.fullmatch, texts)):
        # A spreadsheet converts those that fit its own order, and leaves the rest as text.
        notes.append(f"{has} {parts[0][0]!r} among dates whose day and month may be swapped{fix}")
    year_first = r"\4-\3-\1\5" if day_first else r"\4-\1-\3\5"
    spelled = pd.Series([_NUMERIC.sub(year_first, t) if is_date(t) else "" for t in texts])
    zones = spelled.str.extract(rf":\d\d(?:\.\d+)?({_ZONE})$", expand=False)
    is_zoned = zones.notna()
    if is_zoned.any() and not is_zoned[spelled != ""].all():
        raise DataError(f"{has} times with a zone and times without one. Give all a zone, or none.")
    # pandas would take a month above 12 for the day.
    spelled = blanked(spelled, spelled.str.match(r"\d{4}[./-](?:1[3-9]|[2-9]\d)"))
    moments = pd.to_datetime(spelled, format="mixed", errors="coerce", utc=any(is_zoned))
    written = zones[moments.notna() & is_zoned].unique()
    offsets = {pd.Timestamp(f"2000-01-01 00:00{zone}").utcoffset() for zone in written}
    if len(offsets) == 1:
        return moments.dt.tz_convert(datetime.timezone(offsets.pop() or datetime.timedelta()))
    if offsets:
        notes.append(
            f"{has} times with different offsets from UTC, so all were put in UTC. A condition on "
            "it is read in UTC too, unless it gives an offset, as in '2020-03-30 00:00+02:00'."
        )
    is_timed = any(is_zoned) or (moments > moments.dt.normalize()).any()
    return moments if is_timed else moments.dt.date


def to_durations(texts: Sequence[str]) -> Cells:
    spelled = pd.Series([t.replace(",", "") if DURATION.fullmatch(t) else "" for t in texts])
    return pd.to_timedelta(spelled, errors="coerce")
