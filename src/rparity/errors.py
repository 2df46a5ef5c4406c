"""The errors and the warning that rparity raises. Each holds only text, so all can be pickled."""

import difflib
import re
import sys
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from pathlib import Path
from types import FrameType
from typing import TypeVar

_T = TypeVar("_T")
_PACKAGE = str(Path(__file__).parent / "_")[:-1]
_OPERATOR = re.compile(r"[*/+^(~]")


class RparityError(Exception):
    """The base class of every error that rparity raises."""

    @property
    def brief(self) -> str:
        """The error message, without any R code that it quotes."""
        return str(self)


class InputError(RparityError, ValueError):
    """An argument cannot be used as given."""


class FormulaError(InputError):
    """A formula is malformed, would run code, or names a column that the data do not have."""


class DataError(InputError):
    """The data cannot support the analysis that was asked for."""


class RequestError(InputError):
    """A YAML request has a mistake. The message gives its place in the file."""


class SetupError(RparityError):
    """R, one of its packages or a data set could not be installed or found."""


class RError(RparityError):
    """R stopped with an error. The message has R's own message and the code that ran.

    Attributes:
        r_message: R's own message alone.
    """

    r_message = ""

    @property
    def brief(self) -> str:
        """R's own message, without the code that ran."""
        return f"R stopped with: {self.r_message}" if self.r_message else str(self)


class WorkerError(RparityError):
    """The process that runs R died, and died again when the work was repeated."""


class RTimeoutError(RparityError, TimeoutError):
    """R was stopped because it exceeded the time limit, `RPARITY_TIMEOUT`."""


class RWarning(UserWarning):
    """A warning from R, or a warning that a result is doubtful or was repaired.

    Attributes:
        repairs: The names of any repairs that it reports, as the page "Departures from R" lists
            them.
    """

    repairs: tuple[str, ...] = ()


class Repair(str):
    """The text of a warning that reports the repairs with these `names`."""

    names: tuple[str, ...]

    def __new__(cls, text: str, names: Iterable[str] = ()) -> "Repair":
        note = super().__new__(cls, text)
        note.names = tuple(names)
        return note


class Note(str):
    """A remark that changes no conclusion. It is kept with a result's warnings, but not raised."""

    @classmethod
    def of(cls, text: str) -> "Note":
        return cls(f"Note: {text}")

    @property
    def text(self) -> str:
        return self.removeprefix("Note: ")


def by_kind(messages: Iterable[str]) -> tuple[list[str], list[Note]]:
    """The warnings, and the notes."""
    given = list(messages)
    return [m for m in given if not isinstance(m, Note)], [m for m in given if isinstance(m, Note)]


def prefixed(prefix: str, message: str) -> str:
    """The message after a prefix, such as a step's name. A note or a repair stays one."""
    if isinstance(message, Note):
        return Note.of(prefix + message.text)
    text = prefix + message
    return Repair(text, message.names) if isinstance(message, Repair) else text


def repair_note(name: str, fault: str) -> str:
    """The warning of a repair, as the R scripts word it."""
    return Repair(f"Repaired: {fault} Pass repair=False for R's raw answer.", [name])


IN_BACKGROUND: ContextVar[bool] = ContextVar("in_background", default=False)
"""True within one piece of a larger work, which gathers the warnings and shows the progress."""

_LISTENER: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)
_RAISED: ContextVar[set[str] | None] = ContextVar("raised", default=None)


def warn(messages: Iterable[str]) -> None:
    """Raise each message but a `Note` as an `RWarning`, at the first line outside this package."""
    listener, raised = _LISTENER.get(), _RAISED.get()
    for message in messages:
        if listener is not None:
            listener(message)
        elif not (IN_BACKGROUND.get() or isinstance(message, Note) or message in (raised or ())):
            if raised is not None:
                raised.add(message)
            frame: FrameType | None = sys._getframe()
            level = 1
            while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
                frame, level = frame.f_back, level + 1
            warning = RWarning(str(message))
            warning.repairs = message.names if isinstance(message, Repair) else ()
            warnings.warn(warning, stacklevel=level)


@contextmanager
def holding(variable: ContextVar[_T], value: _T) -> Iterator[None]:
    """In this block and thread, the variable has this value."""
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def warnings_to(listener: Callable[[str], object]) -> AbstractContextManager[None]:
    """In this block and thread, `warn` calls `listener`. Python's filters are for all threads."""
    return holding(_LISTENER, listener)


def warning_once() -> AbstractContextManager[None]:
    """For one call by the user, in which `warn` raises no message twice."""
    raised = _RAISED.get()
    return holding(_RAISED, set() if raised is None else raised)


def muted() -> AbstractContextManager[None]:
    """For a block whose `RWarning`s the caller takes from its results, or expects."""
    return warnings_to(lambda _: None)


def listing(values: Iterable[object], most: int = 10) -> str:
    """Quote the first few values for a message."""
    items = list(values)
    shown = ", ".join(repr(item) for item in items[:most])
    return shown if len(items) <= most else f"{shown} and {len(items) - most} more"


def either(names: Sequence[str]) -> str:
    return " or ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def suggestion(name: str, known: Iterable[str]) -> str:
    """Offer a known name if the given one looks like a typo of it, or else list them all."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    typed = name.casefold()

    def likeness(near: str) -> float:
        # A typo seldom changes the first letter: lmm is more likely lm than clmm.
        return difflib.SequenceMatcher(None, near, typed).ratio() + 0.1 * (near[:1] == typed[:1])

    if slips := [near for near in by_folded if _is_a_slip(typed, near)]:
        return f"Did you mean {by_folded[max(slips, key=likeness)]!r}?"
    if _OPERATOR.search(typed) and by_folded.keys() & set(re.findall(r"[\w.]+", typed)):
        return "It must be a name, not an expression. Compute a column first."
    return f"Choose from {listing(by_folded.values(), 20)}." if by_folded else "There is none."


def require_known(names: Iterable[str], known: Iterable[str], before: str, after: str = "") -> None:
    """Refuse the first unknown name, with the words that go `before` and `after` it."""
    known = dict.fromkeys(known)
    for name in names:
        if name not in known:
            raise InputError(f"{before} {name!r}{after}. {suggestion(name, known)}")


def _is_a_slip(typed: str, near: str) -> bool:
    if _OPERATOR.search(typed) and near in re.findall(r"[\w.]+", typed):
        return False
    is_swap = len(typed) == len(near) > 2 and (
        sorted(typed) == sorted(near) or sum(map(str.__ne__, typed, near)) == 1
    )
    matcher = difflib.SequenceMatcher(None, near, typed)
    is_close = matcher.quick_ratio() >= 0.75 and matcher.ratio() >= 0.75
    return (
        is_swap or is_close or (near.startswith(typed) and (len(typed) > 3 or near[:-1] == typed))
    )
