"""Joint tests, the plot of means, and the models whose grids need help, against plain R."""

import pandas as pd
import pytest
from support import assert_close, data, oracle, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
GRID, TESTS = ["estimate", "std_error", "df"], ["df", "df_denominator", "p_value"]


def r(key):
    return oracle("more_marginal_means")[key]


def looms():
    return rp.emmeans(rp.lm("breaks ~ wool * tension", data("warpbreaks")), "tension", by="wool")


def test_joint_tests():
    found = looms().joint_tests()
    assert found["by"].tolist() == ["wool = A", "wool = B"]
    assert_close(found[TESTS], r("simple effects"))
    assert_close(found["statistic"], r("simple effects F"))
    assert "For tension where wool = A, F(2," in rp.apa(found)
    counts = rp.glm("breaks ~ wool * tension", data("warpbreaks"), family="poisson")
    found = rp.emmeans(counts, ["wool", "tension"], scale="response").joint_tests()
    assert_close(found["statistic"], r("joint chi-square"))
    assert "χ²(2)" in rp.apa(found)
    lines = rp.lm("Sepal.Length ~ Petal.Length * Species", data("iris"))
    assert_close(
        rp.emtrends(lines, "Petal.Length", "Species").joint_tests()[TESTS], r("equal slopes")
    )
    parallel = rp.lm("Sepal.Length ~ Petal.Length + Species", data("iris"))
    with warning("nothing to test"):
        assert rp.emtrends(parallel, "Petal.Length", "Species").joint_tests().empty
    with pytest.raises(rp.InputError, match="Name a factor in `specs`"):
        rp.emmeans(lines).joint_tests()


def test_the_plot_has_a_series_for_each_group():
    table, ax = looms().means(level=0.9), rp.plot_means(looms(), level=0.9)
    assert [text.get_text() for text in ax.get_legend().get_texts()] == ["wool = A", "wool = B"]
    assert [label.get_text() for label in ax.get_xticklabels()] == ["L", "M", "H"]
    assert_close([*ax.lines[0].get_ydata(), *ax.lines[1].get_ydata()], table["estimate"])
    assert_close(ax.collections[1].get_segments()[2][:, 1], table.loc[5, ["conf_low", "conf_high"]])


def test_additive_models():
    births = data("MASS::birthwt").astype({"race": "category"})
    births["the visits"] = pd.Categorical(births["ftv"])
    fit = rp.gam("bwt ~ race + s(lwt, by = race, k = 4) + s(`the visits`, bs = 're')", births)
    means = rp.emmeans(fit, "race", at={"lwt": 150}, weights="proportional")
    assert_close(means.means()[GRID], r("gam"), 1e-6)
    assert_close(rp.emtrends(fit, "lwt", "race").trends()[GRID], r("gam trends"), 1e-6)
    with pytest.raises(rp.InputError, match="not in this part of the model"):
        rp.emtrends(rp.gam("bwt ~ smoke + s(lwt, race, bs = 'fs', k = 3)", births), "lwt")
    large = rp.bam("low ~ race + s(lwt, k = 4)", births, family="binomial", discrete=True)
    assert_close(rp.emmeans(large, "race", scale="response").means()[GRID], r("bam"), 1e-6)


def test_the_domain_of_a_survey():
    design = rp.svydesign(data("survey::apiclus2"), ids="dnum", weights="pw").subset("meals > 10")
    fit = rp.svyglm("api00 ~ stype + awards + ell", design)
    assert_close(rp.emmeans(fit, "stype", weights="proportional").means()[GRID], r("survey"), 1e-8)


def test_repeated_measures():
    rows = data("carData::OBrienKaiserLong")
    rows["phase"] = pd.Categorical(rows["phase"], ["pre", "post", "fup"])
    anova = rp.repeated_anova(rows, "score", "id", ["hour", "phase"], ["treatment", "gender"])
    means = rp.emmeans(anova, "phase", by="treatment")
    assert means.means()["level"][:3].tolist() == ["pre", "post", "fup"]
    assert_close(means.means()[GRID], r("repeated"))
    assert_close(means.contrasts()[GRID], r("repeated pairs"))
    assert_close(means.joint_tests()[TESTS], r("repeated tests"))
    weighted = rp.emmeans(anova, "phase", weights="proportional")
    assert_close(weighted.means()[GRID], r("repeated weights"))
    first_hours = rp.emmeans(anova, at={"phase": "pre", "hour": [1, 2]})
    assert_close(first_hours.means()["estimate"], r("repeated at"))
    assert rp.emmeans(anova, "hour").contrasts()["contrast"][0] == "hour1 - hour2"
    assert "does not assume sphericity" in rp.apa(means)
    with pytest.raises(rp.InputError, match="only to a fit"):
        rp.emmeans(anova, "phase", vcov="HC3")


