"""A fit has its own copy of the data, and many fits of one frame have one copy between them."""

import gc
import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal
from support import assert_close, data

import rparity as rp

ROWS = 40_000
COLUMN_BYTES = 8 * ROWS


@pytest.fixture(scope="module")
def wide():
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(ROWS, 20))).add_prefix("x")
    frame["g"] = pd.Categorical(random.choice(list("abc"), ROWS))
    frame["note"] = pd.Series(random.choice(["yes", "no"], ROWS), dtype=object)
    frame["n"] = pd.array(random.integers(0, 9, ROWS), dtype="Int64")
    return frame


@pytest.mark.parametrize("kind", ["pandas", "polars", "filtered"])
def test_further_fits_of_a_frame_hold_no_further_column(wide, kind):
    table = pl.from_pandas(wide) if kind == "polars" else wide

    def fit():
        return rp.lm("x0 ~ x1 + g", wide[wide["x2"] > -2] if kind == "filtered" else table)

    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0] + pa.total_allocated_bytes()

    fits = [fit()]
    tracemalloc.start()
    try:
        before = held()
        fits += [fit() for _ in range(7)]
        assert held() - before < COLUMN_BYTES
    finally:
        tracemalloc.stop()


def test_a_pickle_of_eight_fits_holds_each_used_column_once(wide):
    fits = [rp.lm(f"x0 ~ x{at}", wide) for at in range(1, 9)]
    assert 9 * COLUMN_BYTES < len(pickle.dumps(fits)) < 10 * COLUMN_BYTES


@pytest.mark.parametrize("kind", ["numpy", "masked", "arrow", "polars"])
def test_a_change_to_the_array_behind_a_frame_does_not_reach_the_fit(kind):
    cars = data("mtcars")
    arrays = {name: cars[name].to_numpy(float, copy=True) for name in ("mpg", "wt", "hp", "am")}
    labels = np.arange(100, 132)
    wrap = {
        "masked": lambda values: pd.arrays.FloatingArray(values, np.zeros(32, bool)),
        "arrow": lambda values: pd.arrays.ArrowExtensionArray(pa.array(values)),
    }.get(kind, lambda values: values)
    columns = {name: wrap(values) for name, values in arrays.items()}
    frame = pd.DataFrame(columns, index=pd.Index(labels, copy=False), copy=False)
    frame = pl.DataFrame(arrays) if kind == "polars" else frame
    fit = rp.lm("mpg ~ wt", frame)
    many = rp.fit_many(rp.Model(rp.lm, "mpg ~ hp"), frame, by="am")
    rows, by_group = fit.augment().copy(deep=True), many.glance()
    rows.index = rows.index.copy(deep=True)
    for values in (*arrays.values(), labels):
        values[:] = values[::-1] * 2
    # coef(lm(mpg ~ wt + hp, mtcars))
    expected = [37.22727012, -3.87783074, -0.03177295]
    assert_close(fit.update(". ~ . + hp").coefficients()["estimate"], expected, rtol=1e-6)
    assert_frame_equal(fit.augment(), rows)
    assert_frame_equal(many.glance(), by_group)


def test_frames_that_are_almost_alike_are_not_taken_for_each_other(wide):
    first = rp.lm("x0 ~ g", wide)
    other = wide.assign(g=wide["g"].cat.reorder_categories(list("cba")))
    other.loc[12_345, "x0"] += 1e6
    second = rp.lm("x0 ~ g", other)
    assert [fit.provenance.reference_levels["g"] for fit in (first, second)] == ["a", "c"]
    assert second.augment()["observed"].equals(other["x0"])
    columns = [pd.Series(values, dtype=object) for values in ([1, 0, 1], [True, False, True])]
    fits = [rp.lm("y ~ x", pd.DataFrame({"y": [1, 2, 4], "x": x})) for x in columns]
    assert [fit.coefficients()["term"][1] for fit in fits] == ["x", "xTRUE"]


