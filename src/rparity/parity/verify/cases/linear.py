"""DataSuite's guide to regression: the line, its residuals and predictions, several predictors."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

SIMPLE = "spend_after ~ spend_before"


def the_line_and_its_predictions() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.lm(SIMPLE, cafe)
    intercept, slope = (values for _, values in fit.coefficients().iterrows())
    yield "simple.intercept", intercept
    yield "simple.slope", slope
    yield "simple.t_critical", (slope["conf_high"] - slope["estimate"]) / slope["std_error"]
    yield "simple.beta", fit.coefficients(standardize=True).loc[1, "estimate"]
    yield "simple", fit.glance().iloc[0]

    used = cafe.dropna(subset="spend_after")
    yield "simple.x", used["spend_before"].agg(["min", "max", "mean"])
    centred = rp.lm("spend_after ~ scale(spend_before, scale = FALSE)", used)
    yield "simple.centred_intercept", centred.coefficients().loc[0, "estimate"]

    new = pd.DataFrame({"spend_before": [8, 12, 20]}, index=[8, 12, 20])
    yield "simple.predict_at", fit.predict(new)
    limits = {"conf_low": "low", "conf_high": "high"}
    yield "simple.mean_ci_at", fit.predict(new).rename(columns=limits)
    single = fit.predict(new, interval="prediction")
    yield "simple.prediction_interval_at", single.rename(columns=limits)
    yield "data.n_spend_before_above_15", (cafe["spend_before"] > 15).sum()


def fitted_values_and_residuals() -> Numbers:
    cafe = rp.datasets.load("cafe")
    cafe.index += 1  # The text counts its rows from 1.
    fit = rp.lm(SIMPLE, cafe)
    rows = cafe.join(fit.augment()).join(rp.influence(fit).augment()["std_residual"])
    words = {"spend_before": "x", "observed": "y", "std_residual": "std_resid"}
    yield "simple.row", rows.loc[[1, 179]].rename(columns=words)
    yield "simple.largest_residual_row", rows["residual"].abs().idxmax()
    yield "simple.residual_sd", rows["residual"].std()

    sizes = rows["std_residual"].dropna().abs()
    yield "simple.n_std_resid_over_2", (sizes > 2).sum()
    yield "simple.pct_std_resid_over_2", (sizes > 2).mean()
    yield "simple.n_std_resid_over_3", (sizes > 3).sum()


def two_predictors_in_different_units() -> Numbers:
    fit = rp.lm("overall ~ taste + wait", rp.datasets.load("cafe"))
    yield "two", fit.glance().iloc[0]
    yield "two", _estimates(fit)
    betas = _estimates(fit, standardize=True)
    yield "two", betas.add_suffix("_beta")
    yield "two.beta_ratio", abs(betas["taste"] / betas["wait"])


def adjusting_the_branches_for_earlier_spending() -> Numbers:
    cafe = rp.datasets.load("cafe")
    yield "branch_means", cafe.groupby("branch")["spend_before"].mean()

    three = rp.lm("spend_after ~ spend_before + age + branch", cafe)
    before_branch = three.update(". ~ . - age")
    yield "before_194", three.update(SIMPLE).glance().iloc[0]
    yield "before_branch_194", before_branch.glance().iloc[0]
    yield "before_branch_194.station", before_branch.coefficients().iloc[-1]
    yield "branch_194.station", three.update(". ~ branch").coefficients().iloc[-1]

    overall = three.glance().iloc[0]
    yield "three", overall.rename({"f_squared": "f2"})
    yield "three.r2_gain_age", overall["r_squared"] - before_branch.glance()["r_squared"].item()
    yield "three.station", _estimates(three)["branchStation"]
    yield "three.station_beta", _estimates(three, standardize=True)["branchStation"]
    cafe["branch"] = pd.Categorical(cafe["branch"], ["Station", "Riverside"])
    yield "three.riverside", _estimates(rp.lm(three.formula, cafe))["branchRiverside"]


def _estimates(fit: rp.LmFit, standardize: bool = False) -> pd.Series:
    return fit.coefficients(standardize=standardize).set_index("term")["estimate"]
