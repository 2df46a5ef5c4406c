"""What every mediation shares: its variables by role, one set of rows, and a stated contrast."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any, ClassVar, Literal, NamedTuple

import pandas as pd

from rparity.base.checks import as_list
from rparity.base.numbers import capitalized, enumerated
from rparity.data import Frame, Label, Source, label
from rparity.errors import FormulaError, InputError
from rparity.fitting.design import DAT, Design, prepare
from rparity.fitting.outcome import (
    match_level,
    with_binary_outcome,
    with_gaussian_outcome,
    with_numeric_outcome,
    with_ordered_outcome,
)
from rparity.fitting.wording import Fact
from rparity.formula import Variable
from rparity.formula.tree import read_tree
from rparity.parallel.executors import Jobs
from rparity.parallel.pieces import repeat
from rparity.results import Result, description_of, with_facts
from rparity.results.description import description_after
from rparity.results.provenance import FrozenDict, Provenance
from rparity.runtime.jobs import run, run_aloud
from rparity.script import Code, Script, rcode

CHAIN, CONTRAST, EQUATIONS = Code("chain"), Code("contrast"), Code("equations")
PLAN, PATHS = Code("plan"), Code("paths")
ASSUMPTION = (
    "Assumes sequential ignorability: given the covariates, nothing unmeasured confounds "
    "treatment, mediator and outcome."
)
BootstrapInterval = Literal["bias_corrected", "percentile"]
_ROWS_IN_A_BLOCK = 2**19


class Role(NamedTuple):
    """`key` is the variable's name in R's frame, such as `mediator2`."""

    key: str
    variable: Variable

    @property
    def kind(self) -> str:
        return self.key.rstrip("0123456789")


@dataclass(frozen=True)
class Chain:
    """In `script`, `chain` holds the variables on their complete rows."""

    script: Script
    labels: dict[str, str]
    levels: dict[str, list[str]]
    provenance: Provenance
    notes: tuple[str, ...]

    @classmethod
    def of(cls, design: Design, roles: list[Role], seed: int, call: str) -> "Chain":
        keys, contrasts = [role.key for role in roles], design.arguments.get("contrasts")
        built = rcode.call("mediation_chain", design.model_frame(), keys, contrasts=contrasts)
        script = design.script(rcode.assign("chain", built), call=call)
        with design.diagnosing():
            found = run(script, rcode.call("describe_chain", CHAIN, DAT)).value
        labels = {key: str(text[0]) for key, text in dict(found["labels"]).items()}
        levels = {key: list(names) for key, names in dict(found["levels"]).items()}
        firsts = {labels[key]: names[0] for key, names in levels.items() if key != "outcome"}
        provenance = design.provenance(
            found["dropped"], seed=seed, reference_levels=FrozenDict(firsts)
        )
        with_facts(script, **provenance.facts(), weights_mean="sampling")
        return cls(script, labels, levels, provenance, design.notes)

    def named(self, kind: str) -> list[str]:
        """The variables in a role, under their labels."""
        label = description_after(self.script).label
        return [label(text) for key, text in self.labels.items() if key.startswith(kind)]

    def with_contrast(self, control: Label | None, treated: Label | None, per_unit: bool) -> Script:
        """The script that also binds `contrast`, the treatment's two values."""
        call = rcode.call(
            "treatment_contrast", CHAIN, given=self._given(control, treated), per_unit=per_unit
        )
        return self.script.then(rcode.assign("contrast", call))

    def _given(self, control: Label | None, treated: Label | None) -> list[Any] | None:
        if control is None and treated is None:
            return None
        if control is None or treated is None:
            raise InputError("Give both `control_value` and `treat_value`, or neither.")
        name, levels = self.labels["treatment"], self.levels.get("treatment")
        given: list[Any] = []
        for argument, value in (("control_value", control), ("treat_value", treated)):
            if levels:
                given.append(levels[match_level(value, levels, argument, name)])
            elif isinstance(value, str):
                raise InputError(f"`{argument}` is {value!r}, but {name!r} is numeric.")
            else:
                given.append(float(value))
        if given[0] == given[1]:
            raise InputError(f"`control_value` and `treat_value` are both {label(given[0])}.")
        return given

    def resampled(self, script: Script, sims: int, jobs: Jobs) -> Script:
        """`script` binds `equations`. The result binds `paths`: estimates and bootstrap values."""
        n = self.provenance.rows_used
        size = min(sims, max(1, _ROWS_IN_A_BLOCK // n))
        script = script.then(
            rcode.call("set.seed", self.provenance.seed),
            rcode.assign("plan", rcode.call("resample_plan", n, sims, size)),
        )
        work = Code("function(block) resample_paths(equations, plan, block)")
        script = repeat(script, "blocks", work, -(-sims // size), "Bootstrap", jobs)
        return script.then("paths <- path_values(equations, plan, blocks)")


BY_PATHS = "lm() for each equation, and the products of their paths"


def chain_design(
    data: Frame,
    treatment: str,
    mediators: str | Sequence[str],
    outcome: str,
    covariates: str | Sequence[str],
    *,
    moderator: str | None = None,
    family: str | None = None,
    event: Label | None = None,
    order: Sequence[Label] | None = None,
    weights: str | None = None,
    repair: bool = True,
) -> tuple[Design, list[Role]]:
    source = Source.of(data)
    mediators, covariates = as_list(mediators), as_list(covariates)
    if not mediators:
        raise InputError("`mediators` is empty. Name at least one.")
    texts = {"outcome": outcome, "treatment": treatment}
    texts |= {f"mediator{at}": text for at, text in enumerate(mediators, 1)}
    texts |= {} if moderator is None else {"moderator": moderator}
    texts |= {f"covariate{at}": text for at, text in enumerate(covariates, 1)}
    roles = [Role(key, _variable(text, key, source)) for key, text in texts.items()]
    _require_one_role_each(roles, source)
    response, *others = (role.variable.text for role in roles)
    design = prepare(
        f"{response} ~ {' + '.join(f'({text})' for text in others)}", source, weights, repair=repair
    )
    if order is not None and family != "ordinal":
        raise InputError(f"`order` applies to an ordinal outcome, not to family={family!r}.")
    if family == "binomial":
        return with_binary_outcome(design, event), roles
    if event is not None and family != "gaussian":
        raise InputError(f"`event` applies to a two-valued outcome, not to family={family!r}.")
    if family == "ordinal":
        return with_ordered_outcome(design, order), roles
    of_a_mean = with_gaussian_outcome if family == "gaussian" else with_numeric_outcome
    return of_a_mean(design, event), roles


def _variable(text: str, key: str, source: Source) -> Variable:
    """A column by its name, or one variable as a formula would write it, such as `log(x)`."""
    kind = key.rstrip("0123456789")
    if text in source or "(" not in text:
        source.column(text, kind if kind == key else f"{kind}s")
        text = rcode.name(text)
    tree = read_tree(f"~ {text}")
    if len(tree.sides) > 1 or len(tree.sides[0].outline) > 1 or not tree.predictors:
        raise FormulaError(f"The {kind} {text!r} must be one variable, such as x or I(x * z).")
    if tree.predictors[0].function == "offset":
        raise FormulaError(f"A mediation takes no offset, and the {kind} {text!r} is one.")
    return tree.predictors[0]


def _require_one_role_each(roles: list[Role], source: Source) -> None:
    """A covariate made from the treatment would be held fixed while the treatment changes."""
    columns = {role.key: {s for s in role.variable.symbols if s in source} for role in roles}
    for first, second in permutations(roles, 2):
        inner, outer = columns[first.key], columns[second.key]
        if first.kind == "covariate":
            clash = first.variable == second.variable
        elif second.kind == "covariate":
            clash = inner <= outer
        else:
            clash = inner == outer
        if clash:
            where = f"twice as a {first.kind}"
            if first.kind != second.kind:
                where = f"as the {first.kind} and in the {second.kind} {second.variable.text}"
            raise InputError(
                f"{first.variable.text} appears {where}. A variable can have only one role."
            )


class ChainResult(Result):
    """A mediation. Its script binds `mediated`, the table of effects."""

    _main_query = "mediated"
    _title: ClassVar[str] = "Mediation"
    _chain: Chain
    _level: float
    _contrast: str
    _method: Fact

    def _glance(self, sims: Code, failed: Code) -> pd.DataFrame:
        return self._table(rcode.call("chain_glance", CHAIN, DAT, CONTRAST, sims, failed))

    def _coefficients(self, fits: str) -> pd.DataFrame:
        query = rcode.call("chain_coefficients", CHAIN, Code(fits), self._level)
        return self._table(query, level=self._level)

    def _main_table(self) -> pd.DataFrame:
        return self._table(self._main_query, level=self._level, method=self._contrast)

    def _heading(self) -> list[str]:
        return [*self._described(self._title), str(self._method), ASSUMPTION]

    def _described(self, title: str) -> list[str]:
        described = description_of(self)
        path = (", ".join(self._chain.named(kind)) for kind in ("treatment", "mediator", "outcome"))
        event = [line for line in described.coding_lines() if line.startswith("Event")]
        rows, contrast = described.sample_in_words(), capitalized(self._contrast)
        return [f"{title}: {' -> '.join(path)}", rows, *event, contrast]


def path_method(sims: int, interval: str) -> str:
    bootstrap = f"a {interval.replace('_', '-')} bootstrap of {sims:,} resamples"
    return f"products of least-squares paths, with {bootstrap}"


def finish(
    chain: Chain, script: Script, per_unit: bool, *details: str
) -> tuple[tuple[str, ...], str]:
    """Run it all. Returns its warnings, once raised, and in words what the effects are."""
    values, warnings = run_aloud(script, CONTRAST, None, *chain.notes)
    control, treated = (v if isinstance(v, str) else f"{v:.5g}" for v in values)
    (treatment,), covariates = chain.named("treatment"), enumerated(chain.named("covariate"), 99)
    effects = f"effects of changing {treatment} from {control} to {treated}"
    if per_unit and list(values) == [0, 1]:
        effects = f"effects per unit of {treatment}"
    adjusted = [f"adjusted for {covariates}"] * bool(covariates)
    return warnings, ", ".join([effects, *details, *adjusted])


class PathResult(ChainResult):
    """A mediation by least squares, with a bootstrap of its paths."""

    def glance(self) -> pd.DataFrame:
        """Summarize the rows, the treatment contrast and the bootstrap.

        Returns:
            A table of one row, with `n_obs`, `n_dropped`, `control_value`, `treat_value`, the
            number of resamples (`n_draws`), and the number that failed (`n_failed`).
        """
        return self._glance(Code("plan$sims"), rcode.call("failed_resamples", PATHS, PLAN))

    def draws(self) -> pd.DataFrame:
        """List the rows of each bootstrap resample.

        Returns:
            A table of `draw`, the resample's number, and `row`, a position in the data from 1.
        """
        return self._table("resample_table(chain, planned_rows(plan))")
