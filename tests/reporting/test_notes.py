"""A note is kept and shown wherever a warning is, but is never raised or flagged."""

import pickle

import openpyxl
import pandas as pd
import pytest
from support import data
from support.pages import Page

import rparity as rp
from rparity.errors import Note, Repair, prefixed
from rparity.requests import run_request

pytestmark = pytest.mark.filterwarnings("error::rparity.RWarning")

OF_DATES = "Column 'day' holds times, which R counts in days since 1970."
OF_A_TABLE = "Note: The scale is metric."


@pytest.fixture(scope="module")
def cars():
    return data("mtcars").assign(day=pd.date_range("2020-01-01", periods=32).date)


@pytest.fixture(scope="module")
def fit(cars):
    return rp.lm("mpg ~ day", cars)


@pytest.fixture
def table(fit):
    return fit.handle.table('{note("The scale is metric."); model$coefficients(fit, 0.95)[1:2]}')


def test_it_is_kept_and_printed_with_a_result(fit):
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        assert each.warnings == (f"Note: {OF_DATES}",)
        assert isinstance(each.warnings[0], Note)
        assert repr(each).endswith(f"\n\nNote: {OF_DATES}")
        assert f"Note: {OF_DATES}" in Page(each._repr_html_()).text
        assert "Warning" not in repr(each) + each._repr_html_()


def test_one_from_r_is_kept_and_printed_with_a_table(table):
    assert repr(table).endswith(f"\n{OF_A_TABLE}")
    assert OF_A_TABLE in table._repr_html_()
    for each in (table, table.head(1), pickle.loads(pickle.dumps(table))):
        assert each.attrs["warnings"] == [OF_A_TABLE]
        assert isinstance(each.attrs["warnings"][0], Note)


def test_a_report_neither_boxes_nor_counts_it(table):
    doubtful = table.copy()
    doubtful.attrs["warnings"] = ["Take care.", *table.attrs["warnings"]]
    page = Page(rp.report({"Plain": table, "Doubtful": doubtful}, notes=[Note.of("Mine.")]).html)
    assert page.all("p[@class='note']") == ["Note: Mine.", OF_A_TABLE, OF_A_TABLE]
    assert page.all("p[@class='warning']") == ["Warning. Take care."]
    assert page.all("nav//li")[:2] == ["Plain", "Doubtful 1 to check"]


def test_a_fits_section_has_it_once(fit):
    page = Page(rp.report(pickle.loads(pickle.dumps(fit))).html).section("Model")
    assert page.all("p[@class='note']") == [f"Note: {OF_DATES}"]
    assert page.text.count(OF_DATES) == 1


def test_a_workbook_lists_it_apart(fit, tmp_path):
    book = openpyxl.load_workbook(rp.write_workbook(fit, tmp_path / "fit.xlsx"))
    listed = dict(zip(*book["Contents"].values, strict=True))
    assert (listed["warnings"], listed["notes"]) == (None, OF_DATES)


def test_requests_and_the_command_line_call_it_a_note(cars, cli, tmp_path):
    cars.to_csv(tmp_path / "cars.csv", index=False)
    request = tmp_path / "request.yaml"
    request.write_text(
        "version: 1\ndata: {path: cars.csv}\nsteps:\n  trend: {call: lm, formula: mpg ~ day}\n"
    )
    (note,) = run_request(request).warnings["trend"]
    assert isinstance(note, Note)
    ran = cli("run", request, "--out", tmp_path / "out")
    fitted = cli("fit", "lm", "mpg ~ day", tmp_path / "cars.csv")
    assert f"Note: trend: {note.text}\n" in ran.err
    assert fitted.err == f"{note}\n"
    assert "Warning" not in ran.err
    assert Page((tmp_path / "out/report.html").read_text("utf-8")).all("p[@class='note']") == [note]


def test_a_prefix_keeps_the_kind_of_a_message():
    assert prefixed("a: ", Note.of("So.")).text == "a: So."
    assert prefixed("a: ", Repair("Repaired: so.", ["name"])).names == ("name",)


def test_table_one_says_in_its_note_what_it_left_out(cars):
    rows = cars.assign(am=cars["am"].mask(cars["carb"] > 5), same=2.5)
    shown = repr(rp.table_one(rows, ["wt", "same"], by="am", tests=True))
    assert "It is missing in 2 rows, left out of the table." in shown
    assert "The Welch test of 'same' cannot be computed on these rows." in shown


def test_many_fits_keep_it_a_note(cars):
    many = rp.fit_many(rp.Model(rp.lm, "mpg ~ day"), cars, by="am")
    (note,) = many.warnings
    assert isinstance(note, Note)
    assert note.endswith(f"] {OF_DATES}")
