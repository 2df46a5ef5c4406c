"""Writes docs/reference.md and docs/reference/ from the public signatures and docstrings.

Run `python tools/make_reference.py`. The examples are those of docs/from-r.md, which tests run,
and the columns are those of the contract suite's tables.
"""

import dataclasses
import functools
import inspect
import re
import shutil
import sys
import typing
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd

import rparity as rp
from rparity.base.checks import describe, options_of
from rparity.base.glossary import glossary
from rparity.data.source import Frame
from rparity.errors import muted
from rparity.requests import catalog, run_request
from rparity.requests.run import Run

DOCS = Path(__file__).parents[1] / "docs"
TOPICS = {
    "results": "What every result and fit has, and the time limit",
    "files": "Reading data",
    "terms": "Tests of terms, and choosing among models",
    "diagnostics": "Diagnostics",
    "effects": "Marginal means, moderation and correlation",
    "survival": "Survival curves and their tests",
    "missing": "Multiple imputation",
    "mediation": "Mediation",
    "classifiers": "Classifiers",
    "many": "Many fits, and pooled ones",
    "plots": "Plots",
    "reporting": "Reports and tables for papers",
    "parity": "Comparing with other programs",
    "requests": "Requests, and saved fits",
}
ROOMS = {"fitting": "results", "datasets": "files", "testing": "parity", "runtime": "results"}

INTRODUCTION = """\
# Reference

`python tools/make_reference.py` writes these pages from the signatures and docstrings.
The examples use the data and fits that [From R](from-r.md) defines. Each table's columns are listed
with it, and explained in [the glossary](reference/columns.md). Some depend on the model or on an
argument: `cluster=` adds `n_clusters`, for one.
"""

REQUESTS = """\
## The file

`rparity run REQUEST.yaml --out FOLDER` runs a request. Paths in it are relative to its file.

```yaml
version: 1
data:
  dataset: MASS::birthwt
  levels: {race: {1: white, 2: black, 3: other}}
steps:
  split: {call: train_test_split, fraction: 0.8}
  model: {call: glm, formula: low ~ lwt + race, family: binomial, data: split.train}
  odds: {call: coefficients, of: model, exponentiate: true}
  curve: {call: roc, of: model, data: split.test}
```

| key | meaning |
| --- | --- |
| `version` | The version of the format: 1. |
| `data` | The data of every step that names none of its own. |
| `steps` | The steps by name, in the order in which they run. A name is also a file's. |
| `report` | The page's `title`, by default the file's name, and `include_data` as in [`report`](reporting.md#report). |

## Keys of a step

| key | meaning |
| --- | --- |
| `call` | A function from the list below, or a method of the step in `of` that gives a table, a result or text. |
| `of` | An earlier step, or a list of them: the call's first arguments. `step.part` names a part of a result, such as `split.train` or `elimination.fit`. |
| any other | The argument of that name. A table is a step's name, or a mapping with the keys of `data`. |
"""  # noqa: E501

DATA_SOURCES = """\
| `dataset` | text | | In place of `path`, a name that `datasets.load` knows. |
| `columns` | a mapping | | In place of `path`, and with no other key: each column's values. |
"""


def examples() -> list[str]:
    """The Python column of the table from R calls to ours."""
    rows = re.findall(r"^\| .* \| `([^`]*)` \|$", (DOCS / "from-r.md").read_text("utf-8"), re.M)
    return [row.replace(r"\|", "|") for row in rows]


def functions() -> dict[str, Callable[..., Any]]:
    public = {name: getattr(rp, name) for name in rp.__all__}
    found = {name: value for name, value in public.items() if inspect.isfunction(value)}
    found |= {"datasets.load": rp.datasets.load, "requests.run_request": run_request}
    return dict(sorted(found.items()))


def classes() -> list[type]:
    public = (getattr(rp, name) for name in rp.__all__)
    found = {Run, *filter(inspect.isclass, public)}
    # The bases come first, so that what all results share is described with them.
    bases = [rp.Result, rp.Fit, rp.FitWithRows]
    return bases + sorted(found - {*bases}, key=lambda kind: kind.__name__)


