"""Correlations and diagnostics: bad input, awkward fits and requests."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, quietly

import rparity as rp
from rparity.requests import run_request

TESTS = [rp.shapiro_test, rp.dwtest, rp.bptest, rp.resettest]
OF_RESIDUALS = [*TESTS, rp.influence, rp.outlier_test, rp.effect_sizes, rp.partial_correlations]


@pytest.fixture
def cars():
    return data("mtcars").assign(wt2=lambda frame: 2 * frame["wt"], make=lambda f: f.index.str[0])


def quiet_lm(formula, frame, **arguments):
    with quietly():
        return rp.lm(formula, frame, **arguments)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"columns": ["mpg"]}, "needs two numeric columns"),
        ({"columns": ["mpg", "Wt"]}, "Did you mean 'wt'"),
        ({"columns": ["mpg", "wt"], "given": ["wt"]}, "'wt' is named twice"),
        ({"columns": ["mpg", "make"]}, "'make' is of kind text"),
        ({"columns": ["mpg", "one"]}, "'one' is 1 in all 32 complete rows"),
        ({"columns": ["mpg", "wt"], "given": ["wt2"]}, "'wt' is a linear combination of 'wt2'"),
        ({"columns": ["mpg", "few"]}, "Only 3 rows are complete in 'mpg', 'few'"),
        ({"columns": ["mpg", "none"]}, "Only 0 rows are complete"),
    ],
)
def test_correlations_name_the_cause(cars, arguments, cause):
    cars = cars.assign(one=1, few=cars["wt"].head(3), none=np.nan)
    with pytest.raises(rp.InputError, match=cause):
        rp.correlations(cars, **arguments)


def test_correlations_do_not_depend_on_names_or_origins(cars):
    expected = rp.correlations(cars, ["mpg", "am"], given=["hp"])["estimate"]
    odd = pd.DataFrame({"a b": cars["mpg"], "вкус": cars["am"] == 1, "dat": cars["hp"] + 1e12})
    table = rp.correlations(odd, ["a b", "вкус"], given=["dat"])
    assert table.loc[0, ["variable", "other"]].tolist() == ["a b", "вкус"]
    assert_close(table["estimate"], expected)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("mpg ~ cyl", "'cyl' has 3 different values"),
        ("mpg ~ make", "'make' is categorical"),
        ("mpg ~ wt + hp", "one predictor"),
        ("mpg ~ wt + offset(hp)", "no offset"),
        ("mpg ~ log(wt * am)", "is infinite"),
        ("mpg ~ I(wt + NA)", "missing: 32 in"),
    ],
)
def test_lowess_names_the_cause(cars, formula, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.lowess(formula, cars)


def test_lowess_does_not_extrapolate(cars):
    curve = rp.lowess("mpg ~ wt", cars).curve(at=[3, 9])
    assert "Note: The curve runs from 1.513 to 5.424, and has no value at '9'" in repr(curve)
    assert curve["estimate"].isna().tolist() == [False, True]


def test_vif_names_a_lone_term_and_an_aliased_one(cars):
    with pytest.raises(rp.InputError, match="only 'factor\\(cyl\\)'"):
        rp.vif(rp.lm("mpg ~ factor(cyl)", cars))
    with pytest.raises(rp.DataError, match="aliased.*'wt2'"):
        rp.vif(quiet_lm("mpg ~ wt + wt2 + hp", cars))
    with quietly(), pytest.raises(rp.DataError, match="aliased.*'wt2'"):
        rp.vif(rp.polr("ordered(gear) ~ wt + wt2 + hp", cars))


@pytest.mark.parametrize(
    ("size", "grade"),
    [(4.9, "low"), (5.1, "moderate"), (9.9, "moderate"), (10.1, "high"), (2e6, "not assessable")],
)
def test_vif_is_graded(size, grade):
    a, b = np.tile([1, 1, -1, -1], 3), np.tile([1, -1, 1, -1], 3)
    frame = pd.DataFrame({"y": np.arange(12) ** 2, "a": a, "b": b + a * np.sqrt(size - 1)})
    with quietly():
        table = rp.vif(rp.lm("y ~ a + b", frame))
    assert table["vif"].tolist() == pytest.approx([size, size])
    assert table["collinearity"].tolist() == [grade, grade]


def test_vif_does_not_centre_where_that_would_change_the_model(cars):
    fit = rp.lm("mpg ~ hp + wt:qsec", cars)
    with pytest.warns(rp.RWarning, match="'wt', 'qsec' was not centred"):
        assert rp.vif(fit, center=True).equals(rp.vif(fit, center=False))


@pytest.mark.parametrize("test", TESTS)
def test_a_test_of_least_squares_refuses_other_fits(cars, test):
    with pytest.raises(rp.InputError, match="A poisson glm with the log link is not least squares"):
        test(rp.glm("carb ~ wt", cars, family="poisson"))
    with pytest.raises(rp.InputError, match="must be a fit of glm or lm, but is a fit of rlm"):
        test(rp.rlm("mpg ~ wt", cars))


@pytest.mark.parametrize("analysis", OF_RESIDUALS)
def test_nothing_is_made_of_rounding_errors(cars, analysis):
    with quietly(), pytest.raises(rp.InputError):
        analysis(rp.lm("I(wt / 3 + hp / 7) ~ wt + hp", cars))
    with quietly(), pytest.raises(rp.InputError):
        analysis(rp.lm("mpg ~ wt + hp", cars.head(3)))


@pytest.mark.parametrize("test", [rp.shapiro_test, rp.bptest, rp.resettest])
def test_an_outcome_far_from_zero_is_not_taken_for_an_exact_fit(cars, test):
    far = test(rp.lm("I(mpg + 1e9) ~ wt", cars))
    # Adding 1e9 rounds the outcome at its seventh decimal.
    assert_close(far["statistic"], test(rp.lm("mpg ~ wt", cars))["statistic"], rtol=1e-5)


@pytest.mark.parametrize(
    ("test", "formula", "cause"),
    [
        (rp.bptest, "mpg ~ 1", "no predictor"),
        (rp.resettest, "mpg ~ 1", "fitted values are all the same"),
        (rp.resettest, "mpg ~ factor(cyl)", "a mean for every group"),
        (rp.partial_correlations, "mpg ~ 0 + wt", "no intercept"),
        (rp.effect_sizes, "mpg ~ 1", "no term"),
    ],
)
def test_a_test_that_does_not_apply_to_the_formula(cars, test, formula, cause):
    with pytest.raises(rp.InputError, match=cause):
        test(rp.lm(formula, cars))


def test_durbin_watson_checks_its_order():
    air = data("airquality").assign(name="day")
    fit = rp.lm("Ozone ~ Wind", air)
    with pytest.warns(rp.RWarning, match="either side of 37 unused"):
        rp.dwtest(fit)
    with pytest.warns(rp.RWarning, match="'Month' has ties"):
        rp.dwtest(fit, order_by="Month")
    with pytest.raises(rp.DataError, match="'Solar.R' is missing in 5"):
        rp.dwtest(fit, order_by="Solar.R")
    with pytest.raises(rp.DataError, match="'name' is of kind text"):
        rp.dwtest(fit, order_by="name")


@pytest.mark.parametrize("analysis", [*OF_RESIDUALS, rp.vif, rp.sums_of_squares])
def test_held_rows_count_as_if_they_were_the_data(analysis):
    air = data("airquality")
    with quietly():
        held = rp.lm("Ozone ~ Wind * Temp + Solar.R", air).update(". ~ Wind * Temp")
        tables = [analysis(fit) for fit in (held, rp.lm("Ozone ~ Wind * Temp", air.dropna()))]
    if analysis is rp.influence:
        tables = [result.augment().dropna() for result in tables]
    ours, expected = (
        t.select_dtypes("number").drop(columns="row", errors="ignore") for t in tables
    )
    assert ours.index.equals(expected.index)
    assert_close(ours, expected)


def test_an_aliased_term_keeps_its_row(cars):
    fit = quiet_lm("mpg ~ wt + wt2 + hp", cars)
    with pytest.warns(rp.RWarning, match="'wt2'"):
        table = rp.partial_correlations(fit).set_index("term")
    assert table.loc["wt2"].isna().all()
    assert_close(table.dropna(), rp.partial_correlations(rp.lm("mpg ~ wt + hp", cars)).iloc[:, 1:])


def test_a_row_that_has_a_coefficient_to_itself_is_influential(cars):
    with pytest.warns(rp.RWarning, match="leverage 1 .* '30', '31'"):
        rows = rp.influence(rp.lm("mpg ~ wt + factor(carb)", cars)).augment()
    alone = rows.loc[["Ferrari Dino", "Maserati Bora"]]
    assert alone["cooks_distance"].isna().all()
    assert alone["influential"].all()
    assert rows["cooks_distance"].count() == 30


@pytest.mark.parametrize("at", range(10))
def test_the_one_row_off_an_exact_line_is_an_outlier(at):
    frame = pd.DataFrame({"x": np.arange(10.0), "y": np.arange(10) + 7.0 * (np.arange(10) == at)})
    with pytest.warns(rp.RWarning, match=f"row '{at + 1}' .* is so far off"):
        found = rp.outlier_test(rp.lm("y ~ x", frame))
    assert found["outlier"].to_dict() == {at: True}


@pytest.mark.parametrize("formula", ["mpg ~ wt + offset(drat)", "mpg ~ 0 + wt"])
def test_the_sums_of_squares_give_r_squared(cars, formula):
    fit = rp.lm(formula, cars, weights="qsec")
    with quietly():
        model, _, total = rp.sums_of_squares(fit)["sum_sq"]
    assert_close([model / total], fit.glance()["r_squared"])


def test_every_outlier_is_listed():
    y = np.random.default_rng(0).normal(size=2000)
    y[:12] += 30
    frame = pd.DataFrame({"y": y}, index=["same"] * 2000)
    found = rp.outlier_test(rp.lm("y ~ 1", frame))
    assert sorted(found["row"]) == list(range(1, 13))
    assert found["outlier"].all()


def test_a_request_runs_them(tmp_path, cars):
    (tmp_path / "request.yaml").write_text("""
