"""Propensity scores, against tests/oracle/propensity.R, and what follows them into a model."""

import pickle
import re
import warnings
from functools import partial

import numpy as np
import pandas as pd
import pytest
import yaml
from support import assert_close, data, oracle, printed, quietly, warning

import rparity as rp
from rparity.requests import run_request

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

FORMULA = "treat ~ age + educ + race + married + nodegree + re74 + re75"
BEFORE = ["treated_before", "control_before", "smd_before"]
AFTER = ["treated_after", "control_after", "smd_after", "variance_ratio"]
MATCHINGS = {
    "plain": {},
    "caliper": {"caliper": 0.2, "scale": "link"},
    "two": {"caliper": 0.1, "ratio": 2},
}


def scores(**options):
    return rp.propensity(FORMULA, data("MatchIt::lalonde"), **options)


def agrees(values, key):
    assert_close(values, oracle("propensity")[key], 1e-8)


def errors(fit, **options):
    return fit.coefficients(**options)[["estimate", "std_error"]]


@pytest.mark.parametrize(
    ("key", "options"),
    [
        ("ATE", {}),
        ("ATT", {"estimand": "ATT"}),
        ("ATO", {"estimand": "overlap"}),
        ("stabilized", {"stabilize": True}),
        ("trimmed", {"trim": 0.95}),
        ("trimmed ATT", {"estimand": "ATT", "trim": 0.9}),
    ],
)
def test_weights(key, options):
    agrees(scores(**options).weights(), key)


def test_the_balance_of_weights():
    balance = scores().balance()
    agrees(balance[BEFORE], "ATE before")
    agrees(balance[AFTER], "ATE after")
    # Li, Morgan and Zaslavsky (2018), theorem 3: overlap weights balance the means exactly.
    assert scores(estimand="ATO").balance()["smd_after"].abs().max() == 0


@pytest.mark.parametrize("name", MATCHINGS)
def test_matching_is_matchit_s(name):
    found = scores(method="match", **MATCHINGS[name])
    rows = found.matched()
    assert rows.index.tolist() == oracle("propensity")[f"{name} rows"]
    agrees(rows[["subclass", "weights"]], f"{name} sets")
    agrees(found.balance()[BEFORE], f"{name} before")
    agrees(found.balance()[AFTER], f"{name} after")
    fit = rp.svyglm("re78 ~ treat", found.design())
    agrees(errors(fit), f"{name} effect")
    agrees(errors(fit)["std_error"], f"{name} sandwich")
    assert "clustered by propensity-matched set" in rp.apa(fit)


def test_the_design_has_robust_standard_errors():
    fit = rp.svyglm("re78 ~ treat", scores().design())
    agrees(errors(fit)["std_error"] * np.sqrt(613 / 614), "HC0")
    assert "survey" not in (rp.apa(fit) + repr(fit) + repr(rp.model_table(fit))).lower()
    women = rp.propensity("hormon ~ age + nodes", data("survival::rotterdam"), estimand="ATO")
    cox = errors(rp.svycoxph("Surv(dtime, death) ~ hormon", women.design()))
    agrees(cox * [1, np.sqrt(2981 / 2982)], "hazards")


def test_cautions_follow_into_every_table_of_the_outcome(tmp_path):
    found = scores()
    design, men = found.design(), data("MatchIt::lalonde").assign(w=found.weights())
    fit = rp.svyglm("re78 ~ treat", design.subset("age > 17"))
    fits = [
        fit.update(". ~ . + age"),
        pickle.loads(pickle.dumps(fit)).update(". ~ treat"),
        rp.load(fit.save(tmp_path / "fit.json")),
        rp.lm("re78 ~ treat", found.weighted(), weights="weights"),
        rp.glm("re78 ~ treat", men.query("age > 17").sort_values("age"), weights="w"),
        rp.coxph("Surv(re78) ~ treat", men, weights="w"),
    ]
    tables = [rp.model_table(fit), rp.paper_table(rp.avg_comparisons(fit, "treat"))]
    tables += [rp.table_one(design, "age", "treat"), rp.table_one(men, "age", weights="w")]
    for text in (*map(rp.apa, [found, *fits, rp.drop1(fit)]), *map(repr, tables)):
        assert "remain unbalanced" in text
        assert "overlap poorly" in text
    assert rp.lm("re78 ~ treat", found.weighted()).doubts == ()
    assert rp.lm("re78 ~ treat", men.assign(w=men["w"] + 1), weights="w").doubts == ()


