"""A reference: R's tables with their tolerances, and all that it takes to judge others by them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rparity.base.checks import checked
from rparity.base.output import write_file
from rparity.data import label
from rparity.errors import InputError, suggestion

Floats = NDArray[np.float64]

LIMITS = ("conf_low", "conf_high")
# Each column follows from those before it, so the first that differs points to the cause.
_ORDER = (
    "n_obs", "n_risk", "estimate", "variance", "theta", "std_error", "sum_sq", "deviance",
    "log_lik", "df", "statistic", "df_denominator", "p_value", *LIMITS, "r_squared",
)  # fmt: skip
ONLY_TABLE = "table"
"""The name, within its step, of the table of a step that is just that table."""


class Solutions(NamedTuple):
    """Every fit of one quantile that has the least loss.

    They are `estimate[rows] + directions.T @ z`, for each z with `normals @ z <= bounds`.
    """

    rows: NDArray[np.int64]
    loss: float
    directions: Floats
    normals: Floats
    bounds: Floats


@dataclass(frozen=True, eq=False)
class Table:
    """One of R's tables. `tolerance` and `spread` are absolute, by column and row.

    `widths` are those of its confidence intervals, if they are random, with a row for each seed.
    """

    values: pd.DataFrame
    keys: tuple[str, ...]
    query: str
    tolerance: Mapping[str, Floats]
    repeatable_to: float
    spread: Mapping[str, Floats] = field(default_factory=dict)
    level: float | None = None
    exponentiated: bool = False
    alternatives: Mapping[str, Mapping[str, Floats]] = field(default_factory=dict)
    solutions: tuple[Solutions, ...] = ()
    widths: Floats | None = None

    def magnitudes(self) -> dict[str, Floats]:
        return magnitudes(numbers_of(self.values), self.exponentiated)


@dataclass(frozen=True, eq=False)
class Step:
    """One result. `about` holds its provenance, and `model` what R says of the fit behind it."""

    tables: Mapping[str, Table]
    about: Mapping[str, Any]
    model: Mapping[str, Any] = field(default_factory=dict)
    warnings: tuple[str, ...] = ()
    text: str | None = None
    draws: pd.DataFrame | None = None


class Located(NamedTuple):
    """A table under its full name, with the step that it belongs to."""

    name: str
    table: Table
    step: Step


@dataclass(frozen=True, eq=False, repr=False)
class Reference:
    """R's results and their tolerances, as `record` keeps them. Using one needs no R.

    `tables` has R's tables, `script` the R code that gives them, and `versions` the versions of R
    and its packages.
    """

    steps: Mapping[str, Step]
    versions: Mapping[str, Any] = field(default_factory=dict)
    options: Mapping[str, Any] = field(default_factory=dict)
    script: str = ""
    fingerprints: tuple[str, ...] = ()

    @property
    def tables(self) -> dict[str, pd.DataFrame]:
        """A copy of each table, as `<step>.<method>`, or as `<step>` if that is just a table."""
        return {found.name: found.table.values.copy() for found in self._located()}

    @property
    def draws(self) -> dict[str, pd.DataFrame]:
        """By step, the folds, splits or resamples, if they were recorded."""
        return {name: s.draws.copy() for name, s in self.steps.items() if s.draws is not None}

    @checked
    def write(self, path: str | Path, *, force: bool = False) -> Path:
        """Write the reference as a JSON file. The file is written completely or not at all.

        Args:
            path: A new file, or one that holds a reference. Its folder is created if necessary.
            force: Whether to replace a file that rparity did not write, or that has been edited.

        Returns:
            The path of the file.
        """
        from rparity.parity.reference.storage import to_text

        return write_file(path, to_text(self), force=force)

    def _located(self, name: str | None = None) -> list[Located]:
        """All tables, or those of this full name, step or method."""
        found = [
            (step_name, own, Located(full_name(step_name, own), table, step))
            for step_name, step in self.steps.items()
            for own, table in step.tables.items()
        ]
        chosen = [place for step, own, place in found if name in (None, step, own, place.name)]
        if not chosen and name is not None:
            advice = suggestion(name, [place.name for _, _, place in found])
            raise InputError(f"The reference has no table {name!r}. {advice}")
        return [place for place in chosen if place.name == name] or chosen

    def __repr__(self) -> str:
        lines = [f"Reference from R {self.versions.get('r')}"]
        for name, table, _ in self._located():
            lines.append(
                f"  {name} ({len(table.values):,} rows): {', '.join(table.values.columns)}"
            )
        return "\n".join(lines)


def full_name(step: str, table: str) -> str:
    return step if table == ONLY_TABLE else f"{step}.{table}"


def in_order(columns: Iterable[str]) -> list[str]:
    return sorted(columns, key=lambda name: ((*_ORDER, name).index(name), name))


def plain(frame: pd.DataFrame) -> pd.DataFrame:
    """The table as a file gives it back: doubles, nullable Booleans and text, with no index."""
    columns: dict[str, Any] = {}
    for name, column in frame.reset_index(drop=True).items():
        if pd.api.types.is_bool_dtype(column):
            columns[str(name)] = column.astype("boolean")
        elif pd.api.types.is_numeric_dtype(column):
            columns[str(name)] = column.to_numpy(float, na_value=np.nan)
        else:
            as_text = label if column.dtype.kind == "M" else str
            texts = [None if pd.isna(value) else as_text(value) for value in column.tolist()]
            columns[str(name)] = pd.Series(texts, dtype=object)
    return pd.DataFrame(columns)


def numbers_of(frame: pd.DataFrame) -> dict[str, Floats]:
    return {str(name): c.to_numpy() for name, c in frame.items() if c.dtype == np.float64}


def magnitudes(columns: Mapping[str, Floats], exponentiated: bool = False) -> dict[str, Floats]:
    """What a relative tolerance is relative to: each value, or what rounding error scales with.

    An estimate that is zero in theory comes out as 1e-17 or as -3e-16, with no digit in common.
    """
    sizes = {name: np.where(np.isfinite(v), np.abs(v), 0.0) for name, v in columns.items()}
    found = {}
    for name, size in sizes.items():
        if name == "p_value":
            # A tail probability magnifies its statistic's error by about the statistic squared.
            found[name] = size * np.maximum(1, -2 * np.log(np.where(size > 0, size, 1)))
        elif name == "statistic":
            found[name] = np.maximum(size, 1)
        elif name in ("estimate", *LIMITS) and "std_error" in sizes and not exponentiated:
            found[name] = np.maximum(size, sizes["std_error"])
        elif name == "std_error" or exponentiated:
            found[name] = size
        else:
            largest = size.max(initial=0)
            found[name] = np.where(size < 1e-13 * largest, 1e-2 * largest, size)
    return found
