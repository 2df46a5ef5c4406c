"""R's own regression results in Python, with no R to install."""

from rparity import datasets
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
from rparity.models.glm import GlmFit, glm
from rparity.models.lm import LmFit, lm
from rparity.provenance import VERSION, Provenance
from rparity.results import Result, export, r_code
from rparity.runtime.jobs import time_limit

__version__ = VERSION

__all__ = [
    "Confusion",
    "DataError",
    "Elimination",
    "Fit",
    "FormulaError",
    "GlmFit",
    "InputError",
    "LmFit",
    "Provenance",
    "RError",
    "RTimeoutError",
    "RWarning",
    "RequestError",
    "Result",
    "Roc",
    "RparityError",
    "SetupError",
    "Split",
    "WorkerError",
    "aic_table",
    "anova",
    "backward",
    "confusion_matrix",
    "datasets",
    "drop1",
    "export",
    "glm",
    "lm",
    "r_code",
    "roc",
    "time_limit",
    "train_test_split",
]
