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
    """A logit for each level of the outcome, named in `response`, against the reference."""

    declaration = can.Declaration(
        "multinom_model",
        PLAIN,
        (*BY_LIKELIHOOD, can.Classes(), OF_CLASSES, can.Grid(_quantity)),
        by_optimizer=True,
    )
    _plain_table = "multinom_table"

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        reading = f"Each response is compared with {self.classes[0]}"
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
    repair: bool = True,
) -> MultinomFit:
    """Fit a multinomial logistic model by `nnet::multinom`.

    Where multinom stops short or misjudges its standard errors, as it does for a predictor far
    from zero, the converged fit is returned with a warning. Levels that no row has are left out,
    and an aliased term is refused, where multinom would give it a share of the effect.

    Args:
        formula: An R formula. An offset has a column for each level, the reference first, as in
            offset(cbind(0, a, b)); with two levels it is a single column.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        reference: The level that the others are compared with; by default the first.
        weights: The column of case weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(multinom, locals())
    design = with_nominal_outcome(MultinomFit._prepare(recipe, formula, data), reference)
    call = design.call("nnet::multinom", model=True, trace=False)
    plain = [rcode.assign("fit", rcode.call("with_multinom_hessian", call))]
    return MultinomFit._estimate(recipe, design, call, plain=plain)
