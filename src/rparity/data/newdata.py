"""New rows for a fit, in the types and levels that it was trained on."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from rparity.data.snapshot import NA_INTEGER, Column, Snapshot, label
from rparity.data.source import Source
from rparity.errors import DataError, listing

_SECONDS = {"date": 86_400, "datetime": 1}


def conform(
    new: Source, training: Source, like: Iterable[Column], may_be_new: Collection[str] = ()
) -> Snapshot:
    """R would look for an absent column elsewhere, and take a number for a level's code."""
    if not len(new):
        raise DataError(f"`{new.argument}` has no rows.")
    columns = tuple(_like(c, new.finite_column(c.name), c.name in may_be_new) for c in like)
    for column in columns:
        if column.kind in _SECONDS and not column.missing().all():
            _require_same_clock(column.name, training, new)
    return Snapshot(columns, len(new))


def _require_same_clock(name: str, training: Source, new: Source) -> None:
    """A time without a zone is taken as UTC, which is right only beside others without one."""
    if training.is_zoned(name) != (is_zoned := new.is_zoned(name)):
        found, remedy = (
            ("a", "Drop it with tz_localize(None)")
            if is_zoned
            else ("no", "Give it one with tz_localize()")
        )
        raise DataError(
            f"Column {name!r} has {found} time zone in `{new.argument}`, unlike the fit's, so its "
            f"times could be hours off. {remedy}."
        )


def _like(trained: Column, new: Column, may_be_new: bool) -> Column:
    if trained.kind in ("factor", "ordered"):
        return _with_levels(trained, new, may_be_new)
    if trained.kind == new.kind:
        return new
    if new.missing().all():
        gap = np.nan if trained.values.dtype == np.float64 else NA_INTEGER
        return Column(new.name, trained.kind, np.full(len(new.values), gap, trained.values.dtype))
    if trained.coded and new.coded:
        return Column(new.name, "text", new.values, new.labels)
    if trained.kind in _SECONDS and new.kind in _SECONDS:
        values = new.values * _SECONDS[new.kind] / _SECONDS[trained.kind]
        return Column(new.name, trained.kind, values)
    raise DataError(
        f"Column {new.name!r} is of kind {new.kind} in `newdata`, but the fit had it as "
        f"{trained.kind}. Cast it to match."
    )


def _with_levels(trained: Column, new: Column, may_be_new: bool) -> Column:
    present = ~new.missing()
    distinct, inverse = np.unique(new.values[present], return_inverse=True)
    if new.coded:
        names = [new.labels[code - 1] for code in distinct]
    elif new.kind in _SECONDS:
        names = list(map(label, pd.to_datetime(distinct * _SECONDS[new.kind], unit="s")))
    else:
        names = [label(bool(v) if new.kind == "logical" else v) for v in distinct.tolist()]
    labels = tuple(dict.fromkeys([*trained.labels, *names])) if may_be_new else trained.labels
    code_of = {name: code for code, name in enumerate(labels, start=1)}
    if unseen := [name for name in names if name not in code_of]:
        raise DataError(
            f"{new.name!r} has {listing(unseen)} in `newdata`, a level that the fit never saw. "
            f"Its levels are {listing(trained.used_labels())}."
        )
    codes = np.full(len(new.values), NA_INTEGER, dtype=np.int32)
    codes[present] = np.array([code_of[name] for name in names], dtype=np.int32)[inverse]
    return Column(new.name, trained.kind, codes, labels)
