"""Tests of a model's terms, and of nested models."""

from typing import Literal

import pandas as pd

from rparity import rcode
from rparity.analyses.comparable import gather, require_comparable
from rparity.checks import checked
from rparity.errors import InputError
from rparity.fit import FIT
from rparity.models.lm import LmFit
from rparity.models.sandwich import Lag, SandwichFit, Vcov
from rparity.rcode import Code
from rparity.results import table


@checked
def anova(
    fit: SandwichFit,
    *larger: SandwichFit,
    type: Literal[1, 2, 3, "I", "II", "III"] | None = None,
    test: Literal["F", "LR", "Wald"] | None = None,
    vcov: Vcov | None = None,
    cluster: str | None = None,
    lag: Lag | None = None,
    repair: bool = True,
) -> pd.DataFrame:
    """Test each term of one fit, or each of several nested fits against the one before it.

    Args:
        fit: The fit, or the smallest of several.
        larger: Fits to the same rows, each of which contains the one before it.
        type: 1 adds terms in order (`anova`); 2, the default, and 3 are `car::Anova`'s.
        test: F for a linear model. For a glm, as in R: likelihood ratio, except that type 1 and
            nested fits use F where the dispersion is estimated. Wald is for types 2 and 3.
        vcov: A sandwich covariance, as in `coefficients`; the tests are then Wald tests.
        cluster: The column of clusters, as in `coefficients`.
        lag: Newey-West's lag.
        repair: False leaves type 3 with the fit's own contrasts, even treatment contrasts.
    """
    if larger and type is not None:
        raise InputError("`type` applies to the terms of one fit, not to a comparison of fits.")
    number = {None: 2, "I": 1, "II": 2, "III": 3}.get(type, type)  # type: ignore[arg-type]
    largest = larger[-1] if larger else fit
    script, covariance = largest._covariance(vcov, cluster, lag)
    _check_test(fit, test, covariance is not None, marginal=not larger and number != 1)
    if larger:
        return _nested([fit, *larger], test, vcov, cluster, lag)
    if number == 1:
        if covariance is not None:
            raise InputError("`vcov` and `cluster` apply to types 2 and 3, not to type 1.")
        return fit._table(rcode.call("sequential_tests", FIT, test=test))
    of_fit = covariance and Code(f"function(fit) {covariance}")
    query = rcode.call("marginal_tests", FIT, number, test=test, covariance=of_fit, repair=repair)
    return table(script, query, since=fit._script)


def _check_test(fit: SandwichFit, test: str | None, robust: bool, marginal: bool) -> None:
    if isinstance(fit, LmFit):
        offered = ["F"]
    elif robust:
        offered = ["Wald"]
    else:
        offered = ["LR", "F", "Wald"] if marginal else ["LR", "F"]
    if test is not None and test not in offered:
        raise InputError(f"`test` is {test!r}, but this comparison offers {' or '.join(offered)}.")


def _nested(
    fits: list[SandwichFit],
    test: str | None,
    vcov: Vcov | None,
    cluster: str | None,
    lag: int | None,
) -> pd.DataFrame:
    kinds = dict.fromkeys((fit._title(), fit._recipe.arguments.get("variance")) for fit in fits)
    if len(kinds) > 1:
        found = " and ".join(title for title, _ in kinds)
        raise InputError(f"Nested fits must be of one kind, but these are: {found}.")
    require_comparable(fits)
    names = [fit.formula for fit in fits]
    if vcov is None and cluster is None:
        script, models = gather([(fit._script, "fit") for fit in fits], "fit")
        return table(script, rcode.call("nested_tests", models, names, test=test), since=None)
    if len(fits) > 2:
        raise InputError("With `vcov` or `cluster`, compare two fits at a time.")
    smaller = fits[0]._covariance(vcov, cluster, lag).script
    script, covariance = fits[1]._covariance(vcov, cluster, lag)
    script = script.then(borrowed={"smaller": (smaller, "fit")})
    query = rcode.call("nested_wald_test", Code("smaller"), FIT, names, covariance)
    return table(script, query, since=fits[1]._script)


@checked
def drop1(fit: SandwichFit, *, test: Literal["F", "LR"] | None = None) -> pd.DataFrame:
    """Test the removal of each term that no interaction contains, by `stats::drop1`.

    The first row, `<none>`, is the fit itself. For a linear model `aic` is R's `extractAIC`,
    which differs from `glance()`'s by a constant.

    Args:
        fit: The fit.
        test: By default F where the dispersion is estimated, and else the likelihood ratio.
    """
    return fit._table(rcode.call("single_term_deletions", FIT, test=test))
