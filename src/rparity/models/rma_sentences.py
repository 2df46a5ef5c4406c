"""Heterogeneity and the follow-up tables of a meta-analysis, in words."""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd
from markupsafe import Markup

from rparity.base import numbers
from rparity.fitting.phrases import equation, is_known, outcome_of_test
from rparity.fitting.wording import Row
from rparity.models.escalc import MEASURES
from rparity.results import Description, description_of

SYMBOLS = {"tau_squared": "τ²", "tau": "τ", "i_squared": "I² (%)", "h_squared": "H²"}
_BETWEEN = ("between_q", "between_df", "between_p_value")
_MEANINGS = {
    "tau_squared": "the variance of the true effects",
    "tau": "the standard deviation of the true effects",
    "i_squared": "the share of the variance that is heterogeneity",
    "h_squared": "the ratio of the total variance to the sampling variance",
    "correlation": "the association of the true effects",
}


def is_of_one_group(name: str) -> bool:
    """Nobody tests such a measure against zero, which as a logit is a proportion of 1/2."""
    measures = (MEASURES[key] for key in ("PR", "PLO", "PLN", "IR", "IRLN", "MN"))
    return any(name in (each.label, each.natural or each.label) for each in measures)


def variance_in_figures(value: float, *scales: float) -> str:
    """At the boundary the search stops near zero, at a value whose own digits mean nothing."""
    is_negligible = any(value < 1e-3 * scale for scale in scales)
    return numbers.number(round(value, 2) if is_negligible else value, 2, 2)


def cochran(row: Row, names: Iterable[str] = ("q", "q_df", "q_p_value")) -> Markup:
    statistic, df, p_value = (row[name] for name in names)
    return outcome_of_test("Q", {"statistic": statistic, "p_value": p_value}, df)


def between_subgroups(row: Row) -> Markup:
    return cochran(row, _BETWEEN)


def component(row: Row, described: Description) -> str:
    """The name of a row of `heterogeneity()`."""
    own = [described.label(row[key]) for key in ("group", "term") if isinstance(row.get(key), str)]
    return SYMBOLS.get(row["measure"], "correlation") + f" ({': '.join(own)})" * bool(own)


def on_a_component(row: Row, described: Description, typical: float = 0) -> Markup:
    """`typical` is a typical sampling variance."""
    low, high = row.get("conf_low", float("nan")), row.get("conf_high", float("nan"))
    name, value = component(row, described), row["estimate"]
    limits = numbers.interval(low, high, numbers.decimals_of_interval(low, high))
    if row["measure"] == "i_squared":
        name, text, limits = "I²", f"{value:.0f}%", limits and f"[{low:.0f}%, {high:.0f}%]"
    elif row["measure"] == "tau_squared":
        text = variance_in_figures(value, typical, high)
    else:
        text = numbers.number(value, 2)
    interval = f", {numbers.percent(described.level or 0.95)} CI {numbers.with_minus(limits)}"
    return equation(name, text) + interval * bool(limits)


def on_a_table(
    table: pd.DataFrame, usual: Callable[[pd.DataFrame], Iterable[str]]
) -> Iterator[str]:
    """Nothing, unless it is one of a meta-analysis. `usual` gives a sentence for each row."""
    described, rows = description_of(table), table.to_dict("records")
    if is_of_one_group(described.estimate):
        table = table.drop(columns="statistic", errors="ignore")
    if described.measures == SYMBOLS and {"measure", "estimate"} <= {*table}:
        for row in rows:
            subject = _MEANINGS.get(row["measure"], "the heterogeneity")
            yield f"For {subject}, " + on_a_component(row, described) + "."
    elif {"side", "n_filled"} <= {*table}:
        for at, row in enumerate(rows):
            count = row["n_filled"]
            added = f"{count:.0f} studies" if count > 1 else f"{'one' if count else 'no'} study"
            yield f"Trim-and-fill added {added} on the {row['side']} of the funnel plot."
            pooled = "the observed and added studies" if count else None
            yield from usual(table.iloc[[at]].assign(model=pooled))
    elif {*_BETWEEN} <= {*table}:
        for _, own in table.groupby("between_q", sort=False, dropna=False):
            yield from usual(own)
            if is_known(row := own.iloc[0].to_dict(), "between_p_value"):
                yield "For the difference between the subgroups, " + between_subgroups(row) + "."
    elif "left_out" in table:
        yield from usual(table)
