"""A formula checked against a table's columns, and R's `update` of one."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from rparity.errors import FormulaError, suggestion
from rparity.formula import syntax
from rparity.formula.grammar import PLAIN, Grammar
from rparity.formula.tree import Side, Tree, Variable, read_tree
from rparity.runtime.jobs import run
from rparity.script import rcode

MOST_TERMS = 10_000
_CONSTANTS = ("pi", "T", "F")


@dataclass(frozen=True)
class Formula:
    """`dot` lists the columns that `.` stands for, and `columns` all that the formula reads."""

    tree: Tree
    response: Variable
    columns: tuple[str, ...]
    dot: tuple[str, ...]

    @property
    def text(self) -> rcode.Code:
        return self.tree.text

    @property
    def has_dot(self) -> bool:
        return any(variable.name == "." for variable in self.tree.predictors)

    def predictor_columns(self) -> list[str]:
        symbols = {s for v in self.tree.predictors for s in v.symbols if s not in v.groups}
        symbols.update(self.dot)
        return [name for name in self.columns if name in symbols]

    def effect_columns(self) -> list[str]:
        """The predictors that are in some term, not only in an offset, strata or random effects."""
        named = set(self.bare_predictors())
        for side in self.tree.sides:
            for variable in map(side.variables.__getitem__, side.in_terms()):
                if variable.function not in ("offset", "strata", "|", "||"):
                    named.update(variable.symbols)
        return [name for name in self.predictor_columns() if name in named]

    def group_columns(self) -> list[str]:
        """Those that only name the groups of random effects."""
        named = {name for variable in self.tree.predictors for name in variable.groups}
        named.difference_update(self.predictor_columns())
        return [name for name in self.columns if name in named]

    def bare_predictors(self) -> list[str]:
        """The columns that enter a term as they are."""
        kept = {text for side in self.tree.sides for text in side.in_terms()}
        named = {v.name: v.text in kept for v in self.tree.predictors if v.name not in (None, ".")}
        return [name for name in self.predictor_columns() if named.get(name, name in self.dot)]

    def setup(self) -> list[str]:
        """Lines that R needs first. Binding the name keeps R's own term names, `ns(x, 3)1`."""
        calls = self.response.calls.union(*(variable.calls for variable in self.tree.predictors))
        grammar = self.tree.grammar
        homes = {name: f"splines::{name}" for name in syntax.SPLINES}
        homes |= grammar.functions(of_terms=True) | grammar.functions(of_terms=False)
        return [f"{name} <- {homes[name]}" for name in sorted(calls) if "::" in homes.get(name, "")]

    def of_columns(self, sides: Sequence[Side], response: str = "") -> rcode.Code:
        """A formula that `model.frame` takes: a special's columns are in it, but in no term."""

        def plain(variable: Variable) -> str:
            if variable.groups:  # The effects before `|` are terms, and take contrasts.
                groups = f"({' + '.join(map(rcode.name, variable.groups))})"
                return f"({variable.arguments()[0][1].text} + ({groups} - {groups}))"
            columns = f"({' + '.join(map(rcode.name, variable.symbols))})"
            return f"({columns} - {columns})" if self.tree.is_special(variable) else variable.text

        joined = " + ".join(f"({side.render(plain)})" for side in sides)
        return rcode.Code(f"{response or self.response.text} ~ {joined}")

    def text_with_response(self, response: str) -> rcode.Code:
        return rcode.Code(response + self.text[len(self.response.text) :])


