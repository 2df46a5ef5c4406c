from rparity.models.robust import LmrobFit, RlmFit, lmrob, rlm
from rparity.models.rq import RqFit, equal_slopes_test, rq

__all__ = ["LmrobFit", "RlmFit", "RqFit", "equal_slopes_test", "lmrob", "rlm", "rq"]

GLOSSARY: dict[str, str] = {
    "robustness_weight": "How much of the row a robust fit counts, from 0 to 1",
    "rejected": "Whether the robustness weight is below 0.1 over the number of rows",
    "tuning": "The residual, in scales, at which Huber's weight starts to fall or MM's is zero",
    "mean_weight": "The mean robustness weight",
    "n_rejected": "The rows that a robust fit rejects",
    "n_below_half": "The rows whose robustness weight is below 0.5, the rejected among them",
    "tau": "The quantile that a line is fitted to",
    "tau_*": "The estimate at the quantile that ends the column's name",
    "least_squares": "The least-squares estimate on the same rows, with the same weights",
    "r1": "Koenker and Machado's R1: one less the loss over the null loss",
    "loss": "The sum that a quantile line minimizes: residuals weighted by tau or 1 - tau",
    "null_loss": "The loss of the model with only the intercept",
    "share_below": "The (weighted) share of rows strictly below the line",
}
