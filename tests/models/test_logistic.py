"""Pseudo-R-squared, separation and `firth` against logistic.R."""

import warnings

import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, repairing

import rparity as rp

FORMULA = "low ~ lwt + factor(race) + smoke + offset(age / 50)"
ESTIMATES = ["estimate", "std_error"]
# logistf stops once a step is below 1e-5, so other starts end that far apart.
LOGISTF = {"rtol": 1e-4, "atol": 1e-5}


@pytest.fixture(scope="module")
def r():
    return oracle("logistic")


@pytest.fixture(scope="module")
def births():
    frame = data("MASS::birthwt")
    return frame.assign(cases=1 + frame["ftv"])


def test_pseudo_r_squared(r, births):
    glance = rp.glm("low ~ lwt + smoke + ht", births, family="binomial").glance()
    columns = ["null_log_lik", "statistic", "r2_mcfadden", "r2_cox_snell", "r2_nagelkerke"]
    assert_close(glance[columns], r["pseudo"])
    assert_close(glance["adj_r2_mcfadden"], r["adjusted"])
    assert glance["events_per_parameter"].item() == 59 / 3


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog", "cauchit"])
def test_separation_names_what_a_programme_for_each_coefficient_does(r, link):
    kinds = set()
    for i in range(1, 41):
        small = pd.DataFrame(r[f"small/{i}"].reshape(4, -1).T, columns=list("abcy"))
        expected = r[f"small/{i}/infinite"].astype(bool)
        with quietly():
            fit = rp.glm("y ~ a + b + c", small, family="binomial", link=link)
            assert rp.separation(fit)["infinite"].tolist() == expected.tolist(), i
        assert any(w.startswith("Separation") for w in fit.warnings) == expected.any()
        kinds.add((expected.any(), expected.all()))
    assert len(kinds) == 3, "none, quasi-complete and complete separation must all occur"


def test_firth(r, births):
    fit = rp.firth(FORMULA, births, weights="cases")
    assert_close(fit.coefficients(interval="wald")[ESTIMATES], r["firth"])
    assert_close(fit.coefficients()["std_error"], r["firth/errors"])
    with repairing("leave the offset out"):
        assert_close(fit.predict(births)["estimate"], r["firth/fitted"])
    assert_close(fit.glance()[["statistic", "df", "penalized_log_lik"]], r["firth/test"])
    profiled = fit.coefficients(interval="profile", level=0.9)
    assert_close(profiled[["conf_low", "conf_high", "p_value"]], r["firth/profile"], rtol=1e-7)
    assert_close(rp.anova(fit)["statistic"][1], r["firth/race"], rtol=1e-7)
    nested = rp.anova(fit.update(". ~ . - factor(race)"), fit)
    assert_close(nested["statistic"][1], r["firth/race"], rtol=1e-7)


def test_firth_on_a_tiny_scale(r, births):
    with pytest.warns(rp.RWarning, match="Repaired"):
        fit = rp.firth(FORMULA, births.assign(lwt=births["lwt"] * 1e-7), weights="cases")
    units = [1, 1e-7, 1, 1, 1]
    assert_close(
        fit.coefficients(interval="wald")[ESTIMATES].mul(units, axis=0), r["firth"], **LOGISTF
    )
    with repairing("search for the confidence limits"):
        profiled = fit.coefficients(level=0.9)
    limits = profiled[["conf_low", "conf_high"]].mul(units, axis=0)
    assert_close(limits.join(profiled["p_value"]), r["firth/profile"], **LOGISTF)
    assert_close(fit.glance()["statistic"], r["firth/test"][0], **LOGISTF)


def test_a_firth_limit_that_cannot_be_reached_is_missing():
    """At the upper limit the last row's logit would be past 709, where exp() overflows."""
    rows = pd.DataFrame({"x": [*range(-10, 10), 150]}).eval("y = x >= 0")
    with quietly():
        table = rp.firth("y ~ x", rows).coefficients()
    assert any(w.startswith("Note: Some confidence limits are") for w in table.attrs["warnings"])
    slope = table.iloc[1]
    assert slope[["conf_low", "conf_high", "p_value"]].isna().tolist() == [False, True, False]


def test_fractional_weights_are_warned_of_once_and_in_no_refit(births):
    with pytest.warns(rp.RWarning, match="weights are not whole numbers") as caught:
        fit = rp.glm(
            "low ~ lwt + smoke", births.eval("w = age / 20"), family="binomial", weights="w"
        )
    assert len(caught) == len(fit.warnings) == 1
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        for kind in (1, 2, 3):
            rp.anova(fit, type=kind)
        rp.drop1(fit)
        rp.all_subsets(fit)
        fit.coefficients(interval="profile")


@pytest.mark.parametrize("outcome", ["I(lwt / 300)", "cbind(lwt / 7, age)"])
def test_fractional_successes_are_warned_of_once(births, outcome):
    with pytest.warns(rp.RWarning, match="whole numbers of successes") as caught:
        rp.glm(f"{outcome} ~ smoke", births, family="binomial")
    assert len(caught) == 1
