"""Linear regression by least squares."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame, Label, Source
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.intercepts import zero_means_notes
from rparity.fitting.outcome import with_numeric_outcome
from rparity.fitting.wording import Wording, is_sandwich
from rparity.formula.grammar import PLAIN
from rparity.models.linear_predictor import AS_IN_LM, LinearPredictorFit
from rparity.script import Code, Script


class LmFit(LinearPredictorFit):
    """A linear regression model, as `lm` fits it."""

    declaration = can.Declaration(
        "lm_model",
        PLAIN,
        (*AS_IN_LM, can.TermTests(("F",)), can.Slopes("outcome"), can.LeastSquares()),
    )
    _plain_predict = "lm_predictions"

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        # R's `confint` is the t interval here, so nothing is ever profiled.
        return Wording("Linear model", "t", "F", "Wald test" if is_sandwich(options) else "F test")

    def _glance_notes(self, is_wald: bool) -> tuple[str, ...]:
        return zero_means_notes(self, has_r_squared=True)

    def _diagnostics(self) -> Sequence[str]:
        return ("assumptions", "collinearity", "rows", "robust errors")

    def _standardized(self, script: Script) -> Script:
        return script.then("fit <- standardized_fit(fit, outcome = TRUE)")

    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link", "terms"] = "response",
        interval: Literal["confidence", "prediction"] = "confidence",
        level: Proportion = 0.95,
        weights: str | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Predicted means, with standard errors and confidence or prediction intervals.

        The numbers are those of R's `predict.lm`.

        Args:
            newdata: A table of the rows to predict. By default, the rows of the fit's own data.
            scale: "response" and "link" both give the mean. "terms" gives each term's centred
                contribution to a row's prediction, then any offset and the constant.
            interval: "confidence" gives intervals for the mean, and "prediction" for a new
                observation.
            level: The confidence level of the intervals.
            weights: The name of a column of `newdata` with its rows' inverse-variance weights, for
                prediction intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table on the index of the rows, with `estimate`, `std_error`, `conf_low` and
            `conf_high`. `extrapolated` marks a row with a numeric predictor outside its range in
            the fit's rows. With scale="terms", each row has a line for each `term`.

        Examples:
            >>> import rparity as rp
            >>> cars = rp.datasets.load("datasets::mtcars")
            >>> found = rp.lm("mpg ~ wt", cars).predict(cars.head(2), interval="prediction")
            >>> found[["estimate", "conf_low", "conf_high"]].round(1)
                           estimate  conf_low  conf_high
            Mazda RX4          23.3      16.9       29.6
            Mazda RX4 Wag      21.9      15.6       28.2
        """
        if scale == "terms":
            if interval != "confidence" or weights is not None:
                raise InputError(
                    'scale="terms" has only confidence intervals for each term\'s mean. Leave '
                    "`interval` and `weights` out."
                )
            return self._predictions(newdata, "predicted_terms", level=level)
        vectors = {}
        if weights is not None:
            if newdata is None or interval != "prediction":
                raise InputError('`weights` applies only with `newdata` and interval="prediction".')
            newdata = Source.of(newdata, "newdata")
            vectors["new_weights"] = ByRole("weights", weights).vector(newdata, "weights")
        given = {"interval": interval, "level": level, "weights": weights and Code("new_weights")}
        return self._predictions(newdata, "model$predict", vectors, None, **given)


@checked
def lm(
    formula: str,
    data: Frame,
    *,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    tol: Proportion | None = None,
    repair: bool = True,
) -> LmFit:
    """Fit a linear regression model by least squares.

    An outcome with two labels is taken as 0 and 1.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        weights: The name of a column of inverse-variance weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as 1.
        tol: How nearly collinear a term may be before R drops it. R's default is 1e-7.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `LmFit`. Its `coefficients()`, `glance()` and `predict()` give tables.

    In R:
        `lm(formula, data)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)    37.227      1.599
        1           wt    -3.878      0.633
        2           hp    -0.032      0.009
    """
    recipe = Recipe.of(lm, locals())
    design = with_numeric_outcome(LmFit._prepare(recipe, formula, data), event)
    return LmFit._estimate(recipe, design, design.call("lm", tol=tol))
