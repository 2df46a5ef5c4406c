"""A structural equation model in a report, in sentences and in a table for a paper."""

import math
from collections.abc import Callable, Iterator
from functools import cached_property, partial
from typing import Any, NamedTuple

import pandas as pd
from markupsafe import Markup

import rparity
from rparity.base import numbers
from rparity.fitting.phrases import (
    MOST_TERMS,
    TIE,
    equation,
    estimate,
    is_known,
    judged,
    outcome_of_test,
)
from rparity.fitting.wording import Diagnostic, Naming, Row, Shown, Verdict, WriteUp
from rparity.models.sem.columns import FORMS
from rparity.results import Description
from rparity.results.doubts import doubts_of
from rparity.runtime.jobs import run

_MOST_INDICES = 8
_KINDS = {"=~": "loading", "~": "path", ":=": "defined parameter"}
_KINDS |= {"|": "threshold", "~*~": "scaling factor"}


class Structure(NamedTuple):
    """`groups` has each group's number of rows."""

    groups: dict[str, int]
    latent: list[str]
    ordered: list[str]
    has_mediators: bool
    has_scales: bool
    has_products: bool


def structure_of(fit: Any) -> Structure:
    found = run(fit.handle.script, "sem_facts(fit)").value
    groups = dict(zip(found["groups"], found["sizes"].tolist(), strict=False))
    flags = (bool(found[name][0]) for name in ("has_mediators", "has_scales", "has_products"))
    return Structure(groups, [*found["latent"]], [*found["ordered"]], *flags)


