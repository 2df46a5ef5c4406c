"""What logistic, ordinal, multinomial and count models refuse or warn of, and in what words."""

import numpy as np
import pandas as pd
import pytest
from support import data, quietly

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:.*events per parameter:rparity.RWarning")
COUNT_MODELS = [rp.glm_nb, rp.zeroinfl, rp.hurdle]


@pytest.fixture
def students():
    return data("pscl::bioChemists").iloc[::3]


@pytest.fixture
def housing():
    return data("MASS::housing")


@pytest.mark.parametrize("model", COUNT_MODELS)
def test_what_is_no_count(model, students):
    with pytest.raises(rp.DataError, match=r"'art' is -1 in row .*zero or more"):
        model("art ~ fem", students.assign(art=students["art"] - 1))
    with pytest.raises(rp.DataError, match="must be counts"):
        model("fem ~ phd", students)
    with pytest.raises(rp.DataError, match="zero in every row"):
        model("art ~ fem", students.assign(art=0))


def test_a_fractional_count(students):
    halves = students.assign(art=students["art"] / 2)
    for model in (rp.zeroinfl, rp.hurdle):
        with pytest.raises(rp.DataError, match=r"0\.5 in row .*whole number.*offset"):
            model("art ~ fem", halves)
    for model, arguments in [(rp.glm, {"family": "poisson"}), (rp.glm_nb, {})]:
        with quietly():
            fit = model("art ~ fem", halves, **arguments)
        assert "not a whole number" in fit.warnings[0]
        assert not any("non-integer" in warning for warning in fit.warnings)


@pytest.mark.parametrize("model", [rp.zeroinfl, rp.hurdle])
def test_a_two_part_model_with_no_zeros(model, students):
    with pytest.raises(rp.DataError, match=r"no zero.*glm_nb"):
        model("art ~ fem", students.assign(art=students["art"] + 1))
    with pytest.raises(rp.DataError, match="no zero"):
        model("art ~ phd", students.assign(phd=students["phd"].where(students["art"] > 0)))


def test_counts_that_are_not_overdispersed():
    frame = pd.DataFrame({"y": [0, 2, 3, 3, 4, 3, 4, 3, 2, 3] * 5, "x": np.arange(50) % 7})
    with quietly():
        single = rp.glm_nb("y ~ x", frame)
        two_part = rp.hurdle("y ~ x | 1", frame, dist="negbin")
    assert any("theta did not converge" in w and '"poisson"' in w for w in single.warnings)
    assert any("theta has no finite" in w and '"poisson"' in w for w in two_part.warnings)


def test_a_zero_equation_with_nothing_to_explain():
    with pytest.warns(
        rp.RWarning, match=r"no finite estimate for 'zero_\(Intercept\)'.*one equation"
    ):
        rp.zeroinfl("art ~ fem + ment | 1", data("pscl::bioChemists"), dist="negbin")


def test_a_limit_on_iterations_is_reported_and_not_lifted(students):
    with quietly():
        fit = rp.glm_nb("art ~ ment", students, maxit=2)
        assert not fit.glance()["converged"].item()
    assert any("`maxit`" in warning for warning in fit.warnings)


@pytest.mark.parametrize("model", [rp.polr, rp.clm])
def test_ordinal_outcomes(model, housing):
    with pytest.raises(rp.DataError, match=r"only 'Low', 'High'.*at least 3.*binomial"):
        model("Sat ~ Infl", housing[housing["Sat"] != "Medium"])
    with pytest.raises(rp.InputError, match="lacks 'High'"):
        model("Sat ~ Infl", housing, order=["Low", "Medium", "high"])
    with pytest.raises(rp.InputError, match="twice"):
        model("Sat ~ Infl", housing, order=["Low", "Low", "Medium", "High"])
    with pytest.raises(rp.FormulaError, match="thresholds"):
        model("Sat ~ 0 + Infl", housing)
    with pytest.warns(rp.RWarning, match="no complete row has it: .*'Top' of Sat"):
        fit = model("Sat ~ Infl", housing, order=["Low", "Medium", "High", "Top"], weights="Freq")
    assert fit.classes == ("Low", "Medium", "High")


