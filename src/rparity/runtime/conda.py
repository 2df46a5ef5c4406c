"""Conda packages into a prefix, through py-rattler. Imported by the installing process alone."""

import re
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path

import rattler
from rattler.exceptions import SolverError
from rattler.networking.middleware import RetryMiddleware

from rparity.base import downloads, settings
from rparity.base.paths import sha256_of
from rparity.runtime import lock, pins
from rparity.runtime.system import HERE

Record = rattler.RepoDataRecord

# R asks for these so that users can build packages. They are over half of its size.
_COMPILERS = re.compile(r"(gcc|gxx|gfortran|clang|clangxx|sysroot)_")
_SECONDS_FOR_AN_INDEX = 180


def _gateway(cache: Path) -> rattler.Gateway:
    client = rattler.Client([RetryMiddleware(downloads.TRIES - 1)], timeout=_SECONDS_FOR_AN_INDEX)
    return rattler.Gateway(cache_dir=cache / "index", client=client)


async def _solve(
    gateway: rattler.Gateway,
    platform: str,
    specs: Sequence[str],
    constraints: Sequence[str],
    installed: Sequence[Record] = (),
) -> list[Record]:
    return await rattler.solve(
        [settings.channel()],
        specs,
        gateway=gateway,
        platforms=[rattler.Platform(platform), "noarch"],
        locked_packages=installed,
        exclude_newer=pins.SOLVED_AS_OF,
        constraints=constraints,
        virtual_packages=rattler.VirtualPackage.detect(),
    )


async def solve_added(
    cache: Path, package: str, builds: Sequence[str], held: Collection[str]
) -> list[lock.Locked]:
    """An R package that suits these `builds`, with what it needs beyond those that are `held`."""
    specs = [f"r-{package.lower()}"]
    records = await _solve(_gateway(cache), str(HERE), specs, builds)
    found = []
    for each in _without_compilers([r for r in records if r.name.normalized not in held], specs):
        build = (each.name.normalized, str(each.version), each.build, each.subdir)
        extension = "conda" if each.file_name.endswith(".conda") else "tar.bz2"
        found.append(lock.Locked(*build, extension, (each.sha256 or b"").hex()))
    return found


async def solve_pins(cache: Path, platform: str, installed: Sequence[Record] = ()) -> list[Record]:
    """Without the compilers, and without any R package that the channel cannot give."""
    gateway = _gateway(cache)

    async def solve(specs: Sequence[str]) -> list[Record]:
        records = await _solve(gateway, platform, specs, pins.CONSTRAINTS, installed)
        return _without_compilers(records, specs)

    wanted = pins.from_conda(platform)
    with suppress(SolverError):
        return await solve(wanted)
    kept = [spec for spec in wanted if not pins.is_optional(spec.split("=")[0])]
    for spec in (spec for spec in wanted if spec not in kept):
        with suppress(SolverError):
            await solve([*kept, spec])
            kept.append(spec)
    return await solve(kept)


def _without_compilers(records: list[Record], specs: Sequence[str]) -> list[Record]:
    by_name = {record.name.normalized: record for record in records}
    kept, pending = {}, list(specs)
    while pending:
        name = re.split(r"[ =<>!\[]", pending.pop())[0]
        if name in by_name and name not in kept and not _COMPILERS.match(name):
            kept[name] = by_name[name]
            pending += kept[name].depends
    return list(kept.values())


def locked_record(package: lock.Locked) -> Record:
    """A record built from the lock alone, so that no index is downloaded."""
    channel = rattler.Channel(settings.channel()).base_url
    noarch_python = package.subdir == "noarch" and package.build.startswith("py")
    record = rattler.PackageRecord(
        package.name,
        package.version,
        package.build,
        build_number=0,
        subdir=package.subdir,
        noarch="python" if noarch_python else None,
        sha256=bytes.fromhex(package.sha256),
    )
    url = f"{channel}{package.subdir}/{package.file_name}"
    return Record(record, package.file_name, url, channel)


def fetched(record: Record, folder: Path) -> Record:
    """The record of its file in `folder`. Rattler's own downloads would wait for ever."""
    path, sha256 = folder / record.file_name, (record.sha256 or b"").hex()
    if sha256_of(path) != sha256:
        downloads.download(record.url, path, sha256)
    return Record(record, record.file_name, path.as_uri(), folder.as_uri())


async def link(
    records: Sequence[Record],
    kept: list[rattler.PrefixRecord],
    prefix: Path,
    cache: Path,
    advance: Callable[[], None],
) -> None:
    """Adds `records` to the packages that are `kept`, and calls `advance` after each."""

    class Reporter(rattler.InstallerReporter):
        def on_link_complete(self, index: int) -> None:
            advance()

    await rattler.install(
        [*kept, *records],
        prefix,
        cache_dir=cache,
        installed_packages=kept,
        show_progress=False,
        reporter=Reporter(),  # type: ignore[abstract]  # Its other hooks do nothing.
    )
