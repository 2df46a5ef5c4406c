"""Regenerate these libraries' parts of docs/scoreboard.md, from the adapters in examples/suite."""

import re
import sys
from importlib.metadata import version
from pathlib import Path

from rparity import suite

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/scoreboard.md"


def section(package: str) -> str:
    stem = package.replace("scikit-learn", "sklearn")
    adapter, expected = (
        ROOT / f"examples/suite/{stem}_{n}" for n in ("adapter.py", "failures.yaml")
    )
    board = suite.score(adapter, expected=expected)
    assert board.passed, board
    return f"## {package} {version(package)}\n\n{board.to_markdown()}"


if __name__ == "__main__":
    for package in sys.argv[1:]:
        before, after = re.split(rf"(?s)## {package} .*?(?=\n## |\Z)", PAGE.read_text("utf-8"))
        PAGE.write_text(before + section(package) + after, "utf-8")
