"""From the arguments of `sem`, `cfa` and `growth` to lavaan's call, and to its bootstrap."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from rparity.base.checks import as_list
from rparity.base.numbers import counted
from rparity.data import Source
from rparity.errors import DataError, InputError, listing, repair_note, require_known
from rparity.fitting import DAT, FIT, Recipe
from rparity.fitting.design import Design
from rparity.models.sem import meaning
from rparity.models.sem.fit import SemFit
from rparity.models.sem.meaning import Roles
from rparity.models.sem.syntax import Model, Relation, fault, read_model
from rparity.models.sem.variables import Variables, ordered_among, type_cautions, variables_of
from rparity.models.sem.writing import Writer
from rparity.parallel.pieces import Jobs, repeat
from rparity.results.description import with_facts
from rparity.results.doubts import doubts_of
from rparity.runtime.jobs import run_steps
from rparity.script import Code, rcode

_FOR_CONTINUOUS = ("ML", "MLM", "MLR")
_KEEPING = ("fiml", "ml", "pairwise")


@dataclass(frozen=True, eq=False)
class SemDesign(Design):
    """`lines` bind what lavaan's call needs. The model has no one outcome."""

    lines: tuple[str, ...] = ()

    def setup(self) -> list[str]:
        return list(self.lines)

    def _facts(self) -> dict[str, Any]:
        return super()._facts() | {"outcome": ""}


def estimate(function: Callable[..., SemFit], given: Mapping[str, Any]) -> SemFit:
    """`given` is `locals()` on the function's first line."""
    recipe = Recipe.of(function, {**given, "jobs": None})
    model, source = read_model(given["model"]), Source.of(given["data"])
    roles, group = meaning.roles_of(model, source), given["group"]
    design = _design(recipe, model, roles, source)
    asked = as_list(given["ordered"]) if isinstance(given["ordered"], str) else given["ordered"]
    ordered = ordered_among(design, roles, asked)
    _check_options(given, model, roles, ordered)
    variables = variables_of(design, roles, ordered, group, given["missing"] not in _KEEPING)
    n_groups = max(len(variables.groups), 1)
    meaning.require_consistent(model, n_groups)
    notes = [
        *meaning.label_cautions(model, roles, source.names, n_groups, design.repair),
        *type_cautions(design, roles, ordered, asked),
    ]
    notes += _without_a_group(design, roles, group) if group else []
    fixed_x, of_gaps = _with_missing_values(given, design, roles, bool(ordered))
    writer = Writer(model, roles, variables, group, design.frame)
    lines = [rcode.assign("aliases", writer.aliases())] * writer.has_aliases
    if table := writer.data():
        lines.append(rcode.assign("variables", table))
    table = Code("variables") if table else DAT
    options = {
        "data": Code(f"{table}[{rows}, ]") if (rows := design.arguments["subset"]) else table,
        **_options(given, writer, variables),
        "fixed.x": fixed_x,
    }
    call = rcode.call(f"lavaan::{function.__name__}", model=writer.model(), **options)
    notes = [*design.notes, *dict.fromkeys(notes), *of_gaps]
    design = replace(design, notes=tuple(notes), lines=tuple(lines))
    references = {name: levels[0] for name, levels in variables.factors.items()}
    fit = SemFit._of(recipe, design, call, references)
    return _bootstrapped(fit, given["jobs"]) if given["bootstrap"] else fit


def _design(recipe: Recipe, model: Model, roles: Roles, source: Source) -> SemDesign:
    """The checks of any model's columns and rows, by a formula that lists them."""
    columns = sorted(roles.observed)
    if (group := recipe.arguments["group"]) is not None:
        source.column(group, "group")
        if group in columns:
            raise InputError(f"{group!r} defines the groups, so it cannot be in the model too.")
        columns.append(group)
    first, *others = map(rcode.name, columns)
    design = SemFit._prepare(recipe, f"{first} ~ {' + '.join(others) or 1}", source)
    tree = replace(design.formula.tree, text=Code(model.text))
    return replace(SemDesign(**vars(design)), formula=replace(design.formula, tree=tree))