def page_of(item: Any) -> str:
    """A model has a page of its own, and all else that of its room."""
    *rooms, module = item.__module__.split(".")[1:]
    room = rooms[-1] if rooms and rooms[-1] in TOPICS else [*rooms, module][0]
    return module if room == "models" else ROOMS.get(room, room)


def link(item: Any, heading: str, text: str | None = None) -> str:
    return f"[`{text or heading}`]({page_of(item)}.md#{anchor(heading)})"


def function_links(names: Any) -> str:
    return ", ".join(link(functions()[name], name) for name in names)


@functools.cache
def columns() -> dict[object, dict[str, dict[str, None]]]:
    """By function or class, and then by method, the columns that its tables have had."""
    sys.path.append(str(DOCS.parent / "tests"))
    from contract import cases, tables

    found: Any = defaultdict(lambda: defaultdict(dict))
    with muted():
        made = [(None, model.fit()) for model in cases.models()]
        for name, result in [*made, *((name, case()) for name, case in cases.analyses())]:
            for item in result if isinstance(result, list) else [result]:
                owner = name if isinstance(item, pd.DataFrame) else type(item)
                for method, table in tables.tables_of(item).items():
                    found[owner][method] |= dict.fromkeys(c for c in table if c in glossary())
    return dict(found)


def listed(names: Any) -> str:
    return ", ".join(f"`{name}`" for name in names)


def class_link(kind: type) -> str:
    return link(kind, f"class {kind.__name__}", kind.__name__)


def anchor(heading: str) -> str:
    return heading.lower().replace(".", "").replace(" ", "-")


def cell(text: str) -> str:
    return " ".join(text.split()).replace("|", r"\|")


def split_docstring(item: object) -> tuple[str, dict[str, str]]:
    """What it says of the whole, and of each argument."""
    text, _, args = (inspect.getdoc(item) or "").partition("\nArgs:\n")
    args, _, after = args.partition("\n\n")
    parts = re.split(r"^    \*?(\w+): ", args, flags=re.M)[1:]
    return f"{text.strip()}\n\n{after}".strip(), dict(zip(parts[::2], parts[1::2], strict=True))


def in_words(name: str, hint: Any) -> str:
    if name == "ax":
        return "matplotlib Axes"
    options = [option for option in options_of(hint) if option is not type(None)]
    words = ("a table" if option == Frame else describe(option) for option in options)
    text = " or ".join(dict.fromkeys(words))
    for kind, short in ((rp.Result, "any result"), (rp.Fit, "any fit")):
        text = text.replace(describe(kind), short)
    return text.replace("of type ", "").replace(" (each value Any)", "")


def argument_table(function: Callable[..., Any], meanings: dict[str, str]) -> str:
    hints = typing.get_type_hints(function, include_extras=True)
    rows = []
    for name, parameter in inspect.signature(function).parameters.items():
        if name != "self":
            default = "" if parameter.default is parameter.empty else f"`{parameter.default!r}`"
            takes = in_words(name, hints[name]) if name in hints else ""
            cells = map(cell, [f"`{name}`", takes, default, meanings.get(name, "")])
            rows.append(f"| {' | '.join(cells)} |\n")
    head = "| argument | takes | default | meaning |\n| --- | --- | --- | --- |\n"
    return "".join([head, *rows]) if rows else ""


def entry(heading: str, function: Callable[..., Any], level: int) -> Iterator[str]:
    text, meanings = split_docstring(function)
    signature = inspect.signature(function)
    bare = [
        parameter.replace(annotation=parameter.empty, default=parameter.empty)
        for name, parameter in signature.parameters.items()
        if name != "self"
    ]
    call = signature.replace(parameters=bare, return_annotation=signature.empty)
    returned = options_of(typing.get_type_hints(function).get("return"))
    kinds = " or ".join(class_link(kind) for kind in classes() if kind in returned)
    yield f"{'#' * level} {heading}"
    yield f"`{heading.rpartition('.')[2]}{call}`" + (f" returns {kinds}." if kinds else "")
    yield text
    yield argument_table(function, meanings)


