"""`r_model` and `r_test` on the pinned packages, against plain R."""

import json
import pickle

import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, results_of_script, warning

import rparity as rp
from rparity.requests import catalog
from rparity.runtime.jobs import run

TESTS = ["estimate", "std_error", "statistic", "p_value"]
BY_SUBJECT = rp.r("~ 1 | Subject")


def plain(key):
    return oracle("any_package")[key]


@pytest.fixture(scope="module")
def teeth():
    rows = data("nlme::Orthodont")
    rows.loc[rows.index[3], "age"] = None
    return rows


@pytest.fixture(scope="module")
def mixed(teeth):
    omit = rp.r("na.omit")
    return rp.r_model("nlme::lme", "distance ~ age + Sex", teeth, random=BY_SUBJECT, na_action=omit)


@pytest.fixture(scope="module")
def logistic():
    births = data("MASS::birthwt").rename(columns={"lwt": "mother's weight"})
    births["race"] = births["race"].map({1: "white (non-H)", 2: "black", 3: "other/x"})
    formula = "low ~ `mother's weight` + race + smoke"
    return rp.r_model("stats::glm", formula, births, family="binomial", subset=rp.r("age > 18"))


def test_a_mixed_model_has_the_package_s_own_numbers(mixed, teeth):
    table = mixed.coefficients(level=0.9)
    assert_close(table[["estimate", "std_error", "df", "statistic", "p_value"]], plain("lme.table"))
    assert_close(table[["conf_low", "conf_high"]], plain("lme.limits"))
    assert_close(mixed.vcov(), plain("lme.vcov"))
    assert_close(mixed.glance()[["log_lik", "aic", "bic"]], plain("lme.criteria"))
    assert_close(mixed.predict(teeth.head(3), level=0), plain("lme.predict"))
    found = rp.linear_hypothesis(mixed, "age = 0")
    assert_close(found[["df", "df_denominator", "statistic", "p_value"]], plain("lme.age"))
    assert_close(rp.anova(mixed, type=1)["statistic"], plain("lme.type_1"))
    assert_close(rp.anova(mixed)["statistic"], plain("lme.type_2"))
    means = rp.emmeans(mixed, "Sex").means()
    assert_close(means[["estimate", "std_error", "df"]], plain("lme.means"))


def test_nested_fits_are_compared_from_the_smallest():
    fits = (
        rp.r_model("nlme::lme", formula, data("nlme::Orthodont"), random=BY_SUBJECT, method="ML")
        for formula in ("distance ~ age * Sex", "distance ~ age")
    )
    last = rp.anova(*fits).iloc[-1]
    assert (last["model"], last["df"]) == ("distance ~ age * Sex", 2)
    assert_close(last[["statistic", "p_value"]], plain("lme.nested"))


def test_what_is_said_is_what_was_computed(mixed, logistic):
    assert "rparity has not checked this model" in repr(mixed)
    assert mixed.provenance.rows_dropped == (3,)
    assert mixed.predict()["estimate"].isna().tolist() == [at == 3 for at in range(108)]
    assert "t(25) = " in rp.apa(mixed)
    assert "AIC" not in rp.model_table(mixed).to_frame()["term"].tolist()  # It is REML's.
    assert "z = " in rp.apa(logistic)
    assert "odds" not in str(rp.model_table(logistic, exponentiate=True)).lower()
    assert logistic.provenance.rows_used == plain("glm.rows")[0]
    assert logistic.provenance.reference_levels == {"race": "black"}


def test_a_level_that_is_the_number_of_a_contrast_is_not_called_a_level():
    cars = data("mtcars").assign(g=lambda d: (d["cyl"] / 2 - 2).astype(int).astype(str))
    fit = rp.r_model("stats::lm", "mpg ~ g", cars, contrasts={"g": "contr.sum"})
    assert not fit.provenance.reference_levels
    assert "contrast 1" in str(rp.model_table(fit))


def test_a_nonlinear_model_has_profile_intervals_and_refuses_what_it_lacks():
    formula, start = "rate ~ Vm * conc / (K + conc)", {"Vm": 200, "K": 0.1}
    fit = rp.r_model("stats::nls", formula, data("Puromycin"), start=start)
    assert_close(fit.coefficients()[TESTS], plain("nls.table"))
    assert_close(fit.coefficients()[["conf_low", "conf_high"]], plain("nls.limits"))
    with pytest.raises(rp.InputError, match=r"method of car::Anova\(\) for the class 'nls'"):
        rp.anova(fit)


