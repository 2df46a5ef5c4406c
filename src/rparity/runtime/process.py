"""The caller's handle on one worker process."""

import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from io import RawIOBase
from pathlib import Path
from typing import Any, cast

from rparity.base.progress import Show
from rparity.base.resources import R_SCRIPTS
from rparity.errors import SetupError
from rparity.runtime import wire
from rparity.runtime.locate import Runtime
from rparity.runtime.system import HERE
from rparity.script import Script

_WORKER = Path(__file__).with_name("worker.py")
# Attaching `methods` would double R's start; compiling our short functions never pays.
# A larger first heap saves the garbage collections that would grow it.
_FAST_START = {"R_DEFAULT_PACKAGES": "stats,utils", "R_ENABLE_JIT": "0", "R_NSIZE": "1000k"}
# Large fits spend a third of their time on collecting vectors, and on asking for the memory again.
_ROOMY = {
    "R_VSIZE": "256M",
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(256 * 2**20),
}
_SMALL_INPUT = 2**16


def _layouts(step: Script) -> dict[str, Any]:
    return {name: given.layout() for name, given in step.inputs.items()}


def _buffers(step: Script) -> list[memoryview]:
    return [column.values.data for given in step.inputs.values() for column in given.columns]


def _size(step: Script) -> int:
    return sum(buffer.nbytes for buffer in _buffers(step))


class WorkerProcess:
    """Starts R and waits until it answers. One thread at a time may use it."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime = runtime
        self.last_root = ""
        try:
            self.folder = Path(tempfile.mkdtemp(prefix="rparity-", dir=HERE.temporary_root()))
        except OSError as error:
            raise SetupError(f"R needs a temporary folder; TMPDIR moves it. {error}") from None
        self._log = self.folder / "stderr.txt"
        isolation, kind = ("-I", "private") if runtime.private else ("-EP", "other")
        try:
            with self._log.open("wb") as log:
                self._process = subprocess.Popen(
                    [runtime.python, isolation, _WORKER, R_SCRIPTS, self.folder, kind],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    bufsize=0,
                    cwd=self.folder,
                    env=runtime.environment() | _FAST_START | _ROOMY | {"TMPDIR": str(self.folder)},
                    **HERE.apart_from_terminal(),
                )
        except OSError as error:
            shutil.rmtree(self.folder, ignore_errors=True)
            raise SetupError(f"{runtime.python} could not be started: {error}") from None
        self.pid = self._process.pid
        self._requests = cast(RawIOBase, self._process.stdin)
        self._replies = cast(RawIOBase, self._process.stdout)
        try:
            self.about: dict[str, str] = wire.receive(self._replies)
        except EOFError:
            cause = self.last_words()
            killed = self._process.returncode == -9
            self.close()
            if killed:
                raise
            remedy = (
                "`rparity setup` checks its files, and repairs them."
                if runtime.private
                else "RPARITY_RUNTIME must name a Python that has rpy2 and an R."
            )
            raise SetupError(f"R did not start in {runtime.python}: {cause}\n{remedy}") from None
        except BaseException:
            self.close()
            raise

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def exchange(
        self,
        script: Script | None,
        query: str,
        cache_bytes: int,
        on_progress: Show,
        new_keys: Sequence[str] = (),
    ) -> tuple[dict[str, Any], bytearray]:
        """Run one job. Returns the reply's header and R's serialized value.

        The worker asks for the data that it lacks; the small inputs of new steps go unasked.
        """
        steps = script.lineage() if script else {}
        unasked = [steps[key] for key in new_keys if 0 < _size(steps[key]) <= _SMALL_INPUT]
        job = {
            "steps": [step.description() for step in steps.values()],
            "inputs": {step.key: _layouts(step) for step in unasked},
            "query": query,
            "cache_bytes": cache_bytes,
        }
        wire.send(self._requests, job, *(part for step in unasked for part in _buffers(step)))
        while True:
            reply = wire.receive(self._replies)
            if "need" in reply:
                step = steps[reply["need"]]
                wire.send(self._requests, _layouts(step), *_buffers(step))
            elif "progress" in reply:
                on_progress(reply["progress"], int(reply["done"]), int(reply["total"]))
            else:
                return reply, wire.receive_bytes(self._replies, reply.get("size", 0))

    def last_words(self) -> str:
        """How a worker that stopped answering ended."""
        try:
            status = self._process.wait(timeout=1)
        except subprocess.TimeoutExpired:
            return "it stopped answering"
        ending = f"it was ended by signal {-status}" if status < 0 else f"exit status {status}"
        if status == -9:
            ending += ", which is how the system ends a process when memory runs out"
        lines = self._log.read_text(errors="replace").splitlines() if self._log.exists() else []
        return "\n".join([ending, *lines[-3:]])

    def kill(self) -> None:
        """Safe from any thread: the thread that waits for a reply then finds the pipe closed."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        self.disown()
        shutil.rmtree(self.folder, ignore_errors=True)

    def disown(self) -> None:
        """Close this process's ends of the pipes; after a fork, the worker stays the parent's."""
        self._requests.close()
        self._replies.close()
        self._process.poll()
