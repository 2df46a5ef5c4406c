"""Files that stored_files.R wrote with R's own writers, and Parquet."""

import io
import pickle

import openpyxl
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import assert_close, data, oracle, quietly

import rparity as rp
from rparity.runtime.jobs import run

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
    by_day = rp.lm("y ~ day", survey)
    assert any("days since 1970" in note for note in by_day.warnings)
    assert_close(by_day.coefficients()["estimate"], oracle("stored_files")["by day"])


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


def test_sas_transport_files(read, tmp_path):
    assert_close(read("mtcars.xpt"), data("mtcars"), rtol=1e-15)
    one = (tmp_path / "мой mtcars.xpt").read_bytes()
    (tmp_path / "two.xpt").write_bytes(one + one[240:])  # Three records head the library.
    with pytest.raises(rp.DataError, match="several data sets"):
        rp.read_data(tmp_path / "two.xpt")
    with pytest.raises(rp.InputError, match="`encoding` does not apply"):
        read("mtcars.xpt", encoding="cp1252")


def test_an_rds_file_in_another_compression(read):
    assert_frame_equal(read("xz.rds"), data("esoph"))


@pytest.mark.parametrize("name", ["coded.sav", "coded.dta", "coded.rds", "coded.csv"])
def test_yes_is_the_event_in_every_format(read, name, tmp_path):
    frame = read(name, select=["cured", "y"])
    with quietly():  # There are few events.
        fit = rp.glm("cured ~ y", frame, family="binomial")
        for each in (fit, pickle.loads(pickle.dumps(fit)).update(". ~ .")):
            assert_close(each.coefficients()["estimate"], oracle("stored_files")["cured"])
        outputs = [repr(fit), rp.apa(fit), repr(rp.model_table(fit)), rp.report(fit).html]
        book = openpyxl.load_workbook(rp.write_workbook(fit, tmp_path / "fit.xlsx"))
        outputs += [str(list(book["Contents"].values)), str(rp.plot_coefficients(fit).texts[0])]
    assert [text for text in outputs if "Yes" not in text] == []


def test_a_factor_that_ends_in_no_says_which_is_the_event(read):
    frame = read("coded.sav", select=["cured", "y"])
    assert frame["cured"].cat.categories.tolist() == ["Yes", "No"]
    frame.attrs = {}
    with quietly():
        assert "The event is 'No'" in rp.glm("cured ~ y", frame, family="binomial").warnings[0]


@pytest.mark.parametrize("name", ["coded.sav", "coded.dta"])
def test_the_codes_behind_labels_stay_at_hand(read, name):
    frame = read(name, select=["y", "DOSE"])
    labels = {"0": "none", "2": "low", "5": "mid", "10": "high"}
    assert frame.attrs == {"value_labels": {"DOSE": labels}}
    with pytest.raises(rp.DataError, match="codes 0, 2, 5, 10.*labels=False"):
        rp.lm("y ~ I(2 * as.numeric(DOSE))", frame)
    with quietly():  # The fit is perfect.
        fit = rp.lm("y ~ as.numeric(dose)", read(name, labels=False))
        assert fit.coefficients()["estimate"][1] == pytest.approx(2)


def test_codes_that_share_a_label_are_pointed_out(read):
    with pytest.warns(rp.RWarning, match="Several codes of 'job' became 'other'.*`levels`"):
        assert read("coded.sav")["job"].nunique() == 2
    assert read("coded.sav", levels={"job": [1, 8, 9]})["job"].nunique() == 3


@pytest.mark.parametrize("name", ["coded.sav", "coded.csv"])
def test_durations_and_times_without_a_zone(read, name):
    frame = read(name, select=["spent", "seen"])
    assert frame["spent"].dt.total_seconds().tolist() == [0, 30, 3600, 5400, 108000, 1, 2, 3]
    assert frame["seen"][0] == pd.Timestamp("2024-01-31 09:30")


def test_an_rds_file_keeps_zones_a_level_of_na_and_long_identifiers(read):
    frame = read("odd.rds")
    assert frame["tokyo"][0].isoformat() == "2024-01-31T09:30:00+09:00"
    assert frame["id"].tolist() == [str(2**53 + at) for at in range(4)]
    table = rp.lm("y ~ g", frame).coefficients()
    assert table["term"].tolist() == ["(Intercept)", "gb", "gNA"]
    assert_close(table["estimate"], oracle("stored_files")["by NA level"])