def test_a_cox_model_has_its_robust_errors_and_says_so():
    formula, lung = "Surv(time, status) ~ wt.loss", data("survival::lung")
    fit = rp.r_model("survival::coxph", formula, lung, cluster=rp.r("age"))
    assert_close(fit.coefficients()[TESTS], plain("cox.table"))
    assert "with cluster = age" in str(rp.model_table(fit))
    assert fit.glance()["n_obs"][0] == lung["wt.loss"].count()


def test_aliased_text_changes_no_number_and_comes_back(logistic):
    table = logistic.coefficients()
    assert_close(table[TESTS], plain("glm.table"))
    assert table["term"][1:4].tolist() == ["`mother's weight`", "raceother/x", "racewhite (non-H)"]
    found = rp.avg_comparisons(logistic, "race", by="smoke")
    found = found.sort_values(["contrast", "by"])
    expected = pd.DataFrame(plain("glm.changes").reshape(3, -1).T, plain("glm.contrasts"))
    expected = expected.sort_index(kind="stable")
    assert found["contrast"].tolist() == expected.index.tolist()
    assert_close(found[["estimate", "std_error", "p_value"]], expected, rtol=1e-6)
    with pytest.raises(rp.DataError, match="could run as code"):
        rp.emmeans(logistic, "race")


def test_code_names_a_label_as_the_data_have_it_and_may_not_read_its_letters():
    rows = data("ToothGrowth")
    rows["g"] = rows["supp"].map({"OJ": "juice (orange)", "VC": "acid"}).astype(str)
    fit = rp.r_model("stats::lm", 'len ~ I(g == "juice (orange)")', rows)
    assert fit.coefficients()["estimate"][1] == pytest.approx(
        -rows.groupby("supp", observed=True)["len"].mean().diff().iloc[1]
    )
    with pytest.raises(rp.DataError, match="reads the labels of 'g'"):
        rp.r_model("stats::lm", 'len ~ grepl("juice", g)', rows)


def test_it_works_in_many_fits_and_pooled_ones(teeth):
    model = rp.Model(rp.r_model, "nlme::gls", "distance ~ age", na_action=rp.r("na.omit"))
    table = rp.fit_many(model, teeth, by="Sex").coefficients()
    girls = model.fit(teeth[teeth["Sex"] == "Female"]).coefficients()
    assert_close(table.loc[table["Sex"] == "Female", TESTS], girls[TESTS])
    with quietly():
        lung = data("survival::lung")[["time", "age", "wt.loss"]]
        imputed = rp.mice(lung, m=10, seed=1, repair=False)
        pooled = rp.pool(rp.Model(rp.r_model, "stats::lm", "time ~ age + wt.loss"), imputed)
    assert_close(pooled.coefficients()[TESTS[:2]], plain("pooled"))
    assert "has not checked" in repr(pooled)
    with pytest.raises(rp.InputError, match="r_code"):
        pooled.save("unwritten.json")


def test_its_script_record_pickle_and_write_ups(logistic, mixed, tmp_path):
    (script := tmp_path / "fit.R").write_text(logistic.r_code(), "utf-8")
    assert_close(results_of_script(script)["result/estimate"], plain("glm.table")[:5])
    assert pickle.loads(pickle.dumps(mixed)).coefficients().equals(mixed.coefficients())
    reference, table = rp.record(mixed, seeds=0), mixed.coefficients()
    assert rp.compare(reference, table).passed
    assert not rp.compare(reference, table.assign(estimate=table["estimate"] * 1.01)).passed
    assert "nlme" in rp.citation(mixed)["package"].tolist()
    page = mixed.report(tmp_path / "page.html").read_text("utf-8")
    assert "has not checked" in page
    assert "model-based" not in page
    labels = [text.get_text() for text in rp.plot_coefficients(mixed).get_yticklabels()]
    assert "Sex: Female vs Male" in labels


@pytest.mark.parametrize(
    ("key", "function", "formula", "arguments", "statistic"),
    [
        ("t", "t.test", "mpg ~ am", {"var_equal": True}, "t"),
        ("wilcox", "wilcox.test", "mpg ~ am", {"exact": False}, "W"),
        ("kruskal", "kruskal.test", "mpg ~ cyl", {}, "χ²"),
        ("oneway", "oneway.test", "mpg ~ cyl", {}, "F"),
        ("chisq", "chisq.test", "~ vs + am", {}, "χ²"),
        ("chisq", "chisq.test", "vs ~ am", {}, "χ²"),
        ("shapiro", "shapiro.test", "~ mpg", {}, "W"),
    ],
)
def test_a_test_is_r_s(key, function, formula, arguments, statistic):
    found = rp.r_test(f"stats::{function}", formula, data("mtcars"), **arguments)
    assert_close(found.filter(["statistic", "df", "df_denominator", "p_value"]), plain(key))
    assert found.attrs["description"]["statistic"] == statistic


