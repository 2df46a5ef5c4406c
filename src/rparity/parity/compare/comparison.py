"""Compares another program's numbers with R's."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from rparity.base.checks import as_list, checked
from rparity.base.paths import user_path
from rparity.errors import InputError, listing, suggestion
from rparity.parity.compare import allowing, causes, folders, reading, verdict
from rparity.parity.compare.candidates import Renaming
from rparity.parity.compare.causes import cause
from rparity.parity.compare.judging import Settings, Tolerance, has_too_few_digits
from rparity.parity.compare.pairing import judge_all
from rparity.parity.compare.verdict import Comparison
from rparity.parity.record import fingerprints, recording
from rparity.parity.record.recording import Depth, Results
from rparity.parity.reference import cells
from rparity.parity.reference.cells import Judged
from rparity.parity.reference.contents import Reference
from rparity.parity.reference.storage import read_reference

References: TypeAlias = Reference | str | Path | Results
Names: TypeAlias = str | Sequence[str]

NOTHING = "There is nothing to compare: the candidate has no digit of any of R's numbers."
_FEW_DIGITS = cause(
    "Too few digits",
    "a pass needs two significant digits in most estimates, and in most standard errors. Print "
    "more digits.",
)


@checked
def compare(
    reference: References,
    candidate: Any,
    *,
    table: str | None = None,
    tolerance: Tolerance | None = None,
    terms: Mapping[str, str] | Sequence[str] | None = None,
    columns: Mapping[str, str | None] | None = None,
    require: Names = (),
    allow: Names = (),
    shared_draws: bool | None = None,
) -> Comparison:
    """Compare any program's numbers with R's, and say why they differ.

    Args:
        reference: R's numbers: a recorded file, a folder of them or a `Reference`, which need no R;
            or a result or a table of rparity's.
        candidate: The other program's numbers: a wide or long table (a frame, or a CSV or JSON
            file's path or stream); a Series, dict or array of estimates; a number; a statsmodels
            result, a scikit-learn linear model or a result of rparity's; a dict of these by table;
            or a folder of files. A number given as text need agree only to its printed digits.
        table: The name of the reference's table, as "model.glance", "model" or "glance". By
            default, the one with the candidate's columns and terms.
        tolerance: A relative tolerance for all columns, or one for each by name. It applies where
            it is wider than the recorded tolerance.
        terms: R's name for each term that the candidate names differently; or for a scikit-learn
            model, the names of its features in order.
        columns: The reference's name for each column that the candidate names differently, or None
            to leave a column out.
        require: The names of the reference's columns that the candidate must have.
        allow: The names of causes of differences to accept, such as "z for t". A cause's name is
            the words before its colon. The candidate must then match R's numbers as they would be
            under those conventions.
        shared_draws: Whether the candidate used R's random folds or resamples, so that it must
            match R exactly and not only within Monte Carlo error. By default, True if they were
            recorded.

    Returns:
        A `Comparison`, which is true if the numbers agree. Its `causes` say why they differ, and
        its `table` has a row for each cell that was compared.

    Examples:
        >>> import rparity as rp
        >>> fit = rp.lm("mpg ~ wt", rp.datasets.load("datasets::mtcars"))
        >>> rp.compare(fit, {"Intercept": "37.285", "wt": "-5.344"}).passed
        True
        >>> rp.compare(fit, {"Intercept": "-37.285", "wt": "5.344"}).causes
        ["Flipped sign: every estimate is the negative of R's."]
    """
    return compared(**locals())


def compared(
    reference: References,
    candidate: Any,
    columns: Mapping[str, str | None] | None,
    require: Names,
    allow: Names,
    request: Path | None = None,
    **others: Any,
) -> Comparison:
    """`request` is what a file was recorded from, if not the one beside it."""
    required = as_list(require)
    allowed = causes.names_to_allow(allow)
    settings = Settings(require=required, allow=allowed, renaming=Renaming(columns), **others)
    candidate = reading.kept(candidate)
    if not isinstance(reference, str | Path | Reference):
        found = _against_results(reference, candidate, settings)
    elif isinstance(reference, Reference):
        found = against(reference, candidate, settings)
    elif user_path(reference).is_dir():
        pairs = folders.pairs(user_path(reference), candidate)
        found = verdict.joined(
            {path.stem: _against_file(path, own, settings) for path, own in pairs}
        )
    else:
        found = _against_file(user_path(reference), candidate, settings, request)
    if len(found.table) and (unused := settings.renaming.unused):
        raise InputError(f"`columns` names {listing(sorted(unused))}, which the candidate lacks.")
    return found


def _against_file(
    path: Path, candidate: Any, settings: Settings, request: Path | None = None
) -> Comparison:
    reference = read_reference(path)
    if edited := fingerprints.edited(reference, request or fingerprints.request_beside(path)):
        words = f"{edited} has changed since {path.name} was recorded. Record it again."
        return verdict.failure(cause("Stale reference", words))
    if candidate is folders.ABSENT:
        words = f"there is no {path.stem}.csv, {path.stem}.json or folder of that name."
        return verdict.failure(cause("No candidate", words))
    return against(reference, candidate, settings)


def _against_results(given: Results, candidate: Any, settings: Settings) -> Comparison:
    results = recording.results_of(given)
    named = [settings.table or "", *(candidate if isinstance(candidate, Mapping) else ())]
    methods = ("coefficients", "glance", *(str(name).rpartition(".")[2] for name in named))
    # The refits behind tolerances and causes are needed only if the minimum tolerances fail.
    quick = recording.capture(results, Depth(derived=False, methods=methods))
    if found := against(quick, candidate, settings):
        return found
    seeds = 0 if settings.shared_draws else recording.SEEDS
    derived = recording.capture(results, Depth(seeds=seeds, methods=methods))
    return against(derived, candidate, settings)


def against(reference: Reference, candidate: Any, settings: Settings) -> Comparison:
    _check_columns(reference, settings)
    every = judge_all(reference, folders.tables_in(candidate), settings)
    settled = [allowing.settle(each, settings) for each in every if not each.is_beside]
    # Of another model, or of a wrong one, the likelihood says nothing new.
    if all(not s.causes and all(c.kind == "convention" for c in s.accepted) for s in settled):
        settled += [allowing.settle(each, settings) for each in every if each.is_beside]
    judged = [each.judged for each in settled]
    frames = [each.cells for each in judged if len(each.cells)]
    found = pd.concat(frames or [cells.as_frame("", [])])
    found = found.sort_values(["digits", "passed"], kind="stable", ignore_index=True)
    reasons = [] if judged and all(map(_is_telling, judged)) else [NOTHING]
    if not reasons and found["passed"].all() and any(map(has_too_few_digits, judged)):
        reasons.append(_FEW_DIGITS)
    if lacking := [name for name in settings.require if name not in set(found["quantity"])]:
        reasons.append(cause("Required columns", f"the candidate lacks {listing(lacking)}."))
    passed = not reasons and bool(found["passed"].all())
    reasons += [each for one in settled for each in one.causes]
    # A table of other rows needs no other cause.
    of_rows = [r for r in reasons if getattr(r, "name", "") == "Different rows"]
    reasons = of_rows[-1:] or reasons
    accepted = [each for one in settled for each in one.accepted]
    notes = [f"Allowed. {each}" for each in accepted] + [n for each in judged for n in each.notes]
    allowed = [each.name for each in accepted]
    return Comparison(passed, found, *(list(dict.fromkeys(s)) for s in (reasons, notes, allowed)))


def _check_columns(reference: Reference, settings: Settings) -> None:
    tolerance = settings.tolerance if isinstance(settings.tolerance, Mapping) else {}
    mapped = {*settings.renaming.columns.values()} - {None, "quantity", "value", "table", "n_obs"}
    known = {str(name) for place in reference._located() for name in place.table.values}
    named = {"tolerance": tolerance, "require": settings.require, "columns": mapped}
    for argument, names in named.items():
        for name in (str(name) for name in names if name not in (*known, "n_obs")):
            raise InputError(f"`{argument}` names no column: {name!r}. {suggestion(name, known)}")


def _is_telling(judged: Judged) -> bool:
    """NaN against NaN, a bound, and 0.00 for 0.004 agree, but prove nothing."""
    columns = ("quantity", "reference", "candidate", "status", "passed")
    quantity, ours, theirs, status, passed = (judged.cells[name].to_numpy() for name in columns)
    printed = [name for name, column in judged.given.numbers.items() if column.slack.any()]
    rounded_away = (theirs == 0) & (np.abs(ours) > 1e-12) & np.isin(quantity, printed)
    has_digits = ~np.isnan(theirs) & (status == cells.AGREES) & ~rounded_away
    return bool((~passed | has_digits | np.isin(quantity, list(judged.given.texts))).any())
