"""Coefficients with their intervals, and the importance of terms."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from rparity.analyses.terms.subsets import Subsets
from rparity.base.checks import Proportion, as_list, checked
from rparity.base.numbers import percent
from rparity.fitting.phrases import said_of_each
from rparity.fitting.sandwich_options import Cluster, Vcov
from rparity.many.univariable import ALONE
from rparity.reporting.crude import Models, estimates_of, named_models
from rparity.reporting.estimates import (
    Estimates,
    block_label,
    component_label,
    require_options,
)
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.forest import forest
from rparity.reporting.presented import Names
from rparity.reporting.terms import Terms, require_terms
from rparity.results import Description, description_of
from rparity.results.labels import labelled_term


@checked
def plot_coefficients(
    fit: Models | Subsets,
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
    """Draw a forest plot of coefficients with their confidence intervals.

    There is a series for each fit, quantile or outcome category. The basis functions of a spline
    are left out, and `plot_predictions` draws its curve.

    Args:
        fit: A fit, a list of fits, or a dict of several by name. The result of `all_subsets` gives
            its model-averaged coefficients, and that of `univariable` counts as a fit.
        keep: The only columns, terms or coefficients to show, in this order.
        omit: Columns, terms or coefficients to leave out.
        labels: A dict from columns, terms, coefficients or the outcome to the labels to print. By
            default a column has its label from a Stata or SPSS file, or from the table's
            `attrs["labels"]`.
        exponentiate: Whether to draw ratios, such as odds ratios, on a logarithmic axis.
        standardize: Whether to show standardized coefficients, from a fit on z-scores.
        level: The confidence level of the intervals. The default is 0.95.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        intercept: Whether to draw intercepts and thresholds too.
        numbers: Whether to print each estimate and its confidence interval to the right of the
            plot.
        limits: The lowest and highest values on the axis. An interval that passes one ends in an
            arrow.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        No single call draws it. The numbers are those of the fit's `coefficients()`.

    Examples:
        >>> import rparity as rp
        >>> births = rp.datasets.load("MASS::birthwt")
        >>> fit = rp.glm("low ~ lwt + smoke", births, family="binomial")
        >>> ax = rp.plot_coefficients(fit, exponentiate=True, numbers=True)
    """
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
        name: estimates_of(each, options, labels or {}) for name, each in named_models(fit).items()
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
        name = row["term"]
        rank = model.terms.rank(name, keep, omit)
        is_slope = name != "(Intercept)" and model.is_effect(row)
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
    said = {
        n: [*_facts(m.description, m.outcome()), ALONE * (not m.is_one_model)]
        for n, m in models.items()
    }
    cv.footnote(ax, " ".join(said_of_each(said)))
    return ax


def _facts(described: Description, outcome: str) -> list[str]:
    if reference := described.references.get(described.outcome):
        outcome += f", each class against {reference}"
    return [f"outcome: {outcome}" * bool(outcome), *described.analysis_in_words()]


@checked
def plot_importance(subsets: Subsets, *, ax: Axes | None = None) -> Axes:
    """Plot each term's importance: the sum of the Akaike weights of the models that have it.

    A mark shows the prior importance, which the term would have if all models had equal weights.

    Args:
        subsets: The result of `all_subsets`.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `barplot(MuMIn::sw(MuMIn::dredge(fit)))`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp + qsec", cars)
        >>> ax = rp.plot_importance(rp.all_subsets(fit))
    """
    table = subsets.importance().sort_values("importance", ascending=False, kind="stable")
    ax = words.of_a_model(ax, "Summed Akaike weight", "", subsets, cv.list_height(len(table) + 1))
    described = description_of(subsets)
    y = cv.name_rows(ax, [labelled_term(term, described) for term in table["term"]])
    bars = ax.barh(y, table["importance"], height=0.6, color=cv.SKY, linewidth=0)
    (marks,) = ax.plot(table["prior_share"], y, "|", color=cv.INK, markersize=15, mew=2)
    ax.set_xlim(0, 1.02)
    cv.legend(ax, [(bars, "Importance"), (marks, "Prior importance")])
    return ax
