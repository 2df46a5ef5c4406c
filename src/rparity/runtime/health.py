"""What is wrong with the private runtime, and what earlier releases left beside it."""

import json
import re
import shutil
from pathlib import Path

from rparity.base.paths import sha256_of
from rparity.runtime import pins
from rparity.runtime.locate import Runtime
from rparity.runtime.system import HERE

_LISTING = ".rparity-files.json"
VIGNETTES = "library/*/doc"
"""They would take an eighth of the runtime's space, and no R session of ours can show them."""
_IN_VIGNETTES = re.compile(r"(^|/)R/library/[^/]+/doc/")
_RUNTIME_FOLDER = re.compile(r"r-[\d.]+-[0-9a-f]{12}")


def listings(runtime: Runtime) -> dict[str, Path]:
    """By package, the file that has the hash of each of its files."""
    of_conda = (runtime.prefix / "conda-meta").glob("*.json")
    from_source = (runtime.r_home / "library").glob(f"*/{_LISTING}")
    return {path.stem.rsplit("-", 2)[0]: path for path in of_conda} | {
        path.parent.name: path for path in from_source
    }


def list_files(runtime: Runtime, package: str) -> None:
    """For a package from CRAN, in the form of conda's own listing."""
    folder = runtime.r_home / "library" / package
    paths = [
        {"_path": path.relative_to(runtime.prefix).as_posix(), "sha256": sha256_of(path)}
        for path in folder.rglob("*")
        if path.is_file()
    ]
    (folder / _LISTING).write_text(json.dumps({"paths_data": {"paths": paths}}))


def damaged(runtime: Runtime) -> list[str]:
    """The packages that have lost a file, or in which one has changed."""
    return [name for name, path in listings(runtime).items() if not _is_whole(runtime, path)]


def _is_whole(runtime: Runtime, listing: Path) -> bool:
    try:
        for entry in json.loads(listing.read_bytes())["paths_data"]["paths"]:
            path = runtime.prefix / entry["_path"]
            expected = entry.get("sha256_in_prefix") or entry.get("sha256")
            # Python rewrites its bytecode.
            is_checked = expected and path.suffix != ".pyc" and not path.is_symlink()
            is_checked = is_checked and not _IN_VIGNETTES.search(entry["_path"])
            if is_checked and sha256_of(path) != expected:
                return False
    except (OSError, ValueError, KeyError):
        return False
    return True


def missing(runtime: Runtime) -> list[str]:
    """The pinned R packages that this platform should have and the runtime lacks."""
    found = {path.parent.name.lower() for path in runtime.r_home.glob("library/*/DESCRIPTION")}
    return [name for name in pins.r_packages() if name not in found | pins.unbuilt(HERE.platform)]


def left_over(runtime: Runtime) -> dict[Path, int]:
    """The runtimes of other releases, each with its size in MB."""
    return {
        path: round(sum(f.lstat().st_size for f in path.rglob("*") if not f.is_dir()) / 1e6)
        for path in sorted(runtime.prefix.parent.glob("r-*"))
        if _RUNTIME_FOLDER.fullmatch(path.name) and path != runtime.prefix
    }


def remove(prefix: Path) -> None:
    """Its own release takes one that is half gone for one that is not yet installed."""
    import filelock

    other = Runtime(HERE.python_in(prefix), private=True)
    with filelock.FileLock(other.lock_file):
        other.done_marker.unlink(missing_ok=True)
        shutil.rmtree(other.downloads, ignore_errors=True)
        shutil.rmtree(other.added_list.parent, ignore_errors=True)
        shutil.rmtree(prefix)
