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
from rparity.errors import DataError, InputError, prefixed, warn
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

    A cell is a missing value if it is empty, reads `NA`, or is declared under `missing`. The text
    `None` is an ordinary level. Text in a column of numbers is an error, where R would read the
    whole column as text. The options name columns in any letter case, and count rows from 1, as a
    spreadsheet does.

    Args:
        path: The file to read. Its extension tells the format.
        sheet: A workbook's sheet, by name or by number from 1. By default, the first with a table.
        frame: The name of a data frame in an RData file that holds several.
        encoding: The character encoding, such as "cp1250". By default, a text file is read as
            UTF-8 or UTF-16 or, with a warning, as cp1251 or cp1252.
        separator: What separates the cells of a text file: one character, "tab" or "space". By
            default it is detected.
        decimal: The decimal mark, "." or ",". By default it is detected for each column.
        header_row: The number of the row of column names. By default, the first row that is as
            wide as the table.
        skip_rows: The numbers of rows to leave out, such as a row of units.
        text: The names of columns to keep as text, whatever they look like.
        labels: False keeps the numeric codes of columns with value labels, as in Stata and SPSS
            files. By default they become Categoricals.
        select: The only columns to read. They are returned in this order, under these names.
        missing: The codes for missing values: a list for all columns, or a list for each column by
            name, where "." stands for all.
        ranges: The valid range of each column by name: [lowest, highest], or a mapping with "min"
            or "max". Values outside it become missing, with a warning.
        levels: The columns to make Categorical, by name. Each has its levels in order, or a mapping
            from its codes to their names. The first level is the reference level.
        ordered: The columns to make ordered Categoricals, by name. Each has its levels from lowest
            to highest, or a mapping from its codes to their names.
        keep: A condition on rows in R's syntax, such as "age >= 18 & branch != 'Station'". It may
            call the functions that a formula may, and applies after the other options.

    Returns:
        A pandas DataFrame. Its `attrs` hold any variable labels as "labels", value labels as
        "value_labels", and the warnings and notes from reading it as "warnings".

    In R:
        No single call does all of this. The formats of R, Stata, SPSS and SAS are read by
        `readRDS`, `haven::read_dta`, `haven::read_sav`, `haven::read_sas` and `haven::read_xpt`.

    Examples:
        >>> import rparity as rp
        >>> rp.datasets.load("datasets::mtcars").to_csv("cars.csv")
        >>> gearboxes = {"am": {0: "automatic", 1: "manual"}}
        >>> rp.read_data("cars.csv", select=["mpg", "am"], levels=gearboxes, keep="hp > 240")
                        mpg         am
        Duster 360     14.3  automatic
        Camaro Z28     13.3  automatic
        Ford Pantera L 15.8     manual
        Maserati Bora  15.0     manual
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
        place = f"{path.name if path else dataset}: "
        frame.attrs["warnings"] = [prefixed(place, note) for note in notes]
    return frame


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
