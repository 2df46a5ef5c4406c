"""Sentences say what was computed: of the tables of every analysis."""

import re

import numpy as np
import pandas as pd
import pytest
from contract import cases
from contract.tables import tables_of
from support import data
from support.pages import Page
from support.write_ups import assert_in_tables, said

import rparity as rp
from rparity.results import description_of

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

# Their tables are like those of others, and they are slow to make.
SLOW = ("all_subsets", "stability_selection", "multi_split", "cv_auc", "mice", "fit_many")
SLOW += ("pool", "equal_slopes_test")


def test_a_wrong_figure_is_caught():
    table = pd.DataFrame([[2, 50, 7.537, 0.0014]])
    assert_in_tables("For x, F(2, 50) = 7.54, p = .001.", table)
    for wrong in ("F(2, 51) = 7.54, p = .001", "F(2, 50) = 7.53, p = .001", "t = 7.54, p = .002"):
        with pytest.raises(AssertionError):
            assert_in_tables(f"For x, {wrong}.", table)


@pytest.mark.parametrize(
    "make", [pytest.param(make, id=name) for name, make in cases.analyses() if name not in SLOW]
)
def test_each_row_of_an_analysis_is_named_and_has_its_own_numbers(make):
    for name, table in tables_of(make()).items():
        is_test = {"statistic", "p_value"} <= set(table)
        part = (table.dropna(subset="p_value") if is_test else table).head(6)
        facts = description_of(table)
        if not (len(part) and (is_test or "estimate" in table)) or facts.doubts:
            continue
        text = said(part)
        sentences = re.findall(r"(?:For |The result was ).*?\.(?= [A-Z]|$)", text)
        assert len(set(sentences)) == len(sentences) >= max(len(part) - 2, 1), (name, text)
        assert "The result was" not in text or len(sentences) == 1 or "measure" in table, text
        is_by_row = "extrapolated" in table or "leverage" in table or "residual" in table
        assert "the row labelled" not in text or is_by_row, (name, text)
        assert "statistic" not in text, (name, text)
        assert_in_tables(text, table, others=[facts.df_denominator, 1])


@pytest.fixture
def births():
    rows = data("MASS::birthwt").astype({"race": "category", "ui": "category"})
    rows["w"] = np.where(rows["smoke"] == 1, 189 / 74, 189 / 115)
    rows.attrs["labels"] = {"smoke": "Smoking", "race": "Race", "bwt": "Birth weight"}
    return rows


def test_a_ratio_is_not_called_its_logarithm(births):
    fit = rp.glm("low ~ smoke", births, family="binomial")
    ratios = rp.avg_comparisons(fit, "smoke", comparison="lnratio", exponentiate=True)
    assert f"For Smoking, 1 against 0, risk ratio = {(30 / 74) / (29 / 115):.2f}" in said(ratios)
    assert "ln(" not in "".join(map(str, Page(rp.report(ratios).html).tables))
    assert "For the intercept, exp(b) =" in said(fit.coefficients(exponentiate=True))


def test_weights_and_their_caution_follow_a_fit(births):
    logit = rp.glm("low ~ smoke", births, family="binomial", weights="w")
    for fit in (logit, rp.lm("bwt ~ smoke", births, weights="w")):
        for text in map(said, (fit, rp.anova(fit), rp.avg_comparisons(fit, "smoke"))):
            assert "weighted by w" in text
            assert "need robust standard errors" in text
        assert "need robust" not in said(fit, options={"vcov": "HC0"})


def test_intervals_are_not_people():
    heart = data("survival::heart").assign(w=1.5)
    curves = said(rp.survfit("Surv(start, stop, event) ~ 1", heart))
    assert "75 of 172 intervals of follow-up ended in the event" in curves
    cox = said(rp.coxph("Surv(start, stop, event) ~ age", heart, weights="w"))
    assert "(172 intervals of follow-up, 75 events). The analysis was weighted by w" in cox
    assert "weighted by w" in said(rp.survfit("Surv(start, stop, event) ~ 1", heart, weights="w"))


