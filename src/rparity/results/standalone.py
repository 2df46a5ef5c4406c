"""Scripts as stand-alone R text: the definitions, the data, and the steps that a worker runs."""

import hashlib
import re
import textwrap
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from rparity.base.output import Folder
from rparity.data import Snapshot
from rparity.errors import RparityError
from rparity.results import data_text
from rparity.results.doubts import Warned, with_warnings
from rparity.runtime import pins
from rparity.runtime.jobs import run
from rparity.script import Code, Script, definitions, rcode
from rparity.script.sending import without_unused_labels

_ASSIGNED = re.compile(r"^([A-Za-z][\w.]*)\S* <- ", re.MULTILINE)
_MOST_INLINE_VALUES = 200_000
_ROUNDING = "This agrees with rparity's table to 8 significant digits."
_NO_DATA = 'stop("The data are not recorded. Record with data=True, or --data, to have them here.")'


class Computation(NamedTuple):
    """An R expression, the script after which it is evaluated, and facts about its table.

    `plain` are queries that may give the same by the packages' own calls, where `fit` is the
    package's object. `others` name the queries that give the table under another program's choice
    of an option.
    """

    script: Script
    query: str
    is_coefficients: bool = False
    exponentiated: bool = False
    repairs: tuple[str, ...] = ()
    plain: tuple[str, ...] = ()
    others: tuple[tuple[str, str], ...] = ()

    def value(self) -> Any:
        return run(self.script, self.query).value

    def all_repairs(self) -> list[str]:
        return [
            *(note for s in self.script.lineage().values() for note in s.repairs),
            *self.repairs,
        ]


def readable(computations: Mapping[str, Computation]) -> Mapping[str, Computation]:
    """By the packages' own calls alone, if nothing was repaired and they give the same table."""
    if not all(map(_may_be_plain, computations.values())):
        return computations
    return {name: _by_plain_call(each) for name, each in computations.items()}


def _may_be_plain(computation: Computation) -> bool:
    fittings = (step.fitting for step in computation.script.lineage().values() if step.fitting)
    has_calls = all(fitting.plain for fitting in fittings)
    return bool(computation.plain) and has_calls and not computation.all_repairs()


def _by_plain_call(computation: Computation) -> Computation:
    own, notes = run(computation.script, computation.query, since=_fitted(computation.script))
    for query in computation.plain:
        script = _plain_script(computation.script, has_record="model$" in query)
        with suppress(RparityError):  # As where the package takes no `contrasts`.
            query = _with_columns_of(own, query, run(script, query).value)
            found = run(script, query).value
            if found.equals(own):
                return Computation(with_warnings(script, notes, ()), query)
            if not computation.is_coefficients and _differs_by_rounding(found, own):
                return Computation(with_warnings(script, notes, ()), f"{query}  # {_ROUNDING}")
    return computation


def _with_columns_of(own: pd.DataFrame, query: str, found: pd.DataFrame) -> str:
    """With the labels that are the same in every row, such as a test's name, and in that order."""
    lacking = own.drop(columns=found.columns, errors="ignore").select_dtypes(exclude="number")
    labels = {name: cells.iloc[0] for name, cells in lacking.items() if cells.nunique() == 1}
    if labels:
        query = rcode.call("new_table", Code(query), **labels)  # type: ignore[arg-type]
    is_in_order = [*found, *labels] == [*own]
    return query if is_in_order else f"{query}[{rcode.literal(own.columns)}]"


def _differs_by_rounding(found: pd.DataFrame, own: pd.DataFrame) -> bool:
    if found.shape != own.shape:
        return False
    numbers = own.select_dtypes("number").columns
    theirs, ours = (each[numbers].to_numpy(float, na_value=np.nan) for each in (found, own))
    has_labels = found.drop(columns=numbers).equals(own.drop(columns=numbers))
    return has_labels and np.allclose(theirs, ours, rtol=1e-8, atol=0, equal_nan=True)


def _fitted(script: Script) -> Script:
    """The last step that fits a model or repeats its warnings."""
    steps = script.steps_after(None)
    return [steps[0], *(step for step in steps if isinstance(step, Warned))][-1]


def _plain_script(script: Script, has_record: bool) -> Script:
    """Each fit by its package's call. Of the other steps, only what they bind is left."""
    parent = script.parent and _plain_script(script.parent, has_record)
    if isinstance(script, Warned) and parent:
        return with_warnings(parent, script.notes, ())
    lines = script.fitting.plain if script.fitting else ()
    return Script(
        *(line for line in lines if has_record or not line.startswith("model <- ")),
        inputs=script.inputs,
        borrowed={n: (_plain_script(s, False), at) for n, (s, at) in script.borrowed.items()},
        parent=parent,
        call=script.call,
    )


def script_text(computations: Mapping[str, Computation], *, with_data: bool = True) -> str:
    """One file that computes and prints each result. Even the data's labels can be left out."""
    writer = _Writer(computations)
    return writer.text(writer.data_lines(None) if with_data else [f"{_NO_DATA}\n"])


def script_alone(
    computations: Mapping[str, Computation], most_values: int = _MOST_INLINE_VALUES
) -> tuple[str, bool]:
    """The same, and whether the data were few enough to go in it. Else it reads `data_files`."""
    writer = _Writer(computations)
    inline = writer.n_values() <= most_values
    return writer.text(writer.data_lines(None if inline else {})), inline


def data_files(computations: Mapping[str, Computation]) -> dict[str, str]:
    files: dict[str, str] = {}
    _Writer(computations).data_lines(files)
    return files


