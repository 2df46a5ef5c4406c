"""What a request makes for a paper: a table, sentences or a plot, as files and on its page."""

import base64
import io
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from markupsafe import Markup

from rparity.reporting.blocks import Block, Paragraph, Picture
from rparity.reporting.paper.table import ModelTable
from rparity.reporting.plots.canvas import WITHOUT_PYPLOT
from rparity.reporting.section import noting

TableFormat = Literal["docx", "tex", "md", "html", "csv"]
PlotFormat = Literal["png", "pdf"]

_DPI, _DPI_ON_THE_PAGE = 300, 110


@dataclass(frozen=True)
class Exhibit:
    """`value` is what the function returned, and `files` has its content by ending."""

    value: Any
    files: Mapping[str, str | bytes]
    block: Block
    warnings: tuple[str, ...]


def exhibit(make: Callable[[], Any], formats: Sequence[str]) -> Exhibit:
    token = WITHOUT_PYPLOT.set(True)
    try:
        with noting() as notes:
            value = make()
    finally:
        WITHOUT_PYPLOT.reset(token)
    files: dict[str, str | bytes]
    block: Block
    if isinstance(value, str):
        files, block = {"txt": f"{value}\n"}, Paragraph(value, "quotable")
    elif isinstance(value, ModelTable):
        files = {ending: value._content(ending) for ending in formats}
        block = Paragraph(Markup(value.to_html()), "frame")
    else:
        files = {ending: _saved(value.figure, ending, _DPI) for ending in formats}
        small = base64.b64encode(_saved(value.figure, "png", _DPI_ON_THE_PAGE)).decode()
        block = Picture(f"data:image/png;base64,{small}", "")
    return Exhibit(value, files, block, tuple(dict.fromkeys(notes)))


def _saved(figure: Any, ending: str, dpi: int) -> bytes:
    """Without the time, so that the same request gives the same bytes."""
    content = io.BytesIO()
    metadata = {"CreationDate": None} if ending == "pdf" else {}
    figure.savefig(content, format=ending, dpi=dpi, metadata=metadata)
    return content.getvalue()
