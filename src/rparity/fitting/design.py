"""What every model is fitted to: a checked formula, its columns, weights, contrasts and rows."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from rparity.data import Frame, Source
from rparity.data.balancing import balancing_of
from rparity.data.newdata import conform
from rparity.data.roles import ByRole
from rparity.data.snapshot import TIME_UNITS, Column, Snapshot
from rparity.errors import DataError, FormulaError, Note, RError, repair_note
from rparity.fitting import column_checks, limits
from rparity.fitting.contrasts import Contrasts, asked_codings, stored_codings
from rparity.fitting.subset import remembering, within, without_excluded_levels
from rparity.formula import Formula, check_formula
from rparity.formula.comparisons import check_terms
from rparity.formula.grammar import PLAIN, Grammar
from rparity.formula.tree import Side
from rparity.results.description import with_facts, with_labels
from rparity.results.provenance import Provenance
from rparity.runtime.jobs import run
from rparity.script import Code, Script, rcode

DAT, FIT, NEWDATA = Code("dat"), Code("fit"), Code("newdata")


class Timing(NamedTuple):
    """Of a time to an event: `kind` is `Surv`'s type, and `event` says what ends the time.

    `n_others` counts the other values of the `status`. `is_time` is false in a Tobit model and
    under left censoring, where the outcome may be any measurement.
    """

    kind: str
    event: str
    n_others: int
    time: str = ""
    status: str = ""
    is_time: bool = True


@dataclass(frozen=True, eq=False)
class Design:
    """`arguments` go into the model's call; any `recoding` runs before it, on `dat`.

    `bound` has, for each argument that named a column, the R name of its one among `vectors`.
    """

    other_causes: ClassVar[tuple[str, ...]] = ()
    """Why a row may be dropped, beyond its missing values, its weight and the subset."""
    source: Source
    formula: Formula
    frame: Snapshot
    weights: str | None
    arguments: dict[str, object]
    vectors: dict[str, Snapshot]
    bound: dict[str, Code]
    notes: tuple[str, ...]
    repair: bool
    recoding: str = ""
    """R text for the new values of an outcome that is a column, with `{}` for the old ones."""
    outcome_levels: tuple[str, ...] = ()
    """For a binary outcome, the other value and then the event."""
    response: str = ""
    """R text for the outcome, where it is not the formula's."""
    timing: Timing | None = None
    subset: str | None = None

    def with_response(self, response: str) -> "Design":
        formula = self.formula.text_with_response(response)
        return replace(self, response=response, arguments=self.arguments | {"formula": formula})

    @property
    def event(self) -> str | None:
        return self.outcome_levels[1] if len(self.outcome_levels) == 2 else None

    def weights_in(self, rows: Source) -> dict[str, Snapshot]:
        """The input `new_weights`, if the fit has weights."""
        if self.weights is None:
            return {}
        return {"new_weights": ByRole("weights", self.weights).vector(rows, "weights")}

    def call(self, function: str, **arguments: object) -> Code:
        """`function(formula, data = dat, weights = ..., subset = ..., contrasts = ..., ...)`."""
        named = self.arguments | arguments
        return rcode.call(function, named.pop("formula"), **named)

    def with_coded_factors(self, function: str, **arguments: object) -> list[str]:
        """Plain lines that bind `fit`, for a function that takes no `contrasts`."""
        codings: Any = self.arguments.get("contrasts") or {}
        coded = {f"dat${rcode.name(name)}": rcode.literal(c) for name, c in codings.items()}
        lines = [f"{x} <- structure(factor({x}), contrasts = {c})" for x, c in coded.items()]
        return [*lines, rcode.assign("fit", self.call(function, contrasts=None, **arguments))]

    def setup(self) -> list[str]:
        return [*self.formula.setup(), *self.recode("dat"), *remembering(self.formula, self.source)]

    def script(self, *lines: str, **facts: Any) -> Script:
        first = [rcode.assign("repair", self.repair), *self.setup()]
        script = Script(*first, *lines, inputs={"dat": self.frame} | self.vectors, **facts)
        given = [self.vectors[name].columns[0].name for name in self.bound.values()]
        with_labels(script, self.source.labels, [*self.formula.columns, *given])
        return with_facts(script, **self._facts())

    def _facts(self) -> dict[str, Any]:
        """What the formula and the arguments alone say."""
        response, cluster = self.formula.response, self.bound.get("cluster", self.bound.get("id"))
        strata = (v.symbols for v in self.formula.tree.predictors if v.function == "strata")
        facts: dict[str, Any] = {
            "formula": str(self.formula.text),
            "outcome": str(response.name or response.text),
            "subset": self.subset or "",
            "weights": self.weights or "",
            "strata": tuple(name for names in strata for name in names),
            "balancing": balancing_of(self.source, [self.weights] if self.weights else []),
            "clusters": (self.vectors[cluster].columns[0].name,) if cluster else (),
        }
        if self.event is not None:
            facts |= {"event": self.event, "against": self.outcome_levels[0]}
        if timing := self.timing:
            facts |= {"outcome": timing.time, "status": timing.status, "is_time": timing.is_time}
            facts["censoring"] = {"left": "left", "interval2": "interval"}.get(timing.kind, "right")
            facts["row_is"] = "interval" if timing.kind == "counting" else "case"
        return facts

    def provenance(self, dropped: Any, **facts: Any) -> Provenance:
        """`dropped` are R's positions of the rows that were not used."""
        # Folds are random, and no part of the data.
        given = [self.vectors[name] for key, name in self.bound.items() if key != "foldid"]
        columns = (*self.frame.columns, *(vector.columns[0] for vector in given))
        return Provenance(
            data_hash=(Snapshot(columns, self.frame.n_rows) if given else self.frame).digest,
            rows_used=self.frame.n_rows - len(dropped),
            rows_dropped=tuple((dropped - 1).tolist()),
            event=self.event,
            **facts,
        )

    def refuse_offset(self, what: str, remedy: str) -> None:
        if any(variable.function == "offset" for variable in self.formula.tree.predictors):
            raise FormulaError(f"{what} takes no offset. {remedy}")

    def conform(self, new: Source, names: Iterable[str]) -> Snapshot:
        like = (self.frame.by_name[name] for name in names)
        return conform(new, self.source, like, self.formula.group_columns())

    def recode(self, frame: str) -> list[str]:
        column = f"{frame}${self.formula.response.text}"
        return [f"{column} <- {self.recoding.replace('{}', column, 1)}"] if self.recoding else []

    def model_frame(self, **arguments: object) -> Code:
        """R's model frame for this design, the variables of both parts of a formula together."""
        formula, tree = self.arguments["formula"], self.formula.tree
        if len(tree.sides) > 1 or any(map(tree.is_special, tree.predictors)):
            formula = self.formula.of_columns(tree.sides, self.response)
        return self.call("model.frame", formula=formula, contrasts=None, **arguments)

    def evaluate(self, query: str) -> Any:
        """Ask R about the data, before there is a fit."""
        try:
            return run(self.script(), query).value
        except RError as error:
            hint = " For text, write relevel(factor(g), ...)." * ("relevel" in error.r_message)
            cause = f"The formula cannot be computed from these columns. {error.brief}{hint}"
            raise FormulaError(cause) from None

    @contextmanager
    def diagnosing(self) -> Iterator[None]:
        """If R fails in this block and the cause is in the formula or data, raise that instead."""
        try:
            yield
        except RError:
            frame = self.model_frame(**{"na.action": Code("na.pass")})
            self.evaluate(f"{rcode.call('diagnose_frame', frame)}; NULL")
            raise


