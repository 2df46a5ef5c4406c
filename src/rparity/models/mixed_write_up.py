"""A mixed model's random effects, in a report, in sentences and in a table for a paper."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd

from rparity.base import numbers
from rparity.base.numbers import enumerated
from rparity.fitting.phrases import pearson_dispersion
from rparity.fitting.wording import Diagnostic, Row, Shown, Verdict, WriteUp
from rparity.results.labels import labelled, labelled_term

_FEWEST_GROUPS = 5
_ENOUGH_FOR_Z = 30


def _subject(row: Row) -> str:
    part = row.get("component", "location")
    return str(row["group"]) if part == "location" else f"{row['group']} ({part})"


class RandomEffects(WriteUp):
    heading = "Random effects"

    def tables(self) -> Iterator[Shown]:
        yield Shown("Variances", self.fit.variance_components())
        if len(correlations := self.fit.random_correlations()):
            yield Shown("Correlations", correlations, names={"estimate": "Correlation"})

    def sentences(self, glance: Row) -> list[str]:
        sizes = dict(self.fit.groups()[["group", "n_groups"]].to_numpy().tolist())
        effects: dict[str, list[str]] = {}
        ending, label = "", self.description.label
        for row in self.fit.variance_components().to_dict("records"):
            sd = numbers.number(row["sd"] if row["sd"] > 1e-4 else 0, 2, 2)
            if pd.isna(row["term"]):
                ending = f"; the residual SD was {sd}"
                continue
            is_intercept = row["term"] == "(Intercept)"
            effect = (
                "the intercept" if is_intercept else labelled_term(row["term"], self.description)
            )
            subject = _subject(row | {"group": label(row["group"])})
            groups = f"the {sizes[row['group']]:,} groups of {subject}"
            effects.setdefault(groups, []).append(f"{sd} for {effect}")
        parts = (
            f"across {groups}, the SD was {enumerated(own)}" for groups, own in effects.items()
        )
        return [f"A{'; '.join(parts)[1:]}{ending}."]

    def rows(self) -> dict[tuple[int, str], float]:
        def records(table: pd.DataFrame) -> list[dict[Any, Any]]:
            return labelled(table, self.description).to_dict("records")

        rows = {}
        for row in records(self.fit.variance_components()):
            name = _subject(row) + ("" if pd.isna(row["term"]) else f" {row['term']}")
            rows[2 if name == "Residual" else 1, f"Variance: {name}"] = row["variance"]
        for row in records(self.fit.random_correlations()):
            rows[3, f"Correlation: {_subject(row)} {row['term']}, {row['other']}"] = row["estimate"]
        for row in records(self.fit.groups()):
            rows[4, f"Groups: {row['group']}"] = row["n_groups"]
        return rows


def checks_of_groups(fit: Any) -> tuple[Diagnostic, ...]:
    agreed = "The optimizer gave no warning, or a second one reached the same maximum."
    return (
        Diagnostic("Convergence", None, lambda: Verdict("sound", "Reached", agreed)),
        Diagnostic("Singular fit", fit.groups, _singularity, "groups"),
        Diagnostic("Groups", fit.groups, partial(_enough_groups, fit), "groups"),
    )


def check_of_dispersion(fit: Any) -> Diagnostic:
    def test() -> pd.DataFrame | None:
        is_binary = fit.augment()["observed"].dropna().isin([0, 1]).all()
        return None if is_binary else fit.handle.table("pearson_dispersion(fit)")

    remedy = "a random effect for each row, or negative binomial counts"
    return Diagnostic("Dispersion", test, partial(pearson_dispersion, remedy=remedy), "dispersion")


def _singularity(*groups: Row) -> Verdict:
    names = [row["group"] for row in groups if row["singular"]]
    if not names:
        return Verdict("sound", "No", "No variance is 0, and no correlation is 1 or -1.")
    meaning = "A variance is 0 or a correlation is 1 or -1. Consider fewer random effects."
    return Verdict("concern", f"For {enumerated(names)}", meaning)


def _enough_groups(fit: Any, *groups: Row, options: Row) -> Verdict:
    finding = enumerated([f"{g['n_groups']:,} of {g['group']}" for g in groups])
    fewest = min(row["n_groups"] for row in groups)
    if fewest < _FEWEST_GROUPS:
        meaning = "Fewer than 5 groups cannot estimate a variance well. Consider a fixed effect."
        return Verdict("concern", finding, meaning)
    if fewest < _ENOUGH_FOR_Z and not fit.handle.wording(options).df:
        meaning = (
            "With fewer than 30 groups, z tests of predictors that vary only between groups "
            "reject too often."
        )
        return Verdict("reading", finding, meaning)
    return Verdict("sound", finding, "There are enough groups to estimate their variance.")
