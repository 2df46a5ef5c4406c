"""Correct routes to each case's table, and the tolerances that their distances from it give."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from conformance import likelihoods

import rparity as rp
from rparity.parity.compare.judging import Settings
from rparity.parity.compare.pairing import judge_all
from rparity.parity.record.tolerances import LEAST_TOLERANCE, TIMES_THE_GAP
from rparity.parity.reference.contents import Reference, Table
from rparity.parity.suite.cases import FOLDER, Case, reference_of
from rparity.script import rcode

CODE = Path(__file__).with_suffix(".R").read_text("utf-8")
ORDERS = (0, 1, 2)
MARGIN, PERCENTILE = 3, 90
# A route that is further off than this is not a correct one, and must not widen a tolerance.
TOO_FAR = 0.02
CLOSED_FORM = ("lm", "roc", "survfit", "survdiff")
# These follow from an estimate and its standard error, and have the error of both.
DERIVED = ("statistic", "p_value", "conf_low", "conf_high")

Shares = dict[str, float]


def in_r(cases: Sequence[Case], route: int | str) -> dict[str, pd.DataFrame]:
    """By case, R's table with the rows in this order, or by the route "other"."""
    asked = {
        case.name: {
            "file": str(FOLDER / "tables" / case._stored["data"]),
            **{name: getattr(case, name) for name in ("model", "r_call", "r_table")},
            "route": route,
        }
        for case in cases
    }
    with rp.time_limit(900):
        return rp.evaluate_r(f"{CODE}\ndo.call(answers, {rcode.literal(asked)})")


def in_python(case: Case) -> pd.DataFrame | None:
    known = rp.read_reference(reference_of(case)).tables["answer"]
    found = likelihoods.answer(case, known)
    return None if found is None else found.reindex(known.index)


def is_iterative(case: Case) -> bool:
    is_linear = case.options.get("family", "gaussian") == "gaussian"
    if case.model in ("svyglm", "pool", "geeglm") and "corstr" not in case.options:
        return not is_linear
    return case.model not in CLOSED_FORM


def table_of(reference: Reference) -> Table:
    return reference._located()[0].table


def _lost(case: Case, column: str) -> float:
    """quantreg and geepack take a p-value from 1, and so lose any digits below this."""
    return 4.5e-16 * (column == "p_value" and case.model in ("rq", "geeglm"))


def distances(case: Case, reference: Reference, found: pd.DataFrame) -> Shares:
    """For each column, the largest difference as a proportion of the number's size."""
    if "failure" in found:
        raise ValueError(f"{case.name}: {found['failure'][0]}")
    judged = judge_all(reference, found, Settings(unjudged=case.answer["unjudged"]))[0]
    sizes, (ours, theirs, *_) = table_of(reference).magnitudes(), judged.rows
    shares = {}
    for name, column in judged.given.numbers.items():
        with np.errstate(invalid="ignore"):
            gaps = np.abs(column.values[theirs] - judged.expected[name][ours]) - _lost(case, name)
        is_known = np.isfinite(gaps + judged.allowed[name][ours]) & (sizes[name][ours] > 0)
        shares[name] = float((gaps[is_known] / sizes[name][ours][is_known]).max(initial=0))
    return shares


def furthest(case: Case, reference: Reference, tables: Sequence[pd.DataFrame]) -> Shares:
    """Over these routes, and R's own fit converged further, which the reference has measured."""
    table, found = table_of(reference), defaultdict(float)
    for name, size in table.magnitudes().items():
        share = (table.tolerance[name][size > 0] / size[size > 0]).max(initial=0)
        found[name] = share / TIMES_THE_GAP if share > 2 * LEAST_TOLERANCE else 0
    for name, share in (each for t in tables for each in distances(case, reference, t).items()):
        if share > TOO_FAR:
            raise ValueError(f"{case.name}: a route's {name} is off by {share:.2g} of its size.")
        found[name] = max(found[name], share)
    return found


def usual_distance(measured: Mapping[str, Shares], cases: Sequence[Case]) -> float:
    """A route may hit one case by luck, so every iterative case is given at least this."""
    # Variances and correlations of random effects are less well determined, and have their own.
    kept = (case for case in cases if case.table["call"] != "random_correlations")
    own = (measured[case.name] for case in kept if is_iterative(case))
    worst = [max(each["estimate"], each.get("std_error", 0)) for each in own if "estimate" in each]
    return float(np.percentile(worst, PERCENTILE))


def widened(case: Case, reference: Reference, shares: Shares, usual: float) -> Reference:
    ((name, step),) = reference.steps.items()
    table, least, tolerance = table_of(reference), usual * is_iterative(case), {}
    both = sum(max(shares.get(column, 0), least) for column in ("estimate", "std_error"))
    for column, size in table.magnitudes().items():
        is_count = column not in DERIVED and (table.values[column].dropna() % 1 == 0).all()
        # A likelihood is flat at its maximum, so its error is of the second order.
        is_flat = column.endswith(("log_lik", "deviance", "aic", "aicc", "bic"))
        floor = 0 if is_count else least / 100 if is_flat else both if column in DERIVED else least
        tolerance[column] = size * max(MARGIN * max(shares[column], floor), LEAST_TOLERANCE)
        tolerance[column] += _lost(case, column)
    tables = {method: replace(table, tolerance=tolerance) for method in step.tables}
    return replace(reference, steps={name: replace(step, tables=tables)})
