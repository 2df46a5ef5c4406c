"""lavaan's model syntax, read into statements.

lavaan runs modifiers and definitions as R code, even when it only parses them. So it never sees a
user's text, but only a model that is written anew from these statements.
"""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from rparity.errors import FormulaError
from rparity.formula.arithmetic import (
    ALLOWED,
    FUNCTIONS,
    MOST_CHARACTERS,
    NUMBER,
    arithmetic,
    constant,
)

MOST_MODEL_CHARACTERS = 100_000
_RELATIONS = ("=~", "~~", "~*~", "~", "|")
_CONSTRAINTS = (":=", "==", "<", ">")
_BOUNDS = ("start", "lower", "upper")
_TOKEN = re.compile(
    r"(?P<skipped>[^\S\n]+|[#!].*)|(?P<end>[\n;])"
    r"|(?P<operator>~\*~|=[ \t]*~|~[ \t]*~|<~|:=|==|<=|>=|[~|<>])"
    rf"|(?P<number>(?a:{NUMBER})(?!\w))|(?P<name>[\w.]+|`[^`\n]+`)"
    r"""|(?P<text>"[^"\n]*"|'[^'\n]*')|(?P<sign>\*\*|[-+*/^(),:?])|(?P<stray>.)"""
)


class Token(NamedTuple):
    kind: str
    text: str
    line: int

    @property
    def name(self) -> str:
        return self.text[1:-1] if self.text[0] in "`\"'" else self.text


Tokens = Sequence[Token]


class Modifier(NamedTuple):
    """It has one of its `values` for all groups, or one for each. None is R's NA."""

    kind: Literal["value", "label", "start", "lower", "upper"]
    values: tuple[float | str | None, ...]
    is_equal: bool = False


class Term(NamedTuple):
    """A variable, or a product of two. Without `names` it is the constant 1, or else 0."""

    names: tuple[str, ...]
    modifiers: tuple[Modifier, ...]
    line: int
    is_zero: bool = False

    @property
    def labels(self) -> list[str]:
        named = (value for each in self.modifiers for value in each.values)
        return [value for value in named if isinstance(value, str)]


class Relation(NamedTuple):
    left: tuple[Term, ...]
    op: str
    right: tuple[Term, ...]


class Constraint(NamedTuple):
    """Or a definition. Each side is arithmetic on labels, which are the tokens of kind "name"."""

    left: Tokens
    op: str
    right: Tokens


class Model(NamedTuple):
    """`text` has the statements on one line, without comments."""

    statements: tuple[Relation | Constraint, ...]
    text: str

    def relations(self, *ops: str) -> list[Relation]:
        found = (each for each in self.statements if isinstance(each, Relation))
        return [each for each in found if each.op in (ops or _RELATIONS)]

    def parameters(self, *ops: str) -> Iterator[tuple[Term, str, Term]]:
        for relation in self.relations(*ops):
            yield from ((a, relation.op, b) for a in relation.left for b in relation.right)


def fault(line: int, text: str) -> FormulaError:
    return FormulaError(f"Line {line} of the model: {text}")


def read_model(text: str) -> Model:
    if len(text) > MOST_MODEL_CHARACTERS:
        raise FormulaError(f"A model has at most {MOST_MODEL_CHARACTERS:,} characters.")
    if not (found := _statements(text)):
        raise FormulaError('The model is empty. An example is "visual =~ x1 + x2 + x3".')
    model = Model(tuple(map(_statement, found)), "; ".join(map(_spelled, found)))
    return model._replace(statements=(*model.statements, *_equal_parameters(model)))


def _equal_parameters(model: Model) -> Iterator[Relation]:
    """equal("f=~x2") is read as a label, which the parameter that it names must then have too."""
    stated = {(left.names, op, right.names) for left, op, right in model.parameters()}
    for *_, term in model.parameters():
        for text in (m.values[0] for m in term.modifiers if m.is_equal):
            try:
                ((left, op, right),) = read_model(str(text)).parameters()
            except ValueError:
                raise fault(term.line, f"equal() takes one parameter, and not {text!r}.") from None
            if (left.names, op, right.names) not in stated and left.names != right.names:
                raise fault(term.line, f"equal() names {text!r}, which the model does not state.")
            right = right._replace(modifiers=(Modifier("label", (text,)),), line=term.line)
            yield Relation((left._replace(line=term.line),), op, (right,))


