"""The café text on ordinal regression: how slow the service felt, from 1 to 5."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

_TERMS = {"wait": "wait", "station": "branchStation"}


def slopes_thresholds_and_size() -> Numbers:
    fit = _slowness()
    table = fit.coefficients().set_index("term")
    ratios = fit.coefficients(exponentiate=True).set_index("term")
    for name, term in _TERMS.items():
        yield from coefficient(f"slow.{name}.odds_ratio", ratios.loc[term], "ci_low", "ci_high")
        yield f"slow.{name}.estimate", table["estimate"][term]
        yield f"slow.{name}.p_value", table["p_value"][term]
    yield "slow.wait.std_error", table["std_error"]["wait"]
    for cut, estimate in table.query("component == 'threshold'")["estimate"].items():
        yield f"slow.threshold_{str(cut).replace('|', '_')}", estimate
    yield "slow.baseline_odds_above_1", 1 / ratios["estimate"]["1|2"]
    yield "slow.baseline_odds_above_3", 1 / ratios["estimate"]["3|4"]
    same = ("n_parameters", "aic", "events_per_parameter")
    yield from row("slow", fit.glance().iloc[0], *same, n="n_obs")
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
        prefix = f"counts.{str(branch).lower()}"
        yield f"{prefix}.n", len(answers)
        yield f"{prefix}.n_slow_1", (answers == 1).sum()
        yield f"{prefix}.n_slow_5", (answers == 5).sum()
    slopes = _slowness().splits().query("term == 'branchStation'")["estimate"]
    for level, slope in enumerate(slopes, start=1):
        yield f"splits.station_above_{level}", slope


def brants_test() -> Numbers:
    tests = rp.brant(_slowness()).set_index("term").T
    for name, term in {"omnibus": "Omnibus", **_TERMS}.items():
        yield from row(f"brant.{name}", tests[term], "df", "p_value", chisq="statistic")


def _slowness() -> rp.PolrFit:
    return rp.polr("slow ~ wait + branch", rp.datasets.load("cafe"))