def class_entry(kind: type, described: dict[object, tuple[type, str]]) -> Iterator[str]:
    """A method that several classes share is described once, with the first."""
    yield f"## class {kind.__name__}"
    yield split_docstring(kind)[0]
    fields = [f.name for f in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    attributes = [f"- `{n}`" for n in (*fields, *getattr(kind, "_fields", ())) if n[0] != "_"]
    shared, own, tables = [], {}, []
    for name, member in inspect.getmembers(kind):
        if name.startswith("_"):
            continue
        if isinstance(member, property):
            attributes.append(f"- `{name}`: {cell(inspect.getdoc(member) or '')}")
        elif inspect.isfunction(member):
            is_new = member not in described
            place = described.setdefault(member, (kind, f"{kind.__name__}.{name}"))
            own |= {place[1]: member} if is_new else {}
            if names := columns().get(kind, {}).get(name):
                tables.append(f"| {link(*place, name)} | {listed(names)} |\n")
            elif not is_new:
                shared.append(link(*place, name))
    yield "\n".join(attributes)
    yield "".join(["| table | columns |\n| --- | --- |\n", *tables]) if tables else ""
    yield f"It also has {', '.join(shared)}." if shared else ""
    for heading, method in own.items():
        yield from entry(heading, method, 3)


def index(by_page: dict[str, list[str]], errors: list[type]) -> Iterator[str]:
    def row(page: str, title: str) -> str:
        links = function_links(name for name, f in functions().items() if page_of(f) == page)
        return f"| [{title}]({page}.md) | {links} |\n".replace("](", "](reference/")

    yield INTRODUCTION
    for heading, pages in ("model", sorted(by_page.keys() - TOPICS.keys())), ("topic", TOPICS):
        rows = (row(page, by_page[page][0].removeprefix("# ")) for page in pages)
        yield "".join([f"| {heading} | functions |\n| --- | --- |\n", *rows])
    yield "## Errors"
    yield "| class | is a kind of | meaning |\n| --- | --- | --- |\n" + "".join(
        f"| `{kind.__name__}` | `{kind.__bases__[0].__name__}` | {cell(kind.__doc__ or '')} |\n"
        for kind in errors
    )


def request_format() -> Iterator[str]:
    yield REQUESTS
    yield f"The functions that a step can call: {function_links(catalog.functions())}."
    yield "## Keys of the data"
    keys = argument_table(rp.read_data, split_docstring(rp.read_data)[1])
    yield keys.replace("| argument |", "| key |") + DATA_SOURCES


def pages() -> dict[Path, str]:
    by_page: dict[str, list[str]] = {}

    def add(item: Any, parts: Any) -> None:
        page = page_of(item)
        title = TOPICS.get(page) or inspect.getdoc(inspect.getmodule(item)) or ""
        by_page.setdefault(page, [f"# {title.rstrip('.')}"]).extend(parts)

    add(run_request, request_format())
    for name, function in functions().items():
        add(function, entry(name, function, 2))
        if name in catalog.functions(returning=(pd.DataFrame,)):
            add(function, [f"Columns: {listed(columns()[name]['table'])}."])
        add(function, [f"Example: `{line}`" for line in examples() if f"rp.{name}(" in line][:1])
    errors = [kind for kind in classes() if issubclass(kind, BaseException)]
    described: dict[object, tuple[type, str]] = {}
    for kind in (kind for kind in classes() if kind not in errors):
        add(kind, class_entry(kind, described))
    rows = (
        f"| `{name}` | {cell(meaning)} |\n" for name, (meaning, *_) in sorted(glossary().items())
    )
    found = {DOCS / "reference" / f"{page}.md": parts for page, parts in by_page.items()}
    found[DOCS / "reference.md"] = list(index(by_page, errors))
    found[DOCS / "reference/columns.md"] = [
        "# The columns of tables",
        "".join(["| column | meaning |\n| --- | --- |\n", *rows]),
    ]
    return {
        path: "\n\n".join(part.strip() for part in parts if part) + "\n"
        for path, parts in found.items()
    }


if __name__ == "__main__":
    written = pages()
    shutil.rmtree(DOCS / "reference", ignore_errors=True)
    (DOCS / "reference").mkdir()
    for path, text in written.items():
        path.write_text(text, "utf-8")
