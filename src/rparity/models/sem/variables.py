"""A model's columns as lavaan needs them: numbers, ordered factors and dummy variables."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from rparity.data.snapshot import TIME_UNITS, label
from rparity.errors import DataError, InputError, Note, listing, require_known
from rparity.fitting import DAT
from rparity.fitting.design import Design
from rparity.models.sem.meaning import Roles
from rparity.script import rcode

MOST_LEVELS = 50


class Variables(NamedTuple):
    """Each has the levels that occur in the rows used. A factor's first is its reference."""

    ordered: Mapping[str, list[str]]
    factors: Mapping[str, list[str]]
    groups: list[str]


def ordered_among(design: Design, roles: Roles, asked: bool | Sequence[str]) -> list[str]:
    """The outcomes that were named so, and those whose columns are ordered."""
    named = roles.outcomes * asked if isinstance(asked, bool) else list(asked)
    require_known(named, roles.observed, "`ordered` names no observed variable of the model:")
    if predictors := [name for name in named if name in roles.predictors]:
        raise InputError(
            f"`ordered` is for indicators and outcomes, and the model does not explain "
            f"{listing(predictors)}. A predictor is a number, or if Categorical, dummy variables."
        )
    explained = (name for name in roles.observed if name not in roles.predictors)
    return [n for n in explained if n in named or design.frame.by_name[n].kind == "ordered"]


def variables_of(
    design: Design, roles: Roles, ordered: list[str], group: str | None, is_listwise: bool
) -> Variables:
    columns = design.frame.by_name
    for name in roles.observed:
        if columns[name].kind in TIME_UNITS:
            raise DataError(f"Column {name!r} holds times. Convert it to a number, such as days.")
        values = columns[name].values[~columns[name].missing()]
        if not len(values) or values.min() == values.max():
            raise DataError(
                f"Column {name!r} has {'only one value' if len(values) else 'no values'}."
            )
        if columns[name].coded and name not in (*ordered, *roles.predictors):
            raise DataError(
                f"Column {name!r} holds categories, such as {listing(columns[name].labels, 3)}, "
                "and is no mere predictor. If they have an order, name it in `ordered`. If they "
                "are numbers, convert it."
            )
    factors = [name for name in roles.predictors if columns[name].coded]
    coded = [*ordered, *factors, *filter(None, [group])]
    needed = list(columns) if is_listwise else [group] if group else []
    query = rcode.call("sem_levels", DAT, coded, needed)
    found = {name: dict(own) for name, own in design.evaluate(query).items()} if coded else {}
    levels = {name: list(own["levels"]) for name, own in found.items()}
    for name, own in levels.items():
        if not 2 <= len(own) <= MOST_LEVELS:
            raise DataError(
                f"Column {name!r} has {len(own):,} different values in the rows used, and as "
                f"categories it needs 2 to {MOST_LEVELS}."
            )
        is_unstated = columns[name].kind in ("text", "factor") and found[name]["is_sorted"][0]
        if name in ordered and is_unstated and own[2:]:
            raise DataError(
                f"Column {name!r} has the labels {listing(own)} in no stated order, and "
                "alphabetical order would give wrong estimates. Make it an ordered Categorical."
            )
    of_ordered, of_factors = ({name: levels[name] for name in own} for own in (ordered, factors))
    return Variables(of_ordered, of_factors, levels[group] if group else [])


def type_cautions(
    design: Design, roles: Roles, ordered: list[str], asked: bool | Sequence[str]
) -> Iterator[str]:
    """A column's type chooses the estimator."""
    if unasked := [n for n in ordered if asked is not True and n not in (asked or ())]:
        yield (
            f"The type of {listing(unasked)} is ordered, so the model is a probit one, estimated "
            "by WLSMV. Confirm that by `ordered`, or convert to numbers for a linear model."
        )
    others = (design.frame.by_name[name] for name in roles.outcomes if name not in ordered)
    if binary := [c.name for c in others if c.n_distinct() == 2]:
        yield (
            f"The model treats {listing(binary)} as continuous, though with only two values. "
            "Name such an outcome in `ordered` for a probit model."
        )
    for column in (design.frame.by_name[name] for name in ordered):
        codes = np.unique(column.values[~column.missing() & (column.kind == "number")])
        if len(codes) > 2 and (steps := np.diff(codes)).max() > 5 * steps.min():
            yield (
                f"The categories of {column.name!r} are {listing(map(label, codes))}. If one is a "
                "code for no answer, mark it missing."
            )
    for name in (name for name in roles.latent if name in design.source):
        yield Note.of(f"{name!r} is a latent variable, so the column of that name is not used.")
