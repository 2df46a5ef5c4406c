"""A model and its columns as R text, under names that lavaan can only take for names."""

import itertools
import re
from collections.abc import Iterable, Iterator

from rparity.data import Snapshot
from rparity.errors import DataError
from rparity.models.sem.meaning import Roles, labels_of
from rparity.models.sem.syntax import Constraint, Model, Modifier, Relation, Term, Tokens, fault
from rparity.models.sem.variables import Variables
from rparity.script import Code, rcode

# Words of lavaan's syntax, and names that the functions which it builds from definitions use.
_TAKEN = re.compile(r"group|level|block|class|efa|out|pi|[TF]")


def _aliases(names: Iterable[str], texts: Iterable[str]) -> dict[str, str]:
    """As `aliases_of` makes them in R, where `unaliased` turns them back."""
    stem, every = "col", " ".join(texts)
    while stem in every:
        stem += "x"
    return {name: f"{stem}{at}_" for at, name in enumerate(dict.fromkeys(names), start=1)}


def _is_plain(name: str) -> bool:
    is_word = re.fullmatch(r"[A-Za-z][\w.]{0,99}", name, re.ASCII) and rcode.name(name) == name
    return bool(is_word) and not _TAKEN.fullmatch(name)


class Writer:
    def __init__(
        self, model: Model, roles: Roles, variables: Variables, group: str | None, frame: Snapshot
    ) -> None:
        self._model, self._variables, self._frame, self._group = model, variables, frame, group
        self._dummies = {
            name: {name + level: level for level in levels[1:]}
            for name, levels in variables.factors.items()
        }
        self._columns = [*roles.observed, *filter(None, [group])]
        own = (each for name in self._columns for each in self._dummies.get(name, [name]))
        names, labels = [*sorted(own), *roles.latent], labels_of(model)
        self.names, self._known = names, {*names, *self._dummies}
        for name in (name for name in names if names.count(name) > 1):
            raise DataError(f"Two variables of the model are called {name!r}. Rename one.")
        # A label may be spelled as a variable is, and so is known by a space after it.
        odd = [name for name in names if not _is_plain(name)]
        odd += [f"{name} " for name in labels if not _is_plain(name) or name in names]
        self._aliases = _aliases(odd, [*names, *labels, *variables.groups])
        self._label_aliases = {name: self._aliases.get(f"{name} ", name) for name in labels}

    def alias(self, name: str) -> str:
        return self._aliases.get(name, name)

    def aliases(self) -> Code:
        """A named vector, from the user's names to R's."""
        labels = {alias: name for name, alias in self._label_aliases.items()}
        names = [labels.get(alias, name) for name, alias in self._aliases.items()]
        return rcode.call("stats::setNames", list(self._aliases.values()), names)

    @property
    def has_aliases(self) -> bool:
        return bool(self._aliases)

    def model(self) -> str:
        return "; ".join(map(self.statement, self._model.statements))

    def statement(self, statement: Relation | Constraint) -> str:
        if isinstance(statement, Constraint):
            left, right = map(self._expression, (statement.left, statement.right))
        else:
            left, right = (
                " + ".join(text for term in side for text in self._terms(term, statement.op))
                for side in (statement.left, statement.right)
            )
        return f"{left} {statement.op} {right}"

    def _expression(self, tokens: Tokens) -> str:
        words = (self._label_aliases[t.name] if t.kind == "name" else t.text for t in tokens)
        words = (word.removesuffix(".0") if word[0].isdigit() else word for word in words)
        return "".join(words).replace("**", "^")

    def _terms(self, term: Term, op: str) -> Iterator[str]:
        """A factor stands for its dummy variables, and each modifier repeats its variable."""
        for name in (name for name in term.names if op != "|" and name not in self._known):
            raise fault(term.line, f"{name!r} is the reference level, or occurs in no row used.")
        each = (map(self.alias, self._dummies.get(name, [name])) for name in term.names)
        products = [":".join(names) for names in itertools.product(*each)]
        if products[1:] and (term.modifiers or op != "~"):
            raise fault(
                term.line,
                f"{':'.join(term.names)!r} stands for {len(products)} dummy variables, so it can "
                "only be a predictor without a label. Name each one, as in "
                f"{products[0]}.",
            )
        if op == "|":
            products = list(term.names)
        for name in products if term.names else ["0" if term.is_zero else "1"]:
            yield from [f"{self._modifier(each)}*{name}" for each in term.modifiers] or [name]

    def _modifier(self, modifier: Modifier) -> str:
        def spelled(value: float | str | None) -> str:
            if isinstance(value, str):
                return self._label_aliases[value]
            return rcode.literal(value) if value is not None else "NA"

        values = list(map(spelled, modifier.values))
        if modifier.kind == "label":
            values = ["''" if value == "NA" else value for value in values]
        text = f"c({', '.join(values)})" if values[1:] else values[0]
        return text if modifier.kind in ("label", "value") else f"{modifier.kind}({text})"

    def data(self) -> Code | None:
        """R text for the table that lavaan is given, if that is not `dat` as it is."""
        columns: dict[str, Code] = {}
        for name in self._columns:
            column = Code(f"dat${rcode.name(name)}")
            for dummy, level in self._dummies.get(name, {}).items():
                columns[self.alias(dummy)] = Code(f"1 * ({column} == {rcode.literal(level)})")
            if name in self._variables.ordered:
                column = rcode.call("ordered", column, self._variables.ordered[name])
            elif self._frame.by_name[name].kind == "logical" and name != self._group:
                column = Code(f"1 * {column}")
            columns |= {} if name in self._dummies else {self.alias(name): column}
        if all(text == f"dat${name}" for name, text in columns.items()):
            return None
        return rcode.call("list2DF", columns)
