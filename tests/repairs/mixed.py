"""Mixed models: their fits, their random terms, and their shares of variance."""

import numpy as np
import pandas as pd
from support import data

import rparity as rp
from repairs.proof import proves

HERDS = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
SHARES = ["icc", "r2_marginal", "r2_conditional"]


def two_machines():
    rows = data("nlme::Machines").query("Machine != 'C'")
    is_b = 1.0 * (rows["Machine"] == "B")
    return rows.assign(Machine=rows["Machine"].astype(str), dummy=is_b, sign=1 - 2 * is_b)


def repeated(rows, column):
    return rows.loc[rows.index.repeat(rows[column].astype(int))]


def cattle():
    rows = repeated(data("lme4::cbpp"), "size")
    is_ill = rows.groupby(level=0).cumcount() < rows["incidence"]
    return rows.assign(ill=1.0 * is_ill).reset_index(drop=True)


def wine():
    return data("ordinal::wine").assign(x=np.arange(72) % 5 - 2.0, w=np.arange(72) % 3 + 1.0)


def variances(fit):
    return fit.variance_components()["variance"]


def shares(fit):
    return fit.glance()[SHARES]


# ---- Random terms


@proves("uncorrelated-effects", "invariance", reaches="estimates", rtol=1e-4)
def double_bar_lmer(repair, twin=False):
    effect = "dummy" if twin else "Machine"
    fit = rp.lmer(f"score ~ Machine + ({effect} || Worker)", two_machines(), repair=repair)
    return fit.coefficients()["std_error"]


@proves("uncorrelated-effects", "invariance", reaches="estimates", rtol=1e-4)
def double_bar_glmer(repair, twin=False):
    rows = data("MASS::epil").assign(late=lambda rows: rows["period"] > 2)
    effect = "as.numeric(late)" if twin else "late"
    fit = rp.glmer(f"y ~ late + ({effect} || subject)", rows, family="poisson", repair=repair)
    return fit.glance()["aic"]


@proves("random-contrasts", "invariance", reaches="estimates", rtol=1e-3)
def contrasts_lmer(repair, twin=False):
    formula = f"score ~ Machine + ({'sign' if twin else 'Machine'} | Worker)"
    return variances(rp.lmer(formula, two_machines(), contrasts="sum", repair=repair))


@proves("random-contrasts", "invariance", reaches="estimates", rtol=1e-3)
def contrasts_uncorrelated(repair, twin=False):
    rows = two_machines()
    rows["Machine"] = pd.Categorical(rows["Machine"], ["B", "A"] if twin else ["A", "B"])
    formula, options = "score ~ Machine + (Machine || Worker)", {"contrasts": "sum"}
    fit = rp.glmmtmb(formula, rows, family="gaussian", repair=repair, **options)
    return [*fit.coefficients()["std_error"], *fit.predict(rows[::9])["estimate"]]


@proves("random-contrasts", "invariance", reaches="estimates", rtol=1e-3)
def contrasts_glmer(repair, twin=False):
    rows = data("MASS::epil").assign(late=lambda rows: rows["period"] > 2)
    formula = f"y ~ late + ({'I(1 - 2 * late)' if twin else 'late'} | subject)"
    fit = rp.glmer(formula, rows, family="poisson", contrasts="sum", repair=repair)
    return variances(fit)[:1]


