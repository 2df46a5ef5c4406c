"""Where R's answer is wrong or a default would mislead: the right value, and the way to R's."""

import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels
from support import assert_close, cell, data, oracle, printed, quietly, repairing, warning
from support.pages import Page

import rparity as rp


def r(key):
    return oracle("promises")[key]


def page_of(fit, **options):
    with quietly():
        return Page(rp.report(fit, **options).html).section("Model")


def heavy_births():
    births = data("MASS::birthwt")
    return births.assign(w=20000 + 1000 * (births["age"] - 14))


def test_a_glm_that_runs_away_is_started_again():
    with repairing("run away"):
        fit = rp.glm("low ~ smoke", heavy_births(), family="quasibinomial", weights="w")
    assert cell(fit.coefficients(), "smoke") == printed("0.771207")
    with quietly():
        assert_close(rp.drop1(fit)["statistic"][1], r("calm F"), rtol=1e-6)


def test_a_glm_that_ends_worse_than_its_null_model_has_not_converged():
    options = {"family": "quasibinomial", "weights": "w", "repair": False}
    with pytest.warns(rp.RWarning, match="did not converge, though R says"):
        fit = rp.glm("low ~ smoke", heavy_births(), **options)
    assert_close(fit.coefficients()["estimate"], r("runaway"))
    assert not fit.glance()["converged"].item()
    with quietly():
        for text in (rp.apa(fit), repr(rp.model_table(fit)), repr(rp.emmeans(fit, "smoke"))):
            assert "did not converge" in text
        assert "significant" not in rp.apa(fit)
    assert "did not converge" in fit.r_code()
    assert "OK" not in page_of(fit).statuses.values()


@pytest.mark.parametrize("model", [rp.lm, rp.glm, rp.rlm, rp.rq, rp.glmnet])
def test_two_coefficients_never_share_a_name(model):
    cars = data("mtcars")
    frame = cars.assign(Q1=pd.Categorical(cars["am"] + 1), Q12=cars["wt"])
    with pytest.raises(rp.DataError, match="'Q12'.*'Q1' and 'Q12'"):
        model("mpg ~ Q1 + Q12", frame)


@pytest.mark.parametrize("name", ["(weights)", "(offset)"])
def test_a_column_is_never_taken_for_the_weights_or_the_offset(name):
    with pytest.raises(rp.FormulaError, match="Rename the column"):
        rp.lm(f"mpg ~ `{name}`", data("mtcars").rename(columns={"wt": name}))


def test_firths_default_is_logistfs():
    fit = rp.firth("case ~ age+oc+vic+vicl+vis+dia", data("logistf::sex2"))
    table = fit.coefficients()
    assert cell(table, "dia", "p_value") == printed("0.00495187")
    assert cell(table, "dia", "std_error") == printed("1.505220")
    assert_close(table[["conf_low", "conf_high"]], r("firth limits"), rtol=1e-7)
    wald = fit.coefficients(interval="wald")
    assert [cell(wald, "dia", c) for c in ("p_value", "std_error")] == [
        printed("0.065"),
        printed("1.675"),
    ]
    assert "z =" not in rp.apa(fit)
    assert "z" not in page_of(fit).tables[0][0]
    assert "Chisq" in fit.summary()


def test_overdispersion_is_flagged():
    fit = rp.glm("Ysum ~ Age10 + Base4*Trt", data("robustbase::epilepsy"), family="poisson")
    assert rp.dispersion_test(fit)["p_value"].item() == printed("0.0032")
    assert page_of(fit).statuses["Dispersion"] == "Check"


def test_few_clusters_are_tested_on_their_own_degrees_of_freedom():
    fit = rp.lm("y ~ x", data("sandwich::PetersenCL").query("year < 3"))
    with repairing("only 2 clusters"):
        table = fit.coefficients(cluster="year")
        others = [
            fit.glance(cluster="year")["p_value"][0],
            rp.anova(fit, cluster="year")["p_value"][0],
            rp.anova(fit.update(". ~ 1"), fit, cluster="year")["p_value"][1],
            rp.emtrends(fit, "x", cluster="year").trends()["p_value"][0],
        ]
        assert "Clusters" in repr(rp.model_table(fit, cluster="year"))
    assert [cell(table, "x", "p_value"), *others] == [printed("0.0239")] * 5
    assert table[["df", "n_clusters"]].to_numpy().tolist() == [[1, 2]] * 2
    assert cell(fit.coefficients(cluster="year", repair=False), "x", "p_value") == printed("2e-118")
    assert set(fit.coefficients(cluster="firm")["df"]) == {998}


