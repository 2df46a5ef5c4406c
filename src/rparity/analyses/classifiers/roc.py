"""ROC curves, the thresholds on them, and their bootstrap."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from rparity.analyses.classifiers.scores import PLACEMENTS, SCORED, Scores, Scoring, directed, score
from rparity.base.checks import Count, Positive, Probability, Proportion, Seed, checked
from rparity.data import Frame, Label
from rparity.errors import InputError
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Computation, Result, table
from rparity.runtime.jobs import run_steps
from rparity.script import Code, Script, rcode

Stretch = Sequence[Probability] | None
Rule = Literal["youden", "closest_topleft", "closest", "cost"]

_CURVE = Code("curve")
_RESAMPLES = Code("resamples")
_REPLICATES = Code("replicates")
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


def _in_own_sign(query: Code, scores: Scores) -> Code:
    return rcode.call("turned_back", query) if scores.is_turned else query


class RocBootstrap(Result):
    """A ROC curve's resamples, with the threshold chosen again in each."""

    _scores: Scores
    _choice: dict[str, object]
    boot_n: int

    def intervals(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """A row for each `measure`, and for each reading of a `cost`, with percentile limits.

        Args:
            level: The coverage of the limits.
        """
        return self._table(self._intervals(level), level=level)

    def replicates(self) -> pd.DataFrame:
        """The area, the threshold and the measures there, in each `resample`."""
        query = rcode.call("roc_replicates", _REPLICATES, cost=self._choice["cost"])
        return self._table(_in_own_sign(query, self._scores))

    def draws(self) -> pd.DataFrame:
        """The rows of each `resample` in the order drawn, as positions from 1 in the data."""
        return self._table(rcode.call("roc_draws", _RESAMPLES, SCORED))

    def _intervals(self, level: float) -> Code:
        query = rcode.call("roc_intervals", _CURVE, _REPLICATES, **self._choice, level=level)
        return _in_own_sign(query, self._scores)

    def _main(self) -> Computation:
        return Computation(self._script, self._intervals(0.95))

    def _heading(self) -> list[str]:
        return [
            f"Threshold by the {self._choice['rule']} rule, with bootstrap confidence intervals",
            f"Chosen again in each of {self.boot_n:,} resamples, seed {self.provenance.seed}",
            *self._scores.heading(),
        ]


class Roc(Result):
    """A ROC curve. A score above a threshold predicts the event."""

    _main_query = rcode.call("auc_table", _CURVE, level=0.95)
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
        """The area under the curve and its interval, as `pROC::ci.auc` gives them.

        Args:
            level: The coverage of the limits.
            method: DeLong's normal interval, or percentiles over resamples of each class.
            boot_n: The bootstrap's number of resamples.
            seed: The bootstrap's seed.
            jobs: The workers that share the work; the result does not depend on it.
        """
        if method == "delong":
            if (boot_n, seed, jobs) != (_BOOT_N, 42, None):
                raise InputError('`boot_n`, `seed` and `jobs` apply only to method="bootstrap".')
            return self._table(rcode.call("auc_table", _CURVE, level=level), level=level)
        query = rcode.call("bootstrap_auc_table", _CURVE, _REPLICATES, level=level)
        return table(
            self._resampled({}, boot_n, seed, jobs), query, since=self._script, level=level
        )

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
        """The area over a part of the curve, with the bootstrap limits of `pROC::ci.auc`.

        Args:
            specificity: The part, as two specificities such as [0.8, 1].
            sensitivity: Or as two sensitivities.
            correct: McClish's scale, on which chance is 0.5 and perfection 1.
            level: The coverage of the limits.
            boot_n: The number of resamples.
            seed: Their seed.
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
        """One rate at given values of the other, by `pROC::coords`, with `ci.coords`' limits.

        Between two points of the curve it is interpolated, and has no `threshold`.

        Args:
            specificity: Those at which the sensitivity is wanted.
            sensitivity: Or the reverse.
            level: The coverage of the limits.
            boot_n: The number of resamples.
            seed: Their seed.
        """
        name, values = _one_rate(specificity, sensitivity)
        query = rcode.call("rate_at_other", _CURVE, name, values, level, boot_n, seed=seed)
        return self._thresholds(query, level)

    def curve(self, *, prevalence: Proportion | None = None) -> pd.DataFrame:
        """Every point of the curve, from the lowest threshold up, with the measures there.

        Thresholds are midpoints between adjacent scores, as in `pROC::coords`. The first row
        calls every case an event, so it has no `npv`; the last calls none, so it has no `ppv`.

        Args:
            prevalence: The share of events for `ppv`, `npv`, `f1` and `accuracy`; by default the
                sample's.
        """
        points = rcode.call("roc_points", _CURVE)
        return self._thresholds(rcode.call("points_table", points, prevalence=prevalence))

    def threshold(
        self,
        rule: Rule = "youden",
        *,
        cost: Positive | None = None,
        prevalence: Proportion | None = None,
    ) -> pd.DataFrame:
        """The best threshold and the measures there, as `pROC::coords(x = "best")` chooses it.

        Thresholds that pROC finds equally good have a row each, with a warning. A cost is weighed
        at the `prevalence` shown; pROC's default is 0.5.

        Args:
            rule: "youden" for the largest sensitivity plus specificity, "closest_topleft" (or
                "closest") for the point nearest the corner, "cost" for the least expected cost.
            cost: How many false alarms one missed event is worth. A second row gives the other
                reading, in which a false alarm is worth that many misses.
            prevalence: The share of events for the cost rule and for `ppv`, `npv`, `f1` and
                `accuracy`; by default the sample's.
        """
        return self._thresholds(
            rcode.call("threshold_table", _CURVE, **_choice(rule, cost, prevalence))
        )

    def metrics(
        self, threshold: float | Sequence[float], *, prevalence: Proportion | None = None
    ) -> pd.DataFrame:
        """The counts and measures at thresholds of your own, a row for each.

        Args:
            threshold: One or several. A score equal to it predicts no event.
            prevalence: The share of events for `ppv`, `npv`, `f1` and `accuracy`; by default the
                sample's.
        """
        if not np.size(threshold):
            raise InputError("`threshold` is an empty list. Give at least one number.")
        points = rcode.call("points_at", _CURVE, self._directed(threshold))
        return self._thresholds(rcode.call("decisions_table", points, prevalence=prevalence))

    def accuracy_test(
        self, threshold: float | None = None, *, level: Proportion = 0.95
    ) -> pd.DataFrame:
        """Whether accuracy exceeds that of always naming the larger class, by `binom.test`.

        The test is one-sided, and its `statistic` is the number of right answers.

        Args:
            threshold: By default Youden's, which flatters accuracy, being chosen on these rows. Of
                equally good ones, it is that nearest the corner (0, 1).
            level: The coverage of accuracy's exact two-sided interval.
        """
        at = None if threshold is None else self._directed(threshold)
        query = rcode.call("baseline_test", _CURVE, threshold=at, level=level)
        return self._table(_in_own_sign(query, self._scores), level=level, statistic="number right")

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
        """Intervals for a threshold and its measures, as `pROC::ci.coords(x = "best")` gives them.

        Each class is resampled on its own and the threshold chosen again; the model is not
        refitted. Where thresholds tie pROC stops; this takes the one nearest the corner (0, 1).

        Args:
            rule: As in `threshold`.
            cost: As in `threshold`.
            prevalence: As in `threshold`.
            boot_n: The number of resamples.
            seed: R's seed.
            jobs: The workers that share the work; the result does not depend on it.
        """
        choice = _choice(rule, cost, prevalence)
        script = self._resampled(choice, boot_n, seed, jobs)
        notes = run_steps(script, self._script)
        provenance = replace(self.provenance, seed=seed)
        return RocBootstrap(
            script, (*self.warnings, *notes), provenance, self._scores, choice, boot_n
        )

    def _directed(self, threshold: float | Sequence[float]) -> Code:
        return Code("-" * self._scores.is_turned + f"{rcode.literal(threshold)}")

    def _thresholds(self, query: Code, level: float | None = None) -> pd.DataFrame:
        return self._table(_in_own_sign(query, self._scores), level=level)

    def _resampled(self, choice: dict[str, object], n: int, seed: int, jobs: Jobs) -> Script:
        drawn = rcode.assign(_RESAMPLES, rcode.call("roc_resamples", SCORED, n))
        listing = "roc_draws(resamples, scored)"
        script = self._script.then(rcode.call("set.seed", seed), drawn, draws=listing)
        work = Code(f"function(i) {rcode.call('resampled_roc', _RESAMPLES, Code('i'), **choice)}")
        return repeat(script, _REPLICATES, work, n, "Bootstrap", jobs)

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
    """The ROC curve by `pROC::roc(direction = "<")`: a higher score means the event.

    pROC's default guesses the direction from the data, which flatters a weak score. A warning
    says where it would guess the other way, and `repair=False` follows its guess.

    Args:
        model: A binomial fit, or a formula "outcome ~ score".
        data: The formula's columns, or new rows for a fit, which otherwise is scored on its own.
        newdata: Another name for `data`.
        event: With a formula, the outcome's value that the score predicts.
        repair: By default the fit's. False gives R's raw answer.
    """
    scores = directed(score(model, data, newdata, event, repair, rests_on=PLACEMENTS))
    script = scores.script.then(rcode.assign("curve", rcode.call("roc_curve", SCORED)))
    warnings = run_steps(script, scores.script, *scores.warnings)
    return Roc(script, warnings, scores.provenance, scores)
