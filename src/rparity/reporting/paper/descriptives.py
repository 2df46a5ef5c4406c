"""The tables that describe a sample: its groups, and its correlations."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from rparity.analyses.effects.correlation import correlations
from rparity.base import numbers
from rparity.base.checks import as_list, checked
from rparity.data import Column, Frame, Snapshot, Source
from rparity.data.balancing import balancing_of
from rparity.data.roles import ByRole
from rparity.data.snapshot import TIME_UNITS
from rparity.errors import DataError, InputError, by_kind
from rparity.models.survey_design import SurveyDesign, in_words, svydesign
from rparity.reporting.paper.grid import Cell, Grid, Row, marks, marks_in_words
from rparity.reporting.paper.models import Stars, star_levels
from rparity.reporting.paper.table import Digits, ModelTable
from rparity.reporting.presented import Names, require_among
from rparity.results import Computation, description_of, table
from rparity.script import Code, Script, rcode

_MOST_LEVELS = 50
_MOST_GROUPS = 12
_FORMS: dict[str, Callable[[float], str]] = {
    "n_missing": numbers.count,
    "smd": lambda value: numbers.number(round(value, 2), 2),
    "p_value": numbers.p_value,
}
_TESTS = {
    "Welch": "Welch's test for means",
    "Kruskal-Wallis": "the Kruskal-Wallis test for medians",
    "chi-square": "the chi-square test for counts (with Yates's correction in a 2 × 2 table)",
    "Fisher": "Fisher's exact test where an expected count is below 5",
    "simulated Fisher": "Fisher's test from 100,000 simulated tables for large sparse counts",
    "design-based Wald": "a design-based Wald test for means",
    "design-based rank": "a design-based rank test for medians",
    "Rao-Scott": "the Rao-Scott test for percentages",
}


@dataclass(frozen=True, repr=False)
class TableOne(ModelTable):
    """A table that describes a sample, rounded for print."""

    _computation: Computation

    def numbers(self) -> pd.DataFrame:
        """The table's numbers at full precision.

        Returns:
            A DataFrame with a row for each `variable` or `level` in each `group`. Where `group` is
            missing, the row describes all the groups together.
        """
        return table(self._computation.script, self._computation.query, since=None)


def _group_of(row: Mapping[Any, Any]) -> str | None:
    return row["group"] if isinstance(row["group"], str) else None


def _labels(
    source: Source, given: Mapping[str, str] | None, names: Sequence[str]
) -> dict[str, str]:
    require_among(names, "not in the table", labels=given)
    return {name: (given or {}).get(name) or source.labels.get(name, name) for name in names}


def _sample(
    data: Frame | SurveyDesign, weights: str | None
) -> tuple[Source, SurveyDesign | None, list[str]]:
    """The rows, their design if they have one, and the table's notes on it."""
    notes = []
    if not isinstance(data, SurveyDesign):
        source = Source.of(data)
        matching = balancing_of(source, ())
        pairs, weights = matching.get("pairs"), weights or matching.get("weights")
        if not (weights or pairs):
            return source, None, []
        if weights:
            is_kept = ByRole("weights", weights).vector(source, "weights").columns[0].values > 0
            if lost := numbers.counted(n := int((~is_kept).sum()), "row") * bool(n):
                notes.append(f"The weight is zero or missing in {lost}, left out of the table.")
            source = source.part(np.flatnonzero(is_kept))
        data = svydesign(source, ids=pairs, weights=weights)
    elif weights:
        raise InputError("A survey design has its own weights. Leave `weights` out.")
    described = description_of(data)
    notes += [f"The table is {described.subset_in_words()}."] * bool(described.subset)
    notes.append(f"Design: {in_words(data._sampling, described.label)}.")
    if data._is_weighted():
        notes.append("Counts are unweighted; percentages and all other summaries are weighted.")
    return data._source, data, notes


