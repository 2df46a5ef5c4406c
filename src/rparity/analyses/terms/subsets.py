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
        """The candidates, best first, with their AICc, Akaike weights and evidence ratios.

        Args:
            level: The summed weight that the confidence set must reach.
            top: List only so many; the weights are still shares among all.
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
        """Coefficients averaged by Akaike weight, with unconditional errors and normal limits.

        They are those of `MuMIn::par.avg(revised.var = FALSE, adjusted = FALSE)`, whose error is
        Buckland's, `sum(w * sqrt(se^2 + (b - mean)^2))`.

        Args:
            average: "full" counts a coefficient as zero where its term is absent; "conditional"
                averages over the candidates that have it.
            level: The coverage of the limits.
            exponentiate: Ratios; `std_error` and `statistic` stay on the link scale.
            method: "mumin" is the default of `MuMIn::model.avg`: the revised error, with tests and
                limits from one that is widened for each candidate's degrees of freedom.
            revised_var: Take the root after the sum, and widen nothing.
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
        """Each term's summed weight, beside its share of the candidates, and its signs in them."""
        return self._table(rcode.call("subset_importance", _SEARCH))

    def estimates(self, *, top: Count | None = None) -> pd.DataFrame:
        """Each candidate's own coefficients and standard errors, the best candidate's first.

        Args:
            top: List only so many candidates.
        """
        return self._table(rcode.call("subset_estimates", _SEARCH, self._response, top=top))

    def best(self, *, rank: Count = 1) -> Fit:
        """A candidate as a fit, on the same rows. Its p-values take no account of the search.

        Args:
            rank: Its place in `models()`, from 1.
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
    """Fit every subset of a model's terms on its rows, and weigh them by AICc, as `MuMIn::dredge`.

    A candidate with an interaction has the terms below it. Each keeps the fit's intercept, offset,
    weights and contrasts. Those with aliased coefficients are left out and counted.

    Args:
        fit: The full model, fitted by maximum likelihood, with at most 20 terms that vary.
        keep: Terms that every candidate has, such as covariates. Those of a two-part model vary in
            each equation, and are named as in R: "count_x" and "zero_x".
        min_terms: The fewest terms of a candidate, besides those kept.
        max_terms: The most terms of a candidate, besides those kept.
        auc: For a binomial fit, add each candidate's AUC and DeLong's p-value against the best, by
            pROC with `direction = "<"`.
        jobs: The workers that share the work; the result does not depend on it.
        repair: By default the fit's. False gives R's raw answer.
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
