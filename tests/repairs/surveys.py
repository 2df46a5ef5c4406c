"""Regressions on a survey's design."""

from support import data

import rparity as rp
from repairs.proof import proves

WITH_OFFSET = "api.stu ~ ell + offset(log(enroll))"


def fitted(formula, repair):
    design = rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw")
    return rp.svyglm(formula, design, family="quasipoisson", repair=repair)


def first_rows(formula, repair, twin):
    fit = fitted(formula, repair)
    if twin:
        return fit.augment()["fitted"].head(5)
    return fit.predict(data("survey::apiclus1").head(5))["estimate"]


@proves("survey-predictions", "consistency", reaches="estimates")
def an_offset(repair, twin=False):
    return first_rows(WITH_OFFSET, repair, twin)


@proves("survey-predictions", "consistency", reaches="estimates")
def a_polynomial(repair, twin=False):
    return first_rows("api.stu ~ poly(ell, 2)", repair, twin)


@proves("survey-predictions", "consistency", reaches="estimates")
def an_average_with_an_offset(repair, twin=False):
    fit = fitted(WITH_OFFSET, repair)
    return fit.augment()["fitted"].mean() if twin else rp.avg_predictions(fit)["estimate"]


@proves("training-summaries", "consistency", reaches="estimates")
def a_mean_in_a_term(repair, twin=False):
    return first_rows("api.stu ~ I(ell - mean(ell))", repair, twin)


@proves("emmeans-survey-df", "consistency", reaches="inference")
def the_test_of_a_contrast(repair, twin=False):
    fit = fitted("api.stu ~ awards", repair)
    table = fit.coefficients()[1:] if twin else rp.emmeans(fit, "awards").contrasts()
    return table["p_value"]
