"""Conditional logistic regression, against plain R on `infert`."""

import re

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, quietly, repairing, warning

import rparity as rp

FORMULA = "case ~ spontaneous + induced + strata(stratum)"
POOLED = FORMULA.replace("(stratum", "(pooled.stratum")


@pytest.fixture(scope="module")
def in_r():
    return oracle("clogit")


@pytest.fixture
def infert():
    return data("infert")


@pytest.fixture(scope="module")
def fit():
    return rp.clogit(FORMULA, data("infert"))


def numbers(fit):
    table = fit.coefficients()
    return [*table["estimate"], *table["std_error"]]


def test_the_estimates_and_the_counts_of_sets(fit, in_r):
    assert_close(numbers(fit), in_r["exact"])
    assert round(cell(fit.coefficients(), "spontaneous"), 3) == 1.986
    row = fit.glance().iloc[0]
    assert (row["n_sets"], row["n_uninformative"]) == (83, in_r["concordant"][0])


def test_predictions_are_relative_odds_and_fitted_values_are_shares_of_a_set(fit, in_r):
    assert_close(fit.predict()["estimate"], in_r["relative"])
    assert "Odds relative to a row at the means of its matched set" in str(fit.predict())
    assert_close(fit.augment()["fitted"], in_r["chance"])


@pytest.mark.parametrize("method", ["efron", "breslow", "approximate"])
def test_an_approximation_warns_where_a_set_has_several_cases(infert, in_r, method):
    with warning("have several cases"):
        found = rp.clogit(POOLED, infert, method=method)
    assert_close(numbers(found), in_r[f"pooled_{method}"])


def test_the_exact_likelihood_of_several_cases(infert, in_r):
    assert_close(numbers(rp.clogit(POOLED, infert)), in_r["pooled_exact"])


def test_missing_values_that_break_sets(infert, in_r):
    lost = (infert["stratum"] == 1) & (infert["case"] == 1)
    lost |= (infert["stratum"] == 2) & (infert["case"] == 0)
    found = rp.clogit(FORMULA, infert.assign(induced=infert["induced"].mask(lost)))
    assert "Note: Of the 83 matched sets, 1 have no case and 1 have no control" in str(found)
    assert_close(numbers(found), in_r["broken"], rtol=1e-8)


@pytest.mark.parametrize(
    ("labels", "event"), [(("no", "yes"), None), (("control", "case"), "case"), ((2, 1), 1)]
)
def test_outcomes_of_other_labels(infert, in_r, labels, event):
    labelled = infert.assign(case=np.array(labels)[infert["case"].astype(int)])
    assert_close(numbers(rp.clogit(FORMULA, labelled, event=event)), in_r["exact"])


def test_case_and_control_as_text_need_the_event(infert):
    """In alphabetical order the controls would be modelled, and every odds ratio inverted."""
    with pytest.raises(rp.DataError, match="event="):
        rp.clogit(FORMULA, infert.assign(case=np.where(infert["case"], "case", "control")))


def test_a_term_that_is_constant_within_sets(infert, in_r):
    with warning("'age'.*constant within every matched set"):
        found = rp.clogit("case ~ spontaneous + age + strata(stratum)", infert)
    assert_close(found.coefficients()["estimate"], [in_r["beside_age"][0], np.nan])
    with repairing("rounding errors"):
        tests = rp.drop1(found)
    assert cell(tests, "spontaneous", "df") == 1
    assert_close([cell(tests, "spontaneous", "statistic")], in_r["beside_age_test"])


def test_weights_count_sets_or_need_clusters(infert, in_r):
    infert["w"] = 1 + infert["stratum"] % 2
    found = rp.clogit(FORMULA, infert, weights="w", method="efron")
    assert_close(numbers(found), in_r["repeated"], rtol=1e-7)
    infert["w"] /= 3
    with pytest.raises(rp.InputError, match="sets in `cluster`"):
        rp.clogit(FORMULA, infert, weights="w", method="efron")
    found = rp.clogit(FORMULA, infert, weights="w", method="efron", cluster="stratum")
    assert_close(numbers(found), in_r["sampled"])


def test_weights_that_vary_within_sets(infert):
    with warning("treated as frequency weights"):
        fit = rp.clogit(FORMULA, infert.eval("w = 10 - 9 * case"), weights="w", method="efron")
    assert "83 cases, before weighting" in str(fit)
    assert "248 rows, weighted by w, stratified" in str(fit)
    assert all("frequency weights, which count" in text for text in (str(fit), rp.apa(fit)))


def test_a_paper_table_names_the_scale_of_the_standard_errors(infert):
    fit = rp.clogit(FORMULA, infert)
    assert "SE of log" in str(rp.paper_table(fit.coefficients(exponentiate=True)))
    assert "SE of log" not in str(rp.paper_table(fit.coefficients()))


def test_weighted_odds_ratios_do_not_depend_on_a_distant_origin(infert):
    rows = infert.assign(w=1 + infert["stratum"] % 3, year=infert["induced"] - 2000)
    rows["g"] = np.where(rows["spontaneous"] > 0, "some", "none")
    rows["x"] = np.arange(len(rows)) % 5 + rows["w"]
    fit = rp.clogit("case ~ g * x + year + strata(stratum)", rows, weights="w", method="efron")
    with quietly():
        ratio, difference = (
            rp.emmeans(fit, "g", scale=scale).contrasts()["estimate"]
            for scale in ("response", "link")
        )
    assert_close(ratio, np.exp(difference))


