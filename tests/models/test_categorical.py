"""Ordinal and multinomial fits against categorical.R. A sound default call is left as it is."""

import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, repairing

import rparity as rp

FORMULA = "poverty ~ decades + religion * gender"
WALD = ["estimate", "std_error", "statistic"]
LIMITS = ["conf_low", "conf_high"]
TESTS = ["statistic", "df", "p_value"]
PSEUDO = ["null_log_lik", "statistic", "r2_mcfadden", "r2_cox_snell", "r2_nagelkerke"]
# Where R refits from another start, or its Hessian is numerical, its last digits are noise.
OPTIMIZER = {"rtol": 1e-4, "atol": 1e-4}


@pytest.fixture(scope="module")
def r():
    return oracle("categorical")


@pytest.fixture(scope="module")
def survey():
    frame = data("carData::WVS").iloc[::6]
    return frame.assign(decades=frame["age"] / 10)


@pytest.mark.parametrize("method", ["logistic", "probit", "cloglog", "loglog"])
def test_polr(r, survey, method):
    fit = rp.polr(FORMULA, survey, method=method)
    assert_close(fit.coefficients()[WALD], r[f"polr/{method}"])
    assert_close(fit.predict(survey.head(9))["estimate"], r[f"polr/{method}/new"])


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "loglog", "cauchit"])
def test_clm(r, survey, link):
    fit = rp.clm(FORMULA, survey, link=link)
    assert_close(fit.coefficients()[WALD], r[f"clm/{link}"])
    # clm puts the outer cuts at 1e5, beyond which a Cauchy still has 3e-6.
    atol = 4e-6 if link == "cauchit" else 1e-13
    assert_close(fit.predict(survey.head(9))["estimate"], r[f"clm/{link}/new"], atol=atol)


def test_polr_with_the_cauchy_is_mended_to_clms_fit(r, survey):
    with pytest.warns(rp.RWarning, match="Cauchy"):
        fit = rp.polr(FORMULA, survey, method="cauchit")
    assert_close(fit.coefficients()[WALD], r["clm/cauchit"], **OPTIMIZER)


def test_thresholds_follow_the_slopes_and_get_no_verdict(r, survey):
    table = rp.polr(FORMULA, survey).coefficients()
    assert table["term"].tolist() == r["polr/terms"]
    assert table["component"].tolist() == ["location"] * 4 + ["threshold"] * 2
    assert table["p_value"].isna().tolist() == [False] * 4 + [True] * 2


def test_ordinal_glance(r, survey):
    glance = rp.polr(FORMULA, survey).glance()
    assert_close(glance[["log_lik", "aic", "bic", "deviance", "df_residual"]], r["polr/glance"])
    assert_close(glance[PSEUDO], r["polr/pseudo"], rtol=1e-6)


def test_options_of_the_coefficients(r, survey):
    fit = rp.polr(FORMULA, survey)
    assert_close(fit.coefficients(interval="profile", level=0.9)[LIMITS][:4], r["polr/profile"])
    assert_close(fit.coefficients(vcov="HC0")["std_error"], r["polr/HC0"], **OPTIMIZER)
    clustered = fit.coefficients(vcov="HC1", cluster="age")
    assert_close(clustered["std_error"], r["polr/cluster"], **OPTIMIZER)
    assert_close(fit.coefficients(standardize=True)[WALD[:2]], r["polr/standardized"], rtol=1e-8)
    profiled = rp.clm(FORMULA, survey).coefficients(interval="profile", level=0.9)
    assert_close(profiled[LIMITS][:4], r["clm/profile"])


def test_the_profile_of_a_repaired_fit(r, survey):
    with pytest.warns(rp.RWarning, match="Repaired"):
        fit = rp.polr(FORMULA, survey.assign(decades=survey["decades"] * 1e5))
    limits = fit.coefficients(interval="profile", level=0.9)[LIMITS][:4]
    assert_close(limits.mul([1e5, 1, 1, 1], axis=0), r["clm/profile"], **OPTIMIZER)


def test_contrasts(r, survey):
    fit = rp.polr(FORMULA, survey, contrasts="sum")
    assert_close(fit.coefficients()[WALD[:2]], r["polr/sum"])
    assert_close(fit.coefficients(interval="profile")[LIMITS][:4], r["polr/sum/profile"])


