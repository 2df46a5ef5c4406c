"""What a user may state about a data file."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from rparity.data import Label
from rparity.errors import InputError

Mark = Literal[".", ","]
Missing = Sequence[Label] | Mapping[str, Sequence[Label]]
"""Codes for every column, or by column, where `.` stands for all."""
Ranges = Mapping[str, Sequence[float | None] | Mapping[Literal["min", "max"], float]]
Levels = Mapping[str, Mapping[Label, str] | Sequence[Label]]


class Options(NamedTuple):
    """The arguments of `read_data`, which documents them."""

    sheet: str | int | None = None
    frame: str | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: Mark | None = None
    header_row: int | None = None
    skip_rows: Sequence[int] | None = None
    text: Sequence[str] | None = None
    labels: bool | None = None
    select: Sequence[str] | None = None
    missing: Missing | None = None
    ranges: Ranges | None = None
    levels: Levels | None = None
    ordered: Levels | None = None
    keep: str | None = None

    def allow(self, source: str, *applicable: str) -> None:
        """Refuse the options of other formats than that of `source`. They precede `select`."""
        for name in self._fields[: self._fields.index("select")]:
            if name not in applicable and getattr(self, name) is not None:
                raise InputError(f"`{name}` does not apply to {source}. Leave it out.")
