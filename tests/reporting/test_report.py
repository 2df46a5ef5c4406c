"""The HTML report. The café's expected figures and verdicts are those that its text prints."""

import pickle
from dataclasses import dataclass

import numpy as np
import openpyxl
import pandas as pd
import pytest
from contract import cases
from support import ROOT, assert_close, data, pages, printed, quietly, results_of_script
from support.pages import Page

import rparity as rp
from rparity.base.output import write_files
from rparity.reporting import verdicts
from rparity.reporting.runs import run_files
from rparity.requests import run_request
from rparity.results.standalone import Computation


def page_of(results, **options):
    return Page(rp.report(results, **options).html)


def run_example(name, folder):
    with quietly():
        run_request(ROOT / f"examples/{name}.yaml").write(folder)
    return Page((folder / "report.html").read_text("utf-8"))


@pytest.fixture(scope="module")
def cafe(tmp_path_factory):
    data("cafe")
    return run_example("cafe", tmp_path_factory.mktemp("cafe"))


def test_the_cafe_report_is_whole_and_needs_no_other_file(cafe):
    assert cafe.gaps() == []
    assert len(cafe.root.xpath("//img")) > 25
    addresses = cafe.root.xpath("//@src | //@href")
    assert all(address.startswith(("data:", "#")) for address in addresses)
    assert {a[1:] for a in addresses if a[0] == "#"} == set(cafe.root.xpath("//section/@id"))
    assert "R 4." in cafe.facts["Software"]
    assert "lmtest 0." in cafe.facts["R packages"]
    assert "Mediation: 42" in cafe.facts["Seeds"]


def test_a_linear_model_is_described_and_judged(cafe):
    spending = cafe.section("Spending")
    assert spending.facts["Rows"].startswith("194 of 200 used; 6 dropped for a missing value")
    assert "136" in spending.facts["Rows"]
    assert spending.facts["Reference levels"] == "branch = Riverside"
    for name, status, finding in [
        ("Linearity", "OK", "F(2, 188) = 0.99, p = .373"),
        ("Equal variance", "Check", "p = .013"),
        ("Normality", "OK", "W = 0.991, p = .257"),
        ("Independence", "Note", "d = 1.92"),
        ("Outliers", "Check", "row 179"),
        ("Effect size", "Note", "A large effect"),
    ]:
        assert spending.statuses[name] == status
        assert finding in spending.checks[name][1]
    assert "tests the rows' order" in spending.checks["Independence"][1]
    assert "Equal variance; Outliers" in spending.all("p[@class='warning']")[0]
    assert "robust standard errors (HC3)" in spending.text


def test_a_logistic_model_is_reported_as_a_classifier(cafe):
    model = cafe.section("Recommending")
    assert model.facts["Event"] == "yes (against no)"
    assert model.tables[0][0] == ["Term", "b", "SE", "z", "p", "Odds ratio", "95% CI"]
    assert "95% CI [1.79, 3.04]" in model.all("blockquote")[0]
    assert "AUC = 0.83, 95% CI [0.78, 0.89] Good" in model.checks["AUC on its own rows"][1]
    assert model.statuses["Cross-validated AUC"] == "OK"
    assert "removes 31%" in model.checks["Brier skill"][1]
    assert "χ²(4) = 9.89, p = .042" in model.checks["Calibration by groups"][1]
    assert "z = 0.87" in model.checks["Calibration overall"][1]
    assert "An excellent fit" in model.checks["Pseudo-R²"][1]
    at_threshold = {"Threshold": "0.76", "Sensitivity": "0.66", "Prevalence": "0.68"}
    for name, value in at_threshold.items():
        assert float(model.facts[name]) == printed(value)


