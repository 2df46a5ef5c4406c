"""The café text on logistic regression: who recommends the café, separation, and Firth's cure."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

OVERALL = "recommend ~ overall"
SEPARATED = "recommend ~ taste + top"


def a_straight_line_leaves_the_range_of_probabilities() -> Numbers:
    fit = rp.lm(OVERALL, rp.datasets.load("cafe"))
    for score, value in fit.predict(_at_scores(0, 10))["estimate"].items():
        yield f"linear_probability.fitted_at_{score}", value


def coefficients_odds_and_measures_of_fit() -> Numbers:
    fit = rp.glm(OVERALL, rp.datasets.load("cafe"), family="binomial")
    intercept, slope = fit.coefficients()["estimate"]
    yield "overall.intercept", intercept
    yield "overall.slope", slope
    odds = fit.coefficients(exponentiate=True)
    yield "overall.intercept_odds", odds.loc[0, "estimate"]
    yield from coefficient("overall.odds_ratio", odds.iloc[1], "ci_low", "ci_high")
    for score, value in fit.predict(_at_scores(4, 6, 8, 10), scale="link")["estimate"].items():
        yield f"overall.link_at_{score}", value
    for score, value in fit.predict(_at_scores(1, 4, 6, 7, 8, 10))["estimate"].items():
        yield f"overall.probability_at_{score}", value

    same = ["log_lik", "null_log_lik", "deviance", "null_deviance"]
    same += ["r2_mcfadden", "r2_cox_snell", "r2_nagelkerke"]
    yield from row(
        "overall",
        fit.glance().iloc[0],
        *same,
        n="n_obs",
        null_df="df_null",
        residual_df="df_residual",
        lr_chisq="statistic",
    )
    rows = fit.augment()
    yield "overall.n_yes", (rows["observed"] == 1).sum()
    yield "overall.n_no", (rows["observed"] == 0).sum()
    yield "overall.max_abs_deviance_residual", rows["deviance_residual"].abs().max()


def separation() -> Numbers:
    cafe = _with_top_score()
    counts = pd.crosstab(cafe["top"], cafe["recommend"])
    yield "separation.n_top", counts.loc[1].sum()
    yield "separation.n_top_yes", counts.loc[1, "yes"]
    yield "separation.n_rest", counts.loc[0].sum()
    yield "separation.n_rest_no", counts.loc[0, "no"]
    yield "separation.n_rest_yes", counts.loc[0, "yes"]
    top = rp.glm(SEPARATED, cafe, family="binomial").coefficients().iloc[-1]
    yield from row("separation.top", top, "estimate", "std_error", "p_value")


def firths_penalty() -> Numbers:
    fit = rp.firth(SEPARATED, _with_top_score(), interval="wald")
    yield from row("firth.top", fit.coefficients().iloc[-1], "estimate", "std_error", "p_value")
    yield "firth.top.odds_ratio", fit.coefficients(exponentiate=True)["estimate"].iloc[-1]
    unseparated = rp.firth(OVERALL, rp.datasets.load("cafe"))
    yield "firth_overall.slope", unseparated.coefficients().loc[1, "estimate"]


def events_per_parameter() -> Numbers:
    formula = "recommend ~ taste + fresh + value + friendly + quick + slow + branch"
    fit = rp.glm(formula, rp.datasets.load("cafe"), family="binomial")
    glance = fit.glance().iloc[0]
    yield from row("events", glance, n="n_obs", n_slopes="df", per_parameter="events_per_parameter")
    yield "events.n_rarer", fit.augment()["observed"].value_counts().min()


def _at_scores(*scores: int) -> pd.DataFrame:
    return pd.DataFrame({"overall": scores}, index=list(scores))


def _with_top_score() -> pd.DataFrame:
    cafe = rp.datasets.load("cafe").dropna(subset="overall")
    return cafe.assign(top=(cafe["overall"] == 10).astype(int))
