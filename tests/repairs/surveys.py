"""Regressions on a survey's design."""

import numpy as np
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


@proves("survey-hazards-test", "consistency", reaches="estimates")
def proportional_hazards_with_equal_weights(repair, twin=False):
    formula, rows = "Surv(time, status) ~ karno + age", data("survival::veteran").assign(w=3.0)
    if twin:
        return rp.cox_zph(rp.coxph(formula, rows, repair=repair))["statistic"]
    fit = rp.svycoxph(formula, rp.svydesign(rows, weights="w"), repair=repair)
    return rp.cox_zph(fit)["statistic"]


def on_a_jackknife(rows, formula, repair):
    group = np.arange(len(data("survival::lung")))[rows.index] % 8
    replicates = {f"rep{at}": rows["age"] * (group != at) * 8 / 7 for at in range(8)}
    given = {"weights": "age", "repweights": list(replicates), "type": "JK1", "scale": 7 / 8}
    design = rp.svrepdesign(rows.assign(**replicates), **given)
    return rp.svycoxph(
        f"Surv(time, status == 2) ~ {formula}", design, ties="breslow", repair=repair
    )


@proves("survey-hazards-test", "consistency", reaches="estimates")
def proportional_hazards_with_replicate_weights(repair, twin=False):
    rows = data("survival::lung").reset_index(drop=True)
    if twin:
        rows["w"] = rows["age"] / rows["age"].mean()
        fit = rp.coxph("Surv(time, status == 2) ~ sex", rows, weights="w", ties="breslow")
    else:
        fit = on_a_jackknife(rows, "sex", repair)
    return rp.cox_zph(fit)["statistic"]


@proves("survey-replicate-rows", "invariance", reaches="inference")
def replicate_weights_of_incomplete_rows(repair, twin=False):
    rows = data("survival::lung").reset_index(drop=True)
    rows = rows.dropna(subset="wt.loss") if twin else rows
    return on_a_jackknife(rows, "sex + wt.loss", repair).coefficients()["std_error"]
