"""A script opens with its plain call, and an unrepaired fit's is little more than that call."""

import re

import pytest
from contract import cases
from support import assert_close, data, quietly, repairing, results_of_script

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")

HOUSING = {"weights": "Freq"}
FURTHER = [
    ("polr", "MASS::housing", "Sat ~ Infl + Type", HOUSING | {"contrasts": "sum"}),
    ("clm", "MASS::housing", "Sat ~ Infl + Type", HOUSING | {"repair": False}),
    ("hurdle", "pscl::bioChemists", "art ~ fem + kid5 | mar", {"contrasts": "helmert"}),
    ("firth", "MASS::birthwt", "low ~ smoke + factor(race)", {"interval": "wald"}),
    ("firth", "MASS::birthwt", "low ~ smoke + ht", {"weights": "age"}),
    ("rq", "stackloss", "stack.loss ~ .", {"se": "rank"}),
    ("glmnet", "mtcars", "mpg ~ wt + hp + qsec", {"foldid": "cyl", "unpenalized": "wt"}),
    ("glmnet", "iris", "Species ~ .", {"family": "multinomial", "stratify": True}),
    ("group_lasso", "MASS::birthwt", "low ~ lwt + factor(race)", {"family": "binomial"}),
]


def without_data(script):
    return re.sub(r"# ---- Data.*?(?=# ---- Analysis)", "", script, flags=re.DOTALL)


def opening(script):
    return " ".join(script.partition("\n\n")[0].replace("#", " ").split())


def assert_is_plain(script):
    code = without_data(script).partition("# ---- Definitions")[2]
    assert not re.search("repair|mended|fitted_by", code)
    assert without_data(script).count("\n") <= 200
    function = re.search(r"The plain call: ([\w.:]+)\(", opening(script))[1]
    assert re.search(rf"^(fit|dat) <- (\w+\()?{re.escape(function)}\(", code, re.MULTILINE)


@pytest.mark.parametrize("model", cases.models(), ids=str)
def test_a_fit_is_repaired_and_says_why_or_runs_the_packages_own_call(model):
    fit = model.fit()
    told = (*fit.warnings, *fit.coefficients().attrs.get("warnings", ()))
    repairs = [warning for warning in told if warning.startswith("Repaired: ")]
    for script in (fit.r_code(), rp.r_code(fit.coefficients())):
        assert all(repair in opening(script) for repair in repairs or ["Nothing was repaired."])
        if not repairs:
            assert_is_plain(script)


@pytest.mark.parametrize(("function", "dataset", "formula", "arguments"), FURTHER)
def test_so_it_does_under_other_arguments(function, dataset, formula, arguments, tmp_path):
    fit = getattr(rp, function)(formula, data(dataset), **arguments)
    assert_is_plain(fit.r_code())
    found = results_of_script(fit.export(tmp_path))
    assert_close(found["result/estimate"], fit.coefficients()["estimate"], rtol=0, atol=0)


def cars():
    return data("mtcars").head(16).astype({"am": str})


FOLLOW_UPS = {
    "emmeans::emmeans": lambda fit: rp.emmeans(fit, "am", at={"wt": 3}).means(level=0.9),
    "emmeans::contrast": lambda fit: rp.emmeans(fit, "am", scale="response").contrasts(),
    "emmeans::emtrends": lambda fit: rp.emtrends(fit, "wt", by="am"),
    "car::Anova": rp.anova,
    "anova": lambda fit: rp.anova(fit, type=1),
    "drop1": rp.drop1,
    "car::vif": rp.vif,
    "cooks.distance": rp.influence,
    "dffits": lambda fit: rp.influence(fit).augment(),
    "rstudent": rp.outlier_test,
}


