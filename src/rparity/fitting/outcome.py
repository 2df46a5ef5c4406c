"""A model's outcome: a number, a count, two values with an event, or several classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.data.snapshot import TIME_UNITS, Column, Label, label, to_column
from rparity.errors import DataError, FormulaError, InputError, listing
from rparity.fitting.design import Design
from rparity.fitting.levels import level_name
from rparity.formula import Variable
from rparity.runtime.jobs import run
from rparity.script import rcode

_YES_OF = {frozenset({"no", "yes"}): "yes", frozenset({"нет", "да"}): "да"}
MOST_CLASSES = 200


def outcome_column(design: Design, part: Variable | None = None) -> Column:
    """The values of the outcome, or a `part` of it. R computes all but a plain column's."""
    response = part or design.formula.response
    if response.name in design.frame.by_name:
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
    """For a model of a mean: times become numbers, and a two-valued outcome becomes 0 and 1."""
    response = design.formula.response
    kinds = {design.frame.by_name[s].kind for s in response.symbols if s in design.frame.by_name}
    if event is None and kinds == {"number"} and response.keeps_numbers:
        return design
    column = outcome_column(design)
    if event is None and column.kind in TIME_UNITS:  # R's arithmetic on times stops half-way.
        return _recoded(design, "as.numeric")
    if event is None and not column.coded and column.kind != "logical":
        return design
    return _with_event(design, column, event, "Convert it to numbers, or model its categories.")


def with_gaussian_outcome(design: Design, event: Label | None = None) -> Design:
    """Where "gaussian" is the default family, labels suggest a forgotten `family`."""
    numeric = with_numeric_outcome(design, event)
    if event is None and numeric.event is not None and outcome_column(design).coded:
        raise DataError(
            f"The outcome {design.formula.response.text} has the labels "
            f'{listing(numeric.outcome_levels)}, but the family is "gaussian". Pass '
            'family="binomial". For a linear probability model, make the outcome 0 and 1.'
        )
    return numeric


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


_TOO_MANY = "Correct the labels, merge them into two, or use an ordinal or multinomial model."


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
        at, notes = _default_event(column, levels, design)
        design = replace(design, notes=(*design.notes, *notes))
    else:
        at = match_level(event, levels, "event", column.name)
    other, chosen = levels[1 - at], levels[at]
    design = replace(design, outcome_levels=(label(other), label(chosen)))
    if not column.coded and (other, chosen) == (0, 1):
        return design
    return _recoded(design, "is_event", event=chosen, other=other)


def _recoded(design: Design, function: str, **arguments: object) -> Design:
    response = design.formula.response
    values = rcode.Code("{}" if response.name else response.text)
    recoded = rcode.call(function, values, **arguments)
    if response.name:
        return replace(design, recoding=recoded)
    return design.with_response(recoded)


def _default_event(column: Column, levels: list[Any], design: Design) -> tuple[int, list[str]]:
    """The second level. Of yes and no it is yes, unless the user put them in order."""
    folded = [label(level).strip().casefold() for level in levels]
    if column.kind == "text" and folded[0] == folded[1]:
        raise DataError(
            f"The outcome {column.name!r} has only {listing(levels)}, two spellings of one label."
        )
    if _YES_OF.get(frozenset(folded)) != folded[0]:
        return 1, []
    if column.kind == "text" or design.source.value_labels(column):
        return 0, []
    return 1, [f"The event is {levels[1]!r}, the second level, as in R. State it with `event=`."]


def match_level(given: Label, levels: list[Any], argument: str, column: str) -> int:
    """The position of a user's value among a column's levels; 2, 2.0 and "2" are one level."""
    names = [label(level) for level in levels]
    if (name := level_name(given, names)) in names:
        return names.index(name)
    if given in levels:
        return levels.index(given)
    folded = [name.casefold() for name in names]
    if label(given).casefold() in {"true", "false"}.intersection(folded):
        return folded.index(label(given).casefold())
    raise InputError(f"`{argument}` is {given!r}, but {column!r} has only {listing(names)}.")


