"""Regression with ARIMA errors: units, the level of the series, and the optimizer."""

from support import data

import rparity as rp
from repairs.proof import proves


def lake_slope_error(repair, unit):
    rows = data("LakeHuron").assign(year=[(at - 45) * unit for at in range(98)])
    fit = rp.arima("LakeHuron ~ year", rows, order=(2, 0, 0), repair=repair)
    return fit.coefficients()["std_error"][3] * unit


@proves("arima-units", "invariance", reaches="estimates", rtol=1e-3)
def years_in_thousandths(repair, twin=False):
    return lake_slope_error(repair, 1 if twin else 1000)


@proves("arima-units", "invariance", reaches="estimates", rtol=1e-3)
def an_outcome_in_hundreds_of_millions(repair, twin=False):
    unit = 1 if twin else 1e8
    fit = rp.arima("lh ~ 1", data("lh") * unit, order=(1, 0, 0), repair=repair)
    return fit.coefficients()["std_error"] / [1, unit]


@proves("arima-level", "invariance", reaches="estimates", rtol=1e-4)
def passengers_at_a_high_level(repair, twin=False):
    formula = f"I(log(AirPassengers) + {0 if twin else 1e5}) ~ 1"
    orders = {"order": (0, 1, 1), "seasonal": (0, 1, 1), "period": 12}
    fit = rp.arima(formula, data("AirPassengers"), **orders, repair=repair)
    return fit.coefficients()["estimate"]


@proves("arima-first-residuals", "invariance", reaches="estimates", rtol=1e-4)
def residuals_of_a_random_walk(repair, twin=False):
    formula = f"I(LakeHuron - {580 if twin else 0}) ~ 1"
    fit = rp.arima(formula, data("LakeHuron"), order=(0, 1, 0), repair=repair)
    return fit.ljung_box(lags=10)["statistic"]


@proves("arima-optimizer", "optimum", reaches="estimates", rtol=1e-3)
def starting_values_that_are_not_stationary(repair):
    fit = rp.arima("JohnsonJohnson ~ 1", data("JohnsonJohnson"), order=(2, 0, 0), repair=repair)
    return fit.coefficients()["estimate"][:2]


@proves("arima-gaps", "error rate", reaches="inference")
def working_days_only(repair):
    rows = data("Nile").assign(day=range(100)).query("day % 7 < 5")
    fit = rp.arima("Nile ~ 1", rows, order=(0, 0, 0), time="day", repair=repair)
    return fit.ljung_box(lags=10)["statistic"]
