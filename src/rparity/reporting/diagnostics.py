"""The checks and plots of a report, which each model chooses by name."""

from collections.abc import Callable
from functools import cache, partial
from itertools import takewhile
from typing import Any

import pandas as pd

from rparity.analyses.classifiers.calibration import brier_score, hosmer_lemeshow, le_cessie
from rparity.analyses.classifiers.cv_auc import cv_auc
from rparity.analyses.classifiers.roc import Roc, roc
from rparity.analyses.diagnostics.assumptions import bptest, dwtest, resettest, shapiro_test
from rparity.analyses.diagnostics.collinearity import vif
from rparity.analyses.diagnostics.counts import count_fit_test, dispersion_test
from rparity.analyses.diagnostics.influence import outlier_test
from rparity.analyses.diagnostics.proportional_odds import brant
from rparity.analyses.diagnostics.separation import separation
from rparity.analyses.survival.hazards import cox_zph
from rparity.base.numbers import is_unlabelled, row_labels
from rparity.errors import DataError, InputError
from rparity.files import FILE_ROW
from rparity.fitting import Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.phrases import pearson_dispersion
from rparity.fitting.wording import Diagnostic, Row, Verdict
from rparity.models.penalized import PenalizedFit
from rparity.reporting import verdicts
from rparity.reporting.blocks import Check, Heading, Paragraph, figures_block, table_block
from rparity.reporting.estimates import Estimates, options_for
from rparity.reporting.plots.classifiers import plot_calibration, plot_roc
from rparity.reporting.plots.counts import plot_counts
from rparity.reporting.plots.groups import caterpillar
from rparity.reporting.plots.penalized import plot_cv_curve, plot_paths
from rparity.reporting.plots.residuals import RowPlots, plot_residuals
from rparity.reporting.plots.smooths import plot_smooth
from rparity.reporting.plots.survival import plot_schoenfeld
from rparity.reporting.section import Section
from rparity.results.labels import labelled, labelled_term
from rparity.runtime.jobs import run

# Cross-validation is a hundred fits, each of which costs about rows times coefficients.
_MOST_CELLS_TO_CROSS_VALIDATE = 100_000
_MOST_CATERPILLARS = 4
_MOST_SCHOENFELDS = 2
_MOST_SMOOTHS = 8
_AT_THRESHOLD = ("threshold", "sensitivity", "specificity", "ppv", "npv", "prevalence", "accuracy")
_OF_THE_GLANCE = (
    Diagnostic("Convergence", None, verdicts.convergence),
    Diagnostic("Effect size", None, verdicts.effect_size),
    Diagnostic("Shrinkage of R²", None, verdicts.shrinkage),
    Diagnostic("Pseudo-R²", None, verdicts.mcfadden),
    Diagnostic("Events per parameter", None, verdicts.events),
)


def add_diagnostics(section: Section, estimates: Estimates, glance: Row) -> None:
    fit, start = estimates.fit, len(section.blocks)
    if estimates.has_failed:
        _add_causes(section, estimates, glance)
        return
    for each in (*_OF_THE_GLANCE, *fit.handle.diagnostics()):
        if isinstance(each, Diagnostic):
            _add(section, estimates, glance, each)
        elif each in PARTS:
            PARTS[each](section, estimates, fit)
        else:
            _add(section, estimates, glance, *checks(fit)[each])
    own = list(takewhile(lambda block: not isinstance(block, Heading), section.blocks[start:]))
    # The verdicts, then the pictures side by side, then what is said of them.
    own.sort(key=lambda block: (not isinstance(block, Check), isinstance(block, Paragraph)))
    section.blocks[start : start + len(own)] = [Heading("Diagnostics")] * bool(own) + own


