"""All subsets of a model's terms, ranked by AICc and averaged."""

from collections.abc import Sequence
from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import Count, Proportion, Range, checked
from rparity.errors import InputError
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Computation, Result
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

Size = Annotated[int, Range(0, closed=True)]

_PLAN = Code("plan")
_SEARCH = Code("plan, fitter, ranking, fits")


class Subsets(Result):
    """Every candidate model, with their ranking and their averaged coefficients."""

    _fit: Fit
    _n_models: int
    _has_auc: bool

    def models(self, *, level: Proportion = 0.95, top: Count | None = None) -> pd.DataFrame:
        """Rank the candidate models by AICc.

        Args:
            level: The cumulative Akaike weight that the confidence set must reach.
            top: List only this many candidates. The weights still sum to 1 over all of them.

        Returns:
            A table with a row for each `model`, the best first: `aicc`, `delta_aicc`, the Akaike
            `weight`, `evidence_ratio` and `in_confidence_set`.
        """
        return self._table(self._models(level, top))

    def coefficients(
        self,
        *,
        average: Literal["full", "conditional"] = "full",
        level: Proportion = 0.95,
        exponentiate: bool = False,
        method: Literal["buckland", "mumin"] = "buckland",
        revised_var: bool = False,
    ) -> pd.DataFrame:
        """Average the coefficients over the candidates, by their Akaike weights.

        The unconditional standard error is Buckland's, `sum(w * sqrt(se^2 + (b - mean)^2))`, and
        the tests and confidence intervals are normal. They are those of
        `MuMIn::par.avg(revised.var = FALSE, adjusted = FALSE)`.

        Args:
            average: "full" counts a coefficient as zero where its term is absent. "conditional"
                averages over the candidates that have it.
            level: The confidence level of the intervals.
            exponentiate: Give ratios, such as odds ratios. `std_error` and `statistic` stay on the
                link scale.
            method: "mumin" gives the default of `MuMIn::model.avg`: the revised standard error,
                with tests and confidence intervals adjusted for each candidate's degrees of
                freedom.
            revised_var: Give the revised standard error, which takes the square root after the sum,
                without that adjustment.

        Returns:
            A table with a row for each coefficient: `estimate`, `std_error`, `statistic`,
            `p_value`, `conf_low` and `conf_high`.
        """
        as_mumin = method == "mumin"
        options = {"revised": revised_var or as_mumin, "adjusted": as_mumin}
        query = rcode.call("averaged_coefficients", _SEARCH, average, level, **options)
        errors = "MuMIn's" if as_mumin else "Revised" if revised_var else "Buckland's"
        return self._table(
            query,
            notes=self._fit.handle.wording().no_ratios if exponentiate else (),
            level=level,
            method=f"{errors} standard errors",
            exponentiate=exponentiate,
            is_coefficients=True,
        )

    def importance(self) -> pd.DataFrame:
        """Sum the Akaike weights of the candidates that have each term.

        Returns:
            A table with a row for each `term`: its `importance`, the proportion of candidates that
            have it (`prior_share`), and how often its coefficients are positive or negative.
        """
        return self._table(rcode.call("subset_importance", _SEARCH))

    def estimates(self, *, top: Count | None = None) -> pd.DataFrame:
        """List each candidate's own coefficients, the best candidate's first.

        Args:
            top: List only this many candidates.

        Returns:
            A table with a row for each `model` and `term`, and its `estimate` and `std_error`.
        """
        return self._table(rcode.call("subset_estimates", _SEARCH, self._response, top=top))

    def best(self, *, rank: Count = 1) -> Fit:
        """Fit one of the candidates. Its p-values take no account of the search.

        Args:
            rank: Its place in `models()`, from 1.

        Returns:
            A fit of the same kind as the full model, on the same rows.
        """
        if rank > self._n_models:
            raise InputError(f"`rank` is {rank}, but there are {self._n_models} candidates.")
        candidate = Code(f"ranking$candidate[{rank}]")
        query = rcode.call("candidate_formulas", _PLAN, candidate, self._response)
        return self._fit.handle.refit(run(self._script, query).value[0])

    @property
    def _response(self) -> str:
        return str(self._fit.handle.design.formula.response.text)

    def _models(self, level: float, top: int | None) -> Code:
        auc = Code("auc_tests") if self._has_auc else None
        ranking = Code("ranking")
        return rcode.call("subset_models", _PLAN, ranking, self._response, level, top=top, auc=auc)

    def _main(self) -> Computation:
        return Computation(self._script, self._models(0.95, None))

    def _shown(self) -> pd.DataFrame:
        shown: pd.DataFrame = run(self._script, self._models(0.95, 20)).value
        return shown

    def _heading(self) -> list[str]:
        listed = "best first" if self._n_models <= 20 else "of which these are the best 20"
        return [
            f"All subsets of {self._fit.formula}",
            f"{self._n_models:,} candidates on {self.provenance.rows_used:,} rows, {listed}",
        ]


