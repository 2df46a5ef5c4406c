"""Where plain R misleads on times to an event. The right values are R's, by the right call."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, printed, quietly, repairing, warning

import rparity as rp

FORMULA = "Surv(time, status) ~ sex"


@pytest.fixture
def lung():
    frame = data("survival::lung")
    return frame.assign(status=frame["status"] - 1)


def slope(fit, term="sex", column="estimate"):
    return cell(fit.coefficients(), term, column)


@pytest.mark.parametrize(
    ("labels", "event"),
    [
        ((0, 1), None),
        ((False, True), None),
        (("No", "Yes"), None),
        (("0", "1"), None),
        ((1, 2), 2),
        ((2, 1), 1),
        (("survived", "died"), "died"),
    ],
)
@pytest.mark.parametrize("kind", [object, "category"])
def test_any_stated_coding_gives_one_answer(lung, labels, event, kind):
    lung["status"] = lung["status"].map(dict(enumerate(labels))).astype(kind)
    fit = rp.coxph(FORMULA, lung, event=event)
    assert fit.warnings == ()
    assert slope(fit) == printed("-0.531")


def test_a_guessed_event_is_named(lung):
    with warning("The event is status = 2"):
        assert slope(rp.coxph(FORMULA, data("survival::lung"))) == printed("-0.531")
    with warning("is 1 in every row"):
        rp.survfit(FORMULA, lung.assign(status=1))
    with warning("may mean censoring"):
        rp.coxph("Surv(time, censored) ~ sex", lung.assign(censored=1 - lung["status"]))


@pytest.mark.parametrize("function", [rp.coxph, rp.survreg, rp.survfit, rp.survdiff])
def test_any_other_coding_is_refused(function, lung):
    for status in (np.arange(len(lung)) % 3, lung["status"].map({0: "alive", 1: "died"})):
        with pytest.raises(rp.DataError, match="event="):
            function(FORMULA, lung.assign(status=status))


def test_a_condition_is_the_event():
    pbc = data("survival::pbc")
    assert slope(rp.coxph("Surv(time, status == 2) ~ age", pbc), "age") == printed("0.0392")
    either = rp.coxph("Surv(time, status) ~ age", pbc, event=[1, 2])
    assert slope(either, "age") == slope(rp.coxph("Surv(time, status > 0) ~ age", pbc), "age")
    with pytest.raises(rp.InputError, match="different outcomes"):
        rp.aic_table(either, rp.coxph("Surv(time, status) ~ age", pbc, event=2))


@pytest.mark.parametrize(
    ("function", "formula", "options", "message"),
    [
        (rp.survfit, "Surv(time - 10, status) ~ 1", {}, "negative in 1 of the rows: '?57"),
        (rp.coxph, "Surv(pmin(time, 5), time, status) ~ sex", {}, "not after .* 1 of the rows"),
        (rp.survreg, "Surv(time - 5, status) ~ sex", {}, "is zero in 1 of"),
        (rp.coxph, "Surv(time, status) ~ age + age:log(time)", {}, r"x \+ tt\(x\)"),
        (rp.coxph, "Surv(time, status) ~ tt(age)", {}, 'tt="log"'),
        (rp.coxph, "Surv(time, status) ~ sex * tt(age)", {"tt": "log"}, "interaction"),
        (rp.coxph, FORMULA, {"tt": "log"}, "no term tt"),
        (rp.coxph, FORMULA, {"ties": "exact", "cluster": "inst"}, "takes no"),
        (rp.coxph, "time ~ sex", {}, r"Surv\(time, status\)"),
        (rp.coxph, 'Surv(time, status, type = "left") ~ sex', {}, "for survreg"),
        (rp.coxph, "Surv(time, status, origin = 3) ~ sex", {}, "The outcome here is"),
        (rp.coxph, 'Surv(time, status) ~ strata(sex, sep = "a")', {}, "must list columns"),
        (rp.coxph, "Surv(time, status) ~ frailty(inst)", {}, "frailty"),
        (rp.lm, FORMULA, {}, "coxph, finegray, survreg or svycoxph"),
        (rp.survdiff, "Surv(time, status) ~ age", {}, "over 10 different numbers"),
        (rp.survdiff, "Surv(0 * time, time, status) ~ sex", {}, "The outcome here is"),
        (rp.survdiff, "Surv(time, status) ~ 1", {}, "one group"),
        (rp.finegray, FORMULA, {"event": 1}, "no competing event"),
    ],
)
def test_refusals(lung, function, formula, options, message):
    with pytest.raises(rp.InputError, match=message):
        function(formula, lung, **options)


def test_a_curve_does_not_depend_on_the_coding(lung):
    for shift in (0, 1):
        fit = rp.coxph("Surv(time, status) ~ age + sex", lung.assign(sex=lung["sex"] - shift))
        man = pd.DataFrame({"age": [60], "sex": [1 - shift]})
        assert fit.survival(man, 365)["estimate"][0] == printed("0.355")


def test_survreg_is_on_the_scale_of_time(lung):
    fit = rp.survreg(FORMULA, lung)
    assert cell(fit.coefficients(exponentiate=True), "sex") == printed("1.485")
    assert cell(fit.hazard_ratios(), "sex") == printed("0.592")
    assert fit.glance()["shape"][0] == printed("1.324")
    assert fit.predict(pd.DataFrame({"sex": [1]}))["estimate"][0] == printed("272.4")
    assert "TR = 1.49" in rp.apa(fit)


def test_survreg_counts_an_offset_in_new_rows(lung):
    fit = rp.survreg("Surv(time, status) ~ sex + offset(log(age))", lung)
    with repairing("offset"):
        assert_close(fit.predict(lung.head())["estimate"], fit.predict()["estimate"].head())


@pytest.mark.parametrize("model", [rp.coxph, rp.survreg])
def test_an_infinite_estimate_is_a_doubt(model):
    eight = pd.DataFrame({"time": range(1, 9), "status": [1] * 4 + [0] * 4, "x": [1] * 5 + [0] * 3})
    with warning("no finite estimate for 'x'"):
        fit = model("Surv(time, status) ~ x", eight)
    assert "some estimates are infinite" in rp.apa(fit)
    if model is rp.coxph:
        assert rp.anova(fit)["p_value"][0] == printed("0.0216")


def test_an_effect_that_varies_with_time():
    fit = rp.coxph("Surv(time, status) ~ karno + tt(karno)", data("survival::veteran"), tt="log")
    assert slope(fit, "tt(karno)") == printed("0.0134")
    assert slope(fit, "tt(karno)", "p_value") == printed("0.0014")
    for ask in (rp.cox_zph, rp.CoxphFit.predict):
        with pytest.raises(rp.InputError, match="time"):
            ask(fit)


def test_repeated_events_need_their_subjects():
    formula, cgd = "Surv(tstart, tstop, status) ~ treat", data("survival::cgd")
    with warning("name the subjects in `cluster`"):
        rp.coxph(formula, cgd)
    table = rp.coxph(formula, cgd, cluster="id").coefficients()
    assert table["std_error"][0] == printed("0.312")
    assert table["naive_std_error"][0] == printed("0.261")


def test_the_switch_to_robust_errors_is_told(lung):
    whole = rp.coxph(FORMULA, lung.assign(w=2), weights="w")
    assert slope(whole, column="std_error") == printed("0.118")
    with warning("sampling weights"):
        fractions = rp.coxph(FORMULA, lung.assign(w=2.0001), weights="w")
    assert slope(fractions, column="std_error") == printed("0.160")


def test_ties(lung):
    years = lung.assign(time=np.ceil(lung["time"] / 365.25))
    for ties, expected in {"efron": "-0.562", "breslow": "-0.396", "exact": "-0.824"}.items():
        assert slope(rp.coxph(FORMULA, years, ties=ties)) == printed(expected)
    with pytest.raises(rp.DataError, match="beyond R"):
        rp.coxph(FORMULA, pd.concat([years] * 10), ties="exact")


def test_times_far_from_zero_stay_apart(lung):
    epoch = lung.assign(time=lung["time"] + 1.7e9)
    with repairing("186 different times into 7"):
        assert slope(rp.coxph(FORMULA, epoch)) == printed("-0.531")
    assert slope(rp.coxph(FORMULA, epoch, repair=False)) == printed("-0.555")
    with quietly():
        assert_close(rp.survdiff(FORMULA, epoch), rp.survdiff(FORMULA, lung))
        curves = (rp.survfit(FORMULA, frame).curve()["estimate"] for frame in (epoch, lung))
        assert_close(*curves)


def test_competing_events_are_not_censorings():
    mgus = data("survival::mgus2")
    progressed = mgus["pstat"] == 1
    mgus["time"] = mgus["ptime"].where(progressed, mgus["futime"])
    mgus["status"] = (2 * mgus["death"]).mask(progressed, 1)
    with warning("overstates the risk"):
        rp.survfit("Surv(time, status) ~ 1", mgus, event=1)
    incidence = rp.survfit("Surv(time, status) ~ 1", mgus, event=1, censored=0)
    assert incidence.at(240)["estimate"][0] == printed("0.0998")
    assert slope(rp.finegray(FORMULA, mgus, event=1), "sexM", "std_error") == printed("0.18577")


def test_an_empty_first_level_is_no_reference():
    veteran = data("survival::veteran").query("celltype != 'squamous'")
    with repairing("no row has"):
        fit = rp.coxph("Surv(time, status) ~ celltype", veteran)
    assert fit.provenance.reference_levels == {"celltype": "smallcell"}
    assert fit.coefficients()["estimate"].notna().all()


def test_partial_likelihoods_compare_only_with_their_like(lung):
    cox = rp.coxph(FORMULA, lung)
    for other in (rp.survreg(FORMULA, lung), cox.update(". ~ age + strata(sex)")):
        with pytest.raises(rp.InputError, match="same strata and ties"):
            rp.aic_table(cox, other)