def test_a_sound_analysis_raises_no_warning():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        women = data("survival::rotterdam")
        for options in ({"estimand": "ATO"}, {"method": "match", "caliper": 0.2}):
            design = rp.propensity("hormon ~ age + chemo", women, **options).design()
            assert "aution" not in rp.apa(rp.svycoxph("Surv(dtime, death) ~ hormon", design))


@pytest.mark.parametrize("family", ["gaussian", "quasipoisson"])
def test_a_model_that_takes_the_weights_for_its_own_warns(family):
    men = data("MatchIt::lalonde").assign(w=scores(estimand="ATO").weights())
    with warning(r"from a propensity score.* standard errors are wrong.* weighted\(\)"):
        fit = rp.glm("re78 ~ treat", men, family=family, weights="w")
    assert "need robust standard errors" in rp.apa(fit)
    assert "aution" not in rp.apa(fit, options={"vcov": "HC0"})


def test_weights_are_recognized_where_the_first_are_all_ones():
    men = data("MatchIt::lalonde").assign(w=scores(estimand="ATT").weights())
    with warning("from a propensity score"):
        rp.lm("re78 ~ treat", men.iloc[1:], weights="w")


def test_a_model_that_ignores_the_matching_warns():
    found = scores(method="match")
    rows = found.matched()
    with warning("ignores the matched sets"):
        fit = rp.lm("re78 ~ treat", rows, repair=False)
    assert errors(fit)["estimate"].iloc[1] == printed("894")
    assert "ignores the matched sets" in repr(rp.model_table(fit))
    assert "ignores" not in rp.apa(fit, options={"cluster": "subclass"})
    assert "ignores" not in rp.apa(rp.coxph("Surv(re78) ~ treat + strata(subclass)", rows))
    with warning("ignores the matched sets"):
        rp.lm("re78 ~ treat", data("MatchIt::lalonde").assign(w=found.weights()), weights="w")
    unequal = scores(method="match", **MATCHINGS["two"]).matched()
    text = rp.apa(rp.lm("re78 ~ treat", unequal), options={"cluster": "subclass"})
    assert "ignores the weights of the matching" in text
    assert "have no match" in text


def balanced(kind):
    """The rows, the model's options, and the standard errors that it needs."""
    if kind == "weighted":
        return scores(estimand="ATO").weighted(), {"weights": "weights"}, {"vcov": "HC0"}
    return scores(method="match").matched(), {}, {"cluster": "subclass"}


TABLES = [
    lambda fit, **o: fit.coefficients(**o),
    lambda fit, **o: fit.glance(**o),
    lambda fit, **o: fit.vcov(**o),
    rp.anova,
    lambda fit, **o: rp.anova(fit, fit.update(". ~ treat"), **o),
    lambda fit, **o: rp.emmeans(fit, "treat", **o).contrasts(),
    lambda fit, **o: rp.avg_comparisons(fit, "treat", **o),
    lambda fit, **o: rp.linear_hypothesis(fit, "treat = 0", **o),
    lambda fit, **o: rp.subgroups(fit, "treat", "married", **o),
    lambda fit, **o: rp.univariable(fit).coefficients(**o),
    lambda fit, **o: rp.model_table(fit, **o).to_frame(),
    lambda fit, **o: pd.DataFrame(rp.plot_coefficients(fit, **o).collections[0].get_segments()[0]),
    lambda fit, **o: pd.DataFrame([rp.apa(fit, options=o).partition("For treat")[2]]),
]


