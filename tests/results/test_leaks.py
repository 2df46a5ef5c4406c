"""What is made to be sent on holds only what it shows. A marker is planted in all the rest."""

import base64
import copy
import pickle
import re
import zipfile

import numpy as np
import pandas as pd
import polars as pl
import pytest
from contract import cases
from pandas.testing import assert_frame_equal
from support import assert_close, data, results_of_script

import rparity as rp
from rparity.requests import run_request
from rparity.runtime.pool import POOL

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
MARKER = "Zq7secret"
PHONES = 7_900_123_000


def planted(frame):
    """With the marker in unused columns and their names, in unused levels and in cluster ids."""
    ids = np.arange(len(frame)) % 8
    extra = {
        f"{MARKER} notes": f"{MARKER} note",
        "email": [f"{MARKER}{at}@example.org" for at in ids],
        "ward": pd.Categorical([f"{MARKER} ward {at}" for at in ids]),
        "phone": ids + PHONES,
    }
    for name in frame.select_dtypes("category"):
        extra[name] = frame[name].cat.add_categories(f"{MARKER} left")
    return frame.assign(**extra)


def assert_clean(content):
    content = content.encode() if isinstance(content, str) else content
    assert content
    phone = np.float64(PHONES).tobytes(), np.int64(PHONES).tobytes(), str(PHONES).encode()
    for secret in (MARKER.encode(), *phone):
        assert secret not in content
    for embedded in re.findall(rb"base64,([\w+/=]+)", content):
        assert_clean(base64.b64decode(embedded))


def assert_clean_files(folder):
    files = [path for path in folder.rglob("*") if path.is_file()]
    assert files
    for path in files:
        assert_clean(path.read_bytes())
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                assert_clean(b"".join(map(archive.read, archive.namelist())))


def revived(result):
    return pickle.loads(pickle.dumps(result))


@pytest.fixture
def looms():
    return planted(data("warpbreaks").assign(x=np.arange(54) % 7))


@pytest.mark.parametrize("model", cases.models(), ids=str)
def test_no_model_carries_what_it_did_not_use(model):
    frame = model.frame()
    marked = planted(frame)
    if "." in model.formula.split():
        marked = marked[frame.columns]
    fit = model.fit(marked)
    for content in (pickle.dumps(fit), fit.r_code(), rp.r_code(fit.predict(marked))):
        assert_clean(content)
    assert_frame_equal(revived(fit).predict(marked), model.fit(frame).predict(frame))


@pytest.mark.parametrize("cluster", ["email", "ward", "phone"])
def test_cluster_ids_reach_no_output(looms, cluster, tmp_path):
    fit = rp.lm("breaks ~ tension + x", looms)
    table = fit.coefficients(cluster=cluster)
    means = rp.emmeans(fit, "tension", cluster=cluster)
    results = {"fit": fit, "table": table, "means": means}
    page = rp.report(results, tmp_path / "a.html", options={"cluster": cluster}, include_data=True)
    page.export(tmp_path / "export")
    rp.record(results, tmp_path / "reference.json", data=True, seeds=0)
    rp.write_workbook(results, tmp_path / "tables.xlsx")
    (tmp_path / "all.pickle").write_bytes(pickle.dumps([results, page]))
    assert_clean_files(tmp_path)
    code = "sqrt(diag(sandwich::vcovCL(lm(breaks ~ tension + x, d), cluster = d$phone)))"
    expected = rp.evaluate_r(code, {"d": looms})["result"]["estimate"]
    assert_close(table["std_error"], expected)
    assert_close(results_of_script(tmp_path / "export/analysis.R")["table/std_error"], expected)


def test_no_analysis_carries_what_it_did_not_use(looms):
    looms["many"] = looms["breaks"] > 26
    fit = rp.lm("breaks ~ tension * x", looms)
    logit = rp.glm("many ~ tension + x", looms, family="binomial")
    results = [
        rp.influence(fit),
        rp.backward(fit),
        rp.all_subsets(logit),
        rp.simple_slopes(fit, "x", "tension"),
        rp.roc(logit),
        rp.roc(logit, looms.iloc[:30]),
        rp.roc("many ~ x", looms),
        rp.calibration(logit),
        rp.confusion_matrix(logit, looms),
        rp.lowess("breaks ~ x", looms),
        rp.model_table(fit, cluster="email"),
        rp.fit_many(rp.Model(rp.lm, "breaks ~ tension"), looms, by="wool"),
        rp.fit_many([rp.Model(rp.glm, "breaks ~ tension", family="poisson")], looms),
        fit.update(". ~ . + ward").update(". ~ . - ward"),
    ]
    for result in results:
        assert_clean(pickle.dumps(result))
        assert repr(revived(result)) == repr(result)
        if isinstance(result, rp.Result):
            assert_clean(result.r_code())


def test_a_follow_up_adds_no_column_to_its_fit(looms):
    fit = rp.lm("breaks ~ tension + x", looms)
    rp.add1(fit, "phone")
    rp.step(fit, scope="phone")
    with pytest.raises(rp.InputError):
        rp.plot_predictions(fit, "phone")
    assert_clean(pickle.dumps(fit))


def test_a_page_holds_no_label_that_its_tables_do_not_show(looms, tmp_path):
    frame = looms[["breaks", "email"]].assign(g=looms["tension"].astype(str))
    frame.iloc[0] = np.nan, "none", f"{MARKER} of a row that is dropped"
    page = rp.report(rp.lm("breaks ~ . - email", frame))
    assert_clean(page.html)
    assert_clean(page.export(tmp_path).read_text("utf-8"))
    assert results_of_script(tmp_path / "analysis.R")["Model/term"] == ["(Intercept)", "gL", "gM"]


