"""What a classifier is judged on: a fit's probabilities, on its rows or new ones, or any score."""

from dataclasses import replace
from typing import Annotated, Any, NamedTuple

from rparity.data import Frame, Label, Snapshot, Source
from rparity.errors import FormulaError, InputError, muted
from rparity.fitting import Fit, FitWithRows
from rparity.fitting import capabilities as can
from rparity.fitting.design import DAT, FIT, NEWDATA, prepare
from rparity.fitting.outcome import with_binary_outcome
from rparity.formula.grammar import OF_TRIALS
from rparity.results.provenance import Provenance
from rparity.results.result import computation_of
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode

Scoring = Annotated[Fit, can.Probabilities]
SCORED = Code("scored")
_WEIGHTS = Code("new_weights")


class Scores(NamedTuple):
    """In `script`, `scored` is a table of `row`, `observed` (0 or 1) and `score`.

    `row` is a position, from 1, in `source`: the data that were scored.
    """

    script: Script
    warnings: tuple[str, ...]
    provenance: Provenance
    levels: tuple[str, ...]
    description: str
    source: Source
    is_turned: bool = False

    def heading(self) -> list[str]:
        way = "lower" if self.is_turned else "higher"
        return [
            f"{self.provenance.rows_used:,} rows of {self.description}",
            f"Event: {self.levels[1]} (against {self.levels[0]}); a {way} score predicts it",
        ]


def score(
    model: Fit | str,
    data: Frame | None,
    newdata: Frame | None,
    event: Label | None,
    repair: bool | None = None,
) -> Scores:
    """`repair` is for a formula; a fit has its own."""
    if data is not None and newdata is not None:
        raise InputError("Give `data` or `newdata`, not both.")
    rows = newdata if data is None else data
    if isinstance(model, str):
        if rows is None:
            raise InputError("A formula needs `data`.")
        return _from_formula(model, rows, event, repair is not False)
    if event is not None:
        raise InputError(f"A fit's event is set when it is fitted: {model.provenance.event!r}.")
    return _from_fit(model, None if rows is None else Source.of(rows, "newdata"))


def directed(scores: Scores) -> Scores:
    """The scores of a ROC curve, which under repair=False run the way that pROC guesses."""
    script = scores.script.then(rcode.assign("scored", rcode.call("directed", SCORED)))
    is_turned, notes = run(script, 'isTRUE(attr(scored, "turned"))', since=scores.script)
    warnings = (*scores.warnings, *notes)
    return scores._replace(script=script, warnings=warnings, is_turned=bool(is_turned[0]))


def _from_formula(formula: str, data: Frame, event: Label | None, repair: bool) -> Scores:
    design = with_binary_outcome(
        prepare(formula, data, grammar=OF_TRIALS, repair=repair), event, need_both=False
    )
    side = design.formula.tree.sides[0]
    if sum(node.value != "(" for node in side.outline) != 1 or not side.variables:
        raise FormulaError(
            f"{formula!r} must have one score to the right of `~`; put arithmetic, even a minus "
            "sign, inside I(). To combine predictors, pass a fit."
        )
    if len(design.formula.dot) > 1:
        raise FormulaError("`.` stands for several columns here; name the one that is the score.")
    call = rcode.call("given_scores", design.arguments["formula"], DAT)
    script = design.script(rcode.assign("scored", call), call=design.call("pROC::roc"))
    with design.diagnosing():
        notes, dropped = _run(script, None, design.frame.n_rows)
    provenance, levels = design.provenance(dropped), design.outcome_levels
    return Scores(script, notes, provenance, levels, design.formula.text, design.source)


def _from_fit(fit: Fit, new: Source | None) -> Scores:
    design, provenance = fit.handle.design, fit.provenance
    is_glm = fit.handle.terms_of(can.Probabilities).by_likelihood
    script = _glm_scores(fit, new) if is_glm else _predicted_scores(fit, new)
    if new is None:
        source, description = design.source, f"the fit {fit.formula}"
    else:
        source, description = new, f"new data, scored by {fit.formula}"
        provenance = replace(provenance, data_hash=_new_rows(fit, new).digest)
    rows = DAT if new is None else NEWDATA
    predictors = Code(f"{rows}[{rcode.literal(design.formula.predictor_columns())}]")
    script = script.then(rcode.assign("scored", rcode.call("with_true_ties", SCORED, predictors)))
    notes, dropped = _run(script, fit.handle.script, len(source))
    provenance = replace(
        provenance, rows_used=len(source) - len(dropped), rows_dropped=tuple((dropped - 1).tolist())
    )
    return Scores(script, notes, provenance, design.outcome_levels, description, source)


def _glm_scores(fit: Fit, new: Source | None) -> Script:
    if new is None:
        return fit.handle.script.then(rcode.assign("scored", rcode.call("fitted_scores", FIT)))
    vectors = fit.handle.design.weights_in(new)
    call = rcode.call(
        "new_scores", Code("ready"), DAT, NEWDATA, weights=_WEIGHTS if vectors else None
    )
    script = fit.handle.with_new_data(new, outcome=True, vectors=vectors)
    return script.then(rcode.assign("scored", call))


def _predicted_scores(fit: Fit, new: Source | None) -> Script:
    """Any other kind of fit is scored by the R code of its own `predict()`."""
    design = fit.handle.design
    assert isinstance(fit, FitWithRows)
    with muted():  # They come again with the scores.
        predicted = computation_of(fit.predict(new))
    inputs = design.weights_in(design.source if new is None else new)
    call = rcode.call(
        "predicted_scores",
        design.arguments["formula"],
        DAT,
        DAT if new is None else NEWDATA,
        Code("probability"),
        weights=_WEIGHTS if inputs else None,
        own=new is None,
    )
    recoding = []
    if new is not None:
        inputs["newdata"], recoding = _new_rows(fit, new), design.recode("newdata")
    script = predicted.script.then(f"probability <- ({predicted.query})$estimate")
    return script.then(*recoding, rcode.assign("scored", call), inputs=inputs)


def _new_rows(fit: Fit, new: Source) -> Snapshot:
    return fit.handle.design.conform(new, fit.handle.design.formula.columns)


def _run(script: Script, since: Script | None, n_rows: int) -> tuple[tuple[str, ...], Any]:
    return run(script, f"seq_len({n_rows})[-scored$row]", since=since)[::-1]
