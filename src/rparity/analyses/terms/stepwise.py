"""Adding terms to a model, and stepping among models by AIC or BIC."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
import pandas as pd

from rparity.analyses.terms.anova import Refitted, Test, require_deletion_test
from rparity.base.checks import checked
from rparity.data import Frame
from rparity.errors import FormulaError, InputError, muted
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.formula import update_formula
from rparity.formula.tree import Variable, read_tree
from rparity.results import Computation, Result, table
from rparity.results.result import computation_of, remember
from rparity.runtime.jobs import run_aloud
from rparity.script import Code, Script, rcode

_SIGNS = {"backward": ["-"], "forward": ["+"], "both": ["-", "+"]}


def _read_scope(fit: Fit, scope: str) -> tuple[Code, list[Variable]]:
    """The scope as a formula, and those of its variables that the fit lacks."""
    formula = fit.handle.design.formula
    tree = read_tree(scope if "~" in scope else f"~ {scope}", formula.tree.grammar)
    if len(tree.sides) > 1 or any(tree.is_special(v) for v in tree.predictors):
        raise FormulaError('`scope` has only plain terms, as in "x + z" or ".^2".')
    if any(variable.function == "offset" for variable in tree.predictors):
        raise FormulaError("`scope` cannot add an offset. Put it in the fit's formula.")
    terms = update_formula(formula, f"~ {tree.sides[0].render(lambda v: v.operand)}")
    side = read_tree(terms, formula.tree.grammar)
    own = {*formula.tree.predictors}
    plain = side.sides[0].render(lambda v: "1" if side.is_special(v) else v.operand)
    added = [v for v in tree.predictors if v not in own and v.name not in (".", *formula.dot)]
    return Code(f"~{plain}"), added


def _with_plain_columns(fit: Fit, added: list[Variable], data: Frame | None) -> Script | None:
    """The fit's script with more columns in `dat`, if they need no check and lose it no row."""
    design = fit.handle.with_columns(data).handle.design
    are_columns = added and all(v.name in design.source.names for v in added)
    # A survey's fit reads its design, which holds the columns that it was made with.
    reads_dat = "data = dat" in fit.handle.script.steps_after(None)[0].call
    if not (are_columns and reads_dat) or design.formula.has_dot or design.source.exclusion:
        return None
    source = design.source.for_refit(None)  # The fit is to gain no column when it is saved.
    more = source.snapshot([str(v.name) for v in added])
    for column in more.columns:
        is_plain = column.kind == "number" and column.name not in design.frame.by_name
        if not is_plain or not np.isfinite(column.values).all():
            return None
    return fit.handle.script.then("dat[names(added)] <- added", inputs={"added": more})


def _within_reach(
    fit: Fit, added: list[Variable], data: Frame | None
) -> tuple[Fit, tuple[str, ...]]:
    """The same model with the `added` variables in its frame, and any warning."""
    if not added:
        return fit, ()
    idle = f"({' + '.join(v.operand for v in added)})"
    with muted():
        whole = fit.handle.with_columns(data).handle.refit(f"{fit.formula} + ({idle} - {idle})")
    rows, all_rows = whole.provenance.rows_used, fit.provenance.rows_used
    note = f"Every model is fitted to the {rows} of {all_rows} rows that are complete in `scope`."
    return whole, (note,) * (rows < all_rows)


