"""Files for users: written whole or not at all, and inert when a spreadsheet opens them.

rparity replaces only what it wrote, unless it is forced to, and never a file that data came from.
A file shows by its content who wrote it. In a folder whose names rparity chooses, a list does.
"""

import hashlib
import json
import os
import re
import shutil
import tempfile
import threading
from collections import UserString
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

import pandas as pd

from rparity.base.authorship import REPORT, TABLE, kind_of
from rparity.base.paths import sha256_of, user_path
from rparity.errors import InputError, listing

Files = Mapping[str, str | bytes]

_FORMULA_START = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_FORCE = "force=True (on the command line, --force)"
_WRITING = threading.RLock()
_data_files: set[Path] = set()


def protect(path: str | Path) -> None:
    """Data came from this file, so this process never replaces it."""
    _data_files.add(Path(os.path.realpath(user_path(path))))


def write_file(path: str | Path, content: str | bytes, *, force: bool = False) -> Path:
    """Write a file that the user named, whole or not at all, and return its path."""
    path = user_path(path)
    write_files(path.parent, {path.name: content}, force=force)
    return path


def write_files(folder: Path, files: Files, *, force: bool = False) -> None:
    """Write several, inside `folder` only, and all of them or none."""
    with _writing_in(folder):
        for name, content in files.items():
            _check(_inside(folder, name), kind_of(_bytes(content)), force)
        _replace(folder, files)


def check_file(path: str | Path, kind: str = TABLE, *, force: bool = False) -> Path:
    """Refuse what `write_file` would, for a caller that has long work to do first."""
    path = user_path(path)
    with _writing_in(path.parent):
        _check(_inside(path.parent, path.name), kind, force)
    return path


def _check(target: Path, kind: str | None, force: bool) -> None:
    _refuse_data_file(target, _data_files.copy())
    if force or not target.exists() or not (old := target.read_bytes()):
        return
    found = kind_of(old)
    if found is None:
        reason = "rparity did not write it, or it has been edited since"
    elif found != kind:
        reason = f"it is a {found}, not a {kind}"
    else:
        return
    raise InputError(
        f"{target} would be overwritten, and {reason}. "
        f"Choose another name, or insist with {_FORCE}."
    )


class Folder:
    """A folder of files that rparity names: those of a run, or of an export.

    Args:
        path: The folder, which is made if need be.
        writer: What writes there. Each replaces and removes only what its own kind wrote.
        inputs: The files that the work read.
        force: Also replace the user's own files, but still none that data came from.
    """

    def __init__(
        self,
        path: str | Path,
        writer: Literal["run", "export", "suite export"],
        inputs: Collection[Path] = (),
        force: bool = False,
    ) -> None:
        self._path, self._writer, self._inputs, self._force = user_path(path), writer, inputs, force
        self._list_name = f".rparity-{writer.replace(' ', '-')}.json"

    def check(self, names: Iterable[str]) -> None:
        """Refuse unless each of these files is absent or may be replaced."""
        with _writing_in(self._path):
            self._check(dict.fromkeys(names, ""), self._own_files())

    def write(self, files: Files) -> None:
        """Write all of the files or none, and remove the others that were written before."""
        digests = {name: hashlib.sha256(_bytes(text)).hexdigest() for name, text in files.items()}
        with _writing_in(self._path):
            own = self._own_files()
            self._check(digests, own)
            read = {*self._inputs, *_data_files.copy()}
            stale = [name for name in own - files.keys() if not _is_among(self._path / name, read)]
            listed = {self._list_name: json.dumps(digests, indent=1) + "\n"}
            _replace(self._path, {**files, **listed}, stale)

    def _listed(self) -> dict[str, str]:
        listed = None
        with suppress(FileNotFoundError, ValueError):
            listed = json.loads((self._path / self._list_name).read_bytes())
        return listed if isinstance(listed, dict) else {}

    def _own_files(self) -> set[str]:
        """Those that are still as they were written."""
        own = set()
        for name, digest in self._listed().items():
            with suppress(OSError, ValueError):
                if sha256_of(_inside(self._path, name)) == digest:
                    own.add(name)
        return own

    def _check(self, digests: Mapping[str, str], own: set[str]) -> None:
        others, listed = [], self._listed()
        for name, digest in digests.items():
            target = _inside(self._path, name)
            # A table that was only read back, and not by this work, is still rparity's to renew.
            _refuse_data_file(target, {*self._inputs, *(() if name in own else _data_files.copy())})
            if name in own or not target.exists() or sha256_of(target) == digest:
                continue
            kind = REPORT if name == "report.html" else TABLE
            if name in listed or kind_of(target.read_bytes()) != kind:
                others.append(name)
        if others and not self._force:
            raise InputError(
                f"{listing(others)} in {self._path} would be overwritten, and no {self._writer} "
                f"wrote {'them, or they have' if others[1:] else 'it, or it has'} been edited "
                f"since. Choose another folder, or insist with {_FORCE}."
            )


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    try:
        with _WRITING:
            yield
    except (OSError, UnicodeError) as error:
        raise InputError(f"Could not write to {folder}: {error}.") from None


