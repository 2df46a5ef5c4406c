"""Propensity scores and a survey's tables, under changes that cannot matter."""

import numpy as np
import pandas as pd
import pytest
from differential.generator import predictors
from support import assert_close, quietly

import rparity as rp


def drawn():
    rng = np.random.default_rng(7)
    rows = predictors(rng, 240)[["x", "z", "g", "h", "exposure"]]
    rows["t"] = (rng.logistic(size=240) + 0.6 * rows["x"] > 1).astype(float)
    return rows.assign(y=rng.normal(size=240) + rows["x"], site=rng.permutation(240) % 16)


def reversed_levels(values):
    return pd.Categorical(values, sorted(set(values), reverse=True))


CHANGES = {
    "order of rows": lambda rows: rows.sample(frac=1, random_state=1),
    "units and origin": lambda rows: rows.assign(z=rows["z"] * 1e6 + 3e7),
    "unit of the weights": lambda rows: rows.assign(exposure=rows["exposure"] * 1e4),
    "order of levels": lambda rows: rows.assign(g=reversed_levels(rows["g"].astype(str))),
    "types": lambda rows: rows.assign(t=rows["t"] == 1, site=rows["site"].astype(str)),
    "unused columns": lambda rows: rows.assign(v1=np.nan, sample="a", design=1),
}


def sorted_by(table, *keys):
    return table.sort_values(list(keys), key=lambda values: values.astype(str))


def of_scores(rows, **options):
    found = rp.propensity("t ~ x + z + g", rows, **options)
    balance = sorted_by(found.balance(), "variable", "level")
    return [
        found.weights().sort_index(),
        balance[["smd_before", "smd_after", "variance_ratio"]],
        found.glance().drop(columns="group"),
        rp.svyglm("y ~ t", found.design()).coefficients().drop(columns="term"),
    ]


def of_a_survey(design):
    described = rp.table_one(design, ["x", "z", "g"], "t", skewed="z", tests=True).numbers()
    fit = rp.svyglm("y ~ x * h + z", design)
    proportions = rp.svyciprop("g", design)
    return [
        sorted_by(rp.svytable("g", design, by="h"), "by", "level")[["n", "estimate"]],
        sorted_by(proportions, "level")[["estimate", "std_error", "conf_low", "conf_high"]],
        rp.svychisq("g", "t", design)[["statistic", "df", "p_value"]],
        rp.svyquantile("x", design, 0.5, by="t")[["estimate", "conf_low", "conf_high"]],
        described.drop_duplicates("variable")[["smd", "p_value"]],
        rp.anova(fit, test="LR")[["statistic", "p_value"]],
    ]


def replicated(rows):
    kept = {f"r{at}": rows["exposure"] * (rows["site"].astype(int) != at) for at in range(16)}
    rows = rows.assign(**kept)
    return rp.svrepdesign(rows, weights="exposure", repweights=[*kept], type="JK1", scale=15 / 16)


ANALYSES = {
    "weights": lambda rows: of_scores(rows, stabilize=True, trim=0.98),
    "matching": lambda rows: of_scores(rows, method="match", caliper=0.3, ratio=2),
    "clusters": lambda rows: of_a_survey(rp.svydesign(rows, ids="site", weights="exposure")),
    "replicates": lambda rows: of_a_survey(replicated(rows)),
}


@pytest.mark.parametrize("name", ANALYSES)
def test_what_cannot_matter_changes_no_table(name):
    with quietly():
        before = ANALYSES[name](drawn())
        for change in CHANGES.values():
            for table, other in zip(before, ANALYSES[name](change(drawn())), strict=True):
                assert_close(other, table, 1e-6)


def test_the_treatment_may_be_either_group_for_the_ate():
    with quietly():
        one, other = (rp.propensity("t ~ x + g", drawn(), event=event) for event in (0, 1))
    assert_close(one.weights(), other.weights(), 1e-8)
    assert_close(one.balance()["smd_after"], -other.balance()["smd_after"], 1e-7)
