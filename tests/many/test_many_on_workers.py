"""Many fits, on any number of workers."""

import itertools
import multiprocessing
import signal
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from support import data, quietly, results_of_script

import rparity as rp
from rparity.parallel.pieces import repeat
from rparity.results.standalone import Computation, script_text
from rparity.runtime.jobs import run
from rparity.runtime.pool import POOL
from rparity.script.rcode import Code
from rparity.script.script import Script

LINE = rp.Model(rp.lm, "y ~ x")


@pytest.fixture
def awkward():
    """Groups that fit, warn and fail, with their rows shuffled together."""
    random = np.random.default_rng(5)
    frame = pd.DataFrame({"y": random.normal(size=120), "x": random.normal(size=120)})
    frame["g"] = np.repeat(["a", "b", "empty", "flat", "one level", None], 20)
    frame["h"] = np.tile(["p", "q"], 60)
    frame.loc[3, "x"] = frame.loc[frame["g"] == "empty", "y"] = np.nan
    frame.loc[frame["g"] == "flat", "x"] = 1.0
    frame.loc[frame["g"] == "one level", "h"] = "p"
    return frame.sample(frac=1, random_state=1).set_axis([f"row {at}" for at in range(120)])


@pytest.mark.parametrize(
    ("function", "formula"),
    [
        *itertools.product([rp.lm, rp.glm], ["y ~ x + h", "y ~ .", "log(y + 9) ~ scale(x):h"]),
        (rp.lm, "h ~ x"),
    ],
)
def test_each_group_gets_what_it_would_get_alone(awkward, function, formula):
    with quietly():
        many = rp.fit_many(rp.Model(function, formula), awkward, by="g")
        tables = {"coefficients": many.coefficients(), "glance": many.glance()}
        errors, dropped = [], []
        for key, rows in awkward.groupby("g", dropna=False):
            try:
                alone = function(formula, rows.drop(columns="g"))
            except rp.InputError as error:
                errors.append(str(error))
                dropped += list(rows.index)
                continue
            dropped += list(rows.index[list(alone.provenance.rows_dropped)])
            said = (note.removeprefix("Note: ") for note in alone.warnings)
            assert all(any(note in told for told in many.warnings) for note in said)
            assert many[key].coefficients().equals(alone.coefficients())
            for name, table in tables.items():
                own = table[table["g"].isna() if pd.isna(key) else table["g"] == key]
                expected = getattr(alone, name)()
                own = own.drop(columns="g").reset_index(drop=True)
                assert_frame_equal(own, expected, check_exact=True, check_dtype=False)
    assert errors
    assert many.failures()["message"].tolist() == errors
    assert set(awkward.index[list(many.provenance.rows_dropped)]) == set(dropped)


def test_a_failed_group_is_reported_and_the_rest_are_kept(awkward):
    awkward.loc[(awkward["g"] == "b").idxmax(), "x"] = np.inf
    with pytest.warns(rp.RWarning) as caught:
        many = rp.fit_many(LINE, awkward, by="g")
    assert many.failures()[["g", "error"]].to_numpy().tolist() == [
        ["b", "DataError"],
        ["empty", "DataError"],
    ]
    assert "[g = b] Failed, and left out: Column 'x' is infinite" in many.warnings[0]
    assert {warning.filename for warning in caught} == {__file__}
    assert many.coefficients()["g"].nunique(dropna=False) == 4
    assert "4 fits by g; 2 failed" in repr(many)


def test_a_note_of_one_group_is_shown_and_not_raised():
    rows = data("infert").eval("is_odd = stratum % 2 == 1")
    rows = rows[(rows["stratum"] != 1) | (rows["case"] == 0)]
    many = rp.fit_many(rp.Model(rp.clogit, "case ~ induced + strata(stratum)"), rows, by="is_odd")
    assert "\nNote: [is_odd = True] Of the 42 matched sets, 1 have no case" in repr(many)


def test_a_list_of_models_by_two_columns():
    cars = data("mtcars")
    models = [rp.Model(rp.lm, "mpg ~ wt"), rp.Model(rp.lm, "mpg ~ hp")]
    many = rp.fit_many(models, cars, by=["am", "vs"])
    assert list(many.glance().columns[:4]) == ["model", "am", "vs", "n_obs"]
    assert many.glance()["n_obs"].tolist() == [12, 7, 6, 7] * 2
    rows = many.augment().query("model == 'mpg ~ hp'")
    assert rows["observed"].reindex(cars.index).equals(cars["mpg"])
    assert many["mpg ~ hp", 1, 0].provenance.rows_used == 6
    whole = rp.fit_many(models, cars.reset_index()).augment()
    assert whole.index.tolist() == list(range(32)) * 2


def test_groups_never_differ_silently_in_what_a_row_means():
    frame = pd.DataFrame({"g": [1] * 6 + [2] * 6, "x": [1, 2, 3, 5, 4, 7] * 2})
    frame["h"] = list("ababab" + "bcbcbc")
    with pytest.warns(rp.RWarning, match="reference level of 'h' differs"):
        rp.fit_many(rp.Model(rp.lm, "x ~ h"), frame, by="g")
    with pytest.raises(rp.DataError, match="different events: 'b', 'c'"):
        rp.fit_many(rp.Model(rp.glm, "h ~ x", family="binomial"), frame, by="g")


