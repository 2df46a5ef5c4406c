"""A table for a paper states how it was computed, with the data's labels and enough digits."""

import docx
import numpy as np
import pandas as pd
import pytest
from contract import cases
from support import assert_close, data
from support.pages import Page

import rparity as rp
from rparity.base import numbers
from rparity.reporting import headings
from rparity.requests.catalog import Signature

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


@pytest.mark.parametrize("model", {m.function: m for m in cases.models()}.values(), ids=str)
def test_every_models_tables_have_its_labels_and_weights(model):
    frame = model.frame()
    frame["w"] = 1 + np.arange(len(frame)) % 2
    frame.attrs["labels"] = {name: f"Label of {name}" for name in frame} | {"w": "A weight"}
    is_weighted = "weights" in Signature.of(getattr(rp, model.function)).keys()  # noqa: SIM118
    if is_weighted:
        # The exact conditional likelihood takes no weights.
        own = {"method": "efron"} if model.function == "clogit" else {}
        model = model._replace(arguments={**model.arguments, **own, "weights": "w"})
    fit = model.fit(frame)
    beside, alone = rp.model_table(fit, one_line=True), rp.paper_table(fit)
    terms = beside.to_frame()["term"]
    assert terms.str.contains("Label of").any()
    assert not terms.str.removeprefix("Groups: ").isin(frame.columns).any()
    for table in (beside, alone):
        assert "weighted by A weight" in repr(table) or not is_weighted


def test_weights_strata_and_the_caution_are_stated():
    lung = data("survival::lung").assign(w=lambda rows: rows["age"] / 50)
    lung.attrs["labels"] = {"sex": "Sex", "age": "Age"}
    logit = rp.glm("sex ~ age", lung.assign(sex=lung["sex"] - 1), family="binomial", weights="w")
    for table in (rp.model_table(logit), rp.paper_table(rp.anova(logit))):
        assert "Caution: the standard errors take the weights" in repr(table)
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
    assert "multiplicity: Tukey" in repr(rp.paper_table(rp.emmeans(fit, "tension").contrasts()))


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
