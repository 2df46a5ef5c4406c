"""The table of weights in docs/data.md, against what each model's record declares."""

import inspect
import re

from support import ROOT

import rparity as rp
from rparity.requests import catalog
from rparity.runtime.jobs import run

# A glm's weights mean one thing or the other by its family.
ROWS_OF = {
    "as_cases": {"cases"},
    "as_grouped_cases": {"grouped cases"},
    "as_inverse_variances": {"inverse variances"},
    "as_glm_weights": {"grouped cases", "inverse variances"},
    "as_sampling_weights": {"sampling"},
}


def declared(function):
    record = catalog.Signature.of(function).returns.declaration.record
    is_it = ", ".join(f"identical({record}$weights_mean, {name})" for name in ROWS_OF)
    (name,) = (n for n, holds in zip(ROWS_OF, run(None, f"c({is_it})").value, strict=True) if holds)
    return ROWS_OF[name]


def test_the_page_gives_each_model_the_meaning_of_its_record():
    section = (ROOT / "docs/data.md").read_text("utf-8").split("## Weights")[1].split("\n## ")[0]
    listed = {}
    for meaning, models in re.findall(r"^\| (.*?) \| .* \| (.*`.*) \|$", section, re.M):
        for name in re.findall(r"`(\w+)`", models):
            listed.setdefault(name, set()).add(meaning)
    weighted = {
        n: f for n, f in catalog.models().items() if "weights" in inspect.signature(f).parameters
    }
    assert listed == {name: declared(f) for name, f in (weighted | {"svyglm": rp.svyglm}).items()}
