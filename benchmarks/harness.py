"""Times contenders in turn, each round on fresh data, and reports ratios within the one run."""

import os
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import psutil

from rparity.runtime.install import ready_runtime

OURS = "rparity"
clock = time.perf_counter
AS_INSTALLED = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
"""An installed package has its bytecode."""


class Figure(NamedTuple):
    """`ours / theirs` should be at most `goal`; a goal of None only informs."""

    work: str
    against: str
    ours: float
    theirs: float
    goal: float | None
    unit: str = "s"


def cpu_clock():
    """Processor time of this process and all below it: steadier on a busy machine."""
    family = [psutil.Process(), *psutil.Process().children(recursive=True)]
    return sum(sum(process.cpu_times()[:4]) for process in family)


def race(work, contenders, goals, *, prepare=lambda _: None, rounds=5, per=1, warm_up=True):
    """Figures for rparity against every other contender, from median times.

    `prepare(round)` makes that round's fresh data, untimed, and each contender is called with it.
    `per` is the number of repetitions inside one call.
    """
    times = {name: [] for name in contenders}
    for number in range(0 if warm_up else 1, rounds + 1):
        given = prepare(number)
        names = list(contenders)
        for name in names[number % len(names) :] + names[: number % len(names)]:
            started = clock()
            contenders[name](given)
            if number:
                times[name].append((clock() - started) / per)
    median = {name: statistics.median(found) for name, found in times.items()}
    ours = median.pop(OURS)
    return [Figure(work, name, ours, theirs, goals.get(name)) for name, theirs in median.items()]


class BareR:
    """The runtime's own R, as an R user has it: one session that holds its data already."""

    def __init__(self, runtime=None):
        runtime = runtime or ready_runtime()
        self._folder = tempfile.TemporaryDirectory()
        self.process = subprocess.Popen(
            [runtime.r_home / "bin" / "R", "--vanilla", "--no-echo"],
            env=runtime.environment(),
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self._folder.name,
        )

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self._folder.cleanup()

    def __call__(self, code):
        """Run code, wait for it, and return the lines that it printed."""
        self.process.stdin.write(f'invisible({{ {code} }}); cat("\\n@done\\n")\n')
        self.process.stdin.flush()
        lines = []
        while (line := self.process.stdout.readline()) != "@done\n":
            if not line:
                raise RuntimeError(f"R stopped on: {code}")
            lines.append(line.rstrip("\n"))
        return lines

    def numbers(self, code):
        """The value of a numeric R expression, with every bit."""
        return [float(word) for word in self(f'cat(sprintf("%.17g", {code}))')[0].split()]

    def put(self, name, frame):
        """Bind a frame of numbers, text and categoricals."""
        path = Path(self._folder.name, "columns")
        parts = []
        with path.open("wb") as file:
            for column, values in frame.items():
                read = f"readBin(con, 0, {len(frame)})"
                if not pd.api.types.is_numeric_dtype(values):
                    coded = pd.Categorical(values)
                    labels = "c(" + ", ".join(f'"{level}"' for level in coded.categories) + ")"
                    read = f"{labels}[{read}]"
                    if values.dtype == "category":
                        read = f"factor({read}, {labels}, ordered = {str(coded.ordered).upper()})"
                    values = pd.Series(coded.codes + 1)
                values.to_numpy(float).tofile(file)
                parts.append(f"`{column}` = {read}")
        script = Path(self._folder.name, "put.R")
        script.write_text(f"{name} <- list2DF(list(\n" + ",\n".join(parts) + "\n))\n")
        self(f'con <- file("{path}", "rb"); source("{script}"); close(con); gc()')


@contextmanager
def peak_memory(pid, found, name):
    """Record in `found[name]` the most resident MB that a process holds in the block (Linux)."""
    Path(f"/proc/{pid}/clear_refs").write_text("5")
    yield
    status = Path(f"/proc/{pid}/status").read_text()
    found[name] = int(status.split("VmHWM:")[1].split()[0]) / 1024
