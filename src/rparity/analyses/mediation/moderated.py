"""Moderated mediation: whether an indirect effect depends on a third variable."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from rparity.analyses.effects.moderator_values import Probes, probes_in_r
from rparity.analyses.mediation.equations import (
    BY_PATHS,
    CHAIN,
    CONTRAST,
    EQUATIONS,
    PATHS,
    BootstrapInterval,
    Chain,
    PathResult,
    chain_design,
    finish,
    path_method,
)
from rparity.analyses.mediation.mediate import Draws
from rparity.base.checks import Proportion, Seed, checked
from rparity.data import Frame, Label
from rparity.fitting.wording import Fact
from rparity.parallel.executors import Jobs
from rparity.script import rcode

Stage = Literal["first", "second", "both"]
_POINTS = rcode.Code("points")
_PATHS_MODERATED = {"first": "path a", "second": "path b", "both": "paths a and b"}


class ModeratedMediation(PathResult):
    """A mediation whose paths depend on a moderator."""

    _title = "Moderated mediation"

    def effects(self) -> pd.DataFrame:
        """Give the conditional indirect and direct effects at each value of the moderator.

        Returns:
            A table with a row for each `effect`, `mediator` and `moderator_value`, and its
            `estimate`, `std_error`, `conf_low` and `conf_high`.
        """
        return self._main_table()

    def index(self) -> pd.DataFrame:
        """Give the index of moderated mediation.

        It is the change in the indirect effect per unit of a numeric moderator, or between each
        level and the first. With a numeric moderator on both paths the change is not constant, and
        the row `change_at_mean` is its value at the moderator's mean.

        Returns:
            A table with a row for each `mediator` and `contrast`, and its `estimate` with a
            bootstrap confidence interval.
        """
        return self._table("index", level=self._level)

    def coefficients(self) -> pd.DataFrame:
        """Give the coefficients of the regressions.

        Returns:
            A coefficient table in which `equation` is "mediator" or "outcome".
        """
        return self._coefficients("equation_fits(equations)")


@checked
def moderated_mediation(
    data: Frame,
    treatment: str,
    mediators: str | Sequence[str],
    outcome: str,
    moderator: str,
    covariates: str | Sequence[str] = (),
    *,
    stage: Stage = "both",
    moderate_direct: bool = False,
    at: Probes = None,
    control_value: Label | None = None,
    treat_value: Label | None = None,
    sims: Draws = 2000,
    level: Proportion = 0.95,
    interval: BootstrapInterval = "bias_corrected",
    seed: Seed = 42,
    jobs: Jobs = None,
) -> ModeratedMediation:
    """Estimate indirect effects on a continuous outcome at several values of a moderator.

    They are products of least-squares paths, with bootstrap confidence intervals.

    Args:
        data: A pandas, polars or Arrow table. Rows with a missing value in any variable are dropped
            and counted.
        treatment: The name of a column. Like every other variable, it may also be an expression
            such as "log(dose)".
        mediators: One or more numeric variables, which act in parallel.
        outcome: The outcome variable.
        moderator: A numeric or categorical variable.
        covariates: The variables that every equation adjusts for.
        stage: The paths that it moderates: "first" (treatment to mediator), "second" (mediator to
            outcome) or "both". It is left out of an equation in which it moderates nothing.
        moderate_direct: Whether it also moderates the direct effect.
        at: The moderator's values: "sd" (the mean, and one SD either side), "percentiles" (the
            16th, 50th and 84th) or a list. The default is "sd", or each value of a categorical or
            two-valued moderator. They are computed from the complete rows, and stay fixed in the
            resamples.
        control_value: The treatment's value that the effects start from. By default it is the first
            level, and a numeric treatment has effects per unit.
        treat_value: The treatment's value that the effects go to. By default, the second level.
        sims: The number of bootstrap resamples.
        level: The confidence level of the intervals.
        interval: The kind of bootstrap confidence interval.
        seed: The seed of R's random number generator, for the resamples.
        jobs: The number of worker processes. The result does not depend on it.

    Returns:
        A `ModeratedMediation`. Its `effects()`, `index()`, `coefficients()` and `glance()` give
        tables.

    In R:
        R has no single call. Each equation is fitted by `lm`, and each resample is
        `sample(n, replace = TRUE)`.

    Examples:
        >>> import rparity as rp
        >>> air = rp.datasets.load("datasets::airquality")
        >>> found = rp.moderated_mediation(air, "Wind", "Temp", "Ozone", "Solar.R", stage="second")
        >>> found.index()[["effect", "estimate", "conf_low", "conf_high"]].round(4)
          effect  estimate  conf_low  conf_high
        0  index   -0.0111   -0.0193     -0.005
    """
    design, roles = chain_design(
        data, treatment, mediators, outcome, covariates, moderator=moderator
    )
    chain = Chain.of(design, roles, seed, BY_PATHS)
    equations = rcode.call("moderated_equations", CHAIN, CONTRAST, _POINTS, stage, moderate_direct)
    script = chain.with_contrast(control_value, treat_value, per_unit=True).then(
        rcode.assign("points", rcode.call("moderated_points", CHAIN, probes_in_r(at))),
        rcode.assign("equations", equations),
    )
    effects = rcode.call("conditional_effects", CHAIN, _POINTS, EQUATIONS, PATHS, level, interval)
    index = rcode.call("moderated_index", CHAIN, _POINTS, PATHS, stage, level, interval)
    script = chain.resampled(script, sims, jobs).then(
        rcode.assign("mediated", effects), rcode.assign("index", index)
    )
    moderated = f"with {chain.named('moderator')[0]} moderating {_PATHS_MODERATED[stage]}"
    warnings, contrast = finish(chain, script, True, moderated)
    method = Fact("Method", path_method(sims, interval))
    return ModeratedMediation(script, warnings, chain.provenance, chain, level, contrast, method)