def test_a_mistake_is_an_error_and_not_a_table_of_failures():
    cars = data("mtcars").assign(term=1)
    line = rp.Model(rp.lm, "mpg ~ wt")
    for call, message in [
        (lambda: rp.Model(rp.lm, "y ~ x", weight="w"), "Did you mean 'weights'"),
        (lambda: rp.Model(rp.glm, "y ~ x", family="logit"), "`family` must be"),
        (lambda: rp.Model(rp.anova, "y ~ x"), "a model's function"),
        (lambda: rp.fit_many(LINE, cars, by="am"), "'y', which is not a column"),
        (lambda: rp.fit_many(line, cars, by="amm"), "Did you mean 'am'"),
        (lambda: rp.fit_many(line, cars, by="term"), "its own column 'term'"),
        (lambda: rp.fit_many([], cars), "empty"),
        (lambda: rp.fit_many(line, cars, jobs=0), "`jobs` must be"),
        (lambda: rp.fit_many(line, cars, by="am").coefficients(level=2), "`level` must be"),
        (lambda: rp.fit_many(line, cars, by="am").apply(rp.roc), "Every fit failed"),
        (lambda: rp.fit_many(line, cars, by="am")[7], "No fit has 7"),
    ]:
        with pytest.raises(rp.InputError, match=message):
            call()


def test_the_result_is_the_same_on_any_workers(awkward):
    models = [LINE, rp.Model(rp.glm, "h ~ x", family="binomial")]
    spawn = multiprocessing.get_context("spawn")
    with quietly(), ThreadPoolExecutor(2) as threads, ProcessPoolExecutor(1, spawn) as processes:
        one, *others = (
            rp.fit_many(models, awkward, by="g", jobs=j) for j in (1, 2, threads, processes)
        )
        for other in others:
            assert_frame_equal(other.coefficients(), one.coefficients(), check_exact=True)
            assert_frame_equal(other.glance(), one.glance(), check_exact=True)
            assert other.failures().equals(one.failures())
            assert other.warnings == one.warnings


def test_repeated_work_has_the_same_numbers_warnings_and_script_on_any_workers():
    script = Script("set.seed(1)", "draws <- rnorm(50)")
    work = Code("function(i) c(draws[i], log(draws[i]))")
    with ThreadPoolExecutor(2) as threads:
        one, *others = (repeat(script, "rows", work, 50, "Work", j) for j in (1, 2, threads))
    query = 'deparse(rows, control = "exact")'
    for other in others:
        assert list(run(other, query).value) == list(run(one, query).value)
        assert run(other, query).warnings == ("NaNs produced",)
        scripts = [script_text({"rows": Computation(s, "rows")}) for s in (one, other)]
        assert scripts[0] == scripts[1]


def test_ctrl_c_ends_every_busy_worker(request):
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    request.addfinalizer(lambda: signal.signal(signal.SIGINT, previous))
    threading.Timer(1, signal.pthread_kill, [threading.get_ident(), signal.SIGINT]).start()
    POOL.close()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        repeat(Script(), "rows", Code("function(i) Sys.sleep(30)"), 8, "Work", 2)
    assert time.monotonic() - started < 10
    assert POOL.pids() == []


def test_a_time_limit_reaches_the_other_workers():
    with pytest.raises(rp.RTimeoutError), rp.time_limit(0.2):
        repeat(Script(), "rows", Code("function(i) Sys.sleep(30)"), 8, "Work", 2)


BY_MONTH = """
version: 1
data: {dataset: "datasets::airquality"}
steps:
  lines:
    call: lm
    formula: [Ozone ~ Wind, Ozone ~ factor(Day > 15 & Month > 5)]
    by: Month
    weights: Temp
  narrow: {call: coefficients, of: lines, level: 0.5}
  terms: {call: anova, of: lines, type: 1}
"""


@pytest.mark.parametrize("options", [[], ["--jobs", 2]])
def test_a_request_fits_by_group_and_its_script_gives_the_stacked_tables(cli, tmp_path, options):
    (tmp_path / "request.yaml").write_text(BY_MONTH)
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path, *options).status == 0
    from_r = results_of_script(tmp_path / "analysis.R")
    for step, column in [("lines", "estimate"), ("narrow", "conf_low"), ("terms", "sum_sq")]:
        table = pd.read_csv(tmp_path / f"{step}.csv", float_precision="round_trip")
        assert table[column].tolist() == from_r[f"{step}/{column}"].tolist()
        assert table["Month"].tolist() == from_r[f"{step}/Month"].tolist()
    failures = pd.read_csv(tmp_path / "lines.failures.csv")
    assert failures[["Month", "error"]].to_numpy().tolist() == [[5, "DataError"]]
    assert "Failed, and left out" in (tmp_path / "report.html").read_text("utf-8")
