"""Adding R packages, from a channel and a CRAN of the tests' own."""

import hashlib
import io
import json
import subprocess
import tarfile

import psutil
import pytest
from support import data, start_python

import rparity as rp
from rparity.parity.verify import documented, snapshots
from rparity.runtime import added
from rparity.runtime.install import ready_runtime
from rparity.runtime.jobs import run

FIT = "fit <- function(formula, data) stats::lm(formula, data)\n"
SOURCES = {
    "Top": ("Imports: low (>= 1.0),\n  MASS\n", {"R/a.R": FIT, "data/d.csv": "x\n1\n2\n"}),
    "low": ("", {"R/a.R": FIT}),
    "compiled": ("", {"src/a.c": ""}),
    "broken": ("", {"R/a.R": 'stop("it cannot be built")'}),
}


def archive(path, files, mode):
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, mode) as packed:
        for name, text in files.items():
            entry = tarfile.TarInfo(name)
            entry.size, entry.mode = len(text.encode()), 0o644
            packed.addfile(entry, io.BytesIO(text.encode()))


@pytest.fixture(autouse=True)
def mirrors(served, tmp_path, monkeypatch):
    """The channel's one package asks for another version of a pinned one."""
    folder, address = served
    entries = []
    for name, (needs, files) in SOURCES.items():
        entries.append(about := f"Package: {name}\nVersion: 1.0-1\n{needs}")
        about += "Title: A\nDescription: A.\nLicense: MIT\nAuthor: A\nMaintainer: A <a@b.c>\n"
        files = files | {"DESCRIPTION": about, "NAMESPACE": 'exportPattern("^fit")\n'}
        path = folder / f"src/contrib/{name}_1.0-1.tar.gz"
        archive(path, {f"{name}/{file}": text for file, text in files.items()}, "w:gz")
    (folder / "src/contrib/PACKAGES").write_text("\n".join(entries))
    build = {"version": "1", "build": "0", "build_number": 0, "sha256": "0" * 64}
    builds = {"r-clash": ["r-mass ==1"], "r-mass": []}
    for subdir in ("linux-64", "noarch"):
        listed = {
            f"{name}-1-0.conda": build | {"name": name, "depends": needs, "subdir": subdir}
            for name, needs in builds.items()
        }
        (folder / subdir).mkdir()
        (folder / subdir / "repodata.json").write_text(json.dumps({"packages.conda": listed}))
    ready_runtime()
    monkeypatch.setenv("RPARITY_CHANNEL", folder.as_uri())
    monkeypatch.setenv("RPARITY_CRAN", address)
    monkeypatch.setenv("RPARITY_PACKAGES", str(tmp_path / "my packages"))
    return folder


def names():
    return [each.name for each in added.listed(ready_runtime())]


def test_install_use_share_and_remove(mirrors, cli, tmp_path, monkeypatch):
    cars, library = data("mtcars"), ready_runtime().r_home / "library"
    before = {path: path.stat().st_mtime_ns for path in (library, *library.iterdir())}
    for use in (
        lambda: rp.r_model("Top::fit", "mpg ~ wt", cars),
        lambda: rp.evaluate_r("library(Top)"),
        lambda: rp.datasets.load("Top::d"),
    ):
        with pytest.raises(rp.RparityError, match="`rparity install Top`"):
            use()
    assert not (tmp_path / "my packages").exists()

    rp.install("Top", "MASS", save=tmp_path / "list.txt")
    fit = rp.r_model("Top::fit", "mpg ~ wt", cars)
    assert len(fit.coefficients()) == len(rp.datasets.load("Top::d")) == 2
    assert rp.evaluate_r("is.function(Top::fit)")["result"]["estimate"][0]
    assert run(None, "system.file(package = 'Top')").value[0] == ""
    assert before == {path: path.stat().st_mtime_ns for path in (library, *library.iterdir())}
    text = (tmp_path / "list.txt").read_text()
    sha256 = hashlib.sha256((mirrors / "src/contrib/Top_1.0-1.tar.gz").read_bytes()).hexdigest()
    assert text.splitlines()[2] == f"Top=1.0-1=source CRAN tar.gz {sha256} for top"
    assert "/" not in text
    assert fit.provenance.added_packages == tuple(text.splitlines()[1:])

    with pytest.raises(rp.InputError, match="low is needed by top"):
        rp.uninstall("low")
    assert cli("uninstall", "Top").status == 0
    assert names() == []
    with pytest.raises(rp.SetupError, match="rparity install Top"):
        fit.glance()

    # A colleague installs it after CRAN has moved on.
    monkeypatch.setenv("RPARITY_PACKAGES", str(tmp_path / "theirs"))
    (old := mirrors / "src/contrib/Archive/Top").mkdir(parents=True)
    (mirrors / "src/contrib/Top_1.0-1.tar.gz").rename(old / "Top_1.0-1.tar.gz")
    (tmp_path / "altered.txt").write_text(text.replace(sha256, "0" * 64))
    with pytest.raises(rp.SetupError, match="lacks the pinned sha256"):
        rp.install(file=tmp_path / "altered.txt")
    assert "top 1.0-1" in cli("install", "--file", tmp_path / "list.txt").out
    assert fit.glance()["n_obs"][0] == 32


