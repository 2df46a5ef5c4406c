"""Training and test rows."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, Seed, checked
from rparity.data.source import Frame, to_pandas
from rparity.errors import DataError
from rparity.results import Computation
from rparity.results.result import remember
from rparity.runtime.jobs import run
from rparity.script import Script, rcode


class Split(NamedTuple):
    """Training and test rows, on the data's index. The R code of each gives their positions."""

    train: pd.DataFrame
    test: pd.DataFrame


@checked
def train_test_split(data: Frame, fraction: Proportion, *, seed: Seed = 42) -> Split:
    """Split the rows at random into a training set and a test set, as R would.

    The training rows come in the order in which they were sampled, and the test rows in the data's
    order. R rounds the size down, so 0.7 of 90 rows is 62: in floating point the product is just
    under 63.

    Args:
        data: A pandas, polars or Arrow table.
        fraction: The proportion of the rows that is used for training.
        seed: The seed of R's random number generator, for the split.

    Returns:
        A `Split`: the pandas tables `train` and `test`, which keep the data's index.

    In R:
        `set.seed(seed); sample(1:n, fraction * n)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> train, test = rp.train_test_split(cars, 0.75, seed=1)
        >>> len(train), len(test)
        (24, 8)
    """
    frame = to_pandas(data)
    n = len(frame)
    if not 0 < int(fraction * n) < n:
        raise DataError(f"A fraction of {fraction} of {n} rows leaves one of the parts empty.")
    draw = f"train <- sample.int({n}, {rcode.literal(fraction)} * {n})"
    script = Script(rcode.call("set.seed", seed), draw, call=draw)
    drawn = run(script, "train").value - 1
    rest = np.delete(np.arange(n), drawn)
    return Split(
        remember(frame.take(drawn), Computation(script, "train")),
        remember(frame.take(rest), Computation(script, f"seq_len({n})[-train]")),
    )
