"""A condition on columns, such as "age > 60". It is data, as a formula is."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.data import Snapshot, Source
from rparity.errors import DataError, FormulaError, InputError, RError, suggestion
from rparity.formula import syntax
from rparity.formula.comparisons import Checker, as_r_reads
from rparity.formula.grammar import PLAIN
from rparity.formula.tree import Variable
from rparity.runtime.jobs import run
from rparity.script import Script

_SPELLING = "Write a condition as in R: \"age > 60 & sex == 'f'\", with & | ! and %in% c(...)."
_OF_PYTHON = {"True": "Write TRUE.", "False": "Write FALSE.", "None": "Write is.na(x)."}


class Truths(NamedTuple):
    """For each row whether a condition `holds`. It does not in the `n_unknown` where it is NA."""

    holds: NDArray[np.bool_]
    n_unknown: int
    warnings: list[str]


def rows_where(text: str, source: Source) -> tuple[NDArray[np.bool_], list[str]]:
    """The rows of a subset, and any warnings."""
    source.mark_used(columns_in(text))
    if source.exclusion is not None and source.exclusion.condition == text:
        return source.exclusion.kept, list(source.exclusion.warnings)
    holds, _, warnings = truths(text, source, "The subset")
    if not holds.any():
        cause = f"The subset {syntax.excerpt(text)} holds in no row."
        raise DataError(" ".join([cause, *warnings]))
    return holds, warnings


def truths(text: str, source: Source, what: str, *, refuses_absent: bool = False) -> Truths:
    """`what` names it in messages. A label that no row has is refused, or gets a warning."""
    condition, said = read_condition(text, what), f"{what} {syntax.excerpt(text)}"
    names = [name for name in condition.symbols if name in source or name not in ("T", "F", "pi")]
    with source.naming_the_pickle():
        for name in (name for name in names if name not in source):
            advice = _OF_PYTHON.get(name) or suggestion(name, source.names)
            raise FormulaError(f"{said} has {name!r}, which is not a column. {advice}")
    if text in source.as_saved.texts:
        notes, meant = as_r_reads(condition, source, said), condition.text
    else:
        checker = Checker(condition, source, said, may_rewrite=True, refuses_absent=refuses_absent)
        notes, meant = checker.check(), syntax.render(checker.rewritten)
    script = Script(inputs={"dat": Snapshot(tuple(map(source.column, names)), len(source))})
    try:
        found, warnings = run(script, f"as.vector(with(dat, {meant}))")
    except RError as error:
        raise FormulaError(f"{said} cannot be computed. {error.brief}") from None
    if not pd.api.types.is_bool_dtype(found) or len(found) != len(source):
        raise FormulaError(f"{said} is not true or false of each row. {_SPELLING}")
    known = pd.array(found, dtype="boolean")
    holds = known.to_numpy(np.bool_, na_value=False)
    return Truths(holds, int(known.isna().sum()), [*notes, *warnings])


def columns_in(text: str) -> tuple[str, ...]:
    return read_condition(text).symbols


def read_condition(text: str, what: str = "The subset") -> Variable:
    try:
        nodes = syntax.parse(f"~I({text})", PLAIN)
    except InputError as error:
        raise FormulaError(f"{what} cannot be used. {error} {_SPELLING}") from None
    if nodes[0].n_children != 1 or nodes[1] != ("call", "I", "", 1) or nodes[2].argument:
        raise FormulaError(f"{what} {syntax.excerpt(text)} is not one condition. {_SPELLING}")
    return Variable(nodes[2:])
