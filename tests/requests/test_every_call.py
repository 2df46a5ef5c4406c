"""Every public function that a request can call, through `rparity run` in a new process."""

import shutil
from pathlib import Path

import docx
import matplotlib.image
import pandas as pd
import pytest
import yaml
from project.command import shell
from support import ROOT, data
from support.pages import Page

import rparity as rp
from rparity.requests import catalog, presenting

REQUEST = Path(__file__).with_name("every_call.yaml")
STEPS = yaml.safe_load(REQUEST.read_text("utf-8"))["steps"]


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("every_call")
    shutil.copy(REQUEST, folder)
    rp.lm("mpg ~ wt", data("mtcars")).save(folder / "saved.json")
    shell(f"rparity run {REQUEST.name} --out out", folder)
    return folder / "out"


def test_every_function_has_a_step():
    called = {step["call"] for step in STEPS.values()}
    without = sorted((catalog.functions() | presenting.functions()).keys() - called)
    assert without == [], f"Give each a step in {REQUEST.name}."


def test_every_step_leaves_its_files_and_its_section(out):
    page = Page((out / "report.html").read_text("utf-8"))
    assert len(page.root.xpath("//section")) > len(STEPS)
    for name, step in STEPS.items():
        if step["call"] in presenting.functions():
            usual = presenting.usual_formats(step["call"])
            assert all((out / f"{name}.{e}").stat().st_size for e in step.get("formats", usual))
        else:
            tables = sorted(out.glob(f"{name}.*csv"))
            assert any(pd.read_csv(path).select_dtypes("number").size for path in tables), name
    for picture in out.glob("*.png"):
        red, _, blue, _ = matplotlib.image.imread(picture)[::3, ::3].T
        is_drawn = red < 0.5 if picture.stem == "plot_sem" else red != blue  # It has no axes.
        assert is_drawn.any(), f"{picture.name} has nothing on its axes"


def test_the_example_of_a_paper_has_rs_numbers_in_its_table_and_sentences(tmp_path):
    shell(f'rparity run "{ROOT}/examples/paper.yaml" --out paper', tmp_path)
    (table,) = docx.Document(tmp_path / "paper/Table 2.docx").tables
    cells = [[cell.text for cell in row.cells] for row in table.rows]
    (smoking,) = (row for row in cells if row[0] == "Smoker")
    # exp(coef(glm(low ~ smoke, binomial, birthwt))), and with lwt and factor(race) too
    assert [cell.rstrip("*") for cell in smoking[1:]] == ["2.022", "2.886"]
    assert "2.89" in (tmp_path / "paper/Results.txt").read_text("utf-8")
    assert (tmp_path / "paper/Figure 1.pdf").read_bytes().startswith(b"%PDF")
