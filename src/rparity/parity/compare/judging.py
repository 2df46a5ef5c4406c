"""What one table of a candidate is held to: which numbers, and how closely."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.base.checks import Range
from rparity.errors import listing
from rparity.parity.compare import candidates, student
from rparity.parity.compare.candidates import Given, Part, Renaming
from rparity.parity.reference import cells
from rparity.parity.reference.cells import Judged
from rparity.parity.reference.contents import LIMITS, Floats, Located, Table, magnitudes, numbers_of

Relative = Annotated[float, Range(0, closed=True)]
Tolerance = Relative | Mapping[str, Relative]

# Two runs differ by 1.41 standard deviations; with 20 seeds, 1 in 2,500 then differs by over 6.
STANDARD_DEVIATIONS = 6
# The distance of one run from the mean of all that is equally rare.
_FROM_THE_MEAN = 4.3
# Half a unit of the second digit is at most this proportion of a number.
_TWO_DIGITS = 0.05
_MOST_WITH_ONE_KEY = 2000

PRINTED = "Numbers given as text were held to their printed digits."


class Settings(NamedTuple):
    table: str | None = None
    tolerance: Tolerance | None = None
    terms: Mapping[str, str] | Sequence[str] | None = None
    shared_draws: bool | None = None
    require: Sequence[str] = ()
    allow: frozenset[str] = frozenset()
    renaming: Renaming = Renaming()
    unjudged: Sequence[str] = ()
    optional: Sequence[str] = ()
    is_exact: bool = False
    """Whether a cause must give the candidate's numbers within the tolerances, and not nearly."""


def judge_part(place: Located, part: Part, settings: Settings) -> Judged:
    table, notes = place.table, list(part.notes)
    given = candidates.read_part(part, table)
    if isinstance(settings.terms, Mapping) and "term" in given.keys:
        given.keys["term"] = [settings.terms.get(term, term) for term in given.keys["term"]]
    keys = cells.keys_of(table.values, table.keys)
    rows = cells.line_up(keys, len(table.values), given)
    if part.lenient and "tau" in given.keys and len(rows.ours):
        # A library fits one quantile at a time.
        same = [at for at in rows.missing if keys["tau"][at] in given.keys["tau"]]
        if len(same) < len(rows.missing):
            notes.append(f"Only tau = {given.keys['tau'][0]} was compared.")
        rows = rows._replace(missing=np.array(same, np.int64))
    if keys and not given.keys and len(table.values) > 1:
        notes.append("The candidate's rows have no names, so they were taken in R's order.")
    expected = numbers_of(table.values)
    shared = settings.shared_draws
    is_random = not (place.step.draws is not None if shared is None else shared)
    allowed = _allowed(table, expected, settings.tolerance, is_random, notes)
    rows = _by_likeness(table, keys, given, rows, expected)
    labels = cells.labels(keys, len(table.values))
    for name, own in allowed.items():
        allowed[name] = np.where(np.isin(labels, settings.unjudged), np.nan, own)
    if given.numbers:
        # R's own summary leaves out an aliased term.
        is_void = np.all([np.isnan(expected[n] + allowed[n]) for n in given.numbers], axis=0)
        if len(void := rows.missing[is_void[rows.missing]]):
            notes.append(f"Neither program has numbers for {listing(labels[void])}.")
        is_void |= np.isin(labels, settings.optional)
        rows = rows._replace(missing=rows.missing[~is_void[rows.missing]])
    if "threshold" in keys.get("component", ()) and "p_value" in given.numbers:
        _test_thresholds(given, rows, expected, allowed)
    notes += _among_solutions(table, given, rows, expected, allowed)
    if not part.slack and any(c.slack.max(initial=0) > 1e-12 for c in given.numbers.values()):
        notes.append(PRINTED)
    left_out = [name for name in expected if name not in (*given.numbers, *table.keys)]
    if left_out and given.numbers:
        notes.append(f"Not in the candidate, so not compared: {listing(left_out)}.")
    judged = cells.judge(place.name, table, labels, given, rows, expected, allowed)
    if is_random and table.widths is not None and set(LIMITS) <= given.numbers.keys():
        widths = _widths(table.widths, labels, given, rows, settings.tolerance)
        judged = pd.concat([judged, cells.as_frame(place.name, widths)], ignore_index=True)
    return Judged(place, given, judged, allowed, notes, keys, rows, expected)


