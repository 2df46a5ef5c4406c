"""The traps of structural equation models, and the tables that the generated suites lack."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, printed, quietly, repairing, warning

import rparity as rp

ABILITIES = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"
MEDIATED = "visual =~ x1 + x2 + x3; x4 ~ a*visual; x5 ~ b*x4 + visual; ab := a*b"
ITEMS = [f"x{at}" for at in range(1, 10)]


@pytest.fixture
def pupils():
    return data("lavaan::HolzingerSwineford1939")


def measures(fit, **options):
    return fit.fit_measures(**options).set_index("measure")["estimate"]


@pytest.mark.parametrize(
    ("columns", "unit"), [(ITEMS, 100), (ITEMS, 500), (ITEMS, 1e-3), (["x4"], 1e3)]
)
def test_units_do_not_decide_the_answer(columns, unit, pupils):
    with repairing("standardized columns"):
        fit = rp.cfa(ABILITIES, pupils.assign(**pupils[columns] * unit))
    assert measures(fit)["chisq"] == printed("85.306")
    assert cell(fit.coefficients(), "visual=~x2") == printed("0.5535")
    assert fit.glance()["aic"].item() - 2 * 301 * len(columns) * np.log(unit) == printed("7517.490")
    assert "85.306" in fit.summary()


def test_without_repair_the_units_give_rs_wrong_answer_with_a_caution(pupils):
    with warning("R's raw answer, which stopped short"):
        fit = rp.cfa(ABILITIES, pupils.assign(**pupils[ITEMS] * 500), repair=False)
    assert measures(fit)["chisq"] == printed("918.85")
    assert "known to be off" in rp.apa(fit)


def test_bounds_and_nonlinear_constraints_keep_their_meaning_in_other_units(pupils):
    model = "f =~ x1 + a*x2 + b*x3; x4 ~ c*f + upper({0}/2)*x5; a*b == 0.5; c > a*{0}"
    with quietly():
        usual = rp.sem(model.format(1), pupils).coefficients()
        other = rp.sem(model.format(1e4), pupils.assign(x4=pupils["x4"] * 1e4)).coefficients()
    assert usual["estimate"][[1, 2]].prod() == pytest.approx(0.5, rel=1e-4)
    assert_close(other["estimate"][:5] / [1, 1, 1, 1e4, 1e4], usual["estimate"][:5], rtol=1e-3)


def test_a_repaired_likelihood_is_conditional_on_the_predictors():
    states = data("state.x77").astype(float)
    with quietly():
        fit = rp.sem("Income ~ Area + Population + Illiteracy", states)
    found = [*fit.coefficients()["estimate"][:3], fit.glance()["log_lik"].item()]
    assert_close(found, oracle("sem")["states"], rtol=1e-6)


def test_a_star_is_no_interaction(pupils):
    with pytest.raises(rp.FormulaError, match="'x2' stands before `\\*`.*x2:x3"):
        rp.sem("x1 ~ x2 + x3 + x2*x3", pupils)
    with warning("'x2' stands before"):
        rp.sem("x1 ~ x2*x3", pupils)
    assert cell(rp.sem("x1 ~ x2 + x3 + x2:x3", pupils).coefficients(), "x1~x2:x3") == printed(
        "-0.1142"
    )


def test_a_shared_label_is_pointed_out(pupils):
    with warning("'a' holds 'x1 ~ x2', 'x1 ~ x3' equal"):
        rp.sem("x1 ~ a*x2 + a*x3", pupils)
    with warning("With one label, 'x1 ~ x2' is held equal in all groups"):
        rp.sem("x1 ~ a*x2", pupils, group="school")
    assert rp.sem("x1 ~ c(a, a)*x2", pupils, group="school").warnings == ()


def test_predictors_that_are_held_uncorrelated_are_named(pupils):
    model = "x4 ~ x1 + x5 + x6; x5 + x6 ~ x1"
    with warning("no covariance .* 'x5 ~~ x6'"):
        assert measures(rp.sem(model, pupils))["chisq"] == printed("193.7")
    indirect = rp.sem(f"{model}; x5 ~~ x6", pupils).effects().query("effect == 'indirect'")
    assert indirect[["estimate", "std_error"]].iloc[0].tolist() == [
        printed("0.2522"),
        printed("0.0420"),
    ]
    assert rp.sem(f"{model}; x5 ~~ 0*x6", pupils).warnings == ()
    assert rp.sem(f"{model}; x6 ~ x5", pupils).warnings == ()
    with warning("'f ~~ ageyr'"):
        rp.sem("f =~ x1 + x2 + x3; x4 ~ f + ageyr", pupils)
    with warning("'x1 ~~ x1:x3'"):
        rp.sem("x1 ~ x2; x4 ~ x1 + x3 + x1:x3", pupils)


def test_full_information_keeps_rows_with_a_missing_predictor():
    days, model = data("airquality"), "Temp ~ Ozone + Solar.R"
    with repairing("42 of 153 rows, for missing values of 'Ozone', 'Solar.R'"):
        fit = rp.sem(model, days, missing="fiml")
    assert (fit.provenance.rows_used, fit.coefficients()["estimate"][0]) == (
        153,
        printed("0.19555"),
    )
    for options in ({}, {"missing": "fiml", "fixed_x": True}, {"missing": "fiml", "repair": False}):
        with warning("drops 42 of 153 rows, for missing values of 'Ozone'"):
            fit = rp.sem(model, days, **options)
        assert (fit.glance()["n_obs"][0], fit.coefficients()["estimate"][0]) == (
            111,
            printed("0.19429"),
        )
    assert rp.sem(model, days, missing="listwise").warnings == ()


def test_groups_are_in_the_order_of_their_levels(pupils):
    options = {"group": "school", "group_equal": ["loadings", "intercepts"]}
    turned = pupils.assign(
        school=pupils["school"].cat.reorder_categories(["Pasteur", "Grant-White"])
    )
    for rows, mean in ((pupils, "-0.576"), (pupils[::-1], "-0.576"), (turned, "0.576")):
        table = rp.cfa(ABILITIES, rows, **options).coefficients().query("term == 'textual~1'")
        assert table["estimate"].tolist() == [0, printed(mean)]


def test_a_robust_estimator_has_its_own_test_and_indices(pupils):
    robust = rp.cfa(ABILITIES, pupils, estimator="MLR")
    assert (
        robust.glance()["statistic"].item() == measures(robust)["chisq.scaled"] == printed("87.132")
    )
    assert not {"chisq", "pvalue", "cfi", "rmsea"} & {*measures(robust).index}
    assert measures(robust, unscaled=True)["chisq"] == printed("85.306")
    graded = pupils[ITEMS].apply(pd.cut, bins=3, labels=False)
    glance = rp.cfa(ABILITIES, graded, ordered=True).glance().iloc[0]
    assert [glance["statistic"], glance["robust_cfi"]] == [printed("63.6"), printed("0.929")]
    assert 0 < glance["p_value"] < 0.001


def test_equivalent_models_of_ordered_groups_have_equal_indices(pupils):
    graded = pupils.assign(**pupils[ITEMS].apply(pd.cut, bins=3, labels=False))
    fit = rp.cfa(ABILITIES, graded, ordered=True, group="school")
    with quietly():
        changes = fit.invariance().set_index("model").loc["thresholds"]
    assert abs(changes[["df", "delta_scaled_cfi", "delta_scaled_rmsea"]]).max() < 1e-4
    with warning("robust indices differ between models that are equivalent"):
        fit.fit_measures()


def test_types_do_not_choose_the_model_silently(pupils):
    graded = pupils.assign(x1=pd.cut(pupils["x1"], 3, labels=["low", "mid", "high"]))
    with warning("type of 'x1' is ordered.*WLSMV"):
        rp.sem("x1 ~ x2", graded)
    with pytest.raises(rp.InputError, match="for continuous variables, and 'x1' are ordered"):
        rp.sem("x1 ~ x2", graded, estimator="ML")
    with pytest.raises(rp.DataError, match="'x1' holds categories"):
        rp.sem("x1 ~ x2", graded.astype({"x1": str}))
    with pytest.raises(rp.DataError, match="'x1' has the labels .* in no stated order"):
        rp.sem("x1 ~ x2", graded.astype({"x1": str}), ordered="x1")
    with warning("treats 'sex' as continuous"):
        rp.sem("sex ~ x2", pupils)


@pytest.mark.parametrize("kind", [str, "category", pd.CategoricalDtype(ordered=True)])
def test_a_categorical_predictor_becomes_dummy_variables(kind):
    plants = data("PlantGrowth").astype({"group": str}).astype({"group": kind})
    with quietly():
        fit = rp.sem("weight ~ group", plants)
    assert fit.coefficients()["rhs"][:2].tolist() == ["grouptrt1", "grouptrt2"]
    assert_close(fit.coefficients()["estimate"][:2], oracle("sem")["dummies"], rtol=1e-6)
    assert "Reference levels: group = ctrl" in repr(fit)
    with pytest.raises(rp.FormulaError, match="stands for 2 dummy variables"):
        rp.sem("weight ~ a*group", plants)
    with quietly():
        named = rp.sem("weight ~ a*grouptrt1 + b*grouptrt2; gap := b - a", plants).coefficients()
    assert_close(named["estimate"].iloc[-1], np.diff(oracle("sem")["dummies"]), rtol=1e-6)
    with pytest.raises(rp.FormulaError, match="'groupctrl' is the reference level"):
        rp.sem("weight ~ groupctrl", plants)


@pytest.mark.parametrize(
    ("model", "options", "rows", "cause"),
    [
        ("f =~ x1 + x2", {}, 301, "not identified.*'f=~x2'.* -1 degrees"),
        ("f =~ NA*x1 + x2 + x3 + x4", {}, 301, "not identified.*'f~~f'"),
        ("f =~ x1 + x2 + x3; g =~ x4 + x5; h =~ f + g", {"estimator": "MLR"}, 301, "'h=~g'"),
        ("f =~ x1 + x4 + x5; f ~~ x9", {}, 20, "did not converge.*'f=~x4'"),
    ],
)
def test_a_failure_is_never_written_up(model, options, rows, cause, pupils):
    with warning(cause):
        fit = rp.sem(model, pupils[:rows], **options)
    assert rp.apa(fit).endswith("Its estimates and tests are therefore not reported.")
    with quietly():
        assert "*" not in "".join(rp.model_table(fit).to_frame().iloc[:, 1])
    assert "Path diagram" not in rp.report(fit).html
    for refused in (fit.fit_measures, fit.modification_indices, fit.factor_scores, fit.reliability):
        with pytest.raises(rp.DataError, match="no such table"):
            refused()
    with pytest.raises(rp.InputError, match="no estimates to draw"):
        rp.plot_sem(fit)
    with quietly(), pytest.raises(rp.DataError, match="needs a sound fit"):
        rp.sem(model, pupils[:rows], **options, bootstrap=100)


def test_improper_estimates_and_another_marker_are_named(pupils):
    with warning("variance of 'x4' is negative"):
        fit = rp.cfa("f =~ x4 + x1 + x5", pupils.assign(x4=pupils["x4"] + pupils["x1"]))
    assert "impossible estimate" in rp.apa(fit)
    with warning("correlations of 'f', 'g' are impossible"):
        rp.cfa("f =~ x1 + x4 + x7; g =~ x3 + x5 + x8", pupils)
    with warning(r"another one sets the scale: f \(x7 -> x3\)"):
        rp.cfa("f =~ x7 + x1 + x2 + x3", pupils)
    with repairing("fixes for 'f' weak"):
        fit = rp.cfa("g =~ x4 + x5 + x6; f =~ 1*x7 + x1 + x2 + x3", pupils)
    assert fit.coefficients().query("lhs == 'f' and std_error == 0")["rhs"].tolist() == ["x7"]
    with warning("'x1~x2' is on its bound"):
        rp.sem("x1 ~ a*x2; a > 0.5", pupils)


def test_a_small_sample_has_a_caution():
    with warning("z and chi-square tests.* 10 rows"):
        fit = rp.sem("mpg ~ wt + qsec", data("mtcars")[:10])
    assert fit.coefficients()["p_value"][0] == printed("0.0002")
    assert "the sample is small" in rp.apa(fit)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"estimator": "WLSMV"}, "Name them in `ordered`"),
        ({"missing": "pairwise"}, "is for ordered variables"),
        ({"missing": "fiml", "estimator": "MLM"}, "Full-information ML takes"),
        ({"missing": "fiml", "meanstructure": False}, "need a mean structure"),
        ({"parameterization": "theta"}, "is for ordered variables"),
        ({"group_equal": "loadings"}, "needs `group`"),
        ({"group": "school", "group_equal": "thresholds"}, "the model has none"),
        ({"group": "school", "group_partial": "x3 ~ 1"}, "Give that too"),
        ({"group": "sex", "group_equal": "loadings", "group_partial": "x0 ~ 1"}, "no variable"),
        ({"group": "sex", "group_equal": "loadings", "group_partial": "x3 ~ 1"}, "does not hold"),
        ({"group": "x1"}, "cannot be in the model too"),
        ({"group": "id"}, "needs 2 to 50"),
        ({"ordered": "x1"}, "needs 2 to 50"),
        ({"ordered": "x10"}, "names no observed variable"),
        ({"fixed_x": False}, "the model has none"),
        ({"seed": 1}, "are for `bootstrap`"),
    ],
)
def test_no_argument_is_ignored(options, cause, pupils):
    with pytest.raises(rp.InputError, match=cause):
        rp.cfa(ABILITIES, pupils.assign(x1=pupils["x1"] + pupils["id"] / 1e4), **options)


@pytest.mark.filterwarnings("ignore:.*Extreme order statistics")
@pytest.mark.parametrize("name", ["plain", "fixed", "gappy"])
def test_the_bootstrap_is_lavaans_on_any_number_of_workers(name, pupils):
    model = "x4 ~ x1; x5 ~ x4 + x1" if name == "fixed" else MEDIATED
    options = {"fixed": {"group": "school"}, "gappy": {"missing": "fiml"}}.get(name, {})
    rows = pupils.assign(x2=pupils["x2"][20 * (name == "gappy") :])
    fit = rp.sem(model, rows, bootstrap=40, seed=7, jobs=1 + (name == "plain"), **options)
    tables = {
        "percentile": fit.coefficients(),
        "corrected": fit.coefficients(interval="bias_corrected"),
        "standardized": fit.coefficients(standardize=True),
        "effects": fit.effects(),
    }
    for kind, table in tables.items():
        expected = [v for key, v in oracle("sem").items() if key.startswith(f"{name}/{kind}/")]
        assert_close(table[["std_error", "conf_low", "conf_high"]], np.transpose(expected), 1e-8)
    assert "percentile confidence intervals, beside p-values from z" in repr(fit)


@pytest.mark.parametrize("unit", [1e-7, 40, 1e6])
def test_the_bootstrap_does_not_depend_on_units(unit, pupils):
    with quietly():
        fit = rp.sem(MEDIATED, pupils.assign(**pupils[ITEMS] * unit), bootstrap=40, seed=7)
        table, standardized = fit.coefficients(), fit.coefficients(standardize=True)
    assert_close(standardized["std_error"], oracle("sem")["plain/standardized/se"], 1e-3, 1e-5)
    table = table[["std_error", "conf_low", "conf_high"]].div(
        np.where(table["op"] == "~~", unit**2, 1), axis=0
    )
    expected = [v for key, v in oracle("sem").items() if key.startswith("plain/percentile/")]
    assert_close(table, np.transpose(expected), rtol=1e-3, atol=1e-5)


def test_invariance_is_a_series_of_difference_tests(pupils):
    options = {"group_equal": "intercepts", "group_partial": "x3 ~ 1", "estimator": "MLR"}
    graded = pupils[ITEMS].apply(
        lambda x: np.searchsorted(x.quantile([0.25, 0.5, 0.75]), x, "right")
    )
    fits = {
        "robust": rp.cfa(ABILITIES, pupils, group="school", **options),
        "ordered": rp.cfa(ABILITIES, pupils.assign(**graded), group="school", ordered=True),
    }
    for name, fit in fits.items():
        tests = fit.invariance()[["statistic", "df", "p_value"]][1:]
        assert_close(tests, oracle("sem")[f"invariance/{name}"], rtol=1e-6)


def test_anova_takes_only_nested_models(pupils):
    three, one = rp.cfa(ABILITIES, pupils), rp.sem(f"g =~ {' + '.join(ITEMS)}", pupils)
    table = rp.anova(one, three)
    assert table["model"].tolist() == ["model 2", "model 1"]
    assert_close(table["statistic"][1], oracle("sem")["nested"])
    others = {
        "is not within": rp.cfa("f =~ x1 + x4 + x2 + x5; g =~ x9 + x8 + x3 + x6 + x7", pupils),
        "same observed variables": rp.cfa("f =~ x1 + x2 + x3", pupils),
        "of one kind": rp.cfa(ABILITIES, pupils, estimator="MLR", orthogonal=True),
        "different rows": rp.cfa(ABILITIES, pupils[1:], orthogonal=True),
        "equal degrees of freedom": rp.cfa(ABILITIES, pupils, std_lv=True),
    }
    for cause, other in others.items():
        with pytest.raises(rp.InputError, match=cause):
            rp.anova(three, other)
    with pytest.raises(rp.InputError, match="two or more fits"):
        rp.anova(three)


@pytest.mark.parametrize("sign", [1, -1])
def test_reliability_reverses_an_item_that_loads_negatively(sign, pupils):
    row = rp.cfa("f =~ x4 + x5 + x6", pupils.assign(x5=sign * pupils["x5"])).reliability().iloc[0]
    assert row["n_reversed"] == (sign < 0)
    found = row[["alpha", "omega", "composite_reliability", "ave"]]
    assert_close(found, oracle("sem")["reliability"], rtol=1e-6)


def test_scores_are_on_the_callers_index_with_gaps(pupils):
    assert_close(
        rp.cfa(ABILITIES, pupils).factor_scores(method="bartlett"), oracle("sem")["bartlett"]
    )
    rows = pupils.set_index("id").assign(school=lambda own: own["school"][1:])
    for missing in ("listwise", "fiml"):
        with quietly():
            fit = rp.cfa(ABILITIES, rows, group="school", subset="ageyr < 16", missing=missing)
        scores = fit.factor_scores()
        is_used = rows["school"].notna() & (rows["ageyr"] < 16)
        assert scores["speed"].notna().equals(is_used)
        alone = rp.cfa(ABILITIES, rows[is_used], group="school").factor_scores()
        assert_close(scores[is_used], alone, rtol=1e-3, atol=1e-4)


@pytest.mark.parametrize("more", ["textual =~ x3", "visual =~ x7"])
def test_omega_is_a_share_under_a_negative_cross_loading(more, pupils):
    table = rp.cfa(f"{ABILITIES}; {more}", pupils).reliability()
    assert table[["omega", "composite_reliability", "ave"]].stack().between(0.25, 0.9).all()


def test_a_factor_that_runs_against_most_of_its_items_is_named(pupils):
    with warning("Most indicators of 'textual' load negatively"):
        rp.cfa(ABILITIES, pupils.assign(x4=-pupils["x4"]))


def test_faults_of_the_columns_are_named(pupils):
    with warning("drops 2 rows in which 'school' is missing"):
        rp.cfa(ABILITIES, pupils.assign(school=pupils["school"][2:]), group="school")
    with pytest.raises(rp.DataError, match="'x2' has only one value"):
        rp.cfa(ABILITIES, pupils.assign(x2=3))
    graded = pupils.assign(x1=pupils["x1"].round().clip(4, 6).mask(pupils.index == 0, 99))
    with warning("categories of 'x1' are .*'99'"):
        rp.sem("x1 ~ x2", graded, ordered=True)
    with pytest.raises(rp.DataError, match=r"x1.* in group 'Grant-White'"):
        rp.sem("x1 ~ x2", graded, ordered=True, group="school")


@pytest.mark.parametrize("parameterization", ["delta", "theta"])
def test_invariant_binary_items_pass_where_only_their_factor_differs(parameterization):
    random, later = np.random.default_rng(1), np.arange(4000) % 2
    factor = random.normal(0.8 * later, 1 + 0.8 * later)
    answers = factor[:, None] + random.normal(size=(4000, 5)) > np.linspace(-1, 1, 5)
    rows = pd.DataFrame(answers).add_prefix("u").assign(g=later)
    options = {"group": "g", "ordered": True, "parameterization": parameterization}
    tests = rp.cfa("f =~ u0 + u1 + u2 + u3 + u4", rows, **options).invariance()[1:]
    assert tests["model"].tolist() == ["scalar", "strict"][: 1 + (parameterization == "theta")]
    assert tests["df"].tolist() == [3, 5][: len(tests)]
    assert (tests["p_value"] > 0.05).all()
    with warning("binary items 'u0'.* held to one variance"):
        options |= {"group_equal": ["thresholds", "loadings"], "parameterization": None}
        rp.cfa("f =~ u0 + u1 + u2 + u3 + u4", rows, **options)


def test_a_series_of_invariance_keeps_the_models_before_one_that_fails(pupils):
    fit = rp.cfa(f"{ABILITIES}; g =~ visual + textual + speed", pupils, group="school")
    with warning("scalar model cannot identify .*'g~1.g2'"):
        assert fit.invariance()["model"].tolist() == ["configural", "metric"]
