"""Count models against counts.R. A sound default call is left as it is."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, repairing

import rparity as rp

FORMULA = "art ~ fem + log1p(ment) + offset(log(years)) | log1p(ment)"
GRID = {
    "zip": (rp.zeroinfl, {}),
    "zinb": (rp.zeroinfl, {"dist": "negbin"}),
    "zi_probit": (rp.zeroinfl, {"link": "probit"}),
    "zi_cloglog": (rp.zeroinfl, {"link": "cloglog"}),
    "zi_cauchit": (rp.zeroinfl, {"link": "cauchit", "weights": "cases"}),
    "hurdle": (rp.hurdle, {}),
    "hurdle_nb": (rp.hurdle, {"dist": "negbin", "weights": "cases"}),
    "hurdle_censored": (rp.hurdle, {"dist": "geometric", "zero_dist": "poisson"}),
}
ESTIMATES = ["estimate", "std_error"]
PSEUDO = ["null_log_lik", "statistic", "r2_mcfadden", "r2_cox_snell", "r2_nagelkerke"]
# pscl's Hessian is numerical, and good to about this.
OPTIMIZER = {"rtol": 1e-4, "atol": 1e-5}


@pytest.fixture(scope="module")
def r():
    return oracle("counts")


@pytest.fixture(scope="module")
def students():
    frame = data("pscl::bioChemists")
    return frame.assign(years=1 + frame["kid5"] / 4, cases=1 + np.arange(1, len(frame) + 1) % 3)


@pytest.mark.parametrize("name", GRID)
def test_two_part_models(r, students, name):
    model, arguments = GRID[name]
    fit = model(FORMULA, students, **arguments)
    assert fit.coefficients()["component"].tolist() == ["count"] * 3 + ["zero"] * 2
    assert_close(fit.coefficients()[ESTIMATES], r[name])
    for scale in ("response", "count"):
        assert_close(fit.predict(students, scale=scale)["estimate"], r[f"{name}/{scale}"])
    assert_close(fit.probabilities(students, counts=[0, 1, 2])["estimate"], r[f"{name}/prob"])
    assert_close(fit.augment()["pearson_residual"], r[f"{name}/pearson"])


@pytest.mark.parametrize("name", GRID)
def test_a_repair_finds_what_pscl_does_at_unit_scale(r, students, name):
    model, arguments = GRID[name]
    with pytest.warns(rp.RWarning, match="Repaired"):
        fit = model(FORMULA.replace("log1p(ment)", "I(1e5 * log1p(ment))"), students, **arguments)
    table = fit.coefficients()[ESTIMATES].mul([1, 1, 1e5, 1, 1e5], axis=0)
    assert_close(table, r[f"{name}/converged"], **OPTIMIZER)
    assert_close(fit.augment()["pearson_residual"], r[f"{name}/converged/pearson"], **OPTIMIZER)


@pytest.mark.filterwarnings("ignore:There is no finite estimate for 'zero_.Intercept.'")
def test_what_the_zero_equation_is_worth(r, students):
    fit = rp.zeroinfl(FORMULA, students, dist="negbin")
    with repairing("pR2"):
        glance = fit.glance()
    assert_close(glance[["log_lik", "aic", "bic", "df_residual"]], r["zinb/glance"])
    assert_close(glance[["theta", "theta_std_error"]], r["zinb/theta"])
    assert_close(glance["null_log_lik"], r["zinb/null"], rtol=1e-6)
    zeros = rp.excess_zeros(fit)
    assert zeros["observed_zeros"].tolist() == [275, 275]
    assert_close(zeros[["expected_zeros", "aic_gain", "bic_gain"]], r["zinb/zeros"])


def test_each_model_says_what_its_zero_equation_models(r, students):
    inflated, crossed = rp.zeroinfl(FORMULA, students, dist="negbin"), rp.hurdle(FORMULA, students)
    assert "structural zero" in repr(inflated)
    assert "count above zero" in repr(crossed)
    assert_close(inflated.predict(scale="zero")["estimate"], r["zinb/zero"])
    assert_close(crossed.predict(scale="zero")["estimate"], r["hurdle/zero"], rtol=1e-7)


def test_two_part_options(r, students):
    clustered = rp.zeroinfl(FORMULA, students, dist="negbin").coefficients(cluster="phd")
    assert_close(clustered["std_error"], r["zinb/cluster"], **OPTIMIZER)
    assert_close(rp.drop1(rp.zeroinfl(FORMULA, students))["statistic"][1:], r["zip/drop1"], 1e-8)
    summed = rp.hurdle("art ~ fem * phd", students, contrasts="sum")
    assert_close(summed.coefficients(standardize=True)["estimate"], r["hurdle/sum"], rtol=1e-8)


def test_weights_count_in_the_gradient_of_theta(r, students):
    """pscl leaves them out of it, and so stops in the wrong place."""
    with pytest.warns(rp.RWarning, match="Repaired"):
        fit = rp.zeroinfl(FORMULA, students, dist="negbin", weights="cases")
    assert_close(fit.coefficients()[ESTIMATES], r["zinb/repeated"], **OPTIMIZER)


def test_glm_nb(r):
    quine = data("MASS::quine")
    fit = rp.glm_nb("Days ~ Sex * Age + Eth", quine)
    assert_close(fit.coefficients()[[*ESTIMATES, "statistic", "p_value"]], r["nb"])
    assert_close(fit.coefficients(interval="profile")[["conf_low", "conf_high"]], r["nb/profile"])
    assert_close(fit.coefficients(vcov="HC3")["std_error"], r["nb/HC3"])
    glance = fit.glance()
    measures = ["theta", "theta_std_error", "log_lik", "aic", "bic", "deviance"]
    assert_close(glance[measures], r["nb/glance"])
    # R's update() starts from the first fit's theta, and so stops elsewhere within its tolerance.
    assert_close(glance[PSEUDO], r["nb/pseudo"], rtol=1e-8)
    assert_close(fit.predict(quine.head())[ESTIMATES], r["nb/new"])
    assert_close(rp.anova(fit)[["statistic", "df", "p_value"]], r["nb/type2"])
    nested = rp.anova(fit.update(". ~ Eth"), fit)[["df", "statistic", "p_value"]]
    assert_close(nested[1:], r["nb/nested"], rtol=1e-7)


def test_glm_nb_finds_a_theta_that_r_overshoots(r):
    counts = [0] * 18 + [1, 200] + [0] * 17 + [2, 3, 900]
    with pytest.warns(rp.RWarning, match="Repaired"):
        fit = rp.glm_nb("y ~ x", pd.DataFrame({"y": counts, "x": [0] * 20 + [1] * 20}))
    assert_close(fit.glance()[["theta", "theta_std_error", "log_lik"]], r["nb/lumpy"], **OPTIMIZER)


def test_poisson_checks(r):
    fit = rp.glm("breaks ~ wool + tension", data("warpbreaks"), family="poisson")
    for variance in ("quadratic", "linear"):
        test = rp.dispersion_test(fit, variance=variance)
        assert_close(test[[*ESTIMATES, "statistic"]], r[f"dispersion/{variance}"])
        assert_close(test["dispersion"], r["poisson/fit"][-1])
    assert_close(rp.count_fit_test(fit)[["statistic", "p_value", "dispersion"]], r["poisson/fit"])
    assert_close(fit.glance()[PSEUDO], r["poisson/pseudo"])


def test_poisson_checks_take_weights_for_repeated_rows():
    looms = data("warpbreaks").assign(cases=np.arange(54) % 3)
    arguments = {"formula": "breaks ~ tension", "family": "poisson", "epsilon": 1e-12}
    weighted = rp.glm(data=looms, weights="cases", **arguments)
    repeated = rp.glm(data=looms.loc[looms.index.repeat(looms["cases"])], **arguments)
    for check in (rp.dispersion_test, rp.count_fit_test):
        with repairing("numbers of cases"):
            pd.testing.assert_frame_equal(check(weighted), check(repeated), rtol=1e-8)


def test_the_classes_of_counts_are_those_of_the_repeated_rows():
    rows = pd.DataFrame({"y": [0, 1, 2, 3, 9, 40], "cases": [90, 90, 60, 20, 1, 0]})
    with quietly():
        table = rp.count_frequencies(rp.glm("y ~ 1", rows, family="poisson", weights="cases"))
    assert table["observed"].tolist() == [90, 90, 60, 20, 1]


@pytest.mark.parametrize("weight", [100, 1000])
def test_large_weights_change_no_estimate_of_a_zero_inflated_model(weight):
    """pscl's start for the zero equation runs away with them."""
    formula, rows = "art ~ fem + ment | ment", data("pscl::bioChemists")
    unweighted = rp.zeroinfl(formula, rows, repair=False).coefficients()
    with repairing():
        fit = rp.zeroinfl(formula, rows.assign(w=weight), weights="w")
    assert not fit.doubts
    assert_close(fit.coefficients()["estimate"], unweighted["estimate"], rtol=1e-4)
