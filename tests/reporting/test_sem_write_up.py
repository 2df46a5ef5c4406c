"""A structural equation model in sentences, tables, diagrams, files and requests."""

import itertools
import pickle

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from support import assert_close, data, quietly, results_of_script
from support.pages import Page

import rparity as rp
from rparity.requests import run_request

DEMOCRACY = """
    ind60 =~ x1 + x2 + x3; dem60 =~ y1 + y2 + y3 + y4; dem65 =~ y5 + y6 + y7 + y8
    dem60 ~ ind60; dem65 ~ ind60 + dem60
    y1 ~~ y5; y2 ~~ y4 + y6; y3 ~~ y7; y4 ~~ y8; y6 ~~ y8
"""
ABILITIES = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6; speed =~ x7 + x8 + x9"


@pytest.fixture(scope="module")
def fit():
    return rp.sem(DEMOCRACY, data("lavaan::PoliticalDemocracy"))


@pytest.fixture
def pupils():
    return data("lavaan::HolzingerSwineford1939")


@pytest.fixture(autouse=True)
def closing_figures():
    yield
    plt.close("all")


def said(result, **options):
    return rp.apa(result, **options).replace("\N{NO-BREAK SPACE}", " ")


def test_sentences_have_the_fit_the_paths_and_the_indirect_effects(fit):
    text = said(fit, labels={"ind60": "<industry>"})
    assert "did not reject exact fit, χ²(35) = 38.13, p = .329" in text
    assert "For the path from <industry> to dem60, b = 1.48" in text
    assert "indirect effect of <industry> on dem65" in text
    assert "covariance" not in text
    assert "residual covariance of y2 and y6, b = 2.15" in said(fit, keep="y2 ~~ y6")
    assert "loading of x1 on ind60, b = 1, which is not a free" in said(fit, keep="loadings")
    assert "dem60 to dem65, β = 0.89" in said(fit, options={"standardize": True})
    assert "indirect" not in said(fit, keep="dem60")
    assert "from dem60 to dem65" in said(fit, keep="dem60")
    assert "on dem65, β = 0.40, b = 1.24" in said(fit, options={"standardize": True})
    assert "95%" not in said(fit, options={"level": 0.9})


def test_a_robust_fit_is_written_up_as_one(pupils):
    robust = rp.cfa(ABILITIES, pupils, estimator="MLR")
    assert "scaled chi-square test rejected exact fit, χ²(24) = 87.13" in said(robust)
    assert "robust CFI" in said(robust)
    apart = rp.cfa(ABILITIES, pupils, estimator="MLR", orthogonal=True)
    assert said(rp.anova(robust, apart)).startswith("Scaled chi-square difference tests.")
    table = rp.model_table([rp.cfa(ABILITIES, pupils), robust]).to_frame().set_index("term")
    assert table.loc[["χ²", "Scaled χ²"]].to_numpy().tolist() == [["85.31", ""], ["", "87.13"]]
    assert table.loc["CFI"].tolist() == ["0.931", ""]


def test_a_growth_model_quotes_its_factors_and_not_its_predictors():
    waves = data("lavaan::Demo.growth").assign(arm=["a", "b"] * 200)
    model = "i =~ 1*t1 + 1*t2 + 1*t3; s =~ 0*t1 + 1*t2 + 2*t3; i + s ~ arm"
    text = said(rp.growth(model, waves))
    assert "residual covariance of i and s" in text
    assert "of armb" not in text


def test_each_group_has_its_column_and_its_diagram(pupils):
    groups = rp.cfa(ABILITIES, pupils, group="school", group_equal=["loadings", "intercepts"])
    table = rp.model_table({"": groups}, keep="means", one_line=True).to_frame()
    assert table.columns[1:].str.strip().tolist() == ["Grant-White", "Pasteur"]
    assert table.iloc[2, 1:].str[:6].tolist() == ["0.000 ", "-0.576"]
    shown = groups.coefficients(standardize=True).query("term == 'visual~~speed'")["estimate"]
    for name, value in zip(["Grant-White", "Pasteur"], shown, strict=True):
        texts = [text.get_text() for text in rp.plot_sem(groups, group=name, stars=False).texts]
        assert f"{value:.2f}"[1:] in texts
    with pytest.raises(rp.InputError, match="no group 'Pastuer'"):
        rp.plot_sem(groups, group="Pastuer")


def test_the_report_has_its_verdicts_and_its_diagram(fit, pupils):
    text = Page(rp.report(fit).html).root.text_content()
    for words in ("Identification", "Proper solution", "It meets the usual rules", "Path diagram"):
        assert words in text
    assert "not available" not in text
    poor = Page(rp.report(rp.cfa(ABILITIES, pupils)).html).root.text_content()
    assert "the CFI is below .95 and the RMSEA is above .06" in poor