@pytest.mark.parametrize("name", ["lm", "glm"])
def test_few_clusters_leave_the_statistic_of_a_term_with_several_columns(name):
    fit = getattr(rp, name)("mpg ~ wt + factor(cyl)", data("mtcars"))
    with repairing("only 6 clusters"):
        table = rp.anova(fit, cluster="carb").head(2)
    assert len(table.attrs["warnings"]) == 1
    assert_close(table[["statistic", "p_value"]], r(f"{name} terms by few clusters"))


def test_the_terms_of_rlm_are_tested_by_f():
    table = rp.anova(rp.rlm("mpg ~ wt + factor(cyl)", data("mtcars")))
    assert table["p_value"].tolist() == [printed("0.00031762"), printed("0.00413547")]


def test_an_estimated_dispersion_makes_the_overall_test_an_f():
    fit = rp.glm("weight ~ group", data("PlantGrowth"))
    assert fit.glance()["p_value"].item() == printed("0.01591")
    assert fit.glance(test="LR")["p_value"].item() == printed("0.0079")
    assert "F(2, 27) = 4.85" in rp.apa(fit)


def test_sandwich_errors_count_cases():
    fit = rp.polr("Sat ~ Infl", data("MASS::housing"), weights="Freq")
    with repairing("counts as three cases"):
        assert fit.coefficients(vcov="HC0")["std_error"][0] == printed("0.103046")
    assert "N = 1,681" in rp.apa(fit)


def test_the_dispersion_test_takes_a_rates_weights_for_exposures():
    with quietly():
        options = {"family": "poisson", "weights": "Holders"}
        fit = rp.glm("Claims/Holders ~ District", data("MASS::Insurance"), **options)
    with repairing("exposures"):
        assert rp.dispersion_test(fit)["dispersion"].item() == printed("4.180337")


def test_tied_scores_count_a_half_in_the_cross_validated_error():
    rng = np.random.default_rng(1)
    x = np.arange(200) < 30
    frame = pd.DataFrame({"x": x * 1, "y": (rng.random(200) < np.where(x, 0.7, 0.3)) * 1})
    fit = rp.glm("y ~ x", frame, family="binomial")
    with repairing("tied pair"):
        error = rp.cv_auc(fit).auc()["std_error"].item()
    delong = rp.roc(fit).auc().iloc[0]
    assert error == pytest.approx((delong["conf_high"] - delong["conf_low"]) / 3.92, rel=0.15)


@pytest.mark.parametrize("model", [rp.lm, rp.glm, rp.rlm, rp.lmrob, rp.rq, rp.glmnet, rp.glm_nb])
def test_a_constant_outcome_is_refused(model):
    with pytest.raises(rp.DataError, match="constant"):
        model("y ~ wt + hp", data("mtcars").assign(y=3))


def test_the_pseudo_r_squared_is_pscls_with_or_without_an_intercept():
    births = data("MASS::birthwt")
    for terms in ("0 + lwt", "0 + factor(race)", "factor(race)"):
        with quietly():
            row = rp.glm(f"low ~ {terms}", births, family="binomial").glance()
        assert_close(row[["null_log_lik", "r2_mcfadden"]], r(f"pR2 of {terms}"), rtol=1e-8)


def test_the_verdict_on_independence_follows_its_test():
    rng = np.random.default_rng(0)
    x, shocks = rng.normal(size=(2, 1000))
    fit = rp.lm("y ~ x", pd.DataFrame({"x": x, "y": x + shocks + 0.2 * np.roll(shocks, 1)}))
    with quietly():
        test = rp.dwtest(fit).iloc[0]
    assert 1.5 < test["statistic"] < 1.7 and test["p_value"] < 1e-6
    assert re.search("correlate positively.*Newey-West", page_of(fit).checks["Independence"][1])


def test_a_flat_likelihood_keeps_its_errors_to_a_thousandth():
    folder = Path(statsmodels.__path__[0], "sandbox", "regression", "tests")
    visits = pd.read_csv(folder / "racd10data_with_transformed.csv")
    with quietly():
        fit = rp.zeroinfl("docvis ~ aget + totchr | aget + totchr", visits, dist="negbin")
    tight = rp.evaluate_r(
        """fit <- pscl::zeroinfl(docvis ~ aget + totchr | aget + totchr, d, dist = "negbin",
          reltol = 1e-15, ndeps = rep(1e-5, 7))
        data.frame(error = sqrt(diag(vcov(fit))))""",
        {"d": visits},
    )
    assert_close(fit.coefficients()["std_error"], next(iter(tight.values()))["error"], rtol=1e-3)


