"""Tests of two ROC curves."""

from typing import Literal

import numpy as np
import pandas as pd

from rparity.analyses.classifiers.roc import Roc, Stretch, part_of_curve
from rparity.analyses.classifiers.scores import PLACEMENTS, SCORED, Scores, Scoring, directed, score
from rparity.base.checks import Count, Proportion, Seed, checked
from rparity.data.snapshot import Snapshot, to_column
from rparity.errors import DataError, InputError
from rparity.fitting import Fit
from rparity.results import table
from rparity.script import Code, rcode


@checked
def roc_test(
    a: Roc | Scoring,
    b: Roc | Scoring,
    *,
    paired: bool = True,
    alternative: Literal["two_sided", "two.sided", "greater", "less"] = "two_sided",
    level: Proportion = 0.95,
    method: Literal["delong", "bootstrap"] | None = None,
    specificity: Stretch = None,
    sensitivity: Stretch = None,
    correct: bool = False,
    boot_n: Count = 2000,
    seed: Seed = 42,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Whether two areas under the curve differ, by `pROC::roc.test`.

    `estimate` is the first area less the second. pROC guesses whether curves are paired, and
    pairs rows by position; here they are paired unless you say otherwise, by the data's index,
    and both curves are taken on the rows that they share.

    Args:
        a: A curve, or a binomial fit, which is scored on its own rows.
        b: Another, for the same outcome.
        paired: False for curves from two independent samples.
        alternative: "greater" if the first area is held to be the larger, "less" if the smaller.
        level: The coverage of the difference's interval, which is always two-sided.
        method: As in R, DeLong's for whole areas, and the bootstrap, which has no interval, for
            partial ones.
        specificity: As in `Roc.partial_auc`.
        sensitivity: Likewise.
        correct: Likewise.
        boot_n: The bootstrap's number of resamples.
        seed: The bootstrap's seed.
        repair: By default the fit's. False gives R's raw answer.
    """
    part = part_of_curve(specificity, sensitivity, correct)
    resampling = {"part": part, "boot_n": boot_n, "seed": seed}
    if method == "delong" or (method is None and part is None):
        if (part, boot_n, seed) != (None, 2000, 42):
            raise InputError('A partial area, `boot_n` and `seed` need method="bootstrap".')
        resampling = {}
    elif level != 0.95:
        raise InputError("The bootstrap test has no confidence interval, so leave `level` out.")
    if repair is not None and (isinstance(a, Roc) or isinstance(b, Roc)):
        raise InputError("`repair` applies to fits. A curve has the one that roc() was given.")
    first, second = (
        each._scores
        if isinstance(each, Roc)
        else directed(score(each, None, None, None, rests_on=PLACEMENTS))
        for each in (a, b)
    )
    inputs = _positions(first, second) if paired else {}
    script = first.script.then(inputs=inputs, borrowed={"rival": (second.script, str(SCORED))})
    query = rcode.call(
        "roc_test_table",
        SCORED,
        Code("rival"),
        paired=paired,
        level=level,
        alternative=alternative.replace("_", "."),
        rows=Code("rival_rows") if inputs else None,
        **resampling,
    )
    unseen = (s.warnings for s, each in ((first, a), (second, b)) if isinstance(each, Fit))
    notes = tuple(dict.fromkeys(note for notes in unseen for note in notes))
    return table(script, query, since=first.script, notes=notes, level=level)


def _positions(first: Scores, second: Scores) -> dict[str, Snapshot]:
    """Where each row of the second data is in the first, unless they have one index."""
    one, other = first.source.frame(), second.source.frame()
    if one.index.equals(other.index):
        _refuse_shuffled(one, other)
        return {}
    if not (one.index.is_unique and other.index.is_unique):
        raise DataError(
            "The two curves come from tables whose indexes differ and repeat labels, so their "
            "rows cannot be paired. Give both the same table; for two samples, pass paired=False."
        )
    found = one.index.get_indexer(other.index)
    _refuse_shuffled(one.iloc[found[found >= 0]], other[found >= 0])
    positions = pd.Series(np.where(found < 0, np.nan, found + 1))
    return {"rival_rows": Snapshot.vector(to_column("rows", positions))}


def _refuse_shuffled(one: pd.DataFrame, other: pd.DataFrame) -> None:
    """A table that was sorted and then had its index reset has the same labels for other rows."""
    for name in one.select_dtypes("number").columns.intersection(
        other.select_dtypes("number").columns
    ):
        a, b = (frame[name].to_numpy(float, na_value=np.inf) for frame in (one, other))
        if not np.array_equal(a, b) and np.array_equal(np.sort(a), np.sort(b)):
            raise DataError(
                f"Column {name!r} has the same values in both tables, but under other labels of "
                "the index, by which rows are paired. Give both the same table, or one index."
            )
