"""A finished table of text, and its spelling in HTML, Markdown, LaTeX and Word."""

import html
import io
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

from rparity.errors import SetupError
from rparity.reporting.numbers import printable, with_minus
from rparity.reporting.paper.office import repeatable

_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        # At the start of a row, either would be read as an option of the `\\` before it.
        "[": "{[}",
        "*": "{*}",
        "²": r"\textsuperscript{2}",
        "−": "$-$",
        "∞": r"$\infty$",
        "τ": r"$\tau$",
        "θ": r"$\theta$",
        "λ": r"$\lambda$",
    }
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$^#!@]")


class Cell(NamedTuple):
    """A number, or two, with its marks of significance."""

    text: str = ""
    stars: str = ""


Row = tuple[str, list[Cell]]


@dataclass(frozen=True)
class Grid:
    """`header` has the rows above the first rule, and `parts` the runs of rows between rules."""

    title: str | None
    header: list[list[str]]
    parts: list[list[Row]]
    note: str


def _line(text: str) -> str:
    return " ".join(printable(text).split())


def to_html(grid: Grid) -> str:
    def text(value: str) -> str:
        return html.escape(_line(value))

    def row(label: str, cells: list[Cell]) -> str:
        figures = "".join(
            f'<td style="text-align:center;white-space:nowrap">{text(with_minus(cell.text))}'
            + (f"<sup>{cell.stars}</sup>" if cell.stars else "")
            + "</td>"
            for cell in cells
        )
        style = "text-align:left;font-weight:normal"
        return f'<tr><th scope="row" style="{style}">{text(label)}</th>{figures}</tr>'

    def ruled(tag: str, rows: list[str]) -> str:
        return "\n".join([f'<{tag} style="border-block:1px solid">', *rows, f"</{tag}>"])

    heads = [
        "<tr><td></td>"
        + "".join(f'<th scope="col" style="text-align:center">{text(n)}</th>' for n in names)
        + "</tr>"
        for names in grid.header
    ]
    width = len(grid.header[0]) + 1
    lines = [
        '<table class="tex2jax_ignore mathjax_ignore" style="border-collapse:collapse">',
        *([f"<caption>{text(grid.title)}</caption>"] if grid.title else []),
        ruled("thead", heads),
        *(ruled("tbody", [row(*each) for each in part]) for part in grid.parts),
        f'<tfoot><tr><td colspan="{width}" style="text-align:left;font-size:smaller">'
        f"{text(grid.note)}</td></tr></tfoot>",
        "</table>",
    ]
    return "\n".join(lines) + "\n"


def to_markdown(grid: Grid) -> str:
    def text(value: str) -> str:
        return _MARKDOWN.sub(r"\\\g<0>", _line(value))

    first, *others = ([" ", *map(text, names)] for names in grid.header)
    body = [
        [text(label), *(cell.text + text(cell.stars) for cell in cells)]
        for part in grid.parts
        for label, cells in part
    ]
    rows = [first, *others, *body]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, [":".ljust(widths[0], "-"), *(":".rjust(w, "-") for w in widths[1:])])
    lines = [
        f"| {' | '.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])} |"
        for row in rows
    ]
    title = [f"**{text(grid.title)}**", ""] if grid.title else []
    return "\n".join([*title, *lines, "", f"*Note.* {text(grid.note)}"]) + "\n"


def to_latex(grid: Grid) -> str:
    def text(value: str) -> str:
        return re.sub("-(?=-)", "-{}", _line(value).translate(_LATEX))

    def figure(cell: Cell) -> str:
        return text(with_minus(cell.text)) + (f"$^{{{cell.stars}}}$" if cell.stars else "")

    def row(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [r"\begin{table}[htbp]", r"\centering"]
    lines += [rf"\caption{{{text(grid.title)}}}"] if grid.title else []
    lines += [rf"\begin{{tabular}}{{l{'c' * len(grid.header[0])}}}", r"\toprule"]
    lines += [row(["", *map(text, names)]) for names in grid.header]
    for part in grid.parts:
        lines += [r"\midrule", *(row([text(label), *map(figure, cells)]) for label, cells in part)]
    lines += [r"\bottomrule", r"\end{tabular}"]
    lines += [rf"\par\smallskip{{\footnotesize \emph{{Note.}} {text(grid.note)}\par}}"]
    return "\n".join([*lines, r"\end{table}"]) + "\n"


def to_word(grid: Grid) -> bytes:
    try:
        import docx
        from docx.enum.text import WD_ALIGN_PARAGRAPH
    except ImportError:
        raise SetupError("A Word table needs python-docx: pip install 'rparity[word]'.") from None

    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    if grid.title:
        document.add_paragraph().add_run(_line(grid.title)).italic = True
    table = document.add_table(0, len(grid.header[0]) + 1)
    head = [("", [Cell(name) for name in names]) for names in grid.header]
    for part in (head, *grid.parts):
        for at, (label, cells) in enumerate(part):
            boxes = table.add_row().cells
            for column, (box, cell) in enumerate(zip(boxes, [Cell(label), *cells], strict=True)):
                is_figure = column > 0 and part is not head
                paragraph = box.paragraphs[0]
                paragraph.add_run(with_minus(cell.text) if is_figure else _line(cell.text))
                if cell.stars:
                    paragraph.add_run(cell.stars).font.superscript = True
                paragraph.paragraph_format.space_after = 0
                if column:
                    paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
                _rule(box, top=at == 0, bottom=at == len(part) - 1)
    note = document.add_paragraph()
    note.add_run("Note. ").italic = True
    note.add_run(_line(grid.note))
    content = io.BytesIO()
    document.save(content)
    return repeatable(content)


def _rule(box: Any, **sides: bool) -> None:
    """python-docx has no call for a cell's borders."""
    from docx.oxml import parse_xml
    from docx.oxml.ns import nsdecls

    rules = "".join(f'<w:{side} w:val="single" w:sz="6"/>' for side, on in sides.items() if on)
    if rules:
        borders = parse_xml(f"<w:tcBorders {nsdecls('w')}>{rules}</w:tcBorders>")
        box._tc.get_or_add_tcPr().append(borders)