class SemWriteUp(WriteUp):
    heading = "The solution"
    parts_of_terms = ("lhs", "op", "rhs")
    quotes_effects = True

    @cached_property
    def _parameters(self) -> dict[str, dict[Any, Any]]:
        rows = run(self.fit.handle.script, self.fit.handle.own_table()).value.to_dict("records")
        return {row["term"]: row for row in rows}

    @cached_property
    def _explained(self) -> set[str]:
        sides = {"=~": "rhs", "~": "lhs"}
        return {row[sides[row["op"]]] for row in self._parameters.values() if row["op"] in sides}

    @cached_property
    def _growing(self) -> list[str]:
        """A growth model's factors, whose means, variances and covariances are its results."""
        is_growth = self.fit.handle.title.endswith("growth model")
        return list(structure_of(self.fit).latent) if is_growth else []

    def naming(self, term: str, described: Description) -> Naming | None:
        row = self._parameters[term]
        names = (row["lhs"],) if row["op"] in (":=", "|", "~1") else (row["lhs"], row["rhs"])
        left, right = (described.labels.get(row[side], row[side]) for side in ("lhs", "rhs"))
        kind, label = self._kind(row), left
        subject = f"the {kind} of {left}"
        match row["op"]:
            case "=~":
                label, subject = f"{left} → {right}", f"the loading of {right} on {left}"
            case "~":
                label, subject = f"{right} → {left}", f"the path from {right} to {left}"
            case ":=":
                label = left if left != row["lhs"] else f"{left} = {row['rhs']}"
                subject = f"the parameter {label}"
            case "|":
                label, subject = f"{left}, {right}", f"the threshold {right} of {left}"
            case "~~" if row["lhs"] != row["rhs"]:
                label, subject = f"{left} ↔ {right}", f"{subject} and {right}"
        is_effect = row["op"] in ("~", ":=") or set(names) <= set(self._growing)
        return Naming(f"{kind.capitalize()}s", label, subject, is_effect, names)

    def _kind(self, row: Row) -> str:
        is_residual = not self._explained.isdisjoint([row["lhs"], row["rhs"]])
        if row["op"] == "~~":
            kind = "variance" if row["lhs"] == row["rhs"] else "covariance"
            return "residual " * is_residual + kind
        return _KINDS.get(row["op"], "intercept" if is_residual else "mean")

    def _standardized(self, *ops: str) -> pd.DataFrame:
        table: pd.DataFrame = self.fit.coefficients(standardize=True)
        return table[table["op"].isin(ops) & table["lhs"].ne(table["rhs"])]

    def tables(self) -> Iterator[Shown]:
        built, fit = structure_of(self.fit), self.fit
        table = self._standardized("=~", "~", "~~").drop(columns=list(self.parts_of_terms))
        names = [self.naming(term, self.description).label for term in table["term"]]  # type: ignore[union-attr]
        yield Shown(
            "Standardized estimates",
            table.assign(term=names),
            "A covariance is then a correlation.",
        )
        if len(shares := fit.r_squared()):
            yield Shown("Variance explained", shares)
        if built.has_mediators and len(effects := self._mediated()):
            yield Shown("Effects with an indirect part", effects.drop(columns=["lhs", "rhs"]))
        if built.has_scales:
            yield Shown("Reliability", fit.reliability())
        if fit.glance()["df"].item() > 0 and len(indices := fit.modification_indices()):
            note = "Freeing what these suggest is exploration, to be confirmed on other data."
            yield Shown(
                "The largest modification indices",
                indices.head(_MOST_INDICES).drop(columns=["lhs", "op", "rhs"]),
                note,
            )

    def pictures(self) -> Iterator[tuple[str, Callable[..., object], float]]:
        for group in structure_of(self.fit).groups or [None]:
            caption = "Path diagram" + f" of the group {group}" * bool(group)
            yield caption, partial(rparity.plot_sem, self.fit, group=group), 3.3

    def _mediated(self) -> pd.DataFrame:
        """With the confidence intervals of the coefficients that are shown."""
        shown = self.description
        interval = "bias_corrected" if shown.interval.startswith("bias") else None
        effects: pd.DataFrame = self.fit.effects(level=shown.level or 0.95, interval=interval)
        return effects[effects["term"].isin(effects["term"][effects["effect"] == "indirect"])]

    def on_the_fit(self, glance: Row) -> str:
        if not glance["df"] > 0:
            return "The model had no degrees of freedom, so its fit could not be tested."
        by = self.fit.handle.wording().overall_by
        verdict = "rejected" if glance["p_value"] < 0.05 else "did not reject"
        return Markup("The {} {} exact fit, {}; {}.").format(
            by, verdict, outcome_of_test("χ²", glance, glance["df"]), _indices(glance)
        )

    def sentences(self, glance: Row) -> Iterator[str]:
        built = structure_of(self.fit)
        if built.has_scales:
            loadings = self._standardized("=~").query("estimate != 0")["estimate"]
            ends = (
                numbers.with_minus(numbers.share(end)) for end in (loadings.min(), loadings.max())
            )
            yield "The standardized loadings ranged from {} to {}.".format(*ends)
        rows = self._mediated().to_dict("records") if built.has_mediators else []
        rows = [row for row in rows if row["effect"] == "indirect"]
        for row in rows * (len(rows) <= MOST_TERMS):
            cause, outcome = (self.description.labels.get(row[s], row[s]) for s in ("rhs", "lhs"))
            where = f" in the group {row['group']}" if "group" in row else ""
            figures = estimate("b", row, self.description.level)
            if self.description.estimate.startswith("standardized"):
                figures = estimate("β", {"estimate": row["std_estimate"]}) + ", " + figures
            yield Markup("For the indirect effect of {} on {}{}, {}.").format(
                cause, outcome, where, figures
            )

    def rows(self) -> dict[tuple[int, str], str]:
        if "df" not in (glance := self.fit.glance().iloc[0]):
            return {}
        scaled = "Scaled " * self.fit.handle.wording().overall_by.startswith("scaled")
        return {
            (0, f"{scaled}χ²"): numbers.number(round(glance["statistic"], 2), 2),
            (1, "df"): numbers.count(glance["df"]),
            (2, "p of χ²"): numbers.p_value(glance["p_value"]),
        }