def _add(section: Section, estimates: Estimates, glance: Row, *diagnostics: Diagnostic) -> None:
    facts = {
        "glance": glance,
        "options": estimates.options,
        "errors": estimates.description.errors_in_words(),
    }

    def verdict(own: Diagnostic) -> Verdict | None:
        if (table := own.table() if own.table else pd.DataFrame()) is None:
            return None
        rows = labelled(section.keep(own.label or own.name, table)).to_dict("records")
        return own.judge(*rows, **options_for(own.judge, facts))

    for each in diagnostics:
        section.check(each.name, partial(verdict, each))


def _add_causes(section: Section, estimates: Estimates, glance: Row) -> None:
    """A fit that failed has no assumptions to meet. These checks may tell why it did."""
    fit = estimates.fit
    section.add(Heading("Diagnostics"))
    can_tell = fit.handle.has(can.Discrete)
    for doubt in estimates.doubts:
        if doubt.failed and not (doubt.kind == "separation" and can_tell):
            name = "Convergence" if doubt.kind == "unconverged" else "The fit"
            section.check(name, partial(verdicts.failure, doubt))
    if can_tell and any(doubt.kind == "separation" for doubt in estimates.doubts):
        is_declared = "infinite estimates" in fit.handle.diagnostics()
        own = "infinite estimates" if is_declared else "separation"
        _add(section, estimates, glance, *checks(fit)[own])
    section.check("Events per parameter", lambda: verdicts.events(glance))
    section.add(Paragraph("The other checks are left out, since they assume a valid fit.", "aside"))


def _pearson_dispersion(fit: Fit, remedy: str) -> Diagnostic:
    def test() -> pd.DataFrame | None:
        can_show = run(fit.handle.script, "can_show_dispersion(fit)").value[0]
        return fit.handle.table("pearson_dispersion(fit)") if can_show else None

    return Diagnostic("Dispersion", test, partial(pearson_dispersion, remedy=remedy), "dispersion")


def _count_fit(fit: Fit, *tests: Row) -> Verdict:
    if run(fit.handle.script, "has_small_counts(fit)").value[0]:
        raise DataError("The expected counts are too small for the chi-square approximation.")
    return verdicts.count_fit(*tests)


def _add_collinearity(section: Section, _: Estimates, fit: Fit) -> None:
    def verdict() -> Verdict | None:
        script = fit.handle.script
        if run(script, "max(0, joined_powers(model$equations(fit)[[1]]))").value[0] < 2:
            return None
        has_products = run(script, "has_numeric_products(fit)").value[0]
        title = "VIF, with the variables of interactions centred" if has_products else "VIF"
        table = section.keep(title, vif(fit, center=True, join_powers=True))
        return verdicts.collinearity(labelled(table))

    section.check("Collinearity", verdict)


def _outliers(section: Section, fit: Fit) -> Verdict:
    table = section.keep("outliers", outlier_test(fit))
    return verdicts.outliers(table, row_labels(fit.handle.design.source.index, table["row"] - 1))


def _influence(section: Section, plots: RowPlots) -> Verdict:
    cutoffs = section.keep("influence", plots.measured.cutoffs())
    cooks = cutoffs[cutoffs["measure"] == "cooks_distance"].to_dict("records")[0]
    distances = plots.measures["cooks_distance"]
    if distances.isna().all():
        raise DataError("No row has a Cook's distance.")
    return verdicts.influential_rows(cooks, row_labels(distances.index, [distances.argmax()])[0])


def _add_rows(section: Section, _: Estimates, fit: Fit) -> None:
    plots = RowPlots(fit)
    section.check("Outliers", lambda: _outliers(section, fit))
    section.check("Influence", lambda: _influence(section, plots))
    section.picture("Residuals against fitted values", plots.residuals)
    if fit.handle.has(can.LeastSquares):
        section.picture("Normal Q-Q plot", plots.qq)
    section.picture("Leverage and influence", plots.influence)
    _say_how_rows_are_named(section, fit)


