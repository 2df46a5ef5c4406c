"""Imputations and pooled fits, against tests/oracle/wrapped.R and the traps' known values."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, quietly, repairing, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:There are only")
POOLED = ["estimate", "std_error", "df"]
TEST = ["statistic", "df", "df_denominator", "p_value"]


def agrees(table, key, n=None):
    assert_close(table, oracle("wrapped")[key][:n], 1e-8)


def filled(imputations):
    frame = imputations.complete(2)
    return frame.apply(lambda c: c.cat.codes + 1 if c.dtype == "category" else c)


def linear(formula, imputations, **options):
    return rp.pool(rp.Model(rp.lm, formula), imputations, **options)


@pytest.fixture(scope="module")
def imputed():
    return rp.mice(data("mice::nhanes2"))


@pytest.fixture(scope="module")
def lungs():
    return rp.mice(data("survival::lung")[["time", "status", "age", "meal.cal", "wt.loss"]])


@pytest.fixture(scope="module")
def crossed():
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 500))
    y = np.where(np.arange(500) % 2, x + x * z + noise, np.nan)
    return pd.DataFrame({"x": x, "z": z, "y": y})


def test_the_draws_are_those_of_mice(imputed):
    agrees(filled(imputed), "completed")
    agrees(imputed.trace()["mean"], "trace")
    assert imputed.missing()["method"].dropna().tolist() == ["pmm", "logreg", "pmm"]
    agrees(filled(rp.mice(data("mice::nhanes2"), method={"bmi": "norm", "hyp": "cart"})), "methods")
    agrees(filled(rp.mice(data("mice::nhanes"), formulas="chl ~ age * bmi")), "formulas")
    assert_close(rp.plot_trace(imputed, "bmi").lines[0].get_ydata(), imputed.trace()["mean"][:5])
    plt.close("all")


def test_text_is_imputed_and_keeps_its_kind(imputed):
    rows = data("mice::nhanes2").astype({"hyp": object}).rename(columns={"bmi": "a); stop('x'"})
    found = rp.mice(rows).complete(2)
    assert found["hyp"].tolist() == imputed.complete(2)["hyp"].tolist()
    assert found.index.equals(rows.index)
    assert rows["hyp"].isna().sum() == 8


@pytest.mark.parametrize(("column", "unit"), [("x", 1e-3), ("y", 1e-3), ("y", 1e-9), ("x", 1e12)])
def test_no_imputation_depends_on_a_unit(crossed, column, unit):
    with repairing(f"with '{column}' standardized"):
        found = rp.mice(crossed.assign(**{column: crossed[column] * unit})).complete(1)
    found[column] /= unit
    assert_close(found, rp.mice(crossed).complete(1))


def test_an_income_in_dollars_gets_the_draws_of_mice():
    income, murder, region = oracle("wrapped")["states"].reshape(3, -1)
    rows = pd.DataFrame({"income": income, "murder": murder, "region": pd.Categorical(region)})
    imputations = rp.mice(rows)
    assert imputations.warnings == ()
    agrees(filled(imputations), "income")


@pytest.mark.parametrize(
    ("levels", "options", "cause"),
    [
        ({"g": 1000}, {}, "imputes y would have 999 coefficients.*limit is 300.*widest.* g"),
        ({"g": 40, "h": 41}, {"formulas": "y ~ g * h"}, "would have 1639 coefficients"),
        ({"g": 40, "y": 45}, {}, "limit of 1,500 coefficients"),
        ({"g": 2}, {"method": "midastouch"}, "may not exceed 50 million"),
    ],
)
def test_a_model_that_would_take_too_long_is_refused(levels, options, cause):
    at = np.arange(20_000 if "method" in options else 2_500)
    rows = pd.DataFrame({"y": np.sin(at)} | {k: pd.Categorical(at % n) for k, n in levels.items()})
    rows["y"] = rows["y"].mask(at % 7 < 3)
    with pytest.raises(rp.DataError, match=cause):
        rp.mice(rows, **options)


def test_no_column_is_skipped_silently():
    rows = data("mice::nhanes").eval("twin = 2 * bmi")
    with warning("mice found twin collinear"):
        imputations = rp.mice(rows)
    assert imputations.warnings[-1] == "Still missing after the imputation: 'twin'."
    assert imputations.missing()["n_left"].tolist() == [0, 0, 0, 0, 9]
    pooled = linear("chl ~ twin", imputations)  # The imputation's warnings are not raised again.
    assert set(imputations.warnings) < set(pooled.warnings)
    assert "Note: Rows with values that were not imputed were dropped: 9." in pooled.warnings
    named = data("airquality").assign(who=[f"p{at}" for at in range(153)])
    with pytest.raises(rp.DataError, match="'who' has 153 different labels.*`exclude`"):
        rp.mice(named)


def test_a_subset_does_not_hide_the_rows_that_are_still_incomplete():
    rows = data("mice::nhanes")
    imputations = rp.mice(rows, exclude="hyp")
    n = rows.loc[rows["age"] < 3, "hyp"].isna().sum()
    with warning("imputed without 'hyp'"):
        pooled = rp.pool(rp.Model(rp.lm, "chl ~ hyp", subset="age < 3"), imputations)
    assert f"not imputed were dropped: {n}." in str(pooled)
    with quietly():
        complete = rp.pool(rp.Model(rp.lm, "chl ~ bmi", subset="age < 3"), imputations)
    assert not any("dropped" in note for note in complete.warnings)


@pytest.mark.parametrize("formula", ["Ozone ~ .", "Ozone ~ . - Wind - Day"])
def test_a_saved_fit_keeps_the_order_of_the_dot(formula, tmp_path):
    rows = data("airquality")[["Day", "Ozone", "Wind", "Solar.R", "Month", "Temp"]]
    with quietly():
        fit = linear(formula, rp.mice(rows, m=2, maxit=1, exclude=["Day", "Month"]))
        loaded = rp.load(fit.save(tmp_path / "fit.json"))
    pd.testing.assert_frame_equal(loaded.coefficients(), fit.coefficients())
    assert loaded.warnings == fit.warnings


def test_rubins_rules(imputed, lungs):
    cox = rp.Model(rp.coxph, "Surv(time, status == 2) ~ age + meal.cal + wt.loss")
    agrees(rp.pool(cox, lungs).coefficients()[POOLED], "cox")
    agrees(linear("chl ~ bmi", imputed, dfcom=10).coefficients()[POOLED], "stated df")
    agrees(linear("chl ~ bmi", imputed, vcov="HC3").coefficients().loc[1, POOLED], "robust")
    one, two = (rp.pool(cox, lungs, jobs=jobs).coefficients() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_pooled_tests(imputed, lungs):
    nested = rp.anova(linear("time ~ 1", lungs), linear("time ~ age + wt.loss", lungs))
    agrees(nested.loc[1, TEST], "two df", 4)
    fit = linear("chl ~ age + bmi", imputed)
    with quietly():
        agrees(rp.drop1(fit, repair=False).loc[1, TEST], "one df", 4)
    with repairing("mice::D1"):
        repaired = rp.drop1(fit)
    assert cell(repaired, "bmi", "p_value") == pytest.approx(
        cell(fit.coefficients(), "bmi", "p_value")
    )


def test_few_rows_keep_the_degrees_of_freedom_of_mice():
    with warning("under 4 denominator degrees of freedom"):
        imputations = rp.mice(data("mice::nhanes").head(9)[["age", "bmi", "chl"]])
        agrees(linear("chl ~ age + bmi", imputations).glance()[TEST], "few rows", 4)


def test_a_robust_fit_has_its_rows_for_degrees_of_freedom(lungs):
    fit = rp.pool(rp.Model(rp.rlm, "time ~ wt.loss"), lungs)
    agrees(fit.coefficients().loc[1, POOLED], "rlm")


def test_a_survey_is_pooled_on_its_design():
    rows = data("survey::apiclus1")[["api00", "avg.ed", "ell", "dnum", "pw"]]
    design = rp.svydesign(rows, ids="dnum", weights="pw")
    imputations = rp.mice(rows, exclude=["dnum", "pw"])
    fit = rp.pool(rp.Model(rp.svyglm, "api00 ~ avg.ed"), imputations, design=design)
    agrees(fit.coefficients().loc[1, POOLED], "pooled survey")
    crowded = rp.Model(rp.svyglm, "api00 ~ poly(ell, 8) * avg.ed")
    with pytest.raises(rp.DataError, match="no degrees of freedom.*`dfcom`"):
        rp.pool(crowded, imputations, design=design)


def test_a_mixed_model_keeps_its_own_degrees_of_freedom():
    sleep = data("lme4::sleepstudy")
    sleep.loc[sleep.index[::9], "Reaction"] = np.nan
    model = rp.Model(rp.lmer, "Reaction ~ Days + (1 | Subject)")
    with warning("no random effects for 'Subject'"):
        fit = rp.pool(model, rp.mice(sleep))
    with repairing("own tests have fewer"):
        table = fit.coefficients()
    assert cell(table, "(Intercept)", "df") < 25


def test_what_the_imputation_left_out_is_named(crossed):
    with warning("left out the interaction x:z"):
        blind = linear("y ~ x * z", rp.mice(crossed))
    assert cell(blind.coefficients(), "x:z") < 0.7
    assert "Caution: the imputations leave out" in rp.apa(blind)
    aware = linear("y ~ x * z", rp.mice(crossed, formulas="y ~ z * x", method="norm"))
    assert cell(aware.coefficients(), "x:z") == pytest.approx(1, abs=0.12)
    for options in ({"exclude": "z"}, {"formulas": "y ~ x"}):
        with warning("'y' was imputed without 'z'"):
            linear("y ~ x + z", rp.mice(crossed, **options))


def test_too_few_imputations(imputed, lungs):
    with warning(r"only 5 imputations.*Use \d0 imputations"):
        linear("chl ~ bmi + age", imputed)
    assert linear("time ~ age", lungs).warnings == ()


def test_what_cannot_be_pooled(imputed):
    with pytest.raises(rp.InputError, match="need a covariance"):
        rp.pool(rp.Model(rp.glmnet, "chl ~ bmi + age"), imputed)
    for options in ({"weights": "bmi"}, {"subset": "bmi > 22"}):
        with pytest.raises(rp.DataError, match="'bmi' was imputed"):
            rp.pool(rp.Model(rp.lm, "chl ~ age", **options), imputed)
    with pytest.raises(rp.InputError, match="different (rows or values|imputations)"):
        rp.anova(
            linear("chl ~ 1", rp.mice(data("mice::nhanes2"), seed=1)), linear("chl ~ age", imputed)
        )