def test_ordinal_and_count_models_get_their_own_checks(cafe):
    slowness = cafe.section("Slowness")
    assert slowness.statuses["Proportional odds"] == "Check"
    assert "χ²(6) = 26.5" in slowness.checks["Proportional odds"][1]
    assert slowness.checks["Events per parameter"][1].startswith("7.5")
    assert "7.5 events per parameter" in slowness.all("p[@class='warning']")[0]
    assert [row[-2] for row in slowness.tables[0] if row[0] == "threshold"] == [""] * 4
    poisson, negbin = cafe.section("Visits as Poisson"), cafe.section("Visits")
    assert "IRR = 1.24, 95% CI [1.12, 1.38]" in poisson.text
    assert "Ratio 4.69; z = 3.36, p < .001" in poisson.checks["Dispersion"][1]
    assert (poisson.statuses["Zeros"], negbin.statuses["Zeros"]) == ("Check", "Note")
    assert "8 observed, 6.7 expected" in negbin.checks["Zeros"][1]
    assert ["AIC", "1,474.0", "1,156.0"] in cafe.section("Models of visits_after").tables[0]


def test_the_managers_report_follows_its_text(tmp_path):
    data("managers")
    page = run_example("managers", tmp_path)
    assert page.gaps() == []
    assert page.section("Full model").statuses["Separation"] == "OK"
    elimination = page.section("Elimination")
    assert "For each unit of qualification, OR = 4.98" in elimination.text
    assert "error_cost" in elimination.tables[0][1]
    assert "963 rows" in page.section("Split").text
    assert "таб_" not in page.text
    assert page.all("h1") == ["Who is a manager?"]
    assert "Criteria aic_table of Full model and Elimination.fit" in page.all("h2")
    assert "Terms" in openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames


def test_the_sentence_is_the_one_that_the_text_prints():
    assert "For each unit of spend_before, b = 0.72, 95% CI [0.61, 0.82], t(197) = 13.4" in rp.apa(
        rp.lm("spend_after ~ spend_before", data("cafe"))
    )


def test_the_pages_script_gives_its_numbers_in_plain_r(tmp_path):
    cars = data("mtcars")
    linear, logit = rp.lm("mpg ~ wt + hp", cars), rp.glm("vs ~ mpg", cars, family="binomial")
    (tmp_path / "page.R").write_text(
        Page(rp.report({"a": linear, "b": logit}, include_data=True).html).script, "utf-8"
    )
    found = results_of_script(tmp_path / "page.R")
    assert_close(found["a/estimate"], linear.coefficients()["estimate"], rtol=0)
    assert_close(found["a: RESET/p_value"], rp.resettest(linear)["p_value"], rtol=0)
    assert_close(found["b: cross-validated AUC/estimate"], rp.cv_auc(logit).auc()["estimate"])


def test_the_data_stay_out_of_the_page_unless_asked_for(tmp_path):
    fit = rp.rq("dist ~ speed", data("cars").assign(dist=lambda f: f["dist"] + 0.4375), tau=0.5)
    assert "120.4375" in Page(rp.report(fit, include_data=True).html).script
    made = rp.report(fit)
    assert "120.4375" not in made.html
    made.export(tmp_path)
    (tmp_path / "page.R").write_text(Page(made.html).script, "utf-8")
    found = results_of_script(tmp_path / "page.R")
    assert_close(found["Model/estimate"], fit.coefficients()["estimate"])


@pytest.mark.parametrize("model", cases.models(), ids=str)
def test_every_model_gets_a_whole_section_and_a_paper_table(model):
    with quietly():
        fit = model.fit()
        terms, table = (
            fit.coefficients()["term"],
            rp.model_table(fit, group_levels=False).to_frame(),
        )
    trends = {".L": " (linear trend)", ".Q": " (quadratic trend)", ".C": " (cubic trend)"}
    terms = [term[:-2] + trends.get(term[-2:], term[-2:]) for term in terms]
    sums = {"Species1": "Species (setosa vs mean)", "Species2": "Species (versicolor vs mean)"}
    terms = [":".join(sums.get(part, part) for part in term.split(":")) for term in terms]
    page = page_of(fit)
    assert page.gaps() == []
    assert page.facts["Formula"] == fit.formula
    assert "row 2" in page.facts["Rows"]
    assert set(terms) <= {cell for row in page.tables[0] for cell in row}
    assert all(" ".join(warning.split()) in page.text for warning in fit.warnings)
    plain = [term for term in terms if not term.startswith(("ns(", "poly("))]
    assert all(any(label.endswith(term) for label in table["term"]) for term in plain)


