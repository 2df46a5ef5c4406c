"""The caller's table, frozen at the time of a call. Columns are converted as they are needed."""

import copy
import datetime
import decimal
import weakref
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.data import joining, lapsing, pickling
from rparity.data.exclusion import Exclusion, Mask
from rparity.data.frozen import frozen_columns, frozen_index
from rparity.data.snapshot import Column, Snapshot, float_column, to_column
from rparity.errors import DataError, FormulaError, listing, suggestion

Frame = Annotated[Any, "frame"]
"""A pandas DataFrame, or a polars or Arrow table."""

Rows = NDArray[np.int64]

# The sandwich covariance of an interaction takes sixth powers, and a double ends near 1e308.
LARGEST_VALUE = 1e50
_KEPT_ATTRS = ("contrasts", "value_labels", "labels", "balancing")
_OF_FOLLOW_UPS = ("cluster", "order_by", "along")
_LEFT_BEHIND = (
    "This result went through a pickle, which holds only the columns that it used: "
    "pass the table again as `data=`."
)
_columns: weakref.WeakValueDictionary[bytes, Column] = weakref.WeakValueDictionary()


def to_pandas(data: Frame, argument: str = "data") -> pd.DataFrame:
    if isinstance(data, pd.DataFrame):
        return data
    import narwhals

    table = narwhals.from_native(data, eager_only=True, pass_through=True)
    if not isinstance(table, narwhals.DataFrame):
        raise DataError(
            f"`{argument}` must be a pandas DataFrame, or a polars or Arrow table, but is of type "
            f"{type(data).__name__}. Collect a lazy frame; wrap a dict in pandas.DataFrame."
        )
    frame: pd.DataFrame = table.to_pandas()
    for name, dtype in table.schema.items() if table.implementation.is_polars() else ():
        if dtype == narwhals.Categorical:  # It has no order of its own, so R sorts it as text.
            frame[name] = frame[name].astype(object)
        elif dtype == narwhals.Enum:  # It lists its levels, but asks for no polynomial trend.
            frame[name] = frame[name].cat.as_unordered()
    return frame


class AsSaved(NamedTuple):
    """What a fit from a file of version 1 keeps, so that it has the numbers that it was saved with.

    The comparisons in its `texts` are left as R reads them, and mice may keep its former `draws`.
    """

    texts: tuple[str, ...] = ()
    draws: bool = False


