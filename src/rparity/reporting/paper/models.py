"""Several models side by side."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import pandas as pd

from rparity.analyses.terms.anova import anova
from rparity.base import numbers
from rparity.base.checks import Proportion, as_list, checked
from rparity.base.glossary import glossary
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.fitting import capabilities as can
from rparity.fitting.phrases import as_sentence, said_of_each
from rparity.fitting.sandwich_options import Cluster, Lag, Vcov
from rparity.reporting import headings
from rparity.reporting.crude import Models, estimates_of, named_models
from rparity.reporting.estimates import Estimates, block_label, options_for
from rparity.reporting.paper import body
from rparity.reporting.paper.body import Below, Entries, Layout
from rparity.reporting.paper.grid import Cell, Grid, Row, marks, marks_in_words
from rparity.reporting.paper.table import Digits, ModelTable
from rparity.reporting.presented import Names, require_among
from rparity.reporting.terms import require_terms

USUAL_STARS = (0.05, 0.01, 0.001)
Stars = bool | Sequence[Proportion]


class _Column(NamedTuple):
    """One model, or one of its quantiles or responses."""

    name: str
    block: str
    model: Estimates
    entries: Entries
    glance: dict[Any, Any]


def star_levels(stars: Stars) -> Sequence[float]:
    return sorted(set(stars)) if hasattr(stars, "__len__") else USUAL_STARS * bool(stars)  # type: ignore[arg-type]


@checked
def model_table(
    fits: Models,
    *,
    keep: Names | None = None,
    omit: Names = (),
    labels: Mapping[str, str] | None = None,
    group_levels: bool = True,
    exponentiate: bool | None = None,
    standardize: bool = False,
    level: Proportion | None = None,
    interval: Literal["wald", "profile"] | None = None,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    data: Frame | None = None,
    options: Mapping[str, Mapping[str, Any]] | Sequence[Mapping[str, Any]] | None = None,
    below: Below | None = None,
    one_line: bool = False,
    stars: Stars = True,
    digits: Digits = 3,
    statistics: Sequence[str] | None = None,
    r_squared_change: bool = False,
    rows: Mapping[str, Sequence[Label | None]] | None = None,
    title: str | None = None,
    note: str = "",
) -> ModelTable:
    """Put the coefficients of one model or several side by side, in a table for a paper.

    Each model has a column, or one for each of its quantiles or outcome categories.

    Args:
        fits: One fit, a list of fits, or a dict from column headings to fits. The result of
            `univariable` counts as one fit.
        keep: The only columns, terms or coefficients to show, in this order.
        omit: Columns, terms or coefficients to leave out. An omitted factor becomes one row of
            "Yes", and the note names the other omitted terms.
        labels: A dict from columns, terms, coefficients or the outcome to the labels to print. By
            default a column has its label from a Stata or SPSS file, or from the table's
            `attrs["labels"]`.
        group_levels: Whether to list a factor's levels under its label, with the reference level.
            False gives a row for each coefficient, under R's name.
        exponentiate: Whether to show ratios, such as odds ratios or hazard ratios. By default they
            are shown where that is usual for the model.
        standardize: Whether to show standardized coefficients, from a fit on z-scores.
        level: The confidence level of the intervals. The default is 0.95.
        interval: The method of the confidence intervals, "wald" or "profile" (profile likelihood),
            for models that offer the choice.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The number of lags for Newey-West or Driscoll-Kraay standard errors. By default R
            chooses it.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        options: Further arguments of each model's `coefficients()`: a dict by the models' names, or
            a list with an entry for each model.
        below: What to show below each estimate. By default it is the standard error, or the
            confidence interval if the table has ratios or profile-likelihood intervals.
        one_line: Whether to put that beside the estimate instead, which halves the table's length.
        stars: The p-values below which a star is added. True means .05, .01 and .001, and False
            gives no stars.
        digits: The number of decimals. A value gets more if it would otherwise read as zero, or as
            equal to one of its confidence limits.
        statistics: The columns of `glance()` to list at the foot of the table.
        r_squared_change: Whether to add each linear model's gain in R² over the one before, with
            the F test of `anova`. Each model must contain the one before, and use the same rows.
        rows: Further rows for the foot, as a dict from a label to a value for each model.
        title: The table's caption.
        note: Text of your own to add to the note under the table.

    Returns:
        A `ModelTable`. It prints itself, and `save()` writes it as Word, LaTeX, Markdown, HTML or
        CSV.

    In R:
        No single call gives it. The numbers are those of each model's `summary()`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fits = {"Crude": rp.lm("mpg ~ wt", cars), "Adjusted": rp.lm("mpg ~ wt + hp", cars)}
        >>> rp.model_table(fits, keep="wt", statistics=["n_obs", "r_squared"]).to_frame()
                   term      Crude   Adjusted
        0                      mpg        mpg
        1            wt  -5.344***  -3.878***
        2                  (0.559)    (0.633)
        3  Observations         32         32
        4            R²      0.753      0.827
    """
    named, labels = named_models(fits), labels or {}
    given = {"level": level, "vcov": vcov, "cluster": cluster, "lag": lag, "data": data}
    given |= {
        "exponentiate": exponentiate,
        "standardize": standardize or None,
        "interval": interval,
    }
    common = {name: value for name, value in given.items() if value is not None}
    own = _by_model(options, list(named))
    models = {
        name: estimates_of(fit, common | own.get(name, {}), labels) for name, fit in named.items()
    }
    known = [
        name for model in models.values() for name in (*model.names(), *model.write_up.terms())
    ]
    keep, omit = None if keep is None else as_list(keep), as_list(omit)
    require_terms(known, keep=keep, omit=omit, labels=labels)
    layout = Layout(
        below or _usual_below(models),
        star_levels(stars),
        digits,
        keep,
        omit,
        group_levels,
        one_line,
    )
    extra = _changes(models, layout) if r_squared_change else {}
    for label, values in (rows or {}).items():
        if len(values) != len(models):
            raise InputError(
                f"The row {label!r} has {len(values)} values for {len(models)} models."
            )
        extra[label] = {
            name: _own_cell(value, digits) for name, value in zip(models, values, strict=True)
        }
    return ModelTable(side_by_side(models, layout, statistics, extra, title, note))


def _by_model(options: Any, names: list[str]) -> dict[str, dict[str, Any]]:
    if options is not None and not isinstance(options, Mapping):
        if len(options) != len(names):
            raise InputError(f"`options` has {len(options)} entries for {len(names)} models.")
        options = dict(zip(names, options, strict=True))
    require_among(names, "no model", options=options)
    return {name: dict(own) for name, own in (options or {}).items()}


def _usual_below(models: Mapping[str, Estimates]) -> Below:
    has_limits = any(
        m.ratios is not None or m.options.get("interval") == "profile" for m in models.values()
    )
    return "interval" if has_limits else "std_error"


def _own_cell(value: Any, digits: int) -> Cell:
    if isinstance(value, float):
        return Cell(numbers.number(value, digits))
    is_count = isinstance(value, int) and not isinstance(value, bool)
    return Cell(str(value)) if is_count else Cell(numbers.cell(value), is_words=True)


def _changes(models: Mapping[str, Estimates], layout: Layout) -> dict[str, dict[str, Cell]]:
    found: dict[str, dict[str, Cell]] = {"ΔR²": {}, "F for ΔR²": {}}
    pairs = list(zip(models.values(), list(models.items())[1:], strict=False))
    for before, (name, model) in pairs:
        shares = [each.glance().get("r_squared") for each in (before, model)]
        if shares[0] is None or shares[1] is None or not model.fit.handle.has(can.LeastSquares):
            raise InputError("`r_squared_change` is for linear models, from the smallest up.")
        gain = shares[1].item() - shares[0].item()
        test = anova(before.fit, model.fit, **options_for(anova, model.options)).iloc[-1]
        if len(model.table) <= len(before.table):
            raise InputError("`r_squared_change` needs the models from the smallest up.")
        found["ΔR²"][name] = Cell(numbers.number(gain, layout.digits))
        stars = marks(math.nan if model.has_failed else test["p_value"], layout.stars)
        found["F for ΔR²"][name] = Cell(numbers.number(test["statistic"], 2), stars)
    if not pairs:
        raise InputError("`r_squared_change` needs two models or more.")
    return found


def side_by_side(
    models: Mapping[str, Estimates],
    layout: Layout | None = None,
    statistics: Sequence[str] | None = None,
    extra: Mapping[str, Mapping[str, Cell]] = {},
    title: str | None = None,
    note: str = "",
) -> Grid:
    layout = layout or Layout(_usual_below(models), USUAL_STARS)
    columns = [column for name, model in models.items() for column in _columns(name, model, layout)]
    entries = [column.entries for column in columns]
    header = [
        [f"{column.name} {column.block}".rstrip() for column in columns],
        [column.model.outcome() for column in columns],
    ]
    header = [line for line in header if any(line)]
    if any(model.ratios is not None for model in models.values()):
        header.append([column.model.ratio_heading() or "b" for column in columns])
    own = [
        Row(label, [cells.get(c.name, Cell()) for c in columns]) for label, cells in extra.items()
    ]
    parts = [
        list(body.coefficient_rows(entries, layout)),
        _own_rows(columns, layout.digits),
        [*body.factor_rows(entries), *_foot(columns, statistics, layout.digits), *own],
    ]
    notes = [*_notes(models, entries, layout), note]
    return Grid(title, header, [part for part in parts if part], " ".join(filter(None, notes)))


def _columns(name: str, model: Estimates, layout: Layout) -> list[_Column]:
    glances = {block_label(row): row for row in model.summaries(model.glance())}
    count = model.description.n_clusters
    clusters = {"n_clusters": count} if count else {}
    return [
        _Column(name, block, model, entries, clusters | (glances.get(block) or glances.get("", {})))
        for block, entries in body.entries_of(model, layout).items()
    ]


def _own_rows(columns: list[_Column], digits: int) -> list[Row]:
    found = [column.model.write_up.rows() for column in columns]
    keys = sorted(dict.fromkeys(key for own in found for key in own), key=lambda key: key[0])
    return [
        Row(key[1], [Cell(headings.figure("", own.get(key), digits)) for own in found])
        for key in keys
    ]


def _foot(columns: list[_Column], statistics: Sequence[str] | None, digits: int) -> list[Row]:
    known = [name for column in columns for name in column.glance]
    if statistics is None:
        places = {name: column.at_foot for name, column in glossary().items() if column.at_foot}
        usual = sorted(places, key=places.__getitem__)
        statistics = [s for s in usual if any(pd.notna(c.glance.get(s)) for c in columns)]
        if all(c.glance.get("n_cases") in (None, c.glance.get("n_obs")) for c in columns):
            statistics = [s for s in statistics if s != "n_cases"]
    require_among(known, "in no model's glance()", statistics=statistics)
    return [
        Row(
            headings.heading(s),
            [Cell(headings.figure(s, c.glance.get(s), digits)) for c in columns],
        )
        for s in statistics
    ]


def _differ_in_rows(models: Mapping[str, Estimates]) -> bool:
    """Positions compare only within one table. A design may have left incomplete rows out."""
    used = {(m.fit.provenance.rows_used, m.fit.provenance.rows_dropped) for m in models.values()}
    sizes = {(n, len(dropped)) for n, dropped in used}
    return len({n for n, _ in used}) > 1 or len(sizes) < len(used)


def _notes(models: Mapping[str, Estimates], entries: list[Entries], layout: Layout) -> list[str]:
    def of_each(clauses: Callable[[Estimates], list[str]]) -> list[str]:
        return said_of_each({name: clauses(model) for name, model in models.items()})

    notes = of_each(lambda m: [m.fit.handle.title])
    if layout.below == "interval":
        notes += of_each(
            lambda m: [f"{m.description.interval_in_words()} in brackets"] * ("conf_low" in m.table)
        )
    elif layout.below == "std_error" and any("std_error" in m.table for m in models.values()):
        logged = any(model.ratios is not None for model in models.values())
        notes.append(f"Standard errors in parentheses{', of the log ratios' * logged}.")
    notes += of_each(lambda m: m.description.analysis_in_words())
    notes += of_each(lambda m: ["numeric variables are standardized"] * (m.symbol == "β"))
    notes += map(as_sentence, dict.fromkeys(text for own in entries for text in own.no_ratios))
    facts = [model.description for model in models.values()]
    settled = {name for own in entries for name in own.settled}
    references = dict.fromkeys(
        f"{described.label(name)} = {level}"
        for described in facts
        for name, level in described.references.items()
        if name not in settled
    )
    notes += [f"Reference levels: {', '.join(references)}."] * bool(references)
    others = list(dict.fromkeys(label for own in entries for label in own.others))
    notes += [f"Fitted but not shown: {numbers.enumerated(others, 30)}."] * bool(others)
    if any(
        "(spline)" in k.label or "(polynomial)" in k.label for own in entries for k in own.cells
    ):
        notes.append("A spline or polynomial is shown by the joint Wald test of its coefficients.")
    notes += of_each(lambda m: [m.wording.reading])
    if _differ_in_rows(models):
        notes.append("The models use different rows, so their measures of fit are not comparable.")
    return [
        *notes,
        marks_in_words(layout.stars) * any("p_value" in m.table for m in models.values()),
    ]
