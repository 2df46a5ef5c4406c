"""The environment variables that rparity reads. Each is read when it is needed."""

import math
import os
from pathlib import Path

from rparity.base.paths import user_path
from rparity.errors import SetupError


def home() -> Path:
    """The folder that holds the private R and downloaded data."""
    if chosen := os.environ.get("RPARITY_HOME"):
        return user_path(chosen).absolute()
    import platformdirs

    return platformdirs.user_cache_path("rparity")


def packages_folder() -> Path | None:
    """A folder for the added R packages, in place of the one that holds the private R."""
    chosen = os.environ.get("RPARITY_PACKAGES")
    return user_path(chosen).absolute() if chosen else None


def other_runtime() -> str | None:
    """A Python with rpy2 and an R of its own, to use in place of the private one."""
    return os.environ.get("RPARITY_RUNTIME") or None


def channel() -> str:
    """The conda channel that R comes from: a name, a mirror's address or a file:// folder."""
    return os.environ.get("RPARITY_CHANNEL") or "conda-forge"


def cran_mirror() -> str:
    """A CRAN mirror's address; empty for R's own choice."""
    return os.environ.get("RPARITY_CRAN", "")


def data_folder() -> Path | None:
    """A folder that already holds the files of the named data sets."""
    chosen = os.environ.get("RPARITY_DATA")
    return user_path(chosen) if chosen else None


def cache_bytes() -> int:
    """How much each worker may keep of earlier fits; 0 replays everything."""
    return int(_number("RPARITY_CACHE_MB", default=512, least=0) * 2**20)


def most_workers() -> int:
    """How many R processes may run at once."""
    return int(_number("RPARITY_WORKERS", default=os.cpu_count() or 1, least=1))


def timeout() -> float | None:
    """Seconds that one job in R may take, if limited."""
    return _number("RPARITY_TIMEOUT", default=0, least=0) or None


def _number(name: str, *, default: float, least: float) -> float:
    text = os.environ.get(name)
    if not text:
        return default
    try:
        value = float(text)
    except ValueError:
        value = math.nan
    if not least <= value < math.inf:
        raise SetupError(f"{name} is {text!r}; set it to a number of at least {least}.")
    return value
