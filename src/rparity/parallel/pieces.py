"""Long work in pieces, with the same result on any number of workers."""

import numpy as np
import pandas as pd

from rparity.data.snapshot import Snapshot, to_column
from rparity.errors import Note, Repair
from rparity.parallel.executors import Jobs, Workers
from rparity.runtime.jobs import Answer, run
from rparity.script import Code, Script, rcode

__all__ = ["Jobs", "repeat"]


def repeat(script: Script, name: str, work: Code, n: int, label: str, jobs: Jobs) -> Script:
    """`script`, then a step that binds `name` to a matrix whose row i is `work(i)`, i in 1..n.

    `work` is an R function that returns a numeric vector of fixed length. Draw the random numbers
    in `script`, in order, and let `work` look them up. `label` names the progress bar.
    """

    def rows(first: int, last: int) -> Code:
        return rcode.call("repeated", Code(f"{first}:{last}"), work, label)

    on_one_worker = script.then(rcode.assign(name, rows(1, n)))
    workers = Workers(jobs, shared=script)
    if workers.jobs == 1:
        return on_one_worker
    parts = np.array_split(np.arange(1, n + 1), workers.parts_for(n))
    answers = workers.map(_run_part, [f"c(t({rows(p[0], p[-1])}))" for p in parts], label)
    values = to_column(name, pd.Series(np.concatenate([answer.value for answer in answers])))
    warnings = dict.fromkeys(warning for answer in answers for warning in answer.warnings)
    return Script(
        *map(_raising, warnings),
        f"{name} <- matrix({name}, {n}, byrow = TRUE)",
        inputs={name: Snapshot.vector(values)},
        parent=script,
        stands_for=on_one_worker,
    )


def _raising(message: str) -> Code:
    """R code that gives a part's note, repair or warning again, as the same kind."""
    if isinstance(message, Note):
        return rcode.call("note", message.text)
    if isinstance(message, Repair):
        fields = {"repairs": list(message.names), "class": "repair"}
        return rcode.call("warning", rcode.call("warningCondition", message, **fields))
    return rcode.call("warn", message)


def _run_part(script: Script, query: str) -> Answer:
    return run(script, query, since=script)
