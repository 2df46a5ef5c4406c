"""Tests and functions of a fit's coefficients."""

from collections.abc import Sequence
from typing import Annotated

import pandas as pd

from rparity.analyses.terms.expressions import sides_of
from rparity.base.checks import Proportion, as_list, checked
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.fitting.sandwich_options import Cluster, Df, Lag, Sandwich, Vcov
from rparity.results import table
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode

FitWithCovariance = Annotated[Fit, can.Parameters]

_PARAMETERS = Code("parameters")


def _names(script: Script) -> list[str]:
    return list(run(script, "as.character(names(parameters[[1]]$estimate))").value)


@checked
def linear_hypothesis(
    fit: FitWithCovariance,
    hypotheses: str | Sequence[str],
    *,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    prewhite: bool | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Wald's test that all of some linear equations hold, as `car::linearHypothesis` gives it.

    The table names its test. As in car, it is F for `lm` and `rlm`, and a chi-square, with a
    `df_denominator` of inf, for most other fits. By convention it is also F for `svyglm`, for a
    `gam` whose scale is estimated, for `lmer` (by `lmerTest::contestMD`) and for `rq` (a row for
    each `tau`); `df=math.inf` gives car's chi-square. One equation also gets the `estimate` of its
    left side less its right.

    Args:
        fit: Any fit but a penalized one.
        hypotheses: Such as "a = b" or "2 * a + c = 1", in the names of `fit.vcov()`. A side alone
            is held to be zero.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        prewhite: False leaves out Newey and West's prewhitening, as Stata does.
        df: The denominator's degrees of freedom, for an F test; inf gives the chi-square.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
    """
    texts = as_list(hypotheses)
    if not texts:
        raise InputError('`hypotheses` is empty. Give one, such as "a = b".')
    script = fit.handle.parameters(Sandwich(vcov, cluster, lag, prewhite), data, df)
    names, differences = _names(script), []
    for text in texts:
        left, *right = sides_of(text, names)
        if len(right) > 1:
            raise InputError(f"{text!r} has several `=`. Give a list of one equation each.")
        differences.append(Code(f"({left}) - ({right[0]})") if right else left)
    given = rcode.call("expression", *differences)
    query = rcode.call("hypothesis_table", FIT, _PARAMETERS, given, texts)
    script = script.then(rcode.assign("tested", query))
    is_f = run(script, "any(is.finite(tested$df_denominator))").value[0]
    method = "Wald F test" if is_f else "Wald chi-square test"
    return table(script, "tested", since=fit.handle.script, method=method)


@checked
def delta_method(
    fit: FitWithCovariance,
    expression: str,
    *,
    null: float = 0,
    level: Proportion = 0.95,
    vcov: Vcov | None = None,
    cluster: Cluster | None = None,
    lag: Lag | None = None,
    prewhite: bool | None = None,
    df: Df | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """A function of the coefficients with its error and normal limits, as `car::deltaMethod`.

    Args:
        fit: Any fit but a penalized one. An `rq` fit gets a row for each `tau`.
        expression: Such as "a / b", in the names of `fit.vcov()`, with + - * / ^, `exp`, `log`,
            `log10`, `log2`, `log1p`, `expm1`, `sqrt` and `pnorm`.
        null: The value that is tested.
        level: The coverage of the limits.
        vcov: A sandwich covariance, as in the fit's `coefficients`.
        cluster: A column or several, for clustered errors as in `coefficients`.
        lag: Newey and West's lag, or Driscoll and Kraay's; by default R chooses it.
        prewhite: False leaves out Newey and West's prewhitening, as Stata does.
        df: Degrees of freedom, for t in place of z.
        data: The table again, for a fit that was pickled without the column `cluster`.
        repair: By default the fit's. False gives R's raw answer.
    """
    script = fit.handle.parameters(Sandwich(vcov, cluster, lag, prewhite), data, df)
    function, *others = sides_of(expression, _names(script))
    if others:
        raise InputError(f"{expression!r} has `=`. Give the value that is tested as `null`.")
    given = (rcode.call("quote", function), expression, null, level)
    query = rcode.call("delta_table", _PARAMETERS, *given)
    return table(script, query, since=fit.handle.script, level=level)
