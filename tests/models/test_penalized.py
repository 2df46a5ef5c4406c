"""Penalized fits, stability selection and multi-split inference against penalized.R."""

import pytest
from support import assert_close, data, needs_cran, oracle

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:Cross-validation does best")

GRID = {
    "lasso": ("mpg ~ wt + hp + factor(cyl) + qsec", "mtcars", {}),
    "ridge": ("Ozone ~ scale(Wind) + Temp + factor(Month)", "airquality", {"alpha": 0}),
    "weights": (
        "mpg ~ wt + hp + drat + disp",
        "mtcars",
        {"alpha": 0.5, "weights": "qsec", "unpenalized": ["drat"]},
    ),
    "binomial": ("type ~ .", "MASS::Pima.tr", {"family": "binomial"}),
    "poisson": (
        "Claims ~ District + Group + Age + offset(log(Holders))",
        "MASS::Insurance",
        {"family": "poisson"},
    ),
}
ERRORS = ["cv_error", "std_error"]
# The oracle reaches the unpenalized fit by coordinate descent, and we by Newton's method.
OTHER_ALGORITHM = 1e-5


def r(*key):
    return oracle("penalized")[" ".join(key)]


@pytest.mark.parametrize("name", GRID)
def test_glmnet(name):
    formula, dataset, arguments = GRID[name]
    fit = rp.glmnet(formula, data(dataset), **arguments)
    assert fit.coefficients()["term"].tolist() == r(name, "terms")
    assert_close(fit.cv_curve(), r(name, "curve"))
    assert_close(fit.folds().dropna(), r(name, "folds"))
    assert_close(fit.path()["estimate"], r(name, "path"))
    for rule in ("1se", "min"):
        assert_close(fit.coefficients(penalty=rule)["estimate"], r(name, rule))
        glance = fit.glance(penalty=rule)[["lambda", "r_squared"]]
        assert_close(glance, r(name, rule, "glance"), rtol=1e-8)
        used = fit.augment(penalty=rule).dropna()
        assert_close(used["fitted"], r(name, rule, "predict"))
        anew = fit.predict(data(dataset).loc[used.index], penalty=rule)
        assert_close(anew["estimate"], r(name, rule, "predict"))
    shrinkage = fit.shrinkage()
    assert_close(shrinkage["unpenalized"], r(name, "unpenalized"))
    assert_close(shrinkage["retained"], r(name, "1se") / r(name, "unpenalized"))
    assert_close(shrinkage.query("estimate != 0")["refit_estimate"], r(name, "refit"))
    assert_close(fit.cv_errors().loc[2, ERRORS], r(name, "free error"), OTHER_ALGORITHM)


@pytest.mark.parametrize("measure", ["deviance", "mse", "mae", "class"])
def test_each_measure_judges_the_unpenalized_fit_too(measure):
    formula, two = "Species ~ Sepal.Length + Sepal.Width", data("iris").iloc[50:]
    fit = rp.glmnet(formula, two, family="binomial", type_measure=measure, nfolds=4)
    assert_close(fit.cv_errors()[ERRORS], r("measure", measure), OTHER_ALGORITHM)


def test_multinomial():
    births = data("MASS::birthwt")
    formula = "race ~ age + lwt + smoke"
    fit = rp.glmnet(formula, births, family="multinomial", nfolds=5, penalty="min")
    table = fit.coefficients()
    assert table["response"].tolist() == [level for level in "123" for _ in range(4)]
    assert_close(table["estimate"], r("multinomial coefficients"))
    for predicted in (fit.predict(), fit.predict(births)):
        assert_close(predicted["estimate"], r("multinomial predict"))
    assert_close(fit.glance()["r_squared"], r("multinomial r_squared"), rtol=1e-8)
    assert_close(fit.cv_errors().loc[2, ERRORS], r("multinomial free error"), OTHER_ALGORITHM)


@pytest.mark.parametrize(("family", "outcome"), [("gaussian", "bwt"), ("binomial", "low")])
def test_group_lasso(family, outcome):
    births = data("MASS::birthwt")
    formula = f"{outcome} ~ lwt + factor(race) + smoke + poly(age, 2)"
    fit = rp.group_lasso(formula, births, family=family, unpenalized="smoke", nlambda=30)
    assert_close(fit.cv_curve()[["lambda", *ERRORS]], r("group", family, "curve"))
    assert_close(fit.glance()[["lambda_min", "lambda_1se"]], r("group", family, "lambdas"))
    link = fit.predict(births, penalty="min", scale="link")
    assert_close(link["estimate"], r("group", family, "link"))


def test_group_lasso_with_the_defaults_of_cv_gglasso():
    options = {"standardize": False, "nfolds": 5, "type_measure": "class", "nlambda": 30}
    formula = "low ~ factor(race) + smoke + poly(age, 2)"
    fit = rp.group_lasso(formula, data("MASS::birthwt"), family="binomial", **options)
    assert_close(fit.cv_curve()[["lambda", *ERRORS]], r("group defaults"))


@pytest.mark.parametrize("jobs", [None, 2])
def test_stability(jobs):
    fit = rp.glmnet("mpg ~ .", data("mtcars"))
    found = rp.stability_selection(fit, subsamples=20, seed=7, jobs=jobs)
    assert_close(found.frequencies()["frequency"], r("stability"))
    assert_close(found.pairs()["frequency"], r("pairs"))
    bound, q = found.bound(threshold=0.9).iloc[0], r("pairs").sum()
    assert bound["false_selections"] == pytest.approx(q**2 / (0.8 * 10))
    assert bound["n_stable"] == (r("pairs") >= 0.9).sum()


def test_multi_split():
    needs_cran("hdi")
    table = rp.multi_split("Fertility ~ .", data("swiss"), splits=10).coefficients()
    assert_close(table[["p_value", "frequency"]], r("split gaussian"), atol=0)
    options = {"family": "binomial", "splits": 6, "nfolds": 3, "fraction": 0.4, "alpha": 0.8}
    table = rp.multi_split("type ~ .", data("MASS::Pima.te"), **options).coefficients()
    assert_close(table[["p_value", "frequency"]], r("split binomial"), atol=0)


@pytest.mark.parametrize("repair", [True, False])
def test_multi_split_goes_on_where_hdi_stops(repair):
    needs_cran("hdi")
    swiss = data("swiss").assign(marked=[0] * 44 + [1] * 3)
    swiss["Fertility"] -= 60 * swiss["marked"]
    with pytest.warns(rp.RWarning, match="splits count as p = 1"):
        table = rp.multi_split("Fertility ~ .", swiss, splits=10, repair=repair).coefficients()
    assert r("split stops") == [1]
    assert_close(table["p_value"], r("split aliased"), atol=0)
    assert table["p_value"].min() < 0.5
