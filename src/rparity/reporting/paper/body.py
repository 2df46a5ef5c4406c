"""The rows of coefficients in a table of models."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rparity.base import numbers
from rparity.reporting.estimates import Estimates, block_label, component_label
from rparity.reporting.paper.grid import Cell, Row, marks

Below = Literal["std_error", "interval", "p_value", "nothing"]

_BLANK = Cell()


class Layout(NamedTuple):
    below: Below
    stars: Sequence[float]
    digits: int = 3
    keep: Sequence[str] | None = None
    omit: Sequence[str] = ()
    group_levels: bool = True
    one_line: bool = False


class Key(NamedTuple):
    """Rows with a `group` stand under it as its levels."""

    component: str
    group: str
    label: str


@dataclass
class Entries:
    """What one column shows. `ranks` has the places that `keep` gives."""

    cells: dict[Key, tuple[Cell, Cell]] = field(default_factory=dict)
    ranks: dict[Key, int] = field(default_factory=dict)
    factors: dict[str, None] = field(default_factory=dict)
    others: dict[str, None] = field(default_factory=dict)
    """The omitted factors, and the other omitted terms."""
    settled: set[str] = field(default_factory=set)
    """The factors whose reference level needs no note."""
    no_ratios: dict[str, None] = field(default_factory=dict)
    """Clauses on the rows that the heading of a column of ratios does not describe."""


def entries_of(model: Estimates, layout: Layout) -> dict[str, Entries]:
    """By quantile or response, or under "" if the model has none."""
    terms, found = model.terms, dict[str, Entries]()
    curves = {at: c for c in model.curves for at in c.rows if c.basis or model.ratios is not None}
    for at, ((row, ratio), is_meaningful) in enumerate(
        zip(model.rows(), model.meaningful(), strict=True)
    ):
        own, name = found.setdefault(block_label(row), Entries()), row["term"]
        component = component_label(row) * (row.get("component") != "count")
        parts = terms.parts(name)
        if (rank := terms.rank(name, layout.keep, layout.omit)) is None:
            label = curves[at].label if at in curves else terms.of_term(name)
            if any(part.variable.levels for part in parts):
                own.factors[component + label] = None
                own.settled.update(p.variable.name for p in parts if len(parts) == 1)
            elif parts:
                own.others[label] = None
            continue
        key = Key(component, "", terms.in_words(name) if layout.group_levels else terms.label(name))
        if (naming := terms.naming(name)) and layout.group_levels:
            key = key._replace(group=naming.heading)
        if at in curves:
            key = key._replace(label=curves[at].label)
            if key not in own.cells:
                test = model.test_of(curves[at])
                own.cells[key] = _of_test(None if test is None else test.iloc[0].to_dict(), layout)
        else:
            if layout.group_levels and len(parts) == 1 and parts[0].variable.levels:
                key = Key(
                    component,
                    terms.of_term(name),
                    terms.given_for(name) or terms.of_level(parts[0]),
                )
                if (reference := terms.reference_of(parts[0].variable)) is not None:
                    own.cells.setdefault(
                        key._replace(label=reference), (Cell("ref.", "", True), _BLANK)
                    )
                    own.ranks[key._replace(label=reference)] = rank
                    own.settled.add(parts[0].variable.name)
            if ratio and model.is_baseline(row):
                own.no_ratios["an intercept is exponentiated too, but is not a ratio"] = None
            elif model.ratios is not None and not ratio:
                kind = naming.heading if naming else component[:-2]
                own.no_ratios[f"{kind.lower()} estimates are not exponentiated"] = None
            while key in own.cells:  # Two terms were given one label.
                key = key._replace(label=f"{key.label} ({name})")
            own.cells[key] = _of_estimate(
                row if is_meaningful else row | {"p_value": math.nan}, layout, ratio is not None
            )
        own.ranks[key] = rank
    for name, (text, p_value) in model.write_up.terms().items():
        own = found.setdefault("", Entries())
        key = Key("", "", terms.given_for(name) or model.description.label(name))
        if (rank := terms.rank(name, layout.keep, layout.omit)) is None:
            own.others[key.label] = None
            continue
        p = math.nan if model.has_failed else p_value
        own.cells[key], own.ranks[key] = (Cell(text, marks(p, layout.stars)), _of_p(p)), rank
    return found or {"": Entries()}


def _of_p(p_value: float) -> Cell:
    return _BLANK if math.isnan(p_value) else Cell(f"(p {numbers.p_relation(p_value)})")


def _of_test(test: Mapping[Any, Any] | None, layout: Layout) -> tuple[Cell, Cell]:
    if test is None:
        return Cell("Yes"), _BLANK
    df = [numbers.count(test[name]) for name in ("df", "df_denominator") if test[name] < math.inf]
    text = f"{'F' if df[1:] else 'χ²'}({', '.join(df)}) = {numbers.number(test['statistic'], 2)}"
    return Cell(text, marks(test["p_value"], layout.stars)), _of_p(test["p_value"])


def _of_estimate(row: Mapping[Any, Any], layout: Layout, is_ratio: bool) -> tuple[Cell, Cell]:
    if math.isnan(row["estimate"]):
        return Cell("not estimable"), _BLANK
    p, error = row.get("p_value", math.nan), row.get("std_error", math.nan)
    low, high = row.get("conf_low", math.nan), row.get("conf_high", math.nan)
    digits = layout.digits
    if error == 0 and math.isnan(p) and low == high:
        return Cell(numbers.number(row["estimate"], digits)), Cell("(—)")
    if layout.below == "interval":
        digits = numbers.decimals_to_differ([low, row["estimate"], high, *[1.0] * is_ratio], digits)
    under = {
        "std_error": _BLANK
        if math.isnan(error)
        else Cell(f"({numbers.number(error, layout.digits)})"),
        "interval": Cell(numbers.interval(low, high, digits)),
        "p_value": _of_p(p),
        "nothing": _BLANK,
    }
    figure = Cell(numbers.number(row["estimate"], digits), marks(p, layout.stars))
    return figure, under[layout.below]


def coefficient_rows(columns: list[Entries], layout: Layout) -> Iterator[Row]:
    ranks = {key: rank for column in columns for key, rank in column.ranks.items()}
    keys = list(dict.fromkeys(key for column in columns for key in column.cells))
    firsts = {(key.component, key.group): at for at, key in reversed(list(enumerate(keys)))}
    places = {k: firsts[k.component, k.group] if k.group else at for at, k in enumerate(keys)}
    heading = None
    for key in sorted(keys, key=lambda key: (key.component, ranks[key], places[key])):
        prefix = key.component
        if key.group and heading != prefix + key.group:
            yield Row(prefix + key.group, [_BLANK] * len(columns))
        heading = prefix + key.group
        upper, lower = zip(*(c.cells.get(key, (_BLANK, _BLANK)) for c in columns), strict=True)
        if layout.one_line and layout.below != "nothing":
            upper = tuple(a._replace(after=b.text) for a, b in zip(upper, lower, strict=True))
            lower = ()
        yield Row(key.label if key.group else prefix + key.label, list(upper), bool(key.group))
        if layout.below != "nothing" and any(cell.text for cell in lower):
            yield Row("", list(lower))


def factor_rows(columns: list[Entries]) -> list[Row]:
    return [
        Row(label, [Cell("Yes" if label in column.factors else "No") for column in columns])
        for label in dict.fromkeys(label for column in columns for label in column.factors)
    ]
