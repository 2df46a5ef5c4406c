"""Meta-analysis: its traps, its labels, its refusals and its figures."""

import pickle

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from support import assert_close, data, oracle, printed, quietly, repairing, warning
from support.pages import Page

import rparity as rp

COUNTS = {"ai": "tpos", "bi": "tneg", "ci": "cpos", "di": "cneg"}
ROW = ["estimate", "std_error", "p_value", "conf_low", "conf_high"]
NESTED, BOTH = "yi ~ 1 + (1 | district / school)", "yi ~ 0 + outcome + (outcome | trial)"
KNOWN = {"PD": "v1i", "AL": "v2i"}
INPUTS = {
    "RR OR PETO RD": {"ai": "a", "n1i": "n", "ci": "c", "n2i": "m"},
    "IRR IRD": {"x1i": "a", "t1i": "n", "x2i": "c", "t2i": "m"},
    "MD SMD SMDH ROM": {"m1i": "u", "sd1i": "s", "n1i": "n", "m2i": "w", "sd2i": "u", "n2i": "m"},
    "COR ZCOR": {"ri": "r", "ni": "n"},
    "PR PLO PLN": {"xi": "a", "ni": "n"},
    "IR IRLN": {"xi": "a", "ti": "n"},
    "MN": {"mi": "u", "sdi": "s", "ni": "n"},
}
TWO = pd.DataFrame({
    "a": [3, 0, 12], "b": [40, 25, 60], "c": [7, 4, 9], "d": [38, 22, 70], "n": [43, 25, 72],
    "m": [45, 26, 79], "u": [5.1, 6.2, 4.4], "w": [4.2, 6.5, 3], "s": [1.1, 2, 0.7],
    "r": [0.3, -0.1, 0.6],
})  # fmt: skip


def agrees(actual, key, rtol=1e-7):
    assert_close(actual, oracle("meta")[key], rtol)


def bcg(measure="RR"):
    return rp.escalc(measure, data("metadat::dat.bcg"), **COUNTS)


def pooled(rows, formula="yi ~ 1", **options):
    return rp.rma(formula, rows, variance="vi", **options)


def times(rows, factor):
    return rows.assign(yi=rows["yi"] * factor, vi=rows["vi"] * factor**2)


def schools():
    return data("metadat::dat.konstantopoulos2011")


def words(text):
    return text.replace("\N{NO-BREAK SPACE}", " ")


@pytest.fixture(autouse=True)
def closed_figures():
    yield
    plt.close("all")


@pytest.mark.parametrize("measures", INPUTS)
def test_every_measure_is_rs(measures):
    for measure in measures.split():
        with quietly():
            found = rp.escalc(measure, TWO, **INPUTS[measures])
        agrees(found[["yi", "vi"]], measure)
        pd.testing.assert_frame_equal(found[TWO.columns], TWO)
    assert "labels" not in TWO.attrs


def test_what_is_added_can_be_chosen():
    found = rp.escalc("OR", TWO, ai="a", bi="b", ci="c", di="d", add=0.25, to="all", append=False)
    agrees(found, "added to all")


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_the_variance_and_its_limits_follow_the_unit(factor):
    with quietly():
        spread = pooled(times(bcg(), factor)).heterogeneity().iloc[0]
        mandel = pooled(times(bcg(), factor), method="PM")
    agrees(spread[["estimate", "conf_low", "conf_high"]] / factor**2, "limits", 1e-4)
    found = [mandel.glance()["tau_squared"][0] / factor**2, mandel.coefficients()["p_value"][0]]
    agrees(found, "PM", 1e-5)


def test_real_rates_are_small_enough_to_need_the_repair():
    columns = {name: name for name in ("x1i", "t1i", "x2i", "t2i")}
    with quietly():
        rates = rp.escalc("IRD", data("metadat::dat.nielweise2008"), **columns)
        agrees(pooled(rates, repair=False).coefficients()["p_value"], "raw rates")
    with repairing("absolute tolerances"):
        agrees(pooled(rates).coefficients()["p_value"], "rates", 1e-6)


