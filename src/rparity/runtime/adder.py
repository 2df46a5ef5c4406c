"""The process that adds and removes R packages: `python -m rparity.runtime.adder add NAME ...`.

It reads any list of packages from its input. Like `installer.py`, it holds the file lock itself.
"""

import asyncio
import os
import re
import shutil
import sys
import tarfile
import tempfile
from collections.abc import Iterator
from email import message_from_bytes
from pathlib import Path

import filelock
from rattler.exceptions import SolverError

from rparity.base import settings
from rparity.base.paths import sha256_of
from rparity.base.resources import R_SCRIPTS
from rparity.errors import SetupError
from rparity.runtime import added, conda, health, installer, lock, pins
from rparity.runtime.added import FROM_CRAN, Added
from rparity.runtime.locate import Runtime, private_runtime
from rparity.runtime.lock import Locked
from rparity.runtime.system import HERE


class Change:
    """`chosen` has the packages to be, by name, each from CRAN after those that it needs."""

    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.folder = runtime, runtime.added_list.parent
        self.archives, self.scratch = self.folder / "archives", self.folder / "scratch"
        self.chosen = {each.name: each for each in added.listed(runtime)}
        listings = (path for path in health.listings(runtime).values() if path.stem[0] != ".")
        builds = [path.stem.rsplit("-", 2) for path in listings]
        self.builds = [list(p[:3]) for p in lock.read_lock()] if lock.has_lock() else builds
        in_r = {path.name.lower() for path in (runtime.r_home / "library").iterdir()}
        self.pinned = in_r | pins.r_packages().keys() | {"r"}
        self.held = {f"r-{name}" for name in self.pinned} | {name for name, *_ in self.builds}

    def take(self, each: Added) -> None:
        if each.package.subdir not in (HERE.platform, "noarch", FROM_CRAN):
            raise SetupError(
                f"{each.package.name} is listed for {each.package.subdir}, and this is {HERE}. "
                f"Install by name: `rparity install {' '.join(sorted(each.needed_by))}`."
            )
        if each.name in self.pinned or each.package.name in self.held:
            raise SetupError(f"{each.name} is part of this release's R, so the list is another's.")
        earlier = self.chosen.get(each.name, each)
        self.chosen[each.name] = each._replace(needed_by=each.needed_by | earlier.needed_by)

    def add(self, name: str) -> None:
        if not any(name.lower() in each.needed_by for each in self.chosen.values()):
            for package in self._needed_by(name):
                self.take(Added(package, frozenset([name.lower()])))

    def remove(self, name: str) -> None:
        left = (p._replace(needed_by=p.needed_by - {name.lower()}) for p in self.chosen.values())
        self.chosen = {each.name: each for each in left if each.needed_by}

    def _needed_by(self, name: str) -> Iterator[Locked]:
        """The package, and all that it needs beyond the runtime."""
        if name.lower() in self.pinned:
            return
        installer.report(step=f"Looking for {name}", done=0, total=1)
        known = self.chosen.get(name.lower())
        if known and known.package.subdir == FROM_CRAN:
            yield from self._from_source(self._archive(known.package))
            return
        earlier = [p.package[:3] for p in self.chosen.values() if p.package.subdir != FROM_CRAN]
        builds = [f"{n} =={version} {build}" for n, version, build in (*self.builds, *earlier)]
        try:
            yield from asyncio.run(conda.solve_added(self.scratch, name, builds, self.held))
        except SolverError:
            try:
                self._in_r("fetch", name, self.scratch, installer.cran_mirror(self.runtime))
                yield from self._from_source(next(self.scratch.glob(f"{name}_*.tar.gz")))
            except SetupError as error:
                raise SetupError(
                    f"{name} could not be installed. {settings.channel()} has no build of it for "
                    f"R {pins.R_VERSION} and the pinned packages on {HERE}. From CRAN: {error}"
                ) from None

    def _from_source(self, archive: Path) -> Iterator[Locked]:
        name, _, version = archive.name.removesuffix(".tar.gz").partition("_")
        with tarfile.open(archive) as files:
            description = files.extractfile(f"{name}/DESCRIPTION")
            about = message_from_bytes(description.read() if description else b"")
            if any(path.startswith(f"{name}/src/") for path in files.getnames()):
                raise SetupError(f"{name} {version} needs a compiler, which rparity's R lacks.")
        needs = f",{about['Depends'] or ''},{about['Imports'] or ''}"
        for other in re.findall(rf",\s*({added.NAME})", needs):
            yield from self._needed_by(other)
        archive = archive.replace(self.archives / archive.name)
        yield Locked(name, version, "source", FROM_CRAN, "tar.gz", sha256_of(archive) or "")

    def _archive(self, package: Locked) -> Path:
        mirror = installer.cran_mirror(self.runtime)
        return installer.fetch_source(mirror, *package[:2], package.sha256, self.archives)

    def _in_r(self, *arguments: str | Path, library: Path | None = None) -> None:
        given = {name: value for name, value in os.environ.items() if "_proxy" in name.lower()}
        given["TMPDIR"] = HERE.temporary_root()
        if trusted := os.environ.get("SSL_CERT_FILE"):
            given["CURL_CA_BUNDLE"] = trusted
        variables = self.runtime.seeing(library).environment() | given
        script = R_SCRIPTS / "runtime/added.R"
        installer.run([self.runtime.rscript, "--vanilla", script, *arguments], variables)

    def carry_out(self) -> None:
        before = added.holder_of(self.runtime)
        listing = added.as_text(self.chosen.values())
        after = added.holder_of(self.runtime, listing)
        if self.chosen and (not after.done_marker.exists() or health.damaged(after)):
            self._build(after)
        (self.scratch / "list").write_text(listing, "utf-8")
        (self.scratch / "list").replace(self.runtime.added_list)
        # A job that is running may still read the folder that was in force until now.
        if before.prefix != after.prefix:
            for path in self.folder.glob("[0-9a-f]" * 12):
                if path not in (before.prefix, after.prefix):
                    shutil.rmtree(path, ignore_errors=True)
        hashes = {each.package.sha256 for each in self.chosen.values()}
        for path in (path for path in self.archives.iterdir() if sha256_of(path) not in hashes):
            path.unlink()

    def _build(self, after: Runtime) -> None:
        after.done_marker.unlink(missing_ok=True)
        shutil.rmtree(after.prefix, ignore_errors=True)
        (library := after.r_home / "library").mkdir(parents=True)
        packages = [each.package for each in self.chosen.values()]
        built = [conda.locked_record(p) for p in packages if p.subdir != FROM_CRAN]
        records = installer.fetch(built, self.archives, "Downloading packages", lambda _: False)
        asyncio.run(conda.link(records, [], after.prefix, self.scratch / "unpacked", lambda: None))
        for package in (package for package in packages if package.subdir == FROM_CRAN):
            installer.report(step=f"Installing {package.name}", done=0, total=1)
            self._in_r("install", self._archive(package), library=library)
            health.list_files(after, package.name)
        asked = {name for each in self.chosen.values() for name in each.needed_by}
        self._in_r("load", *sorted(asked), library=library)
        after.done_marker.touch()


def main(action: str, *names: str) -> None:
    runtime, given = private_runtime(), added.parse(sys.stdin.read())
    runtime.added_list.parent.mkdir(parents=True, exist_ok=True)
    # Held until this process ends, as rattler's threads may write for as long.
    installer.LOCKS.append(filelock.FileLock(runtime.added_list.with_suffix(".lock")))
    installer.LOCKS[0].acquire()
    change = Change(runtime)
    shutil.rmtree(change.scratch, ignore_errors=True)
    for folder in (change.scratch, change.archives):
        folder.mkdir(exist_ok=True)
    tempfile.tempdir = str(change.scratch)
    try:
        for each in given:
            change.take(each)
        for name in names:
            (change.add if action == "add" else change.remove)(name)
        change.carry_out()
    finally:
        shutil.rmtree(change.scratch, ignore_errors=True)
    installer.report(finished=action)


if __name__ == "__main__":
    installer.run_and_end(lambda: main(*sys.argv[1:]))
