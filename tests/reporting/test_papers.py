"""Tables, sentences and plots for a paper, against tests/oracle/paper.R and printed figures."""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, printed
from support.pages import Page

import rparity as rp
from rparity.requests import run_request

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")


def expected(key):
    return oracle("paper")[key]


def rows_of(table):
    return [[cell.strip() for cell in row] for row in table.to_frame().to_numpy().tolist()]


def by_label(table):
    return {row[0]: row[1:] for row in rows_of(table)}


@pytest.fixture(scope="module")
def births():
    return data("MASS::birthwt")


@pytest.fixture(scope="module")
def curved(births):
    return rp.glm("low ~ ns(age, 3) + lwt + I(lwt^2) + smoke", births, family="binomial")


def test_table_one():
    names = ["age", "bili", "sex", "stage", "chol"]
    table = rp.table_one(
        data("survival::pbc"), names, "trt", categorical="stage", skewed="bili", tests=True
    )
    assert "Groups are defined by trt. It is missing in 106 rows" in repr(table)
    found = table.numbers()
    assert_close(found.loc[found["variable"] == "chol", "mean"], expected("means"))
    firsts = found.drop_duplicates("variable")
    assert_close(firsts["p_value"][:4], expected("tests"))
    # As the vignette of the tableone package prints them.
    assert firsts["smd"].tolist() == list(
        map(printed, ["0.270", "0.171", "0.111", "0.246", "0.038"])
    )
    shown = by_label(table)
    assert shown[""] == ["(n = 312)", "(n = 158)", "(n = 154)", "", "", ""]
    assert shown["f"][:3] == ["276 (88.5)", "137 (86.7)", "139 (90.3)"]
    assert shown["chol, mean (SD)"][3] == "28"


def test_table_one_of_sparse_counts_and_three_groups():
    cars = rp.table_one(data("mtcars"), "gear", "cyl", categorical="gear", tests=True)
    assert_close(cars.numbers()["p_value"][0], expected("fisher"))
    assert "Fisher's exact test" in repr(cars)
    widths = rp.table_one(data("iris"), "Sepal.Width", "Species")
    assert_close(widths.numbers()["smd"][0], expected("three groups"))
    apart = pd.DataFrame({"g": [*"aabb"], "x": [*"uuvv"], "z": [1.5, 2, None, None]})
    shown = by_label(rp.table_one(apart, ["x", "z"], "g", overall=False))
    assert (shown["x, n (%)"][-1], shown["z, mean (SD)"][1]) == ("∞", "—")


def test_a_correlation_matrix():
    shown = rows_of(
        rp.correlation_table(data("mtcars"), ["mpg", "wt", "hp"], labels={"wt": "Weight"})
    )
    assert shown[1:] == [
        ["2. Weight", "3.22", "0.98", "-.87***", "—"],
        ["3. hp", "146.69", "68.56", "-.78***", ".66***"],
    ]


def test_an_omitted_factor_is_one_row_and_names_no_level():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        {"y": rng.normal(size=600), "x": rng.normal(size=600), "z": rng.random(600)}
    )
    rows["firm"] = [f"MARK{at % 200}" for at in range(600)]
    fits = [rp.lm("y ~ x", rows), rp.lm("y ~ z + x + firm", rows)]
    table = rp.model_table(fits, omit="firm", options={"(2)": {"cluster": "firm"}})
    shown = by_label(table)
    assert (shown["firm"], shown["Clusters"]) == (["No", "Yes"], ["", "200"])
    assert "MARK" not in table.to_html()
    assert "(2): standard errors are clustered by firm" in repr(table)
    kept = rp.model_table(fits[1], keep=["x", "(Intercept)"], below="nothing")
    assert list(by_label(kept))[1:4] == ["x", "(Intercept)", "firm"]
    assert "Fitted but not shown: z." in repr(kept)


def test_levels_stand_under_the_label_from_a_stata_file(births, tmp_path):
    rows = births.assign(
        race=pd.Categorical(births["race"].map({1: "white", 2: "black", 3: "a:b"}))
    )
    labels = {"race": "Mother's race", "bwt": "Birth weight"}
    rows.to_stata(tmp_path / "births.dta", variable_labels=labels, write_index=False)
    fit = rp.lm("bwt ~ race * smoke", rp.read_data(tmp_path / "births.dta"))
    shown = rows_of(rp.model_table(fit, below="nothing", labels={"smoke": "Smoking"}))
    assert shown[0] == ["", "Birth weight"]
    assert [row[0] for row in shown[2:8]] == [
        "Mother's race", "a:b", "black", "white", "Smoking", "Mother's race: black × Smoking",
    ]  # fmt: skip
    assert shown[3][1] == "ref."
    assert "For Mother's race = black against a:b" in rp.apa(fit)
    assert "racewhite" in by_label(rp.model_table(rp.lm("bwt ~ race", rows), group_levels=False))


