"""Meta-analysis."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves


def _fit(rows, unit, repair, formula="yi ~ 1", **options):
    rows = rows.assign(yi=rows["yi"] * unit, vi=rows["vi"] * unit**2)
    return rp.rma(formula, rows, variance="vi", repair=repair, **options)


def _bcg():
    return rp.escalc("RR", data("metadat::dat.bcg"), ai="tpos", bi="tneg", ci="cpos", di="cneg")


@proves("meta-units", "invariance", reaches="estimates", rtol=1e-4)
def paule_mandel_in_thousandths(repair, twin=False):
    unit = 1 if twin else 1e-3
    return _fit(_bcg(), unit, repair, method="PM").glance()["tau_squared"] / unit**2


@proves("meta-units", "invariance", reaches="inference", rtol=5e-4)
def limits_in_thousandths(repair, twin=False):
    """R's own limits stand for the twin, and it finds them to within 1.2e-4."""
    unit = 1 if twin else 1e-3
    spread = _fit(_bcg(), unit, repair, method="DL").heterogeneity()
    return spread[["conf_low", "conf_high"]].iloc[0] / unit**2


@proves("meta-units", "invariance", reaches="estimates", rtol=1e-4)
def levels_in_millionths(repair, twin=False):
    unit, rows = 1 if twin else 1e-6, data("metadat::dat.konstantopoulos2011")
    fit = _fit(rows, unit, repair, "yi ~ (1 | district / school)")
    return fit.heterogeneity(level=None)["estimate"] / unit**2


@proves("meta-failure", "optimum", reaches="estimates", rtol=1e-5)
def scoring_that_oscillates(repair):
    effects = [0, 0.5, -0.14, 0.17, 0.5, -0.12, 1.1, 0.41]
    variances = [0.32, 0.37, 0.03, 0.58, 0.23, 0.25, 1.64, 0.37]
    return _fit(pd.DataFrame({"yi": effects, "vi": variances}), 1, repair).glance()["tau_squared"]
