"""What `r_model` holds any package to, and what it and `r_test` say of the call."""

import numpy as np
import pytest
from support import assert_close, data, oracle, quietly

import rparity as rp


def plain(key):
    return oracle("any_package")[key]


def said(result):
    return rp.apa(result).replace("\N{NO-BREAK SPACE}", " ")


def lm(formula, rows, **arguments):
    return rp.r_model("stats::lm", formula, rows, **arguments)


def with_method(name, body, formula="mpg ~ wt", rows="mtcars"):
    """A fit whose package has this method."""
    code = f"{{assign('{name}.lm', function(object, ...) {body}, globalenv()); NULL}}"
    return lm(formula, data(rows), weights=rp.r(code))


@pytest.fixture(scope="module")
def countries():
    names = ["Korea, Rep.", "Korea DPR", "France", "Congo, Rep.", "Congo"]
    return data("mtcars").assign(o=np.resize(names, 32), de=np.resize(names[:3], 32))


def test_predictions_that_are_not_the_fitted_values_are_refused():
    lagged = lm("Temp ~ c(NA, head(Ozone, -1))", data("airquality"))
    sorting = with_method("predict", "sort(fitted(object))")
    for ask in (
        lagged.predict,
        lambda: lagged.predict(data("airquality").head()),
        lambda: rp.avg_predictions(lagged),
        sorting.predict,
    ):
        with pytest.raises(rp.InputError, match="does not give the fitted values"):
            ask()


def test_an_argument_that_predict_ignores_is_refused():
    fit = rp.r_model("stats::glm", "am ~ wt", data("mtcars"), family="binomial")
    for model, name in [(fit, "typo"), (fit, "scale"), (lm("mpg ~ wt", data("mtcars")), "scale")]:
        with pytest.raises(rp.InputError, match=f"ignores `{name}`"):
            model.predict(**{name: "link"})
    assert fit.predict(type="link").equals(fit.predict())
    assert "se.fit" in fit.predict(se_fit=True)["response"].tolist()


def test_an_interval_on_other_standard_errors_is_left_out_with_a_note():
    narrow = with_method("confint", "confint.default(object, level = 0.5)")
    for fit in (narrow, rp.r_model("MASS::rlm", "mpg ~ wt", data("mtcars"))):
        assert fit.coefficients()["conf_low"].isna().all()
        assert "none that rest on the table's standard errors" in repr(fit)
    fit = rp.r_model("survival::survreg", "Surv(time, status) ~ age", data("survival::lung"))
    assert fit.coefficients()["conf_low"].isna().tolist() == [False, False, True]
    assert "no interval on the table's standard error for 'Log(scale)'" in repr(fit)


def test_the_count_of_rows_is_everywhere_the_package_s():
    fit = lm("mpg ~ wt", data("mtcars"), weights=rp.r("am"))
    assert "\n13 rows" in repr(fit)
    assert "counts 13 observations in 32 rows" in repr(fit)
    assert fit.glance()["n_obs"][0] == 13
    assert "N = 13" in said(fit)
    fit = with_method("model.frame", "dat['Temp']", "Temp ~ Ozone", "airquality")
    assert "116 rows, after 37 were dropped" in repr(fit)


def test_the_rows_of_a_subset_are_known_without_a_model_frame():
    air, given = data("airquality"), {"subset": rp.r("Month > 6"), "na_action": rp.r("na.omit")}
    dropped = tuple(np.flatnonzero(air["Ozone"].isna() | (air["Month"] <= 6)))
    for fit in (
        rp.r_model("stats::nls", "Temp ~ a + b * Ozone", air, start={"a": 1, "b": 1}, **given),
        rp.r_model("nlme::lme", "Temp ~ Ozone", air, random=rp.r("~ 1 | Day"), **given),
    ):
        assert fit.provenance.rows_dropped == dropped
        assert fit.predict()["estimate"].count() == air["Ozone"].count()


@pytest.mark.parametrize(
    ("formula", "subset"),
    [
        ("mpg ~ wt", 'o > "D" | cyl > 6'),
        ("mpg ~ I(o == de)", "TRUE"),
        ('mpg ~ ifelse(o == "France", "other", o)', "TRUE"),
        ("mpg ~ toupper(o)", "TRUE"),
        ("mpg ~ wt", 'list(~ grepl("Korea", o))'),
        ("mpg ~ stringr::str_length(o)", "TRUE"),
    ],
)
def test_code_that_would_see_an_alias_is_refused(countries, formula, subset):
    with pytest.raises(rp.DataError, match="reads the labels of 'o'"):
        lm(formula, countries, subset=rp.r(subset))


