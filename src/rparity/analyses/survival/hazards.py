"""The test of proportional hazards."""

from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.results import description_of
from rparity.script import rcode

Transform = Literal["km", "rank", "identity", "log"]
_TIMES = {"km": "Kaplan-Meier time", "rank": "ranked time", "identity": "time", "log": "log time"}


@checked
def cox_zph(
    fit: Annotated[Fit, can.Hazards],
    *,
    transform: Transform = "km",
    terms: bool = True,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test the proportional hazards assumption, from the scaled Schoenfeld residuals.

    Args:
        fit: A fitted proportional hazards model, such as one from `coxph`, or a pooled one.
        transform: The scale of time along which a trend is sought. The p-values depend on it.
        terms: Whether to test each term as a whole. False tests each coefficient by itself.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A row for each `term`, and last a "GLOBAL" one, with the chi-squared `statistic`, its `df`
        and `p_value`. A small p-value says that the effect changes over time. A pooled fit has
        an F `statistic`, with `df_denominator`.

    In R:
        `survival::cox.zph(fit, transform, terms)`. The tests of a pooled fit are combined by the
        rule of `mice::D2`.

    Examples:
        >>> import rparity as rp
        >>> lung = rp.datasets.load("survival::lung")
        >>> fit = rp.coxph("Surv(time, status) ~ age + sex", lung, event=2)
        >>> rp.cox_zph(fit).round(3)
             term  statistic  df  p_value
        0     age      0.209   1    0.647
        1     sex      2.608   1    0.106
        2  GLOBAL      2.771   2    0.250
    """
    query = rcode.call("hazards_table", rcode.call("model$hazards", FIT, transform, terms))
    plain = rcode.call("hazards_table", rcode.call("survival::cox.zph", FIT, transform, terms))
    method = f"test of proportional hazards, against a trend in {_TIMES[transform]}"
    method += ", pooled by the D2 rule" * bool(description_of(fit).n_imputations)
    return fit.handle.table(query, method=method, plain=plain)
