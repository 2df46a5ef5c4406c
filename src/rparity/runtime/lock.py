"""The exact conda packages of the runtime, one a line: `name=version=build subdir ext sha256`."""

import hashlib
from pathlib import Path
from typing import NamedTuple

from rparity.runtime import pins
from rparity.runtime.system import HERE

LINUX_LOCK = Path(__file__).with_name("linux-64.lock")


class Locked(NamedTuple):
    name: str
    version: str
    build: str
    subdir: str
    extension: str
    sha256: str

    @property
    def file_name(self) -> str:
        return f"{self.name}-{self.version}-{self.build}.{self.extension}"

    def line(self) -> str:
        return f"{'='.join(self[:3])} {' '.join(self[3:])}"


def has_lock() -> bool:
    """Other platforms solve the top-level pins at first use."""
    return HERE.platform == "linux-64"


def read_lock() -> list[Locked]:
    lines = LINUX_LOCK.read_text(encoding="utf-8").splitlines()
    return [Locked(*line.replace("=", " ").split()) for line in lines]


def fingerprint() -> str:
    """Names the runtime's folder, so that other pins never reuse it."""
    solved = (HERE, pins.CONDA, pins.ELSEWHERE, pins.CONSTRAINTS, pins.SOLVED_AS_OF.isoformat())
    conda = LINUX_LOCK.read_bytes() if has_lock() else repr(solved).encode()
    return hashlib.sha256(conda + repr(pins.CRAN).encode()).hexdigest()[:12]
