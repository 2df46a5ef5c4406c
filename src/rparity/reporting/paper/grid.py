"""A finished table of text, and its text in HTML, Markdown and LaTeX."""

import html
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rparity.base.numbers import printable, with_minus
from rparity.reporting.paper.latex_text import latex_text

# A table that is too wide is shrunk, if the document has graphicx.
_WITHIN_THE_LINE = (
    r"\ifdim\wd0>\linewidth\ifdefined\resizebox\sbox0{\resizebox{\linewidth}{!}{\usebox0}}\fi\fi"
    r"\usebox0"
)
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|&~$^#!@]")


class Cell(NamedTuple):
    """Numbers with their marks of significance, or else words. More numbers may come `after`."""

    text: str = ""
    stars: str = ""
    is_words: bool = False
    after: str = ""

    @property
    def ending(self) -> str:
        return f" {self.after}" * bool(self.after)

    @property
    def shown(self) -> str:
        return one_line(self.text if self.is_words else with_minus(self.text))


class Row(NamedTuple):
    """A level has an `indent` under its variable."""

    label: str
    cells: list[Cell]
    indent: bool = False


def marks(p_value: float, levels: Sequence[float]) -> str:
    return "*" * sum(p_value < level for level in levels)


def marks_in_words(levels: Sequence[float]) -> str:
    ordered = enumerate(sorted(levels, reverse=True), start=1)
    keys = (f"{'*' * n} p < {f'{level:.10f}'.strip('0').ljust(3, '0')}" for n, level in ordered)
    return ", ".join(keys) + "." * bool(levels)


@dataclass(frozen=True)
class Grid:
    """`header` has the rows above the first rule, and `parts` the runs of rows between rules."""

    title: str | None
    header: list[list[str]]
    parts: list[list[Row]]
    note: str
    stub: str = ""
    """The heading over the rows' labels."""


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def to_html(grid: Grid) -> str:
    def text(value: str) -> str:
        return html.escape(one_line(value))

    def row(label: str, cells: list[Cell], indent: bool) -> str:
        figures = "".join(
            f'<td style="text-align:center;white-space:nowrap;padding:0 .6em">{text(cell.shown)}'
            + (f"<sup>{cell.stars}</sup>" if cell.stars else "")
            + f"{html.escape(with_minus(cell.ending))}</td>"
            for cell in cells
        )
        style = "text-align:left;font-weight:normal" + ";padding-left:1.5em" * indent
        return f'<tr><th scope="row" style="{style}">{text(label)}</th>{figures}</tr>'

    def ruled(tag: str, rows: list[str]) -> str:
        return "\n".join([f'<{tag} style="border-block:1px solid">', *rows, f"</{tag}>"])

    heads = [
        f"<tr><td>{text(grid.stub)}</td>"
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


def markdown_text(value: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", one_line(value))


def to_markdown(grid: Grid) -> str:
    text = markdown_text

    def figure(cell: Cell) -> str:
        is_plain = not cell.is_words and "<" not in cell.text
        ending = cell.ending.replace("<", r"\<")
        return (cell.text if is_plain else text(cell.text)) + text(cell.stars) + ending

    first, *others = ([text(grid.stub) or " ", *map(text, names)] for names in grid.header)
    body = [
        ["&emsp;" * indent + text(label), *map(figure, cells)]
        for part in grid.parts
        for label, cells, indent in part
    ]
    rows = [first, *others, *body]
    widths = [max(3, *map(len, column)) for column in zip(*rows, strict=True)]
    rows.insert(1, [":".ljust(widths[0], "-"), *(":".rjust(w, "-") for w in widths[1:])])
    lines = [
        f"| {' | '.join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])])} |"
        for row in rows
    ]
    title = [f"**{text(grid.title)}**", ""] if grid.title else []
    return "\n".join([*title, *lines, *["", f"*Note.* {text(grid.note)}"] * bool(grid.note)]) + "\n"


def to_latex(grid: Grid) -> str:
    def text(value: str) -> str:
        return latex_text(one_line(value))

    def figure(cell: Cell) -> str:
        stars = f"$^{{{cell.stars}}}$" if cell.stars else ""
        return text(cell.shown) + stars + latex_text(with_minus(cell.ending))

    def row(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    lines = [r"\begin{table}[htbp]", r"\centering"]
    lines += [rf"\caption{{{text(grid.title)}}}\smallskip"] if grid.title else []
    lines += [r"\sbox0{%", rf"\begin{{tabular}}{{l{'c' * len(grid.header[0])}}}", r"\toprule"]
    lines += [row([*map(text, [grid.stub, *names])]) for names in grid.header]
    for part in grid.parts:
        lines += [r"\midrule"]
        lines += (
            row([r"\quad " * indent + text(label), *map(figure, cells)])
            for label, cells, indent in part
        )
    lines += [r"\bottomrule", r"\end{tabular}}", _WITHIN_THE_LINE]
    note = rf"\parbox{{\linewidth}}{{\footnotesize \emph{{Note.}} {text(grid.note)}}}"
    lines += [rf"\par\smallskip{note}"] * bool(grid.note)
    return "\n".join([*lines, r"\end{table}"]) + "\n"
