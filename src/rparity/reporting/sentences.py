"""Results in APA style. `Markup.format` escapes all that is put into it."""

import math
from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from rparity import rcode
from rparity.checks import checked
from rparity.fit import Fit
from rparity.reporting import numbers
from rparity.reporting.customs import Customs, Estimates, Ratio, block_label, outcome_of
from rparity.reporting.numbers import with_minus

Row = Mapping[Any, Any]

_MOST_TERMS = 12
_TIE = "\N{NO-BREAK SPACE}"
_EQUALS = f"{_TIE}={_TIE}"


def is_known(row: Row, *names: str) -> bool:
    return all(not math.isnan(row.get(name, math.nan)) for name in names)


def equation(symbol: str, figure: str) -> Markup:
    """APA sets Latin symbols in italics, but not Greek ones or abbreviations."""
    is_italic = symbol[0].isascii() and len(symbol.rstrip("²¹")) == 1
    form = Markup(f"<i>{{}}</i>{_EQUALS}{{}}" if is_italic else f"{{}}{_EQUALS}{{}}")
    return form.format(symbol, with_minus(figure))


def p_text(p: float) -> Markup:
    return Markup("<i>p</i>{}").format(f" {numbers.p_relation(p)}".replace(" ", _TIE))


def outcome_of_test(symbol: str, row: Row, *df: float, decimals: int = 2) -> Markup:
    """As in "t(197) = 13.40, p < .001"."""
    text = equation(symbol, numbers.number(row["statistic"], decimals))
    if df:
        within = f",{_TIE}".join(numbers.count(value).replace(",", "") for value in df)
        text = text.replace(_EQUALS, f"({within}){_EQUALS}", 1)
    return Markup("{}, {}").format(text, p_text(row["p_value"]))


def estimate(symbol: str, row: Row, level: float = 0.95) -> Markup:
    low, high = row.get("conf_low", math.nan), row.get("conf_high", math.nan)
    decimals = numbers.decimals_to_tell(low, high)
    text = equation(symbol, numbers.number(row["estimate"], decimals, 2 if math.isnan(low) else 1))
    if limits := numbers.interval(low, high, decimals):
        return text + ", " + f"{numbers.percent(level)} CI {with_minus(limits)}".replace(" ", _TIE)
    return text


def overall_test(customs: Customs, glance: Row) -> Markup | None:
    if not is_known(glance, "statistic", "df", "p_value"):
        return None
    df = [glance["df"], *([glance["df_residual"]] if customs.overall == "F" else [])]
    return outcome_of_test(customs.overall, glance, *df)


def _measures(glance: Row) -> list[Markup]:
    symbols = {
        "r_squared": ("", "R²"),
        "adj_r_squared": ("adjusted ", "R²"),
        "r2_mcfadden": ("McFadden's ", "R²"),
        "r1": ("", "R¹"),
        "deviance_explained": ("", "deviance explained"),
    }
    return [
        words + equation(symbol, numbers.share(glance[name]))
        for name, (words, symbol) in symbols.items()
        if is_known(glance, name)
    ]


def _on_the_fit(customs: Customs, glance: Row) -> Markup:
    start = f"At {block}, the" if (block := block_label(glance)) else "The"
    test, measures = overall_test(customs, glance), _measures(glance)
    if test is None:
        if is_known(glance, "lambda", "n_selected"):
            penalty = equation("λ", numbers.number(glance["lambda"], least=3))
            kept = numbers.counted(glance["n_selected"], "penalized coefficient")
            start = Markup("At {}, which left {} other than zero, the").format(penalty, kept)
        text = Markup(" and ").join(measures)
        return Markup("{} model had {}.").format(start, text) if measures else Markup()
    verdict = "was significant" if glance["p_value"] < 0.05 else "was not significant"
    return Markup("{} {} of the model {}, {}.").format(
        start, customs.overall_by, verdict, Markup(", ").join([test, *measures])
    )


