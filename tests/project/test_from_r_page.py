"""The calls in the table from R to rparity run, and every analysis has one."""

import re

import matplotlib.pyplot as plt
import pytest
from support import ROOT, lacking, quietly

import rparity as rp
from rparity.requests import catalog

PAGE = (ROOT / "docs/from-r.md").read_text("utf-8")
CALLS = [call.replace(r"\|", "|") for call in re.findall(r"^\| .* \| `([^`]*)` \|$", PAGE, re.M)]


def test_every_analysis_and_plot_is_in_the_table_from_r():
    wanted = [*catalog.functions(), *(name for name in rp.__all__ if name.startswith("plot_"))]
    assert [name for name in wanted if f"rp.{name}(" not in "".join(CALLS)] == []


@pytest.fixture(scope="module")
def names():
    found = {}
    with quietly():
        exec(re.search(r"^```python\n(.*?)^```", PAGE, re.M | re.S)[1], found)
    return found


@pytest.mark.parametrize("example", CALLS)
def test_each_call_of_the_table_from_r_runs(example, names, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    try:
        with quietly():
            assert eval(example, names) is not None
    except rp.SetupError as error:
        lacking(str(error))
    plt.close("all")
