"""ROC curves, and the thresholds on them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.analyses.classifiers.roc_bootstrap import CURVE, REPLICATES, RocBootstrap, resampled
from rparity.analyses.classifiers.scores import PLACEMENTS, SCORED, Scores, Scoring, directed, score
from rparity.base.checks import Count, Positive, Probability, Proportion, Seed, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.parallel.executors import Jobs
from rparity.results import Result, table
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

Stretch = Sequence[Probability] | None
Rule = Literal["youden", "closest_topleft", "closest", "cost"]

_BOOT_N = 2000


def _one_rate(specificity: Any, sensitivity: Any) -> tuple[str, Any]:
    given = {"specificity": specificity, "sensitivity": sensitivity}
    named = [(name, value) for name, value in given.items() if value is not None]
    if len(named) != 1 or not np.size(named[0][1]):
        raise InputError("Give values for either `specificity` or `sensitivity`.")
    return named[0]


def part_of_curve(
    specificity: Stretch, sensitivity: Stretch, correct: bool
) -> dict[str, Any] | None:
    """The arguments of `pROC::roc` for a partial area."""
    if specificity is None and sensitivity is None and not correct:
        return None
    name, ends = _one_rate(specificity, sensitivity)
    if len(ends) != 2 or min(ends) == max(ends):
        raise InputError(f"`{name}` must be two different values, such as [0.8, 1].")
    ends = sorted(ends, reverse=True)
    return {"partial.auc": ends, "partial.auc.focus": name, "partial.auc.correct": correct}


class Roc(Result):
    """A ROC curve. A score above a threshold predicts the event."""

    _main_query = rcode.call("auc_table", CURVE, level=0.95)
    _scores: Scores

    def auc(
        self,
        *,
        level: Proportion = 0.95,
        method: Literal["delong", "bootstrap"] = "delong",
        boot_n: Count = _BOOT_N,
        seed: Seed = 42,
        jobs: Jobs = None,
    ) -> pd.DataFrame:
        """Give the area under the curve (AUC) with its confidence interval, as `pROC::ci.auc` does.

        Args:
            level: The confidence level of the interval.
            method: DeLong's normal interval, or the percentile interval of a stratified bootstrap.
            boot_n: The number of bootstrap resamples.
            seed: The seed of R's random number generator, for the bootstrap.
            jobs: The number of worker processes. The result does not depend on it.

        Returns:
            A table of one row, with `estimate`, `conf_low` and `conf_high`.
        """
        if method == "delong":
            if (boot_n, seed, jobs) != (_BOOT_N, 42, None):
                raise InputError('`boot_n`, `seed` and `jobs` apply only to method="bootstrap".')
            return self._table(rcode.call("auc_table", CURVE, level=level), level=level)
        query = rcode.call("bootstrap_auc_table", CURVE, REPLICATES, level=level)
        script = resampled(self._script, {}, boot_n, seed, jobs)
        return table(script, query, since=self._script, level=level)

    def partial_auc(
        self,
        *,
        specificity: Stretch = None,
        sensitivity: Stretch = None,
        correct: bool = False,
        level: Proportion = 0.95,
        boot_n: Count = _BOOT_N,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the area under a part of the curve, with the bootstrap interval of `pROC::ci.auc`.

        Args:
            specificity: The part of the curve, as two specificities such as [0.8, 1].
            sensitivity: The part of the curve, as two sensitivities instead.
            correct: Standardize the area as McClish does, so that chance is 0.5 and the maximum is
                1.
            level: The confidence level of the interval.
            boot_n: The number of bootstrap resamples.
            seed: The seed of R's random number generator, for the bootstrap.

        Returns:
            A table of one row, with `estimate`, `conf_low` and `conf_high`.
        """
        part = part_of_curve(specificity, sensitivity, correct)
        if part is None:
            raise InputError("Give the part of the curve, as `specificity` or `sensitivity`.")
        query = rcode.call("partial_auc_table", SCORED, part, level, boot_n, seed=seed)
        return self._table(query, level=level)

    def coords(
        self,
        *,
        specificity: Probability | Sequence[Probability] | None = None,
        sensitivity: Probability | Sequence[Probability] | None = None,
        level: Proportion = 0.95,
        boot_n: Count = _BOOT_N,
        seed: Seed = 42,
    ) -> pd.DataFrame:
        """Give the sensitivity at given specificities, or the reverse, as `pROC::coords` does.

        The bootstrap confidence intervals are those of `pROC::ci.coords`.

        Args:
            specificity: The specificities at which the sensitivity is wanted.
            sensitivity: The sensitivities at which the specificity is wanted, instead.
            level: The confidence level of the intervals.
            boot_n: The number of bootstrap resamples.
            seed: The seed of R's random number generator, for the bootstrap.

        Returns:
            A table with a row for each value given, and its `estimate`, `conf_low`, `conf_high` and
            `threshold`. Between two points of the curve the estimate is interpolated, and has no
            threshold.
        """
        name, values = _one_rate(specificity, sensitivity)
        query = rcode.call("rate_at_other", CURVE, name, values, level, boot_n, seed=seed)
        return self._thresholds(query, level)

    def curve(self, *, prevalence: Proportion | None = None) -> pd.DataFrame:
        """Give every point of the curve, from the lowest threshold up.

        Thresholds are midpoints between adjacent scores, as in `pROC::coords`. The first row
        predicts the event for every case, so it has no `npv`. The last predicts it for none, so it
        has no `ppv`.

        Args:
            prevalence: The proportion of events at which `ppv`, `npv`, `f1` and `accuracy` are
                computed. By default, that of the sample.

        Returns:
            A table with a row for each `threshold`: the counts `tp`, `fp`, `fn` and `tn`,
            `sensitivity`, `specificity`, `youden`, `ppv`, `npv`, `f1` and `accuracy`.
        """
        points = rcode.call("roc_points", CURVE)
        return self._thresholds(rcode.call("points_table", points, prevalence=prevalence))

    def threshold(
        self,
        rule: Rule = "youden",
        *,
        cost: Positive | None = None,
        prevalence: Proportion | None = None,
    ) -> pd.DataFrame:
        """Choose the best threshold, as `pROC::coords(x = "best")` does.

        Thresholds that pROC finds equally good have a row each, with a warning. A cost is weighed
        at the `prevalence` shown, whereas pROC's default is 0.5.

        Args:
            rule: "youden" maximizes sensitivity plus specificity, "closest_topleft" (or "closest")
                takes the point nearest the corner (0, 1), and "cost" minimizes the expected cost.
            cost: For the cost rule, how many false positives one false negative is worth. A second
                row gives the reverse reading, in which a false positive is worth that many false
                negatives.
            prevalence: The proportion of events, for the cost rule and for `ppv`, `npv`, `f1` and
                `accuracy`. By default, that of the sample.

        Returns:
            A table with the `threshold`, the counts `tp`, `fp`, `fn` and `tn`, `sensitivity`,
            `specificity`, `youden`, `ppv`, `npv`, `f1` and `accuracy`.

        Examples:
            >>> import rparity as rp
            >>> train = rp.datasets.load("MASS::Pima.tr")
            >>> best = rp.roc("type ~ glu", train).threshold()
            >>> best[["threshold", "sensitivity", "specificity"]].round(3)
               threshold  sensitivity  specificity
            0      123.5        0.779        0.712
        """
        return self._thresholds(
            rcode.call("threshold_table", CURVE, **_choice(rule, cost, prevalence))
        )

    def metrics(
        self, threshold: float | Sequence[float], *, prevalence: Proportion | None = None
    ) -> pd.DataFrame:
        """Give the sensitivity, specificity and other measures at thresholds of your own.

        Args:
            threshold: One threshold or several. A score above it predicts the event, and one equal
                to it does not.
            prevalence: The proportion of events at which `ppv`, `npv`, `f1` and `accuracy` are
                computed. By default, that of the sample.

        Returns:
            A table with a row for each `threshold`: the counts `tp`, `fp`, `fn` and `tn`,
            `sensitivity`, `specificity`, `youden`, `ppv`, `npv`, `f1` and `accuracy`.
        """
        if not np.size(threshold):
            raise InputError("`threshold` is an empty list. Give at least one number.")
        points = rcode.call("points_at", CURVE, self._directed(threshold))
        return self._thresholds(rcode.call("decisions_table", points, prevalence=prevalence))

    def accuracy_test(
        self, threshold: float | None = None, *, level: Proportion = 0.95
    ) -> pd.DataFrame:
        """Test whether the accuracy exceeds that of always predicting the larger class.

        It is the one-sided exact test of `binom.test`.

        Args:
            threshold: A score above it predicts the event. The default is Youden's threshold, whose
                accuracy is optimistic because it was chosen on these rows. Of equally good ones,
                that nearest the corner (0, 1) is taken.
            level: The confidence level of the accuracy's exact two-sided interval.

        Returns:
            A table of one row, with `accuracy` and its confidence interval, `baseline_accuracy`,
            the number of correct predictions as `statistic`, and `p_value`.
        """
        at = None if threshold is None else self._directed(threshold)
        query = rcode.call("baseline_test", CURVE, threshold=at, level=level)
        return self._table(self._scores.in_own_sign(query), level=level, statistic="number right")

    def bootstrap(
        self,
        rule: Rule = "youden",
        *,
        cost: Positive | None = None,
        prevalence: Proportion | None = None,
        boot_n: Count = _BOOT_N,
        seed: Seed = 42,
        jobs: Jobs = None,
    ) -> RocBootstrap:
        """Bootstrap the best threshold and its measures, as `pROC::ci.coords(x = "best")` does.

        Each class is resampled separately, and the threshold is chosen again in each resample. The
        model is not refitted. Where thresholds tie, pROC stops, and this takes the one nearest the
        corner (0, 1).

        Args:
            rule: "youden" maximizes sensitivity plus specificity, "closest_topleft" (or "closest")
                takes the point nearest the corner (0, 1), and "cost" minimizes the expected cost.
            cost: For the cost rule, how many false positives one false negative is worth. The
                reverse reading is given too.
            prevalence: The proportion of events, for the cost rule and for `ppv`, `npv`, `f1` and
                `accuracy`. By default, that of the sample.
            boot_n: The number of bootstrap resamples.
            seed: The seed of R's random number generator, for the bootstrap.
            jobs: The number of worker processes. The result does not depend on it.

        Returns:
            A `RocBootstrap`. Its `intervals()`, `replicates()` and `draws()` give tables.
        """
        choice = _choice(rule, cost, prevalence)
        script = resampled(self._script, choice, boot_n, seed, jobs)
        notes = run_steps(script, self._script)
        provenance = replace(self.provenance, seed=seed)
        return RocBootstrap(
            script, (*self.warnings, *notes), provenance, self._scores, choice, boot_n
        )

    def _directed(self, threshold: float | Sequence[float]) -> Code:
        return Code("-" * self._scores.is_turned + f"{rcode.literal(threshold)}")

    def _thresholds(self, query: Code, level: float | None = None) -> pd.DataFrame:
        return self._table(self._scores.in_own_sign(query), level=level)

    def _heading(self) -> list[str]:
        return ["Area under the ROC curve", *self._scores.heading()]


