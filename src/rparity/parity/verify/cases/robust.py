"""The café's spending with the catering order left in: least squares, Huber and MM."""

import rparity as rp
from rparity.parity.verify.cases import Numbers, row

FORMULA = "spend_after ~ spend_before"
CATERING = 135  # The text counts rows from 1.


def least_squares_follows_the_outlier() -> Numbers:
    cafe = rp.datasets.load("cafe_with_outlier")
    yield from row("ols", cafe.iloc[CATERING], row_136_x="spend_before", row_136_y="spend_after")
    fit = rp.lm(FORMULA, cafe)
    yield from _line("ols", fit)
    glance = fit.glance().iloc[0]
    yield from row("ols", glance, n="n_obs", r2="r_squared", sigma="sigma")
    residuals = fit.augment()["residual"]
    yield "ols.row_136_residual", residuals.iloc[CATERING]
    yield "ols.row_136_residual_sq", residuals.iloc[CATERING] ** 2
    yield "ols.row_136_pct_of_rss", residuals.iloc[CATERING] ** 2 / glance["deviance"]
    yield "ols.n_below", (residuals < 0).sum()
    yield "ols.pct_below", (residuals < 0).mean()


def huber_bounds_its_pull() -> Numbers:
    fit = rp.rlm(FORMULA, rp.datasets.load("cafe_with_outlier"))
    yield from _line("huber", fit)
    yield "huber.row_136_weight", fit.augment()["robustness_weight"].iloc[CATERING]
    yield "huber.n_downweighted", len(fit.downweighted(below=1))


def mm_rejects_it() -> Numbers:
    fit = rp.lmrob(FORMULA, rp.datasets.load("cafe_with_outlier"))
    yield from _line("mm", fit)
    yield from row("mm", fit.coefficients().iloc[1], slope_se="std_error", slope_t="statistic")
    glance = fit.glance().iloc[0]
    yield from row("mm", glance, scale="sigma", tuning="tuning", r2="r_squared")
    yield from row("mm", glance, "n_rejected", "n_below_half", weight_mean="mean_weight")
    cutoff = glance["tuning"] * glance["sigma"]
    yield "mm.cutoff", cutoff
    rows = fit.augment()
    for quartile in (1, 2, 3):
        yield f"mm.weight_q{quartile}", rows["robustness_weight"].quantile(quartile / 4)
    for number in (136, 179):
        yield f"mm.row_{number}_weight", rows["robustness_weight"].iloc[number - 1]
        yield f"mm.row_{number}_residual", rows["residual"].iloc[number - 1]
    yield "mm.row_136_over_cutoff", rows["residual"].iloc[CATERING] / cutoff


def mm_without_the_outlier() -> Numbers:
    yield from _line("mm_clean", rp.lmrob(FORMULA, rp.datasets.load("cafe")))


def _line(name: str, fit: rp.Fit) -> Numbers:
    intercept, slope = fit.coefficients()["estimate"]
    yield f"{name}.intercept", intercept
    yield f"{name}.slope", slope