def test_a_run_writes_nothing_of_the_rows_that_it_filtered_out(looms, tmp_path):
    looms.loc[looms.index[0], "tension"] = f"{MARKER} left"
    looms.loc[looms.index[0], "breaks"] = -1
    looms.to_parquet(tmp_path / "looms.parquet")
    (tmp_path / "request.yaml").write_text(
        "version: 1\ndata: {path: looms.parquet, keep: breaks > 0}\nsteps:\n"
        "  model: {call: lm, formula: breaks ~ tension}\n"
        "  robust: {call: coefficients, of: model, cluster: email}\n"
        "  each: {call: lm, formula: breaks ~ x, by: tension}\n"
    )
    run = run_request(tmp_path / "request.yaml")
    run.write(tmp_path / "out")
    assert_clean_files(tmp_path / "out")
    assert_clean(pickle.dumps(run))


def test_an_index_and_arrow_columns_keep_nothing_of_filtered_rows():
    frame = data("cars").assign(who=[f"{MARKER}{at}" for at in range(10)] + ["a", "b"] * 20)
    for dtype in ("category", "string[pyarrow]"):
        typed = frame.astype({"who": dtype})
        for whole in (
            typed.set_index("who", drop=False),
            typed.set_index(["who", "dist"], drop=False),
        ):
            fit = rp.lm("dist ~ who", whole.iloc[10:])
            assert_clean(pickle.dumps(fit))
            assert revived(fit).augment().index.tolist() == whole.index[10:].tolist()


def test_unused_levels_keep_their_places_and_the_names_that_a_formula_needs(tmp_path):
    levels = ["low", MARKER, "mid", "high"]
    grade = pd.Categorical(["low", "high", "low", "high"], levels, ordered=True)
    frame = pd.DataFrame({"y": [1.0, 8, 3, 8], "grade": grade})
    for formula, expected in [("y ~ as.numeric(grade)", [0, 2]), ("y ~ I(grade > 'mid')", [2, 6])]:
        fit = revived(rp.lm(formula, frame))
        POOL.close()
        assert_clean(fit.r_code())
        assert_close(fit.coefficients()["estimate"], expected)
        assert_close(fit.predict(frame.astype({"grade": str}))["estimate"], [2, 8, 2, 8])
        script = fit.export(tmp_path, force=True)
        assert_close(results_of_script(script)["result/estimate"], expected)


def test_a_message_does_not_quote_a_column_of_names():
    frame = pd.DataFrame({"y": range(1001), "name": [f"{MARKER}{at}" for at in range(1001)]})
    with pytest.raises(rp.DataError, match="1,001 different values") as refused:
        rp.lm("y ~ .", frame)
    assert_clean(str(refused.value))


def test_a_message_lists_no_unused_level(looms):
    with pytest.raises(rp.DataError, match="never saw.*'L', 'M', 'H'") as refused:
        rp.lm("breaks ~ tension", looms).predict(pd.DataFrame({"tension": ["none"]}))
    assert_clean(str(refused.value))


def test_a_column_that_a_pickle_left_behind_is_asked_for_as_data(looms):
    fit = rp.lm("breaks ~ tension", looms)
    many = rp.fit_many(rp.Model(rp.lm, "breaks ~ tension"), looms, by="wool")
    for result in (fit, many):
        result.coefficients(cluster="email")
        with pytest.raises(rp.DataError, match="no column 'email'.*pickle.*`data=`"):
            revived(revived(result)).coefficients(cluster="email")
        assert_frame_equal(copy.deepcopy(result).glance(cluster="x"), result.glance(cluster="x"))
    with_data = revived(many).coefficients(cluster="email", data=looms)
    assert_frame_equal(with_data, many.coefficients(cluster="email"))


def test_a_formula_that_names_a_column_left_behind_is_told_of_data(looms):
    with pytest.raises(rp.FormulaError, match="names 'wool'.*pickle.*`data=`"):
        revived(rp.lm("breaks ~ tension", looms)).update(". ~ . + wool")


def test_a_pickle_keeps_the_columns_that_arguments_name(looms):
    looms["fold"] = np.arange(54) % 3
    for fit in (
        rp.lm("breaks ~ tension + wool", looms, weights="x"),
        rp.glmnet("breaks ~ tension + wool", looms, foldid="fold"),
    ):
        smaller = revived(fit).update(". ~ . - wool")
        assert_frame_equal(smaller.coefficients(), fit.update(". ~ . - wool").coefficients())


def test_other_columns_come_only_from_the_same_rows(looms):
    looms = looms.reset_index(drop=True).iloc[2:]
    source = revived(rp.lm("breaks ~ tension", looms))._design.source
    expected = rp.lm("breaks ~ tension + wool", looms).coefficients()
    as_text = looms.astype({"tension": str})
    for same in (looms, as_text, looms.reset_index(drop=True), pl.from_pandas(looms)):
        fit = rp.lm("breaks ~ tension + wool", source.with_columns_of(same))
        assert_frame_equal(fit.coefficients(), expected)
        assert fit.augment().index.equals(looms.index)
    assert source.with_columns_of(looms).column("tension").labels[3] == f"{MARKER} left"
    for other, message in [
        (looms.iloc[1:], "51 rows and not 52"),
        (looms.iloc[::-1], "its index differs"),
        (looms.sort_values("x").reset_index(drop=True), "'breaks' differs, first in row 0"),
        (looms[["wool"]], "lacks 'breaks', 'tension'"),
    ]:
        with pytest.raises(rp.DataError, match=f"`data` must have the rows.*{message}"):
            source.with_columns_of(other)
