"""`all_subsets`: its candidates, its limits and its refusals."""

import numpy as np
import pandas as pd
import pytest
from contract.tables import assert_identical, tables_of
from support import assert_close, data, printed, quietly

import rparity as rp


@pytest.fixture
def cars():
    return data("mtcars").assign(wt2=lambda frame: 2 * frame["wt"])


def sides(subsets):
    return {formula.split(" ~ ")[1] for formula in subsets.models()["model"]}


def test_all_candidates_use_the_full_models_rows():
    models = rp.all_subsets(rp.lm("Ozone ~ Wind + Solar.R", data("airquality"))).models()
    aic = models.set_index("model")["aic"]
    assert aic["Ozone ~ Wind"] == printed("1045.876")
    assert aic["Ozone ~ Wind + Solar.R"] == printed("1033.816")


def test_an_interaction_brings_and_keeps_the_terms_below_it(cars):
    fit = rp.lm("mpg ~ wt * hp + qsec", cars)
    assert sides(rp.all_subsets(fit, min_terms=3)) == {
        "wt + hp + qsec",
        "wt + hp + wt:hp",
        "wt + hp + qsec + wt:hp",
    }
    kept = rp.all_subsets(fit, keep=["wt:hp"])
    assert sides(kept) == {"wt + hp + wt:hp", "wt + hp + qsec + wt:hp"}
    assert kept.importance()["prior_share"].tolist() == [1, 1, 1, 0.5]
    kept.coefficients()
    with pytest.warns(rp.RWarning, match="terms of 'wt:hp' mean one thing"):
        rp.all_subsets(fit).coefficients()


@pytest.mark.parametrize(
    "formula",
    [
        "mpg ~ (wt > 3) * `horse power` + I(мощь * 0.1234567890123456)",
        "mpg ~ gearbox / wt + offset(qsec / 3)",
        "mpg ~ 0 + gearbox + wt",
        "mpg ~ gearbox:wt + ns(qsec, 2)",
        "mpg ~ wt:gearbox + gearbox + wt + (!vs)",
        "gearbox ~ wt + fit + plan",
    ],
)
def test_every_candidate_is_the_fit_of_its_formula(cars, formula):
    names = {"hp": "horse power", "disp": "мощь", "drat": "fit", "carb": "plan"}
    cars = cars.rename(columns=names).assign(gearbox=cars["am"].map({0: "auto", 1: "manual"}))
    fit = rp.lm(formula, cars, contrasts="sum" if "~ wt:gearbox" in formula else None)
    subsets = rp.all_subsets(fit, min_terms=1)
    estimates = subsets.estimates()
    for rank, (model, own) in enumerate(estimates.groupby("model", sort=False), start=1):
        expected = subsets.best(rank=rank).coefficients()[["estimate", "std_error"]]
        assert len(own) == len(expected), model
        assert_close(own[["estimate", "std_error"]], expected)


def test_aliased_candidates_are_left_out_and_counted(cars):
    for model, outcome in [(rp.lm, "mpg"), (rp.glm, "mpg"), (rp.clm, "ordered(gear)")]:
        with quietly():
            fit = model(f"{outcome} ~ wt + wt2", cars)
        with pytest.warns(rp.RWarning, match="1 of the 4 candidates have aliased"):
            assert sides(rp.all_subsets(fit)) == {"1", "wt", "wt2"}


def test_candidates_that_do_not_converge_are_counted(cars):
    with quietly():
        subsets = rp.all_subsets(rp.glm("carb ~ wt + hp", cars, family="poisson", maxit=2))
    assert any("4 of the 4 candidates did not converge" in text for text in subsets.warnings)


def test_too_few_rows_for_an_aicc(cars):
    fit = quiet_lm("mpg ~ wt + hp + qsec + disp", cars.head(5))
    with pytest.warns(rp.RWarning, match="11 candidates have too many parameters"):
        subsets = rp.all_subsets(fit)
    models = subsets.models()
    assert models["weight"].gt(0).tolist() == models["n_terms"].le(1).tolist()
    assert np.isfinite(subsets.coefficients().iloc[:, 1:]).all(axis=None)
    with pytest.warns(rp.RWarning, match="ranked and weighted by AIC"):
        models = rp.all_subsets(fit, min_terms=2, max_terms=2).models()
    assert_close(models["delta_aicc"], models["aic"] - models["aic"].min())


