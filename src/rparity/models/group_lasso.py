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
    """A group lasso: all the columns of a term enter or leave together."""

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
        method = f"{'z-scores' if given['standardize'] else 'raw columns'}, {folds}"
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
    """Fit the group lasso by `gglasso::gglasso`, with each term as a group, and cross-validate it.

    The defaults are `glmnet`'s, so that the two agree where every term is one column. Those of
    `cv.gglasso` are unscaled columns, 5 folds and, for a binomial outcome, misclassification.

    Args:
        formula: An R formula with two or more predictor columns, and no offset.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        family: The outcome's distribution.
        penalty: The lambda that the fit's methods use: "1se", "min" or a value.
        unpenalized: Terms of the formula that are in the model at any lambda.
        subset: A condition on columns, such as "age > 60". Other rows count as dropped.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a binomial outcome that is modelled.
        nfolds: The number of folds; by default 10.
        foldid: A column that gives each row's fold. `.` in the formula leaves it out.
        stratify: Deal each class evenly among the folds, which R does not.
        type_measure: The loss in cross-validation; Gaussian deviance is squared error.
        standardize: Penalize columns as z-scores. Estimates are in their own units either way.
        nlambda: The number of values on the path; R's default is 100.
        lambda_min_ratio: The path's last lambda over its first; R's default is 0.001, or 0.05 with
            more columns than rows.
        seed: The folds are those that `cv.gglasso` draws after `set.seed(seed)`.
        jobs: The workers that share the work; the result does not depend on it.
        repair: False gives R's raw answers where they would be corrected.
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
