"""Mediation against mediation.R: a loop of `lm(formula)`, and the mediation package itself."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

RESAMPLED = ["estimate", "std_error", "conf_low", "conf_high"]
SIMULATED = ["estimate", "p_value", "conf_low", "conf_high"]
TESTED = ["estimate", "std_error", "statistic", "p_value"]
CURVE = ["rho", "estimate", "conf_low", "conf_high", "total_share"]


def expected(key):
    return oracle("mediation")[key]


def ozone(covariates=("log(Solar.R)", "factor(Month)"), sims=200, **options):
    return rp.mediate(
        data("airquality"), "Wind", ["Temp"], "Ozone", covariates, sims=sims, **options
    )


def rows(mediation, *effects):
    return mediation.effects().set_index("effect").loc[list(effects)]


def test_paths_and_their_equations():
    mediation = ozone()
    paths = rows(mediation, "a", "b", "direct", "total")
    assert_close(paths[[*TESTED, "conf_low", "conf_high"]], expected("paths"))
    assert mediation.coefficients()["term"].tolist() == expected("terms")
    assert_close(mediation.coefficients()[TESTED], expected("coefficients"))
    assert_close(mediation.sobel()[["estimate", "std_error", "p_value"]], expected("sobel"))


def test_the_bootstrap_is_the_naive_one():
    assert_close(rows(ozone(), "indirect", "proportion")[RESAMPLED], expected("single"))
    plain = rows(ozone(interval="percentile", level=0.8), "indirect", "proportion")
    assert_close(plain[RESAMPLED], expected("percentile"))
    assert ozone(sims=3).draws()["row"].tolist() == expected("rows").tolist()


@pytest.mark.parametrize("draws_in_a_block", [1, 90])
def test_blocks_and_workers_change_no_number(draws_in_a_block, monkeypatch):
    monkeypatch.setattr(
        "rparity.analyses.mediation.equations._ROWS_IN_A_BLOCK", 111 * draws_in_a_block
    )
    alone, shared = ozone(), ozone(jobs=2)
    assert_close(rows(alone, "indirect", "proportion")[RESAMPLED], expected("single"))
    pd.testing.assert_frame_equal(alone.effects(), shared.effects(), check_exact=True)
    assert shared.draws()["row"][:333].tolist() == expected("rows").tolist()


def test_parallel_mediators_between_two_of_three_levels():
    mediation = rp.mediate(
        data("iris"),
        "Species",
        ["Petal.Length", "Sepal.Width"],
        "Sepal.Length",
        control_value="virginica",
        treat_value="versicolor",
        sims=200,
    )
    assert_close(rows(mediation, "indirect", "indirect_total")[RESAMPLED], expected("parallel"))
    indirect, direct, total = rows(mediation, "indirect_total", "direct", "total")["estimate"]
    assert indirect + direct == pytest.approx(total)


def test_a_resample_fails_only_if_a_path_cannot_be_estimated():
    cars = data("mtcars").assign(rare=[at in (3, 16) for at in range(32)])
    mediation = rp.mediate(cars, "rare", "wt", "mpg", ["factor(carb)"], sims=200)
    assert_close(rows(mediation, "indirect")[RESAMPLED], expected("rare"))
    (failed,) = mediation.glance()["n_failed"]
    assert 0 < failed == expected("rare failed")[0]
    assert any(f"in {failed} of the 200 resamples" in text for text in mediation.warnings)


def test_an_interaction_of_treatment_and_mediator():
    mediation = ozone(["Solar.R"], interaction=True, control_value=8, treat_value=12)
    names = [f"{e}{side}" for e in ("indirect", "direct") for side in ("", "_control", "_treated")]
    assert_close(rows(mediation, *names, "total")["estimate"], expected("interaction"))
    assert_close(mediation.sensitivity(rho_by=0.25).curve()[CURVE], expected("curve interaction"))


def test_sensitivity():
    sensitivity = ozone(["Solar.R"]).sensitivity(rho_by=0.2)
    assert_close(sensitivity.curve()[CURVE], expected("curve"))
    assert_close(sensitivity.threshold().iloc[:, 1:], expected("threshold"))
    wide = ozone(["I(Solar.R * 100)"]).sensitivity(rho_by=0.2)
    assert_close(wide.curve()[CURVE], expected("curve wide"))


def test_a_binary_outcome():
    arguments = (data("MASS::Pima.tr"), "bmi", "glu", "type", ["age"])
    logit = rp.mediate(*arguments, family="binomial", sims=60)
    assert_close(logit.effects()[SIMULATED], expected("binomial"))
    raw = logit.sensitivity(sims=20, rho_by=0.25, repair=False)
    assert_close(raw.curve()[CURVE], expected("curve binary"))
    assert not raw.warnings
    probit = rp.mediate(*arguments, family="binomial", link="probit", interaction=True, sims=60)
    assert_close(probit.effects()[SIMULATED][:-1], expected("probit"))


@pytest.mark.parametrize(
    ("key", "covariate", "repair"),
    [("year", "I(1990 + npreg %% 5)", True), ("lopsided", "I(age * 1e9)", False)],
)
def test_the_packages_draws_stand_unless_they_are_wrong_and_repaired(key, covariate, repair):
    arguments = (data("MASS::Pima.tr"), "bmi", "glu", "type", [covariate, "ped"])
    mediation = rp.mediate(*arguments, family="binomial", sims=60, repair=repair)
    assert_close(mediation.effects()[SIMULATED][:7], expected(key))


def test_polrs_standard_errors_are_no_reason_to_change_the_packages_bootstrap():
    air = data("airquality").dropna().assign(band=lambda d: d["Ozone"] // 40)
    options = {"control_value": 8, "treat_value": 12, "sims": 5}
    mediation = rp.mediate(air, "Wind", "Temp", "band", family="ordinal", **options)
    assert_close(mediation.effects()[SIMULATED], expected("ordinal far"))
    with pytest.warns(rp.RWarning, match="standard errors that are off"):
        mediation.coefficients()


@pytest.mark.parametrize("family", ["poisson", "quasipoisson", "negbin"])
def test_a_count_outcome(family):
    chemists = data("pscl::bioChemists")[5:900:6]
    contrast = {"control_value": "Women", "treat_value": "Men"}
    mediation = rp.mediate(chemists, "fem", "ment", "art", family=family, sims=60, **contrast)
    assert_close(mediation.effects()[SIMULATED][:-1], expected(family))


def test_an_ordinal_outcome():
    pima = data("MASS::Pima.tr")
    pima["pressure"] = pd.cut(pima["bp"], [0, 65, 78, 200], labels=["low", "mid", "high"])
    mediation = rp.mediate(pima, "type", "bmi", "pressure", ["age"], family="ordinal", sims=15)
    assert mediation.effects()["response"].tolist() == ["low", "mid", "high"] * 5
    assert_close(mediation.effects()[SIMULATED], expected("ordinal"))
    assert mediation.draws()["row"].tolist() == expected("ordinal rows").tolist()


def conditional_and_index(moderated):
    indirect = moderated.effects().query("effect == 'indirect'")
    return pd.concat([indirect, moderated.index()])[RESAMPLED]


@pytest.mark.parametrize(
    ("key", "options", "index"),
    [
        ("both", {}, "change_at_mean"),
        ("first", {"stage": "first"}, "index"),
        ("second", {"stage": "second"}, "index"),
        ("direct", {"moderate_direct": True}, "change_at_mean"),
    ],
)
def test_a_numeric_moderator(key, options, index):
    moderated = rp.moderated_mediation(
        data("airquality"), "Wind", "Temp", "Ozone", "Solar.R", ["Day"], sims=200, **options
    )
    assert_close(conditional_and_index(moderated), expected(key))
    assert moderated.index()["effect"].tolist() == [index]


def test_a_categorical_moderator():
    roles = ("Sepal.Width", "Petal.Length", "Sepal.Length", "Species")
    moderated = rp.moderated_mediation(data("iris"), *roles, moderate_direct=True, sims=200)
    assert_close(conditional_and_index(moderated), expected("levels"))
    assert moderated.index()["contrast"].tolist() == ["versicolor - setosa", "virginica - setosa"]


def test_a_contrast_where_every_probability_is_zero_is_refused_with_the_cause():
    rng = np.random.default_rng(1)
    dose, noise, other = rng.normal(size=(3, 150))
    rows = pd.DataFrame({"dose": 1e9 + 1e7 * dose, "m": dose / 2 + noise})
    rows["y"] = rows["m"] / 2 + dose / 5 + other > 0
    options = {"family": "binomial", "method": "quasi_bayesian", "sims": 20}
    with pytest.raises(rp.DataError, match="so far from"):
        rp.mediate(rows, treatment="dose", mediators="m", outcome="y", **options)
