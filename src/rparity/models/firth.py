"""Logistic regression with Firth's penalty, whose estimates are finite even under separation."""

from typing import Literal

import pandas as pd

from rparity import rcode
from rparity.checks import Proportion, checked
from rparity.design import DAT, Contrasts, Label, prepare
from rparity.fit import BY_REFITTING, FIT, NestableFit, Recipe, new_source
from rparity.models.sandwich import Interval
from rparity.outcome import with_binary_outcome
from rparity.rcode import Code
from rparity.results import table
from rparity.source import Frame
from rparity.standalone import Computation


class FirthFit(NestableFit):
    """A penalized logistic model. It has no AIC or pseudo-R-squared."""

    _term_tests = BY_REFITTING._replace(arguments={"submodel": Code("firth_submodel")})

    def _title(self) -> str:
        return "Firth's logistic regression"

    def _predicts_probability(self) -> bool:
        return True

    def _main(self) -> Computation:
        return Computation(self._script, rcode.call("firth_coefficients", FIT, level=0.95))

    @checked
    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        exponentiate: bool = False,
        standardize: bool = False,
        interval: Interval = "wald",
    ) -> pd.DataFrame:
        """logistf's estimates, with standard errors from the inverse of X'WX, unlike logistf's.

        Args:
            level: The intervals' coverage.
            exponentiate: Odds ratios; `std_error` and `statistic` are unchanged.
            standardize: Refit on z-scores of the numeric predictors.
            interval: "wald" has z tests. "profile" has logistf's limits and p-values, from the
                penalized likelihood; `statistic` is then its chi-square.
        """
        script = self._script
        if standardize:
            script = script.then(rcode.assign("fit", rcode.call("standardized_fit", FIT)))
        profile = interval == "profile" or None
        query = rcode.call("firth_coefficients", FIT, level=level, profile=profile)
        if exponentiate:
            query = rcode.call("exponentiated", query)
        return table(script, query, since=self._script)

    def glance(self) -> pd.DataFrame:
        """One row on the fit, with the penalized likelihood-ratio test of all its slopes."""
        return self._table(rcode.call("firth_glance", FIT, DAT))

    def augment(self) -> pd.DataFrame:
        """Observed and fitted values and residuals, on the data's index, with gaps."""
        return self._row_table(rcode.call("glm_augment", FIT, DAT))

    @checked
    def predict(
        self,
        newdata: Frame | None = None,
        *,
        scale: Literal["response", "link"] = "response",
        level: Proportion = 0.95,
    ) -> pd.DataFrame:
        """Predicted probabilities, with limits that are normal on the logit scale.

        Args:
            newdata: Rows to predict; by default the fit's own.
            scale: The probability, or the log-odds.
            level: The limits' coverage.
        """
        return self._predictions("glm_predict", new_source(newdata), scale=scale, level=level)


@checked
def firth(
    formula: str,
    data: Frame,
    *,
    weights: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    repair: bool = True,
) -> FirthFit:
    """Fit a logistic model with Firth's penalty, by `logistf::logistf`.

    Where logistf does not converge, as for a predictor far from unit scale, it is run on rescaled
    predictors, with a warning.

    Args:
        formula: An R formula; offsets go in it. The outcome is two-valued, a proportion with
            `weights` as its trials, or cbind(successes, failures).
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        weights: The column of case weights. `.` in the formula leaves it out.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a two-valued outcome that is modelled, as in `glm`.
        repair: False gives logistf's raw estimates.
    """
    recipe = Recipe.of(firth, locals())
    design = with_binary_outcome(prepare(formula, data, weights, contrasts), event)
    call = design.call("glm", family=Code("binomial"), method="firth_method", repair=repair)
    return FirthFit._estimate(recipe, design, [rcode.assign("fit", call)], "describe_firth")
