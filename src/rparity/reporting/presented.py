"""What is handed in to be presented: one result or table, a list of them, or several by name."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import pandas as pd

from rparity.errors import InputError, suggestion
from rparity.fitting import Fit
from rparity.reporting.paper.table import ModelTable
from rparity.results.result import Result, Text

Subject: TypeAlias = Result | pd.DataFrame | Text
Subjects: TypeAlias = Subject | Sequence[Subject] | Mapping[str, Subject | str]
Fits: TypeAlias = Fit | Sequence[Fit] | Mapping[str, Fit]
Names: TypeAlias = str | Sequence[str]
_ONE = (Result, pd.DataFrame, ModelTable, str)


def require_among(
    known: Iterable[str], what: str, key: Callable[[str], object] = str, /, **arguments: Any
) -> None:
    """Each argument has names, or is None. `what` says what an unknown one is."""
    known = list(dict.fromkeys(known))
    keys = set(map(key, known))
    for argument, names in arguments.items():
        for name in (name for name in names or () if key(name) not in keys):
            advice = suggestion(name, known)
            raise InputError(f"`{argument}` names {name!r}, which is {what}. {advice}")


def named_fits(fits: Fits) -> dict[str, Fit]:
    """Without names of their own, they are "(1)", "(2)" and so on."""
    if not isinstance(fits, Mapping):
        given = [fits] if isinstance(fits, Fit) else fits
        fits = {f"({at})": fit for at, fit in enumerate(given, start=1)}
    if not fits:
        raise InputError("`fits` is empty. Give at least one fit.")
    return dict(fits)


def named(results: Subjects | ModelTable | Sequence[Any] | Mapping[str, Any]) -> dict[str, Any]:
    """Without names of their own, they are "Model 1", "Result 1", "Table 1" and so on."""
    if isinstance(results, Mapping):
        found = dict(results)
    else:
        items = [results] if isinstance(results, _ONE) else list(results)
        kinds = list(map(_kind, items))
        found = {
            f"{kind} {kinds[: at + 1].count(kind)}" if kinds.count(kind) > 1 else kind: item
            for at, (kind, item) in enumerate(zip(kinds, items, strict=True))
        }
    if not found:
        raise InputError("There is nothing to present. Give at least one result or table.")
    return found


def _kind(item: object) -> str:
    kinds = {Fit: "Model", pd.DataFrame: "Table", ModelTable: "Table", str: "Output"}
    return next((name for kind, name in kinds.items() if isinstance(item, kind)), "Result")


def with_index(table: pd.DataFrame) -> pd.DataFrame:
    """An index other than the default one becomes the first columns, unless one names the rows."""
    is_named = "left_out" in table and "description" in table.attrs
    if is_named or table.index.equals(pd.RangeIndex(len(table))):
        return table
    unnamed = "index" if table.index.names == [None] else None
    return table.reset_index(names=unnamed, allow_duplicates=True)
