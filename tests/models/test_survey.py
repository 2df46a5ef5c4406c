"""Surveys, against tests/oracle/wrapped.R and the traps' known values."""

import numpy as np
import pandas as pd
import pytest
from support import assert_close, cell, data, oracle, printed, quietly, warning

import rparity as rp

BOTH = ["estimate", "std_error"]
WITH_LIMITS = [*BOTH, "conf_low", "conf_high"]


def agrees(table, key):
    assert_close(table, oracle("wrapped")[key], 1e-8)


@pytest.fixture(scope="module")
def clusters():
    return rp.svydesign(data("survey::apiclus1"), ids="dnum", weights="pw", fpc="fpc")


@pytest.fixture(scope="module")
def districts():
    rows = data("survey::apiclus1").eval("top = api00 > 850")
    return rp.svydesign(rows, ids="dnum", weights="pw")


def test_two_stages():
    design = rp.svydesign(data("survey::apiclus2"), ids=["dnum", "snum"], fpc=["fpc1", "fpc2"])
    agrees(rp.svymean("enroll", design)[BOTH], "two stages")
    assert rp.svymean("enroll", design)["n_obs"].item() == 120
    agrees(rp.svymean("stype", design)[BOTH], "shares")
    agrees(rp.svytotal("api00", design, by="stype")[BOTH], "by")
    limits = rp.svymean("api00", design, df=design.glance()["df"].item())
    agrees(limits[["conf_low", "conf_high"]], "t limits")
    agrees(rp.svyglm("enroll ~ stype", design, family="poisson").coefficients()[BOTH], "counts")


def test_a_domain_keeps_the_design():
    design = rp.svydesign(data("survey::apistrat"), strata="stype", weights="pw")
    total = rp.svytotal("enroll", design.subset("awards == 'Yes'"))
    assert total["std_error"].item() == printed("143734")


def test_weights_are_weights(clusters):
    assert rp.svytotal("enroll", clusters)["estimate"].item() == printed("3404940")


def test_a_weighted_glm_points_to_svyglm(clusters):
    with warning(r"For a survey's weights use svyglm\(\)"):
        rp.glm("sch.wide ~ ell", data("survey::apiclus1"), family="quasibinomial", weights="pw")
    table = rp.svyglm("sch.wide ~ ell", clusters, family="binomial").coefficients()
    assert cell(table, "ell", "std_error") == printed("0.0132")
    assert cell(table, "ell", "p_value") == printed("0.15")


def test_few_clusters_leave_no_p_values_unless_df_is_given(districts):
    with warning("too few clusters.*df=14"):
        fit = rp.svyglm("api00 ~ poly(ell, 3) * stype + meals * mobility + emer", districts)
    assert fit.coefficients()["p_value"].isna().all()
    agrees(fit.coefficients(df=14)["p_value"], "crowded")


def test_two_groupings(districts):
    table = rp.svymean("api00", districts, by=["stype", "awards"])
    agrees(table[BOTH], "two groupings")
    assert table["by"].tolist() == oracle("wrapped")["crossed labels"]


def test_a_mean_in_one_cluster_has_no_standard_error(districts):
    expected = oracle("wrapped")["counties"].reshape(2, -1).T.copy()
    is_single = oracle("wrapped")["districts of counties"] == 1
    with warning("two sampling units.*'api00 where cname = Alameda'"):
        raw = rp.svymean("api00", districts, by="cname", repair=False)
    assert_close(raw[BOTH], expected, atol=1e-10)
    with warning("two sampling units.*'api00 where cname = Alameda'"):
        table = rp.svymean("api00", districts, by="cname")
    expected[is_single, 1] = np.nan
    assert_close(table[BOTH], expected)
    assert table["conf_low"].isna().tolist() == is_single.tolist()
    agrees(rp.svytotal("api00", districts, by="cname")[BOTH], "county totals")