version: 1
data: {dataset: "datasets::mtcars"}
steps:
  model: {call: lm, formula: mpg ~ wt + hp}
  pairs: {call: correlations, columns: [mpg, wt], given: [hp]}
  smooth: {call: lowess, formula: mpg ~ wt}
  curve: {call: curve, of: smooth, at: [2, 3]}
  inflation: {call: vif, of: model, center: no}
  shape: {call: resettest, of: model, power: [2]}
  rows: {call: influence, of: model}
  measures: {call: augment, of: rows}
  subsets: {call: all_subsets, of: model, keep: [wt]}
  averages: {call: coefficients, of: subsets, average: conditional}
""")
    tables = run_request(tmp_path / "request.yaml").tables
    fit = rp.lm("mpg ~ wt + hp", cars)
    expected = {
        "pairs": rp.correlations(cars, ["mpg", "wt"], given=["hp"]),
        "curve": rp.lowess("mpg ~ wt", cars).curve(at=[2, 3]),
        "inflation": rp.vif(fit),
        "shape": rp.resettest(fit, power=2),
        "measures": rp.influence(fit).augment(),
        "averages": rp.all_subsets(fit, keep=["wt"]).coefficients(average="conditional"),
    }
    for name, table in expected.items():
        assert tables[name].equals(table), name


def imhof_durbin_watson(x, statistic):
    """The exact chance of a smaller statistic, by Imhof's (1961) inversion."""
    residual_space = np.linalg.svd(x)[0][:, x.shape[1] :]
    roots = np.linalg.svd(np.diff(residual_space, axis=0), compute_uv=False) ** 2 - statistic
    u = (np.arange(20_000) + 0.5) * 2e-4
    scaled = np.outer(u, roots)
    heights = np.sin(np.arctan(scaled).sum(axis=1) / 2) / ((1 + scaled**2) ** 0.25).prod(axis=1)
    return 0.5 - (heights / u).sum() * 2e-4 / np.pi


