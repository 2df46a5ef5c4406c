"""Holds a candidate to R's numbers under the conventions that its caller accepts."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.causes import Cause
from rparity.parity.compare.diagnosis import Diagnosis, diagnose
from rparity.parity.compare.judging import Settings
from rparity.parity.reference import cells
from rparity.parity.reference.cells import Judged

_UNKNOWN = "not known under the allowed causes"


class Settled(NamedTuple):
    """The cells as they finally count, what is wrong with them, and what was accepted."""

    judged: Judged
    causes: list[str]
    accepted: list[Cause]

    @property
    def is_the_same_model(self) -> bool:
        return not self.causes and all(each.kind == "convention" for each in self.accepted)


def settle(judged: Judged, settings: Settings) -> Settled:
    if judged.cells["passed"].all():
        return Settled(judged, [], [])
    found = diagnose(judged, settings.is_exact)
    named = settings.allow | judged.tolerated
    accepted = [each for each in found.causes if each.name in named and each.kind != "mistake"]
    if not accepted or len(accepted) < len(found.causes):
        return Settled(judged, [*found.causes, *found.rest], [])
    with np.errstate(all="ignore"):
        again = _under(found, judged)
    failed = again.cells[~again.cells["passed"]]
    rest = list(found.rest) if len(failed) else []
    if len(unknown := failed.loc[failed["status"] == _UNKNOWN, "quantity"].unique()):
        rest.append(
            f"The reference does not have {listing(unknown)} under the allowed causes. Leave them "
            "out, or record R's result under the same choice."
        )
    if len(failed) and not rest:
        quantities = listing(failed["quantity"].unique())
        rest.append(f"The allowed causes leave differences in {quantities}, beyond the tolerance.")
    return Settled(again, rest, accepted)


def _under(found: Diagnosis, judged: Judged) -> Judged:
    guess, seen, given = found.guess, found.seen, judged.given
    rows = seen.rows(guess)
    rows = rows._replace(missing=rows.missing[np.isin(guess.origin[rows.missing], seen.wanted)])
    expected = {name: guess.shown(name) for name in given.numbers}
    allowed = {name: seen.allowed(guess, name) for name in given.numbers}
    for name, values in expected.items():
        is_void = guess.foreign | (given.lenient and np.isnan(judged.expected[name][guess.origin]))
        is_void &= np.isnan(values) & (name != "estimate" or guess.foreign)
        allowed[name] = np.where(is_void, np.nan, np.where(np.isnan(values), 0, allowed[name]))
    is_void = np.all([np.isnan(values) for values in expected.values()], axis=0)
    rows = rows._replace(missing=rows.missing[~is_void[rows.missing]])
    labels, place = cells.labels(guess.keys, len(guess.origin)), judged.place
    numbers = replace(given, lenient=False, texts={})
    table = cells.judge(place.name, place.table, labels, numbers, rows, expected, allowed)
    table["status"] = table["status"].replace("NaN in the reference only", _UNKNOWN)
    others = judged.cells[~judged.cells["quantity"].isin(list(given.numbers))]
    notes = list(judged.notes)
    if guess.foreign.any() and len(given.numbers) > 1:
        notes.append(f"R has no standard errors or tests for {listing(labels[guess.foreign])}.")
    table = pd.concat([table, others]) if len(others) else table
    return judged._replace(cells=table, notes=notes)
