"""A survey's tables, tests, Cox models and replicate weights, against tests/oracle/surveys.R."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, quietly, warning

import rparity as rp

BOTH = ["estimate", "std_error"]
TEST = ["statistic", "df", "df_denominator", "p_value"]
RATIO = ["statistic", "df", "p_value", "df_residual"]
QUANTILE = ["estimate", "conf_low", "conf_high", "std_error"]


def agrees(values, key, rtol=1e-7):
    assert_close(values, oracle("surveys")[key], rtol)


def districts():
    return rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw")


def stratified():
    return rp.svydesign(data("survey::apistrat"), strata="stype", weights="pw")


def people():
    roles = {"ids": "SDMVPSU", "strata": "SDMVSTRA", "weights": "WTMEC2YR"}
    return rp.svydesign(data("survey::nhanes"), **roles, nest=True)


def lung():
    return data("survival::lung").dropna(subset="inst").eval("w = age / 10")


def with_replicates(rows, name):
    weights = oracle("surveys")[f"{name} weights"].reshape(-1, len(rows))
    return rows.assign(**{f"r{at}": values for at, values in enumerate(weights)}), len(weights)


def jackknife(rows, name, weights):
    rows, n = with_replicates(rows, name)
    return rp.svrepdesign(rows, weights=weights, repweights=r"^r\d", type="JK1", scale=1 - 1 / n)


def test_tables_of_percentages():
    found = rp.svytable("awards", stratified(), by="stype")
    agrees(found["n_population"], "counts")
    agrees(found["estimate"], "by column")
    agrees(found["n"], "rows")
    assert found.loc[3, ["level", "by"]].tolist() == ["Yes", "stype = H"]
    agrees(rp.svytable(["awards", "stype"], stratified())["estimate"], "of all")


@pytest.mark.parametrize("statistic", ["F", "Wald", "adjWald"])
def test_association(statistic):
    agrees(rp.svychisq("sch.wide", "stype", districts(), statistic=statistic)[TEST], statistic)


def test_association_in_a_domain_with_missing_values():
    agrees(rp.svychisq("HI_CHOL", "race", people().subset("RIAGENDR == 2"))[TEST], "with gaps")
    with pytest.raises(rp.DataError, match="two levels"):
        rp.svychisq("sch.wide", "stype", districts().subset("stype == 'E'"))
    with pytest.raises(rp.InputError, match="twice"):
        rp.svychisq("stype", "stype", districts())


@pytest.mark.parametrize("kind", ["mean", "beta", "xlogit"])
def test_quantiles(kind):
    options = {"by": "awards", "interval_type": kind, "level": 0.9}
    found = rp.svyquantile("enroll", stratified(), [0.3, 0.5], **options)
    agrees(found.query("by == 'awards = Yes'")[QUANTILE], kind)


def test_quantiles_that_cannot_be_had():
    with pytest.raises(rp.DataError, match="no quantiles"):
        rp.svyquantile("stype", districts())
    with warning("two sampling units"):
        found = rp.svyquantile("api00", districts().subset("dnum == 716"), 0.5)
    assert found[QUANTILE].isna().to_numpy().tolist() == [[False, True, True, True]]


def test_working_likelihood_ratios():
    formula = "HI_CHOL ~ agecat + factor(race) * RIAGENDR"
    fit = rp.svyglm(formula, people(), family="quasibinomial")
    agrees(rp.drop1(fit, test="LR")[RATIO], "dropped", 1e-5)
    agrees(rp.anova(fit, test="LR")[RATIO][1:3], "main effects", 1e-5)
    agrees(rp.anova(fit, test="LR", type=1)[RATIO][:3], "sequential", 1e-5)
    smaller = fit.update(". ~ agecat")
    agrees(rp.anova(smaller, fit, test="LR")[RATIO][1:], "nested", 1e-5)
    assert rp.anova(smaller, fit, test="Wald")["df"].iloc[1] == 7
    assert "Rao-Scott, working LR(3)" in rp.apa(rp.drop1(fit, test="LR"))


def test_working_likelihood_ratios_with_an_offset_and_of_type_3():
    fit = rp.svyglm("api.stu ~ stype + ell + offset(log(enroll))", districts(), family="poisson")
    agrees(rp.drop1(fit, test="LR")[RATIO], "offset", 1e-5)
    fit = rp.svyglm("api00 ~ awards * yr.rnd", stratified(), contrasts="sum")
    agrees(rp.anova(fit, test="LR", type=3)[RATIO], "type 3")


def test_a_cox_model_tests_its_terms_on_its_own_rows(tmp_path):
    design = rp.svydesign(lung(), ids="inst", weights="w")
    fit = rp.svycoxph("Surv(time, status) ~ age + wt.loss + strata(sex)", design, event=2)
    agrees(fit.coefficients()[BOTH], "cox")
    agrees(rp.drop1(fit, test="LR")[RATIO], "cox ratios", 1e-6)
    agrees(rp.load(fit.save(tmp_path / "fit.json")).coefficients()[BOTH], "cox")
    assert "stratified by sex" in rp.apa(fit)
    with warning("not design-based"):
        rp.cox_zph(fit)
    with pytest.raises(rp.DataError, match="Not estimable"):
        fit.update(". ~ . + I(2 * age)")
    with pytest.raises(rp.DataError, match="too few sampling units"), quietly():
        rp.svycoxph("Surv(time) ~ age + sex + wt.loss", design.subset("inst < 3"))


@pytest.mark.parametrize("times", ["time", "entry, time"])
def test_the_weighted_schoenfeld_residuals_average_to_the_coefficient(times):
    rows = lung().assign(time=lambda d: d["time"] // 30 + 1, entry=lambda d: d["time"] // 3)
    design = rp.svydesign(rows.eval("w = (age - 35) ** 2"), weights="w")
    fit = rp.svycoxph(f"Surv({times}, status == 2) ~ age + strata(sex)", design, ties="breslow")
    with quietly():
        residuals = rp.plot_schoenfeld(fit).collections
    (points,) = (each.get_offsets() for each in residuals if len(each.get_offsets()) > 1)
    # cox.zph sorts by stratum and time, and tied start-stop rows from the last to the first.
    events = rows.query("status == 2")[:: -1 if "entry" in times else 1]
    weights = (events.sort_values(["sex", "time"], kind="stable")["age"] - 35) ** 2
    mean = np.average(points[:, 1], weights=weights)
    assert_close([mean], fit.coefficients()["estimate"], 1e-5)


def test_a_cox_model_of_a_domain_predicts_new_rows_as_its_own():
    design = rp.svydesign(lung(), ids="inst", weights="w").subset("age > 60")
    fit = rp.svycoxph("Surv(time) ~ I(age - mean(age)) * sex + scale(ph.ecog)", design)
    own = fit.predict()["estimate"].dropna()[:5]
    with quietly():
        assert_close(fit.predict(lung().loc[own.index])["estimate"], own)


def test_replicate_weights(tmp_path):
    design = jackknife(data("survey::apiclus1"), "schools", "pw")
    domain = design.subset("meals > 20")
    agrees(rp.svymean("api00", domain)[BOTH], "replicated mean")
    agrees(rp.svytotal("enroll", design)[BOTH], "replicated total")
    agrees(rp.svyciprop("awards", design)[["conf_low", "conf_high"]][1:], "replicated share")
    agrees(rp.svyquantile("api00", design, 0.5)[QUANTILE], "replicated median")
    agrees(rp.svychisq("sch.wide", "stype", design)[TEST], "replicated test")
    fit = rp.svyglm("api00 ~ ell + acs.k3", domain)
    for each in (fit, fit.update(". ~ ."), rp.load(fit.save(tmp_path / "fit.json"))):
        agrees(each.coefficients()[[*BOTH, "p_value"]], "replicated fit")
    assert "from 15 replicate weights (JK1)" in rp.apa(fit)
    ratios = rp.drop1(rp.svyglm("api00 ~ ell + stype", domain), test="LR")
    agrees(ratios[RATIO], "replicated ratios")
    assert rp.table_one(domain, "api00", "awards", tests=True).numbers()["p_value"].notna().all()
    with pytest.raises(rp.DataError, match="Not estimable"):
        rp.svyglm("api00 ~ ell + I(2 * ell)", design)
    rows = data("survey::apiclus1").rename(columns={"ell": "g"})
    with pytest.raises(rp.DataError, match="Rename it"):
        rp.svyglm("api00 ~ g", jackknife(rows, "schools", "pw"))
    with warning("two sampling units"):
        assert rp.svymean("api00", design.subset("dnum == 716"))["std_error"].isna().all()


def test_a_cox_model_with_replicate_weights_and_missing_values():
    design = jackknife(lung(), "lung", "w")
    with warning("Repaired: after an incomplete row"):
        fit = rp.svycoxph("Surv(time, status) ~ age + wt.loss", design, event=2)
    agrees(fit.coefficients()[BOTH], "replicated cox")
    with pytest.raises(rp.InputError, match="only Wald"):
        rp.drop1(fit, test="LR")


@pytest.mark.parametrize(
    "options",
    [
        {"type": "Fay", "rho": 0.3},
        {"type": "ACS"},
        {"type": "bootstrap"},
        {"type": "other", "scale": 0.5, "rscales": np.arange(1, 16) / 15, "mse": True},
    ],
    ids=lambda options: options["type"],
)
def test_kinds_of_replicates(options):
    rows, n = with_replicates(data("survey::apiclus1"), "schools")
    names = [f"r{at}" for at in range(n)]
    rows[names] = rows[names].div(rows["pw"], axis=0)
    design = rp.svrepdesign(rows, weights="pw", repweights=names, combined_weights=False, **options)
    agrees(rp.svymean("api00", design)["std_error"], options["type"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"repweights": "w"}, "not the sampling weights"),
        ({"repweights": "("}, "regular expression"),
        ({"rho": 0.5}, "`rho`"),
        ({"type": "Fay"}, "`rho`"),
        ({"scale": 2}, "its own `scale`"),
        ({"type": "JKn"}, "rscales"),
    ],
)
def test_replicates_that_are_wrongly_described(options, message):
    rows = pd.DataFrame({"w": [1, 1, 1], "w1": [2, 0, 1], "w2": [0, 2, 1]})
    with pytest.raises(rp.InputError, match=message):
        rp.svrepdesign(rows, **{"weights": "w", "repweights": r"w\d", "type": "BRR"} | options)


def test_table_one_of_a_domain():
    variables = ["acs.k3", "stype", "enroll"]
    domain = stratified().subset("meals > 10")
    table = rp.table_one(domain, variables, "awards", skewed="enroll", tests=True)
    found = table.numbers().dropna(subset="group")
    summaries = ["mean", "sd", "lower_quartile", "median", "upper_quartile"]
    agrees(found[summaries][:1], "No")
    agrees(found[summaries][1:2], "Yes")
    agrees(found["share"].dropna(), "shares")
    agrees(found.drop_duplicates("variable")["p_value"], "table tests")
    (no, no_sd, *_), (yes, yes_sd, *_) = oracle("surveys")["No"], oracle("surveys")["Yes"]
    assert_close(found["smd"].iloc[0], abs(no - yes) / np.sqrt((no_sd**2 + yes_sd**2) / 2))
    rows = data("survey::apistrat").query("meals > 10")
    assert_close(found["n"].dropna(), pd.crosstab(rows["stype"], rows["awards"]))
    assert "Counts are unweighted" in repr(table)
    assert "missing in" not in repr(table)
    ranked = rp.table_one(districts(), "enroll", "stype", skewed="enroll", tests=True)
    agrees(ranked.numbers()["p_value"][:1], "three groups")


def test_table_one_with_weights_is_that_of_their_design():
    rows = data("survey::apistrat")
    rows["pw"] = rows["pw"].where(rows["meals"] > 10, 0)
    given = (["api00", "stype"], "awards")
    table = rp.table_one(rows, *given, weights="pw", tests=True)
    design = rp.svydesign(rows.query("pw > 0"), weights="pw")
    pd.testing.assert_frame_equal(
        table.numbers(), rp.table_one(design, *given, tests=True).numbers()
    )
    with_zeros = rp.table_one(rp.svydesign(rows, weights="pw"), *given)
    pd.testing.assert_frame_equal(with_zeros.to_frame(), table.to_frame().drop(columns="p"))
    with pytest.raises(rp.InputError, match="its own weights"):
        rp.table_one(design, *given, weights="pw")
