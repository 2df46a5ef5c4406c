"""A fitted model's section."""

from collections.abc import Mapping
from contextlib import nullcontext
from functools import partial
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.base.numbers import is_unlabelled, row_labels
from rparity.errors import muted
from rparity.fitting import Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.wording import Wording
from rparity.reporting.blocks import Facts, Heading, Paragraph, figures_block, table_block
from rparity.reporting.diagnostics import PARTS, add_diagnostics
from rparity.reporting.estimates import Estimates, options_for
from rparity.reporting.plots.canvas import Axes
from rparity.reporting.plots.effects import plot_predictions
from rparity.reporting.plots.estimates import plot_estimates, plotted
from rparity.reporting.plots.forest import forest_height
from rparity.reporting.plots.lines import numeric_predictors, plot_scatter
from rparity.reporting.section import Section
from rparity.reporting.sentences import on_interactions, overall_test, results_text

_MOST_PLOTTED = 40
_MOST_ROWS_FOR_CURVES = 20_000
_MOST_ROWS_LISTED = 10
_SAID_ELSEWHERE = frozenset(
    {"n_obs", "n_dropped", "statistic", "df", "p_value", "converged", "iterations", "df_null"}
    | {"r_squared_gap", "f_squared", "events_per_parameter", "observed_zeros", "expected_zeros"}
    | {"null_log_lik", "n_parameters", "df_denominator", "n_clusters", "singular"}
)


def add_fit(section: Section, fit: Fit, options: Mapping[str, Any], label: str = "") -> Estimates:
    """`label` names its coefficients in the R script, if they are not the section's main table."""
    estimates = Estimates(fit, options)
    section.keep(label, estimates.table)
    glance = pd.DataFrame()
    with section.attempt("The fit"):
        glance = section.keep("fit", estimates.glance())
    glances = estimates.summaries(glance)
    section.add(Facts(_facts(estimates, glances[0] if glances else {})))
    section.add(Paragraph(results_text(estimates, glances), "quotable"))
    _add_coefficients(section, estimates)
    if estimates.write_up.heading and not estimates.has_failed:
        section.add(Heading(estimates.write_up.heading))
        for shown in estimates.write_up.tables():
            section.table(*shown)
        for name in estimates.write_up.plots:
            PARTS[name](section, estimates, fit)
        for picture in estimates.write_up.pictures():
            section.picture(*picture)
    if glances and not estimates.has_failed:
        _add_glance(section, estimates.wording, glances)
    add_diagnostics(section, estimates, glances[0] if len(glances) == 1 else {})
    return estimates


def _facts(estimates: Estimates, glance: Mapping[Any, Any]) -> list[tuple[str, str]]:
    fit, described = estimates.fit, estimates.description
    used = fit.provenance.rows_used
    stated = {
        "Formula": fit.formula,
        "The dot stands for": numbers.enumerated([*(fit.handle.design.formula.dot or ())], 40),
        "Rows": _rows(fit)
        + "; each is an interval of follow-up" * (described.row_is == "interval"),
        **described.setting(),
    }
    if described.weights and (zero := used - glance.get("n_obs", used)) > 0:
        stated["Weights"] += f"; zero in {numbers.counted(zero, 'row')}, not counted in N"
    others = (*described.coding_facts(), *estimates.wording.facts)
    facts = [*stated.items(), *((f[0] or "Note", f[1]) for f in others if f[0] not in stated)]
    if "Standard errors" not in dict(facts):
        facts.append(
            ("Standard errors", "model-based" if "std_error" in estimates.table else "none")
        )
    return [fact for fact in facts if fact[1]]


def _rows(fit: Fit) -> str:
    used, dropped, source = (
        fit.provenance.rows_used,
        fit.provenance.rows_dropped,
        fit.handle.design.source,
    )
    if not dropped:
        return f"All {used:,} used"
    causes = ["a missing value", *fit.handle.design.other_causes]
    causes += (
        ["a weight of zero"] if fit.handle.design.weights and source.held_rows is not None else []
    )
    causes += ["being outside the subset"] if fit.handle.arguments.get("subset") else []
    causes += ["not being in the fit that this one derives from"] if source.is_refit else []
    text = f"{used:,} of {len(source):,} used; {len(dropped):,} dropped for {', or '.join(causes)}"
    # The label of a row outside the subset may be the name of someone who withdrew.
    if len(dropped) > _MOST_ROWS_LISTED or source.exclusion is not None:
        return text
    by = ", counted from 1" if is_unlabelled(source.index) else ""
    rows = numbers.enumerated(row_labels(source.index, dropped))
    return f"{text} ({'rows' if dropped[1:] else 'row'} {rows}{by})"