def _add_residuals(section: Section, _: Estimates, fit: FitWithRows) -> None:
    along = "the linear predictor" if fit.handle.design.timing else "fitted values"
    section.picture(f"Residuals against {along}", lambda ax: plot_residuals(fit, ax=ax))
    _say_how_rows_are_named(section, fit)


def _say_how_rows_are_named(section: Section, fit: Fit) -> None:
    index = fit.handle.design.source.index
    labelled = "numbered as in the file" if index.name == FILE_ROW else "named by their labels"
    by = "counted from 1" if is_unlabelled(index) else labelled
    section.add(Paragraph(f"Rows of the data are {by}.", "aside"))


def _add_groups(section: Section, estimates: Estimates, fit: Any) -> None:
    with section.attempt("The random effects"):
        effects = fit.random_effects(level=estimates.level)
        keys = [name for name in ("component", "group", "term") if name in effects]
        for (*_, group, term), own in list(effects.groupby(keys, sort=False))[:_MOST_CATERPILLARS]:
            # A group may be a person, whose name is not for a page that is sent on.
            draw = partial(caterpillar, own, named=False)
            label = estimates.description.label
            section.picture(f"Random effects of {label(group)}: {label(term)}", draw)


def _add_smooths(section: Section, estimates: Estimates, fit: Any) -> None:
    with section.attempt("The curves"):
        for term in fit.curves(n=2)["term"].unique()[:_MOST_SMOOTHS]:
            draw = partial(plot_smooth, fit, term, level=estimates.level)
            section.picture(
                f"{labelled_term(term, estimates.description)}, on the link scale", draw
            )


def _add_hazards(section: Section, estimates: Estimates, fit: FitWithRows) -> None:
    if estimates.table.empty:
        return
    judge = verdicts.proportional_hazards
    test = Diagnostic("Proportional hazards", partial(cox_zph, fit), judge, "cox.zph")
    _add(section, estimates, {}, test)
    with section.attempt("The Schoenfeld residuals"):
        worst = cox_zph(fit, terms=False).iloc[:-1].nsmallest(_MOST_SCHOENFELDS, "p_value")
        for term in worst["term"]:
            caption = f"The effect of {estimates.terms.label(term)} over time"
            section.picture(caption, partial(plot_schoenfeld, fit, term))


def _add_counts(section: Section, _: Estimates, fit: Fit) -> None:
    section.picture("Observed against expected counts", lambda ax: plot_counts(fit, ax=ax))


def _add_penalty(section: Section, _: Estimates, fit: PenalizedFit) -> None:
    with section.attempt("The cross-validated errors"):
        section.table(f"Cross-validated {fit.measure}", fit.cv_errors())
    section.picture("The paths of the coefficients", lambda ax: plot_paths(fit, ax=ax), 3.7)
    section.picture("Cross-validation", lambda ax: plot_cv_curve(fit, ax=ax), 3.7)


def _offer_robust_errors(section: Section, estimates: Estimates, fit: Fit) -> None:
    if estimates.is_sandwich or "Equal variance" not in (check.name for check in section.concerns):
        return
    with section.attempt("Robust standard errors"):
        robust = Estimates(fit, estimates.options | {"vcov": "HC3", "interval": "wald"})
        caption = (
            "The coefficients with robust standard errors (HC3), since the variance is unequal"
        )
        section.keep("HC3", robust.table)
        section.add(table_block(robust.labelled(), caption, names={"estimate": robust.symbol}))


