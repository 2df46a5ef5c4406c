"""Where a library's answers come from: a folder of files, or a function."""

import runpy
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from rparity.base.paths import user_path
from rparity.errors import InputError, listing, warn
from rparity.parity.compare.folders import by_name
from rparity.parity.suite.cases import Case, cases

Adapter = Callable[[Case], Any]


def adapter_of(answers: str | Path | Adapter) -> Adapter:
    if callable(answers):
        return answers
    if (path := user_path(answers)).is_dir():
        return _from_folder(path)
    if path.suffix != ".py" or not path.is_file():
        raise InputError(f"{path} is neither a folder of answers nor an adapter's .py file.")
    sys.path.insert(0, str(path.parent))  # As when Python runs it.
    try:
        function: Adapter | None = runpy.run_path(str(path)).get("answer")
    except (Exception, SystemExit) as error:
        raise InputError(f"{path} stopped with {type(error).__name__}: {error}") from error
    finally:
        sys.path.remove(str(path.parent))
    if not callable(function):
        raise InputError(f"{path} defines no function answer(case).")
    return function


def _from_folder(folder: Path) -> Adapter:
    """An answer is `<case>.csv` or `<case>/answer.csv`, or the same in JSON."""
    files, names = by_name(folder, with_folders=False), {case.name for case in cases()}
    if strays := sorted(path.name for name, path in files.items() if name not in names):
        warn([f"No case is named as {listing(strays)}. Such a file is not scored, so rename it."])

    def answer(case: Case) -> Path | None:
        own = folder / case.name
        inside = by_name(own, with_folders=False).get("answer") if own.is_dir() else None
        if inside and case.name in files:
            raise InputError(f"There are two answers: {files[case.name]} and {inside}.")
        return inside or files.get(case.name)

    return answer
