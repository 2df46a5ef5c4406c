"""A formula as R's `terms()` sees it: variables, joined by the operators of formulas."""

import functools
import operator
from collections.abc import Callable, Collection
from dataclasses import dataclass

from rparity.errors import FormulaError
from rparity.formula import syntax
from rparity.formula.grammar import PLAIN, Grammar, takers
from rparity.formula.syntax import Node
from rparity.script import rcode

_OPERATORS = frozenset({"+", "-", "*", "/", ":", "^", "%in%", "("})
_BARS = ("|", "||")
_HIGHEST_POWER = 100


@dataclass(frozen=True)
class Variable:
    """A column of the model frame: a name such as `x`, or a call such as `log(x)`."""

    nodes: tuple[Node, ...]

    @functools.cached_property
    def text(self) -> rcode.Code:
        return syntax.render(self.nodes)

    @property
    def name(self) -> str | None:
        """The symbol, if the variable is nothing more."""
        return self.nodes[0].value if self.nodes[0].kind == "symbol" else None

    @property
    def function(self) -> str | None:
        return self.nodes[0].value if self.nodes[0].kind == "call" else None

    def arguments(self) -> list[tuple[str, "Variable"]]:
        """Of a call, each with its name or ""."""
        found, at = [], 1
        while at < len(self.nodes):
            head, end = self.nodes[at], syntax.subtree_end(self.nodes, at)
            own = (head._replace(argument=""), *self.nodes[at + 1 : end])
            found.append((head.argument, Variable(own)))
            at = end
        return found

    @property
    def operand(self) -> str:
        """Its text, in brackets if an operator beside it could bind sooner."""
        return f"({self.text})" if syntax.is_operator(self.nodes[0]) else self.text

    @functools.cached_property
    def symbols(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(node.value for node in self.nodes if node.kind == "symbol"))

    @functools.cached_property
    def groups(self) -> tuple[str, ...]:
        """The columns that stand only after the `|` of a random-effects term."""
        if self.function not in _BARS:
            return ()
        effects = self.arguments()[0][1]
        return tuple(name for name in self.symbols if name not in effects.symbols)

    @functools.cached_property
    def calls(self) -> frozenset[str]:
        return frozenset(node.value for node in self.nodes if node.kind == "call")

    @functools.cached_property
    def keeps_numbers(self) -> bool:
        """Whether it is one numeric column, given numeric columns."""
        has_text = any(node.kind == "string" for node in self.nodes)
        return not has_text and self.calls <= syntax.ARITHMETIC | syntax.SUMMARIES


@dataclass(frozen=True)
class Side:
    """A right-hand side. In `outline`, a symbol's value is its variable's text."""

    outline: tuple[Node, ...]
    variables: dict[str, Variable]

    def render(self, variable: Callable[[Variable], str]) -> str:
        return syntax.render(self.outline, lambda text: variable(self.variables[text]))

    def size(self, width: Callable[[Variable], float], pieces: int = 0) -> float:
        """An upper bound on the model's columns, or with widths of 1 on its terms.

        `pieces` is the number of columns that `.` stands for.
        """

        def combine(node: Node, children: list[tuple[float, float]]) -> tuple[float, float]:
            if node.kind == "symbol":
                variable = self.variables[node.value]
                return width(variable), pieces if variable.name == "." else 1
            if node.kind != "call":
                return 0, float(node.value)
            if node.value == "^":
                return _power(*children[0], int(children[1][1]))
            sizes, counts = zip(*((s, n if s else 0) for s, n in children), strict=True)
            return _join(node.value, sizes), _join(node.value, counts)

        return syntax.fold(self.outline, combine)[0]

    def in_terms(self) -> set[str]:
        """The variables that no `-` takes out by name."""
        kept = syntax.fold(self.outline, _variables_kept)
        return {text for text, is_kept in kept.items() if is_kept}


def _variables_kept(node: Node, children: list[dict[str, bool]]) -> dict[str, bool]:
    if node.kind != "call":
        return {node.value: True} if node.kind == "symbol" else {}
    if node.value == "-":
        taken = children[-1] if len(children[-1]) == 1 else {}
        children[-1] = dict.fromkeys(taken, False)
    children[0].update(*children[1:])
    return children[0]


def _join(operator: str, sizes: tuple[float, ...]) -> float:
    if len(sizes) == 1 or operator == "-":
        return sizes[0]
    left, right = sizes
    if operator == "+":
        return left + right
    return min(left * right + (0 if operator in (":", "%in%") else left + right), 1e100)


def _power(size: float, count: float, power: int) -> tuple[float, float]:
    """Products of up to `power` of `count` terms; they are widest when the terms are equal."""
    total, terms, choices, product = 0.0, 0.0, 1.0, 1.0
    for order in range(1, int(min(power, count)) + 1):
        choices = min(choices * (count - order + 1) / order, 1e100)
        product = min(product * size / count, 1e100)
        total, terms = total + choices * product, terms + choices
    return min(total, 1e100), terms


