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
    """Whether the residuals are normal, by `shapiro.test(weighted.residuals(fit))`.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        seed: R tests at most 5,000 values. Of more residuals, this draws a sample of 5,000.
        repair: By default the fit's. False gives R's raw answer.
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
    """Whether each residual resembles the one before it, by `lmtest::dwtest`.

    It tests the rows' order, and warns of that unless `order_by` is given. lmtest refuses a
    weighted fit, so it is given that fit's rows multiplied by the roots of their weights.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order_by: A column of numbers, times or ordered categories by which to sort the rows.
        alternative: The autocorrelation looked for; as in R, a positive one.
        data: The table again, for a fit that was pickled without the column `order_by`.
        repair: By default the fit's. False gives lmtest's answer, which forgets an offset, counts
            aliased terms, and below 100 rows can have an inexact p-value.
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
    """Whether the residuals follow from those before them, by Breusch-Godfrey: `lmtest::bgtest`.

    Unlike `dwtest`, it holds with the outcome's own lags among the predictors.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order: The lags that are tested together.
        order_by: As in `dwtest`.
        type: The statistic.
        data: As in `dwtest`.
        repair: By default the fit's. False gives R's raw answer.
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
    """Whether later rows vary more than earlier ones, by Goldfeld-Quandt: `lmtest::gqtest`.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        order_by: As in `dwtest`.
        point: The share of the rows that comes before the break.
        fraction: The share of the rows around the break that is left out.
        alternative: The variance of the later rows against that of the earlier.
        data: As in `dwtest`.
        repair: By default the fit's. False gives R's raw answer.
    """
    given = {"point": point, "fraction": fraction, "alternative": alternative.replace("_", ".")}
    return _in_order(fit, "gqtest", order_by, data, **given)


@checked
def bptest(
    fit: LeastSquaresFit, *, studentize: bool = True, repair: bool | None = None
) -> pd.DataFrame:
    """Whether the errors' variance depends on the predictors, by `lmtest::bptest`.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        studentize: Koenker's form, which does not assume normal errors.
        repair: By default the fit's. False gives lmtest's answer, which forgets an offset, needs an
            intercept, and changes with the scale of the weights.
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
    """Whether the model misses a curve, by Ramsey's RESET, `lmtest::resettest`.

    Args:
        fit: A linear model, or a Gaussian glm with the identity link.
        power: The powers that are added to the model and tested together.
        type: Take powers of the fitted values, or of each numeric predictor.
        repair: By default the fit's. False gives lmtest's answer, which forgets weights and an
            offset, and counts aliased terms and collinear powers among its degrees of freedom.
    """
    powers = list(power) if hasattr(power, "__iter__") else [power]
    if not powers or len(set(powers)) < len(powers):
        raise InputError(f"`power` must be one or more different powers, but is {powers}.")
    plain = rcode.call("f_test_table", rcode.call("lmtest::resettest", FIT, powers, type))
    return fit.handle.table(rcode.call("reset_table", FIT, powers, type), plain=plain)
