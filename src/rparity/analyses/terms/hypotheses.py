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
    """Test one or more linear hypotheses about the coefficients jointly, by a Wald test.

    The table names its test. As in car, it is an F test for `lm` and `rlm`, and a chi-square test,
    with a `df_denominator` of inf, for most other fits. By convention it is also an F test for
    `svyglm`, `lmer`, `rq`, and a `gam` whose scale is estimated; `df=math.inf` gives car's
    chi-square test.

    Args:
        fit: A fit that has a covariance matrix, `fit.vcov()`.
        hypotheses: An equation or several, such as "a = b" or "2 * a + c = 1", in the names of
            `fit.vcov()`. An expression without "=" is tested against zero.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        prewhite: False computes Newey-West standard errors without prewhitening, as Stata does.
        df: The denominator degrees of freedom of an F test. inf gives the chi-square test.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, or one for each `tau` of a quantile regression, with `statistic`, `df`,
        `df_denominator` and `p_value`. A single equation also has the `estimate` of its left side
        minus its right side, with a `std_error`.

    In R:
        `car::linearHypothesis(fit, hypotheses)`, or `lmerTest::contestMD` for `lmer`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp + qsec", cars)
        >>> found = rp.linear_hypothesis(fit, ["hp = 0", "qsec = 0"])
        >>> found[["statistic", "df", "df_denominator", "p_value"]].round(3)
           statistic  df  df_denominator  p_value
        0      6.942   2            28.0    0.004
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
    """Estimate a function of the coefficients, with its standard error by the delta method.

    It warns if a divisor does not differ significantly from zero, since the confidence interval is
    then too narrow.

    Args:
        fit: A fit that has a covariance matrix, `fit.vcov()`.
        expression: The function, such as "a / b", in the names of `fit.vcov()`. It may use
            `+ - * / ^`, `exp`, `log`, `log10`, `log2`, `log1p`, `expm1`, `sqrt` and `pnorm`.
        null: The function's value under the null hypothesis.
        level: The confidence level of the interval.
        vcov: Robust (sandwich) standard errors: "HC0" to "HC3", "newey_west" or "driscoll_kraay".
        cluster: The name of a column, or several, for cluster-robust standard errors.
        lag: The lag of Newey-West or Driscoll-Kraay standard errors. By default R chooses it.
        prewhite: False computes Newey-West standard errors without prewhitening, as Stata does.
        df: Degrees of freedom, for a t test and interval in place of the normal ones.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, or one for each `tau` of a quantile regression, with `estimate`,
        `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.

    In R:
        `car::deltaMethod(fit, expression)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> found = rp.delta_method(rp.lm("mpg ~ wt + hp", cars), "hp / wt")
        >>> found[["term", "estimate", "conf_low", "conf_high"]].round(4)
              term  estimate  conf_low  conf_high
        0  hp / wt    0.0082    0.0016     0.0148
    """
    script = fit.handle.parameters(Sandwich(vcov, cluster, lag, prewhite), data, df)
    function, *others = sides_of(expression, _names(script))
    if others:
        raise InputError(f"{expression!r} has `=`. Give the value that is tested as `null`.")
    given = (rcode.call("quote", function), expression, null, level)
    query = rcode.call("delta_table", _PARAMETERS, *given)
    return table(script, query, since=fit.handle.script, level=level)
