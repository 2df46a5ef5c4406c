"""The examples that Therneau worked by hand, and those of the survival package's vignettes."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def _by_hand(name: str, fit: rp.CoxphFit) -> Numbers:
    slope, whole = fit.coefficients().iloc[0], fit.glance().iloc[0]
    yield f"{name}.beta", slope["estimate"]
    yield f"{name}.information", slope["std_error"] ** -2
    yield f"{name}.loglik0", whole["null_log_lik"]
    yield f"{name}.loglik", whole["log_lik"]


def tied_times() -> Numbers:
    six = {"time": [1, 1, 6, 6, 8, 9], "status": [1, 0, 1, 1, 0, 1], "x": [1, 1, 1, 0, 0, 0]}
    breslow = rp.coxph("Surv(time, status) ~ x", pd.DataFrame(six), ties="breslow")
    yield from _by_hand("hand1_breslow", breslow)
    residuals = breslow.residuals()["residual"]
    yield "hand1_breslow", residuals.rename({0: "martingale1", 2: "martingale3"})
    first = breslow.survival(pd.DataFrame({"x": [0]}), 1).iloc[0]
    yield "hand1_breslow.cumhaz_variance1", (first["std_error"] / first["estimate"]) ** 2
    yield from _by_hand("hand1_efron", rp.coxph(breslow.formula, pd.DataFrame(six)))


def late_entries() -> Numbers:
    ten = {
        "start": [1, 2, 5, 2, 1, 7, 3, 4, 8, 8],
        "stop": [2, 3, 6, 7, 8, 9, 9, 9, 14, 17],
        "status": [1, 1, 1, 1, 1, 1, 1, 0, 0, 0],
        "x": [1, 0, 0, 1, 0, 1, 1, 1, 0, 0],
    }
    fit = rp.coxph("Surv(start, stop, status) ~ x", pd.DataFrame(ten), ties="breslow")
    yield from _by_hand("hand2", fit)
    yield "hand2.martingale1", fit.residuals()["residual"][0]


def case_weights() -> Numbers:
    nine = {
        "time": [1, 1, 2, 2, 2, 2, 3, 4, 5],
        "status": [1, 0, 1, 1, 1, 0, 0, 1, 0],
        "x": [2, 0, 1, 1, 0, 1, 0, 1, 0],
        "w": [1, 2, 3, 4, 3, 2, 1, 2, 1],
    }
    fit = rp.coxph("Surv(time, status) ~ x", pd.DataFrame(nine), weights="w", ties="breslow")
    yield from _by_hand("hand3", fit)


def ovarian_cancer() -> Numbers:
    curves = rp.survfit("Surv(futime, fustat) ~ resid.ds", rp.datasets.load("survival::ovarian"))
    words = {"estimate": "survival730", "std_error": "se730", "conf_low": "lower730"}
    yield "ovarian", curves.at(730).iloc[0].rename(words)
    yield "ovarian.median2", curves.glance()["median"][1]
    yield "ovarian.rmean1", curves.restricted_mean(730).iloc[0]


def leukaemia() -> Numbers:
    formula, aml = "Surv(time, status) ~ x", rp.datasets.load("survival::aml")
    yield "logrank.chisq", rp.survdiff(formula, aml)["statistic"][0]
    yield "logrank.expected1", rp.survdiff(formula, aml, by_group=True)["expected"][0]


def lung_cancer() -> Numbers:
    lung = rp.datasets.load("survival::lung")
    fit = rp.coxph("Surv(time, status) ~ age + sex + wt.loss", lung, event=2)
    yield "lung", fit.coefficients().set_index("term")
    yield "lung.sex_hr_lower", fit.coefficients(exponentiate=True)["conf_low"][1]
    yield "lung", fit.glance().iloc[0].rename({"concordance_std_error": "concordance_se"})
    tests = fit.overall_tests().set_index("test")["statistic"]
    yield "lung", tests.rename({"likelihood ratio": "lr"})
    yield "lung.zph", rp.cox_zph(fit).set_index("term")["statistic"]
    yield "lung_strata", fit.update(". ~ . + strata(inst)").coefficients().set_index("term")
    weibull = rp.survreg("Surv(time, status) ~ age + sex + ph.karno", lung, event=2)
    yield "weibull.loglik", weibull.glance()["log_lik"][0]


def repeated_infections() -> Numbers:
    formula = "Surv(tstart, tstop, status) ~ treat + inherit + steroids + age + strata(hos.cat)"
    yield "cgd.treat", rp.coxph(formula, rp.datasets.load("survival::cgd")).coefficients().iloc[0]


def competing_deaths() -> Numbers:
    mgus = rp.datasets.load("survival::mgus2")
    progressed = mgus["pstat"] == 1
    mgus["time"] = mgus["ptime"].where(progressed, mgus["futime"])
    mgus["status"] = mgus["death"].map({0: "censored", 1: "death"}).mask(progressed, "pcm")
    formula = "Surv(time, status) ~ sex"
    mean = rp.survfit(formula, mgus, event="pcm", censored="censored").restricted_mean().iloc[0]
    yield "aalen_johansen.rmean_pcm_female", mean
    slope = rp.finegray(formula, mgus, event="pcm", censored="censored").coefficients().iloc[0]
    words = {"estimate": "sex", "std_error": "robust_se", "naive_std_error": "naive_se"}
    yield "fine_gray", slope.rename(words)
