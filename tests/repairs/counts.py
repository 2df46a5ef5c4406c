"""Negative binomial and two-part models, and the tests of a Poisson fit."""

import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

# A fit that R gets right is left as it is, so a twin is only as exact as R's optimizer.
NEARLY = 1e-3


def _students(repeated=False):
    students = data("pscl::bioChemists").iloc[::5].eval("cases = 1 + kid5")
    return students.loc[students.index.repeat(students["cases"])] if repeated else students


def _z_values(model, x, repair):
    table = model("art ~ x", _students().eval(f"x = {x}"), repair=repair).coefficients()
    return table.query("term == 'x'")["statistic"]


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def zeroinfl_in_large_units(repair, twin=False):
    return _z_values(rp.zeroinfl, "ment / 10" if twin else "ment * 100", repair)


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def hurdle_in_large_units(repair, twin=False):
    return _z_values(rp.hurdle, "ment / 10" if twin else "ment * 100", repair)


def _of_cases(model, formula, repair, twin, **options):
    weights = None if twin else "cases"
    return model(formula, _students(twin), weights=weights, repair=repair, **options)


@proves("maximum-likelihood", "invariance", reaches="estimates", rtol=NEARLY)
def theta_of_a_weighted_zeroinfl(repair, twin=False):
    fit = _of_cases(rp.zeroinfl, "art ~ fem | ment", repair, twin, dist="negbin")
    return fit.glance()[["theta", "theta_std_error"]]


def _lumpy(counts, repair):
    rows = pd.DataFrame({"y": counts, "x": [0] * 20 + [1] * 20})
    return rp.glm_nb("y ~ x", rows, repair=repair)


@proves("theta-search", "optimum", reaches="estimates", rtol=1e-5)
def theta_that_overshoots(repair):
    return _lumpy([0] * 18 + [1, 200] + [0] * 17 + [2, 3, 900], repair).glance()["theta"]


def _sandwich(model, repair, twin):
    fit = _of_cases(model, "art ~ fem | 1", repair, twin)
    return fit.coefficients(vcov="HC0")["std_error"]


@proves("sandwich-scores", "invariance", reaches="inference", rtol=NEARLY)
def zeroinfl_sandwich_of_cases(repair, twin=False):
    return _sandwich(rp.zeroinfl, repair, twin)


@proves("sandwich-scores", "invariance", reaches="inference", rtol=NEARLY)
def hurdle_sandwich_of_cases(repair, twin=False):
    return _sandwich(rp.hurdle, repair, twin)


def _size(model, repair, twin):
    return _of_cases(model, "art ~ fem | 1", repair, twin).glance()[["bic", "aicc", "df_residual"]]


@proves("case-weights-sample-size", "invariance", reaches="inference")
def zeroinfl_criteria_of_cases(repair, twin=False):
    return _size(rp.zeroinfl, repair, twin)


@proves("case-weights-sample-size", "invariance", reaches="inference")
def hurdle_criteria_of_cases(repair, twin=False):
    return _size(rp.hurdle, repair, twin)


def _null_log_lik(model, formulas, repair, twin):
    glance = model(formulas[twin], _students(), repair=repair).glance()
    return glance["log_lik" if twin else "null_log_lik"]


@proves("pseudo-r2-offset", "consistency", reaches="inference")
def glm_nb_null_model_with_an_offset(repair, twin=False):
    formulas = ("art ~ fem + offset(log(phd))", "art ~ offset(log(phd))")
    return _null_log_lik(rp.glm_nb, formulas, repair, twin)


@proves("pseudo-r2-offset", "consistency", reaches="inference")
def zeroinfl_null_model_with_an_offset(repair, twin=False):
    formulas = ("art ~ fem + offset(log(phd)) | 1", "art ~ offset(log(phd)) | 1")
    return _null_log_lik(rp.zeroinfl, formulas, repair, twin)


def _checks(fit):
    dispersion, of_fit = rp.dispersion_test(fit).iloc[0], rp.count_fit_test(fit).iloc[0]
    return [dispersion["estimate"], dispersion["statistic"], of_fit["statistic"], of_fit["df"]]


@proves("count-test-weights", "invariance", reaches="inference", rtol=1e-5)
def poisson_tests_of_cases(repair, twin=False):
    return _checks(_of_cases(rp.glm, "art ~ fem", repair, twin, family="poisson"))


@proves("count-test-weights", "invariance", reaches="inference", rtol=1e-5)
def poisson_tests_of_a_rate(repair, twin=False):
    formula, weights = ("art ~ fem + offset(log(phd))", None) if twin else ("rate ~ fem", "phd")
    rates = _students().eval("rate = art / phd")
    return _checks(rp.glm(formula, rates, family="poisson", weights=weights, repair=repair))


@proves("maximum-likelihood", "optimum", reaches="estimates", rtol=1e-4)
def zeroinfl_stranded_on_a_plateau(repair):
    """With x far from zero, R's optimizer leaves no row a chance of an extra zero."""
    rows = _students().eval("x = 2000 + ment")
    return rp.zeroinfl("art ~ fem | x", rows, dist="negbin", repair=repair).glance()["log_lik"]