def test_code_that_would_not_see_one_has_r_s_answer(countries):
    formula, subset = 'mpg ~ relevel(factor(o), "Korea, Rep.")', 'de != "Korea, Rep."'
    fit = lm(formula, countries, subset=rp.r(subset))
    expected = rp.evaluate_r(f"coef(lm({formula}, d, {subset}))", {"d": countries})["result"]
    assert fit.coefficients()["term"].tolist() == expected["term"].tolist()
    assert_close(fit.coefficients()["estimate"], expected["estimate"])
    with pytest.raises(rp.DataError, match="only by an alias"):
        fit.evaluate_r("coef(fit)[grepl('Congo', names(coef(fit)))]")


def test_a_model_with_a_covariance_for_each_part():
    fit = rp.r_model("glmmTMB::glmmTMB", "carb ~ wt + (1 | cyl)", data("mtcars"), family="poisson")
    assert_close(fit.coefficients().iloc[:, 1:5], plain("tmb.table"), rtol=1e-5)
    assert_close(fit.vcov(), plain("tmb.vcov"), rtol=1e-5)
    assert "Formula: carb ~ wt + (1 | cyl)" in str(rp.model_table(fit))


def test_the_arguments_are_stated_with_the_model():
    rows, given = data("mtcars"), {"family": "poisson", "offset": rp.r("log(hp)")}
    fit = rp.r_model("stats::glm", "carb ~ I(hp * 0.1) + factor(am)", rows, **given)
    assert fit.formula == "carb ~ I(hp * 0.1) + factor(am)"
    for text in (repr(fit), said(fit), str(rp.model_table(fit))):
        assert 'family = "poisson", offset = log(hp)' in text
    with pytest.raises(rp.InputError, match="for a known constant"):
        rp.emmeans(fit, "am")


def test_a_pooled_fit_tests_as_that_of_lm_does_and_refuses_predictions():
    with quietly():
        imputed = rp.mice(data("airquality"), m=3)
        ours = rp.pool(rp.Model(rp.r_model, "stats::lm", "Ozone ~ Wind"), imputed)
        checked = rp.pool(rp.Model(rp.lm, "Ozone ~ Wind"), imputed)
        tests = [rp.linear_hypothesis(fit, "Wind = 0")["p_value"] for fit in (ours, checked)]
    assert tests[0][0] == pytest.approx(tests[1][0], rel=1e-8, abs=0)
    assert "unit-free derivatives" not in rp.avg_slopes(ours).attrs["method"]
    with pytest.raises(rp.InputError, match="no predictions of rows"):
        ours.predict()


def test_a_proportion_names_its_level():
    found = rp.r_test("stats::binom.test", "~ factor(am)", data("mtcars"), p=0.6)
    assert_close(found[["estimate", "p_value"]], plain("binom"))
    assert "proportion of factor(am) = 0 differs from 0.6" in said(found)
    assert "number of successes was 19." in said(found)
    found = rp.r_test("stats::prop.test", "factor(am) ~ factor(vs)", data("mtcars"))
    columns = ["estimate_1", "estimate_2", "conf_low", "conf_high", "p_value"]
    assert_close(found[columns], plain("prop"))
    assert "proportion of factor(am) = 0 where factor(vs) = 1 was 0.5." in said(found)


def test_a_test_is_written_up_with_its_hypothesis_and_p_value():
    cars = data("mtcars")
    assert said(rp.r_test("stats::fisher.test", "~ cyl + am", cars)).endswith("p = .009.")
    found = rp.r_test("stats::fisher.test", "~ vs + am", cars)
    assert said(found).endswith("odds ratio = 1.96, 95% CI [0.38, 10.59], p = .473.")
    assert "Term" not in rp.paper_table(found).to_frame()
    found = rp.r_test("stats::t.test", "mpg ~ 1", cars, mu=18, alternative="greater")
    assert found["null_value"][0] == 18
    assert "the mean is greater than 18" in said(found)


def test_a_subset_and_pairs_reach_the_test():
    cars = data("mtcars")
    with quietly():
        found = rp.r_test("stats::chisq.test", "~ vs + am", cars, subset=rp.r("cyl > 4"))
    assert_close(found["p_value"], plain("chisq.subset"))
    assert found["term"][0].endswith("where cyl > 4")
    assert_close(rp.r_test("stats::t.test", "Pair(wt, drat) ~ 1", cars)["p_value"], plain("paired"))
    with pytest.raises(rp.InputError, match=r"Pair\(a, b\) ~ 1"):
        rp.r_test("stats::t.test", "~ wt + drat", cars, paired=True)
