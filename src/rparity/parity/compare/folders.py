"""Pairs the references in one folder with the candidates in another, by their names."""

import os
from pathlib import Path
from typing import Any

from rparity.base.paths import user_path
from rparity.errors import InputError, listing, warn
from rparity.parity.compare.reading import ENDINGS
from rparity.parity.reference.storage import is_reference

ABSENT = object()


def pairs(references: Path, candidates: Any) -> list[tuple[Path, Any]]:
    if not isinstance(candidates, str | Path) or not user_path(candidates).is_dir():
        raise InputError(f"{references} is a folder, so the candidate must be a folder too.")
    recorded = [path for path in sorted(references.glob("*.json")) if is_reference(path)]
    if not recorded:
        raise InputError(f"{references} holds no reference. `rparity record` writes them.")
    found = by_name(user_path(candidates), with_folders=True)
    strays = found.keys() - {path.stem.casefold() for path in recorded}
    if strays and not references.samefile(candidates):
        names = listing(found[name].name for name in sorted(strays))
        warn([f"No reference is named as {names}, so nothing there was compared. Check the name."])
    return [(path, found.get(path.stem.casefold(), ABSENT)) for path in recorded]


def tables_in(candidate: Any) -> Any:
    """A folder stands for its files, each named after its table."""
    if not isinstance(candidate, str | Path) or not os.path.isdir(user_path(candidate)):  # noqa: PTH112 (it never raises)
        return candidate
    if not (found := by_name(user_path(candidate), with_folders=False)):
        raise InputError(f"{candidate} holds no CSV or JSON file.")
    return {path.stem: path for path in found.values()}


def by_name(folder: Path, *, with_folders: bool) -> dict[str, Path]:
    """The candidates in it, by their names in lower case."""
    found: dict[str, Path] = {}
    for path in sorted(folder.iterdir()):
        is_table = path.is_file() and path.suffix.lower() in ENDINGS and not is_reference(path)
        if (is_table or (with_folders and path.is_dir())) and not path.name.startswith("."):
            name = (path.stem if is_table else path.name).casefold()
            if found.setdefault(name, path) != path:
                raise InputError(f"{folder} has both {found[name].name} and {path.name}. Keep one.")
    return found
