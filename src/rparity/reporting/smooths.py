"""An additive model's smooths, in a report."""

from functools import partial
from typing import Any

from rparity.fitting.wording import Verdict
from rparity.reporting import numbers
from rparity.reporting.blocks import Heading
from rparity.reporting.estimates import Estimates
from rparity.reporting.plots.smooths import plot_smooth
from rparity.reporting.section import Section

_MOST_DRAWN = 8


def add_smooths(section: Section, estimates: Estimates) -> None:
    fit: Any = estimates.fit
    section.add(Heading("Smooth terms"))
    note = "An EDF of 1 is a straight line. The tests, against a flat one, are approximate."
    section.table("Smooths", fit.smooths(), note, {"statistic": estimates.wording.overall})
    with section.attempt("The curves"):
        curves = fit.curves(n=2)
        for term in list(dict.fromkeys(curves["term"]))[:_MOST_DRAWN]:
            draw = partial(lambda t, ax: plot_smooth(fit, t, level=estimates.level, ax=ax), term)
            section.picture(f"{term}, on the link scale", draw)


def add_bases(section: Section, _: Estimates, fit: Any) -> None:
    section.check("Size of the bases", lambda: _bases(section.keep("k", fit.k_check())))
    if len(fit.smooths()) > 1:
        section.check(
            "Concurvity", lambda: _concurvity(section.keep("concurvity", fit.concurvity()))
        )


def _bases(table: Any) -> Verdict | None:
    if table["k_index"].isna().all():
        return None
    row = table.loc[table["k_index"].idxmin()]
    finding = f"Lowest k-index {row['k_index']:.2f}, of {row['term']}"
    finding += f", p {numbers.p_relation(row['p_value'])}"
    if row["p_value"] >= 0.05:
        return Verdict(
            "sound", finding, "The residuals have no pattern that a larger k would find."
        )
    meaning = (
        f"The residuals have a pattern along it, and it uses {row['edf']:.1f} of its "
        f"{row['max_edf']:.0f} degrees of freedom. See whether a larger k changes the curve."
    )
    return Verdict("concern", finding, meaning)


def _concurvity(table: Any) -> Verdict:
    smooths = table[table["term"].str.startswith(("s(", "te(", "ti("))]
    row = smooths.loc[smooths["estimate"].idxmax()]
    finding = f"Largest {numbers.banded(row['estimate'], [0.8], 2)}, of {row['term']}"
    if row["estimate"] <= 0.8:
        return Verdict("sound", finding, "Up to 0.8, the curves can be told apart.")
    meaning = "Above 0.8 other terms can stand in for it, so read its curve and test with care."
    return Verdict("reading", finding, meaning)
