"""`lm` and its follow-ups against lm.R, to 1e-10."""

import pytest
from support import assert_close, data, oracle, quietly, repairing

import rparity as rp

GRID = {
    "simple": ("mpg ~ wt", "mtcars", {}),
    "interaction": ("mpg ~ wt * hp + qsec", "mtcars", {}),
    "factors": ("breaks ~ wool * tension", "warpbreaks", {}),
    "unbalanced": ("mpg ~ factor(cyl) * factor(am) + wt", "mtcars", {}),
    "transformed": ("log(Volume) ~ log(Girth) + I(Height^2)", "trees", {}),
    "polynomial": ("dist ~ poly(speed, 3)", "cars", {}),
    "splines": ("mpg ~ ns(hp, df = 3) + bs(wt, 4)", "mtcars", {}),
    "gaps": ("Ozone ~ scale(Wind) + Solar.R + factor(Month)", "airquality", {}),
    "dot": ("Fertility ~ . - Examination", "swiss", {}),
    "no_intercept": ("Sepal.Length ~ 0 + Species + Petal.Width", "iris", {}),
    "nested": ("len ~ supp / dose", "ToothGrowth", {}),
    "crossed": ("mpg ~ (wt + hp + qsec)^2", "mtcars", {}),
    "logical": ("mpg ~ (wt > 3) + hp", "mtcars", {}),
    "ordered": ("ncontrols ~ agegp + alcgp", "esoph", {}),
    "offset": ("mpg ~ wt + offset(hp / 10)", "mtcars", {}),
    "weights": ("mpg ~ wt + hp", "mtcars", {"weights": "qsec"}),
    "helmert": ("breaks ~ wool + tension", "warpbreaks", {"contrasts": {"tension": "helmert"}}),
    "custom": (
        "breaks ~ tension",
        "warpbreaks",
        {"contrasts": {"tension": {"a": {"M": -2, "H": 1, "L": 1}}}},
    ),
}
NUMBERS = ["estimate", "std_error", "statistic", "p_value", "conf_low", "conf_high"]
TERM_TESTS = ["sum_sq", "df", "statistic", "p_value"]
over_the_grid = pytest.mark.parametrize("name", GRID)


def fitted(name):
    formula, dataset, arguments = GRID[name]
    return rp.lm(formula, data(dataset), **arguments)


def r(*key):
    return oracle("lm")[" ".join(key)]


@over_the_grid
@pytest.mark.filterwarnings("ignore:The model has no intercept")
def test_tables(name):
    fit = fitted(name)
    table = fit.coefficients(level=0.9)
    assert table["term"].tolist() == r(name, "terms")
    assert_close(table[NUMBERS], r(name, "coefficients"), atol=0)
    overall = ["n_obs", "r_squared", "adj_r_squared", "sigma", "statistic", "df", "df_residual"]
    overall += ["p_value", "log_lik", "aic", "bic", "deviance"]
    assert_close(fit.glance()[overall], r(name, "glance"), atol=0)
    assert_close(fit.augment()[["fitted", "residual"]], r(name, "augment"))


@over_the_grid
@pytest.mark.parametrize("interval", ["confidence", "prediction"])
def test_predictions(name, interval):
    with quietly():
        table = fitted(name).predict(data(GRID[name][1]).head(6), interval=interval)
    assert_close(table[["estimate", "conf_low", "conf_high", "std_error"]], r(name, interval))


@over_the_grid
@pytest.mark.parametrize("vcov", ["HC0", "HC1", "HC2", "HC3", "newey_west"])
def test_sandwich_errors_reach_tests_and_intervals(name, vcov):
    with quietly():
        assert_close(fitted(name).coefficients(vcov=vcov)[NUMBERS], r(name, vcov), atol=0)


@over_the_grid
@pytest.mark.filterwarnings("ignore:The model has no intercept")
def test_tests_of_terms(name):
    fit = fitted(name)
    assert_close(rp.anova(fit, type=1)[TERM_TESTS], r(name, "type 1"), atol=0)
    assert_close(rp.anova(fit)[TERM_TESTS], r(name, "type 2"), atol=0)
    deletions = rp.drop1(fit)[["df", "deviance", "aic", "statistic", "p_value"]]
    assert_close(deletions, r(name, "drop1"), atol=0)
    assert_close(rp.drop1(fit, test="LR")["p_value"], r(name, "drop1 LR"), atol=0)


def test_the_likelihood_ratio_statistic_is_the_one_behind_rs_p_value():
    from scipy.stats import chi2

    table = rp.drop1(fitted("gaps"), test="LR")
    assert_close(chi2.sf(table["statistic"], table["df"]), r("gaps drop1 LR"), atol=0)