def _check_options(
    given: Mapping[str, Any], model: Model, roles: Roles, ordered: list[str]
) -> None:
    """lavaan passes over most arguments that do not apply."""
    equal, missing, estimator = as_list(given["group_equal"]), given["missing"], given["estimator"]
    has_means = given["group"] is not None or missing in _KEEPING or bool(ordered)
    is_all_ordered = set(ordered) >= set(roles.outcomes)
    faults = {
        f"estimator={estimator!r} is for continuous variables, and {listing(ordered)} are ordered. "
        "Leave it out, or convert them to numbers.": ordered and estimator in _FOR_CONTINUOUS,
        'estimator="WLSMV" is for ordered variables. Name them in `ordered`.': (
            estimator == "WLSMV" and not ordered
        ),
        'Full-information ML takes continuous variables and "ML" or "MLR". Ordered ones take '
        'missing="pairwise".': missing in ("fiml", "ml") and (ordered or estimator == "MLM"),
        'missing="pairwise" is for ordered variables. Use "fiml".': (
            missing == "pairwise" and not ordered
        ),
        "`parameterization` is for ordered variables.": given["parameterization"] and not ordered,
        "Groups, ordered variables and full-information ML need a mean structure.": (
            given.get("meanstructure") is False and has_means
        ),
        "`std_lv` and `orthogonal` are for latent variables, and the model has none.": (
            (given.get("std_lv") or given["orthogonal"]) and not roles.latent
        ),
        "`fixed_x` is for observed predictors, and the model has none.": (
            given["fixed_x"] is not None and not roles.predictors
        ),
        "`group_equal` needs `group`.": equal and given["group"] is None,
        "`group_partial` frees what `group_equal` holds equal. Give that too.": (
            given["group_partial"] and not equal
        ),
        'Equal "residuals" of ordered variables need parameterization="theta".': (
            "residuals" in equal and ordered and given["parameterization"] != "theta"
        ),
        'Equal "intercepts" of ordered variables need equal "thresholds".': (
            "intercepts" in equal and ordered and is_all_ordered and "thresholds" not in equal
        ),
        "`seed` and `jobs` are for `bootstrap`. Give its number of resamples.": (
            not given["bootstrap"] and (given["seed"] is not None or given["jobs"] is not None)
        ),
    }
    present = {
        "thresholds": ordered,
        "regressions": any(r.names for *_, r in model.parameters("~")),
    }
    present |= dict.fromkeys(("loadings", "means", "lv.variances"), roles.latent)
    present["lv.covariances"] = roles.latent[1:]
    faults |= {
        f"`group_equal` has {n!r}, and the model has none.": not present.get(n, 1) for n in equal
    }
    for text in (text for text, is_found in faults.items() if is_found):
        raise InputError(text)
    for term in (left for left, _, _ in model.parameters("|", "~*~")):
        if term.names[0] not in ordered:
            raise fault(term.line, f"{term.names[0]!r} must be named in `ordered`.")


def _options(given: Mapping[str, Any], writer: Writer, variables: Variables) -> dict[str, Any]:
    """lavaan would take the groups in the order of the rows."""
    return {
        "ordered": list(map(writer.alias, variables.ordered)) or None,
        "estimator": given["estimator"],
        "missing": "ml" if given["missing"] == "fiml" else given["missing"],
        "group": given["group"] and writer.alias(given["group"]),
        "group.label": variables.groups or None,
        "group.equal": as_list(given["group_equal"]) or None,
        "group.partial": list(_freed(as_list(given["group_partial"]), writer)) or None,
        "std.lv": given.get("std_lv") or None,
        "orthogonal": given["orthogonal"] or None,
        "meanstructure": given.get("meanstructure"),
        "parameterization": given["parameterization"],
    }


