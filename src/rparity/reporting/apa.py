"""Sentences in APA style for any result that a paper reports."""

import functools
import math
from collections.abc import Iterator, Mapping
from typing import Any

import pandas as pd
from markupsafe import Markup

import rparity
from rparity.analyses.classifiers.cv_auc import CvAuc
from rparity.analyses.classifiers.roc import Roc
from rparity.analyses.effects.marginal_tables import GridResult
from rparity.analyses.effects.moderation import JohnsonNeyman
from rparity.analyses.mediation.mediate import CausalMediation, Mediation
from rparity.analyses.mediation.moderated import ModeratedMediation
from rparity.analyses.propensity import Propensity
from rparity.analyses.survival.curves import SurvivalCurves
from rparity.analyses.terms.repeated_anova import RepeatedAnova
from rparity.base import numbers
from rparity.base.checks import as_list, checked
from rparity.errors import InputError
from rparity.fitting import Fit
from rparity.fitting.phrases import (
    as_sentence,
    equation,
    estimate,
    is_known,
    outcome_of_test,
    p_text,
)
from rparity.fitting.wording import Row
from rparity.many.univariable import Univariable
from rparity.reporting import headings, propensity, subgroups
from rparity.reporting import sentences as say
from rparity.reporting.crude import estimates_of
from rparity.reporting.estimates import ANCILLARY
from rparity.reporting.presented import Names, require_among
from rparity.reporting.terms import require_terms
from rparity.results import Description, description_of
from rparity.results.labels import NAMING_COLUMNS, effect_in_words, labelled_term, labelled_values
from rparity.results.result import Result

_Said = tuple[Any, Row, list[Markup]]
"""A row of a table, after its label and before the parts of its sentence."""

_MOST_ROWS = 40
_KEYS = (
    "equation", "effect", "component", "response", "mediator", "term", "hypothesis", "model",
    "test", "variable",
)  # fmt: skip
_PLACES = {"time": "time", "probability": "probability", "step": "step", "rho": "ρ", "cost": "cost"}
_PLACES |= {"tau": "τ", "predictor": "predictor", "predictor_value": "predictor"}
_PLACES |= {"threshold": "threshold", "specificity": "specificity", "sensitivity": "sensitivity"}
_NO_COLUMNS = {"(Intercept)": "the intercept", "GLOBAL": "all terms together"}
_SIGNS = ("not significant", "significantly positive", "significantly negative")
_MEASURES = {"emmean": "M", "prob": "probability", "response": "estimate"}


@checked
def apa(
    fit: Result | pd.DataFrame,
    *,
    options: Mapping[str, Any] | None = None,
    labels: Mapping[str, str] | None = None,
    keep: Names | None = None,
) -> str:
    """Write a result up as sentences in APA style.

    The sentences for a model are the same as in its report.

    Args:
        fit: A fit; another result, such as that of `repeated_anova`, `mediate` or `roc`; or a table
            of up to 40 tests or estimates, such as that of `anova`, `avg_slopes` or `contrasts()`.
        options: For a fit, arguments of its `coefficients()`, such as `{"vcov": "HC3"}`.
        labels: A dict from names of columns to the labels to print. For a fit it may also name
            terms and coefficients. These labels override those of the data.
        keep: The only terms to write up, in this order, for a fit or a table of terms. For a fit,
            it may name columns, terms or coefficients. Without it, a fit's coefficients are quoted
            only if there are at most 12.

    Returns:
        The sentences, as plain text. No-break spaces keep each statistic on one line.

    In R:
        No call corresponds to it. The numbers are those of the result's own tables, such as
        `summary(fit)`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> text = rp.apa(rp.anova(rp.lm("mpg ~ wt", cars)))
        >>> print(text.replace("\\N{NO-BREAK SPACE}", " "))
        Type II tests. The outcome was mpg. For wt, F(1, 30) = 91.38, p < .001.
    """
    wanted = None if keep is None else as_list(keep)
    if wanted == []:
        raise InputError("`keep` is empty. Name at least one term.")
    if isinstance(fit, Fit | Univariable):
        estimates = estimates_of(fit, options or {}, labels or {})
        require_terms([*estimates.names(), *estimates.write_up.terms()], keep=wanted)
        require_terms(estimates.names(), labels=labels)
        glances = estimates.summaries(estimates.glance())
        return say.results_text(estimates, glances, wanted).striptags()
    if options:
        raise InputError("`options` applies only to a fit.")
    if labels or wanted:
        fit = _chosen(fit, labels, wanted)
    described = description_of(fit)
    return say.with_cautions(_sentences(fit), described.cautions()).striptags()


