"""The café's spending with the catering order left in: least squares, Huber and MM."""

import rparity as rp
from rparity.parity.verify.cases import Numbers

FORMULA = "spend_after ~ spend_before"
LINE = ["intercept", "slope"]
CATERING = 135  # The text counts rows from 1.


def least_squares_follows_the_outlier() -> Numbers:
    cafe = rp.datasets.load("cafe_with_outlier")
    yield "ols.row_136", cafe.iloc[CATERING].rename({"spend_before": "x", "spend_after": "y"})
    fit = rp.lm(FORMULA, cafe)
    yield "ols", fit.coefficients().set_axis(LINE)
    glance = fit.glance().iloc[0]
    yield "ols", glance
    residuals = fit.augment()["residual"]
    yield "ols.row_136_residual", residuals.iloc[CATERING]
    yield "ols.row_136_residual_sq", residuals.iloc[CATERING] ** 2
    yield "ols.row_136_pct_of_rss", residuals.iloc[CATERING] ** 2 / glance["deviance"]
    yield "ols.n_below", (residuals < 0).sum()
    yield "ols.pct_below", (residuals < 0).mean()


def huber_bounds_its_pull() -> Numbers:
    fit = rp.rlm(FORMULA, rp.datasets.load("cafe_with_outlier"))
    yield "huber", fit.coefficients().set_axis(LINE)
    yield "huber.row_136_weight", fit.augment()["robustness_weight"].iloc[CATERING]
    yield "huber.n_downweighted", len(fit.downweighted(below=1))


def mm_rejects_it() -> Numbers:
    fit = rp.lmrob(FORMULA, rp.datasets.load("cafe_with_outlier"))
    yield "mm", fit.coefficients().set_axis(LINE)
    glance = fit.glance().iloc[0]
    yield "mm", glance.rename({"sigma": "scale", "mean_weight": "weight_mean"})
    cutoff = glance["tuning"] * glance["sigma"]
    yield "mm.cutoff", cutoff
    rows = fit.augment().rename(columns={"robustness_weight": "weight"})
    yield "mm.weight", rows["weight"].quantile([0.25, 0.5, 0.75]).set_axis(["q1", "q2", "q3"])
    yield "mm.row", rows.iloc[[CATERING, 178]].set_axis([136, 179])
    yield "mm.row_136_over_cutoff", rows["residual"].iloc[CATERING] / cutoff


def mm_without_the_outlier() -> Numbers:
    yield "mm_clean", rp.lmrob(FORMULA, rp.datasets.load("cafe")).coefficients().set_axis(LINE)