def test_a_limit_where_the_search_stopped_is_said_to_be_one():
    fit = pooled(times(bcg().iloc[:3], 10), test="t", repair=False)
    with warning("where the search for it stopped"):
        assert fit.heterogeneity()["conf_high"][0] == 100


def test_variances_and_standard_errors_are_not_taken_for_each_other():
    rows = bcg().assign(se=lambda rows: rows["vi"] ** 0.5)
    assert rp.rma("yi ~ 1", rows, std_error="se").glance()["i_squared"][0] == printed("92.22")
    with warning("looks like a standard error"):
        rp.rma("yi ~ 1", rows, variance="se")
    with warning("looks like a variance"):
        rp.rma("yi ~ 1", rows, std_error="vi")
    with pytest.raises(TypeError):
        rp.rma("yi ~ 1", rows, "se")
    with pytest.raises(rp.DataError, match="above zero"):
        pooled(rows.assign(vi=-rows["vi"]))


def test_totals_are_not_taken_for_those_without_the_event():
    rows = data("metadat::dat.egger2001").head(15)
    with warning("looks like a group's size"):
        rp.escalc("OR", rows, ai="ai", bi="n1i", ci="ci", di="n2i")
    with pytest.raises(TypeError):
        rp.escalc("OR", rows, "ai", "n1i", "ci", "n2i")
    effects = rp.escalc("OR", rows, ai="ai", n1i="n1i", ci="ci", n2i="n2i")
    assert pooled(effects).coefficients()["estimate"][0] == printed("-0.875")


def test_few_studies_point_to_knapp_and_hartung_and_it_to_its_truncation():
    with warning('only 4 studies.*test="knha"'):
        pooled(bcg().iloc[4:8])
    agrees(pooled(bcg().iloc[4:8], test="knha").coefficients()["p_value"], "four trials")
    columns = {name: name for name in ("ai", "n1i", "ci", "n2i")}
    lidocaine = rp.escalc("RD", data("metadat::dat.hine1989"), **columns)
    with warning('narrower.*test="adhoc"'):
        pooled(lidocaine, test="knha")
    agrees(pooled(lidocaine, test="adhoc").coefficients()["p_value"], "adhoc")
    agrees(pooled(bcg()).pooled(prediction="riley")["pred_high"], "riley")


def test_eggers_test_is_the_classical_one_whatever_the_model():
    fit = pooled(bcg())
    agrees([fit.egger_test(model=model)["p_value"][0] for model in ("lm", "rma")], "egger")
    assert pooled(bcg(), method="EE").egger_test()["p_value"][0] == printed("0.1887")


def test_a_multilevel_model():
    fit = pooled(schools(), NESTED, test="t")
    agrees(fit.coefficients()[ROW], "nested")
    agrees(fit.heterogeneity()[["estimate", "conf_low", "conf_high"]], "nested limits")
    agrees(fit.leave_one_out()[ROW].iloc[1], "without a district")
    agrees(fit.augment()["percent_weight"], "nested weights")
    agrees(fit.glance()["i_squared"], "nested I2")
    assert "district:school" in fit.summary()
    with pytest.raises(rp.InputError, match="independent effect sizes"):
        fit.egger_test()


@pytest.mark.parametrize(
    ("terms", "caution"),
    [
        ("(1 | district) + (1 | school)", "taken as crossed"),
        ("(1 | district)", "true effects are taken as equal"),
        ("(1 | district / school)", 'only 11 groups.*test="t"'),
    ],
)
def test_doubtful_random_terms_warn(terms, caution):
    with warning(caution):
        pooled(schools(), f"yi ~ {terms}")