def test_options_reach_the_table_the_sentence_and_the_verdict():
    fit = rp.lm("overall ~ taste", data("cafe"))
    page = page_of(fit, options={"vcov": "HC3", "level": 0.9})
    assert page.tables[0][0][-1] == "90% CI"
    assert page.tables[0][2][:3] == ["taste", "0.878", "0.108"]
    assert "HC3" in page.facts["Standard errors"]
    assert "The Wald test" in page.all("blockquote")[0]
    assert page.statuses["Equal variance"] != "Check"


@pytest.mark.parametrize(
    ("family", "link", "headings"),
    [
        ("Gamma", "log", ["t", "p", "Ratio of means"]),
        ("Gamma", None, ["SE", "t", "p"]),
        ("quasipoisson", None, ["t", "p", "Rate ratio"]),
        ("poisson", "identity", ["SE", "z", "p"]),
    ],
)
def test_ratios_and_statistics_are_named_by_family_and_link(family, link, headings):
    fit = rp.glm("breaks ~ wool", data("warpbreaks"), family=family, link=link)
    assert page_of(fit).tables[0][0][-4:-1] == headings


def test_bands_are_closed_at_the_marks_that_the_text_gives():
    limits = {"conf_low": 0.6, "conf_high": 1}
    for area, grade in [(0.699, "Poor"), (0.7, "Acceptable"), (0.8, "Good"), (0.91, "Excellent")]:
        assert verdicts.discrimination({"estimate": area} | limits).meaning.startswith(grade)
    for f2, size in [(0.019, "negligible"), (0.02, "small"), (0.15, "medium"), (0.35, "large")]:
        assert size in verdicts.effect_size({"f_squared": f2, "df": 1}).meaning
    for gap, word in [(0.009, "Minimal"), (0.01, "Accept"), (0.05, "Accept"), (0.051, "Marked")]:
        assert verdicts.shrinkage({"r_squared_gap": gap}).meaning.startswith(word)
    assert verdicts.events({"events_per_parameter": 9.99})[:2] == ("concern", "9.9")
    assert verdicts.events({"events_per_parameter": 10.0}).status == "sound"
    assert "negatively" in verdicts.independence({"statistic": 2.4, "p_value": 0.04}).meaning
    assert "positively" in verdicts.independence({"statistic": 1.6, "p_value": 0.04}).meaning


def test_collinearity_and_separation_name_their_terms():
    status, text = page_of(rp.lm("Employed ~ GNP + Year + Unemployed", data("longley"))).checks[
        "Collinearity"
    ]
    assert (status, "High" in text, "of GNP, Year" in text) == ("Check", True, True)
    frame = pd.DataFrame({"g": [0] * 5 + [1] * 5, "y": [0, 1, 0, 1, 0, 1, 1, 1, 1, 1]})
    with quietly():
        separated = rp.glm("y ~ g", frame, family="binomial")
    assert page_of(separated).checks["Separation"][1].startswith("Infinite: g")
    assert "some estimates are infinite" in rp.apa(separated)
    assert "Caution: some estimates are infinite" in repr(rp.model_table(separated))


