"""Mediation and its sensitivity analysis."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

LIMITS = ["estimate", "conf_low", "conf_high"]


def indirect(mediation):
    return mediation.effects().query("effect == 'indirect_control'")[LIMITS]


@proves("mediation-units", "error rate", reaches="estimates")
def draws_in_a_small_unit(repair):
    pima = data("MASS::Pima.tr").assign(t=lambda rows: rows["bmi"] * 1e-9)
    options = {"method": "quasi_bayesian", "control_value": 0, "treat_value": 1e-9, "sims": 300}
    return indirect(rp.mediate(pima, "t", "glu", "bp", ["age", "ped"], repair=repair, **options))


@proves("mediation-units", "invariance", reaches="estimates", rtol=1e-3)
def ordinal_outcome_far_from_zero(repair, twin=False):
    pima = data("MASS::Pima.tr").assign(z=lambda rows: rows["age"] + (0 if twin else 2e4))
    pima["y"] = pd.cut(pima["bp"], [0, 66, 76, 200], labels=False)
    options = {"family": "ordinal", "control_value": 25, "treat_value": 35, "sims": 2}
    return indirect(rp.mediate(pima, "bmi", "glu", "y", "z", repair=repair, **options))["estimate"]


def curve_of_cars(repair, outcome_unit=1.0, origin=0.0):
    cars = data("mtcars").assign(mpg=lambda rows: rows["mpg"] * outcome_unit)
    cars["qsec"] += origin
    found = rp.mediate(cars, "hp", "wt", "mpg", "qsec", sims=2, repair=repair)
    return found.sensitivity(rho_by=0.4).curve()["estimate"] / outcome_unit


@proves("mediation-units", "invariance", reaches="estimates", rtol=1e-4)
def sensitivity_in_a_small_unit(repair, twin=False):
    return curve_of_cars(repair, outcome_unit=1 if twin else 1e-3)


@proves("mediation-units", "invariance", reaches="estimates", rtol=1e-4)
def sensitivity_far_from_zero(repair, twin=False):
    return curve_of_cars(repair, origin=0 if twin else 1e5)


@proves("ordered-treatment", "invariance", reaches="estimates")
def ordered_treatment(repair, twin=False):
    pima = data("MASS::Pima.tr")
    pima["older"] = pd.Categorical(
        pima["age"].gt(30).map({False: "a", True: "b"}), ordered=not twin
    )
    options = {"family": "binomial", "sims": 30, "repair": repair}
    return indirect(rp.mediate(pima, "older", "glu", "type", **options))


@proves("binary-sensitivity", "error rate", reaches="estimates")
def binary_outcome(repair):
    pima = data("MASS::Pima.tr").assign(older=lambda rows: 1.0 * (rows["age"] > 30))
    found = rp.mediate(pima, "older", "glu", "type", family="binomial", sims=2, repair=repair)
    curve = found.sensitivity(rho_by=0.5, sims=300).curve()
    return curve.query("effect == 'indirect_control'")[LIMITS]