def _refuse_data_file(target: Path, data_files: Iterable[Path]) -> None:
    if _is_among(target, data_files):
        raise InputError(
            f"{target} would be overwritten, but was read as an input. "
            "Choose another name or folder."
        )


def _is_among(target: Path, files: Iterable[Path]) -> bool:
    return target.exists() and any(os.path.exists(f) and target.samefile(f) for f in files)  # noqa: PTH110 (it never raises)


def _bytes(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content


def _inside(folder: Path, name: str) -> Path:
    """A link in the file's own place is replaced, but one to a folder would be followed."""
    target = folder / name
    if target.name == ".." or not target.parent.resolve().is_relative_to(folder.resolve()):
        raise PermissionError(f"{name} would lie outside it")
    if target.is_dir():
        raise IsADirectoryError(f"{name} is a folder")
    if target.exists() and not target.is_file():
        raise PermissionError(f"{name} is a device or a pipe")
    return target


def _replace(folder: Path, files: Files, stale: Iterable[str] = ()) -> None:
    """A spreadsheet program may hold one of the files; those before it are then put back."""
    folder.mkdir(parents=True, exist_ok=True)
    with (
        tempfile.TemporaryDirectory(dir=folder, prefix=".rparity-") as staging,
        ExitStack() as undo,
    ):
        staged = {_inside(folder, name): Path(staging, str(at)) for at, name in enumerate(files)}
        for (target, new), content in zip(staged.items(), files.values(), strict=True):
            new.write_bytes(_bytes(content))
            if target.exists():
                _give_access_of(target, new)
        # The stale go first: where case does not count, one of them may be a new file's name.
        for at, old in enumerate([*(folder / name for name in stale), *staged]):
            if old.exists() or old.is_symlink():
                undo.callback(old.replace(Path(staging, f"{at}.old")).replace, old)
            if old in staged:
                old.parent.mkdir(parents=True, exist_ok=True)
                undo.callback(staged[old].replace(old).unlink)
        undo.pop_all()


def _give_access_of(old: Path, new: Path) -> None:
    if hasattr(os, "chown"):
        with suppress(OSError):  # Only a member of a group can give a file to it.
            os.chown(new, -1, old.stat().st_gid)
    shutil.copymode(old, new)


def inert(cell: object) -> object:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    cell = str(cell) if isinstance(cell, UserString) else cell
    runs = isinstance(cell, str) and _FORMULA_START.match(cell) and not _NUMBER.fullmatch(cell)
    return f"'{cell}" if runs else cell


def csv_text(table: pd.DataFrame) -> str:
    """A table at full precision. An index other than the default one becomes its first columns."""
    if not table.index.equals(pd.RangeIndex(len(table))):
        unnamed = "row" if table.index.names == [None] else None
        table = table.reset_index(names=unnamed, allow_duplicates=True)
    columns = [
        column if pd.api.types.is_numeric_dtype(column) else column.astype(object).map(inert)
        for _, column in table.items()
    ]
    header = [str(inert(name)) for name in table.columns]
    return pd.concat(columns, axis=1).to_csv(index=False, header=header, lineterminator="\n")
