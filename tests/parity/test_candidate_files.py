"""Candidates as other programs write them: unknown columns, JSON, streams and folders."""

import io
import json
import sys

import pytest
import statsmodels.formula.api as smf
from support import data

import rparity as rp

REQUEST = "version: 1\ndata: {path: cars.csv}\nsteps:\n  m: {call: lm, formula: %s}\n"


@pytest.fixture(scope="module")
def fit():
    return rp.lm("mpg ~ wt + hp", data("mtcars"))


@pytest.fixture
def reference(fit, tmp_path):
    return rp.record(fit).write(tmp_path / "reference.json")


def test_unknown_columns_are_noted_and_can_be_mapped(fit, reference):
    table = fit.coefficients().assign(DF=1, stars="***").rename(columns={"std_error": "sd"})
    verdict = rp.compare(reference, table)
    assert verdict and all(
        f"'{name}' is not a column" in repr(verdict) for name in ("DF", "stars", "sd")
    )
    wrong, mapped = table.eval("sd = 2 * sd"), {"sd": "std_error", "stars": None}
    for layout in (wrong, wrong.drop(columns="stars").melt("term", var_name="quantity")):
        assert not rp.compare(reference, layout, columns={"sd": "std_error"})
    assert "stars" not in repr(rp.compare(reference, table, columns=mapped, require="std_error"))
    assert rp.compare(reference, {"fit": "0.8268", "took": "3 s"}, columns={"fit": "r_squared"})
    assert "nothing to compare" in repr(rp.compare(reference, table[["term", "sd"]]))
    for columns, message in (({"sdd": "std_error"}, "lacks"), ({"sd": "error"}, "names no column")):
        with pytest.raises(rp.InputError, match=message):
            rp.compare(reference, table, columns=columns)


@pytest.mark.parametrize(
    "headings",
    [
        "names,coef,se,T,pval,CI2.5,CI97.5",
        "names,coef,se,T,pval,CI[2.5%],CI[97.5%]",
        ",parameter,stderr,tstat,pvalue,lower,upper",
        "covariate,coef,se(coef),z,p,coef lower 95%,coef upper 95%",
    ],
)
def test_the_headings_of_pingouin_linearmodels_and_lifelines(headings, fit, reference):
    text = fit.coefficients().to_csv(index=False, header=headings.split(","))
    verdict = rp.compare(reference, io.StringIO(text))
    assert verdict and len(verdict.table) == 18


@pytest.mark.parametrize("orient", ["records", "columns", "index", "split"])
def test_json(orient, fit, reference, tmp_path):
    table = fit.coefficients() if orient == "records" else fit.coefficients().set_index("term")
    for factor, passes in ((1, True), (1.0001, False)):
        path = tmp_path / "candidate.json"
        table.assign(std_error=table["std_error"] * factor).iloc[::-1].to_json(path, orient=orient)
        verdict = rp.compare(reference, path)
        assert (verdict.passed, len(verdict.table)) == (passes, 18)


def test_json_by_table_and_bad_json(reference):
    both = {
        "coefficients": {"const": 37.227, "wt": -3.878, "hp": -0.03177},
        "glance": {"aic": 156.65},
    }
    assert len(rp.compare(reference, io.StringIO(json.dumps(both))).table) == 4
    for text, message in (
        ('{"wt": ', "not valid JSON"),
        ("[" * 10**5, "not valid JSON"),
        ("[[1, 2], [3, 4]]", "is a matrix"),
        ('{"wt": "reference.json"}', "expected a number"),
        (reference.read_text(), "is a reference"),
    ):
        with pytest.raises(rp.InputError, match=message):
            rp.compare(reference, io.StringIO(text))


def test_standard_input_and_output(fit, reference, cli, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    for text in (fit.coefficients().to_csv(), fit.coefficients().to_json(orient="records")):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode("utf-8-sig"))))
        finished = cli("compare", reference, "-", "--json", "-", "--require", "p_value")
        assert (finished.status, len(json.loads(finished.out)["cells"])) == (0, 18)
    assert not (tmp_path / "-").exists()


def test_rs_own_headings(fit):
    summary = rp.evaluate_r("coef(summary(lm(mpg ~ wt + hp, mtcars)))")
    model = smf.ols("mpg ~ wt + hp", data("mtcars"))
    for right in (model.fit(), fit.coefficients()):
        verdict = rp.compare(summary, right)
        assert verdict and len(verdict.table) == 12
    assert not rp.compare(summary, model.fit(cov_type="HC1"))


@pytest.fixture
def folder(tmp_path, cli):
    folder = tmp_path / "references"
    folder.mkdir()
    data("mtcars").to_csv(folder / "cars.csv")
    (folder / "light.yaml").write_text(REQUEST % "mpg ~ wt")
    (folder / "strong.yml").write_text(REQUEST % "mpg ~ hp")
    assert cli("record", folder).out.split() == [
        str(folder / f"{n}.json") for n in ("light", "strong")
    ]
    return folder


def test_folders(folder, cli, tmp_path):
    answers = tmp_path / "answers"
    (answers / "strong").mkdir(parents=True)
    (answers / "Light.json").write_text('{"const": 37.285, "wt": -5.344}')
    (answers / "strong/m.glance.csv").write_text("aic\n181.24\n")
    assert cli("compare", folder, answers).status == 0
    (answers / "Light.json").rename(answers / "lite.json")
    finished = cli("compare", folder, answers)
    assert (finished.status, "No candidate" in finished.out, "'lite.json'" in finished.err) == (
        1,
        True,
        True,
    )
    assert cli("record", folder, "--check").status == 0
    (folder / "strong.yml").write_text(REQUEST % "mpg ~ qsec")
    (folder / "third.yaml").write_text(REQUEST % "mpg ~ am")
    finished = cli("record", folder, "--check")
    assert finished.status == 1
    assert "strong/m.coefficients" in finished.out and "third: it has not been" in finished.out
    assert "light" not in finished.out
    assert cli("compare", folder, answers / "lite.json").status == 2


def test_a_stale_reference_fails(folder):
    def causes():
        return rp.compare(folder / "light.json", {"const": "37.285", "wt": "-5.344"}).causes

    request, cars = folder / "light.yaml", folder / "cars.csv"
    request.write_text("# Weight alone.\n" + REQUEST % "'mpg ~ wt'" + "report: {title: Cars}\n")
    cars.write_bytes(cars.read_bytes().replace(b"\n", b"\r\n"))
    assert causes() == []
    cars.write_bytes(cars.read_bytes().replace(b"21.0", b"12.0"))
    assert causes()[0].startswith("Stale reference: cars.csv has changed")
    cars.unlink()
    assert causes() == []
    request.write_text(REQUEST % "mpg ~ hp")
    assert causes()[0].startswith("Stale reference: light.yaml has changed")


def test_neither_command_replaces_a_file_of_the_users(folder, cli):
    mine = folder / "mine.json"
    mine.write_text('{"const": 37.285, "wt": -5.344}')
    assert cli("record", folder / "light.yaml", "--out", mine).status == 2
    assert cli("compare", folder / "light.json", mine, "--json", mine).status == 2
    assert "37.285" in mine.read_text()
