"""One rule for every file that a user names: rparity replaces only what it wrote, unless forced.

`fixtures/released` holds what the two releases wrote for `lm("mpg ~ wt", mtcars)`.
"""

import os
import shutil
from itertools import permutations
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest
from support import data

import rparity as rp
from rparity import suite
from rparity.base.output import write_file
from rparity.requests import run_request

RELEASED = sorted((Path(__file__).parent / "fixtures/released").glob("*/*"))
TABLES = [f"table.{ending}" for ending in ("tex", "md", "html", "csv", "docx")]
BOARDS = [f"board.{ending}" for ending in ("md", "html", "xml", "yaml")]
JSON = ["fit.json", "reference.json", "verdict.json", "checks.json"]
NAMES = [*TABLES, *BOARDS, *JSON, "report.html", "tables.xlsx"]


@pytest.fixture(scope="module")
def fit():
    return rp.lm("mpg ~ hp", data("mtcars"))


@pytest.fixture(scope="module")
def board():
    return suite.score(lambda case: {"(Intercept)": 2.0}, only="lm-plain")


@pytest.fixture
def write(fit, board, cli, tmp_path_factory):
    """Writes to a path as the writer does whose file has that name."""

    def command(*words, force):
        finished = cli(*words, *["--force"] * force)
        if finished.status:
            raise rp.InputError(finished.err)

    def verdict(path, force):
        folder = tmp_path_factory.mktemp("compared")
        rp.record(fit.coefficients(), folder / "reference.json", seeds=0)
        fit.coefficients().to_csv(folder / "answer.csv", index=False)
        files = (folder / "reference.json", folder / "answer.csv")
        command("compare", *files, "--json", path, force=force)

    writers = {
        "board": board.save,
        "fit": fit.save,
        "reference": lambda path, force: rp.record(fit.glance(), path, seeds=0, force=force),
        "report": lambda path, force: rp.report(fit.glance(), path, force=force),
        "tables": lambda path, force: rp.write_workbook(fit, path, force=force),
        "verdict": verdict,
        "checks": lambda path, force: command(
            "verify", "--section", "effects", "--json", path, force=force
        ),
    }

    def write(path, force=False, like=None):
        stem = Path(like or path).stem
        (writers.get(stem) or rp.model_table(fit).save)(path, force=force)

    return write


def assert_kept(path, write, match="rparity did not write it, or it has been edited.*force=True"):
    before = path.read_bytes()
    with pytest.raises(rp.InputError, match=match):
        write(path)
    assert path.read_bytes() == before


@pytest.mark.parametrize("name", NAMES)
def test_a_users_file_is_replaced_only_by_force(name, write, tmp_path):
    path = tmp_path / name
    path.write_text("My thesis, which mentions rparity.\n")
    assert_kept(path, write)
    write(path, force=True)
    own = path.read_bytes()
    assert b"My thesis" not in own
    write(path)
    path.write_bytes(b"")  # As a temporary file is handed over.
    write(path)
    assert path.read_bytes() == own
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("old", RELEASED, ids=lambda path: f"{path.parent.name}-{path.name}")
def test_a_file_of_any_release_is_replaced(old, write, tmp_path):
    # Nothing tells a CSV table of theirs from a user's.
    write(path := Path(shutil.copy(old, tmp_path)), force=old.suffix == ".csv")
    (fresh := tmp_path / "fresh").mkdir()
    write(fresh / old.name)
    assert path.read_bytes() == (fresh / old.name).read_bytes()


@pytest.mark.parametrize("name", ["table.tex", "table.md", "table.html", "board.md", "report.html"])
def test_a_document_with_a_table_pasted_into_it_is_the_users(name, write, tmp_path):
    write(path := tmp_path / name)
    tables = [path.read_bytes(), *(old.read_bytes() for old in RELEASED if old.name == name)]
    words = b"Cars that weigh more use more fuel.\n"
    for table in tables:
        for document in (words + table, table + b"\n" + words, table + words + table):
            path.write_bytes(document)
            assert_kept(path, write)


