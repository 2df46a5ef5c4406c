"""The `time` of a series, as R counts it: numbers, or moments on a clock that never changes."""

import datetime
import re
from contextlib import suppress

import numpy as np
import pandas as pd

from rparity.data import Snapshot, Source
from rparity.data.newdata import conform
from rparity.data.roles import ByRole
from rparity.data.snapshot import Column, to_column
from rparity.errors import DataError

_PERIOD = re.compile(r"\d{4}(-\d\d(-\d\d)?|[- ]?[Qq][1-4])")


class SeriesTimes(ByRole):
    """Times may also be text, such as "2024-03-31", "2024-03" and "2024 Q1"."""

    def vector(self, source: Source, argument: str) -> Snapshot:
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
    starts = {text: _start_of(text, column.name) for text in column.used_labels()}
    return to_column(column.name, pd.to_datetime(pd.Series(column.comparable()).map(starts)))


def _start_of(text: str, name: str) -> pd.Timestamp:
    if _PERIOD.fullmatch(text):
        with suppress(ValueError):
            return pd.Period(re.sub("[- ]?[Qq]", "Q", text)).start_time
    raise DataError(
        f"{name!r} has {text[:30]!r}, but `time` takes numbers, dates, periods, or text such as "
        "'2024-03-31', '2024-03' and '2024 Q1'. Convert it, as pandas.to_datetime does."
    )


def series_roles(time: str | None) -> dict[str, ByRole]:
    return {} if time is None else {"time": SeriesTimes("times", time)}


def notes_on_the_index(source: Source, time: str | None) -> list[str]:
    """An index of dates is no `time`, which matters unless the rows are consecutive periods."""
    index = (
        source.index.to_timestamp() if isinstance(source.index, pd.PeriodIndex) else source.index
    )
    if time is not None or not isinstance(index, pd.DatetimeIndex) or len(index) < 3:
        return []
    if index.is_monotonic_increasing and pd.infer_freq(index):
        return []
    return [
        "The rows are taken as consecutive periods, but the dates of their index are out of order "
        "or unevenly spaced. Make the index a column with reset_index(), and name it as `time`."
    ]
