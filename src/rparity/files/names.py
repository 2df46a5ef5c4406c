"""Column names, which a file may spell in another letter case than the analysis does."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

from rparity.errors import DataError, suggestion

_TOKEN = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|`([^`]*)`|([\w.]+)(\s*\()?""")


def tidy(name: str) -> str:
    """Without stray spaces and line breaks, and with accents as single characters."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def unique(names: Sequence[str]) -> list[str]:
    """As R's make.unique() gives them: x, x.1, x.2."""
    taken, found = set(names), dict[str, None]()
    suffixes = {name: count(1) for name in taken}
    for name in names:
        free = (new for n in suffixes[name] if (new := f"{name}.{n}") not in taken)
        found[next(free) if name in found else name] = None
    return list(found)


def fold(name: str) -> str:
    return tidy(name).casefold()


def find(name: str, names: Sequence[str], option: str) -> str:
    """The column that an option means by `name`."""
    alike = [name] if name in names else [known for known in names if fold(known) == fold(name)]
    if len(set(alike)) != 1:
        raise DataError(
            f"`{option}` names {name!r}, but the data have no such column. "
            + suggestion(name, names)
        )
    return alike[0]


def symbols_of(expression: str) -> list[str]:
    """The words of a formula or a filter that could be columns: no functions and no strings."""
    found = _TOKEN.findall(expression)
    return [quoted or bare for quoted, bare, called in found if (quoted or bare) and not called]


class Mentions(NamedTuple):
    """The words by which an analysis may name columns, the surest first."""

    words: tuple[str, ...]

    @classmethod
    def among(cls, values: Iterable[str]) -> "Mentions":
        """From the analysis's arguments. Those with a `~` are formulas."""
        texts = list(values)
        symbols = (symbol for text in texts if "~" in text for symbol in symbols_of(text))
        return cls((*symbols, *(text for text in texts if "~" not in text)))

    def respell(self, names: Sequence[str]) -> list[str]:
        """`names` as they are mentioned. Two that differ by case alone stay as they are."""
        spelling = {fold(word): word for word in reversed(self.words)}
        alike = Counter(map(fold, set(names)))
        exact = set(self.words)
        return [n if n in exact or alike[fold(n)] > 1 else spelling.get(fold(n), n) for n in names]

    def covers(self, name: str) -> bool:
        return name in self.words or "." in self.words
