"""Any result's table, for a paper."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.base.checks import checked
from rparity.errors import InputError
from rparity.fitting.phrases import as_sentence
from rparity.reporting import headings, subgroups
from rparity.reporting.paper.grid import Cell, Grid, Row
from rparity.reporting.paper.table import Digits, ModelTable
from rparity.reporting.presented import require_among, with_index
from rparity.results import description_of
from rparity.results.description import Description
from rparity.results.labels import labelled
from rparity.results.result import Result

_MOST_ROWS = 500
_ESTIMATED = ("conf_low", "estimate", "conf_high")
_SETTINGS = (
    "adjust",
    "test",
    "method",
    "measure",
    "vcov",
    "correction",
    "df_denominator",
    "n_clusters",
)


@checked
def paper_table(
    result: Result | pd.DataFrame,
    columns: Sequence[str] | None = None,
    *,
    labels: Mapping[str, str] | None = None,
    digits: Digits = 2,
    title: str | None = None,
    note: str = "",
) -> ModelTable:
    """Format any table of tests, means or contrasts for a paper.

    It rounds the numbers, gives the columns their usual headings, and states the method in a note.

    Args:
        result: A table of up to 500 rows, or a result, whose main table is used.
        columns: The columns to show, of which the first names the rows. By default all that have a
            value are shown, except that a setting which is the same in every row goes into the
            note, and a table of `subgroups` has each level under its variable.
        labels: A dict from column names, or from cells of text, to the labels to print.
        digits: The number of decimals. A value gets more if it would otherwise read as zero, or as
            equal to one of its confidence limits.
        title: The table's caption.
        note: Text of your own to add to the note under the table.

    Returns:
        A `ModelTable`. It prints itself, and `save()` writes it as Word, LaTeX, Markdown, HTML or
        CSV.

    In R:
        It computes nothing. `knitr::kable` does a similar job.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> rp.paper_table(rp.anova(fit), ["term", "df", "statistic", "p_value"]).to_frame()
                term  df      F       p
        0         wt   1  37.56  < .001
        1         hp   1  12.38    .001
        2  Residuals  29
    """
    given = result._main_table() if isinstance(result, Result) else result
    frame, labels = with_index(given).rename(columns=str), dict(labels or {})
    if not 0 < len(frame) <= _MOST_ROWS or not frame.columns.is_unique:
        raise InputError(f"The table must have 1 to {_MOST_ROWS} rows, and no column twice.")
    texts = [value for value in frame.to_numpy(object).ravel() if isinstance(value, str)]
    require_among([*frame], "not in the table", columns=columns)
    of_the_model = subgroups.columns_named(description_of(given))
    require_among([*frame, *texts, *of_the_model], "not in the table", labels=labels)
    described = description_of(given).with_labels(labels)
    if columns is None and subgroups.is_of_subgroups(frame):
        return ModelTable(_of_subgroups(frame, described, digits, title, note))
    frame.attrs = {"description": described.as_attrs()}
    records = zip(frame.to_dict("records"), labelled(frame).to_dict("records"), strict=True)
    shown = list(columns or frame.dropna(axis=1, how="all").columns)
    constant = [] if columns else [n for n in shown[1:] if _is_setting(frame[n])]
    heads = headings.of_table(shown, described) | labels
    shown = [name for name in shown if name not in constant]
    has_limits = {"conf_low", "conf_high"} <= set(shown)
    if has_limits:
        shown.remove("conf_high")
    is_ratio = "ratio" in described.estimate
    is_share = described.estimate in ("proportion", "mean") and "variable" in frame

    def cell(row: Mapping[Any, Any], in_words: Mapping[Any, Any], name: str) -> Cell:
        decimals = digits
        if has_limits and name in _ESTIMATED:
            figures = [row[n] for n in _ESTIMATED if isinstance(row.get(n), float)]
            if is_share and 0 < row.get("estimate", 0) < 1:  # A prevalence needs two digits.
                decimals = numbers.decimals_to_tell(0, row["estimate"], digits)
            decimals = numbers.decimals_to_differ(figures + [1.0] * is_ratio, decimals)
        if name == "conf_low" and has_limits:
            return Cell(numbers.interval(row[name], row["conf_high"], decimals))
        if isinstance(row[name], str):
            return Cell(labels.get(row[name], in_words[name]), is_words=True)
        return Cell(headings.figure(name, row[name], decimals))

    is_named = isinstance(frame[shown[0]].iloc[0], str)
    cells = [[cell(*record, name) for name in shown] for record in records]
    rows = [Row(own[0].text if is_named else "", own[is_named:]) for own in cells]
    kind = result._heading()[0].partition(": ")[0] if isinstance(result, Result) else ""
    notes = [kind, *_notes(described, has_limits)]
    if {"term", "estimate"} <= {*frame} and not {"contrast", "level", "probe"} & {*frame}:
        notes += [text for subject, text in described.coding_facts() if not subject]
    notes += headings.on_adjustment(frame) * ("adjust" not in shown)
    values = {name: frame[name].iloc[0] for name in constant if name != "adjust"}
    notes += [
        f"{heads[name]}: {labels.get(value) or headings.figure(name, value, digits)}"
        for name, value in values.items()
        if value not in ("none", "estimate", math.inf) and not (value == "ratio" and is_ratio)
        if not (value == "response" and described.back_transformed)
    ]
    sentences = map(as_sentence, filter(None, notes))
    header = [[heads[name] for name in shown[is_named:]]]
    stub = heads[shown[0]] * is_named
    return ModelTable(Grid(title, header, [rows], " ".join([*sentences, note]).strip(), stub))


def _of_subgroups(
    frame: pd.DataFrame, described: Description, digits: int, title: str | None, note: str
) -> Grid:
    def figures(row: Mapping[str, float]) -> list[str]:
        if not row or math.isnan(row["estimate"]):
            return ["not estimable" * bool(row), ""]
        low, estimate, high = (row[name] for name in _ESTIMATED)
        null = [1.0] * described.is_exponentiated
        decimals = numbers.decimals_to_differ([low, estimate, high, *null], digits)
        return [numbers.number(estimate, decimals), numbers.interval(low, high, decimals)]

    rows = [
        Row(
            line.label,
            [*map(Cell, [*line.counts, *figures(line.row), line.p_value])],
            line.is_level,
        )
        for line in subgroups.lines_of(frame, described)
    ]
    heads = headings.of_table([*_ESTIMATED, "p_interaction"], described)
    header = [*subgroups.count_headings(frame, described).values()]
    header += [heads[name] for name in ("estimate", "conf_low", "p_interaction")]
    notes = filter(None, [subgroups.on_the_effect(frame, described), *_notes(described, True)])
    return Grid(
        title, [header], [rows], " ".join([*map(as_sentence, notes), note]).strip(), "Subgroup"
    )


def _is_setting(column: "pd.Series[Any]") -> bool:
    """Whether it says how the table was computed, and says the same in every row."""
    if column.name == "df":
        return bool((column == math.inf).all())
    return column.name in _SETTINGS and column.nunique(dropna=False) == 1


def _notes(described: Description, has_limits: bool) -> list[str]:
    intervals = replace(described, interval="").interval_in_words() + ": {}"
    if described.interval == "prediction":
        intervals = described.interval_in_words()
    facts = {
        "Outcome: {}": described.outcome_in_words(),
        intervals: described.interval * has_limits,
    }
    if (df := described.df_denominator) is not None and math.isfinite(df):
        kind = "Denominator degrees" if described.statistic == "F" else "Degrees"
        facts[kind + " of freedom: {}"] = numbers.count(df)
    stated = (form.format(text) for form, text in facts.items() if text)
    is_said = has_limits and described.method == f"{described.interval} confidence intervals"
    return [described.method * (not is_said), *stated, *described.analysis_in_words()]
