"""Users' data files."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pandas as pd

from rparity import datasets
from rparity.data import label
from rparity.design import Label
from rparity.errors import DataError, InputError, listing, suggestion

_MISSING = ("", "NA")
_BOOLEANS = {
    "TRUE": True,
    "True": True,
    "true": True,
    "FALSE": False,
    "False": False,
    "false": False,
}


def read_csv(path: Path) -> pd.DataFrame:
    """Read a comma-separated UTF-8 file. An empty cell and `NA` are missing, and nothing else."""
    try:
        cells = pd.read_csv(path, header=None, dtype=str, na_filter=False, encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise DataError(f"{path} cannot be read as a comma-separated UTF-8 file: {error}") from None
    names = [name.strip() for name in cells.iloc[0]]
    body = cells.iloc[1:].reset_index(drop=True)
    columns = [_typed(path, name, body[at].str.strip()) for at, name in enumerate(names)]
    return pd.concat(columns, axis=1).set_axis(names, axis=1)


def _typed(path: Path, name: str, cells: "pd.Series[str]") -> pd.Series:
    text = cells.mask(cells.isin(_MISSING))
    if text.notna().any() and text.dropna().isin(_BOOLEANS).all():
        return text.map(_BOOLEANS).astype("boolean")
    strays = text.notna() & pd.to_numeric(text, errors="coerce").isna()
    if not strays.any():
        return text.astype(float)
    if strays.sum() * 2 < text.notna().sum():
        at = int(strays.argmax())
        raise DataError(
            f"{path}: column {name!r} holds numbers, but its row {at + 1} has {text[at]!r}. "
            "Mend the cell or empty it."
        )
    return text


def load_data(
    *,
    path: Path | None = None,
    dataset: str | None = None,
    missing: Mapping[str, Sequence[Label]] | None = None,
    levels: Mapping[str, Mapping[Label, str] | Sequence[Label]] | None = None,
) -> pd.DataFrame:
    """The `data` of a request.

    Args:
        path: A data file.
        dataset: A name that `datasets.load` knows.
        missing: For a column, the codes that mean a missing value.
        levels: For a column, its levels in order, or its codes in order with their names.
    """
    if path is not None and dataset is None:
        frame = read_csv(path)
    elif dataset is not None and path is None:
        frame = datasets.load(dataset)
    else:
        raise InputError("Give either `path` or `dataset`.")
    for name, codes in (missing or {}).items():
        frame[name] = frame[name].mask(_labels(frame, name).isin(list(map(label, codes))))
    for name, given in (levels or {}).items():
        pairs = given.items() if isinstance(given, Mapping) else ((v, label(v)) for v in given)
        frame[name] = _with_levels(frame, name, {label(code): level for code, level in pairs})
    return frame


def _labels(frame: pd.DataFrame, name: str) -> pd.Series:
    if name not in frame:
        raise DataError(f"The data have no column {name!r}. {suggestion(name, frame.columns)}")
    return frame[name].astype(object).map(label, na_action="ignore")


def _with_levels(frame: pd.DataFrame, name: str, levels: dict[str, str]) -> pd.Categorical:
    codes = _labels(frame, name)
    if unnamed := [code for code in codes.dropna().unique() if code not in levels]:
        raise DataError(
            f"Column {name!r} has {listing(unnamed)}, which its `levels` do not list. "
            "Add it there, or under `missing`."
        )
    return pd.Categorical(codes.map(levels), categories=list(dict.fromkeys(levels.values())))