def prepare(
    formula: str,
    data: Frame,
    weights: str | None = None,
    contrasts: Contrasts | None = None,
    *,
    grammar: Grammar = PLAIN,
    roles: Mapping[str, ByRole] = {},
    set_aside: str | None = None,
    more: Sequence[Side] = (),
    outcome: Callable[[Design], Design] = lambda design: design,
    subset: str | None = None,
    spared: Collection[str] = (),
    repair: bool = True,
) -> Design:
    """Check a model's inputs and copy the columns that it uses. `.` leaves out `set_aside`.

    `roles` has the columns that arguments other than `weights` name, by argument, and `more` the
    equations that they give. `outcome` readies one that R could not read as it is written.
    Only the `spared` columns keep their values in the rows outside `subset`.
    """
    source = Source.of(data)
    not_in_dot = [name for name in (weights if repair else None, set_aside) if name is not None]
    with source.naming_the_pickle():
        checked = check_formula(formula, source.names, grammar, not_in_dot, more)
    column_checks.require_own_names(checked)
    if not len(source):
        raise DataError("`data` has no rows.")
    source, rows = source.whole(), source.held_rows
    notes = check_terms(checked.tree.computed, source)
    if subset is not None:
        source = within(subset, source, checked, spared)
    if source.exclusion is not None:
        holds = source.exclusion.kept
        rows = np.flatnonzero(holds) if rows is None else rows[holds[rows]]
        notes += source.exclusion.warnings
    frame = source.snapshot(checked.columns)
    frame, exact = column_checks.with_exact_ids(checked, frame) if repair else (frame, [])
    notes += exact
    if source.exclusion is not None and repair and not source.is_imputed:
        frame = without_excluded_levels(frame, checked)
    column_checks.require_own_codes(checked, frame, source)
    limits.check_text_levels(checked, frame)
    named = {"weights": ByRole("weights", weights), **roles} if weights is not None else roles
    given = {argument: column.vector(source, argument) for argument, column in named.items()}
    if "cluster" in named:
        source.keep_ids(named["cluster"].name)
    if rows is not None:
        # The rows keep their places, and after `update` scale(x) is of the same values as before.
        given["subset"] = Snapshot.vector(Column("rows", "number", rows + 1.0))
    bound = {argument: _unlike_a_column(f"fit_{argument}", frame) for argument in given}
    vectors = {str(bound[argument]): vector for argument, vector in given.items()}
    arguments: dict[str, object] = {"formula": checked.text, "data": DAT}
    arguments |= {"weights": bound.get("weights"), "subset": bound.pop("subset", None)}
    if times := [column for column in frame.columns if column.kind in TIME_UNITS]:
        column_checks.require_one_clock(checked, source)
        notes += (
            Note.of(f"Column {c.name!r} holds times, which R counts in {TIME_UNITS[c.kind]}.")
            for c in times
        )
    if checked.has_dot and weights is not None and weights not in checked.columns:
        fault = f"`.` leaves out the weights {weights!r}; R would make them a predictor."
        notes.append(repair_note("dot-without-weights", fault))
    design = Design(
        source, checked, frame, weights, arguments, vectors, bound, tuple(notes), repair
    )
    limits.check_memory(checked, frame, design.evaluate)
    design = _with_contrasts(outcome(replace(design, subset=subset)), contrasts)
    if column_checks.may_share_names(checked, frame):
        _require_distinct_names(design)
    return design


def _unlike_a_column(name: str, frame: Snapshot) -> Code:
    """R looks a call's vectors up among the columns first."""
    return _unlike_a_column(f"{name}_", frame) if name in frame.by_name else Code(name)


def _with_contrasts(design: Design, contrasts: Contrasts | None) -> Design:
    stored = design.source.codings(design.frame.columns)
    if contrasts is None and not stored:
        return design
    found = dict(design.evaluate(rcode.call("predictor_levels", design.model_frame())))
    levels = {name: list(values) for name, values in found.items()}
    asked = {} if contrasts is None else asked_codings(contrasts, levels, design.source.is_refit)
    left = {name: coding for name, coding in stored.items() if name not in asked}
    codings, notes = stored_codings(left, levels, design.frame)
    arguments = design.arguments | {"contrasts": codings | asked or None}
    return replace(design, arguments=arguments, notes=(*design.notes, *notes))


def _require_distinct_names(design: Design) -> None:
    frame = design.model_frame(**{"drop.unused.levels": True})
    query = rcode.call("require_distinct_names", frame, design.arguments.get("contrasts"))
    with suppress(RError):  # The fit will fail too, and say why.
        run(design.script(), query)