def _freed(texts: list[str], writer: Writer) -> Iterator[str]:
    """Each parameter under lavaan's name for it, such as visual=~x2."""
    for text in texts:
        try:
            model = read_model(text)
        except InputError as error:
            raise InputError(f"`group_partial` has {text!r}. {error}") from None
        terms = list(meaning.terms_of(model))
        if len(model.relations()) < len(model.statements) or any(
            right.modifiers for *_, right in model.parameters()
        ):
            raise InputError(f'`group_partial` takes parameters such as "x3 ~ 1", not {text!r}.')
        names = (name for term in terms for name in term.names)
        require_known(names, writer.names, "`group_partial` names no variable of the model:")
        for left, op, right in model.parameters():
            yield writer.statement(Relation((left,), op, (right,))).replace(" ", "")


def _without_a_group(design: Design, roles: Roles, group: str) -> list[str]:
    gaps = {name: column.missing() for name, column in design.frame.by_name.items()}
    has_values = ~np.logical_and.reduce([gaps[name] for name in roles.observed])
    count = int((gaps[group] & has_values).sum())
    return [f"The fit drops {counted(count, 'row')} in which {group!r} is missing."] * bool(count)


def _with_missing_values(
    given: Mapping[str, Any], design: Design, roles: Roles, has_ordered: bool
) -> tuple[bool | None, list[str]]:
    """R's `fixed.x`, and what is said of the rows that are lost."""
    gaps = {name: design.frame.by_name[name].missing() for name in roles.observed}
    has_values = ~np.logical_and.reduce(list(gaps.values()))
    incomplete = [name for name, own in gaps.items() if (own & has_values).any()]
    if given["missing"] in _KEEPING:
        incomplete = [name for name in incomplete if name in roles.predictors]
    fixed_x = given["fixed_x"]
    if not has_values.any():
        raise DataError("No row has a value of any of the model's variables.")
    if not incomplete or given["missing"] == "listwise" or (given["missing"] and fixed_x is False):
        return fixed_x, []
    n_lost = int((np.logical_or.reduce([gaps[name] for name in incomplete]) & has_values).sum())
    lost = f"{n_lost:,} of {has_values.sum():,} rows, for missing values of {listing(incomplete)}"
    if not given["missing"]:
        keeping = "pairwise" if has_ordered else "fiml"
        remedy = f'missing="{keeping}" keeps them, and missing="listwise" confirms the deletion.'
        return fixed_x, [f"The fit drops {lost}. {remedy}"]
    if has_ordered or fixed_x or not design.repair:
        return fixed_x, [f"The fit is conditional on its predictors, and so drops {lost}."]
    cause = f"R's full-information fit drops {lost}. They are kept, by `fixed.x = FALSE`."
    return False, [repair_note("incomplete-predictors", cause)]


def _bootstrapped(fit: SemFit, jobs: Jobs) -> SemFit:
    seed, size = (fit.handle.arguments[name] for name in ("seed", "bootstrap"))
    if any(doubt.failed for doubt in doubts_of(fit.handle.script)):
        raise DataError(f"The bootstrap needs a sound fit. {' '.join(fit.warnings)}")
    seed = 42 if seed is None else seed
    plan = rcode.assign("plan", rcode.call("sem_resampling", FIT, size))
    script = fit.handle.script.then(
        rcode.call("set.seed", seed), plan, draws="sem_resampled_rows(plan)"
    )
    work = Code("function(draw) sem_resample(plan, draw)")
    script = repeat(script, "draws", work, size, "Bootstrap", jobs)
    script = with_facts(script.then("fit <- sem_bootstrapped(fit, draws)"), errors="boot")
    warnings = run_steps(script, fit.handle.script)
    provenance = replace(fit.provenance, seed=seed)
    return replace(fit, _script=script, warnings=(*fit.warnings, *warnings), provenance=provenance)
