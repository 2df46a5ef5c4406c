"""A write-up states the rows, the scale and the adjustment that its numbers have."""

import warnings

import numpy as np
import pytest
from matplotlib.text import Text
from support import assert_close, data, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def texts(ax):
    return " ".join(" ".join(text.get_text() for text in ax.figure.findobj(Text)).split())


def districts(**columns):
    return rp.svydesign(data("survey::apiclus1").assign(**columns), ids="dnum", weights="pw")


def births():
    rows = data("MASS::birthwt")
    return rows.assign(ui=rows["ui"] == 1, race=rows["race"].astype("category").cat.as_ordered())


@pytest.mark.parametrize("of_survey", [True, False])
def test_a_subset_is_named_everywhere(of_survey, tmp_path):
    condition, formula = "ell >= 10", "api00 ~ awards"
    domain = districts().subset(condition)
    if of_survey:
        fit = rp.svyglm(formula, domain)
        tables = [rp.svymean("api00", domain), rp.svyciprop("awards", domain)]
        tables += [rp.svychisq("awards", "stype", domain), rp.svytable("awards", domain)]
    else:
        fit = rp.lm(formula, data("survey::apiclus1"), subset=condition)
        tables = [fit.coefficients(), rp.anova(fit)]
    means, within = rp.emmeans(fit, "awards"), rp.subgroups(fit, "awards", "stype", overall=True)
    said = [texts(rp.plot_means(means)), texts(rp.plot_subgroups(within)), rp.apa(fit)]
    said += [repr(fit), repr(rp.model_table(fit))]
    for result in (means, within, *tables):
        said += [repr(result), rp.apa(result), repr(rp.paper_table(result))]
    assert [text for text in said if condition not in text] == []
    assert "ell &gt;= 10" in fit.report(tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize("is_pooled", [False, True])
def test_back_transformed_means_are_not_called_logarithms(is_pooled):
    rows = data("airquality")[["Ozone", "Month"]].astype({"Month": "category"})
    model = rp.Model(rp.lm, "log(Ozone) ~ Month")
    fit = rp.pool(model, rp.mice(rows, m=2)) if is_pooled else model.fit(rows)
    means = rp.emmeans(fit, "Month", scale="response")
    said = "Ozone, back-transformed from log(Ozone) to geometric means"
    for text in (repr(means), rp.apa(means), rp.apa(means.contrasts()), rp.paper_table(means)):
        assert said in str(text)
    assert rp.plot_means(means).get_ylabel() == "Geometric mean: Ozone"
    for result in (rp.emmeans(fit, "Month"), means.joint_tests()):
        assert "The outcome was log(Ozone)." in rp.apa(result)


def test_only_a_mean_of_logarithms_is_geometric():
    looms = data("warpbreaks")
    roots = rp.emmeans(rp.lm("sqrt(breaks) ~ wool", looms), "wool", scale="response")
    medians = rp.emmeans(rp.rq("log(breaks) ~ wool", looms, tau=0.5), "wool", scale="response")
    assert "breaks, back-transformed from sqrt(breaks)." in rp.apa(roots)
    assert "breaks, back-transformed from log(breaks)." in rp.apa(medians)
    assert "The outcome was sqrt(breaks)." in rp.apa(roots.contrasts())
    assert "back-transformed" in rp.apa(roots.contrasts(differences=True))


def test_a_numeric_axis_of_means_is_to_scale():
    means = rp.emmeans(rp.lm("mpg ~ hp", data("mtcars")), "hp", at={"hp": [60, 100, 300]})
    assert_close(rp.plot_means(means).lines[0].get_xdata(), [60, 100, 300])


def test_subgroups_claim_no_adjustment_for_their_own_variable():
    fit = rp.glm("low ~ smoke + ui", births(), family="poisson")
    alone, both = (rp.subgroups(fit, "smoke", by) for by in ("ui", ["ui", "race"]))
    assert "adjusted" not in rp.apa(alone)
    assert "adjusted for ui (but not for the variable that defines it)" in rp.apa(both)
    assert "contrasts" not in " ".join(both.attrs.get("warnings", ()))
    assert alone["n_events"].tolist() == births().groupby("ui")["low"].sum().tolist()
    assert "for No, " in rp.apa(alone)


def test_a_subgroup_without_an_estimate_casts_no_doubt():
    rows = data("survival::rotterdam").reset_index(drop=True)
    few = rows.query("hormon == death").groupby("hormon").head(3).index
    fit = rp.glm("death ~ hormon", rows.assign(few=rows.index.isin(few)), family="binomial")
    found = rp.subgroups(fit, "hormon", "few")
    assert found["estimate"].isna().tolist() == [False, True]
    assert "fewer than 10 events" not in texts(rp.plot_subgroups(found))


def test_an_interaction_without_degrees_of_freedom_is_explained():
    design = districts(band=lambda rows: np.arange(len(rows)) % 7)
    fit = rp.svyglm("api00 ~ ell + meals", design)
    with warning("no degrees of freedom"):
        found = rp.subgroups(fit, "ell", "band")
    assert "NaN" not in " ".join(found.attrs["warnings"])
    assert "no test" in texts(rp.plot_subgroups(found))
    assert "could not be tested" in rp.apa(found)
    larger = fit.update(". ~ . + factor(band) * ell")
    products = [f"`{term}` = 0" for term in larger.coefficients()["term"] if ":" in term]
    stated = rp.subgroups(fit, "ell", "band", df=14)
    assert_close(
        stated["p_interaction"][:1], rp.linear_hypothesis(larger, products, df=14)["p_value"]
    )
    assert (stated["df"] == 14).all()


def test_a_pooled_survey_cox_model_keeps_the_design_s_degrees_of_freedom():
    rows = data("survival::lung").dropna(subset="inst")[["inst", "time", "age", "sex", "wt.loss"]]
    design, model = (
        rp.svydesign(rows, ids="inst", weights="age"),
        rp.Model(rp.svycoxph, "Surv(time) ~ sex"),
    )
    fit = rp.pool(model, rp.mice(rows, m=2), design=design)
    # With nothing imputed, Barnard and Rubin's are v (v + 1) / (v + 3), for 18 clusters less one.
    assert_close(rp.drop1(fit)["df_denominator"], [17 * 18 / 20], 1e-3)
    assert_close(fit.coefficients()["df"], [17 * 18 / 20], 1e-3)


def test_rows_of_weight_zero_are_not_counted():
    design = districts(pw=lambda rows: rows["pw"] * (np.arange(len(rows)) >= 3))
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        tables = [rp.svymean("api00", design), rp.svyciprop("awards", design)]
        tables += [rp.svyquantile("api00", design), rp.svyglm("api00 ~ ell", design).glance()]
    assert {n for table in tables for n in table["n_obs"]} == {180}


def test_a_small_prevalence_has_two_digits_and_one_note():
    table = repr(rp.paper_table(rp.svyciprop("yr.rnd", districts())))
    assert "0.049" in table
    assert table.lower().count("logit") == 1


def test_huge_approximate_degrees_of_freedom_are_infinite():
    rows = data("survival::lung")[["time", "age", "sex", "wt.loss"]]
    fit = rp.pool(rp.Model(rp.coxph, "Surv(time) ~ wt.loss"), rp.mice(rows, m=2))
    tests = rp.cox_zph(fit)
    tests["df_denominator"] = 176366511.04
    assert "∞" in rp.apa(tests)
    assert "∞" in repr(rp.paper_table(tests))
