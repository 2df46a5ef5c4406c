"""Every table of a structural equation model, under changes that cannot matter."""

import re

import numpy as np
import pandas as pd
import pytest
from support import assert_close, quietly
from support.sem_cases import SHAPES, cases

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
    units = 10 ** random.uniform(-power, power, len(columns))
    units = np.full_like(units, units[0]) if SHAPES[case.shape][2] else units
    model = case.model.replace("2*fa", f"{2 * float(units[0]) ** 2!r}*fa")
    after = tables_of(case, frame.assign(**frame[columns] * units), model)
    assert_same(tables_of(case), after, without_units)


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
