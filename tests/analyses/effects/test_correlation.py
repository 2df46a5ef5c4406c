"""Correlations, LOWESS, sums of squares and effect sizes against correlation.R, to 1e-10."""

import pytest
from support import assert_close, data, oracle, quietly

import rparity as rp

TEST = ["estimate", "statistic", "df", "p_value", "conf_low", "conf_high"]
KINDS = ["zero_order", "partial", "semipartial"]


def r(key):
    return oracle("correlation")[key]


def cars_fit():
    return rp.lm("mpg ~ wt * factor(am) + hp", data("mtcars"))


def weighted_fit():
    """Its weights are counts, zero among them, so R can repeat the rows instead."""
    cars = data("mtcars").assign(count=lambda frame: frame["carb"] - 1)
    return rp.lm("mpg ~ wt + hp + offset(drat)", cars, weights="count")


@pytest.mark.parametrize("rows", ["pairwise", "complete"])
def test_pearson(rows):
    columns = ["Ozone", "Solar.R", "Wind"]
    table = rp.correlations(data("airquality"), columns, complete=rows == "complete", level=0.9)
    assert table["variable"].tolist() == ["Ozone", "Ozone", "Solar.R"]
    assert table["other"].tolist() == ["Solar.R", "Wind", "Wind"]
    assert_close(table[TEST], r(rows), atol=0)


def test_each_pair_given_all_other_columns():
    assert_close(rp.correlations(data("swiss"), partial=True)["estimate"], r("network"))


def test_numeric_and_categorical_controls():
    air = data("airquality").astype({"Month": "category"})
    table = rp.correlations(air, ["Ozone", "Wind"], given=["Temp", "Month"])
    columns = ["n", "estimate", "statistic", "p_value", "df", "conf_low", "conf_high"]
    assert_close(table[[*columns, "zero_order", "semipartial"]], r("given"), atol=0)


def test_correlations_of_a_fit():
    fit = rp.lm("Ozone ~ Wind * Temp + factor(Month)", data("airquality"))
    assert_close(rp.partial_correlations(fit)[KINDS], r("fit"))
    assert_close(rp.partial_correlations(weighted_fit())[KINDS], r("weighted fit"))


def test_lowess():
    air = data("airquality")
    smooth = rp.lowess("Ozone ~ Wind", air)
    assert_close(smooth.curve(), r("curve"))
    assert_close(smooth.curve(at=[5, 10.5])["estimate"], r("at"))
    points = smooth.augment()
    assert points["observed"].equals(air["Ozone"].astype(float))
    along = points.dropna().sort_values("predictor").drop_duplicates("predictor")
    assert_close(along[["predictor", "fitted"]], r("curve"))
    narrow = rp.lowess("Ozone ~ log(Wind)", air, f=0.4, iter=1)
    assert_close(narrow.curve()["estimate"], r("options"))


def test_lowess_keeps_both_values_of_a_binary_outcome():
    smooth = rp.lowess("am ~ wt", data("mtcars"))
    assert "Robustness iterations: 0" in str(smooth)
    assert_close(smooth.curve()["estimate"], r("binary"))
    assert_close(rp.lowess("am ~ wt", data("mtcars"), iter=3).curve()["estimate"], r("binary raw"))


def test_sums_of_squares():
    table = rp.sums_of_squares(cars_fit())
    assert table["df"].tolist() == [4, 27, 31]
    assert_close(table["sum_sq"], r("sums"))
    assert_close(rp.sums_of_squares(weighted_fit())["sum_sq"], r("weighted sums"))


@pytest.mark.parametrize("number", [1, 2, 3])
def test_eta_squared(number):
    with quietly():
        table = rp.effect_sizes(cars_fit(), type=number)
    assert table["term"].tolist() == ["wt", "factor(am)", "hp", "wt:factor(am)"]
    assert_close(table[["eta_squared", "partial_eta_squared"]], r(f"type {number}"))


def test_f_squared_and_the_gap_to_adjusted_r_squared():
    assert_close(rp.effect_sizes(cars_fit()).loc[[2], "f_squared"], r("f squared of hp"))
    assert_close(cars_fit().glance()[["f_squared", "r_squared_gap"]], r("glance"))
