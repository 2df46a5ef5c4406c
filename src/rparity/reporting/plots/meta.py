"""The figures of a meta-analysis: forest, funnel and bubble plots."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np
import pandas as pd

from rparity.base import numbers
from rparity.base.checks import Proportion, as_list, checked
from rparity.errors import InputError
from rparity.fitting import DAT, FIT
from rparity.models.rma_fit import RmaFit
from rparity.models.rma_write_up import synthesis_of
from rparity.reporting.plots import canvas as cv
from rparity.reporting.plots import words
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.forest import add_columns, forest, in_figures
from rparity.reporting.plots.lines import _along
from rparity.reporting.terms import Terms
from rparity.results import description_of
from rparity.results.result import computation_of
from rparity.runtime.jobs import run
from rparity.script import rcode

Line = dict[Any, Any]
_FIGURES = ["estimate", "conf_low", "conf_high"]
_MOST_ROWS = 300


def _studies(fit: RmaFit, level: float, back_transform: bool) -> tuple[pd.DataFrame, str]:
    """The rows used, under their positions, and the name of their effect sizes."""
    inverse, name = synthesis_of(fit).scale(back_transform)
    query = rcode.call("back_transformed", rcode.call("meta_augment", FIT, DAT, level), inverse)
    found = fit.handle.table(query, level=level).iloc[fit.handle.used_rows()]
    return found.assign(estimate=found["observed"]), numbers.capitalized(name)


def _cochran(row: Line, q: str = "q", df: str = "q_df", p: str = "q_p_value") -> str:
    return f"Q({row[df]:.0f}) = {numbers.number(row[q], 2)}, p {numbers.p_relation(row[p])}"


def _spread(row: Line) -> str:
    tau, share = row.get("tau_squared"), row.get("i_squared")
    parts = [f"τ² = {numbers.number(tau, 2, 2)}"] if pd.notna(tau) else []
    parts += [f"I² = {share:.0f}%"] if pd.notna(share) else []
    return ", ".join([*parts, _cochran(row)])


def _study_names(fit: RmaFit, columns: list[str]) -> list[str]:
    source, rows = fit.handle.design.source, fit.handle.used_rows()
    if not columns:
        start = "Study " * numbers.is_unlabelled(source.index)
        return [start + name for name in numbers.row_labels(source.index, rows)]
    cells = [source.series(source.column(name).name).iloc[rows] for name in columns]
    return [
        " ".join(str(value).removesuffix(".0") for value in row if pd.notna(value))
        for row in zip(*cells, strict=True)
    ]


def _in_subgroups(table: pd.DataFrame, studies: pd.DataFrame) -> tuple[list[Line], list[str]]:
    """The lines of a forest, and what its note says of them."""
    own = run(computation_of(table).script, "match(groups, levels(factor(groups)), 0)").value
    own, rows = own[studies.index], table.to_dict("records")
    name, lines = description_of(table).label(rows[0]["variable"]), list[Line]()
    for at, row in enumerate(rows, start=1):
        lines += [{"label": f"{name}: {row['level']}", "kind": "heading"}]
        lines += [
            *studies[own == at].to_dict("records"),
            row | {"label": "Subgroup", "kind": "pooled"},
        ]
    if (own == 0).any():
        lines += [
            {"label": f"{name}: missing", "kind": "heading"},
            *studies[own == 0].to_dict("records"),
        ]
    said = [f"heterogeneity for {r['level']}: {_spread(r)}" for r in rows if r["q_df"] > 0]
    between = _cochran(rows[0], "between_q", "between_df", "between_p_value")
    return lines, [*said, f"difference between the subgroups: {between}"]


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


@checked
def plot_forest(
    fit: RmaFit,
    *,
    study: str | Sequence[str] | None = None,
    by: str | None = None,
    level: Proportion = 0.95,
    limits: Sequence[float] | None = None,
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
        level: The level of the intervals.
        limits: The lowest and highest values on the axis. An interval that passes one ends in an
            arrow.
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
    model = synthesis_of(fit)
    options: dict[str, Any] = {"level": level, "back_transform": bool(model.measure.inverse)}
    studies, name = _studies(fit, **options)
    studies = studies.assign(label=_study_names(fit, as_list(study)), kind="study")
    lines, said = studies.to_dict("records"), list[str]()
    if by is not None:
        lines, said = _in_subgroups(fit.subgroups(by, **options), studies)
    rows = pd.DataFrame([*lines, *_summary_lines(fit, options)])
    blank = rows.assign(term=rows.index, series="", estimate=np.nan)
    ax = forest(blank, name, ax, ratios=bool(model.measure.symbol), limits=limits)
    rows["up"], (left, right) = ax.get_yticks(), ax.get_xlim()
    own = rows[rows["kind"].eq("study") & rows["estimate"].between(left, right)]
    areas = 8 + 110 * (own["percent_weight"] / own["percent_weight"].max()).clip(0)
    ax.scatter(own["estimate"], own["up"], areas, color=cv.BLUE, marker="s", lw=0, zorder=3)
    for middle, low, high, up in rows.loc[rows["kind"] == "pooled", [*_FIGURES, "up"]].to_numpy():
        ax.plot([low, high], [up, up], color="white", lw=2.5, solid_capstyle="butt")
        ax.fill([low, middle, high, middle], up + np.array([0, 0.35, 0, -0.35]), cv.INK, zorder=3)
    figures = [
        in_figures(*row) if pd.notna(row[0]) else in_figures(row[1], *row[1:]).partition(" ")[2]
        for row in rows[_FIGURES].to_numpy()
    ]
    figures = [
        "" if kind == "heading" else t for kind, t in zip(rows["kind"], figures, strict=True)
    ]
    shares = [f"{share:.1f}%" if pd.notna(share) else "" for share in rows["percent_weight"]]
    columns = {"Weight": shares} if model.shape == "pooled" else {}
    heading = f"{model.measure.symbol or 'Estimate'} [{numbers.percent(level)} CI]"
    add_columns(ax, "Study", {}, columns | {heading: figures})
    for text, kind in zip(ax.get_yticklabels(), rows["kind"], strict=True):
        text.set_fontweight("bold" if kind in ("heading", "pooled") else "normal")
    glance, wording = (
        run(fit.handle.script, "heterogeneity_figures(fit)").value,
        fit.handle.wording(),
    )
    spread = _spread({key: value[0] for key, value in dict(glance).items() if value is not None})
    spread = f"{'residual ' * (model.shape != 'pooled')}heterogeneity: {spread}"
    words.note(ax, wording.title, spread, *said, *description_of(fit).analysis_in_words())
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
    measure, along = synthesis_of(fit).measure, _along(fit, moderator)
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
