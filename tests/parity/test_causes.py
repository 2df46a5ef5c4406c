"""Each named cause, on the real output of statsmodels or scikit-learn, and its remedy."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import linear_model
from sklearn.metrics import roc_auc_score
from sklearn.preprocessing import StandardScaler
from statsmodels.discrete.truncated_model import HurdleCountModel
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.tools.numdiff import approx_hess
from support import data, quietly

import rparity as rp

ARTICLES = "art ~ fem + ment + kid5"
EXACT = {"solver": "newton-cholesky", "tol": 1e-12}


@pytest.fixture
def explains(tmp_path):
    """Asserts these causes and no other, from a recorded file: nothing can ask R."""

    def check(result, candidate, *causes, **options):
        rp.record(result, tmp_path / "reference.json", seeds=0)
        verdict = rp.compare(tmp_path / "reference.json", candidate, **options)
        assert verdict.passed == (not causes), verdict
        assert len(verdict.causes) == len(causes), verdict
        for words, found in zip(causes, verdict.causes, strict=True):
            assert words in found
        return verdict

    return check


@pytest.fixture
def cars():
    return data("mtcars")


@pytest.fixture
def logit(cars):
    return rp.glm("am ~ wt", cars, family="binomial")


@pytest.fixture
def housing():
    counts = data("MASS::housing")
    return counts.loc[counts.index.repeat(counts["Freq"].astype(int))].reset_index(drop=True)


@pytest.fixture
def articles():
    return data("pscl::bioChemists")


def test_the_other_event(explains, cars, logit):
    binomial = sm.families.Binomial()
    boolean = smf.glm("am ~ wt", cars.assign(am=cars["am"] > 0), family=binomial).fit()
    assert boolean.params["wt"] == pytest.approx(4.02397)
    assert "other event" in explains(logit, boolean, "Flipped sign").causes[0]
    explains(logit, smf.glm("am ~ wt", cars, family=binomial).fit())


def test_another_reference_level(explains):
    warps = data("warpbreaks")
    fit = rp.lm("breaks ~ wool * tension", warps)
    as_text = warps.astype({"tension": str})
    found = explains(fit, smf.ols("breaks ~ wool * tension", as_text).fit(), "reference level")
    assert "'H' for tension, where R has 'L'" in found.causes[0]
    explains(fit, smf.ols("breaks ~ wool * C(tension, Treatment('L'))", as_text).fit())


def test_another_level_with_other_numbers_is_not_that_cause(explains):
    warps = data("warpbreaks")
    other = smf.ols("np.sqrt(breaks) ~ tension", warps.astype({"tension": str})).fit()
    explains(rp.lm("breaks ~ tension", warps), other, "No known cause")


def test_aic_without_sigma(explains, cars):
    fit, theirs = rp.lm("mpg ~ wt", cars), smf.ols("mpg ~ wt", cars).fit()
    found = explains(fit, theirs, "AIC without sigma", table="glance")
    aic = found.table.set_index("quantity").loc["aic"]
    assert (aic["reference"], aic["candidate"]) == pytest.approx((166.0294, 164.0294), abs=1e-4)
    explains(fit, {"aic": theirs.aic + 2, "bic": theirs.bic + np.log(32)})
    assert "AIC without sigma" in explains(fit, theirs).notes[0]


def test_z_for_t(explains, cars):
    robust = rp.lm("mpg ~ wt", cars).coefficients(vcov="HC3")
    model = smf.ols("mpg ~ wt", cars)
    explains(robust, model.fit(cov_type="HC3"), "z for t")
    explains(robust, model.fit(cov_type="HC3", use_t=True))
    explains(rp.glm("mpg ~ wt", cars), smf.glm("mpg ~ wt", cars).fit(), "z for t")


def test_t_for_z(explains, cars, logit):
    explains(logit, smf.logit("am ~ wt", cars).fit(disp=0, use_t=True), "t for z")


def test_wald_for_profile_and_back(explains, cars, logit):
    theirs = smf.logit("am ~ wt", cars).fit(disp=0)
    explains(logit.coefficients(interval="profile"), theirs, "Wald for profile")
    explains(logit.coefficients(interval="wald"), theirs)
    confint = {"term": ["(Intercept)", "wt"], "2.5 %": ["5.213795", "-7.698930"]}
    explains(logit, confint | {"97.5 %": ["23.628911", "-1.833365"]}, "Profile for Wald")


def test_alpha_and_the_errors_with_theta_free(explains, articles):
    fit = rp.glm_nb(ARTICLES, articles)
    free = smf.negativebinomial(ARTICLES, articles).fit(disp=0)
    explains(fit, free, "theta free", "alpha for 1/theta")
    explains(fit, {"theta": free.params["alpha"]}, "alpha for 1/theta")
    family = sm.families.NegativeBinomial(alpha=1 / fit.glance()["theta"][0])
    explains(fit, smf.glm(ARTICLES, articles, family=family).fit(tol=1e-14))
    unit = smf.glm(ARTICLES, articles, family=sm.families.NegativeBinomial(alpha=1)).fit()
    explains(fit, unit, "theta is fixed at 1")


def test_probit_for_logit(explains, cars, logit):
    probit = smf.probit("am ~ wt", cars).fit(disp=0)
    explains(logit, probit, "Probit for logit")
    fit = rp.glm("am ~ wt", cars, family="binomial", link="probit")
    explains(fit, smf.logit("am ~ wt", cars).fit(disp=0), "Logit for probit")
    explains(fit, probit, "observed information")
    family = sm.families.Binomial(sm.families.links.Probit())
    explains(fit, smf.glm("am ~ wt", cars, family=family).fit())


@pytest.mark.parametrize("model", [rp.polr, rp.clm])
def test_the_ordered_models_link_and_thresholds(model, explains, housing):
    formula = "Sat ~ Infl + Cont"
    fit = model(formula, housing)
    default = OrderedModel.from_formula(formula, housing).fit(disp=0, method="bfgs")
    explains(fit, default, "Probit for logit", "log increments")
    logit = OrderedModel.from_formula(formula, housing, distr="logit").fit(disp=0, method="newton")
    explains(fit, logit, "log increments")
    mended = logit.params.copy()
    mended.iloc[-2:] = logit.model.transform_threshold_params(logit.params)[1:-1]
    explains(fit, mended)
    mended.iloc[:-2] *= -1
    explains(fit, mended, "Flipped sign of the slopes")


def test_the_hurdles_censored_zero_part(explains, articles):
    theirs = HurdleCountModel.from_formula(ARTICLES, articles).fit(disp=0, method="newton")
    explains(rp.hurdle(ARTICLES, articles), theirs, "censored Poisson")
    explains(rp.hurdle(ARTICLES, articles, zero_dist="poisson"), theirs)


def test_the_zero_inflated_hessian(explains, articles):
    x = sm.add_constant(articles[["ment", "kid5"]])
    theirs = sm.ZeroInflatedPoisson(articles["art"], x, exog_infl=x).fit(disp=0, maxiter=500)
    fit = rp.zeroinfl("art ~ ment + kid5", articles)
    explains(fit, theirs, "leave out the covariance")
    errors = np.sqrt(np.diag(np.linalg.inv(-approx_hess(theirs.params, theirs.model.loglike))))
    names = [f"{part}_{term}" for part in ("zero", "count") for term in x]
    explains(fit, {"term": names, "se": errors}, tolerance=1e-3)


def test_scikit_learns_default_penalty(explains, cars, logit, articles, housing):
    default = linear_model.LogisticRegression().fit(cars[["wt"]], cars["am"])
    assert default.coef_[0, 0] == pytest.approx(-1.990, abs=1e-3)
    explains(logit, default, "default penalty")
    plain = linear_model.LogisticRegression(C=np.inf, **EXACT)
    explains(logit, plain.fit(cars[["wt"]], cars["am"]))
    other = linear_model.LogisticRegression(C=0.1).fit(cars[["wt"]], cars["am"])
    explains(logit, other, "No known cause")

    counts, x = rp.glm("art ~ ment + kid5", articles, family="poisson"), articles[["ment", "kid5"]]
    explains(counts, linear_model.PoissonRegressor().fit(x, articles["art"]), "default penalty")
    explains(counts, linear_model.PoissonRegressor(alpha=0, **EXACT).fit(x, articles["art"]))

    classes = rp.multinom("Sat ~ Infl + Cont", housing)
    x = pd.get_dummies(housing[["Infl", "Cont"]], drop_first=True)
    explains(classes, linear_model.LogisticRegression().fit(x, housing["Sat"]), "default penalty")
    explains(classes, plain.fit(x, housing["Sat"]))


def test_another_reference_outcome(explains, housing):
    fit = rp.multinom("Sat ~ Infl + Cont", housing)
    x = sm.add_constant(pd.get_dummies(housing[["Infl", "Cont"]], drop_first=True, dtype=float))
    explains(fit, sm.MNLogit(housing["Sat"].astype(str), x).fit(disp=0), "level of the outcome")
    explains(fit, sm.MNLogit(housing["Sat"], x).fit(disp=0))


def test_the_aucs_direction(explains, cars, logit):
    model = linear_model.LogisticRegression().fit(cars[["wt"]], cars["am"])
    scores = model.predict_proba(cars[["wt"]])
    area = rp.roc(logit).auc()
    explains(area, roc_auc_score(cars["am"], scores[:, 0]), "AUC's direction")
    explains(area, roc_auc_score(cars["am"], scores[:, 1]))


def test_different_rows(explains):
    air = data("airquality")
    fit = rp.lm("Ozone ~ Wind", air)
    found = explains(fit, smf.ols("Ozone ~ Wind", air.dropna()).fit(), "Different rows")
    assert "the candidate has 111 and R 116" in found.causes[0]
    uncounted = linear_model.LinearRegression().fit(air.dropna()[["Wind"]], air.dropna()["Ozone"])
    explains(fit, uncounted, "after dropna()")
    explains(fit, smf.ols("Ozone ~ Wind", air.fillna(0)).fit(), "R dropped 37 as incomplete")
    explains(fit, smf.ols("Ozone ~ Wind", air.dropna(subset=["Ozone", "Wind"])).fit())


def test_ratios_for_logs(explains, cars, logit):
    theirs = smf.logit("am ~ wt", cars).fit(disp=0)
    explains(logit, np.exp(theirs.params), "gives ratios")
    explains(logit.coefficients(exponentiate=True), -theirs.params, "Flipped sign", "gives logs")


def test_rounded_doubles_are_not_taken_for_printed_ones(explains, logit):
    rounded = logit.coefficients()[["term", "estimate"]].round(3)
    explains(logit, rounded, "Rounding")
    explains(logit, rounded.astype(str))


@pytest.mark.parametrize("column", ["estimate", "std_error", "statistic", "p_value", "conf_low"])
@pytest.mark.parametrize("factor", [1.02, 1.3, 4])
def test_a_plain_mistake_gets_no_cause(column, factor, explains, logit):
    wrong = logit.coefficients()
    wrong.loc[1, column] *= factor
    explains(logit, wrong, "No known cause")


def test_a_cause_does_not_hide_a_second_mistake(explains, cars, logit):
    theirs = smf.logit("am ~ wt", cars).fit(disp=0)
    both = pd.DataFrame({"coef": -theirs.params, "se": theirs.bse**2})
    explains(logit, both, "Flipped sign", "remaining differences in 'std_error'")


def test_a_quantile_fit_that_is_not_unique_is_judged_by_its_loss(explains):
    frame = pd.DataFrame({"g": [0] * 4 + [1] * 4, "y": [1, 2, 3, 4, 2, 4, 8, 10]})
    with quietly():
        fit = rp.rq("y ~ g", frame, tau=0.5)
    theirs = smf.quantreg("y ~ g", frame).fit(0.5)
    assert theirs.params["g"] == pytest.approx(3.5)
    assert "least loss, 8" in explains(fit, theirs).notes[0]
    reference = rp.record(fit)
    for intercept in np.arange(1, 4.1, 0.5):
        for slope in np.arange(0, 7.1, 0.5):
            loss = np.abs(frame["y"] - intercept - slope * frame["g"]).sum() / 2
            verdict = rp.compare(reference, {"Intercept": intercept, "g": slope})
            assert verdict.passed == (loss == 8), (intercept, slope)


def _turned_back(model, scaler):
    slopes = np.ravel(model.coef_) / scaler.scale_
    intercept = np.ravel(model.intercept_)[0] - slopes @ scaler.mean_
    return pd.Series([intercept, *slopes], ["Intercept", *scaler.feature_names_in_])


def test_glmnets_lambda_scale(explains, cars):
    x, y, n = cars[["wt", "hp"]], cars["mpg"], len(cars)
    scaler = StandardScaler().set_output(transform="pandas").fit(x)
    z = scaler.transform(x)
    with quietly():
        lasso = rp.glmnet("mpg ~ wt + hp", cars, penalty=0.5)
        ridge = rp.glmnet("mpg ~ wt + hp", cars, alpha=0, penalty=0.5)
        net = rp.glmnet("mpg ~ wt + hp", cars, alpha=0.5, penalty=0.5)
        logit = rp.glmnet("am ~ wt + hp", cars, alpha=0, family="binomial", penalty=0.5)
    default = linear_model.Lasso(alpha=0.5).fit(x, y)
    assert default.coef_[0] == pytest.approx(-2.9346, abs=1e-3)
    assert "lambda scale" in explains(lasso, default, "own units").causes[0]
    explains(net, linear_model.ElasticNet(alpha=0.5).fit(x, y), "own units")
    explains(ridge, linear_model.Ridge(alpha=0.5).fit(x, y), "summed loss")
    explains(logit, linear_model.LogisticRegression(C=2, **EXACT).fit(x, cars["am"]), "summed loss")
    scaled = linear_model.Lasso(alpha=0.5, tol=1e-14).fit(z, y)
    explains(lasso, scaled, "those of z-scores")
    explains(lasso, _turned_back(scaled, scaler))
    scaled = linear_model.Ridge(alpha=n * 0.5).fit(z, y)
    explains(ridge, _turned_back(scaled, scaler), "not the outcome")
    scaled = linear_model.Ridge(alpha=n * 0.5 / y.std(ddof=0)).fit(z, y)
    explains(ridge, _turned_back(scaled, scaler))
    scaled = linear_model.LogisticRegression(C=1 / (n * 0.5), **EXACT).fit(z, cars["am"])
    explains(logit, _turned_back(scaled, scaler))


@pytest.mark.parametrize("seed", range(6))
def test_any_solvers_quantile_fit_passes_and_any_greater_loss_fails(seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"a": np.repeat([0, 1], 12), "b": np.tile([0, 1000, 2000], 8)})
    frame["z"] = random.normal(size=24) * (1 - frame["a"])
    frame["y"], frame["w"] = random.integers(0, 30, 24), 1 + seed % 2 * (frame["b"] > 0)
    x, tau = frame[["a", "b", "z"]], (0.5, 0.25, 0.75)[seed % 3]
    with quietly():
        fit = rp.rq("y ~ a + b + z", frame, tau=tau, weights="w")
        reference = rp.record(fit.coefficients())
    solver = linear_model.QuantileRegressor(quantile=tau, alpha=0)
    assert rp.compare(reference, solver.fit(x, frame["y"], frame["w"]))

    def loss(estimates):
        residuals = frame["y"] - estimates[0] - x @ estimates[1:]
        return frame["w"] @ (residuals * (tau - (residuals < 0)))

    best = fit.coefficients()["estimate"].to_numpy()
    for step in (*np.diag([0.1, 0.1, 1e-4, 0.1]), *np.diag([-0.1, -0.1, -1e-4, -0.1])):
        assert rp.compare(reference, best + step).passed == (loss(best + step) < loss(best) + 1e-9)