@proves("random-contrasts", "invariance", reaches="estimates", rtol=1e-3)
def contrasts_clmm(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(late=lambda rows: rows["Days"] > 4)
    rows = rows.assign(y=np.digitize(rows["Reaction"], [270, 320]), sign=1 - 2.0 * rows["late"])
    formula = f"y ~ late + ({'sign' if twin else 'late'} | Subject)"
    return variances(rp.clmm(formula, rows, contrasts="sum", repair=repair))[:1]


# ---- The fit


@proves("mixed-optimum", "optimum", reaches="estimates", rtol=1e-3)
def optimum_lmer(repair):
    rows = data("lme4::sleepstudy").assign(year=lambda rows: rows["Days"] + 2000)
    fit = rp.lmer("Reaction ~ year + (year | Subject)", rows, repair=repair)
    return [fit.coefficients()["std_error"][1], fit.glance()["log_lik"][0]]


@proves("mixed-optimum", "optimum", reaches="estimates", rtol=1e-3)
def optimum_glmer(repair):
    rows = data("MASS::epil").assign(year=lambda rows: rows["period"] + 2000)
    fit = rp.glmer("y ~ period + (year | subject)", rows, family="poisson", repair=repair)
    return fit.glance()["aic"]


@proves("mixed-optimum", "optimum", reaches="estimates", rtol=1e-4)
def optimum_glmmtmb(repair):
    rows = data("MASS::epil").assign(year=lambda rows: rows["period"] + 2000)
    fit = rp.glmmtmb(
        "y ~ period + (I(1e4 * year) | subject)", rows, family="poisson", repair=repair
    )
    return fit.glance()["aic"]


@proves("mixed-optimum", "optimum", reaches="estimates", rtol=1e-3)
def optimum_clmm(repair):
    rows = wine().assign(income=lambda rows: 1e4 * rows["x"] + 4e4)
    fit = rp.clmm("rating ~ temp + income + (1 | judge)", rows, repair=repair)
    return fit.coefficients()["estimate"][:2]


@proves("mixed-errors", "invariance", reaches="inference", rtol=1e-3)
def errors_glmer(repair, twin=False):
    rows = data("MASS::epil").assign(x=lambda rows: rows["age"] * (400 if twin else 1000))
    fit = rp.glmer("y ~ x + (1 | subject)", rows, family="poisson", repair=repair)
    return fit.coefficients()["std_error"] * [1, 400 if twin else 1000]


@proves("mixed-profile", "invariance", reaches="inference", rtol=1e-3)
def profile_in_large_units(repair, twin=False):
    unit = 1 if twin else 1e4
    rows = data("MASS::epil").assign(x=lambda rows: rows["lbase"] * unit)
    fit = rp.glmer("y ~ x + (1 | subject)", rows, family="poisson", repair=repair)
    limits = fit.coefficients(interval="profile")[["conf_low", "conf_high"]]
    return limits.to_numpy() * [[1], [unit]]


@proves("mixed-errors", "consistency", reaches="inference", rtol=3e-4)
def errors_of_a_rough_likelihood(repair, twin=False):
    model = rp.glmmtmb if twin else rp.glmer
    fit = model(
        "incidence ~ period + (1 | herd)", data("lme4::cbpp"), family="poisson", repair=repair
    )
    return fit.coefficients()["std_error"]


@proves("mixed-errors", "invariance", reaches="inference", rtol=3e-4)
def errors_glmmtmb(repair, twin=False):
    rows = data("MASS::epil").assign(x=lambda rows: rows["age"] * (1 if twin else 100))
    fit = rp.glmmtmb("y ~ x + (1 | subject)", rows, family="poisson", repair=repair)
    return fit.coefficients()["std_error"] * [1, 1 if twin else 100]


@proves("mixed-errors", "invariance", reaches="inference", rtol=3e-4)
def errors_of_random_effects(repair, twin=False):
    rows = data("glmmTMB::Salamanders").assign(x=lambda rows: rows["DOY"] * (1 if twin else 1e4))
    fit = rp.glmmtmb("count ~ x + (1 | spp)", rows, family="poisson", repair=repair)
    return fit.random_effects()["std_error"]


@proves("quadrature-likelihood", "consistency", reaches="inference", rtol=1e-3)
def quadrature_binomial(repair, twin=False):
    options = {"family": "binomial", "nagq": 1 if twin else 15, "repair": repair}
    return rp.glmer(HERDS, data("lme4::cbpp"), **options).glance()["log_lik"]


@proves("quadrature-likelihood", "consistency", reaches="inference", rtol=1e-3)
def quadrature_poisson(repair, twin=False):
    options = {"family": "poisson", "nagq": 1 if twin else 15, "repair": repair}
    return rp.glmer("y ~ trt + (1 | subject)", data("MASS::epil"), **options).glance()["log_lik"]


@proves("lmer-test-units", "invariance", reaches="inference", rtol=1e-4)
def joint_test(repair, twin=False):
    rows = data("nlme::Orthodont").assign(x=lambda rows: rows["age"] * (1 if twin else 1e5))
    fit = rp.lmer("distance ~ x + Sex + (1 | Subject)", rows, repair=repair)
    return fit.glance()["statistic"]


@proves("lmer-test-names", "invariance", reaches="inference", rtol=1e-4)
def name_in_backticks(repair, twin=False):
    rows = data("nlme::Orthodont").assign(**{"age (years)": lambda rows: rows["age"]})
    formula = f"distance ~ {'age' if twin else '`age (years)`'} * Sex + (1 | Subject)"
    return rp.anova(rp.lmer(formula, rows, repair=repair))["statistic"]


def with_zero_weights(model, formula, name, repair, twin, **options):
    rows = data(name).assign(w=lambda rows: 1.0 * (np.arange(len(rows)) % 7 > 0))
    fit = model(
        formula, rows[rows["w"] > 0] if twin else rows, weights="w", **options, repair=repair
    )
    return fit.glance()["bic"]


@proves("zero-weights", "invariance", reaches="estimates")
def zero_weights_lmer(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(w=lambda rows: 1.0 * (rows["Days"] > 0))
    rows = rows[rows["w"] > 0] if twin else rows
    return variances(rp.lmer("Reaction ~ Days + (1 | Subject)", rows, weights="w", repair=repair))


@proves("zero-weights", "invariance", reaches="inference", rtol=1e-5)
def zero_weights_glmer(repair, twin=False):
    formula = "y ~ trt + (1 | subject)"
    return with_zero_weights(rp.glmer, formula, "MASS::epil", repair, twin, family="poisson")


@proves("zero-weights", "invariance", reaches="inference", rtol=1e-5)
def zero_trials(repair, twin=False):
    rows = data("lme4::cbpp")
    rows.loc[rows.index[::4], ["incidence", "size"]] = 0
    rows = rows[rows["size"] > 0] if twin else rows
    return rp.glmer(HERDS, rows, family="binomial", repair=repair).glance()["bic"]


# ---- Shares of variance


@proves("icc-cases", "invariance", reaches="inference", rtol=1e-4)
def shares_of_trials(repair, twin=False):
    formula, rows = ("ill ~ period + (1 | herd)", cattle()) if twin else (HERDS, data("lme4::cbpp"))
    return shares(rp.glmer(formula, rows, family="binomial", repair=repair))


@proves("icc-cases", "invariance", reaches="inference", rtol=1e-4)
def shares_of_proportions(repair, twin=False):
    rows = cattle().assign(size=1) if twin else data("lme4::cbpp").eval("ill = incidence / size")
    options = {"family": "binomial", "weights": "size", "repair": repair}
    return shares(rp.glmer("ill ~ period + (1 | herd)", rows, **options))


@proves("icc-cases", "invariance", reaches="inference", rtol=1e-4)
def shares_of_weighted_counts(repair, twin=False):
    rows = data("MASS::epil").assign(w=lambda rows: np.where(rows["base"] > 40, 3.0, 1))
    rows = repeated(rows, "w").assign(w=1).reset_index() if twin else rows
    return shares(rp.glmmtmb("y ~ lbase + (1 | subject)", rows, weights="w", repair=repair))


@proves("icc-cases", "invariance", reaches="inference", rtol=1e-4)
def shares_of_weighted_ratings(repair, twin=False):
    rows = wine().assign(w=lambda rows: np.where(rows["temp"] == "warm", 3.0, 1))
    rows = repeated(rows, "w").assign(w=1).reset_index() if twin else rows
    return shares(rp.clmm("rating ~ temp + (1 | judge)", rows, weights="w", repair=repair))


def shares_by_exposure(model, family, repair, twin):
    rows = data("MASS::epil").assign(time=lambda rows: rows["base"] * (365 if twin else 1))
    formula = "y ~ trt + offset(log(time)) + (1 | subject)"
    return shares(model(formula, rows, family=family, repair=repair))


@proves("icc-units", "invariance", reaches="inference", rtol=1e-3)
def exposure_glmer(repair, twin=False):
    return shares_by_exposure(rp.glmer, "poisson", repair, twin)


@proves("icc-units", "invariance", reaches="inference", rtol=1e-3)
def exposure_nbinom2(repair, twin=False):
    return shares_by_exposure(rp.glmmtmb, "nbinom2", repair, twin)


@proves("icc-units", "invariance", reaches="inference", rtol=1e-3)
def exposure_tweedie(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(y=lambda rows: (rows["Reaction"] - 250).clip(0))
    rows["time"] = (1 + np.arange(180) % 2) * (365 if twin else 1)
    formula = "y ~ Days + offset(log(time)) + (1 | Subject)"
    return shares(rp.glmmtmb(formula, rows, family="tweedie", repair=repair))


@proves("icc-units", "invariance", reaches="inference", rtol=1e-4)
def unit_of_precisions(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(w=lambda rows: (9 if twin else 1) / (1 + rows["Days"]))
    return shares(rp.lmer("Reaction ~ Days + (1 | Subject)", rows, weights="w", repair=repair))


def even_counts():
    """Too even for a dispersion or excess zeros, so that every family of counts is Poisson's."""
    at = np.arange(120)
    return pd.DataFrame({"g": at // 10, "x": at % 2, "y": 2 + at // 10 + 2 * (at % 2) + at % 3})


@proves("icc-residual", "consistency", reaches="inference", rtol=1e-3)
def residual_nbinom1(repair, twin=False):
    family = "poisson" if twin else "nbinom1"
    return shares(rp.glmmtmb("y ~ x + (1 | g)", even_counts(), family=family, repair=repair))


@proves("icc-residual", "consistency", reaches="inference", rtol=1e-3)
def residual_without_excess_zeros(repair, twin=False):
    options = {"family": "poisson", "ziformula": None if twin else "~ 1", "repair": repair}
    return shares(rp.glmmtmb("y ~ x + (1 | g)", even_counts(), **options))


@proves("icc-residual", "invariance", reaches="inference", rtol=1e-3)
def residual_with_excess_zeros(repair, twin=False):
    rows = data("glmmTMB::Salamanders").assign(time=365 if twin else 1)
    formula, options = "count ~ mined + offset(log(time)) + (1 | site)", {"ziformula": "~ 1"}
    return shares(rp.glmmtmb(formula, rows, family="poisson", repair=repair, **options))


@proves("icc-residual", "invariance", reaches="inference", rtol=1e-3)
def residual_under_a_log_link(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(
        y=lambda rows: rows["Reaction"] / (1000 if twin else 100)
    )
    options = {"family": "gaussian", "link": "log", "repair": repair}
    return shares(rp.glmmtmb("y ~ Days + (1 | Subject)", rows, **options))


@proves("icc-random-effects", "invariance", reaches="inference", rtol=1e-4)
def uncorrelated_slope(repair, twin=False):
    bars = "(0 + Days | Subject) + (1 | copy)" if twin else "(Days || Subject)"
    rows = data("lme4::sleepstudy").assign(copy=lambda rows: rows["Subject"])
    return shares(rp.lmer(f"Reaction ~ Days + {bars}", rows, repair=repair))


@proves("icc-random-effects", "invariance", reaches="inference", rtol=1e-4)
def slope_of_no_fixed_term(repair, twin=False):
    rows = data("lme4::sleepstudy").assign(copy=lambda rows: rows["Days"])
    formula = f"Reaction ~ Days + ({'Days' if twin else 'copy'} | Subject)"
    return shares(rp.lmer(formula, rows, repair=repair))


@proves("icc-random-effects", "invariance", reaches="inference", rtol=1e-3)
def slope_in_the_mean_count(repair, twin=False):
    rows = data("MASS::epil").assign(x=lambda rows: rows["period"] - (0 if twin else 12))
    return shares(rp.glmmtmb("y ~ x + (x | subject)", rows, family="poisson", repair=repair))
