"""The BCG trials of metafor's paper, and published multilevel and bivariate meta-analyses."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def vaccine() -> Numbers:
    trials = rp.datasets.load("metadat::dat.bcg")
    effects = rp.escalc("RR", trials, ai="tpos", bi="tneg", ci="cpos", di="cneg")
    yield "bcg", effects.iloc[0].rename({"yi": "effect", "vi": "variance"})
    fit = rp.rma("yi ~ 1", effects, variance="vi")
    yield "bcg", fit.pooled().iloc[0].rename({"estimate": "pooled", "std_error": "pooled_se"})
    names = {"tau_squared": "tau2", "tau_squared_std_error": "tau2_se", "i_squared": "i2"}
    yield "bcg", fit.glance().iloc[0].rename(names)
    limits = {"conf_low": "tau2_lower", "conf_high": "tau2_upper"}
    yield "bcg", fit.heterogeneity().iloc[0].rename(limits)
    yield "bcg.prediction_upper", fit.pooled(back_transform=True)["pred_high"][0]
    names = {"estimate": "leave_out_8", "i_squared": "leave_out_8_i2"}
    yield "bcg", fit.leave_one_out(back_transform=True).iloc[7][[*names]].rename(names)
    yield "bcg", fit.egger_test().iloc[0].rename({"statistic": "egger_t", "p_value": "egger_p"})

    fit = fit.update("yi ~ ablat + year")
    names = {"estimate": "latitude", "std_error": "latitude_se"}
    yield "regression", fit.coefficients().iloc[1].rename(names)
    yield "regression", fit.glance().iloc[0].rename({"statistic": "qm", "q": "qe"})
    found = fit.predict(pd.DataFrame({"year": [1970], "ablat": [40]}), back_transform=True)
    names = {"estimate": "predicted_ratio", "pred_high": "prediction_upper"}
    yield "regression", found.iloc[0].rename(names)

    fit = rp.rma("yi ~ alloc + ablat", effects, variance="vi", test="knha")
    yield "knapp_hartung.f", fit.glance()["statistic"][0]
    names = {"statistic": "latitude_t", "p_value": "latitude_p"}
    yield "knapp_hartung", fit.coefficients().iloc[3].rename(names)


def school_calendars() -> Numbers:
    rows = rp.datasets.load("metadat::dat.konstantopoulos2011")
    fit = rp.rma("yi ~ 1 + (1 | district / study)", rows, variance="vi", method="ML")
    names = {"estimate": "pooled", "std_error": "pooled_se"}
    yield "three_level", fit.coefficients().iloc[0].rename(names)
    yield "three_level", fit.heterogeneity(level=None)["estimate"].set_axis(["district", "study"])


def periodontal_disease() -> Numbers:
    rows = rp.datasets.load("metadat::dat.berkey1998")
    formula, known = "yi ~ 0 + outcome + (outcome | trial)", {"PD": "v1i", "AL": "v2i"}
    fit = rp.rma(formula, rows, variance="vi", covariance=known, method="ML")
    yield "bivariate.attachment", fit.coefficients()["estimate"][0]
    yield "bivariate.correlation", fit.heterogeneity(level=None)["estimate"][2]
