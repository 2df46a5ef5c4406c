"""Files that stored_files.R wrote with R's own writers, and Parquet."""

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import assert_close, data, oracle

import rparity as rp

SURVEYS = ["survey.dta", "survey.sav", "survey.zsav", "survey.rds"]


@pytest.fixture
def read(tmp_path):
    def reading(name, **options):
        path = tmp_path / f"мой {name}"
        path.write_bytes(oracle("stored_files")[name].astype("uint8").tobytes())
        return rp.read_data(path, **options)

    return reading


@pytest.mark.parametrize("name", SURVEYS)
@pytest.mark.parametrize("no_answer", [9, "refused"])
def test_labels_become_levels_in_the_order_of_their_codes(read, name, no_answer):
    survey = read(name, missing={"answer": [no_answer], "age": [999]})
    assert survey["answer"].cat.categories.tolist() == ["low", "medium", "high"]
    assert survey.attrs["labels"] == {"answer": "How satisfied?"}
    assert survey["town"].head(5).fillna("?").tolist() == ["Тверь", "Genève", "?", "Тверь", "None"]
    fit = rp.lm("y ~ answer", survey)
    assert_close(fit.coefficients()["estimate"], oracle("stored_files")["by answer"])
    with pytest.warns(rp.RWarning, match="days since 1970"):
        assert_close(
            rp.lm("y ~ day", survey).coefficients()["estimate"], oracle("stored_files")["by day"]
        )


@pytest.mark.parametrize("name", SURVEYS)
def test_a_column_with_a_few_labels_stays_a_number(read, name):
    with pytest.warns(rp.RWarning, match="'age' keeps its codes.*999 = unknown"):
        assert read(name)["age"].max() == 999
    assert read(name, labels=False)["answer"].tolist() == [3, 1, 2, 3, 1, 2, 9, 9]


@pytest.mark.parametrize("order", [["high", "medium", "low"], {3: "high", 2: "medium", 1: "low"}])
def test_labelled_levels_are_ordered_by_label_or_by_code(read, order):
    answer = read("survey.sav", missing=[9, 999], ordered={"answer": order})["answer"]
    assert answer.cat.codes.tolist() == [0, 2, 1, 0, 2, 1, -1, -1]
    assert answer.cat.ordered


@pytest.mark.parametrize("name", ["declared.sav", "declared.rds"])
def test_what_spss_declares_missing_is_missing(read, name):
    assert read(name)["answer"].cat.codes.tolist() == [2, 0, 1, 2, 0, 1, -1, -1]


def test_factors_and_row_names_come_through(read, tmp_path):
    assert_frame_equal(read("esoph.rds"), data("esoph"))
    assert_frame_equal(read("mtcars.rds"), data("mtcars"))
    for name in ("mtcars.csv", "mtcars.txt", "mtcars.tsv"):
        assert_frame_equal(read(name), data("mtcars"), check_dtype=False, check_exact=True)
    written = data("warpbreaks").assign(seen=pd.array([True, None] * 27, "boolean"))
    written.to_parquet(tmp_path / "d.parquet")
    assert_frame_equal(rp.read_data(tmp_path / "d.parquet"), written)


def test_a_sas_file(read):
    found, iris = read("iris.sas7bdat"), data("iris")
    assert_close(found.iloc[:, :4], iris.iloc[:, :4])
    assert found["Species"].tolist() == iris["Species"].str[:6].tolist()


def test_an_rds_file_must_hold_a_table(read):
    with pytest.raises(rp.DataError, match="class 'lm', not a data frame"):
        read("model.rds")
