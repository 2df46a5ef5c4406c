"""Where the pieces of a task run: on one worker, on several local ones, or through an executor."""

import contextvars
import functools
import pickle
import platform
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, as_completed
from contextlib import suppress
from typing import Any, Protocol, TypeVar, runtime_checkable

from rparity import __version__
from rparity.base import settings
from rparity.base.checks import Count
from rparity.base.progress import counting
from rparity.errors import IN_BACKGROUND, InputError, RparityError, SetupError, WorkerError
from rparity.runtime import pins
from rparity.runtime.jobs import about_runtime, package_versions
from rparity.runtime.stopping import TEAM, TIME_LIMIT, Team, seconds_allowed

_T = TypeVar("_T")
_Work = Callable[[Any, Any], _T]
_PARTS_PER_WORKER = 4
_ASSUMED_EXECUTOR_SIZE = 8
_SECONDS_TO_CONNECT = 15
_BYTES_IN_A_TASK = 8 * 10**6  # Dask warns of a task above 10 MB.


@runtime_checkable
class DaskClient(Protocol):
    """A `distributed.Client`."""

    def get_executor(self, **options: Any) -> Any: ...
    def submit(self, *arguments: Any, **options: Any) -> Any: ...
    def nthreads(self) -> Any: ...


Jobs = Count | Executor | DaskClient | None
"""A number of local workers, a `concurrent.futures` executor or a Dask client; by default one."""

DEFAULT_JOBS: contextvars.ContextVar[Jobs] = contextvars.ContextVar("jobs", default=None)


class Workers:
    """Runs `function(shared, part)` for many parts. Dask gets `shared` once for all its maps."""

    def __init__(self, jobs: Jobs, shared: object) -> None:
        jobs = (None if IN_BACKGROUND.get() else DEFAULT_JOBS.get()) if jobs is None else jobs
        # A Dask executor hides its client, which alone can keep data on the nodes.
        client = getattr(jobs, "_client", None)
        self.jobs = client if isinstance(client, DaskClient) else jobs or 1
        options = getattr(jobs, "_kwargs", {}) if self.jobs is client else {}
        self._options = options | {"pure": False}
        self.shared = shared

    def parts_for(self, n: int) -> int:
        """Into how many parts to cut `n` pieces: enough to even out the load and show progress."""
        if isinstance(self.jobs, DaskClient):
            size = sum(self.jobs.nthreads().values()) or _ASSUMED_EXECUTOR_SIZE
        else:
            size = _ASSUMED_EXECUTOR_SIZE if isinstance(self.jobs, Executor) else self.jobs
        return int(min(n, max(size, 2) * _PARTS_PER_WORKER))

    def map(self, function: _Work[_T], parts: Sequence[Any], label: str) -> list[_T]:
        """The results in the parts' order. An error or Ctrl-C gives up the parts not yet done."""
        if isinstance(self.jobs, Executor | DaskClient):
            versions = pins.r_packages() | {"rparity": __version__}
            task = functools.partial(_on_node, versions, seconds_allowed(), function)
            executor, shared = self._remote
            return _gather([executor.submit(task, shared, part) for part in parts], label)
        team = Team()
        task = functools.partial(_in_background, seconds_allowed(), team, function, self.shared)
        with ThreadPoolExecutor(min(self.jobs, settings.most_workers())) as threads:
            try:
                return _gather([threads.submit(task, part) for part in parts], label)
            finally:
                team.abandon()

    @functools.cached_property
    def _remote(self) -> tuple[Any, object]:
        """The executor, and `shared` as its tasks get it.

        Dask gets it by tasks, as the data of `scatter` are lost with the last node that holds them.
        """
        if not isinstance(client := self.jobs, DaskClient):
            return self.jobs, self.shared
        from distributed.protocol.pickle import dumps

        content = dumps(self.shared)  # type: ignore[no-untyped-call]
        pieces = [
            client.submit(bytes, content[at : at + _BYTES_IN_A_TASK], **self._options)
            for at in range(0, len(content), _BYTES_IN_A_TASK)
        ]
        on_nodes = client.submit(_joined, *pieces, **self._options)
        return client.get_executor(**self._options), on_nodes


def dask_client(address: str) -> Any:
    """A client of the scheduler at `address`, for a `with` block."""
    try:
        from distributed import Client
    except ImportError:
        raise SetupError("A scheduler needs Dask: install rparity[dask].") from None
    try:
        return Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)  # type: ignore[no-untyped-call]
    except ValueError as error:
        raise InputError(f"{address!r} is not an address like tcp://host:8786: {error}") from None
    except OSError as error:
        raise SetupError(f"No Dask scheduler answers at {address}: {error}") from None


def _joined(*pieces: bytes) -> object:
    return pickle.loads(b"".join(pieces))


def _gather(futures: list[Future[_T]], label: str) -> list[_T]:
    try:
        with counting(label) as show:
            for done, future in enumerate(as_completed(futures), start=1):
                future.result()
                show(label, done, len(futures))
    except Exception as error:
        # Dask's KilledWorker, and BrokenProcessPool.
        if type(error).__module__.startswith(("distributed", "concurrent")):
            raise WorkerError(f"The executor lost the work: {error!r}") from error
        raise
    finally:
        for future in futures:
            future.cancel()
    return [future.result() for future in futures]


def _in_background(
    seconds: float | None, team: Team, function: _Work[_T], shared: Any, part: Any
) -> _T:
    def call() -> _T:
        IN_BACKGROUND.set(True)
        TIME_LIMIT.set(seconds)
        TEAM.set(team)
        return function(shared, part)

    return contextvars.Context().run(call)


def _on_node(
    versions: dict[str, str], seconds: float | None, function: _Work[_T], shared: Any, part: Any
) -> _T:
    try:
        found = {name.lower(): version for name, version in package_versions().items()}
        found |= {"base": about_runtime()["r_version"], "rparity": __version__}
    except RparityError as error:
        raise SetupError(f"The node {_node_name()} has no working R: {error}") from None
    # An absent package changes no number: the calls that need it say so.
    differences = [
        f"{'R' if name == 'base' else name} {found[name]}, not {version}"
        for name, version in versions.items()
        if found.get(name, version) != version
    ]
    if differences:
        raise SetupError(
            f"The node {_node_name()} is refused, as its numbers could differ: it has "
            f"{'; '.join(differences)}. Give it this rparity and its private R, or remove it."
        )
    return _in_background(seconds, Team(), function, shared, part)


def _node_name() -> str:
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):  # Dask is loaded, but did not start this task.
            worker = distributed.get_worker()
            return f"{worker.name!r} ({worker.address})"
    return platform.node()
