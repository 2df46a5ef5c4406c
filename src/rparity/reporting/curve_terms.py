"""Splines, polynomials and smooths. One basis function means nothing, so each is tested whole."""

import math
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import pandas as pd

from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Sandwich
from rparity.reporting.terms import Part, Terms
from rparity.results import table
from rparity.script import Code, rcode


class Curve(NamedTuple):
    """`rows` are its places in the coefficient table. `along` is its column, if it has just one.

    Without a `basis` it is a column with its powers, whose coefficients do have a meaning.
    """

    label: str
    rows: list[int]
    along: str | None
    basis: bool


def curves_among(rows: list[dict[Any, Any]], terms: Terms) -> list[Curve]:
    def kind(part: Part) -> str:
        own = part.variable
        is_powered = (own.is_power or not own.head) and own.columns[0] in terms.powered
        return own.basis or "polynomial" * is_powered

    def words(part: Part) -> str:
        if not kind(part):
            return terms.of_variable(part.variable)
        return f"{', '.join(map(terms.described.label, part.variable.columns))} ({kind(part)})"

    found: dict[tuple[Any, ...], Curve] = {}
    for at, row in enumerate(rows):
        parts = terms.parts(row["term"])
        if any(map(kind, parts)):
            label = terms.given_for(terms.term_of(row["term"])) if parts[0].variable.basis else None
            label = label or " × ".join(map(words, parts))
            key = (label, *map(row.get, ("tau", "response", "component")))
            along = parts[0].variable.columns if len(parts) == 1 else ()
            basis = any(part.variable.basis for part in parts)
            curve = Curve(label, [], along[0] if len(along) == 1 else None, basis)
            found.setdefault(key, curve).rows.append(at)
    return [curve for curve in found.values() if len(curve.rows) > 1]


def joint_test(
    fit: Fit, coefficients: pd.DataFrame, curve: Curve, options: Mapping[str, Any]
) -> pd.DataFrame | None:
    """Wald's test that all its coefficients are zero, if the fit has a covariance."""
    size = len(coefficients) // (coefficients["tau"].nunique() if "tau" in coefficients else 1)
    known = [at for at in curve.rows if not math.isnan(coefficients["estimate"].iloc[at])]
    if not known or not fit.handle.has(can.Parameters):
        return None
    asked, df = Sandwich(*map(options.get, Sandwich._fields)), options.get("df")
    own = {"se": options.get("se"), "df": df if isinstance(df, str) else None}
    names = [Code(f"b{at % size + 1}") for at in known]
    parameters = Code(f"parameters[{curve.rows[0] // size + 1}]")
    query = rcode.call(
        "hypothesis_table", FIT, parameters, rcode.call("expression", *names), curve.label
    )
    with suppress(InputError):  # As where the fit has no standard errors.
        script = fit.handle.parameters(asked, None, None if own["df"] else df, own)
        return table(script, query, since=fit.handle.script)
    return None
