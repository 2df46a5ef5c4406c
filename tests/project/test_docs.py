"""The examples of the README and the docs run, and raise only the warnings that they teach."""

import re

import pytest
from manual import support as support_table
from manual.examples import EXAMPLE, executed
from support import ROOT, lacking

import rparity as rp

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
WITH_EXAMPLES = [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))]


def justified_warnings(page):
    """The opening words of each warning that docs/warnings.md lists for this page."""
    listing = (ROOT / "docs/warnings.md").read_text("utf-8")
    return re.findall(rf"^\| \[.*?\]\({page.name}\) \| \"(.*?)\" \| \w.* \|$", listing, re.M)


@pytest.mark.parametrize("page", WITH_EXAMPLES, ids=lambda page: page.name)
def test_examples_run_with_the_warnings_that_are_justified(page, tmp_path):
    try:
        text, warnings = executed(page, tmp_path / page.name)
    except rp.SetupError as error:
        lacking(str(error))
    openings = justified_warnings(page)
    assert len(warnings) == len(openings), warnings
    assert all(map(str.startswith, warnings, openings)), warnings
    for _, quoted in EXAMPLE.findall(page.read_text("utf-8")):
        assert quoted.strip() in text


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_table_of_models_and_analyses_is_current():
    assert support_table.PAGE.read_text("utf-8") == support_table.text()
