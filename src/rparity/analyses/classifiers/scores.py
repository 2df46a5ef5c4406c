"""What a classifier is judged on: a fit's probabilities, on its rows or new ones, or any score."""

from dataclasses import replace
from typing import Annotated, NamedTuple

from rparity.data import Frame, Label, Source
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
PLACEMENTS = Code("placements(scored)")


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

    def in_own_sign(self, query: Code) -> Code:
        return rcode.call("turned_back", query) if self.is_turned else query

    def heading(self) -> list[str]:
        way = "lower" if self.is_turned else "higher"
        return [
            f"{self.provenance.rows_used:,} rows of {self.description}",
            f"Event: {self.levels[1]} (against {self.levels[0]}); a {way} score predicts it",
        ]


def given_rows(data: Frame | None, newdata: Frame | None, name: str = "newdata") -> Source | None:
    if data is not None and newdata is not None:
        raise InputError("Give `data` or `newdata`, not both.")
    rows = newdata if data is None else data
    return None if rows is None else Source.of(rows, name)


def score(
    model: Fit | str,
    data: Frame | None = None,
    newdata: Frame | None = None,
    event: Label | None = None,
    repair: bool | None = None,
    *,
    rests_on: Code | None = None,
) -> Scores:
    """`repair` is for a formula; a fit has its own.

    `rests_on` gives, from `scored`, any ranks or counts that the analysis uses. Only these can
    change when probabilities that differ by rounding are tied.
    """
    if isinstance(model, str):
        if (rows := given_rows(data, newdata, "data")) is None:
            raise InputError("A formula needs `data`.")
        return _from_formula(model, rows, event, repair is not False)
    if event is not None:
        raise InputError(f"A fit's event is set when it is fitted: {model.provenance.event!r}.")
    return _from_fit(model, given_rows(data, newdata), rests_on)


def directed(scores: Scores) -> Scores:
    """The scores of a ROC curve, which under repair=False run the way that pROC guesses."""
    script = scores.script.then(rcode.assign("scored", rcode.call("directed", SCORED)))
    is_turned, notes = run(script, 'isTRUE(attr(scored, "turned"))', since=scores.script)
    warnings = (*scores.warnings, *notes)
    return scores._replace(script=script, warnings=warnings, is_turned=bool(is_turned[0]))


def _from_formula(formula: str, data: Source, event: Label | None, repair: bool) -> Scores:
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
        dropped, raised = run(script, "seq_len(nrow(dat))[-scored$row]")
    notes = (*design.notes, *raised)
    provenance, levels = design.provenance(dropped), design.outcome_levels
    return Scores(script, notes, provenance, levels, design.formula.text, design.source)


def _from_fit(fit: Fit, new: Source | None, rests_on: Code | None) -> Scores:
    design = fit.handle.design
    rows = DAT if new is None else NEWDATA
    predictors = Code(f"{rows}[{rcode.literal(design.formula.predictor_columns())}]")
    numbers = rests_on and Code(f"function(scored) {rests_on}")
    tied = rcode.assign("scored", rcode.call("with_true_ties", SCORED, predictors, numbers=numbers))
    script, notes, provenance = judged(fit, new, "fit_scores", tied, score=_probability(fit, new))
    what = f"the fit {fit.formula}" if new is None else f"new data, scored by {fit.formula}"
    source = design.source if new is None else new
    return Scores(script, notes, provenance, design.outcome_levels, what, source)


def _probability(fit: Fit, new: Source | None) -> Code:
    """R text for the event's probability in the rows that are judged."""
    if fit.handle.terms_of(can.Probabilities).by_likelihood:
        of_new = 'predict(ready$native, newdata, type = "response")'
        return Code("fitted(fit$native)" if new is None else of_new)
    assert isinstance(fit, FitWithRows)
    with muted():  # They come again with the scores.
        query = computation_of(fit.predict(new)).query
    return Code(f"{query}$estimate" + "[used_rows(fit)]" * (new is None))


def judged(
    fit: Fit, new: Source | None, function: str, *then: str, **arguments: object
) -> tuple[Script, tuple[str, ...], Provenance]:
    """Bind `scored` to the R `function`'s table of the fit's rows or of new ones, and run it."""
    script, provenance, n_rows = fit.handle.script, fit.provenance, len(fit.handle.design.source)
    given = [FIT, DAT]
    if new is not None:
        vectors = fit.handle.design.weights_in(new)
        script, n_rows = fit.handle.with_new_data(new, outcome=True, vectors=vectors), len(new)
        provenance = replace(provenance, data_hash=script.inputs["newdata"].digest)
        given = [Code("ready"), DAT, NEWDATA, *map(Code, vectors)]
    script = script.then(rcode.assign("scored", rcode.call(function, *given, **arguments)), *then)
    dropped, notes = run(script, f"seq_len({n_rows})[-scored$row]", since=fit.handle.script)
    used, left_out = n_rows - len(dropped), tuple((dropped - 1).tolist())
    return script, notes, replace(provenance, rows_used=used, rows_dropped=left_out)
