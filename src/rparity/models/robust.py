"""Robust regression: Huber's M-estimate and the MM-estimate."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Count, Positive, Probability, Proportion, Seed, checked
from rparity.base.glossary import Column
from rparity.base.numbers import counted, decimals_within_band, enumerated, row_labels, share
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import DAT, FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_numeric_outcome
from rparity.fitting.phrases import judged
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import Diagnostic, Row, Verdict, Wording
from rparity.formula.grammar import PLAIN
from rparity.models.linear_predictor import AS_LINEAR
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode

_CAPABILITIES = (
    *AS_LINEAR,
    can.TermTests(("Wald", "F")),
    can.Slopes("outcome"),
    can.Means("the robust line"),
)
_READING = "The R² is a robust R²."

_COLUMNS: dict[str, str | Column] = {
    "robustness_weight": "The weight that a robust fit gives the row, from 0 to 1",
    "rejected": "Whether the robustness weight is below 0.1 divided by the number of rows",
    "tuning": "The scaled residual at which Huber's weight starts to fall, or another reaches 0",
    "mean_weight": "The mean robustness weight",
    "n_rejected": Column("The number of rows that a robust fit rejects", "Rows rejected"),
    "n_below_half": Column(
        "The number of rows whose robustness weight is below 0.5, including the rejected ones",
        "Rows of weight below 0.5",
    ),
}


class RobustFit(LinkPredictions):
    """A robust regression, which gives outliers less weight. It has no likelihood, and no AIC.

    `augment` has each row's robustness weight.
    """

    _columns = _COLUMNS
    _has_link = False

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        own = Diagnostic("Robustness weights", None, self._judge_weights)
        return (own, "collinearity", "residuals")

    def _judge_weights(self, glance: Row) -> Verdict | None:
        if not glance:
            return None
        weights = self.augment()["robustness_weight"].reset_index(drop=True)
        light = weights[weights < 0.5].sort_values(kind="stable")
        labels = row_labels(self._design.source.index, light.index)
        lightest = [f"row {row} ({weight:.2f})" for row, weight in zip(labels, light, strict=True)]
        mean = glance["mean_weight"]
        rejected = f"{counted(glance['n_rejected'], 'row')} rejected"
        listed = f" Weights below 0.5: {enumerated(lightest)}." if lightest else ""
        return judged(
            mean >= 0.5 and 2 * glance["n_rejected"] <= glance["n_obs"],
            f"Mean weight {share(mean, decimals_within_band(mean, [0.5], 2))}; {rejected}",
            f"The fit describes most of the rows.{listed}",
            "The fit describes only a minority of the rows.",
        )

    def _standardized(self, script: Script) -> Script:
        return script.then("fit <- standardized_fit(fit, outcome = TRUE)")

    def coefficients(
        self, *, level: Proportion = 0.95, standardize: bool = False, repair: bool | None = None
    ) -> pd.DataFrame:
        """The coefficients, with standard errors, tests and confidence intervals.

        They use z for `rlm`, as `lmtest::coeftest` does, and t for `lmrob`.

        Args:
            level: The confidence level of the intervals.
            standardize: Whether to refit the model with the outcome and the numeric predictors
                centred and scaled to z-scores. That uses the ordinary means and standard
                deviations, which outliers do affect.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        return self._coefficients(level, standardize=standardize)

    def glance(
        self, *, test: Literal["F", "Wald"] | None = None, repair: bool | None = None
    ) -> pd.DataFrame:
        """The measures of fit, and the overall test of all coefficients but the intercept.

        The robust R-squared is that of `summary.lmrob`. R has none for `rlm`, which gets the same
        formula with its own weights.

        Args:
            test: "F", or "Wald" for the chi-square test. As in `car::linearHypothesis`, the default
                is F for `rlm` and the chi-square test for `lmrob`.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table of one row, with `r_squared`, the residual scale `sigma`, the test's
            `statistic`, `df` and `p_value`, and a summary of the robustness weights in
            `mean_weight`, `n_rejected` and `n_below_half`.
        """
        return self._glance(self._script, test=test)

    def downweighted(self, *, below: Probability = 0.5) -> pd.DataFrame:
        """The rows that the fit treats as outliers, from the lowest robustness weight up.

        Args:
            below: The robustness weight below which a row is listed.

        Returns:
            Those rows of `augment()`, on the data's index, with `observed`, `fitted`, `residual`,
            `robustness_weight` and `rejected`.
        """
        rows = run(self._script, rcode.call("downweighted_rows", FIT, below)).value
        query = rcode.call("robust_downweighted", FIT, DAT, below)
        return self._table(query, self._design.source.index[rows - 1])


