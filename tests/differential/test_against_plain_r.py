import inspect
from collections import defaultdict

import pytest

import rparity as rp
from differential.families import FAMILIES
from differential.generator import draw
from differential.judge import LISTED, findings, judge, plain_answers
from differential.questions import SHOWN_BY
from rparity.requests import catalog


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_no_table_differs_from_plain_r_silently(family):
    found = findings([draw(family, seed) for seed in range(max(4, 2 * len(family.variants)))])
    assert [finding for finding in found if finding.verdict in LISTED] == []
    compared = defaultdict(int)
    for finding in found:
        compared[finding.question] += finding.numbers
    assert [question for question, numbers in compared.items() if not numbers] == []
    declared = map(
        type, catalog.Signature.of(getattr(rp, family.name)).returns.declaration.capabilities
    )
    assert [kind for kind in declared if not SHOWN_BY[kind] & compared.keys()] == []


@pytest.mark.parametrize(("name", "seed"), [("firth", 7006), ("clmm", 7011)])
def test_marginal_means_with_an_ordered_factor_or_rows_of_weight_zero(name, seed):
    (family,) = (family for family in FAMILIES if family.name == name)
    means = (each for each in findings([draw(family, seed)]) if each.question == "means")
    assert {each.repair: each.verdict for each in means} == {True: "repaired", False: "same"}


def test_averages_of_lmrob_with_rows_of_weight_zero():
    (family,) = (family for family in FAMILIES if family.name == "lmrob")
    found = (each for each in findings([draw(family, 1066)]) if each.question == "average")
    assert {each.repair: each.verdict for each in found} == {True: "repaired", False: "same"}


def test_every_model_is_declared():
    functions = (getattr(rp, name) for name in rp.__all__)
    returned = {
        f.__name__: inspect.get_annotations(f).get("return")
        for f in filter(inspect.isfunction, functions)
    }
    models = {
        name
        for name, kind in returned.items()
        if inspect.isclass(kind) and issubclass(kind, rp.Fit) and kind is not rp.Fit
    }
    have_their_own = {"r_model", "arima", "sem", "cfa", "growth"}
    assert models - have_their_own == {family.name for family in FAMILIES}


def test_a_repair_of_the_tests_does_not_excuse_another_estimate():
    cases = (draw(FAMILIES[0], seed) for seed in range(9))
    case = next(c for c in cases if c.data["site"].nunique() < 50 and "weights" not in c.options)
    answer = plain_answers([case])[case.name]["clustered"]
    (finding,) = judge(case, {"clustered": answer}, repair=True)
    assert (finding.verdict, "few-clusters" in finding.repairs) == ("repaired", True)
    answer["estimate"][1] *= 1.0002
    (finding,) = judge(case, {"clustered": answer}, repair=True)
    assert finding.verdict == "silent"


def test_a_difference_of_two_parts_in_10_000_is_found():
    case = draw(FAMILIES[0], 0)
    answer = plain_answers([case])[case.name]["coefficients"]
    answer["std_error"][1] *= 1.0002
    (finding,) = judge(case, {"coefficients": answer}, repair=True)
    assert finding.verdict == "silent"
    assert finding.detail.startswith("std_error[1]")