@pytest.mark.parametrize(
    "model",
    [
        ABILITIES + "; g =~ visual + textual + speed; x7 ~~ x8",
        ABILITIES + "; textual ~ visual; speed ~ textual + visual; ageyr ~ speed + textual",
        "x5 + x6 + x7 ~ x1 + ageyr; x4 ~ x1 + x5 + x6 + x7; x5 ~~ x6 + x7; x6 ~~ x7",
        "x4 ~ x5 + x1; x5 ~ x4 + x9",
        "g =~ x1 + x2 + x3 + x4 + x5 + x6 + x7 + x8 + x9; a =~ x4 + x5 + x6; b =~ x8 + x7 + x9;"
        "g + a ~~ 0*b; g ~~ 0*a",
    ],
)
def test_no_text_of_a_diagram_covers_another(model, pupils):
    with quietly():
        fitted = rp.sem(model, pupils)
    ax = rp.plot_sem(fitted, labels={"x4": "$a$ long name for one item"})
    ax.figure.canvas.draw()
    boxes = [text.get_window_extent() for text in ax.texts]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    table = fitted.coefficients().query("lhs != rhs and (std_error > 0 or op == '=~')")
    assert len(ax.lines) == len(table)


def test_a_diagram_leaves_out_what_it_is_asked_to(fit):
    ax = rp.plot_sem(fit, indicators=False, standardize=False, digits=3)
    assert "1.483***" in [text.get_text() for text in ax.texts]
    assert len(ax.lines) == 3
    assert len(rp.plot_sem(fit, covariances=False, ax=plt.subplots()[1]).lines) == 14


def test_its_script_is_lavaans_own_call(fit, tmp_path):
    assert "new_fit" not in fit.r_code()
    from_r = results_of_script(fit.export(tmp_path / "for R"))
    assert from_r["result/estimate"].tolist() == fit.coefficients()["estimate"].tolist()


def test_it_is_saved_and_shared_without_the_rows_outside_its_subset(pupils, tmp_path):
    rows = pupils.astype({"school": object}).assign(consent=pupils.index > 0)
    rows.loc[0, ["x1", "school"]] = [7654.125, "Withdrawn"]
    options = {"group": "school", "subset": "consent", "group_equal": "loadings"}
    fitted = rp.cfa(ABILITIES, rows, bootstrap=40, seed=3, jobs=2, **options)
    saved = fitted.save(tmp_path / "fit.json")
    with quietly():
        for again in (rp.load(saved), pickle.loads(pickle.dumps(fitted))):
            pd.testing.assert_frame_equal(again.coefficients(), fitted.coefficients())
        page = rp.report(fitted, include_data=True).html
    for text in (saved.read_text(), fitted.r_code(), page, str(pickle.dumps(fitted))):
        assert "Withdrawn" not in text
        assert "7654.125" not in text


def test_requests_and_the_command_line_take_a_model(pupils, tmp_path, cli):
    (tmp_path / "request.yaml").write_text(
        'version: 1\ndata: {dataset: "lavaan::HolzingerSwineford1939"}\nsteps:\n'
        f"  each: {{call: cfa, model: {ABILITIES}, by: school}}\n"
        f"  both: {{call: cfa, formula: {ABILITIES}, group: school}}\n"
        "  tests: {call: invariance, of: both}\n"
    )
    tables = run_request(tmp_path / "request.yaml").tables
    each, both = (tables[name].query("op != '~1'")["estimate"] for name in ("each", "both"))
    assert_close(each, both, rtol=1e-4)
    finished = cli("fit", "cfa", ABILITIES, "lavaan::HolzingerSwineford1939", "--standardize")
    assert finished.status == 0
    assert "Confirmatory factor model" in finished.out
    (pupils[["x1", "x2", "x3"]].round().clip(3, 5).mask(pupils["id"] == 1, -99)).to_csv(
        tmp_path / "a.csv"
    )
    given = ("--data-missing", "[-99]", "--missing", "listwise", "--ordered")
    assert "300 rows" in cli("fit", "cfa", "f =~ x1 + x2 + x3", tmp_path / "a.csv", *given).out
    with pytest.raises(rp.InputError, match="cfa cannot be pooled"):
        rp.pool(rp.Model(rp.cfa, ABILITIES), rp.mice(data("mice::nhanes"), m=2, maxit=1))


def test_a_reference_has_its_tables_with_tolerances_that_another_solver_meets(fit):
    reference = rp.record({"model": fit})
    assert {"model.coefficients", "model.fit_measures", "model.effects"} <= {*reference.tables}
    assert "model.factor_scores" not in reference.tables
    shuffled = rp.sem(DEMOCRACY, data("lavaan::PoliticalDemocracy").sample(frac=1, random_state=1))
    assert rp.compare(rp.record(fit.coefficients()), shuffled.coefficients())
    assert not rp.compare(rp.record(fit.coefficients()), fit.coefficients(standardize=True))