def test_a_coefficient_from_one_cluster_has_no_standard_error(districts):
    is_single = oracle("wrapped")["districts of counties"] == 1
    with warning("no standard error for 'cnameAlameda'"):
        table = rp.svyglm("api00 ~ 0 + cname", districts).coefficients()
    assert table["p_value"].isna().tolist() == is_single.tolist()
    assert_close(table["std_error"][~is_single], oracle("wrapped")["counties"][11:][~is_single])
    with warning("no standard error for '.Intercept.', 'ell'"):
        fit = rp.svyglm("api00 ~ ell", districts.subset("dnum == 637"))
    assert fit.predict()["std_error"].isna().all()
    with pytest.raises(rp.DataError, match="no standard errors"):
        rp.avg_slopes(fit)


def test_a_stratum_that_was_taken_whole_keeps_its_variance_of_zero():
    rows = data("survey::apistrat")
    rows.loc[rows["stype"] == "E", "fpc"] = 100
    design = rp.svydesign(rows, strata="stype", fpc="fpc")
    assert_close(
        rp.svyglm("api00 ~ stype", design).coefficients()[BOTH],
        oracle("wrapped")["census"],
        atol=1e-10,
    )
    first = rows.loc[rows["stype"] == "E", "snum"].iloc[0]
    assert rp.svymean("api00", design.subset(f"snum == {first}"))["std_error"].item() == 0


def test_an_exact_fit_has_no_tests(districts):
    with warning("fits its rows exactly"):
        fit = rp.svyglm("api00 ~ api99 + growth", districts)
    assert_close(fit.coefficients()["estimate"], [0, 1, 1], atol=1e-9)
    assert fit.coefficients()[["std_error", "p_value"]].isna().all(axis=None)
    assert np.isnan(fit.glance()["p_value"].item())
    with pytest.raises(rp.DataError, match="no standard errors"):
        rp.drop1(fit)
    with quietly():
        assert fit.coefficients(repair=False)["std_error"].lt(1e-9).all()


@pytest.mark.parametrize("method", ["logit", "likelihood", "beta", "xlogit", "wilson"])
def test_intervals_for_a_proportion(districts, method):
    assert_close(
        rp.svyciprop("top", districts, method=method, level=0.9)[WITH_LIMITS],
        oracle("wrapped")[method],
        1e-8,
    )


def test_proportions_of_labels_in_domains(districts):
    table = rp.svyciprop("awards", districts, by="stype").set_index(["by", "level"])
    agrees(table.loc[("stype = H", "Yes"), WITH_LIMITS], "domain proportion")
    agrees(rp.svyciprop("awards", districts, df=np.inf).loc[1, WITH_LIMITS], "normal proportion")
    with warning("proportion of 0 or 1.*'top where stype = H'"):
        table = rp.svyciprop("top", districts, by="stype").set_index("by")
    assert table.loc["stype = H", "estimate"] == 0
    assert np.isnan(table.loc["stype = H", "conf_high"])
    with pytest.raises(rp.DataError, match="'api00' has values other than 0 and 1"):
        rp.svyciprop("api00", districts)
    with pytest.raises(rp.InputError, match="`df` does not apply"):
        rp.svyciprop("top", districts, method="beta", df=3)


def test_a_share_with_a_negative_limit_points_to_svyciprop(districts):
    with warning("'top' reaches below 0.*svyciprop"):
        assert rp.svymean("top", districts, level=0.99)["conf_low"].item() < 0


def test_a_total_says_what_it_leaves_out():
    rows = data("survey::apiclus2")
    design = rp.svydesign(rows, ids=["dnum", "snum"], fpc=["fpc1", "fpc2"])
    share = oracle("wrapped")["share with gaps"].item()
    with warning(f"'enroll' is missing in 6 of 126 rows, which stand for {share:.2g}%"):
        agrees(rp.svytotal("enroll", design)[BOTH], "total with gaps")
    with warning("'acs.k3' is missing in.*no group's total"):
        rp.svytotal("api00", design, by="acs.k3")
    with quietly(), pytest.raises(rp.InputError, match="neither `weights` nor `fpc`"):
        rp.svytotal("api00", rp.svydesign(rows, ids="dnum"))


