"""Columns as JSON, and back again with every bit."""

import datetime
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from rparity.data.exclusion import Exclusion
from rparity.data.snapshot import Column, to_column
from rparity.data.source import AsSaved, Source

_EPOCH = datetime.date(1970, 1, 1)


def table_as_json(source: Source) -> dict[str, Any]:
    """Every column of a source that has been through a pickle, and so has only what was used."""
    columns = [
        _column(column) | (_zone(source.zone(column.name)) if column.kind == "datetime" else {})
        for column in map(source.column, source.names)
    ]
    columns += map(_column, source.ids_alone())
    held = None if source.held_rows is None else source.held_rows.tolist()
    table = {"columns": columns, "attrs": source.frame().attrs, "held_rows": held}
    if any(source.as_saved):
        table["as_saved"] = source.as_saved._asdict()
    if (exclusion := source.exclusion) is None:
        return table
    return table | {
        "subset": {
            "condition": exclusion.condition,
            "rows": np.flatnonzero(exclusion.kept).tolist(),
            "warnings": exclusion.warnings,
            "whole_columns": sorted(exclusion.spared.intersection(source.names)),
            "terms": exclusion.terms,
            "ids": [_column(ids) for ids in source.kept_ids() if ids.name in source],
        }
    }


def _zone(zone: datetime.tzinfo | None) -> dict[str, Any]:
    """A condition reads a time in its column's zone, which is a name or seconds from UTC."""
    if zone is None:
        return {"zoned": False}
    offset = zone.utcoffset(None)
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    return {"zoned": True, "zone": name if offset is None else offset.total_seconds()}


def _column(column: Column) -> dict[str, Any]:
    values = (column.values - 1 if column.coded else column.values).astype(object)
    values[column.missing()] = None
    levels = {"levels": list(column.labels)} if column.coded else {}
    return {"name": column.name, "kind": column.kind, **levels, "values": values.tolist()}


def table_from_json(stored: dict[str, Any]) -> Source:
    frame = pd.DataFrame({column["name"]: _series(column) for column in stored["columns"]})
    frame.attrs = dict(stored["attrs"])
    if len({len(column["values"]) for column in stored["columns"]}) != 1:
        raise ValueError("its columns differ in length")
    source, held = Source(frame), stored["held_rows"]
    if kept := stored.get("as_saved"):
        source.as_saved = AsSaved(tuple(map(str, kept["texts"])), bool(kept["draws"]))
    source = _with_subset(source, stored["subset"]) if "subset" in stored else source
    return source if held is None else source.for_refit(np.arange(len(frame))[held])


def _with_subset(source: Source, stored: dict[str, Any]) -> Source:
    kept = np.zeros(len(source), bool)
    kept[stored["rows"]] = True
    terms = {
        term: {
            call: {name: list(map(float, values)) for name, values in numbers.items()}
            for call, numbers in calls.items()
        }
        for term, calls in stored["terms"].items()
    }
    warnings, spared = tuple(map(str, stored["warnings"])), frozenset(stored["whole_columns"])
    ids = [to_column(column["name"], _series(column)) for column in stored["ids"]]
    if any(len(column.values) != len(source) for column in ids):
        raise ValueError("its columns differ in length")
    exclusion = Exclusion(stored["condition"], kept, warnings, spared, terms)
    return source.only_where({}, kept).with_ids(ids).without(exclusion)


def _series(column: dict[str, Any]) -> "pd.Series[Any]":
    values = pd.Series(column["values"], dtype=float)
    match column["kind"]:
        case "number":
            return values
        case "logical":
            return values.astype("boolean")
        case "text" | "factor" | "ordered" as kind:
            codes, levels = (
                values.fillna(-1).to_numpy(int),
                pd.Index(column["levels"], dtype=object),
            )
            coded = pd.Series(pd.Categorical.from_codes(codes, levels, kind == "ordered"))
            return coded.astype(object) if kind == "text" else coded
        case "date":
            return values.map(lambda days: _EPOCH + datetime.timedelta(days), na_action="ignore")
        case "datetime":
            times = _duration(values) + pd.Timestamp(_EPOCH, tz="UTC" if column["zoned"] else None)
            return times.dt.tz_convert(_read_zone(column["zone"])) if column.get("zone") else times
        case "duration":
            return _duration(values)
    raise ValueError(f"no column is of kind {column['kind']!r}")


def _read_zone(zone: str | float) -> datetime.tzinfo:
    if isinstance(zone, str):
        return ZoneInfo(zone)
    return datetime.timezone(datetime.timedelta(seconds=zone))


def _duration(seconds: "pd.Series[float]") -> "pd.Series[Any]":
    """Microseconds, as nanoseconds end in 2262."""
    return pd.Series((seconds * 1e6).round().to_numpy().astype("timedelta64[us]"))
