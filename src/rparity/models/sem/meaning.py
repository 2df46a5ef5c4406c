"""What a model's statements say of its variables and labels, and where they would mislead."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from rparity.data import Source
from rparity.errors import FormulaError, Note, listing, suggestion
from rparity.models.sem.syntax import Constraint, Model, Term, fault

MOST_VARIABLES = 200


class Roles(NamedTuple):
    """`outcomes` are the observed variables that the model explains, indicators among them.

    `predictors` are the others that have a path. Any further one is only in covariances and means.
    """

    latent: list[str]
    observed: list[str]
    outcomes: list[str]
    predictors: list[str]


def terms_of(model: Model) -> Iterator[Term]:
    """Those that may name variables. A threshold's t1 does not."""
    for relation in model.relations():
        yield from (*relation.left, *relation.right * (relation.op != "|"))


def _column_of(name: str, source: Source) -> str:
    """A dummy variable, such as schoolPasteur, may be named in place of its column."""
    owners = [] if name in source else filter(name.startswith, source.names)
    return next((c for c in owners if name[len(c) :] in source.column(c).labels), name)


def roles_of(model: Model, source: Source) -> Roles:
    def names(side: str, *ops: str) -> list[str]:
        found = (term for relation in model.relations(*ops) for term in getattr(relation, side))
        return list(dict.fromkeys(name for term in found for name in term.names))

    latent = names("left", "=~")
    observed: dict[str, None] = {}
    for term in terms_of(model):
        for name in term.names:
            if name in latent and term.names[1:]:
                raise fault(term.line, f"a product with the latent {name!r} cannot be estimated.")
            if name not in latent and (name := _column_of(name, source)) not in source:
                advice = suggestion(name, [*source.names, *latent])
                raise fault(term.line, f"{name!r} is no column and no latent variable. {advice}")
            observed |= {} if name in latent else {name: None}
    if not observed:
        raise FormulaError("The model names no column of the data.")
    if (size := len(observed) + len(latent)) > MOST_VARIABLES:
        raise FormulaError(f"The model has {size:,} variables; the limit is {MOST_VARIABLES}.")
    paths = (left for left, _, right in model.parameters("~") if right.names)
    explained = {
        *names("right", "=~"),
        *names("left", "|", "~*~"),
        *(":".join(y.names) for y in paths),
    }
    explained = {_column_of(name, source) for name in explained}
    causes = {_column_of(name, source) for name in names("right", "~")} - explained
    kinds = ([name for name in observed if name in kind] for kind in (explained, causes))
    return Roles(latent, list(observed), *kinds)


def labels_of(model: Model) -> list[str]:
    """Those of parameters, and then the defined ones. Each must be known where it is used."""
    known = dict.fromkeys(label for *_, term in model.parameters() for label in term.labels)
    constraints = [each for each in model.statements if isinstance(each, Constraint)]
    for left, op, right in sorted(constraints, key=lambda each: each.op != ":="):
        used = [token for token in (*left[op == ":=" :], *right) if token.kind == "name"]
        for token in (token for token in used if token.name not in known):
            advice = suggestion(token.name, known) if known else "Label a parameter as in a*x."
            raise fault(token.line, f"{token.name!r} is no label or earlier definition. {advice}")
        if not used:
            raise fault(left[0].line, "it names no label.")
        if op == ":=" and left[0].name in known:
            raise fault(left[0].line, f"{left[0].name!r} is a label or a definition already.")
        known |= {left[0].name: None} if op == ":=" else {}
    return list(known)


def _spelled(left: Term, op: str, right: Term) -> str:
    sides = [":".join(left.names), ":".join(right.names) or "1"]
    return f" {op} ".join(sorted(sides) if op == "~~" else sides)


def require_consistent(model: Model, n_groups: int) -> None:
    """lavaan keeps one of two modifiers that contradict each other."""
    stated: dict[tuple[str, str], object] = {}
    for left, op, right in model.parameters():
        name = _spelled(left, op, right)
        if left.names == right.names and op in ("~", "=~"):
            raise fault(right.line, f"{name!r} has one variable on both sides.")
        for kind, values, _ in right.modifiers:
            if len(values) not in (1, n_groups):
                groups = f"there are {n_groups} groups" if n_groups > 1 else "there is no `group`"
                raise fault(right.line, f"{name!r} has {len(values)} values in c(), but {groups}.")
            if stated.setdefault((name, kind), values) != values:
                what = {"value": "fixed values", "label": "labels"}.get(kind, f"values of {kind}()")
                raise fault(right.line, f"{name!r} is given two {what}.")


def label_cautions(
    model: Model, roles: Roles, columns: Collection[str], n_groups: int, repair: bool
) -> Iterator[str]:
    """In an R formula `*` gives an interaction, and here it attaches a label."""
    bearers: dict[str, dict[str, str]] = defaultdict(dict)
    constraints = (each for each in model.statements if isinstance(each, Constraint))
    in_use = {token.name for each in constraints for token in (*each.left, *each.right)}
    common = []
    for left, op, right in model.parameters():
        name = _spelled(left, op, right)
        for label in right.labels:
            bearers[label][name] = op
            is_variable = label in columns or label in roles.latent
            if op == "~" and right.names and is_variable and label not in in_use:
                text = (
                    f"in {name!r}, the variable {label!r} stands before `*`, which makes it a "
                    f"label and gives no interaction. Write {label}:{right.names[-1]} for the "
                    "product, or choose another label."
                )
                if repair and label in (*roles.observed, *roles.latent):
                    raise fault(right.line, text)
                yield str(fault(right.line, text))
        common += [name] * any(m.kind == "label" and not m.values[1:] for m in right.modifiers)
    if common and n_groups > 1:
        yield (
            f"With one label, {listing(common)} {'are' if common[1:] else 'is'} held equal in all "
            "groups. Write c(a1, a2)* for a label in each group, or c(a, a)* to confirm that."
        )
    shared = {f"{label!r} holds {listing(own)} equal": own for label, own in bearers.items()}
    shared = {text: own for text, own in shared.items() if len(own) > 1}
    kinds = [set(own.values()) for own in shared.values()]
    text = f"The label {'; '.join(shared)}."
    if any("~" in own or len(own) > 1 for own in kinds):
        yield f"{text} If that is meant, no change is needed. Otherwise give each its own label."
    elif shared:
        yield Note.of(text)
