"""`record`: the file, its derived tolerances, drift, bad files, and R code of one's own."""

import json
import math
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import (
    ROOT,
    assert_close,
    data,
    needs_cran,
    oracle,
    quietly,
    repairing,
    results_of_script,
)

import rparity as rp
from rparity import suite
from rparity.parity.reference import storage
from rparity.requests import catalog

FORMAT_1 = Path(__file__).with_name("fixtures") / "reference-format-1.json"
REQUEST = """\
version: 1
data: {path: air.csv}
steps:
  model: {call: lm, formula: Ozone ~ Wind}
  robust: {call: coefficients, of: model, cluster: patient}
  text: {call: summary, of: model}
  split: {call: train_test_split, fraction: 0.7, seed: 7}
"""


@pytest.fixture
def request_file(tmp_path):
    air = data("airquality")
    air["patient"] = "Patient " + air["Month"].astype(str)
    air.assign(Wind=air["Wind"] + 0.000123).to_csv(tmp_path / "air.csv", index=False)
    (tmp_path / "air.yaml").write_text(REQUEST)
    return tmp_path / "air.yaml"


@pytest.fixture(scope="module")
def housing():
    counts = data("MASS::housing")
    return counts.loc[counts.index.repeat(counts["Freq"].astype(int))]


def test_a_request_is_recorded_with_every_bit_and_its_provenance(cli, request_file):
    assert cli("record", request_file).status == 0
    air = pd.read_csv(request_file.with_suffix(".csv"), float_precision="round_trip")
    fit = rp.lm("Ozone ~ Wind", air)
    tables = rp.read_reference(request_file.with_suffix(".json")).tables
    assert list(tables) == ["model.coefficients", "model.glance", "robust", "split"]
    assert np.array_equal(tables["model.coefficients"].iloc[:, 1:], fit.coefficients().iloc[:, 1:])
    document = json.loads(request_file.with_suffix(".json").read_text())
    versions, steps = document["versions"], document["steps"]
    assert (versions["r"], versions["blas"]) == (fit.provenance.r_version, fit.provenance.blas)
    assert versions["packages"] == fit.provenance.packages
    for step in (steps["model"], steps["robust"]):
        assert (step["data_hash"], step["rows_used"]) == (fit.provenance.data_hash, 116)
        assert step["rows_dropped"] == list(fit.provenance.rows_dropped)
    assert steps["split"]["seed"] == 7
    assert "Residual standard error" in steps["text"]["text"]
    assert "fit <- fit_model(quote(lm(Ozone ~ Wind, data = dat)))" in document["script"]


def test_no_path_and_no_data_are_kept_unless_asked_for(cli, request_file, tmp_path):
    with repairing("5 clusters"):
        rp.record(request_file, tmp_path / "plain.json")
    text = (tmp_path / "plain.json").read_text()
    runtime = Path(rp.lm("mpg ~ wt", data("mtcars")).provenance.runtime)
    for private in (tmp_path, ROOT, runtime.parents[1].name, "Patient", "7.40012", '"draws": {'):
        assert str(private) not in text
    assert (
        cli("record", request_file, "--data", "--draws", "--out", tmp_path / "a.json").status == 0
    )
    reference = rp.read_reference(tmp_path / "a.json")
    assert_close(
        reference.draws["split"].query("part == 'train'")["row"], oracle("parity")["train"]
    )
    (tmp_path / "script.R").write_text(reference.script + "results <- results['robust']\n")
    from_r = results_of_script(tmp_path / "script.R")
    assert np.array_equal(from_r["robust/std_error"], reference.tables["robust"]["std_error"])


def test_warnings_are_kept():
    with quietly():
        fit = rp.lm("mpg ~ wt + I(2 * wt)", data("mtcars"))
    for step in rp.record({"fit": fit, "table": fit.glance()}).steps.values():
        assert step.warnings[0] == fit.warnings[0]