class Source:
    """A fit keeps the whole table, because `update` and `cluster=` may name any column.

    Its pickle keeps only the columns used: those of a `snapshot`, or named by a model's argument.

    Under an `exclusion`, every column that it gives is missing in the rows outside the subset. The
    arrays still have them for a refit, until a pickle leaves the table `is_blanked`. A table that
    `is_imputed` rests on all its rows, and so hides none.
    """

    def __init__(self, data: Frame, argument: str = "data") -> None:
        frame = to_pandas(data, argument)
        if frame.columns.nlevels > 1:
            raise DataError(f"`{argument}` has several levels of column names. Flatten them.")
        self.argument = argument
        self.is_refit = False
        self.held_rows: Rows | None = None
        self.is_partial = self.is_blanked = self.is_imputed = False
        self.exclusion: Exclusion | None = None
        self.as_saved = AsSaved()
        names = list(map(str, frame.columns.tolist()))
        if len(set(names)) < len(names):
            repeated = listing(name for name, count in Counter(names).items() if count > 1)
            raise DataError(f"`{argument}` has duplicate column names: {repeated}. Rename them.")
        self._attrs = copy.deepcopy({k: frame.attrs[k] for k in _KEPT_ATTRS if k in frame.attrs})
        lapsing.drop_lapsed(self._attrs.get("labels", {}), frame)
        try:
            arrays = frozen_columns(frame)
        except UnicodeEncodeError as error:  # pandas cannot compare such a Categorical's type.
            raise DataError(
                f"`{argument}` has the category {error.object[:50]!r}, which is not Unicode. "
                "Read the file again in its own encoding."
            ) from None
        self._hold(dict(zip(names, arrays, strict=True)), frozen_index(frame.index))

    def _hold(self, arrays: dict[str, Any], index: "pd.Index[Any]") -> None:
        self._arrays, self._index = arrays, index
        self._converted: dict[str, Column] = {}
        self._ids: dict[str, Column] = {}
        self._used: set[str] = set()

    @classmethod
    def of(cls, data: Frame, argument: str = "data") -> "Source":
        return data if isinstance(data, Source) else cls(data, argument)

    @property
    def names(self) -> list[str]:
        return list(self._arrays)

    @property
    def index(self) -> "pd.Index[Any]":
        return self._index.view()  # Tables carry it off, and may rename it.

    def __len__(self) -> int:
        return len(self._index)

    def __contains__(self, name: str) -> bool:
        return name in self._arrays

    def column(self, name: str, argument: str = "") -> Column:
        """`argument` is the one that named the column."""
        if name not in self._converted:
            column = self._convert(name, argument)
            if (shown := self._rows_shown(name)) is not None:
                column = column.only_in(shown)
            self._converted[name] = shared_column(column)
        if argument and argument not in _OF_FOLLOW_UPS:
            self._used.add(name)
        return self._converted[name]

    def _rows_shown(self, name: str) -> Mask | None:
        """None for all of them."""
        exclusion = None if self.is_imputed else self.exclusion
        return exclusion.kept if exclusion is not None and exclusion.hides(name) else None

    def ids(self, name: str, argument: str) -> Column:
        """The column's groups as numbers, which are all that a script or a pickle gets of them."""
        ids = self._ids.get(name) or _anonymous(self._convert(name, argument))
        if argument not in _OF_FOLLOW_UPS:
            self._ids[name] = ids
        return ids

    def keep_ids(self, name: str) -> None:
        """For a model's own `cluster`, which a refit needs again."""
        self._ids[name] = self.ids(name, "cluster")

    def kept_ids(self) -> list[Column]:
        return list(self._ids.values())

    def ids_alone(self) -> list[Column]:
        """The numbered groups of columns that a pickle has left behind."""
        return [ids for name, ids in self._ids.items() if name not in self]

    def with_ids(self, ids: Iterable[Column]) -> "Source":
        twin = copy.copy(self)
        twin._ids |= {column.name: column for column in ids}
        return twin

    def without(self, exclusion: Exclusion | None) -> "Source":
        """The same table under another exclusion."""
        view = copy.copy(self)
        view.exclusion, view._converted = exclusion, {}
        return view

    def whole(self) -> "Source":
        """With the rows outside the subset, if it still has them."""
        return self if self.exclusion is None or self.is_blanked else self.without(None)

    @contextmanager
    def naming_the_pickle(self) -> Iterator[None]:
        """Around the check of a formula against `names`, which may lack what was left behind."""
        try:
            yield
        except FormulaError as error:
            if not self.is_partial:
                raise
            raise FormulaError(f"{error} {_LEFT_BEHIND}") from None

    def _convert(self, name: str, argument: str) -> Column:
        if name not in self:
            named_by = f" (named by `{argument}`)" if argument else ""
            advice = _LEFT_BEHIND if self.is_partial else suggestion(name, self._arrays)
            raise DataError(f"`{self.argument}` has no column {name!r}{named_by}. {advice}")
        values = self._arrays[name]
        if isinstance(values, np.ndarray) and values.dtype.kind == "f":
            return float_column(name, values)
        try:
            return to_column(name, self.series(name))
        except decimal.InvalidOperation:
            raise DataError(
                f"Column {name!r} has a signalling NaN, Decimal('sNaN'). Mark it missing with None."
            ) from None

    def series(self, name: str) -> "pd.Series[Any]":
        values = self._arrays[name]
        series: pd.Series[Any] = pd.Series(values, self._index, values.dtype, name, copy=False)
        return series

    def codings(self, columns: Iterable[Column]) -> dict[str, Any]:
        """The contrasts stored with these columns. Intervals are ordered, yet R's `cut` is not."""
        found = {}
        for column in (column for column in columns if column.kind in ("factor", "ordered")):
            name = column.name
            if stored := self._attrs.get("contrasts", {}).get(name):
                found[name] = stored
            elif column.kind == "ordered":
                categories = getattr(self.series(name).dtype, "categories", None)
                if isinstance(categories, pd.IntervalIndex):
                    found[name] = "treatment"
        return found

    def value_labels(self, column: Column) -> dict[str, str]:
        """The label of each code, if this factor stood in a file as labelled codes."""
        stored = self._attrs.get("value_labels", {}) if column.kind == "factor" else {}
        return dict(stored.get(column.name, {}))

    @property
    def labels(self) -> dict[str, str]:
        """What a Stata or SPSS file, or the caller in `attrs["labels"]`, calls the columns."""
        given = self._attrs.get("labels")
        pairs = given.items() if isinstance(given, dict) else ()
        return {str(name): text for name, text in pairs if isinstance(text, str) and text.strip()}

    @property
    def stated_balancing(self) -> Any:
        """What `propensity` says of the rows that it gave; see `data.balancing`."""
        return self._attrs.get("balancing", {})

    def zone(self, name: str) -> datetime.tzinfo | None:
        """The time zone of a column's first value."""
        first = next(iter(self.series(name).dropna().iloc[:1]), None)
        return getattr(first, "tzinfo", None)

    def is_zoned(self, name: str) -> bool:
        return self.zone(name) is not None

    def made(self, column: Column) -> bool:
        return self._converted.get(column.name) is column

    def frame(self) -> pd.DataFrame:
        """The frozen table, with text for its columns' names."""
        columns = {n: pd.Series(a, dtype=a.dtype, copy=False) for n, a in self._arrays.items()}
        frame = pd.DataFrame(columns, pd.RangeIndex(len(self)), copy=False).set_axis(self.index)
        frame.attrs.update(self._attrs)
        return frame

    def digest(self, names: Iterable[str]) -> str:
        return Snapshot(tuple(map(self.column, names)), len(self)).digest

    def finite_column(self, name: str, argument: str = "") -> Column:
        column = self.column(name, argument)
        self._used.add(name)
        if column.values.dtype == np.float64 and len(self):
            sizes = np.abs(column.values)
            largest = np.fmax.reduce(sizes)
            # One new row may well be all but zero.
            is_tiny = 0 < largest < 1 / LARGEST_VALUE and self.argument == "data"
            if largest > LARGEST_VALUE or is_tiny:
                raise DataError(f"Column {name!r} {self._beyond_limits(sizes, largest)}")
        return column

    def _beyond_limits(self, sizes: NDArray[np.float64], largest: float) -> str:
        rows = sizes == largest
        row = self.index[int(rows.argmax())]
        if largest == np.inf:
            return (
                f"is infinite in {rows.sum()} of its rows, first in row {row}. "
                "Drop those rows or mark them missing."
            )
        return (
            f"has its largest absolute value, {largest:.3g}, in row {row}. The limit for that is "
            f"{1 / LARGEST_VALUE:g} to {LARGEST_VALUE:g}, as R's sums of squares would leave "
            "the range of a double. Rescale the column, or take its logarithm beforehand."
        )

    def snapshot(self, names: Iterable[str]) -> Snapshot:
        return Snapshot(tuple(map(self.finite_column, names)), len(self))

    def for_refit(self, rows: Rows | None) -> "Source":
        """The same table, for a model that may use these rows (positions from 0) and no other."""
        refit = copy.copy(self)
        refit._used = set()
        refit.is_refit = True
        refit.held_rows = None if rows is None or len(rows) == len(self) else rows
        return refit

    def part(self, rows: Rows | None, without: Collection[str] = ()) -> "Source":
        """These rows (positions from 0), or all of them, as a table of its own."""
        kept = ((name, values) for name, values in self._arrays.items() if name not in without)
        part = copy.copy(self)
        index = self._index if rows is None else self._index.take(rows)
        part._hold({name: v if rows is None else v.take(rows) for name, v in kept}, index)
        for name, ids in self._ids.items():
            part._ids[name] = ids if rows is None else _anonymous(ids.take(rows))
        return part

    @property
    def used(self) -> frozenset[str]:
        return frozenset(self._used)

    def mark_used(self, names: Iterable[str]) -> None:
        self._used.update(name for name in names if name in self)

    def __copy__(self) -> "Source":
        twin = object.__new__(Source)
        vars(twin).update(vars(self), _converted=dict(self._converted), _used=set(self._used))
        twin._ids = dict(self._ids)
        return twin

    beside = joining.beside
    with_columns_of = joining.with_columns_of

    # What a pickle holds, and what is withheld from it.
    __getstate__ = pickling.state_of
    __setstate__ = pickling.restore
    only_where = pickling.only_where


def shared_column(column: Column) -> Column:
    """The equal column that another fit holds, if there is one."""
    return _columns.setdefault(column.digest, column)


def _anonymous(ids: Column) -> Column:
    """The same groups in the same order. A factor keeps its unused levels, which R may count."""
    if ids.kind in ("factor", "ordered"):
        numbers = tuple(map(str, range(1, len(ids.labels) + 1)))
        return shared_column(Column(ids.name, "factor", ids.values, numbers))
    present = ~ids.missing()
    ranks = np.full(len(present), np.nan)
    ranks[present] = np.unique(ids.values[present], return_inverse=True)[1] + 1
    return shared_column(float_column(ids.name, ranks))


def is_numbered(column: Column) -> bool:
    """Whether its labels are 1, 2, 3 and so on, which say nothing."""
    return all(label == str(at) for at, label in enumerate(column.labels, start=1))
