"""Runs a page's Python examples, and puts what each one shows beneath it.

`python tools/manual/examples.py docs/linear.md` prints that page with its output.
"""

import ast
import contextlib
import io
import os
import re
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib import pyplot as plt
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import rparity as rp

ROOT = Path(__file__).parents[2]
# A page may quote an example's output for those who read it in the repository.
EXAMPLE = re.compile(r"^```python\n(.*?)^```\n(?:\n```output\n(.*?)^```\n)?", re.M | re.S)
MOST_LINES = 60
DISPLAY = {
    "display.width": 200,
    "display.max_columns": 30,
    "display.max_rows": 24,
    "display.min_rows": 10,
    "display.precision": 4,
}


def fenced(language: str, text: str) -> str:
    return f"````{language}\n{text.strip(chr(10))}\n````\n"


class Session:
    """One page's names. Its figures go beside the `target`, and its `warnings` are kept."""

    def __init__(self, target: Path) -> None:
        self.target, self.n_figures = target, 0
        self.names: dict[str, object] = {"__name__": "example"}
        self.warnings: list[str] = []

    def with_output(self, code: str) -> str:
        """The example, parted after each statement that shows something."""
        lines, parts, start = code.splitlines(), [], 0
        for statement in ast.parse(code).body:
            if output := list(self.output_of(statement)):
                parts += [fenced("python", "\n".join(lines[start : statement.end_lineno])), *output]
                start = statement.end_lineno
        rest = "\n".join(lines[start:])
        return "\n".join(parts + [fenced("python", rest)] * bool(rest.strip()))

    def output_of(self, statement: ast.stmt) -> Iterator[str]:
        with (
            warnings.catch_warnings(record=True, action="always") as caught,
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            value = self.run(statement)
        raised = [str(each.message) for each in caught if each.category is rp.RWarning]
        self.warnings += raised
        for text in raised:
            yield f"````{{warning}}\n{as_literal(text)}\n````\n"
        if printed.getvalue():
            yield as_text(printed.getvalue())
        yield from self.shown(value)

    def run(self, statement: ast.stmt) -> object:
        if isinstance(statement, ast.Expr):
            return eval(compile(ast.Expression(statement.value), "example", "eval"), self.names)
        exec(compile(ast.Module([statement], []), "example", "exec"), self.names)
        return None

    def shown(self, value: object) -> Iterator[str]:
        drawn = value.flat[0] if isinstance(value, np.ndarray) and value.size else value
        if isinstance(drawn, Axes | Figure):
            self.n_figures += 1
            path = self.target.with_name(f"{self.target.stem}-{self.n_figures}.png")
            drawn.figure.savefig(path, dpi=130, bbox_inches="tight")
            yield f"![The figure that this call draws]({path.name})\n"
        elif isinstance(value, rp.ModelTable):
            yield fenced("{raw} html", f'<div class="paper">{value._repr_html_()}</div>')
        elif isinstance(value, str):
            yield as_text(value)
        elif value is not None and not isinstance(value, Path | rp.Report | list):
            with pd.option_context(*(part for item in DISPLAY.items() for part in item)):
                yield as_text(repr(value))


def as_literal(text: str) -> str:
    """Markdown takes what stands in backticks literally as it is."""
    return re.sub(r"(`[^`]*`)|[\\*_<\[$|]", lambda found: found[1] or "\\" + found[0], text)


def as_text(text: str) -> str:
    """Sentences wrap. A table keeps its lines, and a long script only its first ones."""
    lines = text.strip("\n").splitlines()
    if len(lines) == 1 and len(text) > 100:
        return f"> {as_literal(lines[0])}\n"
    kept = lines[:MOST_LINES] + ["..."] * (len(lines) > MOST_LINES)
    return fenced("{code-block} text", "\n".join([":class: output", "", *kept]))


def executed(page: Path, target: Path) -> tuple[str, list[str]]:
    """The page's text with its output, and the warnings that its examples raised."""
    mpl.use("agg")
    session, text = Session(target.resolve()), page.read_text("utf-8")
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        Path("examples").symlink_to(ROOT / "examples")
        # What a page installs goes with its folder.
        with mock.patch.dict(os.environ, RPARITY_PACKAGES=folder):
            text = EXAMPLE.sub(lambda found: session.with_output(found[1]), text)
    plt.close("all")
    return text, session.warnings


if __name__ == "__main__":
    figures = ROOT / "build/figures"
    figures.mkdir(parents=True, exist_ok=True)
    for given in map(Path, sys.argv[1:]):
        print(executed(given, figures / given.name)[0])
