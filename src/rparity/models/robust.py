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
_READING = "R² is the robust one."

_COLUMNS: dict[str, str | Column] = {
    "robustness_weight": "How much of the row a robust fit counts, from 0 to 1",
    "rejected": "Whether the robustness weight is below 0.1 over the number of rows",
    "tuning": "The residual, in scales, at which Huber's weight starts to fall or another ends",
    "mean_weight": "The mean robustness weight",
    "n_rejected": Column("The rows that a robust fit rejects", "Rows rejected"),
    "n_below_half": Column(
        "The rows whose robustness weight is below 0.5, the rejected among them",
        "Rows of weight below 0.5",
    ),
}


class RobustFit(LinkPredictions):
    """A line that gives outlying rows less weight. It has no likelihood, and so no AIC.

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
        listed = f" Counted for less than half: {enumerated(lightest)}." if lightest else ""
        return judged(
            mean >= 0.5 and 2 * glance["n_rejected"] <= glance["n_obs"],
            f"Mean weight {share(mean, decimals_within_band(mean, [0.5], 2))}; {rejected}",
            f"The line describes the bulk of the rows.{listed}",
            "The line describes a minority of the rows, not their bulk.",
        )

    def _standardized(self, script: Script) -> Script:
        return script.then("fit <- standardized_fit(fit, outcome = TRUE)")

    def coefficients(
        self, *, level: Proportion = 0.95, standardize: bool = False, repair: bool | None = None
    ) -> pd.DataFrame:
        """Estimates with tests and limits: by z for `rlm` (`lmtest::coeftest`), by t for `lmrob`.

        Args:
            level: The coverage of the limits.
            standardize: Refit on z-scores of the outcome and the numeric predictors. Their means
                and standard deviations are the ordinary ones, which outliers do move.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._coefficients(level, standardize=standardize)

    def glance(
        self, *, test: Literal["F", "Wald"] | None = None, repair: bool | None = None
    ) -> pd.DataFrame:
        """One row: the scale, the weights, `summary.lmrob`'s R-squared, and a test of all slopes.

        `rlm` has no R-squared in R, and gets lmrob's formula with its own weights.

        Args:
            test: "Wald" is the chi-square. As in `car::linearHypothesis`, the default is F for
                `rlm` and the chi-square for `lmrob`.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._glance(self._script, test=test)

    def downweighted(self, *, below: Probability = 0.5) -> pd.DataFrame:
        """The rows of `augment()` that count for little, lightest first.

        Args:
            below: Rows whose robustness weight is under this are listed.
        """
        rows = run(self._script, rcode.call("downweighted_rows", FIT, below)).value
        query = rcode.call("robust_downweighted", FIT, DAT, below)
        return self._table(query, self._design.source.index[rows - 1])


class RlmFit(RobustFit):
    """An M-estimate of a linear model."""

    _plain_table = "z_table"
    declaration = can.Declaration("rlm_model", PLAIN, _CAPABILITIES)

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        title = f"Robust linear model ({self._recipe.arguments['psi'].title()} M-estimate)"
        return Wording(title, "z", "F", "Wald test", reading=_READING)


class LmrobFit(RobustFit):
    """The MM-estimate of a linear model."""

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
    """Fit an M-estimate by `MASS::rlm`, going on to convergence where R's default stops short.

    Where rlm's formula method stops, as at a level that no row has, it is given `lm`'s matrix.

    Args:
        formula: An R formula; offsets go in it.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        weights: The column of weights, as inverse variances. Rows of weight zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        psi: The weights. Under the last two a far row counts for nothing, and the fit can depend on
            its start, which is least squares; `lmrob` searches for a safe one.
        k: The residual, in scales, beyond which a row loses weight; R's default is 1.345. For
            "bisquare", that at which it has none: R's `c`, 4.685.
        maxit: The most iterations; R's default is 20.
        acc: The relative change in residuals at which the fit stops; R's default is 1e-4.
        repair: False gives R's raw answers where they would be corrected.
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
    """Fit the MM-estimate by `robustbase::lmrob`, going on where R's default stops unconverged.

    Args:
        formula: An R formula; offsets go in it.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        weights: The column of weights, as inverse variances. Rows of weight zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        setting: Koller and Stahel's settings, meant for small samples and for factors.
        max_it: The most iterations of the M step; R's default is 50.
        n_resample: The random subsets from which the search starts; R's default is 500.
        seed: The subsets are those that R draws after `set.seed(seed)`.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(lmrob, locals())
    design = with_numeric_outcome(LmrobFit._prepare(recipe, formula, data))
    given = {"setting": setting, "nResample": n_resample, "max.it": max_it}
    return LmrobFit._estimate(recipe, design, design.call("robustbase::lmrob", **given))
