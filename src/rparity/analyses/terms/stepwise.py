"""Adding terms to a model, and stepping among models by AIC or BIC."""

from collections.abc import Sequence
from typing import Annotated, Literal

import pandas as pd

from rparity.analyses.terms.anova import Refitted, Test, require_deletion_test
from rparity.base.checks import checked
from rparity.data import Frame
from rparity.errors import FormulaError, InputError, muted
from rparity.fitting import FIT, Fit
from rparity.fitting import capabilities as can
from rparity.formula import update_formula
from rparity.formula.tree import read_tree
from rparity.results import Result, table
from rparity.runtime.jobs import run_aloud
from rparity.script import Code, rcode

_SIGNS = {"backward": ["-"], "forward": ["+"], "both": ["-", "+"]}


def _within_reach(fit: Fit, scope: str, data: Frame | None) -> tuple[Fit, Code, tuple[str, ...]]:
    """The same model with the variables of `scope` in its frame, that scope, and any warning."""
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
    added = [
        v.operand for v in tree.predictors if v not in own and v.name not in (".", *formula.dot)
    ]
    if not added:
        return fit, Code(f"~{plain}"), ()
    idle = f"({' + '.join(added)})"
    with muted():
        whole = fit.handle.with_columns(data).handle.refit(f"{fit.formula} + ({idle} - {idle})")
    rows, all_rows = whole.provenance.rows_used, fit.provenance.rows_used
    note = f"Every model is fitted to the {rows} of {all_rows} rows that are complete in `scope`."
    return whole, Code(f"~{plain}"), (note,) * (rows < all_rows)


@checked
def add1(
    fit: Refitted,
    scope: str,
    *,
    test: Test | None = None,
    data: Frame | None = None,
    repair: bool | None = None,
) -> pd.DataFrame:
    """Test the addition of each term whose own terms are in the model, by `stats::add1`.

    Any fit but one of `lm`, `glm` or `glm_nb` gets the test of `anova(fit, larger)` for each. The
    first row, `<none>`, is the fit itself. All models are fitted to the rows that are complete in
    `scope`; R takes some of its numbers from the fit to all rows, which is repaired.

    Args:
        fit: The fit.
        scope: Terms, as in "z + x:z". `.` is the fit's, so ".^2" has their interactions.
        test: As in `drop1`.
        data: The table again, for a fit that was pickled without the columns of `scope`.
        repair: By default the fit's. False gives R's raw answer.
    """
    require_deletion_test(fit, test)
    whole, terms, notes = _within_reach(fit, scope, data)
    query = rcode.call("addition_tests", FIT, terms, test=test, has_lost_rows=bool(notes) or None)
    return table(whole.handle.script, query, since=whole.handle.script, notes=notes)


class Stepwise(Result):
    """The steps of a search by AIC or BIC, and in `fit` the model at which it ends."""

    _main_query = "stepped$table"
    fit: Fit

    def steps(self) -> pd.DataFrame:
        """A row for the first model, then one for each term added or dropped."""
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
    """Add or drop the term that lowers the criterion most, again and again, as `stats::step`.

    The R call starts from the fit to the rows that are complete in `scope`, as `step` requires.
    For `lm` the criterion is `extractAIC`'s. Any fit but one of `lm`, `glm` or `glm_nb` is refitted
    for each candidate, and its random terms and strata stay.

    Args:
        fit: The model to start from.
        scope: The terms that may join the fit's own, as in `add1`.
        direction: As in R, "both" with a `scope`, and "backward" without.
        criterion: "bic" is R's `k = log(n)`, with the n of the fit's own BIC.
        keep: Terms that are never dropped: R's lower scope.
        data: The table again, for a fit that was pickled without the columns of `scope`.
        repair: By default the fit's. False gives R's raw answer.
    """
    direction = direction or ("backward" if scope is None else "both")
    if (scope is None) == (direction == "forward") and direction != "both":
        wanted = "needs a" if scope is None else "takes no"
        raise InputError(f'direction="{direction}" {wanted} `scope` of terms to add.')
    whole, terms, notes = _within_reach(fit, scope or "1", data)
    kept = rcode.call("as.character", keep)
    call = rcode.call("stepwise", FIT, _SIGNS[direction], terms, kept, criterion)
    script = whole.handle.script.then(rcode.assign("stepped", call))
    changes, warnings = run_aloud(script, "stepped$changes", whole.handle.script, *notes)
    final = fit
    if notes or any(map(len, changes)):
        change = ". ~ " + " | ".join(" ".join([".", *side]) for side in changes)
        final = whole.handle.refit(update_formula(fit.handle.design.formula, change))
    return Stepwise(script, warnings, whole.provenance, final)
