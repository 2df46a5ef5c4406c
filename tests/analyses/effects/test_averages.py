"""Averages are marginaleffects' quantities, by what the weights mean and where estimable."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, repairing, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:Only .* events:rparity.RWarning")
CHANGES = {"lwt": "sd", "age": [30, 18], "race": "pairwise", "smoke": [1, 0], "ui": [True, False]}


@pytest.fixture(scope="module")
def births():
    rows = data("MASS::birthwt").astype({"ui": bool})
    races = pd.Categorical.from_codes(rows["race"].astype(int) - 1, ["white", "black", "Other"])
    return rows.assign(race=races, size=pd.qcut(rows["bwt"], 3, ["small", "usual", "large"]))


@pytest.mark.parametrize(
    ("function", "variables", "options"),
    [
        *(
            (rp.avg_comparisons, CHANGES, {"comparison": c})
            for c in ("difference", "lnratio", "lnor")
        ),
        (
            rp.avg_comparisons,
            {"lwt": "iqr", "age": 5, "race": "sequential"},
            {"comparison": "ratio"},
        ),
        (rp.avg_comparisons, {"lwt": "2sd", "age": "minmax", "race": ["Other", "black"]}, {}),
        (rp.avg_slopes, ["lwt", "race", "ui"], {"by": "ht", "at": {"age": [30, 20]}}),
        (rp.avg_predictions, ["race", "lwt"], {"by": "smoke"}),
    ],
)
@pytest.mark.parametrize("model", ["glm", "clm"])
def test_the_direct_route_gives_the_package_s_table(births, model, function, variables, options):
    terms = "lwt * smoke + age + race + ui"
    if model == "glm":
        fit = rp.glm(f"low ~ {terms}", births, family="binomial")
    else:
        fit = rp.clm(f"size ~ {terms}", births)
    ours, theirs = (function(fit, variables, **options, repair=repair) for repair in (True, False))
    assert ours.select_dtypes(exclude="number").equals(theirs.select_dtypes(exclude="number"))
    assert_close(ours["estimate"], theirs["estimate"], 1e-8)
    assert_close(ours["std_error"], theirs["std_error"], 1e-3)  # The package's forward differences.


def test_inverse_variances_count_no_cases():
    x = np.linspace(1, 10, 60)
    rows = pd.DataFrame({"x": x, "y": x**2 + x * np.sin(7 * np.arange(1, 61)) / 5, "w": 1 / x**2})
    slope = rp.avg_slopes(rp.lm("y ~ x + I(x^2)", rows, weights="w"))["estimate"]
    assert_close(slope, oracle("averages")["inverse variances"], 1e-8)
    assert slope[0] == pytest.approx(11, abs=0.05)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e9])
def test_a_column_that_others_determine_has_no_slope_of_its_own(unit):
    cars = data("mtcars").eval(f"wt = wt * {unit} + {50 * unit}").eval("twice = 2 * wt")
    with quietly():
        fit = rp.lm("mpg ~ wt + twice + hp", cars)
    with repairing("not estimable"):
        slopes = rp.avg_slopes(fit, ["wt", "twice", "hp"])["estimate"]
    assert_close(
        slopes, [np.nan, np.nan, rp.lm("mpg ~ wt + hp", cars).coefficients()["estimate"][2]], 1e-7
    )
    assert fit.predict(cars)["estimate"].notna().all()


def test_a_column_that_is_constant_within_strata_has_no_hazard_ratio():
    rows = data("survival::veteran").eval("arm = 10 * trt")
    with quietly():
        fit = rp.coxph("Surv(time, status) ~ karno + arm + strata(trt)", rows)
    with repairing("not estimable"):
        ratios = rp.avg_comparisons(fit, ["karno", "arm"], comparison="ratio")["estimate"]
    assert ratios.isna().tolist() == [False, True]


def test_a_relative_hazard_is_tested_against_one():
    fit = rp.coxph("Surv(time, status) ~ celltype", data("survival::veteran"))
    row = rp.avg_predictions(fit, "celltype").iloc[3]
    assert row["statistic"] == pytest.approx((row["estimate"] - 1) / row["std_error"])


def test_a_trend_over_too_long_a_step_points_to_the_slope():
    fit = rp.lm("log(brain) ~ log(body)", data("MASS::Animals"))
    with warning("change from 10 to 97 .* avg_slopes"):
        rp.emtrends(fit, "body", at={"body": 10})
    slope = rp.avg_slopes(fit, "body", at={"body": 10})["estimate"]
    assert_close(slope, fit.coefficients()["estimate"][1] / 10, 1e-6)


def test_log_odds_ratios_need_probabilities():
    fit = rp.glm("breaks ~ wool", data("warpbreaks"), family="poisson")
    with pytest.raises(rp.InputError, match="are probabilities"):
        rp.avg_comparisons(fit, "wool", comparison="lnor")
