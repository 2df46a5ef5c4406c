"""Sensitivity of an indirect effect to a confounder of the mediator and the outcome."""

from typing import Annotated

import pandas as pd

from rparity.analyses.mediation.equations import CHAIN, CONTRAST, ChainResult
from rparity.base.checks import Range
from rparity.errors import InputError
from rparity.results import Headed, description_of
from rparity.runtime.jobs import run_steps
from rparity.script import rcode

RhoStep = Annotated[float, Range(0.001, 0.5, closed=True)]


class Sensitivity(Headed):
    """An indirect effect along rho, the correlation of its two equations' error terms."""

    _main_query = "vanishing"
    _level: float

    def curve(self) -> pd.DataFrame:
        """Give the indirect effect at each correlation of the grid.

        Returns:
            A table with a row for each `rho`, and the `estimate` with its confidence interval.
            `residual_share` and `total_share` are the products of the proportions of the two
            equations' residual or total variance that a confounder would have to explain.
        """
        return self._table("curve", level=self._level)

    def threshold(self) -> pd.DataFrame:
        """Give the correlation of the grid at which the indirect effect is nearest to zero.

        Returns:
            A table with a row for each `effect`, and that `rho`. `residual_share` and `total_share`
            are the products of the proportions of the two equations' residual or total variance
            that a confounder would have to explain.
        """
        return self._table("vanishing")


def sensitivity_of(
    mediation: ChainResult, *details: str, repair: bool | None, **options: object
) -> Sensitivity:
    """`options` are those of the R function `sensitivity_curve`."""
    chain = mediation._chain
    if description_of(mediation).weights:
        raise InputError("medsens would ignore the weights, so there is no sensitivity analysis.")
    if len(chain.named("mediator")) > 1:
        raise InputError(
            "The sensitivity analysis is defined for one mediator, and this mediation has "
            f"{len(chain.named('mediator'))}. Call mediate with each on its own."
        )
    curve = rcode.call("sensitivity_curve", CHAIN, CONTRAST, level=mediation._level, **options)
    own = [] if repair is None else [rcode.assign("repair", repair)]
    script = mediation._script.then(
        *own, rcode.assign("curve", curve), "vanishing <- sensitivity_threshold(curve)"
    )
    warnings = run_steps(script, mediation._script)
    lines = [*mediation._described("Sensitivity of the indirect effect"), *details]
    lines.append("Sequential ignorability assumes rho = 0; the effect vanishes at the rho shown.")
    return Sensitivity(script, warnings, mediation.provenance, tuple(lines), mediation._level)
