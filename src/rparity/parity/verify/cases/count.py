"""The café text on counts: visits after the new menu, from the Poisson to two-part models."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

VISITS = "visits_after ~ branch + age"


def the_variance_exceeds_the_mean() -> Numbers:
    cafe = rp.datasets.load("cafe")
    for name, guests in [("all", cafe), *cafe.groupby("branch", observed=True)]:
        yield f"describe.{name}", guests["visits_after"].agg({"mean": "mean", "variance": "var"})


def poisson() -> Numbers:
    fit = rp.glm(VISITS, rp.datasets.load("cafe"), family="poisson")
    yield "poisson", fit.coefficients().set_index("term")
    yield from _rate_ratios("poisson", fit)
    yield "poisson.station.percent_change", fit.coefficients(exponentiate=True)["estimate"][1] - 1
    yield "poisson", fit.glance().iloc[0][["n_obs", "aic"]]
    yield "poisson.total_events", fit.augment()["observed"].sum()
    test = rp.count_fit_test(fit).iloc[0]
    yield "poisson.deviance", test["statistic"]
    yield "poisson.residual_df", test["df"]
    test = rp.dispersion_test(fit, variance="quadratic", alternative="two.sided").iloc[0]
    yield "poisson.dispersion", test["dispersion"]
    yield "poisson.score_test", test
    yield "poisson", rp.excess_zeros(fit).iloc[0][["observed_zeros", "expected_zeros"]]


def negative_binomial() -> Numbers:
    fit = rp.glm_nb(VISITS, rp.datasets.load("cafe"))
    yield "negbin", fit.coefficients().set_index("term")
    yield from _rate_ratios("negbin", fit)
    glance = fit.glance().iloc[0]
    yield "negbin", glance
    yield "negbin.zero_shortfall", glance["observed_zeros"] - glance["expected_zeros"]


def zero_inflated() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.zeroinfl(f"{VISITS} | 1", cafe, dist="negbin")
    yield "zinb.structural_zero_share", fit.predict(scale="zero")["estimate"].mean()
    yield from _rate_ratios("zinb", fit)
    yield "zinb", rp.excess_zeros(fit).iloc[0]
    yield "zip", rp.zeroinfl(f"{VISITS} | 1", cafe).glance().iloc[0]


def hurdle() -> Numbers:
    fit = rp.hurdle(f"{VISITS} | 1", rp.datasets.load("cafe"), dist="negbin")
    yield "hurdle.crossing_share", fit.predict(scale="zero")["estimate"].mean()
    yield from _rate_ratios("hurdle", fit)
    yield "hurdle", fit.glance().iloc[0]
    yield "hurdle_branch.zero.station", fit.update(". ~ . | branch").coefficients().iloc[-1]


def _rate_ratios(
    prefix: str, fit: rp.GlmFit | rp.GlmNbFit | rp.ZeroinflFit | rp.HurdleFit
) -> Numbers:
    ratios = fit.coefficients(exponentiate=True).set_index("term")
    yield f"{prefix}.station.irr", ratios.loc["branchStation"]
    yield f"{prefix}.age.irr", ratios.loc["age"]
