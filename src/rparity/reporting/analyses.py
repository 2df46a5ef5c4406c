"""The sections of results other than fits. Every result gets a basic one; some get more."""

from functools import partial, singledispatch
from typing import Any

import pandas as pd

from rparity.analyses.classifiers.calibration import Calibration
from rparity.analyses.classifiers.confusion import Confusion
from rparity.analyses.classifiers.cv_auc import CvAuc
from rparity.analyses.classifiers.roc import Roc
from rparity.analyses.diagnostics.influence import Influence
from rparity.analyses.effects.lowess import Lowess
from rparity.analyses.effects.marginal_tables import MarginalMeans, MarginalTrends
from rparity.analyses.effects.moderation import JohnsonNeyman, SimpleSlopes
from rparity.analyses.mediation.equations import ChainResult
from rparity.analyses.mediation.mediate import CausalMediation, Mediation
from rparity.analyses.mediation.moderated import ModeratedMediation
from rparity.analyses.mediation.sensitivity import Sensitivity
from rparity.analyses.missing.mice import Imputations
from rparity.analyses.propensity import Propensity
from rparity.analyses.survival.curves import SurvivalCurves
from rparity.analyses.terms.repeated_anova import RepeatedAnova
from rparity.analyses.terms.selection import Elimination
from rparity.analyses.terms.stability import Stability
from rparity.analyses.terms.stepwise import Stepwise
from rparity.analyses.terms.subsets import Subsets
from rparity.base import numbers
from rparity.fitting.phrases import AIC_BANDS, as_sentence
from rparity.many.univariable import Univariable
from rparity.reporting import propensity, subgroups, verdicts
from rparity.reporting.blocks import Heading, Paragraph, figures_block, table_block
from rparity.reporting.crude import estimates_of
from rparity.reporting.diagnostics import add_threshold
from rparity.reporting.fits import add_fit
from rparity.reporting.plots import classifiers, effects, estimates, lines, residuals, survival
from rparity.reporting.plots.canvas import list_height
from rparity.reporting.plots.imputations import plot_trace
from rparity.reporting.plots.means import plot_means
from rparity.reporting.plots.subgroups import plot_subgroups
from rparity.reporting.section import Section
from rparity.reporting.sentences import mediation_text, on_the_setting, results_text, with_cautions
from rparity.results import description_of
from rparity.results.labels import labelled
from rparity.results.result import Result

_MOST_CANDIDATES = 10
_MOST_TRACES = 6
_MOST_COLUMNS_IN_A_ROW = 8
_PICTURES: dict[type, tuple[str, Any, float]] = {
    SimpleSlopes: ("Simple slopes", effects.plot_simple_slopes, 3.6),
    JohnsonNeyman: ("The slope and its confidence band", effects.plot_johnson_neyman, 3.3),
    Sensitivity: ("Sensitivity curve", effects.plot_sensitivity, 3.3),
}


def add_table(section: Section, table: pd.DataFrame, label: str = "") -> None:
    section.keep(label, table)
    described = description_of(table)
    if subgroups.is_of_subgroups(table):
        _add_subgroups(section, table)
        return
    if not label:  # Else its result has said this.
        section.warn(described.warnings())
        section.add(*(Paragraph(text, "aside") for text in on_the_setting(described)))
    table = labelled(table)
    is_plain = table.index.equals(pd.RangeIndex(len(table))) and table.columns.is_unique
    is_summary = len(table) == 1 and "estimate" not in table
    if is_plain and is_summary and len(table.columns) > _MOST_COLUMNS_IN_A_ROW:
        section.add(
            *([Paragraph(label)] if label else []), figures_block(table.to_dict("records")[0])
        )
        return
    notes = [as_sentence(described.method)] * bool(described.method)
    notes += [AIC_BANDS] * bool({"delta_aic", "delta_aicc"} & set(table.columns))
    section.add(table_block(table, label, " ".join(notes)))


def _add_subgroups(section: Section, table: pd.DataFrame) -> None:
    described = description_of(table)
    section.warn(described.warnings())
    text = with_cautions(subgroups.sentences_on(table, described), described.cautions())
    section.add(Paragraph(text, "quotable"), table_block(labelled(table)))
    height = list_height(len(table) + table["variable"].nunique() + 4)
    section.picture("The effect in each subgroup", partial(plot_subgroups, table), height)


def add_result(section: Section, result: Result) -> None:
    section.title, *about = result._full_heading()
    section.add(*(Paragraph(line, "aside") for line in about))
    section.warn(result._cautions())
    with section.attempt("The result"):
        _add_body(result, section)
        if type(result) in _PICTURES:
            caption, plot, height = _PICTURES[type(result)]
            section.picture(caption, partial(plot, result), height)


@singledispatch
def _add_body(result: Any, section: Section) -> None:
    section.table("", main := result._main_table())
    if callable(getattr(result, "glance", None)):
        with section.attempt("The summary"):
            glance = section.keep("summary", result.glance())
            if glance.equals(main):
                return
            if len(glance) == 1:
                section.add(figures_block(glance.to_dict("records")[0]))
            else:
                section.add(table_block(glance, "Summary"))


_add_main = _add_body.dispatch(object)
_add_body.register(Propensity, propensity.add_body)


@_add_body.register
def _roc(result: Roc, section: Section) -> None:
    section.check("AUC", lambda: verdicts.discrimination(section.row("", result.auc())))
    add_threshold(section, result)
    section.picture("ROC curve", lambda ax: classifiers.plot_roc(result, ax=ax))


