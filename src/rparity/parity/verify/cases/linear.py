"""DataSuite's guide to regression: the line, its residuals and predictions, several predictors."""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

SIMPLE = "spend_after ~ spend_before"


def the_line_and_its_predictions() -> Numbers:
    cafe = rp.datasets.load("cafe")
    fit = rp.lm(SIMPLE, cafe)
    intercept, slope = (values for _, values in fit.coefficients().iterrows())
    yield "simple.intercept", intercept["estimate"]
    yield from coefficient("simple.slope", slope, "se", "t", "p", "ci_low", "ci_high")
    yield "simple.t_critical", (slope["conf_high"] - slope["estimate"]) / slope["std_error"]
    yield "simple.beta", fit.coefficients(standardize=True).loc[1, "estimate"]
    yield from row(
        "simple",
        fit.glance().iloc[0],
        "df_residual",
        "sigma",
        n="n_obs",
        r2="r_squared",
        f="statistic",
        f_df1="df",
    )

    used = cafe.dropna(subset="spend_after")
    yield from row("simple", used["spend_before"].describe(), x_min="min", x_max="max")
    yield "simple.x_mean", used["spend_before"].mean()
    centred = rp.lm("spend_after ~ scale(spend_before, scale = FALSE)", used)
    yield "simple.centred_intercept", centred.coefficients().loc[0, "estimate"]

    new = pd.DataFrame({"spend_before": [8, 12, 20]}, index=[8, 12, 20])
    for spend, estimate in fit.predict(new)["estimate"].items():
        yield f"simple.predict_at_{spend}", estimate
    mean, single = fit.predict(new).iloc[1], fit.predict(new, interval="prediction").iloc[1]
    for name, at_12 in {"mean_ci": mean, "prediction_interval": single}.items():
        yield f"simple.{name}_at_12_low", at_12["conf_low"]
        yield f"simple.{name}_at_12_high", at_12["conf_high"]
    yield "data.n_spend_before_above_15", (cafe["spend_before"] > 15).sum()


def fitted_values_and_residuals() -> Numbers:
    cafe = rp.datasets.load("cafe")
    cafe.index += 1  # The text counts its rows from 1.
    fit = rp.lm(SIMPLE, cafe)
    rows = cafe.join(fit.augment()).join(rp.influence(fit).augment()["std_residual"])
    for number in (1, 179):
        for name, column in {"x": "spend_before", "y": "observed"}.items():
            yield f"simple.row_{number}_{name}", rows.loc[number, column]
        for column in ("fitted", "residual"):
            yield f"simple.row_{number}_{column}", rows.loc[number, column]
    yield "simple.largest_residual_row", rows["residual"].abs().idxmax()
    yield "simple.residual_sd", rows["residual"].std()

    sizes = rows["std_residual"].dropna().abs()
    yield "simple.n_std_resid_over_2", (sizes > 2).sum()
    yield "simple.pct_std_resid_over_2", (sizes > 2).mean()
    yield "simple.n_std_resid_over_3", (sizes > 3).sum()
    yield "simple.row_179_std_resid", rows.loc[179, "std_residual"]


def two_predictors_in_different_units() -> Numbers:
    fit = rp.lm("overall ~ taste + wait", rp.datasets.load("cafe"))
    yield from row("two", fit.glance().iloc[0], n="n_obs", r2="r_squared")
    yield from row("two", _estimates(fit), taste="taste", wait="wait")
    betas = _estimates(fit, standardize=True)
    yield from row("two", betas, taste_beta="taste", wait_beta="wait")
    yield "two.beta_ratio", abs(betas["taste"] / betas["wait"])


def adjusting_the_branches_for_earlier_spending() -> Numbers:
    cafe = rp.datasets.load("cafe")
    means = cafe.groupby("branch")["spend_before"].mean()
    yield from row("branch_means", means, station="Station", riverside="Riverside")

    three = rp.lm("spend_after ~ spend_before + age + branch", cafe)
    before_branch = three.update(". ~ . - age")
    fits = {
        "before_194": three.update(SIMPLE),
        "before_branch_194": before_branch,
        "three": three,
    }
    for name, fit in fits.items():
        yield from row(name, fit.glance().iloc[0], r2="r_squared", adj_r2="adj_r_squared")
    fits = {"branch_194": three.update(". ~ branch"), "before_branch_194": before_branch}
    for name, fit in fits.items():
        yield from row(name, fit.coefficients().iloc[-1], station="estimate", station_p="p_value")

    overall = three.glance().iloc[0]
    yield from row(
        "three", overall, n="n_obs", f2="f_squared", f="statistic", f_df1="df", f_df2="df_residual"
    )
    yield "three.r2_gain_age", overall["r_squared"] - before_branch.glance()["r_squared"].item()
    yield "three.station", _estimates(three)["branchStation"]
    yield "three.station_beta", _estimates(three, standardize=True)["branchStation"]
    cafe["branch"] = pd.Categorical(cafe["branch"], ["Station", "Riverside"])
    yield "three.riverside", _estimates(rp.lm(three.formula, cafe))["branchRiverside"]


def _estimates(fit: rp.LmFit, standardize: bool = False) -> pd.Series:
    return fit.coefficients(standardize=standardize).set_index("term")["estimate"]
