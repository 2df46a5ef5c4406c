"""The facts about a result that printing, sentences, tables, plots and reports all draw on.

Each fact is recorded on a step of the script by the code that knows it, and so reaches every
result that rests on that step. A table carries its description in `attrs`.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, Literal, Self, TypeVar

from rparity.results.doubts import Doubt, doubts_named, doubts_of
from rparity.script import Script

_Step = TypeVar("_Step", bound=Script)

_CODINGS = {
    "contr.poly": "polynomial contrasts (.L is the linear trend over its ordered levels)",
    "contr.sum": "sum contrasts (each level against the mean of the levels)",
    "contr.helmert": "Helmert contrasts (each level against the mean of those before it)",
    "custom": "the contrasts given",
}
_WEIGHTS = {
    "cases": "numbers of cases",
    "grouped cases": "numbers of cases",
    "inverse variances": "taken as inverse variances",
    "sampling": "sampling weights",
}
_NO_AND_YES = (("0", "1"), ("false", "true"), ("no", "yes"))
_ERRORS = {
    "model": "",
    "none": "",
    "design": "design-based",
    "jackknife": "by the jackknife",
    "boot": "by the bootstrap",
    "iid": "for identically distributed errors (iid)",
    "nid": "by a sandwich with local estimates of the sparsity (nid)",
    "ker": "by Powell's kernel sandwich",
    "rank": "not computed, since the confidence intervals invert a rank test",
}
_FAST = "with fast=True, so the last digits can differ from those of R's default call"
_NAME_OR_STRING = re.compile(r'"[^"]*"|`[^`]*`|[\w.]+(?![\w.(]| = )')


@dataclass(frozen=True, kw_only=True)
class Description:
    """Plain values, empty where a fact is unknown or does not apply. Columns go by their names."""

    formula: str = ""
    outcome: str = ""
    """A column or an expression. Of a censored outcome, it is the time or other value itself."""
    back_transformed: str = ""
    """The column to whose scale the estimates of an `outcome` such as log(y) were taken back."""
    is_geometric: bool = False
    """Whether that makes geometric means of them."""
    status: str = ""
    """The column or expression that says whether the outcome was observed or censored."""
    event: str = ""
    """The value of `status`, or of a binary `outcome`, that is modelled `against` the others."""
    against: str = ""
    censoring: Literal["", "right", "left", "interval"] = ""
    is_time: bool = False
    """Whether the outcome is a time to an event. That of a Tobit model is not."""
    labels: Mapping[str, str] = field(default_factory=dict)

    rows_used: int | None = None
    rows_dropped: int = 0
    subset: str = ""
    row_is: Literal["case", "interval", "count"] = "case"
    n_cases: int | None = None
    """Where a row is a count of cases, their sum."""
    n_events: int | None = None
    """The rows with the event, whatever their weights."""
    n_subjects: int | None = None
    n_imputations: int | None = None

    weights: str = ""
    weights_mean: str = ""
    """As in `r_scripts/core/weights.R`."""
    has_fractional_weights: bool = False
    balancing: Mapping[str, Any] = field(default_factory=dict)
    """Of rows that a propensity score has weighted or matched; see `data.balancing`."""
    errors_from: str = ""
    """In words, a part of a survey's design that no other field has, as its replicate weights."""
    strata: tuple[str, ...] = ()
    offsets: tuple[str, ...] = ()
    clusters: tuple[str, ...] = ()
    n_clusters: int | None = None
    errors: str = ""
    """The standard errors: "model", "robust", "design", "none", or a value of `vcov` or `se`."""
    is_prewhitened: bool = True
    df_residual: float | None = None
    """Of a fit whose own tests are t and F."""

    is_fast: bool = False

    references: Mapping[str, str] = field(default_factory=dict)
    codings: Mapping[str, str] = field(default_factory=dict)
    """R's name for the contrasts of each factor, or "custom"."""
    doubts: tuple[str, ...] = ()

    held: Mapping[str, str] = field(default_factory=dict)
    """The values of the other predictors at which the estimates were computed."""
    averaged_over: tuple[str, ...] = ()
    moderator: str = ""

    method: str = ""
    estimate: str = ""
    """What the column `estimate` holds, in the singular, as "odds ratio" or "difference"."""
    measures: Mapping[str, str] = field(default_factory=dict)
    """What a reader calls the values of the column `measure`."""
    ratio: str = ""
    """What the ratio of two marginal means is, as "hazard ratio"."""
    is_exponentiated: bool = False
    """Whether the estimates and intervals are exponentiated, and the standard errors are not."""
    statistic: str = ""
    """The symbol of the column `statistic`, as "t", "z", "F", "χ²" or "W"."""
    df_denominator: float | None = None
    """The degrees of freedom of t, or the second ones of F, if no column has them."""
    interval: str = ""
    """The method of the confidence intervals, as "Wald" or "profile likelihood"."""
    level: float | None = None

    def as_attrs(self) -> dict[str, Any]:
        """The facts that are known, as JSON holds them."""
        known = ((n, value) for n, value in vars(self).items() if value != getattr(_NOTHING, n))
        return {name: list(value) if isinstance(value, tuple) else value for name, value in known}

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> Self:
        stored = attrs.get("description")
        given = stored.items() if isinstance(stored, dict) else ()
        known: dict[str, Any] = {
            n: tuple(v) if isinstance(v, list) else v for n, v in given if n in _NAMES
        }
        return cls(**known)

    def with_labels(self, labels: Mapping[str, str] | None) -> Self:
        """The caller's `labels` go before those of the data."""
        return replace(self, labels={**self.labels, **(labels or {})})

    def label(self, *names: str) -> str:
        """Of columns, or of expressions in them."""
        return " and ".join(map(self._label, names))

    def _label(self, text: str) -> str:
        if text in self.labels or f"`{text}`" in self.formula or re.fullmatch(r"[\w. ]*", text):
            return self.labels.get(text, text)
        bare = re.sub(r"^(?:as\.)?factor\(([\w.]+)\)$|^I(?=\()", r"\1", text)
        labelled = _NAME_OR_STRING.sub(lambda m: self.labels.get(n := m[0].strip("`"), n), bare)
        return text if labelled == bare else labelled

    def event_in_words(self) -> str:
        """As "status = 2". A label stands alone where the event is a plain yes."""
        if not self.event:
            return "an event" * bool(self.censoring)
        name = self.status or self.outcome
        is_yes = (self.against.casefold(), self.event.casefold()) in _NO_AND_YES
        is_condition = bool(self.status) and self.event.casefold() == "true"
        stands_alone = is_condition or (is_yes and self.label(name) != name)
        return self.label(name) + f" = {self.event}" * (not stands_alone)

    def outcome_in_words(self) -> str:
        if self.is_time:
            return f"time to {self.event_in_words()}"
        if self.censoring:
            return f"{self.label(self.outcome)} ({self.censoring}-censored)"
        if self.back_transformed:
            how = f"back-transformed from {self.label(self.outcome)}"
            how += " to geometric means" * self.is_geometric
            return f"{self.label(self.back_transformed)}, {how}"
        return self.event_in_words() or self.label(self.outcome)

    def rows_in_words(self) -> str:
        """As "227 rows, after 1 was dropped, where age > 40"."""
        if self.rows_used is None:
            return ""
        text = f"{self.rows_used:,} {'interval' if self.row_is == 'interval' else 'row'}"
        text += "s" * (self.rows_used != 1) + " of time" * (self.row_is == "interval")
        if self.n_cases is not None:
            text += f" that count {self.n_cases:,} cases"
        if self.n_subjects is not None:
            text += f" of {self.n_subjects:,} subjects"
        if dropped := self.rows_dropped:
            text += f", after {dropped:,} {'was' if dropped == 1 else 'were'} dropped"
        return text + f", where {self.subset}" * bool(self.subset)

    def subset_in_words(self) -> str:
        condition = self.subset + " is true" * self.subset.isidentifier()
        return f"restricted to the rows where {condition}" * bool(condition)

    def weights_in_words(self) -> str:
        """As "weighted by w (sampling weights)"."""
        # Such weights are only guessed to be a sample's, and `cautions` says how they were taken.
        is_guessed = (self.weights_mean, self.errors) == ("sampling", "model")
        label, meaning = self.label(self.weights), _WEIGHTS.get(self.weights_mean, "")
        if self.weights == self.balancing.get("weights"):
            meaning = "propensity-score weights"
        is_plain = is_guessed or meaning.removesuffix("s") in label.casefold()
        return (f"weighted by {label}" + f" ({meaning})" * (not is_plain)) * bool(self.weights)

    def strata_in_words(self) -> str:
        return f"stratified by {self.label(*self.strata)}" * bool(self.strata)

    def errors_in_words(self) -> str:
        """What follows "Standard errors were", as "robust". It is empty for the model's own."""
        clusters, kind = self.label(*self.clusters), self.errors
        details = [kind] * kind.startswith("HC")
        details += [f"{self.n_clusters:,} clusters"] if self.n_clusters else []
        if kind == "driscoll_kraay":
            text, details = f"Driscoll-Kraay, for the panel of {clusters}", []
        elif kind == "newey_west":
            text = "Newey-West" + ", not prewhitened" * (not self.is_prewhitened)
        elif clusters:
            text = ", ".join(filter(None, [_ERRORS.get(kind), f"clustered by {clusters}"]))
        elif details:
            text = "robust" + " to unequal variances" * (not self.balancing)
        else:
            text = _ERRORS.get(kind, kind)
        text += f", from {self.errors_from}" * bool(self.errors_from and text)
        return text + f" ({', '.join(details)})" * bool(details)

    def setting(self) -> dict[str, str]:
        """By subject, what no write-up may leave out."""
        facts = {
            "Outcome": self.outcome_in_words(),
            "Subset": self.subset,
            "Weights": self.weights_in_words().removeprefix("weighted by "),
            "Strata": self.label(*self.strata),
            "Offset": self.label(*self.offsets),
            "Standard errors": self.errors_in_words(),
            "Fitted": _FAST * self.is_fast,
        }
        return {subject: text for subject, text in facts.items() if text}

    def design_in_words(self, subject: str = "the analysis", verb: str = "is") -> list[str]:
        """Clauses on any subset, weights, strata and offset, and on other predictors' values."""
        design = " and ".join(filter(None, [self.weights_in_words(), self.strata_in_words()]))
        design = ", and ".join(filter(None, [design, self.subset_in_words()]))
        clauses = {subject: design, "the offset": self.label(*self.offsets)}
        clauses["each estimate"] = ", and ".join(reversed(self.conditions_in_words()))
        return [f"{name} {verb} {text}" for name, text in clauses.items() if text]

    def conditions_in_words(self) -> list[str]:
        """How the estimates treat the predictors that their rows do not name."""
        held = ", ".join(f"{self.label(name)} = {value}" for name, value in self.held.items())
        averaged = ", ".join(map(self.label, self.averaged_over))
        clauses = {"averaged over the levels of": averaged, "at": held}
        return [f"{opening} {text}" for opening, text in clauses.items() if text]

    def analysis_in_words(self) -> list[str]:
        """Clauses for the note of a table or figure, with what its tests and intervals rest on."""
        errors = self.errors_in_words()
        cautions = (f"caution: {doubt.text}" for doubt in self.cautions())
        return [
            *self.design_in_words(),
            *[f"standard errors are {errors}"] * bool(errors),
            *cautions,
        ]

    def sample_in_words(self) -> str:
        """The rows, with any weights and strata."""
        parts = (self.rows_in_words(), self.weights_in_words(), self.strata_in_words())
        return ", ".join(filter(None, parts))

    def coding_facts(self) -> list[tuple[str, str]]:
        """With their subjects: the event, the reference levels, and any factor that has none."""
        event = f"{self.label(self.status or self.outcome)} = " * bool(self.censoring)
        event += f"{self.event} (against {self.against})"
        event += f", in {self.n_events:,} of the rows" if self.n_events is not None else ""
        references = ", ".join(f"{self.label(n)} = {at}" for n, at in self.references.items())
        coded = ((name, c) for name, c in self.codings.items() if c in _CODINGS)
        facts = [
            ("Observed" if self.censoring and not self.is_time else "Event", self.event and event),
            ("Reference levels", references),
            *(("", f"{self.label(name)} has {_CODINGS[c]}") for name, c in coded),
        ]
        return [fact for fact in facts if fact[1]]

    def coding_lines(self) -> list[str]:
        return [f"{subject}: {text}".removeprefix(": ") for subject, text in self.coding_facts()]

    def interval_in_words(self) -> str:
        """As "95% confidence intervals (Wald)". Without a `level`, none is claimed."""
        level = f"{100 * self.level:.10g}% " if self.level else ""
        if self.interval == "prediction":
            return f"{level}prediction intervals"
        return f"{level}confidence intervals" + f" ({self.interval})" * bool(self.interval)

    def interval_symbol(self) -> str:
        return "PI" if self.interval == "prediction" else "CI"

    def cautions(self) -> list[Doubt]:
        """The cautions about the fit, the most serious first, and any about its weights."""
        found = doubts_named(self.doubts)
        if self.weights and self.has_fractional_weights and self.errors == "model":
            is_precision = self.weights_mean == "inverse variances"
            taken_for = "inverse variances" if is_precision else "numbers of cases"
            text = (
                f"the standard errors treat the weights as {taken_for}, but sampling or "
                "inverse-probability weights need robust standard errors"
            )
            found.append(Doubt("weights", text, False))
        pairs, weights = self.balancing.get("pairs"), self.balancing.get("weights", self.weights)
        is_conditional = pairs in re.findall(r"[\w.]+", self.formula)
        is_heeded = pairs in self.clusters and weights == self.weights
        if pairs and self.errors and not (is_conditional or is_heeded):
            ignored = "weights of the matching" if pairs in self.clusters else "matched sets"
            found.append(Doubt("pairs", f"the analysis ignores the {ignored}", False))
        return found

    def warnings_of_errors(self) -> list[str]:
        """For model-based standard errors of rows that a propensity score has balanced."""
        remedy = "Fit the model to the {} rows of the propensity score or to its design(), and use "
        remedy += "results that have robust standard errors."
        texts = {
            "weights": "The weights are from a propensity score, and are not whole numbers of "
            "cases or inverse variances, so the model's own standard errors are wrong. "
            + remedy.format("weighted()"),
            "pairs": "The rows were matched, but the model ignores the matched sets or their "
            "weights, so its own standard errors are wrong. " + remedy.format("matched()"),
        }
        return [texts[d.kind] for d in self.cautions() if self.balancing and d.kind in texts]

    def warnings_of_balancing(self) -> list[str]:
        """For a model of rows that a propensity score has weighted or matched."""
        own = doubts_named(self.balancing.get("doubts", ()))
        return [*(f"The effect may be biased: {d.text}." for d in own), *self.warnings_of_errors()]

    def warnings(self) -> list[str]:
        """For what follows from a fit, and does not repeat the fit's own."""
        return [f"This rests on a doubtful fit: {doubt.text}." for doubt in self.cautions()]


_NOTHING = Description()
_NAMES = frozenset(each.name for each in fields(Description))


def with_facts(step: _Step, **facts: Any) -> _Step:
    """Record fields of `Description` on a step that is new, and so is no other result's yet."""
    assert _NAMES.issuperset(facts), facts.keys() - _NAMES
    step.facts = {**step.facts, **facts}
    return step


def with_labels(step: _Step, labels: Mapping[str, str], used: Collection[str]) -> _Step:
    """Add the labels of the columns that a new step `used`. Those of others may be private."""
    own = {name: labels[name] for name in used if name in labels}
    return with_facts(step, labels=facts_of(step).get("labels", {}) | own)


def facts_of(script: Script) -> dict[str, Any]:
    """A later step overrides an earlier one. A script that gathers several has what they share."""
    if script.parent is not None:
        return {**facts_of(script.parent), **script.facts}
    first, *others = [facts_of(other) for other, _ in script.borrowed.values()] or [{}]
    shared = {n: value for n, value in first.items() if all(o.get(n) == value for o in others)}
    return {**shared, **script.facts}


def description_after(script: Script, **own: Any) -> Description:
    doubts = tuple(doubt.kind for doubt in doubts_of(script))
    return Description(**facts_of(script) | own, doubts=doubts)
