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
        """Each column's p-value and the share of splits that select it.

        `selected` and `refit_estimate` come from all the rows: the lasso's choice, fitted without
        a penalty. They show the size of the effects, and the p-values are not tests of them.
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
    """Select on one part of the rows and test on the other, many times, by `hdi::multi.split`.

    A split that cannot be fitted counts as p = 1, with a warning; in R it ends the whole run.

    Args:
        formula: An R formula with two or more predictor columns, which are tested one by one.
        data: A pandas, polars or Arrow table. Incomplete rows are dropped and counted.
        splits: The number of random splits.
        nfolds: The folds that choose lambda in each split.
        family: The outcome's distribution.
        alpha: The lasso's share of the penalty. Ridge selects nothing, so it must be above 0.
        penalty: The rule that chooses lambda.
        unpenalized: Terms of the formula that every split keeps.
        fraction: The share of the rows that selects.
        contrasts: A coding such as "sum" for every factor, or one for each by name.
        event: The value of a binomial outcome that is modelled.
        seed: The splits are those that `multi.split` draws after `set.seed(seed)`.
        repair: False gives R's raw answers where they would be corrected.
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