def test_rows_of_survival_tables_are_named():
    rows, formula = data("MASS::Melanoma"), "Surv(time, status) ~ ulcer"
    rows.attrs["labels"] = {"ulcer": "Ulceration", "status": "Fate"}
    gray = said(rp.survdiff(formula, rows, censored=2))
    assert "For the groups of Ulceration, the event Fate = 3, χ²(1) =" in gray
    curves = rp.survfit(formula, rows, event=1)
    assert "the time to Fate = 1" in said(curves)
    assert "For Ulceration = 1 at time = 1000, survival probability =" in said(curves.at(1000))
    assert "Ulceration = 0 at time = 2000, restricted mean" in said(curves.restricted_mean(2000))


def test_a_lone_intercept_is_written_up(births):
    assert f"For the mean, b = {births['bwt'].mean():,.2f}" in said(rp.lm("bwt ~ 1", births))
    tests = rp.lmer("Reaction ~ Days + (1 | Subject)", data("lme4::sleepstudy")).random_term_tests()
    assert "For the intercept across the groups of Subject, χ²(1) =" in said(tests)


def test_a_tobit_model_is_not_of_a_time():
    formula = "Surv(durable, durable > 0, type = 'left') ~ age"
    text = said(rp.survreg(formula, data("survival::tobin"), dist="gaussian"))
    assert "A Tobit model was fitted to durable (left-censored) (N = 20, 7 uncensored)" in text


def test_sum_contrasts_name_their_levels(births):
    means = births.groupby("ui", observed=True)["bwt"].mean()
    text = said(rp.lm("bwt ~ ui", births, contrasts="sum"))
    assert f"ui = 0 against the mean of the levels, b = {means[0] - means.mean():.2f}" in text
    assert "mean of" not in said(rp.lm("bwt ~ 0 + race", births, contrasts="sum"))
    crossed = said(rp.lm("bwt ~ race * ui", births, contrasts="sum"))
    assert "averaged over the levels" in crossed
    assert "conditional" not in crossed


def test_a_surveys_estimates_are_named():
    schools = data("survey::apiclus1")
    schools.attrs["labels"] = {"api00": "Score", "dnum": "District"}
    design = rp.svydesign(schools, ids="dnum", weights="pw")
    text = said(rp.svymean(["api00", "awards"], design))
    assert f"For Score, mean = {np.average(schools['api00'], weights=schools['pw']):.2f}" in text
    assert "For awards = Yes, proportion =" in text
    assert "clustered by District" in text
    assert "For Score, total =" in said(rp.svytotal("api00", design))
    assert "proportion =" in said(rp.svyciprop("awards", design))


def test_keep_chooses_terms(births):
    fit = rp.lm("bwt ~ smoke + race + age", births)
    for result in (fit, rp.anova(fit)):
        text = said(result, keep="smoke")
        assert ("For Smoking" in text, "Race" in text) == (True, False)
        with pytest.raises(rp.InputError, match="`keep` names 'smok'"):
            rp.apa(result, keep="smok")
    assert "For Years, F(" in said(rp.anova(fit), labels={"age": "Years"})


def test_a_report_takes_tables_for_papers_and_does_not_flag_a_low_auc(births):
    fit = rp.glm("low ~ smoke + race", births, family="binomial")
    tables = [rp.table_one(births, ["age"], by="smoke"), rp.model_table(fit)]
    page = rp.report([*tables, fit]).html
    assert all(table.to_html() in page for table in tables)
    assert Page(page).statuses["AUC on its own rows"] == "Note"
    assert tables[0].to_html() in rp.report(tables[0]).html


def test_clustered_rows_are_called_observations():
    text = said(rp.coxph("Surv(futime, status) ~ trt", data("survival::retinopathy"), cluster="id"))
    assert "(N = 394 observations" in text
    assert "clustered by id (197 clusters)" in text


def test_an_interval_that_excludes_one_does_not_read_one():
    near = pd.DataFrame({"estimate": [0.9943], "conf_low": 0.9888, "conf_high": 0.9998})
    assert "[0.9888, 0.9998]" in said(near)


def test_stacked_tables_claim_nothing_that_they_have_lost(births):
    linear = rp.lm("bwt ~ race", births)
    logit = rp.glm("low ~ race", births, family="binomial", weights="w")
    tests = pd.concat([rp.anova(linear).assign(model="A"), rp.anova(logit).assign(model="B")])
    assert not re.search(
        r"F\(|χ²|Type II|outcome|model before", said(tests.dropna(subset="p_value"))
    )
    means = rp.emmeans(linear, "race")
    pairs = pd.concat([means.contrasts(), means.contrasts(adjust="none", level=0.9)])
    for text in (said(pairs), repr(rp.paper_table(pairs, ["contrast", "conf_low", "conf_high"]))):
        assert "Some p values have the Tukey adjustment" in text
        assert "%" not in text


