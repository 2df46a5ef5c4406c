"""What the contract suite runs on. A module here may define `MODELS` and `ANALYSES`.

`MODELS` is a list of `Model`. `ANALYSES` maps the name of a public function to a function of no
arguments that calls it and returns a result, a table or a list of them.
"""

import importlib
import pkgutil
from typing import NamedTuple

from support import data

import rparity as rp
from rparity.requests import catalog
from rparity.requests.catalog import Signature


class Model(NamedTuple):
    """`formula` must have a numeric predictor `gappy`, which `smaller` leaves out."""

    function: str
    dataset: str
    formula: str
    gappy: str
    smaller: str
    arguments: dict = {}  # noqa: RUF012

    def frame(self):
        """The data, with a gap in the third row and a label that repeats."""
        frame = data(self.dataset)
        frame.index = ["first", "first", *(f"row {at}" for at in range(2, len(frame)))]
        frame[self.gappy] = frame[self.gappy].astype(float).mask(frame.index == "row 2")
        return frame

    def fit(self, frame=None):
        frame = self.frame() if frame is None else frame
        return getattr(rp, self.function)(self.formula, frame, **self.arguments)

    def __str__(self):
        return "-".join(map(str, [self.function, *self.arguments.values()]))


def _collect(name):
    for module in pkgutil.iter_modules(__path__):
        yield getattr(importlib.import_module(f"{__name__}.{module.name}"), name, {})


def models():
    return [model for found in _collect("MODELS") for model in found]


def analyses():
    return [pair for found in _collect("ANALYSES") for pair in found.items()]


def of_a_formula():
    """The names of the models that `MODELS` must have. The others are among the `ANALYSES`."""
    return {name for name, f in catalog.models().items() if "formula" in Signature.of(f).parameters}
