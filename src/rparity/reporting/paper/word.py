"""A finished table as a Word document."""

import io
import re
from typing import Any

from rparity.base.numbers import with_minus
from rparity.errors import InputError, SetupError
from rparity.reporting.paper.grid import Cell, Grid, Row, one_line
from rparity.reporting.paper.office import repeatable

_FONT = "Times New Roman"
_PAGE, _MARGIN = (8.5, 11), 1.0  # Inches
_PADDING = 0.16
_MOST_COLUMNS = 63
# From the best to the last resort: the page's width, the inches at which words wrap, and what
# parts an estimate from the interval beside it.
_LAYOUTS = ((_PAGE[0], 2.6, " "), (_PAGE[1], 2.6, " "), (_PAGE[1], 1.4, " "), (_PAGE[1], 1.4, "\n"))


def _inches(text: str) -> float:
    """Of the widest line, in Times at 10 points."""
    return max(
        sum(0.042 if c in " .,()[]*" else 0.1 if c.isupper() else 0.072 for c in line)
        for line in text.split("\n")
    )


def _widths(rows: list[Row], n_header: int, longest: float, gap: str) -> list[float]:
    """Of the text. Labels and headings may wrap, but figures do not."""

    def width(cell: Cell) -> float:
        inches = _inches(cell.text + cell.stars + (gap + cell.after) * bool(cell.after))
        return min(inches, longest) if cell.is_words else inches

    words = [[_inches(re.sub("[ -]", "-\n", c.text)) for c in row.cells] for row in rows[:n_header]]
    texts = [list(map(width, row.cells)) for row in rows[n_header:]]
    labels = min(max(_inches(row.label) + 0.15 * row.indent for row in rows), longest)
    return [labels, *map(max, zip(*words, *texts, strict=True))]


def to_word(grid: Grid) -> bytes:
    if (columns := len(grid.header[0]) + 1) > _MOST_COLUMNS:
        raise InputError(
            f"The table has {columns} columns, and one in Word holds {_MOST_COLUMNS}. "
            "Split it, or save it as .html or .csv."
        )
    try:
        import docx
        from docx.enum.section import WD_ORIENT
        from docx.enum.text import WD_ALIGN_PARAGRAPH
        from docx.shared import Inches, Pt
    except ImportError:
        raise SetupError("A Word table needs python-docx: pip install python-docx.") from None

    head = [Row(grid.stub, [Cell(name, is_words=True) for name in names]) for names in grid.header]
    rows = [*head, *(row for part in grid.parts for row in part)]
    for across, longest, gap in _LAYOUTS:
        widths = _widths(rows, len(head), longest, gap)
        stretch = max(across - 2 * _MARGIN - _PADDING * len(widths), 1) / (sum(widths) or 1)
        if stretch >= 0.9:
            break
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    page = document.sections[0]
    page.left_margin = page.right_margin = Inches(_MARGIN)
    if across > _PAGE[0]:
        page.orientation = WD_ORIENT.LANDSCAPE
        page.page_height, page.page_width = map(Inches, _PAGE)
    font = document.styles["Normal"].font
    font.name, font.size = _FONT, Pt(max(6, min(10, int(10 * stretch))))
    if grid.title:
        document.add_paragraph().add_run(one_line(grid.title)).italic = True
    table = document.add_table(0, len(widths))
    table.autofit = False
    for column, width in zip(table.columns, widths, strict=True):
        column.width = Inches(_PADDING + width * min(stretch, 1.7))
    for part in (head, *grid.parts):
        for at, (label, cells, indent) in enumerate(part):
            row = table.add_row()
            if part is head:
                row._tr.get_or_add_trPr().append(_element("tblHeader"))
            for box, cell in zip(row.cells, [Cell(label, is_words=True), *cells], strict=True):
                paragraph = box.paragraphs[0]
                paragraph.add_run(cell.shown)
                if cell.stars:
                    paragraph.add_run(cell.stars).font.superscript = True
                if cell.after:
                    paragraph.add_run(gap + with_minus(cell.after))
                paragraph.paragraph_format.space_after = 0
                paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                sides = ["top"] * (at == 0) + ["bottom"] * (at == len(part) - 1)
                if rules := "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side in sides):
                    box._tc.get_or_add_tcPr().append(_element("tcBorders", rules))
            first = row.cells[0].paragraphs[0]
            first.alignment = WD_ALIGN_PARAGRAPH.LEFT
            first.paragraph_format.left_indent = Inches(0.15 * indent)
    if grid.note:
        note = document.add_paragraph()
        note.paragraph_format.space_before = Pt(4)
        note.add_run("Note. ").italic = True
        note.add_run(one_line(grid.note).replace("* p < ", "*\xa0p\xa0<\xa0"))
    content = io.BytesIO()
    document.save(content)
    return repeatable(content)


def _element(name: str, content: str = "") -> Any:
    """python-docx has no call for a cell's borders, or for a heading that repeats on each page."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    return parse_xml(f"<w:{name} {nsdecls('w')}>{content}</w:{name}>")
