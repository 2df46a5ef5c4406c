"""Long work in pieces, with the same result on any number of workers."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd

from rparity import rcode
from rparity.checks import Count
from rparity.data import Snapshot, to_column
from rparity.rcode import Code
from rparity.runtime.jobs import run
from rparity.script import Script

Jobs = Count | None
"""A number of local workers; by default one."""


def repeat(script: Script, name: str, work: Code, n: int, label: str, jobs: Jobs) -> Script:
    """`script`, then a step that binds `name` to a matrix whose row i is `work(i)`, i in 1..n.

    `work` is an R function that returns a numeric vector of fixed length. Draw the random numbers
    in `script`, in order, and let `work` look them up. `label` names the progress bar.
    """

    def rows(first: int, last: int) -> Code:
        return rcode.call("repeated", Code(f"{first}:{last}"), work, label)

    on_one_worker = script.then(rcode.assign(name, rows(1, n)))
    if jobs is None or jobs == 1:
        return on_one_worker
    parts = np.array_split(np.arange(1, n + 1), min(n, 8))
    queries = [f"c(t({rows(part[0], part[-1])}))" for part in parts]
    with ThreadPoolExecutor(jobs) as threads:
        answers = list(threads.map(lambda query: run(script, query, since=script), queries))
    values = to_column(name, pd.Series(np.concatenate([answer.value for answer in answers])))
    warnings = dict.fromkeys(warning for answer in answers for warning in answer.warnings)
    return Script(
        *(rcode.call("note", warning) for warning in warnings),
        f"{name} <- matrix({name}, {n}, byrow = TRUE)",
        inputs={name: Snapshot.vector(values)},
        parent=script,
        stands_for=on_one_worker,
    )
