"""Small inputs on which a naive bridge to R is wrong. The right values are plain R 4.5.3's."""

import io
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from support import cell, data, printed, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:.*events per parameter:rparity.RWarning")
Y = [1, 3, 2, 5, 4, 6]
ANSWERS = ["no", "no", "yes", "no", "yes", "no", "yes", "yes"]


def estimates(formula, **columns):
    table = rp.lm(formula, pd.DataFrame(columns)).coefficients()
    return dict(zip(table["term"], table["estimate"], strict=True))


def logit(y, **arguments):
    return rp.glm("y ~ x", pd.DataFrame({"x": range(1, 9), "y": y}), family="binomial", **arguments)


def test_na_comes_back_from_r_as_missing():
    assert data("airquality")["Ozone"].mean() == printed("42.12931")
    assert data("MASS::survey")["Sex"].isna().sum() == 1


def test_blanks_in_a_boolean_column_are_missing():
    frame = pd.read_csv(io.StringIO("y,b\n1,TRUE\n3,\n2,FALSE\n5,TRUE\n9,\n4,FALSE"))
    fit = rp.lm("y ~ b", frame)
    assert cell(fit.coefficients(), "bTRUE") == pytest.approx(0, abs=1e-12)
    assert fit.glance()["n_obs"].item() == 4


def test_nan_is_not_a_level():
    fit = rp.lm("Y ~ factor(g)", pd.DataFrame({"Y": Y, "g": [1, 1, 2, 2, np.nan, np.nan]}))
    assert fit.coefficients()["term"].tolist() == ["(Intercept)", "factor(g)2"]
    assert fit.glance()["n_obs"].item() == 4


@pytest.mark.parametrize(
    ("other", "event"),
    [("no", "yes"), ("нет", "да"), ("Нет", "Да"), ("no", "Yes"), ("apple", "Pear"), (False, True)],
)
def test_a_two_valued_outcome_has_the_event_that_a_reader_expects(other, event):
    fit = logit([event if answer == "yes" else other for answer in ANSWERS])
    assert cell(fit.coefficients(), "x") == printed("0.5940844")
    name = "TRUE" if event is True else event
    assert fit.provenance.event == name
    assert f"Event: {name}" in repr(fit)


def test_the_event_can_be_chosen():
    as_codes = [2 if answer == "yes" else 1 for answer in ANSWERS]
    assert cell(logit(as_codes, event=2).coefficients(), "x") == printed("0.5940844")
    for fit in (
        logit(ANSWERS, event="no"),
        logit(pd.Categorical(ANSWERS, ["unused", "yes", "no"]), event="no"),
        logit([answer == "yes" for answer in ANSWERS], event=False),
        logit([code - 1 for code in as_codes], event=0),
    ):
        assert cell(fit.coefficients(), "x") == printed("-0.5940844")


def test_the_event_of_a_computed_outcome_can_be_chosen():
    frame = pd.DataFrame({"x": range(1, 9), "y": ANSWERS})
    fit = rp.glm("factor(y) ~ x", frame, family="binomial", event="no")
    assert cell(fit.coefficients(), "x") == printed("-0.5940844")
    assert rp.roc(fit, frame).auc().equals(rp.roc(fit).auc())


def test_a_third_spelling_of_the_outcome_is_refused():
    with pytest.raises(rp.DataError, match=r"3 different values \('no', 'No', 'yes'\)"):
        logit(["no", "No", *ANSWERS[2:]])


def test_text_levels_are_sorted_by_the_pinned_r_and_reported():
    fit = rp.lm("y ~ g", pd.DataFrame({"y": Y[:4], "g": ["apple", "apple", "Pear", "Pear"]}))
    assert cell(fit.coefficients(), "gPear") == pytest.approx(1.5)
    assert fit.provenance.reference_levels == {"g": "apple"}
    assert "g = apple" in repr(fit)


def test_a_factor_without_an_intercept_has_no_reference_level():
    fit = rp.lm("breaks ~ 0 + wool + tension", data("warpbreaks"))
    assert fit.provenance.reference_levels == {"tension": "L"}


