"""The less usual arguments of the wrapped functions, against tests/oracle/arguments.R."""

import pickle

import pytest
from contract.cases import models
from support import assert_close, data, oracle, repairing, warning

import rparity as rp

pytestmark = pytest.mark.filterwarnings("ignore::rparity.RWarning")
BOTH = ["estimate", "std_error"]
TEST = ["statistic", "p_value"]


def agrees(table, key, rtol=1e-8):
    assert_close(table, oracle("arguments")[key], rtol)


@pytest.fixture(scope="module")
def fit():
    return rp.lm("mpg ~ wt + qsec", data("mtcars"))


@pytest.fixture(scope="module")
def logit():
    births = data("MASS::birthwt").astype({"race": "category"})
    return rp.glm("low ~ lwt + smoke", births, family="binomial")


@pytest.fixture(scope="module")
def gamma():
    return rp.glm("mpg ~ wt", data("mtcars"), family="Gamma")


def test_terms_are_added_and_tested_by_their_scores(fit, logit, gamma):
    columns = ["df", "deviance", "aic", *TEST]
    agrees(rp.add1(fit, ".^2 + factor(cyl)")[columns], "add1")
    agrees(rp.add1(logit, "race + ht", test="Rao")[columns], "add1 rao")
    agrees(rp.add1(gamma, "hp", test="LR")[columns], "add1 scaled")
    ordinal = rp.polr("rating ~ temp", data("ordinal::wine"))
    agrees(rp.add1(ordinal, "contact")["statistic"], "add1 ordinal", 1e-6)
    agrees(rp.drop1(logit, test="Rao")[TEST], "drop1 rao")
    agrees(rp.anova(logit, type=1, test="Rao")[TEST], "anova rao")
    with pytest.raises(rp.InputError, match="offers"):
        rp.anova(logit, test="Rao")
    with pytest.raises(rp.FormulaError, match="in I"):
        rp.add1(fit, "drat + (hp > 100) + am")


def test_steps(logit, gamma):
    def takes_r_s_path(key, *arguments, **options):
        found = rp.step(*arguments, **options)
        agrees(found.steps().iloc[:, -1], key)
        terms = sorted(rp.anova(found.fit)["term"][lambda term: term != "Residuals"])
        assert terms == sorted(oracle("arguments")[f"{key} terms"])

    takes_r_s_path("backward", rp.lm("mpg ~ .", data("mtcars")))
    empty = rp.lm("Fertility ~ 1", data("swiss"))
    takes_r_s_path("bic", empty, "Education * Catholic + Agriculture", criterion="bic")
    takes_r_s_path("kept", logit, ".^2 + race + ht + ftv", keep=["smoke"])
    takes_r_s_path("forward", gamma, "hp * qsec + drat", direction="forward")
    takes_r_s_path("cox", rp.coxph("Surv(time, status) ~ .", data("survival::veteran")))


def test_every_step_is_on_the_rows_that_are_complete_in_the_scope():
    with warning("116 of 153 rows"):
        found = rp.step(rp.lm("Temp ~ Wind", data("airquality")), "I(Ozone %% 2)")
    assert (found.fit.formula, found.fit.provenance.rows_used) == ("Temp ~ Wind", 116)
    with pytest.raises(rp.InputError, match="reml=False"):
        rp.step(rp.lmer("Reaction ~ Days + (1 | Subject)", data("lme4::sleepstudy")))


def test_a_subset_is_r_s():
    fit = rp.lm("mpg ~ scale(wt) + factor(cyl)", data("mtcars"), subset="cyl != 6 & hp < 300")
    agrees(fit.coefficients()[BOTH], "subset")
    assert "where cyl != 6" in repr(fit)
    assert pickle.loads(pickle.dumps(fit)).update(". ~ wt").provenance.rows_used == 24
    options = {"family": "binomial", "subset": "Species != 'setosa'"}
    two = rp.glm("Species ~ Sepal.Length", data("iris"), **options)
    agrees(two.coefficients()[BOTH], "two species")


