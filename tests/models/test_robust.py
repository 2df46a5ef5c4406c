"""`rlm`, `lmrob` and `rq` against robust.R."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly

import rparity as rp

GRID = {
    "simple": ("stack.loss ~ .", "stackloss", {}),
    "factors": ("mpg ~ wt + factor(cyl)", "mtcars", {}),
    "gaps": ("Ozone ~ scale(Wind) + poly(Temp, 2)", "airquality", {}),
    "weights": ("mpg ~ wt + hp", "mtcars", {"weights": "qsec"}),
    "sum": ("Sepal.Length ~ Species + Petal.Length", "iris", {"contrasts": "sum"}),
    "offset": ("mpg ~ wt + offset(-hp / 30)", "mtcars", {}),
}
NUMBERS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
LIMITS = ["estimate", "conf_low", "conf_high"]


def fitted(model, name, **more):
    formula, dataset, arguments = GRID[name]
    return getattr(rp, model)(formula, data(dataset), **arguments, **more)


def new_rows(name):
    return data(GRID[name][1]).tail(3)


def r(*key):
    return oracle("robust")[" ".join(key)]


@pytest.mark.parametrize("name", GRID)
@pytest.mark.parametrize("model", ["rlm", "lmrob"])
def test_robust_tables(model, name):
    fit = fitted(model, name)
    table = fit.coefficients(level=0.9)
    assert table["term"].tolist() == r(name, "terms")
    assert_close(table[NUMBERS], r(name, model, "coefficients"), atol=0)
    rows = fit.augment().dropna()
    assert_close(rows["robustness_weight"], r(name, model, "weights"))
    assert_close(rows["residual"], r(name, model, "residuals"))
    assert_close(rows["fitted"] + rows["residual"], rows["observed"])
    with quietly():
        overall = fit.glance()[["sigma", "statistic", "df", "p_value"]]
    assert_close(overall, r(name, model, "glance"), rtol=1e-9, atol=0)
    assert_close(fit.predict(new_rows(name))[[*LIMITS, "std_error"]], r(name, model, "predict"))


@pytest.mark.parametrize("name", GRID)
def test_robust_r_squared_is_summary_lmrobs(name):
    fit = fitted("lmrob", name, repair=name not in ("weights", "offset"))
    assert_close(fit.glance()[["r_squared", "adj_r_squared"]], r(name, "lmrob r_squared"))


@pytest.mark.parametrize("model", ["rlm", "lmrob"])
def test_wald_tests_of_terms(model):
    fit = getattr(rp, model)("mpg ~ wt * factor(cyl) + hp", data("mtcars"), weights="qsec")
    tests = ["df", "statistic"]
    assert_close(rp.anova(fit)[tests], r(model, "type 2"), rtol=1e-8)
    with pytest.warns(rp.RWarning, match="contr.sum"):
        assert_close(rp.anova(fit, type=3)[tests], r(model, "type 3"), rtol=1e-8)
    assert_close(rp.drop1(fit)[tests], r(model, "type 2").reshape(2, -1).T[2:], rtol=1e-8)
    nested = rp.anova(fit, fit.update(". ~ wt"), test="Wald")
    assert_close(nested.loc[1, [*tests, "p_value"]], r(model, "nested"), rtol=1e-8, atol=0)
    assert nested["df_residual"].tolist() == [30, 25]


def test_options():
    stackloss = data("stackloss")
    fit = rp.lmrob("stack.loss ~ .", stackloss, setting="KS2014")
    assert_close(fit.coefficients()[NUMBERS[:4]], r("KS2014"))
    # The weight reaches zero so flatly that a root finder meets it a little early.
    assert_close(fit.glance()["tuning"], r("KS2014 rejection"), rtol=1e-6)
    fit = rp.rlm("stack.loss ~ .", stackloss, k=2, acc=1e-8, maxit=50)
    assert_close(fit.coefficients()["estimate"], r("k"))
    standardized = rp.rlm("stack.loss ~ .", stackloss).coefficients(standardize=True)
    assert_close(standardized["estimate"], r("rlm standardized"))


def test_a_huge_outlier_does_not_stop_rlm_early():
    wild = data("cars").astype(float)
    wild.loc[6, "dist"] = 1e9
    with pytest.warns(rp.RWarning, match="before its estimates settle"):
        table = rp.rlm("dist ~ speed", wild).coefficients()
    assert (abs(table["estimate"] - r("wild")) < 0.01 * table["std_error"]).all()
    raw = rp.rlm("dist ~ speed", wild, repair=False).coefficients()["estimate"]
    assert_close(raw, r("wild raw"))
    assert abs(raw[0] - r("wild")[0]) > table["std_error"][0]


@pytest.mark.parametrize("name", list(GRID)[:-1])
@pytest.mark.filterwarnings("ignore:.*(nonunique|non-positive fis)")
def test_quantile_tables(name):
    fit = fitted("rq", name, tau=[0.6, 0.3], resamples=40)
    assert fit.coefficients()["term"].tolist() == 2 * r(name, "terms")
    for se in ("nid", "iid", "ker", "boot"):
        assert_close(fit.coefficients(se=se)[NUMBERS[:4]], r(name, "rq", se))
    assert_close(
        fit.augment().dropna().sort_values("tau", kind="stable")["residual"],
        r(name, "rq residuals"),
    )
    tests = rp.equal_slopes_test(fit)
    assert tests["term"].tolist() == ["Omnibus", *r(name, "terms")[1:]]
    assert_close(tests[["df", "df_residual", "statistic", "p_value"]], r(name, "rq slopes"))
    assert_close(fit.predict(new_rows(name)).query("tau == 0.3")[LIMITS], r(name, "rq predict"))


def test_quantile_measures_of_fit():
    engel = data("quantreg::engel")
    fit = rp.rq("foodexp ~ income", engel, tau=0.3)
    overall = fit.glance()[["r1", "loss", "df", "df_residual", "statistic", "p_value"]]
    assert_close(overall, r("engel glance"))
    assert_close(fit.coefficients(standardize=True)[NUMBERS[:2]], r("engel standardized"), 1e-6)
    matrix = rp.rq("foodexp ~ income", engel).coefficient_matrix().set_index("term")
    assert list(matrix) == ["least_squares", "tau_0.25", "tau_0.5", "tau_0.75"]
    assert_close(matrix, r("engel matrix"))


@pytest.mark.parametrize("formula", ["y ~ x + z + g", "round(y) ~ g"], ids=["unique", "not unique"])
def test_rq_on_many_rows_is_still_the_simplex_s(formula):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=10_000), "z": rng.integers(1990, 2020, 10_000)})
    rows = rows.assign(g=list("abcd") * 2500, w=rng.uniform(1, 2, 10_000))
    rows["y"] = 1000 * (rows["x"] + rng.standard_t(3, 10_000))
    weights = "w" if "x" in formula else None
    code = f"""
        fit <- quantreg::rq({formula}, c(0.1, 0.5), d, weights = {weights or "NULL"})
        as.data.frame(do.call(rbind, lapply(summary(fit, se = "nid"), coef)))"""
    with quietly():
        ours = rp.rq(formula, rows, tau=[0.1, 0.5], weights=weights).coefficients()
        (theirs,) = rp.evaluate_r(code, {"d": rows}).values()
    assert_close(ours[NUMBERS[:2]], theirs[["Value", "Std. Error"]], rtol=1e-9)


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.filterwarnings("ignore:.*(nonunique|non-positive fis)")
def test_units_at_which_r_stops(repair):
    lines = rp.rq("mpg ~ wt + I(hp * 1e9)", data("mtcars"), tau=[0.3, 0.7], repair=repair)
    assert_close(rp.equal_slopes_test(lines)["statistic"][:1], r("equal slopes in any unit"), 1e-6)
    fit = rp.rlm("mpg ~ wt + I(hp * 1e18)", data("mtcars"), repair=repair)
    assert_close(fit.coefficients()["statistic"], r("rlm in any unit"), 1e-8)
