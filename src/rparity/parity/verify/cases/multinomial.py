"""The café text on multinomial regression: slowness again, with no order among its levels."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row


def relative_risk_ratios_and_their_price_in_parameters() -> Numbers:
    fit = rp.multinom("slow ~ wait + branch", rp.datasets.load("cafe"))
    for _, ratio in fit.coefficients(exponentiate=True).iterrows():
        prefix = f"slow.level_{ratio['response']}"
        if ratio["term"] == "wait":
            yield f"{prefix}.wait.rrr", ratio["estimate"]
        elif ratio["term"] == "branchStation":
            yield from coefficient(f"{prefix}.station.rrr", ratio, "ci_low", "ci_high")
    same = ("aic", "n_parameters", "events_per_parameter")
    yield from row("slow", fit.glance().iloc[0], *same, n_slopes="df")
