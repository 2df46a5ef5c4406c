"""Matched sets."""

from support import data

import rparity as rp
from repairs.proof import proves


@proves("clogit-constant-terms", "invariance", reaches="estimates")
def only_what_was_matched_on(repair, twin=False):
    """With one case in each set, Efron's likelihood is the exact one."""
    method = "efron" if twin else "exact"
    fit = rp.clogit("case ~ age + strata(stratum)", data("infert"), method=method, repair=repair)
    return [fit.coefficients()["estimate"].isna().sum()]