def folder_files(computations: Mapping[str, Computation]) -> dict[str, str]:
    """`analysis.R`, the definitions that it sources, and its data, by relative path."""
    writer, files = _Writer(computations), dict[str, str]()
    files["analysis.R"] = writer.text(writer.data_lines(files), files)
    return files


def export(computations: Mapping[str, Computation], folder: Path, *, force: bool) -> Path:
    Folder(folder, "export", force=force).write(folder_files(readable(computations)))
    return folder / "analysis.R"


def _opening(computations: Collection[Computation]) -> list[str]:
    """Users' text may be in it, so no line break of theirs is left."""
    steps = (step for each in computations for step in each.script.lineage().values())
    calls = dict.fromkeys(f"The plain call: {step.call}" for step in steps if step.call)
    repairs = dict.fromkeys(note for each in computations for note in each.all_repairs())
    first = (
        f"Written by rparity for R {pins.R_VERSION}; it needs R 4.4 or later. "  # For `%||%`.
        "Run it with Rscript, or source() it."
    )
    wrap = textwrap.TextWrapper(100, "# ", "#   ", break_on_hyphens=False).fill
    return [wrap(first), "#", *map(wrap, [*calls, *(repairs or ["Nothing was repaired."])]), ""]


def _md5(text: str) -> str:
    """The one hash that every R has. It guards against a mix-up, not against a forger."""
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()


class _Writer:
    """Lays steps out in one sequence, running one again only if a later one undid it."""

    def __init__(self, computations: Mapping[str, Computation]) -> None:
        self.opening = _opening(computations.values())
        self.steps: list[str] = []
        self.data: dict[str, tuple[str, Snapshot]] = {}
        self._last_set_by: dict[str, str] = {}
        self._sent_whole: set[str] = set()
        self._reads_files = False
        users_last = sorted(computations.items(), key=lambda item: item[1].script.is_users_code)
        for name, computation in users_last:
            self.reach(computation.script)
            self.steps.append(f"results[[{rcode.literal(name)}]] <- {computation.query}\n")

    def text(self, data: list[str], files: dict[str, str] | None = None) -> str:
        """Given `files`, the definitions become one of them."""
        readers = ["check_exported read_exported read_exported_labels"] * self._reads_files
        needed = definitions.needed_by(["fix_session", *self.steps, *readers])
        has_fit = "fit" in self._last_set_by and any("new_fit <- " in text for text in needed)
        if files is not None:
            finder = definitions.all_definitions()["exported_file"]
            files["definitions.R"] = "\n\n".join(text for text in needed if text != finder) + "\n"
            check = rcode.call("check_exported", "definitions.R", _md5(files["definitions.R"]))
            needed = [
                finder,
                f'definitions <- exported_file("definitions.R")\nsource(definitions)\n{check}',
            ]
        return "\n".join([
            *self.opening,
            "# ---- Definitions ----\n",
            *(f"{text}\n" for text in needed),
            "restore_session <- fix_session()\n",
            "# ---- Data ----\n",
            *data,
            "# ---- Analysis ----\n",
            "results <- list()\n",
            *self.steps,
            *['if (inherits(fit, "rparity_fit")) fit <- fit$native'] * has_fit,
            "print(results, digits = 17)",
            "restore_session()\n",
        ])  # fmt: skip

    def data_lines(self, files: dict[str, str] | None) -> list[str]:
        """With the data in them, or reading the `files` that they add."""
        if files is None:
            return [line for each in self._data_to_send() for line in data_text.inline(*each)]
        self._reads_files = True
        lines = [
            line for each in self._data_to_send() for line in data_text.from_files(*each, files)
        ]
        return [*(rcode.call("check_exported", path, _md5(t)) for path, t in files.items()), *lines]

    def n_values(self) -> int:
        return sum(snapshot.n_rows * len(snapshot.columns) for _, snapshot in self.data.values())

    def _data_to_send(self) -> list[tuple[str, Snapshot]]:
        columns = (column for _, snapshot in self.data.values() for column in snapshot.columns)
        bare = without_unused_labels(columns, "\n".join(self.steps))
        return [
            (name, snapshot)
            if digest in self._sent_whole
            else (name, replace(snapshot, columns=tuple(bare[c] for c in snapshot.columns)))
            for digest, (name, snapshot) in self.data.items()
        ]

    def reach(self, script: Script) -> None:
        script = script.stands_for or script
        if _state(script).items() <= self._last_set_by.items():
            return
        for name, (other, source) in script.borrowed.items():
            self.reach(other)
            self.steps.append(f"{name} <- {source}")
            self._last_set_by[name] = script.key
        if script.parent:
            self.reach(script.parent)
        for name, snapshot in script.inputs.items():
            entry = self.data.setdefault(snapshot.digest, (f"data_{len(self.data) + 1}", snapshot))
            self.steps.append(f"{name} <- {entry[0]}")
            if script.is_users_code:
                self._sent_whole.add(snapshot.digest)
        if script.code:
            self.steps.append(script.code)
        self._last_set_by |= dict.fromkeys(_names_set(script), script.key)


def _names_set(script: Script) -> list[str]:
    return [script.key, *script.inputs, *script.borrowed, *_ASSIGNED.findall(script.code)]


def _state(script: Script) -> dict[str, str]:
    """For each name in the environment after a script, the step that set it last."""
    script = script.stands_for or script
    earlier = _state(script.parent) if script.parent else {}
    return earlier | dict.fromkeys(_names_set(script), script.key)
