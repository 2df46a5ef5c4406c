"""Steps on many fits: a model with `by` or a list of formulas, and the steps that follow it."""

from collections.abc import Callable, Sequence
from typing import Any

from rparity.data import Frame
from rparity.many import ManyFits, Model, fit_many
from rparity.parallel.executors import Jobs
from rparity.requests.catalog import Signature


def many_signature(model: Signature) -> Signature:
    """A model's own keys, with `by` and `jobs`, and a list for `formula`."""
    many = model.offering(ManyFits, by=Sequence[str], jobs=Jobs)
    return many._replace(hints=many.hints | {"formula": str | Sequence[str]})


def fitting_many(function: Callable[..., Any]) -> Callable[..., ManyFits]:
    def fit(
        formula: str | Sequence[str],
        data: Frame,
        by: Sequence[str] = (),
        jobs: Jobs = None,
        **options: Any,
    ) -> ManyFits:
        if isinstance(formula, str):
            return fit_many(Model(function, formula, **options), data, by=by, jobs=jobs)
        models = [Model(function, each, **options) for each in formula]
        return fit_many(models, data, by=by, jobs=jobs)

    return fit
