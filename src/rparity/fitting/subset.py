"""A subset, as a table in which the other rows are missing, so that nothing sent on holds them.

R computes a term such as scale(x) from every row before it takes the subset. The fit keeps the
numbers that the term learned in place of those rows.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from rparity.data import Column, Snapshot, Source
from rparity.data.exclusion import Exclusion, Learned, Mask
from rparity.errors import DataError, listing
from rparity.formula import Formula, Variable, syntax
from rparity.formula.condition import read_condition, rows_where
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode
from rparity.script.sending import without_unused_labels

_HOMES = (
    dict.fromkeys(("scale", "cut", "mean", "min", "max", "sum"), "base")
    | dict.fromkeys(("poly", "median", "sd", "var", "quantile", "IQR", "mad"), "stats")
    | dict.fromkeys(syntax.SPLINES, "splines")
)
_LEARNERS = frozenset({*_HOMES, "splines::ns", "splines::bs"})
_MAKE_LEVELS = frozenset({"factor", "as.factor", "ordered", "interaction"})
_WHOLE, _DAT, _ROWS = Code("whole"), Code("dat"), Code("rows")


def within(
    condition: str, source: Source, formula: Formula | None = None, spared: Collection[str] = ()
) -> Source:
    """`source` without the values of the rows outside `condition`, but in `spared` columns."""
    terms = [] if formula is None else _of_every_row(formula, source)
    if source.is_blanked and source.exclusion is not None:
        return source.without(_as_before(source.exclusion, condition, terms, source))
    whole = source.whole()
    kept, warnings = rows_where(condition, whole)
    exclusion = Exclusion(condition, kept, tuple(warnings), frozenset(spared))
    if formula is not None and (terms := terms + _losing_levels(formula, whole, kept)):
        exclusion = _with_terms(exclusion, terms, formula, whole)
    return whole.without(exclusion)


def is_row_by_row(condition: str) -> bool:
    """Whether what it says of a row does not depend on the other rows."""
    return read_condition(condition).calls.isdisjoint(_LEARNERS | _MAKE_LEVELS)


def remembering(formula: Formula, source: Source) -> list[str]:
    """Lines that give the formula's calls what they learned, and leave R's names of terms."""
    return _bindings(formula, _merged(source.exclusion.terms)) if source.exclusion else []


def without_excluded_levels(frame: Snapshot, formula: Formula) -> Snapshot:
    """With stand-ins for the empty levels of factors, which a model's warning would name.

    A column that a term computes with keeps them, since new rows may have them.
    """
    computed = {s for t in formula.tree.computed if not _is_a_factor(t) for s in t.symbols}
    names = {*formula.bare_predictors(), *formula.response.symbols}
    names.update(s for t in formula.tree.computed if _is_a_factor(t) for s in t.symbols)
    bare = without_unused_labels((c for c in frame.columns if c.name in names - computed), "")
    return Snapshot(tuple(bare.get(column, column) for column in frame.columns), frame.n_rows)


def _bindings(formula: Formula, learned: Learned) -> list[str]:
    calls = (call for term in formula.tree.computed for call in _learning_calls(term))
    lines: list[str] = []
    bound: set[str] = set()
    for call in {call.text: call for call in calls if call.text in learned}.values():
        head, *rest = call.nodes
        name, arguments = head.value, syntax.render([head._replace(value="list"), *rest])
        original = Code(name if name in bound else f"{_HOMES.get(name, 'base')}::{name}")
        given = rcode.call("with", _DAT, arguments), learned[call.text]
        lines.append(rcode.assign(name, rcode.call("as_if_whole", original, name, *given)))
        bound.add(name)
    return lines


def _is_a_factor(term: Variable) -> bool:
    """Whether it is no more than factor(g), or the like."""
    is_plain = all(node.kind == "symbol" and not node.argument for node in term.nodes[1:])
    return is_plain and term.function in _MAKE_LEVELS


def _of_every_row(formula: Formula, source: Source) -> list[Variable]:
    """The terms whose value in one row may depend on the others."""

    def depends(term: Variable) -> bool:
        columns = [name for name in term.symbols if name in source]
        numbers_levels = not _is_a_factor(term) and not term.calls.isdisjoint(_MAKE_LEVELS)
        # R picks the unit of a difference of times by the smallest one.
        picks_unit = "-" in term.calls and any(source.column(c).kind == "datetime" for c in columns)
        return bool(columns) and (bool(term.calls & _LEARNERS) or numbers_levels or picks_unit)

    return list(filter(depends, formula.tree.computed))


def _losing_levels(formula: Formula, whole: Source, kept: Mask) -> list[Variable]:
    """The terms such as factor(g) that have a level only in excluded rows."""

    def loses_values(column: Column) -> bool:
        return not np.isin(column.values[~kept & ~column.missing()], column.values[kept]).all()

    factors = filter(_is_a_factor, formula.tree.computed)
    return [
        t for t in factors if any(s in whole and loses_values(whole.column(s)) for s in t.symbols)
    ]


def _learning_calls(term: Variable) -> Iterator[Variable]:
    """The inner ones first."""
    if _is_a_factor(term):
        yield term
    for at, node in reversed(list(enumerate(term.nodes))):
        if node.kind == "call" and node.value in _HOMES:
            rest = term.nodes[at + 1 : syntax.subtree_end(term.nodes, at)]
            yield Variable((node._replace(argument=""), *rest))


def _with_terms(
    exclusion: Exclusion, terms: list[Variable], formula: Formula, whole: Source
) -> Exclusion:
    """A term that its learned numbers do not reproduce keeps its columns whole, with a warning."""
    names = [name for name in formula.columns if any(name in term.symbols for term in terms)]
    if whole.is_imputed or not any(map(exclusion.hides, names)):
        return replace(exclusion, terms={str(term.text): {} for term in terms})
    rows = Column("rows", "number", np.flatnonzero(exclusion.kept) + 1.0)
    inputs = {
        "whole": Snapshot(tuple(map(whole.column, names)), len(whole)),
        "dat": whole.without(exclusion).snapshot(names),
        "rows": Snapshot.vector(rows),
    }
    script = Script(*formula.setup(), inputs=inputs)
    known = {str(term.text): _learned(term, script) for term in terms}
    script = script.then(*_bindings(formula, _merged(known)))
    for term in terms:
        query = rcode.call("is_same_in_rows", rcode.call("quote", term.text), _WHOLE, _DAT, _ROWS)
        if not run(script, query).value[0]:
            exclusion = _sparing(exclusion, term, names)
    # Once a column is whole again, a call of it has nothing to remember.
    for term in terms:
        spared = {c.text for c in _learning_calls(term) if not any(map(exclusion.hides, c.symbols))}
        known[term.text] = {
            t: numbers for t, numbers in known[term.text].items() if t not in spared
        }
    return replace(exclusion, terms=known)


def _learned(term: Variable, script: Script) -> Learned:
    learned = {}
    for call in _learning_calls(term):
        query = rcode.call("learned_by", rcode.call("quote", call.text), _WHOLE, _DAT)
        if (numbers := run(script, query).value) is not None:
            learned[str(call.text)] = {name: each.tolist() for name, each in dict(numbers).items()}
    return learned


def _merged(terms: Mapping[str, Learned]) -> Learned:
    return {call: numbers for calls in terms.values() for call, numbers in calls.items()}


def _sparing(exclusion: Exclusion, term: Variable, columns: list[str]) -> Exclusion:
    needed = [name for name in columns if name in term.symbols]
    has_prefix = any(call.startswith("splines::") for call in term.calls)
    warning = (
        f"R computes {term.text} from every row, so this fit's file, pickle and script hold "
        f"{listing(needed)} of the rows outside the subset too. To leave them out, "
        + ("drop `splines::`." if has_prefix else "compute the term as a column beforehand.")
    )
    return replace(
        exclusion, spared=exclusion.spared.union(needed), warnings=(*exclusion.warnings, warning)
    )


def _as_before(
    exclusion: Exclusion, condition: str, terms: list[Variable], source: Source
) -> Exclusion:
    """For a table that was saved or pickled. Another condition narrows a survey's domain."""
    unknown = [str(term.text) for term in terms if term.text not in exclusion.terms]
    unknown += (
        [condition] if condition != exclusion.condition and not is_row_by_row(condition) else []
    )
    if unknown:
        raise DataError(
            f"R computes {unknown[0]} from every row, but a fit that was saved or pickled holds "
            "none outside its subset. Pass the table again as `data=`, or fit the model anew."
        )
    holds, warnings = rows_where(condition, source)
    kept = holds & exclusion.kept
    return replace(exclusion, condition=condition, kept=kept, warnings=tuple(warnings))