def test_the_foot_and_the_limits(births):
    cars = data("mtcars")
    fits = [rp.lm("mpg ~ wt", cars), rp.lm("mpg ~ wt + hp", cars)]
    table = rp.model_table(
        fits, r_squared_change=True, stars=[0.1, 0.05], rows={"Sample": ["pre-1975 *", 1974]}
    )
    shown = by_label(table)
    assert shown["ΔR²"] == ["", "0.074"]
    assert shown["F for ΔR²"] == ["", f"{expected('change')[0]:.2f}**"]
    assert "* p < .10, ** p < .05." in repr(table)
    assert "pre-1975 \\*" in table.to_markdown()
    assert ">pre-1975 *<" in table.to_html()
    logit = rp.glm("low ~ smoke", births, family="binomial")
    limits = rows_of(rp.model_table(logit, interval="profile", keep="smoke"))[3][1]
    assert limits == "[{:.3f}, {:.3f}]".format(*expected("profile"))


def test_a_curve_is_tested_whole_and_has_no_ratios(curved):
    spline, square, robust = (f"{value:.2f}" for value in expected("curves"))
    shown = by_label(rp.model_table(curved))
    assert shown["age (spline)"] == [f"χ²(3) = {spline}"]
    assert shown["lwt (polynomial)"] == [f"χ²(2) = {square}"]
    assert not [label for label in shown if label.startswith(("ns(", "I("))]
    text = rp.apa(curved, options={"vcov": "HC3"})
    assert f"For age (spline), jointly, χ²(3) = {robust}" in text
    assert text.count("OR =") == 1
    assert "For smoke = 1 against 0" in text
    page = Page(rp.report(curved).html)
    assert "The curve along age" in page.text
    assert [row[5] for row in page.tables[0] if row[0].startswith("ns(")] == ["", "", ""]
    assert [
        t.get_text() for t in rp.plot_coefficients(curved, exponentiate=True).get_yticklabels()
    ] == ["smoke"]
    plt.close("all")


def test_a_curve_of_hazards_is_a_ratio_against_the_median():
    lung = data("survival::lung")
    fit = rp.coxph("Surv(time, status == 2) ~ ns(age, 2) + sex", lung)
    ages, ratios = rp.plot_predictions(fit, "age").lines[-1].get_data()
    hazards = fit.predict(pd.DataFrame({"age": [63, *ages], "sex": 1}))["estimate"]
    assert_close(ratios, hazards[1:] / hazards[0], 1e-8)
    plt.close("all")


def test_a_square_is_no_alarm(births):
    fit = rp.lm("bwt ~ lwt + I(lwt^2) + age + smoke", births)
    assert rp.vif(fit)["collinearity"].tolist() == ["own powers", "own powers", "low", "low"]
    assert_close(rp.vif(fit, join_powers=True)["vif"], expected("joined"), 1e-7)
    assert "Low: below 5" in Page(rp.report(fit).html).text


def test_ratios_are_named(births):
    risks = rp.glm("low ~ smoke", births, family="poisson")
    assert risks.coefficients(exponentiate=True).attrs["method"] == "risk ratios"
    assert f"RR = {(30 / 74) / (29 / 115):.2f}" in rp.apa(risks)
    for formula in ("ftv ~ smoke", "low ~ smoke + offset(log(age))"):
        assert "IRR = " in rp.apa(rp.glm(formula, births, family="poisson"))
    assert "Risk ratios." in Page(rp.report(risks.coefficients(exponentiate=True)).html).text


def _warp():
    return rp.lm("breaks ~ wool + tension", data("warpbreaks"))


def _counts():
    return rp.glm("breaks ~ wool + tension", data("warpbreaks"), family="poisson")


def _cars():
    return rp.lm("mpg ~ wt * hp", data("mtcars"))


@pytest.mark.parametrize(
    ("result", "text"),
    [
        (lambda: rp.anova(_warp()), "For tension, F(2, 50) = 7.54, p = .001."),
        (lambda: rp.drop1(_warp()), "For wool, F(1, 50) = 3.34, p = .074."),
        (lambda: rp.anova(_counts()), "For wool, χ²(1) = 16.04, p < .001."),
        (lambda: rp.anova(_counts().update(". ~ wool"), _counts()), "χ²(2) = 70.94"),
        (lambda: rp.emmeans(_warp(), "tension"), "L, M = 36.39, 95% CI [30.89, 41.89]"),
        (
            lambda: rp.emmeans(_warp(), "tension").contrasts().tail(1),
            "t(50) = 1.22, p = .447. The p values have the Tukey",
        ),
        (lambda: rp.avg_comparisons(_warp(), "wool"), "For wool, B - A, difference = −5.78"),
        (lambda: rp.simple_slopes(_cars(), "wt", "hp"), "(mean), b = −4.13"),
        (lambda: rp.johnson_neyman(_cars(), "wt", "hp"), "wt was significantly negative"),
        (lambda: rp.mediate(data("mtcars"), "hp", "wt", "mpg", sims=40), "estimate = −0.032"),
        (lambda: rp.roc("type ~ glu", data("MASS::Pima.tr")), "AUC = 0.79"),
        (lambda: rp.correlations(data("mtcars"), ["mpg", "wt"]), "For mpg and wt, r = −0.87"),
        (lambda: rp.survfit("Surv(time, status) ~ x", data("survival::aml")), "median = 31.0"),
        (
            lambda: rp.repeated_anova(data("lme4::sleepstudy"), "Reaction", "Subject", "Days"),
            "For Days, F(3.3, 56.5) = 18.70, p < .001",
        ),
    ],
)  # fmt: skip
def test_sentences_for_other_results(result, text):
    assert text in rp.apa(result()).replace("\N{NO-BREAK SPACE}", " ")


