"""A seeded sample of the invariance suite. `make invariance` runs it all."""

import pytest
from differential.families import FAMILIES

from invariance import judge
from invariance.changes import CHANGES
from invariance.designs import draw
from invariance.exemptions import EXEMPTIONS


@pytest.mark.parametrize("at", range(len(FAMILIES)), ids=[family.name for family in FAMILIES])
def test_what_cannot_matter_changes_no_table(at):
    is_slow_with_slopes = FAMILIES[at].name in ("glmer", "clmm")  # Odd seeds have random slopes.
    seed = 0 if is_slow_with_slopes else at % 2
    found, tables = judge.findings(FAMILIES[at], seed, share_of_options=0.15)
    assert list(map(str, found)) == []
    assert tables >= 8


@pytest.mark.parametrize("exemption", EXEMPTIONS, ids=lambda each: each.reason[:40])
def test_an_exemption_has_a_reason_and_names_a_change(exemption):
    assert len(exemption.reason.split()) > 5
    assert set(exemption.changes.split("|")) <= {change.name for change in CHANGES}


@pytest.mark.parametrize(
    ("name", "seed", "change", "table"),
    [
        ("lm", 1, "order of levels", "predict(newdata)"),
        ("glm", 0, "repeated rows", "avg_predictions"),
        ("lm", 0, "idle rows", "coefficients(vcov)"),
    ],
)
def test_it_finds_the_faults_of_unrepaired_r(name, seed, change, table):
    design = draw(next(family for family in FAMILIES if family.name == name), seed)
    design.options["repair"] = False
    study = judge.Study(design)
    questions = [question for question in judge.questions_for(study.fit) if question.name == table]
    (finding,) = judge.after_changes(study, [c for c in CHANGES if c.name == change], questions)
    assert (finding.check, finding.table) == (change, table)


@pytest.mark.parametrize(
    ("name", "seed", "change", "table"),
    [
        ("lm", 4, "units", "simple_slopes"),
        ("glmer", 2, "successes and failures", "emmeans(weights)"),
    ],
)
def test_designs_beyond_the_sample_that_once_disagreed(name, seed, change, table):
    study = judge.Study(draw(next(family for family in FAMILIES if family.name == name), seed))
    (question,) = (each for each in judge.questions_for(study.fit) if each.name == table)
    assert study.answer(question).tables
    assert judge.after_changes(study, [c for c in CHANGES if c.name == change], [question]) == []
