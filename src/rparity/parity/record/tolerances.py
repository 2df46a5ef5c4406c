"""How far a correct program may be from R: R's convergence error and its Monte Carlo error."""

import re
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from rparity.base.progress import counting
from rparity.errors import listing, warn
from rparity.parity.record import reruns
from rparity.parity.reference import cells
from rparity.parity.reference.contents import LIMITS, Floats, Table, magnitudes, numbers_of
from rparity.results import Computation

LEAST_TOLERANCE = 1e-8
TIMES_THE_GAP = 10
# A relative difference this large is not a convergence error: the fit has no optimum.
_UNSETTLED = 0.05
# A count or a point of a grid jumps. Ten times such a difference would let any number pass.
_TIMES_A_JUMP = 1.5
# Across processor types, direct fits differ by up to 4e-13 and those of an optimizer by 1e-8.
_DIRECT, _OPTIMIZED = 1e-10, 1e-6
_FEWEST_FOR_WIDTHS = 10
_IN_USERS_CODE = re.compile(r"polr|clm|multinom|zeroinfl|hurdle|glm[._]nb|logistf|firth|optim|nls")


def repeatable_to(computation: Computation) -> float:
    script = computation.script
    if script.is_users_code:
        return _OPTIMIZED if _IN_USERS_CODE.search(script.code) else _DIRECT
    fittings = (step.fitting for step in reruns.steps_of(script) if step.fitting)
    return _OPTIMIZED if any(fitting.by_optimizer for fitting in fittings) else _DIRECT


def least(values: pd.DataFrame, exponentiated: bool) -> dict[str, Floats]:
    sizes = magnitudes(numbers_of(values), exponentiated)
    return {name: _rounded_up(LEAST_TOLERANCE * size) for name, size in sizes.items()}


def _rounded_up(values: Floats) -> Floats:
    """To the two digits that a file keeps."""
    tiny = values < 1e-290
    unit = 10.0 ** (np.floor(np.log10(np.where(tiny, 1, values))) - 1)
    return np.where(tiny, np.where(values > 0, 1e-290, 0), np.ceil(values / unit) * unit)


def from_convergence(table: Table, computation: Computation) -> Table:
    """Ten times each number's distance from that of the tightly converged fit."""
    tight = reruns.rerun(reruns.refitted(computation, "tightly_converged"), table)
    if tight.columns.empty:
        warn([
            "R could not converge this fit further, so its tolerances are the minimum ones, "
            f"{LEAST_TOLERANCE:g} of each number. A correct program may need a wider `tolerance`."
        ])  # fmt: skip
        return table
    ours, theirs, sizes = numbers_of(table.values), numbers_of(tight), table.magnitudes()
    gaps = {}
    unsettled = np.zeros(len(table.values), bool)
    for name in ours.keys() & theirs.keys() - {"iterations"}:
        finite = np.isfinite(ours[name]) & np.isfinite(theirs[name])
        gaps[name] = np.abs(np.where(finite, ours[name], 0) - np.where(finite, theirs[name], 0))
        if name in ("estimate", "std_error") and "std_error" in ours:
            unsettled |= gaps[name] > _UNSETTLED * np.maximum(sizes[name], 1e-8)
    if unsettled.any():
        rows = cells.labels(cells.keys_of(table.values, table.keys), len(table.values))[unsettled]
        warn([
            f"R's numbers for {listing(rows)} keep moving as the fit goes on, as under separation. "
            "They are recorded where R stopped, which another program is unlikely to match."
        ])  # fmt: skip
    tolerance = dict(table.tolerance)
    for name, gap in gaps.items():
        usable = (sizes[name] > 0) & ~unsettled
        if usable.any():
            # R can hit one number by luck; another program has the error usual in its column.
            gap = np.maximum(gap, np.median(gap[usable] / sizes[name][usable]) * sizes[name])
            times = np.where(gap > _UNSETTLED * sizes[name], _TIMES_A_JUMP, TIMES_THE_GAP)
            derived = _rounded_up(times * np.where(unsettled, 0, gap))
            tolerance[name] = np.maximum(tolerance[name], derived)
    return replace(table, tolerance=tolerance)


def from_seeds(
    tables: Mapping[str, Table], computations: Mapping[str, Computation], seeds: int
) -> dict[str, Table]:
    """The tables, each random one with its numbers' standard deviations over further seeds."""
    random = {n: c for n, c in computations.items() if reruns.seed_of(c) is not None}
    runs: dict[str, list[pd.DataFrame]] = {name: [] for name in random}
    with counting("record") as show:
        for number in range(1, seeds + 1) if random else ():
            for name, computation in random.items():
                frame = reruns.rerun(reruns.reseeded(computation, number), tables[name])
                if not frame.columns.empty:
                    runs[name].append(frame)
            show("Other seeds", number, seeds)
    return {**tables, **{n: _with_spread(tables[n], own) for n, own in runs.items() if own}}


def _with_spread(table: Table, runs: list[pd.DataFrame]) -> Table:
    spread, widths = _spread(table, runs), None
    if set(LIMITS) <= spread.keys() and len(runs) >= _FEWEST_FOR_WIDTHS:
        each = (frame["conf_high"] - frame["conf_low"] for frame in (table.values, *runs))
        widths = np.array(list(each), float)
    return replace(table, spread=spread, widths=widths)


def _spread(table: Table, runs: list[pd.DataFrame]) -> dict[str, Floats]:
    """For a column of text, 1 marks the cells that the seed changes."""
    found = {}
    for name in table.values.columns.difference(list(table.keys), sort=False):
        columns = [frame[name] for frame in (table.values, *runs) if name in frame]
        stacked = pd.concat(columns, axis=1, ignore_index=True)
        if name in table.tolerance:
            stacked = stacked.astype(float).replace([np.inf, -np.inf], np.nan)
            spread = stacked.sub(stacked.median(axis=1), axis=0).std(axis=1).fillna(0).to_numpy()
        else:
            spread = (stacked.astype(object).nunique(axis=1) > 1).to_numpy(float)
        if spread.any():
            found[name] = _rounded_up(spread)
    return found
