"""Traps and bad input of the penalized fits, and of the analyses of their selections."""

import pickle
from contextlib import nullcontext

import numpy as np
import pandas as pd
import pytest
import yaml
from support import assert_close, cell, data, needs_cran, printed, quietly, repairing

import rparity as rp
from rparity.requests import run_request
from rparity.runtime import jobs as r_jobs

pytestmark = pytest.mark.filterwarnings("ignore:.*Cross-validation does best")

BOTH = pytest.mark.parametrize("model", [rp.glmnet, rp.group_lasso], ids=lambda f: f.__name__)


def sparse(n=80, p=4):
    """Only x0 and x1 matter."""
    random = np.random.default_rng(3)
    frame = pd.DataFrame(random.normal(size=(n, p))).add_prefix("x")
    return frame.assign(y=3 * frame["x0"] - 2 * frame["x1"] + random.normal(size=n))


def test_factors_are_expanded_and_a_given_lambda_is_fitted_exactly():
    table = rp.glmnet("breaks ~ wool + tension", data("warpbreaks")).coefficients(penalty=0.1)
    assert cell(table, "tensionM") == printed("-9.5753")
    assert cell(table, "tensionH") == printed("-14.29774")


def test_predictions_go_by_column_name():
    cars = data("mtcars")
    fit = rp.glmnet("mpg ~ wt + hp", cars, penalty=0.5)
    assert fit.predict(cars[["hp", "wt"]])["estimate"].iloc[0] == printed("23.22159")
    assert cell(fit.coefficients(), "wt") == printed("-3.565131")
    with pytest.raises(rp.DataError, match="hp"):
        fit.predict(cars[["wt"]])


@pytest.mark.parametrize(("seed", "best"), [(1, "0.665"), (2, "0.730"), (3, "0.606")])
def test_the_seed_and_the_lambda_are_recorded(seed, best):
    fit = rp.glmnet("mpg ~ .", data("mtcars"), seed=seed)
    glance = fit.glance().iloc[0]
    assert glance["lambda_min"] == printed(best)
    assert glance["lambda"] == glance["lambda_1se"] > glance["lambda_min"]
    assert fit.provenance.seed == seed
    assert f"lambda = {glance['lambda']:.5g} (lambda.1se" in repr(fit)


@BOTH
def test_a_lambda_beyond_the_path_is_not_taken_for_its_end(model):
    fit = model("y ~ .", sparse(), lambda_min_ratio=0.3)
    least_squares = rp.lm("y ~ .", sparse()).coefficients()["estimate"]
    with repairing("not on the path"):
        assert_close(fit.coefficients(penalty=0)["estimate"], least_squares, rtol=0, atol=1e-3)
    assert any("best at the smallest lambda" in warning for warning in fit.warnings)


def test_a_path_that_explains_nothing_says_so():
    unrelated = sparse()
    unrelated["x0"] = rp.lm("x0 ~ x2 + x3", unrelated).augment()["residual"] + unrelated["x2"] / 50
    fit = rp.glmnet("x0 ~ x2 + x3", unrelated)
    assert any("no penalized term improves" in warning for warning in fit.warnings)
    assert fit.shrinkage()["refit_estimate"].tolist() == pytest.approx(
        [unrelated["x0"].mean(), 0, 0]
    )


@BOTH
def test_status_and_entry(model):
    fit = model("y ~ .", sparse(p=5), unpenalized="x2", penalty=1)
    table = fit.coefficients().set_index("term")
    assert table["status"].tolist() == [
        *("unpenalized", "selected", "selected", "unpenalized", "dropped", "dropped")
    ]
    assert table["entry_lambda"]["x2"] == np.inf > table["entry_lambda"]["x0"] > 1
    assert cell(fit.coefficients(penalty=100), "x2") != 0
    assert fit.glance()["n_selected"].item() == 2
    assert "x2" not in fit.update(". ~ . - x2").coefficients()["term"].tolist()


def test_a_factor_enters_the_group_lasso_whole():
    fit = rp.group_lasso("bwt ~ lwt + factor(race) + factor(ftv)", data("MASS::birthwt"))
    path = fit.path().query("term.str.contains('ftv')")
    assert set((path["estimate"] != 0).groupby(path["lambda"]).sum()) == {0, 5}
    frequencies = rp.stability_selection(fit, subsamples=3, penalty="min").frequencies()
    assert frequencies["term"].tolist() == ["lwt", "factor(race)", "factor(ftv)"]


