"""statsmodels on rparity's suite: `rparity suite score statsmodels_adapter.py`.

Each model gets the case's options, and a tighter stopping rule where it has one. Nothing is
rescaled or converted.
"""

import re
import warnings

import numpy as np
import pandas as pd
import statsmodels.api as sm
import statsmodels.formula.api as smf
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.othermod.betareg import BetaModel

FAMILIES = {
    "gaussian": sm.families.Gaussian,
    "binomial": sm.families.Binomial,
    "poisson": sm.families.Poisson,
    "Gamma": sm.families.Gamma,
    "inverse.gaussian": sm.families.InverseGaussian,
}
LINKS = {
    "log": sm.families.links.Log,
    "probit": sm.families.links.Probit,
    "cloglog": sm.families.links.CLogLog,
    "cauchit": sm.families.links.Cauchy,
}
NEWTON = {"method": "newton", "maxiter": 200, "disp": 0}

warnings.filterwarnings("ignore", module="statsmodels|numpy")


def answer(case):
    model = globals().get(f"fit_{case.model}")
    if model is None or case.table["call"] in ("emmeans", "contrasts"):
        return None
    return model(case)


def parts(case, *supported):
    """The outcome and the matrix, unless the case has weights or an offset that the model lacks."""
    outcome = case.read("outcome")
    if {"weights", "offset"}.difference(supported) & set(outcome):
        raise NotImplementedError
    return outcome, case.read("matrix")


def errors(case):
    asked = case.table["options"]
    if "cluster" in asked:
        return {
            "cov_type": "cluster",
            "cov_kwds": {"groups": case.read()[asked["cluster"]].to_numpy()},
        }
    if asked.get("prewhite"):
        raise NotImplementedError
    if asked.get("vcov") == "newey_west":
        return {"cov_type": "HAC", "cov_kwds": {"maxlags": asked["lag"]}}
    return {"cov_type": asked.get("vcov", "nonrobust")}


def fit_lm(case):
    if case.table["call"] == "anova":
        number, data = case.table["options"].get("type", 2), case.read()
        formula = re.sub(r"\b[gh]\b", r"C(\g<0>, Sum)", case.formula)
        if number == 1 and "x" in data:  # Its formulas put a factor before a number.
            return None
        return sm.stats.anova_lm(smf.wls(formula, data, weights=data.get("w", 1)).fit(), typ=number)
    outcome, x = parts(case, "weights")
    return sm.WLS(outcome["y"], x, outcome.get("weights", 1.0)).fit(use_t=True, **errors(case))


def fit_glm(case):
    outcome, x = parts(case, "weights", "offset")
    name, link = case.options.get("family", "gaussian"), case.options.get("link")
    family = FAMILIES[name.removeprefix("quasi")](*([LINKS[link]()] if link else []))
    y = outcome["y"] if "y" in outcome else outcome[["successes", "failures"]]
    call, asked = case.table["call"], case.table["options"]
    if call == "avg_slopes":
        return (
            sm.Logit(y, x)
            .fit(**NEWTON)
            .get_margeff()
            .summary_frame()
            .iloc[:, :2]
            .set_axis(["estimate", "std_error"], axis=1)
        )
    if call == "anova" or "interval" in asked:
        return None
    model = sm.GLM(y, x, family, outcome.get("offset"), var_weights=outcome.get("weights"))
    has_scale = name not in ("binomial", "poisson")
    fit = model.fit(tol=1e-13, scale="X2" if has_scale else None, use_t=has_scale, **errors(case))
    return np.exp(fit.params) if asked.get("exponentiate") else fit


def fit_glm_nb(case):
    outcome, x = parts(case, "offset")
    model = sm.NegativeBinomial(outcome["y"], x, offset=outcome.get("offset"))
    fit = model.fit(model.fit(disp=0).params, **NEWTON)
    is_glance = case.table["call"] == "glance"
    return {"log_lik": fit.llf, "theta": 1 / fit.params["alpha"]} if is_glance else fit


def fit_zeroinfl(case):
    outcome, x = parts(case, "offset")
    is_negbin = case.options.get("dist") == "negbin"
    kind = sm.ZeroInflatedNegativeBinomialP if is_negbin else sm.ZeroInflatedPoisson
    model = kind(outcome["y"], x, case.read("zero_matrix"), outcome.get("offset"))
    return model.fit(maxiter=2000, gtol=1e-10, disp=0)


