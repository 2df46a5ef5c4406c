"""`geeglm` against gee.R, and the traps of `geepack::geeglm`."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle

import rparity as rp


def wheeze(rows=None, formula="resp ~ age + smoke", **options):
    rows = data("geepack::ohio") if rows is None else rows
    options = {"family": "binomial", "corstr": "exchangeable"} | options
    return rp.geeglm(formula, rows, id="id", **options)


def growth(rows=None, formula="Weight ~ Time + Cu", **options):
    rows = data("geepack::dietox") if rows is None else rows
    return rp.geeglm(formula, rows, id="Pig", **options)


def by_column(table, *columns):
    return table[list(columns)].to_numpy(float).ravel("F")


def assert_as_in_r(fit, name):
    expected = oracle("gee")
    for part, found in {
        "coefficients": by_column(fit.coefficients(), "estimate", "std_error"),
        "correlation": by_column(fit.working_correlation(), "estimate", "std_error"),
        "glance": by_column(fit.glance(), "qic", "qicu", "cic", "dispersion"),
    }.items():
        assert_close(found, expected[f"{name}/{part}"])


@pytest.mark.parametrize("corstr", ["exchangeable", "ar1", "unstructured"])
def test_each_working_correlation_is_that_of_r(corstr):
    assert_as_in_r(wheeze(corstr=corstr), corstr)


def test_the_jackknife_under_another_link_is_that_of_r():
    assert_as_in_r(wheeze(link="probit", std_err="jackknife"), "jackknife")


@pytest.mark.parametrize("corstr", ["ar1", "unstructured"])
def test_shuffled_rows_keep_their_clusters_visits_and_places(corstr):
    rows = data("geepack::ohio").sample(frac=1, random_state=1)
    with pytest.warns(rp.RWarning, match="Repaired: .* where there are 537"):
        fit = wheeze(rows, corstr=corstr, time="age")
    assert_as_in_r(fit, corstr)
    assert fit.augment()["observed"].equals(rows["resp"].astype(float))


@pytest.mark.parametrize("repair", [True, False])
def test_text_ids_a_labelled_outcome_and_unused_levels_change_nothing(repair):
    rows = data("geepack::ohio")
    rows["id"] = "child " + rows["id"].astype(str)
    rows["resp"] = np.where(rows["resp"] == 1, "a wheeze", "clear")
    rows["smoke"] = pd.Categorical(rows["smoke"].astype(int), [0, 1, 2])
    assert_as_in_r(wheeze(rows, event="a wheeze", repair=repair), "exchangeable")


def test_rows_that_lack_a_predictor_or_an_id_are_dropped():
    rows = data("geepack::ohio")
    gappy = pd.DataFrame({"resp": [1, 0], "id": [3, None], "age": [None, 1], "smoke": [0, 1]})
    fit = wheeze(pd.concat([gappy, rows], ignore_index=True))
    assert_as_in_r(fit, "exchangeable")
    assert fit.glance()["n_dropped"][0] == 2


def test_visits_two_weeks_apart_are_one_step_apart():
    fit = growth(data("geepack::dietox").query("Time % 2 == 0"), corstr="ar1", time="Time")
    assert_close(fit.working_correlation()["estimate"], oracle("gee")["even"])


@pytest.mark.parametrize("repair", [True, False])
def test_an_unstructured_correlation_allows_skipped_visits(repair):
    options = {"corstr": "unstructured", "time": "occasion", "repair": repair}
    table = wheeze(data("geepack::muscatine"), "obese ~ gender", **options).working_correlation()
    assert list(table["term"]) == ["1 and 2", "1 and 3", "2 and 3"]
    assert_close(table["estimate"], oracle("gee")["skipped"])


def test_a_fit_that_has_not_converged_says_so():
    with pytest.warns(rp.RWarning) as caught:
        fit = growth(corstr="unstructured", time="Time")
    told = " ".join(str(each.message) for each in caught)
    assert "did not converge" in told
    assert "to 1.51, form no valid correlation matrix" in told
    assert not fit.glance()["converged"][0]


def test_an_outcome_in_millions_converges():
    assert growth(formula="I(Weight * 1e7) ~ Time + Cu", corstr="exchangeable").doubts == ()


def test_few_clusters_are_a_doubt_that_follows_the_fit():
    rows = data("CO2").query("Type == 'Quebec'")
    with pytest.warns(rp.RWarning, match="only 6 clusters"):
        fit = rp.geeglm("uptake ~ Treatment", rows, id="Plant")
    row = fit.coefficients().iloc[1]
    found = [row["estimate"], row["std_error"], row["statistic"] ** 2, row["p_value"]]
    assert_close(found, oracle("gee")["few"])
    assert "few clusters" in rp.apa(fit)


def test_fewer_clusters_than_coefficients_give_no_vif():
    with pytest.warns(rp.RWarning, match="only 3 clusters"):
        fit = rp.geeglm("mpg ~ wt + hp + qsec", data("mtcars").sort_values("cyl"), id="cyl")
    with pytest.raises(rp.InputError, match="singular"):
        rp.vif(fit)


def test_nested_fits_get_the_wald_test_of_r():
    larger = growth(corstr="exchangeable")
    table = rp.anova(larger.update(". ~ Time"), larger).tail(1)
    found = by_column(table, "df", "statistic", "p_value")
    np.testing.assert_allclose(found, oracle("gee")["nested"], rtol=1e-5)


@pytest.mark.parametrize("contrasts", [None, "sum"])
def test_terms_are_added_in_order_as_in_r(contrasts):
    formula = "Weight ~ Time * Cu + Evit + offset(Start)"
    table = rp.anova(growth(formula=formula, corstr="ar1", contrasts=contrasts), type=1)
    assert list(table["term"]) == ["Time", "Cu", "Evit", "Time:Cu"]
    assert_close(by_column(table, "df", "statistic"), oracle("gee")["sequential"])


@pytest.mark.parametrize("std_err", ["sandwich", "jackknife"])
def test_write_ups_name_the_clusters_the_standard_errors_and_the_tests(std_err, tmp_path):
    fit = growth(std_err=std_err)
    page = fit.report(tmp_path / "gee.html").read_text("utf-8").replace("&#39;", "'")
    for text in (rp.apa(fit), " ".join(str(rp.model_table(fit)).split()), page):
        assert "861" in text
        assert "clustered by Pig (72 clusters)" in text
        assert f"P-values are from Wald tests with {std_err} standard errors" in text


@pytest.mark.parametrize("analysis", [lambda fit: rp.aic_table(fit, fit), rp.step])
def test_comparisons_by_aic_are_refused_with_advice(analysis):
    with pytest.raises(rp.InputError, match="QIC"):
        analysis(growth())


def test_the_script_is_the_plain_call():
    rows = data("geepack::dietox")
    rows.loc[rows.index[3], "Time"] = np.nan
    script = growth(rows, corstr="exchangeable").r_code()
    assert "fit <- geepack::geeglm(" in script


REFUSED = {
    "repeats within a cluster": lambda: wheeze(corstr="ar1", time="smoke"),
    "one step of `time` apart": lambda: growth(
        data("geepack::dietox").query("Time in (1, 3, 6)"), corstr="ar1", time="Time"
    ),
    "`time` applies only": lambda: wheeze(time="age"),
    "Separation": lambda: wheeze(formula="resp ~ age + I(resp * smoke)"),
    "never varies within a cluster": lambda: wheeze(formula="smoke ~ age"),
    "fits its 861 rows exactly": lambda: growth(formula="I(2 * Time) ~ Time"),
    "Not estimable": lambda: growth(formula="Weight ~ Time + I(2 * Time)"),
    "limit is 1,000": lambda: wheeze(data("geepack::ohio").eval("id = smoke")),
    "distinct visits": lambda: growth(corstr="unstructured", time="Weight", subset="Time < 3"),
    "family": lambda: wheeze(family="quasibinomial"),
    "no correlation is estimated": lambda: growth().working_correlation(),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_geeglm_cannot_fit_is_refused(cause):
    with pytest.raises(rp.InputError, match=cause):
        REFUSED[cause]()


def test_ids_that_start_again_in_each_centre_are_not_merged():
    rows = data("geepack::respiratory")
    with pytest.raises(rp.DataError, match=r"111 runs of equal `id`, but .* only 56"):
        wheeze(rows, "outcome ~ treat")
    rows["day"] = rows["visit"] + 4 * rows["center"].astype(int)
    for time in ("visit", "day"):
        with pytest.raises(rp.DataError, match="as in several centres"):
            wheeze(rows, "outcome ~ treat", corstr="ar1", time=time)
    with pytest.warns(rp.RWarning, match="as in several centres"):
        wheeze(rows.sort_values("day", kind="stable"), "outcome ~ treat", corstr="ar1", time="day")
    assert wheeze(rows, "outcome ~ treat", repair=False).glance()["n_clusters"].item() == 111