def test_check_reports_drift_and_writes_nothing(cli, request_file):
    path, table = request_file.with_suffix(".json"), request_file.with_suffix(".csv")
    assert cli("record", request_file, "--check").status == 2
    cli("record", request_file, "--draws")
    path.write_text(path.read_text().replace('"r": "4', '"r": "3'))
    before = path.read_bytes()
    same = cli("record", request_file, "--check")
    assert (same.status, same.out.splitlines()[0]) == (0, "No drift.")
    assert "Note: r was 3." in same.out
    table.write_text(table.read_text().replace("7.400123", "7.400124", 1))
    request_file.write_text(REQUEST.replace("seed: 7", "seed: 8").replace("robust:", "other:"))
    changed = cli("record", request_file, "--check")
    assert changed.status == 1
    for words in (
        "model: data_hash was",
        "model.coefficients: estimate of (Intercept) was",
        "robust: the step is gone",
        "other: the reference lacks this step",
        "split.draws: the random draws have changed",
    ):
        assert words in changed.out
    assert path.read_bytes() == before


def test_a_failed_write_leaves_the_old_file(request_file, monkeypatch, cli):
    path = request_file.with_suffix(".json")
    path.write_text("the old one")

    def full_disk(self, content):
        with self.open("wb") as file:
            file.write(content[:10])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full_disk)
    assert cli("record", request_file).status == 2
    assert path.read_text() == "the old one"
    assert sorted(p.name for p in path.parent.iterdir()) == ["air.csv", "air.json", "air.yaml"]


def test_an_input_is_never_overwritten(cli, request_file):
    assert cli("record", request_file, "--out", request_file.with_suffix(".csv")).status == 2


def test_format_1_opens_whole():
    """The fixture is never regenerated: it stands for the files that users have."""
    reference = rp.read_reference(FORMAT_1)
    assert json.loads(storage.to_text(reference)) == json.loads(FORMAT_1.read_text("utf-8"))
    assert reference.tables["odd"]["estimate"].tolist()[:2] == [math.inf, -math.inf]
    assert rp.compare(reference, {"(Intercept)": "12.04", "wt": "-4.024"}, table="logit")
    penalized = rp.compare(reference, {"(Intercept)": 5.7622, "wt": -1.9898}, table="logit")
    assert "default penalty" in penalized.causes[0]
    assert rp.compare(reference, {"(Intercept)": 2.5, "g": 3.5}, table="median")


def test_fields_that_a_later_release_adds_are_passed_over(tmp_path):
    document = json.loads(FORMAT_1.read_text("utf-8"))
    step = document["steps"]["logit"]
    for place in (document, document["options"], step, step["tables"]["coefficients"]):
        place["added"] = {"later": [1]}
    (tmp_path / "later.json").write_text(json.dumps(document))
    assert rp.read_reference(tmp_path / "later.json").tables.keys() > {"logit.coefficients"}


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[: len(text) // 2], r"line \d+, column \d+: .*cut short"),
        (lambda text: "", "line 1, column 1: .*not a JSON reference"),
        (lambda text: "term,estimate\nwt,1\n", "line 1, column 1: .*not a JSON reference"),
        (lambda text: '{"cells": []}', "not a reference"),
        (lambda text: "[" * 100_000, "depth|not a JSON reference"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "format 2.*Upgrade rparity"),
        (
            lambda text: text.replace("[12.040", '["twelve", 12.040', 1),
            "/steps/logit/tables/coefficients/columns/estimate: expected 2 values",
        ),
        (
            lambda text: re.sub(r"\[12\.040\d+", '["twelve"', text, count=1),
            "/coefficients/columns/estimate/0: expected a number",
        ),
    ],
)
def test_a_bad_reference_is_named_with_its_place(damage, message, cli, tmp_path):
    (tmp_path / "bad.json").write_text(damage(FORMAT_1.read_text("utf-8")), "utf-8")
    (tmp_path / "candidate.csv").write_text("term,estimate\nwt,1\n")
    finished = cli("compare", tmp_path / "bad.json", tmp_path / "candidate.csv")
    assert finished.status == 2
    assert re.search(f"bad.json.*({message})", finished.err)


