"""What the pieces of a work say does not depend on the number of workers."""

import pytest

from rparity.errors import Note, Repair
from rparity.parallel.pieces import repeat
from rparity.runtime.jobs import run
from rparity.script import Code, Script


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_warning_a_note_and_a_repair_keep_their_kinds(jobs):
    work = Code('function(i) { warn("Odd."); note("Plain."); warn_repair("name", "Wrong."); i }')
    found = run(repeat(Script(), "rows", work, 4, "Work", jobs), "NULL").warnings
    assert [type(each) for each in found] == [str, Note, Repair]
    assert found[:2] == ("Odd.", "Note: Plain.")
    assert found[2].startswith("Repaired: Wrong.") and found[2].names == ("name",)
