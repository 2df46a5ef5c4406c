"""Sentences in APA style for any result that a paper reports."""

import functools
import math
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import pandas as pd
from markupsafe import Markup

from rparity.analyses.classifiers.cv_auc import CvAuc
from rparity.analyses.classifiers.roc import Roc
from rparity.analyses.effects.marginal_means import GridResult
from rparity.analyses.effects.moderation import JohnsonNeyman, SimpleSlopes
from rparity.analyses.mediation.mediate import CausalMediation, Mediation
from rparity.analyses.mediation.moderated import ModeratedMediation
from rparity.analyses.survival.curves import SurvivalCurves
from rparity.analyses.terms.repeated_anova import RepeatedAnova
from rparity.base import numbers
from rparity.base.checks import checked
from rparity.errors import InputError, RparityError
from rparity.fitting import Fit
from rparity.fitting.phrases import equation, is_known, outcome_of_test
from rparity.fitting.wording import Row
from rparity.reporting import headings
from rparity.reporting import sentences as say
from rparity.reporting.estimates import Estimates
from rparity.reporting.terms import require_terms
from rparity.results.doubts import doubts_named, doubts_of
from rparity.results.result import Result, computation_of
from rparity.runtime.jobs import run
from rparity.script import rcode

_MOST_ROWS = 40
_KEYS = ("effect", "component", "response", "term", "hypothesis", "model", "test", "variable")
_SIGNS = ("not significant", "significantly positive", "significantly negative")
_MEASURES = {"emmean": "M", "prob": "probability"}


@checked
def apa(
    fit: Result | pd.DataFrame,
    *,
    options: Mapping[str, Any] | None = None,
    labels: Mapping[str, str] | None = None,
) -> str:
    """A result as sentences in APA style. A model's are the same as in its report.

    Args:
        fit: A fit; another result, as of `repeated_anova`, `mediate` or `roc`; or a table of tests
            or estimates, as of `anova`, `avg_slopes` or `contrasts()`, or up to 40 of its rows.
        options: For a fit, arguments of its `coefficients()`, such as `{"vcov": "HC3"}`.
        labels: For a fit, as in `model_table`.
    """
    if isinstance(fit, Fit):
        estimates = Estimates(fit, options or {}, labels or {})
        require_terms(estimates.names(), labels=labels)
        return say.results_text(estimates, estimates.summaries(estimates.glance())).striptags()
    if options or labels:
        raise InputError("`options` and `labels` apply only to a fit.")
    is_table = isinstance(fit, pd.DataFrame)
    doubts = doubts_named(fit.attrs.get("doubts", ())) if is_table else doubts_of(fit._script)  # type: ignore[union-attr, arg-type]
    return say.with_cautions(_sentences(fit), doubts).striptags()


@functools.singledispatch
def _sentences(result: Any) -> Iterator[str]:
    """Lazily, since a result that failed may have none to give. Plain text is escaped later."""
    yield f"{result._heading()[0]}."
    yield from _of_a_table(result._main_table())


@_sentences.register
def _of_a_table(table: pd.DataFrame) -> Iterator[str]:
    is_test = {"statistic", "p_value"} <= set(table)
    if not is_test and "estimate" not in table:
        raise InputError("This table has no tests or estimates to write up. Use paper_table().")
    if not 0 < len(table) <= _MOST_ROWS:
        raise InputError(f"The table has {len(table):,} rows; choose from 1 to {_MOST_ROWS}.")
    if method := str(table.attrs.get("method", "")):
        yield f"{method[0].upper()}{method[1:]}."
    is_joint = "estimate" not in table or "df_denominator" in table
    yield from _tests(table) if is_joint else _estimates(table)
    for name in dict.fromkeys(table.get("adjust", ())):
        if name != "none":
            yield f"The p values have the {headings.adjustment(name)} adjustment."


def _subject(row: Row) -> str:
    named = [row[key] for key in _KEYS if isinstance(row.get(key), str)]
    if isinstance(row.get("other"), str):
        named[-1] += f" and {row['other']}"
    if isinstance(row.get("level"), str):
        named[-1] += f" = {row['level']}"
    if row.get("contrast") not in (None, "dY/dX") and isinstance(row["contrast"], str):
        is_bare = "adjust" in row  # emmeans' contrasts name their term.
        named = [*named[: -1 if is_bare else None], row["contrast"]]
    if row.get("effect") in ("indirect", "direct", "total"):
        named[0] = f"the {named[0]} effect"
    subject = ", ".join(named).replace("_", " " if "effect" in row else "_")
    if isinstance(row.get("probe"), str):
        value = row["moderator_value"]
        shown = value if isinstance(value, str) else numbers.with_minus(numbers.number(value, 2))
        is_summary = not isinstance(value, str) and row["probe"].startswith(("me", "16th", "84th"))
        subject += f" at {shown}" + f" ({row['probe']})" * is_summary
    where = [row["by"]] if isinstance(row.get("by"), str) else []
    where += [f"τ = {row['tau']:g}"] if "tau" in row else []
    return subject + "".join(f" where {each}" for each in where)


def _sentence(row: Row, parts: list[Markup]) -> Markup:
    text = Markup(", ").join(parts)
    subject = _subject(row).strip()
    return (
        Markup("For {}, {}.").format(subject, text) if subject else "The result was " + text + "."
    )


