"""Fits of `lm` and `glm`, and tests of their terms."""

from support import data

import rparity as rp
from repairs.proof import proves


def with_zero_weights(model, repair, twin):
    """Seven of the cars have a weight of zero, and the twin lacks them."""
    cars = data("mtcars").eval("w = carb - 1")
    return model("mpg ~ wt + hp", cars[cars["w"] > 0] if twin else cars, weights="w", repair=repair)


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_a_sandwich(repair, twin=False):
    return with_zero_weights(rp.lm, repair, twin).coefficients(vcov="HC0")["std_error"]


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_drop1(repair, twin=False):
    return rp.drop1(with_zero_weights(rp.lm, repair, twin))["aic"]


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_add1(repair, twin=False):
    return rp.add1(with_zero_weights(rp.lm, repair, twin), "qsec")["aic"]


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_step(repair, twin=False):
    return rp.step(with_zero_weights(rp.lm, repair, twin)).steps()["aic"]


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_drop1_of_glm_nb(repair, twin=False):
    cars = data("mtcars").eval("w = carb - 1")
    fit = rp.glm_nb("hp ~ wt", cars[cars["w"] > 0] if twin else cars, weights="w", repair=repair)
    return rp.drop1(fit)["aic"][:1]


@proves("zero-weights", "invariance", reaches="inference")
def zero_weights_in_a_glms_criteria(repair, twin=False):
    return with_zero_weights(rp.glm, repair, twin).glance()[["aic", "bic"]]


@proves("anova-digits", "invariance", reaches="inference")
def terms_of_unlike_size(repair, twin=False):
    cars = data("mtcars")
    cars["x"] = cars["disp"] * (1 if twin else 1e13)
    return rp.anova(rp.lm("mpg ~ x * wt", cars, repair=repair))["statistic"][:3]


def type_3(model, outcome, repair, twin, **options):
    """The test of `prior`, whose interaction is with a factor that the twin has in reverse."""
    patients = data("survival::veteran")
    if twin:
        cells = patients["celltype"].cat
        patients["celltype"] = cells.reorder_categories(cells.categories[::-1])
    fit = model(f"{outcome} ~ factor(prior) * celltype", patients, repair=repair)
    return rp.anova(fit, type=3, **options).set_index("term").loc[["factor(prior)"], "statistic"]


@proves("type-3-contrasts", "invariance", reaches="inference")
def type_3_of_lm(repair, twin=False):
    return type_3(rp.lm, "karno", repair, twin)


@proves("type-3-contrasts", "invariance", reaches="inference")
def type_3_of_glm(repair, twin=False):
    return type_3(rp.glm, "karno", repair, twin)


@proves("type-3-contrasts", "invariance", reaches="inference")
def type_3_of_rlm(repair, twin=False):
    return type_3(rp.rlm, "karno", repair, twin)


@proves("type-3-contrasts", "invariance", reaches="inference", rtol=1e-5)
def type_3_of_coxph(repair, twin=False):
    return type_3(rp.coxph, "Surv(time, status)", repair, twin, test="Wald")


@proves("drop1-tolerance", "consistency", reaches="inference", rtol=1e-5)
def deletion_at_a_low_tolerance(repair, twin=False):
    cars = data("mtcars").eval("x = carb + 1e8")
    fit = rp.lm("mpg ~ x + wt", cars, tol=1e-12, repair=repair)
    table = rp.anova(fit.update(". ~ x"), fit) if twin else rp.drop1(fit)
    return table["statistic"][-1:]


def insurance(terms, repair):
    return rp.glm(f"Claims ~ {terms}", data("MASS::Insurance"), family="poisson", repair=repair)


@proves("pseudo-r2-offset", "consistency", reaches="inference")
def null_model_with_an_offset(repair, twin=False):
    row = insurance("District + offset(log(Holders))", repair).glance()
    return row["statistic"] if twin else 2 * (row["log_lik"] - row["null_log_lik"])


