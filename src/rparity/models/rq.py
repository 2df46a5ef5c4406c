"""Quantile regression."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd

from rparity.base.checks import Proportion, Range, Seed, checked
from rparity.base.glossary import Column
from rparity.data import Frame
from rparity.errors import InputError
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_numeric_outcome
from rparity.fitting.phrases import holds, outcome_of_test, terms_apart
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import Diagnostic, Fact, Row, Verdict, Wording
from rparity.formula.grammar import PLAIN
from rparity.models.linear_predictor import AS_LINEAR
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import table, with_facts
from rparity.runtime.jobs import run_steps
from rparity.script import Code, Script, rcode

StandardErrors = Literal["nid", "iid", "ker", "boot", "rank"]
Resamples = Annotated[int, Range(2, 2**31 - 1, closed=True)]

_NATIVE = Code("fit$native")
_QUARTILES = (0.25, 0.5, 0.75)
_MANY_ROWS = 10_000  # From here on rq_solver.R is used, whose last digits are its own.

_COLUMNS: dict[str, str | Column] = {
    "least_squares": "The least-squares estimate on the same rows, with the same weights",
    "r1": Column(
        "Koenker and Machado's R1: one less the loss over the null loss",
        "R¹",
        in_sentence="R¹",
        at_foot=27,
    ),
    "loss": "The sum that a quantile line minimizes: residuals weighted by tau or 1 - tau",
    "null_loss": "The loss of the model with only the intercept",
    "share_below": "The (weighted) share of rows strictly below the line",
}


class RqFit(LinkPredictions):
    """Lines through quantiles of the outcome. Its tables have a `tau` column.

    `glance` has, for each quantile, the loss, Koenker and Machado's R1, the share below and Wald's
    F. `predict` (`predict.rq`) and `augment` have a line for each row and quantile.
    """

    _columns = _COLUMNS
    _has_link = False
    declaration = can.Declaration(
        "rq_model",
        PLAIN,
        (
            *AS_LINEAR,
            can.TermTests(("F", "rank")),
            can.Slopes("outcome"),
            can.Means("the quantile"),
        ),
    )

    @property
    def tau(self) -> tuple[float, ...]:
        """The quantiles, in rising order."""
        return tuple(np.unique(self._recipe.arguments["tau"]).tolist())

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        se = options.get("se") or self._recipe.arguments["se"]
        usual = "rank" if self.provenance.rows_used <= 1000 else "nid"
        method = f"by the method {se}" + ", which gives limits alone" * (se == "rank")
        taus = ", ".join(f"{tau:g}" for tau in self.tau)
        facts = (
            Fact("Quantiles", taus, "tau=0.5" * (self.tau == _QUARTILES)),
            Fact("Standard errors", method, f'se="{usual}"' * (se != usual)),
        )
        return Wording("Quantile regression", "t", "F", "Wald test", facts=facts)

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        own = Diagnostic("Equal slopes", lambda: equal_slopes_test(self), _judge, "equal slopes")
        return (*[own] * (len(self.tau) > 1), "collinearity")

    def _queries(self, level: float, **arguments: Any) -> tuple[Code, str]:
        own = self._recipe.arguments["se"]
        se = arguments.get("se", own)
        query = rcode.call("model$coefficients", FIT, level)
        plain = rcode.call("rq_table", FIT, Code("covariances"), level)
        if se == "rank":
            query, plain = (rcode.call("rq_rank_limits", fit, level) for fit in (_NATIVE, FIT))
        is_plain = len(self._design.source) < _MANY_ROWS or self._recipe.arguments["method"] != "br"
        return query, plain if is_plain and se in (own, "rank") else ""

    def _with_defaults(self, options: Mapping[str, Any]) -> "RqFit":
        if options.get("se") in (None, "rank", self._recipe.arguments["se"]):
            return self
        recipe = Recipe(rq, self._recipe.arguments | {"se": options["se"]})
        script = self._with_covariances(self._script, options["se"])
        return replace(self, _script=with_facts(script, errors=options["se"]), _recipe=recipe)

    def _with_covariances(self, script: Script, se: StandardErrors) -> Script:
        """`script`, then the steps that give its `fit` the `covariances`."""
        if se != "boot":
            call = rcode.call("rq_covariances", _NATIVE, "nid" if se == "rank" else se)
            return script.then(rcode.assign("fit$own$covariances", call))
        seed, resamples, jobs = (self._recipe.arguments[k] for k in ("seed", "resamples", "jobs"))
        script = script.then(
            rcode.call("set.seed", seed),
            rcode.assign("drawn", rcode.call("rq_resamples", _NATIVE, resamples)),
            draws="drawn_rows(drawn$rows, fit, drawn$tau)",
        )
        work = Code("function(i) rq_resampled(drawn, i)")
        script = repeat(script, "replicates", work, resamples, "Bootstrap", jobs)
        return script.then(
            "fit$own$covariances <- rq_bootstrap_covariances(fit$native, replicates)"
        )

    def coefficients(
        self,
        *,
        level: Proportion = 0.95,
        standardize: bool = False,
        se: StandardErrors | None = None,
        repair: bool | None = None,
    ) -> pd.DataFrame:
        """Estimates with t tests and limits for each `tau`, by `summary.rq`.

        Args:
            level: The coverage of the limits.
            standardize: Refit on z-scores of the outcome and the numeric predictors.
            se: Another kind of standard error than the fit's, or "rank" for rank limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        script, own = self._script, self._recipe.arguments["se"]
        se = se or own
        query, plain = self._queries(level, se=se)
        if standardize:
            script = script.then("fit <- standardized_fit(fit, outcome = TRUE)")
            query, plain = rcode.call("in_own_names", query, FIT), ""
        if se != "rank" and (standardize or se != own):
            script = self._with_covariances(script, se)
        facts: dict[str, Any] = {"level": level, "errors": se, "plain": plain}
        return table(script, query, since=self._script, is_coefficients=True, **facts)

    def coefficient_matrix(self) -> pd.DataFrame:
        """A row for each term: its least-squares estimate, then a column for each `tau`."""
        return self._table(rcode.call("rq_coefficient_matrix", FIT))

    def summary(self) -> str:
        """The text of R's `summary()`, with the fit's kind of standard error."""
        se, seed, resamples = (self._recipe.arguments[k] for k in ("se", "seed", "resamples"))
        return self._summary(se, resamples, seed=seed)