@_add_body.register
def _cv_auc(result: CvAuc, section: Section) -> None:
    _add_main(result, section)
    section.check("AUC", lambda: verdicts.discrimination(section.row("", result.auc())))


@_add_body.register
def _calibration(result: Calibration, section: Section) -> None:
    section.table("", result.groups(), names={"estimate": "Proportion"})
    section.picture("Calibration", lambda ax: classifiers.plot_calibration(result, ax=ax))


@_add_body.register
def _confusion(result: Confusion, section: Section) -> None:
    counts = section.keep("", result.counts())
    classes = list(dict.fromkeys(counts["observed"]))
    square = counts.pivot(index="observed", columns="predicted", values="n").loc[classes, classes]
    section.add(table_block(square.add_prefix("Predicted ")))
    add_table(section, result.metrics(), "Measures")


@_add_body.register
def _influence(result: Influence, section: Section) -> None:
    section.table("", result.cutoffs(), names={"n": "Rows beyond it"})
    section.picture("Leverage and influence", lambda ax: residuals.plot_influence(result, ax=ax))


@_add_body.register
def _elimination(result: Elimination | Stepwise, section: Section) -> None:
    section.table("", result.steps())
    section.add(Heading("The final model"))
    section.warn(result.fit.warnings)
    add_fit(section, result.fit, {}, "final model")


@_add_body.register
def _repeated_anova(result: RepeatedAnova, section: Section) -> None:
    tests = labelled(section.keep("", result.tests()))
    corrections = [name for name in tests.columns if name.endswith(("geisser", "feldt"))]
    section.add(table_block(tests.drop(columns=corrections)))
    if len(sphericity := result.sphericity()):
        section.table("Mauchly's test of sphericity", sphericity)
        corrected = tests[["term", *corrections]].dropna().reset_index(drop=True)
        section.add(table_block(corrected, "Corrected for a lack of sphericity"))


@_add_body.register
def _univariable(result: Univariable, section: Section) -> None:
    crude = estimates_of(result, {})
    section.add(Paragraph(results_text(crude, crude.summaries(crude.glance())), "quotable"))
    section.table(
        "",
        crude.table if crude.ratios is None else crude.ratios,
        names={"estimate": crude.ratio_heading() or "b"},
    )
    height = list_height(len(crude.table) + 1)
    section.picture("Crude estimates", partial(estimates.plot_estimates, {"": crude}), height)


@_add_body.register
def _grid(result: MarginalMeans | MarginalTrends, section: Section) -> None:
    _add_main(result, section)
    if result._specs:
        section.picture("The estimates and their intervals", partial(plot_means, result), 3.8)


@_add_body.register
def _curves(result: SurvivalCurves, section: Section) -> None:
    section.table("", glance := result.glance())
    height = survival.curves_height(glance["group"].nunique()) - 0.7
    section.picture("The curves", lambda ax: survival.plot_survival(result, ax=ax), height)


@_add_body.register
def _imputations(result: Imputations, section: Section) -> None:
    _add_main(result, section)
    label = description_of(result).label
    for name in list(dict.fromkeys(result.trace()["variable"]))[:_MOST_TRACES]:
        draw = partial(plot_trace, result, name)
        section.picture(f"Trace of {label(name)}: the chains should mix, with no trend", draw, 2.6)


@_add_body.register
def _lowess(result: Lowess, section: Section) -> None:
    section.keep("", result.curve())
    section.picture("The data and their LOWESS curve", lambda ax: lines.plot_scatter(result, ax=ax))


@_add_body.register
def _subsets(result: Subsets, section: Section) -> None:
    models = result.models()
    in_set = numbers.counted(int(models["in_confidence_set"].sum()), "model")
    shown = ["model", "aicc", "delta_aicc", "weight", "evidence_ratio", "auc", "auc_p_value"]
    best = section.keep("", models)[[name for name in shown if name in models]]
    section.blocks[0] = Paragraph(
        f"{numbers.counted(len(models), 'candidate')} on {result.provenance.rows_used:,} rows, "
        f"ranked by AICc. The 95% confidence set holds {in_set}."
    )
    section.add(table_block(best, "The best candidates", AIC_BANDS, most=_MOST_CANDIDATES))
    section.table(
        "Coefficients averaged over all candidates",
        result.coefficients(),
        "A coefficient counts as zero where its term is absent. Standard errors are Buckland's.",
        {"estimate": "b"},
    )
    importance = result.importance()
    section.table(
        "Importance",
        importance,
        "Only an importance above the prior importance is evidence for a term.",
    )
    draw = partial(estimates.plot_importance, result)
    section.picture("Importance of the terms", draw, list_height(len(importance) + 1))


@_add_body.register
def _stability(result: Stability, section: Section) -> None:
    _add_main(result, section)
    section.table("Complementary pairs", result.pairs())
    add_table(section, result.bound(), "The bound on false selections")


@_add_body.register
def _mediation(result: ChainResult, section: Section) -> None:
    if isinstance(result, Mediation | CausalMediation):
        text = with_cautions([mediation_text(result)], description_of(result).cautions())
        section.add(Paragraph(text, "quotable"))
    section.table("", result._main_table())
    if isinstance(result, ModeratedMediation):
        section.table("Index of moderated mediation", result.index())
