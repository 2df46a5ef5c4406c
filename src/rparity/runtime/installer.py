"""The process that installs or repairs the runtime: `python -m rparity.runtime.installer`.

It holds the file lock itself, so a caller that dies cannot leave two installers in one prefix.
It reports to `install.py` in lines of JSON.
"""

import asyncio
import itertools
import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import filelock
import rattler

from rparity.base import downloads, settings
from rparity.base.paths import sha256_of
from rparity.base.resources import R_SCRIPTS
from rparity.errors import SetupError
from rparity.runtime import conda, health, lock, pins
from rparity.runtime.locate import Runtime, private_runtime
from rparity.runtime.process import WorkerProcess
from rparity.runtime.system import HERE

LOCKS: list[filelock.BaseFileLock] = []


def report(**fields: object) -> None:
    print(json.dumps(fields), flush=True)


def fetch(
    records: Sequence[conda.Record],
    folder: Path,
    step: str = "Downloading R",
    is_optional: Callable[[str], bool] = pins.is_optional,
) -> list[conda.Record]:
    """An optional package that the channel lacks is left out."""
    threads, found = ThreadPoolExecutor(6), []
    futures = {threads.submit(conda.fetched, r, folder): r.name.normalized for r in records}
    try:
        for done, future in enumerate(as_completed(futures), start=1):
            try:
                found.append(future.result())
            except downloads.AbsentError as error:
                if not is_optional(futures[future]):
                    raise
                report(lacking=str(error))
            report(step=step, done=done, total=len(records))
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    return found


async def _install_from_conda(runtime: Runtime, platform: str, damaged: list[str]) -> None:
    listed = {n: p for n, p in health.listings(runtime).items() if p.parent.name == "conda-meta"}
    kept = {n: rattler.PrefixRecord.from_path(p) for n, p in listed.items() if n not in damaged}
    if lock.has_lock():
        records = [conda.locked_record(package) for package in lock.read_lock()]
    else:
        records = await conda.solve_pins(runtime.downloads, platform, list(kept.values()))
    new = fetch([r for r in records if r.name.normalized not in kept], runtime.downloads)
    if not new:
        return
    # Until now a runtime that is being repaired was left as it was.
    runtime.done_marker.unlink(missing_ok=True)
    for name in (record.name.normalized for record in new):
        if name in listed:
            listed[name].unlink()
        if (package := name.removeprefix("r-")) in pins.WITHOUT_COMPILER:
            shutil.rmtree(runtime.r_home / "library" / package, ignore_errors=True)
    linked = itertools.count(1)
    await conda.link(
        new,
        list(kept.values()),
        runtime.prefix,
        runtime.downloads / "unpacked",
        lambda: report(step="Installing R", done=next(linked), total=len(new)),
    )


def run(command: Sequence[str | Path], variables: dict[str, str]) -> str:
    finished = subprocess.run(
        command, env=variables, capture_output=True, text=True, errors="replace", check=False
    )
    if finished.returncode:
        raise SetupError(" ".join(finished.stderr.split()[-60:]))
    return finished.stdout


def install_wheels(runtime: Runtime, wheels: Sequence[str]) -> None:
    """The caller's settings for pip say where wheels come from, but not where they go."""
    patience = [f"--timeout={downloads.STALL_SECONDS}", f"--retries={downloads.TRIES - 1}"]
    options = ["--quiet", "--no-deps", "--only-binary=:all:", *patience]
    if trusted := os.environ.get("SSL_CERT_FILE"):
        options.append(f"--cert={trusted}")
    pip, own = [str(runtime.python), "-I", "-m", "pip"], runtime.environment()
    # The private Python is an environment of its own, though pip does not count it as one.
    in_private = {"PIP_REQUIRE_VIRTUALENV": "0", "PIP_REQUIRE_VENV": "0", "PIP_PYTHON": ""}
    with tempfile.TemporaryDirectory() as name:
        folder = HERE.as_others_see(Path(name))
        run(
            [*pip, "download", f"--dest={folder}", *options, *wheels], os.environ | own | in_private
        )
        install = ["install", "--quiet", "--no-deps", "--no-index", "--force-reinstall"]
        run([*pip, *install, *folder.iterdir()], own | {"PIP_CONFIG_FILE": os.devnull})


def _in_r(runtime: Runtime, *arguments: str | Path) -> str:
    variables = runtime.environment() | {"TMPDIR": str(runtime.downloads)}
    return run([runtime.rscript, "--vanilla", R_SCRIPTS / "runtime/cran.R", *arguments], variables)


def cran_mirror(runtime: Runtime) -> str:
    return (settings.cran_mirror() or _in_r(runtime)).rstrip("/")


def fetch_source(mirror: str, name: str, version: str, sha256: str, folder: Path) -> Path:
    archive = folder / f"{name}_{version}.tar.gz"
    if sha256_of(archive) == sha256:
        return archive
    try:
        downloads.download(f"{mirror}/src/contrib/{archive.name}", archive, sha256)
    except downloads.AbsentError:  # CRAN moves a version there once a newer one is out.
        downloads.download(f"{mirror}/src/contrib/Archive/{name}/{archive.name}", archive, sha256)
    return archive


def _install_from_cran(runtime: Runtime, name: str, mirror: str) -> None:
    version, sha256 = (pins.CRAN | pins.WITHOUT_COMPILER)[name]
    archive = fetch_source(mirror, name, version, sha256, runtime.downloads)
    shutil.rmtree(runtime.r_home / "library" / name, ignore_errors=True)
    _in_r(runtime, name, archive, *["--fake"] * (name in pins.WITHOUT_COMPILER))
    health.list_files(runtime, name)


def _install(runtime: Runtime, platform: str) -> None:
    damaged = health.damaged(runtime)
    asyncio.run(_install_from_conda(runtime, platform, damaged))
    if wheels := pins.wheels(platform):
        install_wheels(runtime, wheels)
    WorkerProcess(runtime).close()
    amiss = {*damaged, *health.missing(runtime)}
    sources = [name for name in pins.WITHOUT_COMPILER | pins.CRAN if name in amiss]
    mirror = cran_mirror(runtime) if sources else ""
    for done, name in enumerate(sources):
        report(step="Installing from CRAN", done=done, total=len(sources))
        try:
            _install_from_cran(runtime, name, mirror)
        except SetupError as error:
            report(lacking=str(error))
            if isinstance(error, downloads.UnreachableError):
                break
    for folder in runtime.r_home.glob(health.VIGNETTES):
        shutil.rmtree(folder)
    runtime.done_marker.touch()


def main() -> None:
    runtime = private_runtime()
    if HERE.platform is None:
        raise SetupError(f"conda-forge has no R for {HERE}")
    if not HERE.can_hold_r(runtime.prefix):
        raise SetupError("R cannot run from a path with a space in it")
    runtime.prefix.parent.mkdir(parents=True, exist_ok=True)
    # Held until this process ends, as rattler's threads may write for as long.
    LOCKS.append(filelock.FileLock(runtime.lock_file))
    LOCKS[0].acquire()
    runtime.clear_unfinished()
    runtime.downloads.mkdir()
    tempfile.tempdir = str(runtime.downloads)
    _install(runtime, HERE.platform)
    runtime.clear_unfinished()


def run_and_end(work: Callable[[], None]) -> None:
    try:
        work()
    except Exception as error:
        report(error=str(error))
    os._exit(0)  # Rattler can crash while the interpreter shuts down.


if __name__ == "__main__":
    run_and_end(main)