@checked
def all_subsets(
    fit: Annotated[Fit, can.Subsets],
    *,
    keep: str | Sequence[str] = (),
    min_terms: Size = 0,
    max_terms: Size | None = None,
    auc: bool = False,
    jobs: Jobs = None,
    repair: bool | None = None,
) -> Subsets:
    """Fit every subset of a model's terms, to rank them by AICc and average over them.

    A candidate with an interaction has its lower-order terms. Each keeps the fit's rows, intercept,
    offset, weights and contrasts. Those with aliased coefficients are left out and counted.

    Args:
        fit: The full model, fitted by maximum likelihood, with at most 20 terms that vary.
        keep: Terms that every candidate has, such as covariates. The terms of a two-part model vary
            in each equation, and are named as in R: "count_x" and "zero_x".
        min_terms: The smallest number of terms in a candidate, besides those kept.
        max_terms: The largest number of terms in a candidate, besides those kept.
        auc: For a binomial fit, add each candidate's AUC and the p-value of DeLong's test against
            the best candidate, by pROC with `direction = "<"`.
        jobs: The number of worker processes. The result does not depend on it.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Subsets`. Its `models()`, `coefficients()` and `importance()` give tables, and `best()`
        gives a fit.

    In R:
        `MuMIn::dredge(fit)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> subsets = rp.all_subsets(rp.lm("mpg ~ wt + hp + drat", cars))
        >>> subsets.models(top=3)[["model", "delta_aicc", "weight"]].round(3)
                          model  delta_aicc  weight
        0         mpg ~ wt + hp       0.000   0.604
        1  mpg ~ wt + hp + drat       0.905   0.384
        2              mpg ~ wt       8.753   0.008
    """
    if auc and not fit.handle.has(can.Probabilities):
        raise InputError(f"`auc` needs a binomial fit, not a {fit.handle.title.lower()}.")
    if max_terms is not None and min_terms > max_terms:
        raise InputError(f"`min_terms` is {min_terms}, which is above `max_terms`, {max_terms}.")
    plan = rcode.call(
        "subset_plan",
        FIT,
        keep=keep if len(keep) else None,
        min_terms=min_terms,
        max_terms=max_terms,
    )
    script = fit.handle.script.then(
        rcode.assign("plan", plan), "fitter <- model$subsets(fit, plan)"
    )
    n_planned = _count(script, "plan$candidates")
    script = repeat(script, "fits", Code("fitter$row"), n_planned, "All subsets", jobs)
    script = script.then("ranking <- rank_subsets(plan, fitter, fits)")
    if auc:
        script = script.then("auc_test <- subset_auc_tester(fit, ranking, fits)")
        n_ranked = _count(script, "ranking$index")
        script = repeat(script, "auc_tests", Code("auc_test"), n_ranked, "AUC", jobs)
    n_models, warnings = run_aloud(script, "length(ranking$index)", fit.handle.script)
    return Subsets(script, warnings, fit.provenance, fit, int(n_models[0]), auc)


def _count(script: Script, vector: str) -> int:
    return int(run(script, f"length({vector})").value[0])
