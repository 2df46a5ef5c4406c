"""The caller's own R code as the oracle. Only Python can reach it: a request runs no code."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from rparity.base.checks import Seed, check_text, checked
from rparity.base.output import write_files
from rparity.data import Frame, Snapshot, Source
from rparity.errors import InputError, RError, RTimeoutError, SetupError, WorkerError, warn
from rparity.results import Computation, standalone
from rparity.results.result import remember
from rparity.runtime import added, jobs
from rparity.runtime.decode import decode
from rparity.runtime.install import ready_runtime
from rparity.runtime.stopping import seconds_allowed
from rparity.runtime.system import HERE
from rparity.script import Script, rcode


class OwnCode(Script):
    """A script that may attach packages or redefine methods, and so never runs in a worker."""

    draws_numbers = True
    is_users_code = True


@checked
def evaluate_r(
    code: str, frames: Mapping[str, Frame] | None = None, *, seed: Seed = 42
) -> dict[str, pd.DataFrame]:
    """Run your own R code on your data, and get its result as tables.

    The code runs in a new session of rparity's R, so nothing that it attaches or sets can affect a
    fit. It can use the packages that `install` added. It has your own rights on this machine: never
    pass code that you do not trust.

    Args:
        code: R code whose last value is a data frame, a matrix, a vector or a named list of them.
        frames: The tables that the code can use, by the names that they have in R.
        seed: The seed of R's random number generator, for any random numbers that the code draws.

    Returns:
        A dict of DataFrames, under the names of R's list. A value that is not a list is called
        "result". Row names, or a vector's names, become the column `term`.

    In R:
        The code itself, after `set.seed(seed)`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.evaluate_r("quantile(cars$mpg, c(0.25, 0.75))", {"cars": cars})["result"]
          term  estimate
        0  25%    15.425
        1  75%    22.800
    """
    inputs: dict[str, Snapshot] = {}
    seen_as: dict[str, rcode.Code] = {}
    for at, (name, frame) in enumerate((frames or {}).items(), start=1):
        if rcode.name(name) != name:
            raise InputError(f"`frames` cannot bind the name {name!r}. Use one such as 'dat'.")
        source = Source.of(frame, f"frames[{name!r}]")
        seen_as[name] = rcode.Code(f"frame_{at}")
        inputs[str(seen_as[name])] = Snapshot(tuple(map(source.column, source.names)), len(source))
    check_text(code)
    # As text, so that a syntax error is the code's own and no bracket in it can end the call.
    line = rcode.assign("own", rcode.call("evaluate_own_code", code.split("\n"), seen_as))
    script = OwnCode(rcode.call("set.seed", seed), line, inputs=inputs)
    outcome = run_apart(script)
    warn(warnings := list(outcome["warnings"]))
    for name, table in outcome["tables"].items():
        if warnings:
            table.attrs["warnings"] = list(warnings)
        remember(table, Computation(script, query_of(name)))
    script.draws_numbers = bool(outcome["random"][0])
    return dict(outcome["tables"])


def query_of(name: str) -> str:
    return f"own$tables[[{rcode.literal(name)}]]"


def run_apart(script: Script) -> Any:
    """Run the exported script by Rscript, and read back the list that `evaluate_own_code` gave."""
    files = standalone.folder_files({"own": Computation(script, "NULL")})
    files["analysis.R"] += 'writeBin(serialize(own, NULL, xdr = FALSE, version = 2), "own")\n'
    rscript = Path(jobs.run(None, 'R.home("bin")').value[0], "Rscript")
    seconds = seconds_allowed()
    with tempfile.TemporaryDirectory(prefix="rparity-", dir=HERE.temporary_root()) as folder:
        write_files(Path(folder), files)
        try:
            finished = subprocess.run(
                [rscript, "--vanilla", "analysis.R"],
                cwd=folder,
                env=ready_runtime().seeing(added.library()).environment() | {"TMPDIR": folder},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                timeout=seconds,
            )
        except subprocess.TimeoutExpired:
            message = f"R was stopped after the time limit of {seconds:g} seconds."
            raise RTimeoutError(message) from None
        if not Path(folder, "own").exists():
            last_words = finished.stderr.decode(errors="replace").strip()[-1000:]
            raise WorkerError(
                f"R ended with status {finished.returncode} before your code had a value. "
                + last_words
            )
        found = decode(bytearray(Path(folder, "own").read_bytes()))
    if found.get("package") is not None:
        package = found["package"][0]
        raise SetupError(f"Your R code needs the R package {package}. {jobs.remedy_for(package)}")
    if "error" in found:
        raise RError(f"Your R code stopped with: {found['error'][0]}")
    if "refusal" in found:
        raise InputError(found["refusal"][0])
    return found