@pytest.mark.parametrize("model", {m.function: m for m in models()}.values(), ids=str)
def test_every_model_takes_a_subset(model):
    frame = model.frame().assign(place=lambda rows: range(len(rows)))
    formula = model.formula.replace("~ .", "~ . - place").replace("scale(", "I(")
    function = getattr(rp, model.function)
    some = function(formula, frame, subset="place != 4", **model.arguments)
    assert some.provenance.rows_dropped == (2, 4)
    if "poly" not in formula:  # Its columns are those of the whole table, as in R.
        alone = function(formula, frame[frame["place"] != 4], **model.arguments)
        assert_close(some.coefficients()["estimate"], alone.coefficients()["estimate"], 1e-4, 1e-6)


@pytest.mark.parametrize(
    ("subset", "cause"),
    [
        ("system('touch x') == 0", "may not"),
        ("Sepal.Width > 3) + (1", "not one condition"),
        ("Sepal.Width > 3 and TRUE", "as in R"),
        ("Sepal.Width", "not true or false"),
        ("Sepal.Wdith > 3", "Did you mean"),
        ("Species > 'a'", "no order"),
        ("Species == 'rose'", "'rose', which is not one of its levels"),
    ],
)
def test_a_subset_is_data(subset, cause):
    with pytest.raises(rp.InputError, match=cause):
        rp.lm("Sepal.Length ~ Petal.Length", data("iris"), subset=subset)


def test_predictions_by_terms(logit):
    rows = data("MASS::birthwt").head(2)
    parts = logit.predict(rows, scale="terms")
    agrees(parts.dropna()[BOTH], "terms")
    assert_close(
        parts.groupby(level=0)["estimate"].sum(), logit.predict(rows, scale="link").estimate
    )


def test_counts_and_robust_lines():
    quine, cars = data("MASS::quine"), data("mtcars")
    agrees(rp.glm_nb("Days ~ Eth + Age", quine, theta=2).coefficients()[BOTH + TEST], "theta")
    started = rp.glm_nb("Days ~ Eth", quine, start=[3, 0], link="identity")
    agrees(started.coefficients()[BOTH], "start")
    agrees(rp.rlm("mpg ~ wt", cars, psi="bisquare", k=4).coefficients()[BOTH], "bisquare")
    agrees(rp.rlm("stack.loss ~ .", data("stackloss"), psi="hampel").coefficients()[BOTH], "hampel")
    lines = [rp.rq(formula, cars, tau=0.4) for formula in ("mpg ~ wt", "mpg ~ wt + hp + qsec")]
    agrees(rp.anova(*lines)[TEST].tail(1), "rq wald")
    agrees(rp.anova(*lines, test="rank")[TEST].tail(1), "rq rank")


def test_diagnostics(fit, logit):
    agrees(rp.influence(logit).dfbetas()[["dfbeta", "dfbetas"]], "dfbetas")
    agrees(rp.bgtest(fit, order=2, order_by="disp", type="F")[TEST], "bg")
    cars = data("mtcars").assign(w=lambda rows: rows["hp"] ** 2)
    with repairing("weights"):
        agrees(rp.bgtest(rp.lm("mpg ~ wt", cars, weights="w"))[TEST], "bg weighted")
    options = {"point": 0.4, "fraction": 0.1, "alternative": "two_sided"}
    agrees(rp.gqtest(fit, order_by="disp", **options)[TEST], "gq")
    with repairing("cannot estimate"):
        halves = rp.gqtest(fit.update(". ~ wt + factor(cyl)"), order_by="disp")
    agrees(halves[TEST], "gq halves")


def test_clm_s_other_equations():
    wine = data("ordinal::wine").assign(taste=lambda rows: rows["response"] / 20)
    options = {"scale": "~ log(taste)", "nominal": "contact", "threshold": "equidistant"}
    full = rp.clm("rating ~ temp", wine, **options)
    agrees(full.coefficients()[BOTH], "clm")
    agrees(full.predict(wine.iloc[[0, 39]])[BOTH], "clm new", 1e-6)
    agrees(rp.drop1(full)["statistic"], "clm drop1", 1e-6)
    plain = rp.clm("rating ~ temp + contact", wine)
    free = rp.clm("rating ~ temp", wine, nominal="contact")
    agrees(rp.anova(plain, free)["statistic"], "clm nested")
    symmetric = rp.clm(plain.formula, wine, threshold="symmetric")
    agrees(rp.anova(symmetric, plain)["statistic"], "clm thresholds")
    agrees(rp.scale_test(plain)[TEST], "scale test", 1e-6)
    assert "not available" not in rp.report(full).html
    for refused in (lambda: rp.brant(full), lambda: full.coefficients(cluster="judge")):
        with pytest.raises(rp.InputError, match=r"scale|sandwich"):
            refused()
    with pytest.raises(rp.InputError, match="not a smaller special case"):
        rp.anova(rp.clm("rating ~ temp", wine, scale="contact"), free)


