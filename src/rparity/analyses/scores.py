"""What a classifier is judged on: a fit's probabilities, on its rows or new ones, or any score."""

from dataclasses import replace
from typing import NamedTuple

from rparity import rcode
from rparity.data import Snapshot
from rparity.design import DAT, Label, prepare, weights_column
from rparity.errors import FormulaError, InputError, RError
from rparity.fit import FIT, NEWDATA, Fit
from rparity.outcome import with_binary_outcome
from rparity.provenance import Provenance
from rparity.rcode import Code
from rparity.runtime.jobs import run
from rparity.script import Script
from rparity.source import Frame, Source

SCORED = Code("scored")


class Scores(NamedTuple):
    """In `script`, `scored` is a table of `row`, `observed` (0 or 1) and `score`."""

    script: Script
    warnings: tuple[str, ...]
    provenance: Provenance
    levels: tuple[str, ...]
    description: str

    def heading(self) -> list[str]:
        return [
            f"{self.provenance.rows_used:,} rows of {self.description}",
            f"Event: {self.levels[1]} (against {self.levels[0]}); a higher score predicts it",
        ]


def score(
    model: Fit | str, data: Frame | None, newdata: Frame | None, event: Label | None
) -> Scores:
    if data is not None and newdata is not None:
        raise InputError("Give `data` or `newdata`, not both.")
    rows = newdata if data is None else data
    if isinstance(model, str):
        if rows is None:
            raise InputError("A formula needs `data`.")
        return _from_formula(model, rows, event)
    if event is not None:
        raise InputError(f"A fit's event is set when it is fitted: {model.provenance.event!r}.")
    if not model._predicts_probability():
        raise InputError(
            f"This needs the probabilities of a binomial fit, not a {model._title().lower()}. "
            "For any other score, pass 'outcome ~ score' and the data."
        )
    return _from_fit(model, None if rows is None else Source.of(rows, "newdata"))


def _from_formula(formula: str, data: Frame, event: Label | None) -> Scores:
    design = with_binary_outcome(prepare(formula, data), event, need_both=False)
    side = design.formula.tree.sides[0]
    if sum(node.value != "(" for node in side.outline) != 1 or not side.variables:
        raise FormulaError(
            f"{formula!r} must have one score to the right of `~`; put arithmetic, even a minus "
            "sign, inside I(). To combine predictors, pass a fit."
        )
    if len(design.formula.dot) > 1:
        raise FormulaError("`.` stands for several columns here; name the one that is the score.")
    call = rcode.call("given_scores", design.arguments["formula"], DAT)
    script = design.script(rcode.assign("scored", call))
    try:
        warnings, dropped = _run(script, None, design.frame.n_rows)
    except RError:
        design.diagnose()
        raise
    provenance = Provenance(
        data_hash=design.data_hash(),
        rows_used=design.frame.n_rows - len(dropped),
        rows_dropped=dropped,
        event=design.event,
    )
    return Scores(script, warnings, provenance, design.outcome_levels, design.formula.text)


def _from_fit(fit: Fit, new: Source | None) -> Scores:
    design, provenance = fit._design, fit.provenance
    if new is None:
        script = fit._script.then(rcode.assign("scored", rcode.call("fitted_scores", FIT)))
        n_rows, description = design.frame.n_rows, f"the fit {fit.formula}"
    else:
        vectors = {}
        if design.weights is not None:
            vectors["new_weights"] = Snapshot.vector(weights_column(new, design.weights))
        script = fit._with_new_data(new, outcome=True, vectors=vectors)
        provenance = replace(provenance, data_hash=script.inputs["newdata"].digest)
        weights = Code("new_weights") if vectors else None
        call = rcode.call("new_scores", Code("ready"), NEWDATA, weights=weights)
        script = script.then(rcode.assign("scored", call))
        n_rows, description = len(new), f"new data, scored by {fit.formula}"
    warnings, dropped = _run(script, fit._script, n_rows)
    provenance = replace(provenance, rows_used=n_rows - len(dropped), rows_dropped=dropped)
    return Scores(script, warnings, provenance, design.outcome_levels, description)


def _run(
    script: Script, since: Script | None, n_rows: int
) -> tuple[tuple[str, ...], tuple[int, ...]]:
    dropped, warnings = run(script, f"seq_len({n_rows})[-scored$row]", since=since)
    return warnings, tuple((dropped - 1).tolist())
