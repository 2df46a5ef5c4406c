"""The tables that describe a sample: its groups, and its correlations."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.effects.correlation import correlations
from rparity.base import numbers
from rparity.base.checks import as_list, checked
from rparity.data import Column, Frame, Snapshot, Source
from rparity.errors import DataError, InputError, by_kind
from rparity.reporting.paper.grid import Cell, Grid, Row, marks, marks_in_words
from rparity.reporting.paper.models import Stars, star_levels
from rparity.reporting.paper.table import Digits, ModelTable
from rparity.reporting.presented import Names, require_among
from rparity.results import Computation, table
from rparity.script import Code, Script, rcode

_MOST_LEVELS = 50
_MOST_GROUPS = 12
_TESTS = {
    "Welch": "Welch's test for means",
    "Kruskal-Wallis": "the Kruskal-Wallis test for medians",
    "chi-square": "the chi-square test for counts (with Yates's correction in a 2 × 2 table)",
    "Fisher": "Fisher's exact test where an expected count is below 5",
    "simulated Fisher": "Fisher's test from 100,000 simulated tables for large sparse counts",
}


@dataclass(frozen=True, repr=False)
class TableOne(ModelTable):
    """A description of a sample, rounded for print."""

    _computation: Computation

    def numbers(self) -> pd.DataFrame:
        """The same at full precision. Where `group` is missing, the row is of all the groups."""
        return table(self._computation.script, self._computation.query, since=None)


def _group_of(row: Mapping[Any, Any]) -> str | None:
    return row["group"] if isinstance(row["group"], str) else None


def _n_values(column: Column) -> int:
    return len(np.unique(column.values[~column.missing()]))


def _labels(
    source: Source, given: Mapping[str, str] | None, names: Sequence[str]
) -> dict[str, str]:
    require_among(names, "not in the table", labels=given)
    return {name: (given or {}).get(name) or source.labels.get(name, name) for name in names}


@checked
def table_one(
    data: Frame,
    variables: Names,
    by: str | None = None,
    *,
    categorical: Names = (),
    skewed: Names = (),
    tests: bool = False,
    smd: bool = True,
    overall: bool = True,
    labels: Mapping[str, str] | None = None,
    digits: Digits = 1,
    title: str | None = None,
) -> TableOne:
    """Describe a sample by group: means and SDs, or counts and percentages of the known values.

    Args:
        data: A pandas, polars or Arrow table.
        variables: The columns to describe. Text, Booleans and 0/1 columns are categories.
        by: The column of groups. Rows without one are left out, and counted in the note.
        categorical: Other columns of numbers that are codes.
        skewed: Columns to describe by their median and quartiles.
        tests: Add the p-values of `oneway.test`, `kruskal.test` or `chisq.test`, or of
            `fisher.test` where an expected count is below 5. If that is too large to compute, it is
            simulated, with `B = 1e5` after `set.seed(1)`.
        smd: Add the standardized difference, averaged over the pairs of groups. It is of the means
            for a skewed column too.
        overall: Add a column of all the groups together.
        labels: As in `model_table`, for columns.
        digits: The decimals. A small value gets more, as does a column with a small spread.
        title: The caption.
    """
    source, names = Source.of(data), list(dict.fromkeys(as_list(variables)))
    coded, skewed = as_list(categorical), as_list(skewed)
    if not names or by in names:
        raise InputError("`variables` must name one column or more, other than `by`.")
    if by is None and (tests or not overall):
        raise InputError("`tests` and overall=False need groups in `by`.")
    frame, groups = source.snapshot(names), None if by is None else source.finite_column(by, "by")
    require_among(names, "not in the table", categorical=coded, skewed=skewed)
    for column in frame.columns:
        is_binary = np.isin(column.values[~column.missing()], (0, 1)).all()
        coded += [column.name] * bool(
            column.kind != "number" or (is_binary and column.name not in skewed)
        )
        _check_column(column, column.name in coded, column.name in skewed)
    if groups and not 1 <= _n_values(groups) <= _MOST_GROUPS:
        raise DataError(f"{by!r} has {_n_values(groups):,} groups; the limit is {_MOST_GROUPS}.")
    inputs = {"dat": frame} | ({"groups": Snapshot.vector(groups)} if groups else {})
    given = (Code("dat"), Code("groups") if groups else None, list(dict.fromkeys(coded)), skewed)
    computation = Computation(Script(inputs=inputs), rcode.call("describe_groups", *given, tests))
    found = table(computation.script, computation.query, since=None)
    sizes = {_group_of(row): row["n_obs"] for row in found.to_dict("records")}
    sizes = {group: n for group, n in sizes.items() if overall or isinstance(group, str)}
    named = _labels(source, labels, [*names, *([by] if by else [])])
    own = {"Missing": "n_missing"} if found["n_missing"].any() else {}
    own |= {"SMD": "smd"} if smd and "smd" in found else {}
    own |= {"p": "p_value"} if "p_value" in found else {}
    header = [
        [*(group if isinstance(group, str) else "All" for group in sizes), *own],
        [*(f"(n = {n:,})" for n in sizes.values()), *[""] * len(own)],
    ]
    rows = [
        row
        for name, part in found.groupby("variable", sort=False)
        for row in _rows(
            part, named[str(name)], name in skewed, list(sizes), list(own.values()), digits
        )
    ]
    notes = [f"Groups are defined by {named[by]}."] if by else []
    if left_out := int(groups.missing().sum()) if groups else 0:
        notes.append(f"It is missing in {numbers.counted(left_out, 'row')}, left out of the table.")
    notes += ["Percentages are of the known values."] * bool(coded and "Missing" in own)
    pairs = ", averaged over the pairs of groups" * (found["group"].nunique() > 2)
    notes += [f"SMD: the absolute standardized difference{pairs}."] * ("SMD" in own)
    if used := [text for test, text in _TESTS.items() if test in set(found.get("test", ()))]:
        notes.append(f"p: {numbers.enumerated(used)}.")
    notes += (note.text for note in by_kind(found.attrs.get("warnings", ()))[1])
    return TableOne(Grid(title, header, [rows], " ".join(notes)), computation)


def _check_column(column: Column, is_coded: bool, is_skewed: bool) -> None:
    if column.kind in ("date", "datetime", "duration"):
        raise DataError(f"{column.name!r} holds times. Convert it to numbers, such as years.")
    if is_coded and is_skewed:
        raise InputError(f"{column.name!r} is of categories, which have no median.")
    if is_coded and _n_values(column) > _MOST_LEVELS:
        raise DataError(
            f"{column.name!r} has {_n_values(column):,} categories; the limit is {_MOST_LEVELS}."
        )


def _rows(
    part: pd.DataFrame, label: str, is_skewed: bool, groups: list[Any], own: list[str], digits: int
) -> Iterator[Row]:
    records = part.to_dict("records")
    first = records[0]
    spelled = {
        "n_missing": lambda: numbers.count(first["n_missing"]),
        "smd": lambda: (
            "" if math.isnan(first["smd"]) else numbers.number(round(first["smd"], 2), 2)
        ),
        "p_value": lambda: numbers.p_value(first["p_value"]),
    }
    if digits and not isinstance(first.get("level"), str):
        spread = first["upper_quartile"] - first["lower_quartile"] if is_skewed else first["sd"]
        digits = numbers.decimals_to_tell(0, spread, digits)
    ends = [Cell(spelled[name]()) for name in own]

    def cells(level: Any) -> list[Cell]:
        chosen = (row for row in records if level is None or row["level"] == level)
        by_group = {_group_of(row): row for row in chosen}
        found = (by_group[group] for group in groups)
        return [Cell(_summary(row, level is not None, is_skewed, digits)) for row in found]

    if not isinstance(first.get("level"), str):
        yield Row(f"{label}, {'median [IQR]' if is_skewed else 'mean (SD)'}", cells(None) + ends)
        return
    levels = list(dict.fromkeys(part["level"]))
    if levels in (["0", "1"], ["FALSE", "TRUE"]):
        yield Row(f"{label}{' = 1' * (levels[1] == '1')}, n (%)", cells(levels[1]) + ends)
        return
    yield Row(f"{label}, n (%)", [Cell()] * len(groups) + ends)
    yield from (Row(level, cells(level) + [Cell()] * len(ends), True) for level in levels)


def _summary(row: Mapping[Any, Any], is_level: bool, is_skewed: bool, digits: int) -> str:
    if row["n_missing"] == row["n_obs"]:
        return "—"
    if is_level:
        percentage = 100 * row["share"]
        decimals = numbers.decimals_within_band(percentage, (0, 100), digits)
        return f"{row['n']:,.0f} ({percentage:.{max(digits, decimals)}f})"

    def figure(name: str) -> str:
        return numbers.number(row[name], digits, 2 if digits else 1) or "—"

    if is_skewed:
        return f"{figure('median')} [{figure('lower_quartile')}, {figure('upper_quartile')}]"
    return f"{figure('mean')} ({figure('sd')})"


@checked
def correlation_table(
    data: Frame,
    columns: Sequence[str] | None = None,
    *,
    complete: bool = False,
    stars: Stars = True,
    labels: Mapping[str, str] | None = None,
    digits: Digits = 2,
    title: str | None = None,
) -> ModelTable:
    """Means, SDs and the lower triangle of `correlations`, as APA style has them.

    Args:
        data: A pandas, polars or Arrow table.
        columns: Numeric or Boolean columns; by default every numeric one.
        complete: Use the rows that are complete in all of them, and not each pair's own.
        stars: As in `model_table`.
        labels: As in `model_table`, for columns.
        digits: The decimals.
        title: The caption.
    """
    source, levels = Source.of(data), star_levels(stars)
    pairs = correlations(source, columns, complete=complete).to_dict("records")
    names = list(
        dict.fromkeys(name for pair in pairs for name in (pair["variable"], pair["other"]))
    )
    given = source.snapshot(names)
    query = f"column_summaries_of({'na.omit(dat)' if complete else 'dat'})"
    summaries = Computation(Script(inputs={"dat": given}), query).value()
    cells = {
        (pair["other"], pair["variable"]): Cell(
            numbers.share(round(pair["estimate"], digits), digits), marks(pair["p_value"], levels)
        )
        for pair in pairs
    }
    rows = [
        Row(
            f"{at + 1}. {label}",
            [Cell(numbers.number(summaries[measure][at], digits, 2)) for measure in ("mean", "sd")]
            + [cells.get((name, other), Cell("—" * (other == name))) for other in names[:-1]],
        )
        for at, (name, label) in enumerate(_labels(source, labels, names).items())
    ]
    sizes = " to ".join(f"{n:,}" for n in sorted({f(p["n"] for p in pairs) for f in (min, max)}))
    note = f"Pearson's correlations. N = {sizes}. {marks_in_words(levels)}".strip()
    return ModelTable(Grid(title, [["M", "SD", *map(str, range(1, len(names)))]], [rows], note))
