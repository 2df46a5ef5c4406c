"""The texts' analyses, as worked examples of the public interface.

A module bears the name of a section of `reference_outputs/documented/` or `published/`. Each of its
public generator functions is a case, and yields (id without the section, value). A value that the
text prints as a percentage is yielded as a proportion.
"""

from collections.abc import Iterator
from typing import Any

import pandas as pd

Numbers = Iterator[tuple[str, Any]]


_SUFFIXES = {"se": "std_error", "t": "statistic", "df": "df", "p": "p_value"}
_SUFFIXES |= {"ci_low": "conf_low", "ci_high": "conf_high"}


def row(prefix: str, values: pd.Series, *same: str, **columns: str) -> Numbers:
    """`<prefix>.<key>` for each key, with the value in the column that it names, or is named as."""
    for key, column in ({name: name for name in same} | columns).items():
        yield f"{prefix}.{key}", values[column]


def coefficient(name: str, values: pd.Series | pd.DataFrame, *suffixes: str) -> Numbers:
    """The estimate as `name`, then as `<name>_<suffix>` the column that each suffix stands for."""
    yield name, values["estimate"]
    for suffix in suffixes:
        yield f"{name}_{suffix}", values[_SUFFIXES[suffix]]
