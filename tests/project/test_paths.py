"""One module writes users' files, and one resolves their paths."""

import ast
import inspect
from pathlib import Path

import pytest
from support import ROOT, data

import rparity as rp
from rparity import suite
from rparity.base import settings
from rparity.parity.reference.contents import Reference
from rparity.parity.suite.scoreboard import Scoreboard
from rparity.requests import Run, run_request
from rparity.runtime.install import ready_runtime
from rparity.testing import assert_matches_r

SOURCE = ROOT / "src/rparity"
# These keep R and downloads in rparity's own folder, or hand R a temporary file.
OWN_FOLDERS = ("runtime/", "base/downloads.py", "datasets.py", "files/stored.py")
ALWAYS_WRITE = {
    *["write_text", "write_bytes", "mkdir", "makedirs", "touch", "unlink", "rmtree", "rmdir"],
    *["copyfile", "copytree", "copy2", "move", "symlink_to", "tofile", "savetxt"],
    *["to_excel", "to_parquet", "to_pickle", "to_feather"],
}
WRITE_TO_AN_ARGUMENT = {"save", "savefig", "to_csv", "to_json", "to_html", "to_latex"}
# What their first argument is called, where it is no file: memory, a table, or rparity's `save`.
HARMLESS = {("save", "content"), ("savefig", "content"), ("save", "path"), ("save", "target")}


def calls(text):
    for node in ast.walk(ast.parse(text)):
        if isinstance(node, ast.Call):
            yield getattr(node.func, "attr", getattr(node.func, "id", "")), node


def writes(name, call):
    owner = ast.unparse(getattr(call.func, "value", call.func))
    if name == "open":
        modes = [*call.args, *(each.value for each in call.keywords if each.arg == "mode")]
        texts = (mode.value for mode in modes if isinstance(getattr(mode, "value", None), str))
        return any(set(text) <= set("rwaxbt+") and set(text) & set("wax+") for text in texts)
    if name in WRITE_TO_AN_ARGUMENT and call.args and owner != "grid":
        return (name, ast.unparse(call.args[0])) not in HARMLESS
    return name in ALWAYS_WRITE or (owner, name) in {("os", "replace"), ("os", "rename")}


def modules_with(is_meant):
    return {
        path.relative_to(SOURCE).as_posix()
        for path in SOURCE.rglob("*.py")
        if any(is_meant(*call) for call in calls(path.read_text("utf-8")))
    }


@pytest.mark.parametrize(
    "line", ["open(p, 'w')", "p.open(mode='ab')", "t.to_csv(p)", "f.savefig(p)", "os.replace(a, b)"]
)
def test_the_search_knows_a_write(line):
    assert any(writes(*call) for call in calls(line))


def test_one_module_writes_files():
    writers = {name for name in modules_with(writes) if not name.startswith(OWN_FOLDERS)}
    assert writers == {"base/output.py"}


def test_one_module_finds_the_home_folder():
    def finds_home(name, call):
        return name == "expanduser" or ast.unparse(call.func) == "Path.home"

    assert modules_with(finds_home) == {"base/paths.py"}


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A home folder of the test's own. Nothing may appear in the working directory."""
    ready_runtime()
    monkeypatch.setenv("RPARITY_HOME", str(settings.home()))
    monkeypatch.setenv("HOME", str(home := tmp_path / "home"))
    for folder in (home, work := tmp_path / "work"):
        folder.mkdir()
    monkeypatch.chdir(work)
    data("mtcars").to_csv(home / "cars.csv", index=False)
    (home / "requests").mkdir()
    (home / "requests/cars.yaml").write_text(
        "version: 1\ndata: {path: ~/cars.csv}\nsteps: {model: {call: lm, formula: mpg ~ wt}}\n"
    )
    yield home
    assert list(work.iterdir()) == []


