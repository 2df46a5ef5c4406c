"""The cells of a CSV or TSV file, as text."""

import csv
import io
import re
import tempfile
import unicodedata
from collections import Counter
from itertools import islice
from pathlib import Path

import numpy as np

from rparity.errors import DataError, InputError
from rparity.files.decoding import decode
from rparity.files.sheet import Column, Sheet

_NAMED = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?[^\w\n]*$', re.IGNORECASE | re.MULTILINE)
_INVISIBLE = re.compile("[\ufeff\u200b\x1a]")
_QUOTED = re.compile(r'"[^"]*"')
_WRITE_TABLE = re.compile(r'"[^"\n]*"(?:([ \t;,])"[^"\n]*")+\n"')
_BATCH_ROWS = 500
_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 2**19
_PACKED = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"PAR1")


def read_sheet(content: bytes, encoding: str | None, separator: str | None) -> tuple[Sheet, str]:
    """Every row, empty ones too, and the separator that split them."""
    if content.startswith(_PACKED):
        raise DataError(
            "It is not text but a workbook, an archive or a Parquet file. Unpack it, or give it "
            "the extension of its format."
        )
    text = decode(content, encoding)
    if text is None:
        raise DataError(
            "Its encoding is none of UTF-8, UTF-16 with a byte-order mark, cp1251 and cp1252. "
            "State it with `encoding`."
        )
    if "\0" in (text := text.rstrip("\0")):
        raise DataError(
            "It has NUL characters, so it is damaged, or in UTF-16 without a byte-order mark. "
            "State it with `encoding`, as 'utf-16-le'."
        )
    text = _INVISIBLE.sub("", unicodedata.normalize("NFC", text)).replace("\xa0", " ")
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if hint := _EXCEL_HINT.match(text):
        text, separator = text[hint.end() :], separator or hint[1]
    if from_r := _WRITE_TABLE.match(text):
        separator = separator or (" " if from_r[1] == " " else None)
    separator = _sniff(text) if separator is None else _NAMED.get(separator, separator)
    if len(separator) != 1 or separator in '"\n\r':
        raise InputError(f"`separator` must be one character, 'tab' or 'space', not {separator!r}.")
    if from_r and _lacks_first_name(text, separator):
        text = f'""{separator}{text}'
    return _split(text, separator), separator


def _lacks_first_name(text: str, separator: str) -> bool:
    """R's write.table() puts no name over the row names."""
    header, first = (_QUOTED.sub("_", text[:_SAMPLE_CHARACTERS]) + "\n").split("\n")[:2]
    return not first.endswith(separator) and first.count(separator) == header.count(separator) + 1


def _split(text: str, separator: str) -> Sheet:
    # Arrow's own reader takes no rows of several lengths, and lets a quote stay open.
    import pyarrow as pa  # type: ignore[import-untyped]
    from pyarrow import compute

    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    batches: list[pa.Array] = []
    batch: list[list[str]] = []
    try:
        while not batches or batch:
            batch = []
            batch.extend(islice(reader, _BATCH_ROWS))
            batches.append(pa.array(batch, pa.large_list(pa.large_string())))
    except csv.Error as error:
        raise DataError(
            f"Row {sum(map(len, batches)) + len(batch) + 1} has a quotation mark that is never "
            f"closed, or text after a closing one ({error}). Mend it, or state the `separator` if "
            f"it is not {separator!r}."
        ) from None
    rows = pa.concat_arrays(batches)
    cells, starts = compute.utf8_trim_whitespace(rows.flatten()), rows.offsets.to_numpy()
    lengths, columns = np.diff(starts), []
    for at in range(lengths.max(initial=0)):
        places = pa.array(starts[:-1] + at, mask=lengths <= at)
        coded = cells.take(places).fill_null("").dictionary_encode()
        distinct = coded.dictionary.to_numpy(zero_copy_only=False)
        columns.append(Column(coded.indices.to_numpy(), distinct))
    return Sheet(columns, lengths)


def _sniff(text: str) -> str:
    import duckdb

    head = io.StringIO(text[: 4 * _SAMPLE_CHARACTERS]).readlines(_SAMPLE_CHARACTERS)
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
