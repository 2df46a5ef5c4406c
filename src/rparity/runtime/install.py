"""Installs or repairs the private runtime from a child process, and shows its progress."""

import json
import os
import subprocess
import sys
from collections import defaultdict
from contextlib import suppress

from rparity.base import settings
from rparity.base.progress import counting
from rparity.errors import SetupError
from rparity.runtime import pins
from rparity.runtime.locate import Runtime, locate
from rparity.runtime.system import HERE

_ROUTES = (
    "RPARITY_CHANNEL names a mirror, and RPARITY_HOME another folder, which needs 1.5 GB. "
    "rparity is known to work on Linux x86-64 with glibc, which you can have as the container of "
    "its Dockerfile, or on Windows under WSL."
)


def ready_runtime() -> Runtime:
    """The runtime in force, installed first if need be."""
    runtime = locate()
    if not runtime.installed:
        install(runtime)
    return runtime


def install(runtime: Runtime) -> None:
    """Install what is missing or damaged. An unavailable R package is reported, not raised."""
    from rparity.base.downloads import without_password
    from rparity.runtime import health

    print(f"rparity: installing R {pins.R_VERSION} in {runtime.prefix}", file=sys.stderr)
    told = run_installer(runtime, "installer")
    if told["error"] or not runtime.installed:
        cause = "\n".join(told["error"] or told["output"][-10:])
        where = f"R could not be installed in {runtime.prefix} from {settings.channel()}"
        raise SetupError(without_password(f"{where}: {cause}\n{_ROUTES}"))
    if (missing := health.missing(runtime)) or told["lacking"]:
        cause = (told["lacking"] or [f"{settings.channel()} has none for {HERE}"])[0]
        names = ", ".join(missing) or "some of the packages that others need"
        text = (
            f"rparity: could not get {names} ({cause}). Only the calls that need "
            "them will fail. `rparity setup` adds them from the mirrors that RPARITY_CHANNEL and "
            "RPARITY_CRAN name."
        )
        print(without_password(text), file=sys.stderr)


def run_installer(
    runtime: Runtime, module: str, *arguments: str, given: str = ""
) -> dict[str, list[str]]:
    """What that module of `rparity.runtime` reported, by kind. `given` is its input."""
    told = defaultdict(list)
    with (
        counting("installing R") as show,
        subprocess.Popen(
            [sys.executable, "-P", "-m", f"rparity.runtime.{module}", *arguments],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        ) as child,
    ):
        try:
            assert child.stdin is not None
            with suppress(BrokenPipeError), child.stdin:
                child.stdin.write(given)
            for line in child.stdout or ():
                event = json.loads(line) if line.startswith('{"') else {"output": line.strip()}
                if "step" in event:
                    show(*event.values())
                else:
                    kind, text = event.popitem()
                    told[kind].append(text)
        except BaseException:
            child.kill()
            raise
        finally:
            child.wait()
            _tidy(runtime)
    told["output"].append(f"the installer ended with status {child.returncode}")
    return told


def _tidy(runtime: Runtime) -> None:
    """If another installer has the lock by now, it clears up for itself."""
    import filelock

    if runtime.downloads.exists():
        with suppress(OSError), filelock.FileLock(runtime.lock_file, timeout=0):
            runtime.clear_unfinished()
