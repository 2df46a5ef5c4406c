"""Installing the runtime, and rparity itself."""

import json
import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from support import ROOT, data, lacking, python, start_python

from rparity.runtime import conda, lock, pins
from rparity.runtime.install import ready_runtime
from rparity.runtime.locate import private_runtime
from rparity.runtime.system import HERE

with_lock = pytest.mark.skipif(not lock.has_lock(), reason="It needs the locked packages.")

FIRST_CALL = """
    import rparity as rp
    fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
    print(round(fit.coefficients()["estimate"][1], 6))"""


TWO_PARTS = """
    import rparity as rp
    students = rp.datasets.load("pscl::bioChemists")
    for model in (rp.zeroinfl, rp.hurdle):
        fit = model("art ~ fem + ment", students, dist="negbin")
        print(fit.coefficients().to_numpy().tolist(), fit.glance().to_numpy().tolist())"""


@pytest.fixture(scope="module")
def channel(tmp_path_factory):
    """The locked packages with an index, in which R asks for a compiler as conda-forge's does."""
    folder, locked = tmp_path_factory.mktemp("канал"), lock.read_lock()
    pinned = {pin.split("=")[0] for pin in pins.CONDA}
    needs = [package.name for package in locked if package.name not in pinned]
    compiler = lock.Locked("gcc_impl_linux-64", "1", "0", "linux-64", "conda", "0" * 64)
    for subdir in ("linux-64", "noarch"):
        index = {"info": {"subdir": subdir}, "packages": {}, "packages.conda": {}}
        for package in (package for package in [*locked, compiler] if package.subdir == subdir):
            entry = package._asdict() | {"build_number": 0, "depends": [], "timestamp": 10**12}
            entry["depends"] += [*needs, compiler.name] * (package.name == "r-base")
            if subdir == "noarch":
                entry["noarch"] = "python" if package.build.startswith("py") else "generic"
            index["packages" + ".conda" * (package.extension == "conda")][package.file_name] = entry
        (folder / subdir).mkdir()
        (folder / subdir / "repodata.json").write_text(json.dumps(index))
    with ThreadPoolExecutor(6) as threads:
        list(
            threads.map(lambda p: conda.fetched(conda.locked_record(p), folder / p.subdir), locked)
        )
    yield folder
    shutil.rmtree(folder)


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "дом"))
    yield tmp_path / "дом"
    shutil.rmtree(tmp_path / "дом", ignore_errors=True)


@with_lock
def test_an_interrupted_install_then_two_at_once_with_a_bad_cran(
    home, channel, served, monkeypatch
):
    monkeypatch.setenv("RPARITY_CHANNEL", channel.as_uri())
    folder, address = served
    monkeypatch.setenv("RPARITY_CRAN", address)
    (folder / "src/contrib/Archive/brant").mkdir(parents=True)
    (folder / f"src/contrib/Archive/brant/brant_{pins.CRAN['brant'][0]}.tar.gz").write_text("fake")
    runtime = private_runtime()

    with start_python(FIRST_CALL) as interrupted:
        while not (runtime.prefix / "lib").exists():
            with pytest.raises(subprocess.TimeoutExpired):
                interrupted.wait(0.05)
        for process in [*psutil.Process(interrupted.pid).children(recursive=True), interrupted]:
            process.kill()
    assert not runtime.installed

    both = [start_python(FIRST_CALL) for _ in range(2)]
    for output, told in [child.communicate(timeout=900) for child in both]:
        assert output == "-5.344472\n", told
        assert "could not get brant, scalreg, hdi" in told
        assert "pinned sha256" in told
    assert [path for path in home.iterdir() if path.is_dir()] == [runtime.prefix]

    output = python("""
        import rparity as rp
        from rparity.runtime.jobs import run
        try:
            run(None, "brant::brant")
        except rp.SetupError as error:
            print(error)
        from contextlib import suppress
        from rparity.cli import main
        with suppress(SystemExit):
            main(["doctor"])""")
    assert "needs the R package brant. Run `rparity setup`" in output
    assert "hdi is missing" in output


