"""Labels that hold only for the values that were computed, and lapse when a column gets others."""

from typing import Any

import numpy as np
import pandas as pd

_KEY = "labelled_values"


def tie_label(frame: pd.DataFrame, name: str) -> None:
    """As text, which pandas copies at no cost and can write to Parquet."""
    frame.attrs[_KEY] = {name: np.unique(_hashes(frame[name])).tobytes().hex()}


def drop_lapsed(labels: Any, frame: pd.DataFrame) -> None:
    """Rows may have been dropped, repeated or sorted since."""
    for name, stored in frame.attrs.get(_KEY, {}).items():
        known = np.frombuffer(bytes.fromhex(stored), np.uint32)
        if name in frame and name in labels and not np.isin(_hashes(frame[name]), known).all():
            del labels[name]


def _hashes(values: "pd.Series[Any]") -> Any:
    """Too short to give back the value of a row that is dropped later."""
    return pd.util.hash_pandas_object(values.dropna(), index=False).to_numpy().astype(np.uint32)
