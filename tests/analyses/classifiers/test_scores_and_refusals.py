"""Classifiers: ties, weights, workers, bad input and requests."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, printed, quietly, warning

import rparity as rp
from rparity.requests import run_request

# These data have equal rows, and so tied scores.
pytestmark = pytest.mark.filterwarnings("ignore:.*cvAUC counts a tied pair:rparity.RWarning")


def birthwt():
    return data("MASS::birthwt")


def logit(formula="low ~ lwt + smoke", frame=None, **options):
    frame = birthwt() if frame is None else frame
    return rp.glm(formula, frame, family="binomial", **options)


def scored(y, score):
    return rp.roc("y ~ score", pd.DataFrame({"y": y, "score": score}))


def test_no_part_of_the_analysis_turns_a_backward_score_round():
    y, score = [0, 0, 0, 1, 1, 1], np.array([0.9, 0.8, 0.3, 0.4, 0.2, 0.1])
    with warning("^The events have the lower median"):
        backward, forward = scored(y, score), scored(y, -score)
    test = rp.roc_test(backward, forward).iloc[0]
    assert [test["auc_a"], test["auc_b"]] == [printed("0.1111"), printed("0.8889")]
    with quietly():
        assert backward.bootstrap(boot_n=50).replicates()["auc"].mean() < 0.25


def test_equally_good_thresholds_each_have_a_row():
    # J is 1/2 twice.
    with pytest.warns(rp.RWarning, match="^2 thresholds are equally good"):
        best = scored([0, 1, 0, 1], [1, 2, 3, 4]).threshold()
    assert best[["threshold", "tp", "fp"]].to_numpy().tolist() == [[1.5, 2, 1], [3.5, 1, 0]]


def test_where_one_threshold_is_needed_that_nearest_the_corner_is_taken():
    # J is 1/3 three times; in doubles the three sums of two rates are not all equal.
    curve = scored([0, 1, 0, 1, 0, 1], [1, 2, 3, 4, 5, 6])
    with pytest.warns(rp.RWarning, match="'1.5', '3.5', '5.5' are equally good"):
        assert curve.accuracy_test()["threshold"].tolist() == [3.5]


def test_a_score_equal_to_the_threshold_predicts_no_event():
    curve = scored([0, 0, 1, 1], [1, 2, 2, 3])
    assert curve.metrics([1, 2])[["tp", "fp", "lowest_score"]].to_numpy().tolist() == [
        [2, 1, 2],
        [1, 0, 3],
    ]
    above_all = curve.metrics(3)
    assert above_all["ppv"].isna().all()
    assert "`ppv` is undefined" in repr(above_all)


def test_each_threshold_gives_its_own_counts_even_between_adjacent_doubles():
    score = 0.5 + np.arange(6) * np.spacing(0.5)
    points = scored([0, 1, 0, 1, 1, 0], score).curve()
    called = [(score > threshold).sum() for threshold in points["threshold"]]
    assert called == (points["tp"] + points["fp"]).tolist() == [6, 5, 4, 3, 2, 1, 0]
    for events in range(1, 6):
        best = scored(np.arange(6) >= 6 - events, score).threshold()
        assert best[["tp", "fp"]].to_numpy().tolist() == [[events, 0]]


def test_rounding_in_poly_does_not_rank_equal_rows():
    births = birthwt().iloc[::-1]
    curve = rp.roc(logit("low ~ poly(ftv, 2)", births))
    assert_close(curve.auc(), rp.roc(logit("low ~ ftv + I(ftv^2)", births)).auc())
    raw = rp.roc(logit("low ~ poly(ftv, 2)", births, repair=False))
    assert len(raw.curve()) > len(curve.curve()) == births["ftv"].nunique() + 1


def test_rounding_does_not_rank_rows_that_differ_in_nothing_that_the_fit_uses():
    births = birthwt()
    curve = rp.roc(logit("low ~ poly(floor(lwt / 50), 2)", births))
    assert len(curve.curve()) == (births["lwt"] // 50).nunique() + 1


@pytest.mark.parametrize("penalty", ["min", 0.01])
def test_each_fold_of_a_group_lasso_is_a_fit_of_its_own(penalty):
    births = birthwt().assign(part=np.arange(189) % 3).reset_index(drop=True)
    births.loc[5, "lwt"] = np.nan
    options = {"family": "binomial", "foldid": "part", "penalty": penalty, "nlambda": 8}
    with quietly():
        fit = rp.group_lasso("low ~ lwt + factor(race) + smoke", births, **options)
    with quietly():
        draws = rp.cv_auc(fit, nfolds=2, repeats=1).draws()
    held, seen = (births.iloc[draws["row"][draws["fold"] == k] - 1] for k in (1, 2))
    with quietly():
        predicted = rp.group_lasso(fit.formula, seen, **options).predict(held)
    assert_close(draws["score"][draws["fold"] == 1], predicted["estimate"])


def test_measures_at_a_prevalence_are_those_of_a_sample_with_it():
    births = birthwt()
    enriched = pd.concat([births, *[births.query("low == 1")] * 3])
    direct = rp.roc("low ~ I(-age)", enriched).metrics(-22)
    by_bayes = rp.roc("low ~ I(-age)", births).metrics(-22, prevalence=enriched["low"].mean())
    measures = ["prevalence", "ppv", "npv", "f1", "accuracy", "baseline_accuracy"]
    assert_close(by_bayes[measures], direct[measures])


def test_counts_of_trials_are_judged_as_the_trials_themselves():
    grouped = data("MASS::menarche")
    trials = grouped.loc[grouped.index.repeat(grouped["Total"])]
    trials = trials.assign(y=trials.groupby(level=0).cumcount() < trials["Menarche"])
    with quietly():
        counted = logit("cbind(Menarche, Total - Menarche) ~ Age", grouped, epsilon=1e-14)
        listed = logit("y ~ Age", trials, epsilon=1e-14)
        for analysis in (rp.brier_score, rp.hosmer_lemeshow, rp.le_cessie):
            assert_close(analysis(counted), analysis(listed), rtol=1e-8)
        by_count, by_trial = (rp.cv_auc(fit, nfolds=3, repeats=2) for fit in (counted, listed))
    assert_close(by_count.auc(), by_trial.auc())


def test_dropped_rows_and_aliased_terms_change_nothing():
    births = birthwt().reset_index(drop=True)
    gappy = births.assign(lwt=births["lwt"].mask(births.index % 7 == 0), twice=2 * births["smoke"])
    with quietly():
        untidy = logit("low ~ lwt + smoke + twice", gappy)
    tidy = logit(frame=gappy.dropna())
    assert_close(rp.le_cessie(untidy), rp.le_cessie(tidy))
    found = rp.cv_auc(untidy, repeats=2)
    assert_close(found.auc(), rp.cv_auc(tidy, repeats=2).auc())
    assert found.draws()["row"].unique().tolist() == (gappy.dropna().index + 1).tolist()


def test_a_firth_fit_is_scored_with_its_event_weights_and_gaps():
    births = birthwt().assign(lwt=lambda frame: frame["lwt"].mask(frame["age"] == 20))
    fit = rp.firth("low ~ lwt + smoke", births, weights="ftv", event=0)
    cases = births.assign(p=fit.predict(births)["estimate"]).dropna()
    cases = cases.loc[cases.index.repeat(cases["ftv"])]
    by_hand = rp.brier_score("low ~ p", cases, event=0)
    assert_close(rp.brier_score(fit), by_hand)
    assert_close(on_all_rows := rp.brier_score(fit, births), by_hand)
    assert "Left out for a missing outcome or score: 18 rows" in repr(on_all_rows)
    with pytest.raises(rp.InputError, match="maximum likelihood only"):
        rp.le_cessie(fit)


@pytest.mark.parametrize("model", [rp.glmnet, rp.group_lasso])
def test_a_penalized_fit_is_scored_on_the_rows_that_it_used(model):
    births = birthwt().assign(lwt=lambda frame: frame["lwt"].mask(frame["age"] == 20))
    with quietly():
        fit = model("low ~ lwt + factor(race) + smoke", births, family="binomial", penalty="min")
    cases = births.assign(p=fit.predict(births)["estimate"]).dropna()
    assert_close(rp.brier_score(fit), rp.brier_score("low ~ p", cases))
    assert rp.roc(fit).provenance.rows_dropped == fit.provenance.rows_dropped


def test_a_fits_own_rows_passed_as_new_are_still_its_own():
    fit = logit()
    for analysis in (rp.hosmer_lemeshow, rp.le_cessie):
        assert_close(analysis(fit, birthwt()), analysis(fit))
    assert rp.hosmer_lemeshow(fit, in_sample=False)["df"].item() == 10


def test_two_workers_give_the_same_numbers_and_another_seed_others():
    fit = logit()
    curve = rp.roc(fit)
    for seeded in (
        lambda **options: rp.cv_auc(fit, repeats=3, **options).draws(),
        lambda **options: curve.bootstrap("cost", cost=2, boot_n=20, **options).replicates(),
        lambda **options: curve.auc(method="bootstrap", boot_n=20, **options),
    ):
        assert seeded(jobs=2).equals(seeded())
        assert not seeded(seed=1).equals(seeded())


def test_a_level_that_a_fold_never_sees_is_named():
    births = birthwt()
    births["clinic"] = ["rare", *["east", "west"] * 94]
    with quietly():
        fit = logit("low ~ lwt + clinic", births)
    with pytest.warns(rp.RWarning, match="up to 2 of the 10 folds.*'clinicrare'"):
        rp.cv_auc(fit, nfolds=5, repeats=2)


def test_folds_that_separate_are_counted():
    with quietly():
        fit = logit("y ~ x", pd.DataFrame({"x": range(40), "y": [0] * 20 + [1] * 20}))
        found = rp.cv_auc(fit, nfolds=2, repeats=1)
    assert "did not converge in" in found.warnings[0]


def test_a_class_of_one_row_has_an_area_but_no_interval():
    with pytest.warns(rp.RWarning, match="single row"):
        area = scored([0, 0, 1, 0], [1, 2, 3, 4]).auc().iloc[0]
    assert area["estimate"] == pytest.approx(2 / 3)
    assert area[["conf_low", "conf_high"]].isna().all()


@pytest.mark.parametrize(("n", "message"), [(1001, "more `groups`"), (25001, "25,000")])
def test_hosmer_lemeshow_warns_of_its_power_in_a_large_sample(n, message):
    frame = pd.DataFrame({"y": np.arange(n) % 2, "p": np.linspace(0.4, 0.6, n)})
    with pytest.warns(rp.RWarning, match=message):
        assert rp.hosmer_lemeshow("y ~ p", frame)["df"].item() == 8


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rp.brier_score("low ~ lwt", birthwt()), "189 scores lie outside 0 to 1"),
        (lambda: rp.calibration("low ~ age", birthwt()), "from 14 to 45"),
        (lambda: rp.hosmer_lemeshow("low ~ age", birthwt()), "needs probabilities"),
        (lambda: rp.hosmer_lemeshow(logit("low ~ smoke")), "2 distinct probabilities"),
        (lambda: rp.hosmer_lemeshow(logit(), groups=2), "`groups` must be"),
        (lambda: rp.hosmer_lemeshow(logit(), birthwt().query("low == 1")), "both classes"),
        (lambda: rp.calibration(logit(), groups=500), "only 189 rows"),
        (lambda: rp.le_cessie(logit("low ~ factor(race)")), "every distinct probability"),
        (lambda: rp.le_cessie(rp.lm("low ~ lwt", birthwt())), "but is a fit of lm"),
        (lambda: rp.cv_auc(logit(), nfolds=60), "60 rows of each class.*events have 59"),
        (lambda: rp.cv_auc(logit(), seed=2**31 - 1), "`seed` is too large"),
        (lambda: rp.cv_auc(logit("low ~ cut(lwt, 2)")), "fixed breaks"),
        (lambda: rp.cv_auc(rp.glm("ftv ~ age", birthwt(), family="poisson")), "binomial fit"),
        (lambda: rp.roc("low ~ log(ftv)", birthwt()), "infinite in 100"),
        (lambda: scored([1, 1, 1], [1, 2, 3]), "both classes"),
        (lambda: scored([0, 0, 1], [1, 2, 3]).bootstrap(), "events have 1"),
        (lambda: rp.roc(logit()).threshold("cost"), "needs `cost`"),
        (lambda: rp.roc(logit()).threshold(cost=2), "applies only to"),
        (lambda: rp.roc(logit()).threshold(prevalence=30), "between 0 and 1"),
        (lambda: rp.roc(logit()).auc(seed=1), "apply only to"),
        (lambda: rp.roc(logit()).metrics([]), "empty"),
        (lambda: rp.roc_test(logit(), logit(event=0)), "differ in their outcomes"),
        (lambda: rp.roc_test(logit(), logit(weights="race")), "outcomes or weights"),
        (
            lambda: rp.roc_test(logit(frame=birthwt()[::2]), logit(frame=birthwt()[1::2])),
            "in common",
        ),
        (lambda: rp.roc_test(logit(), logit(frame=pd.concat([birthwt()] * 2))), "repeat labels"),
        (
            lambda: rp.roc_test(
                *(
                    logit(frame=birthwt().sort_values(["low", by]).reset_index(drop=True))
                    for by in ("age", "lwt")
                )
            ),
            "under other labels",
        ),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(rp.InputError, match=message):
        call()


def test_a_request_runs_them_all(tmp_path):
    path = tmp_path / "request.yaml"
    path.write_text("""
        version: 1
        data: {dataset: "MASS::birthwt"}
        steps:
          model: {call: glm, formula: low ~ lwt + smoke, family: binomial}
          curve: {call: roc, of: model}
          age: {call: roc, formula: low ~ I(-age)}
          delong: {call: roc_test, of: [curve, age]}
          cut: {call: threshold, of: curve, rule: cost, cost: 2}
          half: {call: metrics, of: curve, threshold: [0.3, 0.4]}
          resampled: {call: bootstrap, of: curve, boot_n: 20}
          groups: {call: calibration, of: model, groups: 5}
          hosmer: {call: hosmer_lemeshow, of: model}
          cessie: {call: le_cessie, of: model}
          brier: {call: brier_score, of: model}
          held out: {call: cv_auc, of: model, repeats: 2}
    """)
    fit = logit()
    curve = rp.roc(fit)
    with quietly():
        tables = run_request(path).tables
        assert tables["cut"].equals(curve.threshold("cost", cost=2))
    assert tables["delong"].equals(rp.roc_test(fit, rp.roc("low ~ I(-age)", birthwt())))
    assert tables["half"].equals(curve.metrics([0.3, 0.4]))
    assert tables["hosmer"].equals(rp.hosmer_lemeshow(fit))
    assert tables["held out"].equals(rp.cv_auc(fit, repeats=2).auc())


@pytest.mark.parametrize("model", ["glm", "firth", "polr"])
def test_new_rows_in_an_empty_cell_are_not_scored(model):
    births = data("MASS::birthwt").eval("size = bwt // 1200")
    seen = births.query("race != 3 or smoke == 0")
    outcome, options = ("size" if model == "polr" else "low"), {"glm": {"family": "binomial"}}
    with quietly():
        formula = f"{outcome} ~ factor(race) * smoke"
        fit = getattr(rp, model)(formula, seen, **options.get(model, {}))
        assert rp.confusion_matrix(fit, births, repair=False).counts()["n"].sum() == len(births)
    with warning("not estimable"):
        assert rp.confusion_matrix(fit, births).counts()["n"].sum() == len(seen)


@pytest.mark.parametrize("judge", [rp.roc, rp.brier_score, rp.confusion_matrix, rp.calibration])
def test_a_formula_warns_as_a_fit_does_where_the_event_is_no(judge):
    answers = pd.Categorical(["yes", "yes", "no", "yes", "no", "no"] * 5, ["yes", "no"])
    rows = pd.DataFrame({"y": answers, "p": np.tile([0.1, 0.2, 0.3, 0.6, 0.7, 0.8], 5)})
    with warning("^The event is 'no', the second level"):
        judge("y ~ p", rows)
    judge("y ~ p", rows, event="no")
