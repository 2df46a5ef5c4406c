"""What other systems need, as far as it can be driven from any one."""

import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest
from support import ROOT, lacking, python

from rparity.runtime import installer, pins, system
from rparity.runtime.install import ready_runtime
from rparity.runtime.locate import Runtime
from rparity.runtime.system import System

WINDOWS, MAC = System("win32", "AMD64"), System("darwin", "arm64")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It stands in for another system.")

# R's lm(mpg ~ wt, mtcars) has the slope -5.344472.
IN_CYRILLIC = """
    import rparity as rp
    cars = rp.datasets.load("datasets::mtcars").rename(columns={"wt": "вес машины"})
    table = rp.lm("mpg ~ `вес машины` + offset(0 * hp)", cars).coefficients()
    own = rp.evaluate_r("coef(lm(mpg ~ wt, mtcars))").popitem()[1].select_dtypes("number")
    slopes = table["estimate"][1], own.to_numpy().ravel()[1]
    print(table["term"][1] == "`вес машины`", *(f"{slope:.6f}" for slope in slopes))"""
SLOPES = "True -5.344472 -5.344472\n"


@pytest.mark.parametrize(
    ("given", "platform"),
    [
        (System("linux", "x86_64"), "linux-64"),
        (System("linux", "aarch64"), "linux-aarch64"),
        (System("darwin", "x86_64"), "osx-64"),
        (MAC, "osx-arm64"),
        (WINDOWS, "win-64"),
        (System("linux", "x86_64", is_musl=True), None),
        (System("freebsd14", "amd64"), None),
    ],
)
def test_each_system_has_its_platform_and_that_its_sources(given, platform):
    assert given.platform == platform
    assert (platform in pins.ELSEWHERE) == (platform is not None)


def test_the_table_decides_what_conda_is_asked_for():
    def asked(platform):
        return {spec.split("=")[0] for spec in pins.from_conda(platform)}

    everything = asked("linux-64")
    assert everything - asked("osx-arm64") == {"r-pscl"}
    assert everything - asked("linux-aarch64") == {"r-gglasso", "r-matchit"}
    assert everything ^ asked("win-64") == {"rpy2", "pip", "cffi", "packaging"}
    assert pins.unbuilt("linux-aarch64") == {"gglasso", "matchit"}
    assert pins.unbuilt("osx-arm64") == set()


def test_what_comes_from_elsewhere_has_the_locked_version():
    assert pins.WITHOUT_COMPILER["pscl"][0] == pins.r_packages()["pscl"]
    code = "import importlib.metadata as m; print(m.version('rpy2-rinterface'), end='')"
    version = subprocess.check_output([ready_runtime().python, "-I", "-c", code], text=True)
    assert pins.wheels("win-64") == [f"rpy2-rinterface=={version}"]


def test_windows_finds_its_programs_and_keeps_what_they_need(tmp_path):
    prefix = tmp_path / "Анна Смирнова" / "r"
    given = {"SYSTEMROOT": r"D:\Win", "COMSPEC": "cmd", "TEMP": "t", "R_LIBS": "x", "LANG": "x"}
    variables = WINDOWS.variables(prefix, given)
    folders = variables.pop("PATH").split(";")
    assert {str(prefix / "lib/R/bin/x64"), str(prefix / "Library/bin")} < set(folders)
    assert folders[-2:] == [r"D:\Win\System32", r"D:\Win"]
    assert variables.keys() == {"SYSTEMROOT", "COMSPEC", "TEMP", "RPY2_CFFI_MODE"}
    assert WINDOWS.prefix_of(WINDOWS.python_in(prefix)) == prefix
    assert WINDOWS.python_in(prefix).name == "python.exe"
    assert (WINDOWS.can_hold_r(prefix), MAC.can_hold_r(prefix)) == (True, False)
    assert WINDOWS.apart_from_terminal().keys() == {"creationflags"}


