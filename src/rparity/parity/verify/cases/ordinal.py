"""The café text on ordinal regression: how slow the service felt, from 1 to 5."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def slopes_thresholds_and_size() -> Numbers:
    fit = _slowness()
    table = fit.coefficients().set_index("term")
    ratios = fit.coefficients(exponentiate=True).set_index("term")
    yield "slow", table
    yield "slow.threshold", table.query("component == 'threshold'")
    yield "slow.wait.odds_ratio", ratios.loc["wait"]
    yield "slow.station.odds_ratio", ratios.loc["branchStation"]
    yield "slow.baseline_odds_above_1", 1 / ratios["estimate"]["1|2"]
    yield "slow.baseline_odds_above_3", 1 / ratios["estimate"]["3|4"]
    yield "slow", fit.glance().iloc[0]
    yield "slow.n_rarest", fit.augment()["observed"].value_counts().min()


def probabilities() -> Numbers:
    for wait in (2, 10):
        guest = pd.DataFrame({"wait": [wait], "branch": ["Riverside"]})
        chances = _slowness().predict(guest).set_index("response")["estimate"]
        yield f"slow.prob_4_or_5_at_wait_{wait}", chances["4"] + chances["5"]
        yield f"slow.prob_5_at_wait_{wait}", chances["5"]


def the_branches_differ_in_spread() -> Numbers:
    cafe = rp.datasets.load("cafe").dropna(subset="wait")
    for branch, answers in cafe.groupby("branch", observed=True)["slow"]:
        yield f"counts.{branch}.n", len(answers)
        yield f"counts.{branch}.n_slow", answers.value_counts()
    slopes = _slowness().splits().query("term == 'branchStation'")["estimate"]
    yield "splits.station_above", slopes.set_axis(range(1, 5))


def brants_test() -> Numbers:
    yield "brant", rp.brant(_slowness()).set_index("term")


def _slowness() -> rp.PolrFit:
    return rp.polr("slow ~ wait + branch", rp.datasets.load("cafe"))
