"""The figures of a meta-analysis: forest, funnel and bubble plots."""

import math
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rparity.base import numbers
from rparity.base.checks import Proportion, as_list, checked
from rparity.data import Frame, Snapshot
from rparity.errors import InputError
from rparity.fitting import DAT, FIT
from rparity.models.rma_fit import RmaFit
from rparity.models.rma_sentences import (
    between_subgroups,
    cochran,
    is_of_one_group,
    variance_in_figures,
)
from rparity.models.rma_write_up import Synthesis, study_names, synthesis_of
from rparity.reporting.paper.table import Digits
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.forest import add_columns, forest
from rparity.reporting.plots.lines import along_predictor
from rparity.reporting.presented import Names
from rparity.reporting.terms import Terms
from rparity.results import description_of
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run
from rparity.script import rcode

Line = dict[Any, Any]
_FIGURES = ["estimate", "conf_low", "conf_high"]
_MOST_ROWS = 300


def _studies(fit: RmaFit, level: float, back_transform: bool) -> tuple[pd.DataFrame, str]:
    """The rows used, under their positions, and the name of their effect sizes."""
    inverse, name = synthesis_of(fit).scale(back_transform)
    query = rcode.call("back_transformed", rcode.call("plotted_studies", FIT, DAT, level), inverse)
    found = fit.handle.table(query, level=level).set_axis(fit.handle.used_rows())
    return found.assign(estimate=found["observed"]), numbers.capitalized(name)


def _remark(subject: str, *parts: str) -> Line:
    text = f"{subject}: {', '.join(parts)}".replace("\N{NO-BREAK SPACE}", " ")
    return {"label": "", "kind": "remark", "remark": text}


def _spread(row: Line, model: Synthesis) -> Line:
    tau, share = row.get("tau_squared"), row.get("i_squared")
    parts = [f"τ² = {variance_in_figures(tau, model.typical)}"] if pd.notna(tau) else []
    parts += [f"I² = {share:.0f}%"] if pd.notna(share) else []
    subject = "Heterogeneity" if model.shape == "pooled" else "Residual heterogeneity"
    return _remark(subject, *parts, cochran(row).striptags())


def _in_subgroups(
    fit: RmaFit, by: str, studies: pd.DataFrame, pooled: list[Line], model: Synthesis
) -> list[Line]:
    """The studies under R's levels of a column, each with any row of `pooled` that it has."""
    source, lines = fit.handle.design.source, list[Line]()
    script = fit.handle.script.then(inputs={"groups": Snapshot.vector(source.column(by))})
    query = "new_table(at = as.integer(factor(groups)), level = as.character(factor(groups)))"
    own = run(script, query).value.iloc[studies.index].sort_values("at", kind="stable")
    for _, group in own.groupby("at", dropna=False):
        level = group["level"].iloc[0]
        heading = f"{source.labels.get(by, by)}: {level if isinstance(level, str) else 'missing'}"
        lines.append({"label": heading, "kind": "heading"})
        lines += studies.loc[group.index].to_dict("records")
        for row in (row for row in pooled if isinstance(level, str) and row["level"] == level):
            lines.append(row | {"label": "Subgroup", "kind": "pooled"})
            lines += [_spread(row, model)] if row.get("q_df", 0) > 0 else []
    return lines


def _summary_lines(fit: RmaFit, options: dict[str, Any]) -> list[Line]:
    shape, lines = synthesis_of(fit).shape, list[Line]()
    for row in fit.pooled(**options).to_dict("records") if shape != "regression" else ():
        name = (
            "Overall" if shape == "pooled" else f"Pooled, {Terms(fit, {}).in_forest(row['term'])}"
        )
        lines.append(row | {"label": name, "kind": "pooled"})
        if pd.notna(row.get("pred_low")):
            limits = {"conf_low": row["pred_low"], "conf_high": row["pred_high"]}
            lines.append(limits | {"label": "Prediction interval", "kind": "prediction"})
    return lines


def _data_columns(
    fit: RmaFit, model: Synthesis, given: Mapping[str, Names] | Names | None, shown: list[str]
) -> dict[str, list[str]]:
    """By heading. A factor that tells a study's rows apart is added, unless it is `shown`."""
    source = fit.handle.design.source
    factors = [name for term in model.groups for name in term.symbols if name not in term.groups]
    names = [name for name in factors if name not in shown]
    names += [] if isinstance(given, Mapping) else as_list(given)
    own = {source.labels.get(name, name): [name] for name in names}
    for heading, columns in given.items() if isinstance(given, Mapping) else ():
        if not columns:
            raise InputError(f"`columns` names no column for the heading {heading!r}.")
        own = {h: c for h, c in own.items() if c != as_list(columns)} | {heading: as_list(columns)}
    return {
        heading: study_names(fit, columns, "/", "\N{EN DASH}") for heading, columns in own.items()
    }