@on_linux
def test_a_write_that_fails_as_on_windows_is_replayed():
    code = """
        import errno
        from unittest.mock import Mock
        from rparity.runtime import jobs
        with jobs.POOL.lease() as worker:
            worker._requests = Mock(wraps=worker._requests)
            worker._requests.write.side_effect = OSError(errno.EINVAL, "Invalid argument")
        print(jobs.run(None, "6 * 7").value[0], worker._requests.write.call_count)"""
    assert python(code) == "42.0 1\n"


def test_windows_waits_on_its_parent_s_handle(monkeypatch):
    calls = []

    class Windows:
        INFINITE = -1
        OpenProcess = staticmethod(lambda _access, _inherit, pid: f"handle of {pid}")
        WaitForSingleObject = staticmethod(lambda *given: calls.append(given))

    monkeypatch.setitem(sys.modules, "_winapi", Windows)
    WINDOWS.wait_for_end(7)
    assert calls == [("handle of 7", -1)]


@on_linux
def test_rpy2_in_abi_mode_and_without_poll(tmp_path):
    """As on Windows. The private Python is isolated, so a wrapper sets it up."""
    runtime = ready_runtime()
    start = (
        "import runpy, select, sys; del select.poll; sys.argv = sys.argv[2:]; "
        "import rpy2.situation as s; assert s.get_cffi_mode().name == 'ABI'; "
        "runpy.run_path(sys.argv[0], run_name='__main__')"
    )
    wrapper = tmp_path / "bin/python"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nRPY2_CFFI_MODE=ABI exec {runtime.python} -c "{start}" "$@"\n', "utf-8"
    )
    wrapper.chmod(0o755)
    code = """
        from rparity.cli import main
        main(["verify", "--section", "managers"])"""
    output = python(code, RPARITY_RUNTIME=wrapper, R_HOME=runtime.r_home)
    assert "311 of 311 passed" in output


@on_linux
def test_without_c_utf_8_another_locale_is_taken(tmp_path):
    if not Path("/usr/lib/locale/C.utf8").is_dir():
        lacking("There is no locale to copy.")
    shutil.copytree("/usr/lib/locale/C.utf8", tmp_path / "en_US.UTF-8")
    absent = """
    from rparity.runtime import locate, system
    system.UTF8_LOCALES = ("C.none", *system.UTF8_LOCALES[1:])
    assert locate.locate().environment()["LC_ALL"] == "en_US.UTF-8" """
    assert python(absent + IN_CYRILLIC, LOCPATH=tmp_path) == SLOPES


@on_linux
def test_r_starts_without_which():
    absent = """
    from pathlib import Path
    from rparity.runtime import jobs, system
    system.WHICH = Path("/no/which")
    assert "/usr/bin/which" not in jobs.run(None, "deparse1(Sys.which)").value[0]
    assert jobs.run(None, 'nzchar(Sys.which(c("sh", "no-such")))').value.tolist() == [1, 0]"""
    assert python(absent + IN_CYRILLIC) == SLOPES


def test_folders_with_spaces_and_cyrillic_letters(tmp_path):
    folder = tmp_path / "мои файлы"
    for part in ("src", "r_scripts", "reference_outputs"):
        shutil.copytree(ROOT / part, folder / part)
    inside = f"\n    import rparity; assert rparity.__file__.startswith({str(folder)!r})"
    variables = {"TMPDIR": folder, "PYTHONPATH": folder / "src"}
    assert python(inside + IN_CYRILLIC, cwd=folder, **variables) == SLOPES


