"""Changes to a design that cannot matter."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

UNIT = 1000.0
NAMES = {
    "x": "cost ($)", "z": "Доход в месяц", "g": "patient's group", "h": "df", "u": "a:b",
    "y": "fit", "w": "SE", "income": "weights",
}  # fmt: skip


class Change(NamedTuple):
    """`apply(design)` gives the changed design, or None if it has no part.

    The change `moves` the intercepts, or the coefficients of factors as well. It `recounts` rows.
    """

    name: str
    apply: Callable
    batch: str
    moves: str = ""
    recounts: bool = False


def _reordered(design):
    return design.on_both(lambda rows: rows.sample(frac=1, random_state=design.seed))


def _renamed(design):
    return replace(design, names=NAMES)


def _in_other_units(design):
    return design.on_both(lambda rows: rows.assign(x=rows["x"] * UNIT, z=rows["z"] * UNIT))


def _from_another_origin(design):
    return design.on_both(lambda rows: rows.assign(z=rows["z"] + 200 * design.data["z"].max()))


def _exposure_in_days(design):
    if any("offset" in term for term in design.terms) and "exposure" not in design.ending:
        return design.on_both(lambda rows: rows.assign(exposure=rows["exposure"] * 365))
    return None


def _other_order_of_levels(design):
    def reordered(rows):
        orders = {"g": ["c", "a", "b"], "h": ["yes", "no"]}
        return rows.assign(**{k: pd.Categorical(rows[k], order) for k, order in orders.items()})

    return design.on_both(reordered)


def _other_contrasts(design):
    if "h ||" in design.ending:
        return None
    coding = "treatment" if design.options.get("contrasts") else "sum"
    return replace(design, options=design.options | {"contrasts": coding})


def _other_order_of_terms(design):
    return replace(design, terms=design.terms[::-1])


def _as_other_types(design):
    """Text for a Categorical of the same order, and whole numbers as integers or Booleans."""

    def retyped(rows):
        coded = [
            name
            for name in "gh"
            if list(rows[name].cat.categories) == sorted(set(design.data[name].dropna()))
        ]
        rows = rows.astype({**dict.fromkeys(coded, object), "site": int, "visit": "Int32"})
        if rows["y"].dtype == float and (design.data["y"] % 1 == 0).all():
            return rows.astype({"y": "Int64"})
        return rows.astype({"x": "Float64"})

    return design.on_both(retyped)


def _without_idle_rows(design):
    """Incomplete rows, and those of weight zero."""
    rows = design.data.dropna(subset=["x", "g"])
    rows = rows[rows["w"] > 0] if "weights" in design.options else rows
    return replace(design, data=rows) if len(rows) < len(design.data) else None


def _among_other_rows(design):
    """With as many rows again, which `subset` leaves out."""
    if not design.takes("subset"):
        return None
    others = design.data.assign(kept=False, x=design.data["x"] * 3)
    others = others.set_axis([f"{label} other" for label in others.index])
    data = pd.concat([others, design.data.assign(kept=True)])
    return replace(design, data=data, options=design.options | {"subset": "kept"})


def _as_repeated_rows(design):
    if design.weights_mean not in ("cases", "grouped cases") or "weights" not in design.options:
        return None
    rows = design.data.loc[design.data.index.repeat(design.data["w"].astype(int))]
    copy = rows.groupby(level=0).cumcount().to_numpy()
    rows.index = [
        f"{label} copy {n}" if n else label for label, n in zip(rows.index, copy, strict=True)
    ]
    options = {key: value for key, value in design.options.items() if key != "weights"}
    return replace(design, data=rows, options=options)


def _weights_in_another_unit(design):
    if design.weights_mean != "inverse variances":
        return None
    return design.on_both(lambda rows: rows.assign(w=rows["w"] * np.pi))


def _as_successes_and_failures(design):
    is_binomial = design.options.get("family") == "binomial" and design.takes("link")
    if not (is_binomial and design.weights_mean == "grouped cases" and "weights" in design.options):
        return None
    options = {key: value for key, value in design.options.items() if key != "weights"}
    return replace(design, response="cbind(y * w, w - y * w)", options=options)


CHANGES = (
    Change("order of rows", _reordered, "layout"),
    Change("names", _renamed, "layout"),
    Change("order of terms", _other_order_of_terms, "layout"),
    Change("units", _in_other_units, "values"),
    Change("types", _as_other_types, "values"),
    Change("idle rows", _without_idle_rows, "values", recounts=True),
    Change("subset", _among_other_rows, "values", recounts=True),
    Change("origin", _from_another_origin, "coding", moves="intercepts"),
    Change("exposure's unit", _exposure_in_days, "coding", moves="intercepts"),
    Change("order of levels", _other_order_of_levels, "coding", moves="factors"),
    Change("contrasts", _other_contrasts, "coding", moves="factors"),
    Change("repeated rows", _as_repeated_rows, "weights", recounts=True),
    Change("weights' unit", _weights_in_another_unit, "weights"),
    Change("successes and failures", _as_successes_and_failures, "outcome"),
)