def _denominators(table: pd.DataFrame, tested: pd.DataFrame) -> list[float] | None:
    candidates = [
        tested[name].tolist() for name in ("df_denominator", "df_residual") if name in table
    ]
    if "term" in table:
        candidates += [[df] for df in table.loc[table["term"] == "Residuals", "df"]]
    with suppress(RparityError):  # A copy has no script, and a test of data no fit.
        own = run(computation_of(table).script, "as.numeric(df.residual(fit$native))").value
        candidates += [own.tolist()] * len(own)
    candidates.insert(len(candidates) if {"df_denominator", "sum_sq"} & {*table} else 0, [math.inf])
    given = (tested[name].tolist() for name in ("statistic", "df", "p_value"))
    found = run(None, rcode.call("denominators_of", *given, rcode.call("list", *candidates))).value
    return None if found is None else found.tolist() * (len(tested) // len(found))


def _tests(table: pd.DataFrame) -> Iterator[str]:
    tested = table.dropna(subset=["statistic", "p_value"])
    tested = tested[tested["term"] != "(Intercept)"] if "term" in tested else tested
    denominators = _denominators(table, tested) if "df" in table and len(tested) else None
    for at, row in enumerate(tested.to_dict("records")):
        if denominators:
            test = say.wald_test(row | {"df_denominator": denominators[at]})
        else:
            test = outcome_of_test("statistic", row)
        if "model" in row:
            row["model"] += " against the model before it"
        yield _sentence(row, [test])


def _symbol(row: Row, measure: str | None) -> str:
    if "auc_a" in row:
        return "difference in AUC"
    if "zero_order" in row:
        return "r"
    if "probe" in row and "effect" not in row:
        return "b"
    return measure.replace(".", " ") if measure and not measure.endswith("trend") else "estimate"


def _estimates(table: pd.DataFrame) -> Iterator[str]:
    level = table.attrs.get("level", 0.95)
    for row in table.to_dict("records"):
        if not is_known(row, "estimate"):
            yield _sentence(row, [Markup("there is no estimate")])
            continue
        measure = _MEASURES.get(row.get("measure", ""), row.get("measure"))
        parts = [say.estimate(_symbol(row, measure), row, level)]
        is_mean = "level" in row  # Nobody asks whether a mean is zero.
        if is_known(row, "statistic", "p_value") and not (is_mean and "trend" not in str(measure)):
            normal = math.erfc(abs(row["statistic"]) / math.sqrt(2))
            df = row.get("df", math.inf if math.isclose(normal, row["p_value"]) else math.nan)
            by = "z" if math.isinf(df) else "t"
            parts.append(outcome_of_test(by, row, *[df] * math.isfinite(df)))
        yield _sentence(row, parts)


@_sentences.register
def _grid(result: GridResult) -> Iterator[str]:
    title, _, scale, *_ = result._heading()
    yield f"{title}, o{scale[1:]}."
    yield from _of_a_table(result._main_table())


@_sentences.register
def _slopes(result: SimpleSlopes) -> Iterator[str]:
    table = result.slopes()
    df = run(result._script, "as.numeric(sets[[1]][['df']])").value
    if "df" not in table and len(df) == 1:
        table = table.assign(df=df[0])
    yield f"{result._heading()[0]}."
    yield from _of_a_table(table)


@_sentences.register
def _region(result: JohnsonNeyman) -> Iterator[str]:
    yield f"{result._heading()[0]}."
    for row in result.regions().to_dict("records"):
        ends = " to ".join(numbers.number(row[f"moderator_{end}"], 2) for end in ("low", "high"))
        slope = f"the slope of {_subject(row)} was {_SIGNS[int(row['sign'])]}"
        yield f"From {numbers.with_minus(ends)} ({row['share']:.0%} of the rows), {slope}."


@_sentences.register
def _mediation(result: Mediation | CausalMediation) -> Iterator[str]:
    yield say.mediation_text(result)


@_sentences.register
def _moderated(result: ModeratedMediation) -> Iterator[str]:
    yield from _of_a_table(result.effects())
    yield "The index of moderated mediation follows."
    yield from _of_a_table(result.index())


@_sentences.register
def _area(result: Roc | CvAuc) -> Iterator[str]:
    kind = "cross-validated area" if isinstance(result, CvAuc) else "area"
    area = say.estimate("AUC", result.auc().iloc[0].to_dict())
    yield f"By the {kind} under the ROC curve, discrimination was " + area + "."


@_sentences.register
def _medians(result: SurvivalCurves) -> Iterator[str]:
    for row in result.glance().to_dict("records"):
        what = f" of kind {row['state']}" if "state" in row else ""
        what += ", by weight" * ("n_cases" in row)
        size = numbers.count(row.get("n_cases", row["n_obs"]))
        text = f"In the group {row['group']}, {numbers.count(row['n_events'])} of {size}"
        text += f" had the event{what}"
        if is_known(row, "median"):
            text += ", " + say.estimate(
                "median", row | {"estimate": row["median"]}, result._level, 1
            )
        yield text + "; the median was not reached" * math.isnan(row.get("median", 0)) + "."


@_sentences.register
def _repeated(result: RepeatedAnova) -> Iterator[str]:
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
        yield _sentence(row, [say.wald_test(row), size + aside])
