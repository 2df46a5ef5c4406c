"""The mixed models against mixed.R. The differential test has their ordinary tables."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from support import assert_close, data, oracle, printed, quietly

import rparity as rp

SLOPES = "Reaction ~ Days + (Days | Subject)"
LIMITS = ["conf_low", "conf_high"]


def r(key):
    return oracle("mixed")[key]


@pytest.fixture(scope="module")
def sleep():
    return data("lme4::sleepstudy")


@pytest.fixture(scope="module")
def slopes(sleep):
    return rp.lmer(SLOPES, sleep)


def growth(**options):
    teeth = data("nlme::Orthodont").reset_index(drop=True).drop([2, 9, 40, 76, 77])
    return rp.lmer("distance ~ age * Sex + (1 | Subject)", teeth, **options)


def test_profile_limits_are_those_of_confint():
    fit, options = growth(), {"interval": "profile", "level": 0.9}
    tables = [fit.variance_components(**options), fit.coefficients(**options)]
    assert_close(pd.concat(tables)[LIMITS], r("profile"), 1e-6)


def test_a_profile_leaves_the_fit_as_it_was():
    herds = data("lme4::cbpp")
    formula = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
    with quietly():
        fit = rp.glmer(formula, herds, family="binomial")
    before = fit.random_effects(level=0.9)
    fit.variance_components(interval="profile")
    assert_close(fit.random_effects()[["estimate", "std_error"]], before[["estimate", "std_error"]])


@pytest.mark.parametrize("jobs", [1, 2])
def test_bootstrap_limits_are_those_of_confint_on_any_workers(slopes, jobs):
    options = {"interval": "bootstrap", "level": 0.9, "boot_n": 50, "seed": 7, "jobs": jobs}
    tables = [slopes.variance_components(**options), slopes.random_correlations(**options)]
    assert_close(pd.concat(tables)[LIMITS], r("bootstrap"), 1e-6)


def test_each_groups_effects_and_coefficients(slopes):
    assert_close(slopes.random_effects()[["estimate", "std_error"]], r("modes"))
    own = slopes.group_coefficients()
    assert_close(own["estimate"], r("own coefficients"))
    assert own.iloc[18, :3].tolist() == ["Subject", "308", "Days"]


def test_the_shares_of_variance_are_performances(slopes):
    glance = slopes.glance().iloc[0]
    assert (glance["r2_conditional"], glance["r2_marginal"]) == (
        printed("0.7992"),
        printed("0.2787"),
    )


def test_a_lone_random_term_is_tested_against_lm():
    assert_close(growth().random_term_tests()[["statistic", "df", "p_value"]], r("ranova"), 1e-7)


@pytest.mark.parametrize("df", ["satterthwaite", "kenward_roger"])
def test_slopes_means_and_predictions_have_the_fits_degrees_of_freedom(df):
    fit, key = growth(df=df), df.replace("_", "-")
    columns = ["estimate", "std_error", "df", *LIMITS]
    assert_close(rp.simple_slopes(fit, "age", "Sex").slopes()[columns], r(f"slopes {key}"), 1e-7)
    assert_close(rp.emtrends(fit, "age", "Sex").trends()[columns], r(f"slopes {key}"), 1e-7)
    new = pd.DataFrame({"age": [8, 13] * 2, "Sex": np.repeat(["Male", "Female"], 2)})
    predicted = fit.predict(new, random_effects=False)[["estimate", "std_error", *LIMITS]]
    assert_close(predicted, r(f"means {key}"), 1e-7)
    assert key.title() in repr(rp.emmeans(fit, "Sex", by="age", at={"age": 11}))


def test_a_johnson_neyman_boundary_is_no_laxer_than_the_slopes_own_test():
    fit = growth()
    edge = rp.johnson_neyman(fit, "Sex", "age").boundaries(all_roots=True)["moderator_value"]
    with quietly():
        tests = rp.simple_slopes(fit, "Sex", "age", at=[edge.max()]).slopes()
    assert 0.04 < tests["p_value"][0] <= 0.05


def test_kenward_and_rogers_f_tests():
    table = rp.anova(growth(df="kenward_roger"))
    assert_close(table[["df_denominator", "statistic", "p_value"]], r("kenward-roger F"), 1e-7)
    assert "Kenward-Roger" in rp.apa(growth(), options={"df": "kenward_roger"})


def test_backward_elimination_keeps_the_random_terms(sleep):
    noisy = sleep.assign(noise=np.random.default_rng(0).normal(size=180))
    fit = rp.lmer("Reaction ~ Days + noise + (1 | Subject)", noisy)
    assert rp.backward(fit).fit.formula == "Reaction ~ Days + (1 | Subject)"
    assert fit.update(". ~ . - noise", repair=False).formula == "Reaction ~ Days + (1 | Subject)"


def test_zeros_may_have_terms_and_groups_of_their_own():
    counts = data("glmmTMB::Salamanders")
    options = {"family": "poisson", "ziformula": "~ mined + (1 | spp)"}
    fit = rp.glmmtmb("count ~ mined + (1 | site)", counts, **options)
    table = fit.coefficients()
    assert table["component"].tolist() == ["location"] * 2 + ["zero"] * 2
    assert_close(table[["estimate", "std_error", "statistic", "p_value"]], r("inflated"))
    assert_close(fit.variance_components()["sd"], r("inflated sd"))
    for scale, kind in {
        "response": "response",
        "conditional": "conditional",
        "zero": "zprob",
    }.items():
        predicted = fit.predict(counts.iloc[[0, 29, 199]], scale=scale)
        assert_close(predicted["estimate"], r(f"inflated {kind}"), 1e-6)
    smaller = rp.glmmtmb(fit.formula, counts, family="poisson", ziformula="~ (1 | spp)")
    assert rp.anova(smaller, fit)["df"][1] == 1


@pytest.mark.parametrize("family", ["beta", "tweedie"])
def test_shares_and_amounts(sleep, family):
    y = sleep["Reaction"] / 500 if family == "beta" else (sleep["Reaction"] - 250).clip(lower=0)
    fit = rp.glmmtmb("y ~ Days + (1 | Subject)", sleep.assign(y=y), family=family)
    table = fit.coefficients()
    assert_close(
        [*table["estimate"], *table["std_error"], fit.glance()["dispersion"][0]], r(family)
    )


def test_a_paper_table_has_variances_and_groups_but_no_reml_aic(sleep, slopes):
    by_ml = rp.lmer("Reaction ~ (1 | Subject)", sleep, reml=False)
    rows = rp.model_table([slopes, by_ml]).to_frame().set_index("term")
    assert rows.loc["Variance: Subject Days"].tolist() == ["35.072", ""]
    assert rows.loc["Correlation: Subject (Intercept), Days", "(1)"] == "0.066"
    assert rows.loc["Groups: Subject"].tolist() == ["18", "18"]
    assert rows.loc["AIC"].tolist() == ["", "1,916.5"]


def test_sentences_give_the_random_effects(slopes):
    text = rp.apa(slopes).replace("\xa0", " ")
    assert "For each unit of Days, b = 10.47, 95% CI [7.21, 13.73], t(17.0) = 6.77" in text
    assert "18 groups of Subject, the SD was 24.74 for the intercept and 5.92 for Days" in text


def test_what_is_sent_on_names_no_group(sleep, tmp_path):
    fit = rp.lmer(SLOPES, sleep.assign(Subject="Zq7secret" + sleep["Subject"].astype(str)))
    page = rp.report(fit).html
    assert all(text in page for text in ("Singular fit", "Convergence", "18 of Subject"))
    rp.record(fit, tmp_path / "reference.json")
    assert "Zq7secret" not in page + (tmp_path / "reference.json").read_text()
    names = [label.get_text() for label in rp.plot_random_effects(fit).get_yticklabels()]
    assert (names[0], names[-1]) == ("Zq7secret309", "Zq7secret337")


def test_many_fits(sleep):
    halves = sleep.assign(late=sleep["Days"] > 4)
    model = rp.Model(rp.lmer, "Reaction ~ Days + (1 | Subject)")
    stacked = rp.fit_many(model, halves, by="late").apply("variance_components")
    alone = model.fit(halves[halves["late"]]).variance_components()
    assert stacked["variance"].tolist()[2:] == alone["variance"].tolist()


@pytest.mark.filterwarnings("ignore")
def test_mixedlm_is_a_candidate(sleep):
    fit = rp.lmer("Reaction ~ Days + (1 | Subject)", sleep)
    model = smf.mixedlm("Reaction ~ Days", sleep, groups="Subject")
    verdict = rp.compare(fit, model.fit(), tolerance=1e-4)
    failed = verdict.table[~verdict.table["passed"]]
    assert set(failed["quantity"]) <= {"p_value", *LIMITS}
    assert "z for t" in verdict.causes[0]
    assert "MixedLM" in verdict.causes[0]
    assert "ML for REML" in " ".join(rp.compare(fit, model.fit(reml=False), tolerance=1e-4).causes)


@pytest.mark.parametrize("kind", [2, 3])
def test_repeated_measures_are_those_of_car(kind):
    long = data("carData::OBrienKaiserLong").sample(frac=1, random_state=0)
    with pytest.warns(rp.RWarning, match="rejects sphericity for 'hour'"):
        found = rp.repeated_anova(
            long, "score", "id", ["phase", "hour"], ["treatment", "gender"], type=kind
        )
    tests = found.tests()
    assert tests["term"].tolist() == r(f"repeated terms {kind}")
    columns = ["sum_sq", "df", "error_sum_sq", "df_denominator", "statistic", "p_value"]
    assert_close(tests[columns], r(f"repeated {kind}"), 1e-9)
    assert_close(tests.filter(regex="geisser|feldt").dropna(), r(f"corrected {kind}"), 1e-9)
    assert_close(found.sphericity()[["statistic", "p_value"]], r(f"mauchly {kind}"), 1e-9)
    # The errors of the subjects, of phase, of hour, and of both.
    errors = tests["error_sum_sq"].iloc[[0, 3, 7, 11]].sum()
    assert_close(tests["generalized_eta_squared"], tests["sum_sq"] / (tests["sum_sq"] + errors))


def test_repeated_measures_count_who_is_left_out_and_hold_in_any_unit(sleep):
    early = sleep[sleep["Days"] < 2]
    with pytest.warns(rp.RWarning, match="1 of the 18 subjects"):
        found = rp.repeated_anova(early[1:], "Reaction", "Subject", "Days")
    assert found.provenance.rows_dropped == (0,)
    changes = early[2:].groupby("Subject", observed=True)["Reaction"].diff().dropna()
    assert_close(found.tests()["statistic"], [(changes.mean() / changes.sem()) ** 2])
    assert found.tests()["p_greenhouse_geisser"].isna().all()
    tiny = early[2:].assign(Reaction=early["Reaction"] * 1e-12)
    again = rp.repeated_anova(tiny, "Reaction", "Subject", "Days").tests()
    assert_close(again["statistic"], found.tests()["statistic"])
    with pytest.raises(rp.DataError, match="'late' varies within a subject"):
        rp.repeated_anova(
            sleep.assign(late=sleep["Days"] > 4), "Reaction", "Subject", "Days", "late"
        )


def test_random_effects_in_a_table_have_their_labels(sleep):
    rows = sleep.assign(late=np.where(sleep["Days"] > 4, "yes", "no"))
    rows.attrs["labels"] = {"Days": "Nights", "Subject": "Person", "late": "Second half"}
    with quietly():
        fit = rp.lmer("Reaction ~ late + sqrt(Days) + (late + sqrt(Days) | Subject)", rows)
        text = str(rp.model_table(fit))
    assert "Variance: Person sqrt(Nights)" in text
    assert "Correlation: Person (Intercept), Second half: yes" in text


def test_glmmtmb_names_its_family_and_the_labels_in_its_equations():
    rows = data("glmmTMB::Salamanders")
    rows.attrs["labels"] = {"mined": "Mining", "DOY": "Day of the year"}
    with quietly():
        text = str(rp.glmmtmb("count ~ 1", rows, ziformula="~ mined", dispformula="~ DOY"))
    assert "(negative binomial, log link)" in text
    assert "Zero inflation: log odds of an excess zero ~ Mining" in text
    assert "Dispersion: log of the dispersion ~ Day of the year" in text


@pytest.mark.parametrize("fast", [False, True])
def test_a_glmer_may_have_no_fixed_effect(fast):
    formula, herds = "cbind(incidence, size - incidence) ~ 0 + (1 | herd)", data("lme4::cbpp")
    plain = rp.evaluate_r(
        f"data.frame(l = c(logLik(lme4::glmer({formula}, lme4::cbpp, binomial))))"
    )
    with quietly():
        found = rp.glmer(formula, herds, family="binomial", fast=fast).glance()
    assert_close(found["log_lik"], plain["result"]["l"], rtol=1e-5)
