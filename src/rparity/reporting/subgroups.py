"""A table of subgroups as journals print it, for its paper table, its plot and its sentences."""

import re
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

import pandas as pd
from markupsafe import Markup

from rparity.base import numbers
from rparity.fitting.phrases import as_sentence, estimate, is_known, p_text
from rparity.fitting.wording import Row
from rparity.many.subgroups import OVERALL
from rparity.reporting import sentences as say
from rparity.results import Description
from rparity.results.labels import labelled_term

_BOOLEANS = {"FALSE": "No", "TRUE": "Yes"}


class Line(NamedTuple):
    """A variable has its `p_value`, and under it each level has its `counts` and its `row`."""

    label: str
    is_level: bool
    counts: list[str]
    row: Row
    p_value: str = ""


def is_of_subgroups(table: pd.DataFrame) -> bool:
    needed = {"variable", "level", "n_obs", "term", "estimate", "conf_low", "p_interaction"}
    return needed <= {*table} and len(table) > 0


def columns_named(described: Description) -> list[str]:
    """Those of the model, which `labels` may name beside what the table's cells do."""
    in_formula = re.findall(r"(?<=`)[^`]+(?=`)|[\w.]+", described.formula)
    return [*in_formula, *described.labels, described.weights]


def count_headings(table: pd.DataFrame, described: Description) -> dict[str, str]:
    size = "Intervals" if described.row_is == "interval" else "N"
    headings = {"n_cases" if "n_cases" in table else "n_obs": size, "n_events": "Events"}
    return {name: heading for name, heading in headings.items() if name in table}


def effect_of(row: Row, described: Description) -> str:
    """As "Treatment = B against A", with any equation or class of the outcome."""
    term = row["term"]
    words = "each unit of " * (not described.codings) + labelled_term(term, described)
    for name, reference in described.references.items():
        for spelled in (each for each in (name, f"`{name}`") if term.startswith(each)):
            level = term.removeprefix(spelled) or f"{float(reference) + 1:g}"
            words = f"{described.label(name)} = {level} against {reference}"
    if "response" in row:
        words += f", for {row['response']} against {described.references.get(described.outcome)}"
    is_apart = row.get("component") in ("count", "zero")
    return words + (f", in the {row['component']} equation" if is_apart else "")


def effects_of(table: pd.DataFrame, described: Description) -> list[str]:
    return list(dict.fromkeys(effect_of(row, described) for row in table.to_dict("records")))


def on_the_effect(table: pd.DataFrame, described: Description) -> str:
    """A clause that names the effect, if every row has the same."""
    first, *others = effects_of(table, described)
    return "" if others else f"each {described.estimate} is for {first}"


def lines_of(table: pd.DataFrame, described: Description) -> Iterator[Line]:
    is_several, counts = len(effects_of(table, described)) > 1, count_headings(table, described)
    for variable, group in groupby(table.to_dict("records"), lambda row: row["variable"]):
        rows, is_level = list(group), variable != OVERALL
        if is_level:
            p_value = numbers.p_value(rows[0]["p_interaction"]) or "no test"
            yield Line(described.label(variable), False, [""] * len(counts), {}, p_value)
        for row in rows:
            level = _BOOLEANS.get(row["level"], row["level"])
            label = described.labels.get(row["level"], level) if is_level else "Overall"
            label += f": {effect_of(row, described)}" * is_several
            yield Line(label, is_level, [numbers.count(row[name]) for name in counts], row)


def sentences_on(table: pd.DataFrame, described: Description) -> Iterator[str]:
    yield from say.on_the_setting(described)
    yield from map(as_sentence, filter(None, [described.method, on_the_effect(table, described)]))
    lines = (line for line in lines_of(table, described) if line.row)
    for variable, group in groupby(lines, lambda line: line.row["variable"]):
        parts = []
        for line in group:
            figures = Markup("no estimate")
            if is_known(line.row, "estimate"):
                figures = estimate(described.estimate, line.row, described.level)
            start = "{}, " if variable == OVERALL else "for {}, "
            parts.append(Markup(start).format(line.label) + figures)
        text = Markup("; ").join(parts)
        if variable != OVERALL:
            text = Markup("By {}: {}").format(described.label(variable), text)
        if is_known(line.row, "p_interaction"):
            text += "; for the interaction, " + p_text(line.row["p_interaction"])
        elif variable != OVERALL:
            text += "; the interaction could not be tested"
        yield text + "."