@checked
def rq(
    formula: str,
    data: Frame,
    *,
    tau: Proportion | Sequence[Proportion] = _QUARTILES,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    se: StandardErrors = "nid",
    method: Literal["br", "fn"] = "br",
    resamples: Resamples = 200,
    seed: Seed = 42,
    jobs: Jobs = None,
    repair: bool = True,
) -> RqFit:
    """Fit quantile regressions by `quantreg::rq`: at the quartiles, where R's default is 0.5.

    Args:
        formula: An R formula, without an offset.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        tau: The quantile, or several.
        weights: The column that multiplies each row's loss. Rows of weight zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        se: `summary.rq`'s standard errors: "nid" lets the errors' density differ between rows,
            "iid" does not, "ker" is Powell's kernel and "boot" resamples rows. "rank", R's default
            up to 1,000 rows, gives limits alone (R's are at level=0.9); all else is "nid".
        method: "br", the simplex method, or "fn", the interior-point method. From 10,000 rows on,
            the simplex's solution is reached by way of the other wherever it is unique.
        resamples: The number of bootstrap resamples.
        seed: The resamples are those that R draws after `set.seed(seed)`.
        jobs: The workers that share the work; the result does not depend on it.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(rq, locals())
    if not np.size(tau):
        raise InputError("`tau` is empty; give at least one quantile strictly between 0 and 1.")
    design = with_numeric_outcome(RqFit._prepare(recipe, formula, data))
    remedy = "R would silently leave it out. Subtract it from the outcome, as in I(y - shift) ~ x."
    design.refuse_offset("rq", remedy)
    call = design.call("quantreg::rq", tau=tau, method=method)
    errors = {"se": "nid" if se == "rank" else se, "R": resamples if se == "boot" else None}
    plain = [
        rcode.assign("fit", call),
        *[rcode.call("set.seed", seed)] * (se == "boot"),
        rcode.assign("covariances", rcode.call("package_covariances", FIT, **errors)),
    ]
    bare = RqFit._estimate(recipe, design, call, plain=plain)
    script = with_facts(bare._with_covariances(bare._script, se), errors=se)
    return replace(
        bare, _script=script, warnings=(*bare.warnings, *run_steps(script, bare._script))
    )


@checked
def equal_slopes_test(
    fit: RqFit, *, se: Literal["nid", "ker"] = "nid", repair: bool | None = None
) -> pd.DataFrame:
    """Test that slopes are the same at every `tau`, by the Wald F tests of `anova.rqs`.

    The first row, `Omnibus`, tests all slopes together; then comes each by itself.

    Args:
        fit: A fit at two or more quantiles.
        se: The density estimate. Only these two give the covariance between quantiles.
        repair: By default the fit's. False gives R's raw answer.
    """
    if len(fit.tau) < 2:
        raise InputError(f"The fit has only tau = {fit.tau[0]}; fit two or more to compare.")
    return fit._table(rcode.call("rq_equal_slopes", _NATIVE, se))


def _judge(omnibus: Row, *terms: Row) -> Verdict:
    meaning = (
        f"No sign that the slopes differ between the quantiles{terms_apart(terms)[0]}."
        if holds(omnibus)
        else "The slopes differ between the quantiles, which one line through the mean would hide."
    )
    finding = outcome_of_test("F", omnibus, omnibus["df"], omnibus["df_residual"])
    return Verdict("reading", finding, meaning)