def test_emmeans_takes_a_computed_group_for_a_level():
    births = data("MASS::birthwt")
    births["preterm"] = births["ptl"] > 0
    computed, column = (
        rp.glm(f"low ~ smoke + {term}", births, family="binomial")
        for term in ("I(ptl > 0)", "preterm")
    )
    with repairing("counts as a level"):
        means = rp.emmeans(computed, "smoke").means()
    assert_close(means["estimate"], rp.emmeans(column, "smoke").means()["estimate"])
    assert_close(rp.emmeans(computed, "smoke", repair=False).means()["estimate"], r("at the mean"))


def test_intervals_are_unordered_predictors():
    births = data("MASS::birthwt")
    births["band"] = pd.cut(births["age"], [0, 20, 25, 50])
    fit = rp.glm("low ~ band", births, family="binomial")
    for each in (fit, pickle.loads(pickle.dumps(fit)).update(". ~ .")):
        ratios = each.coefficients(exponentiate=True)["estimate"].tolist()
        assert ratios[1:] == [printed("1.070"), printed("0.634")]
    trend = rp.glm("low ~ band", births, family="binomial", contrasts={"band": "poly"})
    assert trend.coefficients(exponentiate=True)["estimate"][1] == printed("0.725")
    assert re.search(r"band *\n  linear trend +0.725", repr(rp.model_table(trend)))


def test_stored_contrasts_are_kept(tmp_path):
    rp.evaluate_r(f"saveRDS(carData::OBrienKaiser, '{tmp_path}/people.rds'); data.frame(n = 1)")
    for people in (data("carData::OBrienKaiser"), rp.read_data(tmp_path / "people.rds")):
        fit = rp.lm("post.1 ~ treatment * gender", people)
        for each in (fit, pickle.loads(pickle.dumps(fit)).update(". ~ .")):
            assert each.coefficients()["estimate"][0] == printed("5.027778")
        plain = rp.lm(fit.formula, people, contrasts="treatment")
        assert plain.coefficients()["estimate"][0] == printed("4.00")
    many = rp.fit_many(rp.Model(rp.lm, fit.formula), people.assign(group=1), by="group")
    assert many.coefficients()["estimate"][0] == printed("5.027778")
    with pytest.warns(rp.RWarning, match="so they were dropped, as in R"):
        fewer = rp.lm("post.1 ~ treatment", people[people["treatment"] != "B"])
    assert_close(fewer.coefficients()["estimate"], r("dropped contrasts"))


def test_an_arrow_categorical_keeps_its_order(tmp_path):
    births = data("MASS::birthwt")
    births["size"] = pd.Categorical.from_codes(births["low"], ["normal", "low"])
    births.to_parquet(tmp_path / "births.parquet")
    arrow = pd.read_parquet(tmp_path / "births.parquet", dtype_backend="pyarrow")
    own, other = (rp.glm("size ~ lwt", frame, family="binomial") for frame in (births, arrow))
    assert own.provenance.event == other.provenance.event == "low"
    assert own.coefficients().equals(other.coefficients())


def test_long_ids_stay_apart():
    ids = 10**15 + np.arange(12) % 4
    frame = pd.DataFrame({"id": ids, "y": ids % 10 + np.sin(np.arange(12))})
    with quietly():
        fit = rp.lm("y ~ 0 + factor(id)", frame)
    assert_close(fit.coefficients()["estimate"], frame.groupby("id")["y"].mean())
    assert_close(fit.predict(frame[:4])["estimate"], frame.groupby("id")["y"].mean())


def test_naive_times_are_refused_by_a_fit_on_zoned_ones():
    times = pd.date_range("2024-01-01", periods=10, freq="h")
    frame = pd.DataFrame({"t": times.tz_localize("Asia/Tokyo"), "y": np.sin(np.arange(10))})
    with quietly():
        fit = rp.lm("y ~ t", frame)
    for each in (fit, pickle.loads(pickle.dumps(fit))):
        with pytest.raises(rp.DataError, match="time zone"):
            each.predict(pd.DataFrame({"t": times}))


def test_a_text_outcome_needs_its_family():
    with pytest.raises(rp.DataError, match='family="binomial"'):
        rp.glm("type ~ glu", data("MASS::Pima.tr"))


def test_the_tests_of_a_probit_polr_use_its_link():
    housing = data("MASS::housing")
    fit = rp.polr("Sat ~ Infl + Type + Cont", housing, method="probit", weights="Freq")
    with repairing("logit link"):
        assert cell(rp.anova(fit), "Cont", "p_value") == printed("0.000128")
    assert cell(rp.anova(fit, repair=False), "Cont", "p_value") == printed("0.00020698")


