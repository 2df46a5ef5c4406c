"""Whether R still gives what a reference recorded."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.base.checks import checked
from rparity.base.paths import user_path
from rparity.errors import InputError, listing
from rparity.parity.record import fingerprints, recording, reruns
from rparity.parity.record.recording import Depth, Results
from rparity.parity.reference import cells
from rparity.parity.reference.contents import Reference, Step, Table, full_name
from rparity.parity.reference.storage import read_reference
from rparity.results.result import computation_of

_SAME = ("seed", "data_hash", "rows_used", "rows_dropped", "event", "reference_levels", "contrasts")


class Finding(NamedTuple):
    """One table, or one step's provenance, text or draws. `problem` is empty if it is the same."""

    name: str
    problem: str
    digits: float | None = None


@dataclass(frozen=True, repr=False)
class Drift:
    """What `check_reference` found. It is true if nothing has changed, as is its `passed`.

    `changes` lists what differs from the reference, and so fails the check. `notes` lists what does
    not fail it: other versions, other warnings and new tables.
    """

    findings: tuple[Finding, ...]
    notes: list[str]

    @property
    def changes(self) -> list[str]:
        return [f"{found.name}: {found.problem}" for found in self.findings if found.problem]

    @property
    def passed(self) -> bool:
        return not self.changes

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        verdict = "No drift." if self.passed else "The results have drifted from the reference."
        return "\n".join([verdict, *self.changes, *(f"Note: {note}" for note in self.notes)])


@checked
def check_reference(source: str | Path | Results, reference: Reference | str | Path) -> Drift:
    """Check that R still gives the results that a reference recorded.

    Nothing is written. Numbers may differ as much as they usually do between processors: by a
    relative 1e-10, or 1e-6 for a fit by an optimizer.

    Args:
        source: What the reference was recorded from: the path of a YAML request, or of a folder of
            them; or a result, a table, or a dict of them by name.
        reference: The recorded file, or a `Reference`. For a folder of requests, the folder of
            their recorded files.

    Returns:
        A `Drift`, which is true if nothing has changed. Its `changes` say what has.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> reference = rp.record(rp.lm("mpg ~ wt", cars), "fuel.json")
        >>> rp.check_reference(rp.lm("mpg ~ wt", cars), "fuel.json")
        No drift.
    """
    if isinstance(source, str | Path) and user_path(source).is_dir():
        if isinstance(reference, Reference) or not user_path(reference).is_dir():
            raise InputError(f"{source} is a folder, so the reference must be a folder too.")
        return _of_folder(user_path(source), user_path(reference))
    old = reference if isinstance(reference, Reference) else read_reference(reference)
    results = recording.results_of(source)
    new = recording.capture(results, Depth(derived=False, draws=old.options.get("draws", False)))
    findings = [
        Finding(name, "the reference lacks this step")
        for name in new.steps
        if name not in old.steps
    ]
    notes = _other_versions(old)
    if isinstance(source, str | Path) and (edited := fingerprints.edited(old, user_path(source))):
        notes.append(f"{edited} has changed, so `compare` fails until this is recorded again.")
    for name, step in old.steps.items():
        if name not in new.steps:
            findings.append(Finding(name, "the step is gone"))
            continue
        now = new.steps[name]
        hashes = step.about.get("data_hash"), now.about.get("data_hash")
        if hashes[0] != hashes[1] and _hashed_excluded_rows(old, results[name]):
            step = replace(step, about={**step.about, "data_hash": hashes[1]})
            notes.append(
                f"{name} was recorded with a data_hash that counts the rows outside its subset, so "
                "its data are checked only by its rows and numbers. Record it again."
            )
        findings += _of_step(name, step, now)
        if added := [method for method in now.tables if method not in step.tables]:
            notes.append(f"{name} now also has {listing(added)}.")
        notes += [f"{name} now warns: {w}" for w in now.warnings if w not in step.warnings]
        notes += [f"{name} no longer warns: {w}" for w in step.warnings if w not in now.warnings]
    return Drift(tuple(findings), notes)


