"""A formula as lists of terms, for analyses that fit it again with some added or left out."""

from collections.abc import Iterable, Sequence

from rparity.formula.model import Formula
from rparity.formula.syntax import Node
from rparity.formula.tree import Side, Variable
from rparity.runtime.jobs import run

Term = tuple[Variable, ...]
"""The variables that are multiplied. The intercept has none."""
INTERCEPT: Term = ()


def column_variable(name: str) -> Variable:
    return Variable((Node("symbol", name),))


def columns_of(term: Term) -> frozenset[str]:
    return frozenset(name for variable in term for name in variable.symbols)


def terms_of(side: Side, dot: Sequence[str] = ()) -> list[Term]:
    """As R expands them. Offsets and random effects count as terms, and `dot` stands for `.`."""
    variables = side.variables | {str(v.text): v for v in map(column_variable, dot)}
    names = {text: f"v{at}" for at, text in enumerate(variables)}
    if dot:
        names["."] = f"({' + '.join(names[column_variable(name).text] for name in dot)})"
    hidden = side.render(lambda variable: names[variable.text])
    query = f'with(attributes(terms(~{hidden})), c("1"[intercept], term.labels, "end"))'
    by_name = {names[text]: variable for text, variable in variables.items()}
    labels = run(None, query).value[:-1]
    return [tuple(by_name[name] for name in label.split(":") if name != "1") for label in labels]


def equations_of(formula: Formula) -> list[list[Term]]:
    """The terms of each side that the formula's own text has."""
    sides = formula.tree.sides if formula.tree.grammar.two_parts else formula.tree.sides[:1]
    return [terms_of(side, formula.dot) for side in sides]


def with_terms(formula: Formula, equations: Iterable[Iterable[Term]]) -> str:
    """The formula of the same outcome with these terms on each side."""

    def written(terms: list[Term]) -> str:
        labels = [":".join(variable.operand for variable in term) for term in terms if term]
        return " + ".join(["0"] * (INTERCEPT not in terms) + labels) or "1"

    sides = (written(list(dict.fromkeys(terms))) for terms in equations)
    return f"{formula.response.text} ~ {' | '.join(sides)}"


def is_structural(term: Term) -> bool:
    """Whether it belongs to the design: the intercept, an offset, strata or random effects."""

    def is_random_smooth(variable: Variable) -> bool:
        bases = {node.value for node in variable.nodes if node.argument == "bs"}
        return not bases.isdisjoint(("re", "fs"))

    return all(v.function in ("offset", "strata", "|", "||") or is_random_smooth(v) for v in term)