class RlmFit(RobustFit):
    """An M-estimate of a linear model, as `MASS::rlm` fits it."""

    _plain_table = "z_table"
    declaration = can.Declaration("rlm_model", PLAIN, _CAPABILITIES)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = f"Robust linear model ({self._recipe.arguments['psi'].title()} M-estimate)"
        return Wording(title, "z", "F", "Wald test", reading=_READING)


class LmrobFit(RobustFit):
    """An MM-estimate of a linear model, as `robustbase::lmrob` fits it."""

    declaration = can.Declaration("lmrob_model", PLAIN, _CAPABILITIES)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = f"Robust linear model ({self._recipe.arguments['setting'] or 'MM'} estimate)"
        return Wording(title, "t", "χ²", "Wald test", reading=_READING)


@checked
def rlm(
    formula: str,
    data: Frame,
    *,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    psi: Literal["huber", "bisquare", "hampel"] = "huber",
    k: Positive | None = None,
    maxit: Count | None = None,
    acc: Proportion | None = None,
    repair: bool = True,
) -> RlmFit:
    """Fit a robust linear regression by M-estimation, which resists outliers in the outcome.

    Where R's default stops before it has converged, the iterations are continued, with a warning.
    rlm is given the model matrix of `lm`, since its own formula method fails on some data, such as
    a factor with a level that no row has.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        weights: The name of a column of inverse-variance weights. Rows of weight zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        psi: The function that gives the robustness weights. Under "bisquare" and "hampel" a far
            outlier gets a weight of zero, and the fit can depend on its starting values, which are
            those of least squares. `lmrob` searches for robust ones.
        k: The tuning constant, in units of the residual scale. For "huber" it is the residual
            beyond which a row loses weight, and R's default is 1.345. For "bisquare" it is the
            residual at which the weight reaches zero: R's `c`, by default 4.685.
        maxit: The maximum number of iterations. R's default is 20.
        acc: The relative change in the residuals at which the iterations stop. R's default is 1e-4.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `RlmFit`. Its `coefficients()`, `glance()`, `predict()` and `downweighted()` give tables.

    In R:
        `MASS::rlm(formula, data)`, with the z tests of `lmtest::coeftest`

    Examples:
        >>> import rparity as rp
        >>> plant = rp.datasets.load("datasets::stackloss")
        >>> fit = rp.rlm("stack.loss ~ Air.Flow + Water.Temp", plant)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)   -49.880      4.265
        1     Air.Flow     0.795      0.105
        2   Water.Temp     0.922      0.305
    """
    recipe = Recipe.of(rlm, locals())
    design = with_numeric_outcome(RlmFit._prepare(recipe, formula, data))
    if psi == "hampel" and k is not None:
        raise InputError('`k` does not apply to psi="hampel", whose constants are 2, 4 and 8.')
    given: dict[str, Any] = {"psi": None if psi == "huber" else Code(f"MASS::psi.{psi}")}
    given |= {"c" if psi == "bisquare" else "k": k, "maxit": maxit, "acc": acc}
    return RlmFit._estimate(recipe, design, design.call("MASS::rlm", **given))


@checked
def lmrob(
    formula: str,
    data: Frame,
    *,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    setting: Literal["KS2011", "KS2014"] | None = None,
    max_it: Count | None = None,
    n_resample: Count | None = None,
    seed: Seed = 42,
    repair: bool = True,
) -> LmrobFit:
    """Fit a robust linear regression by MM-estimation, which also resists high-leverage outliers.

    Where R's default stops before it has converged, the iterations are continued, with a warning.

    Args:
        formula: An R formula, such as "y ~ x + log(z)". Any offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        weights: The name of a column of inverse-variance weights. Rows of weight zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        setting: One of Koller and Stahel's settings, which are meant for small samples and for
            categorical predictors.
        max_it: The maximum number of iterations of the M step. R's default is 50.
        n_resample: The number of random subsets from which the search starts. R's default is 500.
        seed: The seed of R's random number generator, for those subsets.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `LmrobFit`. Its `coefficients()`, `glance()`, `predict()` and `downweighted()` give
        tables.

    In R:
        `set.seed(seed); robustbase::lmrob(formula, data)`

    Examples:
        >>> import rparity as rp
        >>> stars = rp.datasets.load("robustbase::starsCYG")
        >>> fit = rp.lmrob("log.light ~ log.Te", stars)
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(2)
                  term  estimate  std_error
        0  (Intercept)     -4.97       3.41
        1       log.Te      2.25       0.77
    """
    recipe = Recipe.of(lmrob, locals())
    design = with_numeric_outcome(LmrobFit._prepare(recipe, formula, data))
    given = {"setting": setting, "nResample": n_resample, "max.it": max_it}
    return LmrobFit._estimate(recipe, design, design.call("robustbase::lmrob", **given))
