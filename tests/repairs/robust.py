"""Robust and quantile regression."""

import numpy as np
from support import cell, data

import rparity as rp
from repairs.proof import proves


def estimates(fit):
    return fit.coefficients()["estimate"]


def households():
    """Engel's, with a year, weights, and a group of three."""
    frame = data("quantreg::engel").reset_index(drop=True)
    row = frame.index + 1
    return frame.assign(year=2000 + row % 20, w=1 + row % 3, rare=np.where(row <= 3, 1, 0))


def trend(centred):
    year = "(year - 2010)" if centred else "year"
    return f"foodexp ~ income + I({year}) + I({year}^2)"


# ---- rlm and lmrob ----


@proves("robust-iteration-limit", "optimum", reaches="estimates")
def rlm_past_twenty_iterations(repair):
    return estimates(rp.rlm("Calls ~ Year", data("robustbase::telef"), acc=1e-10, repair=repair))


@proves("robust-iteration-limit", "optimum", reaches="estimates", rtol=1e-5)
def lmrob_past_fifty_iterations(repair):
    return estimates(rp.lmrob("wt ~ hp + vs", data("mtcars"), repair=repair))


@proves("robust-iteration-limit", "optimum", reaches="estimates", rtol=1e-5)
def lmrob_past_its_refinements(repair):
    return estimates(rp.lmrob("Fertility ~ Agriculture + Catholic", data("swiss"), repair=repair))


@proves("robust-early-stop", "optimum", reaches="estimates", rtol=1e-4)
def rlm_beside_a_huge_outlier(repair):
    cars = data("cars").astype(float)
    cars.iloc[6, 1] = 1e7
    return estimates(rp.rlm("dist ~ speed", cars, repair=repair))


@proves("robust-early-stop", "invariance", reaches="estimates", rtol=1e-3)
def lmrob_far_from_zero(repair, twin=False):
    formula = f"I(dist + {0 if twin else 1e8}) ~ speed"
    return estimates(rp.lmrob(formula, data("cars"), repair=repair))[1:]


@proves("lmrob-covariance-digits", "invariance", reaches="inference", rtol=1e-4)
def lmrob_year_and_square(repair, twin=False):
    frame = households().assign(year=lambda frame: 2008 + frame["year"] % 4)
    return rp.lmrob(trend(twin), frame, repair=repair).coefficients()["std_error"][3:]


@proves("lmrob-r-squared", "invariance", reaches="inference")
def lmrob_offset(repair, twin=False):
    formula = "I(dist - speed) ~ speed" if twin else "dist ~ speed + offset(speed)"
    return rp.lmrob(formula, data("cars"), repair=repair).glance()["r_squared"]


@proves("lmrob-r-squared", "invariance", reaches="inference")
def lmrob_weights(repair, twin=False):
    cars = data("cars").assign(w=lambda frame: frame["speed"] ** -2.0)
    if twin:
        fit = rp.lmrob("I(sqrt(w) * dist) ~ 0 + I(sqrt(w) * speed)", cars)
    else:
        fit = rp.lmrob("dist ~ 0 + speed", cars, weights="w", repair=repair)
    return fit.glance()["r_squared"]


def errors_with_zero_weights(model, repair, twin, **options):
    frame = households().assign(w=lambda frame: np.minimum(frame["w"] - 1, 1))
    rows = frame[frame["w"] > 0] if twin else frame
    fit = model("foodexp ~ income", rows, weights="w", repair=repair, **options)
    return fit.coefficients()["std_error"]


@proves("zero-weights", "invariance", reaches="estimates")
def rlm_zero_weights(repair, twin=False):
    return errors_with_zero_weights(rp.rlm, repair, twin)


@proves("zero-weights", "invariance", reaches="inference")
def rq_zero_weights(repair, twin=False):
    return errors_with_zero_weights(rp.rq, repair, twin, tau=0.45)


# ---- rq ----


def quantile_fit(formula, repair, frame=None, **options):
    frame = households() if frame is None else frame
    return rp.rq(formula, frame, tau=0.437, repair=repair, **options)


def income_error(formula, repair, **options):
    table = quantile_fit(formula, repair, **options).coefficients()
    return np.array([cell(table, "income", "std_error")])


@proves("rq-weighted-loss", "invariance", reaches="inference")
def rq_weighted_loss(repair, twin=False):
    frame = households()
    frame = frame.loc[frame.index.repeat(frame["w"])].assign(w=1) if twin else frame
    return quantile_fit("foodexp ~ income", repair, frame, weights="w").glance()["loss"]


@proves("rq-solver-tolerance", "invariance", reaches="estimates", rtol=1e-5)
def rq_interior_point_on_a_tiny_outcome(repair, twin=False):
    unit = 1 if twin else 1e-11
    return estimates(quantile_fit(f"I(foodexp * {unit}) ~ income", repair, method="fn")) / unit


@proves("rq-outcome-unit", "invariance", reaches="inference")
def rq_errors_of_a_tiny_outcome(repair, twin=False):
    unit = 1 if twin else 1e-8
    return income_error(f"I(foodexp * {unit}) ~ income", repair) / unit


@proves("rq-outcome-unit", "invariance", reaches="inference")
def rq_errors_of_a_huge_outcome(repair, twin=False):
    unit = 1 if twin else 1e9
    fit = quantile_fit(f"I(disp * {unit}) ~ mpg + cyl + hp", repair, data("mtcars"))
    return fit.coefficients()["std_error"][1:2] / unit


@proves("rq-rounded-residuals", "invariance", reaches="inference", rtol=1e-4)
def rq_iid_errors_far_from_zero(repair, twin=False):
    return income_error(f"I(foodexp + {0 if twin else 1e10}) ~ income", repair, se="iid")


@proves("rq-covariance-digits", "invariance", reaches="inference", rtol=1e-4)
def rq_year_and_square(repair, twin=False):
    return quantile_fit(trend(twin), repair).predict()["std_error"][:5]


@proves("rq-resample-solver", "invariance", reaches="inference")
def rq_bootstrap_of_a_small_column(repair, twin=False):
    formula = f"foodexp ~ income + I(log(income) * {1 if twin else 1e-5})"
    return income_error(formula, repair, se="boot", resamples=40)


@proves("rq-resample-without-level", "invariance", reaches="inference")
def rq_bootstrap_of_a_rare_level(repair, twin=False):
    formula = f"I(foodexp + {0 if twin else 5000} * rare) ~ rare"
    fit = quantile_fit(formula, repair, se="boot", resamples=100)
    return fit.coefficients()["std_error"][1:]
