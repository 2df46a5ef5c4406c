"""`rparity setup`, `install`, `uninstall` and `doctor`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from rparity import __version__
from rparity.base import settings
from rparity.base.progress import working
from rparity.cli.shared import FAILURE, Force
from rparity.errors import SetupError, listing
from rparity.runtime import added, health, lock, pins
from rparity.runtime.install import install
from rparity.runtime.jobs import about_runtime, package_versions
from rparity.runtime.locate import Runtime, locate, private_runtime
from rparity.runtime.system import HERE


def setup(
    prune: Annotated[
        bool, typer.Option("--prune", help="Also remove the runtimes of other releases.")
    ] = False,
) -> None:
    """Install rparity's own R, or check its files and repair it.

    Without this command, the first call that needs R installs it.
    """
    runtime = locate()
    with working("checking R's files"):
        if runtime.private and (not runtime.installed or _faults(runtime)):
            install(runtime)
            if damaged := health.damaged(runtime):
                raise SetupError(f"No intact copy of {listing(damaged)} could be downloaded.")
    print(f"R {about_runtime()['r_version']} is ready in {runtime.prefix}")
    for path, size in health.left_over(private_runtime()).items() if prune else ():
        health.remove(path)
        print(f"Removed {path} ({size:,} MB)")


def add_packages(
    packages: Annotated[list[str] | None, typer.Argument(help="Their names.")] = None,
    file: Annotated[Path | None, typer.Option(help="Install exactly what this file lists.")] = None,
    save: Annotated[Path | None, typer.Option(help="List the added packages in this file.")] = None,
    force: Force = False,
) -> None:
    """Add R packages from conda-forge or CRAN, beside the pinned ones."""
    added.install(*packages or (), file=file, save=save, force=force)
    _show_added(locate())


def remove_packages(packages: Annotated[list[str], typer.Argument(help="Their names.")]) -> None:
    """Remove added R packages, with those that only they needed."""
    added.uninstall(*packages)
    _show_added(locate())


def _show_added(runtime: Runtime) -> None:
    packages = added.listed(runtime)
    for title, is_asked in (("added", True), ("needed by those", False)):
        own = [each for each in packages if (each.name in each.needed_by) == is_asked]
        if own or is_asked:
            versions = (f"{p.name} {p.package.version.replace('_', '-')}" for p in own)
            _line(title, ", ".join(versions) or "none")


def _faults(runtime: Runtime) -> list[str]:
    damaged = [f"{name} is damaged" for name in health.damaged(runtime)]
    return damaged + [f"{name} is missing" for name in health.missing(runtime)]


def doctor() -> None:
    """Show what is installed, where, and how to fix any problem. Installs nothing."""
    runtime = locate()
    _line("rparity", f"{__version__}, in Python {sys.version.split()[0]} ({sys.executable})")
    for name in sorted(name for name in os.environ if name.startswith("RPARITY_")):
        # A mirror's address may hold a password.
        _line(name, "set" if name in ("RPARITY_CHANNEL", "RPARITY_CRAN") else os.environ[name])
    _line("home", str(settings.home()))
    _line("runtime", f"{runtime.prefix} ({'private' if runtime.private else 'RPARITY_RUNTIME'})")
    _line("data sets", str(settings.data_folder() or f"downloaded to {settings.home() / 'data'}"))
    _line("platform", f"{HERE}" + ", untested: run `rparity verify`" * (not lock.has_lock()))
    for path, size in health.left_over(private_runtime()).items():
        _line("left over", f"{path} ({size:,} MB). `rparity setup --prune` removes it.")
    if not runtime.installed:
        _line("R", "not installed. Run `rparity setup`; it needs up to 1.5 GB of disk.")
        raise typer.Exit(FAILURE)
    with working("checking R's files"):
        faults = _faults(runtime) if runtime.private else []
    for fault in faults:
        _line("to do", f"{fault}, so the calls that need it will fail. Run `rparity setup`.")
    about = about_runtime()
    _line("R", f"{about['r_version']}, with {about['blas']}")
    _line("packages", ", ".join(f"{name} {v}" for name, v in package_versions().items()))
    _show_added(runtime)
    holder = added.holder_of(runtime)
    if added.listed(runtime) and (not holder.done_marker.exists() or health.damaged(holder)):
        faults.append("an added package is damaged")
        _line("to do", f"{faults[-1]}. Run `rparity install --file {runtime.added_list}`.")
    for problem in _differences(runtime) or ["Nothing: all is in order."] * (not faults):
        _line("to do", problem)
    raise typer.Exit(FAILURE if faults else 0)


def _differences(runtime: Runtime) -> list[str]:
    found = {name.lower(): version for name, version in package_versions().items()}
    found["base"] = about_runtime()["r_version"]
    problems = []
    for name, pinned in pins.r_packages().items():
        if found.get(name, pinned) != pinned:
            problems.append(f"{name} is {found[name]}, not {pinned}, so numbers may differ.")
        elif name not in found and not runtime.private:
            problems.append(f"{name} is missing. Install it, or unset RPARITY_RUNTIME.")
        elif name not in found and name in pins.unbuilt(HERE.platform):
            problems.append(f"Nothing for {name}: it has no build here, so its calls will fail.")
    return problems


def _line(title: str, text: str) -> None:
    print(f"{title + ':':<18}{text}")