def _test_thresholds(
    given: Given, rows: cells.Rows, expected: dict[str, Floats], allowed: dict[str, Floats]
) -> None:
    """Our table has no p-values for them, but R's summary of a clm has, and so may a candidate."""
    tested = rows.ours[~np.isnan(given.numbers["p_value"].values[rows.theirs])]
    at = tested[np.isnan(expected["p_value"][tested])]
    z, expected["p_value"] = np.abs(expected["statistic"][at]), expected["p_value"].copy()
    expected["p_value"][at] = found = student.p_values(z, np.inf)
    allowed["p_value"][at] = abs(student.p_values(z - allowed["statistic"][at], np.inf) - found)


def _allowed(
    table: Table,
    values: Mapping[str, Floats],
    tolerance: Tolerance | None,
    is_random: bool,
    notes: list[str],
) -> dict[str, Floats]:
    allowed = dict(table.tolerance)
    if is_random and table.spread:
        notes.append(
            f"{listing(table.spread)} depend on random draws, and were held to "
            f"{STANDARD_DEVIATIONS} standard deviations over seeds."
        )
        for name, spread in table.spread.items():
            of_text = np.where(spread > 0, np.nan, 0)
            wider = np.maximum(allowed.get(name, 0), STANDARD_DEVIATIONS * spread)
            allowed[name] = wider if name in values else of_text
    if tolerance is not None:
        for name, size in magnitudes(values, table.exponentiated).items():
            allowed[name] = np.maximum(allowed[name], _share(tolerance, name) * size)
    return allowed


def _share(tolerance: Tolerance | None, name: str) -> float:
    if isinstance(tolerance, Mapping):
        return tolerance.get(name, 0)
    # Another number of rows is never a matter of precision.
    return 0 if name in ("n_obs", "df_residual") else tolerance or 0


def _by_likeness(
    table: Table,
    keys: Mapping[str, list[str]],
    given: Given,
    rows: cells.Rows,
    expected: Mapping[str, Floats],
) -> cells.Rows:
    """Rows with equal keys pair up with the most alike, if they have what tells them apart."""
    leading = list(table.values.columns[: len(keys) + 1])
    if not keys or not given.numbers or not {*given.keys, *given.numbers} >= {*leading}:
        return rows
    groups: dict[tuple[str, ...], list[int]] = {}
    for at, row in enumerate(rows.ours.tolist()):
        groups.setdefault(tuple(own[row] for own in keys.values()), []).append(at)
    theirs = rows.theirs.copy()
    for group in (group for group in groups.values() if 1 < len(group) <= _MOST_WITH_ONE_KEY):
        here, there = rows.ours[group], rows.theirs[group]
        digits = sum(
            np.minimum(cells.agreeing_digits(expected[name][here, None], column.values[there]), 6)
            * (100 if name in leading else 1)
            for name, column in given.numbers.items()
        )
        likeness = np.array(digits) + 1e-6 * np.eye(len(group))
        for at in np.argsort(-likeness.max(axis=1), kind="stable"):
            nearest = likeness[at].argmax()
            theirs[group[at]], likeness[:, nearest] = there[nearest], -1
    return rows._replace(theirs=theirs)


