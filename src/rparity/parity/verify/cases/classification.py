"""DataSuite 2 manual, "Regression basics": classifying with a model.

Who recommends the cafe, judged from the overall score: thresholds, the ROC curve, calibration and
cross-validation.
"""

import pandas as pd

import rparity as rp
from rparity.parity.verify.cases import Numbers

WIDE = "recommend ~ taste + fresh + value + friendly + quick + slow + wait + age + branch"


def _fit(formula: str = "recommend ~ overall") -> rp.GlmFit:
    return rp.glm(formula, rp.datasets.load("cafe"), family="binomial")


def _decisions(prefix: str, point: pd.Series) -> Numbers:
    yield prefix, point.rename({"youden": "youden_j", "lowest_score": "lowest_probability"})
    # The rule that a threshold amounts to: an overall score of this or more.
    called_yes = _fit().predict()["estimate"] > point["threshold"]
    yield f"{prefix}.lowest_score", rp.datasets.load("cafe").loc[called_yes, "overall"].min()
    yield f"{prefix}.n_called_yes", point["tp"] + point["fp"]
    yield f"{prefix}.n_called_no", point["tn"] + point["fn"]


def thresholds() -> Numbers:
    curve = rp.roc(_fit())
    half = curve.metrics(0.5).iloc[0]
    yield "sample.n_distinct_probabilities", len(curve.curve()) - 1
    yield "sample", half.rename({"baseline_accuracy": "no_information_rate"})
    yield from _decisions("half", half)
    yield "half.n_correct", curve.accuracy_test(0.5).loc[0, "statistic"]

    best = curve.threshold().iloc[0]
    yield from _decisions("youden", best)
    yield "youden.specificity_gain", 100 * (best["specificity"] - half["specificity"])
    yield "youden.sensitivity_loss", 100 * (half["sensitivity"] - best["sensitivity"])
    rarer = curve.threshold(prevalence=0.3).iloc[0]
    yield "youden", rarer.add_suffix("_at_prevalence_30")

    yield from _decisions("closest", curve.threshold("closest_topleft").iloc[0])
    readings = curve.threshold("cost", cost=3)
    yield from _decisions("cost", readings.iloc[0])
    yield "cost.reverse_threshold", readings.loc[1, "threshold"]
    points = curve.curve()
    yield "f1.all_positive", points.loc[0, "f1"]
    yield from _decisions("f1", points.nlargest(1, "f1").iloc[0].rename({"f1": "maximum"}))


def areas_under_the_curve() -> Numbers:
    overall = rp.roc(_fit())
    yield "roc.auc", overall.auc().iloc[0]
    taste = rp.roc("recommend ~ taste", rp.datasets.load("cafe").dropna(subset="overall"))
    yield "delong.taste_auc", taste.auc().iloc[0]
    yield "delong", rp.roc_test(overall, taste).iloc[0].rename({"estimate": "difference"})


def calibration() -> Numbers:
    fit = _fit()
    yield "calibration", rp.brier_score(fit).iloc[0]
    by_overall = rp.calibration(fit, groups="distinct").groups().rename(lambda at: at + 1)
    words = {"n_events": "n_yes", "estimate": "observed_share"}
    yield "calibration.score", by_overall.rename(columns=words)
    yield "hosmer_lemeshow", rp.hosmer_lemeshow(fit).iloc[0]
    yield "le_cessie", rp.le_cessie(fit).iloc[0]


def cross_validation() -> Numbers:
    yield "roc.cv_auc", rp.cv_auc(_fit()).auc().loc[0, "estimate"]
    wide = _fit(WIDE)
    yield "wide.n", wide.provenance.rows_used
    area = rp.cv_auc(wide).auc().iloc[0]
    yield "wide.auc", area["auc_in_sample"]
    yield "wide.cv_auc", area