@with_lock
def test_packages_withheld_then_supplied_and_damage_mended(channel, tmp_path, monkeypatch):
    """pscl then comes from CRAN without a compiler, as on Apple Silicon."""
    compiled = python(TWO_PARTS)
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "дом"))
    partial = shutil.copytree(channel, tmp_path / "partial", copy_function=os.link)
    for name in ("pscl", "gglasso"):
        next(partial.glob(f"*/r-{name}-*")).unlink()
    monkeypatch.setenv("RPARITY_CHANNEL", partial.as_uri())

    def command(name):
        line = [sys.executable, "-m", "rparity", name]
        finished = subprocess.run(line, capture_output=True, text=True, check=False)
        return finished.returncode, finished.stdout + finished.stderr

    status, told = command("setup")
    if "pscl" in told.partition("could not get")[2].partition("(")[0]:
        lacking("CRAN cannot be reached.")
    assert (status, "could not get gglasso (" in told) == (0, True), told
    library = private_runtime().r_home / "library"
    assert not (library / "pscl/libs").exists()
    assert not (library / "survival/doc").exists()
    assert python(TWO_PARTS) == compiled
    lasso = """
        import rparity as rp
        try:
            print(type(rp.group_lasso("mpg ~ .", rp.datasets.load("datasets::mtcars"))).__name__)
        except rp.SetupError as error:
            print(error)"""
    assert "needs the R package gglasso. Run `rparity setup`" in python(lasso)

    shutil.rmtree(library / "lmtest")
    for name in ("car", "brant"):
        (library / name / "R" / f"{name}.rdb").write_bytes(b"corrupt")
    status, told = command("doctor")
    faults = re.findall(r"(\S+) is (?:damaged|missing)", told)
    assert (status, set(faults)) == (3, {"r-car", "r-lmtest", "brant", "lmtest", "gglasso"})
    monkeypatch.setenv("RPARITY_CHANNEL", (tmp_path / "nowhere").as_uri())
    status, told = command("setup")
    assert (status, "No intact copy of" in told) == (3, True)
    assert python(FIRST_CALL) == "-5.344472\n"
    monkeypatch.setenv("RPARITY_CHANNEL", channel.as_uri())
    assert command("setup")[0] == 0
    assert "Nothing: all is in order." in command("doctor")[1]
    assert python(lasso) == "GroupLassoFit\n"
    shutil.rmtree(tmp_path / "дом")


@with_lock
def test_a_solve_leaves_out_compilers_and_what_the_channel_lacks(channel, tmp_path):
    for subdir in ("linux-64", "noarch"):
        index = json.loads((channel / subdir / "repodata.json").read_text())
        for listed in (index["packages"], index["packages.conda"]):
            for name in [name for name in listed if name.startswith("r-gglasso")]:
                del listed[name]
        (tmp_path / subdir).mkdir()
        (tmp_path / subdir / "repodata.json").write_text(json.dumps(index))
    code = f"""
        import asyncio, os, pathlib
        from rparity.runtime import conda
        records = asyncio.run(conda.solve_pins(pathlib.Path({str(tmp_path)!r}), "linux-64"))
        print(*(record.name.normalized for record in records), flush=True)
        os._exit(0)"""
    solved = set(python(code, RPARITY_CHANNEL=tmp_path.as_uri()).split())
    assert solved == {package.name for package in lock.read_lock()} - {"r-gglasso"}


def test_runtimes_of_other_releases_are_listed_and_removed(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_RUNTIME", str(ready_runtime().prefix))
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path))
    for name in ("r-4.4.1-0123456789ab", "r-notes"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_bytes(bytes(3_000_000))
    assert re.findall(r"(r-\S+) \(3 MB\)", cli("doctor").out) == ["r-4.4.1-0123456789ab"]
    assert "Removed" not in cli("setup").out
    assert "Removed" in cli("setup", "--prune").out
    assert [path.name for path in tmp_path.iterdir() if path.is_dir()] == ["r-notes"]


@with_lock
def test_a_package_that_differs_from_the_lock_is_refused(cli, home, tmp_path, monkeypatch):
    for package in lock.read_lock():
        (tmp_path / package.subdir).mkdir(exist_ok=True)
        (tmp_path / package.subdir / package.file_name).write_text("not the package")
    monkeypatch.setenv("RPARITY_CHANNEL", tmp_path.as_uri())
    finished = cli("setup")
    assert finished.status == 3
    assert "lacks the pinned sha256" in finished.err
    assert not private_runtime().prefix.exists()


def test_a_mirror_without_the_packages_is_named(cli, home, served, monkeypatch):
    monkeypatch.setenv("RPARITY_CHANNEL", served[1])
    finished = cli("setup")
    assert finished.status == 3
    assert served[1] in finished.err
    assert "WSL" in finished.err
    assert "try again" not in finished.err
    assert not private_runtime().prefix.exists()


@pytest.mark.skipif(HERE.is_windows, reason="There R takes a space.")
def test_a_home_with_a_space_is_refused(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "my cache"))
    finished = cli("setup")
    assert (finished.status, "a path with a space" in finished.err) == (3, True)


def test_doctor_installs_nothing_and_says_what_to_do(cli, home):
    finished = cli("doctor")
    assert (finished.status, "Run `rparity setup`" in finished.out) == (3, True)
    assert not home.exists()


def test_a_wheel_runs_outside_the_checkout(tmp_path):
    data("managers")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--no-build-isolation"]
    subprocess.run([*pip, "--no-index", "--target", tmp_path / "site", ROOT], check=True)
    code = """
        import rparity
        from rparity.cli import main
        print(rparity.__file__)
        main(["verify", "--section", "managers"])"""
    output = python(code, cwd=tmp_path, PYTHONPATH=tmp_path / "site")
    assert output.startswith(str(tmp_path / "site"))
    assert "311 of 311 passed" in output
