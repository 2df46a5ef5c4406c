"""`save` and `load`. The contract suite has every model's round trip."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, printed, quietly, warning

import rparity as rp

FIXTURE = Path(__file__).with_name("fixtures") / "fit-version-1.json"


def same(one, other):
    pd.testing.assert_frame_equal(one.coefficients(), other.coefficients(), check_exact=True)


def edited(tmp_path, change):
    contents = json.loads(FIXTURE.read_text("utf-8"))
    change(contents)
    (tmp_path / "edited.json").write_text(json.dumps(contents))
    return tmp_path / "edited.json"


def test_a_file_of_version_1_opens():
    """The Poisson regression of R's `?glm`, from Dobson (1990)."""
    fit = rp.load(FIXTURE)
    assert cell(fit.coefficients(), "outcomeb") == printed("-0.4543")
    assert cell(fit.coefficients(), "outcomeb", "std_error") == printed("0.2022")


def test_a_file_that_holds_the_rows_outside_its_subset_opens_and_is_saved_without_them(tmp_path):
    fit = rp.load(FIXTURE.with_name("subset-version-1.json"))
    code = "coef(lm(mpg ~ scale(wt) + factor(cyl), mtcars, cyl != 6 & hp < 300))"
    assert_close(fit.coefficients()["estimate"], rp.evaluate_r(code)["result"]["estimate"])
    assert fit.warnings == ()
    columns = json.loads(fit.save(tmp_path / "fit.json").read_text("utf-8"))["data"]["columns"]
    assert {column["values"].count(None) for column in columns} == {8}


def test_every_kind_of_column_comes_back(tmp_path):
    rng = np.random.default_rng(0)
    n = 40
    start = pd.Timestamp("2024-03-30 01:02:03.456", tz="Europe/Berlin")
    rows = pd.DataFrame({
        "y": rng.normal(size=n),
        "text": rng.choice(["Ж", 'q"', None], n, p=[0.5, 0.45, 0.05]),
        "flag": pd.array(rng.choice([True, False], n), "boolean"),
        "band": pd.cut(rng.random(n), 3),
        "rank": pd.Categorical(rng.choice(["lo", "hi"], n), ["lo", "hi"], ordered=True),
        "when": start + pd.to_timedelta(rng.integers(0, 10**7, n), "s"),
        "day": (start + pd.to_timedelta(rng.integers(0, 900, n), "D")).date,
        "long": pd.to_timedelta(rng.integers(0, 10**7, n), "ms"),
    })  # fmt: skip
    rows.attrs["labels"] = {"y": "Yield"}
    with quietly():
        fit = rp.lm("y ~ .", rows)
        loaded = rp.load(fit.save(tmp_path / "fit.json"))
        same(loaded, fit)
        pd.testing.assert_frame_equal(loaded.predict(rows), fit.predict(rows))
        assert "fitted to Yield" in rp.apa(loaded)


def test_it_holds_only_what_was_used(tmp_path):
    rows = data("survival::veteran").assign(note="MARK")
    rows["ward"] = [f"MARK{at % 60}" for at in range(len(rows))]
    rows["celltype"] = rows["celltype"].cat.add_categories("MARK")
    rows.index = [f"MARK{at}" for at in range(len(rows))]
    rows.attrs["labels"] = {"note": "MARK"}
    with quietly():
        fit = rp.coxph("Surv(time, status) ~ celltype", rows, cluster="ward", subset="age > 40")
        path = fit.save(tmp_path / "fit.json")
        same(rp.load(path), fit)
    assert "MARK" not in path.read_text("utf-8")


def test_updated_surveyed_and_pooled_fits(tmp_path):
    schools = data("survey::apiclus1")[["api00", "avg.ed", "ell", "dnum", "pw"]]
    design = rp.svydesign(schools, ids="dnum", weights="pw").subset("ell > 2")
    with quietly():
        imputed = rp.mice(schools, m=2, maxit=1, exclude=["dnum", "pw"], formulas="avg.ed ~ ell")
        for fit in (
            rp.lm("api00 ~ avg.ed + ell", schools).update(". ~ ell"),
            rp.svyglm("api00 ~ ell", design),
            rp.pool(rp.Model(rp.lm, "api00 ~ avg.ed"), imputed, cluster="dnum", dfcom=np.inf),
            rp.pool(rp.Model(rp.svyglm, "api00 ~ avg.ed"), imputed, design=design),
        ):
            same(rp.load(fit.save(tmp_path / "fit.json")), fit)


def test_a_number_that_has_moved_is_named(tmp_path):
    path = edited(tmp_path, lambda c: c["data"]["columns"][0]["values"].__setitem__(0, 19))
    with warning(r"Numbers have moved.*'\(Intercept\)' was 3.04452"):
        assert "Numbers have moved" in repr(rp.load(path))


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda c: c.update(formula="counts ~ file.create('ran')"), "may not"),
        (lambda c: c.update(model="evaluate_r"), "no model 'evaluate_r'"),
        (lambda c: c["arguments"].update(family="file.create('ran')"), "`family` must be"),
        (lambda c: c["arguments"].update(subset="file.create('ran')"), "may not"),
        (lambda c: c.update(version=3), "of version 3"),
        (lambda c: c.pop("data"), "damaged"),
        (lambda c: c["data"]["columns"][0]["values"].pop(), "differ in length"),
        (lambda c: c["data"]["columns"][1]["values"].__setitem__(0, 9), "damaged"),
    ],
)
def test_a_file_is_only_data(tmp_path, change, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.load(edited(tmp_path, change))


def test_stored_contrasts_name_no_function(tmp_path):
    path = edited(tmp_path, lambda c: c["data"]["attrs"].update(contrasts={"outcome": "quit"}))
    with warning("contrasts"):
        assert rp.load(path).provenance.contrasts["outcome"] == "contr.treatment"


def test_it_replaces_only_a_saved_fit(tmp_path):
    fit, other = rp.load(FIXTURE), tmp_path / "notes.json"
    other.write_text("{}")
    with pytest.raises(rp.InputError, match="rparity did not write it"):
        fit.save(other)
    with pytest.raises(rp.InputError, match="not a saved fit"):
        rp.load(other)
    assert fit.save(fit.save(tmp_path / "fit.json")).exists()
