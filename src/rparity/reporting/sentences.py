"""Results in APA style. `Markup.format` escapes all that is put into it."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any

import pandas as pd
from markupsafe import Markup, escape

from rparity.base import numbers
from rparity.base.glossary import glossary
from rparity.base.numbers import with_minus
from rparity.fitting import capabilities as can
from rparity.fitting.phrases import (
    MOST_TERMS,
    TIE,
    as_sentence,
    equation,
    estimate,
    is_known,
    outcome_of_test,
)
from rparity.fitting.wording import Ratio, Row, Wording
from rparity.reporting import headings
from rparity.reporting.curve_terms import Curve
from rparity.reporting.estimates import ANCILLARY, Estimates, block_label
from rparity.results import Description, description_of
from rparity.results.doubts import Doubt
from rparity.results.labels import labelled

NOT_WRITTEN_UP = Markup("Its estimates and tests are therefore not reported.")
_CENTRED = ("contr.sum", "contr.helmert", "contr.poly")


def overall_test(wording: Wording, glance: Row) -> Markup | None:
    if not is_known(glance, "statistic", "df", "p_value"):
        return None
    if is_known(glance, "df_denominator"):
        return wald_test(glance)
    df = [glance["df"], *([glance["df_residual"]] if wording.overall == "F" else [])]
    return outcome_of_test(wording.overall, glance, *df)


def _measures(glance: Row) -> list[Markup]:
    own = {name: column.in_sentence for name, column in glossary().items() if column.in_sentence}
    names = {"r_squared": "R²", "adj_r_squared": "adjusted R²", "r2_mcfadden": "McFadden's R²"}
    found = []
    for name, text in (names | own).items():
        if is_known(glance, name) and not (text.endswith("R²") and glance.get("df") == 0):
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
        where = f" in the group {block}" if "group" in row else where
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
    if row["term"] == "(Intercept)":
        subject = _intercept(estimates)
    subject += _where(row)
    if not is_known(row, "estimate"):
        return Markup("The coefficient of {} could not be estimated.").format(label)
    if not is_finite:
        return Markup("For {}, there is no finite estimate.").format(subject)
    if row.get("std_error") == 0 and not is_known(row, "statistic"):
        return Markup("For {}, {}, which is not a free parameter.").format(
            subject, equation(estimates.symbol, f"{row['estimate']:g}")
        )
    symbol, row = (ratio.symbol, row) if ratio else estimates.write_up.quoted(estimates.symbol, row)
    parts, aside = [estimate(symbol, row, estimates.level)], ""
    if is_known(row, "statistic", "p_value"):
        statistic = estimates.wording.statistic
        df = {"t": [row.get("df", glance.get("df_residual"))], "χ²": [1]}.get(statistic, [])
        if df == [math.inf]:
            statistic, df = "z", []
        parts.append(outcome_of_test(statistic, row, *filter(None, df)))
        spans_null = not (row["conf_low"] > bool(ratio) or row["conf_high"] < bool(ratio))
        if is_known(row, "conf_low") and spans_null == (row["p_value"] < 1 - estimates.level):
            aside = "; the interval and the test are different approximations, and disagree"
    return Markup("For {}, {}{}.").format(subject, Markup(", ").join(parts), aside)


def _intercept(estimates: Estimates) -> str:
    if estimates.wording.intercept:
        return estimates.wording.intercept
    is_alone = len(estimates.table) == 1 and "offset(" not in estimates.description.formula
    if is_alone and estimates.fit.handle.has(can.LeastSquares):
        return "the mean"
    return "the intercept" + " on the link scale" * bool(estimates.wording.ratios)


def _on_the_slopes(
    estimates: Estimates, meaningful: list[bool], glance: Row, keep: Sequence[str] | None
) -> list[Markup]:
    """The intercept is quoted if it is asked for, or is all there is."""
    curves = {at: curve for curve in estimates.curves for at in curve.rows}
    plain = estimates.table.to_dict("records")
    slopes = [
        (at, plain[at], None) if estimates.is_baseline(row) else (at, row, ratio)
        for at, (row, ratio) in enumerate(estimates.rows())
        if row.get("component") not in ANCILLARY and (keep or estimates.is_effect(row))
        if (at == curves[at].rows[0] if at in curves else keep or row.get("status") != "dropped")
    ]
    if keep is not None:
        ranked = [(estimates.terms.rank(each[1]["term"], keep, ()), each) for each in slopes]
        slopes = [each for place in range(len(keep)) for rank, each in ranked if rank == place]
    else:
        effects = [each for each in slopes if each[1]["term"] != "(Intercept)"]
        slopes = effects if effects or estimates.write_up.terms() else slopes
    if keep is None and len(slopes) > MOST_TERMS:
        return [Markup("Its {} coefficients are given in the table.").format(len(slopes))]
    return [
        _on_a_curve(estimates, curves[at], row)
        if at in curves
        else _on_a_term(estimates, row, ratio, meaningful[at], glance)
        for at, row, ratio in slopes
    ]


def on_interactions(estimates: Estimates) -> str:
    """What an interaction's lower-order terms mean, which depends on the factors' coding."""
    sides, terms = estimates.fit.handle.design.formula.tree.sides, estimates.terms
    if not any(node.value in (":", "*", "/", "^", "%in%") for s in sides for node in s.outline):
        return ""
    products = (parts for parts in map(terms.parts, estimates.table["term"]) if parts[1:])
    codings = {
        terms.of_variable(p.variable): terms.coding_of(p.variable) for ps in products for p in ps
    }
    averaged = [name for name, coding in codings.items() if coding in _CENTRED]
    if "custom" in codings.values():
        meaning = "hold where the other variables in it, or their contrasts, are zero"
    elif not averaged:
        meaning = (
            "are conditional effects, where the other variables in it are zero or at their "
            "reference level"
        )
    elif len(averaged) == len(codings):
        meaning = "are averaged over the levels of the other factors in it"
    else:
        meaning = (
            f"are averaged over the levels of {numbers.enumerated(averaged)}, and hold where "
            "any other variable in it is zero or at its reference level"
        )
    return f"The lower-order terms of an interaction {meaning}."


def _in_quotes(outcome: str, described: Description) -> str:
    """A label may be a phrase, such as "In the labour force", which a sentence must set apart."""
    label = described.labels.get(described.status if described.is_time else described.outcome, "")
    return outcome.replace(label, f"“{label}”", 1) if " " in label else outcome


def on_the_setting(described: Description) -> list[str]:
    outcome = _in_quotes(described.outcome_in_words(), described)
    said = f"The outcome was {'the ' * described.is_time}{outcome}."
    return [said] * bool(outcome) + on_the_design(described)


def on_the_design(described: Description) -> list[str]:
    errors = described.errors_in_words()
    design = map(as_sentence, described.design_in_words(verb="was"))
    return [*design, *[f"Standard errors were {errors}."] * bool(errors)]


def _size(estimates: Estimates, glance: Row) -> Markup:
    """N is the number of cases where whole weights count them, and else of rows."""
    described, cases = estimates.description, float(glance.get("n_cases", math.nan))
    size = cases if cases.is_integer() else glance.get("n_obs", described.rows_used)
    text = equation("N", numbers.count(size))
    if rows_are := estimates.wording.rows_are:
        text = escape(f"{numbers.count(size)} {rows_are}")
    elif described.row_is == "interval":
        text = escape(f"{numbers.counted(round(size), 'interval')} of follow-up")
    elif described.clusters or estimates.fit.handle.has(can.Groups):
        text += " observations"
    if described.n_subjects is not None:
        text += f" of {numbers.counted(described.n_subjects, 'subject')}"
    elif (own := description_of(estimates.fit)).n_clusters and own.errors != "design":
        text += f" in {numbers.counted(own.n_clusters, 'cluster')}"
    if "n_events" not in glance:
        return text
    if described.is_time or not described.censoring:
        return text + f", {numbers.counted(glance['n_events'], 'event')}"
    is_two_sided = described.censoring == "interval"
    return text + f", {numbers.count(glance['n_events'])} uncensored" * (not is_two_sided)


def _of_the_family(estimates: Estimates, glance: Row, keep: Sequence[str] | None) -> Iterable[str]:
    if keep is not None and estimates.write_up.quotes_effects:
        return ()
    if keep is None or not (terms := estimates.write_up.terms()):
        return estimates.write_up.sentences(glance)
    kept = (name for name in terms if estimates.terms.rank(name, keep, ()) is not None)
    return map(estimates.write_up.on_a_term, kept, repeat(glance))


def results_text(
    estimates: Estimates, glances: list[dict[Any, Any]], keep: Sequence[str] | None = None
) -> Markup:
    fit = estimates.fit
    first = glances[0] if glances else {}
    outcome = _in_quotes(estimates.outcome(), estimates.description)
    outcome = (
        "the " * outcome.startswith("time to ") + "the outcome " * (outcome[:1] == "“") + outcome
    )
    kind = fit.handle.title
    if not kind.split()[0].endswith("'s") and kind[1].islower():
        initial = kind[0] if estimates.wording.is_named_after else kind[0].lower()
        kind = f"{'An' if kind[0] in 'AEIOU' else 'A'} {initial}{kind[1:]}"
    outcome += " for each term" * (not estimates.is_one_model)
    fitted = f"{kind} was fitted" + f" to {outcome}" * bool(outcome)
    sentences = [Markup("{} ({}).").format(fitted, _size(estimates, first))]
    sentences += map(escape, on_the_design(estimates.description))
    sentences += cautions(estimates.doubts)
    meaningful = estimates.meaningful()
    if estimates.has_failed and not any(meaningful):
        return Markup(" ").join([*sentences, NOT_WRITTEN_UP])
    if not estimates.has_failed:
        own = estimates.write_up.on_the_fit
        sentences += (escape(own(row)) or _on_the_fit(estimates.wording, row) for row in glances)
    sentences += _on_the_slopes(estimates, meaningful, first, keep)
    if not estimates.has_failed:
        sentences += map(escape, _of_the_family(estimates, first, keep))
    sentences.append(escape(on_interactions(estimates) * estimates.is_one_model))
    sentences.append(escape(estimates.wording.reading))
    return Markup(" ").join(filter(None, sentences))


def cautions(doubts: Sequence[Doubt]) -> list[Markup]:
    return [Markup("Caution: {}.").format(doubt.text) for doubt in doubts]


def with_cautions(sentences: Iterable[str], doubts: Sequence[Doubt]) -> Markup:
    """A result that failed has only its cautions."""
    if any(doubt.failed for doubt in doubts):
        return Markup(" ").join([*cautions(doubts), NOT_WRITTEN_UP])
    return Markup(" ").join([*sentences, *cautions(doubts)])


def on_a_scale(table: pd.DataFrame) -> Iterator[Markup]:
    described, (whole, *items) = description_of(table), table.to_dict("records")
    turned = numbers.enumerated([described.label(i["variable"]) for i in items if i["reversed"]])
    low, high = (numbers.share(whole[name]) for name in ("conf_low", "conf_high"))
    interval = f"{numbers.percent(described.level or 0.95)} CI [{low}, {high}]"
    yield Markup("For the scale of {} ({}){}, Cronbach's {}, {}.").format(
        numbers.counted(len(items), "item"),
        equation("N", numbers.count(whole["n_obs"])),
        f", with {turned} reversed" * bool(turned),
        equation("α", numbers.share(whole["estimate"])),
        with_minus(interval).replace(" ", TIE),
    )
    for item in (item for item in items if is_known(item, "alpha_if_dropped")):
        yield Markup("For {}, the item-rest correlation was {}, and without it {}.").format(
            described.label(item["variable"]),
            equation("r", numbers.share(item["item_rest_correlation"])),
            equation("α", numbers.share(item["alpha_if_dropped"])),
        )


def mediation_text(result: Any) -> Markup:
    described, effects = description_of(result), result.effects()
    quoted = effects[effects["effect"].isin(["indirect", "indirect_total", "direct", "total"])]
    outcome = _in_quotes(described.outcome_in_words(), described)
    opening = (
        f"A mediation analysis of {outcome} ({described.sample_in_words()}) "
        f"estimated {result._contrast}. It used {result._method.text}."
    )
    sentences = [escape(opening)]
    for row in labelled(quoted).to_dict("records"):
        through = f" through {row['mediator']}" * (row["effect"] == "indirect effect")
        figures = estimate("estimate", row, result._level)
        sentences.append(Markup("For the {}{}, {}.").format(row["effect"], through, figures))
    return Markup(" ").join(sentences)