def with_count_outcome(design: Design, *, whole: bool) -> Design:
    """Refuse anything but counts. A fraction is refused if `whole`, or else gets a warning."""
    column = outcome_column(design)
    if column.kind != "number":
        raise DataError(
            f"The outcome {column.name!r} must be counts, but is of kind {column.kind}. Convert "
            "it to numbers, or model its categories."
        )

    def found(rows: np.ndarray) -> str:
        at = int(rows.argmax())
        where = design.source.index[at]
        return f"The outcome {column.name!r} is {column.values[at]:.12g} in row {where}"

    if (negative := column.values < 0).any():
        raise DataError(
            f"{found(negative)}, but a count is zero or more. If that is a code for a missing "
            "value, mark it as missing."
        )
    if whole and (fractional := fractions(column)).any():
        raise DataError(f"{found(fractional)}, but a count is a whole number. {_RATES}")
    return design if whole else with_note_of_fractions(design, column)


_RATES = "For a rate, model the count with offset(log(exposure))."


def fractions(column: Column) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        return np.asarray(np.abs(column.values - np.round(column.values)) > 1e-7)


def with_note_of_fractions(design: Design, column: Column) -> Design:
    if column.kind != "number" or not (fractional := fractions(column)).any():
        return design
    at = int(fractional.argmax())
    note = (
        f"The outcome {column.name!r} is not a whole number in {fractional.sum():,} rows "
        f"({column.values[at]:g} in row {design.source.index[at]}), so it has no likelihood as a "
        f'count, nor a valid AIC or pseudo-R-squared. {_RATES} Or use family="quasipoisson".'
    )
    return replace(design, notes=(*design.notes, note))


def with_ordered_outcome(design: Design, order: Sequence[Label] | None) -> Design:
    """For an ordinal model. A factor made of text would have it in alphabetical order."""
    response = design.formula.response
    found = _classes(design)
    levels = list(found["levels"])
    if order is not None:
        return _recoded(design, "as_classes", levels=_in_order(order, levels, design), ordered=True)
    # ordered(text) is alphabetical too, so a computed outcome must have its levels spelled out.
    is_spelled_out = "levels" in response.text or "cut" in response.calls
    is_stated = found["is_ordered"][0] if response.name else is_spelled_out
    if found["is_text"][0] and found["is_sorted"][0] and not is_stated and len(levels) > 2:
        raise DataError(
            f"The outcome {response.text} has the labels {listing(levels)} in no stated order, "
            "and alphabetical order would give wrong coefficients. List them from lowest to "
            "highest in `order=`, or make the column an ordered Categorical."
        )
    return _recoded(design, "as_classes", levels=list(found["all_levels"]), ordered=True)


def _in_order(order: Sequence[Label], levels: list[str], design: Design) -> list[str]:
    """`order` may have levels that nobody chose, as a questionnaire's scale does."""
    names = [level_name(value, levels) for value in order]
    if len(set(names)) < len(names):
        raise InputError(f"`order` names a level twice: {listing(names)}.")
    if absent := [level for level in levels if level not in names]:
        raise InputError(
            f"`order` lacks {listing(absent)}, which the outcome {design.formula.response.text} "
            "has. List every level, from lowest to highest."
        )
    return names


def with_nominal_outcome(design: Design, reference: Label | None) -> Design:
    """For a multinomial model, whose first level is the reference."""
    levels = list(_classes(design)["levels"])
    if reference is not None:
        at = match_level(reference, levels, "reference", design.formula.response.text)
        levels.insert(0, levels.pop(at))
    return _recoded(design, "as_classes", levels=levels)


def _classes(design: Design) -> dict[str, Any]:
    response = design.formula.response
    found = dict(design.evaluate(f"outcome_classes(with(dat, {response.text}))"))
    if not len(found["levels"]):
        raise DataError(f"No row is complete: the outcome {response.text} is missing in all.")
    if len(found["levels"]) > MOST_CLASSES:
        raise DataError(
            f"The outcome {response.text} has {len(found['levels']):,} different values, and the "
            f"limit is {MOST_CLASSES} levels. Group them, or model it as a number."
        )
    return found
