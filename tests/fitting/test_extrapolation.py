"""Predictions beyond the data are marked."""

import pandas as pd
import pytest
from support import data, quietly

import rparity as rp


def marks(fit, **columns):
    return fit.predict(pd.DataFrame(columns))["extrapolated"].tolist()


@pytest.mark.parametrize("formula", ["mpg ~ wt + hp", "mpg ~ .", "mpg ~ poly(wt, 2) * log(hp)"])
def test_any_predictor_beyond_its_range_marks_the_row(formula):
    fit = rp.lm(formula, data("mtcars")[["mpg", "wt", "hp"]])
    found = marks(fit, wt=[1.513, 5.424, 1.5, 3, None], hp=[52, 335, 100, 336, 100])
    assert found == [False, False, True, True, pd.NA]


def test_the_range_is_that_of_the_rows_that_count():
    frame = pd.DataFrame({"x": [0, 1, 2, 3, 9], "y": [None, 1, 3, 2, 5], "w": [1, 1, 1, 1, 0]})
    fit = rp.lm("y ~ x", frame, weights="w")
    assert marks(fit, x=[0.5, 2, 4]) == [True, False, True]
    assert fit.predict()["extrapolated"].tolist() == [pd.NA, False, False, False, True]


def test_only_numbers_with_a_coefficient_have_a_range():
    cars = data("mtcars")[["mpg", "wt", "qsec", "am"]].astype({"am": bool})
    fit = rp.lm("mpg ~ . - qsec + offset(qsec)", cars)
    assert marks(fit, wt=[3], qsec=[99], am=[True]) == [False]


def test_times_have_a_range():
    frame = pd.DataFrame({"day": pd.date_range("2020-01-01", periods=4), "y": [1, 3, 2, 5]})
    days = pd.to_datetime(["2020-01-02", "2020-02-01"])
    assert marks(rp.lm("y ~ day", frame), day=days) == [False, True]


@pytest.mark.parametrize("model", [rp.lm, rp.rq, rp.glmnet, rp.hurdle], ids=lambda f: f.__name__)
def test_a_ratio_can_leave_its_range_while_its_columns_keep_theirs(model):
    cars = data("mtcars").assign(extra=lambda frame: frame["carb"] - 1)
    new = pd.DataFrame({"hp": [150, 330], "wt": [3, 1.6], "qsec": 18})
    with quietly():
        marked = model("extra ~ I(hp / wt) + qsec", cars).predict(new)["extrapolated"]
    assert marked.tolist() == (marked.index == 1).tolist()
