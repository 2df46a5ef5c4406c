"""The area under the ROC curve on rows that the fit has not seen."""

from dataclasses import replace
from typing import Annotated

import pandas as pd

from rparity.analyses.classifiers.scores import PLACEMENTS, SCORED, Scoring, score
from rparity.base.checks import Count, Proportion, Range, Seed, checked, fits
from rparity.errors import InputError
from rparity.fitting import DAT, FIT
from rparity.formula.syntax import SPLINES, SUMMARIES
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Headed
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

_LEARNERS = SUMMARIES | SPLINES | {"scale", "poly", "cut"}
_FOLDS = Code("folds")
_HELD_OUT = Code("held_out")
_AREAS = Code("areas")


class CvAuc(Headed):
    """A binomial fit's area under the ROC curve, by repeated stratified cross-validation."""

    _main_query = rcode.call("cv_auc_table", _AREAS, SCORED, level=0.95)
    nfolds: int
    repeats: int

    def auc(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """Give the mean AUC of the folds, with its confidence interval.

        The variance is that of `cvAUC::ci.cvAUC`, averaged over the repetitions, plus the variance
        of the mean over repetitions. As a repair, a tied pair counts as a half in it, as it does in
        the AUC.

        Args:
            level: The confidence level of the interval.

        Returns:
            A table of one row, with `estimate`, `std_error`, `conf_low` and `conf_high`.
            `auc_in_sample` is the AUC on the fit's own rows.
        """
        return self._table(rcode.call("cv_auc_table", _AREAS, SCORED, level=level), level=level)

    def folds(self) -> pd.DataFrame:
        """Give the AUC of each fold.

        Returns:
            A table with a row for each `repetition` and `fold`, its size `n`, and its `auc`.
        """
        return self._table(f"{_AREAS}[{rcode.literal(['repetition', 'fold', 'n', 'auc'])}]")

    def draws(self) -> pd.DataFrame:
        """List each row's fold and held-out probability.

        Returns:
            A table with a row for each `repetition` and `row` (a position in the data, from 1), and
            its `fold`, `observed` class and held-out `score`.
        """
        return self._table(rcode.call("cv_auc_draws", SCORED, _FOLDS, _HELD_OUT))


@checked
def cv_auc(
    fit: Scoring,
    *,
    nfolds: Annotated[int, Range(2, 2**31 - 1, closed=True)] = 10,
    repeats: Count = 10,
    seed: Seed = 42,
    jobs: Jobs = None,
    repair: bool | None = None,
) -> CvAuc:
    """Estimate the area under the ROC curve (AUC) by repeated stratified cross-validation.

    The model is refitted without each fold, and the AUCs of the held-out folds are averaged. Knots,
    means and breaks that the formula takes from the data come from each fold's training rows. So
    does a penalty of "1se" or "min", which is chosen again with what is left of the fit's own
    folds. A row that stands for several trials is assigned to folds trial by trial.

    Args:
        fit: A binomial fit, which may be penalized.
        nfolds: The number of folds. Each class is divided evenly among them, and so needs at least
            this many rows.
        repeats: The number of repetitions, each with new folds.
        seed: The seed of R's random number generator, for the first repetition's folds. Each
            further repetition uses the next number.
        jobs: The number of worker processes. The result does not depend on it.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `CvAuc`. Its `auc()`, `folds()` and `draws()` give tables.

    In R:
        `cvAUC::ci.cvAUC(held_out, observed, folds = folds)`, for each repetition.

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> fit = rp.glm("type ~ glu + bmi + ped", train, family="binomial")
        >>> rp.cv_auc(fit, nfolds=5, repeats=2).auc().round(3)
           estimate  std_error  conf_low  conf_high  auc_in_sample
        0     0.809      0.032     0.747      0.871          0.816
    """
    if not fits(seed + repeats - 1, Seed):
        raise InputError(f"`seed` is too large: each of the {repeats} repetitions adds 1 to it.")
    scores = score(fit, rests_on=PLACEMENTS)
    called = {
        name for variable in fit.handle.design.formula.tree.predictors for name in variable.calls
    }
    learners = sorted({name.removeprefix("splines::") for name in called} & _LEARNERS)
    script = scores.script.then(
        rcode.assign(
            _FOLDS, rcode.call("repeated_class_folds", SCORED, nfolds, repeats, seed=seed)
        ),
        rcode.assign("designs", rcode.call("fold_designs", FIT, DAT, SCORED, learners)),
    )
    work = Code("function(i) held_out_scores(fit, designs, scored, folds[, i])")
    script = repeat(script, _HELD_OUT, work, repeats, "Cross-validation", jobs)
    areas = rcode.call("fold_areas", FIT, SCORED, _FOLDS, _HELD_OUT)
    script = script.then(rcode.assign(_AREAS, areas))
    warnings = run_steps(script, scores.script, *scores.warnings)
    folds = f"{repeats} x {nfolds} stratified folds, seed {seed}"
    lines = ("Cross-validated area under the ROC curve", folds, *scores.heading())
    return CvAuc(script, warnings, replace(scores.provenance, seed=seed), lines, nfolds, repeats)
