"""Coefficients with their intervals, and the importance of terms."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rparity.analyses.terms.subsets import Subsets
from rparity.base.checks import Proportion, as_list, checked
from rparity.base.numbers import percent
from rparity.errors import InputError
from rparity.fitting.phrases import said_of_each
from rparity.fitting.sandwich_options import Cluster, Vcov
from rparity.reporting.estimates import (
    ANCILLARY,
    Estimates,
    block_label,
    component_label,
    require_options,
)
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.forest import forest
from rparity.reporting.presented import Fits, Names, named_fits
from rparity.reporting.terms import Terms, require_terms
from rparity.results import Description, description_of
from rparity.results.labels import labelled_term


@checked
def plot_coefficients(
    fit: Fits | Subsets,
    *,
    keep: Names | None = None,
    omit: Names = (),
    labels: Mapping[str, str] | None = None,
    exponentiate: bool = False,
    standardize: bool = False,
    level: Proportion | None = None,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    intercept: bool = False,
    numbers: bool = False,
    limits: Sequence[float] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A forest plot of coefficients, with a series for each fit, quantile or response.

    The columns of a spline are left out; `plot_predictions` draws its curve.

    Args:
        fit: A fit, a list, or several by name; or `all_subsets` for its averaged coefficients.
        keep: As in `model_table`.
        omit: As in `model_table`.
        labels: As in `model_table`.
        exponentiate: Ratios, on a logarithmic axis.
        standardize: As in `coefficients`.
        level: The intervals' coverage; by default 0.95.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        intercept: Also draw intercepts and thresholds.
        numbers: Print each estimate and its limits in a column to the right.
        limits: The ends of the axis. An interval that passes one ends in an arrow.
        ax: The axes to draw on.
    """
    if limits is not None:
        limits = list(limits)
        if len(limits) != 2 or limits[0] >= limits[1] or (exponentiate and limits[0] <= 0):
            raise InputError("`limits` must be [lowest, highest], and above zero for ratios.")
    given = {"standardize": standardize, "level": level, "vcov": vcov, "cluster": cluster}
    options: dict[str, Any] = {name: value for name, value in given.items() if value}
    drawing: dict[str, Any] = {"limits": limits, "with_numbers": numbers}
    keep, omit = None if keep is None else as_list(keep), as_list(omit)
    if isinstance(fit, Subsets):
        options |= {"exponentiate": True} if exponentiate else {}
        require_options(fit, options)
        table = fit.coefficients(**options).set_index("term", drop=False)
        require_terms(table["term"], keep=keep, omit=omit, labels=labels)
        left_out = [*omit, *["(Intercept)"] * (not intercept)]
        table = table.reindex(keep).drop(index=left_out, errors="ignore").dropna(subset="term")
        table = table.assign(series="", term=table["term"].map(Terms(fit._fit, labels or {}).label))
        label = (
            f"Averaged {'ratio' if exponentiate else 'coefficient'}, {percent(level or 0.95)} CI"
        )
        ax = forest(table, label, ax, ratios=exponentiate, **drawing)
        described = description_of(fit).with_labels(labels)
        words.note(ax, *_facts(described, described.outcome_in_words()))
        return ax
    options["exponentiate"] = exponentiate
    models = {
        name: Estimates(each, options, labels or {}) for name, each in named_fits(fit).items()
    }
    known = [name for model in models.values() for name in model.names()]
    require_terms(known, keep=keep, omit=omit, labels=labels)
    return plot_estimates(models, ax, intercept, keep, omit, **drawing)


def plotted(
    model: Estimates,
    intercept: bool = False,
    keep: Sequence[str] | None = None,
    omit: Sequence[str] = (),
) -> pd.DataFrame:
    """The rows to draw, under their labels, with the `rank` that `keep` gives each."""
    hidden = {at for c in model.curves for at in c.rows if c.basis or model.ratios is not None}
    rows, taken = [], set[tuple[str, str]]()
    for at, row in enumerate(
        (model.table if model.ratios is None else model.ratios).to_dict("records")
    ):
        name, component = row["term"], row.get("component", "location")
        rank = model.terms.rank(name, keep, omit)
        is_slope = name != "(Intercept)" and component not in ANCILLARY
        if rank is not None and at not in hidden and (is_slope or intercept or keep):
            label = component_label(row) + model.terms.in_forest(name)
            if (label, block_label(row)) in taken:  # Two columns may have one label.
                label += f" ({name})"
            taken.add((label, block_label(row)))
            rows.append(row | {"term": label, "series": block_label(row), "rank": rank})
    return pd.DataFrame(rows)


def plot_estimates(
    models: Mapping[str, Estimates],
    ax: Axes | None,
    intercept: bool = False,
    keep: Sequence[str] | None = None,
    omit: Sequence[str] = (),
    **drawing: Any,
) -> Axes:
    first, tables = next(iter(models.values())), []
    for name, model in models.items():
        if not (own := plotted(model, intercept, keep, omit)).empty:
            series = (f"{name} " * (len(models) > 1) + own["series"]).str.strip()
            tables.append(own.assign(series=series))
    table = pd.concat(tables).sort_values("rank", kind="stable") if tables else pd.DataFrame()
    kinds = dict.fromkeys(model.ratio_heading() or "Coefficient" for model in models.values())
    label = " or ".join(kinds) + ", standardized" * bool(first.options.get("standardize"))
    label += f", with {percent(first.level)} CI" * ("conf_low" in table)
    ax = forest(table, label, ax, ratios=first.ratios is not None, **drawing)
    said = {n: _facts(m.description, m.outcome()) for n, m in models.items()}
    cv.footnote(ax, " ".join(said_of_each(said)))
    return ax


def _facts(described: Description, outcome: str) -> list[str]:
    if reference := described.references.get(described.outcome):
        outcome += f", each class against {reference}"
    return [f"outcome: {outcome}", *described.analysis_in_words()]


@checked
def plot_importance(subsets: Subsets, *, ax: Axes | None = None) -> Axes:
    """Each term's summed Akaike weight, with a mark at the share that it had before the data.

    Args:
        subsets: The result of `all_subsets`.
        ax: The axes to draw on.
    """
    table = subsets.importance().sort_values("importance", ascending=False, kind="stable")
    ax = words.of_a_model(ax, "Summed Akaike weight", "", subsets, cv.list_height(len(table) + 1))
    described = description_of(subsets)
    y = cv.name_rows(ax, [labelled_term(term, described) for term in table["term"]])
    bars = ax.barh(y, table["importance"], height=0.6, color=cv.SKY, linewidth=0)
    (marks,) = ax.plot(table["prior_share"], y, "|", color=cv.INK, markersize=15, mew=2)
    ax.set_xlim(0, 1.02)
    cv.legend(ax, [(bars, "Importance"), (marks, "Prior share")])
    return ax
