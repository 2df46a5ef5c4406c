"""A table for a paper, in each of its formats."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import pandas as pd

from rparity.base.authorship import sealed
from rparity.base.checks import Range, checked
from rparity.base.output import csv_text, write_file
from rparity.base.paths import user_path
from rparity.errors import InputError
from rparity.reporting.paper import grid, word
from rparity.reporting.paper.grid import Grid

Digits = Annotated[int, Range(0, 10, closed=True)]
FORMATS = ("docx", "tex", "md", "html", "csv")


@dataclass(frozen=True, repr=False)
class ModelTable:
    """A table for a paper, rounded for print. It prints itself, and a notebook displays it."""

    _grid: Grid

    def to_frame(self) -> pd.DataFrame:
        """Convert the table to a DataFrame, without its title and note.

        Returns:
            A DataFrame of the cells as rounded text. The column `term` has the labels of the rows.
        """
        names, *others = self._grid.header
        rows = [["", *row] for row in others] + [
            ["  " * row.indent + row.label, *(c.text + c.stars + c.ending for c in row.cells)]
            for part in self._grid.parts
            for row in part
        ]
        return pd.DataFrame(rows, columns=["term", *names])

    def to_html(self) -> str:
        """Convert the table to HTML.

        Returns:
            The text of a `<table>` element that needs no style sheet.
        """
        return grid.to_html(self._grid)

    def to_markdown(self) -> str:
        """Convert the table to Markdown.

        Returns:
            The text of a pipe table, as GitHub and Pandoc read it.
        """
        return grid.to_markdown(self._grid)

    def to_latex(self) -> str:
        """Convert the table to LaTeX.

        Returns:
            The text of a `table` environment, which needs the booktabs package.
        """
        return grid.to_latex(self._grid)

    @checked
    def save(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the table to a file, in the format that its extension names.

        Args:
            path: A file that ends in .docx (which needs `rparity[word]`), .tex, .md, .html or .csv.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the file.

        Examples:
            >>> import rparity as rp
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> fit = rp.lm("mpg ~ wt + hp", cars)
            >>> rp.model_table(fit).save("models.tex").name
            'models.tex'
        """
        path = user_path(path)
        if (ending := path.suffix.lower()[1:]) not in FORMATS:
            raise InputError(f"{path.name!r} must end in one of .{', .'.join(FORMATS)}.")
        return write_file(path, self._content(ending), force=force)

    def _content(self, ending: str) -> str | bytes:
        if ending == "docx":
            return word.to_word(self._grid)
        makers: dict[str, Callable[[], str]] = {
            "tex": self.to_latex,
            "md": self.to_markdown,
            "html": lambda: f'<!doctype html>\n<meta charset="utf-8">\n{self.to_html()}',
            "csv": lambda: csv_text(self.to_frame()),
        }
        return sealed(makers[ending](), ending)

    def __repr__(self) -> str:
        frame = self.to_frame()
        first = frame.iloc[:, 0]
        frame.isetitem(0, first.str.ljust(first.str.len().max()).tolist())
        lines = [self._grid.title, frame.to_string(index=False), self._grid.note]
        return "\n".join(filter(None, lines))

    def _repr_html_(self) -> str:
        return self.to_html()