@pytest.mark.parametrize("compare", [rp.anova, rp.aic_table])
def test_fits_on_different_rows_are_refused(compare):
    air, cars = data("airquality"), data("mtcars")
    with pytest.raises(rp.DataError, match=r"116 and 111.*dropna"):
        compare(rp.lm("Ozone ~ Wind", air), rp.lm("Ozone ~ Wind + Solar.R", air))
    one, other = cars.drop(cars.index[0]), cars.drop(cars.index[19])
    for a, b in [(one, other), (one.reset_index(), other.reset_index())]:
        with pytest.raises(rp.DataError, match="different rows"):
            compare(rp.lm("mpg ~ wt", a), rp.lm("mpg ~ wt + hp", b))


def test_fits_on_the_shared_rows_are_compared():
    air, cars = data("airquality"), data("mtcars")
    shared = air.dropna().reset_index(drop=True)
    table = rp.aic_table(rp.lm("Ozone ~ Wind", shared), rp.lm("Ozone ~ Wind + Solar.R", air))
    assert table["aic"].tolist() == [printed("1045.876"), printed("1033.816")]
    cars = cars.drop(cars.index[[0, 19]])
    table = rp.anova(rp.lm("mpg ~ wt", cars), rp.lm("mpg ~ wt + hp", cars))
    assert table["statistic"].iloc[-1] == printed("13.68559")


def test_the_direction_of_a_score_is_never_guessed():
    frame = pd.DataFrame({"y": [0, 0, 0, 1, 1, 1], "score": [0.9, 0.8, 0.3, 0.4, 0.2, 0.1]})
    with warning("^The events have the lower median"):
        assert rp.roc("y ~ score", frame).auc()["estimate"].item() == printed("0.1111")


def test_the_level_of_an_interval_reaches_r():
    auc = rp.roc("outcome ~ s100b", data("pROC::aSAH")).auc(level=0.8)
    assert [auc["conf_low"].item(), auc["conf_high"].item()] == [
        printed("0.6652"),
        printed("0.7976"),
    ]


def test_type_3_tests_use_sum_contrasts():
    fit = rp.lm("breaks ~ wool * tension", data("warpbreaks"))
    with pytest.warns(rp.RWarning, match="contr.sum"):
        table = rp.anova(fit, type=3)
    assert cell(table, "wool", "statistic") == printed("3.765288")
    assert cell(table, "wool", "p_value") == printed("0.05821")
    assert "contr.sum" in table.attrs["warnings"][0]
    assert cell(rp.anova(fit, type=3, repair=False), "wool", "statistic") == printed("10.03")


@pytest.mark.parametrize("model", [rp.lm, rp.glm])
@pytest.mark.parametrize("vcov", [None, "HC3"])
def test_an_aliased_term_keeps_its_row_and_is_named(model, vcov):
    with pytest.warns(rp.RWarning, match="Not estimable.*'wt2'"):
        fit = model("mpg ~ wt + wt2 + hp", data("mtcars").eval("wt2 = 2 * wt"))
    table = fit.coefficients(vcov=vcov).set_index("term")
    assert table.loc["wt", "estimate"] == printed("-3.877831")
    assert table.loc["wt2"].isna().all()
    without = model("mpg ~ wt + hp", data("mtcars")).coefficients(vcov=vcov).set_index("term")
    pd.testing.assert_frame_equal(table.drop("wt2"), without)


def test_fitted_values_stay_on_their_rows():
    air = data("airquality").set_index("Month")
    rows = rp.lm("Ozone ~ Wind", air).augment()
    assert rows.index.equals(air.index)
    np.testing.assert_array_equal(rows["observed"], air["Ozone"])
    np.testing.assert_array_equal(rows["fitted"].isna(), air["Ozone"].isna())


def test_a_missing_column_is_never_found_elsewhere():
    fit = rp.lm("mpg ~ wt + hp", data("mtcars"))
    with pytest.raises(rp.DataError, match="`newdata` has no column 'hp'"):
        fit.predict(pd.DataFrame({"wt": [3]}))
    for name in ("dat", "fit", "letters", "pi"):
        with pytest.raises(rp.FormulaError, match=f"'{name}', which is not a column"):
            rp.lm(f"mpg ~ {name}", data("mtcars"))