def test_stored_contrasts_survive_all_but_new_levels(read, tmp_path):
    stored = {
        "treatment": {"1": {"control": -2, "A": 1, "B": 1}, "2": {"control": 0, "A": -1, "B": 1}},
        "gender": "contr.sum",
        "named": {"trend": {"control": -1, "A": 0, "B": 1}},
    }
    assert read("kaiser.rds").attrs == {"contrasts": stored}
    declared = read("kaiser.rds", keep="pre.1 > 2", missing=[99], levels={"gender": ["M", "F"]})
    assert declared.attrs["contrasts"] == {name: stored[name] for name in ("treatment", "named")}
    assert read("kaiser.rds", select=["GENDER"]).attrs == {"contrasts": {"GENDER": "contr.sum"}}
    assert read("sparse.rds").attrs == {"contrasts": {"g": {"1": {"a": 1, "b": -1}}}}
    assert read("kaiser.rds", select=["pre.1"]).attrs == {}
    read("kaiser.rds").to_parquet(tmp_path / "d.parquet")
    assert rp.read_data(tmp_path / "d.parquet").attrs == {"contrasts": stored}


@pytest.mark.parametrize("name", ["one.rda", "text.rda", "old.rda"])
def test_a_workspace_with_one_data_frame_needs_no_choice(read, name, tmp_path):
    assert_frame_equal(read(name), data("esoph"))
    unnamed = (tmp_path / f"мой {name}").rename(tmp_path / ".RData")
    assert_frame_equal(rp.read_data(unnamed), data("esoph"))


@pytest.mark.parametrize("frame", ["mtcars", "odd", "kaiser", "survey"])
def test_a_workspace_s_frame_is_that_of_its_rds_file(read, frame):
    with quietly():
        found, alone = read("many.RData", frame=frame), read(f"{frame}.rds")
    assert_frame_equal(found, alone)
    assert found.attrs.keys() == alone.attrs.keys()
    assert found.attrs.get("contrasts") == alone.attrs.get("contrasts")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("many.RData", {}, "several data frames: 'mtcars', 'esoph', .*`frame`"),
        ("many.RData", {"frame": "cars"}, "no data frame 'cars', only 'mtcars'"),
        ("one.rda", {"frame": "model"}, "no data frame 'model', only 'esoph'"),
        ("none.RData", {}, "no data frame, only 'model', 'codes'"),
        ("esoph.rds", {"frame": "esoph"}, "`frame` does not apply"),
        ("active.rds", {}, "holds no data frame"),
    ],
)
def test_a_frame_that_cannot_be_chosen(read, name, options, message):
    with pytest.raises(rp.InputError, match=message):
        read(name, **options)


def test_a_frame_is_chosen_in_a_request_and_on_the_command_line(read, cli, tmp_path):
    read("many.RData", frame="esoph")
    path = (tmp_path / "мой many.RData").rename(tmp_path / "many.RData")
    printed = cli("fit", "lm", "mpg ~ wt", path, "--frame", "mtcars", "--format", "csv").out
    (tmp_path / "request.yaml").write_text(
        "version: 1\n"
        "data: {path: many.RData, frame: mtcars}\nsteps:\n  m: {call: lm, formula: mpg ~ wt}\n"
        "  table: {call: coefficients, of: m}\n"
    )
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path / "out").status == 0
    for table in (io.StringIO(printed), tmp_path / "out/table.csv"):
        assert_close(pd.read_csv(table)["estimate"], oracle("stored_files")["mpg by wt"])


@pytest.mark.parametrize("name", ["code.RData", "code.rds"])
def test_no_code_in_a_file_runs(read, name):
    assert list(oracle("stored_files")["in plain R"]) == ["the code ran"] * 3
    with pytest.warns(rp.RWarning, match="were left out: 'inner', 'promise'"):
        assert read(name).to_dict("list") == {"y": [1, 2, 4], "g": [1, 1, 2]}
    assert "package:splines" not in run(None, "search()").value


def test_repeated_names_are_made_unique_as_in_r(read, tmp_path):
    with pytest.warns(rp.RWarning, match="Repeated column names became 'q.1'"):
        frame = read("twice.rds")
    assert frame.iloc[1].to_dict() == {"q": "low", "q.1": "No"}
    (tmp_path / "form.csv").write_text("q,y,q,q.1,q\n7,2,3,9,5\n1,1,1,1,1\n")
    with pytest.warns(rp.RWarning, match="Several columns are called 'q'"):
        frame = rp.read_data(tmp_path / "form.csv")
    assert list(frame) == list(oracle("stored_files")["unique names"])
    assert frame.iloc[0].tolist() == [7, 2, 3, 9, 5]
    assert "'q.3' is number 3" in frame.attrs["warnings"][-1]


@pytest.mark.parametrize("name", ["quoted", "bare", "commas", "printed", "typed"])
def test_values_between_spaces_are_read_as_by_read_table(read, name):
    plain = oracle("stored_files")
    frame = read(f"{name}.txt", decimal="," if name == "commas" else ".")
    assert list(frame) == list(plain[f"{name}.txt names"])
    assert_close(frame.select_dtypes("number"), plain[f"{name}.txt numbers"])
    assert list(frame.get("town", [])) == list(plain.get(f"{name}.txt towns", []))
