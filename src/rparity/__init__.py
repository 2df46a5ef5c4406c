"""R's own regression results in Python, with no R to install."""

# ruff: noqa: F401, F403
from rparity import datasets
from rparity._staging.classifiers import *
from rparity._staging.diagnostics import *
from rparity._staging.effects import *
from rparity._staging.files import *
from rparity._staging.likelihood import *
from rparity._staging.parity import *
from rparity._staging.penalized import *
from rparity._staging.report import *
from rparity._staging.robust import *
from rparity.analyses.anova import anova, drop1
from rparity.analyses.confusion import Confusion, confusion_matrix
from rparity.analyses.roc import Roc, roc
from rparity.analyses.selection import Elimination, aic_table, backward
from rparity.analyses.split import Split, train_test_split
from rparity.errors import (
    DataError,
    FormulaError,
    InputError,
    RequestError,
    RError,
    RparityError,
    RTimeoutError,
    RWarning,
    SetupError,
    WorkerError,
)
from rparity.fit import Fit
from rparity.many import ManyFits, Model, fit_many
from rparity.models.glm import GlmFit, glm
from rparity.models.lm import LmFit, lm
from rparity.provenance import VERSION, Provenance
from rparity.results import Result, export, r_code
from rparity.runtime.stopping import time_limit

__version__ = VERSION

__all__ = list(
    filter(lambda name: name == "datasets" or callable(globals()[name]), sorted(globals()))
)