def test_a_test_has_its_estimates_level_seed_and_dropped_rows():
    cars = data("mtcars")
    padded = pd.concat([cars, cars.head(2).assign(mpg=float("nan"))])
    found = rp.r_test("stats::t.test", "mpg ~ am", padded, var_equal=True, conf_level=0.9)
    columns = ["estimate", "estimate_1", "estimate_2", "conf_low", "conf_high"]
    assert_close(found[columns], plain("t.estimates"))
    assert (found.attrs["level"], found["n_dropped"][0]) == (0.9, 2)
    found = rp.r_test("stats::chisq.test", "~ gear + vs", cars, simulate_p_value=True, seed=7)
    assert_close(found["p_value"], plain("simulated"))


def test_an_argument_that_r_would_ignore_is_warned_of():
    with warning("no argument `var_equals`, and may ignore it"):
        rp.r_test("stats::t.test", "mpg ~ am", data("mtcars"), var_equals=True)


@pytest.mark.parametrize(
    ("call", "arguments", "complaint"),
    [
        ((rp.r_model, "lm", "mpg ~ wt"), {}, "with its package"),
        ((rp.r_model, "stats::lm(); f", "mpg ~ wt"), {}, "with its package"),
        ((rp.r_model, "stats::lmm", "mpg ~ wt"), {}, "no function 'lmm'"),
        ((rp.r_model, "stats::lm", "mpg ~ wt; 1"), {}, "one expression"),
        ((rp.r_model, "stats::lm", "mpg + wt"), {}, "not a formula"),
        ((rp.r_model, "stats::lm", "~ wt"), {}, "no outcome"),
        ((rp.r_model, "stats::lm", "mpg ~ wt"), {"weights": pd.Series([1])}, "part of `data`"),
        ((rp.r_model, "stats::t.test", "mpg ~ am"), {}, "use r_test"),
        ((rp.r_test, "stats::lm", "mpg ~ wt"), {}, "Use r_model"),
        ((rp.r_test, "stats::chisq.test", "~ am + vs + cyl"), {}, "at most 2"),
    ],
)
def test_bad_input_is_named(call, arguments, complaint):
    with pytest.raises(rp.InputError, match=complaint):
        call[0](*call[1:], data("mtcars"), **arguments)


def test_what_the_package_does_not_give_is_refused(mixed):
    with pytest.raises(rp.InputError, match="share no degrees of freedom"):
        rp.linear_hypothesis(mixed, "age = SexFemale")
    with pytest.raises(rp.InputError, match="`cluster` does not apply"):
        rp.model_table(mixed, cluster="Subject")
    with pytest.raises(rp.InputError, match="no repairs"):
        mixed.glance(repair=True)
    with pytest.raises(rp.InputError, match="r_code"):
        mixed.save("unwritten.json")


def test_the_programmer_s_code_cannot_reach_rparity_s_own_models():
    code = rp.r("{options(left.behind = TRUE); NULL}")
    fit = rp.r_model("stats::lm", "mpg ~ wt", data("mtcars"), weights=code)
    assert fit.evaluate_r("getOption('left.behind')")["estimate"][0]
    assert run(None, "getOption('left.behind')").value is None


@pytest.mark.parametrize("name", ["r_model", "r_test", "install", "uninstall", "r", "call_r"])
def test_no_request_command_or_saved_fit_can_name_it(name, cli, tmp_path):
    assert name not in catalog.functions()
    data("mtcars").to_csv(cars := tmp_path / "cars.csv", index=False)
    step = f"{{call: {name}, function: 'stats::lm', formula: mpg ~ wt}}"
    (request := tmp_path / "a.yaml").write_text(
        f"version: 1\ndata: {{path: cars.csv}}\nsteps: {{model: {step}}}\n"
    )
    finished = cli("run", request, "--out", tmp_path / "out")
    assert (finished.status, f"no call {name!r}" in finished.err) == (2, True)
    finished = cli("fit", name, "mpg ~ wt", cars)
    assert (finished.status, repr(name) in finished.err) == (2, True)
    saved = rp.lm("mpg ~ wt", data("mtcars")).save(tmp_path / "fit.json")
    saved.write_text(json.dumps(json.loads(saved.read_text()) | {"model": name}))
    with pytest.raises(rp.InputError, match=f"no model {name!r}"):
        rp.load(saved)