def check_formula(
    text: str,
    names: Sequence[str],
    grammar: Grammar = PLAIN,
    not_in_dot: Collection[str] = (),
    more: Sequence[Side] = (),
) -> Formula:
    """Refuse a formula that is malformed, would run code, or reads anything but `names`.

    `more` are the equations that other arguments give.
    """
    try:
        tree = read_tree(text, grammar)
        tree = replace(tree, sides=(*tree.sides, *more)) if more else tree
    except FormulaError as error:
        raise FormulaError(f"{error}{_backtick_hint(text, names)}") from None
    if tree.response is None or not tree.response.symbols:
        raise FormulaError(f"{syntax.excerpt(text)} has no outcome to the left of `~`.")
    known, used = set(names), set()
    for variable in (tree.response, *(v for v in tree.predictors if v.name != ".")):
        for symbol in variable.symbols:
            if symbol in known:
                used.add(symbol)
            elif symbol not in _CONSTANTS or variable.name:
                advice = _backtick_hint(tree.text, names) or f" {suggestion(symbol, names)}"
                raise FormulaError(f"The formula names {symbol!r}, which is not a column.{advice}")
    dot: tuple[str, ...] = ()
    if any(variable.name == "." for variable in tree.predictors):
        left_out = {*tree.response.symbols, *not_in_dot}
        dot = tuple(name for name in names if name not in left_out)
        used.update(dot)
    columns = tuple(name for name in names if name in used)
    for name in columns:
        if name == "." or re.fullmatch(r"\.\.(\.|\d+)", name) or not name:
            raise FormulaError(f"R cannot use {name!r} as a column's name. Rename the column.")
    for side in tree.sides:
        _check_terms(side, len(dot))
    return Formula(tree, tree.response, columns, dot)


def _backtick_hint(text: str, names: Sequence[str]) -> str:
    squeezed = text.replace(" ", "")
    for name in names:
        unusual = re.search(r"[^\w.]|^[\d_]", name) and f"`{name}`" not in text
        if unusual and name.replace(" ", "") in squeezed:
            return f" Write the column {name!r} between backticks: {rcode.name(name)}."
    return ""


def _check_terms(side: Side, dot_size: int) -> None:
    terms = side.size(lambda variable: dot_size if variable.name == "." else 1, dot_size)
    if terms > max(MOST_TERMS, dot_size + len(side.variables)):
        raise FormulaError(
            f"The formula's interactions expand to about {terms:.3g} terms; the limit is "
            f"{MOST_TERMS:,}. Cross fewer variables."
        )


def update_formula(old: Formula, change: str, *, repair: bool = True) -> str:
    """As R's `update`: `.` is what stood there before.

    R goes through its terms' labels, which rounds constants, so it is given placeholders in the
    variables' stead. It also turns `(x > 3) + z` into `x > 3 + z`, as this does without `repair`.
    """
    tree = read_tree(change, old.tree.grammar)
    response = old.response.text
    if tree.response is not None:
        previous = old.response.operand if tree.response.name != "." else response
        response = syntax.render(
            tree.response.nodes, lambda name: previous if name == "." else rcode.name(name)
        )
    old_sides = old.tree.sides if old.tree.grammar.two_parts else old.tree.sides[:1]
    sides = [
        _update_side(old_sides[min(at, len(old_sides) - 1)], new, old.dot, repair)
        for at, new in enumerate(tree.sides)
    ]
    if any(variable.name == "." for variable in tree.predictors):
        sides += [_update_side(side, None, old.dot, repair) for side in old_sides[len(sides) :]]
    return f"{response} ~ {' | '.join(sides)}"


def _update_side(old: Side, new: Side | None, dot: Sequence[str], repair: bool) -> str:
    if new is not None and "." not in new.variables:
        return new.render(lambda variable: variable.text)
    placeholders: dict[str, str] = {}

    def placeholder(text: str) -> str:
        return placeholders.setdefault(text, f"v{len(placeholders)}")

    def hide(variable: Variable, for_dot: str) -> str:
        if variable.name == ".":
            return for_dot
        if variable.function == "offset":
            return f"offset({placeholder(variable.text[len('offset(') : -1])})"
        return placeholder(variable.operand if repair or variable.groups else variable.text)

    expanded = f"({' + '.join(placeholder(rcode.name(name)) for name in dot) or 1})"
    before = old.render(lambda variable: hide(variable, expanded))
    after = "." if new is None else new.render(lambda variable: hide(variable, "."))
    _check_terms(read_tree(f"~{after.replace('.', f'({before})')}").sides[0], 0)
    query = rcode.call("updated_formula", rcode.Code(f"~{before}"), rcode.Code(f"~{after}"))
    updated = " ".join(run(None, query).value[0].removeprefix("~").split())
    texts = list(placeholders)
    return re.sub(r"\bv(\d+)", lambda match: texts[int(match[1])], updated)
