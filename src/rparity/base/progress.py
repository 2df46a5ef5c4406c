"""What a long call is doing, as one line on a terminal or in a notebook. Elsewhere it is silent."""

import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TextIO

from rparity.errors import IN_BACKGROUND, holding

AFTER_SECONDS = 2
_BAR = 20

Show = Callable[[str, int, int], None]


@dataclass(eq=False)
class _Work:
    label: str
    started: float
    stream: TextIO
    count: tuple[str, int, int] | None = None

    def line(self) -> str:
        minutes, seconds = divmod(int(time.monotonic() - self.started), 60)
        parts = ["rparity:", self.label]
        if self.count:
            step, done, total = self.count
            filled = _BAR * done // max(total, 1)
            parts = ["rparity:", step, f"[{'#' * filled:-<{_BAR}}] {done:,} of {total:,}"]
        return " ".join([*parts, f"{minutes}:{seconds:02}"])


class _Line:
    """Shows the oldest work, from a thread of its own, since the caller's is waiting for R."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._works = threading.Lock(), list[_Work]()
        self._width, self._is_watched = 0, False

    def add(self, work: _Work) -> None:
        with self._lock:
            self._works.append(work)
            if not self._is_watched:
                self._is_watched = True
                threading.Thread(target=self._watch, daemon=True).start()

    def remove(self, work: _Work) -> None:
        with self._lock:
            if self._width:
                self._draw(work.stream, "")
            with suppress(ValueError):  # It was begun before a fork.
                self._works.remove(work)

    def _watch(self) -> None:
        while True:
            time.sleep(0.25)
            with self._lock:
                if not self._works:
                    self._is_watched = False
                    return
                if time.monotonic() >= (oldest := self._works[0]).started + AFTER_SECONDS:
                    self._draw(oldest.stream, oldest.line())

    def _draw(self, stream: TextIO, text: str) -> None:
        """The cursor goes back to the start, so that a warning is written over the line."""
        text = text[: shutil.get_terminal_size().columns - 1]
        with suppress(OSError, ValueError):
            print(f"\r{text:<{self._width}}\r", end="", file=stream, flush=True)
        self._width = len(text)


_LINE = _Line()
_CURRENT: ContextVar[_Work | None] = ContextVar("work", default=None)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_LINE.reset)


def _watched_stream() -> TextIO | None:
    if type(sys.stdout).__module__.startswith("ipykernel"):
        return sys.stdout
    with suppress(AttributeError, ValueError):
        return sys.stderr if sys.stderr.isatty() else None
    return None


@contextmanager
def working(label: str) -> Iterator[None]:
    """Shows `label` and the time, once this block has lasted a while. The outermost one counts."""
    stream = None if _CURRENT.get() or IN_BACKGROUND.get() else _watched_stream()
    if stream is None:
        yield
        return
    work = _Work(label, time.monotonic(), stream)
    _LINE.add(work)
    try:
        with holding(_CURRENT, work):
            yield
    finally:
        _LINE.remove(work)


@contextmanager
def counting(label: str) -> Iterator[Show]:
    """The same, with a function of (step, done, total) that adds a bar. The outermost bar stays."""
    with working(label):
        work = _CURRENT.get()
        if work is None or work.count:
            yield lambda *_: None
            return
        try:
            yield lambda *count: setattr(work, "count", count)
        finally:
            work.count = None
