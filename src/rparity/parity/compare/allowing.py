"""Holds a candidate to R's numbers under the conventions that its caller accepts."""

from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.causes import Cause
from rparity.parity.compare.diagnosis import diagnose
from rparity.parity.compare.guess import Evidence, Guess
from rparity.parity.compare.judging import Settings
from rparity.parity.reference import cells
from rparity.parity.reference.cells import Judged

_UNKNOWN = "not known under the allowed causes"


class Settled(NamedTuple):
    """The cells as they finally count, what is wrong with them, and what was accepted."""

    judged: Judged
    causes: list[str]
    accepted: list[Cause]


def settle(judged: Judged, settings: Settings) -> Settled:
    if (failed := judged.cells[~judged.cells["passed"]]).empty:
        return Settled(judged, [], [])
    named = settings.allow | judged.tolerated

    def is_accepted(found: Cause) -> bool:
        return found.name in named and found.kind != "mistake"

    with np.errstate(all="ignore"):
        seen = Evidence(judged)
        said, chain = diagnose(seen, failed, settings.is_exact)
        # The cells are judged under the accepted causes, so that those which fail have no excuse.
        excused = list(takewhile(lambda each: is_accepted(each.cause), chain))
        again = _under(excused[-1].guess, seen, judged) if excused else judged
    accepted = [each for each in said if isinstance(each, Cause) and is_accepted(each)]
    rest = [each for each in said if each not in accepted]
    if not excused or len(excused) < len(chain):
        return Settled(again, rest, accepted)
    if (failed := again.cells[~again.cells["passed"]]).empty:
        return Settled(again, [], accepted)
    if len(unknown := failed.loc[failed["status"] == _UNKNOWN, "quantity"].unique()):
        rest.append(
            f"The reference does not have {listing(unknown)} under the allowed causes. Leave them "
            "out, or record R's result under the same choice."
        )
    if not rest:
        quantities = listing(failed["quantity"].unique())
        rest.append(f"The allowed causes leave differences in {quantities}, beyond the tolerance.")
    return Settled(again, rest, accepted)


def _under(guess: Guess, seen: Evidence, judged: Judged) -> Judged:
    rows, given = seen.rows(guess), judged.given
    expected = {name: guess.shown(name) for name in given.numbers}
    allowed = {name: seen.allowed(guess, name) for name in given.numbers}
    for name, values in expected.items():
        is_void = guess.foreign | (given.lenient and np.isnan(judged.expected[name][guess.origin]))
        is_void &= np.isnan(values) & (name != "estimate" or guess.foreign)
        allowed[name] = np.where(is_void, np.nan, np.where(np.isnan(values), 0, allowed[name]))
    is_void = np.all([np.isnan(values) for values in expected.values()], axis=0)
    rows = rows._replace(missing=rows.missing[~is_void[rows.missing]])
    labels, place, numbers = guess.labels, judged.place, replace(given, lenient=False, texts={})
    table = cells.judge(place.name, place.table, labels, numbers, rows, expected, allowed)
    table["status"] = table["status"].replace("NaN in the reference only", _UNKNOWN)
    others = judged.cells[~judged.cells["quantity"].isin(list(given.numbers))]
    notes = list(judged.notes)
    if guess.foreign.any() and len(given.numbers) > 1:
        notes.append(f"R has no standard errors or tests for {listing(labels[guess.foreign])}.")
    table = pd.concat([table, others]) if len(others) else table
    return judged._replace(cells=table, notes=notes)
