"""Rules that need no R."""

import csv
import tomllib

import pytest
import yaml
from support import ROOT, python

from rparity.base.resources import REFERENCE_OUTPUTS
from rparity.parity.verify.documented import agrees
from rparity.runtime import lock, pins
from rparity.script import definitions, rcode


@pytest.mark.parametrize(
    ("value", "printed", "expected"),
    [
        (23 / 40, "0.58", True),
        (0.935, "0.94", True),
        (0.93499, "0.94", False),
        (0.94501, "0.94", False),
        (1115.5, "1116", True),
        (-0.00004, "0.0000", True),
        (1.884e-9, "1.88e-09", True),
        (1.886e-9, "1.88e-09", False),
        (22.6, "23%", True),
        (0.0, "<2e-16", True),
        (0.001, "<0.001", False),
        (110, ">=110", True),
        (float("nan"), "<0.001", False),
    ],
)
def test_agreement_with_a_printed_number(value, printed, expected):
    assert agrees(value, printed) is expected


def test_all_the_documented_numbers_are_kept():
    rows = [
        row
        for path in (REFERENCE_OUTPUTS / "documented").glob("*.csv")
        for row in csv.DictReader(path.read_text().splitlines())
    ]
    assert len({row["id"] for row in rows}) == len(rows) == 1018
    assert sum(bool(row["corrected"]) for row in rows) == 5


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ('a"); q("', r'"a\"); q(\""'),
        ("line\nbreak\\", r'"line\x0abreak\\"'),
        (0.95, "0.95"),
        (0.1 + 0.2, "0.30000000000000004"),
        ([True, None, float("-inf")], "c(TRUE, NULL, -Inf)"),
        ({"a b": "if", "if": 1}, 'list(`a b` = "if", `if` = 1)'),
    ],
)
def test_literals(value, text):
    assert rcode.literal(value) == text


def test_a_script_gets_the_definitions_that_it_needs_and_no_others():
    needed = "\n".join(definitions.needed_by(["own_coefficients(fit)"]))
    assert "wald_table <- " in needed
    assert "roc_curve <- " not in needed


def test_the_lock_holds_the_pins_and_no_address():
    locked = {f"{package.name}={package.version}" for package in lock.read_lock()}
    assert {pin for pin in pins.CONDA if not pin.startswith("python=")} <= locked
    assert "/" not in lock.LINUX_LOCK.read_text()


def test_the_development_environment_has_the_declared_dependencies():
    declared = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    on_conda = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    renamed = {spec.replace("-base", "") for spec in on_conda}
    assert set(declared) <= renamed


def test_importing_starts_nothing_and_loads_nothing_heavy():
    output = python("""
        import sys, psutil, rparity
        heavy = {"rpy2", "rattler", "yaml", "jinja2", "matplotlib", "rich", "typer", "chardet"}
        print(sorted(heavy & sys.modules.keys()), psutil.Process().children())
    """)
    assert output == "[] []\n"
