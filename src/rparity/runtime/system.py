"""All that differs between operating systems. Only Linux has been tested.

The worker imports this file too, so it uses the standard library alone.
"""

import functools
import importlib
import os
import platform
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

# macOS has C.UTF-8 only from version 15, and an old glibc has none.
UTF8_LOCALES = ("C.UTF-8", "en_US.UTF-8", "UTF-8")
# conda-forge's R calls it by this path as it loads utils.
WHICH = Path("/usr/bin/which")

_PLATFORMS = {
    ("linux", "x86_64"): "linux-64",
    ("linux", "aarch64"): "linux-aarch64",
    ("darwin", "x86_64"): "osx-64",
    ("darwin", "arm64"): "osx-arm64",
    ("win32", "AMD64"): "win-64",
}
# Anything else could change a number or load foreign code: R_*, PYTHON*, LD_*, LC_*, TZ, ...
_INHERITED = ("HOME", "USER", "OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")
_ON_POSIX = ("LOCPATH", "LOCALE_ARCHIVE")
_ON_WINDOWS = ("SYSTEMROOT", "WINDIR", "USERPROFILE", "COMSPEC", "PATHEXT", "TEMP", "TMP")
_WINDOWS_PROGRAMS = ("", "lib/R/bin/x64", "lib/R/bin", "Library/bin", "Library/usr/bin", "Scripts")
_NEW_PROCESS_GROUP, _NO_WINDOW, _SYNCHRONIZE = 0x200, 0x8000000, 0x100000


class System(NamedTuple):
    """`name` is `sys.platform`, and `machine` is `platform.machine()`."""

    name: str
    machine: str
    is_musl: bool = False

    @property
    def is_windows(self) -> bool:
        return self.name == "win32"

    @property
    def platform(self) -> str | None:
        """conda's name for it, if conda-forge has an R for it."""
        return None if self.is_musl else _PLATFORMS.get((self.name, self.machine))

    def __str__(self) -> str:
        return self.platform or f"{self.name} on {self.machine}" + " with musl" * self.is_musl

    def python_in(self, prefix: Path) -> Path:
        if not self.is_windows:
            return prefix / "bin/python"
        of_venv = prefix / "Scripts/python.exe"
        return of_venv if of_venv.exists() else prefix / "python.exe"

    def prefix_of(self, python: Path) -> Path:
        is_at_top = self.is_windows and python.parent.name != "Scripts"
        return python.parent if is_at_top else python.parents[1]

    def rscript_in(self, r_home: Path) -> Path:
        return r_home / "bin" / ("Rscript.exe" if self.is_windows else "Rscript")

    def can_hold_r(self, folder: Path) -> bool:
        """Elsewhere R is started by shell scripts that do not quote its path."""
        return self.is_windows or not any(map(str.isspace, str(folder)))

    def as_others_see(self, folder: Path) -> Path:
        """The Microsoft Store's Python makes folders of AppData elsewhere, for itself alone."""
        if not self.is_windows:
            return folder
        with suppress(OSError):  # The installer tells of that.
            folder.mkdir(parents=True, exist_ok=True)
        return folder.resolve()

    def variables(self, prefix: Path, given: Mapping[str, str], path: str = "") -> dict[str, str]:
        """What R needs of the system and of the `given` variables. `path` replaces the system's."""
        kept = _INHERITED + (_ON_WINDOWS if self.is_windows else _ON_POSIX)
        found = {name: given[name] for name in kept if name in given}
        if not self.is_windows:
            return found | {
                "PATH": f"{prefix / 'bin'}:{path or '/bin:/usr/bin'}",
                "LC_ALL": _first_locale(UTF8_LOCALES),
            }
        root = given.get("SYSTEMROOT", r"C:\Windows")
        own = [str(prefix / folder) for folder in _WINDOWS_PROGRAMS]
        # The wheel's compiled mode was linked with another build of R.
        return found | {
            "PATH": ";".join([*own, path or rf"{root}\System32;{root}"]),
            "RPY2_CFFI_MODE": "ABI",
        }

    def lacks_which(self) -> bool:
        return not self.is_windows and not WHICH.exists()

    def temporary_root(self) -> str:
        """R stops at a space in its temporary folder. On Windows it takes the short name."""
        usual = tempfile.gettempdir()
        return usual if self.can_hold_r(Path(usual)) else "/tmp"

    def apart_from_terminal(self) -> dict[str, Any]:
        """Arguments of `Popen` by which a terminal's Ctrl-C reaches the caller alone."""
        if self.is_windows:
            return {"creationflags": _NEW_PROCESS_GROUP | _NO_WINDOW}
        return {"start_new_session": True}

    def widen(self, pipe: int) -> None:
        """A wider pipe moves a large frame in fewer steps."""
        if self.name == "linux":
            fcntl = importlib.import_module("fcntl")
            with suppress(OSError):
                fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 2**20)

    def wait_for_end(self, parent: int) -> None:
        """Of this process's `parent`. Polling a pipe will not do: on macOS that works only once."""
        if self.is_windows:
            windows = importlib.import_module("_winapi")
            handle = windows.OpenProcess(_SYNCHRONIZE, False, parent)
            windows.WaitForSingleObject(handle, windows.INFINITE)
        while not self.is_windows and os.getppid() == parent:
            time.sleep(0.25)


@functools.cache
def _first_locale(names: tuple[str, ...]) -> str:
    """By newlocale, since setlocale would change this process for all its threads."""
    import ctypes

    new_locale = ctypes.CDLL(None).newlocale
    new_locale.restype = ctypes.c_void_p
    # The two lowest bits take in LC_CTYPE, both in glibc and on macOS.
    return next((name for name in names if new_locale(3, name.encode(), None)), "C")


_IS_MUSL = sys.platform == "linux" and platform.libc_ver()[0] != "glibc"
HERE = System(sys.platform, platform.machine(), _IS_MUSL)