def _add_coefficients(section: Section, estimates: Estimates) -> None:
    fit, table = estimates.fit, estimates.labelled()
    names = {"estimate": estimates.symbol}
    if estimates.ratios is not None:
        section.keep("ratios", estimates.ratios)
        rows = estimates.rows()
        quoted = pd.DataFrame(
            [r if ratio and not estimates.is_baseline(r) else {} for r, ratio in rows]
        )
        quoted = quoted.reindex(index=table.index, columns=table.columns)
        limits = {name: quoted[name] for name in ("conf_low", "conf_high") if name in table}
        table = table.drop(columns=list(limits)).assign(ratio=quoted["estimate"], **limits)
        names["ratio"] = estimates.ratio_heading() or ""
    block = table_block(table, note=_coefficient_note(estimates), names=names, most=500)
    section.add(Heading("Coefficients"), block)
    if estimates.has_failed:
        return
    slopes = plotted(estimates)
    has_one = len(fit.handle.design.formula.predictor_columns()) == 1
    has_line = ("tau" in table or has_one) and "threshold" not in set(table.get("component", ()))
    has_line = has_line and not (fit.handle.has(can.Classes) or fit.handle.design.timing)
    has_line = has_line and not any(estimates.write_up.pictures())
    if has_line and isinstance(fit, FitWithRows) and numeric_predictors(fit):
        caption = "The fitted quantiles" if "tau" in table else "The data and the fit"
        caption += ", with model-based confidence bands" * estimates.is_sandwich
        section.picture(caption, partial(_scatter, fit, estimates.level))
    if 1 < len(slopes) <= _MOST_PLOTTED:
        caption = "Coefficients" if estimates.ratios is None else "Ratios, on a logarithmic axis"
        section.picture(
            caption, lambda ax: plot_estimates({"": estimates}, ax), forest_height(slopes)
        )
    if estimates.curves:
        _add_curves(section, estimates)


def _scatter(fit: FitWithRows, level: float, ax: Axes) -> None:
    """Where the tables have a sandwich by default, the figure's own note says that it has none."""
    with muted() if fit.handle.errors().is_asked else nullcontext():
        plot_scatter(fit, level=level, ax=ax)


def _add_curves(section: Section, estimates: Estimates) -> None:
    fit, options = estimates.fit, options_for(plot_predictions, estimates.options)
    rows = estimates.table.to_dict("records")
    section.add(Heading("Curved terms"))
    with section.attempt("Their tests"):
        tests = []
        for at, curve in enumerate(estimates.curves, start=1):
            if (test := estimates.test_of(curve)) is not None:
                keys = {
                    k: v for k, v in rows[curve.rows[0]].items() if k in ("component", "response")
                }
                tests.append(keys | section.row(f"curve {at}", test))
        if tests:
            shown = pd.DataFrame(tests).drop(columns=["estimate", "std_error"], errors="ignore")
            note = "Each row is a joint Wald test of all the term's coefficients."
            section.add(table_block(shown, note=note, names={"hypothesis": "Term"}))
    if fit.handle.has(can.Means) and fit.provenance.rows_used <= _MOST_ROWS_FOR_CURVES:
        for along in list(dict.fromkeys(filter(None, (c.along for c in estimates.curves))))[:4]:
            draw = partial(plot_predictions, fit, along, **options)
            section.picture(f"The curve along {estimates.description.label(along)}", draw)


def _coefficient_note(estimates: Estimates) -> str:
    table, notes = estimates.table, []
    if estimates.ratios is not None and "conf_low" in table:
        kind = estimates.description.interval
        notes.append(f"b and its SE are on the link scale; the {kind} interval is for the ratio.")
    if estimates.options.get("standardize"):
        notes.append("Numeric variables are standardized.")
    dummies = all(coding == "contr.treatment" for coding in estimates.description.codings.values())
    if dummies and len(table) > 1 and (table["term"] == "(Intercept)").any():
        where = "where every other term is zero"
        where += (
            " and each factor is at its reference level" if estimates.description.references else ""
        )
        notes.append(f"The intercept is the value {where}, which may lie outside the data.")
    notes += filter(None, [on_interactions(estimates)])
    if table["estimate"].isna().any():
        notes.append("An empty row could not be estimated.")
    return " ".join(notes)


def _add_glance(section: Section, wording: Wording, glances: list[dict[Any, Any]]) -> None:
    section.add(Heading("Fit"))
    if len(glances) > 1:
        shown = pd.DataFrame(glances).drop(columns=["n_obs", "n_dropped"], errors="ignore")
        section.add(table_block(shown, names={"statistic": wording.overall}))
        return
    row = dict(glances[0])
    if test := overall_test(wording, row):
        section.add(
            Paragraph(f"{numbers.capitalized(wording.overall_by)} of the model: " + test + ".")
        )
    if row.get("n_cases") == row.get("n_obs"):
        row.pop("n_cases", None)
    if row.get("dispersion") == 1:  # The family fixes it; it would be taken for an estimate.
        del row["dispersion"]
    section.add(figures_block({k: v for k, v in row.items() if k not in _SAID_ELSEWHERE}))
