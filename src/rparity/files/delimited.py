"""The cells of a CSV or TSV file, as text."""

import csv
import io
import re
import tempfile
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path
from typing import Any

from rparity.errors import DataError, InputError
from rparity.files.decoding import decode

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*$', re.IGNORECASE | re.MULTILINE)
_INVISIBLE = re.compile("[\0\ufeff\u200b\x1a]")
_QUOTED = re.compile(r'"[^"]*"')
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**19
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")


def read_rows(content: bytes, encoding: str | None, separator: str | None) -> tuple[list[Any], str]:
    """Every row, empty ones too, and the separator that split them."""
    if content.startswith(_PACKED):
        raise DataError(
            "It is not text but a workbook, an archive or a Parquet file. Unpack it, or give it "
            "the extension of its format."
        )
    text = decode(content, encoding)
    if text is None:
        raise DataError(
            "Its encoding is none of UTF-8, UTF-16, cp1251 and cp1252. State it with `encoding`."
        )
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\xa0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    separator = _sniff(text) if separator is None else _NAMED.get(separator, separator)
    if len(separator) != 1 or separator in '"\n\r':
        raise InputError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
    rows: list[list[str]] = []
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        rows.extend(list(map(str.strip, row)) for row in reader)
    except csv.Error as error:
        raise DataError(
            f"Row {len(rows) + 1} has a quotation mark that is never closed, or text after a "
            f"closing one ({error}). Mend it, or state the `separator` if it is not {separator!r}."
        ) from None
    return rows, separator


def _sniff(text: str) -> str:
    import duckdb

    head = io.StringIO(text).readlines(_SAMPLE_CHARACTERS)
    sample = "".join(islice(filter(str.strip, head), _SAMPLE_LINES))
    with tempfile.TemporaryDirectory() as folder, duckdb.connect(config={"threads": 1}) as database:
        path = Path(folder, "sample.csv")
        path.write_text(sample, "utf-8")
        query = "SELECT Delimiter FROM sniff_csv(?, all_varchar = true, ignore_errors = true)"
        try:
            ((sniffed,),) = database.execute(query, [str(path)]).fetchall()
        except duckdb.Error:
            sniffed = ","
    # The sniffer takes whatever gives the most columns, and so cuts numbers at a decimal comma.
    lines = _QUOTED.sub("", sample).split("\n")
    return max(("\t", ";", str(sniffed), ","), key=lambda mark: _evenly_split(lines, mark))


def _evenly_split(lines: list[str], mark: str) -> int:
    """The most lines that hold the mark equally often."""
    counts = Counter(line.count(mark) for line in lines if mark in line)
    return max(counts.values(), default=-1 if mark != "," else 0)