def fit_hurdle(case):
    outcome, x = parts(case)
    if not x.equals(case.read("zero_matrix")):
        return None
    return HurdleCountModel(outcome["y"], x).fit(**NEWTON)


def fit_polr(case):
    outcome, x = parts(case, "offset")
    link = case.options.get("method", case.options.get("link", "logit"))
    if link == "cloglog" or "scale" in case.options:
        return None
    model = OrderedModel(outcome["y"], x, outcome.get("offset"), distr=link)
    return model.fit(**NEWTON)


fit_clm = fit_polr


def fit_multinom(case):
    outcome, x = parts(case)
    levels = case.levels["choice"]
    y = pd.Series(pd.Categorical.from_codes(outcome["y"], levels))
    first = case.options.get("reference", levels[0])
    y = y.cat.reorder_categories(sorted(levels, key=lambda level: level != first))
    return sm.MNLogit(y, x).fit(**NEWTON)


def fit_rlm(case):
    outcome, x = parts(case)
    norms = sm.robust.norms
    norm = norms.TukeyBiweight() if "psi" in case.options else norms.HuberT()
    return sm.RLM(outcome["y"], x, norm).fit(maxiter=500, tol=1e-12, conv="coefs")


def fit_rq(case):
    outcome, x = parts(case)
    vcov = "iid" if "se" in case.options else "robust"
    return sm.QuantReg(outcome["y"], x).fit(case.options["tau"], vcov, max_iter=20000, p_tol=1e-12)


def fit_lmer(case):
    outcome, x = parts(case)
    data = case.read().iloc[outcome["row"] - 1].reset_index(drop=True)
    slopes = "(visit | unit)" in case.formula
    is_by_unit = slopes or case.formula.endswith("+ (1 | unit)")
    if case.table["options"] or case.table["call"] == "anova" or not is_by_unit:
        return None
    if "df" in case.answer["required"]:
        return None
    z = sm.add_constant(data["visit"]) if slopes else None
    fit = sm.MixedLM(outcome["y"], x, data["unit"], z).fit(
        reml=case.options.get("reml", True), gtol=1e-10
    )
    if case.table["call"] == "variance_components":
        return {"variance": [*np.diag(fit.cov_re), fit.scale]}
    if case.table["call"] == "random_correlations":
        return {"estimate": fit.cov_re.iloc[0, 1] / np.sqrt(np.diag(fit.cov_re).prod())}
    return {"log_lik": fit.llf} if case.table["call"] == "glance" else fit


def fit_glmmtmb(case):
    if case.options.get("family") != "beta":
        return None
    outcome, x = parts(case)
    fit = BetaModel(outcome["y"], x).fit(**NEWTON)
    table = pd.DataFrame({"estimate": fit.params, "std_error": fit.bse})
    return table.drop(index="precision")


def fit_coxph(case):
    outcome, x = parts(case, "offset")
    ties, data = case.options.get("ties", "efron"), case.read()
    if ties == "exact" or case.table["call"] == "anova":
        return None
    strata = data["g"] if "strata" in case.formula else None
    entry, offset = outcome.get("start"), outcome.get("offset")
    model = sm.PHReg(outcome["time"], x, outcome["status"], entry, strata, offset, ties)
    return model.fit(data["unit"].to_numpy() if "cluster" in case.options else None)


def times_of(case):
    data = case.read()
    return data, data["weeks" if "weeks" in data else "time"], data.get("status")


def fit_survfit(case):
    (data, time, status), call = times_of(case), case.table["call"]
    is_covered = call != "restricted_mean" and "conf_low" not in case.answer["required"]
    if status is None or "g" in data or not is_covered:
        return None
    curve = sm.SurvfuncRight(time, status, data.get("entry"), freq_weights=data.get("w"))
    if call == "quantiles":
        return {"estimate": [curve.quantile(share) for share in (0.25, 0.5, 0.75)]}
    rows = curve.summary().asof(case.table["options"]["times"])
    return {"estimate": rows["Surv prob"].tolist(), "std_error": rows["Surv prob SE"].tolist()}


def fit_survdiff(case):
    data, time, status = times_of(case)
    options = {"weight_type": "fh", "fh_p": 1} if "rho" in case.options else {}
    options |= {"strata": data["g"]} if "strata" in case.formula else {}
    statistic, p_value = sm.duration.survdiff(time, status, data.get("h", data.get("g")), **options)
    return {"statistic": statistic, "p_value": p_value}