def test_a_doubt_goes_with_a_part_of_a_table():
    separated = rp.glm("am ~ factor(gear) + wt", data("mtcars"), family="binomial")
    part = rp.anova(separated).head(1)
    assert "not reported" in rp.apa(part)
    assert "Caution: some estimates are infinite" in repr(rp.paper_table(part))


def test_any_table_for_a_paper():
    contrasts = rp.emmeans(_warp(), "tension").contrasts()
    table = rp.paper_table(contrasts, ["contrast", "estimate", "conf_low", "conf_high", "p_value"])
    assert rows_of(table)[0] == ["L - M", "10.00", "[0.65, 19.35]", ".034"]
    assert table.to_frame().columns.tolist() == ["term", "Estimate", "95% CI", "p"]


def test_the_forest_plot(births):
    fits = {
        name: rp.glm(f"low ~ {terms}", births, family="binomial")
        for name, terms in {"Crude": "ht", "Adjusted": "lwt + ht + factor(race)"}.items()
    }
    ax = rp.plot_coefficients(
        fits, keep=["race", "ht"], labels={"ht": "Hypertension"}, exponentiate=True, numbers=True,
        limits=[0.5, 8],
    )  # fmt: skip
    labels = [text.get_text() for text in ax.get_yticklabels()]
    assert labels == ["race: 2 vs 1", "race: 3 vs 1", "Hypertension"]
    assert ax.get_xlim() == (0.5, 8)
    assert f"{(7 / 5) / (52 / 125):.2f} [1.02, 11.09]" in [text.get_text() for text in ax.texts]
    assert [line.get_xdata()[0] for line in ax.lines if line.get_marker() == ">"] == [8, 8]
    plt.close("all")


def test_a_request_writes_tables_sentences_and_plots(tmp_path):
    (tmp_path / "request.yaml").write_text("""
version: 1
data: {dataset: "MASS::birthwt"}
steps:
  crude: {call: glm, formula: low ~ smoke, family: binomial}
  adjusted: {call: update, of: crude, formula: . ~ . + lwt}
  sample: {call: table_one, variables: [age, smoke], by: low}
  models: {call: model_table, of: [crude, adjusted], omit: lwt, formats: [docx, md]}
  text: {call: apa, of: adjusted}
  forest: {call: plot_coefficients, of: [crude, adjusted], formats: [png, pdf]}
""")
    names = run_request(tmp_path / "request.yaml").write(tmp_path / "out")
    made = ["sample.html", "sample.tex", "models.docx", "models.md", "text.txt", "forest.pdf"]
    assert set(made) <= set(names)
    assert f"{(30 / 44) / (29 / 86):.3f}" in (tmp_path / "out/models.md").read_text("utf-8")
    assert "For smoke = 1 against 0" in (tmp_path / "out/text.txt").read_text("utf-8")
    before = {name: (tmp_path / "out" / name).read_bytes() for name in made}
    run_request(tmp_path / "request.yaml").write(tmp_path / "again")
    assert {name: (tmp_path / "again" / name).read_bytes() for name in made} == before
    assert plt.get_fignums() == []
    assert list(rp.record(tmp_path / "request.yaml").steps) == ["crude", "adjusted"]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: rp.model_table(_warp(), omit="tensoin"), "Did you mean 'tension'"),
        (lambda: rp.model_table(_warp(), options={"b": {}}), "'b', which is no model"),
        (lambda: rp.model_table(_warp(), rows={"a": [1, 2]}), "2 values for 1 models"),
        (lambda: rp.model_table([_counts()] * 2, r_squared_change=True), "for linear models"),
        (lambda: rp.table_one(data("iris"), "Species", skewed="Species"), "no median"),
        (lambda: rp.table_one(data("iris"), "Species", "Sepal.Width"), "23 groups"),
        (lambda: rp.table_one(data("iris"), "Species", tests=True), "need groups"),
        (lambda: rp.apa(data("iris")), "no tests or estimates"),
        (lambda: rp.plot_coefficients(_counts(), exponentiate=True, limits=[0, 2]), "above zero"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rp.InputError, match=message):
        call()
