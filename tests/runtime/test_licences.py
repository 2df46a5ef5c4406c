"""The docs name the licence of every Python package that rparity asks for."""

import re
import tomllib

from support import ROOT


def test_every_dependency_is_in_the_table():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    extras = [specs for name, specs in project["optional-dependencies"].items() if name != "dev"]
    needed = {re.match(r"[\w-]+", spec)[0] for spec in sum(extras, project["dependencies"])}
    section = (ROOT / "docs/licences.md").read_text("utf-8").partition("## Python's packages")[2]
    listed = " ".join(re.findall(r"^\| (.*?) \|", section, re.M))
    assert needed <= set(re.findall(r"[\w-]+", listed))
