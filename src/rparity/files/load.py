"""From a file or a named data set to the frame that is analysed."""

from collections import Counter, UserString
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rparity import datasets
from rparity.checks import Count, checked
from rparity.errors import DataError, InputError, warn
from rparity.files import delimited, stored, workbook
from rparity.files.cells import Decimal, RawColumn
from rparity.files.declared import Declared
from rparity.files.decoding import read_bytes
from rparity.files.filters import keep_rows
from rparity.files.grid import Grid, find_table
from rparity.files.names import Mentions, find, symbols_of, tidy
from rparity.files.options import Levels, Mark, Missing, Options, Ranges

_LAYOUT = ("decimal", "header_row", "skip_rows", "text")
_OTHER_FORMATS = {
    **dict.fromkeys((".xls", ".xlsb", ".ods", ".numbers"), "Save it as .xlsx or as CSV."),
    **dict.fromkeys((".rdata", ".rda"), "Save the data frame with saveRDS()."),
    ".por": "Save it from SPSS as .sav.",
    **dict.fromkeys((".json", ".jsonl", ".xml", ".feather", ".pkl"), "Save it as CSV or Parquet."),
}


class Unread(UserString):
    """A cell of a faulty column that no step names. No analysis would accept it as a value."""


class _Table(NamedTuple):
    """`column(position, name, declared, notes)` gives a column's values, or says why it cannot."""

    names: list[str]
    labels: "pd.Index[Any]"
    column: Callable[[int, str, Declared, list[str]], "pd.Series[Any]"]
    cells: Callable[[int], Sequence[object]]
    descriptions: dict[int, str]


@checked
def read_data(
    path: str | Path,
    *,
    sheet: Count | str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    decimal: Mark | None = None,
    header_row: Count | None = None,
    skip_rows: Sequence[Count] | None = None,
    text: Sequence[str] | None = None,
    labels: bool | None = None,
    select: Sequence[str] | None = None,
    missing: Missing | None = None,
    ranges: Ranges | None = None,
    levels: Levels | None = None,
    ordered: Levels | None = None,
    keep: str | None = None,
) -> pd.DataFrame:
    """Read a CSV, TSV, Excel, Parquet, Stata, SPSS, SAS or RDS file, by its extension.

    A cell is missing if it is empty or reads `NA`, or if you declare it so; `None` is a level.
    Unlike in R's `read.csv`, text among numbers is an error, and never makes a factor of them.
    The options name columns in any letter case, and count rows from 1 as a spreadsheet does.

    Args:
        path: The file.
        sheet: A workbook's sheet, by name or number from 1. By default the first with a table.
        encoding: Needed only if it is none of UTF-8, UTF-16, cp1251 and cp1252.
        separator: One character, "tab" or "space". By default it is found from the file.
        decimal: The decimal mark. By default it is found from the file.
        header_row: The row of column names. By default the first as wide as the table.
        skip_rows: Rows to leave out, such as one of units.
        text: Columns to keep as text whatever they look like.
        labels: False keeps the codes of labelled columns, which otherwise become Categoricals.
        select: The only columns to read, which come back in this order and spelling.
        missing: Codes that mean a missing value: a list for all columns, or lists by column,
            where "." stands for all.
        ranges: By column, [lowest, highest], or a mapping with "min" or "max". Values outside
            become missing.
        levels: By column, its levels in order, or a mapping from its codes to their names.
        ordered: The same, for ordered Categoricals.
        keep: A condition on rows, such as "age >= 18 & branch != 'Station'". It is R, limited as
            a formula is, and applies after all else.
    """
    options = dict(locals())
    frame = load_data(path=Path(options.pop("path")).expanduser(), **options)
    warn(frame.attrs.get("warnings", ()))
    return frame


