"""What a request or the command line may declare of its data, and where outputs go."""

import io
from pathlib import Path

import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import data, quietly, repairing

import rparity as rp
from rparity.base.output import write_files
from rparity.requests import run_request

SURVEY = (
    "y,age,g,grade\n1,17,1,low\n3,25,2,High\n2,999,1,mid\n5,40,2.0,low\n4,51,3+,mid\n7,33,3+,high\n"
)
GROUPS = {"g": {2: "two", 1: "one", "3+": "more"}}


@pytest.fixture
def survey(tmp_path):
    path = tmp_path / "survey.csv"
    path.write_text(SURVEY)
    return lambda **options: rp.read_data(path, **{"levels": GROUPS, "text": ["grade"]} | options)


@pytest.fixture
def run(tmp_path):
    def running(text, encoding="utf-8"):
        (tmp_path / "request.yaml").write_text("version: 1\n" + text, encoding)
        return run_request(tmp_path / "request.yaml")

    return running


def test_the_cafe_datas_three_fixes_need_no_python(run, tmp_path):
    cafe = data("cafe")
    rp.datasets.load("cafe", raw=True).to_csv(tmp_path / "cafe.csv", index=False)
    with pytest.warns(rp.RWarning, match="model: cafe.csv: In 'spend_after', 1 of .* 66.53"):
        done = run(
            "data:\n"
            "  path: cafe.csv\n"
            "  levels: {branch: {1: Riverside, 2: Station}}\n"
            "  missing: {age: [999]}\n"
            "  ranges: {spend_after: {max: 50}}\n"
            "steps:\n"
            "  model: {call: lm, formula: spend_after ~ .}\n"
        )
    assert done.tables["model"].equals(rp.lm("spend_after ~ .", cafe).coefficients())
    done.write(tmp_path / "out")
    assert "66.53" in (tmp_path / "out/report.html").read_text("utf-8")


def test_levels_are_named_and_ordered(survey):
    frame = survey(ordered={"Grade": ["low", "mid", "high"]})
    assert frame["g"].cat.categories.tolist() == ["two", "one", "more"]
    assert frame["g"].cat.codes.tolist() == [1, 0, 1, 0, 2, 2]
    assert (frame["grade"] > "low").tolist() == [False, True, True, False, True, True]


def test_missing_codes_for_one_column_or_all(survey):
    assert survey(missing=[1, 999]).count().tolist() == [5, 5, 4, 6]
    assert survey(missing={".": ["mid"], "g": [2]}).count().tolist() == [6, 6, 4, 4]


@pytest.mark.parametrize("limits", [[25, 51], {"min": 25, "max": 51}])
def test_a_range_includes_its_limits(survey, limits):
    with pytest.warns(rp.RWarning, match="2 of 6 values lie outside 25 to 51.*17, 999"):
        assert survey(ranges={"age": limits})["age"].dropna().tolist() == [25, 40, 51, 33]


def test_a_filter_sees_the_declared_data_and_keeps_the_rows_labels(survey):
    kept = survey(missing=[999], keep="AGE >= 18 & g %in% c('one', 'two')", select=["y"])
    (note,) = kept.attrs["warnings"]
    assert note.startswith("Note: survey.csv: `keep` also left out 1 rows")
    assert kept.to_dict() == {"y": {1: 3, 3: 5}}
    graded = survey(ordered={"grade": ["low", "mid", "high"]}, keep="grade > 'mid'")
    assert graded.index.tolist() == [1, 5]


def test_a_filter_runs_no_code(survey, tmp_path):
    marker = tmp_path / "marker"
    for condition in (f"file.create('{marker}')", f"y > 1); file.create('{marker}'); (y"):
        with pytest.raises(rp.FormulaError):
            survey(keep=condition)
    assert not marker.exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "g != 'tow'"}, "not one of its levels. Did you mean 'two'"),
        ({"keep": "g != 1"}, "not one of its levels"),
        ({"keep": "age > '30'"}, "with text"),
        ({"keep": "grade > 'low'"}, "labels with no order"),
        ({"keep": "y == c(1, 3)"}, "Write %in%"),
        ({"keep": "age != NA"}, "is.na"),
        ({"keep": "y = 1"}, "Write a condition as in R"),
        ({"keep": "y = age"}, "not one condition"),
        ({"keep": "y > 1 and age > 2"}, "Write a condition as in R"),
        ({"keep": "agee > 1"}, "Did you mean 'age'"),
        ({"keep": "age"}, "not true or false"),
        ({"keep": "age < 0"}, "leaves no row"),
        ({"ranges": {"age": [99, 1]}}, "lowest, highest"),
        ({"ranges": {"grade": [1, 2]}}, "does not hold numbers"),
        ({"missing": {"aeg": [1]}}, "`missing` names 'aeg'"),
        ({"levels": {"g": [1, 2]}}, "'3\\+', which its levels do not list"),
        ({"ordered": GROUPS}, "both `levels` and `ordered`"),
    ],
)
def test_a_wrong_declaration_is_refused(survey, options, message):
    with pytest.raises(rp.InputError, match=message):
        survey(**options)


