"""Correlated errors: the steps between the rows of a series, and the optimizer's start."""

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


def lake():
    found = rp.evaluate_r("data.frame(level = c(LakeHuron), year = c(time(LakeHuron)))")
    return next(iter(found.values()))


def phi_and_slope(rows, repair, **options):
    fit = rp.gls("level ~ year", rows, correlation="ar1", reml=False, repair=repair, **options)
    return [fit.error_structure()["estimate"][0], fit.coefficients()["estimate"][1]]


@proves("gls-dropped-rows", "invariance", reaches="estimates", rtol=1e-4)
def dropped_rows(repair, twin=False):
    rows = lake().assign(level=lambda rows: rows["level"].mask(np.arange(98) % 4 == 2))
    return phi_and_slope(rows, repair, time="year" if twin else None)


@proves("gls-time-step", "invariance", reaches="estimates", rtol=1e-4)
def steps_of_five(repair, twin=False):
    return phi_and_slope(lake().assign(at=np.arange(98) * (1 if twin else 5)), repair, time="at")


@proves("gls-time-step", "invariance", reaches="estimates", rtol=1e-4)
def steps_of_a_fraction(repair, twin=False):
    return phi_and_slope(lake().assign(at=np.arange(98) / (1 if twin else 4)), repair, time="at")


@proves("gls-time-step", "invariance", reaches="estimates", rtol=1e-4)
def steps_of_a_month(repair, twin=False):
    months = np.arange(98) if twin else pd.date_range("2001-01-01", periods=98, freq="MS").date
    return phi_and_slope(lake().assign(at=months), repair, time="at")


@proves("gls-start", "optimum", reaches="estimates", rtol=1e-3)
def no_adjacent_times(repair):
    return phi_and_slope(lake().iloc[np.cumsum([2, 3] * 19) - 1], repair, time="year")


@proves("gls-start", "invariance", reaches="estimates", rtol=1e-4)
def a_first_step_that_fails(repair, twin=False):
    rats = data("nlme::BodyWeight")
    rats["at"] = -rats["Time"] if twin else rats["Time"]
    fit = rp.gls("weight ~ Time * Diet", rats, time="at", group="Rat", repair=repair)
    return fit.coefficients()["std_error"]
