"""What R makes of a formula: `.`, long ids, summaries of new rows, and brackets."""

import numpy as np
from support import data

import rparity as rp
from repairs.proof import proves


@proves("dot-without-weights", "invariance", reaches="estimates")
def dot_with_weights(repair, twin=False):
    cars = data("mtcars")[["mpg", "hp", "wt"]]
    fit = rp.lm("mpg ~ hp" if twin else "mpg ~ .", cars, weights="wt", repair=repair)
    return fit.coefficients()["estimate"]


def subjects(twin):
    sleep = data("lme4::sleepstudy")
    return sleep.assign(id=np.repeat(np.arange(18), 10) + (0 if twin else 10**15))


@proves("long-ids", "invariance", reaches="estimates")
def long_ids_in_a_factor(repair, twin=False):
    fit = rp.lm("Reaction ~ Days + factor(id)", subjects(twin), repair=repair)
    return fit.coefficients()["std_error"][1:2]


@proves("long-ids", "invariance", reaches="estimates", rtol=1e-5)
def long_ids_as_groups(repair, twin=False):
    fit = rp.lmer("Reaction ~ Days + (1 | id)", subjects(twin), repair=repair)
    return fit.coefficients()["std_error"][1:2]


def first_rows(term, repair, twin):
    """The predictions of the first five rows, or their fitted values."""
    cars = data("mtcars")
    fit = rp.lm(f"mpg ~ {term}", cars, repair=repair)
    return fit.augment()["fitted"][:5] if twin else fit.predict(cars[:5])["estimate"]


@proves("training-summaries", "consistency", reaches="estimates")
def mean_of_new_rows(repair, twin=False):
    return first_rows("I(wt - mean(wt))", repair, twin)


@proves("training-summaries", "consistency", reaches="estimates")
def scale_of_new_rows(repair, twin=False):
    return first_rows("I(scale(wt)^2)", repair, twin)


@proves("training-summaries", "consistency", reaches="estimates")
def range_of_new_rows(repair, twin=False):
    return first_rows("cut(wt, 3, labels = FALSE)", repair, twin)


@proves("update-brackets", "invariance", reaches="estimates")
def condition_in_brackets(repair, twin=False):
    fit = rp.lm(f"mpg ~ {'I' * twin}(wt > 3)", data("mtcars"), repair=repair)
    return fit.update(". ~ . + drat").coefficients()["estimate"]
