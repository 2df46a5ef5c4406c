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
        """The `indirect` effect through each mediator, and the `direct` one, at each probe."""
        return self._main_table()

    def index(self) -> pd.DataFrame:
        """The index of moderated mediation: the change in the indirect effect with the moderator.

        It is per unit, or of each level against the first. With a numeric moderator on both
        paths that change is not constant, and the row `change_at_mean` is its value at the mean.
        """
        return self._with_intervals("index")

    def coefficients(self) -> pd.DataFrame:
        """The regressions of each `mediator` and of the `outcome`."""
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
    """Conditional indirect effects on a continuous outcome, from `lm` paths with a bootstrap.

    Args:
        data: A pandas, polars or Arrow table. Rows with a gap in any variable are dropped.
        treatment: A column, or as in every role one variable of a formula, such as "log(dose)".
        mediators: Numeric variables, in parallel.
        outcome: The variable to explain.
        moderator: A numeric or categorical variable.
        covariates: Variables that every equation adjusts for.
        stage: The paths that it moderates: "first" (treatment to mediator), "second" (mediator to
            outcome) or "both". It is absent from an equation in which it moderates nothing.
        moderate_direct: Whether it also moderates the direct effect.
        at: "sd" (the mean and one SD either side), "percentiles" (16, 50, 84) or values. By default
            "sd", or each value of a categorical or two-valued moderator. They come from the
            complete rows, and stay fixed in the resamples.
        control_value: The treatment's value to start from; by default the first level, and for a
            number the effects are per unit.
        treat_value: The value to go to; by default the second level.
        sims: The number of resamples.
        level: The coverage of the limits.
        interval: The bootstrap limits.
        seed: The seed of the resamples.
        jobs: The workers that share the work; the result does not depend on it.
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
