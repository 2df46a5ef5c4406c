"""Generalized estimating equations: clusters, visits, weights and QIC."""

import numpy as np
from support import data

import rparity as rp
from repairs.proof import proves


def alpha_of(rows, repair, time):
    fit = rp.geeglm("Weight ~ Time + Cu", rows, id="Pig", corstr="ar1", time=time, repair=repair)
    return fit.working_correlation()["estimate"]


def is_a_fifth(rows):
    return np.arange(1, len(rows) + 1) % 5 == 0


@proves("gee-scattered-clusters", "invariance", reaches="estimates", rtol=1e-5)
def rows_sorted_by_age(repair, twin=False):
    rows = data("geepack::ohio")
    rows = rows if twin else rows.sort_values("age", kind="stable")
    fit = rp.geeglm("resp ~ age + smoke", rows, id="id", family="binomial", repair=repair)
    return fit.coefficients()["std_error"]


@proves("gee-time-gaps", "invariance", reaches="estimates")
def weeks_with_a_gap(repair, twin=False):
    rows = data("geepack::dietox").query("Time in (1, 2, 3, 10, 11)")
    return alpha_of(rows.assign(at=rows["Time"] * (7 if twin else 1)), repair, "at")


@proves("gee-dropped-rows", "invariance", reaches="estimates")
def a_missed_visit(repair, twin=False):
    rows = data("geepack::dietox")
    rows["Weight"] = rows["Weight"].mask(is_a_fifth(rows))
    return alpha_of(rows, repair, "Time" if twin else None)


@proves("gee-zero-weights", "invariance", reaches="estimates")
def rows_of_weight_zero(repair, twin=False):
    rows = data("geepack::dietox")
    rows["w"] = 1.0 * ~is_a_fifth(rows)
    rows = rows[rows["w"] > 0] if twin else rows
    options = {"id": "Pig", "corstr": "exchangeable", "weights": "w", "repair": repair}
    return rp.geeglm("Weight ~ Time", rows, **options).coefficients()["estimate"]


@proves("gee-gamma-qic", "invariance", reaches="inference")
def gamma_in_another_unit(repair, twin=False):
    rows = data("geepack::dietox")
    rows["y"] = rows["Weight"] * (1000 if twin else 1)
    options = {"id": "Pig", "family": "Gamma", "link": "log", "repair": repair}
    null, full = (rp.geeglm(f, rows, **options).glance()["qicu"] for f in ("y ~ 1", "y ~ Time"))
    return null - full


@proves("gee-weighted-qic", "invariance", reaches="inference", rtol=1e-5)
def weights_in_another_unit(repair, twin=False):
    rows = data("geepack::ohio")
    rows["w"] = (1 + rows["id"] % 3) * (10 if twin else 1)
    fit = rp.geeglm("resp ~ age", rows, id="id", family="binomial", weights="w", repair=repair)
    return fit.glance()[["qicu", "cic"]]


@proves("gee-sequential-time", "consistency", reaches="inference", rtol=1e-5)
def first_term_with_skipped_visits(repair, twin=False):
    rows = data("geepack::dietox")
    options = {"id": "Pig", "corstr": "ar1", "time": "Time", "repair": repair}
    formula = "Weight ~ Time" if twin else "Weight ~ Time + Cu"
    fit = rp.geeglm(formula, rows[~is_a_fifth(rows)], **options)
    return rp.anova(fit, type=1)["statistic"][0]


@proves("gee-jackknife", "consistency", reaches="inference")
def jackknife_error_of_a_contrast(repair, twin=False):
    options = {"id": "id", "family": "binomial", "std_err": "jackknife", "repair": repair}
    fit = rp.geeglm(
        "resp ~ factor(smoke) + age", data("geepack::ohio").query("id % 4 == 0"), **options
    )
    if twin:
        return fit.coefficients()["std_error"][1]
    return rp.emmeans(fit, "smoke").contrasts()["std_error"]


@proves("gee-jackknife", "consistency", reaches="inference")
def jackknife_test_of_the_last_term(repair, twin=False):
    options = {"id": "id", "family": "binomial", "std_err": "jackknife", "repair": repair}
    fit = rp.geeglm("resp ~ age + smoke", data("geepack::ohio").query("id % 4 == 0"), **options)
    if twin:
        return fit.coefficients()["statistic"][2] ** 2
    return rp.anova(fit, type=1)["statistic"][1]
