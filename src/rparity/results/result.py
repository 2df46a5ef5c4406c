"""What every result can do: give tables, print itself, and show the R code behind it."""

import inspect
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self, TypeAlias, dataclass_transform

import pandas as pd

from rparity.base.checks import as_list, checked
from rparity.base.glossary import Column
from rparity.base.paths import user_path
from rparity.errors import InputError, Note, Repair, muted, warn
from rparity.results import printing, standalone
from rparity.results.description import Description, description_after, facts_of
from rparity.results.provenance import Provenance
from rparity.results.standalone import Computation
from rparity.results.statistics import statistic_of
from rparity.runtime.jobs import run
from rparity.script import Script, rcode, sending

# Beside the tables and not in their `attrs`, which pandas copies to derived tables and to files.
_origins: dict[int, Computation | Callable[[], Computation]] = {}
_CUES = {
    "Subset": ", where ",
    "Weights": "weighted by",
    "Strata": "stratified by",
    "Offset": "offset(",
    "Standard errors": "Standard errors:",
    "Fitted": "Fitted:",
}


def table(
    script: Script,
    query: str,
    *,
    since: Script | None,
    index: "pd.Index[Any] | None" = None,
    notes: tuple[str, ...] = (),
    level: float | None = None,
    method: str | None = None,
    exponentiate: bool = False,
    is_coefficients: bool = False,
    plain: str | Sequence[str] = (),
    is_square: bool = False,
    others: Mapping[str, str] = {},
    **own: Any,
) -> pd.DataFrame:
    """The data frame that `query` gives after `script`, with the warnings that are new `since`.

    `level`, `method` and its `own` facts are fields of `Description`. A square table's rows are
    named as its columns are. For the rest, see `Computation`.
    """
    plain = tuple(filter(None, as_list(plain)))
    method = method or facts_of(script).get("method")
    if exponentiate:
        method = method or "exponentiated"
        own["is_exponentiated"] = True
        query, *plain = (rcode.call("exponentiated", rcode.Code(q)) for q in (query, *plain))
        others = {n: rcode.call("exponentiated", rcode.Code(q)) for n, q in others.items()}
    frame, warnings = run(script, query, since=since)
    assert isinstance(frame, pd.DataFrame)
    if is_square:
        index = frame.columns.rename("term")
    if index is not None:
        frame.index = index
    if level is not None and any(name.endswith("conf_low") for name in frame.columns):
        own["level"] = level
    else:
        own["interval"] = ""
    if "n_clusters" in frame and len(frame):
        own["n_clusters"] = int(frame["n_clusters"].iloc[0])
    if (ratio := facts_of(script).get("ratio")) and {*frame.get("measure", ())} == {"ratio"}:
        own.setdefault("estimate", ratio)
    warnings = (*notes, *warnings)
    is_conditional = any(map(facts_of(script).get, ("held", "averaged_over", "subset")))
    if method is not None or is_conditional or any(isinstance(each, Note) for each in warnings):
        printing.show_method(frame)
    if "statistic" in frame and "p_value" in frame and "statistic" not in own:
        own |= statistic_of(frame, facts_of(script).get("df_residual"))
    described = description_after(script, method=method or "", **own).as_attrs()
    frame.attrs = {key: described[key] for key in ("level", "method", "doubts") if key in described}
    frame.attrs["description"] = described
    if warnings:
        frame.attrs["warnings"] = list(warnings)
        warn(warnings)
    repairs = tuple(note for note in warnings if isinstance(note, Repair))
    facts = (is_coefficients, exponentiate, repairs, tuple(plain), tuple(others.items()))
    return remember(frame, Computation(script, query, *facts))


def remember(
    frame: pd.DataFrame, computation: Computation | Callable[[], Computation]
) -> pd.DataFrame:
    """Let `r_code(frame)` find what computed it."""
    _origins[id(frame)] = computation
    weakref.finalize(frame, _origins.pop, id(frame), None)
    return frame