def _chosen(
    table: Result | pd.DataFrame, labels: Mapping[str, str] | None, keep: list[str] | None
) -> pd.DataFrame:
    """A copy with only the rows to `keep`, and with the `labels` in its description."""
    if not isinstance(table, pd.DataFrame):
        raise InputError("`labels` and `keep` apply to a fit or a table. Pass this result's table.")
    described = description_of(table)
    names = [*table.get("term", ()), *(n for key in NAMING_COLUMNS for n in table.get(key, ()))]
    columns = subgroups.columns_named(described)
    require_among(map(str, [*names, *columns]), "not in the table", labels=labels)
    require_among(map(str, table.get("term", ())), "not in the column `term`", keep=keep)
    rows = [at for name in keep or () for at, term in enumerate(table["term"]) if term == name]
    chosen = table.iloc[list(dict.fromkeys(rows))].copy() if keep else table.copy()
    chosen.attrs["description"] = described.with_labels(labels).as_attrs()
    return chosen


@functools.singledispatch
def _sentences(result: Any) -> Iterator[str]:
    """Lazily, since a result that failed may have none to give. Plain text is escaped later."""
    yield f"{result._heading()[0]}."
    yield from _of_a_table(result._main_table())


_sentences.register(Propensity, propensity.sentences)


@_sentences.register
def _of_a_table(table: pd.DataFrame) -> Iterator[str]:
    described = description_of(table)
    if subgroups.is_of_subgroups(table):
        yield from subgroups.sentences_on(table, described)
        return
    if {"alpha_if_dropped", "reversed", "conf_low"} <= {*table} and table["estimate"].count():
        yield from say.on_a_scale(table)
        return
    if method := described.method.partition("event: ")[0].rstrip("; "):
        yield as_sentence(method)
    yield from say.on_the_setting(described)
    yield from _by_its_family(table) or _rows(table)
    yield from headings.on_adjustment(table)


def _by_its_family(table: pd.DataFrame) -> list[str]:
    """A table has no class, so each class that writes up tables of its own is asked."""
    writers = (getattr(getattr(rparity, name), "_on_a_table", None) for name in rparity.__all__)
    return [text for write in filter(None, writers) if len(table) for text in write(table, _rows)]


def _rows(table: pd.DataFrame) -> Iterator[str]:
    is_test = "p_value" in table and not {"statistic", "test"}.isdisjoint(table)
    if not is_test and {"estimate", "critical_5"}.isdisjoint(table):
        raise InputError("This table has no tests or estimates to write up. Use paper_table().")
    if not 0 < len(table) <= _MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows; choose from 1 to {_MOST_ROWS}.")
    described = description_of(table)
    is_joint = "estimate" not in table or "df_denominator" in table
    rows = list(_tests(table, described) if is_joint else _estimates(table, described))
    if not rows:
        raise InputError("No row of this table has a test to write up.")
    names = [(_subject(row, described), str(row.get("measure", ""))) for _, row, _ in rows]
    for (label, _, parts), (subject, measure) in zip(rows, names, strict=True):
        is_unnamed = not (subject or measure or len(rows) == 1)
        if is_unnamed or names.count((subject, measure)) > 1:  # As are predictions.
            subject = ", ".join(filter(None, [f"the row labelled {label}", subject]))
        yield _sentence(subject, parts)


