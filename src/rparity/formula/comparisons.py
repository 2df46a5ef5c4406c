"""Comparisons, held to the types of their columns.

R compares anything with anything: it turns numbers into text, counts times in a unit of its own
choice, and repeats a short vector along the rows.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NoReturn

import numpy as np
import pandas as pd

from rparity.data import Column, Source, label
from rparity.errors import DataError, FormulaError, InputError, suggestion
from rparity.formula import operands, syntax
from rparity.formula.operands import CONVERSIONS, MOMENTS, Operand, Value
from rparity.formula.tree import Variable
from rparity.script import rcode

EQUALITIES = ("==", "!=", "%in%")
COMPARISONS = (*EQUALITIES, "<", "<=", ">", ">=")
_ROW_BY_ROW = frozenset({"+", "-", "*", "/", "^", "%%", "%/%", "&", "|", "pmin", "pmax", "ifelse"})
_LABELLED = ("text", "factor", "ordered")
_DAY = r"\d{4}([-/])\d\d?\1\d\d?"
_AS_R_READS_IT = re.compile(rf"{_DAY}( \d\d?:\d\d(:\d\d(\.\d+)?)?)?")
_TIME = re.compile(rf"{_DAY}([ T]\d\d?:\d\d(:\d\d(\.\d+)?)? ?(Z|UTC|[-+]\d\d(:?\d\d)?)?)?")
_DURATION = re.compile(r"-?(\d+(\.\d+)? ?[a-z]+ ?)+")
_IN_WORDS = {
    "number": "numbers",
    "logical": "Booleans",
    "text": "text",
    "factor": "labels",
    "ordered": "ordered labels",
    "date": "dates",
    "datetime": "times",
    "duration": "durations",
    "days": "durations",
}


def check_terms(variables: Sequence[Variable], source: Source) -> list[str]:
    """The warnings for a formula's variables. Their text is their name, so none is rewritten."""
    notes = []
    for variable in variables:
        if variable.calls.intersection((*COMPARISONS, "c", ":", "-")):
            said = f"The term {variable.text}"
            if any(variable.text in saved for saved in source.as_saved.texts):
                notes += as_r_reads(variable, source, said)
            else:
                notes += Checker(variable, source, said).check()
    return list(dict.fromkeys(notes))


def as_r_reads(saved: Variable, source: Source, said: str) -> list[str]:
    """The warnings of a fit saved before comparisons were checked. A refusal is only a warning."""
    try:
        notes = Checker(saved, source, said).check()
    except InputError as refusal:
        notes = [
            f"{refusal} This fit was saved before that was checked, and keeps R's reading, which "
            "may not be what was meant."
        ]
    has_time = any(node.kind == "string" and _TIME.fullmatch(node.value) for node in saved.nodes)
    if has_time and any(name in source and source.is_zoned(name) for name in saved.symbols):
        notes.append(
            f"{said} has a time that is read in UTC, as it was when this fit was saved. A new fit "
            "reads it in its column's time zone."
        )
    return notes