@pytest.mark.parametrize("alternative", ["greater", "less", "two_sided"])
def test_durbin_watsons_exact_p_value_is_exact(alternative):
    raw_errors = []
    for seed in range(12):
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(99, 3)), columns=[*"xzy"])
        fit = rp.lm("y ~ x + z", frame)
        with quietly():
            found, raw = (
                rp.dwtest(fit, order_by="x", alternative=alternative, repair=repair).iloc[0]
                for repair in (True, False)
            )
        columns = frame.sort_values("x").assign(y=1).to_numpy()
        below = imhof_durbin_watson(columns, found["statistic"])
        exact = {"greater": below, "less": 1 - below}.get(alternative, 2 * min(below, 1 - below))
        assert found["p_value"] == pytest.approx(exact, rel=1.1e-3)
        raw_errors.append(abs(raw["p_value"] - exact))
    assert max(raw_errors) > 0.01


@pytest.mark.parametrize("moved", ["far", "when"])
def test_reset_of_regressors_does_not_depend_on_their_origin(cars, moved):
    when = pd.Timestamp("2020-01-01") + pd.to_timedelta(cars["wt"], unit="D")
    fit = quiet_lm(f"mpg ~ hp + {moved}", cars.assign(far=cars["wt"] + 1e6, when=when))
    with pytest.warns(rp.RWarning, match="corrected"):
        found = rp.resettest(fit, type="regressor")
    assert_close(found, rp.resettest(rp.lm("mpg ~ hp + wt", cars), type="regressor"), rtol=1e-6)
