"""The folds, splits and resamples behind a result, so that another program can use the same."""

from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.classifiers.split import Split
from rparity.parity.reference.contents import plain
from rparity.results.result import Result, computation_of
from rparity.runtime.jobs import run
from rparity.script import Script


def draws_of(result: Any) -> pd.DataFrame | None:
    if isinstance(result, Split):
        rows = {n: computation_of(frame).value() for n, frame in result._asdict().items()}
        parts = np.repeat(list(rows), [len(positions) for positions in rows.values()])
        return plain(pd.DataFrame({"part": parts, "row": np.concatenate([*rows.values()])}))
    if not isinstance(result, Result | pd.DataFrame):
        return None
    offered = isinstance(result, Result) and getattr(result, "draws", None)
    found = offered() if offered else _from_script(computation_of(result).script)
    of_the_data = ["observed", "score"]  # These would give the data away.
    return None if found is None else plain(found.drop(columns=of_the_data, errors="ignore"))


def _from_script(script: Script) -> pd.DataFrame | None:
    """The latest draws among its own steps, not those of the fits that it borrows."""
    step = next((step for step in reversed(script.steps_after(None)) if step.draws), None)
    return None if step is None else run(step, step.draws).value
