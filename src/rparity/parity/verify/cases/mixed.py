"""The mixed models of the papers and vignettes behind lme4, pbkrtest, glmmTMB and ordinal."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row


def sleep_study() -> Numbers:
    sleep = rp.datasets.load("lme4::sleepstudy")
    fit = rp.lmer("Reaction ~ Days + (Days | Subject)", sleep)
    yield "sleep.reml", -2 * fit.glance()["log_lik"][0]
    intercept, days = (terms for _, terms in fit.coefficients().iterrows())
    yield from coefficient("sleep.intercept", intercept, "se")
    yield from coefficient("sleep.days", days, "se")
    names = ("sleep.sd_intercept", "sleep.sd_days", "sleep.sigma")
    yield from zip(names, fit.variance_components()["sd"], strict=True)
    yield "sleep.correlation", fit.random_correlations()["estimate"][0]
    smaller = (rp.lmer(f"Reaction ~ Days + ({bar} Subject)", sleep) for bar in ("1 |", "Days ||"))
    ratios = rp.anova(next(smaller), next(smaller), fit)["statistic"][1:]
    yield from zip(("sleep.lr_slope", "sleep.lr_correlation"), ratios, strict=True)
    columns = {"f": "statistic", "df": "df_denominator", "p": "p_value"}
    columns = {f"satterthwaite_{key}": column for key, column in columns.items()}
    yield from row("sleep_tests", rp.anova(fit).iloc[0], **columns)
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
    test = rp.anova(fit.update(". ~ . - material"), fit, test="F").iloc[1]
    yield from row("shoes", test, kr_f="statistic", kr_df="df_denominator", kr_p="p_value")


def infected_herds() -> Numbers:
    formula = "cbind(incidence, size - incidence) ~ period + (1 | herd)"
    fit = rp.glmer(formula, rp.datasets.load("lme4::cbpp"), family="binomial")
    yield from row("cbpp", fit.glance().iloc[0], aic="aic", loglik="log_lik")
    yield "cbpp.sd_herd", fit.variance_components()["sd"][0]
    estimates = fit.coefficients().set_index("term")["estimate"]
    yield from row("cbpp", estimates, intercept="(Intercept)", period2="period2", period4="period4")


def salamanders() -> Numbers:
    counts = rp.datasets.load("glmmTMB::Salamanders")
    plain = rp.glmmtmb("count ~ spp * mined + (1 | site)", counts)
    yield "salamanders.aic", plain.glance()["aic"][0]
    yield "salamanders.sd_site", plain.variance_components()["sd"][0]
    more = {"ziformula": "~ spp + mined", "dispformula": "~ DOY"}
    inflated = rp.glmmtmb("count ~ spp + mined + (1 | site)", counts, **more)  # type: ignore[arg-type]
    for name, fit, component, term in (
        ("salamanders.intercept", plain, "location", "(Intercept)"),
        ("salamanders.minedno", plain, "location", "minedno"),
        ("salamanders_zi.minedno", inflated, "location", "minedno"),
        ("salamanders_zi.zero_minedno", inflated, "zero", "minedno"),
    ):
        table = fit.coefficients().set_index(["component", "term"])
        yield from coefficient(name, table.loc[component].loc[term], "se")


def bitter_wine() -> Numbers:
    wine = rp.datasets.load("ordinal::wine")
    fit = rp.clmm("rating ~ temp + contact + (1 | judge)", wine, nagq=10)
    table = fit.coefficients().set_index("term")
    yield from coefficient("wine.temp", table.loc["tempwarm"], "se")
    yield from row("wine", table["estimate"], contact="contactyes", threshold1="1|2")
    yield "wine.loglik", fit.glance()["log_lik"][0]
