"""`rparity verify`."""

import json
import math
from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from rparity.base.output import check_file, write_file
from rparity.base.progress import counting
from rparity.cli.shared import FAILURE, MISMATCH, Force
from rparity.errors import require_known
from rparity.parity.verify import documented, snapshots
from rparity.parity.verify.documented import Check


def verify(
    section: Annotated[
        list[str] | None, typer.Option(help="Check only this section. May be repeated.")
    ] = None,
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also write every check to this file.")
    ] = None,
    force: Force = False,
) -> None:
    """Check this installation against published and recorded results.

    It recomputes the numbers that two texts and some papers print, and rparity's own snapshots of
    every model and analysis. The sections from papers, and `snapshots`, need no network, since
    their data ship with R. A section for an added package is checked only if that is installed.
    """
    known = [*documented.sections(), *documented.published_sections(), snapshots.SECTION]
    require_known(section or (), known, "There is no section")
    if json_file is not None:
        check_file(json_file, "list of checks", force=force)
    for name in () if section else known.copy():
        if package := documented.lacking_package(name):
            known.remove(name)
            print(f"{name:<15} left out: it needs `rparity install {package}`")
    by_section: dict[str, list[Check]] = {}
    with counting("verify") as show:
        for name in (names := dict.fromkeys(section or known)):
            show(f"Verifying {name}", len(by_section), len(names))
            is_snapshot = name == snapshots.SECTION
            by_section[name] = snapshots.verify() if is_snapshot else documented.verify(name)
    checks = [check for found in by_section.values() for check in found]
    for name, found in by_section.items():
        print(_tally(name, found))
        for check in found:
            if check.status == "fail":
                reason = check.reason or f"expected {check.expected}, computed {check.value!r}"
                print(f"  {check.id}: {reason}")
        for reason in dict.fromkeys(check.reason for check in found if check.status == "not_run"):
            print(f"  could not run: {reason}")
    texts = [check for name in documented.sections() for check in by_section.get(name, ())]
    if 0 < len(texts) < len(checks):
        print(_tally("documented", texts))
    print(_tally("total", checks))
    if json_file is not None:
        text = json.dumps(list(map(_record, checks)), indent=1) + "\n"
        write_file(json_file, text, force=force)
    statuses = {check.status for check in checks}
    raise typer.Exit(MISMATCH if "fail" in statuses else FAILURE if "not_run" in statuses else 0)


def _tally(name: str, checks: list[Check]) -> str:
    counts = Counter(check.status for check in checks)
    line = f"{name:<15} {counts['pass']:>4} of {len(checks)} passed"
    line += f", {counts['fail']} differ" if counts["fail"] else ""
    return line + (f", {counts['not_run']} not run" if counts["not_run"] else "")


def _record(check: Check) -> dict[str, object]:
    value = check.value if check.value is not None and math.isfinite(check.value) else None
    return {"id": check.id, "printed": check.printed, "value": value, "status": check.status}
