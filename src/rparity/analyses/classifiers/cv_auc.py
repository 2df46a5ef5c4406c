"""The area under the ROC curve on rows that the fit has not seen."""

from dataclasses import replace
from typing import Annotated

import pandas as pd

from rparity.analyses.classifiers.scores import PLACEMENTS, SCORED, Scores, Scoring, score
from rparity.base.checks import Count, Proportion, Range, Seed, checked, fits
from rparity.errors import InputError
from rparity.fitting import DAT, FIT
from rparity.formula.syntax import SPLINES, SUMMARIES
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Result
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

_LEARNERS = SUMMARIES | SPLINES | {"scale", "poly", "cut"}
_FOLDS = Code("folds")
_HELD_OUT = Code("held_out")
_AREAS = Code("areas")


class CvAuc(Result):
    """A binomial fit's area under the ROC curve, by repeated stratified cross-validation."""

    _main_query = rcode.call("cv_auc_table", _AREAS, SCORED, level=0.95)
    _scores: Scores
    nfolds: int
    repeats: int

    def auc(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The mean of the folds' areas with its interval, beside the area on the fit's own rows.

        The variance is the mean of the repetitions' by `cvAUC::ci.cvAUC`, plus that of the mean
        over repetitions. As a repair, tied scores count a half in it, as they do in the area.

        Args:
            level: The coverage of the limits.
        """
        return self._table(rcode.call("cv_auc_table", _AREAS, SCORED, level=level), level=level)

    def folds(self) -> pd.DataFrame:
        """The size and the area of each `fold` of each `repetition`."""
        return self._table(f"{_AREAS}[{rcode.literal(['repetition', 'fold', 'n', 'auc'])}]")

    def draws(self) -> pd.DataFrame:
        """For each `repetition` and `row` (a position from 1), its `fold` and held-out `score`."""
        return self._table(rcode.call("cv_auc_draws", SCORED, _FOLDS, _HELD_OUT))

    def _heading(self) -> list[str]:
        return [
            "Cross-validated area under the ROC curve",
            f"{self.repeats} x {self.nfolds} stratified folds, seed {self.provenance.seed}",
            *self._scores.heading(),
        ]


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
    """Refit the model without each fold, and average the areas of the folds left out.

    Knots, means and breaks that the formula takes from the data come from each fold's training
    rows. A row that stands for several trials is dealt out trial by trial. A penalty of "1se"
    or "min" is chosen again from those rows, by what is left of the fit's own folds.

    Args:
        fit: A binomial `glm`, `glmnet` or `group_lasso`, or a `firth` fit.
        nfolds: The number of folds. Each class is dealt over them evenly, so needs as many rows.
        repeats: How many times the rows are dealt.
        seed: R's seed for the first deal; each further one takes the next number.
        jobs: The workers that share the work; the result does not depend on it.
        repair: By default the fit's. False gives R's raw answer.
    """
    if not fits(seed + repeats - 1, Seed):
        raise InputError(f"`seed` is too large: each of the {repeats} repetitions adds 1 to it.")
    scores = score(fit, None, None, None, rests_on=PLACEMENTS)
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
    return CvAuc(script, warnings, replace(scores.provenance, seed=seed), scores, nfolds, repeats)
