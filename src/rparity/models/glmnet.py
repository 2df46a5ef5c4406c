"""Ridge, lasso and elastic net."""

from collections.abc import Mapping
from typing import Any, Literal

from rparity.base.checks import Probability, Proportion, Seed, checked
from rparity.data import Frame, Label
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.design import Design
from rparity.fitting.fit import fitting_line
from rparity.fitting.wording import Wording
from rparity.formula.grammar import PLAIN
from rparity.models.penalized import (
    DESIGN,
    FOLDID,
    AtLeastThree,
    PenalizedFit,
    Penalty,
    Terms,
    check_measure,
    design_and_folds,
    penalized_design,
)
from rparity.script import Code, rcode


class GlmnetFit(PenalizedFit):
    """A ridge, lasso or elastic-net fit."""

    declaration = can.Declaration("glmnet_model", PLAIN, (can.Probabilities(by_likelihood=False),))

    @property
    def alpha(self) -> float:
        """The lasso's share of the penalty: 0 is ridge and 1 the lasso."""
        return float(self._recipe.arguments["alpha"])

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        name = {0.0: "Ridge", 1.0: "Lasso"}.get(self.alpha, f"Elastic net, alpha {self.alpha:g}")
        return self._penalized_wording(name + ", relaxed" * self._recipe.arguments.get("relax", 0))


def tuned_glmnet(recipe: Recipe, design: Design, *checks: str, **options: Any) -> GlmnetFit:
    """`checks` are lines of R that may refuse the design. `options` go to `_estimate`."""
    given = recipe.arguments
    length = {"nlambda": given.get("nlambda"), "lambda.min.ratio": given.get("lambda_min_ratio")}
    relax = given.get("relax") or None
    call = rcode.call(
        "glmnet::cv.glmnet",
        Code("design$x, design$y, design$weights, solver_offset(design)"),
        family=given["family"],
        foldid=FOLDID,
        alpha=given["alpha"],
        standardize=given["standardize"],
        **{"penalty.factor": Code("as.numeric(design$penalized)")},
        **{"type.measure": given["type_measure"]},
        **length,
        relax=relax,
    )
    setup = design_and_folds(design, given, length)
    lines = [*setup.lines, *checks, fitting_line(call, setup.seed)]
    tuned = Code("c(design, fit)")
    plain = [
        *setup.plain,
        rcode.assign("fit", call),
        rcode.assign(DESIGN, rcode.call("under_rule", tuned, given["penalty"]) if relax else tuned),
        "path <- glmnet_solution(design)",
    ]
    options |= {"lines": lines, "plain": plain, "draws": setup.draws}
    return GlmnetFit._estimate(recipe, design, call, **options)


@checked
def glmnet(
    formula: str,
    data: Frame,
    *,
    alpha: Probability = 1.0,
    family: Literal["gaussian", "binomial", "poisson", "multinomial"] = "gaussian",
    penalty: Penalty = "1se",
    unpenalized: Terms = (),
    weights: str | None = None,
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    nfolds: AtLeastThree | None = None,
    foldid: str | None = None,
    stratify: bool = False,
    type_measure: Literal["deviance", "mse", "mae", "class", "auc"] = "deviance",
    relax: bool = False,
    standardize: bool = True,
    nlambda: AtLeastThree | None = None,
    lambda_min_ratio: Proportion | None = None,
    seed: Seed = 42,
    repair: bool = True,
) -> GlmnetFit:
    """Fit ridge, lasso or elastic net by `glmnet::cv.glmnet`, on the formula's model matrix.

    Args:
        formula: An R formula with two or more predictor columns; offsets go in it.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        alpha: The lasso's share of the penalty: 0 is ridge and 1 the lasso.
        family: The outcome's distribution.
        penalty: The lambda that the fit's methods use: "1se", "min" or a value.
        unpenalized: Terms of the formula that are in the model at any lambda.
        weights: The column of weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a binomial outcome that is modelled.
        nfolds: The number of folds; by default 10.
        foldid: A column that gives each row's fold. `.` in the formula leaves it out.
        stratify: Deal each class evenly among the folds, which R does not.
        type_measure: The loss in cross-validation; Gaussian deviance is squared error. "auc" is a
            gain, for a binomial fit with 10 rows in each fold.
        relax: Also choose `gamma`, by which each solution is mixed with its refit without a
            penalty. "1se" and "min" each have their own, and a value has that of "1se".
        standardize: Penalize columns as z-scores. Estimates are in their own units either way.
        nlambda: The most values on the path; R's default is 100.
        lambda_min_ratio: The path's last lambda over its first; R's default is 0.0001, or 0.01 with
            more columns than rows.
        seed: The folds are those that `cv.glmnet` draws after `set.seed(seed)`.
        repair: False gives R's raw answers where they would be corrected.
    """
    recipe = Recipe.of(glmnet, locals())
    with_classes = {"binomial": ["class", "auc"], "multinomial": ["class"]}.get(family, [])
    check_measure(type_measure, family, ["deviance", "mse", "mae", *with_classes])
    return tuned_glmnet(recipe, penalized_design(GlmnetFit, recipe, formula, data))