@dataclass
class Checker:
    """`said` names the expression in messages. Once checked, `rewritten` says what was meant."""

    expression: Variable
    source: Source
    said: str
    may_rewrite: bool = False
    refuses_absent: bool = False

    def __post_init__(self) -> None:
        self.nodes, self.rewritten = self.expression.nodes, list(self.expression.nodes)
        self.warnings: list[str] = []

    def check(self) -> list[str]:
        """Returns the warnings."""
        compared = {
            inner
            for at, node in enumerate(self.nodes)
            if node.kind == "call" and node.value in COMPARISONS
            for inner in range(at, syntax.subtree_end(self.nodes, at))
        }
        stack: list[Operand] = []
        for at, node in reversed(list(enumerate(self.nodes))):
            parts = [stack.pop() for _ in range(node.n_children)]
            if node.kind != "call":
                stack.append(operands.leaf(node, at, self.source))
                continue
            self.check_call(node.value, parts)
            if at in compared:
                self.check_units(node.value, parts)
            elif len(parts) == 1 and (node.value in CONVERSIONS or (node.value, at) == ("I", 0)):
                self.mind_the_unit(parts[0])
            stack.append(operands.result(node.value, at, parts))
        return self.warnings[::-1]

    def text(self, operand: Operand) -> str:
        head, *rest = self.nodes[operand.at : syntax.subtree_end(self.nodes, operand.at)]
        return syntax.render([head._replace(argument=""), *rest])

    def refuse(self, problem: str) -> NoReturn:
        raise DataError(f"{self.said} {problem}")

    def check_call(self, function: str, parts: list[Operand]) -> None:
        sizes: list[str] = [part.size for part in parts]
        if function == "%in%" and sizes[1:] == ["rows"] and sizes[0] != "rows":
            raise FormulaError(
                f"{self.said} has %in% the wrong way round. Write "
                f"{self.text(parts[1])} %in% {self.text(parts[0])}."
            )
        is_recycled = {"rows", "several"}.issubset(sizes) and function != "%in%"
        if is_recycled and (function in COMPARISONS or function in _ROW_BY_ROW):
            several, rows = (self.text(parts[sizes.index(size)]) for size in ("several", "rows"))
            advice = {
                "==": f"Write %in%, as in {rows} %in% {several}.",
                "!=": f"Write %in%, as in !({rows} %in% {several}).",
            }
            raise FormulaError(
                f"{self.said} has {function} with the several values {several}, which R would "
                f"repeat along the rows. {advice.get(function, 'Give one value.')}"
            )
        lone = [part for part in parts if part.values and part.type in ("number", "text")]
        if function in ("&", "|") and lone:
            raise FormulaError(
                f"{self.said} has the value {self.text(lone[0])} by itself beside {function}. "
                "Write a whole comparison on each side, or x %in% c(1, 2)."
            )
        if function in COMPARISONS and len(parts) == 2:
            self.compare(function, *parts)

    def check_units(self, function: str, parts: list[Operand]) -> None:
        """For a call within a comparison, whose result no coefficient will show."""
        types = [part.type for part in parts]
        if function in CONVERSIONS and len(parts) == 1:
            only, column = self.text(parts[0]), parts[0].column
            if types == ["duration"]:
                self.refuse(f"leaves the unit of {only} to R. {_in_days(only)}")
            if types[0] in ("factor", "ordered") and column and _has_other_numbers(column):
                self.refuse(
                    f"would number the levels of {only} 1, 2, 3, in place of the numbers that "
                    f"their labels show. Write as.numeric(as.character({only}))."
                )
        if function == "ifelse" and {*MOMENTS, "duration"}.intersection(types[1:]):
            self.refuse(
                "has ifelse() of times, which R turns into bare numbers. Compare within it, as in "
                "ifelse(b, start > '2020-02-01', end > '2020-02-01')."
            )
        if function not in ("+", "-") or len(parts) != 2:
            return
        if set(types).issubset(MOMENTS):
            self.require_one_clock(*parts)
        elif "number" in types and {"datetime", "duration"}.intersection(types):
            number = self.text(parts[types.index("number")])
            self.refuse(
                f"moves a time by {number}, which has no unit. Compare a difference instead, as "
                "in as.numeric(end - start, units = 'days') > 30."
            )

    def mind_the_unit(self, operand: Operand) -> None:
        if operand.type == "duration" and operand.column is None:
            self.warnings.append(
                f"{self.said} is in seconds, minutes, hours or days, whichever R chooses for the "
                f"rows at hand, so new rows may get another unit. {_in_days(self.text(operand))}"
            )

    def compare(self, operator: str, left: Operand, right: Operand) -> None:
        for side, other in ((left, right), (right, left)):
            if side.type == "missing" and operator != "%in%":
                name = self.text(other)
                raise FormulaError(f"{self.said} compares {name} with NA. Write is.na({name}).")
            if operator not in EQUALITIES and side.type in ("text", "factor") and not side.values:
                self.refuse(
                    f"ranks {self.text(side)}, whose values are labels with no order. Convert "
                    "them to numbers or times, or make them `ordered`."
                )
        if left.values and not right.values:
            left, right, operator = right, left, operator.translate(str.maketrans("<>", "><"))
        if left.type == "unknown":
            return
        for value in right.values:
            if value.type != "missing":
                self.compare_with_value(operator, left, value)
        if not right.values and right.type != "unknown":
            self.compare_computed(left, right)

    def compare_computed(self, left: Operand, right: Operand) -> None:
        types = {left.type, right.type}
        if types.issubset(MOMENTS):
            self.require_one_clock(left, right)
        elif types.issubset(_LABELLED) or types.issubset(("number", "logical", "days")):
            return
        elif types == {"duration", "number"}:
            duration = self.text(left if left.type == "duration" else right)
            self.refuse(f"compares the duration {duration} with a number. {_in_days(duration)}")
        elif not types.issubset(("duration", "days")):
            dated = types.intersection(MOMENTS) and "number" in types
            self.refuse(
                f"compares {self.described(left)} with {self.described(right)}. "
                + (_HOW_TO_DATE if dated else "Convert one of them to the other's type.")
            )

    def described(self, operand: Operand) -> str:
        return f"{self.text(operand)} ({_IN_WORDS[operand.type]})"

    def require_one_clock(self, left: Operand, right: Operand) -> None:
        if left.type != right.type:
            self.refuse(
                f"sets {self.described(left)} against {self.described(right)}, which R counts in "
                "different units. Give both one type, with pd.to_datetime() or .dt.date."
            )
        zones = {self.source.is_zoned(side.column.name) for side in (left, right) if side.column}
        if len(zones) > 1:
            self.refuse(
                f"sets {self.text(left)} against {self.text(right)}, of which only one has a time "
                "zone. Give each its zone with .dt.tz_localize()."
            )

    def compare_with_value(self, operator: str, side: Operand, value: Value) -> None:
        name, spelling, is_text = self.text(side), value.spelling, value.type == "text"
        shown = repr(spelling) if is_text else spelling
        if side.type in _LABELLED:
            if side.column is not None and side.column.coded:
                self.require_label(operator, side.column, value)
        elif side.type in MOMENTS:
            self.read_moment(operator, side, value)
        elif side.type in ("duration", "days"):
            self.read_duration(side, value)
        elif side.type == "logical":
            if spelling not in ("TRUE", "FALSE") and (is_text or not 0 <= float(spelling) <= 1):
                self.refuse(f"compares the Booleans {name} with {shown}. Write TRUE or FALSE.")
        elif is_text and not (operator in EQUALITIES and _spells_a_number(spelling)):
            self.refuse(
                f"compares the numbers {name} with text, {shown}, which R would do letter by "
                "letter. Write a number, without quotes."
            )
        elif side.column is not None and value.type != "logical":
            self.match_precision(operator, side.column, value)

    def match_precision(self, operator: str, column: Column, value: Value) -> None:
        """A float32 holds 1.1 as 1.10000002, which R finds greater than the 1.1 that is written."""
        dtype = self.source.series(column.name).dtype
        dtype, written = getattr(dtype, "numpy_dtype", dtype), _number(value.spelling)
        if written is None or dtype not in (np.float16, np.float32):
            return
        with np.errstate(over="ignore"):
            held = float(np.array(written, dtype))
        unaffected = ("<", ">=") if held > written else (">", "<=")
        if held == written or operator in unaffected or held not in column.values:
            return
        if not self.may_rewrite:
            self.refuse(
                f"compares {column.name!r} with {value.spelling}, which that {dtype} column holds "
                f"as {held!r}. Compute the comparison as a column beforehand."
            )
        # A minus sign before a number is a node of its own, and stays.
        self.rewrite(
            value, rcode.literal(abs(held) if value.type == "number" else held), is_needed=True
        )

    def require_label(self, operator: str, column: Column, value: Value) -> None:
        if value.spelling in column.labels:
            return
        meant = [text for text in column.labels if _folded(text) == _folded(value.spelling)]
        shown = repr(value.spelling) if value.type == "text" else value.spelling
        problem = f"compares {column.name!r} with {shown}, which is not one of its levels."
        if meant:
            self.refuse(f"{problem} Write {meant[0]!r}, in quotes.")
        is_of_other_type = value.type != "text" and all(_number(t) is None for t in column.labels)
        if operator not in EQUALITIES or is_of_other_type or self.refuses_absent:
            self.refuse(f"{problem} {suggestion(value.spelling, column.used_labels())}")
        # A warning is saved with the fit, so it names no other label.
        self.warnings.append(f"{self.said} {problem} No row matches it, so check its spelling.")

    def read_moment(self, operator: str, side: Operand, value: Value) -> None:
        name, spelling = self.text(side), value.spelling
        moment = None
        if value.type == "text" and _TIME.fullmatch(spelling):
            with suppress(ValueError):
                moment = pd.Timestamp(spelling)
        if moment is None:
            self.refuse(f"compares {self.described(side)} with {spelling!r}. {_HOW_TO_DATE}")
        is_day = ":" not in spelling
        zone = self.source.zone(side.column.name) if side.column else None
        if side.type == "date" and not is_day:
            self.refuse(f"compares the dates {name} with a time of day. Write the date alone.")
        if moment.tz is not None and zone is None:
            self.refuse(f"gives {spelling!r} a time zone, which {name} does not have. Drop it.")
        if moment.tz is None and zone is not None:
            local = moment.tz_localize(zone, ambiguous="NaT", nonexistent="NaT")
            if not isinstance(local, pd.Timestamp):
                self.refuse(
                    f"has {spelling!r}, which the clocks of {zone} skip or repeat. Add its offset "
                    "from UTC, as in '2020-10-25 02:30+01:00'."
                )
            moment = local
        seconds = moment.timestamp()
        if side.type == "date":
            is_missed = operator == "%in%" and spelling != str(moment.date())
            self.rewrite(value, rcode.call(".Date", seconds / 86_400), is_needed=is_missed)
            return
        if is_day and side.column is not None:
            self.mind_the_rest_of_the_day(operator, side.column, spelling, seconds)
        is_misread = operator == "%in%" or not _AS_R_READS_IT.fullmatch(spelling)
        is_needed = is_misread or bool(moment.utcoffset())
        self.rewrite(value, rcode.call(".POSIXct", seconds, "UTC"), is_needed=is_needed)

    def mind_the_rest_of_the_day(
        self, operator: str, column: Column, day: str, midnight: float
    ) -> None:
        later = (column.values > midnight) & (column.values < midnight + 86_400)
        if operator in ("<", ">=") or not later.any():
            return
        after = (pd.Timestamp(day) + pd.Timedelta(days=1)).date()
        name = rcode.name(column.name)
        whole_day = {"<=": f"{name} < '{after}'", ">": f"{name} >= '{after}'"}
        way = whole_day.get(operator, f"{name} >= '{day}' & {name} < '{after}'")
        problem = (
            f"has {day!r}, which is that day's midnight, but {column.name!r} has times later on "
            f"that day. For the whole day write {way}; for midnight write '{day} 00:00'."
        )
        if operator in EQUALITIES:
            self.refuse(problem)
        self.warnings.append(f"{self.said} {problem}")

    def read_duration(self, side: Operand, value: Value) -> None:
        name = self.text(side)
        if value.type != "text" and (side.type == "days" or value.spelling == "0"):
            return
        length = None
        if value.type == "text" and _DURATION.fullmatch(value.spelling) and self.may_rewrite:
            with suppress(ValueError):
                length = pd.Timedelta(value.spelling)
        if length is None:
            self.refuse(
                f"compares the duration {name} with {value.spelling!r}, in no unit that R would "
                f"know. {_in_days(name)}" + " Or give the unit, as in '5 days'." * self.may_rewrite
            )
        self.rewrite(value, rcode.call(".difftime", length.total_seconds(), "secs"), is_needed=True)

    def rewrite(self, value: Value, meant: rcode.Code, *, is_needed: bool) -> None:
        if is_needed and not self.may_rewrite:
            self.refuse(
                f"has {value.spelling!r}, which R would take for another time than is meant. "
                "Compute the comparison as a column beforehand."
            )
        self.rewritten[value.at] = self.nodes[value.at]._replace(kind="constant", value=meant)


_HOW_TO_DATE = "Write a date in quotes, year first, as in '2020-02-01' or '2020-02-01 14:30'."


def _in_days(duration: str) -> str:
    return f"Write as.numeric({duration}, units = 'days'), or 'hours', 'mins' or 'secs'."


def _number(text: str) -> float | None:
    try:
        return float(text)
    except ValueError:
        return None


def _folded(text: str) -> str | float:
    """The same for two spellings of one label: 'Yes ' and 'yes', or '007' and 7."""
    number = _number(text)
    return text.strip().casefold() if number is None else number


def _spells_a_number(text: str) -> bool:
    """Whether R writes that number so. It writes 100000 as 1e+05."""
    number = _number(text)
    return (
        number is not None and label(number) == text and (not number or 1e-3 <= abs(number) < 1e5)
    )


def _has_other_numbers(column: Column) -> bool:
    numbers = list(map(_number, column.labels))
    return None not in numbers and not np.array_equal(numbers, np.arange(len(numbers)) + 1)  # type: ignore[arg-type]
