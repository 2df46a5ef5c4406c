"""A section of a page as it is put together. What fails in it costs only its own place."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor, Future
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

import pandas as pd

from rparity.errors import InputError, Note, RparityError, by_kind, warnings_to
from rparity.fitting.wording import Verdict
from rparity.reporting import blocks
from rparity.reporting.blocks import Block, Check, Paragraph, Picture
from rparity.results import Computation
from rparity.results.labels import labelled
from rparity.results.result import computation_of

EASEL: ContextVar[Executor | None] = ContextVar("easel", default=None)
"""Where pictures are rendered, if not at once."""


@dataclass
class Section:
    """`computations` are the tables behind it, for the page's R script."""

    name: str
    title: str = ""
    warnings: list[str] = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    computations: dict[str, Computation] = field(default_factory=dict)

    @property
    def checks(self) -> list[Check]:
        return [block for block in self.blocks if isinstance(block, Check)]

    @property
    def concerns(self) -> list[Check]:
        return [check for check in self.checks if check.verdict.status == "concern"]

    def runs(self) -> Iterator[tuple[str, Iterator[Block]]]:
        """Neighbours of one kind, under the name of their macro."""
        return groupby(self.blocks, lambda block: type(block).__name__.lower())

    def add(self, *added: Block) -> None:
        self.blocks += added

    def warn(self, messages: Sequence[str]) -> None:
        warnings, notes = by_kind(self._unseen(messages))
        self.warnings += warnings
        self.notes += notes

    def _unseen(self, messages: Sequence[str]) -> list[str]:
        seen = {*self.warnings, *self.notes, *(note for c in self.checks for note in c.notes)}
        return [message for message in dict.fromkeys(messages) if message not in seen]

    def keep(self, label: str, table: pd.DataFrame) -> pd.DataFrame:
        """Put a table's R code, if it has any, in the page's script."""
        with suppress(InputError):
            self.computations[f"{self.name}: {label}" if label else self.name] = computation_of(
                table
            )
        return table

    def row(self, label: str, table: pd.DataFrame) -> dict[Any, Any]:
        """Keep a table, and give its first row."""
        return self.keep(label, table).head(1).to_dict("records")[0]

    def table(
        self, caption: str, table: pd.DataFrame, note: str = "", names: Mapping[str, str] = {}
    ) -> None:
        self.add(blocks.table_block(labelled(self.keep(caption, table)), caption, note, names))

    @contextmanager
    def attempt(self, what: str) -> Iterator[None]:
        with noting() as notes:
            try:
                yield
            except RparityError as error:
                self.add(Paragraph(f"{what}: not available. {_for_a_reader(error)}", "aside"))
        self.warn(notes)

    def check(self, name: str, judge: Callable[[], Verdict | None]) -> None:
        """Add a verdict, with the warnings that came with it. None says that it has no place."""
        with noting() as notes:
            try:
                verdict = judge()
            except RparityError as error:
                verdict = Verdict("unavailable", "", _for_a_reader(error))
        if verdict is None:
            self.warn(notes)
        else:
            self.add(Check(name, verdict, self._unseen(notes)))

    def picture(self, caption: str, draw: Callable[..., object], height: float = 3.3) -> None:
        """`draw` is given the axes as `ax`."""
        with self.attempt(caption):
            self.add(Picture(_drawn(draw, height), caption))


def _for_a_reader(error: RparityError) -> str:
    """Without the sentences that tell a programmer what to type."""
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", error.brief)
    plain = [text for text in sentences if not re.search(r"`|\w\(\)|\w=\S", text)]
    return " ".join(plain) or "It does not apply to this fit."


@contextmanager
def noting() -> Iterator[list[str]]:
    """The list gathers the warnings and notes, which belong on the page alone."""
    notes: list[str] = []
    with warnings_to(notes.append):
        yield notes


def _drawn(draw: Callable[..., object], height: float) -> str | Future[str]:
    from rparity.reporting.plots.picture import address_of, figure_of

    try:
        figure, easel = figure_of(draw, height), EASEL.get()
        return easel.submit(address_of, figure) if easel else address_of(figure)
    except RparityError:
        raise
    except (ValueError, OverflowError) as error:
        raise InputError(f"Its values cannot be drawn: {error}") from None
