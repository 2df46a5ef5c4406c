"""What the tables, sentences and forest plot of a meta-analysis say."""

import pickle
import re

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import data, oracle, quietly
from support.pages import Page
from support.write_ups import checked_words, said

import rparity as rp
from rparity.base.output import csv_text
from rparity.reporting.plots.canvas import wrapped

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

COUNTS = {name: name for name in ("ai", "n1i", "ci", "n2i")}


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


def in_r(key, form):
    return form.format(*np.atleast_1d(oracle("meta_write_up")[key]))


def pooled(rows, formula="yi ~ 1", **options):
    return rp.rma(formula, rows, variance="vi", **options)


def magnesium():
    rows = rp.escalc("OR", data("metadat::dat.egger2001"), **COUNTS).reset_index(drop=True)
    return rows.assign(late=np.where(rows["year"] > 1990, "late", "early"))


def districts():
    rows = data("metadat::dat.konstantopoulos2011").head(15)
    rows = rows.assign(late=rows["year"] > 1990)
    return pooled(rows, "yi ~ 1 + (1 | district / school)", test="t")


def teeth():
    return pooled(data("metadat::dat.berkey1998"), "yi ~ 0 + outcome + (outcome | trial)")


def names(ax):
    return [label.get_text() for label in ax.get_yticklabels()]


def texts(ax):
    return [text.get_text() for text in ax.texts]


def test_a_table_names_what_was_left_out():
    rows = magnesium()
    fit = pooled(rows)
    assert csv_text(fit.leave_one_out()).splitlines()[2].startswith("Study 2,")
    table = fit.leave_one_out(study=["study", "year"])
    figures = in_r("without the second", "{:.2f}, 95% CI [{:.2f}, {:.2f}]")
    assert f"For the fit without Rasmussen 1986, log odds ratio = {figures}" in said(table)
    for each, name in (
        (fit.influence(study="study"), "Rasmussen"),
        (pooled(rows.set_index("study")).leave_one_out(), "Rasmussen"),
        (pooled(rows, subset="study != 'Morton'").leave_one_out(study="study"), "Smith"),
        (pooled(rows, "yi ~ year").leave_one_out(study="study"), "Morton"),
        (pickle.loads(pickle.dumps(fit)).leave_one_out(study="study", data=rows), "Rasmussen"),
        (districts().leave_one_out(), "district 12"),
    ):
        shown = rp.paper_table(each).to_frame()
        assert (shown["term"][1], "Left out" in shown) == (name, False)
    assert pd.isna(pooled(rows, subset="id > 1").influence(study="study")["left_out"][0])


def test_heterogeneity_goes_by_its_symbols():
    table = pooled(magnesium()).heterogeneity()
    assert in_r("I2", "I² = {:.0f}%, 95% CI [{:.0f}%, {:.0f}%]") in said(table)
    assert [*rp.paper_table(table).to_frame()["term"]] == ["τ²", "τ", "I² (%)", "H²"]
    assert "i_squared" not in Page(rp.report(table).html).all("td")
    assert "τ² (district:school) = " in said(districts().heterogeneity(level=None))


def test_a_filled_estimate_does_not_read_as_the_result():
    table = pooled(magnesium()).trim_and_fill(back_transform=True)
    form = "added {:.0f} studies on the right of the funnel plot. For the observed and added "
    assert in_r("filled", form + "studies, odds ratio = {:.2f}, 95% CI [{:.2f}, {:.2f}]") in said(
        table
    )
    assert "Trim-and-fill" in said(table[["estimate"]])


def test_subgroups_have_their_test():
    fit = pooled(magnesium().assign(large=lambda rows: rows["n1i"] > 100))
    both = said(pd.concat([fit.subgroups("late"), fit.subgroups("large")]))
    test = in_r("between", "subgroups, Q(1) = {:.2f}, p = {:.3f}. For large").replace(
        "p = 0", "p = "
    )
    assert test in both
    assert (both.count("between the subgroups"), both.count(", log odds ratio = ")) == (2, 4)


def test_a_pooled_effect_is_named_and_that_of_one_group_is_not_tested():
    rows = rp.escalc("PLO", data("metadat::dat.pritz1997"), xi="xi", ni="ni")
    fit = pooled(rows)
    figures = in_r("proportion", "proportion = {:.2f}, 90% CI [{:.2f}, {:.2f}].")
    assert figures in said(fit, options={"level": 0.9})
    means = pooled(rows.assign(g=["a", "b"] * 7), "yi ~ 0 + g")
    for each in (fit, means, fit.leave_one_out(), fit.trim_and_fill(back_transform=True)):
        assert not re.search(r"\b[bz] = |χ²", said(each))
    assert "b = " in said(pooled(rows, "yi ~ ni"))
    assert "For outcome = AL, estimate = " in said(teeth())


