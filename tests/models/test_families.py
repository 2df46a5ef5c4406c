"""The traps of logistic, ordinal, multinomial and count models, and their repairs."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_close, cell, data, printed, quietly, repairing, results_of_script

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:.*events per parameter:rparity.RWarning")
SATISFACTION = ["Low", "Medium", "High"]


@pytest.fixture(scope="module")
def tenants():
    housing = data("MASS::housing")
    return housing.loc[housing.index.repeat(housing["Freq"])]


def repaired(model, *arguments, **options):
    with pytest.warns(rp.RWarning, match="Repaired"):
        return model(*arguments, **options)


def raw(model, *arguments, **options):
    with pytest.warns(rp.RWarning, match="R's raw answer, which"):
        return model(*arguments, repair=False, **options)


def test_an_ordinal_outcome_is_not_sorted_as_text(tenants):
    text = tenants.assign(Sat=tenants["Sat"].astype(str))
    digits = text.replace({"Sat": dict(zip(SATISFACTION, ["1", "2", "10"], strict=True))})
    for frame in (text, digits, *(each.astype({"Sat": "category"}) for each in (text, digits))):
        with pytest.raises(rp.DataError, match=r"no stated order.*order="):
            rp.polr("Sat ~ Infl", frame)
    for outcome in ("factor(Sat)", "ordered(Sat)"):
        with pytest.raises(rp.DataError, match="no stated order"):
            rp.clm(f"{outcome} ~ Infl", text)
    for fit in (
        rp.polr("Sat ~ Infl", text, order=SATISFACTION),
        rp.polr('factor(Sat, levels = c("Low", "Medium", "High")) ~ Infl', text),
        rp.polr("Sat ~ Infl", text.assign(Sat=pd.Categorical(text["Sat"], SATISFACTION))),
    ):
        assert cell(fit.coefficients(), "InflHigh") == printed("1.248683")


@pytest.mark.parametrize("unit", [100, 365])
def test_polrs_standard_errors_do_not_depend_on_units(unit):
    fit = repaired(rp.polr, f"poverty ~ I(age * {unit})", data("carData::WVS"))
    assert fit.coefficients()["statistic"][0] == printed("8.656")
    assert "8.656" in fit.summary()


@pytest.mark.parametrize(
    ("model", "right", "wrong"), [(rp.zeroinfl, 8.258, "30.3"), (rp.hurdle, 8.535, "30.1")]
)
def test_nor_do_pscls(model, right, wrong):
    arguments = ("art ~ I(ment * 100)", data("pscl::bioChemists"))
    z = repaired(model, *arguments).coefficients()["statistic"][1]
    assert z == pytest.approx(right, rel=1e-3)
    assert raw(model, *arguments).coefficients()["statistic"][1] == printed(wrong)


def test_repair_off_gives_polrs_raw_answer():
    fit = raw(rp.polr, "poverty ~ I(age * 100)", data("carData::WVS"))
    assert fit.coefficients()["statistic"][0] == printed("15.42")


def test_multinom_with_uncentred_predictors():
    arguments = ("type ~ Na + Si + Al", data("MASS::fgl"))
    columns = ["estimate", "std_error"]
    right = repaired(rp.multinom, *arguments).coefficients().loc[2, columns]
    assert right.tolist() == [printed("-0.5507"), printed("0.3621")]
    wrong = raw(rp.multinom, *arguments).coefficients().loc[2, columns]
    assert wrong.tolist() == [printed("-0.747"), printed("0.056")]


def test_polr_is_given_a_start_where_it_finds_none():
    frame = pd.DataFrame({"x": range(1, 10), "y": [1, 1, 1, 2, 3, 2, 3, 2, 3]})
    assert cell(repaired(rp.polr, "y ~ x", frame).coefficients(), "x") == printed("0.95688")
    with pytest.raises(rp.RError, match="starting values"):
        rp.polr("y ~ x", frame, repair=False)


def _sample(seed):
    random = np.random.default_rng(seed)
    x, z = random.normal(size=(2, 300))
    latent = x + z / 2 + random.logistic(size=300)
    counts = random.negative_binomial(4, 4 / (4 + np.exp(1.5 + x / 3)))
    visits = counts * (latent > -1)
    return pd.DataFrame(
        {
            "x": x,
            "z": z,
            "rating": np.digitize(latent, [-1, 1]),
            "event": latent > 0,
            "visits": visits,
        }
    )


OUTCOMES = {
    "polr": ("rating", {}),
    "clm": ("rating", {}),
    "multinom": ("rating", {}),
    "zeroinfl": ("visits", {"dist": "negbin"}),
    "hurdle": ("visits", {"dist": "negbin"}),
    "glm_nb": ("visits", {}),
    "firth": ("event", {}),
}


def _fit(name, frame, terms="x + z", **more):
    outcome, arguments = OUTCOMES[name]
    with quietly():
        return getattr(rp, name)(f"{outcome} ~ {terms}", frame, **arguments, **more)


@pytest.mark.parametrize("name", OUTCOMES)
@settings(max_examples=10)
@given(seed=st.integers(0, 99), power=st.floats(-6, 8), shift=st.sampled_from([0, 30, 2000, -1e5]))
def test_multiplying_or_shifting_a_predictor_leaves_its_z_unchanged(name, seed, power, shift):
    frame = _sample(seed)
    moved = frame.assign(x=(frame["x"] + shift) * 10**power)
    with quietly():
        before, after = (
            _fit(name, each).coefficients().query("term == 'x'") for each in (frame, moved)
        )
    assert_close(after["statistic"], before["statistic"], rtol=2e-3)


@pytest.mark.parametrize("name", ["polr", "clm", "multinom", "zeroinfl", "hurdle"])
def test_a_repaired_object_gives_r_itself_the_right_numbers(name, tmp_path):
    frame = _sample(1)
    sound, fit = _fit(name, frame), _fit(name, frame.assign(x=frame["x"] * 1e6 + 1e9))
    assert fit.warnings[0].startswith("Repaired")
    call = {
        "polr": 't(predict(fit, dat, "probs"))',
        "multinom": 't(predict(fit, dat, "probs"))',
        "clm": 't(predict(fit, dat[c("x", "z")])$fit)',
    }.get(name, "predict(fit, dat)")
    script = tmp_path / "script.R"
    script.write_text(
        f"{fit.r_code()}\nresults <- list(r = list(errors = sort(sqrt(diag(vcov(fit)))), "
        f"log_lik = logLik(fit), predicted = {call}))\n",
        "utf-8",
    )
    from_r = results_of_script(script)
    assert_close(from_r["r/errors"], np.sort(fit.coefficients()["std_error"]))
    # The sound fit is R's own, good to its optimizer's tolerance.
    assert_close(from_r["r/log_lik"], sound.glance()["log_lik"], rtol=1e-7)
    assert_close(from_r["r/predicted"], sound.predict()["estimate"], rtol=1e-3)


@pytest.mark.parametrize("name", ["polr", "multinom"])
def test_a_repaired_object_never_gives_r_s_wrong_errors(name, tmp_path):
    frame = _sample(1)
    fit = _fit(name, frame.assign(x=frame["x"] * 1e6 + 1e9))
    shown = {"polr": "coef(summary(fit))[, 2]", "multinom": "t(summary(fit)$standard.errors)"}[name]
    script = tmp_path / "script.R"
    script.write_text(
        f"""{fit.r_code()}
        print(fit)
        without_the_method <- structure(fit, class = class(fit)[-1])
        results <- list(r = list(
          summary = {shown},
          stops = inherits(try(vcov(without_the_method), silent = TRUE), "try-error")
        ))
        """,
        "utf-8",
    )
    from_r = results_of_script(script)
    assert_close(from_r["r/summary"], fit.coefficients()["std_error"])
    assert from_r["r/stops"].item() == 1


@pytest.mark.parametrize("name", OUTCOMES)
def test_levels_that_no_complete_row_has_are_left_out(name):
    frame = _sample(2)
    groups = np.where(frame["z"] > 0, "b", "c")
    groups[0] = "a"
    frame = frame.assign(g=pd.Categorical(groups, ["a", "b", "c", "d"]), x=frame["x"][1:])
    fit = _fit(name, frame, "x + g")
    assert fit.provenance.reference_levels["g"] == "b"
    expected = _fit(name, frame[1:].astype({"g": str}), "x + g").coefficients()
    pd.testing.assert_frame_equal(fit.coefficients(), expected)
    with pytest.raises(rp.DataError, match="never saw"):
        fit.predict(frame.head(1))


@pytest.mark.parametrize("name", OUTCOMES)
def test_weights_are_repeated_rows(name):
    frame = _sample(3).assign(cases=np.arange(300) % 3)
    weighted = _fit(name, frame, weights="cases")
    repeated = _fit(name, frame.loc[frame.index.repeat(frame["cases"])])
    # Each is within a hundredth of a standard error of the maximum.
    assert_close(
        weighted.coefficients()["statistic"], repeated.coefficients()["statistic"], 0, 0.02
    )
    with quietly():
        glance = weighted.glance()
    assert (glance["n_obs"].item(), glance["n_dropped"].item()) == (200, 100)
    assert_close(glance["statistic"], repeated.glance()["statistic"], rtol=1e-5)


@pytest.mark.parametrize("name", OUTCOMES)
def test_backward_elimination_ends_at_a_fit_of_the_same_kind(name):
    frame = _sample(4).assign(**{"mere noise": np.tile([-1, 0, 1], 100)})
    fit = _fit(name, frame, "x + (z > 0):`mere noise`")
    with quietly():
        elimination = rp.backward(fit, alpha=0.001, keep=["x"])
    assert type(elimination.fit) is type(fit)
    assert elimination.fit.formula.endswith(("~ x", "~ x | x"))


def test_follow_ups_use_the_fits_own_data(tenants):
    fit = rp.polr("Sat ~ Infl", tenants)
    rp.polr("Sat ~ Infl", tenants.assign(Infl=tenants["Infl"].array[::-1])[::4])
    assert fit.coefficients()["std_error"][0] == printed("0.1035704")
    assert rp.brant(fit, repair=False)["statistic"][0] == printed("0.9319171")
    assert rp.nominal_test(rp.clm("Sat ~ Infl", tenants))["statistic"].item() == printed(
        "0.9092555"
    )


def test_brant_counts_weights():
    housing = data("MASS::housing")
    fit = rp.polr("Sat ~ Infl + Type + Cont", housing, weights="Freq")
    tenants = housing.loc[housing.index.repeat(housing["Freq"])]
    package = rp.brant(rp.polr(fit.formula, tenants), repair=False).iloc[0]
    assert [package["statistic"], package["p_value"]] == [printed("8.533034"), printed("0.2015926")]
    with repairing("ignores the weights"):
        assert rp.brant(fit)["statistic"][0] == printed("8.534498")
    shares = rp.polr("Sat ~ Infl", housing.assign(Freq=housing["Freq"] / 2), weights="Freq")
    with pytest.raises(rp.DataError, match="numbers of cases"):
        rp.brant(shares)


def test_brant_takes_computed_variables_held_rows_and_any_name_even_after_firth():
    frame = _sample(5).rename(columns={"z": "z1"})
    frame = frame.assign(gappy=frame["x"][5:] ** 2)
    _fit("firth", frame, "x")
    with quietly():
        fit = _fit("clm", frame, "log(x + 9) + z1 + gappy").update(". ~ . - gappy")
    plain = _fit("polr", frame[5:].assign(a=np.log(frame["x"] + 9), b=frame["z1"]), "a + b")
    with repairing("untransposed"):
        assert rp.brant(fit)["term"].tolist() == ["Omnibus", "log(x + 9)", "z1"]
        for repair in (True, False):
            assert_close(*(rp.brant(each, repair=repair)["statistic"] for each in (fit, plain)))


def test_the_null_model_keeps_the_offset_and_the_rows():
    claims = rp.glm(
        "Claims ~ Age + offset(log(Holders))", data("MASS::Insurance"), family="poisson"
    )
    with repairing("pR2"):
        assert claims.glance()["r2_mcfadden"].item() == printed("0.146074")
    hot = rp.glm("Temp > 80 ~ Ozone", data("airquality"), family="binomial")
    assert hot.glance()["r2_mcfadden"].item() == printed("0.3769272")


def test_pseudo_r_squared_does_not_depend_on_grouping(tenants):
    tenants = tenants.assign(content=tenants["Sat"] == "High")
    counts = pd.crosstab(tenants["Infl"].array, tenants["content"].array).set_axis(
        ["no", "yes"], axis=1
    )
    columns = ["r2_mcfadden", "adj_r2_mcfadden", "r2_cox_snell", "r2_nagelkerke"]
    expected = rp.glm("content ~ Infl", tenants, family="binomial").glance()[columns]
    grouped = rp.glm("cbind(yes, no) ~ Infl", counts.reset_index(names="Infl"), family="binomial")
    assert_close(grouped.glance()[columns], expected, 1e-8)


def test_the_zero_equations_point_opposite_ways():
    for model, slope in [(rp.zeroinfl, "-0.127"), (rp.hurdle, "0.081")]:
        with quietly():
            table = model("art ~ ment", data("pscl::bioChemists")).coefficients()
        assert table.query("component == 'zero'")["estimate"].iloc[1] == printed(slope)


def test_quasi_separation_is_flagged_and_firth_mends_it():
    frame = pd.DataFrame({"g": [0] * 5 + [1] * 5, "y": [0, 1, 0, 1, 0, 1, 1, 1, 1, 1]})
    with pytest.warns(rp.RWarning, match=r"Separation.*for 'g'\..*firth"):
        fit = rp.glm("y ~ g", frame, family="binomial")
    assert cell(fit.coefficients(), "g") == printed("19.97")
    assert cell(rp.firth("y ~ g", frame).coefficients(), "g") == printed("2.734368")
    grouped = pd.DataFrame({"g": [0, 1], "yes": [2, 5], "no": [3, 0]})
    assert cell(rp.firth("cbind(yes, no) ~ g", grouped).coefficients(), "g") == printed("2.734368")


def test_probabilities_of_nearly_0_or_1_are_not_separation():
    frame = pd.DataFrame({"x": [-900, -2, -1, 0, 1, 2, 3, 900], "y": [0, 0, 1, 0, 0, 1, 1, 1]})
    with pytest.warns(rp.RWarning, match="^glm.fit: fitted probabilities numerically 0 or 1"):
        rp.glm("y ~ x", pd.concat([frame] * 3), family="binomial", repair=False)
    # Any warning from here on fails the test.
    rows = pd.concat([frame] * 6).assign(z=[0, 1, 3] * 16)
    fit = rp.glm("y ~ x + z", rows, family="binomial")
    assert not rp.separation(fit)["infinite"].any()
    (note,) = fit.warnings
    assert note.startswith("Note: R found fitted probabilities numerically 0 or 1")
    for kind in (1, 2, 3):
        rp.anova(fit, type=kind)
    rp.drop1(fit)
    rp.add1(fit, "x:z")
    rp.step(fit)
    rp.backward(fit)
    rp.all_subsets(fit)
    fit.coefficients(interval="profile")
    fit.coefficients(standardize=True)


def test_fitted_rates_of_nearly_0_are_not_separation():
    frame = pd.DataFrame({"x": [-900, -2, -1, 0, 1, 2], "y": [0, 1, 0, 3, 4, 9]})
    (note,) = rp.glm("y ~ x", frame, family="poisson").warnings
    assert note.startswith("Note: R found fitted rates numerically 0")


@pytest.mark.parametrize(
    ("model", "limit"), [(rp.glm, "maxit"), (rp.rlm, "maxit"), (rp.lmrob, "max_it")]
)
def test_a_failure_to_converge_is_told_once_and_by_a_refit(model, limit):
    options = {limit: 1} | ({"family": "poisson"} if model is rp.glm else {})
    with pytest.warns(rp.RWarning, match="^The fit did not converge") as caught:
        fit = model("breaks ~ as.numeric(tension)", data("warpbreaks"), **options)
    assert len(caught) == 1
    with pytest.warns(rp.RWarning, match="refitted for this result did not converge"):
        fit.coefficients(standardize=True)


@pytest.mark.parametrize(
    ("model", "options", "words"),
    [
        (rp.gls, {"time": "age", "group": "Subject"}, "AR(1) in Age in years within Child"),
        (rp.gls, {"variance_by": "Sex"}, "levels of Sex at birth"),
        (rp.geeglm, {"id": "Subject", "corstr": "ar1", "time": "age"}, "AR(1) in Age in years"),
        (rp.geeglm, {"id": "Subject"}, "sandwich, clustered by Child"),
        (rp.clm, {"scale": "~ age + Sex"}, "scale depends on Age in years + Sex at birth"),
        (rp.clm, {"nominal": "~ Sex"}, "thresholds depend on Sex at birth"),
    ],
)
def test_the_columns_that_an_argument_names_are_written_by_their_labels(model, options, words):
    teeth = data("nlme::Orthodont").eval("size = distance // 5").assign(x=np.arange(108) % 7)
    teeth.attrs["labels"] = {"age": "Age in years", "Subject": "Child", "Sex": "Sex at birth"}
    with quietly():
        assert words in repr(model("size ~ x", teeth, **options))


@pytest.mark.parametrize(
    ("model", "options", "title"),
    [
        (rp.glm, {"family": "quasipoisson"}, "Generalized linear model (quasi-Poisson, log link)"),
        (rp.hurdle, {"dist": "negbin"}, "Hurdle model (negative binomial counts, logit link for"),
        (rp.polr, {}, "Ordinal regression (proportional odds, logit link)"),
        (rp.polr, {"method": "probit"}, "Ordinal regression (probit link)"),
        (rp.clm, {}, "Ordinal regression (cumulative link model, logit link)"),
    ],
)
def test_a_title_has_the_proper_name_of_the_model(model, options, title):
    with quietly():
        assert repr(model("kid5 ~ ment", data("pscl::bioChemists"), **options)).startswith(title)


@pytest.mark.parametrize("name", ["polr", "clm", "multinom"])
@pytest.mark.parametrize("unit", [1, 1e6])
def test_separation_of_classes_names_the_term_and_spares_the_others(name, unit):
    frame = _sample(6)
    frame["best"] = (frame["rating"] == 2) & (frame["z"] > 1)
    fit = _fit(name, frame.assign(x=frame["x"] * unit), "x + best")
    assert set(rp.separation(fit).query("infinite")["term"]) == {"bestTRUE"}
    assert any("Separation" in warning and "bestTRUE" in warning for warning in fit.warnings)
    without = _fit(name, frame[~frame["best"]], "x")
    z, expected = (each.coefficients().query("term == 'x'")["statistic"] for each in (fit, without))
    assert_close(z, expected, rtol=2e-3)


def test_a_group_with_only_zeros_has_no_finite_rate():
    frame = _sample(7)
    frame["idle"] = (frame["visits"] == 0) & (frame["z"] < -1)
    with pytest.warns(rp.RWarning, match=r"Separation.*'idleTRUE'.*all zero"):
        rp.glm("visits ~ x + idle", frame, family="poisson")
    with pytest.warns(rp.RWarning, match="no finite estimate for 'zero_idleTRUE':"):
        rp.hurdle("visits ~ x | idle", frame)


def test_few_events_per_parameter_are_flagged():
    births = data("MASS::birthwt")
    with pytest.warns(rp.RWarning, match=r"Only 9\.8 events per parameter"):
        rp.glm("low ~ lwt + factor(race) * smoke", births, family="binomial")
    assert not rp.glm("low ~ lwt + age + factor(race) + smoke", births, family="binomial").warnings


def test_a_request_and_the_command_line(tmp_path, cli, tenants):
    tenants.to_csv(tmp_path / "tenants.csv", index=False)
    (tmp_path / "request.yaml").write_text(
        """
        version: 1
        data: {path: tenants.csv}
        steps:
          model: {call: polr, formula: Sat ~ Cont, order: [Low, Medium, High]}
          parallel: {call: brant, of: model}
          splits: {call: splits, of: model, exponentiate: true}
        """
    )
    assert cli("run", tmp_path / "request.yaml", "--out", tmp_path / "out").status == 0
    expected = rp.brant(rp.polr("Sat ~ Cont", tenants))["statistic"]
    assert_close(pd.read_csv(tmp_path / "out/parallel.csv")["statistic"], expected)
    ended = cli("fit", "multinom", "Sat ~ Cont", tmp_path / "tenants.csv", "--reference", "Low")
    assert ended.status == 0
    assert "Medium" in ended.out


@pytest.mark.parametrize(
    ("terms", "expected"), [("1", [3.5 / 6.5]), ("0 + g", [2.5 / 2.5, 1.5 / 4.5])]
)
def test_firth_on_a_table_adds_a_half_to_each_cell(terms, expected):
    frame = pd.DataFrame({"g": list("aaaabbbbb"), "y": [1, 1, 0, 0, 1, 0, 0, 0, 0]})
    fit = rp.firth(f"y ~ {terms}", frame)
    table = fit.coefficients(exponentiate=True, interval="profile")
    assert_close(table["estimate"], expected, rtol=1e-5)
    assert table["estimate"].between(table["conf_low"], table["conf_high"]).all()
    with quietly():
        assert fit.glance()["df"].item() == (0 if terms == "1" else 2)


@pytest.mark.parametrize("name", ["polr", "clm"])
def test_a_new_row_that_needs_an_aliased_slope_is_flagged(name):
    frame = _sample(8).assign(twice=lambda each: 2 * each["x"])
    fit = _fit(name, frame, "x + twice")
    assert_close(fit.predict(frame)["estimate"], fit.predict()["estimate"])
    with repairing("not estimable"):
        found = fit.predict(frame.head(3).assign(twice=[2 * frame["x"][0], 5, np.nan]))
    assert found["estimate"].notna().tolist() == [True] * 3 + [False] * 6


@pytest.mark.parametrize("name", ["polr", "multinom"])
def test_a_repaired_fit_serves_follow_ups_as_a_sound_one(name):
    frame = _sample(9).assign(g=np.tile(list("abc"), 100))
    sound, far = (_fit(name, each, "x + g") for each in (frame, frame.assign(x=frame["x"] + 2000)))
    assert far.warnings[0].startswith("Repaired")
    for follow_up in (
        lambda fit: rp.emmeans(fit, "g").means()["std_error"],
        lambda fit: rp.drop1(fit.update(". ~ . + z"))["deviance"],
        lambda fit: rp.vif(fit)["vif"],
    ):
        with quietly():
            assert_close(follow_up(far), follow_up(sound), rtol=1e-3)


def test_criteria_that_count_cases_are_not_mixed_with_those_that_count_rows():
    frame = _sample(10).assign(cases=3)
    logit = rp.glm("event ~ x", frame, family="binomial", weights="cases")
    with pytest.warns(rp.RWarning, match="Compare these fits by AIC"):
        table = rp.aic_table(logit, rp.multinom("event ~ x", frame, weights="cases"))
    assert_close(table["delta_aic"], [0, 0], atol=1e-4)
    assert_close(table["delta_bic"], [0, 2 * np.log(3)], atol=1e-4)
