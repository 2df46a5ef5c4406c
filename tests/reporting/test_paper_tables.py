"""Models side by side, and workbooks. Expected figures are those that R prints for mtcars."""

import io
import re
import zipfile

import docx
import numpy as np
import openpyxl
import pandas as pd
import pytest
from markdown_it import MarkdownIt
from support import assert_close, data, pages, quietly
from support.pages import Page

import rparity as rp
from rparity.base import numbers
from rparity.reporting.paper.workbook import run_workbook


@pytest.fixture(scope="module")
def fits():
    cars = data("mtcars")
    return [rp.lm("mpg ~ wt", cars), rp.lm("mpg ~ wt + hp", cars)]


def cells(table):
    frame = table.to_frame()
    return [["", *frame.columns[1:]], *frame.to_numpy().tolist()]


def test_models_stand_side_by_side(fits):
    assert cells(rp.model_table(fits, labels={"wt": "Weight"})) == [
        ["", "(1)", "(2)"],
        ["", "mpg", "mpg"],
        ["(Intercept)", "37.285***", "37.227***"],
        ["", "(1.878)", "(1.599)"],
        ["Weight", "-5.344***", "-3.878***"],
        ["", "(0.559)", "(0.633)"],
        ["hp", "", "-0.032**"],
        ["", "", "(0.009)"],
        ["Observations", "32", "32"],
        ["R²", "0.753", "0.827"],
        ["Adjusted R²", "0.745", "0.815"],
        ["AIC", "166.0", "156.7"],
        ["BIC", "170.4", "162.5"],
    ]


def test_options_change_the_cells_and_the_note(fits):
    table = rp.model_table(
        {"only": fits[0]}, vcov="HC3", below="p_value", stars=False, digits=1, statistics=["sigma"]
    )
    assert cells(table)[-3:] == [["wt", "-5.3"], ["", "(p < .001)"], ["Residual SD", "3.0"]]
    assert "HC3" in repr(table)
    assert "*" not in repr(table)
    assert ["wt", "-0.868***"] in cells(rp.model_table(fits[0], standardize=True))


def test_ratios_are_the_custom_of_some_models_only():
    births = data("MASS::birthwt")
    both = [rp.lm("bwt ~ smoke", births), rp.glm("low ~ smoke", births, family="binomial")]
    rows = cells(rp.model_table(both))
    assert rows[1:3] == [["", "bwt", "low = 1"], ["", "b", "Odds ratio"]]
    assert rows[5][2] == f"{(30 / 44) / (29 / 86):.3f}*"
    assert rows[6][2].startswith("[")
    assert cells(rp.model_table(both, exponentiate=False))[4][2] == "0.704*"


def test_quantiles_get_columns_and_parts_of_a_model_get_rows():
    quantiles = rp.rq("foodexp ~ income", data("quantreg::engel"), tau=[0.25, 0.5])
    rows = cells(rp.model_table(quantiles, below="nothing"))
    assert rows[0] == ["", "(1) τ = 0.25", "(1) τ = 0.5"]
    assert rows[3] == ["income", "0.474***", "0.560***"]
    students = data("pscl::bioChemists")
    table = rp.model_table([rp.glm_nb("art ~ ment", students), rp.hurdle("art ~ ment", students)])
    filled = {row[0]: [bool(cell) for cell in row[1:]] for row in cells(table)}
    assert (filled["ment"], filled["Zero equation: ment"]) == ([True, True], [False, True])
    assert "The zero equation models" in repr(table)


def test_aliased_terms_and_different_rows_are_not_hidden():
    air = data("airquality")
    with quietly():
        table = rp.model_table(
            [rp.lm("Ozone ~ Wind + I(2 * Wind)", air), rp.lm("Temp ~ Wind", air)]
        )
    assert ["I(2 * Wind)", "not estimable", ""] in cells(table)
    assert "different rows" in repr(table)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (numbers.number(-0.00041), "-0.0004"),
        (numbers.number(-0.0), "0.000"),
        (numbers.number(3.2e-7), "3.20e-07"),
        (numbers.number(-np.inf), "-∞"),
        (numbers.p_value(0.04996), "< .050"),
        (numbers.p_value(0.05), ".050"),
        (numbers.p_value(1.0), "> .999"),
        (numbers.p_value(np.nan), ""),
        (numbers.interval(1, np.nan), "[1.000, not estimable]"),
    ],
)
def test_rounding_never_misleads(text, expected):
    assert text == expected


@pytest.fixture(scope="module")
def marked_up():
    fit = rp.lm(pages.FORMULA, pages.marked_up())
    return rp.model_table({"<u>[a]</u>\n": fit}, title="#1 <b>", labels={"(Intercept)": "=A1"})