@pytest.mark.parametrize("unit", [1, 1e-6, 1e9])
def test_groups_of_one_give_the_lasso_in_any_units(unit):
    frame = sparse().assign(x0=lambda f: 1e4 * f["x0"] + 2000, y=lambda f: unit * f["y"])
    with quietly():
        fits = [model("y ~ .", frame, penalty=0.3 * unit) for model in (rp.group_lasso, rp.glmnet)]
        assert_close(*(fit.coefficients()["estimate"] for fit in fits), 2e-3, 0)
        assert_close(*(fit.glance()["r_squared"] for fit in fits), 1e-3)
    assert any("stopping rule" in text for text in fits[0].warnings) == (unit < 1)


@BOTH
def test_folds_come_back_and_are_accepted(model):
    frame = sparse()
    frame.loc[4, "x1"] = np.nan
    fit = model("y ~ .", frame, nfolds=4, seed=9)
    assert fit.glance()[["n_obs", "n_dropped", "n_folds"]].values.tolist() == [[79, 1, 4]]
    again = model("y ~ .", frame.join(fit.folds()), foldid="fold")
    pd.testing.assert_frame_equal(again.cv_curve(), fit.cv_curve(), check_exact=True)
    with pytest.raises(rp.InputError, match="leave out `nfolds`"):
        model("y ~ .", frame.join(fit.folds()), foldid="fold", nfolds=4)


def test_stratified_folds_share_each_class_evenly():
    pima = data("MASS::Pima.tr")
    folds = rp.glmnet("type ~ .", pima, family="binomial", stratify=True).folds()["fold"]
    counts = pd.crosstab(folds, pima["type"])
    assert (counts.max() - counts.min()).max() <= 1
    assert set(counts.sum(axis=1)) == {20}


