"""An additive model's smooths, in a report, in sentences and in a table for a paper."""

import math
from collections.abc import Iterator
from typing import Any

from markupsafe import Markup

from rparity.base import numbers
from rparity.fitting.phrases import MOST_TERMS, equation, judged, outcome_of_test
from rparity.fitting.wording import Diagnostic, Row, Shown, Verdict, WriteUp
from rparity.results.labels import labelled_term


class Smooths(WriteUp):
    heading = "Smooth terms"
    plots = ("smooths",)

    def tables(self) -> Iterator[Shown]:
        note = "An EDF of 1 is a straight line. The tests, against no effect, are approximate."
        names = {"statistic": self.fit.handle.wording().overall}
        yield Shown("Smooths", self.fit.smooths(), note, names)

    def sentences(self, glance: Row) -> list[str]:
        if len(names := self.terms()) > MOST_TERMS:
            return [f"Its {len(names)} smooths are given in the table."]
        return [self.on_a_term(name, glance) for name in names]

    def on_a_term(self, name: str, glance: Row) -> str:
        row = next(row for row in self.fit.smooths().to_dict("records") if row["term"] == name)
        by = self.fit.handle.wording().overall
        return Markup("For the smooth {}, {}, {}.").format(
            labelled_term(name, self.description),
            equation("edf", numbers.number(row["edf"], 2)),
            outcome_of_test(by, row, row["df"], *[glance["df_residual"]] * (by == "F")),
        )

    def terms(self) -> dict[str, tuple[str, float]]:
        rows = self.fit.smooths().to_dict("records")
        return {row["term"]: (f"edf = {row['edf']:.2f}", row["p_value"]) for row in rows}


def checks_of_smooths(fit: Any) -> Iterator[Diagnostic]:
    yield Diagnostic("Basis dimension", fit.k_check, _bases, "k")
    if len(fit.smooths()) > 1:
        yield Diagnostic("Concurvity", fit.concurvity, _concurvity, "concurvity")


def _bases(*rows: Row) -> Verdict | None:
    if not (tested := [row for row in rows if not math.isnan(row["k_index"])]):
        return None
    row = min(tested, key=lambda row: row["k_index"])
    finding = f"Lowest k-index {row['k_index']:.2f}, of {row['term']}"
    return judged(
        row["p_value"] >= 0.05,
        f"{finding}, p {numbers.p_relation(row['p_value'])}",
        "The residuals have no pattern that a larger k would find.",
        f"The residuals have a pattern along this smooth, which uses {row['edf']:.1f} of its "
        f"{row['max_edf']:.0f} degrees of freedom. See whether a larger k changes the curve.",
    )


def _concurvity(*rows: Row) -> Verdict:
    smooths = (row for row in rows if row["term"].startswith(("s(", "te(", "ti(")))
    row = max(smooths, key=lambda row: (not math.isnan(row["estimate"]), row["estimate"]))
    finding = f"Largest {numbers.banded(row['estimate'], [0.8], 2)}, of {row['term']}"
    if row["estimate"] <= 0.8:
        return Verdict("sound", finding, "Up to 0.8, the curves can be told apart.")
    meaning = (
        "Above 0.8, other terms can approximate this smooth, so read its curve and test with care."
    )
    return Verdict("reading", finding, meaning)
