"""Robust and clustered standard errors."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


@proves("unused-clusters", "invariance", reaches="inference")
def unused_cluster_levels(repair, twin=False):
    chicks = data("ChickWeight")
    ids = chicks["Chick"].astype(int)
    chicks["id"] = pd.Categorical(ids, range(1, 51 if twin else 500))
    fit = rp.lm("weight ~ Time", chicks, repair=repair)
    return fit.coefficients(cluster="id")["std_error"]


def p_value_of(table, term):
    return table.set_index("term").loc[[term], "p_value"]


@proves("few-clusters", "error rate", reaches="inference")
def few_clusters_in_lm(repair):
    fit = rp.lm("mpg ~ wt", data("mtcars"), repair=repair)
    return p_value_of(fit.coefficients(cluster="carb"), "wt")


@proves("few-clusters", "error rate", reaches="inference", rtol=1e-4)
def few_clusters_in_glm(repair):
    fit = rp.glm("vs ~ mpg", data("mtcars"), family="binomial", repair=repair)
    return p_value_of(fit.coefficients(cluster="carb"), "mpg")


@proves("few-clusters", "error rate", reaches="inference", rtol=1e-4)
def few_clusters_in_clm(repair):
    fit = rp.clm("rating ~ temp", data("ordinal::wine"), repair=repair)
    return p_value_of(fit.coefficients(cluster="judge"), "tempwarm")


def cars_far_from_zero(twin):
    cars = data("mtcars")
    return cars.assign(x=cars["carb"] + (0 if twin else 1e7))


@proves("sandwich-digits", "invariance", reaches="inference")
def far_from_zero_in_lm(repair, twin=False):
    fit = rp.lm("mpg ~ x", cars_far_from_zero(twin), repair=repair)
    return fit.coefficients(vcov="HC0")["std_error"][1:]


@proves("sandwich-digits", "invariance", reaches="inference")
def far_from_zero_in_glm(repair, twin=False):
    fit = rp.glm("hp ~ x", cars_far_from_zero(twin), family="poisson", repair=repair)
    return fit.coefficients(vcov="HC0")["std_error"][1:]