def _in_figures(rows: pd.DataFrame, digits: int | None) -> list[str]:
    """By default the decimals show two digits of a typical interval's width, and one of each."""
    widths = (rows["conf_high"] - rows["conf_low"])[lambda width: width > 0]
    if digits is None:
        sizes = (widths.median() / 10, widths.min())
        digits = max(2, *(-math.floor(math.log10(size)) for size in sizes))
    texts = []
    for kind, *figures in rows[["kind", *_FIGURES]].to_numpy():
        middle, low, high = (f"{value:,.{digits}f}" for value in figures)
        text = f"{middle} " * (kind != "prediction") + f"[{low}, {high}]"
        absent = "not estimable" * (kind in ("study", "pooled"))
        texts.append(absent if math.isnan(figures[1]) else numbers.with_minus(text))
    return texts


def _name_sides(ax: Axes, sides: Sequence[str], null: float) -> None:
    across = ax.transLimits.transform(ax.transScale.transform((null, 0)))[0]
    if not 0 < across < 1:
        raise InputError(f"`sides` needs `limits` on both sides of {null}.")
    cv.below(ax, across, 0, f"← {numbers.printable(sides[0])}", -6, ha="right")
    cv.below(ax, across, 0, f"{numbers.printable(sides[1])} →", 6, ha="left")
    cv.grow(ax, taller=1.5 * cv.TEXT_LINE)