@pytest.mark.parametrize(
    ("kind", "model"), [("weighted", rp.lm), ("matched", rp.glm_nb), ("weighted", rp.glm)]
)
def test_every_table_of_balanced_rows_has_the_sandwich(kind, model):
    rows, options, needed = balanced(kind)
    options |= {"family": "binomial"} if model is rp.glm else {}
    formula = f"{'nodegree' if model is rp.glm else 'age'} ~ treat + re74"
    fit, plain = model(formula, rows, **options), rows.copy()
    del plain.attrs["balancing"]
    asked = model(formula, plain, **options)
    for table in TABLES:
        pd.testing.assert_frame_equal(table(fit), table(asked, **needed))
    pd.testing.assert_frame_equal(fit.coefficients(repair=False), asked.coefficients())
    pd.testing.assert_frame_equal(fit.coefficients(vcov="HC3"), asked.coefficients(vcov="HC3"))
    assert f"Standard errors: {'robust' if options else 'clustered'}" in repr(fit)
    for text in (repr(fit), rp.apa(fit), repr(rp.univariable(fit))):
        assert not re.search("are wrong|need robust|ignores|not whole", text)


@pytest.mark.parametrize("kind", ["weighted", "matched"])
def test_the_sandwich_follows_the_fit_and_not_the_session(kind, tmp_path):
    rows, options, needed = balanced(kind)
    fit = rp.lm("re78 ~ treat", rows, **options)
    expected = errors(fit, **needed)
    many = rp.fit_many(rp.Model(rp.lm, "re78 ~ treat", **options), rows.assign(g=1), by="g")
    for other in (pickle.loads(pickle.dumps(fit)), rp.load(fit.save(tmp_path / "f.json")), many):
        assert_close(errors(other), expected)
    page = fit.report(tmp_path / "page.html").read_text("utf-8")
    assert f"{expected['std_error'].iloc[1]:,.3f}" in page
    assert "are wrong" not in page
    men = data("MatchIt::lalonde").assign(w=scores(estimand="ATO").weights())
    remembered = rp.lm("re78 ~ treat", men, weights="w")
    assert_close(errors(remembered), errors(remembered, repair=False))


def test_a_table_that_takes_no_sandwich_keeps_its_caution():
    rows, options, _ = balanced("weighted")
    fit = rp.glm("nodegree ~ treat", rows, family="binomial", **options)
    asks = [rp.drop1, rp.GlmFit.predict, partial(rp.anova, type=1), partial(rp.anova, test="LR")]
    asks += [
        partial(rp.GlmFit.glance, test="LR"),
        partial(rp.GlmFit.coefficients, interval="profile"),
    ]
    for ask in asks:
        with warning("standard errors are wrong"):
            assert_close(
                ask(fit).select_dtypes("float"), ask(fit, repair=False).select_dtypes("float")
            )
    assert "need robust standard errors" in rp.apa(rp.drop1(fit))


def test_a_cox_model_is_clustered_unless_it_has_the_sets():
    rows = scores(method="match").matched()
    fit = rp.coxph("Surv(re78) ~ treat", rows)
    assert_close(errors(fit), errors(rp.coxph(fit.formula, rows, cluster="subclass")))
    for own in (fit.update(". ~ . + strata(subclass)"), rp.coxph(fit.formula, rows, robust=False)):
        assert "n_clusters" not in own.coefficients()
    with warning("ignores the matched sets"):
        rp.lm("re78 ~ treat", rows.drop(columns="subclass"))


def test_what_is_said_of_a_score_is_true():
    men = data("MatchIt::lalonde")
    men = men.assign(race=men["race"].cat.as_ordered(), age=men["age"].where(men["age"] < 50))
    found = rp.propensity(FORMULA, men)
    assert "contrasts" not in " ".join(found.warnings)
    assert "were balanced" not in rp.apa(found)
    crude, weighted = rp.glm("re78 ~ treat + age", men), rp.svyglm("re78 ~ treat", found.design())
    assert "different rows" not in repr(rp.model_table([crude, weighted]))
    halves = [
        rp.lm("re78 ~ treat", men.assign(i=range(614)), subset=f"i {is_} 306.5") for is_ in "<>"
    ]
    assert "different rows" in repr(rp.model_table(halves))


