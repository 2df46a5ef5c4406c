"""The top-level definitions in `r_scripts/`, and which of them some R text needs."""

import functools
import re
import textwrap
from collections.abc import Iterable

from rparity.base.resources import R_SCRIPTS

# A definition starts in the first column, after its own comment lines.
_START = re.compile(r"^(?:#.*\n)*([A-Za-z][\w.]*) <- ", re.MULTILINE)
_NAME = re.compile(r"[A-Za-z][\w.]*+(?! = )")  # But not an argument's, as in options(warn = 0).
_FIELD_USED = re.compile(r"(?<![\w$.])model\$(\w+)")
_RECORD = re.compile(r"\w+_model <- (?:list\(|like\(\s*(\w+),)(.*)\)", re.DOTALL)
_FIELD = re.compile(r"(\w+) = ([\w.]+(?:\([^()]*\))?)")  # A name, or one call on names.
_QUOTED_OR_COMMENT = re.compile(r"""((["'`])(?:\\.|(?!\2).)*\2)|#.*""")


@functools.cache
def all_definitions() -> dict[str, str]:
    found: dict[str, str] = {}
    for path in sorted(R_SCRIPTS.rglob("*.R")):
        if path.parent.name == "runtime":
            continue
        text = path.read_text(encoding="utf-8")
        starts = list(_START.finditer(text))
        for start, end in zip(starts, [*(m.start() for m in starts[1:]), len(text)], strict=True):
            if start[1] in found:
                raise ValueError(f"{start[1]} is defined twice in r_scripts, again in {path.name}")
            found[start[1]] = text[start.start() : end].strip()
    return found


@functools.cache
def record(name: str) -> dict[str, str]:
    """The fields of a model's record, each with the text of its value. Empty for any other name."""
    found = _RECORD.search(all_definitions()[name])
    if found is None:
        return {}
    fields = (record(found[1]) if found[1] else {}) | dict(_FIELD.findall(found[2]))
    return {field: value for field, value in fields.items() if value != "NULL"}


def needed_by(code: Iterable[str]) -> list[str]:
    """The text of each definition that `code` needs. A record keeps only the fields that are used.

    Functions come in file order, and then the lists of them, each after those that it names.
    """
    definitions = all_definitions()
    needed: dict[str, None] = {}
    fields: set[str] = set()

    def visit(text: str) -> None:
        text = _QUOTED_OR_COMMENT.sub(r"\1", text)
        fields.update(_FIELD_USED.findall(text))
        for name in sorted(set(_NAME.findall(text)) & definitions.keys()):
            if name not in needed:
                needed[name] = None
                visit("" if record(name) else definitions[name])
                needed[name] = needed.pop(name)

    def used(name: str) -> str:
        return ", ".join(f"{key} = {value}" for key, value in record(name).items() if key in fields)

    visit("\n".join(code))
    records, size = [name for name in needed if record(name)], -1
    while size < (size := len(fields)):
        visit(" ".join(value for r in records for key, value in record(r).items() if key in fields))
    functions = [n for n, text in definitions.items() if n in needed and f"{n} <- function" in text]
    lists = [name for name in needed if name not in functions and name not in records]
    return [*map(definitions.__getitem__, functions + lists)] + [
        textwrap.fill(f"{name} <- list({used(name)})", 100, subsequent_indent="  ")
        for name in records
    ]
