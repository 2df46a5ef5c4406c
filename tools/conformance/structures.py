"""The cases of `sem`, `cfa` and `growth`, with their data and their tables in plain R."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from conformance.cases import ERRORS, Plan, case

MODELS = ("sem", "cfa", "growth")
PARTS_OF_TERMS = ("lhs", "op", "rhs", "label")
FACTORS = "fa =~ a1 + a2 + a3; fb =~ b1 + b2 + b3"


def items(seed: int) -> pd.DataFrame:
    """Two factors with three skewed items each, and four occasions of a rising score."""
    random = np.random.default_rng(seed)
    x, first, second, level, slope = random.normal(size=(5, 240))
    factors = {"a": first + 0.4 * x, "b": second + 0.5 * first}
    columns = {
        f"{name}{at}": 3 + loading * factor + random.gamma(3, 0.5, 240)
        for name, factor in factors.items()
        for at, loading in enumerate((1, 0.8, 1.2), start=1)
    }
    columns |= {
        f"t{at + 1}": level + at * (1 + slope / 2) + random.normal(size=240) for at in range(4)
    }
    rows = pd.DataFrame({"x": x, **columns}).round(2)
    ratings = {f"r{name}": np.digitize(rows[name], [3.5, 4.5, 5.5]) + 1 for name in [*columns][:4]}
    gappy = rows["a2"].mask(random.random(240) < 0.15)
    return rows.assign(**ratings, a2_gaps=gappy, arm=random.choice(["one", "two"], 240))


def plans() -> Iterator[Plan]:
    def of(name: str, model: str, probes: str, **options: Any) -> Plan:
        return case(name, model, probes, "items", **{"required": ERRORS} | options)

    yield of(
        "cfa-plain", FACTORS, "Two factors, with standard errors from the expected information."
    )
    yield of("cfa-robust", FACTORS, "Huber-White standard errors.", estimator="MLR")
    probes = "Full-information ML, with the observed information."
    yield of("cfa-incomplete", FACTORS.replace("a2", "a2_gaps"), probes, missing="fiml")
    probes = "Thresholds and polychoric correlations, by WLSMV."
    yield of("cfa-ordered", "fa =~ ra1 + ra2 + ra3 + rb1", probes, ordered=True)
    probes = "Loadings that are equal in two groups."
    yield of("cfa-groups", FACTORS, probes, group="arm", group_equal=["loadings"])
    paths = f"{FACTORS}; fa ~ a*x; fb ~ b*fa + x; ab := a*b"
    yield of("sem-mediation", paths, "A latent mediator, and the delta method for its effect.")
    probes = "The likelihood, which is conditional on the predictor."
    yield of("sem-likelihood", paths, probes, call="glance", required=("log_lik",))
    curve = "i =~ 1*t1 + 1*t2 + 1*t3 + 1*t4; s =~ 0*t1 + 1*t2 + 2*t3 + 3*t4"
    yield of("growth-linear", curve, "The means and variances of a level and a slope.")


def r_table(plan: Plan) -> str:
    if plan.call == "glance":
        return "with(as.list(lavaan::fitMeasures(fit)), data.frame(log_lik = logl, aic, bic))"
    group = 'group = c("one", "two")[group], ' * ("group" in plan.options)
    columns = f"term = paste0(lhs, op, rhs), {group}estimate = est, se, p = pvalue"
    return f"with(lavaan::parameterEstimates(fit), data.frame({columns}))"
