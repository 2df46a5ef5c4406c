"""Subgroups and crude models against plain R, and as they are written up."""

import pickle

import docx
import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
SLOPE = ["estimate", "std_error"]


def r(key):
    return oracle("subgroups")[key]


def logit(formula="low ~ smoke + lwt + factor(race)", **options):
    births = data("MASS::birthwt")
    births.attrs["labels"] = {"smoke": "Smoking", "race": "Race", "ui": "Irritability"}
    return rp.glm(formula, births, family="binomial", **options)


def pooled():
    rows = data("survival::lung")[["time", "age", "sex", "wt.loss"]]
    return rp.pool(rp.Model(rp.lm, "time ~ wt.loss + age"), rp.mice(rows, m=8, seed=1))


def surveyed():
    design = rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw")
    return rp.svyglm("api00 ~ ell + meals", design)


def test_a_variable_in_the_model_or_outside_it():
    found = rp.subgroups(logit(), "smoke", ["race", "ui"])
    assert found["variable"].tolist() == ["race"] * 3 + ["ui"] * 2
    assert found["level"].tolist() == ["1", "2", "3", "0", "1"]
    assert_close(found[SLOPE][:3], r("race"))
    assert_close(found[SLOPE][3:], r("ui"))
    assert_close(found[["n_obs", "n_events"]][:3], r("race counts"))
    assert_close(found["p_interaction"][:3], r("race LR").repeat(3))
    assert "likelihood-ratio tests" in found.attrs["method"]


@pytest.mark.parametrize(("test", "name"), [("Wald", "Wald"), ("Rao", "score")])
def test_other_tests(test, name):
    found = rp.subgroups(logit(), "smoke", "race", test=test)
    assert_close(found["p_interaction"][0], r(f"race {test}"), 1e-6)
    assert f"{name} tests" in found.attrs["method"]


def test_robust_errors_reach_the_estimates_and_the_test():
    found = rp.subgroups(logit(), "smoke", "race", vcov="HC0")
    assert_close(found[SLOPE], r("race HC0"), 1e-6)
    assert_close(found["p_interaction"][0], r("race HC0 test"), 1e-6)
    assert "robust" in rp.apa(found)
    with pytest.raises(rp.InputError, match="offers Wald"):
        rp.subgroups(logit(), "smoke", "race", vcov="HC0", test="LR")


def test_a_term_keeps_what_still_varies():
    fit = rp.lm("bwt ~ 0 + factor(ui) + smoke + factor(ui):lwt", data("MASS::birthwt"))
    assert_close(rp.subgroups(fit, "smoke", "ui")[SLOPE], r("nested"))


def test_a_cox_model_keeps_its_weights_clusters_and_strata():
    colon = data("survival::colon").eval("w = 1 + age / 100")
    formula = "Surv(time, status) ~ rx + age + differ + strata(etype)"
    found = rp.subgroups(
        rp.coxph(formula, colon, weights="w", cluster="id"), "rx", ["differ", "etype"]
    )
    assert_close(found[SLOPE][:6], r("cox"), 1e-7)
    assert_close(found["n_events"][:6:2], r("cox events"))
    assert_close(found["p_interaction"][[0, 6]], [r("cox differ"), r("cox etype")], 1e-6)
    assert "1: rx = Lev against Obs" in rp.paper_table(found).to_frame().to_string()


def test_trials_are_counted():
    rows = data("esoph").assign(age=lambda rows: rows["agegp"].cat.codes)
    fit = rp.glm("cbind(ncases, ncontrols) ~ age", rows, family="binomial")
    assert_close(rp.subgroups(fit, "age", "tobgp")[["n_cases", "n_events"]], r("trials"))


def test_the_subgroups_of_a_survey_are_domains():
    found = rp.subgroups(surveyed(), "ell", "stype")
    assert_close(found[[*SLOPE, "p_value"]], r("survey"), 1e-8)
    assert_close(found["p_interaction"][0], r("survey test"), 1e-8)
    assert_close(rp.univariable(surveyed()).coefficients()[SLOPE][1:], r("survey crude"), 1e-8)


def test_a_pooled_fit():
    fit = pooled()
    found = rp.subgroups(fit, "wt.loss", "sex")
    assert_close(found[[*SLOPE, "df"]], r("pooled"), 1e-8)
    assert_close(found["p_interaction"][0], r("pooled test"), 1e-6)
    assert_close(rp.univariable(fit).coefficients()[[*SLOPE, "df"]][:1], r("pooled crude"), 1e-8)
    with pytest.raises(rp.DataError, match="was imputed"):
        rp.subgroups(fit, "age", "wt.loss")


def test_a_mixed_model_has_its_usual_test():
    fit = rp.lmer("distance ~ age + (1 | Subject)", data("nlme::Orthodont"))
    assert_close(rp.subgroups(fit, "age", "Sex")["p_interaction"][0], r("mixed test"), 1e-4)


def test_what_cannot_be_estimated_is_missing_and_still_counted():
    with warning("Where ftv = 6: There is no estimate. 'smoke' has one value"):
        found = rp.subgroups(logit(), "smoke", "ftv").set_index("level")
    assert found["estimate"].isna().tolist() == [False] * 3 + [True] * 3
    assert found["n_obs"].sum() == 189
    assert "for 3, no estimate" in rp.apa(found.reset_index())
    raw = rp.subgroups(logit(), "smoke", "ftv", repair=False)
    assert abs(raw["estimate"][3]) > 10
    assert "not reported" in rp.apa(raw)