def follow_ups_of_other_models():
    rows = data("survival::veteran").iloc[::3].assign(grade=lambda rows: rows["karno"] // 34)
    rows = rows.assign(ward=[at % 8 for at in range(len(rows))], slow=rows["time"] > 60)
    fits = {
        "coxph": lambda: rp.coxph("Surv(time, status) ~ karno + factor(trt)", rows),
        "survreg": lambda: rp.survreg("Surv(time, status) ~ karno + factor(trt)", rows),
        "clm": lambda: rp.clm("grade ~ slow + factor(trt)", rows),
        "lmrob": lambda: rp.lmrob("log(time) ~ karno + factor(trt)", rows),
        "glmmtmb": lambda: rp.glmmtmb("time ~ slow + factor(trt) + (1 | celltype)", rows),
    }
    asked = {"anova": rp.anova, "drop1": rp.drop1}
    return [
        pytest.param(fit, ask, id=f"{name}-{question}")
        for name, fit in fits.items()
        for question, ask in asked.items()
    ]


@pytest.mark.parametrize(("fit", "follow_up"), follow_ups_of_other_models())
def test_other_models_tests_of_terms_have_plain_scripts_that_give_them(fit, follow_up, tmp_path):
    table = follow_up(fit())
    script = rp.r_code(table)
    assert not re.search("repairing|model\\$", script)
    assert without_data(script).count("\n") <= 150
    found = results_of_script(rp.export(table, tmp_path))
    rtol = 1e-8 if "8 significant digits" in script else 0
    for column in ("df", "statistic", "p_value"):
        assert_close(found[f"result/{column}"], table[column].astype(float), rtol=rtol, atol=0)


@pytest.mark.parametrize("moderator", ["hp", "am"])
def test_simple_slopes_are_those_of_emtrends(moderator):
    slopes = rp.simple_slopes(rp.lm(f"mpg ~ wt * {moderator}", cars()), "wt", moderator)
    for script in map(rp.r_code, (slopes, slopes.slopes())):
        assert "emmeans::emtrends(" in script
        assert script.count("\n") <= 160


@pytest.mark.parametrize(
    ("call", "follow_up"),
    [
        ("sandwich::vcovHC(fit", lambda fit: rp.anova(fit, vcov="HC3")),
        ("cameron_trivedi_test(fit", rp.dispersion_test),
        ("deviance_and_pearson_tests(fit", rp.count_fit_test),
    ],
)
def test_so_are_a_poisson_fits_checks(call, follow_up):
    script = rp.r_code(follow_up(rp.glm("carb ~ wt + am", cars(), family="poisson")))
    assert call in script
    assert script.count("\n") <= 150


@pytest.mark.parametrize("follow_up", [rp.anova, rp.drop1])
def test_a_linear_mixed_models_tests_are_lmertests_own_call(follow_up):
    script = rp.r_code(follow_up(rp.lmer("extra ~ group + (1 | ID)", data("sleep"))))
    assert f"{follow_up.__name__}(fit" in script
    assert script.count("\n") <= 150


@pytest.mark.parametrize("family", [None, "poisson"])
@pytest.mark.parametrize(("function", "follow_up"), FOLLOW_UPS.items(), ids=FOLLOW_UPS)
def test_an_unrepaired_follow_up_is_the_packages_own_call(function, follow_up, family):
    formula = "carb ~ wt + am"
    fit = rp.glm(formula, cars(), family=family) if family else rp.lm(formula, cars())
    script = rp.r_code(follow_up(fit))
    assert f"{function}(" in script
    assert not re.search("repairing|model\\$", script)
    assert script.count("\n") <= 150


@pytest.mark.parametrize(
    ("name", "function", "options"),
    [
        ("shapiro_test", "shapiro.test", {}),
        ("bptest", "lmtest::bptest", {"studentize": False}),
        ("resettest", "lmtest::resettest", {"power": 2}),
        ("dwtest", "lmtest::dwtest", {}),
        ("bgtest", "lmtest::bgtest", {"order": 2, "type": "F", "order_by": "qsec"}),
        ("gqtest", "lmtest::gqtest", {"order_by": "qsec", "alternative": "less"}),
    ],
)
def test_so_are_the_tests_of_assumptions(name, function, options):
    rows = cars()
    fit = rp.lm("mpg ~ wt + hp", rows.assign(hp=rows["hp"].where(rows["hp"] < 300)))
    script = rp.r_code(getattr(rp, name)(fit, **options))
    assert f"{function}(" in script
    assert not re.search("repairing|model\\$", script)
    assert script.count("\n") <= 150


@pytest.mark.parametrize("function", ["lm", "glm", "glm_nb"])
def test_so_are_predictions_and_the_tests_of_nested_fits(function):
    fit = getattr(rp, function)("hp ~ wt + am", cars())
    nested = rp.anova(fit, fit.update(". ~ wt"))
    for found in (nested, fit.predict(), fit.predict(cars().head(2))):
        assert_is_plain(rp.r_code(found))


def test_a_follow_ups_repair_is_in_the_opening_though_its_fit_had_none():
    fit = rp.lm("breaks ~ wool * tension", data("warpbreaks"))
    with repairing():
        script = rp.r_code({"terms": rp.anova(fit, type=3), "fit": fit})
    assert "The plain call: lm(breaks ~ wool * tension, data = dat)" in opening(script)
    assert "Repaired: Type III tests need contrasts that sum to zero" in opening(script)
    assert "Nothing was repaired" not in script


@pytest.mark.parametrize(("name", "analysis"), cases.analyses())
def test_every_analysis_names_a_plain_call(name, analysis):
    found = analysis()
    last = found[-1] if isinstance(found, list | tuple) else found
    assert "The plain call: " in opening(rp.r_code(last)) or name == "evaluate_r"


def test_a_plain_script_still_tells_of_its_doubts():
    fit = rp.glm("am ~ wt + hp", data("mtcars"), family="binomial")
    assert_is_plain(fit.r_code())
    assert re.search(r'^warning\("Only .* events per parameter', fit.r_code(), re.MULTILINE)


def test_a_label_in_the_opening_stays_a_comment(tmp_path):
    housing = data("MASS::housing")
    housing["Type"] = housing["Type"].cat.add_categories("x\nstop('ran')\r#line 1")
    with quietly():
        script = rp.polr("Sat ~ Type", housing, weights="Freq").export(tmp_path)
    assert "stop('ran')" in opening(script.read_text("utf-8"))
    assert len(results_of_script(script)["result/estimate"]) == 5


def test_a_folder_keeps_the_definitions_apart(tmp_path):
    fit = rp.lm("mpg ~ wt", data("mtcars"))
    script = rp.export({"fit": fit, "terms": rp.anova(fit), "tests": rp.bptest(fit)}, tmp_path)
    assert re.findall(r"^(\w+) <- function", script.read_text(), re.M) == ["exported_file"]
    assert script.read_text().count("\n") < 60
    with (tmp_path / "definitions.R").open("a") as definitions:
        definitions.write("# Another analysis.\n")
    with pytest.raises(AssertionError, match=r"definitions\.R is not the file"):
        results_of_script(script)
