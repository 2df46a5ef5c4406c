"""How a meta-analysis is spoken of: its heading, columns, sentences, figures and verdicts."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

import rparity
from rparity.base import numbers
from rparity.base.glossary import Column
from rparity.data import label as value_label
from rparity.errors import InputError
from rparity.fitting.phrases import equation, holds, is_known, judged, outcome_of_test
from rparity.fitting.rows import numeric_predictors
from rparity.fitting.wording import (
    OF_REML,
    Diagnostic,
    Fact,
    Ratio,
    Row,
    Shown,
    Verdict,
    Wording,
    WriteUp,
)
from rparity.models.escalc import MEASURES, Measure, measure_labelled
from rparity.models.rma_sentences import (
    SYMBOLS,
    cochran,
    component,
    is_of_one_group,
    on_a_component,
)
from rparity.results import description_of
from rparity.runtime.decode import single_values
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

COLUMNS: dict[str, str | Column] = {
    "yi": Column("A study's effect size", "Effect size"),
    "vi": Column("The sampling variance of a study's effect size", "Sampling variance"),
    "tau_squared": Column("The variance of the true effects", "τ²", at_foot=32),
    "tau_squared_std_error": Column("The standard error of that variance", "SE of τ²"),
    "i_squared": Column("Its percentage of the total variance", "I² (%)", decimals=1, at_foot=33),
    "h_squared": Column("The total variance over the sampling variance", "H²", decimals=2),
    "percent_explained": Column("Of τ², by the moderators", "τ² explained (%)", decimals=1),
    "q": Column("Cochran's statistic of the heterogeneity that is left", "Q", decimals=2),
    "q_df": Column("The degrees of freedom of Q", "df of Q", decimals=0),
    "q_p_value": Column("The p-value of Q", "p of Q"),
    "between_q": Column("Cochran's Q between subgroups", "Q between subgroups", decimals=2),
    "between_df": Column("Its degrees of freedom", "df between subgroups", decimals=0),
    "between_p_value": Column("Its p-value", "p between subgroups"),
    "pred_low": Column("The lower limit for a new study's true effect", "Lower prediction limit"),
    "pred_high": Column("The upper limit for a new study's true effect", "Upper prediction limit"),
    "percent_weight": Column("A study's share of the weights", "Weight (%)", decimals=1),
    "covariance_ratio": "The determinant of the covariance without the study, over that with it",
    "left_out": "The study, or the group of effect sizes, that was left out",
    "side": "The side of the funnel on which studies were filled in",
    "n_filled": Column("The number of studies that were filled in", "Studies filled in"),
}
_ESTIMATORS = {
    "REML": "REML",
    "ML": "maximum likelihood",
    "DL": "the DerSimonian-Laird method",
    "PM": "the Paule-Mandel method",
    "HE": "Hedges' method",
    "HS": "the Hunter-Schmidt method",
    "SJ": "the Sidik-Jonkman method",
    "EB": "empirical Bayes",
}
_TESTS = {
    "z": "z tests",
    "t": "t tests",
    "knha": "t tests with the Knapp-Hartung adjustment",
    "adhoc": "t tests with the truncated Knapp-Hartung adjustment",
}
_STRUCTURES = {
    "UN": "unstructured",
    "HCS": "one correlation",
    "CS": "one variance and one correlation",
    "DIAG": "no correlation",
    "ID": "one variance and no correlation",
}
_OF_VARIANT = (
    "variance",
    "std_error",
    "method",
    "test",
    "dfs",
    "struct",
    "correlation",
    "covariance",
)
_FEW_STUDIES, _MOST_IN_A_FOREST, _MOST_TO_REFIT = 10, 60, 200


class Synthesis(NamedTuple):
    """What a fit is. `shape` is as in R's `meta_shape`, and `groups` are its random terms.

    `typical` is the median sampling variance. The `outermost` random term has `n_groups`.
    """

    method: str
    groups: tuple[Any, ...]
    measure: Measure
    shape: str
    typical: float
    outermost: str
    n_groups: int

    @property
    def is_tested(self) -> bool:
        return self.shape == "regression" or not is_of_one_group(self.measure.label)

    @property
    def is_common(self) -> bool:
        return self.method not in _ESTIMATORS

    def scale(self, back_transform: bool) -> tuple[Code | None, str]:
        """The R function to apply to an effect size, if any, and the name of what it then is."""
        measure = self.measure
        if back_transform and not measure.inputs and not measure.inverse:
            raise InputError("The measure is unknown. Give rma() its `measure`, to back-transform.")
        is_moved = back_transform and measure.inverse
        return (Code(measure.inverse), measure.natural) if is_moved else (None, measure.label)


def synthesis_of(fit: Any) -> Synthesis:
    given, described = fit.handle.arguments, description_of(fit)
    label = described.labels.get(described.outcome)
    name = given["measure"] or measure_labelled(label)
    return Synthesis(
        given["method"],
        tuple(term for term in fit.handle.design.formula.tree.predictors if term.groups),
        MEASURES[name] if name else Measure(label or "effect size", ()),
        **single_values(run(fit.handle.script, "meta_outline(fit)").value),
    )


def study_names(fit: Any, columns: Sequence[str], between: str = " ", gap: str = "") -> list[str]:
    """For each row that was used, its values in these columns or else its label."""
    source, rows = fit.handle.design.source, fit.handle.used_rows()
    if not columns:
        start = "Study " * numbers.is_unlabelled(source.index)
        return [start + name for name in numbers.row_labels(source.index, rows)]
    cells = [source.series(source.column(name).name).iloc[rows] for name in columns]
    texts = ([value_label(value) if pd.notna(value) else gap for value in own] for own in cells)
    return [between.join(filter(None, row)) for row in zip(*texts, strict=True)]


def wording(fit: Any) -> Wording:
    model, given, label = synthesis_of(fit), fit.handle.arguments, description_of(fit).label
    kind, tests = "Common-effect" if model.is_common else "Random-effects", _TESTS[given["test"]]
    errors = (
        f"variances in {given['variance']}" if given["variance"] else f"in {given['std_error']}"
    )
    facts, said = [], []
    if not model.is_common:
        facts.append(Fact("Heterogeneity", f"estimated by {_ESTIMATORS[model.method]}"))
        said.append(f"Heterogeneity was {facts[0].text}.")
    if model.groups:
        has_factor = any(term.symbols != term.groups for term in model.groups)
        kind = "Multivariate" if has_factor else "Multilevel"
        if has_factor:
            structure = _STRUCTURES[given["struct"] or "UN"]
            for_r = 'struct="CS"' * (not given["struct"])
            facts.append(Fact("Covariance of the true effects", structure, for_r))
        if given["test"] == "t":
            source = "residual" if given["dfs"] == "residual" else "containment"
            tests += f", on {source} degrees of freedom"
        errors += ", with known covariances" * bool(given["covariance"])
        if given["correlation"] is not None:
            within = f"{given['correlation']:g} within {label(model.groups[0].groups[0])}"
            errors += f", with an assumed correlation of {within}"
            said.append(f"The sampling errors were assumed to have a correlation of {within}.")
    facts += [Fact("Sampling errors", errors), Fact("Tests", tests)]
    inference = "P-values" if model.is_tested else "Confidence intervals"
    said += [f"{inference} are from {tests}."] * (given["test"] != "z")
    if model.shape == "means" and model.is_tested:
        said.append("The test of the model is that all its effects are zero.")
    grouped = f"effect sizes in {model.n_groups:,} groups of {label(model.outermost)}"
    measure, has_means = model.measure, model.shape != "regression"
    ratio = Ratio(f"Pooled {measure.natural}", measure.symbol)
    no_ratios = f"The effect size is the {measure.label}, so these values are not ratios."
    return Wording(
        f"{'Mantel-Haenszel' if model.method == 'MH' else kind} meta-analysis",
        "z" if given["test"] == "z" else "t",
        "χ²" if given["test"] == "z" else "F",
        "Wald test",
        ratios={"": ratio} if has_means and measure.symbol else {},
        no_ratios=(no_ratios,) * bool(measure.inputs and not measure.symbol),
        reading=" ".join(said),
        facts=tuple(facts),
        variant=", ".join(
            [f"{name}={given[name]!r}" for name in _OF_VARIANT if given[name]]
            + [f"({term.text})" for term in model.groups]
        ),
        measures=OF_REML if model.method == "REML" else {},
        is_named_after=model.method == "MH",
        intercept="the pooled effect" * (model.shape == "pooled"),
        rows_are=grouped if model.groups else "studies",
    )


def _interval(low: float, high: float) -> str:
    return numbers.with_minus(numbers.interval(low, high, numbers.decimals_of_interval(low, high)))


class Heterogeneity(WriteUp):
    heading = "Pooled effect and heterogeneity"

    def __init__(self, fit: Any) -> None:
        super().__init__(fit)
        self.model = synthesis_of(fit)

    @property
    def _level(self) -> float:
        return self.description.level or 0.95

    def _pooled(self) -> Any:
        return self.fit.pooled(level=self._level, back_transform=bool(self.model.measure.inverse))

    def _spread(self) -> Any:
        """The intervals of a model with random terms take too long to go with every print."""
        return self.fit.heterogeneity(level=None if self.model.groups else self._level)

    def on_the_fit(self, glance: Row) -> str:
        is_idle = self.model.shape == "means" and not self.model.is_tested
        return "Its effects are of single groups, and are not tested against zero." * is_idle

    def quoted(self, symbol: str, row: Row) -> tuple[str, Row]:
        measure, row = self.model.measure, dict(row)
        if self.model.shape == "regression":
            return symbol, row
        if not self.model.is_tested:
            del row["statistic"]
        if measure.symbol or not measure.inverse:
            return measure.label if measure_labelled(measure.label) else "estimate", row
        names = ("estimate", "conf_low", "conf_high")
        query = rcode.call(measure.inverse, [row[name] for name in names])
        row.update(zip(names, run(None, query).value, strict=True))
        return f"back-transformed {measure.natural}", row

    def tables(self) -> Iterator[Shown]:
        if self.model.shape != "regression":
            name = self.model.measure.natural or self.model.measure.label
            yield Shown(f"Pooled {name}", self._pooled())
        spread = self._spread()
        spread["measure"] = spread["measure"].replace(SYMBOLS)
        left = "Residual heterogeneity" if self.model.shape != "pooled" else "Heterogeneity"
        yield Shown(left, spread)

    def sentences(self, glance: Row) -> Iterator[str]:
        level, spread = numbers.percent(self._level), self._spread()
        rows = spread[~spread["measure"].isin(["tau", "h_squared"])].to_dict("records")
        described = description_of(spread).with_labels(self.description.labels)
        parts = [on_a_component(row, described, self.model.typical) for row in rows]
        if self.model.groups and is_known(glance, "i_squared"):
            parts.append("in total, " + equation("I²", f"{glance['i_squared']:.0f}%"))
        parts += [cochran(glance)] if is_known(glance, "q", "q_p_value") else []
        left = "residual " * (self.model.shape != "pooled")
        yield Markup("For the {}heterogeneity, {}.").format(left, Markup("; ").join(parts))
        if self.model.shape != "pooled":
            return
        measure, (row,) = self.model.measure, self._pooled().to_dict("records")
        if is_known(row, "pred_low"):
            name, limits = measure.natural or "effect", _interval(row["pred_low"], row["pred_high"])
            yield f"The {level} prediction interval of the true {name} in a new study was {limits}."

    def rows(self) -> dict[tuple[int, str], float]:
        rows = self._spread().to_dict("records") if self.model.groups else ()
        return {(1, component(row, self.description)): row["estimate"] for row in rows}

    def pictures(self) -> Iterator[tuple[str, Callable[..., object], float]]:
        fit, count, caption = self.fit, self.fit.provenance.rows_used, "Funnel plot"
        if count <= _MOST_IN_A_FOREST:
            forest = partial(rparity.plot_forest, fit, level=self._level)
            yield "Forest plot", forest, 1.8 + 0.24 * count
        else:
            caption += f". The forest plot is left out for over {_MOST_IN_A_FOREST} effect sizes."
        yield caption, partial(rparity.plot_funnel, fit, level=self._level), 3.6
        factors = "".join(fit.provenance.contrasts)
        for name in (n for n in numeric_predictors(fit.handle.design) if f"({n}" not in factors):
            bubbles = partial(rparity.plot_bubble, fit, name, level=self._level)
            yield f"The effect along {self.description.label(name)}", bubbles, 3.6


def checks(fit: Any) -> list[Diagnostic]:
    model, count = synthesis_of(fit), fit.provenance.rows_used
    found = [
        Diagnostic("Heterogeneity", None, partial(_heterogeneity, model)),
        Diagnostic("Number of studies", None, partial(_enough_studies, fit, model)),
    ]
    if not model.groups and count >= _FEW_STUDIES:
        found.append(Diagnostic("Small-study effects", fit.egger_test, _asymmetry))
    if not model.groups and model.method != "MH" and count <= _MOST_TO_REFIT:
        # Without the rows' labels, which the page's script need not hold.
        influence = partial(fit.handle.table, "meta_influence(fit, dat)")
        found.append(Diagnostic("Influence", influence, partial(_influence, fit)))
    return found


def _heterogeneity(model: Synthesis, *, glance: Row) -> Verdict | None:
    if not is_known(glance, "q", "q_p_value"):
        return None
    finding = cochran(glance)
    if is_known(glance, "i_squared"):
        finding += "; " + equation("I²", f"{glance['i_squared']:.0f}%")
    if holds({"statistic": glance["q"], "p_value": glance["q_p_value"]}):
        meaning = "No evidence that the true effects vary. With few studies, Q has little power."
        return Verdict("sound", finding, meaning)
    if model.is_common:
        meaning = "The true effects vary, so a common effect is too precise. Use random effects."
        return Verdict("concern", finding, meaning)
    meaning = "The true effects vary, and the model gives their mean. Give a prediction interval."
    return Verdict("reading", finding, meaning)


def _enough_studies(fit: Any, model: Synthesis, *, glance: Row) -> Verdict:
    count = glance.get("n_groups", glance["n_obs"])
    finding = f"{count:,.0f} {'independent groups' if model.groups else 'studies'}"
    if model.shape == "regression" and glance["n_obs"] < _FEW_STUDIES * glance["df"]:
        meaning = "With fewer than 10 effect sizes for each slope, the slopes are exploratory."
        return Verdict("concern", finding, meaning)
    if count >= _FEW_STUDIES:
        return Verdict("sound", finding, "There are enough to estimate the heterogeneity.")
    is_bold = fit.handle.arguments["test"] == "z" and not model.is_common
    meaning = "With fewer than 10, neither heterogeneity nor publication bias can be judged well."
    meaning += " The z tests tend to give p-values that are too small." * is_bold
    return Verdict("concern" if is_bold else "reading", finding, meaning)


def _asymmetry(test: Row) -> Verdict:
    return judged(
        holds(test),
        "Egger's " + outcome_of_test("t", test, test["df"]),
        "No evidence that the funnel plot is asymmetric. That does not rule out publication bias.",
        "Smaller studies have other effects than larger ones, from publication bias or otherwise.",
    )


def _influence(fit: Any, *studies: Row) -> Verdict:
    flagged = [at for at, study in enumerate(studies) if study["influential"] is True]
    names = numbers.enumerated(numbers.row_labels(fit.handle.design.source.index, flagged))
    return judged(
        not flagged,
        f"Influential: {'rows' if flagged[1:] else 'row'} {names}" if flagged else "None flagged",
        "No study is beyond metafor's cut-offs of DFFITS, Cook's distance, leverage or DFBETAS.",
        "The result would change much without such a study. Report that analysis too.",
    )