def test_a_column_named_like_a_formula_is_quoted():
    frame = pd.DataFrame({"y": Y, "a-b": range(6)})
    assert cell(rp.lm("y ~ .", frame).coefficients(), "`a-b`") == printed("0.8857143")
    with pytest.raises(rp.FormulaError, match="between backticks: `a-b`"):
        rp.lm("y ~ a-b", frame)


def test_predictions_are_probabilities_unless_asked_otherwise():
    fit, car = rp.glm("am ~ wt", data("mtcars"), family="binomial"), pd.DataFrame({"wt": [3]})
    assert fit.predict(car)["estimate"].item() == printed("0.4921156")
    assert fit.predict(car, scale="link")["estimate"].item() == printed("-0.0315")


def test_an_ordered_predictor_is_labelled_as_a_trend():
    frame = data("warpbreaks")
    frame["tension"] = frame["tension"].cat.as_ordered()
    fit = rp.lm("breaks ~ tension", frame)
    assert cell(fit.coefficients(), "tension.L") == printed("-10.41")
    assert "tension has polynomial contrasts" in repr(fit)
    dummies = rp.lm("breaks ~ tension", frame, contrasts="treatment").coefficients()
    assert dummies["estimate"].tolist()[1:] == [printed("-10.00000"), printed("-14.72222")]


def test_rs_warnings_are_raised_at_the_callers_line_every_time_and_kept():
    frame = pd.DataFrame({"x": range(1, 7), "y": [0, 0, 0, 1, 1, 1]})
    for _ in range(2):
        with pytest.warns(rp.RWarning) as caught:
            fit = rp.glm("y ~ x", frame, family="binomial")
        assert {warning.filename for warning in caught} == {__file__}
        assert any("numerically 0 or 1" in warning for warning in fit.warnings)
    assert cell(fit.coefficients(), "x") == printed("47.2")
    assert rp.lm("y ~ x", frame).warnings == ()


@pytest.mark.parametrize(
    "x",
    [
        np.arange(1, 7) * 10**9,
        [Decimal(step * 10**9) for step in range(1, 7)],
        pd.Series([10**9, 2e9, 3 * 10**9, 4e9, 5e9, 6e9], dtype=object),
    ],
)
def test_large_and_boxed_numbers_are_numbers(x):
    assert estimates("Y ~ x", Y=Y, x=x)["x"] == printed("8.857143e-10")


def test_categories_that_are_not_text_keep_their_order():
    found = estimates("Y ~ g", Y=Y, g=pd.Categorical([2, 2, 5, 5, 10, 10]))
    assert found == pytest.approx({"(Intercept)": 2, "g5": 1.5, "g10": 3})
    bins = estimates("Y ~ 0 + g", Y=Y, g=pd.cut([1, 2, 6, 7, 11, 12], [0, 5, 10, 15]))
    assert list(bins) == ["g(0, 5]", "g(5, 10]", "g(10, 15]"]


def test_integers_do_not_overflow_in_a_formula():
    x = np.arange(1, 7, dtype=np.int32) * 10_000
    assert estimates("Y ~ I(x*x)", Y=Y, x=x)["I(x * x)"] == printed("1.212516e-09")


def test_names_that_are_not_ascii_come_back_unchanged():
    found = estimates("y~вкус+зал", y=Y, вкус=range(6), зал=list("ббаааб"))
    assert list(found) == ["(Intercept)", "вкус", "залб"]


def test_the_data_are_not_copied_into_the_call():
    assert "lm(formula = mag ~ depth, data = dat)" in rp.lm("mag ~ depth", data("quakes")).summary()


def test_a_follow_up_uses_its_own_fits_data():
    cars = data("mtcars")
    fit = rp.glm("am ~ wt", cars, family="binomial")
    rp.glm("am ~ wt", cars.iloc[::2], family="binomial")
    table = fit.coefficients(interval="profile")
    limits = [cell(table, "wt", limit) for limit in ("conf_low", "conf_high")]
    assert limits == [printed("-7.69893"), printed("-1.833365")]


def test_aic_counts_the_residual_variance():
    assert rp.lm("mpg ~ wt", data("mtcars")).glance()["aic"].item() == printed("166.0294")
