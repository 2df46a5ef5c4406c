"""Which Python and R a worker runs, and the environment that keeps the caller's own R out."""

import os
import shutil
from pathlib import Path

from rparity.base import settings
from rparity.base.paths import user_path
from rparity.base.resources import R_SCRIPTS
from rparity.errors import SetupError
from rparity.runtime import lock, pins
from rparity.runtime.system import HERE

# Another runtime may need these to find its R and its packages.
_OF_OTHERS = ("R_HOME", "R_LIBS", "R_LIBS_USER", "R_LIBS_SITE", "LD_LIBRARY_PATH")


class Runtime:
    """A Python that has rpy2 and an R, and perhaps a `library` of added packages."""

    def __init__(self, python: Path, private: bool, library: Path | None = None) -> None:
        self.library = library
        self.python = python
        self.private = private
        self.prefix = HERE.prefix_of(python)
        self.r_home = self.prefix / "lib" / "R"
        self.rscript = HERE.rscript_in(self.r_home)
        self.done_marker = self.prefix / ".rparity-complete"
        self.lock_file = Path(f"{self.prefix}.lock")
        self.downloads = Path(f"{self.prefix}.downloads")

    @property
    def added_list(self) -> Path:
        """The file that lists the packages added to it. They are in that file's folder."""
        folder = settings.packages_folder() or self.prefix.parent
        return folder / f"{self.prefix.name}.added" / "packages.txt"

    def seeing(self, library: Path | None) -> "Runtime":
        return Runtime(self.python, self.private, library)

    @property
    def installed(self) -> bool:
        return self.python.exists() and (not self.private or self.done_marker.exists())

    def clear_unfinished(self) -> None:
        """Remove what an installer of the private runtime left. The caller holds `lock_file`."""
        assert self.private
        shutil.rmtree(self.downloads, ignore_errors=True)
        if not self.installed:
            shutil.rmtree(self.prefix, ignore_errors=True)

    def environment(self) -> dict[str, str]:
        """The variables under which this runtime's R gives the same numbers for everyone."""
        path = "" if self.private else os.environ.get("PATH", "")
        variables = HERE.variables(self.prefix, os.environ, path) | {
            "TZ": "UTC",
            "LANGUAGE": "en",  # Else Windows gives R the system's, from the first message on.
            "OPENBLAS_NUM_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            "MKL_NUM_THREADS": "1",
            "R_ENVIRON_USER": os.devnull,
            "R_PROFILE_USER": os.devnull,
        }
        if self.private:
            variables["R_LIBS_USER"] = "NULL"
            variables |= {"R_LIBS": str(self.library)} if self.library else {}
        else:
            variables |= {name: os.environ[name] for name in _OF_OTHERS if name in os.environ}
        if self.private or (self.prefix / "conda-meta").is_dir():
            variables["R_HOME"] = str(self.r_home)
            if HERE.lacks_which():
                variables["R_TESTS"] = str(R_SCRIPTS / "runtime/which.R")
        return variables


def private_runtime() -> Runtime:
    prefix = HERE.as_others_see(settings.home()) / f"r-{pins.R_VERSION}-{lock.fingerprint()}"
    return Runtime(HERE.python_in(prefix), private=True)


def locate() -> Runtime:
    """The runtime in force. The private one may not be installed yet."""
    chosen = settings.other_runtime()
    if chosen is None:
        return private_runtime()
    path = user_path(chosen)
    python = shutil.which(HERE.python_in(path) if path.is_dir() else path)
    if python is None:
        raise SetupError(
            f"RPARITY_RUNTIME is {chosen!r}, which is not a Python. Name a Python that has rpy2 "
            "and an R (or its environment's folder), or unset it to use the private R."
        )
    return Runtime(Path(python).absolute(), private=False)
