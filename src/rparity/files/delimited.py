"""The cells of a CSV or TSV file, as text."""

import csv
import io
import re
from collections import Counter
from statistics import mode

from rparity.errors import DataError, InputError
from rparity.files.dates import is_date
from rparity.files.decoding import as_seen, decode
from rparity.files.numbers import MOST_CELLS, Rows, has_number, is_number
from rparity.files.options import Options

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*$', re.IGNORECASE | re.MULTILINE)
_QUOTED = re.compile(r'"[^"]*"')
_WRITE_TABLE = re.compile(r'"[^"\n]*"(?:([ \t;,])"[^"\n]*")+\n"')
_ONE_COLUMN = re.compile(r"((?:[^\d\n-].*\n|\n)+)(?:(?:-?\d+(?:,\d+)?|NA|)\n)+")
# What R's read.table() takes and csv does not: \" and single quotes, tabs, comments at the top.
_OF_READ_TABLE = re.compile(
    r"""(?<!\S)("(?:[^"\\]|\\.)*+")|(?<!\S)'([^'"\n]*)'(?!\S)|\A(?:#.*\n)+|[ \t]+""", re.ASCII
)
_OTHER_SEPARATOR = re.compile(r"[\t;|]|(?<!\d),|,(?!\d)")
_MOST_COLUMNS = 100_000
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**19
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1")


def read_rows(content: bytes, options: Options, notes: list[str]) -> tuple[Rows, str]:
    """Every row, empty ones too, and the separator that split them."""
    if content.startswith(_PACKED):
        raise DataError("It is not text but a workbook or an archive. Unpack or rename it.")
    text, separator = decode(content, options.encoding, notes), options.separator
    if "\0" in (text := text.rstrip("\0")):
        raise DataError("It has NUL characters. Unless it is damaged, `encoding` is 'utf-16-le'.")
    text = as_seen(text)
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    head = _QUOTED.sub("_", text, count=_MOST_COLUMNS)[:_SAMPLE_CHARACTERS].split("\n")
    lines, from_r = list(filter(str.strip, head))[:_SAMPLE_LINES], _WRITE_TABLE.match(text)
    if separator is None:
        separator = " " if from_r and from_r[1] == " " else _sniff(lines, options.decimal, notes)
    separator = _NAMED.get(separator, separator)
    if len(separator) != 1 or separator in '"\n\r':
        raise InputError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
    if separator == " ":
        text = _OF_READ_TABLE.sub(_as_csv, text).replace(" \n", "\n").rstrip(" ")
    rows = _split(text, separator)
    top = next((at for at, row in enumerate(rows) if row), 0)
    for first in rows[top + 1 : top + 2] if from_r or separator == " " else ():
        is_short = len(rows[top]) + 1 == len(first) == mode(map(len, filter(None, rows[::-1])))
        if is_short and first[-1] and (from_r or has_number(first)):
            rows[top] = (None, *rows[top])  # R's write.table() puts no name over the row names.
            names = [row[0] for row in rows[top + 1 :] if row]
            start = int(str(first[0])) if re.fullmatch(r"[0-9]{1,9}", str(first[0])) else 1
            if not from_r and names != [str(start + at) for at in range(len(names))]:
                notes.append(
                    "The header has one word fewer than the rows, so each row's first word, such "
                    f"as {first[0]!r}, is in no column. Unless it is the row's name, put quotes "
                    "around values that have spaces, or state `separator`."
                )
    return rows, separator


def _as_csv(found: re.Match[str]) -> str:
    if found[2] is not None:
        return f'"{found[2]}"'
    return found[1].replace('\\"', '""') if found[1] else "\n" * found[0].count("\n") or " "


def _split(text: str, separator: str) -> Rows:
    rows: Rows = []
    csv.field_size_limit(2**31 - 1)  # The module's own limit passes for an unclosed quotation.
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows.extend(tuple([cell.strip() or None for cell in row]) for row in reader)
    except csv.Error as error:
        raise DataError(
            f"Row {len(rows) + 1} has a quotation mark that is never closed, or text after a "
            f"closing one ({error}). Correct it, or state `separator` if it is not {separator!r}."
        ) from None
    width = max(map(len, rows), default=0)
    if width > _MOST_COLUMNS or width * len(rows) > sum(map(len, rows)) + MOST_CELLS:
        raise DataError(
            f"A row has {width:,} cells. The limits are {_MOST_COLUMNS:,} columns, and "
            f"{MOST_CELLS:,} cells that shorter rows lack."
        )
    return rows


def _sniff(lines: list[str], decimal: str | None, notes: list[str]) -> str:
    # A comma loses a tie, since names and numbers hold it too.
    separator = max("\t;|,", key=lambda mark: _evenly_split(lines, mark))
    if _split_by_spaces(lines) > _evenly_split(lines, separator):
        return " "
    single = _ONE_COLUMN.fullmatch("\n".join(lines) + "\n")
    if separator != "," or decimal == "." or not single or "," not in single[0][single.end(1) :]:
        return separator
    name = single[1].splitlines()[-1]
    is_one = decimal == "," or "," not in name
    if is_one or ", " in name:
        notes.append(
            f"{name!r} was read as {'one column' if is_one else 'two columns'}. State `separator` "
            "as ',' for two columns, or as ';' for one with decimal commas."
        )
    return ";" if is_one else ","


def _split_by_spaces(lines: list[str]) -> int:
    """The most lines with equally many words, unless they could well be one column's values."""
    rows = [line.split() for line in lines if not line.startswith("#")] or [[]]
    width = mode(map(len, rows))
    even = [line.strip() for line in lines if len(line.split()) == width]
    if width < 2 or any(map(_OTHER_SEPARATOR.search, even)):
        return 0
    has_names = len(rows[0]) > 1 or not has_number(even[0].split())
    has_values = any(has_number(s.split()) for s in even if not (is_number(s) or is_date(s)))
    return len(even) + (len(rows[0]) == width - 1) if has_names and has_values else 0


def _evenly_split(lines: list[str], mark: str) -> int:
    """The most lines that hold the mark equally often."""
    counts = Counter(line.count(mark) for line in lines if mark in line)
    return max(counts.values(), default=-1 if mark != "," else 0)
