"""The same changes, for the tables that are made straight from data."""

from dataclasses import replace

import pytest
from contract.tables import tables_of
from differential.families import FAMILIES
from support import assert_close, quietly

import rparity as rp
from invariance.agreement import differences
from invariance.changes import CHANGES
from invariance.designs import draw

OF_TIMES = next(family for family in FAMILIES if family.name == "coxph")


def curves(design):
    formula = design.written(f"{design.response} ~ g")
    found = rp.survfit(
        formula, design.rows(), weights=design.options.get("weights") and design.name("w")
    )
    return {**tables_of(found), "at": found.at([10, 30, 70])}


def survey_means(design):
    survey = rp.svydesign(design.rows(), ids="site", weights="exposure")
    return rp.svymean([design.name("z"), design.name("h")], survey, by=design.name("g"))


def repeated_means(design):
    names = {"outcome": design.name("z"), "subject": "site", "within": design.name("h")}
    return rp.emmeans(rp.repeated_anova(design.rows(), **names), design.name("h")).means()


ANALYSES = {
    "survfit": curves,
    "survdiff": lambda design: rp.survdiff(design.written(f"{design.response} ~ g"), design.rows()),
    "correlations": lambda design: rp.correlations(
        design.rows(), list(map(design.name, "xzu")), partial=True
    ),
    "svymean": survey_means,
    "cronbach_alpha": lambda design: rp.cronbach_alpha(
        design.rows(), list(map(design.name, "xzu")), reverse=design.name("u")
    ),
    "emmeans of repeated_anova": repeated_means,
}
ANY = ["order of rows", "names", "order of levels", "types"]
PAIRS = [(name, change) for name in ANALYSES for change in ANY]
PAIRS += [("correlations", "units"), ("correlations", "origin"), ("survfit", "repeated rows")]


@pytest.mark.parametrize(("name", "change"), PAIRS)
@pytest.mark.parametrize("seed", range(2))
def test_what_cannot_matter_changes_no_table(name, change, seed):
    design = replace(draw(OF_TIMES, seed), weights_mean="cases")
    if name == "survdiff":
        design = replace(design, response=OF_TIMES.response)
    design.data["w"], design.options["weights"] = design.data["fold"] - 1.0, "w"
    (change,) = (each for each in CHANGES if each.name == change)
    with quietly():
        before, after = (ANALYSES[name](each) for each in (design, change.apply(design)))
    before, after = (
        each if isinstance(each, dict) else tables_of(each) for each in (before, after)
    )
    for key, table in before.items():
        found = differences(table, after[key], [change], design, is_rough=False, is_per_unit=False)
        assert list(found) == [], key


@pytest.mark.parametrize("seed", range(2))
def test_a_curve_has_the_events_of_its_glance(seed):
    with quietly():
        tables = curves(draw(OF_TIMES, seed))
    events = tables["curve"].groupby("group", sort=False)["n_events"].sum()
    assert_close(tables["glance"]["n_events"], events)
