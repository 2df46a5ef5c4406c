"""Generalized least squares: correlated errors and unequal variances."""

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
from rparity.runtime.jobs import run
from rparity.script import Code, rcode

Correlation = Literal["ar1", "compound_symmetry"]

_STRUCTURES = {"ar1": "nlme::corAR1", "compound_symmetry": "nlme::corCompSymm"}


def _correlation(given: Mapping[str, Any]) -> str | None:
    return given["correlation"] or ("ar1" if given["time"] is not None else None)


class GlsFit(LinkPredictions):
    """A linear model whose errors are correlated, or differ in spread, or both.

    `anova` gives `car::Anova`'s chi-squares or, with test="F", the F tests of `anova.gls`, which
    type 1 always has. Nested fits get the likelihood ratio. Those by REML must have the same terms.
    `drop1` gives the likelihood ratio by ML, and else Wald tests. `emmeans` has Satterthwaite's
    degrees of freedom. `glance` has Wald's F of all slopes. `predict` gives the means of
    `predict.gls`, and does not forecast the errors. In `augment`, `std_residual` is the normalized
    residual.
    """

    _has_link, _plain_table = False, "gls_table"
    declaration = can.Declaration(
        "gls_model",
        PLAIN,
        (*AS_LINEAR, can.TermTests(("Wald", "F", "LR")), can.Likelihood(), can.Means()),
        by_optimizer=True,
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given, parts = self._recipe.arguments, []
        order = given["time"] or "the rows' order"
        within = f" within {given['group']}" * (given["group"] is not None)
        if correlation := _correlation(given):
            parts += [
                (f"AR(1) in {order}" if correlation == "ar1" else "equally correlated") + within
            ]
        if given["variance_by"] is not None:
            parts += [f"of unequal variance by {given['variance_by']}"]
        errors = " and ".join(parts) or "independent"
        found = run(self._script, "gls_parameters(fit)").value
        estimates = ", ".join(f"{term} = {value[0]:.4g}" for term, value in dict(found).items())
        return Wording(
            f"Generalized least squares model ({'REML' if given['reml'] else 'ML'})",
            *("t", "F", "Wald test"),
            reading=f"Errors are {errors}.",
            facts=(Fact("Errors", f"{errors} ({estimates})"),),
            measures=OF_REML if given["reml"] else {},
        )

    def _diagnostics(self) -> Sequence[str | Diagnostic]:
        left = Diagnostic("Autocorrelation left", self._autocorrelation, _judge_autocorrelation)
        is_serial = _correlation(self._recipe.arguments) == "ar1"
        return (*[left] * is_serial, "collinearity", "residuals")

    def _autocorrelation(self) -> pd.DataFrame:
        return self._table(rcode.call("gls_autocorrelation", FIT))

    def coefficients(self, *, level: Proportion = 0.95, repair: bool | None = None) -> pd.DataFrame:
        """The t tests of `summary.gls`, with the t limits of `nlme::intervals`.

        Args:
            level: The coverage of the limits.
            repair: By default the fit's. False gives R's raw answer.
        """
        return self._coefficients(level)

    def error_structure(self, *, level: Proportion = 0.95) -> pd.DataFrame:
        """The errors' parameters, with the limits of `nlme::intervals`.

        `Phi` is the correlation one step of time apart, and `Rho` that of any two rows of a group.
        With `variance_by`, `sigma` is that of the first row's level, in the order of group and
        time, and each other level has a ratio to it.

        Args:
            level: The coverage of the limits.
        """
        return self._table(rcode.call("gls_error_structure", FIT, level), level=level)


def _judge_autocorrelation(test: Mapping[Any, Any]) -> Verdict:
    finding = f"Normalized residuals of neighbouring rows correlate at {test['estimate']:.2f}"
    if test["p_value"] >= 0.05:
        return Verdict("sound", finding, "That is within chance, so AR(1) seems to be enough.")
    remedy = "Look for a missing trend or season, or use Newey-West standard errors."
    return Verdict("concern", finding, f"That is beyond chance, so AR(1) is not enough. {remedy}")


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
    """Fit a linear model by `nlme::gls`, on the complete rows in the order of `group` and `time`.

    The squares of the groups' sizes may sum to 50 million, which is about 7,000 rows in one series.
    With a gap in any series, the limit is 1,500 rows.

    Args:
        formula: An R formula, without an offset.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        correlation: `corAR1` or `corCompSymm`. By default AR(1) if `time` is given, and else none.
        time: The column of numbers, dates or ordered levels that AR(1) follows; by default the
            rows' order. Gaps count, and a time may not repeat within a group. Where R would count
            in too fine a unit, as with years five apart or monthly dates, the series' own step is
            taken, as a repair. A date written as a number, such as 202412, is refused.
        group: The column whose groups are independent of one another.
        variance_by: The column whose levels, at most 200, each have a variance, by `varIdent`.
        reml: False gives maximum likelihood, which a comparison of different terms needs.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(gls, locals())
    kind = _correlation(recipe.arguments)
    if time is not None and kind != "ar1":
        raise InputError('`time` applies only to correlation="ar1". Leave it out.')
    if group is not None and kind is None:
        raise InputError("`group` needs a `correlation`. For a variance each, use `variance_by`.")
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
