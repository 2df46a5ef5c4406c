"""The internal consistency of a scale."""

from collections.abc import Sequence

import pandas as pd

from rparity.base.checks import Proportion, as_list, checked
from rparity.data import Frame, Source
from rparity.errors import DataError, InputError, require_known
from rparity.fitting import DAT
from rparity.results import table
from rparity.results.description import with_labels
from rparity.script import Script, rcode


@checked
def cronbach_alpha(
    data: Frame,
    items: Sequence[str] | None = None,
    *,
    reverse: str | Sequence[str] = (),
    limits: Sequence[float] | None = None,
    level: Proportion = 0.95,
) -> pd.DataFrame:
    """Compute Cronbach's alpha of a scale, with its confidence interval and each item's statistics.

    It uses the rows that have every item, and warns of an item that correlates negatively with the
    rest. The confidence interval is Feldt's, which assumes normal scores.

    Args:
        data: A pandas, polars or Arrow table.
        items: The names of two or more numeric or Boolean columns. By default, every column.
        reverse: The items that are worded the other way round, whose scores are reversed.
        limits: The lowest and highest possible scores, such as [1, 5], between which items are
            reversed. By default, the lowest and highest of any item. They change only the means.
        level: The confidence level of the interval.

    Returns:
        A table whose first row is the whole scale: alpha as `estimate`, `conf_low`, `conf_high`,
        `standardized_alpha`, and the `mean` and `sd` of the rows' mean scores. Each other row is an
        item, with its `mean`, `sd`, `item_rest_correlation`, `alpha_if_dropped` and `reversed`.

    In R:
        `performance::cronbachs_alpha(items)`. The table is that of `psych::alpha(na.omit(items))`.

    Examples:
        >>> import rparity as rp
        >>> ratings = rp.datasets.load("datasets::attitude")
        >>> rp.cronbach_alpha(ratings)[["estimate", "conf_low", "conf_high"]].head(1).round(2)
           estimate  conf_low  conf_high
        0      0.84      0.74       0.92
    """
    source, reverse = Source.of(data), as_list(reverse)
    names = source.names if items is None else list(items)
    if len(set(names)) < max(len(names), 2):
        raise InputError("`items` must name two or more columns, each once.")
    for name in names:
        if (kind := source.column(name, "items").kind) not in ("number", "logical"):
            raise DataError(f"The item {name!r} is of kind {kind}. Convert it to numbers.")
    require_known(reverse, names, "`reverse` names", ", which is not an item")
    if limits is not None and (len(limits) != 2 or limits[0] >= limits[1] or not reverse):
        raise InputError("`limits` must be [lowest, highest], and goes with `reverse`.")
    query = rcode.call("alpha_table", DAT, reverse=reverse or None, limits=limits, level=level)
    script = Script(
        inputs={"dat": source.snapshot(names)}, call="performance::cronbachs_alpha(dat)"
    )
    with_labels(script, source.labels, names)
    return table(script, query, since=None, level=level, estimate="Cronbach's α", interval="Feldt")