def _subject(row: Row, described: Description) -> str:
    """All that tells a row from the others."""
    texts = {key: value for key, value in row.items() if isinstance(value, str)}
    texts |= {k: labelled_term(texts[k], described) for k in NAMING_COLUMNS if k in texts}
    if texts.get("term") in _NO_COLUMNS:
        texts["term"] = _NO_COLUMNS[texts["term"]]
    if texts.get("component") == "location":  # It goes without saying.
        del texts["component"]
    if effect := texts.get("effect"):
        texts["effect"] = f"the {effect_in_words(effect)}"
    through = "through {}" if effect else "with the mediator {}"
    for key, form in {"equation": "the {} equation", "mediator": through}.items():
        texts |= {key: form.format(texts[key])} if key in texts else {}
    named = [texts[key] for key in _KEYS if key in texts]
    if "other" in texts:
        named[-1] += f" and {texts['other']}"
    if "level" in texts:
        named[-1] += f" = {texts['level']}"
    if (contrast := texts.get("contrast", "dY/dX")) != "dY/dX":
        named.append(labelled_values(contrast, described))
    if "group" in row:
        if "term" in texts:  # A random term.
            named[-1] += f" across the groups of {labelled_term(row['group'], described)}"
        else:
            named.insert(0, _group(row, described))
    elif described.censoring and described.method and "n_events" in row and not named:
        named.append(f"the groups of {_compared(described)}")
    if "state" in texts:
        named.append(_state(texts["state"], described))
    if "left_out" in texts:
        named.insert(0, f"the fit without {texts['left_out']}")
    subject = ", ".join(named)
    if "probe" in texts:
        value, probe = row["moderator_value"], texts["probe"]
        shown = value if isinstance(value, str) else numbers.with_minus(numbers.number(value, 2))
        is_summary = not isinstance(value, str) and probe.startswith(("me", "16th", "84th"))
        named_by = f"{described.label(described.moderator)} = " * bool(described.moderator)
        subject += f" at {named_by}{shown}" + f" ({probe})" * is_summary
    elif "moderator_value" in row:
        subject += f" at {row['moderator_value']:g}"
    if "by" in texts:
        subject += f" where {labelled_values(texts['by'], described)}"
    for key in (key for key in _PLACES if key not in texts and not pd.isna(row.get(key))):
        place = f"{row[key]:g}" if isinstance(row[key], float | int) else numbers.cell(row[key])
        subject += f"{' at ' * bool(subject)}{_PLACES[key]} = {place}"
    return subject.strip()


def _compared(described: Description) -> str:
    terms = (term.strip() for term in described.formula.partition("~")[2].split("+"))
    return " and ".join(labelled_term(term, described) for term in terms if "strata(" not in term)


def _group(row: Row, described: Description) -> str:
    group = labelled_values(str(row["group"]), described)
    return group if "=" in group else "all rows" if group == "all" else f"the group {group}"


def _state(state: str, described: Description) -> str:
    return (
        "no event"
        if state == "(none)"
        else f"the event {described.label(described.status)} = {state}"
    )


def _sentence(subject: str, parts: list[Markup]) -> Markup:
    text = Markup(", ").join(parts)
    return (
        Markup("For {}, {}.").format(subject, text) if subject else "The result was " + text + "."
    )


def _test(row: Row, described: Description) -> Markup:
    """The statistic under its name, with its degrees of freedom, and the p-value."""
    if "statistic" not in row:  # An exact test.
        return p_text(row["p_value"])
    symbol, df = described.statistic or "statistic", row.get("df", math.nan)
    if "critical_5" in row:
        found, critical = (numbers.number(row[name], 3) for name in ("statistic", "critical_5"))
        side = "above" if row["statistic"] > row["critical_5"] else "not above"
        return equation(symbol, found) + f", which is {side} the 5% critical value of {critical}"
    known = described.df_denominator or math.nan
    if symbol == "F":
        residual = row.get("df_residual", math.nan) if math.isnan(known) else known
        return say.wald_test({"df_denominator": residual, **row})
    if symbol == "t":
        df = row.get("df", known)
        symbol = "z" if math.isinf(df) else "t"
    elif symbol == "χ²" and "estimate" in row:
        df = row.get("df", 1)
    return outcome_of_test(symbol, row, *[df] * (symbol != "z" and math.isfinite(df)))


def _tests(table: pd.DataFrame, described: Description) -> Iterator[_Said]:
    tested = table.dropna(subset=table.columns.intersection(["statistic", "p_value"]))
    if "term" in tested and "group" not in tested and len(tested) > 1:
        tested = tested[tested["term"] != "(Intercept)"]
    for label, row in zip(tested.index, tested.to_dict("records"), strict=True):
        if "model" in row and described.statistic:  # Else the column may be the caller's.
            row["model"] += " against the model before it"
        yield label, row, [_test(row, described)]


def _symbol(row: Row, measure: str | None, described: Description) -> str:
    if "auc_a" in row:
        return "difference in AUC"
    if "zero_order" in row:
        return "r"
    if "probe" in row and "effect" not in row:
        return described.estimate or "b"
    if measure and measure.endswith(".trend"):
        return f"slope of {labelled_term(measure.removesuffix('.trend'), described)}"
    if measure and measure != "estimate" and not (measure == "ratio" and described.estimate):
        return measure.replace(".", " ")
    is_no_ratio = row.get("term") == "(Intercept)" or row.get("component") in ANCILLARY
    if described.estimate.endswith("ratio") and is_no_ratio:
        return "exp(b)"
    if described.estimate == "mean" and "variable" in row and isinstance(row.get("level"), str):
        return "proportion"
    return described.estimate or "estimate"


