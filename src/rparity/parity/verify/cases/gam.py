"""Additive models from a post of Simpson's, and a paper of Pedersen, Miller, Simpson and Ross."""

import rparity as rp
from rparity.parity.verify.cases import Numbers


def motorcycle() -> Numbers:
    fit = rp.gam("accel ~ s(times)", rp.datasets.load("MASS::mcycle"), method="REML")
    yield "mcycle.intercept", fit.coefficients().iloc[0]
    yield "mcycle", fit.smooths().iloc[0].rename({"df": "ref_df"})
    words = {"adj_r_squared": "r2", "smoothing_score": "reml", "dispersion": "scale"}
    glance = fit.glance().iloc[0]
    yield "mcycle", glance[list(words)].rename(words)
    yield "mcycle.deviance_explained", 100 * glance["deviance_explained"]


def hierarchical() -> Numbers:
    plants = rp.datasets.load("datasets::CO2")
    plants["Plant"] = plants["Plant"].cat.as_unordered()
    for name, smooths in {
        "G": "s(log(conc), k = 5)",
        "GI": "s(log(conc), k = 5, m = 2) + s(log(conc), by = Plant, k = 5, m = 1)",
        "I": "s(log(conc), by = Plant, k = 5, m = 2)",
    }.items():
        formula = f"log(uptake) ~ {smooths} + s(Plant, bs = 're', k = 12)"
        glance = rp.gam(formula, plants, method="REML").glance().iloc[0]
        yield f"co2_{name}", glance[["n_parameters", "aic"]].set_axis(["df", "aic"])
