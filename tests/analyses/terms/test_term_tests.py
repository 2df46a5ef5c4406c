"""Tests of terms and sandwich errors, on predictors and weights that mislead R's default calls."""

import numpy as np
import pandas as pd
import pytest
from differential.families import FAMILIES
from invariance.designs import draw
from support import assert_close, data, quietly, repairing, results_of_script

import rparity as rp
from rparity.results.result import computation_of


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(1)
    x, z = random.normal(size=(2, 300))
    y = x + z / 2 + random.logistic(size=300)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "g": random.choice(list("abc"), 300),
            "y": y,
            "event": y > 0,
            "cases": np.arange(300) % 3,
            "site": np.arange(300) % 20,
        }
    )


def repaired(function, *arguments, **options):
    with pytest.warns(rp.RWarning, match="Repaired"):
        return function(*arguments, **options)


@pytest.mark.parametrize(
    ("model", "outcome", "arguments", "options"),
    [
        (rp.lm, "y", {}, {}),
        (rp.lm, "y", {"weights": "site"}, {}),
        (rp.lm, "y", {}, {"vcov": "HC1"}),
        (rp.glm, "event", {"family": "quasibinomial"}, {"test": "Wald"}),
    ],
)
def test_type_2_does_not_depend_on_units(frame, model, outcome, arguments, options):
    seconds_and_income = frame.assign(x=frame["x"] * 1e7 + 1.7e9, z=frame["z"] * 1e4 + 5e4)
    sound, fit = (
        model(f"{outcome} ~ x * g * z", d, **arguments) for d in (frame, seconds_and_income)
    )
    table, expected = repaired(rp.anova, fit, **options), rp.anova(sound, **options)
    pd.testing.assert_frame_equal(table, expected, rtol=1e-5)
    assert rp.anova(fit, repair=False, **options)["df"].tolist() != expected["df"].tolist()


@pytest.mark.parametrize("kind", [2, 3])
def test_a_raw_polynomial_in_an_income_is_tested(frame, kind):
    formula = "y ~ poly(x, 3, raw = TRUE) + z"
    fit = rp.lm(formula, frame.assign(x=frame["x"] * 1e5))
    expected = rp.anova(rp.lm(formula, frame), type=kind)
    pd.testing.assert_frame_equal(repaired(rp.anova, fit, type=kind), expected, rtol=1e-8)


@pytest.mark.parametrize("test", ["F", "LR"])
def test_drop1_keeps_the_fits_tolerance(frame, test):
    formula = "y ~ x + g + offset(z)"
    frame = frame.assign(site=frame["site"] + 1)
    far = rp.lm(formula, frame.assign(x=frame["x"] + 1e8), weights="site", tol=1e-12)
    expected = rp.drop1(rp.lm(formula, frame, weights="site"), test=test)
    with repairing("default `tol`"):
        pd.testing.assert_frame_equal(rp.drop1(far, test=test), expected, rtol=1e-5)


@pytest.mark.parametrize("model", [rp.lm, rp.glm])
def test_rows_of_weight_zero_are_no_evidence(frame, model):
    fit, without = (
        model("y ~ x + z + g", d, weights="cases") for d in (frame, frame.query("cases > 0"))
    )
    with pytest.warns(rp.RWarning, match="100 rows of weight zero"):
        table = rp.drop1(fit, test="LR")
    pd.testing.assert_frame_equal(table, rp.drop1(without, test="LR"))
    with pytest.warns(rp.RWarning, match="100 rows of weight zero"):
        steps = rp.backward(fit).tests()
    pd.testing.assert_frame_equal(steps, rp.backward(without).tests())
    with quietly():
        raw = rp.drop1(model("y ~ x + z + g", frame, weights="cases", repair=False), test="LR")
    assert_close(raw["statistic"][1:], table["statistic"][1:] * 300 / 200, rtol=1e-8)


@pytest.mark.parametrize(
    "options", [{"vcov": "HC3"}, {"cluster": "site"}, {"vcov": "newey_west", "lag": 2}]
)
@pytest.mark.parametrize(
    ("model", "outcome", "arguments"),
    [(rp.lm, "y", {"tol": 1e-12}), (rp.glm, "event", {"family": "binomial"})],
)
def test_sandwich_errors_do_not_depend_on_the_origin(frame, model, outcome, arguments, options):
    with quietly():
        sound, far = (
            model(f"{outcome} ~ z + I(2 * z) + x", d, **arguments)
            for d in (frame, frame.assign(x=frame["x"] + 3e7))
        )
    with repairing("orthogonal columns"):
        errors, expected = (fit.coefficients(**options)["std_error"] for fit in (far, sound))
    assert_close(errors[[1, 3]], expected[[1, 3]], rtol=1e-5)


def test_nested_robust_fits_take_their_test_by_name():
    small, large = (
        rp.rlm(f"stack.loss ~ {terms}", data("stackloss"))
        for terms in ("Air.Flow", "Air.Flow + Water.Temp")
    )
    pd.testing.assert_frame_equal(rp.anova(small, large, test="F"), rp.anova(small, large))
    with pytest.raises(rp.InputError, match="offers Wald"):
        rp.anova(small, large, test="LR")


def test_a_multinomial_fit_has_criteria_whatever_packages_are_loaded(tmp_path):
    fit = rp.multinom("Sat ~ Infl", data("MASS::housing"), weights="Freq")
    script = tmp_path / "script.R"
    script.write_text(rp.r_code(rp.aic_table(fit)), "utf-8")
    (bic,) = (value for name, value in results_of_script(script).items() if name.endswith("/bic"))
    assert_close(bic, fit.glance()["deviance"] + 6 * np.log(1681))


@pytest.mark.parametrize(("model", "outcome"), [(rp.lm, "y"), (rp.clm, "round(y / 3)")])
def test_rows_of_weight_zero_take_no_part_in_z_scores(frame, model, outcome):
    with quietly():
        table, expected = (
            model(f"{outcome} ~ x + g", d, weights="cases").coefficients(standardize=True)
            for d in (frame.query("abs(y) < 4"), frame.query("abs(y) < 4 and cases > 0"))
        )
    pd.testing.assert_frame_equal(table, expected, rtol=1e-8)


def test_add1_of_a_complete_column_is_rs_and_its_reference_knows_that_column():
    cars = data("mtcars")
    found = rp.add1(rp.glm("am ~ drat", cars, family="binomial"), "qsec")
    in_r = "as.data.frame(add1(glm(am ~ drat, binomial, mtcars), ~ . + qsec, test = 'LRT'))"
    assert_close(found["statistic"], rp.evaluate_r(in_r)["result"]["LRT"])
    other = rp.add1(rp.glm("am ~ drat", cars.assign(qsec=cars["hp"]), family="binomial"), "qsec")
    references = (rp.record({"added": each}).steps["added"] for each in (found, other))
    assert len({step.about["data_hash"] for step in references}) == 2


@pytest.mark.parametrize(
    "family",
    [family for family in FAMILIES if family.name not in ("pool", "glmnet", "group_lasso", "rq")],
    ids=lambda family: family.name,
)
def test_add1_of_a_complete_column_is_what_its_script_gives_after_a_refit(family):
    with quietly():
        fit = draw(family, int(family.name == "gls"), empty_cell=False).fit()  # gls by ML.
        found = rp.add1(fit, "year")
    pd.testing.assert_frame_equal(found, computation_of(found).value(), check_frame_type=False)
