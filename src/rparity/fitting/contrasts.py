"""How factors are coded: as `contrasts=` asks, or else as the data themselves say."""

from collections.abc import Collection, Mapping, Sequence
from typing import Literal, get_args

import numpy as np

from rparity.data import Label, Snapshot, label
from rparity.errors import InputError, listing, require_known
from rparity.fitting.levels import level_name
from rparity.script import Code, rcode

Coding = Literal[
    "treatment", "sum", "helmert", "poly", "SAS",
    "contr.treatment", "contr.sum", "contr.helmert", "contr.poly", "contr.SAS",
]  # fmt: skip
ContrastMatrix = Mapping[str, Mapping[Label, float]]
"""For each contrast by name, the weight of every level."""
Contrasts = Coding | Mapping[str, Coding | ContrastMatrix]
Levels = Mapping[str, Sequence[str]]


def asked_codings(contrasts: Contrasts, levels: Levels, is_refit: bool) -> dict[str, object]:
    """R only warns of a contrast for a variable that is absent, and matches rows by position."""
    if isinstance(contrasts, str):
        if not levels and not is_refit:
            raise InputError("`contrasts` is given, but the formula has no categorical predictor.")
        contrasts = dict.fromkeys(levels, contrasts)
    fault = ", which is not a categorical predictor of the formula"
    require_known(() if is_refit else contrasts, levels, "`contrasts` names", fault)
    return {n: _in_r(n, coding, levels[n]) for n, coding in contrasts.items() if n in levels}


def stored_codings(
    stored: Mapping[str, Coding | ContrastMatrix], levels: Levels, frame: Snapshot
) -> tuple[dict[str, object], list[str]]:
    """The codings that still suit their factor's levels, and a note for each that does not."""
    codings, notes = {}, []
    for name, coding in stored.items():
        if name not in levels:
            continue
        if isinstance(coding, str) and coding.removeprefix("contr.") not in get_args(Coding):
            notes.append(
                f"The contrasts stored with {name!r} are not among R's own, and were dropped."
            )
            continue
        named = [frame.by_name[name].labels] if isinstance(coding, str) else coding.values()
        if coding == "treatment" or all(set(map(label, n)) == set(levels[name]) for n in named):
            codings[name] = _in_r(name, coding, levels[name])
        else:
            notes.append(
                f"The contrasts stored with {name!r} do not match the levels in the rows used, "
                "so they were dropped, as in R. To choose a coding, pass `contrasts`."
            )
    return codings, notes


def trend_notes(used: Mapping[str, str], chosen: Collection[str], frame: Snapshot) -> list[str]:
    """A warning for the columns whose polynomial contrasts nobody asked for.

    pandas orders the result of `cut` and `qcut` by itself, and with `labels` nothing tells it from
    any other ordered Categorical.
    """
    trends = [name for name, coding in used.items() if coding == "contr.poly"]
    names = [name for name in trends if name in frame.by_name and name not in chosen]
    if not names:
        return []
    return [
        f"An ordered Categorical gets polynomial contrasts, as in R, so the coefficients of "
        f"{listing(names)} are trends over the levels (.L is linear, .Q quadratic) and not "
        f"differences from a reference level. For those, pass contrasts="
        f"{dict.fromkeys(names, 'treatment')}. To keep the trends without this warning, pass "
        f"contrasts={dict.fromkeys(names, 'poly')}."
    ]


def _in_r(name: str, coding: Coding | ContrastMatrix, levels: Sequence[str]) -> object:
    if isinstance(coding, str):
        return f"contr.{coding.removeprefix('contr.')}"
    columns = []
    for title, weights in coding.items():
        by_level = {level_name(level, levels): weight for level, weight in weights.items()}
        if by_level.keys() != set(levels):
            raise InputError(
                f"The contrast {title!r} of {name!r} has weights for {listing(by_level)}, but "
                f"needs one for each of {listing(levels)}."
            )
        columns.append([by_level[level] for level in levels])
    if len(columns) + 1 != np.linalg.matrix_rank([[1.0] * len(levels), *columns]) or not columns:
        raise InputError(
            f"The contrasts of {name!r} must be independent of each other and of a constant; "
            f"its {len(levels)} levels allow 1 to {len(levels) - 1}."
        )
    return Code(f"do.call(cbind, {rcode.literal(dict(zip(coding, columns, strict=True)))})")
