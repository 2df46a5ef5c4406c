"""The order of the rooms, and the contract's hold on shared code."""

import ast
import re

import pytest
from contract.cases import models
from support import ROOT, quietly

import rparity as rp
from rparity.base.checks import models_that
from rparity.fitting.wording import Diagnostic
from rparity.reporting import diagnostics
from rparity.requests import catalog
from rparity.results.result import Result
from rparity.script import definitions

MODELS = models_that(lambda declared: True)
SOURCE = ROOT / "src/rparity"
FLOORS = (
    "errors pytest_plugin",
    "base",
    "data",
    "script",
    "runtime parallel formula datasets files",
    "results",
    "fitting",
    "models",
    "analyses",
    "many reporting requests",
    "parity",
    "testing suite sklearn cli __main__",
)
FLOOR = {room: at for at, rooms in enumerate(FLOORS) for room in rooms.split()}


def rooms_imported(path):
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.split(".")[0] == "rparity":
            names = (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names)
            yield from (name for name in names if name != "__version__")


def modules():
    paths = (path for path in SOURCE.rglob("*.py") if path != SOURCE / "__init__.py")
    return {path.relative_to(SOURCE).as_posix(): path for path in paths}


def test_each_room_imports_only_from_its_own_floor_and_those_before():
    upward = {
        (name, room)
        for name, path in modules().items()
        for room in rooms_imported(path)
        if FLOOR[room] > FLOOR[re.split(r"[/.]", name)[0]]
    }
    assert upward == {("results/result.py", "reporting")}


def fit_class(function):
    return catalog.Signature.of(getattr(rp, function)).returns


def shared_nodes(*rooms_left_out):
    for name, path in modules().items():
        if name.split("/")[0] not in rooms_left_out:
            yield from ((name, node) for node in ast.walk(ast.parse(path.read_text("utf-8"))))


def test_shared_python_seldom_asks_which_model_it_has():
    kinds = {base.__name__ for name in MODELS for base in fit_class(name).__mro__}
    kinds -= {base.__name__ for base in rp.FitWithRows.__mro__}
    asked = [
        (name, node.lineno)
        for name, node in shared_nodes("models")
        if isinstance(node, ast.MatchClass)
        or (isinstance(node, ast.Call) and ast.unparse(node.func) in ("isinstance", "issubclass"))
        if kinds & set(re.findall(r"\w+", ast.unparse(node)))
    ]
    assert len(asked) <= 10, asked


def test_shared_r_seldom_asks_which_model_it_has():
    asked = [
        (path.name, found[0])
        for path in (ROOT / "r_scripts").rglob("*.R")
        if path.parent.name not in ("models", "io", "runtime")
        for found in re.finditer(r"\b(?:inherits|is|class)\((\w+)[^)]*\)", path.read_text("utf-8"))
        if found[1] not in ("e", "w", "condition", "value", "values", "terms", "x")
    ]
    assert len(asked) <= 10, asked


def test_other_rooms_reach_a_fit_only_through_its_handle():
    def members(kind):
        return {*dir(kind), *kind.__dataclass_fields__}

    private = {name for name in members(rp.FitWithRows) - members(Result) if name[0] == "_"}
    reached = [
        (name, ast.unparse(node))
        for name, node in shared_nodes("models", "fitting")
        if isinstance(node, ast.Attribute) and node.attr in private
        if ast.unparse(node.value) != "self"
    ]
    assert "_design" in private
    assert reached == []


@pytest.mark.parametrize("name", MODELS)
def test_a_record_has_what_every_model_and_its_capabilities_need(name):
    declared = fit_class(name).declaration
    needed = {"describe", "coefficients", "glance", "summary", "augment", "predict"}
    needed |= {field for capability in declared.capabilities for field in capability.needs}
    if not issubclass(fit_class(name), rp.FitWithRows):
        needed -= {"describe", "augment", "predict", "fit", "equations", "means"}
    assert needed - definitions.record(declared.record).keys() == set()


@pytest.mark.parametrize("model", models(), ids=str)
def test_a_model_s_diagnostics_are_known_to_the_report(model):
    with quietly():
        fit = model.fit()
    known = {*diagnostics.PARTS, *diagnostics.checks(fit)}
    named = [each for each in fit.handle.diagnostics() if not isinstance(each, Diagnostic)]
    assert set(named) <= known
