"""What every model promises."""

import dataclasses
import pickle
import re

import pandas as pd
import pytest
import yaml
from contract import cases
from contract.tables import assert_identical, assert_plain_r_gives, tables_of
from support import data, results_of_script
from support.pages import Page

import rparity as rp
from rparity.requests import run_request
from rparity.runtime.pool import POOL

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


@pytest.fixture(params=cases.models(), ids=str)
def model(request):
    return request.param


def everything(model, fit):
    return tables_of(fit) | {"new": fit.predict(model.frame().tail(7))}


def test_every_model_has_a_case():
    assert {model.function for model in cases.models()} == cases.of_a_formula()


def test_plain_rscript_gives_identical_numbers(model, tmp_path):
    assert_plain_r_gives(everything(model, model.fit()), tmp_path)


def test_an_exported_folder_runs_from_anywhere(model, tmp_path):
    fit = model.fit()
    from_r = results_of_script(fit.export(tmp_path / "a folder"))
    assert from_r["result/estimate"].tolist() == fit.coefficients()["estimate"].tolist()


def test_a_pickled_fit_answers_in_a_new_worker(model):
    fit = model.fit()
    before, summary = everything(model, fit), fit.summary()
    pickled = pickle.dumps(fit)
    POOL.close()
    revived = pickle.loads(pickled)
    assert_identical(everything(model, revived), before)
    assert (revived.summary(), revived.provenance) == (summary, fit.provenance)
    assert revived.update(model.smaller).formula == fit.update(model.smaller).formula


def test_a_saved_fit_gives_the_same_numbers(model, tmp_path):
    fit = model.fit(model.frame().reset_index(drop=True))
    loaded = rp.load(fit.save(tmp_path / "fit.json"))
    assert_identical(everything(model, loaded), everything(model, fit))
    assert loaded.warnings == fit.warnings


def test_its_page_has_no_code_outside_its_warnings_and_its_tables_take_it(model):
    fit = model.fit()
    root = Page(rp.report(fit).html).root
    remarks = "//*[@class='warning' or @class='note'] | //li//p[@class]"
    for part in root.xpath(f"//style | //pre | //code | {remarks}"):
        part.drop_tree()
    prose = root.xpath("//main/section")[0].text_content()
    assert re.findall(r"\S*(?:\w\(\)|\w=[\w\"]|`)\S*", prose) == []
    shown = rp.model_table(fit, omit=model.gappy).to_frame()["term"]
    assert not shown.str.fullmatch(re.escape(model.gappy)).any()


def test_all_holds_with_the_cache_off(model, monkeypatch):
    cached = model.fit()
    before = everything(model, cached)
    monkeypatch.setenv("RPARITY_CACHE_MB", "0")
    replayed = model.fit()
    assert_identical(everything(model, replayed), before)
    assert replayed.warnings == cached.warnings


def test_later_changes_to_the_frame_or_to_a_table_do_not_reach_the_fit(model, monkeypatch):
    monkeypatch.setenv("RPARITY_CACHE_MB", "0")
    frame = model.frame()
    fit = model.fit(frame)
    pd.testing.assert_frame_equal(frame, model.frame())
    before = fit.coefficients()
    frame.loc[:, model.gappy] = 1.0
    spoiled = fit.coefficients()
    spoiled["estimate"] = 0.0
    pd.testing.assert_frame_equal(fit.coefficients(), before, check_exact=True)
    with pytest.raises(dataclasses.FrozenInstanceError):
        fit.warnings = ()


def test_rows_come_back_on_the_callers_index_with_gaps(model):
    frame = model.frame()
    fit = model.fit(frame)
    assert fit.provenance.rows_dropped == (2,)
    assert fit.provenance.rows_used == len(frame) - 1
    assert set(fit.glance()["n_dropped"]) == {1}
    for table in (fit.augment(), fit.predict(), fit.predict(frame)):
        assert table.index.unique().equals(frame.index.unique())
        assert len(table) % len(frame) == 0
    for table in (fit.predict(), fit.predict(frame)):
        assert set(table.index[table["estimate"].isna()]) == {"row 2"}


def test_predictions_depend_on_neither_column_order_nor_other_rows(model):
    frame = model.frame()
    fit = model.fit(frame)
    alone = fit.predict(frame.iloc[[5], ::-1])["estimate"]
    among_all = fit.predict().loc[["row 5"], "estimate"]
    assert alone.tolist() == pytest.approx(among_all.tolist(), rel=1e-9)


def test_a_prediction_beyond_the_data_is_marked(model):
    frame = model.frame()
    new = frame.iloc[5:8].copy()
    new.loc["row 6", model.gappy] = frame[model.gappy].max() + 1
    marks = model.fit(frame).predict(new)["extrapolated"]
    # An offset has no coefficient, and so no range.
    is_term = not re.search(rf"offset\([^+|]*{model.gappy}", model.formula)
    assert marks.tolist() == ((marks.index == "row 6") & is_term).tolist()


def test_update_holds_the_rows(model):
    fit = model.fit()
    smaller = fit.update(model.smaller)
    assert type(smaller) is type(fit)
    assert smaller.provenance.rows_dropped == (2,)
    assert len(smaller.coefficients()) < len(fit.coefficients())
    assert any("keeps to" in warning for warning in smaller.warnings)


def test_it_prints_its_formula_and_terms(model):
    fit = model.fit()
    for shown in (repr(fit), fit._repr_html_()):
        assert fit.formula in shown
        assert fit.coefficients()["term"].iloc[1] in shown


def test_a_request_gives_the_same_coefficients(model, tmp_path):
    frame = data(model.dataset)
    step = {"call": model.function, "formula": model.formula, **model.arguments}
    name = model.dataset if "::" in model.dataset else f"datasets::{model.dataset}"
    request = {"version": 1, "data": {"dataset": name}, "steps": {"model": step}}
    (tmp_path / "request.yaml").write_text(yaml.safe_dump(request))
    table = run_request(tmp_path / "request.yaml").tables["model"]
    pd.testing.assert_frame_equal(table, model.fit(frame).coefficients(), check_exact=True)


def test_an_unknown_column_is_named(model):
    with pytest.raises(rp.FormulaError, match=model.gappy):
        getattr(rp, model.function)(
            f"{model.formula} + {model.gappy}x", model.frame(), **model.arguments
        )
