"""The worker processes of this Python process: one at first, more when threads ask."""

import atexit
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rparity.base import settings
from rparity.runtime.install import ready_runtime
from rparity.runtime.locate import Runtime
from rparity.runtime.process import WorkerProcess


class Pool:
    def __init__(self, ready: Callable[[], Runtime] = ready_runtime) -> None:
        self._ready = ready
        self._workers: set[WorkerProcess] = set()
        self.start_empty()

    def start_empty(self) -> None:
        """A forked child starts so too, and leaves the workers that it inherited to its parent."""
        while self._workers:
            self._workers.pop().disown()
        self._changed = threading.Condition()
        self._installing = threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._leases = 0

    @contextmanager
    def lease(self, root: str = "") -> Iterator[WorkerProcess]:
        """Lend a worker, if possible one that has just run the script whose first step is `root`.

        A worker whose borrower raised may be in mid-job, so it is killed and never lent again.
        """
        worker = self._reserve(root)
        try:
            if worker is not None and not worker.alive:
                self._discard(worker)
                worker = None
            worker = worker or self._start_worker()
            worker.last_root = root or worker.last_root
            yield worker
        except BaseException:
            if worker is not None:
                self._discard(worker)
            raise
        finally:
            with self._changed:
                self._leases -= 1
                if worker is not None and worker in self._workers:
                    self._idle.append(worker)
                self._changed.notify()

    def _reserve(self, root: str) -> WorkerProcess | None:
        with self._changed:
            while not self._idle and self._leases >= settings.most_workers():
                self._changed.wait()
            self._leases += 1
            if not self._idle:
                return None
            warm = [worker for worker in self._idle if worker.last_root == root]
            worker = (warm or self._idle)[-1]
            self._idle.remove(worker)
            return worker

    def _start_worker(self) -> WorkerProcess:
        with self._installing:
            runtime = self._ready()
        worker = WorkerProcess(runtime)
        with self._changed:
            self._workers.add(worker)
        return worker

    def _discard(self, worker: WorkerProcess) -> None:
        with self._changed:
            self._workers.discard(worker)
        worker.close()

    def pids(self) -> list[int]:
        with self._changed:
            return [worker.pid for worker in self._workers]

    def close(self) -> None:
        """End the idle workers. A busy one ends by itself when this process does."""
        with self._changed:
            idle, self._idle = self._idle, []
        for worker in idle:
            self._discard(worker)


POOL = Pool()
atexit.register(POOL.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=POOL.start_empty)
