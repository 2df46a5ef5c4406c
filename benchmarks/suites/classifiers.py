"""ROC curves against the bare pROC calls, and cross-validated AUC against a loop of glm()."""

import numpy as np
import pandas as pd
from harness import OURS, BareR, race

import rparity as rp

ROC = """
curve <- pROC::roc(d$y, d$score, levels = c(0, 1), direction = "<"); found <- pROC::ci.auc(curve)
"""
# The areas alone: the loop is spared the interval, which rparity computes.
LOOP = """
areas <- sapply(1:10, function(r) {
  set.seed(41 + r)
  fold <- integer(nrow(d))
  for (class in 1:0) fold[sample(which(d$y == class))] <- rep_len(1:10, sum(d$y == class))
  sapply(1:10, function(k) {
    p <- predict(glm(y ~ ., binomial, d[fold != k, ]), d[fold == k, ], type = "response")
    event <- d$y[fold == k] == 1
    (mean(rank(p)[event]) - (sum(event) + 1) / 2) / sum(!event)
  })
})
found <- mean(areas)
"""


def _outcome(rng, eta):
    return (rng.logistic(size=len(eta)) < eta).astype(float)


def _scores(seed):
    rng = np.random.default_rng(seed)
    score = rng.normal(size=1_000_000)
    return pd.DataFrame({"y": _outcome(rng, score), "score": score})


def _predictors(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(200, 9))).add_prefix("x")
    return frame.assign(y=_outcome(rng, frame.sum(axis=1) / 2))


def _race(r, work, make, ours, theirs, goal, rounds):
    """Both sides must find the same numbers."""
    name, code = theirs
    found = []

    def prepare(number):
        frame = make(number)
        r.put("d", frame)
        return frame

    contenders = {OURS: lambda frame: found.append(ours(frame)), name: lambda _: r(code)}
    figures = race(work, contenders, {name: goal}, prepare=prepare, rounds=rounds)
    np.testing.assert_allclose(found[-1], r.numbers("found"), rtol=1e-12)
    return figures


def _roc(frame):
    return rp.roc("y ~ score", frame).auc().loc[0, ["conf_low", "estimate", "conf_high"]].tolist()


def _cv_auc(frame):
    return rp.cv_auc(rp.glm("y ~ .", frame, family="binomial")).auc()["estimate"].tolist()


def figures():
    with BareR() as r:
        work = "roc with its interval, 1,000,000 scores"
        yield from _race(r, work, _scores, _roc, ("bare R", ROC), 1.3, 3)
        work = "10 x 10 cross-validated AUC, 200 rows, 9 predictors"
        yield from _race(r, work, _predictors, _cv_auc, ("a loop of glm()", LOOP), 1 / 3, 15)
