"""Finds which of a reference's tables each part of a candidate stands for."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rparity.errors import InputError, listing, suggestion
from rparity.parity.compare import candidates, libraries, reading
from rparity.parity.compare.candidates import Part, Renaming
from rparity.parity.compare.judging import Settings, judge_part
from rparity.parity.record import recording
from rparity.parity.record.recording import Depth
from rparity.parity.reference import cells
from rparity.parity.reference.cells import Judged
from rparity.parity.reference.contents import Located, Reference, Table
from rparity.results import Result

# In a table of terms these are of each term, as SAS's DF is, and not of the whole fit.
_OF_A_TERM = ("df", "statistic", "p_value")
_OF_THE_NULL_MODEL = ("r_squared", "adj_r_squared", "null_deviance")
# A library's fit gives these whether or not its user wants them, and has no setting for them.
_UNAVOIDABLE = frozenset(
    {"t limits", "AIC without sigma", "AIC without theta", "Another likelihood"}
)


def judge_all(reference: Reference, candidate: Any, settings: Settings) -> list[Judged]:
    if libraries.library_of(candidate):
        return _judge_library(reference, candidate, settings)
    if isinstance(candidate, Mapping) and reading.is_by_table(candidate, reference):
        each = [(value, settings._replace(table=str(name))) for name, value in candidate.items()]
        return [found for pair in each for found in judge_all(reference, *pair)]
    if isinstance(settings.terms, Sequence):
        raise InputError("For a table, `terms` must map the candidate's names to R's.")
    judged: list[Judged] = []
    if isinstance(candidate, Result):
        pending = [_of_result(candidate)]
    else:
        pending = reading.parts_of(candidate, reference, settings.renaming)
        pending.sort(key=lambda part: -len(part.cells))
    while pending:
        part = pending.pop(0)
        step = judged[0].place.step if judged and part.name is None else None
        counts = [candidates.meaning(heading, ["n_obs"]) for heading in part.cells.columns]
        if step is not None and counts == ["n_obs"] and "n_obs" in step.model:
            judged.append(judge_part(_row_count(judged[0].place), part, settings))
            continue
        places = reference._located(part.name or (None if judged else settings.table))
        own = [p for p in places if p.step is step and not candidates.columns_for(part, p.table)[1]]
        stem = Path(candidate).stem if isinstance(candidate, str | Path) else None
        hinted = [p for p in places if stem in (p.name, p.name.rpartition(".")[0])]
        suited, rest = _suited(part, own or hinted or places, places)
        pending += rest
        judged.append(_closest([judge_part(place, kept, settings) for place, kept in suited]))
    return judged


def _of_result(result: Result) -> Part:
    """Another of R's fits stops early too, so its own tolerances count beside the reference's."""
    shown = result._main_table()
    own = recording.capture({"": shown}, Depth(seeds=0))._located()[0].table
    (part,) = candidates.read_frame(shown, Renaming())
    return replace(part, lenient=True, slack=own.tolerance)


def _row_count(beside: Located) -> Located:
    count = pd.DataFrame({"n_obs": [float(beside.step.model["n_obs"])]})
    return beside._replace(table=Table(count, (), "", {"n_obs": np.zeros(1)}, 0.0))


def _suited(
    part: Part, preferred: list[Located], places: list[Located]
) -> tuple[list[tuple[Located, Part]], list[Part]]:
    """The tables that have most of the part's columns, and any that are of the whole fit."""
    if not places:
        raise InputError("The reference holds no table to compare with.")
    for choice in (preferred, places):
        unknown = {place.name: candidates.columns_for(part, place.table)[1] for place in choice}
        if suited := [(place, part) for place in choice if not unknown[place.name]]:
            return suited, []
    nearest = min([*preferred, *places], key=lambda place: len(unknown[place.name]))
    strays = unknown[nearest.name]
    if part.lenient:
        return [(nearest, part)], []
    glance = nearest.step.tables.get("glance", nearest.table)
    of_fit = ["n_obs", *(() if glance is nearest.table else glance.values)]
    apart = [h for h in strays if candidates.meaning(h, of_fit) not in (None, *_OF_A_TERM)]
    notes = tuple(_passed_over(h, part, nearest.table) for h in strays if h not in apart)
    kept = replace(part, cells=part.cells.drop(columns=strays), notes=(*part.notes, *notes))
    rest = replace(part, cells=part.cells[apart].drop_duplicates(), name=None)
    choice = preferred if any(place.name == nearest.name for place in preferred) else places
    is_more = apart and len(apart) < len(part.cells.columns)
    return [(p, kept) for p in choice if unknown[p.name] == strays], [rest] if is_more else []


