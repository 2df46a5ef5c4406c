"""Every table that a result offers, and their comparison with plain R's."""

import pandas as pd
from numpy.testing import assert_array_equal
from support import results_of_script

import rparity as rp
from rparity.base.checks import fits
from rparity.requests import catalog
from rparity.requests.catalog import Signature

_NEED_ONE_OF_TWO = ("coords", "partial_auc", "forecast")


def tables_of(item):
    """By name, the tables of the methods that need no argument."""
    if isinstance(item, pd.DataFrame):
        return {"table": item}
    if isinstance(item, list):
        return {f"{at}.{n}": t for at, each in enumerate(item) for n, t in tables_of(each).items()}
    tables = {}
    for name, method in catalog.methods(type(item)).items():
        signature = Signature.of(method)
        needs_arguments = any(map(signature.is_required, signature.keys(after=1)))
        needs_arguments |= name in _NEED_ONE_OF_TWO
        applies = fits(item, signature.hints.get("self", object))
        if signature.returns is pd.DataFrame and not needs_arguments and applies:
            tables[name] = method(item)
    return tables


def assert_identical(tables, others):
    assert tables.keys() == others.keys()
    for name, table in tables.items():
        pd.testing.assert_frame_equal(table, others[name], check_exact=True, obj=name)


def assert_plain_r_gives(tables, folder):
    """Bit for bit, from the script with its data inline, under a locale that R dislikes."""
    script = folder / "script.R"
    script.write_text(rp.r_code(tables), "utf-8")
    from_r = results_of_script(script, LC_ALL="C")
    assert from_r.keys() == {f"{name}/{column}" for name, t in tables.items() for column in t}
    for name, table in tables.items():
        for column, values in table.items():
            expected = from_r[f"{name}/{column}"]
            if isinstance(expected, list):
                assert values.astype(object).fillna("NA").tolist() == expected, (name, column)
            else:
                actual = values.astype("Float64").to_numpy(float, na_value=float("nan"))
                assert_array_equal(actual, expected, err_msg=f"{name}/{column}")
