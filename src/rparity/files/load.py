"""From a file or a named data set to the frame that is analysed."""

from collections import Counter, UserString
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from rparity import datasets
from rparity.base.checks import Count, checked
from rparity.base.output import protect
from rparity.base.paths import user_path
from rparity.errors import DataError, InputError, Note, Repair, warn
from rparity.files import delimited, stored, workbook
from rparity.files.cells import RawColumn
from rparity.files.declared import Declared
from rparity.files.filters import keep_rows
from rparity.files.grid import find_table
from rparity.files.marks import Marks
from rparity.files.names import Mentions, find, symbols_of, tidy, unique
from rparity.files.options import Levels, Mark, Missing, Options, Ranges
from rparity.files.packed import unpack

FILE_ROW = "file_row"
_LAYOUT = ("decimal", "header_row", "skip_rows", "text")
_OTHER_FORMATS = {
    "Save it as CSV or Parquet.": (".json", ".jsonl", ".xml", ".feather", ".pkl", ".numbers"),
    "Save it from SPSS as .sav.": (".por",),
}


class Unread(UserString):
    """A cell of a faulty column that no step names. No analysis would accept it as a value."""


class _Table(NamedTuple):
    """With `marks`, `columns` holds cells that are yet to be read as numbers, dates or text."""

    columns: pd.DataFrame
    row_names: "pd.Index[Any] | None" = None
    marks: Marks | None = None


