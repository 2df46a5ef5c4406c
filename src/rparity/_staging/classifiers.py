from rparity.analyses.calibration import (
    Calibration,
    brier_score,
    calibration,
    hosmer_lemeshow,
    le_cessie,
)
from rparity.analyses.cv_auc import CvAuc, cv_auc
from rparity.analyses.delong import roc_test
from rparity.analyses.roc import RocBootstrap

__all__ = [
    "Calibration",
    "CvAuc",
    "RocBootstrap",
    "brier_score",
    "calibration",
    "cv_auc",
    "hosmer_lemeshow",
    "le_cessie",
    "roc_test",
]

GLOSSARY: dict[str, str] = {
    # Thresholds
    "rule": "How the threshold was chosen",
    "cost": "How many false alarms one missed event is worth",
    "threshold": "The score above which the event is predicted",
    "lowest_score": "The lowest score in the data that predicts the event at this threshold",
    "sensitivity": "The share of events that are predicted",
    "specificity": "The share of non-events that are predicted to be so",
    "youden": "Youden's J: sensitivity plus specificity, less 1",
    "prevalence": "The share of events at which the row's measures are computed",
    "ppv": "The probability of the event where it is predicted",
    "npv": "The probability of no event where none is predicted",
    "baseline_accuracy": "The accuracy of always naming the largest class",
    "measure": "The quantity that the row estimates",
    # Areas and resamples
    "auc": "The area under the ROC curve",
    "auc_a": "The area under the first curve",
    "auc_b": "The area under the second curve",
    "auc_in_sample": "The area on the rows that the model was fitted to",
    "resample": "The number of a bootstrap resample, from 1",
    "repetition": "The number of a deal of the rows into folds, from 1",
    "fold": "The fold in which rows are held out, from 1",
    "row": "A row's position in the data, from 1 as in R",
    "score": "A classifier's probability or other score",
    # Calibration
    "brier": "The mean squared error of the probabilities",
    "brier_reference": "The Brier score of always predicting the prevalence",
    "brier_skill": "1 less the Brier score over its reference",
    "group": "The group that the row is about",
    "n_groups": "The number of groups that were really used",
    "score_low": "The group's lowest probability",
    "score_high": "The group's highest probability",
    "mean_score": "The group's mean probability",
    "n_events": "The number of events",
    "expected_events": "The sum of the predicted probabilities",
    "expected_sum_sq": "The sum of squares that the probabilities lead one to expect",
}