def test_renaming_a_tables_index_changes_no_fit():
    fits = [rp.lm("mpg ~ wt", data("mtcars")) for _ in range(2)]
    fits[0].augment().index.name = "car"
    assert [fit.augment().index.name for fit in fits] == [None, None]


CALLS = {
    "lm": lambda frame: rp.lm("mpg ~ wt", frame),
    "group_lasso": lambda frame: rp.group_lasso("mpg ~ wt + hp", frame),
    "weights": lambda frame: rp.lm("hp ~ wt", frame, weights="mpg"),
    "roc": lambda frame: rp.roc("am ~ mpg", frame),
    "many": lambda frame: rp.fit_many(rp.Model(rp.lm, "mpg ~ wt"), frame, by="am"),
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
def test_values_that_r_cannot_square_are_refused_with_the_limit(call):
    cars = data("mtcars")
    for scale in (1e200, 1e170, 1e-170):
        with pytest.raises(rp.DataError, match=r"'mpg' has its largest.*1e-50 to 1e\+50"):
            call(cars.assign(mpg=cars["mpg"] * scale))
    with pytest.raises(rp.DataError, match="'mpg' has a signalling NaN"):
        call(cars.assign(mpg=[Decimal("sNaN"), *map(Decimal, range(1, 32))]))


def test_values_that_a_formula_makes_meet_the_same_limit():
    for formula in ("I(mpg * 1e170) ~ wt", "mpg ~ exp(hp)"):
        with pytest.raises(rp.DataError, match=r"has its largest.*1e\+50"):
            rp.lm(formula, data("mtcars"))


def test_values_at_the_limit_give_the_tests_that_small_ones_do():
    cars = data("mtcars")[["mpg", "wt", "hp"]]
    small, large = (rp.lm("mpg ~ wt * hp", frame) for frame in (cars, cars / cars.max() * 1e50))
    for options in ({}, {"vcov": "HC3"}):
        tests = [fit.coefficients(**options)["statistic"] for fit in (large, small)]
        assert_close(*tests, rtol=1e-8)
    at_zero = small.predict(pd.DataFrame({"wt": [1e-300], "hp": [0]}))
    assert_close(at_zero["estimate"], [49.80842343], rtol=1e-9)


def test_a_signalling_nan_in_another_column_is_no_obstacle():
    cars = data("mtcars").assign(price=Decimal("sNaN"))
    fit = pickle.loads(pickle.dumps(rp.lm("mpg ~ wt", cars)))
    assert_close(fit.coefficients()["estimate"], [37.285126, -5.344472], rtol=1e-6)


def test_a_signalling_nan_in_another_column_is_a_gap_to_record():
    fit = rp.lm("mpg ~ wt", data("mtcars").assign(price=Decimal("sNaN")))
    assert "result.coefficients" in rp.record(fit, seeds=0).tables


def test_the_group_lasso_ends_on_an_outcome_of_any_allowed_size():
    cars = data("mtcars")
    small = rp.group_lasso("mpg ~ wt + hp", cars).coefficients()["estimate"]
    for scale in (1e12, 1e40):
        with rp.time_limit(60):
            large = rp.group_lasso("mpg ~ wt + hp", cars.assign(mpg=cars["mpg"] * scale))
        assert_close(large.coefficients()["estimate"] / scale, small, rtol=1e-4)


def test_text_that_is_not_unicode_is_refused_by_name():
    labels = pd.Index(["a\udc80", "b"], dtype=object)
    for column in (labels.take([0, 1] * 3), pd.Categorical.from_codes([0, 1] * 3, labels)):
        frame = pd.DataFrame({"y": np.sin(range(6)), "g": pd.Series(column, dtype=column.dtype)})
        with pytest.raises(rp.DataError, match=r"udc80.*not Unicode"):
            rp.lm("y ~ g", frame)
