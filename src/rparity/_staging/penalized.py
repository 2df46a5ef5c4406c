from rparity.analyses.multi_split import MultiSplit, multi_split
from rparity.analyses.stability import Stability, stability_selection
from rparity.models.glmnet import GlmnetFit, glmnet
from rparity.models.group_lasso import GroupLassoFit, group_lasso

__all__ = [
    "GlmnetFit",
    "GroupLassoFit",
    "MultiSplit",
    "Stability",
    "glmnet",
    "group_lasso",
    "multi_split",
    "stability_selection",
]

GLOSSARY: dict[str, str] = {
    "status": "Whether a coefficient is selected, dropped (shrunk to zero) or unpenalized",
    "entry_lambda": "The largest lambda of the path at which it is not zero; NaN if there is none",
    "unpenalized": "The estimate with every column and no penalty",
    "retained": "The penalized estimate over the unpenalized one",
    "refit_estimate": "The estimate with only the selected columns and no penalty",
    "penalty": "The rule that sets lambda",
    "lambda": "The strength of the penalty",
    "lambda_min": "The lambda with the lowest cross-validated error",
    "lambda_1se": "The largest lambda whose error is within a standard error of the lowest",
    "cv_error": "The mean loss on held-out rows",
    "threshold": "The score above which the event is predicted, or the frequency that is stable",
    "n_folds": "The number of folds",
    "n_selected": "The penalized columns whose coefficient is not zero",
    "selected": "Whether the fit to all the rows selects it",
    "frequency": "The share of subsamples that select it",
    "stable": "Whether the frequency reaches the threshold",
    "min_threshold": "The smallest threshold at which false selections can be bounded",
    "n_pairs": "The pairs of complementary halves that were fitted",
    "n_half": "The rows of a half-sample",
    "n_complement": "The rows of its complement",
    "n_candidates": "The penalized terms that could be selected",
    "mean_selected": "The terms that a half selects, on average",
    "n_stable": "The terms whose frequency reaches the threshold",
    "false_selections": "The bound on the expected number of stable terms that are noise",
}
