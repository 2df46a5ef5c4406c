"""The references that ship with rparity, each beside the request that it was recorded from."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from rparity.base.resources import REFERENCE_OUTPUTS
from rparity.errors import RparityError, muted
from rparity.parity.record.drift import check_reference
from rparity.parity.verify.documented import Check
from rparity.runtime.pool import POOL

SECTION = "snapshots"
FOLDER = REFERENCE_OUTPUTS / SECTION


def requests() -> list[Path]:
    return sorted(FOLDER.glob("*.yaml"))


@contextmanager
def on_recorded_kernels() -> Iterator[None]:
    """OpenBLAS has routines for each processor, and numerical derivatives magnify their last bits.

    Haswell's run on any x86 processor with AVX2.
    """
    from unittest import mock  # It loads asyncio, for which no other command should wait.

    features = np.show_config(mode="dicts")["SIMD Extensions"]
    can_run = {"AVX2", "X86_V3"} & {*features["baseline"], *features.get("found", ())}
    with mock.patch.dict(os.environ, {"OPENBLAS_CORETYPE": "Haswell"} if can_run else {}):
        POOL.close()
        try:
            yield
        finally:
            POOL.close()


@on_recorded_kernels()
def verify() -> list[Check]:
    """A check for each table. Its value is the fewest digits that agree."""
    checks = [check for request in requests() for check in _verify(request)]
    return checks or [Check(SECTION, "", "", None, "not_run", f"{FOLDER} holds no request")]


def _verify(request: Path) -> list[Check]:
    prefix = f"{SECTION}.{request.stem}"
    try:
        with muted():
            drift = check_reference(request, request.with_suffix(".json"))
    except RparityError as error:
        return [Check(prefix, "", "", None, "not_run", f"{type(error).__name__}: {error}")]
    return [
        Check(f"{prefix}.{name}", "", "", digits, "fail" if problem else "pass", problem)
        for name, problem, digits in drift.findings
    ]
