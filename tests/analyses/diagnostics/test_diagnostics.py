"""VIF, tests of assumptions and measures of influence against diagnostics.R, to 1e-10."""

from statistics import NormalDist

import numpy as np
import pytest
from support import assert_close, data, oracle, quietly

import rparity as rp

GRID = {
    "numeric": (rp.lm, "mpg ~ wt + hp + qsec", "mtcars", {}),
    "gaps": (rp.lm, "Ozone ~ log(Wind) + Temp + factor(Month)", "airquality", {}),
    "polynomial": (rp.lm, "mpg ~ poly(wt, 2) + hp", "mtcars", {}),
    "gaussian": (rp.glm, "mpg ~ wt + hp", "mtcars", {}),
    "weighted": (rp.lm, "mpg ~ wt + hp + offset(drat)", "mtcars", {"weights": "count"}),
    "logistic": (rp.glm, "type ~ glu + bmi + age", "MASS::Pima.tr", {"family": "binomial"}),
    "counts": (
        rp.glm,
        "Claims ~ District + Age + offset(log(Holders))",
        "MASS::Insurance",
        {"family": "poisson"},
    ),
    "overdispersed": (rp.glm_nb, "Days ~ Eth + Age", "MASS::quine", {}),
    "gamma": (rp.glm, "Ozone ~ Wind + Temp", "airquality", {"family": "Gamma", "link": "log"}),
}
UNWEIGHTED = ["numeric", "gaps", "polynomial", "gaussian"]
MEASURES = ["leverage", "std_residual", "student_residual", "cooks_distance", "dffits"]
TESTS = {
    "shapiro": rp.shapiro_test,
    "bp": rp.bptest,
    "bp plain": lambda fit, **options: rp.bptest(fit, studentize=False, **options),
    "reset": rp.resettest,
    "reset regressor": lambda fit, **options: rp.resettest(
        fit, power=3, type="regressor", **options
    ),
}


def frame(name):
    """With R's row names, and for the cars a column of counts, zero among them."""
    found = data(name)
    if name == "mtcars":
        return found.assign(count=found["carb"] - 1)
    return found.set_axis([str(number) for number in range(1, len(found) + 1)])


def fitted(name):
    function, formula, dataset, arguments = GRID[name]
    return function(formula, frame(dataset), **arguments)


def r(*key):
    return oracle("diagnostics")[" ".join(key)]


def numbers(test):
    return test.filter(["statistic", "df", "df_residual", "p_value"])


@pytest.mark.parametrize("name", GRID)
def test_vif(name):
    table = rp.vif(fitted(name))
    assert_close(table["vif"], r(name, "vif"))
    assert_close(table["tolerance"], 1 / r(name, "vif"))


@pytest.mark.parametrize(
    ("model", "formula", "dataset", "arguments"),
    [
        ("rlm", "mpg ~ wt * qsec + factor(cyl)", "mtcars", {}),
        ("rq", "mpg ~ wt * qsec + factor(cyl)", "mtcars", {"tau": [0.25, 0.5]}),
        ("lmrob", "stack.loss ~ .", "stackloss", {}),
        ("polr", "Sat ~ Infl * Cont + Type", "MASS::housing", {"weights": "Freq"}),
        ("multinom", "Sat ~ Infl * Cont + Type", "MASS::housing", {"weights": "Freq"}),
        ("glm_nb", "art ~ kid5 * phd + mar", "pscl::bioChemists", {}),
        ("clm", "ordered(pmin(art, 3)) ~ kid5 * phd + mar", "pscl::bioChemists", {}),
        ("hurdle", "art ~ kid5 + mar | kid5 + phd + mar", "pscl::bioChemists", {}),
        ("firth", "type ~ glu + bmi + age", "MASS::Pima.tr", {"interval": "wald"}),
    ],
)
def test_vif_of_other_models(model, formula, dataset, arguments):
    with quietly():
        table = rp.vif(getattr(rp, model)(formula, data(dataset), **arguments), center=True)
    assert_close(table["vif"], r(model, "vif"))


def test_a_factors_vif_is_rescaled():
    table = rp.vif(fitted("gaps"))
    assert table["df"].tolist() == [1, 1, 4]
    assert_close(table["se_inflation"], r("factor scaled"))
    assert_close(table["vif_per_df"], r("factor scaled") ** 2)


def test_the_parents_of_a_product_are_centred_on_the_fits_rows():
    fit = rp.lm("Ozone ~ Wind * Temp + Day", data("airquality"))
    assert_close(rp.vif(fit, center=False)["vif"], r("vif raw"))
    with pytest.warns(rp.RWarning, match="where zero lies in 'Wind', 'Temp',"):
        assert_close(rp.vif(fit)["vif"], r("vif raw"))
    assert_close(rp.vif(fit, center=True)["vif"], r("vif centred"))
    counts = rp.glm("Ozone ~ Wind * factor(Month)", data("airquality"), family="poisson")
    weighted = rp.lm("mpg ~ wt * hp", frame("mtcars"), weights="count")
    assert_close(rp.vif(counts, center=True)["vif"], r("vif by factor"))
    assert_close(rp.vif(weighted, center=True)["vif"], r("vif weighted"))


@pytest.mark.parametrize("test", TESTS)
@pytest.mark.parametrize("name", UNWEIGHTED)
def test_assumptions(name, test):
    assert_close(numbers(TESTS[test](fitted(name))), r(name, test), atol=0)