@pytest.mark.parametrize("name", ["table.tex", "table.md", "table.html", "report.html", *BOARDS])
def test_an_edit_is_kept_but_other_line_ends_are_no_edit(name, write, tmp_path):
    write(path := tmp_path / name)
    own = path.read_bytes()
    path.write_bytes(own.replace(b"\n", b"\r\n"))
    write(path)
    path.write_bytes(own.replace(b"Intercept", b"Constant").replace(b"lm", b"OLS"))
    assert_kept(path, write)


def test_an_office_file_that_was_saved_again_is_the_users(write, tmp_path):
    write(word := tmp_path / "table.docx")
    document = docx.Document(word)
    document.add_paragraph("Discussion")
    document.save(word)
    assert_kept(word, write)
    write(excel := tmp_path / "tables.xlsx")
    openpyxl.load_workbook(excel).save(excel)
    assert_kept(excel, write)


@pytest.mark.parametrize(
    "text",
    [
        "term,grade\nautumn,3.4\nspring,-2.9\n",
        "term,estimate,p_value\nwt,-5.34,<.001\n",
        "id,age\n",
        "term,enrolled\r\nAutumn,120\r\n\r\n",
        "term,passed\nAutumn,12 (37.5)",
    ],
)
def test_data_that_resemble_a_table_are_the_users(text, write, tmp_path):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    assert_kept(path, write)


def test_a_table_of_plain_numbers_is_still_known_as_rparitys(tmp_path):
    for grade in (3.4, 2.9):
        table = rp.paper_table(pd.DataFrame({"season": ["autumn"], "grade": [grade]}))
        assert pd.read_csv(table.save(tmp_path / "grades.csv")).values.tolist() == [
            ["autumn", grade]
        ]


def test_a_verdict_does_not_replace_the_reference(write, tmp_path):
    write(path := tmp_path / "reference.json")
    assert_kept(path, lambda to: write(to, like="verdict"), "it is a reference, not a verdict")


@pytest.mark.parametrize(("old", "new"), [*permutations(["report", "table", "board"], 2)])
def test_a_page_does_not_replace_one_of_another_kind(old, new, write, tmp_path):
    write(path := tmp_path / f"{old}.html")
    assert_kept(path, lambda to: write(to, like=new), rf"it is a \w*{old}, not a \w*{new}")


def test_every_way_to_a_report_has_the_rule(fit, cli, tmp_path):
    page = tmp_path / "index.html"

    def command(path, force=False):
        finished = cli(
            "fit", "lm", "mpg ~ 1", "datasets::mtcars", "--report", path, *["--force"] * force
        )
        if finished.status:
            raise rp.InputError(finished.err)

    for write in (fit.report, rp.report(fit.glance()).save, command):
        page.write_text("<!doctype html>\n<h1>My home page</h1>\n")
        assert_kept(page, write)
        write(page, force=True)
        assert "Computed by rparity" in page.read_text("utf-8")


def test_a_run_replaces_a_page_that_rparity_saved_in_its_folder(write, tmp_path):
    write(tmp_path / "report.html")
    (request := tmp_path / "cars.yaml").write_text(
        "version: 1\ndata: {dataset: 'datasets::mtcars'}\nsteps: {r: {call: correlations}}\n"
    )
    run_request(request).write(tmp_path)
    assert "<title>cars</title>" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("failing", ["write_bytes", "replace"])
def test_a_failed_write_loses_nothing(failing, tmp_path, monkeypatch):
    (path := tmp_path / "thesis.tex").write_text("mine")
    working = getattr(Path, failing)

    def full_disk(self, *arguments):
        if self.name == "0":  # The new file, as it is staged.
            raise OSError("No space left on device")
        return working(self, *arguments)

    monkeypatch.setattr(Path, failing, full_disk)
    assert_kept(path, lambda to: write_file(to, "new", force=True), "No space left")
    assert list(tmp_path.iterdir()) == [path]


def test_a_pipe_is_not_replaced_by_a_file(write, tmp_path):
    os.mkfifo(path := tmp_path / "table.tex")
    with pytest.raises(rp.InputError, match="a device or a pipe"):
        write(path, force=True)
    assert path.is_fifo()
