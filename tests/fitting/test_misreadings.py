"""Where R's own number is easily taken for something else, a warning or a label says what it is."""

import math
import warnings

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from support import assert_close, data, oracle, printed, quietly, repairing, warning

import rparity as rp


def r(key):
    return np.asarray(oracle("misreadings")[key])


def told(action):
    """The text of every warning that `action()` raises."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        action()
    return " ".join(str(each.message) for each in caught)


WAYS = ["cyl", "carb"]


def mileage(unit=1, **options):
    return rp.lm("mpg ~ hp + wt + qsec", data("mtcars").eval(f"hp = hp / {unit}"), **options)


@pytest.mark.parametrize("unit", [1, 1e4])
def test_a_negative_variance_leaves_rs_gap_in_any_unit(unit):
    variances = r("two-way variances")
    assert (variances < 0).any() and (variances > 0).any()
    with warning("gives a negative variance to '"):
        table = mileage(unit).coefficients(cluster=WAYS)
    errors = np.sqrt(np.where(variances < 0, np.nan, variances)) * [1, unit, 1, 1]
    assert_close(table["std_error"], errors, rtol=1e-8)


def test_a_negative_variance_has_no_test():
    by_car = r("two-way F")
    with warning("negative variance"):
        assert mileage().glance(cluster=WAYS)["p_value"].isna().all()
        tested = rp.anova(mileage(), cluster=WAYS)["statistic"][:3]
        raw = rp.anova(mileage(repair=False), cluster=WAYS)["statistic"][:3]
    assert_close(tested, np.where(r("two-way variances")[1:] < 0, np.nan, by_car), rtol=1e-8)
    assert_close(raw, by_car, rtol=1e-8)


def test_few_clusters_of_a_cox_model_are_tested_by_t():
    with warning("^With only 4 clusters.*repair=False"):
        fit = rp.coxph("Surv(time, status) ~ karno", data("survival::veteran"), cluster="celltype")
        table = fit.coefficients()
    assert_close(table["p_value"], 2 * stats.t.sf(abs(r("clustered z")), 3), rtol=1e-6)


def test_add1_gives_rs_f_on_fewer_rows_only_unrepaired():
    fit = rp.lm("Ozone ~ Wind", data("airquality"))
    with warning("using the 111/116 rows"):
        assert rp.add1(fit, "Solar.R", repair=False)["statistic"][1] == printed("15.25976")
    with repairing("complete in `scope`"):
        rp.add1(fit, "Solar.R")


def test_update_names_its_rows_and_the_way_to_rs():
    fit = rp.lm("Ozone ~ Wind + Solar.R", data("airquality"))
    with warning("^The updated fit keeps to 111 rows"):
        smaller = fit.update(". ~ Wind")
    assert "same_rows=False" in repr(smaller)
    assert_close(smaller.coefficients()["estimate"], r("updated on the same rows"))
    for option in ("same_rows", "repair"):
        updated = fit.update(". ~ Wind", **{option: False})
        assert_close(updated.coefficients()["estimate"], r("updated"))


def test_update_does_not_take_a_subset_for_dropped_rows():
    fit = rp.lm("mpg ~ wt + hp", data("mtcars"), subset="cyl > 4")
    assert fit.update(". ~ wt").warnings == ()


def test_aliased_terms_are_tested_beside_a_name_in_backticks():
    cars = data("mtcars").rename(columns={"hp": "cost ($)"})
    with quietly():
        table = rp.anova(rp.lm("mpg ~ wt + I(2 * wt) + `cost ($)`", cars, weights="qsec"))
    assert_close(table["statistic"], r("aliased terms"), rtol=1e-8)


def test_a_constant_factor_that_is_in_no_term_is_named():
    cars = data("mtcars")[["mpg", "wt"]].assign(consent="yes")
    with pytest.raises(rp.DataError, match="'consent' has only one level.*in no term"):
        rp.lm("mpg ~ . - consent", cars)


def schools():
    return rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw")


BY_F = {
    "svyglm": lambda: (rp.svyglm("api00 ~ ell", schools()), "ell"),
    "gam": lambda: (rp.gam("Ozone ~ Wind + s(Temp)", data("airquality"), method="REML"), "Wind"),
    "lmer": lambda: (rp.lmer("Reaction ~ Days + (1 | Subject)", data("lme4::sleepstudy")), "Days"),
}


@pytest.mark.parametrize("model", BY_F)
def test_a_hypothesis_names_its_f_and_gives_cars_chi_square_if_asked(model):
    with quietly():
        fit, slope = BY_F[model]()
    assert "Wald F test" in repr(rp.linear_hypothesis(fit, f"{slope} = -3"))
    table = rp.linear_hypothesis(fit, f"{slope} = -3", df=math.inf)
    assert "Wald chi-square test" in repr(table)
    assert_close(table[["statistic", "p_value"]], r(f"{model} by car"), rtol=1e-4, atol=0)


def counts():
    """Counts of events in 1 to 20 hours, in three groups."""
    rng = np.random.default_rng(3)
    hours = rng.integers(1, 21, 120)
    frame = pd.DataFrame({"g": np.tile(list("abc"), 40), "id": np.arange(120) // 6, "hours": hours})
    frame["y"] = rng.poisson(hours * rng.gamma(4, 0.25, 120) * rng.gamma(8, 1 / 8, 20)[frame["id"]])
    frame["time"] = frame["y"] + rng.random(120)
    return frame.assign(event=(frame["y"] > 8) * 1, x=rng.normal(size=120), w=1.0)


ALL_ZERO = "'g' has a mean for each of its levels.*all 0, not that they are equal"

CELL_MEANS = {
    "lm": lambda rows: rp.lm("time ~ 0 + g", rows),
    "glm": lambda rows: rp.glm("y ~ g - 1", rows, family="poisson"),
    "firth": lambda rows: rp.firth("event ~ 0 + g", rows),
    "rlm": lambda rows: rp.rlm("time ~ 0 + g", rows),
    "rq": lambda rows: rp.rq("time ~ 0 + g", rows, tau=0.5),
    "gls": lambda rows: rp.gls("time ~ 0 + g", rows),
    "lmer": lambda rows: rp.lmer("time ~ 0 + g + (1 | id)", rows),
    "svyglm": lambda rows: rp.svyglm("time ~ 0 + g", rp.svydesign(rows, weights="w")),
}


@pytest.mark.parametrize("model", CELL_MEANS)
def test_a_test_that_all_means_are_zero_says_so(model):
    with quietly():
        fit = CELL_MEANS[model](counts())
    for analysis in (rp.anova, rp.drop1, lambda fit: fit.glance()):
        with warning(ALL_ZERO):
            assert 3 in analysis(fit)["df"].tolist()


def test_the_test_of_zero_means_is_still_rs():
    fit = rp.lm("weight ~ 0 + group", data("PlantGrowth"))
    with warning("R-squared is measured from 0"):
        assert_close(fit.glance()["statistic"], r("means are zero"))
    for analysis in (rp.effect_sizes, rp.backward):
        assert "all 0, not that they are equal" in told(lambda each=analysis: each(fit))


def test_other_tests_without_an_intercept_draw_no_such_warning():
    with quietly():
        by_ratio = rp.glm_nb("y ~ 0 + g", counts())
        hazards = rp.coxph("Surv(time, event) ~ 0 + g", counts())
    assert by_ratio.glance()["df"].item() == rp.anova(hazards)["df"].item() == 2
    assert "warnings" not in rp.anova(rp.lm("time ~ 0 + hours", counts())).attrs


WITH_OFFSET = {
    "glm": lambda terms, rows: rp.glm(f"y ~ {terms}", rows, family="poisson"),
    "glm_nb": lambda terms, rows: rp.glm_nb(f"y ~ {terms}", rows),
    "hurdle": lambda terms, rows: rp.hurdle(f"y ~ {terms} | 1", rows),
    "glmer": lambda terms, rows: rp.glmer(f"y ~ {terms} + (1 | id)", rows, family="poisson"),
    "gam": lambda terms, rows: rp.gam(f"y ~ {terms} + s(x)", rows, family="poisson"),
    "svyglm": lambda terms, rows: rp.svyglm(
        f"y ~ {terms}", rp.svydesign(rows, weights="w"), family="quasipoisson"
    ),
    "coxph": lambda terms, rows: rp.coxph(f"Surv(time, event) ~ {terms}", rows),
}


@pytest.mark.parametrize("model", WITH_OFFSET)
def test_an_offset_that_looks_unlogged_draws_a_warning(model):
    fit = WITH_OFFSET[model]
    assert "write offset(log(hours))" in told(lambda: fit("g + offset(hours)", counts()))
    assert "not logged" not in told(lambda: fit("g + offset(log(hours))", counts()))


@pytest.mark.parametrize(
    ("exposure", "is_unlogged"),
    [
        ("hours + 0.5", True),
        ("hours / 3", True),
        ("log(hours)", False),
        ("log(hours * 1e6)", False),
    ],
)
def test_a_column_of_logarithms_is_told_from_an_exposure(exposure, is_unlogged):
    rows = counts().eval(f"e = {exposure}")
    assert ("not logged" in told(lambda: WITH_OFFSET["glm"]("offset(e)", rows))) == is_unlogged


def test_a_fit_that_fails_on_an_unlogged_offset_names_it():
    with pytest.raises(rp.DataError, match="offset reaches 1200.*must be logged"):
        WITH_OFFSET["glm"]("g + offset(minutes)", counts().eval("minutes = hours * 60"))


def test_an_offset_on_the_outcomes_own_scale_needs_no_logarithm():
    assert rp.glm("time ~ offset(hours)", counts()).warnings == ()


def bands():
    births = data("MASS::birthwt")
    return births.assign(band=pd.cut(births["age"], [0, 20, 25, 50], labels=["a", "b", "c"]))


@pytest.mark.parametrize("model", [rp.lm, rp.glm, rp.rlm, rp.gls])
def test_polynomial_contrasts_that_nobody_asked_for_draw_a_warning(model):
    with warning("polynomial contrasts.*'band'.*contrasts={'band': 'treatment'}"):
        fit = model("bwt ~ band", bands())
    assert fit.coefficients()["term"].tolist()[1:] == ["band.L", "band.Q"]
    for coding in ("treatment", "poly"):
        assert not told(lambda each=coding: model("bwt ~ band", bands(), contrasts={"band": each}))


@pytest.mark.parametrize("formula", ["bwt ~ 0 + band", "bwt ~ ordered(race)"])
def test_no_trends_or_trends_in_the_formula_draw_none(formula):
    assert not told(lambda: rp.lm(formula, bands()))
