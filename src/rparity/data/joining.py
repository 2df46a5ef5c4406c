"""A `Source` with the other columns of a table of the same rows."""

import copy
import graphlib
import itertools
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rparity.data import pickling
from rparity.data.snapshot import Column
from rparity.errors import DataError, listing

if TYPE_CHECKING:
    from rparity.data.source import Frame, Source


def beside(source: "Source", other: "Source") -> "Source":
    """With those columns of a table of the same rows that `source` lacks.

    The columns of each keep their order, which a formula's `.` and mice's draws follow.
    """
    arrays = other._arrays | source._arrays
    order = graphlib.TopologicalSorter[str](dict.fromkeys(arrays, ()))
    for before, after in (*itertools.pairwise(source.names), *itertools.pairwise(other.names)):
        order.add(after, before)
    joined = copy.copy(source)
    joined._hold({name: arrays[name] for name in order.static_order()}, source._index)
    joined._ids = dict(other._ids)
    joined._attrs = {
        key: other._attrs.get(key, {}) | source._attrs.get(key, {})
        for key in other._attrs | source._attrs
    }
    return joined


def with_columns_of(source: "Source", data: "Frame") -> "Source":
    """The columns used so far, and the others of `data`, which must have the same rows."""
    if source.exclusion is not None and not source.is_blanked:
        return source.whole().with_columns_of(data).without(source.exclusion)
    given = source.of(data)
    used = [name for name in source.names if name in source._used]
    if difference := _difference_from(source, given, used):
        raise DataError(
            f"`data` must have the rows that were fitted, in their order, but {difference}."
        )
    # The caller's own factors have the names of their unused levels, which a pickle hides.
    own = [name for name in used if not _same_codes(source.column(name), given.column(name))]
    own, index = ([], given._index) if source.is_blanked else (own, source._index)
    joined = copy.copy(source)
    joined._attrs = dict(given._attrs)
    for key, found in pickling.attrs_of(source, list(map(source.column, used))).items():
        joined._attrs[key] = joined._attrs.get(key, {}) | found
    joined._hold(given._arrays | {name: source._arrays[name] for name in own}, index)
    joined._ids = dict(source._ids)
    joined._converted = {name: source.column(name) for name in own}
    joined._used, joined.is_partial, joined.is_blanked = set(used), False, False
    return joined


def _difference_from(source: "Source", given: "Source", used: list[str]) -> str:
    if len(given) != len(source):
        return f"it has {len(given):,} rows and not {len(source):,}"
    if absent := [name for name in used if name not in given]:
        return f"it lacks {listing(absent)}, by which they are recognized"
    # A table that was numbered afresh says nothing by its labels.
    numbered = pd.RangeIndex(len(source))
    labels, own_labels = given.index, source.index
    if source.is_blanked:
        labelled = own_labels.to_frame().notna().any(axis=1).to_numpy()
        labels, own_labels = (pd.Index(i[labelled].tolist()) for i in (labels, own_labels))
    is_same = labels.equals(own_labels)
    if not (is_same or any(map(numbered.equals, [source.index, given.index]))):
        return "its index differs"
    for name in used:
        own, other = source.column(name), given.column(name)
        other = other.only_in(~own.missing()) if source.is_blanked else other
        if own is not other and (differs := own.comparable() != other.comparable()).any():
            row = given.index[int(differs.argmax())]
            return f"its column {name!r} differs, first in row {row}"
    return ""


def _same_codes(one: Column, other: Column) -> bool:
    alike = one.coded and (one.kind, len(one.labels)) == (other.kind, len(other.labels))
    return alike and np.array_equal(one.values, other.values)