def _form(glance: Row) -> str:
    return next(form for form in FORMS if form.replace(" ", "_") + "cfi" in glance)


def _index(glance: Row, name: str) -> float:
    return float(glance[_form(glance).replace(" ", "_") + name])


def _indices(glance: Row) -> Markup:
    def said(name: str, value: float) -> Markup:
        return equation(name, numbers.share(round(value, 3), 3))

    parts = [said(_form(glance) + n.upper(), _index(glance, n)) for n in ("cfi", "tli", "rmsea")]
    ends = (numbers.share(round(_index(glance, f"rmsea_{end}"), 3), 3) for end in ("low", "high"))
    parts.append(Markup("90% CI [{}, {}]".format(*ends).replace(" ", TIE)))
    return Markup(", ").join([*parts, said("SRMR", glance["srmr"])])


def checks_of(fit: Any) -> Iterator[Diagnostic]:
    is_proper = all(doubt.kind != "improper" for doubt in doubts_of(fit.handle.script))
    yield Diagnostic("Identification", None, _identification)
    yield Diagnostic("Admissibility", None, lambda: _admissibility(is_proper))
    yield Diagnostic("Exact fit", None, _exact_fit)
    yield Diagnostic("Approximate fit", None, _approximate_fit)
    if fit.glance()["df"].item() > 0:
        yield Diagnostic("Local fit", fit.residual_correlations, _local_fit, "residuals")


def _identification(glance: Row) -> Verdict:
    finding = f"{numbers.counted(glance['n_parameters'], 'free parameter')}, df {glance['df']:g}"
    return Verdict("sound", finding, "No other values near these estimates fit equally well.")


def _admissibility(is_proper: bool) -> Verdict:
    return judged(
        is_proper,
        "Proper solution" if is_proper else "Improper solution",
        "No variance is negative, and no correlation is impossible.",
        "A variance is negative, or a correlation is impossible. The warning names the variables.",
    )


def _exact_fit(glance: Row) -> Verdict:
    if not glance["df"] > 0:
        return Verdict("reading", "No degrees of freedom", "The model's fit cannot be tested.")
    return judged(
        glance["p_value"] >= 0.05,
        outcome_of_test("χ²", glance, glance["df"]),
        "The test does not reject the model. Other models may fit as well.",
        "The model does not reproduce the data within sampling error. A large sample detects even "
        "a small misfit, so see how large it is, and where it lies.",
    )


def _approximate_fit(glance: Row) -> Verdict | None:
    if not glance["df"] > 0 or not is_known(glance, "srmr") or math.isnan(_index(glance, "cfi")):
        return None
    misses = {
        "the CFI is below .95": _index(glance, "cfi") < 0.95,
        "the RMSEA is above .06": _index(glance, "rmsea") > 0.06,
        "the SRMR is above .08": glance["srmr"] > 0.08,
    }
    missed = numbers.enumerated([text for text, is_missed in misses.items() if is_missed])
    return judged(
        not missed,
        _indices(glance),
        "It meets the usual rules of thumb: CFI from .95, RMSEA up to .06 and SRMR up to .08.",
        f"By the usual rules of thumb the fit is not close: {missed}.",
    )


def _local_fit(*rows: Row) -> Verdict:
    row, count = (
        max(rows, key=lambda r: abs(r["estimate"])),
        sum(abs(r["estimate"]) > 0.1 for r in rows),
    )
    where = f" in the group {row['group']}" if "group" in row else ""
    size = numbers.with_minus(numbers.banded(row["estimate"], [-0.1, 0.1], 2))
    return judged(
        not count,
        f"Largest residual correlation {size}, of {row['variable']} and {row['other']}{where}",
        "The model reproduces every correlation to within 0.10.",
        f"The model misses {count} of the {len(rows)} correlations by more than 0.10.",
    )
