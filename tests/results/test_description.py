"""The one description of a result, and what printing makes of it."""

import json
import math
import pickle

import pandas as pd
import pytest
from contract import cases
from contract.tables import tables_of
from support import assert_close, data

import rparity as rp
from rparity.results import description_of
from rparity.runtime.jobs import run
from rparity.script import rcode

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def with_statistics(tables):
    return {n: t for n, t in tables.items() if "statistic" in t and t["statistic"].notna().any()}


@pytest.mark.parametrize("model", cases.models(), ids=str)
def test_a_coefficients_p_value_is_that_of_the_statistic_named(model):
    fit = model.fit()
    for table in with_statistics({"own": fit.coefficients(), "all": fit.glance()}).values():
        found = description_of(table)
        row = table.dropna(subset=["statistic", "p_value"]).iloc[-1]
        value, df = float(row["statistic"]), float(row.get("df", 1))
        denominator = float(row.get("df_denominator", found.df_denominator or df))
        given = {"z": (value**2, 1, math.inf), "t": (value**2, 1, denominator)}
        given |= {"F": (value, df, denominator), "χ²": (value / df, df, math.inf)}
        tail = rcode.call("pf", *given[found.statistic], **{"lower.tail": False})
        assert_close([row["p_value"]], run(None, tail).value, rtol=1e-5)
        assert json.loads(json.dumps(table.attrs))["description"] == table.attrs["description"]


@pytest.mark.parametrize("case", cases.analyses(), ids=lambda pair: pair[0])
def test_every_statistic_of_an_analysis_is_named(case):
    tables = with_statistics(tables_of(case[1]()))
    assert [name for name, t in tables.items() if not description_of(t).statistic] == []


def test_facts_reach_a_follow_up_and_its_rows():
    births = data("MASS::birthwt").assign(w=lambda rows: rows["lwt"] / 100)
    births.attrs["labels"] = {"bwt": "Birth weight", "w": "Weight", "ht": "Private"}
    fit = rp.lm("bwt ~ age + smoke", births, weights="w", subset="ptl == 0")
    found = description_of(rp.anova(fit).head(1))
    assert found.labels == {"bwt": "Birth weight", "w": "Weight"}
    assert (found.rows_used, found.subset) == ((births["ptl"] == 0).sum(), "ptl == 0")
    assert (found.statistic, found.df_denominator) == ("F", found.rows_used - 3)
    assert [caution.kind for caution in found.cautions()] == ["weights"]
    assert description_of(fit.coefficients(vcov="HC3")).cautions() == []
    assert description_of(fit).errors == "model"


def test_a_table_prints_its_method_and_is_an_ordinary_frame():
    table = rp.anova(rp.lm("mpg ~ wt", data("mtcars")))
    plain = pd.DataFrame(table.to_dict("list"))
    assert repr(table) == f"Type II tests\n{plain!r}"
    assert "Type II tests" in table._repr_html_()
    assert type(table) is pd.DataFrame
    assert table.stack().index.names == [None, None]
    assert (table.to_csv(), table.to_string()) == (plain.to_csv(), plain.to_string())
    assert b"rparity" not in pickle.dumps(table)


def test_printing_shows_what_summary_does():
    cox = rp.coxph("Surv(time, status) ~ karno", data("survival::veteran"))
    ratio = f"{math.exp(cox.coefficients()['estimate'].iloc[0]):.4f}"
    mixed = rp.lmer("Reaction ~ Days + (1 | Subject)", data("lme4::sleepstudy"))
    for show in (repr, lambda fit: fit._repr_html_()):
        assert ratio in show(cox).partition("Hazard ratios")[2]
        assert "1378.2" in show(mixed).partition("Variances")[2]  # As lme4's summary() has it.


def test_labels_say_what_was_computed():
    fit = rp.glm("low ~ smoke", data("MASS::birthwt"), family="binomial")
    ratios = rp.avg_comparisons(fit, "smoke", comparison="lnratio", exponentiate=True)
    assert (ratios["contrast"][0], description_of(ratios).estimate) == (
        "mean(1) / mean(0)",
        "risk ratio",
    )
    curves = rp.survfit("Surv(start, stop, event) ~ 1", data("survival::heart"))
    assert "172 intervals of time" in repr(curves)
    formula = 'Surv(durable, durable > 0, type = "left") ~ age'
    tobit = description_of(rp.survreg(formula, data("survival::tobin"), dist="gaussian"))
    assert tobit.outcome_in_words() == "durable (left-censored)"


def test_a_model_whose_errors_are_robust_says_so():
    gee = description_of(rp.geeglm("distance ~ age", data("nlme::Orthodont"), id="Subject"))
    assert (gee.errors, gee.errors_in_words()) == ("robust", "clustered by Subject (27 clusters)")
