"""Where lme4 and its kin mislead. Printed values are plain R's, on the form that it gets right."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, printed, quietly, repairing, warning

import rparity as rp

INTERCEPTS = "Reaction ~ Days + (1 | Subject)"
HERDS = "cbind(incidence, size - incidence) ~ period + (1 | herd)"


@pytest.fixture(scope="module")
def sleep():
    return data("lme4::sleepstudy")


@pytest.mark.parametrize(("shift", "unit"), [(50, 1), (2000, 1), (0, 1e6), (1.7e9, 86_400)])
def test_a_random_slope_has_one_error_at_any_origin_and_unit(sleep, shift, unit):
    frame = sleep.assign(x=unit * sleep["Days"] + shift)
    with repairing():
        fit = rp.lmer("Reaction ~ x + (x | Subject)", frame)
    assert unit * cell(fit.coefficients(), "x", "std_error") == printed("1.5458")
    assert cell(fit.coefficients(), "x", "df") == printed("17.00")
    assert rp.anova(fit)["statistic"][0] == printed("45.85")
    with quietly():
        glance = fit.glance().iloc[0]
    assert -2 * (glance["log_lik"] + np.log(unit)) == printed("1743.628")
    assert glance["r2_conditional"] == printed("0.7992")
    modes = fit.random_effects().tail(18)[["estimate", "std_error"]]
    assert_close(unit * modes, oracle("mixed")["modes"].reshape(2, 36)[:, 18:].T, 1e-3, 1e-3)
    assert fit.doubts == ()
    assert not any("autoscale" in warning or "converge" in warning for warning in fit.warnings)


@pytest.mark.parametrize("effects", ["(age | Subject)", "(age + late || Subject)"])
def test_a_repaired_fit_still_tells_of_the_slope_that_r_leaves_out_of_the_icc(effects):
    rows = data("nlme::Orthodont")
    rows = rows.assign(late=np.where(rows["age"] % 4 == 0, "yes", "no"))
    formula = f"distance ~ Sex + {effects}"
    with quietly():
        in_years = rp.lmer(formula, rows).glance()
    with repairing():
        in_months = rp.lmer(formula, rows.assign(age=12 * rows["age"]))
    with warning("leave out random effects"):
        assert_close(in_months.glance()["icc"], in_years["icc"], 1e-3)


@pytest.mark.parametrize(
    ("model", "dataset", "formula", "options"),
    [
        (rp.lmer, "lme4::sleepstudy", "log(Reaction) ~ {}(1 | Subject)", {}),
        (rp.glmer, "lme4::cbpp", HERDS.replace("period + ", "{}"), {"family": "binomial"}),
    ],
)
def test_a_computed_outcome_needs_no_written_intercept(model, dataset, formula, options):
    with quietly():
        bare, written = (model(formula.format(x), data(dataset), **options) for x in ("", "1 + "))
    pd.testing.assert_frame_equal(bare.coefficients(), written.coefficients())


def test_a_scaled_outcome_of_zero_is_no_row_without_trials(sleep):
    rows = sleep.assign(y=np.arange(180) % 3 + sleep["Subject"].cat.codes // 6)
    assert rp.lmer("scale(y) ~ Days + (1 | Subject)", rows).provenance.rows_used == 180


def test_rs_own_answer_on_a_year_is_marked(sleep):
    with warning("repair=False"):
        fit = rp.lmer(
            "Reaction ~ x + (x | Subject)", sleep.assign(x=sleep.Days + 2000), repair=False
        )
    assert cell(fit.coefficients(), "x", "std_error") == printed("0.802")
    assert "these are R's raw numbers, which are known to be off" in fit.doubts


def test_a_year_is_repaired_beyond_the_rows_that_lme4_checks():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"g": np.arange(12_000) % 30, "x": random.normal(size=12_000)})
    effects = random.normal(size=(2, 30))[:, frame["g"]]
    frame["y"] = effects[0] + effects[1] * frame["x"] + random.normal(size=12_000)
    centred = rp.lmer("y ~ x + (x | g)", frame).coefficients()
    with quietly():
        shifted = rp.lmer("y ~ x + (x | g)", frame.assign(x=frame["x"] + 2000)).coefficients()
    assert_close(shifted["std_error"][1], centred["std_error"][1], 1e-3)


@pytest.mark.parametrize(
    ("model", "dataset", "formula", "options"),
    [
        (rp.glmer, "MASS::epil", "y ~ x + (1 | subject)", {"family": "poisson"}),
        (rp.glmmtmb, "MASS::epil", "y ~ x + (1 | subject)", {}),
        (rp.clmm, "ordinal::wine", "rating ~ temp + x + (1 | judge)", {}),
    ],
)
def test_a_fixed_year_changes_no_slope_or_prediction(model, dataset, formula, options):
    frame = data(dataset).assign(x=lambda rows: np.arange(len(rows)) % 4 - 1.5)
    found = []
    for rows in (frame, frame.assign(x=frame["x"] + 2000)):
        with quietly():
            fit = model(formula, rows, **options)
            predicted = fit.predict(rows[:1], random_effects=False).iloc[0]
        slope = fit.coefficients().set_index("term").loc["x"]
        found.append(
            [each[name] for each in (slope, predicted) for name in ("estimate", "std_error")]
        )
        assert fit.doubts == ()
    assert_close(*found, 0.01)


def test_a_gamma_glmer_is_refused_and_glmmtmb_is_right(sleep):
    with pytest.raises(rp.InputError, match="glmmtmb"):
        rp.glmer(INTERCEPTS, sleep, family="Gamma", link="log")
    fit = rp.glmmtmb(INTERCEPTS, sleep, family="Gamma")
    assert fit.variance_components()["sd"][0] == printed("0.1246")
    assert fit.glance()["log_lik"][0] == printed("-883.58")


@pytest.mark.parametrize(
    ("repair", "error", "aic"), [(True, "0.30664", "194"), (False, "0.30315", "110.0")]
)
def test_glmers_errors_and_its_likelihood_under_quadrature(repair, error, aic):
    herds, options = data("lme4::cbpp"), {"family": "binomial", "repair": repair}
    with repairing("wrong standard errors") if repair else quietly():
        fit = rp.glmer(HERDS, herds, **options)
    assert cell(fit.coefficients(), "period2", "std_error") == printed(error)
    with repairing("quadrature") if repair else quietly():
        assert rp.glmer(HERDS, herds, nagq=9, **options).glance()["aic"][0] == printed(aic)


def test_a_biased_laplace_approximation_is_named():
    nails, formula = data("lme4::toenail"), "outcome ~ treatment * time + (1 | patientID)"
    with warning(r"'\(Intercept\)' is -2.51, and -1.6\d+ by quadrature"):
        fit = rp.glmer(formula, nails, family="binomial")
    assert "Laplace" in rp.apa(fit)


def test_labels_that_repeat_ask_about_nesting():
    pastes = data("lme4::Pastes")
    with warning(r"'cask' repeat .* nested .*\(1 \| batch/cask\)"):
        rp.lmer("strength ~ (1 | batch) + (1 | cask)", pastes)
    nested = rp.lmer("strength ~ (1 | batch/cask)", pastes)
    expected = list(map(printed, ["8.434", "1.657", "0.678"]))
    assert (nested.variance_components()["variance"].tolist(), nested.warnings) == (expected, ())
    assert rp.lmer("diameter ~ (1 | plate) + (1 | sample)", data("lme4::Penicillin")).warnings == ()


def test_long_ids_stay_apart(sleep):
    frame = sleep.assign(Subject=1e15 + 1 + sleep["Subject"].cat.codes)
    with repairing("merge"):
        fit = rp.lmer(INTERCEPTS, frame)
    assert fit.glance()["sigma"][0] == printed("30.99")
    assert_close(fit.predict(frame)["estimate"], fit.augment()["fitted"])
    assert rp.lmer(INTERCEPTS, frame, repair=False).glance()["sigma"][0] == printed("40.70")


def test_a_double_bar_parts_a_factors_levels():
    formula, machines = "score ~ Machine + (Machine || Worker)", data("nlme::Machines")
    with repairing("`||`"):
        fit = rp.lmer(formula, machines)
    assert_close(fit.variance_components()["variance"], oracle("mixed")["uncorrelated"], 1e-3)
    assert fit.random_correlations().empty
    with quietly():
        assert len(rp.lmer(formula, machines, repair=False).random_correlations()) == 3


def test_clmm_names_the_variances_of_two_groupings_of_one_size():
    a, b, y = oracle("mixed")["tied"].reshape(3, -1)
    with quietly():
        fit = rp.clmm("y ~ (1 | a) + (1 | b)", pd.DataFrame({"a": a, "b": b, "y": y}))
    sd = fit.variance_components().set_index("group")["sd"]
    assert_close(sd[["a", "b"]], oracle("mixed")["tied sd"], 0, 0.4)
    assert sd["a"] > sd["b"] + 1


def test_reml_fits_are_compared_by_ml_and_never_by_aic(sleep):
    larger = rp.lmer("Reaction ~ Days + (Days | Subject)", sleep)
    smaller = larger.update(". ~ . - Days")
    test = rp.anova(smaller, larger).iloc[1]
    assert (test["statistic"], test["aic"]) == (printed("23.54"), printed("1763.94"))
    with pytest.raises(rp.InputError, match="reml=False"):
        rp.aic_table(smaller, larger)
    assert len(rp.aic_table(rp.lmer(INTERCEPTS, sleep), larger)) == 2
    with pytest.raises(rp.InputError, match="not a smaller special case"):
        rp.anova(rp.lmer(INTERCEPTS, sleep), smaller)


def test_degrees_of_freedom_hold_above_3000_rows():
    frame = pd.DataFrame({"y": oracle("mixed")["big y"], "g": np.arange(3006) // 501})
    fit = rp.lmer("y ~ arm + (1 | g)", frame.assign(arm=np.where(frame["g"] < 3, "a", "b")))
    for table in (rp.emmeans(fit, "arm").contrasts(), rp.anova(fit)):
        assert_close(table["p_value"], oracle("mixed")["big"], 1e-3)


def test_a_singular_fit_is_named_and_kenward_roger_keeps_its_groups():
    with warning("singular: for .* by 'Batch'"):
        fit = rp.lmer("Yield ~ (1 | Batch)", data("lme4::Dyestuff2"))
    df = [fit.coefficients(df=df)["df"][0] for df in ("satterthwaite", "kenward_roger")]
    assert df == [pytest.approx(29), pytest.approx(5)]
    with quietly():
        assert "singular" in rp.apa(fit)


def test_kenward_roger_refuses_what_it_cannot_do(sleep):
    random = np.random.default_rng(0)
    crossed = pd.DataFrame({n: random.integers(0, 200, 4000) for n in "ab"})
    crossed["y"] = random.normal(size=4000) + crossed["a"] % 3 + crossed["b"] % 2
    with pytest.raises(rp.DataError, match="exhaust memory"):
        rp.lmer("y ~ (1 | a) + (1 | b)", crossed, df="kenward_roger")
    for options in ({"reml": False}, {"weights": "w"}):
        with pytest.raises(rp.InputError, match="REML and without weights"):
            rp.lmer(INTERCEPTS, sleep.assign(w=0.5), df="kenward_roger", **options)


def test_weights_of_zero_and_whole_weights(sleep):
    formula = "Reaction ~ Days + (Days | Subject)"
    with repairing("weight zero"):
        fit = rp.lmer(formula, sleep.assign(w=1.0 * (sleep["Days"] > 0)), weights="w")
    without = rp.lmer(formula, sleep[sleep["Days"] > 0])
    assert_close(fit.variance_components()["variance"], without.variance_components()["variance"])
    with warning("inverse-variance weights"):
        rp.lmer(INTERCEPTS, sleep.assign(w=2), weights="w")


def test_a_new_group_is_marked(sleep):
    fit = rp.lmer("Reaction ~ Days + (Days | Subject)", sleep)
    with warning("'Subject' that the fit never saw"):
        table = fit.predict(pd.DataFrame({"Days": 5, "Subject": ["308", "308.0"]}))
    assert table["estimate"].tolist() == [printed("352.0"), printed("303.7")]
    assert table["new_group"].tolist() == [False, True]
    assert fit.predict(pd.DataFrame({"Days": [5], "Subject": 308.0}))["estimate"][0] == printed(
        "352.0"
    )
    with pytest.raises(rp.DataError, match="random_effects=False"):
        fit.predict(pd.DataFrame({"Days": [5]}))


def test_a_typical_group_is_not_the_population():
    rows = data("MASS::epil")
    with quietly():
        fit = rp.glmer("y ~ trt + (1 | subject)", rows, family="poisson")
    with warning("not the means of the population"):
        typical = fit.predict(rows[:1], random_effects=False)["estimate"]
    # The mean of a log-normal variable.
    factor = np.exp(fit.variance_components()["variance"][0] / 2)
    assert_close(
        fit.predict(rows[:1], random_effects="average")["estimate"], typical * factor, 1e-9
    )


def test_a_false_alarm_is_dropped_and_rs_numbers_stay():
    rows, formula = data("nlme::Orthodont"), "distance ~ age + (age | Subject)"
    with warning("failed to converge"):
        raw = rp.lmer(formula, rows.assign(age=rows["age"] + 3), repair=False)
    fit = rp.lmer(formula, rows.assign(age=rows["age"] + 3))
    assert (fit.warnings, fit.doubts) == ((), ())
    pd.testing.assert_frame_equal(fit.coefficients(), raw.coefficients(), check_exact=True)


def test_separation_is_named():
    rows = data("MASS::epil").assign(never=lambda rows: (rows["y"] == 0) & (rows["period"] < 3))
    with warning("no finite estimate for 'neverTRUE'"):
        rp.glmer("y ~ never + (1 | subject)", rows, family="poisson")
    with warning("zero equation has no finite estimate"):
        rp.glmmtmb("breaks ~ wool", data("warpbreaks"), ziformula="~ 1")


@pytest.mark.parametrize(
    ("formula", "cause"),
    [
        ("Reaction ~ Days", "no random-effects term"),
        ("Reaction ~ Days + 1 | Subject", "in brackets"),
        ("Reaction ~ . + (1 | Subject)", "List the terms"),
        ("Reaction ~ Days:(1 | Subject)", "by itself"),
        ("Reaction ~ (1 | Subject) + (Days | Subject)", "the same effect"),
        ("Reaction ~ (1 | factor(Subject))", "only columns"),
        ("Reaction ~ (1 | Subject:Days)", "cannot be distinguished from the residuals"),
        ("Reaction ~ (1 | one)", "too few groups"),
        ("Reaction ~ (0 | Subject)", "no effect in it"),
    ],
)
def test_a_model_that_cannot_be_is_refused_with_the_cause(sleep, formula, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.lmer(formula, sleep.assign(one=1))


def test_other_refusals(sleep):
    for cause, call in {
        "That is for .*lmer": lambda: rp.lm(INTERCEPTS, sleep),
        "single random effect": lambda: rp.clmm("Days ~ (Reaction | Subject)", sleep, nagq=5),
        "below 1": lambda: rp.glmmtmb(INTERCEPTS, sleep, family="beta"),
        "whole number": lambda: rp.glmmtmb(INTERCEPTS, sleep),
        "only terms": lambda: rp.glmmtmb("Days ~ 1", sleep, ziformula="Days ~ 1"),
        "may not": lambda: rp.glmmtmb("Days ~ 1", sleep, dispformula="~ system('true')"),
    }.items():
        with pytest.raises(rp.InputError, match=cause):
            call()


@pytest.mark.parametrize("levels", ["AB", "BA"])
def test_random_terms_follow_the_contrasts(levels):
    rows = data("nlme::Machines").query("Machine != 'C'")
    rows["Machine"] = pd.Categorical(rows["Machine"].astype(str), list(levels))
    with repairing("`contrasts`"):
        fit = rp.lmer("score ~ Machine + (Machine || Worker)", rows, contrasts="sum")
        alone = rp.lmer("score ~ (Machine | Worker)", rows, contrasts="sum")
    assert_close(fit.coefficients()["std_error"], oracle("mixed")["signed errors"], 1e-5)
    assert_close(fit.predict(rows)["estimate"], oracle("mixed")["signed fitted"], 1e-6)
    own = fit.group_coefficients().sort_values(["term", "level"])["estimate"]
    assert_close(abs(own), abs(oracle("mixed")["signed own"]), 1e-4)
    assert_close(alone.variance_components()["variance"][:2], oracle("mixed")["signed alone"], 1e-3)


def test_what_r_has_no_answer_for_is_no_repair(sleep):
    wine = data("ordinal::wine").assign(copy=oracle("mixed")["idle groups"])
    looms = pd.concat([data("warpbreaks").assign(copy=n) for n in range(3)], ignore_index=True)
    rows = sleep.assign(y=np.digitize(sleep["Reaction"], [270, 320]), x=sleep["Days"] / 3 - 1.5)
    with quietly():
        rated = rp.clmm("rating ~ temp + (1 | copy)", wine)
        counted = rp.glmmtmb("breaks ~ wool + (1 | copy)", looms, family="poisson")
    parted = rp.clmm("y ~ x + (x || Subject)", rows)
    assert_close(rated.coefficients()["std_error"], oracle("mixed")["clm"], 1e-3)
    assert_close(counted.glance()["log_lik"], oracle("mixed")["glm"], 1e-6)
    assert counted.glance()["icc"][0] == pytest.approx(0, abs=1e-6)
    found = [parted.coefficients()["estimate"][0], parted.glance()["log_lik"][0]]
    assert_close(found, oracle("mixed")["parted"], 1e-4)
    assert not any("Repaired" in text for fit in (rated, counted) for text in fit.warnings)


@pytest.mark.parametrize("repair", [True, False])
def test_a_glmer_that_cannot_be_fitted_names_the_cause(repair):
    rows = pd.DataFrame({"g": np.arange(120) % 12, "x": np.random.default_rng(0).normal(size=120)})
    rows["y"], options = rows["x"] > 0, {"family": "binomial", "repair": repair}
    with pytest.raises(rp.DataError, match="Separation: .* no finite estimate for 'x'"):
        rp.glmer("y ~ x + (1 | g)", rows, **options)
    with pytest.raises(rp.DataError, match="Leave `link` out"):
        rp.glmer("y ~ x + (1 | g)", rows, link="log", **options)


def test_a_random_slope_for_each_of_many_levels_is_refused():
    rows = pd.DataFrame({"g": np.arange(900) % 7, "y": np.random.default_rng(0).normal(size=900)})
    with pytest.raises(rp.DataError, match="465 variances and correlations, and the limit is 120"):
        rp.lmer("y ~ (f | g)", rows.assign(f=pd.Categorical(np.arange(900) % 30)))


def test_the_profile_of_a_weighted_lmer_is_refused(sleep):
    fit = rp.lmer(INTERCEPTS, sleep.assign(w=(1 + sleep["Days"]) / 4), weights="w")
    with pytest.raises(rp.InputError, match="far too narrow"):
        fit.coefficients(interval="profile")
    with quietly():
        raw = fit.coefficients(interval="profile", repair=False).iloc[1]
    assert raw["conf_high"] - raw["conf_low"] < raw["std_error"]
