"""Tests of a linear model's assumptions about its error terms and its functional form."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import pandas as pd

from rparity.base.checks import Count, Proportion, Range, Seed, checked
from rparity.data import Frame
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.results import table
from rparity.script import Code, rcode

LeastSquaresFit = Annotated[Fit, can.LeastSquares]
_IN_ORDER = {
    "dwtest": "durbin_watson_test",
    "bgtest": "breusch_godfrey_test",
    "gqtest": "goldfeld_quandt_test",
}
Power = Annotated[int, Range(2, 10, closed=True)]


@checked
def shapiro_test(
    fit: LeastSquaresFit, *, seed: Seed = 42, repair: bool | None = None
) -> pd.DataFrame:
    """Test whether the residuals are normally distributed, by the Shapiro-Wilk test.

    R tests at most 5,000 values. If there are more residuals, a random sample of 5,000 is tested,
    with a warning.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        seed: The seed of R's random number generator, for that sample.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, with W as its `statistic`, the `n` tested, and `p_value`.

    In R:
        `shapiro.test(weighted.residuals(fit))`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.shapiro_test(rp.lm("mpg ~ wt", cars)).round(3)
           statistic   n  p_value
        0      0.945  32    0.104
    """
    plain = "htest_table(shapiro.test(weighted.residuals(fit)), n = nobs(fit))"
    return fit.handle.table(rcode.call("shapiro_table", FIT, seed=seed), plain=plain, statistic="W")


@checked
def dwtest(
    fit: LeastSquaresFit,
    *,
    order_by: str | None = None,
    alternative: Literal["greater", "two_sided", "two.sided", "less"] = "greater",
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test the residuals for first-order autocorrelation, by the Durbin-Watson test.

    lmtest refuses a weighted fit, so such a fit's rows are first multiplied by the square roots of
    their weights.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order_by: The name of a column of numbers, times or ordered categories that puts the rows in
            order. Without it the data's own order is tested, with a warning.
        alternative: The autocorrelation under the alternative hypothesis. As in R, the default is a
            positive one.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives lmtest's own numbers, which ignore an offset, count aliased terms, and
            below 100 rows can have an inexact p-value. By default, the fit's setting.

    Returns:
        A table of one row, with the Durbin-Watson `statistic` and its `p_value`.

    In R:
        `lmtest::dwtest(fit, order.by = order_by)`

    Examples:
        >>> import rparity as rp
        >>> years = rp.datasets.load("datasets::longley")
        >>> fit = rp.lm("Employed ~ GNP", years)
        >>> rp.dwtest(fit, order_by="Year")[["statistic", "p_value"]].round(3)
           statistic  p_value
        0      1.619    0.137
    """
    way = alternative.replace("_", ".")
    return _in_order(fit, "dwtest", order_by, data, alternative=way)


def _in_order(
    fit: Fit, function: str, order_by: str | None, data: Frame | None, **options: object
) -> pd.DataFrame:
    """`function` is lmtest's."""
    script, by, of_used_rows = fit.handle.script, None, {}
    if order_by is not None:
        source = fit.handle.with_columns(data).handle.design.source
        order = ByRole("times", order_by).vector(source, "order_by")
        script, by = script.then(inputs={"row_order": order}), Code("row_order")
        of_used_rows = {"order.by": Code("row_order[as.integer(names(residuals(fit)))]")}
    shown = options["alternative"] if function == "dwtest" else None
    query, plain = (
        rcode.call("ordered_table", test, name=order_by, alternative=shown)
        for test in (
            rcode.call(_IN_ORDER[function], FIT, **options, by=by, name=order_by),
            rcode.call(f"lmtest::{function}", FIT, **options, **of_used_rows),
        )
    )
    named: dict[str, Any] = {"statistic": "DW"} if function == "dwtest" else {}
    return table(script, query, since=fit.handle.script, plain=plain, **named)


