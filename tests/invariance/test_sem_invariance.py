"""Every table of a structural equation model, under changes that cannot matter."""

import re

import numpy as np
import pandas as pd
import pytest
from support import assert_close, quietly
from support.sem_cases import SHAPES, Case, cases

import rparity as rp

CASES = cases(step=7)
HAVE_UNITS = ["logl", "unrestricted.logl", "aic", "bic", "bic2", "rmr", "rmr_nomean"]
ODD_NAMES = {"a2": "item 2", "x": "system('x')", "t2": "группа", "c1": "level"}


def tables_of(case, frame=None, model=None):
    with quietly():
        return case.tables(case.fit(frame, model))


def ordered(name, table):
    """Equal modification indices may come in any order."""
    return (
        table.sort_values([c for c in ("group", "term") if c in table])
        if name == "indices"
        else table
    )


def determined(indices):
    """An index near zero is the optimizer's error, and its change a ratio of two such errors.

    lavaan lists a barely identified parameter, whose change is absurd, by an absolute threshold.
    """
    is_noise = indices["modification_index"] < 0.01
    return indices[~is_noise & ~(indices["std_expected_change"].abs() > 10)]


def assert_same(before, after, columns=lambda name, table: table.select_dtypes("number")):
    for name in before:
        one, other = (pd.DataFrame(columns(name, ordered(name, t[name]))) for t in (before, after))
        one, other = (table.drop(columns="p_value", errors="ignore") for table in (one, other))
        assert other.shape == one.shape, name
        assert_close(other, one, rtol=2e-3, atol=3e-3)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_order_of_the_rows_and_of_the_columns(case):
    after = tables_of(case, case.frame().sample(frac=1, random_state=1).iloc[:, ::-1])
    after |= {name: table.sort_index() for name, table in after.items() if name == "scores"}
    assert_same(tables_of(case), after)


def without_units(name, table):
    if name == "measures":
        return table["estimate"][~table["measure"].isin(HAVE_UNITS)]
    if name == "scores":
        return table / table.std()
    kept = {"coefficients": ["statistic"], "effects": ["statistic", "std_estimate"]}
    kept["indices"] = ["modification_index", "std_expected_change"]
    return table[kept[name]] if name in kept else table.select_dtypes("number")


@pytest.mark.parametrize("case", CASES, ids=str)
@pytest.mark.parametrize("power", [2, 5])
def test_the_units_of_the_variables(case, power):
    """Where items share a parameter, or a constraint has a number, only a common unit is free."""
    frame, random = case.frame(), np.random.default_rng(case.seed)
    columns = ["x", "z"] if case.options.get("ordered") else frame.columns.drop("site")
    power = min(power, 3.5) if case.options.get("missing") == "fiml" else power  # Its stated limit.
    units = 10 ** random.uniform(-power, power, len(columns))
    units = np.full_like(units, units[0]) if SHAPES[case.shape][2] else units
    model = case.model.replace("2*fa", f"{2 * float(units[0]) ** 2!r}*fa")
    before, after = tables_of(case), tables_of(case, frame.assign(**frame[columns] * units), model)
    keys = [name for name in ("group", "term") if name in before["indices"]]
    before["indices"] = determined(before["indices"])
    after["indices"] = after["indices"].merge(before["indices"][keys])
    assert_same(before, after, without_units)
    if "effects" in before and not case.options.get("ordered"):
        unit = dict(zip(columns, units, strict=True))
        are_observed = before["effects"][["lhs", "rhs"]].isin(list(unit)).all(axis=1)
        one, other = (tables["effects"][are_observed] for tables in (before, after))
        for (_, old), new in zip(one.iterrows(), other["conf_high"], strict=True):
            scaled = new * unit[old["rhs"]] / unit[old["lhs"]]
            assert_close(scaled, old["conf_high"], rtol=2e-3, atol=3e-3)


@pytest.mark.parametrize("unit", [0.02, 1e-3])
def test_small_predictors_keep_their_moments_beside_missing_values(unit):
    case = Case("paths", "incomplete", 127)
    frame = case.frame()
    before, after = tables_of(case), tables_of(case, frame.assign(**frame[["x", "z"]] * unit))
    assert_close(after["r_squared"]["r_squared"], before["r_squared"]["r_squared"], rtol=2e-3)


def test_alpha_bears_small_items_with_missing_values():
    case = Case("factors", "incomplete", 3)
    frame = case.frame().drop(columns="site")
    with quietly():
        before, after = (case.fit(frame * unit).reliability() for unit in (1, 1e-3))
    assert_close(after[["alpha", "omega"]], before[["alpha", "omega"]], rtol=2e-3)


def test_units_that_lavaan_cannot_hold_are_refused():
    case = Case("factors", "incomplete", 101)
    frame = case.frame()
    frame[["a1", "b2", "c3"]] *= [1e6, 1e-6, 1e5]
    frame.loc[:3, ["a1", "b2"]] = np.nan
    with pytest.raises(rp.DataError, match="'a1' is over ten million times that of 'b2'"):
        case.fit(frame)


@pytest.mark.parametrize("case", CASES, ids=str)
def test_the_names_of_the_variables(case):
    spelled = re.sub(
        r"\w+", lambda m: f"`{ODD_NAMES[m[0]]}`" if m[0] in ODD_NAMES else m[0], case.model
    )
    before = tables_of(case)
    after = tables_of(case, case.frame().rename(columns=ODD_NAMES), spelled)
    plain = before["coefficients"]["lhs"]
    assert after["coefficients"]["lhs"][plain != "x:z"].equals(
        plain[plain != "x:z"].replace(ODD_NAMES)
    )
    del before["indices"]  # They would be sorted by their names.
    assert_same(before, after)