def test_incomplete_rows_labels_and_splines():
    men = data("MatchIt::lalonde").set_axis([0] * 614)
    men["treat"] = men["treat"].map({0: "waiting", 1: "course"})
    men["age"] = men["age"].where(np.arange(614) != 2)
    formula = "treat ~ ns(age, 3) + factor(married) + I(educ^2)"
    found = rp.propensity(formula, men, estimand="ATT", event="course")
    assert np.flatnonzero(found.weights().isna()).tolist() == [2]
    assert (found.weighted().query("treat == 'course'")["weights"] == 1).all()
    assert found.design().glance()["n_obs"].item() == 613
    assert found.balance()["variable"].tolist() == ["age", "factor(married)", "I(educ^2)"]
    table = rp.table_one(men.assign(w=found.weights()), "educ", "treat", weights="w")
    assert "zero or missing in 1 row" in repr(table)


@pytest.mark.parametrize("estimand", ["ATE", "ATT", "ATO"])
def test_groups_that_do_not_overlap(estimand):
    rows = pd.DataFrame({"x": np.arange(40.0), "t": np.arange(40) >= 20})
    assert "overlap poorly" in rp.apa(rp.propensity("t ~ x", rows, estimand=estimand))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "match", "estimand": "ATE"}, "only estimand"),
        ({"method": "match", "trim": 0.9}, "`trim`"),
        ({"estimand": "ATT", "stabilize": True}, "`stabilize`"),
        ({"caliper": 0.2}, "`caliper`"),
        ({"trim": 0.01}, "`trim`"),
    ],
)
def test_an_argument_that_does_not_apply_is_refused(options, message):
    with pytest.raises(rp.InputError, match=message):
        scores(**options)


def test_bad_data_are_refused():
    men = data("MatchIt::lalonde")
    for formula, message in {"race ~ age": "exactly two", "treat ~ 1": "covariate"}.items():
        with pytest.raises(rp.InputError, match=message):
            rp.propensity(formula, men)
    with pytest.raises(rp.DataError, match="two values"):
        rp.propensity("I(treat / 2) ~ age", men)
    with pytest.raises(rp.DataError, match="already have"):
        rp.propensity(FORMULA, men.assign(weights=1)).design()
    rows = pd.DataFrame({"x": np.arange(20.0), "t": np.arange(20) % 2})
    with pytest.raises(rp.DataError, match="Widen"):
        rp.propensity("t ~ x", rows, "match", caliper=1e-6)


def test_the_plots_draw_the_tables():
    with quietly():
        found = scores(method="match")
    ax, balance = rp.plot_balance(found), found.balance()
    assert ax.get_yticklabels()[0].get_text() == "race: white"
    assert_close(sorted(ax.lines[1].get_xdata()), sorted(balance["smd_after"].abs()))
    heights = [patch.get_data().values.sum() for patch in rp.plot_overlap(found).patches]
    assert_close(heights, [100, 100, -100, -100])


def test_a_request_writes_the_cautions_of_matched_rows(tmp_path):
    steps = {
        "scores": {"call": "propensity", "formula": FORMULA, "method": "match"},
        "rows": {"call": "matched", "of": "scores"},
        "pairs": {"call": "design", "of": "scores"},
        "naive": {"call": "lm", "formula": "re78 ~ treat", "data": "rows", "repair": False},
        "effect": {"call": "svyglm", "formula": "re78 ~ treat", "design": "pairs"},
        "first": {"call": "table_one", "data": "rows", "variables": ["age"], "by": "treat"},
    }
    request = {"version": 1, "data": {"dataset": "MatchIt::lalonde"}, "steps": steps}
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(request, sort_keys=False))
    run = run_request(tmp_path / "study.yaml")
    run.write(tmp_path / "out")
    agrees(run.tables["effect"][["estimate", "std_error"]], "plain effect")
    assert "ignores the matched sets" in " ".join(run.warnings["naive"])
    for name in ("first.html", "report.html"):
        assert "remain unbalanced" in (tmp_path / "out" / name).read_text("utf-8")