def _hashed_excluded_rows(old: Reference, result: Any) -> bool:
    """Releases up to 0.2.0 did, and all of them wrote their version as 0.1.0."""
    if old.versions.get("rparity") != "0.1.0":
        return False
    try:
        steps = reruns.steps_of(computation_of(result).script)
    except InputError:
        return False
    return any({"fit_subset", "domain"}.intersection(step.inputs) for step in steps)


def _of_folder(requests: Path, references: Path) -> Drift:
    findings, notes = [], []
    for request in recording.requests_in(requests):
        if not (path := references / f"{request.stem}.json").exists():
            findings.append(Finding(request.stem, "it has not been recorded"))
            continue
        own = check_reference(request, path)
        findings += [found._replace(name=f"{request.stem}/{found.name}") for found in own.findings]
        notes += [f"{request.stem}: {note}" for note in own.notes]
    return Drift(tuple(findings), notes)


def _other_versions(old: Reference) -> list[str]:
    def flat(versions: Mapping[str, Any]) -> dict[str, str]:
        own = {name: version for name, version in versions.items() if name != "packages"}
        return {**own, **versions.get("packages", {})}

    before, now = flat(old.versions), flat(recording.versions())
    changed = [name for name in before if now.get(name, before[name]) != before[name]]
    return [f"{name} was {before[name]}, and is {now[name]}." for name in changed]


def _of_step(name: str, old: Step, new: Step) -> list[Finding]:
    findings = []
    for field in _SAME:
        before, now = old.about.get(field), new.about.get(field)
        if before != now and (field, before) != ("seed", None):
            problem = f"{field} was {str(before)[:60]}, and is {str(now)[:60]}"
            findings.append(Finding(name, problem))
    if old.text is not None:
        findings.append(Finding(name, "" if old.text == new.text else "R's text has changed"))
    if old.draws is not None:
        same = new.draws is not None and old.draws.equals(new.draws)
        findings.append(Finding(f"{name}.draws", "" if same else "the random draws have changed"))
    for method, table in old.tables.items():
        if method in new.tables:
            findings.append(_of_table(full_name(name, method), table, new.tables[method].values))
        else:
            findings.append(Finding(full_name(name, method), "the table is gone"))
    return findings


def _of_table(name: str, table: Table, now: pd.DataFrame) -> Finding:
    before = table.values
    if gone := [c for c in before if c not in now or now[c].dtype != before[c].dtype]:
        return Finding(name, f"the columns {listing(gone)} are gone, or of another type")
    if len(before) != len(now):
        return Finding(name, f"it had {len(before):,} rows, and has {len(now):,}")
    labels = cells.labels(cells.keys_of(before, table.keys), len(before))
    sizes = table.magnitudes()
    fewest, problems = float(cells.MOST_DIGITS), []
    # Where an optimizer stops can turn on the last bit.
    for column in (column for column in before if column != "iterations"):
        old, new = before[column].to_numpy(), now[column].to_numpy()
        if column in sizes:
            digits = cells.agreeing_digits(old, new)
            with np.errstate(invalid="ignore"):
                near = np.abs(new - old) <= table.repeatable_to * sizes[column]
            differs = ~near & (digits < cells.MOST_DIGITS)
            fewest = min(fewest, digits.min(initial=fewest))
        else:
            differs = np.array([str(a) != str(b) for a, b in zip(old, new, strict=True)], bool)
        for at in np.flatnonzero(differs):
            where = f"{column} of {labels[at]}" if labels[at] else column
            problems.append(f"{where} was {old[at]}, and is {new[at]}")
    more = f" (and {len(problems) - 1:,} more)" if len(problems) > 1 else ""
    return Finding(name, problems[0] + more if problems else "", fewest)