def test_a_multilevel_fit_has_its_groups_and_its_report_says_why_there_is_no_forest():
    fit = pooled(data("metadat::dat.assink2016"), "yi ~ 1 + (1 | study / esid)", measure="SMD")
    assert "(100 effect sizes in 17 groups of study)" in said(fit)
    assert "pooled effect, standardized mean difference = " in said(fit)
    assert in_r("total I2", "in total, I² = {:.0f}%") in said(fit)
    assert "The forest plot is left out" in Page(rp.report(fit).html).text


def test_a_variance_at_the_boundary_is_zero_and_one_in_a_small_unit_is_not():
    rows = rp.escalc("ZCOR", data("metadat::dat.molloy2014"), ri="ri", ni="ni")
    fit = pooled(rows, subset="design == 'cross-sectional'")
    assert 0 < fit.glance()["tau_squared"][0] < 1e-5
    drawn = " ".join(texts(rp.plot_forest(pooled(rows), by="design")))
    for text in (said(fit), said(fit.heterogeneity()), drawn):
        assert "τ² = 0.00," in text
    rows = magnesium()
    small = pooled(rows.assign(yi=rows["yi"] / 1e3, vi=rows["vi"] / 1e6))
    assert re.search(r"τ² = 2\.9\de-07", said(small))


@pytest.mark.parametrize(("measure", "digits", "decimals"), [("OR", None, 2), ("RD", 4, 4)])
def test_a_forest_has_one_number_of_decimals(measure, digits, decimals):
    fit = pooled(rp.escalc(measure, data("metadat::dat.egger2001"), **COUNTS))
    cells = [text for text in texts(rp.plot_forest(fit, digits=digits)) if re.search(r"\d]$", text)]
    assert len(cells) == 18
    assert set(map(len, re.findall(r"\.(\d+)", " ".join(cells)))) == {decimals}


def test_a_forest_has_counts_sides_and_each_subgroups_heterogeneity():
    fit, sides = pooled(magnesium()), ["Favours magnesium", "Favours control"]
    columns = {"Magnesium": ["ai", "n1i"], "Year": "year"}
    ax = rp.plot_forest(fit, study="study", by="late", columns=columns, sides=sides)
    places = {text.get_text(): text.xy[1] for text in ax.texts}
    assert places["2216/29011"] == ax.get_yticks()[names(ax).index("ISIS-4")]
    assert sum(text.startswith("Heterogeneity: τ²") for text in places) == 3
    assert in_r("between", "Between the subgroups: Q(1) = {:.2f}") in checked_words(ax.figure)
    assert {"← Favours magnesium", "Favours control →"} <= {*places}
    for wrong in ({"sides": sides[:1]}, {"sides": sides, "limits": [2, 5]}, {"columns": {"N": []}}):
        with pytest.raises(rp.InputError, match=next(iter(wrong))):
            rp.plot_forest(fit, **wrong)
    assert "p < .001" in wrapped("a long line with p < .001", 19)


def test_a_level_whose_rows_were_all_dropped_shifts_no_subgroup():
    rows = magnesium()
    rows.loc[0, ["yi", "late"]] = np.nan, "absent"
    rows.loc[1, "late"] = None
    rows["ai"] = rows["ai"].mask(rows.index == 1)
    ax = rp.plot_forest(pooled(rows), study="study", by="late", columns={"n/N": ["ai", "n1i"]})
    shown = names(ax)
    assert {"\N{EN DASH}/135", "2/200"} <= {*texts(ax)}
    assert shown[:2] == ["late: early", "Smith"]
    assert shown[shown.index("late: missing") + 1] == "Rasmussen"


def test_a_forest_of_dependent_effects():
    assert texts(rp.plot_forest(teeth(), study="author"))[:3] == ["outcome", "PD", "AL"]
    shown = names(rp.plot_forest(districts(), by="late"))
    assert ({"late: FALSE", "late: TRUE", "Overall"} <= {*shown}, "Subgroup" in shown) == (
        True,
        False,
    )


@pytest.mark.parametrize(("measure", "blank"), [("OR", 1), ("RD", 0)])
def test_a_study_without_events_has_a_difference_but_no_ratio(measure, blank):
    with quietly():
        rows = rp.escalc(measure, data("metadat::dat.nielweise2007"), **COUNTS)
    fit = pooled(rows, method="MH", counts=COUNTS)
    assert texts(rp.plot_forest(fit)).count("not estimable") == blank
    assert rp.plot_funnel(fit).collections[0].get_offsets().count() == 2 * (18 - blank)


def test_the_command_line_prints_the_heterogeneity(cli):
    arguments = ("rma", "yi ~ 1", "metadat::dat.hackshaw1998", "--variance", "vi")
    text = cli("fit", *arguments).out
    assert [word for word in ("τ²", "I² (%)", "pred_low") if word not in text] == []
    assert len(cli("fit", *arguments, "--format", "csv").out.splitlines()) == 2
