"""Every write-up of every model uses the labels, states the design, and has its own numbers."""

import inspect
import re
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pytest
from differential.families import FAMILIES
from support import quietly
from support.pages import Page
from support.write_ups import FIGURE, LABELS, assert_in_tables, checked_words, labelled, said

import rparity as rp
from rparity.fitting import capabilities as can
from rparity.reporting.plots import canvas, picture
from rparity.results import description_of

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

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
    "rma": "forest funnel bubble",
}
OF_ANALYSES = "simple_slopes johnson_neyman importance trace sensitivity"
OF_PAPERS = "balance overlap subgroups means"
OF_OWN_DESIGNS = "sem forecast acf"
NAMES = re.compile(r"(?<![\w'])([xyzgw]|g[abc]|clinic|exposure)(?![\w']| =\s-?[\d.]|\s(tests|p ))")
TERMS = [LABELS[name] for name in "xgz"]


class Case(NamedTuple):
    """`options` ask for clusters where the model's own function takes none."""

    design: object
    fit: rp.Fit
    options: dict
    facts: dict

    def check(self, text, subjects=("outcome", "weights", "strata", "clusters"), terms=TERMS):
        text = " ".join(text.split())
        wanted = [*terms, *(self.facts[name] for name in subjects if name in self.facts)]
        assert [words for words in wanted if words.lower() not in text.lower()] == [], text
        assert not re.search(r"\bnan\b|None\b|For ,|\(\)| \.(?!\d)|\.\.(?!\.)", text), text


@pytest.fixture(scope="module", params=FAMILIES, ids=lambda family: family.name)
def case(request):
    family = request.param
    design = labelled(family)
    if design.takes("cluster"):
        design.options["cluster"] = "site"
    if " + strata(clinic)" in family.endings:
        design = replace(design, ending=" + strata(clinic)")
    with quietly():
        fit = design.fit()
    takes_clusters = fit.handle.has(can.Covariance) and not design.takes("cluster")
    options = {"cluster": "site"} if takes_clusters else {}
    is_survey, strata = family.name == "svyglm", re.search(r"strata\((\w+)", design.ending)
    names = {
        "outcome": "status" if family.outcome == "time" else "y",
        "weights": "exposure" if is_survey else design.options.get("weights"),
        "strata": strata and strata[1],
        "clusters": "site" if is_survey or {"cluster", "id"} & {*options, *design.options} else "",
    }
    leads = {"weights": "weighted by ", "strata": "stratified by ", "clusters": "clustered by "}
    facts = {key: leads.get(key, "") + LABELS[name] for key, name in names.items() if name}
    return Case(design, fit, options, facts)


def test_printing_has_labels_beside_the_names(case):
    for text in (repr(case.fit), Page(case.fit._repr_html_()).text):
        case.check(text.replace("()", ""), ("outcome", "weights", "strata"))
        assert all(term in text for term in case.fit.coefficients()["term"])


def every_figure(text):
    """All but those in names, in bounds and in the rule of 10 events."""
    return re.findall(FIGURE, re.sub(r"95%|[<>] \.\d+|AR\(1\)|[a-z]\d|== 1|than 10", "", text))


def test_sentences_have_only_the_numbers_of_their_tables(case):
    fit, options = case.fit, case.options
    text = said(fit, options=options, keep=["z", "x", "g"])
    case.check(text)
    assert not NAMES.search(text), text
    assert text.index(LABELS["z"]) < text.index(LABELS["x"])
    tables = [fit.coefficients(**options), fit.glance(**options)]
    if fit.handle.wording().ratios:
        tables.append(fit.coefficients(**options, exponentiate=True))
    tables += (shown.table for shown in fit.handle.write_up().tables())
    tables += [fit.groups()] if fit.handle.has(can.Groups) else []
    assert len(every_figure(text)) >= 5
    # A coefficient's χ² has one degree of freedom.
    others = [1, description_of(fit).n_clusters]
    subset = description_of(fit).subset
    assert subset in text
    assert_in_tables(text.replace(subset, ""), *tables, others=others, figures=every_figure)