def test_known_covariances_follow_the_outcomes_and_not_the_rows():
    rows = data("metadat::dat.berkey1998")
    with quietly():
        fit = pooled(rows.sample(frac=1, random_state=1), BOTH, covariance=KNOWN)
        less = pooled(rows.assign(yi=rows["yi"].mask(np.arange(10) == 2)), BOTH, covariance=KNOWN)
    agrees(fit.pooled()[["estimate", "std_error", "pred_low"]], "bivariate", 1e-5)
    agrees(less.coefficients()[ROW], "one outcome missing", 1e-5)
    with pytest.raises(rp.DataError, match="two different covariances"):
        pooled(rows, BOTH, covariance={"PD": "v2i", "AL": "v1i"})
    with pytest.raises(rp.DataError, match="Give each outcome a column"):
        pooled(rows, BOTH, covariance={"PD": "v1i"})


def test_rare_events_point_to_mantel_and_haenszel():
    arms = data("metadat::dat.tian2009").groupby(["study", "group"], observed=True)
    trials = arms[["infarcts", "n"]].sum().unstack().set_axis(["c", "a", "m", "n"], axis=1)
    counts = {"ai": "a", "n1i": "n", "ci": "c", "n2i": "m"}
    with warning('1/2 was added.*method="MH"'):
        effects = rp.escalc("OR", trials, **counts)
    fit = pooled(effects, method="MH", counts=counts)
    ratio, glance = fit.coefficients(exponentiate=True).iloc[0], fit.glance().iloc[0]
    agrees([ratio["estimate"], ratio["p_value"], glance["q"], glance["q_p_value"]], "rare")
    assert words(rp.apa(fit)).startswith("A Mantel-Haenszel meta-analysis")
    assert "OR = 1.43" in words(rp.apa(fit))
    assert "fit <- metafor::rma.mh(ai = " in fit.r_code()
    with pytest.raises(rp.DataError, match="not those of `counts`"):
        pooled(effects, method="MH", counts={"ai": "c", "n1i": "m", "ci": "a", "n2i": "n"})
    with warning("first in row number .*no effect size"):
        bare = rp.escalc("OR", trials, **counts, add=0)
    unadjusted = pooled(bare, method="MH", counts=counts)
    pd.testing.assert_frame_equal(unadjusted.coefficients(), fit.coefficients())
    assert unadjusted.provenance.rows_used == len(trials)
    assert "not estimable" in str(rp.plot_forest(unadjusted).figure.findobj(plt.Text))
    peto = pooled(rp.escalc("PETO", trials, **counts, add=0, drop00=True), method="EE")
    agrees(peto.coefficients()[["estimate", "std_error"]], "Peto")


def test_a_missing_size_is_no_count_of_zero():
    found = rp.escalc("ZCOR", TWO.assign(n=[30, np.nan, 50]), ri="r", ni="n")
    assert found["vi"].isna().tolist() == [False, True, False]


def test_moderators_are_matched_by_name_and_means_are_not_tested_against_zero_silently():
    new = pd.DataFrame({"year": [1970], "ablat": [40]})
    agrees(pooled(bcg(), "yi ~ ablat + year").predict(new)["estimate"], "by name")
    agrees(pooled(bcg(), "yi ~ alloc").glance()["p_value"], "equal means")
    with warning("these means are all 0"):
        pooled(bcg(), "yi ~ 0 + alloc").glance()


def test_subgroups_are_pooled_apart():
    table = pooled(bcg()).subgroups("alloc")
    agrees(table[["estimate", "std_error", "tau_squared", "i_squared"]], "subgroups")
    agrees(table[["between_q", "between_p_value"]].iloc[0], "between")


