"""What the models of a time to an event share."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from rparity.data import Frame
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import FIT, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.wording import Fact
from rparity.models.linear_predictor import AS_LINEAR, ClusteredFit
from rparity.results.description import description_after
from rparity.script import Code, rcode

Times = float | Sequence[float]
TIME_TO_EVENT = (*AS_LINEAR, can.Discrete(), can.Survival())


def in_order(values: Times, argument: str) -> list[float]:
    if not np.size(values):
        raise InputError(f"`{argument}` is empty.")
    return list(np.unique(values).astype(float))


class TimedFit(ClusteredFit):
    """A model of a time to an event.

    `anova` and `drop1` give likelihood-ratio tests between two refits, as `anova(smaller, larger)`
    does. That is a repair where R's own tests of terms would change the rows, the weights or the
    offset. With robust standard errors they give the Wald tests of `car::Anova`. The overall test
    in `glance` is chosen in the same way.

    A robust `std_error` has the model-based one beside it, as `naive_std_error`. With fewer than 50
    clusters, tests and confidence intervals use the t distribution, with the number of clusters
    minus one as its degrees of freedom; repair=False gives z.
    """

    @classmethod
    def _prepare(cls, recipe: Recipe, formula: str, data: Frame, **options: Any) -> Design:
        cluster = recipe.arguments["cluster"]
        if cluster is not None and recipe.arguments.get("robust") is False:
            raise InputError(
                "`cluster` asks for robust standard errors. Leave it or robust=False out."
            )
        roles = {} if cluster is None else {"cluster": ByRole("ids", cluster)}
        return super()._prepare(recipe, formula, data, roles=roles, set_aside=cluster, **options)

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        query, _ = super()._queries(level, **arguments)
        plain: str = rcode.call("survival_table", FIT, level)
        if "cluster" not in self._design.bound:
            return query, plain
        count = description_after(self._script).n_clusters
        plain = f"cbind({plain}, df = Inf, n_clusters = {count}L)"
        return rcode.call("by_covariance", query, Code("clustered_covariance(fit)"), level), plain

    def _is_robust(self) -> bool:
        return description_after(self._script).errors == "robust"

    def _overall(self) -> tuple[str, str, str]:
        return "z", "χ²", "Wald test" if self._is_robust() else "likelihood-ratio test"

    def _facts(self) -> tuple[Fact, ...]:
        errors = description_after(self._script).errors_in_words()
        return (Fact("Standard errors", errors),) * self._is_robust()

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return ()  # Its null model always has a baseline.

    def _curves(self, newdata: Frame, times: Times | None, what: str, **given: Any) -> pd.DataFrame:
        assert self._design.timing is not None
        given["times"] = None if times is None else in_order(times, "times")
        method = f"{what} {self._design.timing.event}"
        return self._predictions(newdata, "model$survival", None, method, **given)
