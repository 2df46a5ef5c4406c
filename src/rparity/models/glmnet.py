"""Lasso, ridge and elastic net regression."""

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
        """The elastic net's mixing parameter: 0 is ridge regression, and 1 the lasso."""
        return float(self._recipe.arguments["alpha"])

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        named = {0.0: "Ridge regression", 1.0: "Lasso"}
        name = named.get(self.alpha, f"Elastic net, alpha {self.alpha:g}")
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
    """Fit a lasso, ridge or elastic net regression, and choose its penalty by cross-validation.

    Args:
        formula: An R formula whose model matrix has two or more columns besides the intercept. Any
            offset goes in it.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        alpha: The elastic net's mixing parameter: 0 is ridge regression, and 1 the lasso.
        family: The outcome's distribution.
        penalty: The lambda that the fit's methods use: "min" for the lowest cross-validated error,
            "1se" for the largest within one standard error of that, or a value.
        unpenalized: Terms of the formula that are not penalized, and so stay in the model.
        weights: The name of a column of weights. `.` in the formula leaves it out.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        nfolds: The number of cross-validation folds. The default is 10.
        foldid: The name of a column that gives each row's fold. `.` in the formula leaves it out.
        stratify: Whether to balance the outcome's classes across the folds, which R does not.
        type_measure: The loss in cross-validation. The Gaussian deviance is the squared error.
            "auc" is maximized, and needs a binomial fit with 10 rows in each fold.
        relax: Whether to fit the relaxed lasso, which mixes each solution with its unpenalized
            refit by a weight `gamma`. "1se" and "min" each have their own `gamma`, and a numeric
            penalty has that of "1se".
        standardize: Whether to standardize the predictors before they are penalized. The estimates
            are in the original units either way.
        nlambda: The largest number of values of lambda on the path. R's default is 100.
        lambda_min_ratio: The ratio of the path's smallest lambda to its largest. R's default is
            0.0001, or 0.01 with more predictors than rows.
        seed: The seed of R's random number generator, for the folds.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GlmnetFit`. Its `coefficients()`, `cv_errors()`, `path()`, `glance()` and `predict()`
        give tables.

    In R:
        `glmnet::cv.glmnet(x, y, family = family, alpha = alpha)` after `set.seed(seed)`, where `x`
        is the formula's model matrix without its intercept.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.glmnet("mpg ~ wt + hp + drat + gear", cars)
        >>> fit.coefficients()[["term", "estimate", "status"]].round(3)
                  term  estimate       status
        0  (Intercept)    32.576  unpenalized
        1           wt    -3.002     selected
        2           hp    -0.019     selected
        3         drat     0.000      dropped
        4         gear     0.000      dropped
    """
    recipe = Recipe.of(glmnet, locals())
    with_classes = {"binomial": ["class", "auc"], "multinomial": ["class"]}.get(family, [])
    check_measure(type_measure, family, ["deviance", "mse", "mae", *with_classes])
    return tuned_glmnet(recipe, penalized_design(GlmnetFit, recipe, formula, data))