@checked
def add1(
    fit: Refitted,
    scope: str,
    *,
    test: Test | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test the addition of each of some terms to a model.

    An interaction is tested only if its lower-order terms are in the model. All the models are
    fitted to the rows that are complete in `scope`; R takes some of its numbers from the fit to all
    rows, which is repaired.

    Args:
        fit: The fit to which the terms are added, one at a time.
        scope: The terms to try, as in "z + x:z". `.` stands for the fit's terms, so ".^2" has their
            two-way interactions.
        test: The test statistic. By default it is "F" where the dispersion is estimated, and
            otherwise "LR", the likelihood ratio. "Rao" is a glm's score test. A robust regression
            has "Wald" and "F".
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A table with a row for each `term`, and its `df`, `statistic` and `p_value`. The first row,
        `<none>`, is the fit itself.

    In R:
        `add1(fit, scope, test = "F")`, or `test = "Chisq"` for the likelihood ratio. A fit that is
        not from `lm`, `glm` or `glm_nb` gets `anova(fit, larger)` for each term.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> rp.add1(rp.lm("mpg ~ wt", cars), "hp + drat")[["term", "aic", "p_value"]].round(3)
             term     aic  p_value
        0  <none>  73.217      NaN
        1      hp  63.840    0.001
        2    drat  74.156    0.331
    """
    require_deletion_test(fit, test)
    terms, added = _read_scope(fit, scope)

    def tests(script: Script, since: Script, notes: tuple[str, ...] = ()) -> pd.DataFrame:
        lost = bool(notes) or None
        query = rcode.call("addition_tests", FIT, terms, test=test, has_lost_rows=lost)
        return table(script, query, since=since, notes=notes)

    def after_a_refit() -> pd.DataFrame:
        whole, notes = _within_reach(fit, added, data)
        return tests(whole.handle.script, whole.handle.script, notes)

    def to_record() -> Computation:
        """A script or a reference is of one table with all the columns."""
        with muted():
            return computation_of(after_a_refit())

    if script := _with_plain_columns(fit, added, data):
        return remember(tests(script, fit.handle.script), to_record)
    return after_a_refit()


class Stepwise(Result):
    """The steps of a search by AIC or BIC, and in `fit` the model at which it ends."""

    _main_query = "stepped$table"
    fit: Fit

    def steps(self) -> pd.DataFrame:
        """List the terms in the order in which they were added or dropped.

        Returns:
            A table with a row for the first model and one for each `step`: its `action`, its
            `term`, and the `aic` or `bic` after it.
        """
        return self._table(self._main_query)

    def _heading(self) -> list[str]:
        return [
            f"Stepwise selection, ending at {self.fit.formula}",
            "The final fit's p-values take no account of the selection.",
        ]


@checked
def step(
    fit: Annotated[Fit, can.Likelihood],
    scope: str | None = None,
    *,
    direction: Literal["both", "backward", "forward"] | None = None,
    criterion: Literal["aic", "bic"] = "aic",
    keep: Sequence[str] = (),
    data: Frame | None = None,
    repair: bool | None = None,
) -> Stepwise:
    """Select terms stepwise, each time making the change that lowers AIC or BIC most.

    The search starts from the fit to the rows that are complete in `scope`, as R's `step` requires.
    For `lm` the criterion is that of `extractAIC`. A fit that is not from `lm`, `glm` or `glm_nb`
    is refitted for each candidate, and keeps its random effects and strata. The final fit's
    p-values take no account of the selection.

    Args:
        fit: The model to start from.
        scope: The terms that may be added, as in "z + x:z". `.` stands for the fit's terms.
        direction: Whether terms are added, dropped or both. As in R, the default is "both" with a
            `scope`, and "backward" without.
        criterion: "aic", or "bic" for R's `k = log(n)`, with the n of the fit's own BIC.
        keep: Terms that are never dropped, which are R's lower scope.
        data: The original table, needed only if the fit was pickled without a column that is named
            here.
        repair: False gives R's own numbers, without any repair. By default, the fit's setting.

    Returns:
        A `Stepwise`. Its `fit` is the final model, and `steps()` gives a table.

    In R:
        `step(fit, scope, direction = direction)`

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> found = rp.step(rp.lm("mpg ~ 1", cars), "wt + hp + disp")
        >>> found.steps()[["step", "term", "aic"]].round(1)
           step    term    aic
        0     0  <none>  115.9
        1     1      wt   73.2
        2     2      hp   63.8
    """
    direction = direction or ("backward" if scope is None else "both")
    if (scope is None) == (direction == "forward") and direction != "both":
        wanted = "needs a" if scope is None else "takes no"
        raise InputError(f'direction="{direction}" {wanted} `scope` of terms to add.')
    terms, added = _read_scope(fit, scope or "1")
    whole, notes = _within_reach(fit, added, data)
    kept = rcode.call("as.character", keep)
    call = rcode.call("stepwise", FIT, _SIGNS[direction], terms, kept, criterion)
    script = whole.handle.script.then(rcode.assign("stepped", call))
    changes, warnings = run_aloud(script, "stepped$changes", whole.handle.script, *notes)
    final = fit
    if notes or any(map(len, changes)):
        change = ". ~ " + " | ".join(" ".join([".", *side]) for side in changes)
        final = whole.handle.refit(update_formula(fit.handle.design.formula, change))
    return Stepwise(script, warnings, whole.provenance, final)
