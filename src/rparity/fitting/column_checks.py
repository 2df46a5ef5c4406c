"""Different things that R would take for one: names of coefficients, ids, codes and clock times."""

from itertools import pairwise

import numpy as np
import pandas as pd

from rparity.data import Source
from rparity.data.snapshot import Snapshot, to_column
from rparity.errors import DataError, FormulaError, listing, repair_note
from rparity.formula import Formula, Variable
from rparity.formula.operands import CONVERSIONS, MOMENTS
from rparity.runtime.jobs import run
from rparity.script import Script, rcode

_OF_MODEL_FRAMES = frozenset({"(weights)", "(offset)", "(etastart)", "(mustart)"})
_MAKE_LABELS = frozenset(
    {"factor", "as.factor", "ordered", "interaction", "as.character", "strata"}
)
_SIXTEEN_DIGITS = 1e15


def require_own_names(formula: Formula) -> None:
    """R's model frame has a column for each variable, by its text, and some of its own."""
    computed = {v.text for v in (formula.response, *formula.tree.predictors) if v.function}
    for name in formula.columns:
        if name in _OF_MODEL_FRAMES or name in computed:
            other = (
                "the model's own " + name[1:-1] if name in _OF_MODEL_FRAMES else f"the term {name}"
            )
            raise FormulaError(f"R would take the column {name!r} for {other}. Rename the column.")


def may_share_names(formula: Formula, frame: Snapshot) -> bool:
    """Whether R must be asked. A coefficient's name is its variable's text and then a level."""
    names = formula.bare_predictors()
    wide = {str(rcode.name(n)) for n in names if frame.by_name[n].kind != "number"}
    computed = {str(v.text) for v in formula.tree.predictors if v.function}
    if not wide and not computed:
        return False
    texts = sorted({*map(rcode.name, names), *computed})
    has_prefix = any(b.startswith(a) and (a in wide or a in computed) for a, b in pairwise(texts))
    has_colon = any(":" in text for column in frame.columns for text in column.labels)
    return has_prefix or has_colon


def require_one_clock(formula: Formula, source: Source) -> None:
    for variable in (formula.response, *formula.tree.predictors):
        times = [s for s in variable.symbols if s in source and source.column(s).kind in MOMENTS]
        if len(times) > 1 and len({source.is_zoned(name) for name in times}) > 1:
            raise DataError(
                f"{variable.text} combines {listing(times)}, of which only some have a time zone. "
                "Give each its zone with .dt.tz_localize()."
            )


def require_own_codes(formula: Formula, frame: Snapshot, source: Source) -> None:
    """as.numeric() of a factor numbers its levels, where in Stata or SPSS it had its own codes."""
    for variable in (formula.response, *formula.tree.predictors):
        for call, node in pairwise(variable.nodes):
            if call.kind != "call" or call.value not in CONVERSIONS or node.kind != "symbol":
                continue
            column = frame.by_name.get(node.value)
            labels = source.value_labels(column) if column else {}
            places = {text: str(at) for at, text in enumerate(column.labels, 1)} if column else {}
            if any(places.get(text, code) != code for code, text in labels.items()):
                raise DataError(
                    f"{call.value}({node.value}) would number its levels 1, 2, 3, in place of "
                    f"the file's codes {', '.join(labels)}. Read the file with labels=False."
                )


def with_exact_ids(formula: Formula, frame: Snapshot) -> tuple[Snapshot, list[str]]:
    """R labels a number by 15 digits where that is shorter, so `factor(id)` can merge long ids."""
    labelled = [v for v in formula.tree.predictors if v.calls & _MAKE_LABELS]
    names = {name for v in labelled for name in v.symbols if name in frame.by_name}
    names.update(formula.group_columns())
    exact, notes = {}, []
    for column in (frame.by_name[name] for name in sorted(names)):
        if column.kind != "number" or not (np.abs(column.values) >= _SIXTEEN_DIGITS).any():
            continue
        script = Script(inputs={"ids": Snapshot.vector(column)})
        merges = run(script, "merged_by_factor(ids)").value[0]
        variables = (formula.response, *formula.tree.predictors)
        uses = (v for v in variables if column.name in v.symbols and column.name not in v.groups)
        if column.name not in formula.bare_predictors() and all(map(_only_labels, uses)):
            exact[column.name] = to_column(column.name, pd.Series(column.values, dtype="category"))
            fault = f"factor() would merge different values of {column.name!r}, kept apart here."
            notes += [repair_note("long-ids", fault)] if merges else []
        elif merges:
            raise DataError(
                f"factor() would merge different values of {column.name!r}, which have over 15 "
                "digits. Cast the column to text."
            )
    if not exact:
        return frame, notes
    return Snapshot(tuple(exact.get(c.name, c) for c in frame.columns), frame.n_rows), notes


def _only_labels(variable: Variable) -> bool:
    is_plain = all(node.kind in ("call", "symbol") and not node.argument for node in variable.nodes)
    return variable.name is not None or (is_plain and variable.calls <= _MAKE_LABELS)
