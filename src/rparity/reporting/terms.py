"""What a coefficient is the effect of, in words."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

from rparity.data import label as value_label
from rparity.fitting import Fit
from rparity.reporting.presented import require_among
from rparity.results import description_of

_DEGREES = {".L": "linear", ".Q": "quadratic", ".C": "cubic"}
_BASES = {"ns": "spline", "bs": "spline", "poly": "polynomial"}
_NUMBERED = ("contr.sum", "contr.helmert", "custom")
_AS_IT_IS = ("", "factor", "as.factor", "ordered", "relevel")


class Variable(NamedTuple):
    """A column of the model frame. R's coefficients have it `spelled` with backticks."""

    spelled: str
    name: str
    columns: tuple[str, ...]
    head: str
    width: int
    is_power: bool
    levels: tuple[str, ...]
    pair: tuple[float, ...]

    @classmethod
    def of(cls, facts: Mapping[str, Any]) -> "Variable":
        many = ("columns", "levels", "pair")
        values = ((name, () if facts[name] is None else tuple(facts[name])) for name in cls._fields)
        return cls._make(found if name in many else found[0] for name, found in values)

    @property
    def basis(self) -> str:
        return _BASES.get(self.head, "") if self.width > 1 else ""


class Part(NamedTuple):
    """One factor of a coefficient's name. Its `suffix` is a level, a contrast or a column."""

    variable: Variable
    suffix: str
    is_numbered: bool = False
    """Whether the suffix is the number of a contrast, though a level may be spelled alike."""


def _loosely(name: str) -> tuple[str, ...]:
    return tuple(sorted(re.sub("[` ]", "", name).split(":")))


