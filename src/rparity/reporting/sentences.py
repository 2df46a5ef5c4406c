"""Results in APA style. `Markup.format` escapes all that is put into it."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

from markupsafe import Markup, escape

from rparity.base import numbers
from rparity.base.glossary import glossary
from rparity.base.numbers import with_minus
from rparity.fitting import Fit
from rparity.fitting.phrases import MOST_TERMS, TIE, equation, is_known, outcome_of_test
from rparity.fitting.wording import Ratio, Row, Wording
from rparity.reporting import headings
from rparity.reporting.curved import Curve
from rparity.reporting.estimates import (
    ANCILLARY,
    Estimates,
    block_label,
    outcome_with_event,
    size_of,
)
from rparity.results.doubts import Doubt

NOT_WRITTEN_UP = Markup("Its estimates and tests are therefore not reported.")


def estimate(symbol: str, row: Row, level: float = 0.95, least: int = 2) -> Markup:
    low, high = row.get("conf_low", math.nan), row.get("conf_high", math.nan)
    decimals = numbers.decimals_to_tell(low, high, least)
    text = equation(symbol, numbers.number(row["estimate"], decimals, 2 if math.isnan(low) else 1))
    if interval := numbers.interval(low, high, decimals):
        return text + ", " + f"{numbers.percent(level)} CI {with_minus(interval)}".replace(" ", TIE)
    return text


def overall_test(wording: Wording, glance: Row) -> Markup | None:
    if not is_known(glance, "statistic", "df", "p_value"):
        return None
    denominator = glance.get("df_denominator", glance.get("df_residual"))
    df = [glance["df"], *([denominator] if wording.overall == "F" else [])]
    return outcome_of_test(wording.overall, glance, *df)


def _measures(glance: Row) -> list[Markup]:
    own = {name: column.in_sentence for name, column in glossary().items() if column.in_sentence}
    names = {"r_squared": "R²", "adj_r_squared": "adjusted R²", "r2_mcfadden": "McFadden's R²"}
    found = []
    for name, text in (names | own).items():
        if is_known(glance, name):
            *words, symbol = text.split()
            value = glance[name]
            shown = numbers.share(value) if abs(value) <= 1 else headings.figure(name, value)
            found.append(Markup(" ").join([*words, equation(symbol, shown)]))
    return found


def _on_the_fit(wording: Wording, glance: Row) -> Markup:
    start = f"At {block}, the" if (block := block_label(glance)) else "The"
    test, measures = overall_test(wording, glance), _measures(glance)
    if test is None:
        if is_known(glance, "lambda", "n_selected"):
            penalty = equation("λ", numbers.number(glance["lambda"], least=3))
            kept = numbers.counted(glance["n_selected"], "penalized coefficient")
            start = Markup("At {}, which left {} other than zero, the").format(penalty, kept)
        text = Markup(" and ").join(measures)
        return Markup("{} model had {}.").format(start, text) if measures else Markup()
    verdict = "was significant" if glance["p_value"] < 0.05 else "was not significant"
    return Markup("{} {} of the model {}, {}.").format(
        start, wording.overall_by, verdict, Markup(", ").join([test, *measures])
    )


def _where(row: Row) -> str:
    where = ""
    if block := block_label(row):
        where = f" at {block}" if "tau" in row else f" and the response {block}"
    is_apart = row.get("component") in ("count", "zero", "dispersion")
    return where + (f" in the {row['component']} equation" if is_apart else "")


def wald_test(test: Row) -> Markup:
    if math.isinf(test["df_denominator"]):
        return outcome_of_test("χ²", test, test["df"])
    return outcome_of_test("F", test, test["df"], test["df_denominator"])


def _on_a_curve(estimates: Estimates, curve: Curve, row: Row) -> Markup:
    subject = curve.label + _where(row)
    if (test := estimates.test_of(curve)) is None:
        return Markup("The model had a curve in {}.").format(subject)
    return Markup("For {}, jointly, {}.").format(subject, wald_test(test.iloc[0].to_dict()))


def _on_a_term(
    estimates: Estimates, row: Row, ratio: Ratio | None, is_finite: bool, glance: Row
) -> Markup:
    label = estimates.terms.label(row["term"])
    standardized = estimates.options.get("standardize")
    subject = estimates.terms.subject(row["term"])
    parts_of = estimates.terms.parts(row["term"])
    if standardized and len(parts_of) == 1 and parts_of[0].variable.pair:
        subject = f"each unit of {label}"
    if standardized:
        subject = subject.replace("each unit", "each standard deviation", 1)
    subject += _where(row)
    if not is_known(row, "estimate"):
        return Markup("The coefficient of {} could not be estimated.").format(label)
    if not is_finite:
        return Markup("For {}, there is no finite estimate.").format(subject)
    symbol = ratio.symbol if ratio else "β" if standardized else "b"
    parts, aside = [estimate(symbol, row, estimates.level)], ""
    if is_known(row, "statistic", "p_value"):
        statistic = estimates.wording.statistic
        df = {"t": [row.get("df", glance.get("df_residual"))], "χ²": [1]}.get(statistic, [])
        parts.append(outcome_of_test(statistic, row, *filter(None, df)))
        spans_null = not (row["conf_low"] > bool(ratio) or row["conf_high"] < bool(ratio))
        if spans_null == (row["p_value"] < 1 - estimates.level):
            aside = "; the interval and the test are different approximations, and disagree"
    return Markup("For {}, {}{}.").format(subject, Markup(", ").join(parts), aside)


def _on_the_slopes(estimates: Estimates, meaningful: list[bool], glance: Row) -> list[Markup]:
    curves = {at: curve for curve in estimates.curves for at in curve.rows}
    slopes = [
        (at, row, ratio)
        for at, (row, ratio) in enumerate(estimates.rows())
        if row["term"] != "(Intercept)" and row.get("component") not in ANCILLARY
        if (at == curves[at].rows[0] if at in curves else row.get("status") != "dropped")
    ]
    if len(slopes) > MOST_TERMS:
        return [Markup("Its {} slopes are given in the table.").format(len(slopes))]
    return [
        _on_a_curve(estimates, curves[at], row)
        if at in curves
        else _on_a_term(estimates, row, ratio, meaningful[at], glance)
        for at, row, ratio in slopes
    ]


def has_interaction(fit: Fit) -> bool:
    sides = fit.handle.design.formula.tree.sides
    return any(node.value in (":", "*", "/", "^", "%in%") for s in sides for node in s.outline)


def results_text(estimates: Estimates, glances: list[dict[Any, Any]]) -> Markup:
    fit = estimates.fit
    first = glances[0] if glances else {}
    outcome = outcome_with_event(fit, estimates.terms)
    outcome = "the " * outcome.startswith("time to ") + outcome
    kind = fit.handle.title
    if not kind.split()[0].endswith("'s") and kind[1].islower():
        initial = kind[0] if estimates.wording.is_named_after else kind[0].lower()
        kind = f"{'An' if kind[0] in 'AEIOU' else 'A'} {initial}{kind[1:]}"
    size = equation("N", numbers.count(size_of(first, fit)))
    size += f", {numbers.counted(first['n_events'], 'event')}" if "n_events" in first else ""
    sentences = [Markup("{} was fitted to {} ({}).").format(kind, outcome, size)]
    if errors := estimates.errors():
        sentences.append(Markup("Standard errors were {}.").format(errors))
    sentences += cautions(estimates.doubts)
    meaningful = estimates.meaningful()
    if estimates.has_failed and not any(meaningful):
        return Markup(" ").join([*sentences, NOT_WRITTEN_UP])
    if not estimates.has_failed:
        sentences += (_on_the_fit(estimates.wording, glance) for glance in glances)
    sentences += _on_the_slopes(estimates, meaningful, first)
    if not estimates.has_failed:
        sentences += map(escape, estimates.write_up.sentences(first))
    if has_interaction(fit):
        sentences.append(Markup("Terms below an interaction are conditional effects."))
    sentences.append(escape(estimates.wording.reading))
    return Markup(" ").join(filter(None, sentences))


def cautions(doubts: Sequence[Doubt]) -> list[Markup]:
    return [Markup("Caution: {}.").format(doubt.text) for doubt in doubts]


def with_cautions(sentences: Iterable[str], doubts: Sequence[Doubt]) -> Markup:
    """A result that failed has only its cautions."""
    if any(doubt.failed for doubt in doubts):
        return Markup(" ").join([*cautions(doubts), NOT_WRITTEN_UP])
    return Markup(" ").join([*sentences, *cautions(doubts)])


def mediation_text(result: Any) -> Markup:
    wording = {
        "indirect": "the indirect effect through {mediator}",
        "indirect_total": "the indirect effects together",
        "direct": "the direct effect",
        "total": "the total effect",
    }
    parts = [
        Markup("{}, {}").format(
            wording[row["effect"]].format(**row), estimate("estimate", row, result._level)
        )
        for row in result.effects().to_dict("records")
        if row["effect"] in wording
    ]
    return Markup("The mediation analysis gave {}.").format(Markup("; ").join(parts))
