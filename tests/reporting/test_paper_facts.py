"""A table for a paper states how it was computed, with the data's labels and enough digits."""

import docx
import numpy as np
import pandas as pd
import pytest
from support import assert_close, data
from support.pages import Page

import rparity as rp
from rparity.base import numbers
from rparity.reporting import headings

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def test_weights_strata_and_the_caution_are_stated():
    lung = data("survival::lung").assign(w=lambda rows: rows["age"] / 50)
    lung.attrs["labels"] = {"sex": "Sex", "age": "Age"}
    logit = rp.glm("sex ~ age", lung.assign(sex=lung["sex"] - 1), family="binomial", weights="w")
    for table in (rp.model_table(logit), rp.paper_table(rp.anova(logit))):
        assert "Caution: the standard errors treat the weights" in repr(table)
        assert "Age" in table.to_frame()["term"].tolist()
    cox = rp.coxph("Surv(time, status == 2) ~ age + strata(sex)", lung)
    assert "stratified by Sex" in repr(rp.model_table(cox))
    curves = rp.paper_table(rp.survfit("Surv(time, status == 2) ~ sex", lung))
    assert curves.to_frame()["term"].tolist() == ["Sex = 1", "Sex = 2"]


def test_a_statistic_is_named_and_no_column_repeats_a_setting():
    fit = rp.lm("breaks ~ wool + tension", data("warpbreaks"))
    shown = rp.paper_table(rp.anova(fit)).to_frame()
    assert shown["F"].tolist()[1] == "7.54"
    assert "none" not in shown.to_numpy()
    assert "the Tukey adjustment" in repr(rp.paper_table(rp.emmeans(fit, "tension").contrasts()))


def test_one_line_for_each_estimate_in_every_format(tmp_path):
    table = rp.model_table(rp.lm("mpg ~ wt", data("mtcars")), one_line=True)
    assert table.to_frame().iloc[2].tolist() == ["wt", "-5.344*** (0.559)"]
    assert Page(table.to_html()).tables[0][3] == ["wt", "-5.344*** (0.559)"]
    assert r"-5.344\*\*\* (0.559)" in table.to_markdown()
    assert "5.344$^{***}$ (0.559)" in table.to_latex()
    word = docx.Document(table.save(tmp_path / "table.docx")).tables[0]
    assert word.cell(3, 1).text == "−5.344*** (0.559)"


def test_digits_show_the_difference():
    rows = pd.DataFrame({"g": np.repeat(["a", "b"], 3000), "rare": np.arange(6000) == 0})
    rows["ph"] = np.repeat([7.39, 7.36], 3000) + np.tile([-0.12, 0.12], 3000)
    shown = rp.table_one(rows, ["ph", "rare"], "g").to_frame()
    assert shown["a"].tolist()[1:] == ["7.39 (0.12)", "1 (0.03)"]
    assert shown["b"].tolist()[1:] == ["7.36 (0.12)", "0 (0.0)"]
    near = pd.DataFrame({"estimate": [1.021], "conf_low": 1.018, "conf_high": 1.024})
    assert rp.paper_table(near).to_frame().iloc[0].tolist()[1:] == ["1.021", "[1.018, 1.024]"]
    assert numbers.counted(165.0, "event") == "165 events"
    assert headings.figure("r_squared", 2.09e-5) == "< 0.001"


def test_a_fisher_test_too_large_to_compute_is_simulated():
    counts = np.array([[700, 500, 400, 395, 5], [660, 530, 420, 389, 1], [690, 480, 430, 398, 2]])
    cells = pd.DataFrame([(g, x) for g in "abc" for x in "vwxyz"], columns=["g", "x"])
    table = rp.table_one(cells.loc[cells.index.repeat(counts.ravel())], "x", "g", tests=True)
    # In plain R: set.seed(1); fisher.test(t(counts), simulate.p.value = TRUE, B = 1e5)
    assert_close(table.numbers()["p_value"][0], 0.447505524944751)
    assert "100,000 simulated tables" in repr(table)


def test_marginal_means_on_the_link_scale_say_so_in_a_table_and_in_sentences():
    births = rp.datasets.load("MASS::birthwt")
    logit = rp.glm("low ~ factor(race)", births, family="binomial")
    means = rp.emmeans(logit, "race")
    for found in (means, means.means(), means.contrasts()):
        for text in (rp.apa(found), str(rp.paper_table(found))):
            assert " ".join(text.split()).count("scale of the linear predictor (log odds)") == 1
    for found in (
        rp.emmeans(logit, "race", scale="response"),
        rp.emmeans(rp.lm("bwt ~ factor(race)", births), "race"),
    ):
        assert "linear predictor" not in rp.apa(found.means())


def test_five_models_on_one_line_each_are_legible_in_word(tmp_path):
    fit = rp.glm("lfp ~ k5 + age + wc + inc", data("carData::Mroz"), family="binomial")
    for n_models in (5, 7):
        path = rp.model_table([fit] * n_models, one_line=True).save(tmp_path / "table.docx")
        assert docx.Document(path).styles["Normal"].font.size.pt >= 9


def test_a_note_says_which_rows_are_no_ratios_and_claims_no_absent_test():
    ships = data("MASS::ships").query("service > 0")
    rates = repr(
        rp.model_table(rp.glm("incidents ~ type + offset(log(service))", ships, family="poisson"))
    )
    assert (
        "The offset is log(service). An intercept is exponentiated too, but is not a ratio."
        in rates
    )
    ordinal = rp.polr("Sat ~ Infl", data("MASS::housing"), weights="Freq")
    assert "Threshold estimates are not exponentiated." in repr(rp.model_table(ordinal))
    lasso = repr(rp.model_table(rp.glmnet("mpg ~ wt + hp", data("mtcars"))))
    assert "Standard errors" not in lasso and "*" not in lasso


def test_a_factor_owns_only_its_own_coefficients():
    cars = data("mtcars").assign(s=lambda d: d["am"].map({0: "a", 1: "b"}), size=lambda d: d["hp"])
    cars.attrs["labels"] = {"s": "Gearbox", "cyl": "Cylinders", "wt": "Weight"}
    fit = rp.lm("mpg ~ s + size + sqrt(wt) + I(wt^2) + factor(cyl)", cars)
    assert rp.paper_table(fit).to_frame()["term"].tolist()[1:6] == [
        "Gearbox: b", "size", "sqrt(Weight)", "(Weight^2)", "Cylinders: 6",
    ]  # fmt: skip
