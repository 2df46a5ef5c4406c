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
from rparity.results import Description, table, with_facts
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
        "Koenker and Machado's R1: one minus the ratio of the loss to the null loss",
        "R¹",
        in_sentence="R¹",
        at_foot=27,
    ),
    "loss": "The sum that a quantile line minimizes: residuals weighted by tau or 1 - tau",
    "null_loss": "The loss of the model with only the intercept",
    "share_below": "The (weighted) proportion of rows strictly below the line",
}


class RqFit(LinkPredictions):
    """A quantile regression at one or more quantiles. Its tables have a `tau` column.

    For each quantile, `glance` has the loss, Koenker and Machado's R1, the proportion of rows below
    the line, and the overall Wald F test. `predict` (`predict.rq`) and `augment` have a line for
    each row and quantile.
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
        """The quantiles, in increasing order."""
        return tuple(np.unique(self._recipe.arguments["tau"]).tolist())

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        se = options.get("se") or self._recipe.arguments["se"]
        usual = "rank" if self.provenance.rows_used <= 1000 else "nid"
        method = Description(errors=se).errors_in_words().replace(f" ({se})", f", known as {se}")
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
        """The coefficients at each quantile, with t tests and confidence intervals.

        The numbers are those of `summary.rq`.

        Args:
            level: The confidence level of the intervals.
            standardize: Whether to refit the model with the outcome and the numeric predictors
                centred and scaled to z-scores.
            se: The method of the standard errors: "nid", "iid", "ker" or "boot". "rank" gives only
                confidence intervals, by inverting a rank test. By default, the fit's method.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each quantile and coefficient, and the columns `tau`, `term`,
            `estimate`, `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.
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
        """The estimates at all the quantiles side by side, with those of least squares.

        Returns:
            A table with a row for each `term`, its `least_squares` estimate, and a column for each
            quantile, such as `tau_0.5`.
        """
        return self._table(rcode.call("rq_coefficient_matrix", FIT))

    def summary(self) -> str:
        """The text of R's `summary()`, with the fit's method of standard errors.

        Returns:
            The text, as R prints it.
        """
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
    """Fit a quantile regression, such as a median regression.

    By default it is fitted at the three quartiles, where R's default is the median alone.

    Args:
        formula: An R formula, such as "y ~ x + log(z)", without an offset.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        tau: The quantile, or several, each strictly between 0 and 1.
        weights: The name of a column of weights, which multiply each row's loss. Rows of weight
            zero are dropped.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        se: The method of the standard errors, as in `summary.rq`. "nid" lets the density of the
            error terms differ between rows, and "iid" does not. "ker" is Powell's kernel estimate,
            and "boot" a bootstrap of the rows. "rank", R's default up to 1,000 rows, gives the
            coefficients only confidence intervals (R's are at level=0.9); other tables then use
            "nid".
        method: The algorithm: "br" for the simplex method, or "fn" for the interior-point method.
            From 10,000 rows on, the simplex solution is reached by way of the interior-point method
            wherever it is unique.
        resamples: The number of bootstrap resamples, for se="boot".
        seed: The seed of R's random number generator, for the bootstrap resamples.
        jobs: The workers among which the bootstrap is divided: a number of processes, or an
            executor. The result does not depend on it.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        An `RqFit`. Its `coefficients()`, `coefficient_matrix()`, `glance()` and `predict()` give
        tables.

    In R:
        `summary(quantreg::rq(formula, tau, data), se = "nid")`

    Examples:
        >>> import rparity as rp
        >>> engel = rp.datasets.load("quantreg::engel")
        >>> fit = rp.rq("foodexp ~ income", engel, tau=0.5)
        >>> fit.coefficients()[["tau", "term", "estimate", "std_error"]].round(3)
           tau         term  estimate  std_error
        0  0.5  (Intercept)    81.482     19.251
        1  0.5       income     0.560      0.028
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
    """Test whether the slopes of a quantile regression are the same at every quantile.

    Args:
        fit: A fit of `rq` at two or more quantiles.
        se: The method of the standard errors, "nid" or "ker". Only these two give the covariance
            between quantiles.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table of Wald F tests, with `term`, `statistic`, `df`, `df_residual` and `p_value`. The
        first row, `Omnibus`, tests all the slopes together, and each later row tests one.

    In R:
        `anova(fit)` of a `quantreg::rq` fit at several quantiles, and `anova(fit, joint = FALSE)`

    Examples:
        >>> import rparity as rp
        >>> fit = rp.rq("foodexp ~ income", rp.datasets.load("quantreg::engel"))
        >>> rp.equal_slopes_test(fit)[["term", "statistic", "df", "df_residual"]].round(2)
              term  statistic  df  df_residual
        0  Omnibus      15.56   2          703
        1   income      15.56   2          703
    """
    if len(fit.tau) < 2:
        raise InputError(f"The fit has only tau = {fit.tau[0]}; fit two or more to compare.")
    return fit._table(rcode.call("rq_equal_slopes", _NATIVE, se))


def _judge(omnibus: Row, *terms: Row) -> Verdict:
    meaning = (
        f"No sign that the slopes differ between the quantiles{terms_apart(terms)[0]}."
        if holds(omnibus)
        else "The slopes differ between the quantiles, which a regression of the mean would hide."
    )
    finding = outcome_of_test("F", omnibus, omnibus["df"], omnibus["df_residual"])
    return Verdict("reading", finding, meaning)
