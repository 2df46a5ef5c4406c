"""DataSuite 2 manual, "Regression basics": classifying with a model.

Who recommends the cafe, judged from the overall score: thresholds, the ROC curve, calibration and
cross-validation.
"""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers, coefficient, row

WIDE = "recommend ~ taste + fresh + value + friendly + quick + slow + wait + age + branch"
RATES = ("sensitivity", "specificity", "ppv", "npv", "accuracy")


def _fit(formula: str = "recommend ~ overall") -> rp.GlmFit:
    return rp.glm(formula, rp.datasets.load("cafe"), family="binomial")


def _lowest_overall(point: pd.Series) -> float:
    """The rule that a threshold amounts to: an overall score of this or more."""
    called_yes = _fit().predict()["estimate"] > point["threshold"]
    return float(rp.datasets.load("cafe").loc[called_yes, "overall"].min())


def _decisions(prefix: str, point: pd.Series) -> Numbers:
    yield from row(prefix, point, "tp", "tn", "fn", *RATES, youden_j="youden")
    yield f"{prefix}.lowest_score", _lowest_overall(point)
    yield f"{prefix}.n_called_yes", point["tp"] + point["fp"]
    yield f"{prefix}.n_called_no", point["tn"] + point["fn"]


def thresholds() -> Numbers:
    curve = rp.roc(_fit())
    half = curve.metrics(0.5).iloc[0]
    yield "sample.n_distinct_probabilities", len(curve.curve()) - 1
    yield from row("sample", half, prevalence="prevalence", no_information_rate="baseline_accuracy")
    yield from _decisions("half", half)
    yield "half.fp", half["fp"]
    yield "half.n_correct", curve.accuracy_test(0.5).loc[0, "statistic"]

    best = curve.threshold().iloc[0]
    yield from _decisions("youden", best)
    yield from row("youden", best, threshold="threshold", f1="f1")
    yield "youden.specificity_gain", 100 * (best["specificity"] - half["specificity"])
    yield "youden.sensitivity_loss", 100 * (half["sensitivity"] - best["sensitivity"])
    rarer = curve.threshold(prevalence=0.3).iloc[0]
    yield from row("youden", rarer, ppv_at_prevalence_30="ppv", npv_at_prevalence_30="npv")

    closest = curve.threshold("closest_topleft").iloc[0]
    yield from row("closest", closest, "threshold", "sensitivity", "specificity")
    yield "closest.lowest_score", _lowest_overall(closest)
    readings = curve.threshold("cost", cost=3)
    yield from row("cost", readings.iloc[0], "threshold", "specificity", "fn")
    yield "cost.lowest_score", _lowest_overall(readings.iloc[0])
    yield "cost.reverse_threshold", readings.loc[1, "threshold"]
    points = curve.curve()
    yield "f1.maximum", points["f1"].max()
    yield "f1.all_positive", points.loc[0, "f1"]
    yield "f1.lowest_score", _lowest_overall(points.nlargest(1, "f1").iloc[0])


def areas_under_the_curve() -> Numbers:
    overall = rp.roc(_fit())
    yield from coefficient("roc.auc", overall.auc().iloc[0], "ci_low", "ci_high")
    taste = rp.roc("recommend ~ taste", rp.datasets.load("cafe").dropna(subset="overall"))
    yield from coefficient("delong.taste_auc", taste.auc().iloc[0], "ci_low", "ci_high")
    test = rp.roc_test(overall, taste).iloc[0]
    yield from row("delong", test, difference="estimate", z="statistic", p_value="p_value")


def calibration() -> Numbers:
    fit = _fit()
    brier = rp.brier_score(fit).iloc[0]
    yield from row("calibration", brier, "brier", "brier_reference", "brier_skill")
    by_overall = rp.calibration(fit, groups="distinct").groups()
    for overall in (7, 8):
        prefix, group = f"calibration.score_{overall}", by_overall.iloc[overall - 1]
        yield from row(prefix, group, n="n", n_yes="n_events", observed_share="estimate")
    test = rp.hosmer_lemeshow(fit).iloc[0]
    yield from row("hosmer_lemeshow", test, "n_groups", "df", "p_value", chisq="statistic")
    yield from row("le_cessie", rp.le_cessie(fit).iloc[0], z="statistic", p_value="p_value")


def cross_validation() -> Numbers:
    yield "roc.cv_auc", rp.cv_auc(_fit()).auc().loc[0, "estimate"]
    wide = _fit(WIDE)
    yield "wide.n", wide.provenance.rows_used
    area = rp.cv_auc(wide).auc().iloc[0]
    yield "wide.auc", area["auc_in_sample"]
    yield from coefficient("wide.cv_auc", area, "ci_low", "ci_high")
