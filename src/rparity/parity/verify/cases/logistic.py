"""The café text on logistic regression: who recommends the café, separation, and Firth's method."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

OVERALL = "recommend ~ overall"
SEPARATED = "recommend ~ taste + top"
SCORES = pd.DataFrame({"overall": range(11)})


def a_straight_line_leaves_the_range_of_probabilities() -> Numbers:
    fit = rp.lm(OVERALL, rp.datasets.load("cafe"))
    yield "linear_probability.fitted_at", fit.predict(SCORES)


def coefficients_odds_and_measures_of_fit() -> Numbers:
    fit = rp.glm(OVERALL, rp.datasets.load("cafe"), family="binomial")
    yield "overall", fit.coefficients().set_axis(["intercept", "slope"])
    odds = fit.coefficients(exponentiate=True)
    yield "overall", odds.set_axis(["intercept_odds", "odds_ratio"])
    yield "overall.link_at", fit.predict(SCORES, scale="link")
    yield "overall.probability_at", fit.predict(SCORES)

    yield "overall", fit.glance().iloc[0]
    rows = fit.augment()
    yield "overall.n", rows["observed"].value_counts().rename({1: "yes", 0: "no"})
    yield "overall.max_abs_deviance_residual", rows["deviance_residual"].abs().max()


def separation() -> Numbers:
    cafe = _with_top_score()
    counts = pd.crosstab(cafe["top"], cafe["recommend"]).rename({1: "top", 0: "rest"})
    yield "separation.n", counts
    yield "separation.n", counts.sum(axis=1)
    yield "separation.top", rp.glm(SEPARATED, cafe, family="binomial").coefficients().iloc[-1]


def firths_penalty() -> Numbers:
    fit = rp.firth(SEPARATED, _with_top_score(), interval="wald")
    yield "firth.top", fit.coefficients().iloc[-1]
    yield "firth.top.odds_ratio", fit.coefficients(exponentiate=True)["estimate"].iloc[-1]
    unseparated = rp.firth(OVERALL, rp.datasets.load("cafe"))
    yield "firth_overall.slope", unseparated.coefficients().loc[1, "estimate"]


def events_per_parameter() -> Numbers:
    formula = "recommend ~ taste + fresh + value + friendly + quick + slow + branch"
    fit = rp.glm(formula, rp.datasets.load("cafe"), family="binomial")
    yield "events", fit.glance().iloc[0].rename({"events_per_parameter": "per_parameter"})
    yield "events.n_rarer", fit.augment()["observed"].value_counts().min()


def _with_top_score() -> pd.DataFrame:
    cafe = rp.datasets.load("cafe").dropna(subset="overall")
    return cafe.assign(top=(cafe["overall"] == 10).astype(int))