class Text(str):
    """R's printed output, which shows as it is at a prompt."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


@dataclass_transform(eq_default=False, frozen_default=True)
class _Record(ABC):  # noqa: B024  Its subclasses have the abstract methods.
    """Each subclass is a frozen dataclass, and each of its public methods is `checked`."""

    def __init_subclass__(cls) -> None:
        for name, member in list(vars(cls).items()):
            if inspect.isfunction(member) and not name.startswith("_"):
                setattr(cls, name, checked(member))
        if inspect.get_annotations(cls):
            dataclass(frozen=True, eq=False, repr=False)(cls)


class Result(_Record):
    """The result of an analysis in R. It is immutable, and computes its tables when asked.

    Attributes:
        warnings: The warnings that it raised, and any notes. A note begins with "Note:", changes no
            conclusion, and is printed with the result but never raised.
        provenance: The versions, seed and data behind it, as a `Provenance`.
    """

    _main_query: ClassVar[str]
    _columns: ClassVar[Mapping[str, str | Column]] = {}
    """Those of its tables that the glossary lacks, each with its meaning."""
    _script: Script
    warnings: tuple[str, ...]
    provenance: Provenance

    @abstractmethod
    def _heading(self) -> list[str]:
        """A title, then lines that say what the numbers mean."""

    def _full_heading(self, heading: list[str] | None = None) -> list[str]:
        """The heading, with any fact of the description that it does not state."""
        heading, described = heading or self._heading(), description_of(self)
        said, facts = " ".join(heading), described.setting()
        cues = _CUES | {"Outcome": facts.get("Outcome", "") * bool(described.labels)}
        return [
            *heading,
            *(f"{name}: {text}" for name, text in facts.items() if cues[name] not in said),
        ]

    def _main(self) -> Computation:
        """The table that stands for this result when it is printed or exported."""
        return Computation(self._script, self._main_query)

    def _table(
        self, query: str, index: "pd.Index[Any] | None" = None, **facts: Any
    ) -> pd.DataFrame:
        return table(self._script, query, since=self._script, index=index, **facts)

    def _main_table(self) -> pd.DataFrame:
        main = self._main()
        level = getattr(self, "_level", 0.95)
        facts: dict[str, Any] = {"is_coefficients": main.is_coefficients, "plain": main.plain}
        return table(main.script, main.query, since=self._script, level=level, **facts)

    def _cautions(self) -> tuple[str, ...]:
        return (*self.warnings, *description_of(self).warnings())

    def _shown(self) -> pd.DataFrame:
        shown: pd.DataFrame = self._main().value()
        return shown

    def _printed(self) -> list[printing.Captioned]:
        shown = self._shown()
        if "statistic" in shown:
            with muted():
                shown.attrs = self._main_table().attrs
        return [("", shown)]

    def r_code(self) -> str:
        """Write a stand-alone R script that reproduces this result.

        Returns:
            The text of the script, with the data in it.
        """
        return r_code(self)

    def export(self, folder: str | Path, *, force: bool = False) -> Path:
        """Write an R script that reproduces this result into a folder, with its data beside it.

        Args:
            folder: The folder to write into. It is created if it does not exist.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the script, `analysis.R`. It reads `definitions.R` and the folder `data`.
        """
        return export(self, folder, force=force)

    def report(self, path: str | Path, *, force: bool = False) -> Path:
        """Write this result up as one HTML page, as `rparity.report` does.

        Args:
            path: The file to write, whose name must end in .html.
            force: Whether to replace a file that rparity did not write, or that has been edited
                since.

        Returns:
            The path of the page.
        """
        from rparity.reporting.page import page_path, report

        path = page_path(path, force=force)
        return report(self).save(path, force=force)

    def __reduce__(self) -> tuple[Any, ...]:
        return sending.reduced(self, Result)

    def __copy__(self) -> Self:
        """It never changes, and a copy by way of `__reduce__` would leave columns behind."""
        return self

    def __deepcopy__(self, _memo: object) -> Self:
        return self

    def _in_print(self) -> tuple[list[str], list[printing.Captioned], list[str], Description]:
        """A table may warn of what the result itself did not, such as tests on few clusters."""
        tables = self._printed()
        of_tables = (text for _, table in tables for text in table.attrs.get("warnings", ()))
        cautions = list(dict.fromkeys((*self._cautions(), *of_tables)))
        return self._full_heading(), tables, cautions, description_of(self)

    def __repr__(self) -> str:
        return printing.as_text(*self._in_print())

    def _repr_html_(self) -> str:
        return printing.as_html(*self._in_print())


class Headed(Result):
    """A result that is given its heading."""

    _lines: tuple[str, ...]

    def _heading(self) -> list[str]:
        return list(self._lines)


Computed: TypeAlias = Result | pd.DataFrame


def description_of(item: Computed) -> Description:
    """That of a table from elsewhere is empty."""
    if isinstance(item, Result):
        return description_after(item._script)
    return Description.from_attrs(item.attrs)


def computation_of(item: Computed) -> Computation:
    if isinstance(item, Result):
        return item._main()
    if id(item) not in _origins:
        raise InputError(
            "This table has no R code: it is a copy, or rparity did not make it. Pass the very "
            "table that a function returned."
        )
    origin = _origins[id(item)]
    return origin if isinstance(origin, Computation) else origin()


def _computations(results: Computed | Mapping[str, Computed]) -> dict[str, Computation]:
    named = results if isinstance(results, Mapping) else {"result": results}
    with muted():  # Only its table knows of all a result's repairs.
        tables = {n: r._main_table() if isinstance(r, Result) else r for n, r in named.items()}
    return {name: computation_of(item) for name, item in tables.items()}


@checked
def r_code(results: Computed | Mapping[str, Computed]) -> str:
    """Write a stand-alone R script that reproduces one result or several.

    Plain `Rscript` gives the same numbers from it, and leaves the tables in the list `results`.

    Args:
        results: A result, a table exactly as rparity returned it (not a copy), or a dict of several
            by name.

    Returns:
        The text of the script, with the data in it.

    In R:
        No call corresponds to it. Run the script with `Rscript` or `source()`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> "fit <- lm(mpg ~ wt + hp, data = dat)" in rp.r_code(fit)
        True
    """
    return standalone.script_text(standalone.readable(_computations(results)))


@checked
def export(
    results: Computed | Mapping[str, Computed], folder: str | Path, *, force: bool = False
) -> Path:
    """Write an R script that reproduces one result or several, with its data beside it.

    The script is that of `r_code`, with its functions in `definitions.R` and its data in the folder
    `data`.

    Args:
        results: A result, a table exactly as rparity returned it (not a copy), or a dict of several
            by name.
        folder: The folder to write into. It is created if it does not exist.
        force: Whether to replace a file that rparity did not write, or that has been edited since.

    Returns:
        The path of the script, `analysis.R`.

    In R:
        No call corresponds to it. Run the script with `Rscript` or `source()`.

    Examples:
        >>> import rparity as rp
        >>> cars = rp.datasets.load("datasets::mtcars")
        >>> fit = rp.lm("mpg ~ wt + hp", cars)
        >>> rp.export({"model": fit, "terms": rp.anova(fit)}, "for_r").name
        'analysis.R'
    """
    return standalone.export(_computations(results), user_path(folder), force=force)
