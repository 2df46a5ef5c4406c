"""Installing the runtime, and rparity itself."""

import shutil
import subprocess
import sys

import psutil
import pytest
from support import ROOT, data, python, start_python

from rparity.runtime import lock, pins
from rparity.runtime.locate import private_runtime

FIRST_CALL = """
    import rparity as rp
    fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
    print(round(fit.coefficients()["estimate"][1], 6))"""


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("RPARITY_HOME", str(tmp_path / "home"))
    yield tmp_path / "home"
    shutil.rmtree(tmp_path / "home", ignore_errors=True)


def test_an_interrupted_install_then_two_at_once_with_a_bad_cran(home, served, monkeypatch):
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
        assert "CRAN did not supply brant, scalreg, hdi" in told
        assert "pinned sha256" in told
    assert [path for path in home.iterdir() if path.is_dir()] == [runtime.prefix]

    output = python("""
        import rparity as rp
        from rparity.runtime.jobs import run
        try:
            run(None, "brant::brant")
        except rp.SetupError as error:
            print(error)
        from rparity.cli import main
        main(["doctor"])""")
    assert "needs the R package brant. Run `rparity setup`" in output
    assert "hdi is missing" in output


def test_a_package_that_differs_from_the_lock_is_refused(cli, home, tmp_path, monkeypatch):
    first = lock.read_lock()[0]
    (tmp_path / first.subdir).mkdir()
    (tmp_path / first.subdir / first.file_name).write_text("not the package")
    monkeypatch.setenv("RPARITY_CHANNEL", tmp_path.as_uri())
    finished = cli("setup")
    assert finished.status == 3
    assert f"the lock requires {first.sha256}" in finished.err
    assert not private_runtime().prefix.exists()


def test_a_mirror_without_the_packages_is_named(cli, home, served, monkeypatch):
    monkeypatch.setenv("RPARITY_CHANNEL", served[1])
    finished = cli("setup")
    assert finished.status == 3
    assert served[1] in finished.err
    assert not private_runtime().prefix.exists()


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