def test_summary_is_rs_own_text():
    assert fitted("simple").summary().replace("\t", " ").split("\n") == r("summary")


def test_type_3():
    with pytest.warns(rp.RWarning, match="contr.sum"):
        assert_close(rp.anova(fitted("unbalanced"), type=3)[TERM_TESTS], r("type 3"))
    assert_close(rp.anova(fitted("unbalanced"), type=3, repair=False)[TERM_TESTS], r("type 3 raw"))


def test_clusters_and_lags_follow_the_rows_used():
    fit = fitted("gaps")
    raw = {"cluster": "Day", "repair": False}
    assert_close(fit.coefficients(**raw)[NUMBERS], r("cluster"))
    assert_close(fit.coefficients(**raw, vcov="HC3")[NUMBERS], r("cluster HC3"))
    assert_close(fit.coefficients(vcov="newey_west", lag=2)[NUMBERS], r("lag"))


def test_unused_categories_are_not_clusters():
    frame = data("airquality")
    frame["Day"] = frame["Day"].astype("category").cat.add_categories([40, 41])
    with repairing("the 2 levels of `cluster` that no row has"):
        table = rp.lm(GRID["gaps"][0], frame).coefficients(cluster="Day")
    assert_close(table[NUMBERS], r("cluster by t"))


def test_robust_joint_tests():
    small, fit = fitted("simple"), fitted("interaction")
    test = ["statistic", "p_value"]
    assert_close(fit.glance(vcov="HC3")[test], r("robust omnibus"), atol=0)
    assert_close(rp.anova(small, fit, vcov="HC3")[test].tail(1), r("robust nested"), atol=0)
    assert_close(rp.anova(fit, small, vcov="HC3")[test].tail(1), r("robust nested"), atol=0)
    assert_close(rp.anova(fit, vcov="HC3")[["df", *test]], r("robust type 2"), atol=0)


def test_several_fits():
    small, fit = fitted("simple"), fitted("interaction")
    table = rp.anova(fit, small, fit.update(". ~ wt + hp"))
    assert table["model"].tolist() == ["mpg ~ wt", "mpg ~ wt + hp", "mpg ~ wt * hp + qsec"]
    assert_close(table[["df_residual", "deviance", "df", "statistic", "p_value"]], r("nested fits"))
    assert_close(rp.aic_table(small, fit)[["n_parameters", "aic", "bic"]], r("criteria"))


def test_standardized():
    fit = rp.lm("Ozone ~ log(Wind) * Temp + factor(Month)", data("airquality"))
    table = fit.coefficients(standardize=True)
    assert table["term"].tolist() == fit.coefficients()["term"].tolist()
    assert_close(table[NUMBERS], r("standardized"))


def test_standardizing_never_changes_the_model():
    fit = rp.lm("mpg ~ wt:hp", data("mtcars"))
    with pytest.warns(rp.RWarning, match="not centred"):
        assert_close(fit.coefficients(standardize=True)["estimate"].tail(1), r("scaled only"))


def test_rows_of_weight_zero_do_not_shrink_sandwich_errors():
    with pytest.warns(rp.RWarning, match="19 rows of weight zero"):
        table = rp.lm("mpg ~ wt", data("mtcars"), weights="am").coefficients(vcov="HC1")
    assert_close(table["std_error"], r("zero weights"))
    raw = rp.lm("mpg ~ wt", data("mtcars"), weights="am", repair=False)
    assert_close(raw.coefficients(vcov="HC1")["std_error"], r("zero weights raw"))


def test_prediction_limits_with_the_new_rows_weights():
    table = fitted("weights").predict(data("mtcars").head(6), interval="prediction", weights="qsec")
    assert_close(table[["estimate", "conf_low", "conf_high"]], r("new weights"))


def test_update_holds_the_rows_and_the_scaling():
    fit = rp.lm("Ozone ~ scale(Wind) + Solar.R", data("airquality"))
    with pytest.warns(rp.RWarning, match="keeps to 111 rows.* 116"):
        smaller = fit.update(". ~ . - Solar.R")
    assert_close(smaller.coefficients()[NUMBERS[:4]], r("held rows"))
    raw = rp.lm(fit.formula, data("airquality"), repair=False).update(". ~ . - Solar.R")
    assert raw.provenance.rows_used == 116


def test_the_split_is_rs_sample():
    train, test = rp.train_test_split(data("airquality"), 0.7, seed=7)
    assert (train.index + 1).tolist() == r("split").tolist()
    assert test.index.tolist() == sorted(set(range(153)) - set(train.index))