@pytest.mark.parametrize("model", [rp.polr, rp.clm])
def test_tests_of_ordinal_terms(r, survey, model):
    fit = model(FORMULA, survey)
    assert_close(rp.anova(fit)[TESTS], r["polr/type2"], **OPTIMIZER)
    with pytest.warns(rp.RWarning, match="contr.sum"):
        assert_close(rp.anova(fit, type=3)[TESTS], r["polr/type3"], **OPTIMIZER)
    assert_close(rp.drop1(fit)[["df", "aic", "statistic"]][1:], r["polr/drop1"], **OPTIMIZER)
    nested = rp.anova(fit.update(". ~ decades"), fit)
    assert_close(nested[["df", "statistic", "p_value"]][1:], r["polr/nested"], **OPTIMIZER)
    added = rp.anova(fit, type=1)["statistic"].sum()
    assert added == pytest.approx(r["polr/pseudo"][1], abs=1e-4)
    assert_close(rp.nominal_test(fit)[["statistic", "df", "log_lik"]], r["clm/nominal"], rtol=1e-8)


def test_a_level_that_is_never_predicted_keeps_its_row(r, survey):
    confusion = rp.confusion_matrix(rp.polr(FORMULA, survey))
    assert confusion.counts()["n"].tolist() == r["polr/confusion"].tolist()
    assert not r["polr/confusion"][2::3].any()
    metrics = confusion.metrics()
    assert "'Too Much', so precision is undefined" in repr(metrics)
    assert metrics["tp"].tolist() == r["polr/confusion"][::4].tolist()
    assert_close(
        metrics["recall"], r["polr/confusion"][::4] / r["polr/confusion"].reshape(3, 3).sum(1)
    )


def test_splits(r, survey):
    logit = rp.polr(FORMULA, survey).splits().groupby("split", sort=False)
    cloglog = rp.clm(FORMULA, survey, link="cloglog").splits().groupby("split", sort=False)
    for j, ((_, one), (_, other)) in enumerate(zip(logit, cloglog, strict=True), start=1):
        assert_close(one[WALD[:2]], r[f"split/{j}"])
        assert_close(other["estimate"], r[f"split/cloglog/{j}"])


def test_brant_agrees_with_the_package_on_every_single_column(r):
    fit = rp.polr("Sat ~ Infl + Type + Cont", data("MASS::housing"), weights="Freq")
    housing = data("MASS::housing")
    people = rp.polr(fit.formula, housing.loc[housing.index.repeat(housing["Freq"])], repair=False)
    assert_close(rp.brant(people)[TESTS], r["brant"], rtol=1e-8)
    with repairing("ignores the weights"):
        assert_close(rp.brant(fit)[TESTS][1:], r["brant"].reshape(3, -1).T[1:], rtol=1e-8)


def test_weights_and_an_offset(r):
    housing = data("MASS::housing")
    fit = rp.polr('Sat ~ Infl + offset(0.3 * (Cont == "High"))', housing, weights="Freq")
    assert_close(fit.coefficients()[WALD[:2]], r["weighted"])
    with repairing("leave the offset out"):
        assert_close(fit.predict(housing)["estimate"], r["weighted/fitted"])
        assert_close(fit.glance()["null_log_lik"], r["weighted/null"])


def test_multinom(r, survey):
    fit = rp.multinom(FORMULA, survey, reference="Too Much")
    assert fit.provenance.reference_levels["poverty"] == "Too Much"
    assert fit.coefficients()["response"].unique().tolist() == ["Too Little", "About Right"]
    assert_close(fit.coefficients()[WALD[:2]], r["multinom"])
    assert_close(fit.predict(survey.head(9))["estimate"], r["multinom/new"])
    assert_close(fit.glance()[["log_lik", "aic", "bic", "deviance"]], r["multinom/glance"])
    assert_close(fit.glance()[PSEUDO], r["multinom/pseudo"], rtol=1e-6)
    assert_close(rp.anova(fit)[TESTS], r["multinom/type2"], **OPTIMIZER)


def test_multinom_with_an_offset(r):
    housing = data("MASS::housing")
    fit = rp.multinom("Sat ~ Infl + offset(cbind(0, 0.1 * Freq, 0))", housing, weights="Freq")
    assert_close(fit.coefficients()[WALD[:2]], r["multinom/offset"])
    assert_close(fit.predict(housing)["estimate"], r["multinom/offset/fitted"])