@pytest.mark.parametrize("contrasts", ["treatment", "sum"])
def test_a_subgroup_never_takes_another_reference_level(contrasts):
    looms = data("warpbreaks").query("not (wool == 'B' and tension == 'L')")
    with warning("Where wool = B: .*lacks a level"):
        found = rp.subgroups(
            rp.lm("breaks ~ tension", looms, contrasts=contrasts), "tension", "wool"
        )
    assert found["estimate"].isna().tolist() == [False, False, True, True]


def test_the_subset_and_missing_values_of_the_variable_are_left_out():
    births = data("MASS::birthwt").assign(g=lambda rows: rows["ui"].where(rows["lwt"] > 100))
    found = rp.subgroups(rp.lm("bwt ~ smoke", births, subset="age > 20"), "smoke", "g")
    alone = rp.subgroups(rp.lm("bwt ~ smoke", births.query("age > 20 and lwt > 100")), "smoke", "g")
    pd.testing.assert_frame_equal(found, alone)
    assert any("'g' is missing in" in text for text in found.attrs["warnings"])


def test_a_pickle_gains_no_column_and_takes_the_table_again():
    fit = logit()
    found, copy = rp.subgroups(fit, "smoke", "ui"), pickle.loads(pickle.dumps(fit))
    with pytest.raises(rp.DataError, match="pass the table again"):
        rp.subgroups(copy, "smoke", "ui")
    pd.testing.assert_frame_equal(
        rp.subgroups(copy, "smoke", "ui", data=data("MASS::birthwt")), found
    )


@pytest.mark.parametrize(
    ("formula", "exposure", "by", "message"),
    [
        ("low ~ smoke * lwt", "smoke", "ui", "in an interaction"),
        ("low ~ ns(lwt, 2)", "lwt", "ui", "a curve"),
        ("low ~ smoke", "smok", "ui", "Did you mean 'smoke'"),
        ("low ~ smoke", "smoke", "age", "pd.cut"),
        ("low ~ smoke", "smoke", "low", "outcome"),
        ("low ~ smoke", "smoke", ["ui", "smoke"], "not the exposure"),
    ],
)
def test_refusals(formula, exposure, by, message):
    with pytest.raises(rp.InputError, match=message):
        rp.subgroups(logit(formula), exposure, by)


def test_subgroups_in_a_paper(tmp_path):
    found = rp.subgroups(logit(), "smoke", ["race", "ui"], exponentiate=True, overall=True)
    ratio, p = f"{np.exp(r('race')[0]):.2f}", f"{r('race LR')[0]:.3f}"[1:]
    path = rp.paper_table(found, labels={"1": "One"}).save(tmp_path / "table.docx")
    rows = [[cell.text for cell in row.cells] for row in docx.Document(path).tables[0].rows]
    assert rows[0] == ["Subgroup", "N", "Events", "Odds ratio", "95% CI", "p for interaction"]
    assert [rows[1][:3], rows[2][::5], rows[3][:4]] == [
        ["Overall", "189", "59"], ["Race", p], ["One", "96", "23", ratio]
    ]  # fmt: skip
    text = rp.apa(found).replace("\N{NO-BREAK SPACE}", " ")
    assert f"By Race: for 1, odds ratio = {ratio}" in text
    assert f"for the interaction, p = {p}." in text
    assert "Smoking = 1 against 0" in text
    ax = rp.plot_subgroups(found)
    assert ax.get_xscale() == "log"
    assert [label.get_text().strip() for label in ax.get_yticklabels()][:3] == [
        "Overall",
        "Race",
        "1",
    ]
    assert {p, "96", "23"} <= {text.get_text() for text in ax.texts}
    assert_close(ax.lines[0].get_xdata()[2:5], np.exp(r("race")[:3]))
    page = rp.report(found).save(tmp_path / "report.html").read_text()
    assert "The effect in each subgroup" in page
    assert "not available" not in page


def test_crude_models_keep_the_rows_and_strata():
    formula = "Surv(time, status) ~ age + I(age^2) + wt.loss * ph.ecog + strata(sex)"
    crude = rp.univariable(rp.coxph(formula, data("survival::lung"), event=2))
    found = crude.coefficients()
    assert found["term"].tolist() == ["age", "I(age^2)", "wt.loss", "ph.ecog", "wt.loss:ph.ecog"]
    assert_close(found[SLOPE], r("crude"), 1e-7)
    assert f"{r('crude rows')[0]:.0f} rows" in repr(crude)


def test_crude_beside_adjusted(tmp_path):
    fit = logit()
    crude = rp.univariable(fit)
    assert_close(crude.coefficients(vcov="HC0")[SLOPE][:1], r("crude smoke"), 1e-6)
    table = rp.model_table({"Crude": crude, "Adjusted": fit}, vcov="HC0", digits=2)
    shown = table.to_frame().set_index("term")
    estimate, error = r("crude smoke")
    assert shown.loc["Smoking", "Crude"] == f"{np.exp(estimate):.2f}*"
    assert f"{np.exp(estimate + 1.959964 * error):.2f}]" in shown["Crude"].iloc[3]
    assert shown.loc[["(Intercept)", "AIC", "Observations"], "Crude"].tolist() == ["", "", "189"]
    word = docx.Document(table.save(tmp_path / "table.docx"))
    assert "Crude: Each term was fitted alone" in word.paragraphs[-1].text
    assert "for each term" in rp.apa(crude)
    assert len(rp.plot_coefficients({"Crude": crude, "Adjusted": fit}).get_yticks()) == 4
    assert "not available" not in crude.report(tmp_path / "report.html").read_text()


def test_a_crude_spline_has_its_own_joint_test():
    crude = rp.univariable(rp.lm("bwt ~ smoke + ns(lwt, 3)", data("MASS::birthwt")))
    assert f"F(3, 185) = {r('crude spline')[0]:.2f}" in rp.model_table(crude).to_frame().to_string()