AWKWARD = {
    "saturated": lambda f: rp.lm("y ~ x", f.head(2)),
    "exact": lambda f: rp.lm("I(2 * x) ~ x", f),
    "aliased": lambda f: rp.lm("y ~ x + I(2 * x)", f),
    "intercept only": lambda f: rp.lm("y ~ 1", f),
    "no coefficient": lambda f: rp.lm("y ~ 0", f),
    "huge": lambda f: rp.lm("I(y * 1e48) ~ I(x * 1e-100)", f),
    "zero weights": lambda f: rp.lm("y ~ x", f, weights="b"),
    "separated": lambda f: rp.glm("I(x > 4) ~ x + y", f, family="binomial"),
    "null logit": lambda f: rp.glm("b ~ 1", f, family="binomial"),
    "trials": lambda f: rp.glm("cbind(y, 9 - y) ~ x", f, family="binomial"),
    "offset": lambda f: rp.glm("y ~ offset(log(x))", f, family="poisson"),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_what_cannot_be_computed_says_why_and_does_not_sink_the_page(name):
    frame = pd.DataFrame({"x": range(1, 9), "y": [1, 3, 2, 5, 4, 6, 9, 7], "b": [0, 1, 1, 0] * 2})
    with quietly():
        fit = AWKWARD[name](frame)
    page = page_of(fit).section("Model")
    assert "nan" not in page.text.split()
    assert all(len(reason) > 20 for status, reason in page.checks.values() if status == "n/a")
    if name in ("saturated", "exact"):
        assert "fits its rows exactly" in page.text
        assert "OK" not in page.statuses.values()
    if name == "aliased":
        assert "I(2 * x) could not be estimated" in page.text
        assert "aliased" in page.checks["Collinearity"][1]


def test_a_result_of_a_kind_that_the_report_does_not_know_gets_a_sound_section():
    @dataclass(frozen=True, eq=False, repr=False)
    class Novel(rp.Result):
        def _heading(self):
            return ["A novel method", "of two lines"]

        def _main(self):
            return Computation(self._script, "new_table(estimate = 1.25, p_value = 1e-9)")

        def glance(self):
            return self._table("new_table(n_obs = nrow(dat))")

    fit = rp.lm("mpg ~ wt", data("mtcars"))
    page = page_of(Novel(fit._script, ("Mind the gap.",), fit.provenance))
    assert page.tables == [[["Estimate", "p"], ["1.250", "< .001"]]]
    assert page.facts["Observations"] == "32"
    assert all(text in page.text for text in ["A novel method", "of two lines", "Mind the gap."])


def test_stacked_fits_tables_and_text_are_shown():
    cars = data("mtcars")
    fit = rp.lm("mpg ~ wt", cars)
    many = rp.fit_many(rp.Model(rp.lm, "mpg ~ wt"), cars, by="cyl")
    mine = pd.DataFrame({"my_column": range(250)})
    page = page_of({"many": many, "mine": mine, "text": fit.summary(), "rows": fit.augment()})
    assert [row[0] for row in page.section("many").tables[1]] == ["cyl", "4", "6", "8"]
    assert page.section("mine").tables[0][0] == ["my_column"]
    assert "The first 100 of 250 rows." in page.section("mine").text
    assert "Residual standard error" in page.section("text").text
    assert page.section("rows").tables[0][1][0] == "Mazda RX4"


def test_a_runs_warnings_and_calls_are_shown():
    table = rp.anova(rp.lm("mpg ~ wt", data("mtcars")))
    warnings = {"terms": ("Of the step.",), "data": ("Of the file.",)}
    page = Page(
        run_files("t", {"terms": table}, {"terms": table}, warnings, {"terms": "anova"})[
            "report.html"
        ]
    )
    assert page.all("p[@class='warning']") == ["Warning. Of the file.", "Warning. Of the step."]
    assert page.all("h2")[0] == "terms anova"


def test_a_run_writes_the_data_that_its_pages_script_reads(tmp_path):
    elimination = rp.backward(rp.lm("mpg ~ wt + drat + qsec", data("mtcars")))
    files = run_files("t", {"e": elimination}, {"e": elimination.steps()}, {})
    write_files(tmp_path, files | {"page.R": Page(files["report.html"]).script})
    final = results_of_script(tmp_path / "page.R")["e: final model/estimate"]
    assert_close(final, elimination.fit.coefficients()["estimate"])
    assert results_of_script(tmp_path / "analysis.R")["e/term"] == ["drat"]
    assert openpyxl.load_workbook(tmp_path / "tables.xlsx").sheetnames == ["Contents", "e"]


def test_another_penalty_holds_for_the_whole_section():
    fit = rp.glmnet("mpg ~ .", data("mtcars"))
    asked = page_of(fit, options={"penalty": "min"}).section("Model")
    assert (
        asked.text
        == page_of(rp.glmnet("mpg ~ .", data("mtcars"), penalty="min")).section("Model").text
    )
    assert "lambda.min" in asked.facts["Note"]


def test_a_slope_is_per_unit_only_if_it_is_the_variables_whole_effect():
    text = rp.apa(rp.lm("mpg ~ wt + log(wt) + hp", data("mtcars")))
    assert ("For the term wt," in text, "For each unit of hp," in text) == (True, True)


def test_a_result_writes_its_own_report(tmp_path):
    path = rp.roc("am ~ drat", data("mtcars")).report(tmp_path / "roc.html")
    assert "ROC curve" in Page(path.read_text("utf-8")).pictures


def test_users_text_stays_text():
    frame = pages.marked_up()
    fit = rp.lm(pages.FORMULA, frame)
    with quietly():
        slopes = rp.simple_slopes(fit, pages.PREDICTOR, "g")
    name = "</title><script>x</script>"
    results = {name: fit, "slopes": slopes, "other": fit.update(". ~ g"), "rows": frame.head()}
    page = page_of(results, title=name, notes=[name])
    assert page.gaps() == []
    assert page.root.xpath("//script") == []
    assert page.all("title") == page.all("h1") == [name]
    assert not any("$" in text for text in page.all("i") + page.all("b"))
    for level in pages.LEVELS[1:]:
        assert f"g = {level} against база" in page.section(name).all("blockquote")[0]
        assert level in page.section(f"Models of {pages.OUTCOME}").text
        assert level in page.pictures["Simple slopes"]
    assert "<i>$^" in page.pictures["Normal Q-Q plot"]
    assert f"fitted to {pages.OUTCOME} (N = 80)" in rp.apa(fit)


def test_the_same_results_give_the_same_page_whatever_the_callers_style(tmp_path):
    import matplotlib

    fit = rp.lm("mpg ~ wt", data("mtcars"))
    made = rp.report(fit, tmp_path / "new" / "page.html")
    with matplotlib.rc_context({"axes.facecolor": "black", "text.usetex": True}):
        assert rp.report(pickle.loads(pickle.dumps(fit))).html == made.html
    assert (tmp_path / "new/page.html").read_text("utf-8") == made.html
    assert Page(made._repr_html_()).root.get("srcdoc").endswith(made.html[-200:])


def test_a_million_rows_make_a_light_page_that_keeps_the_outlier():
    random = np.random.default_rng(3)
    frame = pd.DataFrame({"g": np.arange(10**6) % 3 * 1.0, "x": random.normal(size=10**6)})
    frame["y"] = frame["x"] + random.normal(size=10**6)
    frame.loc[765_431, "y"] = 40
    made = rp.report(rp.lm("y ~ x + g", frame))
    assert len(made.html.encode()) < 5e6 / 5
    page = Page(made.html)
    assert page.gaps() == []
    assert "765432" in page.pictures["Residuals against fitted values"]
    assert "all 1,000,000" in page.pictures["Normal Q-Q plot"]
    assert 'read_exported("data/data_1.csv")' in page.script


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda fit: rp.report([]), "nothing to present"),
        (lambda fit: rp.report("mpg ~ wt"), "`results` must be"),
        (lambda fit: rp.report(fit, "cars.csv"), "must end in .html"),
        (lambda fit: rp.report(fit, options={"vcv": "HC3"}), "Did you mean 'vcov'"),
        (lambda fit: rp.report(fit, options={"vcov": "HC9"}), "`vcov` must be"),
        (lambda fit: rp.report(fit.glance(), options={"vcov": "HC3"}), "there is none here"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(rp.InputError, match=message):
        call(rp.lm("mpg ~ wt", data("mtcars")))