def untidy_cars(path):
    """In capitals, under a title, and with faults in columns that no model uses."""
    cars = data("mtcars").astype({"qsec": object})
    cars.iloc[2, cars.columns.get_loc("qsec")] = "#DIV/0!"
    cars.columns = [f" {name.upper()} " for name in cars.columns.str.replace("drat", "disp")]
    table = cars.drop(columns=" QSEC ").to_csv(index=False, sep=";", decimal=",").splitlines()
    notes = ["QSEC", *map(str, cars[" QSEC "])]
    lines = [
        "Машины;;",
        *(f"{row};{n.replace('.', ',')}" for row, n in zip(table, notes, strict=True)),
    ]
    path.write_bytes("\r\n".join(lines).encode("cp1251"))
    return path


def test_a_request_spells_the_columns_and_minds_only_those_that_it_uses(run, tmp_path):
    untidy_cars(tmp_path / "машины.csv")
    head = (
        "data: {path: машины.csv, encoding: cp1251}\n"
        "steps:\n  model:\xa0{call: lm, formula: mpg ~ wt, weights: hp}\n"
    )
    with repairing("6 clusters"):
        done = run(head + "  errors: {call: coefficients, of: model, cluster: carb}", "utf-8-sig")
        clean = rp.lm("mpg ~ wt", data("mtcars"), weights="hp")
        assert done.tables["errors"].equals(clean.coefficients(cluster="carb"))
    with pytest.raises(rp.DataError, match="'qsec' holds numbers, but row 5 has '#DIV/0!'"):
        run(head + "  more: {call: update, of: model, formula: mpg ~ wt + qsec}")
    with pytest.raises(rp.DataError, match="Several columns are called 'DISP'"):
        run(head.replace("~ wt", "~ ."))


def test_a_request_is_utf8_whatever_encoding_it_states_for_its_data(run, tmp_path):
    (tmp_path / "d.csv").write_text("y,größe\n1,1\n3,2\n4,3\n", "cp1252")
    text = "data: {path: d.csv, encoding: cp1252}\nsteps: {m: {call: lm, formula: y ~ größe}}"
    table = run(text).tables["m"]
    assert (table["term"][1], table["estimate"][1]) == ("größe", pytest.approx(1.5))
    for encoding, line in (("cp1252", 3), ("utf-16", 1)):
        with pytest.raises(rp.RequestError, match=f"line {line}: .*Save it as UTF-8"):
            run(text, encoding)


def test_a_note_stays_a_note_in_a_request_and_on_the_command_line(run, cli, tmp_path):
    (tmp_path / "d.csv").write_text("y,x\n1,1\n3,2\n2,\n5,4\n4,5\n7,9\n")
    steps = "steps: {m: {call: lm, formula: y ~ x}}"
    (note,) = run(f"data: {{path: d.csv, keep: x > 0}}\n{steps}").warnings["m"]
    assert note.startswith("Note: d.csv: `keep` also left out 1 rows")
    told = cli("run", tmp_path / "request.yaml", "--out", tmp_path / "out").err
    assert "\nNote: m: d.csv: `keep`" in told and "Warning" not in told
    options = ["--keep", "x > 0", "--ranges", "{x: {max: 5}}"]
    warning, note = cli("fit", "lm", "y ~ x", tmp_path / "d.csv", *options).err.splitlines()
    assert warning.startswith("Warning: d.csv: In 'x'") and note.startswith("Note: d.csv: `keep`")


def test_a_repair_keeps_its_name_under_a_steps_name(run):
    step = "{call: lm, formula: mpg ~ wt}\n  c: {call: coefficients, of: m, cluster: carb}"
    with pytest.warns(rp.RWarning) as raised:
        run(f"data: {{dataset: 'datasets::mtcars'}}\nsteps:\n  m: {step}")
    repairs = [each.message for each in raised if str(each.message).startswith("c: Repaired:")]
    assert repairs and all(each.repairs for each in repairs)


