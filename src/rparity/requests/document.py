"""A request's YAML, with each value's place in the file, read as the type that is expected of it.

YAML's own guesses are not used: to it `no` is a Boolean, `1e-8` is text and `010` is eight.
"""

import json
import typing
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from rparity.base.checks import describe, fits, options_of
from rparity.base.name_hints import for_argument
from rparity.errors import RequestError

MOST_BYTES = 2**20
MOST_VALUES = 100_000
_STANDARD_TAGS = {f"tag:yaml.org,2002:{tag}" for tag in ("str", "seq", "map")}
_WORDS = {"yes": True, "true": True, "on": True, "no": False, "false": False, "off": False}
_HINTS = {
    "'\\t'": "Indent with spaces, not tabs.",
    "'`'": "Remove any code fence, and put quotes around a value that begins with a backtick.",
    "found ','": 'Put quotes around a comma, as in decimal: ",".',
    "escape": "Put a Windows path between single quotes, or write it with /.",
}
Special = Callable[[Node, Any], Any]
"""Reads a node as a type that YAML has no spelling for; returns NotImplemented for other types."""


def read_document(path: Path) -> Node:
    try:
        with path.open("rb") as file:
            content = file.read(MOST_BYTES + 1)
    except OSError as error:
        raise RequestError(f"{path} cannot be read: {error.strerror}.") from None
    if len(content) > MOST_BYTES:
        raise RequestError(f"{path} is over the limit of 1 MB. Keep data in a file of its own.")
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise RequestError(f"{path}, line {line}: This is not UTF-8. Save it as UTF-8.") from None
    return compose(text, str(path))


def compose(text: str, name: str) -> Node:
    try:
        # Text copied from a web page has no-break spaces, which look like spaces and are not.
        loader = yaml.BaseLoader(text.replace("\xa0", " "))
        loader.name = name
        root = loader.get_single_node()
    except yaml.YAMLError as error:
        advice = "".join(f"\n{hint}" for sign, hint in _HINTS.items() if sign in str(error))
        raise RequestError(f"{name} is not valid YAML: {error}{advice}") from None
    except RecursionError:
        raise RequestError(f"{name} is nested too deeply.") from None
    if root is None:
        raise RequestError(f"{name} is empty.")
    for node in _nodes_under(root):
        if node.tag not in _STANDARD_TAGS:
            raise error_at(node, f"The tag {node.tag} has no meaning in a request.")
    return root


def _nodes_under(root: Node) -> Iterator[Node]:
    """In the file's order. An alias counts each time that it is used."""
    pending, n_nodes = [root], 1
    while pending:
        yield (node := pending.pop())
        parts = node.value if isinstance(node, SequenceNode) else []
        if isinstance(node, MappingNode):
            parts = [part for pair in node.value for part in pair]
        pending += reversed(parts)
        if (n_nodes := n_nodes + len(parts)) > MOST_VALUES:
            name = root.start_mark.name
            raise RequestError(f"{name} expands, with its aliases, to over {MOST_VALUES:,} values.")


def texts_under(node: Node) -> list[str]:
    """Every key and value below `node` in the file's order."""
    scalars = (each for each in _nodes_under(node) if isinstance(each, ScalarNode))
    return [unicodedata.normalize("NFC", each.value) for each in scalars]


def place(node: Node) -> str:
    mark = node.start_mark
    return f"{mark.name}, line {mark.line + 1}, column {mark.column + 1}"


def error_at(node: Node, message: str) -> RequestError:
    return RequestError(f"{place(node)}: {message}")


class Entries(dict[str, Node]):
    """A YAML mapping, which remembers where its keys stand."""

    def __init__(self, node: Node, what: str) -> None:
        if not isinstance(node, MappingNode):
            raise error_at(node, f"{what} must be a mapping of `key: value` pairs.")
        self.node, self.what = node, what
        self.key_nodes: dict[str, Node] = {}
        for key, value in node.value:
            if not isinstance(key, ScalarNode):
                raise error_at(key, "A key must be a plain name.")
            if key.value in self:
                raise error_at(key, f"{key.value!r} is given twice in {what}.")
            self[key.value], self.key_nodes[key.value] = value, key

    def allow(self, known: Sequence[str]) -> None:
        for key in (key for key in self if key not in known):
            advice = for_argument(key, known)
            if isinstance(self[key], ScalarNode) and not self[key].value:
                advice += " Between { and }, put quotes around a value that has a comma."
            raise error_at(self.key_nodes[key], f"{self.what} takes no {key!r}. {advice}")

    def rename(self, old: str, new: str) -> None:
        if new in self:
            raise error_at(self.key_nodes[old], f"{self.what} takes `{old}` or `{new}`, not both.")
        self[new], self.key_nodes[new] = self.pop(old), self.key_nodes.pop(old)

    def require(self, key: str) -> Node:
        if key not in self:
            raise error_at(self.node, f"{self.what} needs `{key}`.")
        return self[key]


def read_as(node: Node, hint: Any, name: str, special: Special | None = None) -> Any:
    """The value of `node` as the annotation `hint` wants it."""
    for value in _readings(node, hint, name, special):
        return value
    found = repr(node.value) if isinstance(node, ScalarNode) else f"this {node.id}"  # type: ignore[attr-defined]
    raise error_at(node, f"`{name}` must be {describe(hint)}, not {found}.")


def _readings(node: Node, hint: Any, name: str, special: Special | None) -> Iterator[Any]:
    options = options_of(hint)
    for option in options:
        if special and (value := special(node, option)) is not NotImplemented:
            yield value
    if isinstance(node, ScalarNode):
        yield from (value for value in _meanings(node) if fits(value, hint))
    for option in options:
        origin, parts = typing.get_origin(option), typing.get_args(option)
        if origin is Mapping and isinstance(node, MappingNode):
            entries = Entries(node, f"`{name}`")
            keys = (read_as(key, parts[0], name) for key in entries.key_nodes.values())
            values = (read_as(value, parts[1], key, special) for key, value in entries.items())
            yield dict(zip(keys, values, strict=True))
        elif origin is Sequence and not isinstance(node, MappingNode):
            items = node.value if isinstance(node, SequenceNode) else [node]
            yield [read_as(item, parts[0], name, special) for item in items]


def _meanings(node: ScalarNode) -> Iterator[Any]:
    """What a scalar can mean, the most likely first."""
    text = unicodedata.normalize("NFC", node.value)
    if not node.style:
        if text in ("", "~", "null"):
            yield None
        with suppress(ValueError, RecursionError):
            if isinstance(value := json.loads(text), int | float):
                yield value
    yield text
    if text.casefold() in _WORDS:
        yield _WORDS[text.casefold()]
    for number in (int, float):
        with suppress(ValueError):
            yield number(text)