def _widths(
    over_seeds: Floats,
    labels: NDArray[Any],
    given: Given,
    rows: cells.Rows,
    tolerance: Tolerance | None,
) -> list[dict[str, Any]]:
    """Both confidence limits may be within Monte Carlo error and the interval still too narrow."""
    low, high = (given.numbers[name] for name in LIMITS)
    with np.errstate(all="ignore"):
        ours, theirs = np.log(over_seeds[:, rows.ours]), (high.values - low.values)[rows.theirs]
        slack = (low.slack + high.slack)[rows.theirs] / theirs
        kept = np.isfinite(ours).all(axis=0) & (ours.std(axis=0) > 1e-3) & (theirs > 0)
    if not kept.any():
        return []
    means = np.eye(kept.sum())
    terms = labels[rows.ours][kept]
    if len(means) > 1:
        weights = 1 / ours[:, kept].var(axis=0)
        means, terms = np.column_stack([means, weights / weights.sum()]), np.append(terms, "all")
    ours, theirs, slack = ours[:, kept] @ means, np.log(theirs[kept]) @ means, slack[kept] @ means
    chosen = 2 * max(_share(tolerance, name) for name in LIMITS)
    margin = np.maximum(_FROM_THE_MEAN * ours.std(axis=0, ddof=1), chosen) + slack
    agrees = np.abs(theirs - ours.mean(axis=0)) <= margin
    usual, theirs = np.exp(ours.mean(axis=0)), np.exp(theirs)
    found = {"reference": usual, "candidate": theirs, "tolerance": usual * -np.expm1(-margin)}
    found |= {"digits": cells.agreeing_digits(usual, theirs), "term": terms}
    return [found | {"quantity": "width", "status": np.where(agrees, cells.AGREES, cells.DIFFERS)}]


def has_too_few_digits(judged: Judged) -> bool:
    """Most estimates and most standard errors need two digits; without either, most numbers do."""
    given, rows = judged.given, judged.rows
    sizes = magnitudes(judged.expected, judged.place.table.exponentiated)
    are_sharp = {}
    for name, column in given.numbers.items():
        ours, slack = judged.expected[name][rows.ours], column.slack[rows.theirs]
        enough = np.fmax(_TWO_DIGITS * sizes[name], judged.allowed[name])[rows.ours]
        is_sharp = (slack <= enough) | (column.values[rows.theirs] == ours)
        are_sharp[name] = is_sharp[(np.abs(ours) > 0) & (column.side[rows.theirs] == 0)]
    main = [are_sharp[name] for name in ("estimate", "std_error") if name in are_sharp]
    groups = main or [np.concatenate([[], *are_sharp.values()])]
    return any(len(group) and group.mean() <= 0.5 for group in groups)


def _among_solutions(
    table: Table,
    given: Given,
    rows: cells.Rows,
    expected: dict[str, Floats],
    allowed: dict[str, Floats],
) -> list[str]:
    """Where a quantile has many best fits, expect the one that is nearest to the candidate's."""
    notes = []
    there = dict(zip(rows.ours.tolist(), rows.theirs.tolist(), strict=True))
    for at, loss, directions, normals, bounds in table.solutions:
        if "estimate" not in given.numbers or not there.keys() >= set(at.tolist()):
            continue
        column, theirs = given.numbers["estimate"], [there[row] for row in at.tolist()]
        margin = allowed["estimate"][at] + column.slack[theirs]
        move = column.values[theirs] - expected["estimate"][at]
        # Weighted by the margins, so that a roughly printed number cannot spoil an exact one.
        weights = 1 / np.maximum(margin, 1e-16 * max(margin.max(), 1e-200))
        locate = np.linalg.pinv(directions.T * weights[:, None]) * weights
        shift = locate @ move
        tau = f"{table.values['tau'][at[0]]:g}"
        if not np.all(normals @ shift <= bounds + np.abs(normals @ locate) @ margin):
            notes.append(f"At tau = {tau} many fits have R's loss, and the candidate is not one.")
        elif np.any(np.abs(move) > margin):
            expected["estimate"] = expected["estimate"].copy()
            expected["estimate"][at] += directions.T @ shift
            for name in allowed.keys() - {"estimate"}:
                allowed[name] = allowed[name].copy()
                allowed[name][at] = np.nan
            notes.append(
                f"At tau = {tau} many fits have the least loss, {loss:.10g}. The candidate was "
                "held to the nearest of them, and its standard errors and tests were not judged."
            )
    return notes