def test_clusters_that_split_sets(infert):
    with warning("lie in several clusters"):
        rp.clogit(FORMULA, infert.assign(id=range(len(infert))), method="efron", cluster="id")


def test_the_tests_of_terms_keep_the_offset(infert, in_r):
    formula = f"{FORMULA} + offset(induced^2 / 4)"
    with repairing("lose the offset"):
        tests = rp.anova(rp.clogit(formula, infert), type=1)
    assert_close([cell(tests, "induced", "statistic")], in_r["with_offset"])
    unrepaired = rp.anova(rp.clogit(formula, infert, repair=False), type=1)
    assert list(unrepaired["term"]) == ["spontaneous", "induced"]


@pytest.mark.parametrize(
    ("formula", "options", "message"),
    [
        ("case ~ induced", {}, "must name the matched sets"),
        ("case ~ induced + strata(1)", {}, "must list columns"),
        ("case ~ induced + strata(case)", {}, "both a case and a control|outcome"),
        ("I(case / 2) ~ induced + strata(stratum)", {}, "has fractions"),
        ("I(case + 1) ~ induced + strata(stratum)", {}, "event="),
        (FORMULA, {"weights": "parity"}, "no weights or robust"),
        (FORMULA, {"cluster": "stratum"}, "no weights or robust"),
    ],
)
def test_refusals(infert, formula, options, message):
    with pytest.raises(rp.RparityError, match=message):
        rp.clogit(formula, infert, **options)


@pytest.mark.parametrize(("rows", "every"), [(2000, 2), (30_000, 30_000)])
def test_a_set_too_large_for_the_exact_likelihood(rows, every):
    at = np.arange(rows)
    frame = pd.DataFrame({"case": at % every == 0, "x": at % 7, "set": 1})
    with pytest.raises(rp.DataError, match="exact likelihood is beyond R"):
        rp.clogit("case ~ x + strata(set)", frame)


def test_contrasts_with_more_sets_than_a_grid_may_have_rows():
    """For pairs and one binary exposure, the odds ratio is that of the discordant pairs."""
    exposed = np.tile(["b", "a", "b", "a", "a", "b"], 4000)
    at = np.arange(len(exposed))
    frame = pd.DataFrame({"case": at % 2 == 0, "g": exposed, "pair": (at // 2).astype(str)})
    means = rp.emmeans(rp.clogit("case ~ g + strata(pair)", frame), "g", scale="response")
    assert_close(means.contrasts()["estimate"], [1 / 2], rtol=1e-7)


def test_what_was_matched_on_has_no_contrast_and_no_slope(infert):
    with quietly():
        found = rp.clogit("case ~ spontaneous * age + education + strata(stratum)", infert)
        contrasts = rp.emmeans(found, "education").contrasts()
        of_age = rp.simple_slopes(found, "age", "spontaneous").slopes()
        by_age = rp.simple_slopes(found, "spontaneous", "age", at=[30]).slopes()
    assert contrasts["estimate"].isna().all()
    assert of_age["estimate"].isna().all()
    table = found.coefficients()
    slope = cell(table, "spontaneous") + 30 * cell(table, "spontaneous:age")
    assert_close(by_age["estimate"], [slope])


def test_an_exposure_that_no_control_has(infert):
    infert["only"] = (infert["case"] == 1) & (infert["age"] > 35)
    with warning("no finite estimate for 'onlyTRUE'"):
        found = rp.clogit("case ~ only + strata(stratum)", infert)
    assert list(rp.separation(found)["infinite"]) == [True]


def test_likelihoods_compare_only_within_the_same_sets_and_method(fit, infert):
    with quietly():
        others = [
            rp.glm("case ~ spontaneous", infert, family="binomial"),
            rp.clogit(POOLED, infert),
            rp.clogit(FORMULA, infert, method="efron"),
        ]
    for other in others:
        with pytest.raises(rp.InputError, match="same matched sets and method"):
            rp.aic_table(fit, other)
    with pytest.raises(rp.InputError, match="same matched sets and method"):
        rp.anova(others[1].update(". ~ . - induced"), fit)


def test_nothing_is_presented_as_a_probability_or_a_hazard(fit):
    with pytest.raises(rp.InputError, match="no probability of the outcome"):
        rp.avg_slopes(fit)
    with pytest.raises(rp.InputError, match="No line runs through"):
        rp.plot_scatter(fit, "induced")
    means = rp.emmeans(fit, "induced", at={"induced": [0, 1]}, scale="response")
    assert "odds relative to a row" in str(means)
    table = str(rp.model_table([fit]))
    assert re.search(r"Matched sets +83", table)
    for text in (str(fit), table, str(rp.apa(fit)), str(means)):
        assert not re.search(r"(?i)hazard|\btimes?\b|\bties\b", text)
    assert f"fit <- survival::clogit({FORMULA}" in fit.r_code()


@pytest.mark.parametrize("method", ["efron", "breslow"])
def test_sentences_name_the_approximation_and_the_sets_without_information(infert, method):
    alike = infert.groupby("stratum")[["spontaneous", "induced"]].nunique().eq(1).all(axis=1)
    text = rp.apa(rp.clogit(FORMULA, infert, method=method))
    assert f"{method.capitalize()}'s approximation" in text
    assert f"83 matched sets. Of these, {alike.sum()} gave no information" in text
    assert "approximation" not in rp.apa(rp.clogit(FORMULA, infert))