@pytest.mark.parametrize("model", [rp.polr, rp.clm, rp.multinom])
def test_outcomes_that_are_no_classes(model, housing):
    with pytest.raises(rp.DataError, match="300 different values"):
        model("y ~ x", pd.DataFrame({"y": np.arange(300) / 7, "x": np.arange(300) % 2}))
    with pytest.raises(rp.FormulaError, match="`weights`"):
        model("cbind(Freq, Freq) ~ Infl", housing)
    with pytest.raises(rp.DataError, match="nothing to explain"):
        model("Sat ~ Infl", housing[housing["Sat"] == "Low"])
    with pytest.raises(rp.DataError, match=r"'Tower' has a weight of zero"):
        model("Type ~ Infl", housing.assign(w=(housing["Type"] != "Tower") * 1), weights="w")


def test_multinom_arguments(housing):
    with pytest.raises(rp.InputError, match=r"`reference` is 'low'.*'Low'"):
        rp.multinom("Sat ~ Infl", housing, reference="low")
    with pytest.raises(rp.FormulaError, match="1 columns for 3 levels"):
        rp.multinom("Sat ~ Infl + offset(Freq)", housing)


@pytest.mark.parametrize("model", [rp.polr, rp.clm, rp.multinom, rp.firth, *COUNT_MODELS])
def test_faults_of_the_predictors(model, students):
    outcome = "mar" if model is rp.firth else "ment" if model in COUNT_MODELS else "kid5"
    with pytest.raises(rp.DataError, match=r"'log\(art\)' is infinite"):
        model(f"{outcome} ~ log(art)", students)
    with pytest.raises(rp.DataError, match="No row is complete"):
        model(f"{outcome} ~ phd", students.assign(phd=np.nan))
    twice = (f"{outcome} ~ phd + I(2 * phd) + fem", students)
    if model in (rp.multinom, rp.zeroinfl, rp.hurdle):
        with pytest.raises(rp.DataError, match=r"Not estimable.*'I\(2 \* phd\)'"):
            model(*twice)
        return
    with pytest.warns(rp.RWarning, match=r"Not estimable.*'I\(2 \* phd\)'"):
        fit = model(*twice)
    without = model(f"{outcome} ~ phd + fem", students)
    table = fit.coefficients().dropna(subset="estimate").reset_index(drop=True)
    pd.testing.assert_frame_equal(table, without.coefficients())
    with quietly():
        pd.testing.assert_frame_equal(fit.predict(students), without.predict(students))


def test_analyses_refuse_what_they_do_not_serve(housing, students):
    ordinal = rp.polr("Sat ~ Infl", housing, weights="Freq")
    probit = rp.polr("Sat ~ Infl + Cont", housing, weights="Freq", method="probit")
    turned = rp.polr("Sat ~ Infl + Cont", housing, weights="Freq", order=["Medium", "Low", "High"])
    penalized = rp.firth("mar ~ phd", students)
    linear = rp.glm("art ~ phd", students)
    counts = rp.hurdle("art ~ phd", students)
    for call, message in [
        (lambda: rp.brant(probit), "nominal_test"),
        (lambda: rp.brant(ordinal.update(". ~ 1")), "no coefficient to compare"),
        (lambda: rp.anova(ordinal, probit), "of one kind"),
        (lambda: rp.anova(ordinal, turned), "of one kind"),
        (lambda: rp.anova(ordinal, ordinal.update(". ~ Type")), "special case"),
        (lambda: rp.anova(ordinal, vcov="HC3"), "`vcov`.* not a fit of polr"),
        (lambda: rp.anova(counts, test="Wald"), "offers LR"),
        (lambda: rp.drop1(counts, test="F"), "only the likelihood ratio"),
        (lambda: rp.backward(ordinal, test="F"), "only the likelihood ratio"),
        (lambda: rp.aic_table(penalized), "but is a fit of firth"),
        (lambda: rp.confusion_matrix(ordinal, threshold=0.5), "most probable"),
        (
            lambda: rp.confusion_matrix(counts),
            "glmnet, group_lasso, multinom or polr or text, but is",
        ),
        (lambda: rp.dispersion_test(linear), "poisson"),
        (lambda: rp.excess_zeros(linear), "poisson"),
        (lambda: rp.separation(linear), "gaussian"),
        (lambda: rp.hurdle("art ~ phd", students, zero_dist="poisson", link="probit"), "`link`"),
        (lambda: rp.hurdle("art ~ phd | 1", students, zero_dist="negbin"), "needs a predictor"),
        (lambda: ordinal.coefficients(interval="profile", vcov="HC0"), "likelihood"),
    ]:
        with pytest.raises(rp.InputError, match=message):
            call()
    with pytest.warns(rp.RWarning, match="a probability and some a density"):
        rp.aic_table(linear, counts)
    with pytest.warns(rp.RWarning, match="below 5"):
        rp.count_fit_test(rp.glm_nb("art ~ phd", students))
