"""P-values that stay valid after the lasso has chosen the terms."""

from typing import Annotated, Literal

import pandas as pd

from rparity.base.checks import Proportion, Range, Seed, checked
from rparity.data import Frame, Label
from rparity.fitting import FIT, Contrasts, Recipe
from rparity.models.glmnet import GlmnetFit, tuned_glmnet
from rparity.models.penalized import (
    NO_OFFSET,
    AtLeastThree,
    Terms,
    penalized_design,
)
from rparity.results import Headed
from rparity.results.description import description_after
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode


class MultiSplit(Headed):
    """P-values from repeated sample splitting, which control the family-wise error rate."""

    _main_query = "split_table"

    def coefficients(self) -> pd.DataFrame:
        """Give each predictor's p-value, and how often the splits select it.

        `selected` and `refit_estimate` come from all the rows: they are the lasso's choice, and its
        estimates without a penalty. They show the size of the effects, and the p-values are not
        tests of them.

        Returns:
            A table with a row for each `term`, its family-wise `p_value`, and in `frequency` the
            proportion of splits that select it.
        """
        return self._table(self._main_query)


@checked
def multi_split(
    formula: str,
    data: Frame,
    *,
    splits: Annotated[int, Range(2, 2**31 - 1, closed=True)] = 100,
    nfolds: AtLeastThree = 10,
    family: Literal["gaussian", "binomial"] = "gaussian",
    alpha: Annotated[float, Range(0), Range(0, 1, closed=True)] = 1.0,
    penalty: Literal["1se", "min"] = "1se",
    unpenalized: Terms = (),
    fraction: Proportion = 0.5,
    contrasts: Contrasts | None = None,
    event: Label | None = None,
    seed: Seed = 42,
    repair: bool = True,
) -> MultiSplit:
    """Compute p-values that allow for selection by the lasso, by repeated sample splitting.

    Each split selects predictors on one part of the rows, and tests them on the other. A split that
    cannot be fitted counts as p = 1, with a warning, whereas in R it ends the whole run.

    Args:
        formula: An R formula with two or more predictors. Each coefficient is tested by itself.
        data: A pandas, polars or Arrow table. Rows with missing values are dropped and counted.
        splits: The number of random splits.
        nfolds: The number of cross-validation folds that choose lambda in each split.
        family: The outcome's distribution.
        alpha: The elastic net's mixing parameter, which is 1 for the lasso. Ridge regression
            selects nothing, so it must be above 0.
        penalty: The rule that chooses lambda: "min" for the smallest cross-validated error, or
            "1se" for the largest lambda within one standard error of it.
        unpenalized: Terms of the formula that every split keeps.
        fraction: The proportion of the rows that is used for selection.
        contrasts: The coding of categorical predictors: one such as "sum" for all, or one for each
            by name.
        event: The value of a binomial outcome that counts as 1.
        seed: The seed of R's random number generator, for the splits and their folds.
        repair: Whether to correct R's answer where it is provably wrong, with a warning. False
            always gives R's own numbers.

    Returns:
        A `MultiSplit`. Its `coefficients()` has the p-values, which control the family-wise error
        rate.

    In R:
        `hdi::multi.split(x, y, B = splits, fraction = fraction)`, after `set.seed(seed)`.

    Examples:
        >>> import rparity as rp
        >>> boston = rp.datasets.load("MASS::Boston")
        >>> found = rp.multi_split("medv ~ rm + lstat + age", boston, splits=5, nfolds=3)
        >>> found.coefficients()[["term", "frequency", "selected"]]
            term  frequency  selected
        0     rm        1.0      True
        1  lstat        1.0      True
        2    age        0.0     False
    """
    recipe = Recipe.of(multi_split, locals() | {"standardize": True, "type_measure": "deviance"})
    design = penalized_design(GlmnetFit, recipe, formula, data)
    design.refuse_offset("multi_split", NO_OFFSET)
    sizes = rcode.call("require_split_sizes", Code("length(design$y)"), nfolds, fraction)
    whole = tuned_glmnet(recipe, design, sizes, describe="describe_fit")
    given = (FIT, splits, nfolds, fraction, penalty)
    script = whole.handle.script.then(
        rcode.assign("found", rcode.call("split_p_values", *given, seed=seed)),
        rcode.assign("split_table", rcode.call("split_coefficients", FIT, Code("found"), penalty)),
        call=rcode.call(
            "hdi::multi.split", Code("design$x, design$y"), B=splits, fraction=fraction
        ),
        draws=rcode.call("noted_splits", *given, seed=seed),
    )
    warnings = run_steps(script, whole.handle.script)
    described = description_after(whole.handle.script)
    heading = (
        f"Multi-split inference: {whole.formula}",
        described.sample_in_words(),
        *described.coding_lines(),
        f"{whole.handle.title} at lambda.{penalty} in {splits:,} splits; p-values are family-wise",
    )
    return MultiSplit(script, (*whole.warnings, *warnings), whole.provenance, heading)
