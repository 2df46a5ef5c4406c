"""Probabilities that differ only by rounding are tied, with a warning where that matters."""

import itertools

import numpy as np
import pandas as pd
import pytest
from support import assert_close, repairing

import rparity as rp

pytestmark = pytest.mark.filterwarnings("error::rparity.RWarning")

ROWS = pd.DataFrame(itertools.product(range(6), repeat=2), columns=["a", "b"])
TOTAL = ROWS["a"] + ROWS["b"]
MIXED = (TOTAL + 2 * (np.arange(36) % 4) > 9).astype(int)


def rounded_and_exact(outcome):
    """Equal sums of tenths round apart, in the same way on every processor."""
    rows = ROWS.assign(y=outcome)
    totals = ("I(20 + a / 10 + b / 10 - 20)", "I(a + b)")
    return (rp.glm(f"y ~ {total}", rows, family="binomial") for total in totals)


def test_ties_within_a_class_change_no_area():
    rounded, exact = rounded_and_exact(TOTAL.isin([3, 6, 8, 9, 10]).astype(int))
    assert len(rp.roc(rounded, repair=False).curve()) > TOTAL.nunique() + 1
    assert len(rp.roc(rounded).curve()) == TOTAL.nunique() + 1
    assert_close(rp.roc(rounded).auc(), rp.roc(exact).auc())
    assert_close(rp.roc(rounded).auc(), rp.roc(rounded, repair=False).auc())


def test_ties_between_the_classes_warn_only_where_a_number_changes():
    rounded, exact = rounded_and_exact(MIXED)
    assert_close(rp.brier_score(rounded), rp.brier_score(exact))
    assert rp.confusion_matrix(rounded).counts().equals(rp.confusion_matrix(exact).counts())
    with repairing("equal rows"):
        assert_close(rp.roc(rounded).auc(), rp.roc(exact).auc())
    with repairing("equal rows"):
        groups = rp.calibration(rounded, groups="distinct").groups()
    assert groups["n"].tolist() == TOTAL.value_counts().sort_index().tolist()