def _statements(text: str) -> list[list[Token]]:
    """A line without an operator continues the one before it."""
    lines: list[list[Token]] = [[]]
    line = 1
    for found in _TOKEN.finditer(re.sub("\r\n?", "\n", text.removeprefix("\ufeff"))):
        kind, word = str(found.lastgroup), found[0]
        if kind == "stray":
            advice = " Write =~ for loadings, == for a constraint, or := for a definition."
            raise fault(line, f"{word!r} has no meaning here.{advice * (word == '=')}")
        if kind == "end":
            lines.append([])
            line += word == "\n"
        elif kind != "skipped":
            word = "".join(word.split()).replace("<=", "<").replace(">=", ">")
            lines[-1].append(Token(kind, word if kind == "operator" else found[0], line))
    statements: list[list[Token]] = []
    for tokens in filter(None, lines):
        has_operator = any(token.kind == "operator" for token in tokens)
        is_block = tokens[0].text in ("group", "level", "block", "class") and _is(tokens[1:2], ":")
        if is_block and not has_operator:
            advice = "Multilevel models are not offered. For groups, use `group=` and c()."
            raise fault(tokens[0].line, f"'{tokens[0].text}:' begins a block. {advice}")
        if statements and not has_operator:
            statements[-1] += tokens
        else:
            statements.append(tokens)
    return statements


def _is(tokens: Tokens, *texts: str) -> bool:
    return tuple(token.text for token in tokens) == texts


def _spelled(tokens: Tokens) -> str:
    def spaced(at: int, token: Token) -> str:
        follows_value = at and (tokens[at - 1].kind not in ("sign", "operator"))
        is_sum = token.text in ("+", "-") and (follows_value or _is(tokens[at - 1 : at], ")"))
        if token.kind == "operator" or is_sum:
            return f" {token.text} "
        return " " * bool(follows_value and token.kind != "sign") + token.text

    return "".join(spaced(*each) + " " * (each[1].text == ",") for each in enumerate(tokens))


def _statement(tokens: Tokens) -> Relation | Constraint:
    places = [at for at, token in enumerate(tokens) if token.kind == "operator"]
    if not places:
        raise fault(tokens[0].line, "there is no operator, such as =~, ~ or ~~.")
    left, (_, op, line), right = tokens[: places[0]], tokens[places[0]], tokens[places[0] + 1 :]
    if places[1:]:
        raise fault(line, "it has two operators. Give each statement a line of its own.")
    if op == "<~":
        raise fault(line, "composites (<~) are not offered.")
    if not left or not right:
        raise fault(line, f"nothing stands to the {'right' if left else 'left'} of {op}.")
    if op in _CONSTRAINTS:
        if op == ":=" and [token.kind for token in left] != ["name"]:
            raise fault(line, "a definition begins with one name, as in 'indirect := a*b'.")
        return Constraint(_expression(left), op, _expression(right))
    sides = [tuple(_term(each) for each in _split(side, "+")) for side in (left, right)]
    if any(term.modifiers or not term.names for term in sides[0]):
        raise fault(line, f"only variables may stand to the left of {op}.")
    for term in sides[1]:
        if not term.names and op != "~" and not (op == "=~" and term.is_zero):
            raise fault(term.line, f"{op} needs a variable. An intercept is written 'y ~ 1'.")
        if term.names[1:] and op == "=~":
            raise fault(term.line, "an indicator cannot be a product. List the items, joined by +.")
        if op == "|" and not re.fullmatch(r"t[1-9][0-9]*", ":".join(term.names)):
            raise fault(term.line, "the thresholds are called t1, t2 and so on.")
    return Relation(sides[0], op, sides[1])


