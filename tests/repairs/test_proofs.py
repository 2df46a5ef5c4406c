"""Each repair has a proof that R is wrong and that rparity is right."""

import re
from math import sqrt

import numpy as np
import pytest
from support import ROOT

from repairs.proof import all_proofs

NAMING_CALL = re.compile(r'(?<![\w.])(?<!def )(?:warn_repair|repair_note)\(\s*(?:"([^"]*)"|(\w+))')


@pytest.mark.parametrize("proof", all_proofs(), ids=str)
def test_r_fails_the_check_and_the_repair_passes_it(proof):
    theirs, right = proof.plain("r"), proof.plain("right")
    raw, repairs = proof.asked(False)
    assert not repairs, "repair=False repaired something"
    assert proof.same(raw, theirs), f"repair=False gives {raw}, and plain R {theirs}"
    ours, repairs = proof.asked(True)
    assert proof.name in repairs, f"the warnings name {repairs}"
    assert np.isfinite(ours).any(), "there is nothing to compare"
    assert proof.same(ours, right), f"the repair gives {ours}, and the independent route {right}"
    assert not proof.same(theirs, right, slack=10), "R's own number is as good"
    CHECKS[proof.check](proof, theirs, ours)


def twins_agree(proof, theirs, ours):
    twin = proof.plain("twin")
    assert twin is not None, "R has no answer for the twin"
    assert not proof.same(theirs, twin, slack=10), "R passes the check"
    our_twin, _ = proof.asked(True, twin=True)
    assert proof.same(ours, our_twin), f"the repair gives {ours}, and for the twin {our_twin}"


def is_at_the_optimum(proof, theirs, ours):
    at_theirs, at_right = proof.plain("heights")
    assert np.isfinite(at_right)
    assert not at_theirs >= at_right - 1e-9 * abs(at_right), "R's answer is as high"


def keeps_its_error_rate(proof, theirs, ours):
    stated, of_r, of_right, n = proof.plain("rates")
    noise = 3 * sqrt(stated * (1 - stated) / n)
    assert abs(of_r - stated) > max(noise, stated / 2), "R's rate is near the stated one"
    assert abs(of_right - stated) <= max(noise, stated / 4), "the repaired rate is off too"


CHECKS = {
    "invariance": twins_agree,
    "consistency": twins_agree,
    "optimum": is_at_the_optimum,
    "error rate": keeps_its_error_rate,
}


def names_in_the_source():
    """A name that is not written out in its call could escape this list."""
    paths = [*(ROOT / "r_scripts").rglob("*.R"), *(ROOT / "src").rglob("*.py")]
    paths.remove(ROOT / "r_scripts/core/repairing.R")
    calls = [
        (path.name, *found)
        for path in paths
        for found in NAMING_CALL.findall(path.read_text("utf-8"))
    ]
    assert [call for call in calls if not call[1]] == []
    return {name for _, name, _ in calls}


def test_every_repair_in_the_source_has_a_proof():
    assert names_in_the_source() == {proof.name for proof in all_proofs()}


def test_the_page_of_departures_lists_every_repair_with_its_checks():
    page = (ROOT / "docs/departures.md").read_text("utf-8")
    section = page[page.index("\n### ") : page.index("\n## Conventions")]
    rows = re.findall(r"^\| `([a-z0-9-]+)` \|.* \| ([a-z, ]+) \|$", section, re.MULTILINE)
    assert len(rows) == len(re.findall(r"^\| (?!name \||---)", section, re.MULTILINE))
    listed = {(name, check) for name, checks in rows for check in checks.split(", ")}
    assert listed == {(proof.name, proof.check) for proof in all_proofs()}