@checked
def table_one(
    data: Frame | SurveyDesign,
    variables: Names,
    by: str | None = None,
    *,
    weights: str | None = None,
    categorical: Names = (),
    skewed: Names = (),
    tests: bool = False,
    smd: bool = True,
    overall: bool = True,
    labels: Mapping[str, str] | None = None,
    digits: Digits = 1,
    title: str | None = None,
) -> TableOne:
    """Describe a sample by group, as in the "Table 1" of a paper.

    Numeric variables get their mean and standard deviation. Categorical variables get counts, and
    percentages of the non-missing values. With weights, a survey design or matched rows, the counts
    are unweighted, all else is weighted, and the tests allow for the design.

    Args:
        data: A pandas, polars or Arrow table, a survey design, or the `matched()` rows of
            `propensity`.
        variables: The columns to describe. Text, Boolean and 0/1 columns are taken as categorical.
        by: The column that defines the groups, of which there may be 12. Rows in which it is
            missing are left out, and counted in the table's note.
        weights: The name of a column of sampling or propensity-score weights. Rows in which it is
            zero or missing are left out.
        categorical: Other numeric columns to treat as categorical.
        skewed: Numeric columns to describe by their median and quartiles.
        tests: Whether to add p-values for the differences between the groups: by Welch's test for
            means, the Kruskal-Wallis test for skewed columns, and the chi-square test for counts,
            or Fisher's exact test where an expected count is below 5. A Fisher test that is too
            large to compute is simulated, with `B = 1e5` after `set.seed(1)`.
        smd: Whether to add the standardized mean difference, averaged over the pairs of groups. It
            compares means even for a skewed column.
        overall: Whether to add a column for all the groups together.
        labels: A dict from names of columns to the labels to print. These override the labels of a
            Stata or SPSS file, and those in the table's `attrs["labels"]`.
        digits: The number of decimals. A small value gets more, as does a column that varies
            little.
        title: The table's caption.

    Returns:
        A `TableOne`. It prints itself, `save()` writes it as Word, LaTeX, Markdown, HTML or CSV,
        and `numbers()` gives it at full precision.

    In R:
        No single call gives it. It uses `mean`, `sd`, `quantile` and `table`, and the tests
        `oneway.test`, `kruskal.test`, `chisq.test` and `fisher.test`. For a design it uses the
        survey package's `svymean`, `svyvar` and `svyquantile`, and its tests `regTermTest`,
        `svyranktest` and `svychisq`.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> rp.table_one(births, ["age", "low"], by="smoke", overall=False).to_frame()
                     term           0           1   SMD
        0                   (n = 115)    (n = 74)
        1  age, mean (SD)  23.4 (5.5)  22.9 (5.0)  0.09
        2  low = 1, n (%)   29 (25.2)   30 (40.5)  0.33
    """
    (source, design, of_rows), names = _sample(data, weights), [*dict.fromkeys(as_list(variables))]
    coded, skewed = as_list(categorical), as_list(skewed)
    if not names or by in names:
        raise InputError("`variables` must name one column or more, other than `by`.")
    if by is None and (tests or not overall):
        raise InputError("`tests` and overall=False need groups in `by`.")
    frame, groups = source.snapshot(names), None if by is None else source.finite_column(by, "by")
    require_among(names, "not in the table", categorical=coded, skewed=skewed)
    for column in frame.columns:
        if column.kind != "number" or (column.is_zero_or_one() and column.name not in skewed):
            coded.append(column.name)
        _check_column(column, column.name in coded, column.name in skewed)
    if groups and not 1 <= (n := groups.n_distinct()) <= _MOST_GROUPS:
        raise DataError(f"{by!r} has {n:,} groups; the limit is {_MOST_GROUPS}.")
    inputs = {"dat": frame} | ({"groups": Snapshot.vector(groups)} if groups else {})
    given = (Code("dat"), Code("groups") if groups else None, list(dict.fromkeys(coded)), skewed)
    computation = Computation(Script(inputs=inputs), rcode.call("describe_groups", *given, tests))
    if design:
        query = rcode.call(
            "describe_survey", Code("design"), *given, tests, is_weighted=design._is_weighted()
        )
        computation = Computation(design._script.then(inputs=inputs), query)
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
    if left_out := (design.glance()["n_obs"][0] if design else len(source)) - found["n_obs"][0]:
        notes.append(f"It is missing in {numbers.counted(left_out, 'row')}, left out of the table.")
    notes += of_rows
    notes += ["Percentages are of the non-missing values."] * bool(coded and "Missing" in own)
    pairs = ", averaged over the pairs of groups" * (found["group"].nunique() > 2)
    notes += [f"SMD: the absolute standardized mean difference{pairs}."] * ("SMD" in own)
    if used := [text for test, text in _TESTS.items() if test in set(found.get("test", ()))]:
        notes.append(f"p: {numbers.enumerated(used)}.")
    notes += (note.text for note in by_kind(found.attrs.get("warnings", ()))[1])
    notes += (f"Caution: {doubt.text}." for doubt in description_of(found).cautions())
    return TableOne(Grid(title, header, [rows], " ".join(notes)), computation)


def _check_column(column: Column, is_coded: bool, is_skewed: bool) -> None:
    if column.kind in TIME_UNITS:
        raise DataError(f"{column.name!r} holds times. Convert it to numbers, such as years.")
    if is_coded and is_skewed:
        raise InputError(f"{column.name!r} is categorical, so it has no median.")
    if is_coded and (n := column.n_distinct()) > _MOST_LEVELS:
        raise DataError(f"{column.name!r} has {n:,} categories; the limit is {_MOST_LEVELS}.")


def _rows(
    part: pd.DataFrame, label: str, is_skewed: bool, groups: list[Any], own: list[str], digits: int
) -> Iterator[Row]:
    records = part.to_dict("records")
    first = records[0]
    is_numeric = not isinstance(first.get("level"), str)
    if digits and is_numeric:
        spread = first["upper_quartile"] - first["lower_quartile"] if is_skewed else first["sd"]
        digits = numbers.decimals_to_tell(0, spread, digits)
    ends = [Cell(_FORMS[name](first[name])) for name in own]

    def cells(level: Any) -> list[Cell]:
        chosen = (row for row in records if level is None or row["level"] == level)
        by_group = {_group_of(row): row for row in chosen}
        found = (by_group[group] for group in groups)
        return [Cell(_summary(row, level is not None, is_skewed, digits)) for row in found]

    if is_numeric:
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
    """Tabulate means, standard deviations and Pearson correlations in APA style.

    Args:
        data: A pandas, polars or Arrow table.
        columns: The numeric or Boolean columns to correlate. By default, every numeric column.
        complete: Whether to use only the rows that are complete in all the columns. By default each
            pair uses its own complete rows.
        stars: The p-values below which a star is added. True means .05, .01 and .001, and False
            gives no stars.
        labels: A dict from names of columns to the labels to print. These override the labels of a
            Stata or SPSS file, and those in the table's `attrs["labels"]`.
        digits: The number of decimals.
        title: The table's caption.

    Returns:
        A `ModelTable`. It prints itself, and `save()` writes it as Word, LaTeX, Markdown, HTML or
        CSV.

    In R:
        `cor.test(x, y)` for each pair, with `mean` and `sd`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.correlation_table(cars, ["mpg", "wt", "hp"]).to_frame()
             term       M     SD        1       2
        0  1. mpg   20.09   6.03        —
        1   2. wt    3.22   0.98  -.87***       —
        2   3. hp  146.69  68.56  -.78***  .66***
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