def takes_a_path():
    """The public functions and methods with a `Path` among the annotations of their arguments."""
    public = [getattr(module, name) for module in (rp, suite) for name in module.__all__]
    classes = [Run, Reference, Scoreboard, *filter(inspect.isclass, public)]
    methods = (m for c in classes for n, m in inspect.getmembers(c) if not n.startswith("_"))
    return {
        function.__qualname__
        for function in filter(inspect.isfunction, [*public, *methods])
        if any("Path" in str(p.annotation) for p in inspect.signature(function).parameters.values())
    }


def test_every_function_takes_a_tilde_for_the_home_folder(home):
    fit = rp.lm("mpg ~ wt", rp.read_data("~/cars.csv"))
    page, request = rp.report(fit.glance()), "~/requests/cars.yaml"
    (home / "answers").mkdir()
    fit.coefficients().to_csv(home / "answers/cars.csv", index=False)
    (home / "adapter.py").write_text("def answer(case):\n    return {'(Intercept)': 1.0}\n")
    (home / "known.yaml").write_text("lm-plain: It is a guess.\n")
    board = suite.score("~/adapter.py", expected="~/known.yaml", only="lm-plain")
    writers = {
        "Fit.save": (fit.save, "fit.json"),
        "Result.report": (fit.report, "a.html"),
        "Result.export": (fit.export, "a"),
        "Report.save": (page.save, "b.html"),
        "Report.export": (page.export, "b"),
        "report": (lambda to: rp.report(fit.glance(), to), "c.html"),
        "export": (lambda to: rp.export(fit, to), "c"),
        "ModelTable.save": (rp.model_table(fit).save, "table.tex"),
        "write_workbook": (lambda to: rp.write_workbook(fit, to), "tables.xlsx"),
        "record": (lambda to: rp.record("~/requests", to, seeds=0), "references"),
        "Reference.write": (rp.record(request, seeds=0).write, "reference.json"),
        "Run.write": (run_request(request).write, "run"),
        "Scoreboard.save": (board.save, "board.md"),
        "install": (lambda to: rp.install(save=to), "r-packages.txt"),
    }
    for write, name in writers.values():
        returned = write(f"~/{name}")
        assert (home / name).exists()
        assert not isinstance(returned, Path) or returned.is_relative_to(home / name)
    readers = {
        "load": rp.load("~/fit.json").formula == fit.formula,
        "read_reference": "model" in rp.read_reference("~/reference.json").steps,
        "check_reference": rp.check_reference("~/requests", "~/references").passed,
        "compare": rp.compare("~/references", "~/answers").passed,
        "score": board.passed,
    }
    assert readers == dict.fromkeys(readers, True)
    assert_matches_r(Path("~/answers/cars.csv"), "~/reference.json", source=request)
    assert takes_a_path() == {*writers, *readers, "read_data"}


def test_the_command_takes_a_tilde_that_no_shell_expanded(home, cli):
    rp.lm("mpg ~ wt", data("mtcars")).coefficients().to_csv(home / "answer.csv", index=False)
    for line, made in {
        "fit lm mpg~1 ~/cars.csv --report=~/page.html": "page.html",
        "run ~/requests/cars.yaml --out=~/run": "run/model.csv",
        "record ~/requests --seeds=0": "requests/cars.json",
        "compare ~/requests/cars.json ~/answer.csv --json=~/verdict.json": "verdict.json",
        "verify --section=effects --json=~/checks.json": "checks.json",
        "suite export ~/cases": "cases/lm-plain/case.json",
    }.items():
        finished = cli(*line.split())
        assert (finished.status, (home / made).exists()) == (0, True), finished.err


def test_a_setting_takes_a_tilde(home, monkeypatch):
    monkeypatch.setenv("RPARITY_HOME", "~/cache")
    monkeypatch.setenv("RPARITY_DATA", "~/data")
    assert (settings.home(), settings.data_folder()) == (home / "cache", home / "data")


def test_a_name_that_only_begins_with_a_tilde_or_cannot_be_a_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table = rp.correlation_table(data("mtcars"), ["mpg", "wt"])
    assert table.save("~draft 2.csv") == Path("~draft 2.csv")
    assert len(rp.read_data("~draft 2.csv", header_row=1)) == 2
    with pytest.raises(rp.InputError, match="NUL"):
        table.save("a\0.tex")