@proves("pseudo-r2-offset", "consistency", reaches="inference")
def null_model_with_an_offset_and_no_intercept(repair, twin=False):
    if twin:
        return null_model_with_an_offset(repair, twin)
    row = insurance("0 + District + offset(log(Holders))", repair).glance()
    return 2 * (row["log_lik"] - row["null_log_lik"])


def score_test(analysis, terms, repair, twin):
    smaller, larger = insurance(terms, repair), insurance(f"{terms} + sqrt(Holders)", repair)
    if twin:
        return rp.anova(smaller, larger, test="Rao")["statistic"][-1:]
    if analysis is rp.drop1:
        return rp.drop1(larger, test="Rao")["statistic"][-1:]
    return rp.add1(smaller, "sqrt(Holders)", test="Rao")["statistic"][-1:]


@proves("score-tests", "consistency", reaches="inference", rtol=1e-3)
def added_score_with_an_offset(repair, twin=False):
    return score_test(rp.add1, "District + offset(log(Holders))", repair, twin)


@proves("score-tests", "consistency", reaches="inference", rtol=1e-3)
def added_score_without_an_intercept(repair, twin=False):
    return score_test(rp.add1, "0 + as.numeric(District)", repair, twin)


@proves("score-tests", "consistency", reaches="inference", rtol=1e-3)
def dropped_score_without_an_intercept(repair, twin=False):
    return score_test(rp.drop1, "0 + as.numeric(District)", repair, twin)


def added_sunlight(model, repair, twin, **options):
    """Solar.R is missing in five rows of the fit, and the twin lacks them."""
    air = data("airquality")
    fit = model("Ozone ~ Wind", air.dropna() if twin else air, repair=repair, **options)
    return rp.add1(fit, "Solar.R")


@proves("add1-rows", "invariance", reaches="inference")
def missing_values_added_to_lm(repair, twin=False):
    return added_sunlight(rp.lm, repair, twin)["statistic"][1:]


@proves("add1-rows", "invariance", reaches="inference")
def missing_values_added_to_glm(repair, twin=False):
    return added_sunlight(rp.glm, repair, twin, family="poisson")["aic"]


@proves("add1-term-order", "invariance", reaches="inference")
def interaction_written_first(repair, twin=False):
    terms = "hp + wt + hp:wt" if twin else "wt:hp + hp + wt"
    return rp.add1(rp.lm(f"mpg ~ {terms}", data("mtcars"), repair=repair), "qsec")["deviance"]


@proves("glm-start", "optimum", reaches="estimates")
def runaway_fit(repair):
    births = data("MASS::birthwt").eval("w = 20000 + 1000 * (age - 14)")
    fit = rp.glm("low ~ smoke", births, family="quasibinomial", weights="w", repair=repair)
    return fit.coefficients()["estimate"]


def many_engines(repair, twin):
    """Each car counts 300 times. R fits this model well, but not the one with `drat` alone."""
    cars = data("mtcars")
    cars = cars.loc[cars.index.repeat(300)].assign(w=1) if twin else cars.assign(w=300)
    return rp.glm("vs ~ drat + hp", cars, family="binomial", weights="w", repair=repair)


@proves("glm-start", "invariance", reaches="inference")
def runaway_smaller_model(repair, twin=False):
    return rp.drop1(many_engines(repair, twin))["deviance"]


def likelihoods_of_candidates(fit):
    return rp.all_subsets(fit).models()["log_lik"].sort_values()


@proves("unconverged-candidates", "invariance", reaches="estimates")
def runaway_candidate(repair, twin=False):
    return likelihoods_of_candidates(many_engines(repair, twin))


@proves("unconverged-candidates", "invariance", reaches="estimates", rtol=1e-5)
def candidates_that_stop_short(repair, twin=False):
    births = data("MASS::birthwt").eval("x = lwt / 100" if twin else "x = lwt / 1e7")
    return likelihoods_of_candidates(rp.polr("ordered(race) ~ x + smoke", births, repair=repair))
