"""Generalized least squares: correlated error terms and unequal variances."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd

from rparity.base.checks import Proportion, checked
from rparity.data import Frame
from rparity.data.roles import ByRole
from rparity.errors import InputError
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_numeric_outcome
from rparity.fitting.usual_tables import LinkPredictions
from rparity.fitting.wording import OF_REML, Diagnostic, Fact, Verdict, Wording
from rparity.formula.grammar import PLAIN
from rparity.models.linear_predictor import AS_LINEAR
from rparity.results import description_of
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Correlation = Literal["ar1", "compound_symmetry"]

_STRUCTURES = {"ar1": "nlme::corAR1", "compound_symmetry": "nlme::corCompSymm"}


def _correlation(given: Mapping[str, Any]) -> str | None:
    return given["correlation"] or ("ar1" if given["time"] is not None else None)


class GlsFit(LinkPredictions):
    """A linear model whose error terms are correlated, or differ in variance, or both.

    `anova` gives the Wald chi-square tests of `car::Anova` or, with test="F" or type=1, the F tests
    of `anova.gls`. Nested fits get the likelihood-ratio test, for which fits by REML must have the
    same terms. `drop1` gives likelihood-ratio tests for a fit by maximum likelihood, and otherwise
    Wald tests. `emmeans` uses Satterthwaite's degrees of freedom.

    `glance` has the Wald F test of all coefficients but the intercept. `predict` gives the means of
    `predict.gls`, and does not forecast the error terms. In `augment`, `std_residual` is the
    normalized residual.
    """

    _has_link, _plain_table = False, "gls_table"
    declaration = can.Declaration(
        "gls_model",
        PLAIN,
        (*AS_LINEAR, can.TermTests(("Wald", "F", "LR")), can.Likelihood(), can.Means()),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, label, parts = self._recipe.arguments, description_of(self).label, []
        order = label(given["time"]) if given["time"] else "the rows' order"
        within = f" within {label(given['group'])}" if given["group"] else ""
        if correlation := _correlation(given):
            parts += [
                (f"AR(1) in {order}" if correlation == "ar1" else "equally correlated") + within
            ]
        if given["variance_by"] is not None:
            parts += [f"of unequal variance across the levels of {label(given['variance_by'])}"]
        errors = " and ".join(parts) or "independent"
        found = run(self._script, "gls_parameters(fit)").value
        estimates = ", ".join(f"{term} = {value[0]:.4g}" for term, value in dict(found).items())
        return Wording(
            f"Generalized least squares model ({'REML' if given['reml'] else 'ML'})",
            *("t", "F", "Wald test"),
            reading=f"The error terms are {errors}.",
            facts=(Fact("Error terms", f"{errors} ({estimates})"),),
            measures=OF_REML if given["reml"] else {},
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        left = Diagnostic("Residual autocorrelation", self._autocorrelation, _judge_autocorrelation)
        is_serial = _correlation(self._recipe.arguments) == "ar1"
        return (*[left] * is_serial, "collinearity", "residuals")

    def _autocorrelation(self) -> pd.DataFrame:
        return self._table(rcode.call("gls_autocorrelation", FIT))

    def coefficients(self, *, level: Proportion = 0.95, repair: bool | None = None) -> pd.DataFrame:
        """The coefficients, with standard errors, t tests and confidence intervals.

        The numbers are those of `summary.gls` and `nlme::intervals`.

        Args:
            level: The confidence level of the intervals.
            repair: False gives R's own numbers, without any repair. By default, the fit's setting.

        Returns:
            A table with a row for each coefficient, and the columns `term`, `estimate`,
            `std_error`, `statistic`, `p_value`, `conf_low` and `conf_high`.
        """
        return self._coefficients(level)

    def error_structure(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The correlation and variance parameters, with the intervals of `nlme::intervals`.

        `Phi` is the correlation of two rows one step of time apart, and `Rho` that of any two rows
        of a group. `sigma` is the residual standard deviation. With `variance_by`, it is that of
        the first row's level, in the order of group and time, and each other level has the ratio of
        its own to it.

        Args:
            level: The confidence level of the intervals.

        Returns:
            A table with a row for each parameter, and the columns `term`, `estimate`, `conf_low`
            and `conf_high`.
        """
        return self._table(rcode.call("gls_error_structure", FIT, level), level=level)