def test_the_group_lasso_is_the_same_on_two_workers():
    one, two = (rp.group_lasso("y ~ .", sparse(), jobs=jobs).cv_curve() for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


@BOTH
def test_a_binomial_fit_is_a_classifier(model):
    train, test = data("MASS::Pima.tr"), data("MASS::Pima.te")
    fit = model("type ~ .", train, family="binomial", nlambda=20, event="No")
    for rows, curve in ((train, rp.roc(fit)), (test, rp.roc(fit, test))):
        score = fit.predict(rows)["estimate"].to_numpy()
        is_event = (rows["type"] == "No").to_numpy()
        ordered = (score[is_event][:, None] > score[~is_event]).mean()
        assert curve.auc()["estimate"].item() == pytest.approx(ordered)
        assert ordered > 0.8
    ratios = fit.coefficients(exponentiate=True)["estimate"]
    assert_close(ratios, np.exp(fit.coefficients()["estimate"]))


def test_more_columns_than_rows():
    frame = sparse(200, 5_000)
    fit = pickle.loads(pickle.dumps(rp.glmnet("y ~ .", frame, nfolds=3, nlambda=20)))
    table = fit.coefficients()
    assert len(table) == 5_001
    assert table.loc[table["estimate"].abs() > 0.5, "term"].tolist() == ["x0", "x1"]
    assert_close(fit.predict(frame.iloc[:3, ::-1])["estimate"], fit.augment()["fitted"][:3])
    for method in (fit.shrinkage, fit.cv_errors):
        assert "Note: There is no unpenalized fit" in repr(method())
    assert len(fit.path()) == 5_001 * len(fit.cv_curve())
    assert "Lambda" in fit.summary()
    assert "x4999" in repr(fit)
    assert fit.update(". ~ x1 + x4999").coefficients()["term"].iloc[-1] == "x4999"
    stability = rp.stability_selection(fit, subsamples=5)
    assert stability.pairs().query("stable")["term"].tolist() == ["x0", "x1"]
    assert stability.bound()["false_selections"].item() < 1


@BOTH
@pytest.mark.parametrize(
    ("formula", "arguments", "error", "cause"),
    [
        ("y ~ x0", {}, rp.FormulaError, "at least two predictor columns.*'x0'"),
        ("y ~ 0 + x0 + x1", {}, rp.FormulaError, "always has an intercept"),
        ("I(0 * y) ~ x0 + x1", {}, rp.DataError, "constant"),
        ("y ~ I(0 * x0) + I(0 * x1)", {}, rp.DataError, "Every predictor is constant"),
        ("y ~ x0 + I(1 / (0 * x1))", {}, rp.DataError, "infinite"),
        ("y ~ x0 + I(x1 + NA)", {}, rp.DataError, "No row is complete"),
        ("y > 99 ~ .", {"family": "binomial"}, rp.DataError, "1 value"),
        ("y > 6 ~ .", {"family": "binomial"}, rp.DataError, "'TRUE' has . rows, fewer than the 10"),
        ("I((y > 0) / 2) ~ .", {"family": "binomial"}, rp.DataError, "proportions"),
        ("y ~ .", {"nfolds": 81}, rp.DataError, "80 complete rows for 81 folds"),
        ("y ~ .", {"nfolds": 2}, rp.InputError, "nfolds"),
        ("y ~ .", {"penalty": -1}, rp.InputError, "penalty"),
        ("y ~ .", {"unpenalized": ["x9"]}, rp.InputError, "'x9'"),
        ("y ~ x0 + x1", {"unpenalized": ["x0", "x1"]}, rp.InputError, "every term"),
        ("y ~ .", {"stratify": True}, rp.InputError, "classes"),
        ("y ~ .", {"type_measure": "class"}, rp.InputError, "type_measure"),
        ("y ~ .", {"event": 1}, rp.InputError, "event"),
    ],
)
def test_bad_input_names_its_cause(model, formula, arguments, error, cause):
    with pytest.raises(error, match=cause):
        model(formula, sparse(), **arguments)


def test_what_a_family_or_a_package_cannot_take():
    with pytest.raises(rp.DataError, match="cannot be negative"):
        rp.glmnet("y ~ .", sparse(), family="poisson")
    with pytest.raises(rp.FormulaError, match="no offset"):
        rp.group_lasso("y ~ x0 + x1 + offset(x2)", sparse())
    with pytest.raises(rp.DataError, match="constant predictors 'x3'"):
        rp.group_lasso("y ~ .", sparse().assign(x3=1))
    with pytest.warns(rp.RWarning, match="Constant.*'x3'"):
        rp.glmnet("y ~ .", sparse().assign(x3=1))
    with pytest.raises(rp.DataError, match="Without fold"):
        rp.glmnet("y ~ .", sparse().assign(y=[1] + [0] * 79))
    with pytest.raises(rp.InputError, match="Ridge"):
        rp.stability_selection(rp.glmnet("y ~ .", sparse(), alpha=0))


def test_an_unpenalized_fit_that_runs_off_is_flagged():
    fit = rp.glmnet("x0 > 0 ~ x1 + I(x0 + 0)", sparse(), family="binomial", nlambda=10)
    with pytest.warns(rp.RWarning, match="no finite estimates"):
        fit.shrinkage()


def test_the_bound_is_withheld_where_chance_can_pass_the_threshold():
    stability = rp.stability_selection(rp.glmnet("y ~ .", sparse(), penalty=0.05), subsamples=10)
    with pytest.warns(rp.RWarning, match="smallest usable threshold"):
        bound = stability.bound(threshold=0.6).iloc[0]
    assert np.isnan(bound["false_selections"])
    assert bound["min_threshold"] == bound["mean_selected"] / 4 > 0.6
    with pytest.raises(rp.InputError, match="threshold"):
        stability.bound(threshold=0.5)


def test_halves_that_cannot_be_fitted_are_counted():
    with quietly():
        fit = rp.glmnet("y > 6 ~ .", sparse(), family="binomial", nfolds=3, stratify=True)
    with pytest.warns(rp.RWarning, match="of 20 pairs of halves were left out"):
        stability = rp.stability_selection(fit, subsamples=20)
    assert stability.frequencies()["frequency"].between(0, 1).all()


def test_a_split_with_aliased_columns_counts_as_one_and_names_them():
    needs_cran("hdi")
    frame = sparse().assign(rare=lambda f: f.index < 2, y=lambda f: f["y"] + 30 * (f.index < 2))
    attached = list(r_jobs.run(None, "search()").value)
    with pytest.warns(rp.RWarning, match="splits count as p = 1.*aliased.*'rareTRUE'"):
        found = rp.multi_split("y ~ .", frame, splits=12, nfolds=3, unpenalized="x2")
    table = found.coefficients().set_index("term")
    assert table["p_value"]["x3"] == 1
    assert table["frequency"]["x2"] == 1
    assert list(r_jobs.run(found._script, "search()").value) == attached


def test_the_refit_beside_the_p_values_has_only_the_selected_columns():
    needs_cran("hdi")
    table = rp.multi_split("y ~ .", sparse(), splits=4, nfolds=3).coefficients()
    slopes = rp.lm("y ~ x0 + x1", sparse()).coefficients()["estimate"][1:]
    assert table["selected"].tolist() == [True, True, False, False]
    assert_close(table["refit_estimate"], [*slopes, 0, 0])
    with pytest.raises(rp.DataError, match="7 to select on"):
        rp.multi_split("y ~ .", sparse(14))


def test_long_work_reports_its_progress(monkeypatch):
    needs_cran("hdi")
    seen = {}

    def bar(_):
        return nullcontext(lambda label, _, total: seen.update({label: total}))

    monkeypatch.setattr(r_jobs, "counting", bar)
    rp.group_lasso("y ~ .", sparse(61), nfolds=4)
    assert seen == {"Cross-validation": 4}
    rp.stability_selection(rp.glmnet("y ~ .", sparse(61), nfolds=5), subsamples=3)
    assert seen == {"Cross-validation": 6, "Half-samples": 3}
    rp.multi_split("y ~ .", sparse(61), splits=2, nfolds=3)
    assert seen["Splits"] == 2


@BOTH
def test_any_column_names(model):
    names = {"x0": "вкус еды", "x1": "design", "x2": "given", "x3": "fit", "y": "dat"}
    frame = sparse().assign(foldid=np.arange(80) % 4)
    odd = model("dat ~ .", frame.rename(columns=names), unpenalized="вкус еды", foldid="foldid")
    plain = model("y ~ .", frame, unpenalized="x0", foldid="foldid")
    assert odd.coefficients()["term"][1] == "`вкус еды`"
    assert_close(odd.predict(frame.rename(columns=names)), plain.predict())


def test_a_request(tmp_path):
    sparse().to_csv(tmp_path / "d.csv", index=False)
    steps = {
        "net": {"call": "glmnet", "formula": "y ~ .", "alpha": 0.5, "unpenalized": ["x2"]},
        "given": {"call": "coefficients", "of": "net", "penalty": 0.4},
        "rule": {"call": "coefficients", "of": "net", "penalty": "1se"},
        "halves": {"call": "stability_selection", "of": "net", "subsamples": 4},
        "pairs": {"call": "pairs", "of": "halves", "threshold": 0.9},
    }
    document = {"version": 1, "data": {"path": "d.csv"}, "steps": steps}
    (tmp_path / "request.yaml").write_text(yaml.safe_dump(document, sort_keys=False))
    with repairing("not on the path"):
        tables = run_request(tmp_path / "request.yaml").tables
        fit = rp.glmnet("y ~ .", sparse(), alpha=0.5, unpenalized=["x2"])
        pd.testing.assert_frame_equal(tables["given"], fit.coefficients(penalty=0.4))
    pd.testing.assert_frame_equal(tables["rule"], fit.coefficients())
    assert tables["pairs"]["term"].tolist() == ["x0", "x1", "x3"]


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("model", [rp.glmnet, rp.group_lasso], ids=lambda f: f.__name__)
def test_unpenalized_columns_may_be_a_year_and_its_square(model, standardize):
    frame = sparse(p=5).assign(year=lambda f: 2000 + np.arange(len(f)) % 20)
    frame["y"] += (frame["year"] - 2010) ** 2 / 50

    def fitted(*trend):
        formula = f"y ~ {' + '.join(trend)} + x0 + x1 + x2"
        return model(formula, frame, unpenalized=trend, standardize=standardize, penalty=0.3)

    with quietly():
        far, centred = fitted("year", "I(year^2)"), fitted("I(year - 2010)", "I((year - 2010)^2)")
    assert any("nearly collinear" in warning for warning in far.warnings)
    assert_close(far.predict(frame)["estimate"], centred.augment()["fitted"], atol=0.01)
    square_on = [fit.coefficients()["estimate"][2:] for fit in (far, centred)]
    assert_close(*square_on, rtol=2e-3)


def test_held_out_scores_do_not_depend_on_the_origin_of_an_unpenalized_quadratic():
    def scores(origin):
        births = data("MASS::birthwt").assign(age=lambda frame: frame["age"] + origin)
        options = {"family": "binomial", "unpenalized": ["age", "I(age^2)"], "nlambda": 10}
        with quietly():
            fit = rp.glmnet("low ~ age + I(age^2) + lwt + smoke", births, nfolds=3, **options)
            return rp.cv_auc(fit, nfolds=3, repeats=1).draws()["score"]

    # Each is as precise as glmnet's stopping rule.
    assert_close(scores(2000), scores(-23), rtol=1e-3)


def test_a_binomial_offset_far_from_zero_moves_only_the_intercept():
    """R's own call never returns."""
    rows = data("MASS::birthwt").assign(near=lambda rows: rows["age"] / 20 - 1)
    with rp.time_limit(60):
        near, far = (
            rp.glmnet(f"low ~ lwt + smoke + ht + offset({each})", rows, family="binomial")
            for each in ("near", "near + 6")
        )
        assert "cv.glmnet" in far.r_code()
    shifted, usual = (fit.coefficients(penalty="min")["estimate"] for fit in (far, near))
    assert_close(shifted.add([6, 0, 0, 0]), usual, 1e-6)