@checked
def plot_forest(
    fit: RmaFit,
    *,
    study: str | Sequence[str] | None = None,
    by: str | None = None,
    columns: Mapping[str, Names] | Names | None = None,
    sides: Sequence[str] | None = None,
    level: Proportion = 0.95,
    limits: Sequence[float] | None = None,
    digits: Digits | None = None,
    data: Frame | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the forest plot of a meta-analysis, with its numbers in columns.

    Each study has a square, whose area follows its weight, and its confidence interval. A pooled
    effect is a diamond, above its prediction interval. Effects are back-transformed, and ratios get
    a logarithmic axis. A meta-regression has no pooled effect, and shows the studies alone.

    Args:
        fit: A fit of `rma`, to at most 300 rows.
        study: The column that names the studies, or several. By default, the table's index.
        by: The name of a column of subgroups, each of which is pooled as in the fit's `subgroups`.
            With moderators or random terms the rows are only grouped.
        columns: Columns of the data to show beside the names, or a dict of them by heading. Several
            under one heading are joined by a slash, as `{"Treated": ["events", "total"]}`. The
            outcome of a multivariate model is always shown.
        sides: The labels of the left and the right of no effect, such as "Favours treatment".
        level: The level of the intervals.
        limits: The lowest and highest values on the axis. An interval that passes one ends in an
            arrow.
        digits: The number of decimals of every estimate and limit. By default 2, or more for narrow
            intervals.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `metafor::forest(fit, atransf = exp, addpred = TRUE, showweights = TRUE)`

    Examples:
        >>> import rparity as rp
        >>> studies = rp.datasets.load("metadat::dat.raudenbush1985")
        >>> fit = rp.rma("yi ~ 1", studies, variance="vi", measure="SMD")
        >>> ax = rp.plot_forest(fit, study=["author", "year"], by="setting")
    """
    if fit.provenance.rows_used > _MOST_ROWS:
        raise InputError(f"A forest plot takes up to {_MOST_ROWS} rows. Use plot_funnel.")
    fit, model = fit.handle.with_columns(data), synthesis_of(fit)
    if sides is not None and (len(sides) != 2 or is_of_one_group(model.measure.label)):
        raise InputError("`sides` takes two labels, and is for a measure that has a null value.")
    options: dict[str, Any] = {"level": level, "back_transform": bool(model.measure.inverse)}
    studies, name = _studies(fit, **options)
    studies = studies.assign(label=study_names(fit, as_list(study)), kind="study")
    studies["position"] = range(len(studies))
    shown = _data_columns(fit, model, columns, [*as_list(study), *as_list(by)])
    is_pooled_by = by is not None and model.shape == "pooled" and not model.groups
    pooled = fit.subgroups(str(by), **options).to_dict("records") if is_pooled_by else []
    lines = (
        studies.to_dict("records") if by is None else _in_subgroups(fit, by, studies, pooled, model)
    )
    glance = dict(run(fit.handle.script, "heterogeneity_figures(fit)").value)
    glance = single_values({key: value for key, value in glance.items() if value is not None})
    lines += [*_summary_lines(fit, options), _spread(glance, model)]
    lines += [
        _remark("Between the subgroups", between_subgroups(r).striptags()) for r in pooled[:1]
    ]
    rows = pd.DataFrame(lines)
    blank = rows.assign(term=rows.index, series="", estimate=np.nan)
    ax = forest(blank, name, ax, ratios=bool(model.measure.symbol), limits=limits)
    rows["up"], (left, right) = ax.get_yticks(), ax.get_xlim()
    own = rows[rows["kind"].eq("study") & rows["estimate"].between(left, right)]
    areas = 8 + 110 * (own["percent_weight"] / own["percent_weight"].max()).clip(0)
    ax.scatter(own["estimate"], own["up"], areas, color=cv.BLUE, marker="s", lw=0, zorder=3)
    for middle, low, high, up in rows.loc[rows["kind"] == "pooled", [*_FIGURES, "up"]].to_numpy():
        ax.plot([low, high], [up, up], color="white", lw=2.5, solid_capstyle="butt")
        ax.fill([low, middle, high, middle], up + np.array([0, 0.35, 0, -0.35]), cv.INK, zorder=3)
    shares = [f"{share:.1f}%" if pd.notna(share) else "" for share in rows["percent_weight"]]
    after = {"Weight": shares} if model.shape == "pooled" else {}
    heading = f"{model.measure.symbol or 'Estimate'} [{numbers.percent(level)} CI]"
    before = {
        head: [cells[int(at)] if at >= 0 else "" for at in rows["position"]]
        for head, cells in shown.items()
    }
    remarks = rows.dropna(subset="remark").set_index("up")["remark"].to_dict()
    add_columns(ax, "Study", before, after | {heading: _in_figures(rows, digits)}, remarks)
    for text, kind in zip(ax.get_yticklabels(), rows["kind"], strict=True):
        text.set_fontweight("bold" if kind in ("heading", "pooled") else "normal")
    if sides is not None:
        _name_sides(ax, sides, 1 if model.measure.symbol else 0)
    unpooled = "the rows are grouped, but no subgroup is fitted by itself" * (
        bool(by) and not pooled
    )
    words.note(ax, fit.handle.title, unpooled, *description_of(fit).analysis_in_words())
    return ax


def _as_ratios(axis: Any, low: float, high: float) -> None:
    """Label an axis of logarithms by the ratios themselves."""
    from matplotlib import ticker

    span = high - low
    locator = ticker.LogLocator(subs=(1, 2, 5) if span < 6 else (1,))
    ticks = (locator if span > 1.6 else ticker.MaxNLocator(6)).tick_values(*np.exp([low, high]))
    ticks = [tick for tick in ticks if np.exp(low) <= tick <= np.exp(high)]
    axis.set_ticks(np.log(ticks), [f"{tick:g}" for tick in ticks])


@checked
def plot_funnel(
    fit: RmaFit,
    *,
    level: Proportion = 0.95,
    contours: bool = False,
    trim_and_fill: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Draw the funnel plot of a meta-analysis: each effect size against its standard error.

    The funnel shows where studies would lie by sampling error alone. With moderators the residuals
    are drawn. Ratios get a logarithmic axis.

    Args:
        fit: A fit of `rma`.
        level: The share of studies that the funnel would hold.
        contours: Whether to shade where a study's own p-value is above .10, .05 and .01.
        trim_and_fill: Whether to add the studies that the fit's `trim_and_fill()` fills in.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `metafor::funnel(fit)`, which with moderators has the residuals' own standard errors

    Examples:
        >>> import rparity as rp
        >>> studies = rp.datasets.load("metadat::dat.hackshaw1998")
        >>> fit = rp.rma("yi ~ 1", studies, variance="vi", measure="OR")
        >>> ax = rp.plot_funnel(fit, contours=True, trim_and_fill=True)
    """
    model, (studies, name) = synthesis_of(fit), _studies(fit, level, back_transform=False)
    is_pooled, normal = model.shape == "pooled", NormalDist()
    if contours and not is_pooled:
        raise InputError("With moderators the plot is of residuals, which have no `contours`.")
    if trim_and_fill:
        fit.trim_and_fill()  # It refuses the fits that it does not suit.
    is_ratio = is_pooled and model.measure.symbol
    name = name if is_pooled else f"Residual {model.measure.label}"
    errors = "Standard error" + f" of the {model.measure.label}" * bool(is_ratio)
    ax = cv.canvas(ax, numbers.capitalized(model.measure.natural) if is_ratio else name, errors)
    centre, top = studies["fitted"].iloc[0] * is_pooled, 1.08 * studies["std_error"].max()
    sides, entries = top * np.array([-1, 0, 1]), list[tuple[Any, str]]()
    for p_value, grey in ((0.01, "0.92"), (0.05, "0.84"), (0.1, "0.76")) * contours:
        shade = ax.fill(sides * normal.inv_cdf(1 - p_value / 2), abs(sides), color=grey, lw=0)
        entries.append((shade[0], f"p > {numbers.share(p_value)}"))
    funnel = centre + sides * normal.inv_cdf((1 + level) / 2)
    ax.plot(funnel, abs(sides), color=cv.GREY, lw=0.9, ls=cv.DASHED)
    cv.guide(ax, x=centre)
    across = studies["observed" if is_pooled else "residual"]
    drawn = ax.scatter(across, studies["std_error"], 20, color=cv.BLUE, lw=0, zorder=3)
    if trim_and_fill:
        filled = fit.handle.table("filled_studies(fit)")
        added = ax.scatter(
            filled["observed"], filled["std_error"], 20, fc="white", ec=cv.VERMILION, zorder=3
        )
        entries += [(drawn, "Observed"), (added, f"Filled in ({len(filled)})")]
    ax.set_ylim(top, 0)
    if is_ratio:
        _as_ratios(ax.xaxis, *ax.get_xlim())
    if entries:
        cv.legend(ax, entries)
    around = "the pooled effect of the observed studies" if is_pooled else "zero"
    dashed = f"dashed: {numbers.percent(level)} pseudo-confidence limits around {around}"
    words.note(ax, dashed, *description_of(fit).analysis_in_words())
    return ax


@checked
def plot_bubble(
    fit: RmaFit, moderator: str | None = None, *, level: Proportion = 0.95, ax: Axes | None = None
) -> Axes:
    """Draw the bubble plot of a meta-regression: the effect sizes against a moderator.

    A bubble's area follows the study's weight. Other moderators are held at their median or most
    common value, which a note states. Ratios get a logarithmic axis.

    Args:
        fit: A fit of `rma`.
        moderator: The name of a numeric column in the formula. By default, the first.
        level: The level of the confidence and prediction bands.
        ax: The matplotlib axes to draw on. By default a new figure is made.

    Returns:
        The matplotlib axes. Their `figure.savefig()` saves the plot.

    In R:
        `metafor::regplot(fit, mod = moderator, pi = TRUE)`, which holds the others at their means

    Examples:
        >>> import rparity as rp
        >>> studies = rp.datasets.load("metadat::dat.raudenbush1985")
        >>> ax = rp.plot_bubble(rp.rma("yi ~ weeks", studies, variance="vi", measure="SMD"))
    """
    measure, along = synthesis_of(fit).measure, along_predictor(fit, moderator)
    is_moved = bool(measure.inverse and not measure.symbol)
    studies, name = _studies(fit, level, is_moved)
    line, x = fit.predict(along.grid, level=level, back_transform=is_moved), along.grid[along.name]
    name = numbers.capitalized(measure.natural) or name
    ax = cv.canvas(ax, description_of(fit).label(along.name), name)
    areas = 8 + 300 * studies["percent_weight"] / studies["percent_weight"].max()
    ax.scatter(
        along.values[studies.index], studies["observed"], areas, color=cv.GREY, alpha=0.5, lw=0
    )
    entries = [(cv.curve(ax, x, line["estimate"], color=cv.BLUE, linewidth=2), "Fitted")]
    entries.append((cv.band(ax, x, line), f"{numbers.percent(level)} confidence"))
    if "pred_low" in line:
        edges = ax.plot(x, line[["pred_low", "pred_high"]], color=cv.BLUE, lw=0.8, ls=cv.DOTTED)
        entries.append((edges[0], f"{numbers.percent(level)} prediction"))
    if measure.symbol:
        cv.guide(ax, y=0)
        _as_ratios(ax.yaxis, *ax.get_ylim())
    cv.legend(ax, entries)
    words.note(ax, along.held, *description_of(fit).analysis_in_words())
    return ax
