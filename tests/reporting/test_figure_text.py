"""The figures of analyses use the labels, state the weights, and have room for their text."""

import pandas as pd
import pytest
from differential.families import FAMILIES
from matplotlib.figure import Figure
from support import data, quietly
from support.write_ups import LABELS, checked_words, labelled

import rparity as rp
from rparity.reporting.plots import canvas


@pytest.fixture(autouse=True)
def _without_pyplot():
    token = canvas.WITHOUT_PYPLOT.set(True)
    with quietly():
        yield
    canvas.WITHOUT_PYPLOT.reset(token)


@pytest.fixture(scope="module")
def rows():
    return labelled(next(family for family in FAMILIES if family.name == "coxph")).data


def moderated(rows):
    return rp.lm("y ~ x * z + g", rows, weights="w")


def curves(rows, groups, **options):
    return rp.plot_survival(rp.survfit(f"Surv(y, status) ~ {groups}", rows, weights="w", **options))


OTHERS = {
    "four-way": lambda d: rp.plot_coefficients(rp.lm("y ~ x * z * u * h", d, weights="w")),
    "two fits": lambda d: rp.plot_coefficients([moderated(d), rp.lm("z ~ x", d)], numbers=True),
    "levels": lambda d: rp.plot_predictions(rp.lm("y ~ site", d, weights="w"), "site"),
    "slopes": lambda d: rp.plot_simple_slopes(rp.simple_slopes(moderated(d), "x", "z")),
    "region": lambda d: rp.plot_johnson_neyman(rp.johnson_neyman(moderated(d), "x", "z")),
    "importance": lambda d: rp.plot_importance(rp.all_subsets(moderated(d.dropna()))),
    "averaged": lambda d: rp.plot_coefficients(rp.all_subsets(moderated(d.dropna()))),
    "curves": lambda d: curves(d, "g", event=1),
    "two groupings": lambda d: curves(d, "g + h", event=1),
    "competing": lambda d: curves(d, "h", censored=0),
}


@pytest.mark.parametrize("name", OTHERS)
def test_the_figures_of_weighted_analyses(name, rows):
    said = checked_words(OTHERS[name](rows).figure)
    assert f"weighted by {LABELS['w']}".lower() in said.lower()


def test_the_figures_that_take_no_weights(rows):
    chains = rp.plot_trace(rp.mice(rows[["x", "z", "u"]].assign(x=rows["x"].shift()), m=2, maxit=2))
    assert LABELS["x"] in checked_words(chains.figure)
    assert LABELS["x"] in checked_words(rp.plot_scatter(rp.lowess("y ~ x", rows)).figure)
    mediation = rp.mediate(rows.dropna(), "x", "z", "y", sims=100)
    assert "95% confidence" in checked_words(rp.plot_sensitivity(mediation.sensitivity()).figure)


def test_a_survival_curve_names_its_event_and_its_groups():
    lung = data("survival::lung").copy()
    lung = lung.assign(dead=lung["status"] - 1, sex=lung["sex"].map({1: "Male", 2: "Female"}))
    lung.attrs["labels"] = {"dead": "Death", "sex": "Sex", "time": "Days since entry"}
    ax = rp.plot_survival(rp.survfit("Surv(time, dead) ~ sex", lung))
    assert "eighted" not in checked_words(ax.figure)
    assert ax.get_xlabel() == "Days since entry"
    assert ax.get_ylabel() == "Survival probability (event: Death)"
    legend = ax.get_legend()
    assert [t.get_text() for t in (legend.get_title(), *legend.texts)] == ["Sex", "Female", "Male"]


def test_the_curves_of_a_fit_are_labelled_once():
    rows = data("survival::gbsg")
    rows.attrs["labels"] = {"size": "Tumour size (mm)"}
    fit = rp.survreg("Surv(rfstime, status) ~ size", rows)
    legend = rp.plot_survival(fit, pd.DataFrame({"size": [10, 40]})).get_legend()
    assert [text.get_text() for text in legend.texts] == [
        f"Tumour size (mm) = {n}" for n in (10, 40)
    ]


def test_text_is_fitted_to_the_callers_panels():
    firms = data("carData::Ornstein")
    firms.attrs["labels"] = {"assets": "Assets in millions", "nation": "Nation of control"}
    fit = rp.glm_nb("interlocks ~ log(assets) * nation", firms)
    figure = Figure((9, 6.5), layout="constrained")
    first, second, third, fourth = figure.subplots(2, 2).ravel()
    rp.plot_coefficients(fit, ax=first)
    rp.plot_counts(fit, ax=second)
    rp.plot_predictions(fit, "assets", "nation", ax=third)
    rp.plot_scatter(fit, ax=fourth)
    assert "Nation of control" in checked_words(figure)