def test_tables_for_papers_name_every_row(case):
    beside = rp.model_table(case.fit, one_line=True, **case.options)
    for table in (beside, rp.paper_table(case.fit.coefficients(**case.options))):
        case.check(repr(table))
        assert not NAMES.search(Page(table.to_html()).text.replace(" z ", " ")), table
    body = Page(beside.to_html()).all("tbody/tr/th")
    assert all(body) and len(set(body)) >= 4


def test_a_report_and_its_pictures(case, monkeypatch):
    figures = []
    monkeypatch.setattr(picture, "address_of", lambda figure: figures.append(figure) or "data:,")
    page = Page(rp.report(case.fit, options=case.options).html).section("Model")
    case.check(page.all("blockquote")[0], terms=())
    case.check(" ".join(page.all("table")), subjects=())
    for key in case.facts:
        subject = "Standard errors" if key == "clusters" else key.capitalize()
        assert case.facts[key].partition(" by ")[2] in page.facts[subject]
    for text in page.all("td") + page.all("figcaption"):
        assert not NAMES.search(text), text
    assert all(any(row[:2]) for table in page.tables for row in table)
    assert figures
    for figure in figures:
        case.check(checked_words(figure), ("weights", "strata"), ())


def test_every_figure(case):
    arguments = {"plot_predictions": ("x", "g"), "plot_survival": (case.design.new.iloc[:2],)}
    token, drawn = canvas.WITHOUT_PYPLOT.set(True), {}
    for name in sorted(PLOTS):
        plot = getattr(rp, name)
        takes = inspect.signature(plot).parameters
        options = {k: v for k, v in (case.options | {"numbers": True}).items() if k in takes}
        with suppress(rp.InputError):
            drawn[name[5:]] = plot(case.fit, *arguments.get(name, ()), **options).figure
    canvas.WITHOUT_PYPLOT.reset(token)
    assert {"coefficients", *EXPECTED.get(case.design.family.name, "").split()} <= drawn.keys()
    for name, figure in drawn.items():
        has_intervals = name in ("coefficients", "predictions")
        subjects = ("weights", "strata", *("outcome", "clusters") * has_intervals)
        case.check(checked_words(figure), subjects, TERMS * (name == "coefficients"))


@pytest.mark.parametrize("name", OF_PAPERS.split())
def test_the_figures_of_an_observational_study(name):
    rows = labelled(next(family for family in FAMILIES if family.name == "lm")).data
    fit = rp.lm("y ~ x + g", rows)
    results = {"subgroups": rp.subgroups(fit, "x", "g"), "means": rp.emmeans(fit, "g")}
    result = results[name] if name in results else rp.propensity("h ~ x + g", rows)
    token = canvas.WITHOUT_PYPLOT.set(True)
    figure = getattr(rp, f"plot_{name}")(result).figure
    canvas.WITHOUT_PYPLOT.reset(token)
    assert LABELS["h" if name == "overlap" else "g"] in checked_words(figure)


@pytest.mark.parametrize("name", OF_OWN_DESIGNS.split())
def test_the_figures_of_paths_and_of_series(name):
    rows = labelled(next(family for family in FAMILIES if family.name == "lm")).data
    fit = rp.sem("y ~ x + z", rows) if name == "sem" else rp.arima("y ~ 1", rows, order=(1, 0, 0))
    token = canvas.WITHOUT_PYPLOT.set(True)
    figure = getattr(rp, f"plot_{name}")(fit).figure
    canvas.WITHOUT_PYPLOT.reset(token)
    assert ("Residual autocorrelation" if name == "acf" else LABELS["y"]) in checked_words(figure)


def test_every_plot_is_drawn_here():
    names = " ".join([*EXPECTED.values(), OF_ANALYSES, OF_PAPERS, OF_OWN_DESIGNS]).split()
    assert {f"plot_{name}" for name in names} == PLOTS - {"plot_coefficients"}