def patients():
    rows = data("survival::lung")[["time", "status", "age", "sex", "wt.loss", "meal.cal"]]
    return rows.assign(sex=pd.Categorical(rows["sex"].astype(int)))


def pooled(function, formula, pooling={}, **options):  # noqa: B006
    imputations = rp.mice(patients(), m=5, seed=1)
    return rp.pool(rp.Model(function, formula, **options), imputations, **pooling)


def test_pooled_means():
    fit = pooled(rp.lm, "time ~ sex * wt.loss + meal.cal")
    means = rp.emmeans(fit, "sex")
    assert_close(means.means()[GRID], r("pooled"), 1e-8)
    assert_close(means.contrasts()[GRID], r("pooled pairs"), 1e-8)
    assert_close(rp.emtrends(fit, "wt.loss", "sex").trends()[GRID], r("pooled trends"), 1e-7)
    assert "ooled over 5 imputations" in rp.apa(means)
    logit = pooled(rp.glm, "I(status == 2) ~ sex + meal.cal", family="binomial")
    assert_close(rp.emmeans(logit, "sex", scale="response").means()[GRID], r("pooled logit"), 1e-7)
    ordinal = pooled(rp.polr, "cut(time, c(0, 200, 400, 2000)) ~ sex + wt.loss")
    found = rp.emmeans(ordinal, "sex", mode="mean_class").means()
    assert_close(found["estimate"], r("pooled ordinal"), 1e-4)


def test_pooled_means_follow_the_covariance_and_the_degrees_of_freedom():
    fit = pooled(rp.lm, "time ~ sex + meal.cal", {"vcov": "HC3", "dfcom": 30})
    assert_close(rp.emmeans(fit, "sex").contrasts()[GRID], r("pooled robust"), 1e-8)
    two = patients().iloc[[1, 1]].assign(**{"meal.cal": [0.0, 1e9]})
    slope = fit.coefficients()["std_error"].iloc[-1]
    assert_close(fit.predict(two)["std_error"].iloc[1] / 1e9, slope, 1e-4)


def test_pooled_means_of_groups_that_follow_imputed_values():
    fit = pooled(rp.lm, "time ~ I(wt.loss > 5)")
    assert_close(rp.emmeans(fit, "wt.loss").means()["estimate"], r("pooled groups").cumsum())


def test_pooled_predictions():
    fit, new = pooled(rp.lm, "time ~ sex * wt.loss + meal.cal"), patients().iloc[[1, 3, 0]]
    found = fit.predict(new)
    assert found.index.equals(new.index)
    assert_close(found[["estimate", "std_error"]][:2], r("predicted"), 1e-7)
    assert found.iloc[2].isna().all()
    assert_close(fit.predict()["estimate"], r("predicted own rows"))
    logit = pooled(rp.glm, "I(status == 2) ~ sex + meal.cal", family="binomial")
    found = logit.predict(new[:1])[["estimate", "conf_low", "conf_high"]]
    assert_close(found, r("predicted probability"), 1e-7)
    classes = pooled(rp.multinom, "cut(time, c(0, 200, 400, 2000)) ~ sex + wt.loss").predict(
        new[:2]
    )
    assert_close(classes.groupby(level=0)["estimate"].sum(), [1, 1])


def test_pooled_proportional_hazards(tmp_path):
    fit = pooled(rp.coxph, "Surv(time, status) ~ sex + wt.loss + meal.cal", event=2)
    found = rp.cox_zph(fit)
    assert_close(found[["statistic", *TESTS]], r("hazards"), 1e-5)
    assert "D2" in rp.apa(found)
    assert "Proportional hazards" in fit.report(tmp_path / "report.html").read_text()
    with pytest.raises(rp.InputError, match="model that was pooled"):
        rp.cox_zph(pooled(rp.lm, "time ~ wt.loss"))
