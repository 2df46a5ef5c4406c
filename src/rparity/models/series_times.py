"""The `time` of a series, as R counts it: numbers, or moments on a clock that never changes."""

import datetime
import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from rparity.data import Snapshot, Source
from rparity.data.newdata import conform
from rparity.data.roles import ByRole
from rparity.data.snapshot import Column, to_column
from rparity.errors import DataError, warn

_DATED = (pd.DatetimeIndex, pd.PeriodIndex)
_MONTHS = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_PERIODS = {  # Each form, and how pandas spells it.
    r"(\d{4}-\d\d(-\d\d)?)": r"\1",
    r"(\d{4})[- ]?m(\d\d?)": r"\1-\2",
    rf"({_MONTHS})[- ](\d{{4}})": r"\1 \2",
    r"(\d{4})[- ]?q([1-4])": r"\1Q\2",
    r"q([1-4])[- ](\d{4})": r"\2Q\1",
}


class SeriesTimes(ByRole):
    """Times may also be text, such as "2024-03-31", "2024-W05", "March 2024" and "2024 Q1"."""

    def vector(self, source: Source, argument: str) -> Snapshot:
        if self.name not in source and self.name in source.index.names:
            raise DataError(f"{self.name!r} is the index. Make it a column with reset_index().")
        return self._counted(source.finite_column(self.name, argument), source)

    def of_new_rows(self, new: Source, fitted: Source) -> Snapshot:
        own, column = fitted.column(self.name), new.finite_column(self.name)
        if not (own.coded or column.coded):
            (column,) = conform(new, fitted, [own]).columns
        found, wanted = (self._counted(each, fitted) for each in (column, own))
        if found.columns[0].kind != wanted.columns[0].kind:
            raise DataError(
                f"Column {self.name!r} is of kind {column.kind} in `newdata`, but the fit had it "
                f"as {own.kind}. Cast it to match."
            )
        return found

    def with_zone(self, table: pd.DataFrame, fitted: Source) -> pd.DataFrame:
        """Puts R's column `time` back in the zone of the data."""
        if (zone := fitted.zone(self.name)) is not None:
            clock = self._local_zone(fitted) or datetime.UTC
            is_summer = np.ones(len(table), bool)
            times = table["time"].dt.tz_localize(clock, is_summer, "shift_forward")
            table["time"] = times.dt.tz_convert(zone)
        return table

    def _counted(self, column: Column, fitted: Source) -> Snapshot:
        if column.coded:
            column = _from_text(column)
        elif column.kind == "date":
            column = Column(self.name, "datetime", column.values * 86_400)
        elif column.kind == "logical":
            raise DataError(f"{self.name!r} is true or false, and `time` takes numbers or dates.")
        elif zone := self._local_zone(fitted):
            column = to_column(self.name, _on_the_wall(column, zone))
        return Snapshot.vector(column)

    def _local_zone(self, fitted: Source) -> datetime.tzinfo | None:
        """Days and months are those of the local calendar. Hours are those that have passed."""
        if (zone := fitted.zone(self.name)) is None:
            return None
        local = _on_the_wall(fitted.column(self.name), zone).dropna()
        return zone if local.dt.normalize().is_unique else None


def _on_the_wall(column: Column, zone: datetime.tzinfo) -> "pd.Series[pd.Timestamp]":
    moments = pd.to_datetime(pd.Series(column.values), unit="s", utc=True)
    return moments.dt.tz_convert(zone).dt.tz_localize(None)


def _from_text(column: Column) -> Column:
    name, labels, texts = column.name, column.used_labels(), pd.Series(column.comparable())
    if all(re.fullmatch(r"\d{4}", text) for text in labels):
        return to_column(name, texts.map({text: float(text) for text in labels}))
    if len(labels) > 2 and all(map(_is_fiscal_year, labels)):
        raise DataError(
            f"{name!r} has fiscal years such as {min(labels)!r}. Give the first year of each, "
            "as .str[:4] does."
        )
    return to_column(name, pd.to_datetime(texts.map({t: _start_of(t, name) for t in labels})))


def _is_fiscal_year(text: str) -> bool:
    found = re.fullmatch(r"(\d{4})[-/](?:\d\d)?(\d\d)", text)
    return found is not None and (int(found[1]) + 1) % 100 == int(found[2])


def _start_of(text: str, name: str) -> pd.Timestamp:
    with suppress(ValueError):
        if week := re.fullmatch(r"(\d{4})[- ]?w(\d\d?)", text, re.IGNORECASE):
            return pd.Timestamp.fromisocalendar(int(week[1]), int(week[2]), 1)
        for form, spelling in _PERIODS.items():
            if found := re.fullmatch(form, text, re.IGNORECASE):
                return pd.Period(found.expand(spelling)).start_time
    raise DataError(
        f"{name!r} has {text[:30]!r}, but `time` takes numbers, dates, periods, or text such as "
        "'2024-03-31', '2024-W05' (an ISO week), '2024-03', 'March 2024' and '2024 Q1'. Convert "
        "it, as pandas.to_datetime does."
    )


def series_roles(time: str | None) -> dict[str, ByRole]:
    return {} if time is None else {"time": SeriesTimes("times", time)}


def _is_regular(index: "pd.Index[Any]") -> bool:
    dates = index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index
    if not isinstance(dates, pd.DatetimeIndex):
        return False
    return len(dates) < 3 or (dates.is_monotonic_increasing and bool(pd.infer_freq(dates)))


def check_untimed_rows(new: Source, fitted: Source, time: str | None) -> None:
    """Rows without the column `time` are the next periods, whatever other dates they have."""
    is_dated = isinstance(new.index, _DATED)
    if time is None:
        if is_dated and not _is_regular(fitted.index.append(new.index)):
            text = "The dates in the index of `newdata` are not used, as the fit has no `time`."
            warn([f"{text} Its rows are taken as the next periods in turn."])
    elif alike := [n for n in new.names if n.strip().lower() == time.lower() and n not in fitted]:
        raise DataError(f"`newdata` has {alike[0]!r}, but the fit's `time` is {time!r}. Rename it.")
    elif is_dated or time in new.index.names:
        raise DataError(
            f"`newdata` has its times in the index. Make them the column {time!r}, as "
            f"reset_index(names={time!r}) does."
        )


def notes_on_the_index(source: Source, time: str | None) -> list[str]:
    """An index of dates is no `time`, which matters unless the rows are consecutive periods."""
    if time is not None or not isinstance(source.index, _DATED) or _is_regular(source.index):
        return []
    return [
        "The rows are taken as consecutive periods, but the dates of their index are out of order "
        "or unevenly spaced. Make the index a column with reset_index(), and name it as `time`."
    ]