def tidy(rows):
    return [[" ".join(cell.split()).replace("−", "-") for cell in row] for row in rows]


def test_html_and_markdown_show_users_text_as_it_is(marked_up):
    markdown = MarkdownIt("commonmark").enable("table").render(marked_up.to_markdown())
    for page in (Page(marked_up.to_html()), Page(markdown)):
        assert page.tables[0][: len(cells(marked_up))] == tidy(cells(marked_up))
        assert "#1 <b>" in page.text
        assert page.root.xpath("//script | //u | //b | //code | //a") == []
    assert re.search(r"(?<!\\)\$", marked_up.to_markdown()) is None


def test_latex_shows_users_text_as_it_is(marked_up):
    latex = marked_up.to_latex()
    assert r"\quad \$x\textasciicircum{}\$ \& 50\% \_a\_ {*}b{*} \textbar{} c &" in latex
    assert r"\quad =1+2 \textbackslash{}end\{table\} &" in latex
    assert r"\caption{\#1 \textless{}b\textgreater{}}" in latex
    assert latex.count(r"\end{table}") == 1
    rows = [line for line in latex.splitlines() if line.endswith(r"\\")]
    assert {len(re.findall(r"(?<!\\)&", row)) for row in rows} == {1}


def test_word_and_csv_show_users_text_as_it_is(marked_up, tmp_path):
    document = docx.Document(marked_up.save(tmp_path / "table.docx"))
    found = [[cell.text for cell in row.cells] for row in document.tables[0].rows]
    assert tidy(found) == tidy(cells(marked_up))
    assert document.paragraphs[0].text == "#1 <b>"
    assert "\n'=A1," in marked_up.save(tmp_path / "table.csv").read_text("utf-8")


def test_a_workbook_holds_numbers_as_numbers_and_text_as_text(fits, tmp_path):
    texts = ["=1+2", "#N/A", "@SUM(A1)", "-1+1", "007", "bell\a"]
    mine = pd.DataFrame({"=h": texts, "v": [np.inf, np.nan, 1, 2, 3, 4]}, index=list("abcdef"))
    mine.attrs["warnings"] = ["=careful"]
    results = {"a/b" * 20: fits[1], "A/B" * 20: fits[0].augment(), "contents": mine}
    book = openpyxl.load_workbook(rp.write_workbook(results, tmp_path / "tables.xlsx"))
    contents, model, rows, own = book
    assert [row[1] for row in contents.values][1:] == book.sheetnames[1:]
    assert max(map(len, book.sheetnames)) == 31
    assert_close(
        [row[1:] for row in model.values][1:], fits[1].coefficients().iloc[:, 1:], 1e-15, 0
    )
    assert rows["A2"].value == "Mazda RX4"
    assert [cell.value for cell in own["B"]] == ["=h", *texts[:-1], "bell\ufffd"]
    assert [cell.value for cell in own["C"]][1:4] == ["Inf", None, 1]
    assert contents["D4"].value == "=careful"
    assert {cell.data_type for cell in (*own["B"], contents["D4"])} == {"s"}


def test_a_runs_workbook_holds_no_time_and_sends_a_huge_table_to_its_csv(fits):
    tables = {"model": fits[0].coefficients(), "rows": pd.DataFrame({"x": range(10**6)})}
    content = io.BytesIO(run_workbook(tables, {}))
    book = openpyxl.load_workbook(content)
    assert book.sheetnames == ["Contents", "model"]
    assert "rows.csv" in book["Contents"]["B3"].value
    with zipfile.ZipFile(content) as archive:
        assert {entry.date_time[0] for entry in archive.infolist()} == {1980}
        assert b"modified" not in archive.read("docProps/core.xml")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fits: rp.model_table([]), "is empty"),
        (lambda fits: rp.model_table(fits, labels={"wgt": "Weight"}), "Did you mean 'wt'"),
        (lambda fits: rp.model_table(fits, statistics=["r2"]), "no model's glance"),
        (lambda fits: rp.model_table(fits).save("table.pdf"), "must end in one of .docx"),
        (
            lambda fits: rp.model_table(rp.rlm("mpg ~ wt", data("mtcars")), vcov="HC3"),
            "`vcov` does not apply",
        ),
        (lambda fits: rp.write_workbook(fits, "tables.xls"), "must end in .xlsx"),
        (lambda fits: rp.write_workbook(pd.DataFrame({"x": range(2**20)}), "t.xlsx"), "a sheet"),
    ],
)
def test_bad_input_is_named(call, message, fits):
    with pytest.raises(rp.InputError, match=message):
        call(fits)
