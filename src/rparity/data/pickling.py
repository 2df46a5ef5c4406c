"""What a pickle holds of a `Source`: the columns used, blank in the rows outside a subset."""

import copy
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rparity.base.numbers import is_unlabelled
from rparity.data.exclusion import Mask
from rparity.data.snapshot import Column
from rparity.errors import DataError

if TYPE_CHECKING:
    from rparity.data.source import Source

_FACTS = ("argument", "is_refit", "is_imputed", "held_rows", "exclusion", "as_saved", "_ids")


def state_of(source: "Source") -> dict[str, Any]:
    used = {name: _stored(source, name) for name in source.names if name in source._used}
    kept = None if source.exclusion is None else source.exclusion.kept
    return {key: getattr(source, key) for key in _FACTS} | {
        "is_blanked": source.is_blanked or kept is not None,
        "is_partial": source.is_partial or len(used) < len(source.names),
        "_attrs": attrs_of(source, [c for c, _ in used.values() if isinstance(c, Column)]),
        "columns": used,
        "index": _bare_index(source.index, kept),
    }


def restore(source: "Source", state: dict[str, Any]) -> None:
    stored, index = state.pop("columns"), state.pop("index")
    source._hold({name: _restored(*parts) for name, parts in stored.items()}, index)
    vars(source).update(state)
    source._converted = {n: kept for n, (kept, _) in stored.items() if isinstance(kept, Column)}
    source._used = set(stored)


def only_where(source: "Source", cells: Mapping[str, Mask], rows: Mask) -> "Source":
    """A table that has lost all but these `cells` of some columns, and other `rows`' labels."""
    twin = copy.copy(source)
    twin._arrays = source._arrays | {n: _blanked(source._arrays[n], k) for n, k in cells.items()}
    twin._index, twin._converted, twin.is_blanked = _bare_index(source._index, rows), {}, True
    return twin


def attrs_of(source: "Source", columns: list[Column]) -> dict[str, dict[str, Any]]:
    """Without the names of unused levels. R drops a matrix of contrasts that has any."""
    names = {column.name for column in columns}
    labels = {name: text for name, text in source.labels.items() if name in names}
    attrs: dict[str, dict[str, Any]] = {"contrasts": {}, "value_labels": {}, "labels": labels}
    attrs["balancing"] = source.stated_balancing
    for column in (column for column in columns if column.coded):
        used = set(column.used_labels())
        for name, coding in source.codings([column]).items():
            if isinstance(coding, str) or len(used) == len(column.labels):
                attrs["contrasts"][name] = coding
        if codes := {c: text for c, text in source.value_labels(column).items() if text in used}:
            attrs["value_labels"][column.name] = codes
    return {key: found for key, found in attrs.items() if found}


def _stored(source: "Source", name: str) -> tuple[Any, np.dtype[Any] | None]:
    """A converted column where it can stand for the caller's, as scripts hold it already."""
    values = source._arrays[name]
    if (shown := source._rows_shown(name)) is not None:
        values = _blanked(values, shown)
    dtype = values.dtype if isinstance(values, np.ndarray) else None
    with suppress(DataError):
        column = source.column(name)
        if column.coded or (dtype is not None and dtype.kind in "fiu"):
            return column, dtype
    return values.take(np.arange(len(source))), None


def _restored(kept: Any, dtype: np.dtype[Any] | None) -> Any:
    if not isinstance(kept, Column):
        return kept
    if kept.kind == "text":
        return kept.comparable()
    if kept.coded:
        codes = np.where(kept.missing(), 0, kept.values) - 1
        return pd.Categorical.from_codes(codes, pd.Index(kept.labels), kept.kind == "ordered")
    return kept.values.astype(dtype, copy=False)


def _blanked(values: Any, kept: Mask) -> Any:
    """A new array, since Arrow would keep a masked value in its buffer."""
    return pd.api.extensions.take(values, np.where(kept, np.arange(len(kept)), -1), allow_fill=True)


def _bare_index(index: Any, kept: Mask | None) -> Any:
    """With only the labels of the `kept` rows, as they may be names. Positions say nothing."""
    if isinstance(index, pd.MultiIndex):  # Its levels outlast the rows that were filtered out.
        levels = map(index.get_level_values, range(index.nlevels))
        return pd.MultiIndex.from_arrays([_bare_index(level, kept) for level in levels])
    if kept is not None and not is_unlabelled(index):
        labels = index.astype("Int64") if index.dtype.kind == "i" else index
        index = pd.Index(_blanked(labels.array, kept), name=index.name)
    return index.remove_unused_categories() if index.dtype == "category" else index
