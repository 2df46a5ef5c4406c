"""Multinomial logistic regression."""

from collections.abc import Mapping, Sequence
from typing import Any

from rparity.base.checks import checked
from rparity.data import Frame, Label
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.outcome import with_nominal_outcome
from rparity.fitting.wording import Fact, Ratio, Wording
from rparity.formula.grammar import PLAIN
from rparity.models.categorical import OF_CLASSES, CategoricalFit
from rparity.models.discrete import BY_LIKELIHOOD, z_tests
from rparity.script import rcode


def _quantity(scale: str | None, mode: str | None) -> can.Quantity:
    return scale != "link", {"mode": "latent" if scale == "link" else "prob"}


class MultinomFit(CategoricalFit):
    """A multinomial logistic regression.

    It has an equation for each level of the outcome, named in `response`, against the reference
    level.
    """

    declaration = can.Declaration(
        "multinom_model",
        PLAIN,
        (*BY_LIKELIHOOD, can.Classes(), OF_CLASSES, can.Grid(_quantity)),
        by_optimizer=True,
        fast_record="fast_multinom_model",
    )
    _plain_table = "multinom_table"

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        reading = f"Each level of the outcome is compared with {self.classes[0]}"
        return Wording(
            "Multinomial logistic regression",
            *z_tests(options),
            ratios={"": Ratio("Relative risk ratio", "RRR")},
            reading=f"{reading}.",
            facts=(Fact("", reading),),
        )

    def _diagnostics(self) -> Sequence[str]:
        return ("separation", "collinearity")


@checked
def multinom(
    formula: str,
    data: Frame,
    *,
    reference: Label | None = None,
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    fast: bool = False,
    repair: bool = True,
) -> MultinomFit:
    """Fit a multinomial logistic regression, for an outcome with unordered levels.

    Where multinom stops short of the maximum or gives wrong standard errors, as it does for a
    predictor far from zero, the converged fit is returned with a warning. Levels that no row has
    are left out. An aliased term is refused, since multinom would give it a part of another term's
    effect.

    Args:
        formula: An R formula, such as "party ~ age + sex". An offset has a column for each level,
            the reference level first, as in offset(cbind(0, a, b)). With two levels it is a single
            column.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        reference: The level of the outcome that the others are compared with. By default, the
            first.
        weights: The name of a column of case weights, which count identical rows. `.` in the
            formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        fast: Whether to reach the same maximum by a quicker route, for large data. The estimates
            are within 0.01 standard errors of it, and the last digits can differ from R's.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `MultinomFit`. Its `coefficients()`, `glance()`, `predict()` and `classify()` give tables.

    In R:
        `nnet::multinom(formula, data)`

    Examples:
        >>> import rparity as rp
        >>> housing = rp.datasets.load("MASS::housing")
        >>> fit = rp.multinom("Sat ~ Cont", housing, weights="Freq")
        >>> fit.coefficients()[["response", "term", "estimate", "std_error"]].round(2)
          response         term  estimate  std_error
        0   Medium  (Intercept)     -0.39       0.10
        1   Medium     ContHigh      0.26       0.13
        2     High  (Intercept)      0.04       0.09
        3     High     ContHigh      0.22       0.12
    """
    recipe = Recipe.of(multinom, locals())
    design = with_nominal_outcome(MultinomFit._prepare(recipe, formula, data), reference)
    call = design.call("nnet::multinom", model=True, trace=False)
    plain = [rcode.assign("fit", rcode.call("with_multinom_hessian", call))]
    return MultinomFit._estimate(recipe, design, call, plain=plain)
