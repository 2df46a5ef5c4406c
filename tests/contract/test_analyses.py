"""What every analysis promises."""

import pickle

import pandas as pd
import pytest
from contract import cases
from contract.tables import assert_identical, assert_plain_r_gives, tables_of

import rparity as rp
from rparity.requests import catalog

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


@pytest.fixture(params=cases.analyses(), ids=lambda pair: pair[0])
def analysis(request):
    return request.param[1]


def test_every_analysis_has_a_case():
    computed_in_r = catalog.functions(returning=(pd.DataFrame, rp.Result)).keys()
    assert computed_in_r - {*cases.of_a_formula(), "load"} <= dict(cases.analyses()).keys()


def test_plain_rscript_gives_identical_numbers(analysis, tmp_path):
    assert_plain_r_gives(tables_of(analysis()), tmp_path)


def without_excluded_labels(table, items):
    """A pickle loses the labels of the rows outside a subset."""
    for fit in (item for item in items if isinstance(item, rp.Fit)):
        source = fit.handle.design.source
        if source.exclusion is not None and table.index.equals(source.index):
            return table.set_axis(table.index.where(source.exclusion.kept))
    return table


def test_it_prints_pickles_and_holds_with_the_cache_off(analysis, monkeypatch):
    made = analysis()
    items = made if isinstance(made, list) else [made]
    before = tables_of(items)
    for result in (item for item in items if isinstance(item, rp.Result)):
        assert result._heading()[0] in repr(result)
        assert "<table" in result._repr_html_()
    monkeypatch.setenv("RPARITY_CACHE_MB", "0")
    if all(isinstance(item, rp.Result) for item in items):
        again = pickle.loads(pickle.dumps(made))
        before = {name: without_excluded_labels(table, items) for name, table in before.items()}
    else:
        again = analysis()
    assert_identical(tables_of(again if isinstance(again, list) else [again]), before)
