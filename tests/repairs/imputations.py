"""Imputations, and fits that are pooled over them."""

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


def imputed_depths(repair, *, x=lambda z: z, unit=1, method="norm"):
    """The imputed depths of earthquakes, or their classes, given a longitude `x` of its z-score."""
    quakes = data("quakes").head(200)
    z = (quakes["long"] - quakes["long"].mean()) / quakes["long"].std()
    y = quakes["depth"] / 100 * unit
    if is_coded := method in ("logreg", "polyreg", "polr"):
        limits = [0, 300, 700] if method == "logreg" else [0, 100, 300, 550, 700]
        y = pd.cut(quakes["depth"], limits, labels=list("abcd")[: len(limits) - 1])
    gaps = np.arange(200) % 3 == 0
    rows = pd.DataFrame({"x": x(z), "lat": quakes["lat"] + 20, "y": y.mask(gaps)})
    found = rp.mice(rows, m=2, maxit=3, method=method, repair=repair).complete(2)["y"][gaps]
    return found.cat.codes + 1 if is_coded else found / unit


def in_other_units(name, method, x=lambda z: z, unit=1):
    def numbers(repair, twin=False):
        return imputed_depths(repair, method=method, **({} if twin else {"x": x, "unit": unit}))

    numbers.__name__ = name
    proves("imputation-units", "invariance", reaches="estimates")(numbers)


in_other_units("a_tiny_predictor", "pmm", lambda z: z / 1e3)
in_other_units("a_tiny_outcome", "norm", unit=1e-3)
in_other_units("a_huge_predictor", "pmm", lambda z: z * 1e12)
in_other_units("a_far_predictor", "norm", lambda z: 1e5 + z)
in_other_units("a_far_predictor_of_two_labels", "logreg", lambda z: 1e10 + z)
in_other_units("a_year_in_midastouch", "midastouch", lambda z: 2000 + 5 * z)
in_other_units("a_year_in_a_multinomial_model", "polyreg", lambda z: 2000 + 5 * z)
in_other_units("a_far_predictor_in_an_ordinal_model", "polr", lambda z: 1e5 + z)


@proves("pooled-degrees-of-freedom", "invariance", reaches="inference", rtol=1e-4)
def an_effect_between_subjects(repair, twin=False):
    """With balanced data the mixed model is the regression of the subjects' means."""
    plants = data("CO2").assign(unused=lambda rows: rows["conc"].mask(rows["uptake"] > 40))
    if twin:
        plants = plants.groupby(["Plant", "Type"], observed=True).mean(numeric_only=True)
        plants, model = plants.reset_index(), rp.Model(rp.lm, "uptake ~ Type")
    else:
        model = rp.Model(rp.lmer, "uptake ~ Type + (1 | Plant)", repair=repair)
    imputations = rp.mice(plants[["uptake", "Type", "Plant", "unused"]], m=2, exclude="Plant")
    return rp.pool(model, imputations).coefficients().loc[1, ["estimate", "std_error", "df"]]


@proves("pooled-degrees-of-freedom", "invariance", reaches="inference")
def a_mean_of_few_clusters(repair, twin=False):
    """With clusters of one size, its clustered variance is that of the clusters' means."""
    sprays = data("InsectSprays").assign(unused=np.where(np.arange(72) % 5, np.arange(72), np.nan))
    if twin:
        sprays = sprays.groupby("spray", observed=True).mean().reset_index()
    model = rp.Model(rp.lm, "count ~ 1", repair=repair)
    imputations = rp.mice(sprays, m=2, exclude="spray")
    fit = rp.pool(model, imputations, cluster=None if twin else "spray")
    return fit.coefficients()[["estimate", "std_error", "df"]]


def ozone(repair, formula, m):
    imputations = rp.mice(data("airquality")[["Ozone", "Day", "Month"]], m=m)
    return rp.pool(rp.Model(rp.lm, formula, repair=repair), imputations)


@proves("pooled-wald-test", "consistency", reaches="inference")
def one_coefficient_in_five_imputations(repair, twin=False):
    fit = ozone(repair, "Ozone ~ Month", 5)
    return fit.coefficients()["p_value"][1] if twin else fit.glance()["p_value"]


@proves("pooled-wald-test", "error rate", reaches="inference")
def two_coefficients_in_three_imputations(repair):
    return ozone(repair, "Ozone ~ Day + Month", 3).glance()[["statistic", "df_denominator"]]


@proves("pooled-wald-test", "consistency", reaches="inference")
def more_degrees_of_freedom_than_complete_data_have(repair, twin=False):
    imputations = rp.mice(data("mice::nhanes")[["bmi", "chl"]].head(7), m=6, seed=14)
    fit = rp.pool(rp.Model(rp.lm, "chl ~ bmi", repair=repair), imputations)
    return fit.coefficients()["df"][1] if twin else fit.glance()["df_denominator"]


@proves("emmeans-pooled-terms", "invariance", reaches="estimates")
def a_term_that_follows_the_imputed_values(repair, twin=False):
    imputations = rp.mice(data("mice::nhanes2"), m=5, seed=1)
    formula = "chl ~ age + bmi" if twin else "chl ~ age + scale(bmi)"
    fit = rp.pool(rp.Model(rp.lm, formula, repair=repair), imputations)
    return rp.emmeans(fit, "age", at={"bmi": 30}).means()[["estimate", "std_error"]]


@proves("emmeans-pooled-df", "consistency", reaches="inference", rtol=1e-3)
def a_contrast_with_nothing_imputed(repair, twin=False):
    cars = data("mtcars")[["mpg", "am", "wt"]]
    imputations = rp.mice(cars.assign(wt=cars["wt"].where(cars["wt"] < 5)), m=3, seed=1)
    fit = rp.pool(rp.Model(rp.lm, "mpg ~ am", repair=repair), imputations)
    return (fit.coefficients()[1:] if twin else rp.emmeans(fit, "am").contrasts())["p_value"]