def test_no_damage_to_a_field_gets_past_as_another_error(tmp_path):
    document = json.loads(FORMAT_1.read_text("utf-8"))
    pending, refused = [document["steps"][name] for name in ("logit", "median")] + [document], 0
    while pending:
        parent = pending.pop()
        for key, value in list(parent.items()):
            if isinstance(value, dict) and parent is not document and len(value) < 15:
                pending.append(dict(list(value.items())[:1]) if key == "tables" else value)
            for wrong in (None, [[]]):
                parent[key] = wrong
                (tmp_path / "bad.json").write_text(json.dumps(document))
                try:
                    rp.read_reference(tmp_path / "bad.json")
                except rp.InputError:
                    refused += 1
            parent[key] = value
    assert refused > 150


def test_tolerances_are_ten_times_the_gap_to_the_converged_fit(housing):
    table = rp.record(rp.polr("Sat ~ Infl + Cont", housing)).steps["result"].tables["coefficients"]
    gap = np.abs(table.values["estimate"] - oracle("parity")["converged"])
    ratio = table.tolerance["estimate"] / gap
    assert ratio.min() >= 9.99
    assert np.median(ratio) <= 11.1
    assert gap.min() > 1e-9


def test_a_converged_program_passes_and_a_slightly_wrong_one_fails(housing):
    polr, clm = rp.polr("Sat ~ Infl + Cont", housing), rp.clm("Sat ~ Infl + Cont", housing)
    reference = rp.record(polr)
    assert rp.compare(reference, clm.coefficients())
    assert rp.compare(reference, clm.coefficients()).table["digits"].min() < 8
    assert rp.compare(clm, polr)
    assert not rp.compare(reference, rp.clm("Sat ~ Infl + Cont", housing.iloc[1:]).coefficients())
    errors = clm.coefficients()[["term", "std_error"]]
    errors["std_error"] *= math.sqrt(len(housing) / (len(housing) - 1))
    assert not rp.compare(reference, errors)


def test_a_tolerance_admits_another_route_to_the_same_optimum():
    named = {case.name: case for case in suite.cases()}
    series, rows = named["gls-ar1"].read(), named["glmmtmb-plain"].read()
    serial = rp.record(rp.gls("y ~ x + z", series, correlation="ar1", time="t").coefficients())
    assert rp.compare(serial, rp.gls("y ~ x + z", series, correlation="ar1").coefficients())
    counts = rp.record(rp.glmmtmb("spread ~ x + z + (1 | unit)", rows).coefficients())
    other = rp.glmmtmb("spread ~ x + z + (1 | unit)", rows.eval("z = z / 3")).coefficients()
    other.loc[2, ["estimate", "std_error"]] /= 3
    assert rp.compare(counts, other[["component", "term", "estimate", "std_error"]])


def test_separation_does_not_open_the_tolerances():
    frame = pd.DataFrame({"g": [0] * 5 + [1] * 5, "y": [0, 1, 0, 1, 0, 1, 1, 1, 1, 1]})
    with quietly():
        fit = rp.glm("y ~ g", frame, family="binomial")
    with pytest.warns(rp.RWarning, match="numbers for 'g' keep moving"):
        reference = rp.record(fit.coefficients())
    assert not rp.compare(reference, {"(Intercept)": math.log(2 / 3), "g": 0.0})


def test_random_results_are_judged_by_their_spread_unless_the_draws_are_shared():
    curve = rp.roc("type ~ glu", data("MASS::Pima.tr"))

    def area(**arguments):
        table = curve.auc(method="bootstrap", boot_n=200, **arguments)
        return table[["estimate", "conf_low", "conf_high"]]

    reference = rp.record(curve.auc(method="bootstrap", boot_n=200))
    assert all(rp.compare(reference, area(seed=seed)) for seed in range(5))
    assert not rp.compare(reference, area(seed=1), shared_draws=True)
    assert not rp.compare(reference, area(seed=1, level=0.2))
    assert not rp.compare(reference, area(seed=1).assign(estimate=lambda t: t["estimate"] + 1e-5))
    drawn = rp.record(curve.bootstrap(boot_n=20), draws=True, seeds=5)
    assert len(drawn.draws["result"]) == 20 * 200
    other = curve.bootstrap(boot_n=20, seed=1).intervals()
    assert not rp.compare(drawn, other)