def test_a_heading_row_is_pointed_out_though_only_unused_columns_show_it(run, tmp_path):
    (tmp_path / "d.csv").write_text("y,g,age\n,Which one?,Age\n1,a,31\n2,b,45\n4,c,52\n5,a,28\n")
    with pytest.warns(rp.RWarning, match="Row 2 .* looks like a heading.*`skip_rows`"):
        run("data: {path: d.csv}\nsteps: {m: {call: lm, formula: y ~ g}}")


def test_an_update_does_not_make_every_column_needed(run, tmp_path):
    untidy_cars(tmp_path / "cars.csv")
    done = run(
        "data: {path: cars.csv, encoding: cp1251}\n"
        "steps:\n  model: {call: lm, formula: mpg ~ wt}\n"
        "  more: {call: update, of: model, formula: . ~ . + hp}"
    )
    assert done.tables["more"].equals(rp.lm("mpg ~ wt + hp", data("mtcars")).coefficients())


def test_the_command_line_takes_the_same_keys(cli, tmp_path):
    options = ["--separator", ";", "--decimal", ",", "--header-row", 2, "--encoding", "cp1251"]
    options += ["--missing", "{hp: [335]}", "--levels", "{cyl: [8, 6, 4]}", "--keep", "gear > 3"]
    path = untidy_cars(tmp_path / "cars.csv")
    finished = cli("fit", "lm", "mpg ~ hp + cyl", path, *options, "--format", "csv")
    cars = data("mtcars").query("gear > 3 and hp != 335")
    cars["cyl"] = pd.Categorical(cars["cyl"].astype(int), [8, 6, 4])
    with quietly():
        expected = rp.lm("mpg ~ hp + cyl", cars).coefficients()
    found = pd.read_csv(io.StringIO(finished.out), float_precision="round_trip")
    assert_frame_equal(found, expected, check_exact=True)


def test_fit_writes_a_report_with_its_options_and_the_readers_warnings(cli, tmp_path):
    path, page = untidy_cars(tmp_path / "cars.csv"), tmp_path / "fit.html"
    options = ["--encoding", "cp1251", "--ranges", "{hp: {max: 300}}", "--vcov", "HC1"]
    assert cli("fit", "lm", "mpg ~ hp", path, *options, "--report", page).status == 0
    assert "1 of 32 values lie outside" in page.read_text("utf-8")
    assert "HC1" in page.read_text("utf-8")
    assert cli("fit", "lm", "mpg ~ hp", path, *options, "--report", path).status == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("data: {path: a.csv, dataset: cafe}", "one of `path`, `dataset`"),
        ("data: {path: a.csv, seperator: x}", "line 2.*Did you mean 'separator'"),
        ("data: {path: a.csv, decimal: comma}", "one of '.', ','"),
        ("data: {dataset: 'datasets::cars', sheet: 1}", "does not apply"),
        ("data:\n  decimal: ,", "quotes around a comma"),
        ("data:\n\tpath: a.csv", "not tabs"),
        ('data: {path: "C:\\Users\\a.csv"}', "Windows path"),
    ],
)
def test_a_mistake_in_the_data_keys(run, text, message):
    with pytest.raises(rp.InputError, match=message):
        run(text + "\nsteps: {model: {call: lm, formula: y ~ x}}")


def test_outputs_stay_inside_their_folder(tmp_path):
    out, elsewhere = tmp_path / "out", tmp_path / "elsewhere"
    out.mkdir()
    elsewhere.mkdir()
    (elsewhere / "kept.csv").write_text("mine")
    (out / "data").symlink_to(elsewhere)
    (out / "table.csv").symlink_to(elsewhere / "kept.csv")
    for name in ("data/kept.csv", "../elsewhere/kept.csv", str(elsewhere / "kept.csv")):
        with pytest.raises(rp.InputError, match="outside"):
            write_files(out, {name: "new"})
    write_files(out, {"table.csv": "new"}, force=True)
    assert ((out / "table.csv").read_text(), (elsewhere / "kept.csv").read_text()) == (
        "new",
        "mine",
    )


def test_a_file_that_is_held_open_leaves_the_earlier_results_whole(tmp_path, monkeypatch):
    write_files(tmp_path, {"a.csv": "old", "c.csv": "old"})
    replace = Path.replace

    def refusing(source, target):
        if source.name == "c.csv":
            raise PermissionError("in use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refusing)
    with pytest.raises(rp.InputError, match="in use"):
        write_files(tmp_path, dict.fromkeys(["a.csv", "b.csv", "c.csv"], "new"), force=True)
    assert {p.name: p.read_text() for p in tmp_path.iterdir()} == {"a.csv": "old", "c.csv": "old"}
