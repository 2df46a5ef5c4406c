"""The scikit-learn estimators, against scikit-learn's own unpenalized ones."""

import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from sklearn.utils.validation import check_is_fitted
from support import assert_close, data

import rparity as rp
from rparity.sklearn import Classifier, Regressor

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
LOGIT = rp.Model(rp.glm, "y ~ .", family="binomial", repair=False)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("estimator", "cannot_apply"),
    [
        (Regressor(rp.Model(rp.lm, "y ~ .", repair=False)), []),
        (Classifier(LOGIT), []),
        # It fits 30 columns to 15 rows, so that no new row is estimable, and `multinom` refuses.
        (Classifier(), ["check_sample_weight_equivalence_on_dense_data"]),
    ],
    ids=repr,
)
def test_scikit_learn_s_checks(estimator, cannot_apply):
    results = check_estimator(estimator, on_fail=None)
    assert len(results) > 50
    assert [each["check_name"] for each in results if each["status"] == "failed"] == cannot_apply


def test_a_pipeline_in_cross_validation_with_weights():
    cars = data("mtcars")
    rows, y, weights = cars[["wt", "hp"]], cars["mpg"], {"sample_weight": cars["qsec"]}
    ours = cross_val_score(Regressor(), rows, y, params=weights)
    assert_close(ours, cross_val_score(LinearRegression(), rows, y, params=weights), 1e-8)
    scaled = make_pipeline(StandardScaler(), Regressor(rp.Model(rp.lm, "y ~ x0 + x1")))
    assert_close(scaled.fit(rows, y).predict(rows), LinearRegression().fit(rows, y).predict(rows))


@pytest.mark.parametrize("labels", [["no", "yes"], [2, 1], ["нет", "да"], [False, True]])
def test_probabilities_are_in_the_order_of_the_classes(labels):
    women = data("MASS::Pima.tr")
    rows, y = women[["glu", "bmi"]], np.array(labels)[women["type"].cat.codes]
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10).fit(rows, y)
    for model in (None, rp.Model(rp.glm, "y ~ .", family="binomial", event=labels[0])):
        assert_close(
            Classifier(model).fit(rows, y).predict_proba(rows), theirs.predict_proba(rows), 1e-5
        )


def test_an_ordinal_model_keeps_its_order():
    homes = data("MASS::housing")
    estimator = Classifier(rp.Model(rp.polr, "y ~ Infl")).fit(
        homes[["Infl"]], homes["Sat"], homes["Freq"]
    )
    direct = rp.polr("Sat ~ Infl", homes, weights="Freq").predict(homes.head(1))
    assert list(estimator.classes_) == ["High", "Low", "Medium"]
    assert_close(estimator.predict_proba(homes[["Infl"]].head(1))[0, [1, 2, 0]], direct["estimate"])
    with pytest.raises(rp.DataError, match="no stated order"):
        estimator.fit(homes[["Infl"]], homes["Sat"].astype(str))


def test_a_grid_search_over_formulas_in_two_processes():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"x": rng.normal(size=90), "g": rng.choice(["a", "b"], 90)})
    y = rows["x"] ** 2 + rng.normal(0, 0.2, 90)
    grid = {"model__formula": ["y ~ x + g", "y ~ poly(x, 2) + g"]}
    given = rp.Model(rp.lm, "y ~ 1")
    search = GridSearchCV(Regressor(given), grid, cv=3, n_jobs=2).fit(rows, y)
    assert search.best_estimator_.fit_.formula == "y ~ poly(x, 2) + g"
    assert given.formula == "y ~ 1"


def test_a_row_that_is_not_estimable_is_refused_with_its_cause():
    looms = data("warpbreaks")
    seen = looms.query("wool == 'A' or tension != 'H'")
    estimator = Regressor(rp.Model(rp.lm, "y ~ wool * tension"))
    estimator.fit(seen[["wool", "tension"]], seen["breaks"])
    with pytest.raises(rp.DataError, match="not estimable"):
        estimator.predict(looms[["wool", "tension"]])


def test_what_would_mislead_is_refused():
    air = data("airquality")
    with pytest.raises(rp.DataError, match="NaN"):
        Regressor().fit(air[["Ozone"]], air["Temp"])
    with pytest.raises(rp.FormulaError, match="`y` alone"):
        Regressor(rp.Model(rp.lm, "log(y) ~ .")).fit(air[["Wind"]], air["Temp"])
    with pytest.raises(rp.InputError, match="model of classes"):
        Classifier(rp.Model(rp.glm, "y ~ .")).fit(air[["Wind"]], air["Temp"] > 80)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([100000, 200000, 300000]),
        np.array([3e5, 1e5, 2.0]),
        pd.Categorical([100000, 200000, 300000]),
        pd.Categorical([False, True, True]),
        pd.Categorical([True, False, False], [True, False]),
        np.array([100000, 200000, 200000]),
    ],
    ids=str,
)
def test_each_class_gets_its_probability_however_r_spells_it(labels):
    cars = data("mtcars")
    rows, y = cars[["qsec"]], pd.Series(labels[cars["gear"].astype(int).to_numpy() - 3])
    theirs = LogisticRegression(C=np.inf, solver="newton-cholesky", tol=1e-10)
    theirs.fit(rows, np.asarray(y))
    for model in (None, rp.Model(rp.multinom, "y ~ .")):
        ours = Classifier(model).fit(rows, y)
        # multinom stops within 0.01 standard errors of the maximum.
        assert_close(ours.predict_proba(rows), theirs.predict_proba(rows), 1e-2)
        assert ours.classes_.dtype == theirs.classes_.dtype


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_a_formula_in_place_of_a_model_is_named(kind):
    cars = data("mtcars")
    with pytest.raises(rp.InputError, match=r"must be a Model, as in .*rp\.Model"):
        kind("y ~ wt").fit(cars[["wt"]], cars["am"])


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_an_estimator_whose_fit_failed_is_not_fitted(kind):
    cars = data("mtcars")
    for estimator in (kind(), kind().fit(cars[["wt"]], cars["am"])):
        with pytest.raises(rp.DataError):
            estimator.fit(cars[["hp"]], 0 * cars["am"])
        with pytest.raises(NotFittedError):
            check_is_fitted(estimator)
        with pytest.raises(NotFittedError):
            estimator.predict(cars[["hp"]])


@pytest.mark.parametrize("kind", [Regressor, Classifier])
def test_a_fit_to_an_array_takes_a_frame_by_position(kind):
    cars = data("mtcars")
    rows = cars[["qsec", "drat"]]
    estimator = kind().fit(rows.to_numpy(), cars["vs"])
    with pytest.warns(UserWarning, match="fitted without feature names"):
        assert np.array_equal(estimator.predict(rows), estimator.predict(rows.to_numpy()))
