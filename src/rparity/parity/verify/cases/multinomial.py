"""The café text on multinomial regression: slowness again, with no order among its levels."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def relative_risk_ratios_and_their_price_in_parameters() -> Numbers:
    fit = rp.multinom("slow ~ wait + branch", rp.datasets.load("cafe"))
    for level, ratios in fit.coefficients(exponentiate=True).groupby("response", observed=True):
        yield f"slow.level_{level}", ratios.set_axis(["intercept.rrr", "wait.rrr", "station.rrr"])
    yield "slow", fit.glance().iloc[0]
