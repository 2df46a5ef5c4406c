"""A model's outcome: whether it is a number, and which value of a binary one is the event."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity import rcode
from rparity.data import Column, label, to_column
from rparity.design import Design, Label
from rparity.errors import DataError, FormulaError, InputError, listing
from rparity.runtime.jobs import run

_YES_OF = {frozenset({"no", "yes"}): "yes", frozenset({"нет", "да"}): "да"}


def outcome_column(design: Design) -> Column:
    """The outcome's values in every row; R computes them unless it is a plain column."""
    response = design.formula.response
    if response.name:
        return design.frame.by_name[response.name]
    if response.function == "cbind":
        raise FormulaError(
            f"The outcome {response.text} has several columns, which only a binomial glm takes."
        )
    values = design.evaluate(f"plain_column(with(dat, {response.text}))")
    if len(values) != design.frame.n_rows:
        raise FormulaError(f"The outcome {response.text} does not give one value a row.")
    return to_column(response.text, pd.Series(values))


def observed_levels(column: Column) -> list[Any]:
    """The values that occur, in R's order: a factor's own, and text as the runtime sorts it."""
    present = np.unique(column.values[~column.missing()]).tolist()
    if not column.coded:
        return [bool(value) for value in present] if column.kind == "logical" else list(present)
    levels = [column.labels[code - 1] for code in present]
    if column.kind == "text" and 1 < len(levels) <= 1000:
        return list(run(None, rcode.call("sort", levels)).value)
    return levels


def with_numeric_outcome(design: Design, event: Label | None = None) -> Design:
    """For a model of a mean: numbers stay, and a two-valued outcome becomes 0 and 1."""
    response = design.formula.response
    kinds = {design.frame.by_name[s].kind for s in response.symbols if s in design.frame.by_name}
    if event is None and kinds == {"number"} and response.keeps_numbers:
        return design
    column = outcome_column(design)
    if event is None and not column.coded and column.kind != "logical":
        return design
    return _with_event(design, column, event, "Convert it to numbers, or model its categories.")


def with_binary_outcome(
    design: Design, event: Label | None = None, *, need_both: bool = True
) -> Design:
    """For a binomial model: 0/1, two labels, proportions, or cbind(successes, failures)."""
    response = design.formula.response
    if response.function == "cbind":
        return _with_counts(design, event)
    column = outcome_column(design)
    if column.kind == "number" and event is None:
        values = column.values[~column.missing()]
        if ((values < 0) | (values > 1)).any():
            found = observed_levels(column)
            remedy = "Name the event with `event=`." if len(found) == 2 else _TOO_MANY
            raise DataError(
                f"The outcome {column.name!r} has the values {listing(map(label, found))}, but a "
                f"binary outcome is 0 or 1, or a proportion. {remedy}"
            )
        if ((values > 0) & (values < 1)).any() or not need_both:
            return replace(design, outcome_levels=("0", "1"))
    return _with_event(design, column, event, _TOO_MANY, need_both)


_TOO_MANY = "Mend the labels, merge them into two, or use an ordinal or multinomial model."


def _with_counts(design: Design, event: Label | None) -> Design:
    response = design.formula.response
    if event is not None:
        raise InputError("`event` does not apply to cbind(), whose first column counts events.")
    counts = design.evaluate(f"unname(as.list(as.data.frame(with(dat, {response.text}))))")
    if len(counts) != 2 or any(np.asarray(c).dtype.kind not in "fib" for c in counts):
        raise FormulaError(f"{response.text} must be two counts: cbind(successes, failures).")
    if (negative := (counts[0] < 0) | (counts[1] < 0)).any():
        raise DataError(
            f"{response.text} has a negative count in row {design.source.index[negative.argmax()]}"
            ". Its second column counts failures, not trials."
        )
    return replace(design, outcome_levels=("failure", "success"))


def _with_event(
    design: Design, column: Column, event: Label | None, remedy: str, need_both: bool = True
) -> Design:
    levels = (
        [False, True] if column.kind == "logical" and not need_both else observed_levels(column)
    )
    if not levels:
        raise DataError(f"No row is complete: the outcome {column.name!r} is missing in all.")
    if len(levels) != 2:
        raise DataError(
            f"The outcome {column.name!r} has {len(levels)} "
            + ("value" if len(levels) == 1 else "different values")
            + f" ({listing(map(label, levels))}), but needs exactly two here. "
            + (remedy if len(levels) > 2 else "There is nothing to explain.")
        )
    if event is None:
        at = _default_event(column, levels)
    else:
        at = match_level(event, levels, "event", column.name)
    other, chosen = levels[1 - at], levels[at]
    design = replace(design, outcome_levels=(label(other), label(chosen)))
    if not column.coded and (other, chosen) == (0, 1):
        return design
    response = design.formula.response
    values = rcode.Code("{}" if response.name else response.text)
    recoded = rcode.call("is_event", values, event=chosen, other=other)
    if response.name:
        return replace(design, recoding={response.name: recoded})
    formula = design.formula.text_with_response(recoded)
    return replace(design, arguments=design.arguments | {"formula": formula})


def _default_event(column: Column, levels: list[Any]) -> int:
    if column.kind != "text":
        return 1
    folded = [level.strip().casefold() for level in levels]
    if folded[0] == folded[1]:
        raise DataError(
            f"The outcome {column.name!r} has only {listing(levels)}, two spellings of one label."
        )
    yes = _YES_OF.get(frozenset(folded))
    return folded.index(yes) if yes else 1


def match_level(given: Label, levels: list[Any], argument: str, column: str) -> int:
    """The position of a user's value among a column's levels; 2, 2.0 and "2" are one level."""
    names = [label(level) for level in levels]
    if label(given) in names:
        return names.index(label(given))
    if given in levels:
        return levels.index(given)
    folded = [name.casefold() for name in names]
    if label(given).casefold() in {"true", "false"}.intersection(folded):
        return folded.index(label(given).casefold())
    raise InputError(f"`{argument}` is {given!r}, but {column!r} has only {listing(names)}.")
