"""The test of proportional hazards."""

from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import checked
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.script import rcode

Transform = Literal["km", "rank", "identity", "log"]


@checked
def cox_zph(
    fit: Annotated[Fit, can.Hazards],
    *,
    transform: Transform = "km",
    terms: bool = True,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test whether each term's effect is constant over time, and last all: `survival::cox.zph`.

    Args:
        fit: A Cox or Fine-Gray fit.
        transform: The scale of time along which a trend is sought. The p-values depend on it.
        terms: False tests each coefficient by itself.
        repair: By default the fit's. False gives R's raw answer.
    """
    query = rcode.call("hazards_table", rcode.call("model$hazards", FIT, transform, terms))
    plain = rcode.call("hazards_table", rcode.call("survival::cox.zph", FIT, transform, terms))
    return fit.handle.table(query, method=f"trend in {transform} time", plain=plain)