@dataclass(frozen=True)
class Tree:
    """`sides` has each equation's right-hand side: `|` separates two, and arguments add more."""

    text: rcode.Code
    response: Variable | None
    sides: tuple[Side, ...]
    grammar: Grammar

    def is_special(self, variable: Variable) -> bool:
        return variable.function in (*_BARS, *self.grammar.functions(of_terms=True))

    @functools.cached_property
    def predictors(self) -> tuple[Variable, ...]:
        return tuple({t: v for side in self.sides for t, v in side.variables.items()}.values())

    @functools.cached_property
    def computed(self) -> tuple[Variable, ...]:
        """The calls that R computes from columns, also inside random effects and specials."""
        own = {*self.grammar.functions(of_terms=True), *self.grammar.functions(of_terms=False)}
        terms = [self.response] if self.response else []
        for variable in self.predictors:
            is_bar = variable.function in _BARS
            terms += _within([variable.arguments()[0][1]], _OPERATORS) if is_bar else [variable]
        return tuple(variable for variable in _within(terms, own) if variable.function)


def _within(variables: list[Variable], functions: Collection[str]) -> list[Variable]:
    """With each call of one of these functions replaced by its arguments, at any depth."""
    found, pending = [], list(variables)
    for variable in pending:
        if variable.function in functions:
            pending += (argument for _, argument in variable.arguments())
        else:
            found.append(variable)
    return found


@functools.lru_cache(maxsize=256)
def read_tree(text: str, grammar: Grammar = PLAIN) -> Tree:
    whole = Variable(syntax.parse(text, grammar))
    *left, right = (part for _, part in whole.arguments())
    parts = [part for _, part in right.arguments()] if right.function == "|" else [right]
    sides = tuple(_read_side(part.nodes) for part in parts)
    tree = Tree(whole.text, left[0] if left else None, sides, grammar)
    _check_grammar(tree, grammar)
    return tree


def read_equation(text: str | None, argument: str, grammar: Grammar = PLAIN) -> Tree | None:
    """The one-sided formula that an argument gives for another part of a model."""
    if text is None:
        return None
    tree = read_tree(text if "~" in text else f"~ {text}", grammar)
    if tree.response is not None or str(tree.text) == "~0":
        raise FormulaError(f'`{argument}` has only terms, as in "~ x" or "~ 1". Or leave it out.')
    return tree


def _check_grammar(tree: Tree, grammar: Grammar) -> None:
    has_bars = any(variable.function in _BARS for variable in tree.predictors)
    for is_refused, what, field in (
        (has_bars, "inside a term, as a mixed model would", "bars"),
        (len(tree.sides) > 1, "between two parts", "two_parts"),
    ):
        takes = operator.attrgetter(field)
        if is_refused and not takes(grammar):
            advice = "Put a random-effects term in brackets, as in (1 | g)." * grammar.bars
            raise FormulaError(
                f"The formula has `|` {what}. {advice or takers(takes)} "
                "For a logical 'or', write I(a | b)."
            )
    responses, specials = (grammar.functions(of_terms=side).keys() for side in (False, True))
    outcome = [tree.response] if tree.response else []
    if any(v.function == "cbind" and "cbind" not in responses for v in outcome):
        raise FormulaError(
            f"The outcome {outcome[0].text} has several columns. "
            f"{takers(lambda other: 'cbind' in other.responses)} Otherwise give a row for each "
            "case or class, with any counts in `weights`."
        )
    for variable in (*outcome, *tree.predictors):
        head, *rest = variable.nodes
        own = responses if variable is tree.response else specials
        calls = {node.value for node in rest if node.kind == "call"}
        misplaced = (calls | ({head.value} - own if head.kind == "call" else set())) & (
            (responses | specials) - syntax.FUNCTIONS
        )
        if misplaced:
            raise FormulaError(f"{min(misplaced)}() cannot stand where {variable.text} has it.")
        if head.value in specials and (strays := calls - {"c", "-"} - grammar.within):
            only = f"no {min(strays)}()" if grammar.within else "only columns and literal values"
            raise FormulaError(f"{variable.text} may have {only}.")
        if head.value in _BARS and head.kind == "call":
            groups = variable.nodes[syntax.subtree_end(variable.nodes, 1) :]
            if any(n.kind != "symbol" and n.value not in (":", "/") for n in groups):
                raise FormulaError(f"In ({variable.text}), only columns may follow the `|`.")


def _read_side(nodes: tuple[Node, ...]) -> Side:
    outline: list[Node] = []
    variables: dict[str, Variable] = {}
    powers: set[int] = set()
    at = 0
    while at < len(nodes):
        node, end = nodes[at], at + 1
        if at in powers:
            if not (node.kind == "constant" and node.value.isdigit()) or not (
                2 <= int(node.value) <= _HIGHEST_POWER
            ):
                raise FormulaError(
                    "Among terms, `^` crosses them and takes a whole number from 2 to "
                    f"{_HIGHEST_POWER}. For arithmetic, write I(x^0.5)."
                )
        elif node.kind == "call" and node.value in _OPERATORS:
            if node.value == "^":
                powers.add(syntax.subtree_end(nodes, end))
        elif node.kind in ("symbol", "call"):
            end = syntax.subtree_end(nodes, at)
            variable = Variable(nodes[at:end])
            variables[variable.text] = variable
            node = Node("symbol", variable.text)
        elif node.value not in ("0", "1") or node.kind == "string":
            raise FormulaError(
                f"{node.value!r} cannot be a term. Put a column's name between backticks, not "
                "quotes, and arithmetic inside I(), as in I(2 * x)."
            )
        outline.append(node)
        at = end
    return Side(tuple(outline), variables)