def _split(tokens: Tokens, *marks: str) -> list[Tokens]:
    """At the marks that are outside brackets. A `?` stays with the part before it."""
    parts: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        depth += {"(": 1, ")": -1}.get(token.text, 0)
        if depth or token.text not in marks:
            parts[-1].append(token)
        elif not parts[-1]:
            raise fault(token.line, f"nothing stands before {token.text!r}.")
        else:
            parts[-1] += [token] * (token.text == "?")
            parts.append([])
    if depth:
        raise fault(tokens[-1].line, "the brackets do not match.")
    if not parts[-1]:
        raise fault(tokens[-1].line, f"nothing follows {tokens[-1].text!r}.")
    return [*parts]


def _term(tokens: Tokens) -> Term:
    *before, last = _split(tokens, "*", "?")
    modifiers, line = tuple(map(_modifier, before)), last[0].line
    if _is(last, "1") or (_is(last, "0") and not modifiers):
        return Term((), modifiers, line, is_zero=last[0].text == "0")
    kinds = [token.text if token.kind == "sign" else token.kind for token in last]
    if kinds not in (["name"], ["name", ":", "name"]):
        advice = "Join variables by +, and put a name with spaces or signs between backticks."
        if "(" in kinds:
            advice = "Compute it as a column of the data first."
        raise fault(last[-1].line, f"{_spelled(last)[:60]!r} is not a variable. {advice}")
    return Term(tuple(token.name for token in last[::2]), modifiers, line)


def _modifier(tokens: Tokens) -> Modifier:
    head, line = tokens[0].text, tokens[0].line
    if tokens[-1].text == "?":
        return Modifier("start", (_number(tokens[:-1]),))
    is_call = _is(tokens[1:2], "(") and _is(tokens[-1:], ")") and len(tokens) > 3
    if is_call and head == "equal" and [token.kind for token in tokens[2:-1]] == ["text"]:
        return Modifier("label", (tokens[2].name,), is_equal=True)
    if is_call and head in (*_BOUNDS, "label"):
        inner = _values(tokens[2:-1])
        if any(isinstance(value, str) != (head == "label") for value in inner.values):
            raise fault(line, f"{head}() takes {'labels' if head == 'label' else 'numbers'}.")
        return inner._replace(kind=head)  # type: ignore[arg-type]
    return _values(tokens)


def _values(tokens: Tokens) -> Modifier:
    is_vector = _is(tokens[:2], "c", "(") and _is(tokens[-1:], ")") and len(tokens) > 3
    values = tuple(map(_value, _split(tokens[2:-1] if is_vector else tokens, ",")))
    kinds = {type(value) for value in values}
    if {str, float} <= kinds:
        advice = "Give them apart, as in c(1, NA)*x + c(NA, b)*x."
        raise fault(tokens[0].line, f"R would read the numbers among labels as labels. {advice}")
    return Modifier("label" if str in kinds else "value", values)


def _value(tokens: Tokens) -> float | str | None:
    if _is(tokens, "NA"):
        return None
    if len(tokens) == 1 and tokens[0].kind in ("name", "text"):
        return tokens[0].name or None
    return _number(tokens)


def _number(tokens: Tokens) -> float:
    words = [repr(float(t.text)) if t.kind == "number" else t.text for t in tokens]
    is_plain = all(t.kind in ("number", "sign") or t.text in FUNCTIONS for t in tokens)
    value = constant(" ".join(words)) if is_plain else math.nan
    if not math.isfinite(value):
        raise fault(
            tokens[0].line,
            f"{_spelled(tokens)[:60]!r} cannot modify a parameter. Use a label, a finite number, "
            "NA, c() of those, equal(), start(), lower() or upper().",
        )
    return value


def _expression(tokens: Tokens) -> Tokens:
    """The same tokens, with functions as signs and numbers in their shortest form."""
    found = []
    for at, token in enumerate(tokens):
        if token.text in FUNCTIONS and _is(tokens[at + 1 : at + 2], "("):
            token = token._replace(kind="sign")
        elif token.kind == "number":
            token = token._replace(text=repr(float(token.text)))
        found.append(token)
    text = " ".join({"name": "b", "text": "?"}.get(token.kind, token.text) for token in found)
    if len(text) > MOST_CHARACTERS or not arithmetic(text):
        advice = ALLOWED + " For abs(a), write sqrt(a^2)." * any(t.text == "abs" for t in tokens)
        raise fault(tokens[0].line, f"{_spelled(tokens)[:60]!r} is not arithmetic. {advice}")
    return found
