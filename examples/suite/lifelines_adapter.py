"""lifelines on rparity's suite: `rparity suite score lifelines_adapter.py`.

Each model gets the case's options, and a tighter stopping rule where it has one. Its tables are
only laid out as R's.
"""

import warnings

import lifelines
import numpy as np
import pandas as pd
from lifelines import statistics, utils

COLUMNS = ["coef", "se(coef)", "z", "p", "coef lower 95%", "coef upper 95%"]

warnings.filterwarnings("ignore", module="lifelines|autograd|numpy|pandas")


def answer(case):
    model = globals().get(f"fit_{case.model}")
    return model and model(case)


def rows_of(case):
    """The predictors and the outcome in one frame, and the names of the outcome's columns."""
    outcome = case.read("outcome")
    if "offset" in outcome or case.table["call"] != "coefficients":
        raise NotImplementedError
    x = case.read("matrix").drop(columns="(Intercept)", errors="ignore")
    roles = {"duration_col": "time", "event_col": "status"}
    roles |= {"weights_col": "weights"} if "weights" in outcome else {}
    roles |= {"entry_col": "start"} if "start" in outcome else {}
    return x.join(outcome.drop(columns="row")), roles


def fit_coxph(case):
    if case.options.get("ties", "efron") != "efron":
        return None
    rows, roles = rows_of(case)
    if "strata" in case.formula:
        rows["g"], roles["strata"] = case.read()["g"], "g"
    if "cluster" in case.options:
        rows["unit"], roles["cluster_col"] = case.read()["unit"], "unit"
    tight = {"precision": 1e-12, "r_precision": 1e-15}
    return lifelines.CoxPHFitter().fit(rows, **roles, fit_options=tight).summary[COLUMNS]


def fit_survreg(case):
    dist = case.options.get("dist", "weibull")
    if dist == "exponential":
        return None
    name = {"weibull": "Weibull", "lognormal": "LogNormal", "loglogistic": "LogLogistic"}[dist]
    rows, roles = rows_of(case)
    fitter = getattr(lifelines, f"{name}AFTFitter")()
    table = fitter.fit(rows, **roles, fit_options={"ftol": 1e-14}).summary[COLUMNS[:2]]
    table = table.set_axis([*table.index.get_level_values(1)[:-1], "Log(scale)"])
    # Except for the log-normal, its last parameter is the log of the shape, which is 1 / scale.
    table.iloc[-1, 0] *= 1 if dist == "lognormal" else -1
    return table


def times_of(case):
    """The data, with the columns of `Surv()` under the names of their roles."""
    names = case.formula.partition("(")[2].partition(")")[0].split(", ")
    return case.read().rename(columns=dict(zip(names[::-1], ["status", "time"], strict=False)))


def fit_survfit(case):
    data = times_of(case)
    groups = data.groupby("g") if "g" in data else [(None, data)]
    return pd.concat([curve(case, rows) for _, rows in groups], ignore_index=True)


def curve(case, rows):
    call, asked = case.table["call"], case.table["options"]
    if case.options.get("conf_type") == "plain":
        raise NotImplementedError
    if "censored" in case.options:
        codes = rows["status"].map({"censored": 0, "relapse": 1, "death": 2})
        fit = lifelines.AalenJohansenFitter(calculate_variance=False).fit(rows["time"], codes, 1)
        return pd.DataFrame({"estimate": fit.predict(asked["times"])})
    fit = lifelines.KaplanMeierFitter(alpha=1 - case.options.get("level", 0.95))
    fit.fit(rows["time"], rows["status"], entry=rows.get("entry"), weights=rows.get("w"))
    if call == "quantiles":
        return pd.DataFrame({"estimate": [fit.percentile(share) for share in (0.75, 0.5, 0.25)]})
    if call == "restricted_mean":
        return pd.DataFrame({"estimate": [utils.restricted_mean_survival_time(fit, asked["time"])]})
    if "std_error" in case.answer["required"]:
        raise NotImplementedError
    low, high = np.transpose(fit.confidence_interval_.asof(asked["times"]).to_numpy())
    return pd.DataFrame({"estimate": fit.predict(asked["times"]), "lower": low, "upper": high})


def fit_survdiff(case):
    if "strata" in case.formula:
        return None
    data = times_of(case)
    # Its "peto" is Prentice's variant. R's rho = 1 is Fleming and Harrington's p = 1 and q = 0.
    rho = {"weightings": "fleming-harrington", "p": 1, "q": 0} if case.options else {}
    groups = data[case.formula.split()[-1]]
    test = statistics.multivariate_logrank_test(data["time"], groups, data["status"], **rho)
    return {"statistic": test.test_statistic, "p_value": test.p_value}