def _add_classification(section: Section, estimates: Estimates, fit: Fit) -> None:
    row, by_likelihood = section.row, fit.handle.terms_of(can.Probabilities).by_likelihood
    curve = cache(lambda: roc(fit))
    section.add(Heading("Classification"))
    section.check("AUC on its own rows", lambda: verdicts.discrimination(row("AUC", curve().auc())))
    if section.checks[-1].verdict.status == "unavailable":  # The rest would fail alike.
        return
    if by_likelihood:
        size = fit.provenance.rows_used * len(estimates.table)
        section.check("Cross-validated AUC", lambda: _cross_validated(section, fit, size))
    section.check("Brier skill", lambda: verdicts.brier_skill(row("Brier", brier_score(fit))))
    section.check("Calibration by groups", lambda: _grouped_calibration(section, fit))
    if by_likelihood:
        section.check(
            "Calibration overall",
            lambda: verdicts.overall_calibration(row("le Cessie", le_cessie(fit))),
        )
    with section.attempt("The threshold"):
        add_threshold(section, curve())
    section.picture("ROC curve", lambda ax: plot_roc(curve(), ax=ax))
    section.picture("Calibration", lambda ax: plot_calibration(fit, ax=ax))


def add_threshold(section: Section, curve: Roc) -> None:
    best = section.row("threshold", curve.threshold())
    text = (
        "At the threshold that Youden's rule chooses on these rows. PPV and NPV hold at the "
        "prevalence shown, which is the sample's."
    )
    section.add(Paragraph(text), figures_block({name: best[name] for name in _AT_THRESHOLD}))


def _cross_validated(section: Section, fit: Fit, size: int) -> Verdict:
    if size > _MOST_CELLS_TO_CROSS_VALIDATE:
        raise InputError("It takes a hundred fits, so it is left out for a large model.")
    verdict = verdicts.discrimination(section.row("cross-validated AUC", cv_auc(fit).auc()))
    how = "By 10 repetitions of 10 folds, with seed 42. This is the AUC to expect on new data."
    return verdict._replace(meaning=f"{verdict.meaning.partition(' (')[0]}. {how}")


def _grouped_calibration(section: Section, fit: Fit) -> Verdict:
    if fit.provenance.rows_used > 25_000:
        raise InputError(
            "Above 25,000 rows the Hosmer-Lemeshow test rejects any model. Judge by the plot."
        )
    return verdicts.grouped_calibration(section.row("Hosmer-Lemeshow", hosmer_lemeshow(fit)))


def checks(fit: Any) -> dict[str, list[Diagnostic]]:
    """Those that give nothing but verdicts."""

    def by(test: Any, name: str, judge: Any, label: str) -> list[Diagnostic]:
        return [Diagnostic(name, partial(test, fit), judge, label)]

    two_sided = partial(dwtest, alternative="two_sided")
    return {
        "assumptions": [
            *by(resettest, "Linearity", verdicts.linearity, "RESET"),
            *by(bptest, "Equal variance", verdicts.equal_variance, "Breusch-Pagan"),
            *by(shapiro_test, "Normality", verdicts.normality, "Shapiro-Wilk"),
            *by(two_sided, "Independence", verdicts.independence, "Durbin-Watson"),
        ],
        "separation": by(separation, "Separation", verdicts.separation, "separation"),
        "infinite estimates": by(separation, "Infinite estimates", verdicts.infinite, "infinite"),
        "proportional odds": by(brant, "Proportional odds", verdicts.proportional_odds, "Brant"),
        "Poisson dispersion": by(dispersion_test, "Dispersion", verdicts.dispersion, "dispersion"),
        "binomial dispersion": [_pearson_dispersion(fit, "the quasibinomial family")],
        "count dispersion": [_pearson_dispersion(fit, "negative binomial counts")],
        "count fit": by(count_fit_test, "Fit to the counts", partial(_count_fit, fit), "fit tests"),
        "zeros": [Diagnostic("Zeros", None, verdicts.zeros)],
    }


PARTS: dict[str, Callable[[Section, Estimates, Any], None]] = {
    "collinearity": _add_collinearity,
    "rows": _add_rows,
    "residuals": _add_residuals,
    "groups": _add_groups,
    "smooths": _add_smooths,
    "counts": _add_counts,
    "proportional hazards": _add_hazards,
    "penalty": _add_penalty,
    "robust errors": _offer_robust_errors,
    "classification": _add_classification,
}
