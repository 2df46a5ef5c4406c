"""`rparity verify`, and the data sets behind it."""

import csv
import json
import re
import shutil

import pandas as pd
import pytest
from support import data, lacking, needs_cran

import rparity as rp
from rparity.base import settings
from rparity.base.resources import REFERENCE_OUTPUTS
from rparity.parity.verify import documented, snapshots
from rparity.requests import catalog
from rparity.runtime.pool import POOL

SECTIONS = [name for name in documented.sections() if documented._cases(name)]


@pytest.mark.parametrize("section", SECTIONS)
def test_every_documented_number_of_a_section_is_reproduced(section, cli, tmp_path):
    finished = cli("verify", "--section", section, "--json", tmp_path / "checks.json")
    if "could not run: SetupError" in finished.out:
        lacking(finished.out)
    assert finished.status == 0, finished.out
    checks = json.loads((tmp_path / "checks.json").read_text())
    with (REFERENCE_OUTPUTS / "documented" / f"{section}.csv").open() as file:
        expected = [(row["id"], row["printed"], "pass") for row in csv.DictReader(file)]
    assert [(check["id"], check["printed"], check["status"]) for check in checks] == expected
    assert all(isinstance(check["value"], float) for check in checks)


@pytest.mark.parametrize(
    ("section", "count"),
    [
        ("mixed", 39),
        ("survival", 47),
        ("effects", 11),
        ("gam", 15),
        ("mice", 8),
        ("survey", 12),
        ("arima", 24),
        ("sem", 28),
        ("meta", 30),
        ("gee", 22),
    ],
)
def test_every_number_of_the_papers_is_reproduced(section, count, cli):
    finished = cli("verify", "--section", section)
    assert finished.status == 0, finished.out
    assert f"{count} of {count} passed" in finished.out


def test_a_mismatch_is_named_and_an_erratum_needs_its_correction(cli, tmp_path, monkeypatch):
    data("managers")
    text = (REFERENCE_OUTPUTS / "documented/managers.csv").read_text()
    text = text.replace("sigma,0.2235", "sigma,0.2236").replace(
        "22.2,erratum,4.981", "4.981,erratum,22.2"
    )
    (tmp_path / "managers.csv").write_text(text)
    monkeypatch.setattr(documented, "_FOLDER", tmp_path)
    finished = cli("verify", "--section", "managers")
    assert finished.status == 1
    assert "309 of 311 passed, 2 differ" in finished.out
    assert "managers.lm.sigma: expected 0.2236, computed 0.2234" in finished.out


def test_a_printed_number_cannot_come_from_two_cells(monkeypatch):
    def case():
        yield "toy", pd.Series({"Accuracy": 8 / 11, "unprinted": 0})

    monkeypatch.setattr(documented, "_cases", lambda _: [case])
    passed = [check.id for check in documented.verify("managers") if check.status == "pass"]
    assert passed == ["managers.toy.accuracy"]
    monkeypatch.setattr(documented, "_cases", lambda _: [case, case])
    with pytest.raises(ValueError, match="several values for managers.toy.accuracy"):
        documented.verify("managers")


