"""DataSuite's guide to regression: a correlation, a line, a curve and partial correlations."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

ITEMS = ["taste", "fresh", "value", "friendly", "quick", "slow"]


def spending_before_and_after() -> Numbers:
    cafe = rp.datasets.load("cafe")
    yield "data.n", cafe.count()
    yield "spend.r", rp.correlations(cafe, ["spend_after", "spend_before"]).loc[0, "estimate"]


def a_line_and_a_curve_through_the_waits() -> Numbers:
    cafe = rp.datasets.load("cafe")
    yield "wait", rp.correlations(cafe, ["overall", "wait"]).iloc[0].rename({"estimate": "r"})

    longest = cafe.dropna(subset="overall").nlargest(2, "wait")
    guests = longest.set_axis(["longest", "second_longest"])
    yield "wait", guests.rename(columns={"overall": "wait_overall"})

    line = rp.lm("overall ~ wait", cafe)
    yield "wait.slope", line.coefficients().loc[1, "estimate"]
    ends = pd.DataFrame({"wait": [0, longest["wait"].max()]}, index=["0", "max"])
    yield "wait.line_at", line.predict(ends)
    trimmed = rp.lm("overall ~ wait", cafe.drop(index=longest.index))
    yield "wait_trimmed.slope", trimmed.coefficients().loc[1, "estimate"]

    curve = rp.lowess("overall ~ wait", cafe).curve(at=[1, 4, 8, 10])
    yield "wait.lowess_at", curve.set_index(curve["predictor"].astype(int))


def what_each_predictor_adds() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.lm("overall ~ taste + wait", cafe)
    table = rp.partial_correlations(fit).set_index("term")
    yield "partial", table.rename(columns={"unique_r_squared": "semipartial_sq"})
    unique = table["unique_r_squared"].sum()
    yield "partial.unique_r2", unique
    yield "partial.shared_r2", fit.glance()["r_squared"].item() - unique
    on_the_fits_rows = rp.correlations(cafe, ["taste", "wait", "overall"], complete=True)
    yield "partial.taste_wait_r", on_the_fits_rows.loc[0, "estimate"]


def a_network_of_partial_correlations() -> Numbers:
    cafe = rp.datasets.load("cafe")
    for name, partial in {"r": False, "partial": True}.items():
        pairs = rp.correlations(cafe, [*ITEMS, "overall"], partial=partial)
        edge = pairs.query("variable == 'taste' and other == 'friendly'")
        yield f"network.taste_friendly_{name}", edge["estimate"].item()