def test_glmnet_by_area_and_relaxed():
    pima = data("MASS::Pima.tr")
    area = rp.glmnet("type ~ .", pima, family="binomial", type_measure="auc")
    agrees([*area.cv_curve()["cv_error"], *area.coefficients()["estimate"]], "auc")
    errors = area.cv_errors()["cv_error"]
    assert errors[2] == pytest.approx(area.cv_curve()["cv_error"].iloc[-1], abs=0.01)
    with pytest.raises(rp.InputError, match="10 rows in each fold"):
        rp.glmnet("type ~ .", pima, family="binomial", type_measure="auc", nfolds=25)
    relaxed = rp.glmnet("Fertility ~ .", data("swiss"), relax=True, nlambda=20)
    agrees([e for p in ("1se", "min") for e in relaxed.coefficients(penalty=p).estimate], "relaxed")
    agrees(relaxed.cv_errors()["gamma"][:2], "gammas")
    agrees(relaxed.coefficients(penalty=0.5)["estimate"], "off the path", 1e-5)


def test_parts_of_roc_curves_and_the_calibration_line():
    pima = data("MASS::Pima.tr")
    curve, part = rp.roc("type ~ glu", pima), {"sensitivity": [0.8, 1], "correct": True}
    agrees(curve.partial_auc(**part, boot_n=30), "partial")
    rival = rp.roc("type ~ age", pima)
    agrees(rp.roc_test(curve, rival, **part, boot_n=30)[TEST], "bootstrap test")
    agrees(curve.coords(specificity=[0.9, 0.5], boot_n=5)["estimate"], "coords")
    fit = rp.glm("type ~ glu + bmi", pima, family="binomial")
    agrees(rp.calibration_slope(fit, data("MASS::Pima.te"))[BOTH], "calibration")
    with warning("by construction"):
        rp.calibration_slope(fit)


def test_contrasts_of_contrasts():
    cells = rp.emmeans(rp.lm("breaks ~ wool * tension", data("warpbreaks")), ["wool", "tension"])
    table = cells.contrasts(interaction=["pairwise", "poly"])
    agrees(table[["estimate", "p_value"]], "interaction")
    assert table["contrast"].tolist() == ["A - B by linear", "A - B by quadratic"]


def test_mediation_with_weights_and_in_series():
    options = {"weights": "age", "method": "quasi_bayesian", "sims": 50}
    weighted = rp.mediate(data("MASS::birthwt"), "smoke", "lwt", "bwt", **options)
    agrees(weighted.effects()[["estimate", "conf_low", "conf_high"]].head(1), "weighted")
    with pytest.raises(rp.InputError, match="ignore the weights"):
        weighted.sensitivity()
    options = {"serial": True, "weights": "drat", "sims": 40}
    effects = rp.mediate(data("mtcars"), "am", ["wt", "hp"], "mpg", **options).effects()
    agrees(effects.query("effect == 'indirect'")[BOTH], "serial")
    whole = effects.set_index("effect")["estimate"]
    assert whole["indirect_total"] + whole["direct"] == pytest.approx(whole["total"])


def test_a_refit_starts_from_the_fit_where_r_finds_no_start():
    fit = rp.glm(
        "Ozone ~ Temp + factor(Month)",
        data("airquality"),
        family="poisson",
        link="identity",
        start=[40, 0, 0, 0, 0, 0],
        epsilon=1e-14,
        maxit=500,
    )
    with repairing("contr.sum"):
        agrees(rp.anova(fit, type=3, test="Wald")["statistic"], "started type 3", 1e-5)