def test_a_case_that_cannot_run_is_never_a_pass(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_DATA", str(tmp_path))
    finished = cli("verify", "--section", "managers", "--json", tmp_path / "checks.json")
    assert finished.status == 3
    assert "1 of 311 passed, 310 not run" in finished.out
    assert "managers.csv cannot be read" in finished.out
    first = json.loads((tmp_path / "checks.json").read_text())[0]
    assert (first["status"], first["value"]) == ("not_run", None)


def test_every_snapshot_is_reproduced_whatever_the_processor(cli, tmp_path, monkeypatch):
    needs_cran("hdi")
    monkeypatch.setenv("OPENBLAS_CORETYPE", "Nehalem")
    POOL.close()
    finished = cli("verify", "--section", "snapshots", "--json", tmp_path / "checks.json")
    assert finished.status == 0, finished.out
    ids = {check["id"] for check in json.loads((tmp_path / "checks.json").read_text())}
    for path in snapshots.FOLDER.glob("*.json"):
        assert {f"snapshots.{path.stem}.{name}" for name in rp.read_reference(path).tables} <= ids


def test_every_model_and_analysis_has_a_snapshot():
    requests = "".join(path.read_text() for path in snapshots.FOLDER.glob("*.yaml"))
    called = {*re.findall(r"call: (\w+)", requests)}
    assert catalog.functions().keys() - called == {"load"}  # It gives one of the others.
    assert all(request.with_suffix(".json").exists() for request in snapshots.requests())
    assert all("::" in name for name in re.findall(r"(?:dataset|path): (\S+)", requests))


def test_a_full_verify_includes_the_snapshots_and_names_a_drift(cli, tmp_path, monkeypatch):
    reference = json.loads((snapshots.FOLDER / "robust.json").read_text())
    reference["steps"]["huber"]["tables"]["coefficients"]["columns"]["estimate"][1] *= 1 + 1e-9
    (tmp_path / "robust.json").write_text(json.dumps(reference))
    shutil.copy(snapshots.FOLDER / "robust.yaml", tmp_path)
    monkeypatch.setattr(snapshots, "FOLDER", tmp_path)
    monkeypatch.setattr(documented, "sections", list)
    monkeypatch.setattr(documented, "published_sections", list)
    finished = cli("verify")
    assert finished.status == 1
    assert "passed, 1 differ\n" in finished.out
    assert "snapshots.robust.huber.coefficients: estimate of Air.Flow was 0.829" in finished.out


def test_an_unknown_section_is_bad_input(cli):
    assert cli("verify", "--section", "manager").status == 2


def test_the_cafe_data_have_the_texts_three_fixes():
    cafe, outlier = data("cafe"), data("cafe_with_outlier")
    published = rp.datasets.load("cafe", raw=True)
    assert set(cafe["branch"]) == {"Riverside", "Station"}
    assert cafe["branch"].eq("Station").equals(published["branch"].eq(2))
    assert (cafe["age"].count(), cafe["spend_after"].count()) == (195, 199)
    assert outlier["spend_after"][cafe["spend_after"].isna()].tolist() == [66.53]
    assert published["age"].max() == 999


def test_an_altered_file_is_refused(tmp_path, monkeypatch):
    (tmp_path / "cafe.csv").write_text("taste\n4\n")
    monkeypatch.setenv("RPARITY_DATA", str(tmp_path))
    with pytest.raises(rp.SetupError, match="not the published file"):
        rp.datasets.load("cafe")


def test_a_download_is_checked_and_cached(tmp_path, monkeypatch, served):
    expected = data("cafe")
    folder, address = served
    monkeypatch.setattr(rp.datasets._Published, "url", f"{address}/cafe.csv")
    source = settings.data_folder() or settings.home() / "data"
    monkeypatch.delenv("RPARITY_DATA", raising=False)
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "home"))
    (folder / "cafe.csv").write_text("something else")
    with pytest.raises(rp.SetupError, match="RPARITY_DATA"):
        rp.datasets.load("cafe")
    shutil.copyfile(source / "cafe.csv", folder / "cafe.csv")
    assert rp.datasets.load("cafe").equals(expected)
    (folder / "cafe.csv").unlink()
    assert rp.datasets.load("cafe").equals(expected)


def test_rs_data_sets_keep_levels_order_and_row_names():
    assert data("mtcars").index[0] == "Mazda RX4"
    assert data("MASS::birthwt").index[0] == "85"
    assert list(data("warpbreaks")["tension"].cat.categories) == ["L", "M", "H"]
    assert data("esoph")["agegp"].cat.ordered
    assert data("Titanic")["Freq"].sum() == 2201
    assert data("beaver1").shape == (114, 4)
