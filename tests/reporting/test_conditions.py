"""A result that holds only at some values, scale or degrees of freedom says so."""

import warnings

import pytest
from scipy import stats
from support import data

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def said(item, **options):
    return rp.apa(item, **options).replace("\N{NO-BREAK SPACE}", " ")


@pytest.fixture
def births():
    rows = data("MASS::birthwt").astype({"race": str, "smoke": str, "ui": str})
    rows.attrs["labels"] = {"age": "Age", "smoke": "Smoking", "lwt": "Weight", "ui": "Irritable"}
    return rows


def test_every_write_up_of_marginal_means_gives_the_other_predictors_values(births):
    fit = rp.lm("bwt ~ race * age + smoke + lwt + ui", births)
    means = rp.emmeans(fit, "race", at={"age": 31, "smoke": "1"})
    pairs = means.contrasts()
    texts = (repr(means), repr(pairs), said(means), said(pairs), str(rp.paper_table(pairs)))
    for text in (*texts, rp.report(pairs).html):
        assert "Age = 31" in text
        assert "Smoking = 1" in text
        assert f"Weight = {births['lwt'].mean():.1f}" in text
        assert "veraged over the levels of Irritable" in text


def test_moderation_names_its_moderator_and_what_is_held(births):
    fit = rp.glm("low ~ lwt * age * smoke", births, family="binomial")
    slopes = rp.simple_slopes(fit, "lwt", "age", at=[20], holding={"smoke": "1"})
    region = rp.johnson_neyman(fit, "lwt", "age", holding={"smoke": "1"})
    ratios = slopes.slopes(exponentiate=True)
    for text in (said(slopes), said(region), said(ratios), str(rp.paper_table(ratios))):
        assert "Smoking = 1" in text
    assert "(log odds)" in said(slopes)
    assert "Weight at Age = 20.00, odds ratio = " in said(ratios)


def test_a_contrast_of_slopes_says_of_which(births):
    pairs = rp.emtrends(rp.lm("bwt ~ race * age", births), "age", "race").contrasts()
    assert "slopes of Age" in said(pairs)
    assert "slopes of Age" in str(rp.paper_table(pairs))


@pytest.mark.parametrize("options", [{"df": 27}, {"df": 27, "cluster": "lwt"}])
def test_stated_degrees_of_freedom_leave_the_models_test_a_chi_square(births, options):
    fit = rp.glm("low ~ age + smoke", births, family="binomial")
    test = fit.glance(cluster=options.get("cluster")).iloc[0]
    assert test["p_value"] == pytest.approx(stats.chi2.sf(test["statistic"], 2))
    assert f"χ²(2) = {test['statistic']:.2f}" in said(fit, options=options)
    assert "t tests on 27 degrees of freedom" in str(rp.model_table(fit, options=[options]))


def test_so_they_do_for_a_model_without_residual_degrees_of_freedom(births):
    fit = rp.geeglm("bwt ~ age + smoke", births.sort_values("lwt"), id="lwt")
    assert "χ²(2)" in said(fit, options={"df": 27})
    assert "t(27)" in said(fit, options={"df": 27})


def test_few_clusters_are_printed_and_are_raised_once_in_a_call():
    fit = rp.coxph("Surv(time, status) ~ age", data("survival::lung"), cluster="inst")
    assert repr(fit).count("With only 18 clusters") == 1
    with warnings.catch_warnings(record=True, action="always") as caught:
        rp.apa(fit)
    assert len(caught) == 1
