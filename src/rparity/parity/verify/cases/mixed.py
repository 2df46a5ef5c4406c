"""The mixed models of the papers and vignettes behind lme4, pbkrtest, glmmTMB and ordinal."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers


def sleep_study() -> Numbers:
    sleep = rp.datasets.load("lme4::sleepstudy")
    fit = rp.lmer("Reaction ~ Days + (Days | Subject)", sleep)
    yield "sleep.reml", -2 * fit.glance()["log_lik"][0]
    yield "sleep", fit.coefficients().set_index("term")
    yield "sleep", fit.variance_components()["sd"].set_axis(["sd_intercept", "sd_days", "sigma"])
    yield "sleep.correlation", fit.random_correlations()["estimate"][0]
    smaller = (rp.lmer(f"Reaction ~ Days + ({bar} Subject)", sleep) for bar in ("1 |", "Days ||"))
    ratios = rp.anova(next(smaller), next(smaller), fit)["statistic"][1:]
    yield "sleep.lr", ratios.set_axis(["slope", "correlation"])
    yield "sleep_tests.satterthwaite", _f_test(rp.anova(fit).iloc[0])
    adjusted = rp.lmer(fit.formula, sleep, df="kenward_roger")
    yield "sleep_tests.kr_f", rp.anova(adjusted)["statistic"][0]


def worn_shoes() -> Numbers:
    """Box, Hunter and Hunter's ten boys, each with a sole of either material."""
    wear = {
        "A": [13.2, 8.2, 10.9, 14.3, 10.7, 6.6, 9.5, 10.8, 8.8, 13.3],
        "B": [14.0, 8.8, 11.2, 14.2, 11.8, 6.4, 9.8, 11.3, 9.3, 13.6],
    }
    shoes = pd.DataFrame(wear).assign(boy=range(10)).melt("boy", None, "material", "wear")
    fit = rp.lmer("wear ~ material + (1 | boy)", shoes.drop([0, 11]), df="kenward_roger")
    yield "shoes.kr", _f_test(rp.anova(fit.update(". ~ . - material"), fit, test="F").iloc[1])


def infected_herds() -> Numbers:
    formula = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
    fit = rp.glmer(formula, rp.datasets.load("lme4::cbpp"), family="binomial")
    yield "cbpp", fit.glance().iloc[0]
    yield "cbpp.sd_herd", fit.variance_components()["sd"][0]
    yield "cbpp", fit.coefficients().set_index("term")


def salamanders() -> Numbers:
    counts = rp.datasets.load("glmmTMB::Salamanders")
    plain = rp.glmmtmb("count ~ spp * mined + (1 | site)", counts)
    yield "salamanders.aic", plain.glance()["aic"][0]
    yield "salamanders.sd_site", plain.variance_components()["sd"][0]
    more = {"ziformula": "~ spp + mined", "dispformula": "~ DOY"}
    inflated = rp.glmmtmb("count ~ spp + mined + (1 | site)", counts, **more)  # type: ignore[arg-type]
    yield "salamanders", plain.coefficients().query("component == 'location'").set_index("term")
    table = inflated.coefficients().query("term == 'minedno'").set_index("component")
    yield "salamanders_zi", table.rename({"location": "minedno", "zero": "zero_minedno"})


def bitter_wine() -> Numbers:
    wine = rp.datasets.load("ordinal::wine")
    fit = rp.clmm("rating ~ temp + contact + (1 | judge)", wine, nagq=10)
    words = {"tempwarm": "temp", "contactyes": "contact", "1|2": "threshold1"}
    yield "wine", fit.coefficients().set_index("term").rename(words)
    yield "wine.loglik", fit.glance()["log_lik"][0]


def _f_test(test: pd.Series) -> pd.Series:
    return test.drop("df").rename({"df_denominator": "df"})