def quiet_lm(formula, frame):
    with quietly():
        return rp.lm(formula, frame)


def test_a_conditional_average_survives_weights_that_underflow():
    x, z, noise = np.random.default_rng(0).normal(size=(3, 500))
    frame = pd.DataFrame({"x": x, "z": z, "y": 100 * x + noise})
    subsets = rp.all_subsets(rp.lm("y ~ x + z", frame), max_terms=1)
    assert subsets.models()["weight"].tolist() == [1, 0, 0]
    alone = rp.lm("y ~ z", frame).coefficients().iloc[1, 1:3]
    assert_close(subsets.coefficients(average="conditional").iloc[2, 1:3], alone)


def test_a_factors_coefficients_may_differ_in_sign():
    fit = rp.lm("weight ~ group", data("PlantGrowth"))
    counts = rp.all_subsets(fit).importance().loc[0, ["n_positive", "n_negative", "n_mixed"]]
    assert counts.tolist() == [0, 0, 1]


def test_many_rows_and_a_badly_scaled_design():
    year, noise = np.linspace(1990, 2020, 4500), np.random.default_rng(0).normal(size=4500)
    frame = pd.DataFrame({"year": year, "y": (year - 2000) ** 2 / 100 + noise})
    fit = rp.lm("y ~ year + I(year^2)", frame)
    best = rp.all_subsets(fit).estimates(top=1)[["estimate", "std_error"]]
    # The design's condition number, 1e5 after scaling, costs both calculations five digits.
    assert_close(best, fit.coefficients()[["estimate", "std_error"]], rtol=1e-9)


def test_workers_change_nothing():
    fit = rp.glm("type ~ glu + bp + bmi", data("MASS::Pima.tr"), family="binomial")
    alone, shared = (rp.all_subsets(fit, auc=True, jobs=jobs) for jobs in (1, 2))
    assert_identical(tables_of(alone), tables_of(shared))


@pytest.mark.parametrize(
    ("formula", "arguments", "cause"),
    [
        ("mpg ~ 1", {}, "no term that may be left out"),
        ("mpg ~ (wt + hp + qsec + disp + drat + am)^2", {}, "21 terms to vary.*limit is 20"),
        ("mpg ~ wt + hp", {"keep": ["weight"]}, "'weight', which is not among the terms"),
        ("mpg ~ wt + hp", {"min_terms": 3}, "only 2 terms vary"),
        ("mpg ~ wt + hp", {"min_terms": 2, "max_terms": 1}, "above `max_terms`"),
        ("mpg ~ wt + hp", {"auc": True}, "needs a binomial fit"),
        ("mpg ~ 0 + factor(am) + factor(cyl)", {}, "coding of the factors"),
        ("mpg ~ wt:factor(am) + wt:factor(cyl)", {}, "coding of the factors"),
        ("wt2 ~ wt + hp", {}, "fits the outcome exactly"),
    ],
)
def test_refusals(cars, formula, arguments, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.all_subsets(quiet_lm(formula, cars), **arguments)


def test_a_fit_without_a_likelihood_is_refused(cars):
    with pytest.raises(rp.InputError, match="quasipoisson glm has no likelihood"):
        rp.all_subsets(rp.glm("carb ~ wt + hp", cars, family="quasipoisson"))
    with pytest.raises(rp.InputError, match="but is a fit of rlm"):
        rp.all_subsets(rp.rlm("mpg ~ wt + hp", cars))


@pytest.mark.parametrize(
    ("keep", "kept"),
    [("car weight", "`car weight`"), (["log(hp+1)"], "log(hp + 1)"), (["am:car weight"], ":am")],
)
def test_a_kept_term_may_be_spelled_as_a_user_would(cars, keep, kept):
    fit = rp.lm("mpg ~ `car weight` * am + log(hp+1)", cars.rename(columns={"wt": "car weight"}))
    assert all(kept in side for side in sides(rp.all_subsets(fit, keep=keep)))