@checked
def bgtest(
    fit: LeastSquaresFit,
    *,
    order: Count = 1,
    order_by: str | None = None,
    type: Literal["Chisq", "F"] = "Chisq",
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test the residuals for autocorrelation at several lags, by the Breusch-Godfrey test.

    Unlike the Durbin-Watson test, it is valid when lags of the outcome are among the predictors.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order: The number of lags that are tested together.
        order_by: The name of a column of numbers, times or ordered categories that puts the rows in
            order. Without it the data's own order is tested, with a warning.
        type: Whether the statistic is a chi-square or an F.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, with `statistic`, `df`, `df_denominator` and `p_value`.

    In R:
        `lmtest::bgtest(fit, order, order.by = order_by)`

    Examples:
        >>> import rparity as rp
        >>> years = rp.datasets.load("datasets::longley")
        >>> fit = rp.lm("Employed ~ GNP", years)
        >>> rp.bgtest(fit, order=2, order_by="Year")[["statistic", "df", "p_value"]].round(3)
           statistic  df  p_value
        0      2.611   2    0.271
    """
    return _in_order(fit, "bgtest", order_by, data, order=order, type=type)


@checked
def gqtest(
    fit: LeastSquaresFit,
    *,
    order_by: str | None = None,
    point: Proportion = 0.5,
    fraction: Annotated[float, Range(0, 0.9, closed=True)] = 0,
    alternative: Literal["greater", "two_sided", "two.sided", "less"] = "greater",
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test whether the residual variance differs between two parts of the data (Goldfeld-Quandt).

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order_by: The name of a column of numbers, times or ordered categories that puts the rows in
            order. Without it the data's own order is tested, with a warning.
        point: The proportion of the rows that comes before the break.
        fraction: The proportion of the rows around the break that is left out.
        alternative: How the variance after the break compares with that before it, under the
            alternative hypothesis.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of one row, with the F `statistic`, `df`, `df_denominator` and `p_value`.

    In R:
        `lmtest::gqtest(fit, point, fraction, order.by = order_by)`

    Examples:
        >>> import rparity as rp
        >>> years = rp.datasets.load("datasets::longley")
        >>> fit = rp.lm("Employed ~ GNP", years)
        >>> rp.gqtest(fit, order_by="Year")[["statistic", "df", "p_value"]].round(3)
           statistic  df  p_value
        0      1.872   6    0.232
    """
    given = {"point": point, "fraction": fraction, "alternative": alternative.replace("_", ".")}
    return _in_order(fit, "gqtest", order_by, data, **given)


@checked
def bptest(
    fit: LeastSquaresFit, *, studentize: bool = True, repair: bool | None = None
) -> pd.DataFrame:
    """Test for heteroscedasticity, by the Breusch-Pagan test.

    The alternative is that the variance of the error terms depends on the predictors.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        studentize: Use Koenker's form of the test, which does not assume normal error terms.
        repair: False gives lmtest's own numbers, which ignore an offset, need an intercept, and
            change with the scale of the weights. By default, the fit's setting.

    Returns:
        A table of one row, with the chi-square `statistic`, `df` and `p_value`.

    In R:
        `lmtest::bptest(fit)`

    Examples:
        >>> import rparity as rp
        >>> stops = rp.datasets.load("datasets::cars")
        >>> rp.bptest(rp.lm("dist ~ speed", stops)).round(3)
           statistic  df  p_value
        0      3.215   1    0.073
    """
    query = rcode.call("breusch_pagan_table", FIT, studentize=studentize)
    test = rcode.call("lmtest::bptest", FIT, studentize=studentize)
    return fit.handle.table(query, plain=rcode.call("htest_table", test))


@checked
def resettest(
    fit: LeastSquaresFit,
    *,
    power: Power | Sequence[Power] = (2, 3),
    type: Literal["fitted", "regressor"] = "fitted",
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test for nonlinearity that the model misses, by Ramsey's RESET.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        power: The powers that are added to the model and tested together.
        type: Whether to take powers of the fitted values, or of each numeric predictor.
        repair: False gives lmtest's own numbers, which ignore weights and an offset, and count
            aliased terms and collinear powers in the degrees of freedom. By default, the fit's
            setting.

    Returns:
        A table of one row, with the F `statistic`, `df`, `df_residual` and `p_value`.

    In R:
        `lmtest::resettest(fit, power, type)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.resettest(rp.lm("mpg ~ wt", cars)).round(3)
           statistic  df  df_residual  p_value
        0      5.131   2           28    0.013
    """
    powers = list(power) if hasattr(power, "__iter__") else [power]
    if not powers or len(set(powers)) < len(powers):
        raise InputError(f"`power` must be one or more different powers, but is {powers}.")
    plain = rcode.call("f_test_table", rcode.call("lmtest::resettest", FIT, powers, type))
    return fit.handle.table(rcode.call("reset_table", FIT, powers, type), plain=plain)