def _subject(fit: Fit, term: str) -> str:
    """What a coefficient is the effect of, where its name leaves no doubt."""
    design = fit._design
    for name in design.formula.bare_predictors():
        column, symbol = design.frame.by_name[name], rcode.name(name)
        if column.kind == "number" and term in (name, symbol):
            variables = {v.text for v in design.formula.tree.predictors if name in v.symbols}
            return f"each unit of {name}" if variables <= {name, symbol} else f"the term {term}"
        references = fit.provenance.reference_levels
        for level in column.labels if name in references else ():
            if term in (f"{name}{level}", f"{symbol}{level}"):
                return f"{name} = {level} against {references[name]}"
    for name, reference in fit.provenance.reference_levels.items():
        if name.endswith(")") and term.startswith(name) and ":" not in term:
            return f"{name} = {term.removeprefix(name)} against {reference}"
    return f"the term {term}"


def _on_a_term(estimates: Estimates, row: Row, ratio: Ratio | None, glance: Row) -> Markup:
    standardized = estimates.options.get("standardize")
    subject = _subject(estimates.fit, row["term"])
    if standardized:
        subject = subject.replace("each unit", "each standard deviation", 1)
    if block := block_label(row):
        subject += f" at {block}" if "tau" in row else f" and the response {block}"
    if row.get("component") in ("count", "zero"):
        subject += f" in the {row['component']} equation"
    if not is_known(row, "estimate"):
        return Markup("The coefficient of {} could not be estimated.").format(row["term"])
    symbol = ratio.symbol if ratio else "β" if standardized else "b"
    parts = [estimate(symbol, row, estimates.level)]
    if is_known(row, "statistic", "p_value"):
        statistic = estimates.customs.statistic
        df = [glance["df_residual"]] if statistic == "t" else []
        parts.append(outcome_of_test(statistic, row, *df))
    return Markup("For {}, {}.").format(subject, Markup(", ").join(parts))


def has_interaction(fit: Fit) -> bool:
    sides = fit._design.formula.tree.sides
    return any(node.value in (":", "*", "/", "^", "%in%") for s in sides for node in s.outline)


def results_text(estimates: Estimates, glances: list[dict[Any, Any]]) -> Markup:
    fit = estimates.fit
    event, first = fit.provenance.event, glances[0] if glances else {}
    outcome = outcome_of(fit) + ("" if event is None else f" = {event}")
    kind = fit._title()
    if not kind.split()[0].endswith("'s") and kind[1].islower():
        kind = f"{'An' if kind[0] in 'AEIOU' else 'A'} {kind[0].lower()}{kind[1:]}"
    size = equation("N", numbers.count(first.get("n_obs", fit.provenance.rows_used)))
    sentences = [Markup("{} was fitted to {} ({}).").format(kind, outcome, size)]
    if errors := estimates.errors():
        sentences.append(Markup("Standard errors were {}.").format(errors))
    sentences += (Markup("Caution: {}.").format(doubt) for doubt in estimates.doubts(first))
    sentences += (_on_the_fit(estimates.customs, glance) for glance in glances)
    slopes = [
        (row, ratio)
        for row, ratio in estimates.rows()
        if row["term"] != "(Intercept)" and row.get("component") != "threshold"
        if row.get("status") != "dropped"
    ]
    if len(slopes) <= _MOST_TERMS:
        sentences += (_on_a_term(estimates, row, ratio, first) for row, ratio in slopes)
    else:
        sentences.append(Markup("Its {} slopes are given in the table.").format(len(slopes)))
    if has_interaction(fit):
        sentences.append(Markup("Terms below an interaction are conditional effects."))
    sentences.append(Markup("{}").format(estimates.customs.reading))
    return Markup(" ").join(filter(None, sentences))


def mediation_text(effects: list[dict[Any, Any]], level: float) -> Markup:
    wording = {
        "indirect": "the indirect effect through {mediator}",
        "indirect_total": "the indirect effects together",
        "direct": "the direct effect",
        "total": "the total effect",
    }
    parts = [
        Markup("{}, {}").format(
            wording[row["effect"]].format(**row), estimate("estimate", row, level)
        )
        for row in effects
        if row["effect"] in wording
    ]
    return Markup("The mediation analysis gave {}.").format(Markup("; ").join(parts))


@checked
def apa(fit: Fit, *, options: Mapping[str, Any] | None = None) -> str:
    """A model's results as sentences in APA style, the same as in its report.

    Args:
        fit: Any fit.
        options: Arguments of its `coefficients()`, such as `{"vcov": "HC3"}`.
    """
    estimates = Estimates(fit, options or {})
    return results_text(estimates, estimates.summaries(estimates.glance())).striptags()