def test_the_dot_takes_in_the_weights_as_r_does_unrepaired():
    fit = rp.lm("mpg ~ .", data("mtcars")[["mpg", "wt", "hp"]], weights="wt", repair=False)
    assert cell(fit.coefficients(), "hp") == printed("-0.0312186")


def test_emmeans_guesses_an_inverse_as_r_does_unrepaired():
    fit = rp.lm("log(1 + breaks) ~ wool", data("warpbreaks"), repair=False)
    with pytest.warns(rp.RWarning, match="may be incorrect"):
        means = rp.emmeans(fit, "wool", scale="response").means()
    assert_close(means["estimate"], r("guessed"))


def test_empty_levels_are_kept_as_in_r_unrepaired():
    housing = data("MASS::housing").query("Type != 'Tower'")
    with quietly():
        fit = rp.multinom("Sat ~ Type", housing, weights="Freq", repair=False)
        assert_close(fit.coefficients()["estimate"], r("empty level"))
    assert fit.doubts


def test_a_follow_up_inherits_repair_unless_it_is_given_its_own():
    looms = data("warpbreaks")[5:]
    raw, mended = (rp.lm("breaks ~ wool * tension", looms, repair=each) for each in (False, True))
    assert_close(rp.anova(raw, type=3)["statistic"][:4], r("type 3"))
    assert rp.anova(mended, type=3, repair=False).equals(rp.anova(raw, type=3))
    with repairing("contr.sum"):
        assert rp.anova(raw, type=3, repair=True).equals(rp.anova(mended, type=3))


def test_roc_turns_the_direction_as_proc_does_unrepaired():
    with warning("^The events have the lower median"):
        assert rp.roc("am ~ wt", data("mtcars")).auc()["estimate"].item() == printed("0.067")
    turned = rp.roc("am ~ wt", data("mtcars"), repair=False)
    assert turned.auc()["estimate"].item() == printed("0.933")
    assert_close(turned.threshold()[["threshold", "sensitivity", "specificity"]], r("turned"))


def test_mediate_gives_the_packages_default_call():
    found = rp.mediate(data("airquality"), "Wind", "Temp", "Ozone", method="quasi_bayesian")
    indirect = found.effects().query("effect == 'indirect'").iloc[0]
    assert [indirect["conf_low"], indirect["conf_high"]] == [
        printed("-3.5763645"),
        printed("-1.5605485"),
    ]


def test_mediate_bootstraps_a_count_outcome_as_the_package_does():
    options = {"family": "negbin", "method": "bootstrap", "control_value": 0, "treat_value": 1}
    with quietly():
        found = rp.mediate(data("pscl::bioChemists"), "phd", "ment", "art", sims=20, **options)
        indirect = found.effects().query("effect == 'indirect'")
    assert_close(indirect[["estimate", "conf_low", "conf_high"]], r("bootstrap"), rtol=1e-6)


def test_rq_gives_summary_rqs_rank_limits():
    fit = rp.rq("stack.loss ~ .", data("stackloss"), tau=0.5, se="rank")
    table = fit.coefficients(level=0.9)
    assert [cell(table, "Acid.Conc.", side) for side in ("conf_low", "conf_high")] == [
        printed("-0.2134829"),
        printed("-0.0289134"),
    ]


def test_averaging_gives_mumins_default():
    """The numbers are those of MuMIn's model.avg(dredge(fit)), a full average."""
    subsets = rp.all_subsets(rp.lm("mpg ~ wt + qsec + drat", data("mtcars")))
    row = subsets.coefficients(method="mumin").set_index("term").loc["drat"]
    expected = [0.6605133148, 1.1224229228, -1.5874556445, 2.908482274]
    assert_close(row[["estimate", "std_error", "conf_low", "conf_high"]], expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("make", "method"),
    [
        (lambda cars: rp.anova(rp.lm("mpg ~ wt + hp", cars)), "Type II"),
        (lambda cars: rp.glm("mpg ~ wt", cars), 'Wald (R\'s default: interval="profile")'),
        (lambda cars: rp.rq("mpg ~ wt", cars), 'nid (R\'s default: se="rank")'),
        (lambda cars: rp.mediate(cars, "hp", "wt", "mpg"), "bootstrap"),
    ],
)
def test_a_convention_is_printed_and_reported(make, method):
    with quietly():
        result = make(data("mtcars"))
        assert method.lower() in repr(result).lower()
        assert method.lower().split(" (")[0] in Page(rp.report(result).html).text.lower()


def test_a_reference_stores_the_level_of_any_table():
    means = rp.emmeans(rp.lm("breaks ~ wool", data("warpbreaks")), "wool").means(level=0.8)
    (found,) = rp.record(means)._located()
    assert found.table.level == 0.8
