"""A condition on rows, in R's syntax. It is checked as a model's `subset` is."""

import pandas as pd

from rparity.data import Source
from rparity.errors import DataError, Note
from rparity.formula.condition import truths


def keep_rows(frame: pd.DataFrame, condition: str, notes: list[str]) -> pd.DataFrame:
    """The rows for which it is true. As in R's `subset`, those for which it is NA are dropped."""
    kept, unknown, warnings = truths(condition, Source(frame), "`keep`", refuses_absent=True)
    if not kept.any():
        raise DataError(f"`keep` leaves no row: {condition!r} is never true. {' '.join(warnings)}")
    notes += warnings
    if unknown:
        rows = f"{unknown:,} rows in which a value it needs is missing"
        notes.append(Note.of(f"`keep` also left out {rows}."))
    return frame[kept]
