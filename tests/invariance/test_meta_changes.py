"""Meta-analyses under changes that cannot matter. EVERY_CASE=1 runs all 90, and CI a sample."""

import numpy as np
import pandas as pd
import pytest
from differential.meta_designs import draw, seeds
from support import assert_close, quietly

NAMES = {"study": "a/b | c", "g": "patient's group", "x": "cost ($)"}


def in_unit(unit):
    def change(design):
        rows = design.rows
        return design._replace(
            rows=rows.assign(yi=rows["yi"] * unit, vi=rows["vi"] * unit**2)
        ), unit

    return change


def reordered_and_renamed(design):
    formula = design.formula
    for old, new in NAMES.items():
        formula = formula.replace(f" {old}", f" `{new}`")
    rows = design.rows.sample(frac=1, random_state=1).astype({"study": str})
    return design._replace(formula=formula, rows=rows.rename(columns=NAMES)), 1


def recoded(design):
    rows = design.rows
    levels = pd.Categorical(rows["g"], ["w", "u", "unused"])
    return design._replace(rows=rows.assign(x=rows["x"] * 1e-6 + 1e-4, g=levels)), 1


def numbers(design, unit, has_limits):
    """By name, and in the unit of the data as they were drawn."""
    fit, by = design.fit(), "g" if "g" in design.rows else NAMES["g"]
    predicted = fit.predict().drop(columns="extrapolated").sort_index()
    found = {"predict": predicted / unit, "weights": fit.augment()["percent_weight"].sort_index()}
    found["glance"] = fit.glance().filter(["q", "i_squared", "statistic"])
    is_independent = "|" not in design.formula
    spread = fit.heterogeneity(level=0.95 if is_independent or has_limits else None)
    spread = spread[~spread["measure"].isin(["tau", "i_squared"])]  # They follow from the others.
    powers = spread["measure"].eq("tau_squared") * 2
    found["heterogeneity"] = spread.select_dtypes("number").div(unit**powers, axis=0)
    if is_independent:
        found["egger"] = fit.egger_test()["statistic"]
    if is_independent and design.options["method"] != "MH":
        found["influence"] = fit.influence().sort_index()[["student_residual", "cooks_distance"]]
    if design.formula == "yi ~ 1":
        own = ["estimate", "conf_low"]
        found["leave_one_out"] = fit.leave_one_out().sort_index()[own] / unit
        found["subgroups"] = fit.subgroups(by).sort_values("level")[own] / unit
        if design.options["method"] != "MH":
            found["trim_and_fill"] = fit.trim_and_fill()[own] / unit
    return found


@pytest.mark.parametrize("seed", seeds([0, 1, 2, 4, 48]))
def test_what_cannot_matter_changes_no_table(seed):
    """R's own answer stands while each total variance is within 0.1% of the right one."""
    design, has_limits = draw(seed), seed % 7 == 2
    changes = [reordered_and_renamed, recoded]
    if design.options["method"] != "MH":  # Counts have no unit.
        changes += [in_unit(1e-4), in_unit(1e5)]
    with quietly():
        before = numbers(design, 1, has_limits)
        for change in changes:
            for name, table in numbers(*change(design), has_limits).items():
                size = np.nanmedian(np.abs(before[name].to_numpy(float)))
                assert_close(table, before[name], 2e-3, 2e-3 * size)
