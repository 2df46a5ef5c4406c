"""Every family that statsmodels has, at 100,000 rows, each with its table of tests."""

import inspect
import warnings

from harness import OURS, race
from peers import PEER_FITS, with_categories
from workloads import MODELS, sample

import rparity as rp

ROWS = 100_000


def _race(name):
    function, model = getattr(rp, name), MODELS[name]
    options = {"fast": True} if "fast" in inspect.signature(function).parameters else {}
    contenders = {
        OURS: lambda d: function(model.formula(), d, **model.arguments, **options).coefficients(),
        "statsmodels": lambda d: PEER_FITS[name](d).conf_int(),
    }
    for contender in contenders.values():
        contender(sample(0, 2000))

    def prepare(seed):
        # With a round number of rows, a quantile's solution is seldom unique.
        return with_categories(sample([5, seed], ROWS).iloc[3:])

    work = f"`{name}`{', fast=True' * bool(options)}, {ROWS:,} rows"
    return race(work, contenders, {"statsmodels": 1}, prepare=prepare, rounds=3, warm_up=False)


def figures():
    warnings.filterwarnings("ignore", module="statsmodels")
    # The suites `mixed` and `survival` have the others.
    for name in sorted(PEER_FITS.keys() - {"lmer", "coxph"}):
        yield from _race(name)