def _choice(rule: Rule, cost: float | None, prevalence: float | None) -> dict[str, object]:
    if rule == "cost" and cost is None:
        raise InputError(
            "The cost rule needs `cost`: how many false positives one false negative is worth."
        )
    if rule != "cost" and cost is not None:
        raise InputError(f'`cost` applies only to rule="cost", not to {rule!r}.')
    name = "closest_topleft" if rule == "closest" else rule
    return {"rule": name, "cost": cost, "prevalence": prevalence}


@checked
def roc(
    model: Scoring | str,
    data: Frame | None = None,
    *,
    newdata: Frame | None = None,
    event: Label | None = None,
    repair: bool | None = None,
) -> Roc:
    """Compute the ROC curve of a binomial fit or of any score.

    A higher score predicts the event. pROC's default guesses the direction from the data, which
    overstates a weak score's AUC. A warning says where it would guess the other way.

    Args:
        model: A binomial fit, or a formula "outcome ~ score".
        data: The table with a formula's columns, or new rows for a fit. Without it, a fit is
            evaluated on its own rows.
        newdata: Another name for `data`.
        event: With a formula, the value of the outcome that counts as the event.
        repair: False gives R's own numbers, without any repair, and follows pROC's guess of the
            direction. By default, the fit's setting.

    Returns:
        A `Roc`. Its `auc()`, `curve()`, `threshold()` and `metrics()` give tables, and `plot_roc`
        draws it.

    In R:
        `pROC::roc(observed, score, direction = "<")`

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> test = rp.datasets.load("MASS::Pima.te")
        >>> fit = rp.glm("type ~ glu + bmi + ped", train, family="binomial")
        >>> rp.roc(fit, test).auc().round(3)
           estimate  conf_low  conf_high
        0     0.849     0.805      0.893
    """
    scores = directed(score(model, data, newdata, event, repair, rests_on=PLACEMENTS))
    script = scores.script.then(rcode.assign("curve", rcode.call("roc_curve", SCORED)))
    warnings = run_steps(script, scores.script, *scores.warnings)
    return Roc(script, warnings, scores.provenance, scores)
