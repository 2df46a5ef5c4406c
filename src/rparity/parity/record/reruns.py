"""A table's script run again with one thing changed: the seed, or the fit."""

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from rparity.errors import InputError, RError
from rparity.fitting import FIT
from rparity.parity.compare.candidates import Given
from rparity.parity.record.own_code import OwnCode, query_of, run_apart
from rparity.parity.reference import cells
from rparity.parity.reference.contents import Table, plain
from rparity.results import Computation
from rparity.runtime.jobs import run
from rparity.script import Script, rcode


def steps_of(script: Script) -> list[Script]:
    """The steps as they run on one worker."""
    script = script.stands_for or script
    earlier = [script.parent] if script.parent else []
    earlier += [other for other, _ in script.borrowed.values()]
    return [*{step.key: step for other in earlier for step in steps_of(other)}.values(), script]


def fits_in(script: Script) -> list[Script]:
    """The steps that fit a model to data; the script's own comes first."""
    return [s for s in steps_of(script) if s.fitting]


def seed_of(computation: Computation) -> int | None:
    """The first that it sets, for a table, which has no provenance of its own."""
    script = computation.script
    if isinstance(script, OwnCode) and not script.draws_numbers:
        return None
    seeds = (step.seed for step in steps_of(script) if step.seed is not None)
    return next(seeds, rcode.seed_in([computation.query]))


def reseeded(computation: Computation, number: int) -> Computation:
    """The definitions find this `set.seed` before R's own, wherever they take their seed from."""
    line = rcode.assign("set.seed", rcode.call("shifted_seeds", number))
    script = _rewritten(computation.script, lambda s: f"{line}\n" * (s.parent is None) + s.code)
    return Computation(script, computation.query)


def refitted(computation: Computation, function: str, *arguments: object) -> Computation:
    """The same table of `function(fit, ...)`, for each fit that it rests on."""
    fits = {step.key for step in fits_in(computation.script)}
    line = rcode.assign("fit", rcode.call(function, FIT, *arguments))
    script = _rewritten(computation.script, lambda s: s.code + f"\n{line}" * (s.key in fits))
    return Computation(script, computation.query)


def edited(computation: Computation, pattern: str, replacement: str) -> Computation:
    script = _rewritten(computation.script, lambda step: re.sub(pattern, replacement, step.code))
    return Computation(script, computation.query)


def _rewritten(script: Script, code_of: Callable[[Script], str]) -> Script:
    script = script.stands_for or script
    return type(script)(
        code_of(script),
        inputs=script.inputs,
        borrowed={
            n: (_rewritten(other, code_of), at) for n, (other, at) in script.borrowed.items()
        },
        parent=script.parent and _rewritten(script.parent, code_of),
    )


def rerun(computation: Computation, table: Table) -> pd.DataFrame:
    """The table anew, in the rows of `table`. It has no columns if R cannot compute it."""
    script, query, *_ = computation
    try:
        if isinstance(script, OwnCode):
            found = {query_of(n): t for n, t in run_apart(script)["tables"].items()}.get(query)
        else:
            found = run(script, query).value
    except (RError, InputError):
        found = None
    if not isinstance(found, pd.DataFrame):
        return pd.DataFrame()
    frame = plain(found)
    keys = tuple(key for key in table.keys if key in frame)
    given = Given(len(frame), False, cells.keys_of(frame, keys))
    rows = cells.line_up(cells.keys_of(table.values, keys), len(table.values), given)
    return frame.iloc[rows.theirs].set_axis(rows.ours).reindex(np.arange(len(table.values)))
