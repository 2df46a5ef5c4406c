"""The cases of `arima`, with their data and their calls in plain R."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from conformance.cases import ERRORS, LIMITS, Plan, case

from rparity.script import Code, rcode

PERIODS = 120


def quarters(seed: int) -> pd.DataFrame:
    """Thirty years with a trend and a season, of which three quarters are absent."""
    random = np.random.default_rng(seed)
    shocks, x = random.normal(size=(2, PERIODS))
    changes = shocks - 0.4 * np.roll(shocks, 1)
    for at in range(4, PERIODS):
        changes[at] += 0.5 * changes[at - 4]
    y = np.cumsum(changes + 0.3) + 0.8 * x
    rows = pd.DataFrame({"t": np.arange(1, PERIODS + 1), "x": x.round(2), "y": y.round(2)})
    return rows.drop(index=[30, 31, 77]).reset_index(drop=True)


def plans() -> Iterator[Plan]:
    def timed(name: str, formula: str, probes: str, data: str, **options: object) -> Plan:
        given: dict = {"required": ERRORS, "time": "t"} | options
        return case(f"arima-{name}", formula, probes, data, **given)

    probes = "AR(1) errors, with standard errors from the Hessian."
    yield timed("ar", "y ~ x + z", probes, "series", order=[1, 0, 0])
    yield timed("ma", "y ~ x + z", "MA(2) errors, in R's signs.", "series", order=[0, 0, 2])
    probes = "The exact likelihood, and the variance among its parameters."
    options = {"call": "glance", "required": ("log_lik",), "order": [2, 0, 0]}
    yield timed("likelihood", "y ~ x + z", probes, "series", **options)
    probes = "A difference and a drift, in a series with absent periods."
    yield timed("drift", "y ~ x", probes, "quarters", order=[0, 1, 1], drift=True)
    options = {"order": [0, 1, 1], "seasonal": [1, 0, 0], "period": 4}
    yield timed("seasonal", "y ~ x", "A seasonal AR term.", "quarters", **options)
    probes = "Forecasts, whose variance is corrected for the number of coefficients."
    options |= {"call": "forecast", "asked": {"h": 6}, "required": LIMITS, "drift": True}
    yield timed("forecast", "y ~ 1", probes, "quarters", **options)


def r_call(plan: Plan) -> str:
    options, rows = plan.options, f"data[match(1:{PERIODS}, data$t), ]"
    terms = [term for term in plan.formula.partition(" ~ ")[2].split(" + ") if term != "1"]
    return rcode.call(
        "forecast::Arima",
        rcode.call("ts", Code(f"{rows}$y"), frequency=options.get("period")),
        order=options["order"],
        seasonal=options.get("seasonal"),
        xreg=Code(f"with({rows}, cbind({', '.join(terms)}))") if terms else None,
        **{"include.drift": options.get("drift")},
    )


def r_table(plan: Plan) -> str:
    if plan.call == "glance":
        return "with(fit, data.frame(log_lik = loglik, aic, bic, sigma = sqrt(sigma2)))"
    if plan.call == "forecast":
        ahead = plan.asked["h"]
        columns = "estimate = c(mean), conf_low = c(lower), conf_high = c(upper)"
        found = f"forecast::forecast(fit, {ahead}, level = 95)"
        return f"with({found}, data.frame(time = {PERIODS} + 1:{ahead}, {columns}))"
    return "lmtest::coeftest(fit)[, ]"
