"""A path as a user spelled it, wherever that was, and the hash of the file that is there."""

import hashlib
import os
from pathlib import Path

from rparity.errors import InputError


def user_path(spelled: str | Path, start: Path = Path()) -> Path:
    """`~` is the home folder, and a relative path is taken from `start`."""
    if "\0" in str(spelled):
        raise InputError(f"{str(spelled)!r} cannot be a path: it has a NUL character.")
    # Path.expanduser raises for a name such as `~draft.csv`, which is no user's home.
    return start / os.path.expanduser(spelled)  # noqa: PTH111


def sha256_of(path: Path) -> str | None:
    """None where there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
