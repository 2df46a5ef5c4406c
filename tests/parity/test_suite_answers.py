"""No correct program fails the suite, no case is vacuous, and the matrices are right."""

import os
from collections import Counter

import numpy as np
import pytest
import record_suite
from conformance import routes
from conformance.analyses import all_plans
from conformance.data import all_data
from conformance.features import Feature, features_of
from support import ROOT, quietly

import rparity as rp
from rparity import suite
from rparity.base.checks import models_that
from rparity.parity.suite.cases import FOLDER, reference_of

CASES = suite.cases()
WRONG_IN_R = {case.name for case in CASES if case.r_default_is_wrong}
# `make conformance` runs them all.
PLANS = all_plans()[:: 1 if os.environ.get("EVERY_CASE") else 13]


def not_passed(board):
    return {o.case.name: o.finding for o in board.outcomes if o.status in ("failed", "convention")}


def test_it_has_every_model_and_is_small():
    assert [case.name for case in CASES] == [plan.name for plan in all_plans()]
    assert len({case.name for case in CASES}) == len(CASES)
    assert set(models_that(lambda declared: True)) <= {case.model for case in CASES}
    assert sum(path.stat().st_size for path in FOLDER.rglob("*.*")) < 5e6


def test_what_the_ports_implement_has_eight_cases_each():
    counts = Counter(case.table["call"] for case in CASES)
    counts["df"] = sum("df" in case.answer["required"] for case in CASES)
    tables = ("at", "survdiff", "emmeans", "contrasts", "anova", "variance_components", "df")
    assert [name for name in tables if counts[name] < 8] == []


@pytest.mark.parametrize("order", [0, 1, 5])  # The tolerances never saw the last.
def test_rs_own_tables_pass_in_any_order_of_the_rows(order):
    tables = routes.in_r(CASES, order)
    board = suite.score(lambda case: tables[case.name], require="*")
    found = not_passed(board)
    assert {name: found[name] for name in found.keys() - WRONG_IN_R} == {
        "zeroinfl-negbin": "theta as a coefficient",
        "hurdle-negbin": "theta as a coefficient",
        "coxph-aliased": "Zero for an aliased term",
    }
    assert order or found.keys() >= WRONG_IN_R


def test_a_second_route_passes_in_every_iterative_family():
    in_r = routes.in_r([case for case in CASES if case.name not in WRONG_IN_R], "other")
    attempted = set()
    for route in (lambda case: in_r.get(case.name), routes.in_python):
        board = suite.score(route)
        assert [o.case.name for o in board.outcomes if o.status == "failed"] == []
        attempted |= {o.case.family for o in board.outcomes if o.status == "passed"}
    assert {case.family for case in CASES if routes.is_iterative(case)} <= attempted


def test_the_page_gives_the_least_tolerance_of_an_iterative_fit():
    (case,) = (case for case in CASES if case.name == "glm-logit-plain")
    table = routes.table_of(rp.read_reference(reference_of(case)))
    share = np.median(table.tolerance["estimate"] / table.magnitudes()["estimate"])
    assert f"{share:.1e}".replace("e-0", "e-") in (ROOT / "docs/suite.md").read_text("utf-8")


def without_some_rows(data, plan):
    """A quantile of whole numbers moves only if the rows that go are to one side of it."""
    if plan.call == "quantiles" or plan.data == "tied":
        return data.sort_values(data.columns.intersection(["y", "time", "weeks"])[0])[
            len(data) // 4 :
        ]
    return data.drop(index=data.index[1::4]).reset_index(drop=True)


@pytest.mark.parametrize("plan", PLANS, ids=lambda plan: plan.name)
def test_ignoring_what_a_case_probes_fails_it(plan):
    """The program gives no more than the required columns, and 0 for a term that it ignores."""
    (case,) = (case for case in CASES if case.name == plan.name)
    right, keys = rp.read_reference(reference_of(case)).tables["answer"], case.answer["keys"]
    data = all_data()[plan.data]
    data = data[record_suite.used_columns(plan, data)]
    passed = []
    fewer = Feature("the rows", plan, lambda rows: without_some_rows(rows, plan))
    for words, other, change in (fewer, *features_of(plan)):
        # With its default link, R finds no inverse Gaussian fit to these data.
        if other is None or (plan.name, words) == ("glm-inverse-gaussian", "link=log"):
            continue
        with quietly():
            table = record_suite.table_of(other, record_suite.fitted(other, change(data)))
        if len(table) != len(right):
            shared = [key for key in keys if key in table]
            table = right[keys].merge(table.drop_duplicates(shared), "left", shared).fillna(0)
        answer = table.reindex(columns=case.answer["required"], fill_value=0).reset_index(drop=True)
        passed += [words] * suite.score(lambda _, own=answer: own, only=case.name).passed
    assert passed == []


@pytest.mark.parametrize("case", [c for c in CASES if "matrix" in c.files], ids=lambda c: c.name)
def test_a_matrix_has_the_rows_and_terms_of_the_fit(case):
    step = rp.read_reference(reference_of(case)).steps["answer"]
    matrix, rows = case.read("matrix"), case.read("outcome")["row"]
    assert len(matrix) == len(rows) and np.isfinite(matrix).all(axis=None)
    assert case.read().iloc[rows - 1].drop(columns="unused", errors="ignore").notna().all(axis=None)
    if case.model != "pool":
        assert len(rows) == len(case.read()) - len(step.about["rows_dropped"])
    if case.table["call"] == "coefficients":
        assert set(matrix) <= {row[-1] for row in case.answer["rows"]}
