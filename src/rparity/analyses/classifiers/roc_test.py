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
    """Test whether the areas under two ROC curves differ, by DeLong's test or the bootstrap.

    pROC guesses whether the curves are paired, and pairs rows by position. Here they are paired
    unless you say otherwise, by the data's index, and both curves are computed on the rows that
    they share.

    Args:
        a: A ROC curve, or a binomial fit, which is evaluated on its own rows.
        b: The curve or fit to compare it with, for the same outcome.
        paired: False for curves from two independent samples.
        alternative: "greater" if the first area is the larger under the alternative hypothesis, and
            "less" if it is the smaller.
        level: The confidence level of the difference's interval, which is always two-sided.
        method: As in R, the default is DeLong's test for whole areas and the bootstrap for partial
            ones. The bootstrap gives no confidence interval.
        specificity: Compare partial areas, between two specificities such as [0.8, 1].
        sensitivity: Compare partial areas, between two sensitivities instead.
        correct: Standardize partial areas as McClish does, so that chance is 0.5 and the maximum is
            1.
        boot_n: The number of bootstrap resamples.
        seed: The seed of R's random number generator, for the bootstrap.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting. A
            curve keeps the setting that `roc` was given.

    Returns:
        A table of one row, with `auc_a`, `auc_b`, the first minus the second as `estimate`, its
        confidence interval, `statistic` and `p_value`.

    In R:
        `pROC::roc.test(a, b, paired = TRUE)`

    Examples:
        >>> import rparity as rp
        >>> train = rp.datasets.load("MASS::Pima.tr")
        >>> found = rp.roc_test(rp.roc("type ~ glu", train), rp.roc("type ~ bmi", train))
        >>> found[["auc_a", "auc_b", "estimate", "p_value"]].round(3)
           auc_a  auc_b  estimate  p_value
        0  0.789  0.678     0.111    0.024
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
        each._scores if isinstance(each, Roc) else directed(score(each, rests_on=PLACEMENTS))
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
