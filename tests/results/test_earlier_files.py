"""Files that release 0.2.0 wrote. Their own numbers are the expected ones."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

FIXTURES = Path(__file__).with_name("fixtures")


@pytest.mark.parametrize(
    ("name", "n_rows", "said"),
    [
        ("text-subset", 8, "letter by letter"),
        ("domain", 8, "letter by letter"),
        ("pooled-income", 40, "letter by letter"),
        ("recycled-term", 40, "repeat along the rows"),
        ("zoned", 18, "read in UTC"),
        ("time-after-t", 30, "another time than is meant"),
        ("pooled-year", 40, "those that this fit was saved with"),
        ("pooled-dot", 40, "imputed without 'z'"),
        ("aliased-gam", 40, "opened with repair=False"),
    ],
)
def test_a_fit_opens_with_its_rows_and_numbers_and_keeps_them(name, n_rows, said, tmp_path):
    path = FIXTURES / "version-1" / f"{name}.json"
    saved = json.loads(path.read_text("utf-8"))["coefficients"]
    with pytest.warns(rp.RWarning) as caught:
        fit = rp.load(path)
    assert any(said in str(each.message) for each in caught)
    again = rp.load(fit.save(tmp_path / "again.json"))
    for each in (fit, again):
        table = each.coefficients()
        assert (table["term"].tolist(), each.provenance.rows_used) == (saved["term"], n_rows)
        for column in ("estimate", "std_error"):
            np.testing.assert_allclose(table[column], np.array(saved[column], float), 1e-6, 1e-12)


def test_a_new_comparison_is_checked_though_the_saved_one_is_not():
    fit = rp.load(FIXTURES / "version-1" / "recycled-term.json")
    with pytest.raises(rp.DataError, match="letter by letter"):
        fit.update("y ~ I(x > '0')")


@pytest.mark.parametrize("zone", ["Asia/Tokyo", "+09:00"])
def test_a_new_file_keeps_the_time_zone_of_a_condition(zone, tmp_path):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(rng.normal(size=(40, 2)), columns=["y", "x"])
    rows.loc[::7, "x"] = np.nan
    rows["when"] = pd.date_range("2020-02-01", periods=40, freq="h", tz=zone)
    model = rp.Model(rp.lm, "y ~ x", subset="when > '2020-02-01 12:00'")
    fit = rp.pool(model, rp.mice(rows, m=2, maxit=1, exclude="when"))
    path = fit.save(tmp_path / "fit.json")
    assert json.loads(path.read_text("utf-8"))["version"] == 2
    assert rp.load(path).provenance.rows_used == 40 - 13


def test_a_reference_with_a_subset_has_not_drifted_until_its_data_have():
    def drift(cars):
        fit = rp.lm("mpg ~ wt + hp", cars, subset="cyl != 6")
        results = {"fit": fit, "terms": rp.anova(fit), "all": rp.lm("mpg ~ wt", cars)}
        return rp.check_reference(results, FIXTURES / "subset-reference.json")

    cars = rp.datasets.load("datasets::mtcars")
    assert drift(cars).changes == []
    changes = drift(cars.assign(wt=cars["wt"] * 1.001)).changes
    assert any(change.startswith("fit.coefficients") for change in changes)
    assert any(change.startswith("all: data_hash") for change in changes)