@pytest.mark.parametrize("name", UNWEIGHTED)
def test_durbin_watson_says_that_it_tests_the_order_of_rows(name):
    for side in ("greater", "two.sided", "less"):
        with pytest.warns(rp.RWarning, match="tests the rows' order"):
            table = rp.dwtest(fitted(name), alternative=side)
        assert_close(numbers(table), r(name, "dw", side), atol=0)
        assert table["ordered_by"].item() == "the rows' order in the data"


def test_durbin_watson_in_the_order_of_a_column():
    air = data("airquality").eval("when = Day + Month / 10")
    table = rp.dwtest(rp.lm(GRID["gaps"][1], air), order_by="when")
    assert_close(numbers(table), r("dw ordered"), atol=0)
    assert table["ordered_by"].item() == "when"


@pytest.mark.parametrize("repair", [True, False])
def test_shapiro_wilk_tests_the_weighted_residuals(repair):
    table = rp.shapiro_test(fitted("weighted"), repair=repair)
    assert_close(numbers(table), r("right shapiro"), atol=0)


@pytest.mark.parametrize("test", [name for name in TESTS if name != "shapiro"])
def test_weights_and_offsets_count_unless_repair_is_off(test):
    with pytest.warns(rp.RWarning, match="weights"):
        assert_close(numbers(TESTS[test](fitted("weighted"))), r("right", test), atol=0)
    assert_close(numbers(TESTS[test](fitted("weighted"), repair=False)), r("weighted", test))


@pytest.mark.parametrize("repair", [True, False])
def test_durbin_watson_of_a_weighted_fit(repair):
    with quietly():
        table = rp.dwtest(fitted("weighted"), repair=repair)
    assert_close(numbers(table), r("right dw"), atol=0)
    assert not any(text.startswith("Repaired") for text in table.attrs["warnings"])


def test_aliased_terms_cost_no_degrees_of_freedom():
    with quietly():
        fit = rp.lm("mpg ~ wt + I(2 * wt) + hp + qsec", data("mtcars"))
        assert_close(numbers(rp.resettest(fit)), r("numeric reset"))
        assert_close(numbers(rp.dwtest(fit)), r("numeric dw greater"))
        assert_close(numbers(rp.bptest(fit)), r("numeric bp"))


def test_the_variance_has_an_intercept_where_the_mean_has_none():
    with pytest.warns(rp.RWarning, match="missing intercept"):
        table = rp.bptest(rp.lm("mpg ~ 0 + wt + qsec", data("mtcars")))
    assert_close(numbers(table), r("no intercept bp"))


@pytest.mark.parametrize("am", ["am", "(am == 1)", "gearbox"])
def test_reset_takes_no_powers_of_a_dummy(am):
    cars = data("mtcars").assign(gearbox=lambda frame: frame["am"].astype(str))
    with pytest.warns(rp.RWarning, match="resettest mishandles"):
        table = rp.resettest(rp.lm(f"mpg ~ wt + {am}", cars), type="regressor")
    assert_close(numbers(table), r("dummy reset"))


def test_reset_keeps_a_power_that_is_only_nearly_collinear():
    with pytest.warns(rp.RWarning, match="collinear powers"):
        table = rp.resettest(rp.lm("Employed ~ Year", data("longley")), type="regressor")
    # Only one part in 1e8 of the cube of these years is no quadratic.
    assert_close(numbers(table), r("year reset"), rtol=1e-6)


def test_a_factor_with_fewer_contrasts_is_tested_as_it_was_fitted():
    trend = {"tension": {"trend": {"L": 1, "M": 2, "H": 3}}}
    fit = rp.lm("breaks ~ wool + tension", data("warpbreaks"), contrasts=trend)
    with quietly():
        assert_close([test(fit)["p_value"].item() for test in (rp.bptest, rp.dwtest)], r("trend"))


@pytest.mark.parametrize("repair", [True, False])
def test_shapiro_wilk_draws_5000_of_more_residuals(repair):
    rings = data("treering")
    fit = rp.lm("x ~ 1", rings.iloc[:, [-1]].set_axis(["x"], axis=1), repair=repair)
    with pytest.warns(rp.RWarning, match="^Shapiro.* from 7980 residuals"):
        assert_close(numbers(rp.shapiro_test(fit, seed=7)), r("large shapiro"), atol=0)


@pytest.mark.parametrize("name", GRID)
def test_influence_and_outliers_keep_the_rows_labels(name):
    with quietly():
        table = rp.influence(fitted(name)).augment()
        outliers = rp.outlier_test(fitted(name))
    assert table.index.equals(frame(GRID[name][2]).index)
    assert table.dropna(how="all").index.tolist() == r(name, "rows")
    assert_close(table.dropna(how="all")[MEASURES], r(name, "influence"))
    assert outliers.index.tolist() == r(name, "outlier rows")
    assert outliers["outlier"].equals(outliers["p_bonferroni"] <= 0.05)
    assert_close(outliers[["student_residual", "p_value", "p_bonferroni"]], r(name, "outliers"))


def test_cutoffs_and_the_rows_beyond_them():
    influence = rp.influence(fitted("gaps"))
    assert_close(influence.cutoffs()["n"], r("beyond"))
    marked = influence.augment()[["high_leverage", "large_residual"]].sum()
    assert_close(marked, r("beyond")[:2])


def test_the_points_of_the_residual_plots():
    points = rp.influence(fitted("gaps")).residuals().dropna()
    assert_close(points["normal_quantile"], r("quantiles"))
    assert_close(points["smooth"], r("smooth"))
    line = np.polyfit(points["normal_quantile"], points["quartile_line"], 1)
    assert_close(np.polyval(line, [NormalDist().inv_cdf(p) for p in (0.25, 0.75)]), r("quartiles"))
