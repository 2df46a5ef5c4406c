"""Columns that an argument names. Each goes to R as a vector beside the frame, as its role says."""

from typing import Literal, NamedTuple

from rparity.data.snapshot import Column, Snapshot
from rparity.data.source import Source
from rparity.errors import DataError


class ByRole(NamedTuple):
    """Ids, as of clusters, are numbered afresh. Strata keep their labels. Times have an order."""

    role: Literal["weights", "ids", "strata", "times"]
    name: str

    def vector(self, source: Source, argument: str) -> Snapshot:
        readers = {"weights": _weights, "ids": Source.ids, "strata": Source.column, "times": _times}
        return Snapshot.vector(readers[self.role](source, self.name, argument))


def _weights(source: Source, name: str, argument: str) -> Column:
    column = source.finite_column(name, argument)
    if column.kind != "number":
        raise DataError(f"The weights {name!r} must be numbers, but are of kind {column.kind}.")
    if (negative := column.values < 0).any():
        at = int(negative.argmax())
        raise DataError(
            f"The weights {name!r} have {column.values[at]:g} in row {source.index[at]}; "
            "a weight cannot be negative."
        )
    if not (column.values > 0).any():
        raise DataError(f"The weights {name!r} are all zero or missing, which leaves no row.")
    return column


def _times(source: Source, name: str, argument: str) -> Column:
    column = source.column(name, argument)
    if column.kind in ("text", "factor"):
        raise DataError(
            f"{name!r} is of kind {column.kind}, which has no order in time or space. "
            "Convert it to numbers, times or an ordered Categorical."
        )
    return column
