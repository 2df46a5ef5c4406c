"""Which standard errors a table has: the arguments that ask for them, and their R text."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal, NamedTuple

from rparity.base.checks import Infinite, Positive, Range, as_list
from rparity.data import Source
from rparity.data.roles import ByRole
from rparity.errors import InputError, repair_note
from rparity.fitting.design import FIT, Design
from rparity.results.description import with_facts, with_labels
from rparity.script import Code, Script, rcode

Vcov = Literal["HC0", "HC1", "HC2", "HC3", "newey_west", "driscoll_kraay"]
Cluster = str | Sequence[str]
Lag = Annotated[int, Range(0, closed=True)]
Df = Positive | Infinite

_MOST_WAYS = 4


class SandwichCode(Code):
    """R text for a sandwich covariance. `plain` is the package's own call."""

    plain: Code


class NeweyWest(SandwichCode):
    """`other` names and gives it under the other `prewhite`."""

    other: tuple[str, Code]


class Sandwich(NamedTuple):
    vcov: str | None = None
    cluster: Cluster | None = None
    lag: int | None = None
    prewhite: bool | None = None

    @property
    def is_asked(self) -> bool:
        return any(value is not None for value in self)

    def after(self, script: Script, source: Source) -> tuple[Script, SandwichCode | None]:
        """The script whose `fit` has this covariance, and R text for it if there is one."""
        names = as_list(self.cluster)
        self._check(names)
        if not self.is_asked:
            return script, None
        script = script.then("fit <- without_zero_weights(fit)")
        with_facts(
            with_labels(script, source.labels, names),
            errors=self.vcov or "robust",
            clusters=tuple(names),
            is_prewhitened=self.prewhite is not False,
        )
        if self.vcov == "driscoll_kraay":
            ByRole("times", names[1]).vector(source, "cluster")
        if names:
            keys = [f"cluster{at}" for at in range(1, len(names) + 1)] if names[1:] else ["cluster"]
            ids = (ByRole("ids", name).vector(source, "cluster") for name in names)
            given = f"data.frame({', '.join(keys)})" if names[1:] else "cluster"
            line = f"cluster <- take_rows({given}, used_rows(fit))"
            script = script.then(line, inputs=dict(zip(keys, ids, strict=True)))
        options = {
            "type": self.vcov,
            "cluster": Code("cluster") if names else None,
            "lag": self.lag,
        }
        text = rcode.call("model$sandwich", FIT, **options, prewhite=self.prewhite)
        covariance = SandwichCode(text)
        if self.vcov == "newey_west":
            covariance, is_plain = NeweyWest(text), self.prewhite is False
            other = rcode.call("model$sandwich", FIT, **options, prewhite=is_plain)
            covariance.other = ("prewhitened" if is_plain else "not_prewhitened", other)
        covariance.plain = self._plain(options["cluster"])
        return script, covariance

    def _plain(self, cluster: object) -> Code:
        if self.vcov == "newey_west":
            return rcode.call("sandwich::NeweyWest", FIT, lag=self.lag, prewhite=self.prewhite)
        function = "sandwich::vcovCL" if cluster else "sandwich::vcovHC"
        return rcode.call(function, FIT, cluster=cluster, type=self.vcov)

    def _check(self, names: list[str]) -> None:
        if self.lag is not None and self.vcov not in ("newey_west", "driscoll_kraay"):
            raise InputError('`lag` applies only with vcov="newey_west" or "driscoll_kraay".')
        if self.prewhite is not None and self.vcov != "newey_west":
            raise InputError('`prewhite` applies only with vcov="newey_west".')
        if self.vcov == "newey_west" and self.cluster is not None:
            raise InputError(
                'vcov="newey_west" cannot be combined with `cluster`. Choose one, or for a panel '
                'vcov="driscoll_kraay".'
            )
        if self.cluster is not None and not 1 <= len(set(names)) == len(names) <= _MOST_WAYS:
            raise InputError(f"`cluster` must name 1 to {_MOST_WAYS} different columns.")
        if self.vcov == "driscoll_kraay" and len(names) != 2:
            raise InputError('vcov="driscoll_kraay" needs the panel, as cluster=[unit, time].')


class ModelBased(Sandwich):
    """The model's own standard errors, even where its default is a sandwich."""


def balanced_errors(design: Design) -> Sandwich:
    """What the rows of `weighted()` or `matched()` need, by what their frame itself states."""
    source = design.source
    pairs, weights = map(source.stated_balancing.get, ("pairs", "weights"))
    if design.repair and pairs:
        is_known = pairs in source or any(ids.name == pairs for ids in source.kept_ids())
        if is_known and pairs not in design.formula.columns:  # Else the model has the sets.
            return Sandwich(cluster=pairs)
    elif design.repair and weights and weights == design.weights:
        return Sandwich("HC0")
    return ModelBased()


def with_errors_repaired(design: Design, others: str = "") -> Design:
    """With the warning that `balanced_errors` are used. `others` says which tables lack them."""
    if pairs := balanced_errors(design).cluster:
        design.source.keep_ids(str(pairs))
        fault = "treat matched rows as independent, so they are clustered by matched set"
    else:
        fault = "take propensity-score weights for cases or inverse variances, so they are robust"
    note = repair_note("propensity-errors", f"R's standard errors would {fault} here.{others}")
    return replace(design, notes=(*design.notes, note))