def test_the_measure_follows_the_data_into_every_copy_of_the_fit(tmp_path):
    fit = pooled(bcg().query("year > 1900"))
    saved, revived = rp.load(fit.save(tmp_path / "fit.json")), pickle.loads(pickle.dumps(fit))
    for each in (fit, saved, revived, fit.update(". ~ ablat").update(". ~ 1")):
        assert "For the pooled effect, RR = 0.49, 95% CI [0.34, 0.70]" in words(rp.apa(each))
    assert "not a ratio" not in str(rp.model_table(fit))
    many = rp.fit_many(rp.Model(rp.rma, "yi ~ 1", variance="vi", test="t"), bcg(), by="alloc")
    agrees(np.r_[many.coefficients()["estimate"], oracle("meta")["subgroups"][3:]], "subgroups")
    agrees(np.r_[many.apply("pooled")["estimate"], oracle("meta")["subgroups"][3:]], "subgroups")
    with pytest.raises(rp.InputError, match="labelled as the log risk ratio"):
        pooled(bcg(), measure="OR")


def test_the_measure_lapses_with_the_values(tmp_path):
    changed = bcg()
    changed[["yi", "vi"]] = rp.escalc("RD", changed, **COUNTS, append=False)
    for rows in (changed, times(bcg(), 3**0.5 / np.pi), pd.concat([bcg(), bcg("OR")])):
        with quietly():
            fit = pooled(rows)
            for each in (fit, rp.load(fit.save(tmp_path / "fit.json", force=True))):
                assert "RR" not in rp.apa(each)
    assert "RR = " in words(rp.apa(pooled(bcg().sort_values("vi").iloc[1:])))


def test_ratios_are_not_taken_for_their_logarithms():
    rows = bcg().assign(rr=lambda rows: np.exp(rows["yi"]))
    with warning(r"write log\(rr\)"):
        pooled(rows, "rr ~ 1", measure="RR")
    assert "RR = 0.49" in words(rp.apa(pooled(rows, "log(rr) ~ 1", measure="RR")))


def test_the_sentences_on_a_table_name_its_scale():
    fit = pooled(bcg())
    assert "log risk ratio = \N{MINUS SIGN}0.71" in words(rp.apa(fit.pooled()))
    assert ", risk ratio = 0.49" in words(rp.apa(fit.leave_one_out(back_transform=True)))
    assert "ablat, coefficient = " in words(rp.apa(fit.update(". ~ ablat").leave_one_out()))


def test_nothing_else_is_called_a_ratio():
    with quietly():
        differences = pooled(bcg("RD"))
        for fit in (differences, pooled(bcg(), "yi ~ ablat"), pooled(bcg(), "exp(yi) ~ 1")):
            assert "RR" not in rp.apa(fit)
            assert "Pooled risk ratio" not in str(rp.model_table(fit))
    with pytest.raises(rp.InputError, match="back_transform"):
        rp.emmeans(pooled(bcg(), "yi ~ alloc"), "alloc", scale="response")
    with warning("not ratios"):
        differences.coefficients(exponentiate=True)
    assert rp.plot_forest(differences).get_xscale() == "linear"


def test_a_correlation_is_back_transformed():
    fit = pooled(rp.escalc("ZCOR", data("metadat::dat.molloy2014"), ri="ri", ni="ni"))
    assert_close(fit.pooled(back_transform=True)["estimate"], np.tanh(fit.pooled()["estimate"]))
    assert "back-transformed correlation = 0.15" in words(rp.apa(fit))
    assert rp.plot_forest(fit).get_xlabel() == "Correlation"


def test_an_f_test_is_named_as_one():
    text = words(rp.apa(pooled(bcg(), "yi ~ alloc + ablat", test="knha")))
    assert "F(3, 9) = 3.45" in text
    assert "t(9) = \N{MINUS SIGN}2.87" in text


