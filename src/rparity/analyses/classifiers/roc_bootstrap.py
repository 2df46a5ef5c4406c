"""The stratified bootstrap of a ROC curve."""

import pandas as pd

from rparity.analyses.classifiers.scores import SCORED, Scores
from rparity.base.checks import Proportion
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Computation, Result
from rparity.script import Code, Script, rcode

CURVE, REPLICATES, _RESAMPLES = map(Code, ("curve", "replicates", "resamples"))


def resampled(script: Script, choice: dict[str, object], n: int, seed: int, jobs: Jobs) -> Script:
    """The script that binds `replicates`, each with a threshold by any `choice` of rule."""
    drawn = rcode.assign(_RESAMPLES, rcode.call("roc_resamples", SCORED, n))
    script = script.then(rcode.call("set.seed", seed), drawn, draws="roc_draws(resamples, scored)")
    work = Code(f"function(i) {rcode.call('resampled_roc', _RESAMPLES, Code('i'), **choice)}")
    return repeat(script, REPLICATES, work, n, "Bootstrap", jobs)


class RocBootstrap(Result):
    """A ROC curve's resamples, with the threshold chosen again in each."""

    _scores: Scores
    _choice: dict[str, object]
    boot_n: int

    def intervals(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """Give percentile bootstrap confidence intervals for the threshold and its measures.

        Args:
            level: The confidence level of the intervals.

        Returns:
            A table with a row for each `measure`, and for each reading of a `cost`, with
            `estimate`, `conf_low` and `conf_high`.
        """
        return self._table(self._intervals(level), level=level)

    def replicates(self) -> pd.DataFrame:
        """Give the AUC, the threshold and its measures in each resample.

        Returns:
            A table with a row for each `resample`, and for each reading of a `cost`.
        """
        query = rcode.call("roc_replicates", REPLICATES, cost=self._choice["cost"])
        return self._table(self._scores.in_own_sign(query))

    def draws(self) -> pd.DataFrame:
        """List the rows of each resample, in the order in which they were sampled.

        Returns:
            A table of `resample`, `row` (a position in the data, from 1) and `observed`.
        """
        return self._table(rcode.call("roc_draws", _RESAMPLES, SCORED))

    def _intervals(self, level: float) -> Code:
        query = rcode.call("roc_intervals", CURVE, REPLICATES, **self._choice, level=level)
        return self._scores.in_own_sign(query)

    def _main(self) -> Computation:
        return Computation(self._script, self._intervals(0.95))

    def _heading(self) -> list[str]:
        return [
            f"Threshold by the {self._choice['rule']} rule, with bootstrap confidence intervals",
            f"Chosen again in each of {self.boot_n:,} resamples, seed {self.provenance.seed}",
            *self._scores.heading(),
        ]