@on_linux
def test_a_wheel_goes_into_the_private_python_by_name_and_version(tmp_path, monkeypatch):
    for version in ("1.0", "2.0"):
        with zipfile.ZipFile(tmp_path / f"stand_in-{version}-py3-none-any.whl", "w") as wheel:
            about = f"stand_in-{version}.dist-info"
            wheel.writestr("stand_in.py", f"print({version})")
            wheel.writestr(f"{about}/RECORD", "")
            wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
            fields = f"Name: stand-in\nVersion: {version}\nRequires-Dist: absent\n"
            wheel.writestr(f"{about}/METADATA", f"Metadata-Version: 2.1\n{fields}")
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "private"], check=True)
    # With this it is no virtual environment to pip, as conda's is none.
    library = next((tmp_path / "private").glob("lib/*/site-packages"))
    (library / "plain.pth").write_text("import sys; sys.base_prefix = sys.prefix\n")
    elsewhere = tmp_path / "elsewhere"
    (tmp_path / "pip.conf").write_text(f"[global]\nrequire-venv = true\ntarget = {elsewhere}\n")
    given = {
        "PIP_NO_INDEX": 1,
        "PIP_FIND_LINKS": tmp_path,
        "PIP_CONFIG_FILE": tmp_path / "pip.conf",
    }
    given |= dict.fromkeys(["PIP_REQUIRE_VIRTUALENV", "PIP_USER", "PIP_DRY_RUN"], 1)
    given |= dict.fromkeys(["PIP_PREFIX", "PIP_ROOT", "PIP_PYTHON"], elsewhere)
    monkeypatch.setattr(os, "environ", {name: str(value) for name, value in given.items()})
    runtime = Runtime(system.HERE.python_in(tmp_path / "private"), private=True)
    installer.install_wheels(runtime, ["stand-in==1.0"])
    assert subprocess.check_output([runtime.python, "-c", "import stand_in"]) == b"1.0\n"
    assert not elsewhere.exists()


@on_linux
def test_windows_follows_a_redirected_cache_to_where_r_would_see_it(tmp_path):
    (tmp_path / "LocalCache").mkdir()
    (tmp_path / "Local").symlink_to(tmp_path / "LocalCache")
    cache = tmp_path / "Local/rparity/Cache"
    assert (MAC.as_others_see(cache), cache.exists()) == (cache, False)
    assert WINDOWS.as_others_see(cache) == tmp_path / "LocalCache/rparity/Cache"
    assert cache.exists()


def test_a_solve_takes_openblas_and_no_build_after_its_date(tmp_path):
    day, cut_off = 86_400_000, int(pins.SOLVED_AS_OF.timestamp() * 1000)
    builds = [(*f"{spec}=1".split("=")[:2], "0", 0, -day) for spec in pins.from_conda("win-64")]
    builds += [("libblas", "3", "1_openblas", 1, -day), ("libblas", "3", "2_mkl", 2, -day)]
    builds += [("r-rcpp", "1", "0", 0, -day), ("r-rcpp", "2", "0", 0, day)]
    listed = {
        f"{name}-{version}-{build}.conda": {
            "name": name,
            "version": version,
            "build": build,
            "build_number": number,
            "timestamp": cut_off + later,
            "depends": ["libblas", "r-rcpp"] * (name == "r-base"),
        }
        for name, version, build, number, later in builds
    }
    for subdir, packages in (("win-64", listed), ("noarch", {})):
        (tmp_path / subdir).mkdir()
        index = {"info": {"subdir": subdir}, "packages.conda": packages}
        (tmp_path / subdir / "repodata.json").write_text(json.dumps(index))
    code = f"""
        import asyncio, os, pathlib
        from rparity.runtime import conda
        records = asyncio.run(conda.solve_pins(pathlib.Path({str(tmp_path)!r}), "win-64"))
        print(*(record.file_name for record in records), flush=True)
        os._exit(0)"""
    solved = set(python(code, RPARITY_CHANNEL=tmp_path.as_uri()).split())
    assert listed.keys() - solved == {"libblas-3-2_mkl.conda", "r-rcpp-2-0.conda"}


def test_a_package_without_a_build_is_named_with_the_platform():
    code = """
        import rparity as rp
        from rparity.runtime import jobs, pins, system
        pins.ELSEWHERE[system.HERE.platform]["r-absent"] = pins.UNBUILT
        try:
            jobs.run(None, "attempted(absent::fit())")
        except rp.SetupError as error:
            print(error)"""
    assert f"absent. conda-forge does not build it for {system.HERE}." in python(code)
