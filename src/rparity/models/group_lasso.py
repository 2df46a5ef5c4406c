"""The group lasso."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

from rparity.base.checks import Proportion, Seed, checked
from rparity.data import Frame, Label
from rparity.fitting import Contrasts, Recipe
from rparity.fitting import capabilities as can
from rparity.fitting.fit import fitting_line
from rparity.fitting.wording import Fact, Wording
from rparity.formula.grammar import PLAIN
from rparity.models.penalized import (
    DESIGN,
    FOLDID,
    NO_OFFSET,
    AtLeastThree,
    PenalizedFit,
    Penalty,
    Terms,
    check_measure,
    design_and_folds,
    penalized_design,
)
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.runtime.jobs import run, run_steps
from rparity.script import Code, rcode

_LOSSES = {
    ("gaussian", "deviance"): "L2",
    ("gaussian", "mae"): "L1",
    ("binomial", "deviance"): "loss",
    ("binomial", "class"): "misclass",
}


class GroupLassoFit(PenalizedFit):
    """A group lasso: all the coefficients of a term enter or leave the model together."""

    declaration = can.Declaration(
        "group_lasso_model", PLAIN, (can.Probabilities(by_likelihood=False),)
    )

    def _wording(self, options: Mapping[str, Any]) -> Wording:
        given = self._recipe.arguments
        folds = (
            f"folds of {given['foldid']}" if given["foldid"] else f"{given['nfolds'] or 10} folds"
        )
        others = {
            "standardize=False": given["standardize"],
            "nfolds=5": not given["foldid"] and given["nfolds"] != 5,
            'type_measure="class"': self.family == "binomial" and given["type_measure"] != "class",
        }
        method = f"{'standardized' if given['standardize'] else 'unscaled'} predictors, {folds}"
        for_r = ", ".join(argument for argument, differs in others.items() if differs)
        return self._penalized_wording("Group lasso", Fact("Penalized on", method, for_r))


@checked
def group_lasso(
    formula: str,
    data: Frame,
    *,
    family: Literal["gaussian", "binomial"] = "gaussian",
    penalty: Penalty = "1se",
    unpenalized: Terms = (),
    subset: str | None = None,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    nfolds: AtLeastThree | None = None,
    foldid: str | None = None,
    stratify: bool = False,
    type_measure: Literal["deviance", "mae", "class"] = "deviance",
    standardize: bool = True,
    nlambda: AtLeastThree | None = None,
    lambda_min_ratio: Proportion | None = None,
    seed: Seed = 42,
    jobs: Jobs = None,
    repair: bool = True,
) -> GroupLassoFit:
    """Fit a group lasso, which selects whole terms, and choose its penalty by cross-validation.

    The defaults are those of `glmnet`, so that the two agree where every term has one coefficient.
    The defaults of R's `cv.gglasso` are unscaled predictors, 5 folds and, for a binomial outcome,
    the misclassification rate.

    Args:
        formula: An R formula whose model matrix has two or more columns besides the intercept. It
            may not have an offset.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        family: The outcome's distribution.
        penalty: The lambda that the fit's methods use: "min" for the lowest cross-validated error,
            "1se" for the largest within one standard error of that, or a value.
        unpenalized: Terms of the formula that are not penalized, and so stay in the model.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a two-valued outcome that counts as the event. By default it is 1, True,
            yes, or else the second level.
        nfolds: The number of cross-validation folds. The default is 10.
        foldid: The name of a column that gives each row's fold. `.` in the formula leaves it out.
        stratify: Whether to balance the outcome's classes across the folds, which R does not.
        type_measure: The loss in cross-validation. The Gaussian deviance is the squared error.
        standardize: Whether to standardize the predictors before they are penalized. The estimates
            are in the original units either way.
        nlambda: The number of values of lambda on the path. R's default is 100.
        lambda_min_ratio: The ratio of the path's smallest lambda to its largest. R's default is
            0.001, or 0.05 with more predictors than rows.
        seed: The seed of R's random number generator, for the folds.
        jobs: The number of workers that share the work, or an executor. The result does not depend
            on it.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `GroupLassoFit`. Its `coefficients()`, `cv_errors()`, `path()`, `glance()` and `predict()`
        give tables.

    In R:
        `gglasso::cv.gglasso(x, y, group)` after `set.seed(seed)`, where `x` is the formula's
        standardized model matrix, and each term is a group.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.group_lasso("mpg ~ wt + drat + factor(gear)", cars)
        >>> fit.coefficients()[["term", "estimate", "status"]].round(2)
                    term  estimate       status
        0    (Intercept)     31.65  unpenalized
        1             wt     -3.59     selected
        2           drat      0.00      dropped
        3  factor(gear)4      0.00      dropped
        4  factor(gear)5      0.00      dropped
    """
    recipe = Recipe.of(group_lasso, locals())
    check_measure(type_measure, family, ["deviance", "class" if family == "binomial" else "mae"])
    design = penalized_design(GroupLassoFit, recipe, formula, data)
    design.refuse_offset("The group lasso", NO_OFFSET)
    length = {"nlambda": nlambda, "lambda.factor": lambda_min_ratio}
    setup = design_and_folds(design, recipe.arguments, length)
    path = rcode.call("gglasso_path", rcode.call("with_column_scales", DESIGN), **length)
    lines = [*setup.lines, fitting_line(path, setup.seed)]
    call = rcode.call(
        "gglasso::cv.gglasso",
        Code("scale(design$x, design$center, design$spread)"),
        Code("2 * design$y - 1" if family == "binomial" else "design$y"),
        Code("design$group"),
        foldid=FOLDID,
        loss="logit" if family == "binomial" else "ls",
        pf=rcode.call("group_weights", DESIGN),
        **{"pred.loss": _LOSSES[family, type_measure]},
        **length,
    )
    plain = [
        *setup.plain,
        rcode.assign(DESIGN, rcode.call("with_z_scales", DESIGN, standardize)),
        rcode.assign("fit", call),
        "design <- c(design, fit)",
        "path <- gglasso_solution(design)",
    ]
    untuned = GroupLassoFit._estimate(
        recipe, design, call, lines=lines, plain=plain, draws=setup.draws
    )
    folds = int(run(untuned._script, "max(fit$own$foldid)").value[0])
    work = Code("function(i) gglasso_fold(fit$own, fit$own$foldid == i)")
    script = repeat(untuned._script, "fold_sums", work, folds, "Cross-validation", jobs)
    script = script.then("fit <- tuned_gglasso_fit(fit, fold_sums)")
    warnings = run_steps(script, untuned._script)
    return replace(untuned, _script=script, warnings=(*untuned.warnings, *warnings))
