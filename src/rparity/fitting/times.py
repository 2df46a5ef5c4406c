"""An outcome that is a time to an event. The event is decided here, never by R's guess."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from rparity.data.snapshot import Column, Label, label
from rparity.errors import DataError, FormulaError, InputError, either, listing
from rparity.fitting.design import Design, Timing
from rparity.fitting.outcome import match_level, observed_levels, outcome_column
from rparity.formula import Variable
from rparity.script import rcode

Events = Label | Sequence[Label]

_YES, _NO = {"1", "true", "yes", "да"}, {"0", "false", "no", "нет"}
# Names under which 1 often means that there was no event. CNSR is that of the CDISC standard.
_NO_EVENT = re.compile(
    r"censor|cnsr|alive|survived|survivor|event.?free|цензур|выжил"
    r"|(?<![^\W\d_])(cens|living|жив)(?![^\W\d_])"
)
_SPELLINGS = {
    "right": "Surv(time, status)",
    "counting": "Surv(start, stop, status)",
    "left": 'Surv(time, status, type = "left")',
    "interval2": 'Surv(earliest, latest, type = "interval2")',
}


def with_times(
    design: Design,
    kinds: Sequence[str],
    event: Events | None = None,
    censored: Label | None = None,
    *,
    competing: bool = False,
    least: str = "zero",
) -> Design:
    """`kinds` are the types of `Surv` that will do. Times are at `least` "zero", "above" or "any".

    A `competing` status becomes a factor: the censored value, the event, the competing events.
    """
    kind, times, status = _parts(design.formula.response, kinds)
    _require_apart(design, times[-1], status)
    texts = _checked_times(design, kind, times, least)
    words, others = "an event", []
    if status is not None:
        column = outcome_column(design, status)
        levels = observed_levels(column)
        if not levels:
            raise DataError(f"No row is complete: the status {column.name!r} is missing in all.")
        if competing:
            events, text = _competing(status, column, levels, event, censored)
        else:
            events, notes = _events(status, column, levels, event)
            design = replace(design, notes=(*design.notes, *notes))
            text = " | ".join(f"{status.operand} == {rcode.literal(each)}" for each in events)
            is_plain = events == [1] and set(levels) <= {0, 1}
            text = status.text if is_plain else text
        texts.append(text)
        others = [label(level) for level in levels if level not in events]
        named = either(list(map(label, events)))
        design = replace(design, outcome_levels=(", ".join(others) or "no other", named))
        is_condition = column.kind == "logical" and events == [True]
        words = column.name + f" = {named}" * (not is_condition)
    elif event is not None or competing:
        raise InputError(f"{design.formula.response.text} has no status, so no event to choose.")
    texts += [f'type = "{kind}"'] * (kind in ("left", "interval2"))
    ends = times if kind == "interval2" else times[-1:]
    time = " to ".join(end.name or end.text for end in ends)
    is_time = least != "any" and kind != "left"
    marker = "" if status is None else str(status.name or status.text)
    design = replace(design, timing=Timing(kind, words, len(others), time, marker, is_time))
    return design.with_response(f"Surv({', '.join(texts)})")


def _parts(response: Variable, kinds: Sequence[str]) -> tuple[str, list[Variable], Variable | None]:
    wanted = f"The outcome here is {either([_SPELLINGS[kind] for kind in kinds])}"
    given = response.arguments() if response.function == "Surv" else []
    named = {name: value for name, value in given if name}
    free = (name for name in ("time", "time2", "event", "type") if name not in named)
    named |= dict(zip(free, [value for name, value in given if not name], strict=False))
    parts = [named[name] for name in ("time", "time2", "event") if name in named]
    usual = "counting" if len(parts) == 3 else "right"
    kind = named["type"].nodes[0].value if "type" in named else usual
    sizes = {"right": (1, 2), "counting": (3,)}.get(kind, (2,))
    is_whole = len(parts) + ("type" in named) == len(given) and "time" in named
    if kind not in kinds or len(parts) not in sizes or not is_whole:
        other = " That is for survreg." * (kind in ("left", "interval2") and kind not in kinds)
        raise FormulaError(f"{wanted}, and not {response.text}.{other}")
    if kind == "interval2" or len(parts) == 1:
        return kind, parts, None
    return kind, parts[:-1], parts[-1]


def _require_apart(design: Design, end: Variable, status: Variable | None) -> None:
    """R only warns, and its estimate then explains the outcome by itself."""
    known = {*end.symbols, *(status.symbols if status else ())}
    if end.name is None:  # As in Surv(age + time, status).
        known = set(status.symbols if status else ())
    for name in known.intersection(design.formula.predictor_columns()):
        raise FormulaError(
            f"{name!r} is part of the outcome, so it cannot be a predictor. For an effect that "
            'varies with time, write x + tt(x) in coxph, with tt="log".'
        )
    require_columns_in_specials(design)


def require_columns_in_specials(design: Design) -> None:
    for special in filter(design.formula.tree.is_special, design.formula.tree.predictors):
        arguments = special.arguments()
        if not arguments or any(name or not value.name for name, value in arguments):
            raise FormulaError(f"{special.text} must list columns, and nothing else.")


def _checked_times(design: Design, kind: str, times: list[Variable], least: str) -> list[str]:
    def refuse(rows: Any, fault: str, remedy: str) -> None:
        if rows.any():
            found = listing(design.source.index[rows].tolist(), 5)
            raise DataError(f"{fault} in {rows.sum():,} of the rows: {found}. {remedy}")

    columns, texts = [outcome_column(design, time) for time in times], [t.text for t in times]
    for column in columns:
        if column.kind not in ("number", "duration"):
            raise DataError(
                f"The time {column.name!r} is of kind {column.kind}, but must be a number: the "
                "time since the start, as in days."
            )
        if least != "any":
            remedy = "Correct or drop them."
            refuse(column.values < 0, f"The time {column.name!r} is negative", remedy)
    first, last = columns[0].values, columns[-1].values
    if kind == "counting":
        remedy = "R would drop them, with their events. Add a little to the stop, or drop them."
        refuse(last <= first, f"{columns[1].name!r} is not after {columns[0].name!r}", remedy)
    if kind == "interval2":
        refuse(last < first, f"{columns[1].name!r} is before {columns[0].name!r}", "Correct them.")
    if least == "above":
        remedy = "This distribution needs times above zero. Add a little to them, or drop them."
        refuse(last == 0, f"The time {columns[-1].name!r} is zero", remedy)
        if (first == 0).any():  # An interval from zero has no left end on the log scale.
            refuse((first == 0) & np.isnan(last), "The time is censored at zero", "Drop them.")
            return [f"ifelse({times[0].operand} == 0, NA, {texts[0]})", texts[1]]
    return list(texts)


def _events(
    status: Variable, column: Column, levels: list[Any], event: Events | None
) -> tuple[list[Any], list[str]]:
    name = column.name
    if event is not None:
        given = [event] if np.ndim(event) == 0 else list(event)  # type: ignore[arg-type]
        if not given:
            raise InputError("`event` is empty. Name the status that is the event.")
        places = {match_level(each, levels, "event", name) for each in given}  # type: ignore[arg-type]
        return [levels[at] for at in sorted(places)], []
    folded = [label(level).strip().casefold() for level in levels]
    stated = "State it with `event=`."
    if set(folded) <= _YES | _NO:
        events = [level for level, word in zip(levels, folded, strict=True) if word in _YES]
        if not events:
            raise DataError(f"No row has the event: {name!r} is never 1, True or yes.")
        if folded == ["1"]:
            return events, [f"{name!r} is 1 in every row, so none is taken as censored. {stated}"]
        if status.name is not None and _NO_EVENT.search(name.casefold()):
            found = f"{name} = {label(events[0])}"
            return events, [f"The event is {found}, though its name may mean censoring. {stated}"]
        return events, []
    if set(folded) <= {"1", "2"}:
        note = f"The event is {name} = 2, and 1 is censored, as in R. {stated}"
        return [levels[folded.index("2")]], [note]
    raise DataError(
        f"The status {name!r} has the values {listing(map(label, levels))}, which do not say what "
        "the event is. Name it with `event=`; all else is then censored. For competing events, "
        "survfit, survdiff and finegray take `censored=`."
    )


def _competing(
    status: Variable, column: Column, levels: list[Any], event: Any, censored: Label | None
) -> tuple[list[Any], str]:
    name = column.name
    if censored is None and "0" not in map(label, levels):
        raise InputError(f"Name the `censored` value among {listing(map(label, levels))}.")
    if np.ndim(event):
        raise InputError("With competing events, `event` is one value. Merge the others first.")
    censored = 0 if censored is None else censored
    is_zero = column.kind == "number" and censored == 0  # It need not occur.
    first = 0.0 if is_zero else levels[match_level(censored, levels, "censored", name)]
    rest = [level for level in levels if level != first]
    events = rest if event is None else [rest[match_level(event, rest, "event", name)]]
    if len(rest) < 2:
        raise DataError(
            f"{name!r} has no competing event: only {listing(map(label, rest))} is not censored."
        )
    ordered = [first, *events, *(level for level in rest if level not in events)]
    return events, rcode.call("factor", status.text, ordered)
