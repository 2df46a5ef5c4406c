"""The café text on counts: visits after the new menu, from the Poisson to two-part models."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, row

VISITS = "visits_after ~ branch + age"
_TERMS = {"station": "branchStation", "age": "age"}


def the_variance_exceeds_the_mean() -> Numbers:
    cafe = rp.datasets.load("cafe")
    groups = {"all": cafe} | dict(list(cafe.groupby("branch", observed=True)))
    for name, guests in groups.items():
        yield f"describe.{str(name).lower()}.mean", guests["visits_after"].mean()
        yield f"describe.{str(name).lower()}.variance", guests["visits_after"].var()


def poisson() -> Numbers:
    fit = rp.glm(VISITS, rp.datasets.load("cafe"), family="poisson")
    table, ratios = fit.coefficients(), fit.coefficients(exponentiate=True)
    yield from _terms("poisson", table, "estimate", "std_error", "p_value")
    yield from _terms("poisson", ratios, irr="estimate")
    station = ratios.iloc[1]
    yield from row("poisson.station", station, irr_ci_low="conf_low", irr_ci_high="conf_high")
    yield "poisson.station.percent_change", station["estimate"] - 1
    yield from row("poisson", fit.glance().iloc[0], n="n_obs", aic="aic")
    yield "poisson.total_events", fit.augment()["observed"].sum()
    yield from row(
        "poisson", rp.count_fit_test(fit).iloc[0], deviance="statistic", residual_df="df"
    )
    test = rp.dispersion_test(fit, variance="quadratic", alternative="two.sided").iloc[0]
    yield "poisson.dispersion", test["dispersion"]
    yield from row("poisson.score_test", test, z="statistic", p_value="p_value")
    yield from row("poisson", rp.excess_zeros(fit).iloc[0], "observed_zeros", "expected_zeros")


def negative_binomial() -> Numbers:
    fit = rp.glm_nb(VISITS, rp.datasets.load("cafe"))
    table, glance = fit.coefficients(), fit.glance().iloc[0]
    yield "negbin.station.estimate", table.loc[1, "estimate"]
    yield from _terms("negbin", table, "std_error", "p_value")
    yield from _terms("negbin", fit.coefficients(exponentiate=True), irr="estimate")
    yield from row("negbin", glance, "theta", "theta_std_error", "aic", "bic", "expected_zeros")
    yield "negbin.zero_shortfall", glance["observed_zeros"] - glance["expected_zeros"]


def zero_inflated() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.zeroinfl(f"{VISITS} | 1", cafe, dist="negbin")
    yield "zinb.structural_zero_share", fit.predict(scale="zero")["estimate"].mean()
    yield from _terms("zinb", fit.coefficients(exponentiate=True), irr="estimate")
    yield from row("zinb", rp.excess_zeros(fit).iloc[0], "expected_zeros", "aic", "bic")
    poisson = rp.zeroinfl(f"{VISITS} | 1", cafe)
    yield from row("zip", poisson.glance().iloc[0], "expected_zeros", "aic")


def hurdle() -> Numbers:
    fit = rp.hurdle(f"{VISITS} | 1", rp.datasets.load("cafe"), dist="negbin")
    yield "hurdle.crossing_share", fit.predict(scale="zero")["estimate"].mean()
    yield from _terms("hurdle", fit.coefficients(exponentiate=True), irr="estimate")
    yield from row("hurdle", fit.glance().iloc[0], "expected_zeros", "theta", "aic")
    station = fit.update(". ~ . | branch").coefficients().iloc[-1]
    yield from row("hurdle_branch.zero.station", station, "estimate", "std_error", "p_value")


def _terms(prefix: str, table: pd.DataFrame, *same: str, **columns: str) -> Numbers:
    for name, term in _TERMS.items():
        yield from row(f"{prefix}.{name}", table[table["term"] == term].iloc[0], *same, **columns)