@checked
def read_data(
    path: str | Path,
    *,
    sheet: Count | str | None = None,
    frame: str | None = None,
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
    """Read a CSV, TSV, Excel, ODS, Parquet, Stata, SPSS, SAS, RDS or RData file, by its extension.

    A cell is missing if it is empty or reads `NA`, or if you declare it so; `None` is a level.
    Unlike in R's `read.csv`, text among numbers is an error, and never makes a factor of them.
    The options name columns in any letter case, and count rows from 1 as a spreadsheet does.

    Args:
        path: The file.
        sheet: A workbook's sheet, by name or number from 1. By default the first with a table.
        frame: The name of a data frame in an RData file that holds several.
        encoding: By default UTF-8, UTF-16 or, with a warning, cp1251 or cp1252.
        separator: One character, "tab" or "space". By default it is found from the file.
        decimal: The decimal mark. By default it is found from the file.
        header_row: The row of column names. By default the first as wide as the table.
        skip_rows: Rows to leave out, such as one of units.
        text: Columns to keep as text whatever they look like.
        labels: False keeps the codes of labelled columns, which otherwise become Categoricals.
        select: The only columns to read, which come back in this order and spelling.
        missing: Codes that mean a missing value: a list for all columns, or lists by column, where
            "." stands for all.
        ranges: By column, [lowest, highest], or a mapping with "min" or "max". Values outside
            become missing.
        levels: By column, its levels in order, or a mapping from its codes to their names.
        ordered: The same, for ordered Categoricals.
        keep: A condition on rows, such as "age >= 18 & branch != 'Station'". It is R, limited as a
            formula is, and applies after all else.
    """
    options = dict(locals())
    table = load_data(path=user_path(options.pop("path")), **options)
    warn(table.attrs.get("warnings", ()))
    return table


def load_data(
    *,
    path: Path | None = None,
    dataset: str = "",
    mentions: Mentions | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The `data` of a request: `read_data` for a `path`, or its options applied to a `dataset`.

    With `mentions`, a file's columns take the analysis's spelling, a fault in a column that it
    does not name is no obstacle, and unnamed rows go by their numbers in the file, since the user
    sees no frame. Warnings are left in `attrs` for the caller to raise.
    """
    chosen, notes = Options(**options), list[str]()
    if path is None:
        chosen.allow("a named data set")
        frame = _assemble(_Table(datasets.load(dataset)), chosen, None, notes)
    else:
        try:
            frame = _assemble(_read(path, chosen, notes), chosen, mentions, notes)
        except InputError as error:
            # The first guesses, such as that of the sheet, are often the cause.
            raise type(error)(" ".join([f"{path}: {error}", *notes[:3]])) from None
    if notes:
        frame.attrs["warnings"] = [located(path.name if path else dataset, note) for note in notes]
    return frame


def located(place: str, message: str) -> str:
    """The message with a file's or a step's name before it. A note or a repair remains one."""
    if isinstance(message, Note):
        return Note.of(f"{place}: {message.removeprefix('Note: ')}")
    text = f"{place}: {message}"
    return Repair(text, message.names) if isinstance(message, Repair) else text


def _read(path: Path, options: Options, notes: list[str]) -> _Table:
    suffix = (path.suffix or path.name).lower()  # R calls its workspace just .RData.
    for remedy in (remedy for remedy, suffixes in _OTHER_FORMATS.items() if suffix in suffixes):
        raise DataError(f"rparity does not read {suffix} files. {remedy}")
    protect(path)
    try:
        content, separator = path.read_bytes(), None
    except OSError as error:
        raise DataError(f"It cannot be read: {error.strerror}.") from None
    if not content:
        raise DataError("It is empty.")
    if suffix in (".parquet", ".pq"):
        options.allow("a Parquet file")
        return _Table(stored.read_parquet(content))
    if suffix in stored.R_FORMATS:
        options.allow(f"a {suffix} file", "labels", *stored.R_FORMATS[suffix])
        return _Table(stored.read_through_r(content, suffix, options, notes))
    if suffix in (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"):
        options.allow("a workbook", "sheet", *_LAYOUT)
        rows = workbook.read_rows(content, options.sheet, notes)
    else:
        options.allow("a text file", "encoding", "separator", *_LAYOUT)
        rows, separator = delimited.read_rows(unpack(content), options, notes)
    cells, row_names = find_table(rows, options, notes)
    name, *others = cells.columns
    if separator == "," and not (options.separator or others) and len(name.split()) > 1:
        notes.append(f"It was read as the one column {name!r}. If not, state `separator`.")
    return _Table(cells, row_names, Marks.of(cells, options.decimal, separator))


def _assemble(
    table: _Table, options: Options, mentions: Mentions | None, notes: list[str]
) -> pd.DataFrame:
    found, attrs = table.columns, table.columns.attrs
    if found.empty:
        raise DataError("It has no data.")
    found.attrs = {}  # pandas would copy them for every column.
    value_labels = {} if options.labels is False else attrs.get("value_labels", {})
    in_filter = symbols_of(options.keep or "")
    if not (selected := options.select or ()) and options.select is not None:
        raise InputError("`select` is empty. List the columns to read, or leave it out.")
    spelled = Mentions((*(mentions.words if mentions else ()), *selected, *in_filter))
    headings = [tidy(str(name)) for name in found.columns]
    names, repeats = spelled.respell(unique(headings)), Counter(headings)
    declared = Declared(options, names)
    wanted = [find(name, names, "select") for name in selected] or names
    positions = {name: at for at, name in enumerate(names)}
    columns = {}
    for name in dict.fromkeys([*wanted, *(name for name in in_filter if name in names)]):
        values = found.iloc[:, positions[name]]
        is_needed = mentions is None or spelled.covers(name) or name in declared.names
        noted = notes if is_needed else []
        if repeats[heading := headings[positions[name]]] > 1:
            which = headings[: positions[name] + 1].count(heading)
            noted.append(f"Several columns are called {heading!r}: {name!r} is number {which}.")
        try:
            typed = values.reset_index(drop=True)
            if table.marks:
                raw = RawColumn(name, values, declared.missing_texts(name), noted)
                typed = raw.as_text() if declared.is_text(name) else raw.typed(table.marks)
            columns[name] = declared.apply(name, typed, value_labels.get(values.name, {}), noted)
        except DataError:
            if is_needed:
                raise
            columns[name] = pd.Series(list(map(Unread, values)), dtype=object)
    frame = pd.DataFrame(columns)
    frame.index = found.index if table.row_names is None else table.row_names
    if mentions is not None and frame.index.equals(pd.RangeIndex(len(frame))):
        frame.index = (found.index if table.marks else frame.index + 1).rename(FILE_ROW)
    if options.keep is not None:
        frame = keep_rows(frame, options.keep, notes)[list(dict.fromkeys(wanted))]
    final = {old: new for old, new in zip(found.columns, names, strict=True) if new in frame}
    for key in ("labels", "value_labels", "contrasts"):
        stale = () if key == "labels" else declared.levels
        renamed = ((final.get(old), about) for old, about in attrs.get(key, {}).items())
        if kept := {name: about for name, about in renamed if name and name not in stale}:
            frame.attrs[key] = kept
    return frame
