"""Every figure of every model uses the labels, states the weights, and has room for its text."""

import inspect
import itertools
import re
from dataclasses import replace

import pytest
from differential.families import FAMILIES
from invariance.designs import draw
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from support import data, quietly

import rparity as rp
from rparity.reporting.plots import canvas, picture

LABELS = {
    "y": "Outcome as recorded at the last visit to the clinic (units)",
    "x": "Systolic blood pressure at admission to hospital (mmHg)",
    "z": "Serum creatinine before the operation (mg/dL)",
    "g": "Treatment to which the patient was assigned",
    "h": "History of diabetes",
    "u": "Body mass index",
    "w": "Inverse probability of selection",
    "status": "Vital state at the end of follow-up",
    "site": "Recruiting centre",
    "exposure": "Years at risk",
}
BARE = re.compile(rf"(?<![\w'])({'|'.join(LABELS)}|g[abc]|hyes)(?![\w'])")
PLOTS = {name for name in rp.__all__ if name.startswith("plot_")}
# A refusal passes for "not this model's plot", so each plot is expected somewhere.
EXPECTED = {
    "lm": "scatter residuals qq influence predictions",
    "glm": "roc calibration",
    "glm_nb": "counts",
    "rq": "quantile_fan",
    "lmer": "random_effects",
    "coxph": "survival schoenfeld",
    "gam": "smooth",
    "glmnet": "paths cv_curve",
}
OF_ANALYSES = "simple_slopes johnson_neyman importance trace sensitivity"


@pytest.fixture(autouse=True)
def _without_pyplot():
    token = canvas.WITHOUT_PYPLOT.set(True)
    with quietly():
        yield
    canvas.WITHOUT_PYPLOT.reset(token)


def labelled(family):
    design = draw(family, 0, empty_cell=False)
    design = replace(design, options={k: v for k, v in design.options.items() if k != "contrasts"})
    design.data.attrs["labels"] = LABELS
    return design


def boxes(figure):
    """Each text that is drawn, with its extent."""
    renderer, found = FigureCanvasAgg(figure).get_renderer(), {}
    renderer.draw_text = lambda *_, **__: None  # Only their places matter.
    figure.draw(renderer)
    (ax,) = figure.axes
    texts = [ax.xaxis.label, ax.yaxis.label, *ax.texts]
    texts += ax.get_legend().findobj(Text) if ax.get_legend() else []
    for axis in (ax.xaxis, ax.yaxis):
        low, high = sorted(axis.get_view_interval())
        texts += (t.label1 for t in axis.get_major_ticks() if low <= t.get_loc() <= high)
    for text in texts:
        if text.get_text() and text.get_visible():
            found[text] = Text.get_window_extent(text, renderer).padded(-0.5)
    return found


def checked_words(figure):
    found = boxes(figure)
    pairs = itertools.combinations(found, 2)
    assert [(a, b) for a, b in pairs if found[a].overlaps(found[b])] == []
    inside = figure.bbox.contains
    assert [t for t, box in found.items() if not (inside(*box.min) and inside(*box.max))] == []
    said = " ".join(text.get_text().replace("\n", " ") for text in found)
    assert "…" not in said
    assert not BARE.search(said), said
    return said


def figures_of(design, fit):
    """Each plot that takes this fit as it is."""
    arguments = {"plot_predictions": ("x", "g"), "plot_survival": (design.new.iloc[:2],)}
    for name in sorted(PLOTS):
        plot = getattr(rp, name)
        options = {"numbers": True} if "numbers" in inspect.signature(plot).parameters else {}
        try:
            yield name, plot(fit, *arguments.get(name, ()), **options).figure
        except rp.InputError:
            continue


@pytest.mark.parametrize("family", FAMILIES, ids=lambda family: family.name)
def test_the_figures_of_every_model(family):
    design = labelled(family)
    drawn = dict(figures_of(design, design.fit()))
    assert {"coefficients", *EXPECTED.get(family.name, "").split()} <= {n[5:] for n in drawn}
    for name, figure in drawn.items():
        said = checked_words(figure)
        if "weights" in design.options:
            assert f"weighted by {LABELS['w']}".lower() in said.lower(), name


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


def test_every_plot_is_drawn_here():
    assert {f"plot_{name}" for name in " ".join([*EXPECTED.values(), OF_ANALYSES]).split()} == (
        PLOTS - {"plot_coefficients"}
    )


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


@pytest.mark.parametrize("name", ["lm", "coxph", "lmer"])
def test_the_pictures_of_a_report(name, monkeypatch, tmp_path):
    figures = []
    monkeypatch.setattr(picture, "address_of", lambda figure: figures.append(figure) or "data:,")
    labelled(next(family for family in FAMILIES if family.name == name)).fit().report(
        tmp_path / "report.html"
    )
    assert len(figures) > 1
    for figure in figures:
        assert "weighted by" in checked_words(figure).lower()
