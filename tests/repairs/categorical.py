"""Ordinal and multinomial models."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

# A fit that R gets right is left as it is, so a twin is only as exact as R's optimizer.
NEARLY = 1e-3


def _births():
    births = data("MASS::birthwt")
    return births.assign(
        size=1 + (births["bwt"] > 2500) + (births["bwt"] > 3200).astype(int),
        cases=1 + births["ftv"],
        o=births["lwt"] / 100,
    )


def _repeated(births):
    return births.loc[births.index.repeat(births["cases"])].reset_index(drop=True)


def _slopes(table):
    return table[table["term"].isin(["x", "age", "smoke"])]


def _z_values(model, x, repair):
    fit = model("size ~ x + smoke", _births().eval(f"x = {x}"), repair=repair)
    return _slopes(fit.coefficients())["statistic"]


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def polr_in_large_units(repair, twin=False):
    return _z_values(rp.polr, "age / 10" if twin else "age * 100", repair)


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def clm_far_from_zero(repair, twin=False):
    return _z_values(rp.clm, "age / 10" if twin else "age + 1e7", repair)


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def multinom_far_from_zero(repair, twin=False):
    return _z_values(rp.multinom, "age / 10" if twin else "age + 2000", repair)


@proves("maximum-likelihood", "optimum", reaches="estimates")
def polr_in_small_units(repair):
    fit = rp.polr("size ~ I(age / 1e6) + smoke", _births(), repair=repair)
    return fit.coefficients()["estimate"]


@proves("maximum-likelihood", "optimum", reaches="estimates", rtol=1e-4)
def polr_finds_no_start(repair):
    return rp.polr("cyl ~ mpg", data("mtcars"), repair=repair).coefficients()["estimate"]


@proves("maximum-likelihood", "optimum", reaches="estimates", rtol=1e-5)
def polr_with_cauchy_tails(repair):
    fit = rp.polr("size ~ age + smoke", _births(), method="cauchit", repair=repair)
    return fit.coefficients()["estimate"]


@proves("maximum-likelihood", "invariance", reaches="inference", rtol=NEARLY)
def tests_by_refits_in_small_units(repair, twin=False):
    births = _births().eval("x = age / 10" if twin else "x = age / 1e6")
    return rp.anova(rp.polr("size ~ x + smoke", births, repair=repair))["statistic"]


@proves("ordinal-profile", "invariance", reaches="inference", rtol=NEARLY)
def clm_profile_far_from_zero(repair, twin=False):
    births = _births().eval("x = age" if twin else "x = age + 2000")
    table = rp.clm("size ~ x + smoke", births, repair=repair).coefficients(interval="profile")
    return table.loc[0, ["conf_low", "conf_high"]]


@proves("empty-levels", "invariance", reaches="estimates", rtol=NEARLY)
def polr_with_an_empty_class(repair, twin=False):
    births = _births()
    births["size"] = pd.Categorical(births["size"], [1, 2, 3] if twin else [1, 2, 2.5, 3], True)
    table = rp.polr("size ~ age + smoke", births, repair=repair).coefficients()
    return table["estimate"]


def _with_races(model, repair, twin):
    births = _births()
    births["race"] = pd.Categorical(births["race"], [1, 2, 3] if twin else [0, 1, 2, 3])
    return model("size ~ race", births, repair=repair).coefficients()["estimate"]


@proves("empty-levels", "invariance", reaches="estimates", rtol=NEARLY)
def polr_with_an_empty_reference(repair, twin=False):
    return _with_races(rp.polr, repair, twin)


@proves("empty-levels", "invariance", reaches="estimates", rtol=NEARLY)
def multinom_with_an_empty_reference(repair, twin=False):
    return _with_races(rp.multinom, repair, twin)


@proves("offset-in-new-rows", "consistency", reaches="estimates", rtol=NEARLY)
def polr_predicts_its_own_rows(repair, twin=False):
    fit = rp.polr("size ~ smoke + offset(o)", _births(), repair=repair)
    return fit.predict(None if twin else _births())["estimate"]


def _errors_of_cases(model, repair, twin):
    births, weights = (_repeated(_births()), None) if twin else (_births(), "cases")
    fit = model("size ~ age + smoke", births, weights=weights, repair=repair)
    return _slopes(fit.coefficients(vcov="HC0"))["std_error"]


@proves("sandwich-scores", "invariance", reaches="inference", rtol=NEARLY)
def polr_sandwich_of_cases(repair, twin=False):
    return _errors_of_cases(rp.polr, repair, twin)


@proves("sandwich-scores", "invariance", reaches="inference")
def clm_sandwich_of_cases(repair, twin=False):
    return _errors_of_cases(rp.clm, repair, twin)


@proves("sandwich-scores", "invariance", reaches="inference", rtol=NEARLY)
def multinom_sandwich_of_cases(repair, twin=False):
    return _errors_of_cases(rp.multinom, repair, twin)


@proves("sandwich-scores", "invariance", reaches="inference", rtol=NEARLY)
def polr_sandwich_of_sampling_weights(repair, twin=False):
    births = _births().eval("w = o" if twin else "w = 7 * o")
    fit = rp.polr("size ~ age + smoke", births, weights="w", repair=repair)
    return _slopes(fit.coefficients(vcov="HC0"))["std_error"]


@proves("sandwich-scores", "invariance", reaches="inference")
def clm_sandwich_with_an_offset(repair, twin=False):
    births = _births().eval("o = o - 1" if twin else "o = o")
    fit = rp.clm("size ~ age + smoke + offset(o)", births, repair=repair)
    return _slopes(fit.coefficients(cluster="lwt"))["std_error"]


def _test_of_smoking(model, terms, repair, twin, births=None, **options):
    """By `anova` of the fit, or as the twin by that of two nested fits."""
    births = _births() if births is None else births
    smaller, larger = (model(f"size ~ {t}", births, repair=repair, **options) for t in terms)
    table = rp.anova(smaller, larger) if twin else rp.anova(larger)
    return table[["df", "statistic"]].iloc[-1]


@proves("anova-refits", "consistency", reaches="inference", rtol=1e-4)
def anova_of_a_probit(repair, twin=False):
    return _test_of_smoking(rp.polr, ("age", "age + smoke"), repair, twin, method="probit")


@proves("anova-refits", "consistency", reaches="inference", rtol=1e-4)
def anova_with_an_offset(repair, twin=False):
    return _test_of_smoking(rp.polr, ("ht + offset(o)", "ht + smoke + offset(o)"), repair, twin)


@proves("anova-refits", "consistency", reaches="inference", rtol=1e-4)
def anova_without_an_intercept(repair, twin=False):
    return _test_of_smoking(rp.multinom, ("0 + o + ht", "0 + o + ht + smoke"), repair, twin)


@proves("anova-refits", "consistency", reaches="inference", rtol=1e-4)
def anova_with_an_empty_cell(repair, twin=False):
    births = _births().query("race != 3 or smoke == 0")
    terms = ("factor(race) + smoke", "factor(race) * smoke")
    return _test_of_smoking(rp.polr, terms, repair, twin, births)


@proves("type-3-contrasts", "invariance", reaches="inference", rtol=NEARLY)
def polr_tests_of_type_3(repair, twin=False):
    births = _births()
    births["race"] = pd.Categorical(births["race"], [3, 2, 1] if twin else [1, 2, 3])
    return rp.anova(rp.polr("size ~ race * smoke", births, repair=repair), type=3)["statistic"]


@proves("pseudo-r2-offset", "consistency", reaches="inference", rtol=1e-5)
def polr_null_model_with_an_offset(repair, twin=False):
    terms = "offset(o)" if twin else "smoke + offset(o)"
    glance = rp.polr(f"size ~ {terms}", _births(), repair=repair).glance()
    return glance["log_lik" if twin else "null_log_lik"]


@proves("brant-weights", "invariance", reaches="inference", rtol=1e-5)
def brant_of_cases(repair, twin=False):
    births, weights = (_repeated(_births()), None) if twin else (_births(), "cases")
    return rp.brant(rp.polr("size ~ age", births, weights=weights, repair=repair))["statistic"]


@proves("brant-omnibus", "consistency", reaches="inference", rtol=1e-5)
def brant_omnibus_below_one_of_its_parts(repair, twin=False):
    """In this spelling the splits differ only in the first column, so its test is the omnibus."""
    fit = rp.polr("size ~ age + I(smoke - 0.06092 * age)", _births(), repair=repair)
    return rp.brant(fit)["statistic"].iloc[[int(twin)]]


def _relaxed(test, x, repair):
    return test(rp.clm("size ~ x + smoke", _births().eval(f"x = {x}"), repair=repair))["statistic"]


@proves("proportional-odds-units", "invariance", reaches="inference")
def nominal_test_far_from_zero(repair, twin=False):
    return _relaxed(rp.nominal_test, "age" if twin else "age + 1e5", repair)


@proves("proportional-odds-units", "invariance", reaches="inference")
def scale_test_in_small_units(repair, twin=False):
    return _relaxed(rp.scale_test, "age" if twin else "age / 1e9", repair)
