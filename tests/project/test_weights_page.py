"""The manual's table of what weights mean, against what each model's fit declares."""

import inspect
import re

import pytest
from differential.families import FAMILIES
from invariance.designs import draw, weight_meaning
from support import ROOT, quietly

from rparity.requests import catalog

WEIGHTED = {n for n, f in catalog.models().items() if "weights" in inspect.signature(f).parameters}


def listed():
    """A glm is in two rows, since its weights mean one thing or the other by its family."""
    section = (ROOT / "docs/data.md").read_text("utf-8").split("## Weights")[1].split("\n## ")[0]
    found = {}
    for meaning, models in re.findall(r"^\| (.*?) \| .* \| (.*`.*) \|$", section, re.M):
        for name in re.findall(r"`(\w+)`", models):
            found.setdefault(name, set()).add(meaning)
    return found


def test_the_page_lists_every_model_that_takes_weights():
    assert listed().keys() == WEIGHTED | {"svyglm", "svycoxph"}


@pytest.mark.parametrize(
    "family", [f for f in FAMILIES if f.name in WEIGHTED], ids=lambda f: f.name
)
def test_the_page_gives_a_model_the_meaning_that_its_fit_declares(family):
    with quietly():
        fit = draw(family, 0, empty_cell=False).fit()
    assert weight_meaning(fit) in listed()[family.name]