@pytest.mark.parametrize("unit", [1, 1e6])
def test_multinom_of_two_classes_is_a_logistic_regression(r, survey, unit):
    with quietly():
        fit = rp.multinom("degree ~ decades", survey.assign(decades=survey["decades"] * unit))
        table = fit.coefficients(cluster="age")[WALD[:2]].mul([1, unit], axis=0)
    assert_close(table, r["multinom/two"], **OPTIMIZER)


def test_multinom_goes_on_to_convergence(r):
    """One class is separated, so even 5,000 of nnet's iterations stop short, at 271.011."""
    formula = "type ~ RI + Na + Mg + Al + Si + Ca"
    with quietly():
        fit = rp.multinom(formula, data("MASS::fgl"))
        raw = rp.multinom(formula, data("MASS::fgl"), repair=False)
    assert raw.glance()["deviance"].item() == pytest.approx(296.156, abs=5e-4)
    assert not raw.glance()["converged"].item()
    assert fit.glance()["deviance"].item() < 271.011
    assert_close(fit.glance()["deviance"], r["glass/deviance"], rtol=1e-6)
    assert set(rp.separation(fit).query("infinite")["response"]) == {"Tabl"}


def test_where_confint_fails_the_profile_is_that_of_clm():
    cars = data("mtcars")
    with quietly():
        table = rp.polr("gear ~ wt", cars, method="cloglog").coefficients(interval="profile")
    assert any(text.startswith("Note: R's confint() failed") for text in table.attrs["warnings"])
    plain = rp.evaluate_r(
        """fit <- ordinal::clm(ordered(gear) ~ wt, data = cars, link = "cloglog")
        data.frame(limit = c(confint(fit)))""",
        {"cars": cars},
    )
    limits = next(iter(plain.values()))["limit"]
    assert_close(table.loc[0, ["conf_low", "conf_high"]].astype(float), limits, rtol=1e-6)


def test_a_loglog_fit_has_a_sandwich_though_the_package_has_none():
    """Under the loglog link, the model is the cloglog model of the reversed levels."""
    wine = data("ordinal::wine")
    with quietly():
        fit = rp.clm("rating ~ temp", wine, link="loglog")
    ours = fit.coefficients(vcov="HC0")
    plain = rp.evaluate_r(
        """fit <- ordinal::clm(ordered(rating, 5:1) ~ temp, data = wine, link = "cloglog")
        data.frame(error = rev(sqrt(diag(sandwich::sandwich(fit)))))""",
        {"wine": wine},
    )
    assert_close(ours["std_error"], next(iter(plain.values()))["error"], rtol=1e-6)


@pytest.mark.parametrize(
    ("terms", "columns"),
    [
        ("`the race` + age", "a + b + age"),
        ("age + age:race", "age + age:a + age:b"),
        ("`is white` + age", "white + age"),
    ],
)
@pytest.mark.parametrize("more", [{}, {"scale": "~ smoke"}], ids=str)
def test_clm_takes_contrasts_for_any_column(terms, columns, more):
    births = data("MASS::birthwt").eval("size = bwt // 1500")
    race = births["race"]
    births["a"], births["b"] = (1 * (race == k) - 1 * (race == 3) for k in (1, 2))
    births["is white"], births["white"] = race == 1, 1 - 2 * (race == 1)
    births["race"] = births["the race"] = pd.Categorical(race, [1, 2, 3, 4])
    with quietly():
        coded = rp.clm(f"size ~ {terms}", births, contrasts="sum", **more)
        by_hand = rp.clm(f"size ~ {columns}", births, **more)
        assert_close(coded.coefficients()[WALD], by_hand.coefficients()[WALD], rtol=1e-6)
        assert_close(coded.predict(births)["estimate"], by_hand.predict()["estimate"], rtol=1e-6)


@pytest.mark.parametrize("test", [rp.nominal_test, rp.scale_test])
def test_an_unrepaired_test_of_proportional_odds_has_the_packages_own_script(test):
    script = rp.r_code(test(rp.clm("Sat ~ Infl + Cont", data("MASS::housing"), weights="Freq")))
    assert f"ordinal::{test.__name__}(fit)" in script
    assert "repairing" not in script


def test_an_ordinal_offset_is_not_taken_for_an_exposure():
    housing = data("MASS::housing").assign(shift=[0, 1, 2, 3] * 18)
    with quietly():
        fit = rp.clm("Sat ~ Infl + offset(shift)", housing, weights="Freq", link="cloglog")
    assert not any("exposure" in text for text in fit.warnings)
