"""Averages, counts, curves and steps of models of times, against plain R."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore:.*not logged")


def r(key):
    return oracle("survival_follow_ups")[key]


@pytest.fixture
def veteran():
    frame = data("survival::veteran")
    cause = frame["status"] * np.where(frame["prior"] > 0, 2, 1)
    return frame.assign(w=1 + frame["age"] % 3, cause=cause)


@pytest.mark.parametrize("repair", [True, False])
@pytest.mark.parametrize(
    ("key", "terms", "weights"),
    [
        ("strata", "karno + strata(celltype)", None),
        ("offset", "karno + I(prior > 0) + strata(celltype) + offset(age / 50)", None),
        ("weights", "karno + strata(celltype)", "w"),
    ],
)
def test_hazards_are_averaged_within_strata(veteran, key, terms, weights, repair):
    fit = rp.coxph(f"Surv(time, status) ~ {terms}", veteran, weights=weights, repair=repair)
    counts = veteran[weights] if weights and repair else None
    with quietly():
        average = rp.avg_predictions(fit)["estimate"]
    assert_close(average, [np.average(r(f"risk {key}"), weights=counts)])
    assert_close(fit.predict()["estimate"], r(f"risk {key}"))


@pytest.mark.parametrize("terms", ["strata(trt)", "offset(age / 50)", "strata(trt) + offset(w)"])
@pytest.mark.parametrize("model", ["coxph", "finegray", "survreg"])
def test_an_average_prediction_is_the_mean_of_the_predictions(veteran, model, terms):
    formula = f"Surv(time, cause) ~ karno + {terms}"
    fit = getattr(rp, model)(formula, veteran, event=1)
    with quietly():
        assert_close(rp.avg_predictions(fit)["estimate"], [fit.predict()["estimate"].mean()])


def test_weighted_events_are_those_of_the_curve():
    curves = rp.survfit("Surv(time, status) ~ x", data("survival::aml").assign(w=10), weights="w")
    glance = curves.glance()
    assert_close(glance[["n_obs", "n_cases", "n_events"]], r("aml"))
    assert_close(glance["n_events"], curves.curve().groupby("group")["n_events"].sum())
    assert "180 events, by weight" in repr(curves)
    assert "70 of 110 had the event, by weight" in rp.apa(curves)


def test_weighted_competing_events_are_those_of_repeated_rows(veteran):
    formula, repeated = "Surv(time, cause) ~ trt", veteran.loc[veteran.index.repeat(veteran["w"])]
    weighted = rp.survfit(formula, veteran, censored=0, weights="w").glance()
    counts = pd.crosstab(repeated["trt"].to_numpy(), repeated["cause"].to_numpy())
    assert weighted["n_events"].tolist() == counts[[1, 2]].to_numpy().ravel().tolist()


def test_late_entries_are_not_at_risk_before_they_enter():
    heart = data("survival::heart").assign(w=lambda frame: 0.5 + frame["id"] % 3)
    curves = rp.survfit("Surv(start, stop, event) ~ transplant", heart)
    with quietly():
        at_risk = curves.at([0.5, 3.3, 20.2, 50.2])["n_risk"]
        weighted = rp.survfit("Surv(start, stop, event) ~ 1", heart, weights="w").at([20.2, 9e3])
    assert at_risk[4:].tolist() == [0, 8, 24, 43]
    followed = heart.query("start < 20.2 <= stop")
    assert weighted["n_risk"].tolist() == [followed["w"].sum(), 0]


def test_the_plot_lists_those_at_risk_from_the_start():
    curves = rp.survfit("Surv(start, stop, event) ~ transplant", data("survival::heart"))
    with quietly():
        ax = rp.plot_survival(curves)
    heart, times = data("survival::heart"), ax.get_xticks()
    is_followed = [(heart["start"] < max(t, 1e-9)) & (t <= heart["stop"]) for t in times]
    expected = [rows[heart["transplant"] == level].sum() for level in "01" for rows in is_followed]
    assert [int(text.get_text()) for text in ax.texts if text.get_text().isdigit()] == expected


@pytest.mark.parametrize("terms", ["1", "strata(trt)", "offset(w)", "strata(trt) + offset(w)"])
def test_a_cox_model_without_a_coefficient_has_curves(veteran, terms):
    fit = rp.coxph(f"Surv(time, status) ~ {terms}", veteran)
    curves = fit.survival(pd.DataFrame({"trt": [2, 1], "w": [1, 3]}), times=[50, 100])
    assert_close(curves[["estimate", "std_error"]], r(terms))
    with pytest.raises(rp.InputError, match="no term"):
        rp.avg_predictions(fit)


def test_strata_of_survreg_are_tested_in_their_turn(veteran):
    fit = rp.survreg("Surv(time, status) ~ karno + strata(celltype) + age", veteran)
    table = rp.anova(fit, type=1)
    assert table["term"].tolist() == ["karno", "strata(celltype)", "age"]
    assert_close(table[["df", "statistic", "p_value"]], r("survreg strata"))


@pytest.mark.parametrize("name", ["CNSR", "os_cnsr", "alive", "isAlive", "cens", "still living"])
def test_a_status_whose_name_means_no_event_is_named(veteran, name):
    with warning("may mean censoring"):
        rp.survfit(f"Surv(time, `{name}`) ~ 1", veteran.rename(columns={"status": name}))


@pytest.mark.parametrize("status", ["licensed", "census", "CNSR == 0"])
def test_other_names_and_conditions_are_not_doubted(veteran, status):
    frame = veteran.assign(**dict.fromkeys(["licensed", "census", "CNSR"], veteran["status"]))
    assert rp.survfit(f"Surv(time, {status}) ~ 1", frame).warnings == ()


@pytest.mark.parametrize("select", [rp.step, rp.backward])
def test_a_varying_effect_can_be_dropped(veteran, select):
    final = select(rp.coxph("Surv(time, status) ~ karno + tt(age)", veteran, tt="log")).fit
    assert_close(final.coefficients()["estimate"], r("karno"))
    alone = select(rp.coxph("Surv(time, status) ~ tt(age)", veteran, tt="log")).fit
    assert "tt" not in alone.formula


@pytest.mark.parametrize("average", [rp.avg_slopes, rp.avg_comparisons, rp.avg_predictions])
def test_a_varying_effect_has_no_average(veteran, average):
    fit = rp.coxph("Surv(time, status) ~ karno + tt(karno)", veteran, tt="log")
    with pytest.raises(rp.InputError, match="vary with time"):
        average(fit)


@pytest.mark.parametrize("model", [rp.coxph, rp.survreg, rp.finegray])
def test_clusters_that_are_all_missing(veteran, model):
    with pytest.raises(rp.DataError, match="`cluster` column is missing in every"):
        model("Surv(time, cause) ~ karno", veteran.assign(id=np.nan), event=1, cluster="id")


@pytest.mark.parametrize("repair", [True, False])
def test_hazards_are_tested_in_units_where_r_stops(veteran, repair):
    fit = rp.coxph("Surv(time, status) ~ I(age * 1e9) + trt", veteran, repair=repair)
    assert r("zph fails") == [1]
    assert_close(rp.cox_zph(fit)["statistic"], r("zph"), 1e-7)


def test_rounding_errors_stay_tied_among_times_far_from_zero(veteran):
    noise = 1 + 2e-16 * (np.arange(len(veteran)) % 3)
    far = veteran.assign(time=(veteran["time"] + 1.7e9) * noise)
    with quietly():
        assert_close(
            rp.coxph("Surv(time, status) ~ karno", far).coefficients()["estimate"], r("karno")
        )


@pytest.mark.parametrize("model", [rp.coxph, rp.survreg])
def test_an_offset_that_looks_unlogged(veteran, model):
    with warning("not logged"):
        model(
            "Surv(time, status) ~ karno + offset(hours)",
            veteran.assign(hours=1 + veteran["age"] % 20),
        )


@pytest.mark.parametrize("model", [rp.coxph, rp.finegray])
def test_the_hazards_of_strata_are_not_compared(veteran, model):
    fit = model("Surv(time, cause) ~ karno + strata(celltype)", veteran, event=1)
    with pytest.raises(rp.InputError, match="strata"):
        rp.avg_comparisons(fit, "celltype")


@pytest.mark.parametrize(
    ("call", "lines", "follow_up"),
    [
        ("survival::cox.zph(fit", 150, rp.cox_zph),
        ("predict(native", 200, lambda fit: fit.predict(data("survival::veteran").head(1))),
    ],
)
def test_an_unrepaired_follow_up_of_a_cox_model_is_a_short_script(call, lines, follow_up):
    fit = rp.coxph("Surv(time, status) ~ karno + age", data("survival::veteran").head(40))
    script = rp.r_code(follow_up(fit))
    assert call in script
    assert "model$" not in script
    assert script.count("\n") <= lines


@pytest.mark.filterwarnings("ignore::rparity.RWarning")
def test_a_factor_that_is_constant_within_strata_has_contrasts_only_beside_an_intercept():
    lung = data("survival::lung")
    lung = lung.assign(group=lung["sex"].map({1: "m", 2: "f"}), twice=2 * lung["age"])
    formula = "Surv(time, status) ~ group + age + twice + strata(sex)"
    cox = rp.coxph(formula, lung, event=2)
    assert rp.emmeans(cox, "group").contrasts()["estimate"].isna().all()
    weibull = rp.survreg(formula, lung, event=2)
    slope = weibull.coefficients().set_index("term")["estimate"]["groupm"]
    contrast = rp.emmeans(weibull, "group").contrasts().set_index("contrast")["estimate"]
    assert contrast["m sex1 - f sex2"] == pytest.approx(slope)


def test_clusters_of_intervals_are_subjects_unless_they_overlap():
    heart = data("survival::heart").eval("hospital = id % 60")
    formula = "Surv(start, stop, event) ~ age + transplant"
    assert f"of {heart['id'].nunique()} subjects" in str(rp.coxph(formula, heart, cluster="id"))
    assert "subjects" not in str(rp.coxph(formula, heart, cluster="hospital"))


def test_marginal_means_refuse_an_empty_level_that_r_has_kept(veteran):
    with quietly():
        rows = veteran.query("celltype != 'large'")
        fit = rp.coxph("Surv(time, status) ~ celltype + karno", rows, repair=False)
    with pytest.raises(rp.InputError, match="a level that no row has"):
        rp.emmeans(fit, "celltype", at={"karno": 60})


def test_exact_ties_in_intervals_from_zero_are_those_of_plain_times(veteran):
    """R's own object for such intervals has no class, and so no logLik() or summary()."""
    rows = veteran.assign(start=0)
    plain = rp.coxph("Surv(time, status) ~ karno + age", rows, ties="exact")
    split = rp.coxph("Surv(start, time, status) ~ karno + age", rows, ties="exact")
    tables = [
        lambda fit: fit.coefficients(),
        lambda fit: fit.glance(),
        lambda fit: fit.augment(),
        lambda fit: fit.predict(rows.head(2)),
        lambda fit: fit.survival(rows.head(2), [30, 90]),
        rp.anova,
        rp.cox_zph,
    ]
    for table in tables:
        pd.testing.assert_frame_equal(table(split), table(plain), rtol=1e-6)