def test_a_domain_with_one_label_has_a_share_of_one(districts):
    table = rp.svymean("stype", districts.subset("stype == 'E'"))
    assert table["level"].tolist() == ["E"]
    assert_close(table["estimate"], [1])


@pytest.mark.parametrize(
    ("column", "by", "cause"),
    [
        ("id", (), "'id' has 2500 labels, and the limit is 500"),
        ("w", "id", "2500 groups, and the limit is 1,000"),
        ("w", ["a", "b"], "2500 groups, and the limit is 1,000"),
        ("a", "b", "limit of 20,000 estimates"),
    ],
)
def test_too_many_estimates_are_refused(column, by, cause):
    at = np.arange(2500)
    rows = pd.DataFrame({"id": at.astype(str), "a": (at % 499).astype(str), "b": at % 50, "w": 2})
    with pytest.raises(rp.DataError, match=cause):
        rp.svymean(column, rp.svydesign(rows, weights="w"), by=by)


@pytest.mark.parametrize("choice", ["adjust", "average", "remove", "certainty"])
def test_a_stratum_of_one_unit(choice):
    rows = data("survey::apistrat")
    with pytest.raises(rp.DataError, match=f"'Amador'.*only one sampling unit.*{choice}"):
        rp.svydesign(rows, strata="cname", weights="pw")
    design = rp.svydesign(rows, strata="cname", weights="pw", lonely_psu=choice)
    fit = rp.svyglm("api00 ~ ell", design).coefficients()
    agrees([*rp.svymean("api00", design)["std_error"], *fit["estimate"], *fit["std_error"]], choice)


def test_an_empty_cell_has_no_prediction_and_no_tests_of_terms(districts):
    domain = districts.subset("stype != 'H' | awards == 'No'")
    with warning("Not estimable"):
        fit = rp.svyglm("api00 ~ stype * awards + ell", domain)
    cells = pd.DataFrame({"stype": "H", "awards": ["No", "Yes"], "ell": 10})
    with warning("empty cell"):
        assert fit.predict(cells)["estimate"].isna().tolist() == [False, True]
    for test in (rp.anova, rp.drop1, lambda fit: rp.anova(fit.update(". ~ . - ell"), fit)):
        with quietly(), pytest.raises(rp.DataError, match="Not estimable: 'stypeH:awardsYes'"):
            test(fit)


def test_errors_beside_an_aliased_term_are_those_of_the_fit_without_it(districts):
    with warning("Not estimable"):
        fit = rp.svyglm("ell ~ api00 + api99 + growth", districts)
    agrees(fit.predict()["std_error"], "without the aliased")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"ids": "dnum", "strata": "stype", "weights": "pw"}, "nest=True"),
        ({"weights": "avg.ed"}, "'avg.ed' is missing in row"),
        ({"weights": "stype"}, "must be numbers"),
        ({"ids": "district", "weights": "pw"}, "no column 'district'"),
        ({"weights": "pw", "fpc": "ell"}, "design cannot be used"),
    ],
)
def test_a_design_that_cannot_be_is_refused(options, cause):
    with pytest.raises(rp.DataError, match=cause), quietly():
        rp.svydesign(data("survey::apiclus1"), **options)


def test_no_cluster_is_named_in_the_script():
    rows = data("survey::apiclus1")
    rows["dnum"] = "MARK" + rows["dnum"].astype(str)
    fit = rp.svyglm("api00 ~ ell", rp.svydesign(rows, ids="dnum", weights="pw"))
    assert "MARK" not in fit.r_code()
    assert np.isfinite(fit.glance()["p_value"].item())


def test_the_printed_design_has_the_labels_of_its_columns():
    rows = data("survey::apiclus1")
    rows.attrs["labels"] = {"dnum": "District", "pw": "Weight", "fpc": "All districts"}
    design = rp.svydesign(rows, ids="dnum", weights="pw", fpc="fpc")
    said = "clustered by District; weighted by Weight; finite population correction from All"
    assert said in str(design)
    assert said in str(rp.svyglm("api00 ~ ell", design))
