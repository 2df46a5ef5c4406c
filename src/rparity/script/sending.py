"""What is sent on names no level that it has no use for.

A Categorical keeps the labels of rows that were filtered out, and they may be people's names.
"""

import io
import pickle
import re
from collections.abc import Iterable, Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np
import pandas as pd

from rparity.data import Column, Snapshot
from rparity.data.source import is_numbered, shared_column
from rparity.script import rcode

_WORD = re.compile(r"\w+")
_ARRAYS = (np.ndarray, pd.api.extensions.ExtensionArray, pd.Index, pd.DataFrame)


def without_unused_labels(columns: Iterable[Column], text: str) -> dict[Column, Column]:
    """Each column, with a stand-in for every label that no row has and `text` does not mention.

    The levels keep their places, on which `as.numeric(f)` and `f > "low"` depend.
    """
    found = {column: column for column in columns}
    factors = [column for column in found if column.kind in ("factor", "ordered")]
    unused = {label for column in factors for label in column.labels}
    unused.difference_update(*(column.used_labels() for column in factors))
    words = set(_WORD.findall(text)) if unused else set()

    def is_mentioned(label: str) -> bool:
        spellings = (label, rcode.literal(label)[1:-1])
        return any(words.issuperset(_WORD.findall(each)) and each in text for each in spellings)

    hidden = {label for label in unused if not is_mentioned(label)}
    for column in factors:
        if not is_numbered(column) and not hidden.isdisjoint(column.labels):
            found[column] = shared_column(replace(column, labels=_stand_ins(column.labels, hidden)))
    return found


def _stand_ins(labels: Sequence[str], hidden: set[str]) -> tuple[str, ...]:
    kept, stem = set(labels) - hidden, "unused"
    while any(label.startswith(stem) for label in kept):
        stem += "_"
    return tuple(f"{stem} {at}" if label in hidden else label for at, label in enumerate(labels, 1))


def reduced(whole: object, *leaving: type) -> tuple[Any, ...]:
    """For `__reduce__`: `whole` without unused labels. Parts of type `leaving` see to their own.

    Arrays stay outside the inner pickle, so that several results in one pickle share them.
    """
    parts: list[Any] = []
    texts: list[str] = []

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: object) -> int | None:
            if isinstance(part, str):
                texts.append(part)
            elif isinstance(part, (Column, *_ARRAYS, *leaving)):
                parts.append(part)
                return len(parts) - 1
            return None

        def reducer_override(self, part: object) -> Any:
            if isinstance(part, Snapshot):  # Its digest must follow its labels.
                return Snapshot, tuple(getattr(part, field.name) for field in fields(part))
            return NotImplemented

    content = io.BytesIO()
    Pickler(content).dump(vars(whole))
    columns = (part for part in parts if isinstance(part, Column))
    bare = without_unused_labels(columns, "\n".join(texts))
    parts = [bare[part] if isinstance(part, Column) else part for part in parts]
    return _revived, (type(whole), content.getvalue(), parts)


def _revived(kind: type, content: bytes, parts: list[Any]) -> object:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, at: int) -> Any:
            return parts[at]

    whole: object = object.__new__(kind)
    vars(whole).update(Unpickler(io.BytesIO(content)).load())
    return whole
