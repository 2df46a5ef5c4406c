"""Areas under the ROC curve."""

import itertools

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


@proves("rounding-ties", "invariance", reaches="inference")
def equal_sums_that_round_apart(repair, twin=False):
    """Sums of tenths round alike on every processor, which the columns of poly() do not."""
    rows = pd.DataFrame(itertools.product(range(6), repeat=2), columns=["a", "b"])
    rows["y"] = (rows["a"] + rows["b"] + 2 * (np.arange(36) % 4) > 9).astype(int)
    total = "I(a + b)" if twin else "I(20 + a / 10 + b / 10 - 20)"
    return rp.roc(rp.glm(f"y ~ {total}", rows, family="binomial", repair=repair)).auc()["estimate"]


@proves("cv-auc-ties", "error rate", reaches="inference")
def interval_of_a_binary_predictor(repair):
    fit = rp.glm("low ~ ui", data("MASS::birthwt"), family="binomial", repair=repair)
    return rp.cv_auc(fit, nfolds=2, repeats=1).auc()["std_error"]
