"""The folds, splits and resamples behind a result, so that another program can use the same."""

from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.split import Split
from rparity.parity.reference import plain
from rparity.results import Result, computation_of
from rparity.runtime.jobs import run
from rparity.script import Script

_SPLITS = "found <- split_p_values("
# For what has no `draws()`: the line that makes its draws, and the query that lists them.
_QUERIES = {
    _SPLITS: "noted_splits(split_selection)",
    "halves <- half_samples(": "drawn_rows(halves$rows, fit)",
    "drawn <- rq_resamples(": "drawn_rows(drawn$rows, fit, drawn$tau)",
    "resamples <- roc_resamples(": "roc_draws(resamples, scored)",
    "foldid <- drawn_folds(": "new_table(row = used_rows(fit), fold = foldid)",
}


def draws_of(result: Any) -> pd.DataFrame | None:
    if isinstance(result, Split):
        rows = {n: run(*computation_of(frame)).value for n, frame in result._asdict().items()}
        parts = np.repeat(list(rows), [len(positions) for positions in rows.values()])
        return plain(pd.DataFrame({"part": parts, "row": np.concatenate([*rows.values()])}))
    if not isinstance(result, Result | pd.DataFrame):
        return None
    offered = isinstance(result, Result) and getattr(result, "draws", None)
    found = offered() if offered else _from_script(computation_of(result).script)
    # These two would give the data away.
    return (
        found
        if found is None
        else plain(found.drop(columns=["observed", "score"], errors="ignore"))
    )


def _from_script(script: Script) -> pd.DataFrame | None:
    """The latest draws among its own steps, not those of the fits that it borrows."""
    step: Script | None = script
    while step is not None:
        for line, query in _QUERIES.items():
            if f"\n{line}" in f"\n{step.code}":
                noting = "split_selection <- noting_splits(split_selection)"
                drawing = Script(noting, step.code, parent=step.parent) if line == _SPLITS else step
                frame: pd.DataFrame = run(drawing, query).value
                return frame
        step = step.parent
    return None