def test_the_figures_show_the_studies_as_ratios():
    rows = bcg()
    fit = pooled(rows)
    ax = rp.plot_forest(fit, study=["author", "year"], by="alloc")
    names = [label.get_text() for label in ax.get_yticklabels()]
    assert (ax.get_xscale(), ax.get_xlabel()) == ("log", "Risk ratio")
    assert names[:2] == ["alloc: alternate", "Frimodt-Moller et al 1973"]
    order = rows.sort_values("alloc", kind="stable")
    assert_close(ax.collections[-1].get_offsets()[:, 0], np.exp(order["yi"]))
    assert {"0.49 [0.34, 0.70]", "[0.15, 1.55]", "5.1%"} <= {t.get_text() for t in ax.texts}
    ax = rp.plot_funnel(fit, contours=True, trim_and_fill=True)
    assert_close(ax.collections[0].get_offsets(), np.c_[rows["yi"], rows["vi"] ** 0.5])
    assert_close([float(t.get_text()) for t in ax.get_xticklabels()], np.exp(ax.get_xticks()))
    ax = rp.plot_bubble(fit.update(". ~ ablat"))
    assert_close(ax.collections[0].get_offsets(), rows[["ablat", "yi"]])
    assert_close([float(t.get_text()) for t in ax.get_yticklabels()], np.exp(ax.get_yticks()))


def test_the_report_judges_the_fit():
    page = Page(rp.report(pooled(bcg(), method="EE")).html)
    assert page.gaps() == []
    for said in ("a common effect is too precise", "Egger's", "Influential: rows", "Forest plot"):
        assert said in page.text


def test_the_command_line(cli):
    arguments = ("rma", "yi ~ 1", "metadat::dat.hackshaw1998", "--variance", "vi")
    finished = cli("fit", *arguments, "--measure", "OR", "--exponentiate")
    assert (finished.status, "Pooled odds ratios" in finished.out) == (0, True)
    arguments = ("rma", BOTH, "metadat::dat.berkey1998", "--variance", "vi", "--test", "t")
    assert "0.3534" in cli("fit", *arguments, "--covariance", "{PD: v1i, AL: v2i}").out


@pytest.mark.parametrize(
    ("formula", "options", "cause"),
    [
        ("yi ~ 1", {"std_error": "vi"}, "`variance` or of `std_error`"),
        ("yi ~ 1 + (year | alloc)", {}, "not for a slope"),
        ("yi ~ 1 + (1 | alloc)", {"method": "DL"}, '"REML" or "ML"'),
        ("yi ~ 1 + (1 | alloc)", {"test": "knha"}, '"z" or "t"'),
        ("yi ~ 1 + (1 | alloc)", {"struct": "CS"}, "need a random term"),
        ("yi ~ 1 + (1 | alloc)", {"correlation": -0.9}, "not positive definite"),
        ("yi ~ year:(1 | alloc)", {}, "only be added"),
        ("yi ~ 1", {"correlation": 0.5}, "only with a random term"),
        ("yi ~ 1", {"method": "EE", "test": "knha"}, "for random effects"),
        ("yi ~ 1", {"method": "MH"}, "go together"),
        ("yi ~ year", {"method": "MH", "counts": COUNTS}, "no moderator"),
        ("yi ~ 1", {"subset": "trial == 1"}, "two studies"),
        ("yi ~ year + I(2 * year)", {}, "Not estimable"),
        ("yi ~ offset(year)", {}, "no offset"),
    ],
)
def test_what_cannot_be_fitted_is_refused(formula, options, cause):
    with pytest.raises(rp.InputError, match=cause):
        pooled(bcg(), formula, **options)


@pytest.mark.parametrize(
    ("measure", "columns", "cause"),
    [
        ("RR", {"ai": "a", "bi": "b", "ci": "c"}, "takes the columns"),
        ("RR", {"ai": "n", "n1i": "a", "ci": "c", "n2i": "m"}, "larger than"),
        ("COR", {"ri": "u", "ni": "n"}, "correlations.*row number 1"),
        ("COR", {"ri": "r", "ni": "n", "add": 1}, "are for counts"),
    ],
)
def test_impossible_effect_sizes_are_refused(measure, columns, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.escalc(measure, TWO, **columns)
