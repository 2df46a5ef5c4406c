"""What a table would be under other programs' conventions, kept for naming causes."""

import decimal
from dataclasses import replace
from typing import Any, get_args

import numpy as np
import pandas as pd

from rparity.fitting import FIT, Fit
from rparity.models.coxph import ConfType
from rparity.parity.record import reruns
from rparity.parity.reference.contents import Floats, Solutions, Table, numbers_of
from rparity.results import Computation, Result
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

# They go into the script as a literal.
_MOST_ROWS_LEFT_OUT = 100_000


def added(
    table: Table, computation: Computation, facts: dict[str, Any], owner: Result | None
) -> Table:
    """`facts` are R's `model_facts` of the fit, and `owner` the result that the table is of."""
    others = {name: computation._replace(query=query) for name, query in computation.others}
    if computation.is_coefficients or others:
        others |= _refits(computation, facts, owner)
    if computation.is_coefficients:
        settings = {"level": table.level or 0.95, "ratios": table.exponentiated}
        for name in facts.get("variants", ()):
            query = rcode.call(
                "table_as_others_give", name, FIT, Code(computation.query), **settings
            )
            others[name] = computation._replace(query=query)
    elif "log_lik" in table.values and any(facts.get("has_other_likelihood", ())):
        query = rcode.call("with_other_likelihood", Code(computation.query), FIT)
        others["other_likelihood"] = computation._replace(query=query)
    if computation.all_repairs():
        others["unrepaired"] = reruns.edited(computation, "(?m)^repair <- TRUE$", "repair <- FALSE")
    is_loose = computation.is_coefficients and facts["has_solutions"][0]
    solutions = _solutions(table, computation) if is_loose else ()
    return replace(table, alternatives=_differing(table, others), solutions=solutions)


def of_curves(table: Table, computation: Computation) -> Table:
    others = {
        f"limits_{scale}": reruns.edited(computation, r'(?<=conf\.type = ")[\w-]+', scale)
        for scale in get_args(ConfType)
    }
    return replace(table, alternatives=_differing(table, others))


def _differing(table: Table, others: dict[str, Computation]) -> dict[str, dict[str, Floats]]:
    changes = {name: _changed(table, reruns.rerun(other, table)) for name, other in others.items()}
    return {name: columns for name, columns in changes.items() if columns}


def _refits(
    computation: Computation, facts: dict[str, Any], owner: Result | None
) -> dict[str, Computation]:
    found = {
        name: reruns.refitted(computation, f"model$reference${function}", name)
        for function, key in (("other", "refits"), ("slip", "slips"))
        for name in facts.get(key, ())
    }
    if (
        isinstance(owner, Fit)
        and 0 < len(partial := _incomplete_rows(owner)) <= _MOST_ROWS_LEFT_OUT
    ):
        found["complete_rows"] = reruns.refitted(computation, "refit_without_rows", partial)
    return found


def _changed(table: Table, frame: pd.DataFrame) -> dict[str, Floats]:
    """The columns that differ; beside other estimates, all of them."""
    ours = numbers_of(table.values)
    theirs = {name: v for name, v in numbers_of(frame).items() if name in ours.keys() - table.keys}
    differing = {
        name: values
        for name, values in theirs.items()
        if not np.allclose(values, ours[name], 1e-10, 0, equal_nan=True)
    }
    return theirs if "estimate" in differing else differing


def _incomplete_rows(fit: Fit) -> list[int]:
    """The fit's rows, from 1, that pandas' dropna() would drop for a missing value elsewhere."""
    used = fit.handle.used_rows()
    # pandas compares a signalling NaN with itself.
    with decimal.localcontext(decimal.Context(traps=[])):
        partial = fit.handle.design.source.frame().isna().any(axis=1).to_numpy()[used]
    return [] if partial.all() else (used[partial] + 1).tolist()


def _solutions(table: Table, computation: Computation) -> tuple[Solutions, ...]:
    solutions = []
    for each in run(computation.script, "model$reference$solutions(fit)").value:
        rows = np.flatnonzero(table.values["tau"] == each["tau"][0])
        directions = each["directions"].reshape(-1, len(rows))
        normals = each["normals"].reshape(-1, len(directions))
        solutions.append(Solutions(rows, each["loss"][0], directions, normals, each["bounds"]))
    return tuple(solutions)
