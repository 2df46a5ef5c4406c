"""Stops R in mid-job. R's own interrupts and time limits miss native code, so the worker is killed.

Nothing is lost by that: a fit replays on the next worker.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from rparity.base import settings
from rparity.base.checks import Positive, checked
from rparity.errors import RTimeoutError, holding
from rparity.runtime.process import WorkerProcess


class AbandonedError(Exception):
    """Ends a thread whose piece of work is no longer wanted."""


class Team:
    """Workers that are stopped together: at Ctrl-C, those that threads are using for one call."""

    def __init__(self, *busy: WorkerProcess) -> None:
        self.abandoned = False
        self.busy = set(busy)

    def abandon(self) -> None:
        self.abandoned = True
        for worker in self.busy.copy():
            worker.kill()


TEAM: ContextVar[Team | None] = ContextVar("team", default=None)
TIME_LIMIT: ContextVar[float | None] = ContextVar("time_limit", default=None)


@checked
@contextmanager
def time_limit(seconds: Positive) -> Iterator[None]:
    """Limit how long R may work, within a `with` block.

    A job in R that takes longer is stopped, and raises `RTimeoutError`. Earlier results still work.

    Args:
        seconds: The time limit for each job in R. One call may run several jobs.

    Returns:
        A context manager, for a `with` statement.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> with rp.time_limit(60):
        ...     fit = rp.lm("mpg ~ wt", cars)
        >>> fit.coefficients()["estimate"].round(2).tolist()
        [37.29, -5.34]
    """
    with holding(TIME_LIMIT, seconds):
        yield


def seconds_allowed() -> float | None:
    return TIME_LIMIT.get() or settings.timeout()


@contextmanager
def stoppable(worker: WorkerProcess) -> Iterator[None]:
    """Around a job: tells a worker that was stopped on purpose from one that died."""
    seconds, team = seconds_allowed(), TEAM.get() or Team()
    timed = Team(worker)  # The time limit stops this worker alone.
    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), timed.abandon) if seconds else None
    team.busy.add(worker)
    try:
        if team.abandoned:
            raise AbandonedError
        if timer:
            timer.daemon = True
            timer.start()
        yield
    except EOFError:
        if team.abandoned:
            raise AbandonedError from None
        if timed.abandoned:
            raise RTimeoutError(
                f"R was stopped after the time limit of {seconds:g} seconds. "
                "Earlier results are unharmed."
            ) from None
        raise
    finally:
        team.busy.discard(worker)
        if timer:
            timer.cancel()
