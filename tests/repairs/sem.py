"""Structural equation models: the variables' units, and incomplete predictors."""

from support import data

import rparity as rp
from repairs.proof import proves

ABILITIES = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"


def in_units(unit, columns, repair):
    pupils = data("lavaan::HolzingerSwineford1939").filter(regex="^x")
    return rp.cfa(ABILITIES, pupils.assign(**pupils.filter(regex=columns) * unit), repair=repair)


@proves("sem-units", "invariance", reaches="estimates", rtol=1e-4)
def all_items_times_500(repair, twin=False):
    return in_units(1 if twin else 500, "x", repair).coefficients()["estimate"][1:3]


@proves("sem-units", "invariance", reaches="inference")
def indices_with_one_item_times_150(repair, twin=False):
    return len(in_units(1 if twin else 150, "x2", repair).modification_indices())


@proves("sem-second-marker", "invariance", reaches="estimates", rtol=1e-4)
def a_weak_marker_fixed_at_one(repair, twin=False):
    pupils = data("lavaan::HolzingerSwineford1939")
    fit = rp.cfa(f"f =~ {1 + twin}*x7 + x1 + x2 + x3", pupils, repair=repair)
    return fit.glance()[["statistic", "df"]]


@proves("incomplete-predictors", "invariance", reaches="estimates", rtol=1e-4)
def a_covariance_that_goes_without_saying(repair, twin=False):
    model = "Temp ~ Ozone + Solar.R" + "; Ozone ~~ Solar.R" * twin
    return rp.sem(model, data("airquality"), missing="fiml", repair=repair).coefficients()[
        "estimate"
    ][:2]
