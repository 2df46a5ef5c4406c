"""What a comparison found."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from rparity.errors import listing
from rparity.parity.compare.judging import PRINTED
from rparity.parity.reference import cells

_SHOWN = 15


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. It is true if the numbers agree, as is its `passed`.

    `table` has a row for each cell, and those with the fewest agreeing `digits` come first.
    `causes` says why the numbers differ, and `notes` how they were compared. `allowed` names the
    conventions that were accepted; the `reference` of a cell is then R's number under them.
    """

    passed: bool
    table: pd.DataFrame
    causes: list[str]
    notes: list[str]
    allowed: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        names = ", ".join(dict.fromkeys(self.table["table"]))
        failed = self.table[~self.table["passed"].astype(bool)]
        if self.passed:
            fewest = self.table["digits"].min()
            digits = "" if np.isnan(fewest) else f", to at least {fewest:.1f} digits"
            if any(note.startswith(PRINTED) for note in self.notes):
                digits = ", to their printed digits"
            allowing = f", allowing {listing(self.allowed)}" if self.allowed else ""
            lines = [f"Agrees with R ({names}): {len(self.table):,} cells{digits}{allowing}."]
        elif len(failed):
            lines = [f"Differs from R ({names}) in {len(failed):,} of {len(self.table):,} cells."]
        else:
            lines = ["Differs from R."]
        shown = self.table.head(5) if self.passed else failed.head(_SHOWN)
        if len(shown):
            hidden = ["passed", *(["table"] if self.table["table"].nunique() == 1 else [])]
            forms = {"digits": "{:.1f}".format, "tolerance": "{:.1e}".format}
            text = shown.drop(columns=hidden).to_string(
                index=False, na_rep="", formatters=forms, float_format="{:.10g}".format
            )
            more = [f"... and {len(failed) - _SHOWN:,} more"] if len(failed) > _SHOWN else []
            lines += ["", text, *more]
        said = [f"Cause: {text}" for text in self.causes] + [f"Note: {n}" for n in self.notes]
        return "\n".join([*lines, *([""] if said else []), *said])

    def to_json(self) -> str:
        """Give the whole comparison as JSON.

        Returns:
            The text of an object with `passed`, `causes`, `notes`, `allowed` and `cells`. A number
            that is missing or infinite is null.
        """
        finite = self.table.replace([np.inf, -np.inf], np.nan).astype(object)
        rows = finite.where(finite.notna(), None).to_dict("records")  # type: ignore[arg-type]
        document = {name: getattr(self, name) for name in ("passed", "causes", "notes", "allowed")}
        return json.dumps(document | {"cells": rows}, ensure_ascii=False) + "\n"


def failure(reason: str) -> Comparison:
    return Comparison(False, cells.as_frame("", []), [reason], [])


def joined(verdicts: Mapping[str, Comparison]) -> Comparison:
    """Of several references, each under its name."""
    each = verdicts.items()
    tables = [
        v.table.assign(table=f"{name}/" + v.table["table"]) for name, v in each if len(v.table)
    ]
    table = pd.concat(tables or [cells.as_frame("", [])])
    return Comparison(
        all(verdicts.values()),
        table.sort_values(["digits", "passed"], kind="stable", ignore_index=True),
        [f"{text} [{name}]" for name, verdict in each for text in verdict.causes],
        [f"{text} [{name}]" for name, verdict in each for text in verdict.notes],
        list(dict.fromkeys(name for verdict in verdicts.values() for name in verdict.allowed)),
    )