def load_data(
    *,
    path: Path | None = None,
    dataset: str | None = None,
    mentions: Mentions | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The `data` of a request: `read_data` for a `path`, or its options applied to a `dataset`.

    With `mentions`, a file's columns take the analysis's spelling, and a fault in a column that
    it does not name is no obstacle. Warnings are left in `attrs` for the caller to raise.
    """
    chosen, notes = Options(**options), list[str]()
    if dataset is not None and path is None:
        chosen.allow("a named data set")
        table = _from_stored(stored.Stored(datasets.load(dataset), {}, {}), chosen)
        frame = _assemble(table, chosen, None, notes)
    elif path is not None and dataset is None:
        try:
            frame = _assemble(_read(path, chosen, notes), chosen, mentions, notes)
        except InputError as error:
            raise type(error)(f"{path}: {error}") from None
    else:
        raise InputError("Give either `path` or `dataset`.")
    if notes:
        frame.attrs["warnings"] = [f"{path.name if path else dataset}: {note}" for note in notes]
    return frame


def _read(path: Path, options: Options, notes: list[str]) -> _Table:
    suffix = path.suffix.lower()
    if suffix in _OTHER_FORMATS:
        raise DataError(f"rparity does not read {suffix} files. {_OTHER_FORMATS[suffix]}")
    content, separator = read_bytes(path), None
    if suffix in (".parquet", ".pq"):
        options.allow("a Parquet file")
        return _from_stored(stored.read_parquet(content), options)
    if suffix == ".rds" or suffix in stored.HAVEN_FORMATS:
        kind = stored.HAVEN_FORMATS.get(suffix, "rds")
        options.allow(f"a {suffix} file", "labels", "" if kind == "rds" else "encoding")
        return _from_stored(stored.read_through_r(content, kind, options.encoding, notes), options)
    if suffix in (".xlsx", ".xlsm"):
        options.allow("a workbook", "sheet", *_LAYOUT)
        sheet = workbook.read_sheet(content, options.sheet, notes)
    else:
        options.allow("a text file", "encoding", "separator", *_LAYOUT)
        sheet, separator = delimited.read_sheet(content, options.encoding, options.separator)
    grid = find_table(sheet, options.header_row, options.skip_rows or (), notes)
    if separator and not options.separator and len(grid.names) == 1 and " " in grid.names[0]:
        notes.append(f"It was read as the one column {grid.names[0]!r}. If not, state `separator`.")
    stated = options.decimal
    return _from_grid(
        grid, Decimal(stated, True) if stated else Decimal.of(grid.columns, separator)
    )


def _from_grid(grid: Grid, decimal: Decimal) -> _Table:
    def column(at: int, name: str, declared: Declared, notes: list[str]) -> "pd.Series[Any]":
        raw = RawColumn(name, grid.columns[at], grid.numbers, declared.missing_texts(name))
        as_text = name in declared.text or declared.is_only_levels(name)
        return declared.apply(
            name, raw.as_text() if as_text else raw.typed(decimal, notes), {}, notes
        )

    index: pd.Index[Any] = pd.RangeIndex(len(grid.numbers))
    if grid.row_names is not None:
        index = pd.Index(RawColumn("", grid.row_names, grid.numbers, ()).as_text())
        index = index.astype("int64") if index.str.fullmatch(r"0|[1-9][0-9]{0,14}").all() else index
    return _Table(grid.names, index, column, lambda at: grid.columns[at].cells().tolist(), {})


def _from_stored(found: stored.Stored, options: Options) -> _Table:
    frame = found.frame
    if frame.empty:
        raise DataError("It has no data.")
    value_labels = {} if options.labels is False else found.value_labels

    def column(at: int, name: str, declared: Declared, notes: list[str]) -> "pd.Series[Any]":
        values = frame.iloc[:, at].reset_index(drop=True)
        return declared.apply(name, values, value_labels.get(at, {}), notes)

    names = [tidy(str(name)) for name in frame.columns]
    return _Table(
        names, frame.index, column, lambda at: frame.iloc[:, at].tolist(), found.descriptions
    )


def _assemble(
    table: _Table, options: Options, mentions: Mentions | None, notes: list[str]
) -> pd.DataFrame:
    in_filter = symbols_of(options.keep or "")
    selected = [] if options.select is None else list(options.select)
    if options.select is not None and not selected:
        raise InputError("`select` is empty. List the columns to read, or leave it out.")
    spelled = Mentions((*(mentions.words if mentions else ()), *selected, *in_filter))
    names = spelled.respell(table.names)
    declared = Declared(options, names)
    wanted = [find(name, names, "select") for name in selected] or names
    positions, repeats = {name: at for at, name in enumerate(names)}, Counter(names)
    columns = {}
    for name in dict.fromkeys([*wanted, *(name for name in in_filter if name in names)]):
        at = positions[name]
        is_needed = mentions is None or spelled.covers(name) or name in declared.names
        try:
            if repeats[name] > 1:
                raise DataError(f"Several columns are called {name!r}. Give each its own name.")
            columns[name] = table.column(at, name, declared, notes if is_needed else [])
        except DataError:
            if is_needed:
                raise
            columns[name] = pd.Series([Unread(cell) for cell in table.cells(at)], dtype=object)
    frame = pd.DataFrame(columns).set_axis(table.labels)
    if options.keep is not None:
        frame = keep_rows(frame, options.keep, notes)[list(dict.fromkeys(wanted))]
    described = {names[at]: text for at, text in table.descriptions.items() if names[at] in frame}
    if described:
        frame.attrs["labels"] = described
    return frame
