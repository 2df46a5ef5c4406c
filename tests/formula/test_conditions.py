"""A condition keeps the rows that were meant, or is refused. pandas says which those are."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, quietly, warning

import rparity as rp

N = 24
AT = np.arange(N)
START = pd.Timestamp("2020-01-31 12:00")
ROWS = pd.DataFrame({
    "y": np.sin(AT),
    "t": AT + 1,
    "single": (AT / 10).astype("float32"),
    "masked": pd.array(-AT / 10, dtype="Float32"),
    "big": (AT % 2 + 1) * 100_000,
    "g": np.array(["a", "b", "c"])[AT % 3],
    "f": pd.Categorical(np.array(["a", "b", "b", "c"])[AT % 4], ["a", "b", "c", "d"]),
    "dose": pd.Categorical(np.array([10, 20, 100_000])[AT % 3]),
    "grade": pd.Categorical.from_codes(AT % 3, ["low", "mid", "high"], ordered=True),
    "flag": AT % 2 == 0,
    "day": (START + pd.to_timedelta(AT // 2, "D")).date,
    "when": START + pd.to_timedelta(AT * 2, "h"),
    "end": START + pd.to_timedelta(AT, "D"),
    "zoned": (START + pd.to_timedelta(AT * 2, "h")).tz_localize("Asia/Tokyo"),
    "stay": pd.to_timedelta(AT, "D"),
})  # fmt: skip
DAYS = pd.to_datetime(ROWS["day"])

MEANT = {
    "t > 5": ROWS["t"] > 5,
    "single <= 1.1": AT <= 11,
    "0.7 <= single": AT >= 7,
    "single %in% c(0.1, 0.5, 0.7)": np.isin(AT, [1, 5, 7]),
    "masked >= -1.1": AT <= 11,
    "t != '5'": ROWS["t"] != 5,
    "-t < -5 & t %in% 1:20": ROWS["t"].between(6, 20),
    "t > quantile(t, 0.5)": ROWS["t"] > 12.5,
    "f %in% c('a', 'b')": ROWS["f"].isin(["a", "b"]),
    "f != 'd'": ROWS["f"] != "d",
    "dose == 20": ROWS["dose"] == 20,
    "as.numeric(as.character(dose)) > 15": ROWS["dose"].astype(int) > 15,
    "'low' < grade": ROWS["grade"] > "low",
    "flag == 1 & flag == T & flag == 'TRUE'": ROWS["flag"],
    "day >= '2020-02-03'": DAYS >= "2020-02-03",
    "day %in% c('2020-02-01', '2020/2/3')": DAYS.isin(pd.to_datetime(["2020-02-01", "2020-02-03"])),
    "day - min(day) > 3": DAYS > "2020-02-03",
    "when >= '2020-02-01'": ROWS["when"] >= "2020-02-01",
    "when > '2020-02-01T14:00'": ROWS["when"] > "2020-02-01 14:00",
    "!(when %in% '2020-02-01 14:00')": ROWS["when"] != "2020-02-01 14:00",
    "zoned >= '2020-02-01'": ROWS["zoned"] >= "2020-02-01",
    "zoned >= '2020-02-01 00:00+01:00'": ROWS["zoned"] >= pd.Timestamp("2020-01-31 23:00Z"),
    "stay > '5 days'": ROWS["stay"] > pd.Timedelta(days=5),
    "as.numeric(stay, units = 'days') > 5": ROWS["stay"] > pd.Timedelta(days=5),
    "end - when > '36 hours'": ROWS["end"] - ROWS["when"] > pd.Timedelta(hours=36),
    "stay > 0 & end > when": ROWS["stay"] > pd.Timedelta(0),
}
REFUSED = {
    "t > '5'": "without quotes",
    "big == '100000'": "without quotes",
    "t %in% c(1, 'two')": "without quotes",
    "t > g": "no order",
    "t == g": r"t \(numbers\) with g \(text\)",
    "t == 1 | 2": "by itself",
    "t > c(1, 20)": "repeat along the rows",
    "t * c(1, 2) > 5": "repeat along the rows",
    "t > quantile(t)": "repeat along the rows",
    "t != NA": r"is\.na\(t\)",
    "(1 < t) < 5": "TRUE or FALSE",
    "f == c('a', 'b')": r"f %in% c\(\"a\", \"b\"\)",
    "f != c('a', 'b')": r"!\(f %in%",
    "'a' %in% f & t > 1": "wrong way round",
    "g != 'A '": "Write 'a'",
    "g != 1": "not one of its levels",
    "dose != 100000": "Write '100000', in quotes",
    "dose > 15": "no order",
    "as.numeric(dose) < 15": r"as\.character\(dose\)",
    "grade > 'middle'": "not one of its levels",
    "grade > 1": "not one of its levels",
    "flag != 'True'": "TRUE or FALSE",
    "day >= 2020-02-01": "in quotes, year first",
    "when >= 2020": "in quotes, year first",
    "day >= '01/02/2020'": "in quotes, year first",
    "day >= '2020-02-30'": "in quotes, year first",
    "day >= '2020-02-01 14:00'": "the date alone",
    "when == '2020-02-01'": "when < '2020-02-02'",
    "when > '2020-02-01 12:00Z'": "does not have",
    "zoned > day": "different units",
    "when > day": "different units",
    "zoned > when": "only one has a time zone",
    "end > when + 3": "no unit",
    "stay > 5": "units = 'days'",
    "stay > '5'": "units = 'days'",
    "stay > t": "units = 'days'",
    "end - when > 5": "units = 'days'",
    "as.numeric(stay) > 5": "units = 'days'",
    "ifelse(flag, zoned, zoned) > '2020-02-01'": "Compare within it",
    "as.numeric(end - when) > 5": "units = 'days'",
}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    path = tmp_path_factory.mktemp("rows") / "rows.parquet"
    ROWS.drop(columns="dose").to_parquet(path)
    return path


@pytest.mark.parametrize("condition", MEANT)
def test_the_rows_are_those_meant(condition):
    fit = rp.lm("y ~ 1", ROWS, subset=condition)
    assert fit.provenance.rows_dropped == tuple(np.flatnonzero(~MEANT[condition]))
    assert fit.warnings == ()


@pytest.mark.parametrize("condition", REFUSED)
def test_what_r_would_misread_is_refused_in_a_subset_and_in_a_term(condition):
    for formula, subset in [("y ~ 1", condition), (f"y ~ I({condition})", None)]:
        with pytest.raises(rp.InputError, match=REFUSED[condition]):
            rp.lm(formula, ROWS, subset=subset)


def test_a_survey_and_a_files_filter_have_the_same_rules(file):
    design = rp.svydesign(ROWS, weights="t")
    for condition in ("zoned >= '2020-02-01'", "stay > '5 days'"):
        meant = ROWS[MEANT[condition]]
        mean = rp.svymean("y", design.subset(condition))["estimate"]
        assert_close(mean, [np.average(meant["y"], weights=meant["t"])])
        assert rp.read_data(file, keep=condition).index.equals(meant.index)
    for condition in ("t > '5'", "day >= 2020-02-01", "f == c('a', 'b')", "stay > 5"):
        with pytest.raises(rp.InputError, match=REFUSED[condition]):
            design.subset(condition)
        with pytest.raises(rp.InputError, match=REFUSED[condition]):
            rp.read_data(file, keep=condition)


def test_a_label_is_looked_for_in_its_own_column():
    with warning("'g' with 'low', which is not one of its levels"):
        fit = rp.lm("y ~ 1", ROWS, subset="g != 'low' & grade != 'low'")
    assert fit.provenance.rows_used == 16
    with warning("'g' with 'z', which is not one of its levels"):
        rp.lm("y ~ I(g %in% c('a', 'z'))", ROWS)


def test_a_date_that_cuts_a_day_of_times_is_pointed_out():
    with warning("midnight.*when < '2020-02-02'"):
        fit = rp.lm("y ~ 1", ROWS, subset="when <= '2020-02-01'")
    assert fit.provenance.rows_used == (ROWS["when"] <= "2020-02-01").sum()


def test_a_difference_of_times_in_no_stated_unit_is_pointed_out():
    with warning(r"whichever R chooses.*as\.numeric\(end - when, units = 'days'\)"):
        rp.lm("y ~ I(end - when)", ROWS)


def test_pythons_words_are_translated():
    with pytest.raises(rp.FormulaError, match="Write TRUE"):
        rp.lm("y ~ 1", ROWS, subset="flag == True")


def test_a_term_keeps_its_text_so_a_time_that_r_would_misread_is_refused():
    for condition in (
        "zoned >= '2020-02-01'",
        "when > '2020-02-01T14:00'",
        "stay > '5 days'",
        "day %in% '2020/2/3'",
        "single <= 1.1",
    ):
        with pytest.raises(rp.DataError, match="beforehand|units = 'days'"):
            rp.lm(f"y ~ I({condition})", ROWS)
    for condition in ("when >= '2020-02-01'", "day >= '2020-02-03'"):
        with quietly():
            estimate = rp.lm(f"y ~ I({condition})", ROWS).coefficients()["estimate"]
        assert_close(estimate.cumsum(), ROWS["y"].groupby(MEANT[condition]).mean())


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        (rp.coxph, "Surv(big, t > '5') ~ y"),
        (rp.lmer, "y ~ 1 + (0 + I(t > '5') | g)"),
        (rp.hurdle, "t ~ y | I(t > '5')"),
        (rp.glm, "I(t > '5') ~ y"),
    ],
)
def test_every_part_of_a_formula_is_checked(function, formula):
    with pytest.raises(rp.DataError, match="without quotes"):
        function(formula, ROWS)


@pytest.mark.parametrize("option", ["--keep", "--subset"])
def test_two_conditions_on_the_command_line_are_to_be_joined(option, cli):
    words = ("fit", "lm", "mpg ~ wt", "datasets::mtcars")
    assert "with &" in cli(*words, option, "am == 1", option, "vs == 1").err
    assert "[a, b]" in cli(*words, "--select", "mpg", "--select", "wt").err
