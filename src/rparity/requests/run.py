"""Checks a whole request, then runs its steps in order."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from yaml import Node

from rparity.base.checks import checked
from rparity.base.output import Folder, csv_text, protect
from rparity.base.paths import user_path
from rparity.base.progress import working
from rparity.errors import RequestError, RparityError, holding, muted, prefixed, warn
from rparity.many import ManyFits
from rparity.parallel.executors import DEFAULT_JOBS, Jobs
from rparity.reporting.drafts import Drafts
from rparity.reporting.exhibits import Exhibit
from rparity.reporting.runs import run_files
from rparity.requests import catalog
from rparity.requests.document import Entries, error_at, place, read_as, read_document
from rparity.requests.steps import Pending, Scope, read_step
from rparity.results import Result

FORMAT_VERSION = 1
_STEP_NAME = re.compile(r"\w[\w -]{0,59}")


@dataclass(frozen=True)
class Run:
    """What a request computed, by the names of its steps.

    `results` has each step's result: a fit or another result, a table, R's text, or a pair of
    frames. A table for a paper, sentences or a plot is the `value` of its step's result.

    `tables` has one table for each step that gives one (a fit gives its coefficients), and
    `<step>.<part>` for each frame of a pair. `warnings` has each step's warnings and notes.
    """

    request: Path
    results: dict[str, Any]
    tables: dict[str, pd.DataFrame]
    warnings: dict[str, tuple[str, ...]]
    files_read: tuple[Path, ...]
    _page: dict[str, Any]
    _inputs: tuple[Path, ...]

    @checked
    def write(self, folder: str | Path, *, force: bool = False) -> list[str]:
        """Write the tables, `tables.xlsx`, `analysis.R` and `report.html` into a folder.

        An earlier run's files there are replaced or removed, unless they have been edited.

        Args:
            folder: The folder to write into. It is created if it does not exist.
            force: Whether to replace files of the same names that no run wrote. The request and
                its data are never replaced.

        Returns:
            The names of the files that were written.
        """
        files: dict[str, str | bytes] = {
            f"{name}.csv": csv_text(frame) for name, frame in self.tables.items()
        }
        files |= {f"{n}.txt": text for n, text in self.results.items() if isinstance(text, str)}
        for name, result in self.results.items():
            own = result.files if isinstance(result, Exhibit) else {}
            files |= {f"{name}.{ending}": content for ending, content in own.items()}
        files |= run_files(
            results=self.results, tables=self.tables, warnings=self.warnings, **self._page
        )
        Folder(folder, "run", self._inputs, force).write(files)
        return list(files)


@checked
def run_request(path: str | Path, *, jobs: Jobs = None) -> Run:
    """Run the steps of an analysis that is described in a YAML request.

    The whole request is checked first, so any mistake that can be seen without the data is found
    before R starts.

    Args:
        path: The request's YAML file.
        jobs: The number of R processes, or an executor or a Dask client, for every step that takes
            `jobs` and does not set its own. The results do not depend on it.

    Returns:
        A `Run`. Its `results`, `tables` and `warnings` are dicts by step, and its `write(folder)`
        writes the tables, the R script and the report.

    In R:
        Each step has its own call. `write` puts them all in `analysis.R`.

    Examples:
        >>> from pathlib import Path
        >>> from rparity.requests import run_request
        >>> _ = Path("cars.yaml").write_text('''
        ... version: 1
        ... data: {dataset: "datasets::mtcars"}
        ... steps:
        ...   model: {call: lm, formula: mpg ~ wt}
        ... ''')
        >>> run_request("cars.yaml").tables["model"][["term", "estimate"]].round(3)
                  term  estimate
        0  (Intercept)    37.285
        1           wt    -5.344
    """
    with holding(DEFAULT_JOBS, jobs):
        return _run(user_path(path), None)


def run_into(path: Path, folder: Path, *, jobs: Jobs, force: bool) -> list[str]:
    """`run_request` and `write` in one, which is quicker."""
    easel = ThreadPoolExecutor(1)
    try:
        with working("run"):
            with holding(DEFAULT_JOBS, jobs):
                finished = _run(path, Drafts(easel))
            return finished.write(folder, force=force)
    finally:
        easel.shutdown(cancel_futures=True)


def check_folder(path: Path, folder: Path, *, force: bool) -> None:
    """Refuse now what `Run.write` would refuse after all the work, as far as it can be foreseen."""
    scope = _checked(path)[1]
    names = ["analysis.R", "report.html", "tables.xlsx", "data/data_1.csv"]
    for name, result in scope.values.items():
        names += _files_of(name, result)
    Folder(folder, "run", (path, *scope.files_read), force).check(names)


def _files_of(name: str, result: Pending) -> list[str]:
    kind = result.kind
    if kind is Exhibit:
        return [f"{name}.{ending}" for ending in result.formats]
    if kind and issubclass(kind, str):
        return [f"{name}.txt"]
    if kind and issubclass(kind, tuple):
        return [f"{name}.{part}.csv" for part in catalog.parts(kind)]
    return [f"{name}.csv", *([f"{name}.failures.csv"] if kind is ManyFits else [])]


def _checked(path: Path) -> tuple[Entries, Scope]:
    """The request, and what is known of its steps before any is run."""
    request = Entries(read_document(path), "A request")
    version = read_as(request.require("version"), int, "version")
    if version != FORMAT_VERSION:
        message = f"This rparity reads requests of version {FORMAT_VERSION}, not {version}."
        raise error_at(request["version"], message)
    request.allow(["version", "data", "steps", "report"])
    _page_options(request)
    steps = Entries(request.require("steps"), "`steps`")
    _check_names(steps)

    scope = _scope(request, path, checking=True)
    for name, node in steps.items():
        call = read_step(name, node, scope)
        scope.values[name] = call.result if call else Pending(None)
        if name.casefold() == "report" and "html" in scope.values[name].formats:
            raise error_at(steps.key_nodes[name], "report.html is the run's page. Rename the step.")
    return request, scope


def _run(path: Path, drafts: Drafts | None) -> Run:
    request = _checked(path)[0]
    protect(path)
    steps = Entries(request["steps"], "`steps`")
    scope = _scope(request, path, checking=False)
    tables: dict[str, pd.DataFrame] = {}
    noted: dict[str, tuple[str, ...]] = {}
    for name, node in steps.items():
        with _blaming(steps.key_nodes[name], f"step {name!r}"), muted():
            # They are raised below, with the step's name.
            call = read_step(name, node, scope)
            assert call is not None
            scope.values[name] = result = call.run()
            made = _tables_of(name, result)
        tables |= made
        own = result.warnings if isinstance(result, Result | Exhibit) else ()
        of_tables = (note for frame in made.values() for note in frame.attrs.get("warnings", ()))
        noted[name] = tuple(dict.fromkeys((*own, *of_tables)))
        warn(prefixed(f"{name}: ", note) for note in noted[name])
        if drafts:
            drafts.begin(name, result, _in_words(node))
    page = {"title": path.stem} | _page_options(request)
    page["calls"] = {name: _in_words(node) for name, node in steps.items()}
    page["files_read"] = list(scope.files_read.values())
    page["ready"] = drafts.finished() if drafts else {}
    read = (path, *scope.files_read)
    # The working directory may change before the run is written.
    inputs = tuple(file.absolute() for file in read)
    return Run(path, scope.values, tables, noted, read, page, inputs)


def _page_options(request: Entries) -> dict[str, Any]:
    if "report" not in request:
        return {}
    hints = {"title": str, "include_data": bool}
    given = Entries(request["report"], "`report`")
    given.allow(list(hints))
    return {key: read_as(node, hints[key], key) for key, node in given.items()}


def _in_words(step: Node) -> str:
    """As in "anova of model, type: 3", for the heading of a table in the report."""
    entries = Entries(step, "A step")
    text = read_as(entries.pop("call"), str, "call")
    if "of" in entries:
        text += f" of {' and '.join(read_as(entries.pop('of'), Sequence[str], 'of'))}"
    plain = (f"{key}: {node.value}" for key, node in entries.items() if isinstance(node.value, str))
    return ", ".join([text, *plain])


def _check_names(steps: Entries) -> None:
    if not steps:
        raise error_at(steps.node, "`steps` is empty.")
    seen: set[str] = set()
    for name, key in steps.key_nodes.items():
        if not _STEP_NAME.fullmatch(name):
            rule = "up to 60 letters, digits, spaces, `_` and `-`"
            raise error_at(key, f"A step's name is also a file's, so it may have {rule}.")
        if name.casefold() in seen:
            raise error_at(key, f"{name!r} differs from an earlier step's name by case alone.")
        seen.add(name.casefold())


def _scope(request: Entries, path: Path, *, checking: bool) -> Scope:
    scope = Scope(request, path.parent, checking)
    if "data" in request:
        Entries(request["data"], "`data`, as in {path: file.csv},")
        with _blaming(request["data"], "data"):
            scope.data = scope.frame(request["data"])
    return scope


@contextmanager
def _blaming(node: Node, what: str) -> Iterator[None]:
    try:
        yield
    except RequestError:
        raise
    except RparityError as error:
        raise type(error)(f"{place(node)}, {what}: {error}") from None


def _tables_of(name: str, result: Any) -> dict[str, pd.DataFrame]:
    if isinstance(result, ManyFits):
        return {name: result._main_table(), f"{name}.failures": result.failures()}
    if isinstance(result, Result):
        return {name: result._main_table()}
    if isinstance(result, tuple):
        return {f"{name}.{part}": frame for part, frame in result._asdict().items()}  # type: ignore[attr-defined]
    return {name: result} if isinstance(result, pd.DataFrame) else {}