def test_an_interrupted_install_then_two_at_once_then_damage(cli, monkeypatch):
    folder = ready_runtime().added_list.parent
    with start_python("import rparity; rparity.install('Top')") as interrupted:
        while not any(folder.glob("*/lib/R/library/low")):
            with pytest.raises(subprocess.TimeoutExpired):
                interrupted.wait(0.02)
        for process in [interrupted, *psutil.Process(interrupted.pid).children(recursive=True)]:
            process.kill()
    assert added.library() is None
    both = [start_python(f"import rparity; rparity.install('{name}')") for name in ("Top", "low")]
    assert [child.communicate(timeout=300)[1] for child in both] == ["", ""]
    needed_by = {each.name: each.needed_by for each in added.listed(ready_runtime())}
    assert needed_by == {"low": {"low", "top"}, "top": {"top"}}

    (damaged := added.library() / "low/NAMESPACE").unlink()
    monkeypatch.setattr("rparity.cli.runtime._faults", lambda _: [])  # These read all of R.
    monkeypatch.setattr("rparity.runtime.health.left_over", lambda _: {})
    finished = cli("doctor")
    assert (finished.status, "low 1.0-1, top 1.0-1" in finished.out) == (3, True)
    monkeypatch.setenv("RPARITY_CRAN", "file:///nowhere")  # The archives were kept.
    rp.install("low")
    assert damaged.exists()


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("compiled", "compiled 1.0-1 needs a compiler"),
        ("broken", "it cannot be built"),
        ("top", "no package .top. at the repositories"),
        ("clash", "no build of it for R .* and the pinned packages"),
    ],
)
def test_a_package_that_cannot_be_had_gets_the_reason(name, reason):
    with pytest.raises(rp.SetupError, match=reason):
        rp.install(name)
    assert names() == []


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("../a=1=0 noarch conda {} for a", "is not a line"),
        ("r-a=1=0 https://elsewhere conda {} for a", "is not a line"),
        ("r-a=1=0 win-32 conda {} for a", "Install by name"),
        ("r-mass=1=0 noarch conda {} for mass", "part of this release's R"),
    ],
)
def test_a_list_can_name_no_address_and_no_pinned_package(line, complaint, tmp_path):
    (path := tmp_path / "list.txt").write_text(line.format("0" * 64))
    with pytest.raises(rp.RparityError, match=complaint):
        rp.install(file=path)


@pytest.mark.parametrize("name", ["", "a b", "../a", "other::r-a", "user/repository", "a==1", "-a"])
def test_only_a_name_is_taken(name):
    with pytest.raises(rp.InputError, match="not the name of an R package"):
        rp.install(name)


def test_a_plain_verify_leaves_out_what_needs_a_package(cli, tmp_path, monkeypatch):
    monkeypatch.setattr(documented, "sections", list)
    monkeypatch.setattr(documented, "published_sections", lambda: ["fixest", "gee"])
    monkeypatch.setattr(snapshots, "verify", list)
    finished = cli("verify")
    assert (finished.status, "`rparity install fixest`" in finished.out) == (0, True)
    assert cli("verify", "--section", "fixest").status == 3
    assert not (tmp_path / "my packages").exists()
