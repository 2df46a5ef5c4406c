"""What a proof of a repair must show, and the list of all proofs.

A proof is a function that gets some numbers from rparity, beside a call of `proof()` under the same
name in plain R. It asserts nothing itself, so every proof is held to the same standard.
"""

import functools
import importlib
import tempfile
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np
from support import ROOT, emitted, rscript

import rparity as rp

FOLDER = Path(__file__).parent

Check = Literal["invariance", "consistency", "optimum", "error rate"]
Reach = Literal["estimates", "inference"]


@dataclass(frozen=True)
class Proof:
    """R fails the `check`, and the repair of this `name` passes it.

    `numbers(repair)` asks rparity. Under "invariance" and "consistency" it also takes `twin=True`,
    for the same numbers from an equivalent input or from other output. Numbers are equal within
    `rtol`. A repair that `reaches` only "inference" leaves estimates and predictions as R has them.
    """

    name: str
    check: Check
    reaches: Reach
    numbers: Callable
    rtol: float

    @property
    def area(self):
        return self.numbers.__module__.rpartition(".")[2]

    def __str__(self):
        return f"{self.area}-{self.numbers.__name__}"

    def plain(self, part):
        """A part of what plain R found. It is None where R gave no answer."""
        return _plain(self.area).get(f"{self.numbers.__name__}/{part}")

    def asked(self, repair, **options):
        """rparity's numbers, or None for an error, and the names of the repairs warned of."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            try:
                found = np.asarray(self.numbers(repair, **options), float).ravel(order="F")
            except (rp.RError, rp.InputError):
                if repair:
                    raise
                found = None
        return found, {name for each in caught for name in getattr(each.message, "repairs", ())}

    def same(self, one, other, slack=1):
        if one is None or other is None or one.shape != other.shape:
            return one is other
        return np.allclose(one, other, rtol=self.rtol * slack, atol=0, equal_nan=True)


_PROOFS = []


def proves(name: str, check: Check, *, reaches: Reach, rtol=1e-6):
    """A looser `rtol` than one part in 1,000 could not tell a wrong number from a right one."""
    assert rtol <= 1e-3

    def register(numbers):
        _PROOFS.append(Proof(name, check, reaches, numbers, rtol))
        return numbers

    return register


@functools.cache
def all_proofs():
    """Those of each `<area>.py` that has an `<area>.R` beside it."""
    for path in sorted(FOLDER.glob("*.R")):
        if path.stem != "proof":
            importlib.import_module(f"repairs.{path.stem}")
    return tuple(_PROOFS)


@functools.cache
def _plain(area):
    with tempfile.TemporaryDirectory() as folder:
        parts = (ROOT / "tests/support/emit.R", FOLDER / "proof.R", FOLDER / f"{area}.R")
        script = Path(folder, "proofs.R")
        script.write_text("\n".join(part.read_text("utf-8") for part in parts), "utf-8")
        return emitted(rscript(script, cwd=folder))