def _estimates(table: pd.DataFrame, described: Description) -> Iterator[_Said]:
    for label, row in zip(table.index, table.to_dict("records"), strict=True):
        if not is_known(row, "estimate"):
            yield label, row, [Markup("there is no estimate")]
            continue
        measure = _MEASURES.get(row.get("measure", ""), row.get("measure"))
        symbol = _symbol(row, measure, described)
        parts = [estimate(symbol, row, described.level, kind=described.interval_symbol())]
        is_mean = "level" in row  # Nobody asks whether a mean is zero.
        is_tested = is_known(row, "statistic", "p_value") or {"test", "p_value"} <= set(row)
        if is_tested and not (is_mean and "trend" not in str(measure)):
            parts.append(_test(row, described))
        yield label, row, parts


@_sentences.register
def _grid(result: GridResult) -> Iterator[str]:
    title, _, scale, *_ = result._heading()
    table = result._main_table()
    yield f"{title}." if "method" in table.attrs else f"{title}, o{scale[1:]}."
    yield from _of_a_table(table)


@_sentences.register
def _region(result: JohnsonNeyman) -> Iterator[str]:
    yield f"{result._heading()[0]}."
    yield from say.on_the_setting(described := description_of(result))
    for row in result.regions().to_dict("records"):
        ends = " to ".join(numbers.number(row[f"moderator_{end}"], 2) for end in ("low", "high"))
        slope = f"the slope of {_subject(row, described)} was {_SIGNS[int(row['sign'])]}"
        yield f"From {numbers.with_minus(ends)} ({row['share']:.0%} of the rows), {slope}."


@_sentences.register
def _mediation(result: Mediation | CausalMediation) -> Iterator[str]:
    yield say.mediation_text(result)


@_sentences.register
def _moderated(result: ModeratedMediation) -> Iterator[str]:
    yield from _of_a_table(result.effects())
    yield from _rows(result.index())


@_sentences.register
def _area(result: Roc | CvAuc) -> Iterator[str]:
    kind = "cross-validated area" if isinstance(result, CvAuc) else "area"
    area = estimate("AUC", result.auc().iloc[0].to_dict())
    yield f"By the {kind} under the ROC curve, discrimination was " + area + "."
    yield from say.on_the_setting(description_of(result))


@_sentences.register
def _medians(result: SurvivalCurves) -> Iterator[str]:
    yield from say.on_the_setting(described := description_of(result))
    for row in result.glance().to_dict("records"):
        what = _state(row["state"], described) if "state" in row else "the event"
        events, size = (
            numbers.count(row[n]) for n in ("n_events", "n_cases" if "n_cases" in row else "n_obs")
        )
        counted = f"{events} of {size} had {what}"
        if described.row_is == "interval":
            counted = f"{events} of {size} intervals of follow-up ended in {what}"
        text = Markup("For {}, {}").format(_group(row, described), counted)
        text += ", by weight" * ("n_cases" in row)
        if is_known(row, "median"):
            text += ", " + estimate("median", row | {"estimate": row["median"]}, result._level, 1)
        yield text + "; the median was not reached" * math.isnan(row.get("median", 0)) + "."


@_sentences.register
def _repeated(result: RepeatedAnova) -> Iterator[str]:
    yield from say.on_the_setting(described := description_of(result))
    mauchly = {row["term"]: row for row in result.sphericity().to_dict("records")}
    for row in result.tests().to_dict("records"):
        if row["term"] == "(Intercept)":
            continue
        aside = Markup()
        if (test := mauchly.get(row["term"])) and not test["p_value"] >= 0.05:
            epsilon = row["epsilon_greenhouse_geisser"]
            row |= {name: row[name] * epsilon for name in ("df", "df_denominator")}
            row["p_value"] = row["p_greenhouse_geisser"]
            aside = Markup(" (Greenhouse-Geisser {}; Mauchly's {})").format(
                equation("ε", numbers.share(epsilon)), outcome_of_test("W", test)
            )
        size = "generalized " + equation("η²", numbers.share(row["generalized_eta_squared"]))
        yield _sentence(_subject(row, described), [say.wald_test(row), size + aside])