def _passed_over(heading: str, part: Part, table: Table) -> str:
    if twice := candidates.meaning(heading, table.values.columns):
        return f"{heading!r} is a second column for {twice!r}, and was not compared."
    free = [c for c in table.values if c not in candidates.columns_for(part, table)[0].values()]
    advice = f" `columns` can map it. {suggestion(heading, map(str, free))}" if free else ""
    return f"{heading!r} is not a column of R's table, and was not compared.{advice}"


def _judge_library(reference: Reference, fit: Any, settings: Settings) -> list[Judged]:
    places = reference._located(settings.table)
    features = settings.terms if isinstance(settings.terms, Sequence) else None
    if features is not None and libraries.library_of(fit) != "sklearn":
        raise InputError("For a statsmodels result, `terms` must map its names to R's.")
    renamed = [place._replace(table=_with_our_headings(place.table)) for place in places]
    if of_terms := [place for place in renamed if {"term", "estimate"} <= set(place.table.values)]:
        parts = ((p, libraries.coefficient_part(fit, p.table, features)) for p in of_terms)
        best = _closest([judge_part(place, part, settings) for place, part in parts])
        return [best._replace(tolerated=_UNAVOIDABLE), *_beside(best.place, fit, settings)]
    part = libraries.glance_part(fit)
    of_fits = [place for place in places if "n_obs" in place.table.values]
    if part is None or not of_fits:
        raise InputError(
            f"A {type(fit).__name__} gives coefficients, but the reference has no table of them: "
            f"it has {listing(place.name for place in places)}."
        )
    return [_closest([judge_part(place, part, settings) for place in of_fits])]


def _with_our_headings(table: Table) -> Table:
    """A table from the caller's own R code has R's: Estimate, Std. Error, Pr(>|t|)."""
    found = ((candidates.meaning(ours, table.values), ours) for ours in libraries.OF_TERMS)
    names = {theirs: ours for theirs, ours in found if theirs not in (None, ours)}
    values = table.values.rename(columns=names)
    tolerance, spread = (
        {names.get(name, name): each for name, each in own.items()}
        for own in (table.tolerance, table.spread)
    )
    return replace(table, values=values, tolerance=tolerance, spread=spread)


def _beside(place: Located, fit: Any, settings: Settings) -> list[Judged]:
    """What the fit says of itself is judged too: its rows, its likelihood and so on."""
    found = []
    if (count := libraries.glance_part(fit, ["n_obs"])) and "n_obs" in place.step.model:
        found.append(judge_part(_row_count(place), count, settings))
    glance = place.step.tables.get("glance")
    # Without an intercept, R's null model is zero, and statsmodels' the mean.
    has_intercept = "(Intercept)" in set(place.table.values["term"])
    left_out = ("n_obs", *(() if has_intercept else _OF_THE_NULL_MODEL))
    part = libraries.glance_part(fit, [name for name in libraries.OF_FITS if name not in left_out])
    if part and glance is not None and len(glance.values) == 1:
        name = f"{place.name.rpartition('.')[0]}.glance"
        judged = judge_part(Located(name, glance, place.step), part, settings)
        beside = judged._replace(notes=[], tolerated=_UNAVOIDABLE, is_beside=True)
        found += [beside] if len(beside.cells) else []
    return found


def _closest(options: list[Judged]) -> Judged:
    def unpaired(judged: Judged) -> tuple[bool, int]:
        strays = judged.cells["status"].isin([cells.MISSING, cells.EXTRA])
        return bool(strays.all()), int(strays.sum())

    fewest = min(map(unpaired, options))
    options = [option for option in options if unpaired(option) == fewest]
    best = min(options, key=lambda o: (-o.cells["passed"].sum(), -o.cells["digits"].sum()))
    rivals = [o for o in options if not o.cells["reference"].equals(best.cells["reference"])]
    if rivals:
        fits = f"The candidate fits {listing(o.place.name for o in (best, *rivals))} alike."
        if best.cells["passed"].all():
            if all(rival.cells["passed"].all() for rival in rivals):
                return best
            # A program that gives another table's numbers by mistake must not pass for it.
            raise InputError(f"{fits} It has the first one's numbers. Name one with `table`.")
        best.notes.append(f"{fits} It was compared with the first, the nearest; `table` names one.")
    return best