class Terms:
    """`given` has labels for coefficients, terms or columns, which go before those of the file."""

    def __init__(self, fit: Fit, given: Mapping[str, str] = {}) -> None:
        self._fit, self._given = fit, {_loosely(name): text for name, text in given.items()}
        own = description_of(fit)
        names = (*fit.handle.design.formula.columns, own.outcome, own.status)
        self.described = own.with_labels(
            {**given, **{n: t for n in names if (t := self.given_for(n))}}
        )
        self._variables = {v.spelled: v for v in map(Variable.of, fit.handle.variables())}
        self._lengths = sorted({len(spelled) for spelled in self._variables}, reverse=True)
        self.powered = {v.columns[0] for v in self._variables.values() if v.is_power}
        self.parts = cache(self._parts)
        self.naming = cache(partial(fit.handle.write_up().naming, described=self.described))

    def _parts(self, name: str) -> tuple[Part, ...]:
        """Empty for a name that is of no variable, as an intercept's."""
        parts = self._split(name)
        return tuple(
            part._replace(is_numbered=self._is_numbered(parts, at)) for at, part in enumerate(parts)
        )

    def _is_numbered(self, parts: tuple[Part, ...], at: int) -> bool:
        """Without its margin in the model, a term has a column for each level under any coding."""
        variable, suffix, _ = parts[at]
        if self.coding_of(variable) not in _NUMBERED or not suffix.isdigit():
            return False
        if suffix not in variable.levels:
            return True
        term = [part.variable for part in parts]
        own = (each for each in self._all_parts if [part.variable for part in each] == term)
        return not {each[at].suffix for each in own}.issuperset(variable.levels)

    @cached_property
    def _all_parts(self) -> list[tuple[Part, ...]]:
        return list(map(self._split, self._fit.coefficients()["term"]))

    def coding_of(self, variable: Variable) -> str | None:
        return self.described.codings.get(variable.name)

    def _split(self, name: str) -> tuple[Part, ...]:
        for variable in filter(None, (self._variables.get(name[:n]) for n in self._lengths)):
            rest = name[len(variable.spelled) :]
            ends = [found.start() for found in re.finditer(":|$", rest)]
            for end in [e for e in ends if rest[:e] in variable.levels] or ends[:1]:
                if bool(end) == (
                    bool(variable.levels) or variable.width > 1 or variable.head in _BASES
                ):
                    others = self._split(rest[end + 1 :]) if rest[end:] else ()
                    if others or not rest[end:]:
                        return (Part(variable, rest[:end]), *others)
        return ()

    def term_of(self, name: str) -> str:
        return ":".join(part.variable.spelled for part in self.parts(name)) or name

    def spellings(self, name: str) -> list[str]:
        """What a user may call this coefficient by: its own name, its term's, or its column's."""
        columns = {column for part in self.parts(name) for column in part.variable.columns}
        heading = [own.heading.lower(), *own.variables] if (own := self.naming(name)) else []
        return [name, self.term_of(name), *(columns if len(columns) == 1 else ()), *heading]

    def rank(self, name: str, keep: Sequence[str] | None, omit: Sequence[str]) -> int | None:
        """Its place in any `keep`, or None if it is not to be shown."""
        own = set(map(_loosely, self.spellings(name)))
        if not own.isdisjoint(map(_loosely, omit)):
            return None
        wanted = [name] if keep is None else keep
        return next((at for at, each in enumerate(wanted) if _loosely(each) in own), None)

    def given_for(self, name: str) -> str | None:
        return self._given.get(_loosely(name))

    def of_variable(self, variable: Variable) -> str:
        is_a_column = variable.head in _AS_IT_IS and len(variable.columns) == 1
        text = variable.columns[0] if is_a_column else variable.spelled
        return self.given_for(variable.spelled) or self.described.label(text)

    def of_term(self, name: str) -> str:
        parts = (self.of_variable(part.variable) for part in self.parts(name))
        return self.given_for(self.term_of(name)) or " × ".join(parts) or name

    def of_level(self, part: Part) -> str:
        """`.L`, which is no level, becomes "linear trend"."""
        coding = self.coding_of(part.variable)
        if coding == "contr.poly" and re.fullmatch(r"\.[LQC]|\^\d+", part.suffix):
            return f"{_DEGREES.get(part.suffix, f'degree {part.suffix[1:]}')} trend"
        if level := self._against_the_mean(part):
            return f"{level} vs mean"
        return f"contrast {part.suffix}" if part.is_numbered else part.suffix

    def _against_the_mean(self, part: Part) -> str | None:
        is_sum = part.is_numbered and self.coding_of(part.variable) == "contr.sum"
        return part.variable.levels[int(part.suffix) - 1] if is_sum else None

    def reference_of(self, variable: Variable) -> str | None:
        return self.described.references.get(variable.name)

    def in_words(self, name: str) -> str:
        """As in "Age × Sex: male"."""
        parts = [
            self.of_variable(part.variable) + f": {self.of_level(part)}" * bool(part.suffix)
            for part in self.parts(name)
        ]
        own = self.naming(name)
        return self.given_for(name) or (own.label if own else " × ".join(parts)) or name

    def in_forest(self, name: str) -> str:
        """With no row for the reference, a level says what it is compared with."""
        parts = self.parts(name)
        reference = self.reference_of(parts[0].variable) if len(parts) == 1 else None
        is_own = reference is None or self.given_for(name)
        return self.in_words(name) + f" vs {reference}" * (not is_own)

    def label(self, name: str) -> str:
        """R's name, unless a column of it has a label or it is a contrast among levels."""
        parts = self.parts(name)
        is_given = self.given_for(name) or any(self.given_for(p.variable.spelled) for p in parts)
        if is_given or any(c in self.described.labels for p in parts for c in p.variable.columns):
            return self.in_words(name)
        levels = [self.of_level(part) for part in parts]
        spelled = (
            p.variable.spelled + (p.suffix if level == p.suffix else f" ({level})")
            for p, level in zip(parts, levels, strict=True)
        )
        return ":".join(spelled) or name

    def subject(self, name: str) -> str:
        """For a sentence; more than the term's name only where that leaves no doubt."""
        parts = self.parts(name)
        if own := self.naming(name):
            return self.given_for(name) or own.subject
        if any(self.of_level(part).endswith(" trend") for part in parts):
            return f"the polynomial contrast {self.label(name)}"
        if len(parts) != 1:
            return f"the term {self.label(name)}"
        ((variable, suffix, _),) = parts
        words = self.of_variable(variable)
        if level := self._against_the_mean(parts[0]):
            return f"{words} = {level} against the mean of the levels"
        if (reference := self.reference_of(variable)) is not None:
            return f"{words} = {suffix} against {reference}"
        if variable.levels and all(
            (Part(variable, level),) in self._all_parts for level in variable.levels
        ):
            return f"{words} = {suffix}"
        formula = self._fit.handle.design.formula
        uses = [v for v in formula.tree.predictors if variable.name in v.symbols and not v.groups]
        is_alone = all(each.name == variable.name for each in uses)
        column = self._fit.handle.design.frame.by_name.get(variable.name)
        if variable.head or not is_alone or not column or column.kind != "number":
            return f"the term {self.label(name)}"
        if variable.pair:
            low, high = map(value_label, variable.pair)
            return f"{words} = {high} against {low}"
        return f"each unit of {words}"


def require_terms(known: Iterable[str], **arguments: Iterable[str] | None) -> None:
    require_among(known, "no term", _loosely, **arguments)
