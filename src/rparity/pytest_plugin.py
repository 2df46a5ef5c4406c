"""`--rparity-record` and the summary. Every pytest here loads this, so it imports nothing."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pytest

OPTION = "--rparity-record"
RUNS: list[dict[Path, bool] | None] = []
"""For each pytest run in progress: if it has the option, whether each file was recorded."""
NOTES: list[str] = []
"""The notes of the comparisons that passed in the current test."""


def pytest_addoption(parser: "pytest.Parser") -> None:
    parser.addoption(
        OPTION,
        action="store_true",
        help="record the references of rparity's assert_matches_r afresh, which needs R",
    )


def pytest_configure(config: "pytest.Config") -> None:
    RUNS.append({} if config.getoption(OPTION) else None)
    config.add_cleanup(lambda: RUNS.__delitem__(-1))


def pytest_runtest_teardown(item: "pytest.Item") -> None:
    """As properties they reach the summary from another process too, and JUnit's file."""
    item.user_properties += [("rparity", note) for note in dict.fromkeys(NOTES)]
    NOTES.clear()


def pytest_terminal_summary(terminalreporter: "pytest.TerminalReporter") -> None:
    tests: dict[str, list[str]] = {}
    for report in terminalreporter.stats.get("", []):
        for name, note in getattr(report, "user_properties", ()):
            if name == "rparity":
                tests.setdefault(note, []).append(report.nodeid)
    for note, (first, *more) in tests.items():
        others = f" and {len(more)} more" if more else ""
        terminalreporter.write_line(f"rparity: {first}{others}: {note}")
    for path, recorded in (RUNS[-1] or {}).items():
        kept = "has no request beside it and no `source`, so it was NOT recorded afresh"
        terminalreporter.write_line(f"rparity: {path} {'was recorded' if recorded else kept}")