def test_a_copy_keeps_its_method_for_a_paper(births):
    part = rp.anova(rp.lm("bwt ~ race", births)).round(3)[["term", "statistic", "p_value"]]
    assert "Type II tests" in repr(rp.paper_table(part))


def test_a_mediation_and_repeated_measures_use_their_labels(births):
    mediation = rp.mediate(births, "smoke", "lwt", "bwt", "race", weights="w", sims=20)
    for text in (repr(mediation), said(mediation), repr(rp.paper_table(mediation))):
        assert "per unit of Smoking, adjusted for Race" in text
        assert "Birth weight" in text
        assert "weighted by w (sampling weights)" in text
    assert rp.paper_table(mediation).to_frame()["term"][0] == "path a"
    cakes = data("lme4::cake").query("recipe == 'A'")
    cakes.attrs["labels"] = {"angle": "Breakage", "temperature": "Oven heat"}
    repeated = rp.repeated_anova(cakes, "angle", "replicate", "temperature")
    assert "ANOVA of Breakage\n90 rows of 15 subjects" in repr(repeated)
    assert all("Oven heat" in text for text in (repr(repeated), said(repeated)))


def test_relative_means_name_their_reference_row_and_their_ratios():
    cox = rp.coxph("Surv(time, status) ~ celltype", data("survival::veteran"))
    matched = rp.clogit("case ~ factor(induced) + strata(stratum)", data("infert"))
    counts = rp.glm("breaks ~ tension", data("warpbreaks"), family="poisson")
    for fit, name, ratio in [
        (cox, "celltype", "hazard"),
        (matched, "induced", "odds"),
        (counts, "tension", "rate"),
    ]:
        means = rp.emmeans(fit, name, scale="response")
        assert f"{ratio} ratio = " in said(means.contrasts())
        assert f"{ratio.capitalize()} ratio" in rp.paper_table(means.contrasts()).to_frame()
        assert "ratio" not in said(means.contrasts(differences=True))
        for found in (means, means.means(), rp.emmeans(fit, name)) * (fit is not counts):
            assert "relative to a row in which every term is 0" in said(found)


def test_a_gee_gives_its_clusters_with_its_size_and_its_jackknife_everywhere():
    fit = rp.geeglm("distance ~ age", data("nlme::Orthodont"), id="Subject", std_err="jackknife")
    assert "(N = 108 observations in 27 clusters)" in said(fit)
    for text in (said(fit), said(rp.anova(fit)), repr(rp.paper_table(rp.avg_slopes(fit)))):
        assert "by the jackknife, clustered by Subject (27 clusters)" in text


def test_a_label_that_is_a_phrase_is_set_apart(births):
    births.attrs["labels"] = {"low": "Born underweight", "ht": "Has hypertension"}
    fit = rp.glm("low ~ smoke", births, family="binomial")
    assert "was fitted to the outcome “Born underweight” (N = 189)" in said(fit)
    assert "The outcome was “Born underweight”." in said(rp.anova(fit))
    cox = rp.coxph("Surv(age, ht) ~ lwt", births)
    assert "was fitted to the time to “Has hypertension” (N = 189" in said(cox)


def test_the_method_of_the_intervals_comes_with_their_level(births, cli):
    fit = rp.glm("low ~ smoke", births, family="binomial")
    assert "\n95% confidence intervals: Wald" in repr(fit)
    options = {"level": 0.9, "interval": "profile"}
    said_of_them = "90% confidence intervals: profile likelihood"
    assert said_of_them in repr(rp.paper_table(fit.coefficients(**options)))
    page = Page(rp.report(fit, options=options).html)
    assert page.facts["90% confidence intervals"] == "profile likelihood"
    flags = ["--family", "binomial", "--level", "0.9", "--interval", "profile"]
    shown = cli("fit", "glm", "low ~ smoke", "MASS::birthwt", *flags).out
    assert said_of_them in shown
    assert "Wald" not in shown


def test_a_prediction_interval_is_not_called_a_confidence_interval():
    cars = data("mtcars")
    table = rp.lm("mpg ~ wt", cars).predict(cars.head(2), interval="prediction")
    assert "95% PI" in said(table)
    assert "95% PI" in rp.paper_table(table).to_frame().columns
