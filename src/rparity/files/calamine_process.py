"""A script that turns a workbook on standard input into its pickled sheets.

It needs a process of its own: calamine aborts when it cannot allocate, as for one stray cell in a
sheet's far corner. calamine also gives errors and uncomputed formulas as empty or 0, and misses
OpenDocument's merges. Those cells alone are taken from a copy that is rewritten to show them, so
a pattern that matches elsewhere does no harm.
"""

import io
import pickle
import re
import sys
import zipfile
from typing import Any

import python_calamine as calamine

UNCOMPUTED = "#uncomputed "
Tab = tuple[str, bool, list[list[Any]]]
"""A sheet's title, whether it is visible, and its rows."""

_ERROR = rb"([\x00\x07\x0f\x17\x1d\x24\x2a])"
_REWRITES = {
    # In the binary formats an error can only become a Boolean, which is of the same length.
    ".xls": {
        rb"(\x05\x02\x08\x00.{6})" + _ERROR + rb"\x01": b"\\1\\2\x00",
        rb"(\x06\x00.{8})\x02(." + _ERROR + rb"...\xff\xff)": b"\\1\x01\\2",
    },
    ".bin": {
        rb"\x03(\x09..\x00\x00...[\x00\x01]" + _ERROR + rb")": b"\x04\\1",
        rb"\x0b(.{1,2}..\x00\x00...[\x00\x01]" + _ERROR + rb".\x00)": b"\x0a\\1",
    },
    ".xml": {
        rb""" t=["']e["']""": b' t="str"',
        rb'office:value-type="\w+" office:[\w-]+="0?"(?= calcext:value-type="error")': (
            b'office:value-type="string"'
        ),
        rb'<table:table-cell(?=[^>]*columns-spanned="1")[^>]*rows-spanned="(\d+)"[^>]*(?<!/)>': (
            b'<table:table-cell office:value-type="string" office:string-value="#merged \\1">'
        ),
    },
}
_FORMULA = re.compile(
    rb'<((?:\w+:)?)c r="([A-Z]+)(\d+)"([^>]*)>\s*<\1f\b[^>]*(?:/>|>[^<]*</\1f>)\s*'
    rb"(?:<\1v ?/>|<\1v>([^<]*)</\1v>)?\s*</\1c>"
)
_MERGED_DOWN = re.compile(rb"\xb0\x01\x10.{8}(..\x00\x00)\1", re.DOTALL)


def main(most_cells: int, most_bytes: int) -> None:
    if sys.platform == "linux":
        import resource

        if resource.getrlimit(resource.RLIMIT_AS)[0] == resource.RLIM_INFINITY:
            resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
    content, notes = sys.stdin.buffer.read(), list[str]()
    is_zip = content.startswith(b"PK")
    copy = _rezipped(content, most_bytes, notes) if is_zip else _rewritten(".xls", content)
    tabs, copies = _tabs(content, most_cells), [] if copy == content else _tabs(copy, most_cells)
    for (_, _, rows), (_, _, shown) in zip(tabs, copies, strict=False):
        _add_unseen(rows, shown)
    pickle.dump((tabs, notes), sys.stdout.buffer)


def _tabs(content: bytes, most_cells: int) -> list[Tab]:
    book, tabs = calamine.load_workbook(io.BytesIO(content)), []
    for about in (s for s in book.sheets_metadata if s.typ == calamine.SheetTypeEnum.WorkSheet):
        sheet = book.get_sheet_by_name(about.name)
        if (sheet.total_height + 1) * (sheet.total_width + 1) > most_cells:
            raise MemoryError
        rows = sheet.to_python(skip_empty_area=False)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges or ():
            # A label merged down a column belongs to each of its rows.
            for row in rows[top : bottom + 1] if left == right <= sheet.total_width else ():
                row[left] = rows[top][left]
        tabs.append((about.name, about.visible == calamine.SheetVisibleEnum.Visible, rows))
    return tabs


def _add_unseen(rows: list[list[Any]], shown: list[list[Any]]) -> None:
    rows += ([] for _ in shown[len(rows) :])
    for top, (cells, row) in enumerate(zip(rows, shown, strict=False)):
        cells += [""] * (len(row) - len(cells))
        for left, cell in enumerate(row):
            text = cell if isinstance(cell, str) else "#ERROR!"
            if span := re.fullmatch(r"#merged (\d+)", text):
                for below in rows[top : top + int(span[1])]:
                    below[left] = cells[left]
            elif cells[left] == "" or text.startswith(UNCOMPUTED):
                cells[left] = text


def _rezipped(content: bytes, most_bytes: int, notes: list[str]) -> bytes:
    archive = zipfile.ZipFile(io.BytesIO(content))
    if sum(member.file_size for member in archive.infolist()) > most_bytes:
        raise MemoryError
    parts = {name: archive.read(name) for name in archive.namelist()}
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', parts.get("xl/workbook.xml", b""))
    sheets = {name: part for name, part in parts.items() if re.search("worksheets/|^content", name)}
    if any(name.endswith(".bin") and _MERGED_DOWN.search(part) for name, part in sheets.items()):
        notes.append(
            "Cells merged down a column fill only their first row, so the others are missing "
            "values. Save it as .xlsx."
        )
    copies = {n: _rewritten(n[-4:], _uncomputed(p, bool(is_stale))) for n, p in sheets.items()}
    if copies == sheets:
        return content
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
        for name, part in (parts | copies).items():
            archive.writestr(name, part)
    return copy.getvalue()


def _rewritten(suffix: str, part: bytes) -> bytes:
    for pattern, replacement in _REWRITES.get(suffix, {}).items():
        part = re.sub(pattern, replacement, part, flags=re.DOTALL)
    return part


def _uncomputed(part: bytes, is_stale: bool) -> bytes:
    """Writers that compute nothing store no value, or 0 in every row and a wish to recalculate."""
    computed = {cell[2] for cell in _FORMULA.finditer(part) if cell[5] not in (None, b"", b"0")}

    def marked(cell: re.Match[bytes]) -> bytes:
        prefix, column, row, attributes, value = cell.groups(b"")
        if b't="str"' in attributes or (value and (column in computed or not is_stale)):
            return cell[0]
        text = b"<%bv>%b</%bv>" % (prefix, UNCOMPUTED.encode() + column + row, prefix)
        return b'<%bc r="%b" t="str">%b</%bc>' % (prefix, column + row, text, prefix)

    return _FORMULA.sub(marked, part)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