def _judge_autocorrelation(test: Mapping[Any, Any]) -> Verdict:
    finding = f"Normalized residuals of neighbouring rows correlate at {test['estimate']:.2f}"
    if test["p_value"] >= 0.05:
        return Verdict("sound", finding, "That is not significant, so AR(1) seems to be enough.")
    remedy = "Look for an omitted trend or season, or use Newey-West standard errors."
    return Verdict("concern", finding, f"That is significant, so AR(1) is not enough. {remedy}")


@checked
def gls(
    formula: str,
    data: Frame,
    *,
    correlation: Correlation | None = None,
    time: str | None = None,
    group: str | None = None,
    variance_by: str | None = None,
    reml: bool = True,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    repair: bool = True,
) -> GlsFit:
    """Fit a linear model with autocorrelation, repeated measures or unequal variances.

    It is fitted by generalized least squares, on the complete rows in the order of `group` and
    `time`. The squares of the group sizes may sum to 50 million, which is about 7,000 rows in one
    series. If any series skips a time, the limit is 1,500 rows.

    Args:
        formula: An R formula, such as "y ~ x + log(z)", without an offset.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        correlation: The correlation structure: "ar1" (`corAR1`) or "compound_symmetry"
            (`corCompSymm`). By default it is AR(1) if `time` is given, and otherwise there is none.
        time: The name of the column of numbers, dates or ordered levels that AR(1) follows. By
            default, the order of the rows. A skipped time counts as a step, and a time may not
            repeat within a group. Where R would count in too fine a unit, as with years five apart
            or monthly dates, the series' own step is used, as a repair. A date written as a number,
            such as 202412, is refused.
        group: The name of the column whose groups, such as subjects, are independent of one
            another.
        variance_by: The name of the column whose levels, at most 200, each have their own variance
            (`varIdent`).
        reml: Whether to fit by restricted maximum likelihood (REML). False gives maximum
            likelihood, which is needed to compare the likelihoods of fits with different terms.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlsFit`. Its `coefficients()`, `error_structure()`, `glance()` and `predict()` give
        tables.

    In R:
        `nlme::gls(formula, data, correlation = corAR1(form = ~ time | group))`, with `weights =
        varIdent(form = ~ 1 | variance_by)` for unequal variances

    Examples:
        >>> import rparity as rp
        >>> economy = rp.datasets.load("datasets::longley")
        >>> fit = rp.gls("Employed ~ GNP", economy, correlation="ar1", time="Year")
        >>> fit.coefficients()[["term", "estimate", "std_error"]].round(3)
                  term  estimate  std_error
        0  (Intercept)    51.834      0.918
        1          GNP     0.035      0.002
    """
    recipe = Recipe.of(gls, locals())
    kind = _correlation(recipe.arguments)
    if time is not None and kind != "ar1":
        raise InputError('`time` applies only to correlation="ar1". Leave it out.')
    if group is not None and kind is None:
        raise InputError("`group` needs a `correlation`. For unequal variances, use `variance_by`.")
    roles = {
        argument: ByRole(role, name)  # type: ignore[arg-type]
        for argument, role, name in (
            ("time", "times", time),
            ("group", "ids", group),
            ("variance_by", "strata", variance_by),
        )
        if name is not None
    }
    design = with_numeric_outcome(GlsFit._prepare(recipe, formula, data, roles=roles))
    design.refuse_offset("gls", "Subtract it from the outcome, as in I(y - shift) ~ x.")
    steps, groups, strata = map(design.bound.get, ("time", "group", "variance_by"))
    form = Code(f"~{steps or 1}" + f" | {groups}" * bool(groups))
    given = {
        "correlation": kind and rcode.call(_STRUCTURES[kind], form=form),
        "weights": strata and rcode.call("nlme::varIdent", form=Code(f"~1 | {strata}")),
        "method": "REML" if reml else "ML",
        "na.action": Code("na.omit"),
    }
    keys = [key for key in (groups, steps) if key]
    in_order = {"subset": rcode.call("order", *keys)} if keys else {}
    plain = design.with_coded_factors("nlme::gls", **given, **in_order)
    return GlsFit._estimate(recipe, design, design.call("nlme::gls", **given), plain=plain)