def test_the_recorded_draws_are_those_of_plain_r():
    needs_cran("hdi")
    swiss, expected = data("swiss"), oracle("parity")
    gappy = swiss.assign(Catholic=swiss["Catholic"].mask(swiss.index == swiss.index[0]))
    with quietly():
        lasso = rp.glmnet("Fertility ~ .", swiss, nfolds=4, nlambda=5)
        results = {
            "folds": lasso.coefficients(),
            "halves": rp.stability_selection(lasso, subsamples=3, jobs=2),
            "resamples": rp.rq("Fertility ~ Catholic", gappy, tau=0.4, se="boot", resamples=3),
            "splits": rp.multi_split("Fertility ~ .", swiss, splits=2, nfolds=3),
            "mediation": rp.mediate(swiss, "Education", "Catholic", "Fertility", sims=5),
            "area": rp.roc("am ~ mpg", data("mtcars")).auc(method="bootstrap", boot_n=4),
        }
        draws = rp.record(results, draws=True, seeds=0).draws
    assert_close(draws["folds"]["fold"], expected["folds"])
    for name in ("halves", "resamples"):
        assert_close(draws[name]["row"], expected[name])
    assert_close(draws["splits"].query("draw == 1")[["row", "fold"]], expected["first_split"])
    assert (len(draws["mediation"]), list(draws["area"])) == (5 * 47, ["resample", "row"])


def test_own_r_code_is_an_oracle_like_the_rest(tmp_path):
    code = """
    fit <- nls(mpg ~ a + b / wt, cars, start = list(a = 1, b = 10))
    warning("mind this")
    list(table = coef(summary(fit)), estimates = coef(fit), jitter = mean(rnorm(100)))
    """
    with pytest.warns(rp.RWarning, match="mind this"):
        tables = rp.evaluate_r(code, {"cars": data("mtcars")}, seed=3)
    assert_close(tables["table"]["Estimate"], oracle("parity")["nls"])
    assert_close(tables["jitter"]["estimate"], oracle("parity")["jitter"])
    reference = rp.record(tables, tmp_path / "own.json", seeds=3)
    assert reference.steps["table"].warnings == ("mind this",)
    assert rp.compare(tmp_path / "own.json", {"a": "4.386", "b": "45.83"}, table="estimates")
    assert rp.compare(tmp_path / "own.json", {"a": "4.386", "b": "45.83"}, table="table")
    assert not rp.compare(tmp_path / "own.json", {"a": "4.386", "b": "45.84"}, table="estimates")
    assert rp.compare(tmp_path / "own.json", 0.0, table="jitter")
    assert not rp.compare(tmp_path / "own.json", 2.0, table="jitter")


def test_own_r_code_cannot_reach_a_fit_or_be_reached_from_a_request(cli, tmp_path):
    code = 'options(contrasts = c("contr.sum", "contr.poly")); coef(lm(breaks ~ wool, warpbreaks))'
    assert rp.evaluate_r(code)["result"]["term"][1] == "wool1"
    assert rp.lm("breaks ~ wool", data("warpbreaks")).coefficients()["term"][1] == "woolB"
    assert {"evaluate_r", "record"}.isdisjoint(catalog.functions())
    (tmp_path / "r.yaml").write_text("version: 1\nsteps:\n  a: {call: evaluate_r, code: '1'}\n")
    assert "There is no call 'evaluate_r'" in cli("record", tmp_path / "r.yaml").err


@pytest.mark.parametrize(
    ("code", "error", "message"),
    [
        ("stop('broken')", rp.RError, "broken"),
        ("1 + )", rp.RError, "unexpected"),
        ("lm(mpg ~ wt, mtcars)", rp.InputError, "class 'lm'"),
        ("list(1, 2)", rp.InputError, "Name each table"),
        ("quit(status = 5)", rp.WorkerError, "status 5"),
        ("repeat {}", rp.RTimeoutError, "time limit"),
    ],
)
def test_own_r_code_that_fails(code, error, message):
    with pytest.raises(error, match=message), rp.time_limit(1.5 if "repeat" in code else 100):
        rp.evaluate_r(code)
